//! Putting the bridge into a client's settings, and taking it out.

use std::io::IsTerminal as _;
use std::path::{Path, PathBuf};

use anyhow::ensure;
use api::status::GetStatus;
use api::tokens::{CreateToken, ListTokens, NewToken, RevokeToken};
use clap::{Args, ValueEnum as _};
use client::commands::status::advise_holder;
use client::commands::token::Grants;
use client::remote::{GatewayRefusal, Remote, TOKEN_VARIABLE};
use client::{Place, Reported, note, say};
use http::StatusCode;
use model::signals::Health;
use serde_json::{Value, json};

use super::binary;
use super::kind::Client;
use super::launch::remember_environment;
use super::profile::{Home, Profile};
use super::settings::{ClientSettings, Launch};
use super::takeover::{self, Taken};

#[derive(Args)]
pub struct Target {
    client: Client,
    /// What the client calls the gateway
    #[arg(long, default_value = "counterfoil", value_parser = entry_name)]
    name: String,
    /// The settings file, in place of the user's own
    #[arg(long)]
    file: Option<PathBuf>,
}

#[derive(Args)]
pub struct Install {
    #[command(flatten)]
    target: Target,
    #[command(flatten)]
    grants: Grants,
    /// Remove the servers that `init --from` took over, without asking
    #[arg(long, visible_alias = "yes", short = 'y')]
    remove_taken_over: bool,
    /// Say what would be done
    #[arg(long)]
    dry_run: bool,
}

#[derive(Args)]
pub struct Show {
    /// claude-code, claude-desktop, cursor, vscode, codex or generic
    #[arg(default_value = "generic", value_parser = client_or_generic)]
    client: std::option::Option<Client>,
    /// What the client calls the gateway
    #[arg(long, default_value = "counterfoil", value_parser = entry_name)]
    name: String,
}

fn entry_name(name: &str) -> Result<String, &'static str> {
    let is_plain = !name.is_empty() && name.chars().all(mcp::tool::is_name_char);
    is_plain.then(|| name.into()).ok_or("use letters, digits, `-` and `_`")
}

fn client_or_generic(name: &str) -> Result<Option<Client>, String> {
    (name != "generic").then(|| Client::from_str(name, true)).transpose()
}

fn launch(option: &str, file: &Path) -> anyhow::Result<Launch> {
    let (command, file) = (binary::lasting_path()?, std::path::absolute(file)?);
    let args = ["mcp", "serve", option, &file.to_string_lossy()].map(String::from).into();
    Ok(Launch { command: command.to_string_lossy().into(), args })
}

fn entry_text(client: Client, name: &str, launch: &Launch) -> anyhow::Result<String> {
    let mut settings = ClientSettings::parse(&client.file()?, None)?;
    settings.put(client.section(), name, launch)?;
    Ok(settings.text().trim_end().into())
}

/// Whether an entry of a client's settings starts our bridge.
pub fn is_bridge(entry: &Value) -> bool {
    let is_ours = entry["command"].as_str().is_some_and(|command| command.contains("counterfoil"));
    is_ours && entry["args"][0] == "mcp" && entry["args"][1] == "serve"
}

impl Target {
    /// The settings, and whether they have the entry. Fails if something else has its name.
    fn open(&self) -> anyhow::Result<(ClientSettings, bool)> {
        let settings =
            ClientSettings::open(&self.file.clone().map_or_else(|| self.client.file(), Ok)?)?;
        let entry = &settings.value()[self.client.section()][&self.name];
        ensure!(
            entry.is_null() || is_bridge(entry),
            "{} has another server called `{}`; choose a name with --name",
            settings.path.display(),
            self.name
        );
        Ok((settings, !entry.is_null()))
    }

    pub fn status(self) -> anyhow::Result<()> {
        let (settings, is_installed) = self.open()?;
        let state = if is_installed { "installed" } else { "not installed" };
        say!("{state} in {}", settings.path.display())?;
        if is_installed { Ok(()) } else { Err(Reported.into()) }
    }

    pub async fn remove(self, place: &Place) -> anyhow::Result<()> {
        let (mut settings, is_installed) = self.open()?;
        if is_installed {
            settings.remove(&[self.client.section().into(), self.name.clone()]);
            settings.save()?;
        }
        let path = Profile::path(self.client, &self.name, self.file.as_deref())?;
        if let Ok(profile) = Profile::load(&path) {
            let place = match &profile.gateway {
                Home::Local { config, data } => {
                    Place { config: config.clone(), data: Some(data.clone()) }
                }
                Home::Url(_) => place.clone(),
            };
            if place.config.exists() || matches!(profile.gateway, Home::Url(_)) {
                profile.gateway.reach().await?;
                revoke(&Remote::find(&place)?, &path).await?;
            }
            std::fs::remove_file(path)?;
        }
        note!("{} no longer has the gateway, or a token for it.", self.client);
        Ok(())
    }
}

/// The token of the profile at `path`, if there is one.
async fn revoke(remote: &Remote, path: &Path) -> anyhow::Result<()> {
    let Ok(profile) = Profile::load(path) else { return Ok(()) };
    match remote.ask(RevokeToken { name: profile.token_id.to_string() }).await {
        Err(error) if GatewayRefusal::status_of(&error) != Some(StatusCode::NOT_FOUND) => {
            Err(error)
        }
        _ => Ok(()),
    }
}

impl Install {
    pub async fn run(self, place: &Place) -> anyhow::Result<()> {
        let Self { target, grants, remove_taken_over, dry_run } = self;
        let (client, (mut settings, _)) = (target.client, target.open()?);
        let path = Profile::path(client, &target.name, target.file.as_deref())?;
        let launch = launch("--profile", &path)?;
        settings.check_writable()?;
        settings.put(client.section(), &target.name, &launch)?;
        if dry_run {
            note!("This would be added to {}, and a token made for it:", settings.path.display());
            return say!("{}", entry_text(client, &target.name, &launch)?);
        }

        binary::make_it_last()?;
        let gateway = Home::of(place)?;
        ensure!(
            Profile::load(&path).ok().is_none_or(|earlier| earlier.gateway == gateway),
            "`{0}` in {client} leads to another gateway; choose a second entry with --name, or run \
             `counterfoil mcp remove {client} --name {0}` first",
            target.name
        );
        if matches!(gateway, Home::Local { .. }) && place.config.exists() {
            remember_environment(place)?;
        }
        gateway.reach().await?;
        let remote = Remote::find(place)?;
        let mut new = NewToken { personal: true, ..grants.for_token(client.to_string()) };
        // The old token goes only once a new one is sure to come.
        let issued = match remote.ask(CreateToken { new: new.clone() }).await {
            Err(error) if GatewayRefusal::status_of(&error) == Some(StatusCode::CONFLICT) => {
                revoke(&remote, &path).await?;
                let taken = remote.ask(ListTokens {}).await?;
                let mut names =
                    std::iter::once(new.name).chain((2..).map(|n| format!("{client}-{n}")));
                new.name = names
                    .find(|name| taken.iter().all(|token| token.name != *name))
                    .unwrap_or_default();
                remote.ask(CreateToken { new }).await?
            }
            issued => issued?,
        };
        revoke(&remote, &path).await?;
        let signed_in_at = issued.info.purpose.is_personal().then(|| remote.url.clone());
        Profile { gateway, signed_in_at, token: issued.token, token_id: issued.info.id }
            .save(&path)?;

        let mut taken = takeover::recorded(&place.folder());
        let status = remote.ask(GetStatus {}).await?;
        taken.retain(|taken| {
            status.connections.iter().any(|c| c.key == taken.key && c.health == Health::Ready)
        });
        let others = offer_removal(client, &mut settings, &taken, remove_taken_over)?;
        settings.save()?;
        others.iter().try_for_each(ClientSettings::save)?;
        let file = settings.path.display();
        note!("Added `{}` to {file}. Restart {client} to use it.", target.name);
        let with_write = format!("counterfoil mcp install {client} --write");
        advise_holder(&issued.info.name, &issued.reach, &with_write);
        Ok(())
    }
}

/// While a client still has the servers that were taken over, it can go round the gateway.
/// Gives the other files that were edited.
fn offer_removal(
    client: Client,
    settings: &mut ClientSettings,
    taken: &[Taken],
    is_agreed: bool,
) -> anyhow::Result<Vec<ClientSettings>> {
    let mut files =
        Vec::from_iter(taken.iter().map(|taken| &*taken.file).filter(|file| client.reads(file)));
    files.dedup();
    files.retain(|file| settings.path.canonicalize().ok().as_deref() != Some(file));
    let mut others =
        files.into_iter().map(ClientSettings::open).collect::<anyhow::Result<Vec<_>>>()?;
    for settings in std::iter::once(settings).chain(&mut others) {
        let value = settings.value();
        let present = Vec::from_iter(taken.iter().filter(|taken| taken.is_in(&value)));
        let names = Vec::from_iter(present.iter().map(|taken| taken.name())).join(", ");
        let file = settings.path.display().to_string();
        let question = format!("The gateway now serves {names}. Remove them from {file}?");
        if present.is_empty() {
            continue;
        }
        let ask = || dialoguer::Confirm::new().with_prompt(&question).default(true).interact();
        if is_agreed || std::io::stdin().is_terminal() && std::io::stderr().is_terminal() && ask()?
        {
            present.iter().for_each(|Taken { keys, .. }| _ = settings.remove(keys));
            note!("Removed {names} from {file}.");
        } else {
            note!(
                "{question} Until then they also work without receipts. To do so, add \
                 --remove-taken-over."
            );
        }
    }
    others.retain(ClientSettings::is_changed);
    Ok(others)
}

impl Show {
    pub fn run(self, place: &Place) -> anyhow::Result<()> {
        if !binary::lasting_path()?.exists() {
            binary::make_it_last()?;
        }
        let profile =
            self.client.map(|client| Profile::path(client, &self.name, None)).transpose()?;
        let launch = match profile.filter(|path| path.exists()) {
            Some(profile) => launch("--profile", &profile)?,
            None => {
                note!(
                    "The bridge takes its token from {TOKEN_VARIABLE}; `counterfoil mcp install` \
                     spares you that."
                );
                launch("--config", &place.config)?
            }
        };
        let Some(client) = self.client else {
            let Launch { command, args } = launch;
            let url = Remote::find(place).ok().map(|remote| format!("{}mcp", remote.url));
            let entry = json!({
                "kind": "receipt.mcp-client-config", "schemaVersion": 1, "name": self.name,
                "transport": "stdio", "command": command, "args": args, "remote": { "url": url },
            });
            return say!("{entry:#}");
        };
        say!("{}", entry_text(client, &self.name, &launch)?)
    }
}
