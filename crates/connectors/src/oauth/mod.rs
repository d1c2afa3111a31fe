//! Being a provider's OAuth client: client credentials, the code flow with PKCE, and refreshing.

mod discovery;
mod oidc;

use std::collections::BTreeMap;

use bytesize::ByteSize;
use jiff::{SignedDuration, Timestamp};
use oauth2::basic::{self, BasicErrorResponse};
use oauth2::{
    AuthType, AuthUrl, AuthorizationCode, ClientId, ClientSecret, CsrfToken, EndpointNotSet,
    EndpointSet, HttpRequest, HttpResponse, PkceCodeChallenge, PkceCodeVerifier, RefreshToken,
    RequestTokenError, TokenUrl,
};
use outbound::{Endpoint, Guard, Request};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use url::Url;

pub use discovery::discover;
pub use oidc::{OpenId, unguarded};

use crate::Error;

/// The guard for each URL that comes up.
pub type Guards<'a> = &'a (dyn Fn(&Url) -> Guard + Send + Sync);

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ClientAuth {
    #[default]
    Post,
    Basic,
}

/// What a provider gave when the gateway was registered with it.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Registration {
    pub client_id: String,
    pub client_secret: Option<String>,
    /// In place of those that the connector asks for.
    pub scopes: Option<Vec<String>>,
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

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Identity {
    id_token: Option<String>,
}

impl oauth2::ExtraTokenFields for Identity {}

type Protocol<HasTokenUrl = EndpointSet> = oauth2::Client<
    BasicErrorResponse,
    oauth2::StandardTokenResponse<Identity, basic::BasicTokenType>,
    basic::BasicTokenIntrospectionResponse,
    oauth2::StandardRevocableToken,
    basic::BasicRevocationErrorResponse,
    EndpointNotSet,
    EndpointNotSet,
    EndpointNotSet,
    EndpointNotSet,
    HasTokenUrl,
>;

impl Client {
    /// `None` unless `auth` names its endpoints.
    pub fn of(auth: &crate::Auth, registration: Registration) -> Option<Self> {
        let crate::Auth::Oauth {
            authorization_url,
            token_url,
            scopes,
            scope_separator,
            authorization_params: mut parameters,
            client_auth,
        } = auth.clone()
        else {
            return None;
        };
        let scope = registration.scopes.unwrap_or(scopes);
        let scope = scope.join(scope_separator.as_deref().unwrap_or(" "));
        parameters.extend((!scope.is_empty()).then(|| ("scope".into(), scope)));
        Some(Self {
            id: registration.client_id,
            secret: registration.client_secret,
            auth: client_auth,
            token_url: *token_url,
            authorization_url,
            parameters,
            resource: None,
            issuer: None,
            always_names_issuer: false,
        })
    }

    fn protocol(&self) -> Protocol {
        let style = match self.auth {
            ClientAuth::Post => AuthType::RequestBody,
            ClientAuth::Basic => AuthType::BasicAuth,
        };
        let client = Protocol::<EndpointNotSet>::new(ClientId::new(self.id.clone()))
            .set_token_uri(TokenUrl::from_url(self.token_url.clone()))
            .set_auth_type(style);
        self.secret
            .iter()
            .map(|secret| ClientSecret::new(secret.clone()))
            .fold(client, Protocol::set_client_secret)
    }

    fn bound(&self) -> impl Iterator<Item = (&str, &str)> {
        self.resource.iter().map(|resource| ("resource", &**resource))
    }

    fn asked(&self) -> impl Iterator<Item = (&str, &str)> {
        self.parameters.iter().map(|(name, value)| (&**name, &**value)).chain(self.bound())
    }

    /// Where to send the user, and the PKCE verifier to keep. `None` if no user is needed.
    pub fn authorize(&self, redirect: &Url, state: &str) -> Option<(Url, String)> {
        let client =
            self.protocol().set_auth_uri(AuthUrl::from_url(self.authorization_url.clone()?));
        let (challenge, verifier) = PkceCodeChallenge::new_random_sha256();
        let request = client.authorize_url(|| CsrfToken::new(state.into()));
        let request = self
            .asked()
            .chain([("redirect_uri", redirect.as_str())])
            .fold(request.set_pkce_challenge(challenge), |request, (name, value)| {
                request.add_extra_param(name, value)
            });
        Some((request.url().0, verifier.into_secret()))
    }

    pub async fn redeem(
        &self,
        code: String,
        verifier: String,
        redirect: &Url,
        guards: Guards<'_>,
    ) -> Result<Grant, Error> {
        let client = self.protocol();
        let request = client.exchange_code(AuthorizationCode::new(code));
        let request = self.bound().chain([("redirect_uri", redirect.as_str())]).fold(
            request.set_pkce_verifier(PkceCodeVerifier::new(verifier)),
            |request, (name, value)| request.add_extra_param(name, value),
        );
        self.grant(request.request_async(&self.transport(guards)).await)
    }

    /// By the client-credentials grant.
    pub async fn sign_in(&self, guards: Guards<'_>) -> Result<Grant, Error> {
        let client = self.protocol();
        let request =
            self.asked().fold(client.exchange_client_credentials(), |request, (name, value)| {
                request.add_extra_param(name, value)
            });
        self.grant(request.request_async(&self.transport(guards)).await)
    }

    fn transport(&self, guards: Guards<'_>) -> Transport {
        Transport { url: self.token_url.clone(), guard: guards(&self.token_url) }
    }

    /// Reads the answer by its members alone: providers leave out `token_type`, send `expires_in`
    /// as text, and report an error with status 200.
    fn grant<T: Serialize>(&self, outcome: Result<T, TokenError>) -> Result<Grant, Error> {
        let body: Value = match outcome {
            Ok(tokens) => serde_json::json!(tokens),
            Err(RequestTokenError::ServerResponse(error)) => serde_json::json!(error),
            Err(RequestTokenError::Parse(_, body)) => {
                serde_json::from_slice(&body).unwrap_or_default()
            }
            Err(RequestTokenError::Request(error)) => return Err(error),
            Err(RequestTokenError::Other(cause)) => return Err(Error::Provider(cause)),
        };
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

type TokenError = RequestTokenError<Error, BasicErrorResponse>;

impl Grant {
    pub fn is_fresh(&self) -> bool {
        self.renew_at.is_none_or(|due| Timestamp::now() < due)
    }

    pub async fn renew(&self, guards: Guards<'_>) -> Result<Self, Error> {
        let Self { client, refresh_token, .. } = self;
        let token = match (refresh_token, &client.authorization_url) {
            (_, None) => return client.sign_in(guards).await,
            (None, _) => return Err(Error::Dead),
            (Some(token), _) => RefreshToken::new(token.clone()),
        };
        let protocol = client.protocol();
        let request = client
            .bound()
            .fold(protocol.exchange_refresh_token(&token), |request, (name, value)| {
                request.add_extra_param(name, value)
            });
        let renewed = client.grant(request.request_async(&client.transport(guards)).await)?;
        Ok(Self { refresh_token: renewed.refresh_token.or(refresh_token.clone()), ..renewed })
    }
}

struct Transport {
    url: Url,
    guard: Guard,
}

impl<'c> oauth2::AsyncHttpClient<'c> for Transport {
    type Error = Error;
    type Future = std::pin::Pin<Box<dyn Future<Output = Result<HttpResponse, Error>> + Send + 'c>>;

    fn call(&'c self, request: HttpRequest) -> Self::Future {
        Box::pin(async move {
            let (head, body) = request.into_parts();
            let request = Request {
                method: head.method,
                path: None,
                headers: head.headers,
                body: body.into(),
            };
            let endpoint = Endpoint::new(self.url.clone(), &[], self.guard.clone())?;
            let (head, body) = endpoint.send(request).await?.into_parts();
            // Whatever an overloaded server says in its body, it is no verdict on the grant.
            if head.status.is_server_error() || head.status == 429 {
                return Err(Error::Provider(format!(
                    "the token endpoint answered {}",
                    head.status
                )));
            }
            Ok(HttpResponse::from_parts(head, body.whole(ByteSize::mib(1)).await?.into()))
        })
    }
}
