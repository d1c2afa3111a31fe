//! Finding a connection by whatever a request calls it.

use std::sync::Arc;

use documents::normal_name;
use model::Error;

use crate::{Catalog, Connection};

impl Catalog {
    pub fn named(&self, provider: &str, name: &str) -> Option<&Arc<Connection>> {
        self.connections.values().find(|one| one.is_of(provider) && one.name() == name)
    }

    /// By id, by key, or by `provider:name`.
    pub fn select(&self, selector: &str) -> Result<&Arc<Connection>, Error> {
        self.select_if(selector, |_| true)
    }

    /// One that is not visible gets the same answer as one that does not exist.
    pub fn select_if(
        &self,
        selector: &str,
        is_visible: impl Fn(&Connection) -> bool,
    ) -> Result<&Arc<Connection>, Error> {
        let (provider, name) = selector.split_once(':').unzip();
        let (provider, name) = (provider.unwrap_or(selector).trim(), normal_name(name));
        let by_id = || self.connections.values().find(|one| *one.resource.uid == *selector);
        let found = self.connections.get(selector).or_else(by_id).or(self.named(provider, &name));
        found.filter(|one| is_visible(one)).ok_or_else(|| no_connection(provider, &name))
    }
}

pub fn no_connection(provider: &str, name: &str) -> Error {
    let known = connectors::built_in().iter().find(|known| known.answers_to(provider));
    let label = known.map_or(provider, |known| &known.label);
    let named = if name == "default" { String::new() } else { format!(" named {name:.64}") };
    Error::NotFound(format!(
        "No active {label:.64} connection{named}. `counterfoil connect status` lists the \
         connections, and `counterfoil connect` adds one."
    ))
}
