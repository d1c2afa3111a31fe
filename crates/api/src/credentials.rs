//! Credentials for command-line tools, and members' own accounts at personal connections.

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::Affirmed;
use crate::connections::ConnectionDetails;

operations! {
    /// Hand out a credential for a command line
    ExportCredential(path provider: String, body request: ExportRequest) -> Exported,
        POST "/connect/credential/{provider}", PartOf(ExportCredentials);
    /// Store a GitHub token
    ImportGithub(body import: GithubImport) -> Affirmed<Imported>,
        POST "/connect/credential/github/import", AllOf(Manage);
    /// Store an AWS credential_process bundle
    ImportAws(body import: AwsImport) -> Affirmed<Imported>,
        POST "/connect/credential/aws/import", AllOf(Manage);
    /// Say whether the credential back end answers
    GetBackendHealth -> Affirmed<BackendHealth>,
        GET "/connect/nango/health", AllOf(Inspect);
    /// List the caller's accounts at personal connections
    ListPersonalAccounts -> Vec<PersonalAccount>,
        GET "/api/accounts", AnyToken;
    /// Unlink the caller's account at a personal connection
    Unlink(path connection: String) -> (),
        DELETE "/api/accounts/{connection}", AnyToken;
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct GithubImport {
    pub token: String,
    pub name: Option<String>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct AwsImport {
    pub credentials: AwsBundle,
    pub name: Option<String>,
}

/// What AWS's `credential_process` prints.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "PascalCase")]
pub struct AwsBundle {
    pub version: u8,
    pub access_key_id: String,
    pub secret_access_key: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub session_token: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<String>")]
    pub expiration: Option<Timestamp>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct ExportRequest {
    pub name: Option<String>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct PersonalAccount {
    pub connection: String,
    pub label: String,
    /// `None` if none is linked.
    pub is_valid: Option<bool>,
    /// Where this member, and nobody else, links it.
    pub link: String,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Imported {
    pub connection: ConnectionDetails,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum Exported {
    /// With nothing around it, as the AWS tools read it.
    Aws(AwsBundle),
    Other(Affirmed<ExportedCredential>),
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct ExportedCredential {
    pub provider: String,
    pub name: String,
    pub credentials: Value,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct BackendHealth {
    /// `vault` or `nango`.
    pub backend: String,
    pub reachable: bool,
}
