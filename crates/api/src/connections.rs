//! Connections, their policy, and what can be connected.

use connectors::Surface;
use connectors::github::Repository;
use indexmap::IndexMap;
use jiff::Timestamp;
use model::signals::Finding;
use model::{ResourceId, WorkspaceId};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use url::Url;

use crate::Affirmed;

operations! {
    /// List the connections
    ListConnections -> Affirmed<ConnectionList<ConnectionDetails>>,
        GET "/connect/connections", AllOf(Inspect);
    /// List the valid managed connections
    ListUsableConnections -> Affirmed<ConnectionList<ConnectionSummary>>,
        GET "/connect/agent/connections", AllOf(Inspect);
    /// Say what the valid connections offer
    GetCapabilities -> Affirmed<Capabilities>,
        GET "/connect/capabilities", AllOf(Inspect);
    /// List one connection's enabled tools
    ListConnectionTools(body selector: Selector) -> Affirmed<ConnectionTools>,
        POST "/connect/tools", PartOf(CallTools);
    /// Delete a connection
    DeleteConnection(path id: String) -> Affirmed<DeletedConnection>,
        DELETE "/connect/connections/{id}", AdminWith(Manage);
    /// Try a connection now
    CheckConnection(path id: String) -> Affirmed<Checked>,
        POST "/connect/connections/{id}/check", AdminWith(Manage);
    /// Give an API that was connected by its OpenAPI document another; it keeps its credential
    ReplaceDocument(path id: String, body new: NewDocument) -> Affirmed<Allowlist>,
        PUT "/connect/connections/{id}/document", AdminWith(Manage);
    /// Show a connection's allowlist
    GetAllowlist(path id: String) -> Affirmed<Allowlist>,
        GET "/connect/connections/{id}/actions", AllOf(Inspect);
    /// Save a connection's allowlist; naming a tool reviews it
    SaveAllowlist(path id: String, body actions: Actions) -> Affirmed<Allowlist>,
        PATCH "/connect/connections/{id}/actions", AdminWith(Manage);
    /// Show a GitHub repository policy
    GetRepositories(path id: String) -> Affirmed<RepositoryPolicy>,
        GET "/connect/connections/{id}/repositories", AllOf(Inspect);
    /// Save a GitHub repository policy
    SaveRepositories(path id: String, body selection: Selection) -> Affirmed<RepositoryPolicy>,
        PATCH "/connect/connections/{id}/repositories", AdminWith(Manage);
    /// List what can be connected
    ListConnectors -> Affirmed<ConnectorList>,
        GET "/connect/connectors", AllOf(Inspect);
    /// Get a link at which to connect or reconnect
    BeginConnecting(body request: SessionRequest) -> Affirmed<ConnectLink>,
        POST "/connect/nango/sessions", AdminWith(Manage);
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Selector {
    /// An id, a key, or `provider:name`.
    pub connection: String,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct NewDocument {
    /// Its text, or its URL.
    pub openapi: String,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Checked {
    pub finding: Finding,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Actions {
    #[serde(default)]
    #[schemars(with = "Vec<String>")]
    pub enabled_actions: Value,
    /// The `digest` of the allowlist as it was shown. Saving fails if that has changed.
    pub expect: Option<String>,
}

#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Selection {
    /// `all` or `selected`.
    #[schemars(with = "String")]
    pub mode: Value,
    #[schemars(with = "Vec<String>")]
    pub repository_ids: Value,
}

#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct SessionRequest {
    /// A connector, `mcp` or `openapi`.
    pub provider: String,
    pub name: Option<String>,
    /// Whether each member is to link an account of their own.
    #[serde(default)]
    pub personal: bool,
    pub end_user_email: Option<String>,
    /// Where the provider is, if the connector does not say. For `mcp`, the server's URL.
    pub base_url: Option<Url>,
    /// Whether a connection of this name is to lead to `baseUrl` from now on, with its policy.
    #[serde(default)]
    pub moves: bool,
    /// For `openapi`: the document's text, or its URL.
    pub openapi: Option<String>,
    /// For Jira and Confluence: which of the account's sites, by its name, URL or id.
    pub site: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum CredentialStatus {
    Valid,
    Expired,
    Invalid,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ToolAccess {
    Read,
    Write,
}

impl ToolAccess {
    pub fn of(is_write: bool) -> Self {
        if is_write { Self::Write } else { Self::Read }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct ConnectionList<T> {
    pub connections: Vec<T>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct ConnectionSummary {
    pub id: ResourceId,
    pub provider: String,
    pub name: String,
    pub status: CredentialStatus,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ConnectionDetails {
    #[serde(flatten)]
    pub summary: ConnectionSummary,
    pub key: String,
    pub organization_id: String,
    pub workspace_id: WorkspaceId,
    /// What holds its credential, or the kind of one that was imported.
    pub kind: String,
    pub from_file: bool,
    pub personal: bool,
    pub has_repositories: bool,
    #[schemars(with = "Option<String>")]
    pub expires_at: Option<Timestamp>,
    #[schemars(with = "Option<String>")]
    pub last_validated_at: Option<Timestamp>,
    #[schemars(with = "String")]
    pub created_at: Timestamp,
    #[schemars(with = "String")]
    pub updated_at: Timestamp,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct DeletedConnection {
    pub deleted: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Capabilities {
    /// `offline` if there are none, and otherwise `online`.
    pub status: String,
    pub capabilities: IndexMap<String, Capability>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Capability {
    pub command: String,
    pub provider: String,
    pub source: String,
    pub transport: String,
    pub status: CredentialStatus,
    pub connection_id: ResourceId,
    pub name: String,
    pub metadata: Map<String, Value>,
    #[schemars(with = "String")]
    pub discovered_at: Timestamp,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<String>")]
    pub expires_at: Option<Timestamp>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct ConnectionTools {
    pub connection: ConnectionSummary,
    pub tools: Vec<ConnectionTool>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ConnectionTool {
    pub name: String,
    pub description: String,
    pub access: ToolAccess,
    pub input_schema: Value,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Allowlist {
    pub version: u8,
    pub digest: String,
    pub actions: Vec<ToolSwitch>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct ToolSwitch {
    pub name: String,
    pub description: String,
    pub access: ToolAccess,
    pub enabled: bool,
    /// Why it is withheld, if not by the allowlist.
    pub withheld: Option<String>,
    /// Whether a review would publish it.
    #[serde(default)]
    pub reviewable: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum RepositoryMode {
    All,
    Selected,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct RepositoryPolicy {
    pub mode: RepositoryMode,
    pub repository_ids: Vec<String>,
    pub repositories: Vec<Repository>,
    pub truncated: bool,
}

impl RepositoryPolicy {
    pub fn selects(&self, repository: &Repository) -> bool {
        repository.id.as_ref().is_some_and(|id| self.repository_ids.contains(id))
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct ConnectorList {
    pub connectors: Vec<ConnectorInfo>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ConnectorInfo {
    pub id: String,
    pub label: String,
    pub aliases: Vec<String>,
    pub auth_mode: AuthMode,
    pub surface: Surface,
    pub needs_url: bool,
    pub configured: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum AuthMode {
    None,
    ApiKey,
    Basic,
    Oauth,
    McpOauth,
    Aws,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ConnectLink {
    pub connect_link: Url,
    #[schemars(with = "Option<String>")]
    pub expires_at: Option<Timestamp>,
    /// Whether there is a connection of that name already.
    pub reconnect: bool,
}

/// What is filled in at a [`ConnectLink`].
/// With none of them, the person signs in, or the provider needs no credential.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct LinkAnswers {
    pub token: String,
    pub username: String,
    pub password: String,
    /// Whether to store it without trying it.
    pub untried: bool,
}

/// What the form at a [`ConnectLink`] answers to a program.
#[derive(Serialize, Deserialize)]
pub struct Connected {
    pub key: String,
    #[serde(default)]
    pub finding: Finding,
}
