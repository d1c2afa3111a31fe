//! What `login` saves.

use std::path::PathBuf;

use api::login::Login;
use etcetera::BaseStrategy as _;
use serde::{Deserialize, Serialize};
use url::Url;

use crate::remote::Remote;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct SavedLogin {
    /// The only place that its tokens are sent to.
    pub gateway_url: Url,
    #[serde(flatten)]
    pub login: Login,
    /// What `workspace use` has made from the token.
    pub chosen: Option<String>,
}

impl SavedLogin {
    pub fn path() -> anyhow::Result<PathBuf> {
        Ok(etcetera::choose_base_strategy()?.config_dir().join("counterfoil/session.json"))
    }

    /// A file that cannot be read means signed out.
    pub fn load() -> Option<Self> {
        serde_json::from_slice(&std::fs::read(Self::path().ok()?).ok()?).ok()
    }

    pub fn remote(&self) -> anyhow::Result<Remote> {
        Remote::new(self.gateway_url.as_str(), &self.login.token)
    }

    pub fn save(&self) -> anyhow::Result<()> {
        crate::write_private(&Self::path()?, &serde_json::to_string_pretty(self)?)
    }
}
