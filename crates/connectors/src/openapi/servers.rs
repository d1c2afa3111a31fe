//! Where a document says that its operations are served.

use serde_json::Value;
use url::Url;

use super::{items, members};

/// Those that a document, a path or an operation names, with their variables at their defaults.
pub(super) fn servers_of(holder: &Value) -> impl Iterator<Item = String> {
    items(&holder["servers"]).filter_map(|server| {
        let mut url = server["url"].as_str()?.to_owned();
        for (name, variable) in members(&server["variables"]) {
            let usual = variable["default"].as_str().unwrap_or_default();
            url = url.replace(&format!("{{{name}}}"), usual);
        }
        Some(url.trim_end_matches('/').into())
    })
}

/// The way from a connection's base URL to an operation's own server.
#[derive(Default)]
pub(super) struct Detour {
    /// How many segments to leave off.
    pub up: usize,
    pub down: String,
}

impl Detour {
    /// `None` unless `own` is on the host of `main`, which the base URL stands for, or on the base
    /// URL's. Either way the request goes to the base URL's origin.
    pub fn to(own: &str, main: &str, base_url: Option<&Url>) -> Option<Self> {
        let anywhere = base_url.cloned().or_else(|| "https://host.invalid".parse().ok())?;
        let main = anywhere.join(&format!("{main}/")).ok()?;
        let own = main.join(&format!("{own}/")).ok()?;
        let is_beside = |url: &&Url| (url.host(), url.port()) == (own.host(), own.port());
        let from = [Some(&main), base_url].into_iter().flatten().find(is_beside)?;
        let [from, to] = [from, &own]
            .map(|url| Vec::from_iter(url.path().split('/').filter(|part| !part.is_empty())));
        let shared = from.iter().zip(&to).take_while(|(one, other)| one == other).count();
        let down = to[shared..].iter().flat_map(|part| ["/", part]).collect();
        Some(Self { up: from.len() - shared, down })
    }
}
