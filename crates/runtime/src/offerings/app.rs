//! The MCP App that offers to open a tool's Portal destination. It is the same for every caller,
//! and holds nothing but the Portal's address.

use catalog::PORTAL_APP_URI;
use documents::{APP_MEDIA_TYPE, PORTAL_URL_KEY, Transport};
use serde_json::{Value, json};
use url::Url;

use crate::Session;

impl Session {
    fn portal_url(&self) -> String {
        let own = self.snapshot.catalog.applications.registry.values.get(PORTAL_URL_KEY);
        let own = own.and_then(|stored| Url::parse(stored.value.as_str()?).ok());
        let own = own.filter(|url| matches!(url.scheme(), "http" | "https")).map(String::from);
        own.unwrap_or_else(|| self.workspace.node.console(self.workspace.id(), "portal"))
    }

    /// Its entry in `resources/list`, if any tool has it attached.
    pub(super) fn portal_app_entry(&self) -> Option<Value> {
        let mut ingresses = self.snapshot.catalog.applications.programs.ingresses.values();
        ingresses
            .any(|one| matches!(one.spec.transport, Transport::Mcp { portal: Some(true), .. }))
            .then(|| json!({ "uri": PORTAL_APP_URI, "name": "portal", "mimeType": APP_MEDIA_TYPE }))
    }

    pub(super) fn portal_app(&self, uri: &str) -> Option<Value> {
        let address =
            url::form_urlencoded::byte_serialize(self.portal_url().as_bytes()).collect::<String>();
        let text = format!(
            include_str!("app.html"),
            style = include_str!("app.css"),
            script = include_str!("app.js"),
            address = address
        );
        let meta = json!({ "ui": { "prefersBorder": true } });
        let contents =
            json!({ "uri": uri, "mimeType": APP_MEDIA_TYPE, "text": text, "_meta": meta });
        (uri == PORTAL_APP_URI).then(|| json!([contents]))
    }
}
