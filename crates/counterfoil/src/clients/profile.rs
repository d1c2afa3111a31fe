//! One client's token and gateway, kept outside that client's settings.

use std::path::{Path, PathBuf};

use anyhow::Context as _;
use client::Place;
use client::remote::{Saved, URL_VARIABLE, variable};
use etcetera::BaseStrategy as _;
use model::TokenId;
use receipts::Digest;
use serde::{Deserialize, Serialize};
use url::Url;

use super::kind::Client;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Profile {
    pub gateway: Home,
    pub token: String,
    pub token_id: TokenId,
    /// If the token is a person's own: the gateway that they were signed in at.
    pub signed_in_at: Option<Url>,
}

/// Where a gateway is found.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Home {
    /// On this machine, where it can be started.
    Local {
        config: PathBuf,
        data: PathBuf,
    },
    Url(String),
}

impl Home {
    pub fn of(place: &Place) -> anyhow::Result<Self> {
        Ok(match variable(URL_VARIABLE) {
            Some(url) => Self::Url(url),
            None if !place.config.exists()
                && let Some(Saved::Login(session)) = Saved::find(place) =>
            {
                Self::Url(session.gateway_url.into())
            }
            None => Self::Local {
                config: std::path::absolute(&place.config)?,
                data: std::path::absolute(place.folder().0)?,
            },
        })
    }
}

impl Profile {
    /// One for each entry, so an entry in another `file` of the same client has a token of its own.
    pub fn path(client: Client, entry: &str, file: Option<&Path>) -> anyhow::Result<PathBuf> {
        let file = file
            .map(std::path::absolute)
            .transpose()?
            .filter(|file| client.file().is_ok_and(|own| own != *file));
        let place = file
            .map(|file| format!(".{}", Digest::of(file.as_os_str().as_encoded_bytes()).short(8)));
        Ok(Self::folder()?.join(format!("{client}.{entry}{}.json", place.unwrap_or_default())))
    }

    fn folder() -> anyhow::Result<PathBuf> {
        Ok(etcetera::choose_base_strategy()?.config_dir().join("counterfoil/clients"))
    }

    /// Those of this machine's clients that a person has set up at `gateway`.
    pub fn signed_in_at(gateway: &Url) -> anyhow::Result<Vec<Self>> {
        let files = std::fs::read_dir(Self::folder()?).into_iter().flatten().flatten();
        let profiles = files.filter_map(|file| Self::load(&file.path()).ok());
        Ok(profiles.filter(|profile| profile.signed_in_at.as_ref() == Some(gateway)).collect())
    }

    pub fn load(path: &Path) -> anyhow::Result<Self> {
        let read = || anyhow::Ok(serde_json::from_slice(&std::fs::read(path)?)?);
        read().with_context(|| {
            format!("cannot read {}; `counterfoil mcp install` writes it", path.display())
        })
    }

    pub fn save(&self, path: &Path) -> anyhow::Result<()> {
        client::write_private(path, &serde_json::to_string_pretty(self)?)
    }
}
