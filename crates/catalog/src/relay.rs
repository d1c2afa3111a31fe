//! Reading a connection's resources and getting its prompts are calls too, of tools never listed.

use std::sync::Arc;

use documents::{Exposure, UpstreamSpec};
use flow::Sheet;
use mcp::tool::Definition;
use model::ToolPath;
use screen::Screen;
use serde::Deserialize as _;
use serde_json::json;

use super::{Found, Names, Tool};
use crate::sources::{McpTool, Source};

#[derive(Clone, Copy, PartialEq)]
pub enum Relay {
    ReadResource,
    CompleteResource,
    GetPrompt,
    CompletePrompt,
}

impl Relay {
    pub const ALL: [Self; 4] =
        [Self::ReadResource, Self::CompleteResource, Self::GetPrompt, Self::CompletePrompt];

    pub fn exposure(self) -> Exposure {
        match self {
            Self::ReadResource | Self::CompleteResource => Exposure::Resources,
            Self::GetPrompt | Self::CompletePrompt => Exposure::Prompts,
        }
    }

    pub fn method(self) -> &'static str {
        match self {
            Self::ReadResource => "resources/read",
            Self::GetPrompt => "prompts/get",
            Self::CompleteResource | Self::CompletePrompt => "completion/complete",
        }
    }

    /// As receipts show it.
    pub fn name(self, key: &str) -> String {
        let action = ["resources/read", "resources/complete", "prompts/get", "prompts/complete"];
        format!("{key}/{}", action[self as usize])
    }

    pub(super) fn publish(
        self,
        upstream: &Arc<UpstreamSpec>,
        labels: &Sheet,
        screen: Option<Arc<Screen>>,
    ) -> Result<Found, String> {
        let (text, object) = (json!({ "type": "string" }), json!({ "type": "object" }));
        let (required, properties) = match self {
            Self::ReadResource => ("uri", json!({ "uri": text })),
            Self::GetPrompt => ("name", json!({ "name": text, "arguments": object })),
            _ => ("argument", json!({ "ref": object, "argument": object })),
        };
        let path = match self {
            Self::ReadResource => ToolPath::of_resources(&upstream.key),
            Self::CompleteResource => ToolPath::of_resources(&upstream.key).completing(),
            Self::GetPrompt => ToolPath::of_prompts(&upstream.key),
            Self::CompletePrompt => ToolPath::of_prompts(&upstream.key).completing(),
        };
        let name = self.name(&upstream.key);
        let schema = json!({ "type": "object", "required": [required], "properties": properties });
        let definition = Definition::deserialize(json!({ "name": name, "inputSchema": schema }));
        let definition = definition.map_err(|error| error.to_string())?;

        let source = Source::Mcp(McpTool::new(upstream, self.method(), &definition, Vec::new())?);
        let names = Names::plain(name, path);
        let nature =
            labels.nature_of_relay(if self == Self::GetPrompt { "arguments" } else { required });
        let tool = Tool { nature, screen, ..names.publish(&definition, false, source)? };
        Ok(Found::Published(Arc::new(tool)))
    }
}
