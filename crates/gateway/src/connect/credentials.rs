//! Credentials for command-line tools: taking them in, and handing them out.

use authority::Entry;
use jiff::Timestamp;
use model::resources::{self, Backend, bundle};
use outbound::Credential;
use receipts::{Change, DenialReason};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::linking::Arrival;
use super::{Contributor, Exporter, no_connection, normal_name};
use crate::catalog::Connection;
use crate::{Call, Error, Route};

#[derive(Deserialize, JsonSchema)]
pub struct GithubImport {
    token: String,
    name: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
pub struct AwsImport {
    credentials: AwsBundle,
    name: Option<String>,
}

/// What AWS's `credential_process` prints.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "PascalCase")]
struct AwsBundle {
    version: u8,
    access_key_id: String,
    secret_access_key: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    session_token: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<String>")]
    expiration: Option<Timestamp>,
}

#[derive(Deserialize, JsonSchema)]
pub struct ExportRequest {
    name: Option<String>,
}

impl Contributor {
    pub async fn import_github(&self, import: GithubImport) -> Result<Value, Error> {
        let token = import.token.trim();
        if token.is_empty() {
            return Err(Error::Invalid("token is required".into()));
        }
        let bundle = json!({ "type": "API_KEY", "apiKey": token });
        self.import(("github", "github-token"), import.name, bundle, None).await
    }

    pub async fn import_aws(&self, import: AwsImport) -> Result<Value, Error> {
        let AwsImport { credentials, name } = import;
        let AwsBundle { version, access_key_id, secret_access_key, expiration, .. } = &credentials;
        if *version != 1 || access_key_id.is_empty() || secret_access_key.is_empty() {
            let fault = "credentials need `Version` 1, an `AccessKeyId` and a `SecretAccessKey`";
            return Err(Error::Invalid(fault.into()));
        }
        self.import(("aws", "aws-credential-process"), name, json!(credentials), *expiration).await
    }

    async fn import(
        &self,
        (provider, kind): (&str, &str),
        name: Option<String>,
        bundle: Value,
        expires_at: Option<Timestamp>,
    ) -> Result<Value, Error> {
        let spec = resources::Connection {
            provider: Some(provider.into()),
            name: Some(normal_name(name.as_deref())),
            imported: Some(kind.into()),
            expires_at,
            ..resources::Connection::default()
        };
        let connection = self.0.receive(Arrival::new(spec, Backend::Bundle(bundle).into())).await?;
        Ok(json!({ "connection": connection.details(self.0.session.workspace.id()) }))
    }
}

impl Exporter {
    /// Its receipt is on disk before the credential is so much as looked at.
    pub async fn export(&self, provider: &str, request: ExportRequest) -> Result<Value, Error> {
        let name = normal_name(request.name.as_deref());
        let (amendment, session) = self.0.session.amend().await?;
        let catalog = &session.snapshot.catalog;
        let by_key = catalog.connections.get(provider).filter(|_| request.name.is_none());
        let connection = catalog.named(provider, &name).or(by_key);
        let needed = |one: &Connection| Entry::of(&format!("credentials/{}:export", one.key()));
        let Some(connection) =
            connection.filter(|one| session.identity.authority.allows(&needed(one)))
        else {
            drop(amendment);
            let key = connection.map_or(provider, |one| one.key());
            let asked = Call::new(Route::Api, format!("credentials/{key}"), "{}".into());
            let why = "there is no such credential that it may export";
            session.claim().refuse(asked, DenialReason::NotPermitted, why).await?;
            return Err(no_connection(provider, &name));
        };
        let is_open = connection.spec.export || connection.is_for_commands();
        let refusal = (!is_open).then(|| {
            let key = connection.key();
            Error::Forbidden(format!(
                "the credential of `{key}` stays in the gateway; `export: true` would let it out"
            ))
        });
        let refusal = refusal.or(connection.require_valid().err());
        let action = if refusal.is_some() { "credential.withheld" } else { "credential.exported" };
        amendment.commit([Change::new(action, connection.key(), Value::Null)]).await?;
        refusal.map_or(Ok(()), Err)?;

        let credentials = self.credentials_of(connection).await?;
        Ok(match credentials.get("AccessKeyId") {
            Some(_) => credentials,
            None => {
                let provider = connection.provider();
                json!({
                    "ok": true,
                    "provider": provider,
                    "name": connection.name(),
                    "credentials": credentials,
                })
            }
        })
    }

    /// Never with a refresh token.
    async fn credentials_of(&self, connection: &Connection) -> Result<Value, Error> {
        let (upstream, workspace) = (&connection.upstream, &self.0.session.workspace);
        let manifest = upstream.manifest.as_deref().cloned().unwrap_or_default();
        let oauth = |token: &Value| json!({ "type": "OAUTH2", "access_token": token });
        if upstream.destination.oauth.is_some() {
            return Ok(oauth(&upstream.access_token(workspace).await?.into()));
        }
        let reference = match &upstream.destination.backend {
            Backend::Bundle(bundle) => return Ok(bundle.clone()),
            Backend::Nango(reference) => reference,
            other => {
                let secret = other.credentials().iter().rfind(|one| !one.secrets().is_empty());
                let none = || Error::NotFound(format!("`{}` has no credential", connection.key()));
                return secret.map(|one| bundle(&manifest, one)).ok_or_else(none);
            }
        };
        let held = workspace.node.in_time(workspace.node.nango()?.get(reference)).await?;
        let Some(held) = held.map(|held| held.credentials) else {
            upstream.condemn(workspace).await;
            return Err(connection.reconnect());
        };
        let text = |name: &str| held[name].as_str().unwrap_or_default().to_owned();
        match &*text("type") {
            "OAUTH2" => Ok(oauth(&held["access_token"])),
            "API_KEY" => Ok(bundle(&manifest, &Credential::Bearer(text("apiKey")))),
            "BASIC" => Ok(bundle(
                &manifest,
                &Credential::Basic { username: text("username"), password: text("password") },
            )),
            _ => Err(Error::Provider("Nango does not hand out this credential".into())),
        }
    }
}
