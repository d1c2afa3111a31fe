//! The workspace's own parts as MCP resources, each shown to whoever may read it.

use model::Kind;
use serde_json::{Value, json};

use crate::Session;

const SCHEME: &str = "counterfoil://";
const MEDIA_TYPE: &str = "application/json";
const DESCRIBED: [Kind; 3] = [Kind::App, Kind::Component, Kind::Ingress];

impl Session {
    /// The entries of `resources/list`.
    pub(super) fn descriptions(&self) -> Vec<Value> {
        let (catalog, authority) = (&self.snapshot.catalog, &self.identity.authority);
        let nodes =
            catalog.graph_nodes(authority).into_iter().map(|node| format!("graph/{}", node.name));
        let documents = DESCRIBED.into_iter().flat_map(|kind| {
            catalog.readable_ids(kind, authority).map(move |id| format!("{}/{id}", kind.path()))
        });
        let entry = |name: String| {
            let uri = format!("{SCHEME}{name}");
            json!({ "uri": uri, "name": name, "mimeType": MEDIA_TYPE })
        };
        // A team's endpoint has only what it names.
        nodes
            .chain(documents)
            .filter(|_| self.team.is_none())
            .map(entry)
            .chain(self.portal_app_entry())
            .collect()
    }

    /// The contents for `resources/read`.
    pub fn description(&self, uri: &str) -> Option<Value> {
        let Some(name) = uri.strip_prefix(SCHEME) else { return self.portal_app(uri) };
        let catalog = &self.snapshot.catalog;
        let described = match name.strip_prefix("graph/") {
            _ if self.team.is_some() => return None,
            Some(node) => json!(catalog.graph_node(node, &self.identity.authority)?),
            None => {
                let (kind, id) =
                    Kind::split(name).ok().filter(|(kind, _)| DESCRIBED.contains(kind))?;
                self.require(&kind.entry(id, "read")).ok()?;
                catalog.document(kind, id)?
            }
        };
        Some(json!([{ "uri": uri, "mimeType": MEDIA_TYPE, "text": described.to_string() }]))
    }
}
