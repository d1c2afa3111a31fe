//! Signing a terminal in, and pointing clients at the gateway. These take no token.

use std::time::Duration;

use jiff::Timestamp;
use model::{PrincipalId, WorkspaceId};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;
use url::Url;

pub const DEVICE_PATH: &str = "api/receipt-connect/cli-login";

/// How long a terminal that has stopped asking still counts as waiting.
pub const DEVICE_PATIENCE: Duration = Duration::from_secs(15);

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(tag = "action", rename_all = "snake_case", rename_all_fields = "camelCase")]
pub enum DeviceRequest {
    Start { workspace: Option<String> },
    Poll { device_code: String },
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct DeviceCodes {
    pub device_code: String,
    pub user_code: String,
    pub expires_in: i64,
    pub interval: u64,
    pub verification_url: Url,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Login {
    pub token: String,
    pub expires_at: Timestamp,
    pub user_id: PrincipalId,
    pub user_email: String,
    pub organization_id: String,
    pub workspace_id: WorkspaceId,
    pub workspace_name: String,
}

/// For each client: its name, where the text goes, and the text. None holds a token.
pub fn client_lines(endpoint: &Url) -> [(&'static str, &'static str, String); 5] {
    let cursor = json!({ "mcpServers": { "counterfoil": { "url": endpoint } } });
    let code = json!({ "servers": { "counterfoil": { "type": "http", "url": endpoint } } });
    let codex = format!("codex mcp add counterfoil --url {endpoint}\ncodex mcp login counterfoil");
    [
        (
            "Claude Code",
            "in a terminal",
            format!("claude mcp add --transport http counterfoil {endpoint}"),
        ),
        ("Claude Desktop", "as a custom connector, under Settings", endpoint.to_string()),
        ("Cursor", "in ~/.cursor/mcp.json", cursor.to_string()),
        ("VS Code", "in .vscode/mcp.json", code.to_string()),
        ("Codex", "in a terminal", codex),
    ]
}
