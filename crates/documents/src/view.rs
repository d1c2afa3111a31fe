//! A page of the Portal, as an app declares it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The registry key of a web app that stands in for the Portal.
pub const PORTAL_URL_KEY: &str = "portal/url";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct View {
    #[serde(deserialize_with = "path")]
    pub path: String,
    pub node: String,
    pub title: Option<String>,
    /// The columns of its list. All fields if there are none.
    #[serde(default)]
    pub fields: Vec<String>,
    pub filter: Option<String>,
    pub order_by: Option<String>,
}

fn path<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<String, D::Error> {
    let path = String::deserialize(deserializer)?;
    let is_sound = |rest: &str| rest.split('/').all(|part| authority::check_segment(part).is_ok());
    if path.strip_prefix('/').is_some_and(is_sound) {
        return Ok(path);
    }
    Err(serde::de::Error::custom("a view's `path` is written as in `/sales/orders`"))
}
