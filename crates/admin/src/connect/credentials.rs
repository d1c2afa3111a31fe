//! Credentials for command-line tools: taking them in, and handing them out.

use api::Affirmed;
use api::credentials::{
    AwsBundle, AwsImport, ExportCredential, Exported, ExportedCredential, ImportAws, ImportGithub,
    Imported,
};
use authority::Entry;
use catalog::{Connection, no_connection};
use documents::{Backend, ConnectionSpec, Suspended, bundle, normal_name};
use jiff::Timestamp;
use model::{Error, Via};
use outbound::Credential;
use receipts::{Change, DenialReason};
use runtime::Call;
use serde::Deserialize;
use serde_json::{Value, json};

use super::linking::Arrival;
use super::showing::{details_of, reconnect, require_valid};
use crate::{Answered, Cleared, Handle};

impl Cleared {
    async fn import(
        &self,
        (provider, kind): (&str, &str),
        name: Option<String>,
        bundle: Value,
        expires_at: Option<Timestamp>,
    ) -> Result<Affirmed<Imported>, Error> {
        let spec = ConnectionSpec {
            provider: Some(provider.into()),
            name: Some(normal_name(name.as_deref())),
            imported: Some(kind.into()),
            expires_at,
            ..ConnectionSpec::default()
        };
        let connection = self.receive(Arrival::new(spec, Backend::Bundle(bundle).into())).await?;
        Ok(Imported { connection: details_of(&connection, self.workspace.id()) }.into())
    }

    /// Never with a refresh token.
    async fn credentials_of(&self, connection: &Connection) -> Result<Value, Error> {
        let (spec, workspace) = (&connection.upstream, &self.workspace);
        let upstream = self.snapshot.upstream(spec);
        let manifest = spec.manifest.as_deref().cloned().unwrap_or_default();
        let oauth = |token: &Value| json!({ "type": "OAUTH2", "access_token": token });
        if spec.destination.oauth.is_some() {
            return Ok(oauth(&upstream.access_token(workspace.clone()).await?.into()));
        }
        let reference = match &spec.destination.backend {
            Backend::Bundle(bundle) => return Ok(bundle.clone()),
            Backend::Nango(reference) => reference,
            other => {
                let secret = other.credentials().iter().rfind(|one| !one.secrets().is_empty());
                let none = || Error::NotFound(format!("`{}` has no credential", connection.key()));
                return secret.map(|one| bundle(&manifest, one)).ok_or_else(none);
            }
        };
        let held = self.site().in_time(self.site().nango()?.get(reference)).await?;
        let Some(held) = held.map(|held| held.credentials) else {
            upstream.condemn(workspace.clone()).await;
            return Err(reconnect(connection));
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

impl Handle for ImportGithub {
    async fn handle(self, caller: Cleared) -> Answered<Self> {
        let token = self.import.token.trim();
        if token.is_empty() {
            return Err(Error::Invalid("token is required".into()));
        }
        let bundle = json!({ "type": "API_KEY", "apiKey": token });
        caller.import(("github", "github-token"), self.import.name, bundle, None).await
    }
}

impl Handle for ImportAws {
    async fn handle(self, caller: Cleared) -> Answered<Self> {
        let AwsImport { credentials, name } = self.import;
        let AwsBundle { version, access_key_id, secret_access_key, expiration, .. } = &credentials;
        if *version != 1 || access_key_id.is_empty() || secret_access_key.is_empty() {
            let fault = "credentials need `Version` 1, an `AccessKeyId` and a `SecretAccessKey`";
            return Err(Error::Invalid(fault.into()));
        }
        let bundle = json!(credentials);
        caller.import(("aws", "aws-credential-process"), name, bundle, *expiration).await
    }
}

impl Handle for ExportCredential {
    async fn handle(self, caller: Cleared) -> Answered<Self> {
        let Self { ref provider, request } = self;
        let name = normal_name(request.name.as_deref());
        // Its receipt is on disk before the credential is so much as looked at.
        let (amendment, caller) = caller.amend().await?;
        let catalog = caller.catalog();
        let by_key = catalog.connections.get(provider).filter(|_| request.name.is_none());
        let connection = catalog.named(provider, &name).or(by_key);
        let needed = |one: &Connection| Entry::of(&format!("credentials/{}:export", one.key()));
        let Some(connection) = connection.filter(|one| caller.authority().allows(&needed(one)))
        else {
            drop(amendment);
            let key = connection.map_or(&**provider, |one| one.key());
            let asked = Call::new(Via::Api, format!("credentials/{key}"), "{}");
            let why = "there is no such credential that it may export";
            caller.claim().refuse(asked, DenialReason::NotPermitted, why).await?;
            return Err(no_connection(provider, &name));
        };
        let is_open = connection.spec.export || connection.is_for_commands();
        let refusal = (!is_open).then(|| {
            let key = connection.key();
            Error::Forbidden(format!(
                "the credential of `{key}` stays in the gateway; `export: true` would let it out"
            ))
        });
        let suspended = Suspended::Connection(connection.key().into());
        let suspended =
            catalog.is_suspended(&suspended).then(|| Error::Forbidden(suspended.refusal()));
        let refusal = refusal.or(suspended).or(require_valid(connection).err());
        let action = if refusal.is_some() { "credential.withheld" } else { "credential.exported" };
        amendment.commit([Change::new(action, connection.key(), Value::Null)]).await?;
        refusal.map_or(Ok(()), Err)?;

        let credentials = caller.credentials_of(connection).await?;
        let (provider, name) = (connection.provider().into(), connection.name().into());
        Ok(match AwsBundle::deserialize(&credentials) {
            Ok(bundle) => Exported::Aws(bundle),
            Err(_) => Exported::Other(ExportedCredential { provider, name, credentials }.into()),
        })
    }
}
