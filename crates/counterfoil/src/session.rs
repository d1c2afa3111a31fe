//! What `login` saves.

use std::path::PathBuf;

use anyhow::Context as _;
use etcetera::BaseStrategy as _;
use gateway::people::Login;
use serde::{Deserialize, Serialize};
use url::Url;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Session {
    /// The only place that its tokens are sent to.
    pub gateway_url: Url,
    #[serde(flatten)]
    pub login: Login,
    /// What `workspace use` has made from the token.
    pub chosen: Option<String>,
}

impl Session {
    pub fn path() -> anyhow::Result<PathBuf> {
        Ok(etcetera::choose_base_strategy()?.config_dir().join("counterfoil/session.json"))
    }

    /// A file that cannot be read means signed out.
    pub fn load() -> Option<Self> {
        serde_json::from_slice(&std::fs::read(Self::path().ok()?).ok()?).ok()
    }

    pub fn save(&self) -> anyhow::Result<()> {
        let path = Self::path()?;
        platform::write_private(&path, serde_json::to_string_pretty(self)?)
            .with_context(|| format!("cannot write {}", path.display()))
    }
}
