//! MCP clients as the OAuth server knows them.
//!
//! A registered client's id is its metadata, sealed. So registering stores nothing, and strangers
//! can fill no table.

use std::time::Duration;

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine as _};
use bytesize::ByteSize;
use model::random_secret;
use outbound::{Endpoint, Request};
use receipts::Digest;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use url::Url;

use super::{OAuthError, refused};
use crate::People;

const OWNER: &str = "oauth client";
const METADATA_BYTES_MAX: usize = 2048;
const DOCUMENT_MAX: ByteSize = ByteSize::kib(16);
const DOCUMENT_PATIENCE: Duration = Duration::from_secs(5);
/// Like loopback, these lead to a program on the person's own machine.
const EDITOR_SCHEMES: [&str; 4] = ["cursor", "vscode", "vscode-insiders", "windsurf"];

#[derive(Serialize, Deserialize)]
pub struct ClientMetadata {
    client_name: Option<String>,
    redirect_uris: Vec<String>,
    token_endpoint_auth_method: Option<String>,
}

#[derive(Serialize, Deserialize)]
pub struct OAuthClient {
    /// What it calls itself, which nobody has checked.
    pub name: String,
    /// The host that serves its metadata, if that is how it is known.
    pub vouched_by: Option<String>,
    redirect_uris: Vec<String>,
    secret: Option<Digest>,
}

impl ClientMetadata {
    fn into_client(self) -> Result<OAuthClient, OAuthError> {
        let is_sound = |uri: &String| {
            Url::parse(uri).is_ok_and(|url| {
                EDITOR_SCHEMES.contains(&url.scheme()) || connectors::check_base_url(&url).is_ok()
            })
        };
        if self.redirect_uris.is_empty() || !self.redirect_uris.iter().all(is_sound) {
            let why = "a redirect URI uses HTTPS, loopback, or the scheme of a known editor";
            return Err(refused("invalid_redirect_uri", why));
        }
        let name = self.client_name.unwrap_or("An unnamed client".into());
        let name =
            name.chars().filter(|c| c.is_alphanumeric() || c.is_ascii_graphic() || *c == ' ');
        let (name, redirect_uris) = (name.take(80).collect(), self.redirect_uris);
        Ok(OAuthClient { name, vouched_by: None, redirect_uris, secret: None })
    }
}

impl OAuthClient {
    /// Exactly, except that a program on the person's own machine may listen on any port.
    pub(super) fn redirects_to(&self, uri: &str) -> bool {
        let without_port = |uri: &str| {
            let mut url = Url::parse(uri).ok().filter(|url| url.scheme() == "http")?;
            url.set_port(None).ok().map(|()| url)
        };
        let asked = without_port(uri);
        let fits = |known: &String| known == uri || asked.is_some() && without_port(known) == asked;
        self.redirect_uris.iter().any(fits)
    }
}

impl People {
    /// RFC 7591.
    pub fn register_client(&self, metadata: ClientMetadata) -> Result<Value, OAuthError> {
        let method =
            metadata.token_endpoint_auth_method.clone().unwrap_or("client_secret_basic".into());
        let is_known = ["none", "client_secret_basic", "client_secret_post"].contains(&&*method);
        if !is_known || json!(metadata).to_string().len() > METADATA_BYTES_MAX {
            let why = "its way of authenticating is unknown, or its name and URIs take over 2 KiB";
            return Err(refused("invalid_client_metadata", why));
        }
        let secret = (method != "none").then(random_secret);
        let client =
            OAuthClient { secret: secret.as_ref().map(Digest::of), ..metadata.into_client()? };
        let mut registered = json!({
            "client_id": BASE64_URL_SAFE_NO_PAD.encode(self.node.vault.seal(OWNER, &client)),
            "client_name": client.name,
            "redirect_uris": client.redirect_uris,
            "token_endpoint_auth_method": method,
            "grant_types": ["authorization_code", "refresh_token"],
            "response_types": ["code"],
        });
        if let Some(secret) = secret {
            registered["client_secret"] = secret.into();
            registered["client_secret_expires_at"] = 0.into();
        }
        Ok(registered)
    }

    fn registered(&self, id: &str) -> Option<OAuthClient> {
        let sealed = String::from_utf8(BASE64_URL_SAFE_NO_PAD.decode(id).ok()?).ok()?;
        self.node.vault.open(OWNER, &sealed).ok()
    }

    fn document_url(&self, id: &str) -> Option<Url> {
        let is_fit = |url: &Url| connectors::check_base_url(url).is_ok() && url.path() != "/";
        Url::parse(id).ok().filter(|url| self.sign_in.client_documents && is_fit(url))
    }

    pub(super) async fn client(&self, id: &str) -> Result<OAuthClient, OAuthError> {
        let Some(url) = self.document_url(id) else {
            let unknown =
                "this client is not registered here; remove the server from it and add it again";
            return self.registered(id).ok_or_else(|| refused("invalid_client", unknown));
        };
        let fetch = async {
            let endpoint = Endpoint::new(url.clone(), &[], self.node.site.guard.clone()).ok()?;
            let response =
                endpoint.send(Request::default()).await.ok().filter(|one| one.status() == 200)?;
            let body = response.into_body().whole(DOCUMENT_MAX).await.ok()?;
            let document: Value = serde_json::from_slice(&body).ok()?;
            ClientMetadata::deserialize(&document).ok().filter(|_| document["client_id"] == id)
        };
        // One message for every failure, so that a stranger learns nothing of what we can reach.
        let metadata = tokio::time::timeout(DOCUMENT_PATIENCE, fetch).await.ok().flatten();
        let metadata = metadata.ok_or_else(|| {
            refused("invalid_client", "the client's metadata document cannot be used")
        })?;
        Ok(OAuthClient { vouched_by: url.host_str().map(String::from), ..metadata.into_client()? })
    }

    /// A client that is known by its document has no secret.
    pub(super) fn authenticate(&self, id: &str, secret: Option<&str>) -> Result<(), OAuthError> {
        let is_right = |client: OAuthClient| {
            client.secret.is_none_or(|own| Some(own) == secret.map(Digest::of))
        };
        if self.document_url(id).is_none() && !self.registered(id).is_some_and(is_right) {
            return Err(refused("invalid_client", "the client or its secret is unknown"));
        }
        Ok(())
    }
}
