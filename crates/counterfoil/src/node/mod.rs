//! Bringing a gateway up from its file, and down again.

pub mod keys;
mod reload;
mod surroundings;

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;

use admin::{Administration, FileReader, When};
use anyhow::Context as _;
use client::{Folder, FolderLock, Inputs, Operator, Place, note};
use identity::{People, invitation_path};
use platform::signals::{End, Reload};
use reload::{Reading, Reloader};
use runtime::{Gateway, GatewaySettings};
use server::{Gate, Server};
use tokio::net::TcpListener;
use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;
use url::Url;

use self::surroundings::surroundings;
use crate::config::{self, Config};
use crate::telemetry::Traces;

/// What the command line says in place of the file.
#[derive(Default)]
pub struct Overrides {
    pub listen: Option<String>,
    /// `Some(None)` is SQLite, whatever the file says.
    pub database: Option<Option<String>>,
}

pub struct RunningNode {
    pub administration: Arc<Administration>,
    /// Where it listens, which may be every address of the machine, as a URL.
    pub address: String,
    /// Where people reach it.
    pub url: Url,
    pub operator: Operator,
    server: Arc<Server>,
    serving: JoinSet<()>,
    traces: Option<Traces>,
    closing: CancellationToken,
    reloader: Reloader,
    end: End,
    folder: Folder,
    _lock: Option<FolderLock>,
}

impl RunningNode {
    pub async fn start(place: &Place, overrides: Overrides) -> anyhow::Result<Self> {
        let (end, reload) = (End::listen()?, Reload::listen()?);
        platform::signals::survive_full_files()?;
        let mut inputs = Inputs::default();
        let Config { settings, documents, commands, warnings } = Config::load(place, &mut inputs)?;
        warnings.iter().for_each(|warning| note!("{warning}"));
        let database = overrides.database.unwrap_or(settings.database.clone());
        let is_shared = database.is_some();

        let folder = Folder(settings.data.clone());
        let mut lock = folder.lock(is_shared).await?;
        folder.keep_room(false);
        let listen = overrides.listen.as_ref().unwrap_or(&settings.listen);
        let listener = TcpListener::bind(listen)
            .await
            .with_context(|| format!("cannot listen on {listen}"))?;
        let address = listener.local_addr()?;

        let tls = settings.tls.as_ref().map(|tls| tls.load()).transpose()?;
        let scheme = if tls.is_some() { "https" } else { "http" };
        let own = format!("{scheme}://{}/", reachable(address)).parse()?;
        let public_url = settings.public_url.clone().or(tls.as_ref().map(|_| Url::clone(&own)));
        let url = public_url.clone().unwrap_or(own);
        // The certificate does not name this machine to itself, so commands come in beside it.
        let side_door = match tls {
            Some(_) => Some(TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?),
            None => None,
        };
        let local =
            format!("http://{}", reachable(side_door.as_ref().unwrap_or(&listener).local_addr()?));
        let traces = settings.traces.as_ref().map(Traces::export_to).transpose()?;
        platform::process::allow_many_descriptors();
        let gateway = Gateway::open(GatewaySettings {
            url: url.clone(),
            key: keys::key(&folder)?,
            location: keys::location_to_serve(&folder, database)?,
            checkpoints: folder.checkpoints(),
            homes: folder.homes(address.port(), lock.is_some())?,
            retention: settings.retention,
            tracer: traces.as_ref().map(Traces::tracer),
            limits: settings.limits,
            allowed_networks: settings.allowed_networks.clone(),
            nango: settings.nango.clone(),
            approvals: settings.approvals,
            webhook: settings.webhook.clone(),
            siem: settings.siem.clone(),
        })
        .await?;
        let people = People::new(gateway.clone(), settings.sign_in.clone());
        let read_file = file_reader(place.clone());
        let administration =
            Arc::new(Administration { gateway: gateway.clone(), people, read_file });
        let shared = is_shared.then(|| Reading::of(place, documents.clone())).transpose()?;
        let permitted = commands.keys().cloned().collect();
        gateway.permit_commands(surroundings(commands.into_values(), place, &settings, &inputs)?);
        let when = if is_shared { When::IfFirst } else { When::Now };
        let plan = administration.apply_file(documents, when).await;
        let plan = plan.map_err(|error| inputs.explain(error))?;
        if !plan.is_applied && !plan.steps.is_empty() {
            tracing::warn!(
                "the file differs from the shared store, which is what serves; see `counterfoil \
                 config apply --dry-run`"
            );
        }
        let token =
            administration.operator_token(folder.operator().map(|earlier| earlier.token)).await?;
        let operator = Operator { url: local, token };

        let gate = Gate::new(
            address,
            public_url.as_ref(),
            &settings.allowed_hosts,
            &settings.allowed_origins,
            &settings.trusted_proxies,
        );
        let server = Server::new(administration.clone(), gate);
        let closing = CancellationToken::new();
        let doors = [(listener, tls)].into_iter().chain(side_door.map(|door| (door, None)));
        let serving =
            doors.map(|(door, tls)| server.clone().serve(door, tls, closing.clone())).collect();
        gateway.start().await;
        administration.people.start();
        folder.save_operator(&operator)?;
        lock.iter_mut().try_for_each(|lock| lock.announce(&operator.url))?;
        server.set_ready(true);

        let reloader = Reloader {
            place: place.clone(),
            administration: administration.clone(),
            settings,
            inputs,
            permitted,
            shared,
            reload,
        };
        Ok(Self {
            administration,
            address: format!("{scheme}://{address}"),
            traces,
            url,
            operator,
            server,
            serving,
            closing,
            reloader,
            end,
            folder,
            _lock: lock,
        })
    }

    /// While nobody has an account, a link that makes the first.
    pub async fn founding_link(&self) -> anyhow::Result<Option<String>> {
        let secret = self.administration.people.invite_founder().await?;
        Ok(secret.map(|secret| format!("{}{}", self.url, invitation_path(&secret))))
    }

    /// Follows the file until the process is told to end.
    pub async fn run(&mut self) {
        tokio::select! {
            () = self.end.asked() => {}
            () = self.reloader.run() => {}
        }
    }

    pub async fn stop(self) {
        self.server.set_ready(false);
        self.closing.cancel();
        self.administration.gateway.drain().await;
        // What is left is replies on their way out, and clients that never finish a request.
        let _ = tokio::time::timeout(Duration::from_secs(2), self.serving.join_all()).await;
        self.administration.gateway.stop().await;
        self.folder.keep_room(true);
        if let Some(traces) = self.traces {
            traces.flush().await;
        }
    }
}

fn reachable(address: SocketAddr) -> SocketAddr {
    let host = match address.ip() {
        IpAddr::V4(Ipv4Addr::UNSPECIFIED) => Ipv4Addr::LOCALHOST.into(),
        IpAddr::V6(Ipv6Addr::UNSPECIFIED) => Ipv6Addr::LOCALHOST.into(),
        host => host,
    };
    SocketAddr::new(host, address.port())
}

fn file_reader(place: Place) -> FileReader {
    Box::new(move |digest| {
        let read = || {
            let own = place.config.display();
            anyhow::ensure!(
                config::digest(&place.config)? == digest,
                "a node applies its own file, and its {own} differs from yours, or its lock does; \
                 put the new ones there first"
            );
            Ok(Config::load(&place, &mut Inputs::default())?.documents)
        };
        read().map_err(|error| format!("{error:#}"))
    })
}
