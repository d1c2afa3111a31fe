//! `counterfoil.yaml`, and the files that it leads to.

pub mod app;
mod auth;
mod command;
mod connection;
pub mod graph;
pub mod lock;
mod policy;
mod provider;
mod role;
mod schema;
mod siem;
mod sign_in;
mod tls;
mod words;
mod workload;

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use anyhow::bail;
use client::yaml::{Placed, Yaml};
use client::{DEFAULT_DATA, Inputs, Place};
use documents::{
    Document, Id, Oversight, PORTAL_URL_KEY, Quota, Recording, RoleName, Rule, TeamEndpoint,
};
use identity::SignIn;
use indexmap::IndexMap;
use model::{Kind, Limits};
use receipts::Digest;
use runtime::{ApprovalSettings, Retention, Webhook};
use sandbox::Command;
pub use schema::Schema;
use schemars::JsonSchema;
use serde::Deserialize;
use url::Url;

const DEFAULT_LISTEN: &str = "127.0.0.1:7070";

/// Text in which `${NAME}` and `${file:PATH}` are filled in.
type Template = Placed<String>;

/// A section that is there with nothing in it counts as left out.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
struct WrittenFile {
    /// `127.0.0.1:7070` unless it is given. Port 0 picks a free one.
    listen: Option<Template>,
    /// The data folder, `.counterfoil` unless it is given.
    data: Option<Template>,
    /// A `postgres://` URL, in place of SQLite.
    database: Option<Template>,
    /// The address that clients use.
    public_url: Option<Template>,
    allowed_hosts: Option<Vec<Template>>,
    allowed_origins: Option<Vec<Template>>,
    allowed_networks: Option<Vec<Template>>,
    trusted_proxies: Option<Vec<Template>>,
    portal_url: Option<Template>,
    nango: Option<auth::WrittenNango>,
    sign_in: Option<sign_in::WrittenSignIn>,
    limits: Option<Limits>,
    /// Variables for every command, under those of its own.
    env: Option<IndexMap<String, Template>>,
    connectors: Option<IndexMap<Placed<String>, auth::WrittenConnector>>,
    connections: Option<IndexMap<Placed<String>, connection::WrittenConnection>>,
    graph: Option<graph::WrittenGraph>,
    apps: Option<Vec<Template>>,
    /// The permissions of each role.
    roles: Option<IndexMap<RoleName, role::WrittenRole>>,
    /// Each is served at `/mcp/NAME`.
    endpoints: Option<IndexMap<Placed<String>, TeamEndpoint>>,
    rules: Option<IndexMap<Placed<Id>, Rule>>,
    quotas: Option<IndexMap<Placed<Id>, Quota>>,
    flow: Option<flow::Settings>,
    /// `result` has every receipt keep its result too.
    record: Option<Recording>,
    approvals: Option<ApprovalSettings>,
    webhook: Option<policy::WrittenWebhook>,
    /// Where every receipt is sent.
    siem: Option<siem::WrittenSiem>,
    retention: Option<Retention>,
    tls: Option<tls::Tls<Template>>,
    /// Where to post OTLP, such as `http://collector:4318/v1/traces`.
    traces: Option<Template>,
}

/// What takes effect only when a node starts.
#[derive(Clone, PartialEq)]
pub struct NodeSettings {
    pub listen: String,
    pub data: PathBuf,
    pub database: Option<String>,
    /// It ends in `/`.
    pub public_url: Option<Url>,
    pub allowed_hosts: Vec<String>,
    pub allowed_origins: Vec<Url>,
    pub allowed_networks: Vec<outbound::IpNet>,
    pub trusted_proxies: Vec<outbound::IpNet>,
    pub nango: Option<connectors::nango::Settings>,
    pub sign_in: SignIn,
    pub limits: Limits,
    pub approvals: ApprovalSettings,
    pub webhook: Option<Webhook>,
    pub siem: Option<runtime::Siem>,
    pub retention: Retention,
    pub tls: Option<tls::Tls>,
    pub traces: Option<Url>,
}

pub struct Config {
    pub settings: NodeSettings,
    pub documents: Vec<Document>,
    /// By how the file spells each, before anything is filled in.
    pub commands: HashMap<String, Command>,
    pub warnings: Vec<String>,
}

struct Loader<'a> {
    yaml: &'a Yaml,
    inputs: &'a mut Inputs,
    /// Of every command.
    env: IndexMap<String, Template>,
}

impl Config {
    /// Notes in `inputs` everything that it reads, also if it fails.
    pub fn load(place: &Place, inputs: &mut Inputs) -> anyhow::Result<Self> {
        Self::load_part(place, inputs, true)
    }

    /// Only what components are compiled against and run with. An author need not have the
    /// connections' secrets, so a connection that cannot be loaded is left out.
    pub fn load_for_components(place: &Place, inputs: &mut Inputs) -> anyhow::Result<Self> {
        Self::load_part(place, inputs, false)
    }

    /// Reads no more than that, so it works without the connections' secrets, or without a file.
    pub fn database(place: &Place) -> anyhow::Result<Option<String>> {
        let mut inputs = Inputs::default();
        if !place.config.exists() {
            return Ok(None);
        }
        let yaml = Yaml::read(&place.config, &mut inputs)?;
        let written: WrittenFile = yaml.parse()?;
        Loader { yaml: &yaml, inputs: &mut inputs, env: IndexMap::new() }.database(&written)
    }

    fn load_part(place: &Place, inputs: &mut Inputs, is_whole: bool) -> anyhow::Result<Self> {
        if !place.config.exists() {
            inputs.watch(&place.config);
            bail!(
                "there is no {}; `counterfoil init` writes one, and `counterfoil demo` needs none",
                place.config.display()
            );
        }
        let yaml = Yaml::read(&place.config, inputs)?;
        let written = match yaml.parse()? {
            whole if is_whole => whole,
            WrittenFile { graph, apps, limits, env, connections, .. } => {
                WrittenFile { graph, apps, limits, env, connections, ..WrittenFile::default() }
            }
        };
        let mut loader =
            Loader { yaml: &yaml, inputs, env: written.env.clone().unwrap_or_default() };
        let settings = loader.settings(&written, place)?;
        let mut config = Self {
            settings,
            documents: Vec::new(),
            commands: HashMap::new(),
            warnings: Vec::new(),
        };

        let mapped = config.settings.sign_in.oidc.iter().flat_map(|oidc| oidc.groups.values());
        let known =
            Vec::from_iter(written.roles.iter().flatten().map(|(name, _)| name.to_string()));
        let is_unknown = |role: &&String| !role.starts_with("system:") && !known.contains(role);
        for role in mapped.flatten().filter(is_unknown) {
            config.warnings.push(yaml.warning_about(role, "this file has no such role"));
        }
        for (name, workload) in written.sign_in.iter().flat_map(|sign_in| &sign_in.workloads) {
            config.documents.push(loader.workload(name, workload, &known)?);
        }
        for (name, role) in written.roles.into_iter().flatten() {
            config.documents.push(loader.role(&name, role)?);
        }
        let connectors = loader.connectors(&written.connectors.unwrap_or_default())?;
        config.documents.extend(connectors.iter().map(auth::Connector::document));
        for (key, written) in written.connections.iter().flatten() {
            match loader.connection(key, written, &connectors, &mut config) {
                Err(fault) if is_whole => return Err(fault),
                loaded => config.documents.extend(loaded.into_iter().flatten()),
            }
        }
        if let Some(lock) = lock::read(&place.config, loader.inputs)? {
            config.hold_to(lock);
        }
        config.documents.extend(loader.policy(&written.rules, &written.quotas)?);
        config.documents.extend(loader.team_endpoints(&written.endpoints)?);
        let oversight = Oversight {
            flow: written.flow.unwrap_or_default(),
            records_results: written.record == Some(Recording::Result),
        };
        if oversight != Oversight::default() {
            config.documents.push(Document::oversight(&oversight));
        }
        if let Some(url) = &written.portal_url {
            config.documents.push(Document::registry(PORTAL_URL_KEY, loader.url(url)?));
        }
        if let Some(graph) = written.graph {
            config.documents.push(loader.graph(graph, &config.settings.data)?);
        }
        for entry in written.apps.iter().flatten() {
            let folder = loader.path(entry)?;
            if !folder.join(app::MANIFEST).exists() {
                loader.inputs.watch(&folder.join(app::MANIFEST));
                let fault = format!("there is no {} in {}", app::MANIFEST, folder.display());
                return Err(yaml.fault(entry, fault));
            }
            let app = app::load(&folder, loader.inputs, &mut config.warnings)?;
            let document = Document::app(app, true);
            let is_namesake = |other: &Document| other.kind == Kind::App && other.id == document.id;
            if config.documents.iter().any(is_namesake) {
                let fault = format!("another app already has the id `{}`", document.id);
                return Err(yaml.fault(entry, fault));
            }
            config.documents.push(document);
        }
        Ok(config)
    }
}

impl Loader<'_> {
    fn fill(&mut self, template: &Template) -> anyhow::Result<String> {
        self.inputs
            .fill(&template.value, self.yaml.folder())
            .map_err(|cause| self.yaml.fault(template, cause))
    }

    fn path(&mut self, template: &Template) -> anyhow::Result<PathBuf> {
        Ok(self.yaml.folder().join(self.fill(template)?).components().collect())
    }

    fn url(&mut self, template: &Template) -> anyhow::Result<Url> {
        let fault = "this is not a URL that begins with http:// or https://";
        let text = self.fill(template)?;
        match Url::parse(&text) {
            Ok(url) if matches!(url.scheme(), "http" | "https") => Ok(url),
            _ if text.contains(Inputs::UNSET) => Ok(Url::parse("https://unset.invalid/")?),
            _ => Err(self.yaml.fault(template, fault)),
        }
    }

    /// Fills in a template, and holds the result to `is_valid`.
    fn checked(
        &mut self,
        template: &Template,
        is_valid: fn(&str) -> bool,
        fault: &str,
    ) -> anyhow::Result<String> {
        let text = self.fill(template)?;
        if is_valid(&text) || text.contains(Inputs::UNSET) {
            Ok(text)
        } else {
            Err(self.yaml.fault(template, fault))
        }
    }

    fn host(&mut self, template: &Template) -> anyhow::Result<String> {
        let fault = "write a host name or an address, with no scheme or port";
        self.checked(template, |host| url::Host::parse(host).is_ok(), fault)
    }

    fn network(&mut self, template: &Template) -> anyhow::Result<outbound::IpNet> {
        let text = self.fill(template)?;
        if text.contains(Inputs::UNSET) {
            return Ok(Default::default());
        }
        let parsed = text.parse().or_else(|_| text.parse::<std::net::IpAddr>().map(Into::into));
        let fault = "write an address, or a network such as `10.0.0.0/8`";
        parsed.map_err(|_| self.yaml.fault(template, fault))
    }

    fn each<T>(
        &mut self,
        list: &Option<Vec<Template>>,
        read: fn(&mut Self, &Template) -> anyhow::Result<T>,
    ) -> anyhow::Result<Vec<T>> {
        list.iter().flatten().map(|template| read(self, template)).collect()
    }

    fn database(&mut self, written: &WrittenFile) -> anyhow::Result<Option<String>> {
        let fault = "write a `postgres://` URL, or leave this out to use SQLite";
        let url = written.database.as_ref().map(|url| self.checked(url, is_postgres, fault));
        Ok(url.transpose()?.map(|url| outbound::postgres_beside(&url, self.yaml.folder())))
    }

    fn settings(&mut self, written: &WrittenFile, place: &Place) -> anyhow::Result<NodeSettings> {
        let listen = written.listen.as_ref().map(|listen| {
            self.checked(listen, is_address, "write a host and a port, as in `127.0.0.1:7070`")
        });
        let allowed_hosts = self.each(&written.allowed_hosts, Self::host)?;
        let public_url = written.public_url.as_ref().map(|url| self.url(url)).transpose()?;
        Ok(NodeSettings {
            allowed_networks: self.each(&written.allowed_networks, Self::network)?,
            trusted_proxies: self.each(&written.trusted_proxies, Self::network)?,
            nango: written.nango.as_ref().map(|nango| self.nango(nango)).transpose()?,
            listen: listen.transpose()?.unwrap_or(DEFAULT_LISTEN.into()),
            database: self.database(written)?,
            allowed_hosts,
            data: match (&place.data, &written.data) {
                (Some(given), _) => std::path::absolute(given)?,
                (None, Some(written)) => self.path(written)?,
                (None, None) => self.yaml.folder().join(DEFAULT_DATA),
            },
            public_url: public_url
                .map(|url| url.join(&format!("{}/", url.path().trim_end_matches('/'))))
                .transpose()?,
            allowed_origins: self.each(&written.allowed_origins, Self::url)?,
            sign_in: self.sign_in(written.sign_in.as_ref().unwrap_or(&Default::default()))?,
            limits: written.limits.unwrap_or_default(),
            approvals: written.approvals.unwrap_or_default(),
            retention: written.retention.unwrap_or_default(),
            traces: written.traces.as_ref().map(|url| self.url(url)).transpose()?,
            tls: match &written.tls {
                Some(tls) => Some(tls::Tls {
                    certificate: self.path(&tls.certificate)?,
                    key: self.path(&tls.key)?,
                }),
                None => None,
            },
            siem: written.siem.as_ref().map(|siem| self.siem(siem)).transpose()?,
            webhook: written.webhook.as_ref().map(|webhook| self.webhook(webhook)).transpose()?,
        })
    }
}

pub fn is_address(text: &str) -> bool {
    text.rsplit_once(':').is_some_and(|(host, port)| {
        !host.is_empty() && !host.contains('/') && port.parse::<u16>().is_ok()
    })
}

pub fn is_postgres(url: &str) -> bool {
    url.starts_with("postgres://") || url.starts_with("postgresql://")
}

/// Tells whether an operator and a node are looking at the same file, and the same lock.
pub fn digest(file: &Path) -> anyhow::Result<String> {
    let mut inputs = Inputs::default();
    let lock = lock::read(file, &mut inputs)?.map(|lock| lock.to_text());
    Ok(Digest::of(inputs.read(file)? + &lock.unwrap_or_default()).to_string())
}
