//! `login`, `setup` and `logout`.

use std::time::Duration;

use anyhow::{Context as _, bail};
use api::login::{DEVICE_PATH, DEVICE_PATIENCE, DeviceCodes, DeviceRequest, client_lines};
use api::tokens::{ListOwnTokens, RevokeOwnToken};
use clap::Args;
use client::output::{Format, counted, local_time, offer_link};
use client::remote::{GatewayRefusal, Remote, URL_VARIABLE};
use client::{SavedLogin, note, say};
use http::{Method, StatusCode};
use serde_json::json;

use crate::clients::Profile;

#[derive(Args)]
pub struct Login {
    /// The gateway; the last one, if left out
    #[arg(env = URL_VARIABLE)]
    url: Option<String>,
    /// The workspace to act in, by its id, slug or name
    #[arg(long)]
    workspace: Option<String>,
    /// Sign in again, even if the last sign-in still works
    #[arg(long)]
    fresh_login: bool,
    /// Do not open a browser
    #[arg(long)]
    no_open: bool,
    #[command(flatten)]
    format: Format,
}

/// Revokes its token, and all that end with that. False if it had ended already.
async fn revoke_own(remote: &Remote) -> anyhow::Result<bool> {
    match remote.ask(RevokeOwnToken {}).await {
        Err(error) if GatewayRefusal::status_of(&error) == Some(StatusCode::UNAUTHORIZED) => {
            Ok(false)
        }
        revoked => revoked.map(|_| true),
    }
}

/// Sign-ins that were interrupted count against this address for a few seconds more.
async fn begin(remote: &Remote, path: &str, request: String) -> anyhow::Result<DeviceCodes> {
    match remote.visit(Method::POST, path, request.clone()).await {
        Err(error) if GatewayRefusal::status_of(&error) == Some(StatusCode::TOO_MANY_REQUESTS) => {
            note!("Waiting for earlier sign-ins from this address to lapse.");
            tokio::time::sleep(DEVICE_PATIENCE).await;
            remote.visit(Method::POST, path, request).await
        }
        begun => begun,
    }
}

impl Login {
    pub async fn run(&self) -> anyhow::Result<SavedLogin> {
        let earlier = SavedLogin::load();
        let url = self.url.clone().or(earlier.as_ref().map(|one| one.gateway_url.to_string()));
        let url =
            url.context("name the gateway, as in `counterfoil login https://mcp.example.com`")?;
        let remote = Remote::new(&url, "")?;
        connectors::check_base_url(&remote.url).map_err(anyhow::Error::msg)?;
        let may_reuse = !self.fresh_login && self.workspace.is_none();
        let session = match earlier {
            Some(same)
                if may_reuse
                    && same.gateway_url == remote.url
                    && same.remote()?.ask(ListOwnTokens {}).await.is_ok() =>
            {
                same
            }
            earlier => {
                let login = self.ask(&remote).await?;
                let session = SavedLogin { gateway_url: remote.url, login, chosen: None };
                session.save()?;
                if let Some(earlier) = earlier
                    && let Err(error) = revoke_own(&earlier.remote()?).await
                {
                    let gateway = earlier.gateway_url;
                    note!("warning: the sign-in at {gateway} lasts until it expires: {error}");
                }
                session
            }
        };
        let mut shown = json!(session);
        if let Some(all) = shown.as_object_mut() {
            all.retain(|key, _| !matches!(&**key, "token" | "chosen"));
        }
        self.format.print(&shown, |_| {
            let api::login::Login { user_email, workspace_name, expires_at, .. } = &session.login;
            let until = local_time(*expires_at);
            say!("Signed in as {user_email}, in {workspace_name}, until {until}.")
        })?;
        Ok(session)
    }

    async fn ask(&self, remote: &Remote) -> anyhow::Result<api::login::Login> {
        let path = format!("/{DEVICE_PATH}");
        let start = json!(DeviceRequest::Start { workspace: self.workspace.clone() }).to_string();
        let DeviceCodes { device_code, user_code, interval, verification_url, .. } =
            begin(remote, &path, start).await?;
        let link = verification_url.as_str();
        note!("Open this link, and check that it shows the code {user_code}:\n{link}");
        if !self.no_open {
            offer_link(link);
        }
        let poll = json!(DeviceRequest::Poll { device_code }).to_string();
        loop {
            tokio::time::sleep(Duration::from_secs(interval)).await;
            match remote.visit(Method::POST, &path, poll.clone()).await {
                Ok(login) => return Ok(login),
                Err(error) => match &*error.to_string() {
                    "authorization_pending" => {}
                    "access_denied" => bail!("the sign-in was refused in the browser"),
                    "expired_token" => bail!("the code has expired; run this again"),
                    _ => return Err(error),
                },
            }
        }
    }

    pub async fn set_up(&self) -> anyhow::Result<()> {
        let endpoint = self.run().await?.gateway_url.join("mcp")?;
        for (client, place, line) in client_lines(&endpoint) {
            note!("\n{client}, {place}:\n{line}");
        }
        Ok(())
    }
}

pub async fn logout() -> anyhow::Result<()> {
    let Some(session) = SavedLogin::load() else {
        note!("You are not signed in.");
        return Ok(());
    };
    // First, as their tokens do not expire, and a second try must still find them.
    let mut clients = 0;
    for client in Profile::signed_in_at(&session.gateway_url)? {
        let remote = Remote::new(session.gateway_url.as_str(), &client.token)?;
        clients += u64::from(revoke_own(&remote).await.context("you are still signed in")?);
    }
    std::fs::remove_file(SavedLogin::path()?)?;
    revoke_own(&session.remote()?)
        .await
        .context("the token is deleted here, but works until it expires")?;
    note!("Signed out of {}.", session.gateway_url);
    if clients > 0 {
        let tokens = counted(clients, "client token");
        note!("That ends {tokens} too; `counterfoil mcp install` makes one anew.");
    }
    Ok(())
}
