//! Being a provider's OAuth client: client credentials, the code flow with PKCE, and refreshing.

mod discovery;
mod keys;
mod oidc;

use std::collections::BTreeMap;

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine as _};
pub use discovery::{
    client_document_beside, client_metadata, discover, lacking_scopes, wants_a_token,
};
use http::header::CONTENT_TYPE;
use http::{HeaderValue, Method};
use jiff::{SignedDuration, Timestamp};
pub use keys::{Claims, KeySet, unverified_claims};
pub use oidc::{OpenId, unguarded};
use outbound::{Credential, Safeguards};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use sha2::{Digest as _, Sha256};
use url::Url;

use crate::{Error, Result, encoded, json_request, read_json, send};

const FORM: &str = "application/x-www-form-urlencoded";

/// The safeguards for each URL that comes up.
pub type Guards<'a> = &'a (dyn Fn(&Url) -> Safeguards + Send + Sync);

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ClientAuth {
    #[default]
    Post,
    Basic,
}

/// What an operator says of the gateway as a provider's client. What is left out comes from the
/// connector, or from the server.
///
/// It is stored, and a stored one that differs has its tokens cleared. So a member that is added
/// is left out while it says nothing.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Registration {
    pub client_id: Option<String>,
    pub client_secret: Option<String>,
    /// In place of those that would be asked for.
    pub scopes: Option<Vec<String>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub client_auth: Option<ClientAuth>,
    /// In place of `common`, in the URLs of Microsoft's.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tenant: Option<String>,
    /// Sent when access is first asked for.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub parameters: BTreeMap<String, String>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Client {
    pub id: String,
    pub secret: Option<String>,
    pub auth: ClientAuth,
    pub token_url: Url,
    /// Absent for the client-credentials grant.
    pub authorization_url: Option<Url>,
    /// Sent when access is first asked for. `scope` is among them.
    pub parameters: BTreeMap<String, String>,
    /// The MCP server that tokens must be bound to.
    pub resource: Option<String>,
    /// Who must be named in the answer to an authorization request.
    pub issuer: Option<String>,
    /// Whether an answer that names no issuer is not from it either.
    pub always_names_issuer: bool,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub skips_pkce: bool,
}

/// Tokens, with the client that can renew them.
#[derive(Clone, Serialize, Deserialize)]
pub struct Grant {
    pub client: Client,
    pub access_token: String,
    pub refresh_token: Option<String>,
    pub renew_at: Option<Timestamp>,
    id_token: Option<String>,
}

impl Registration {
    /// The parameters that the protocol itself sets.
    pub const RESERVED: [&str; 10] = [
        "client_id",
        "client_secret",
        "code_challenge",
        "code_challenge_method",
        "grant_type",
        "redirect_uri",
        "response_type",
        "state",
        "code",
        "code_verifier",
    ];

    /// With what it leaves out taken from `general`. A secret stays with its own id.
    pub fn over(self, general: Self) -> Self {
        let (client_id, client_secret) = match self.client_id {
            Some(id) => (Some(id), self.client_secret),
            None => (general.client_id, general.client_secret),
        };
        Self {
            client_id,
            client_secret,
            scopes: self.scopes.or(general.scopes),
            client_auth: self.client_auth.or(general.client_auth),
            tenant: self.tenant.or(general.tenant),
            parameters: general.parameters.into_iter().chain(self.parameters).collect(),
        }
    }
}

impl Client {
    /// `None` unless `auth` names its endpoints, and `registration` a client.
    pub fn of(
        auth: &crate::Auth,
        registration: Registration,
        base_url: Option<&Url>,
    ) -> Option<Self> {
        let crate::Auth::Oauth {
            authorization_url,
            token_url,
            scopes,
            scope_separator,
            authorization_params: mut parameters,
            client_auth,
            refuses_pkce,
        } = auth.clone()
        else {
            return None;
        };
        let scope = registration.scopes.unwrap_or(scopes);
        let scope = scope.join(scope_separator.as_deref().unwrap_or(" "));
        parameters.extend((!scope.is_empty()).then(|| ("scope".into(), scope)));
        parameters.extend(registration.parameters);
        let tenant = format!("/{}/", encoded(registration.tenant.as_deref().unwrap_or("common")));
        let whole = |url: String| {
            Url::options().base_url(base_url).parse(&url.replacen("/common/", &tenant, 1))
        };
        Some(Self {
            id: registration.client_id?,
            skips_pkce: refuses_pkce && registration.client_secret.is_some(),
            secret: registration.client_secret,
            auth: registration.client_auth.unwrap_or(client_auth),
            token_url: whole(token_url).ok()?,
            authorization_url: authorization_url.map(whole).transpose().ok()?,
            parameters,
            resource: None,
            issuer: None,
            always_names_issuer: false,
        })
    }

    fn bound(&self) -> impl Iterator<Item = (&str, &str)> {
        let resource = self.parameters.get("resource").or(self.resource.as_ref());
        resource.into_iter().map(|resource| ("resource", &**resource))
    }

    fn asked(&self) -> impl Iterator<Item = (&str, &str)> {
        let others = self.parameters.iter().filter(|(name, _)| *name != "resource");
        others.map(|(name, value)| (&**name, &**value)).chain(self.bound())
    }

    /// Where to send the user, and the PKCE verifier to keep. `None` if no user is needed.
    pub fn authorize(&self, redirect: &Url, state: &str) -> Option<(Url, String)> {
        let mut url = self.authorization_url.clone()?;
        let verifier = BASE64_URL_SAFE_NO_PAD.encode(rand::random::<[u8; 32]>());
        let challenge = BASE64_URL_SAFE_NO_PAD.encode(Sha256::digest(&verifier));
        let own = [
            ("response_type", "code"),
            ("client_id", &self.id),
            ("state", state),
            ("redirect_uri", redirect.as_str()),
        ];
        let proof = [("code_challenge", &*challenge), ("code_challenge_method", "S256")];
        let proof = proof.into_iter().filter(|_| !self.skips_pkce);
        url.query_pairs_mut().extend_pairs(own).extend_pairs(proof).extend_pairs(self.asked());
        Some((url, verifier))
    }

    pub async fn redeem(
        &self,
        code: String,
        verifier: String,
        redirect: &Url,
        guards: Guards<'_>,
    ) -> Result<Grant> {
        let mut form = vec![
            ("grant_type", "authorization_code"),
            ("code", &code),
            ("redirect_uri", redirect.as_str()),
        ];
        form.extend((!self.skips_pkce).then_some(("code_verifier", &*verifier)));
        form.extend(self.bound());
        self.request(form, guards).await
    }

    /// By the client-credentials grant.
    pub async fn sign_in(&self, guards: Guards<'_>) -> Result<Grant> {
        let mut form = vec![("grant_type", "client_credentials")];
        form.extend(self.asked());
        self.request(form, guards).await
    }

    async fn request<'a>(
        &'a self,
        mut form: Vec<(&'a str, &'a str)>,
        guards: Guards<'_>,
    ) -> Result<Grant> {
        let mut request = json_request(Method::POST, &Value::Null);
        match (self.auth, &self.secret) {
            // RFC 6749, 2.3.1: each half is encoded before they are joined.
            (ClientAuth::Basic, Some(secret)) => {
                let basic =
                    Credential::Basic { username: encoded(&self.id), password: encoded(secret) };
                request.headers.extend(basic.header().map_err(Error::Provider)?);
            }
            (_, secret) => {
                form.push(("client_id", &self.id));
                form.extend(secret.as_deref().map(|secret| ("client_secret", secret)));
            }
        }
        request.headers.insert(CONTENT_TYPE, HeaderValue::from_static(FORM));
        request.body = serde_urlencoded::to_string(form).expect("they are pairs of text").into();
        let response = send(&self.token_url, guards(&self.token_url), request).await?;
        // Whatever an overloaded server says in its body, it is no verdict on the grant.
        let status = response.status();
        if status.is_server_error() || status == 429 {
            return Err(Error::Provider(format!("the token endpoint answered {status}")));
        }
        self.grant(&read_json(response).await?)
    }

    /// Reads the answer by its members alone: providers leave out `token_type`, send `expires_in`
    /// as text, and report an error with status 200.
    fn grant(&self, body: &Value) -> Result<Grant> {
        let text = |name: &str| body[name].as_str().map(String::from);
        let Some(access_token) = text("access_token") else {
            return Err(match body["error"].as_str().unwrap_or("no token") {
                "invalid_grant" | "bad_refresh_token" | "invalid_refresh_token" => Error::Dead,
                // At the sign-in provider, a fault of our client is no verdict on a person.
                "invalid_client" | "unauthorized_client"
                    if self.issuer.is_none() || self.resource.is_some() =>
                {
                    Error::Dead
                }
                code => Error::Provider(format!("the token endpoint answered: {code:.64}")),
            });
        };
        let life = body["expires_in"].as_i64().or_else(|| text("expires_in")?.parse().ok());
        let renew_at = life.filter(|seconds| *seconds > 0).and_then(|seconds| {
            let margin = (seconds / 10).min(60);
            Timestamp::now().checked_add(SignedDuration::from_secs(seconds - margin)).ok()
        });
        let (refresh_token, id_token) = (text("refresh_token"), text("id_token"));
        Ok(Grant { client: self.clone(), access_token, refresh_token, renew_at, id_token })
    }
}

impl Grant {
    pub fn is_fresh(&self) -> bool {
        self.renew_at.is_none_or(|due| Timestamp::now() < due)
    }

    /// Then only a person can get another.
    pub fn lacks_refresh_token(&self) -> bool {
        self.refresh_token.is_none() && self.client.authorization_url.is_some()
    }

    pub async fn renew(&self, guards: Guards<'_>) -> Result<Self> {
        let Self { client, refresh_token, .. } = self;
        let token = match (refresh_token, &client.authorization_url) {
            (_, None) => return client.sign_in(guards).await,
            (None, _) => return Err(Error::Dead),
            (Some(token), _) => token,
        };
        let mut form = vec![("grant_type", "refresh_token"), ("refresh_token", token)];
        form.extend(client.bound());
        let renewed = client.request(form, guards).await?;
        Ok(Self { refresh_token: renewed.refresh_token.or(refresh_token.clone()), ..renewed })
    }
}
