//! What an MCP client itself asks of the OAuth server.

use axum::body::Body;
use axum::response::{IntoResponse, Response};
use base64::prelude::{BASE64_STANDARD, Engine as _};
use http::header::{AUTHORIZATION, WWW_AUTHENTICATE};
use http::request::Parts;
use http::{HeaderValue, StatusCode, Uri};
use identity::{OAuthError, TokenRequest, Tokens};
use model::McpEndpoint;
use serde_json::{Value, json};
use url::Url;

use super::Visitor;
use crate::Server;
use crate::body::{Json, json_text};
use crate::problem::Problem;
use crate::table::Table;

const RESOURCE: &str = ".well-known/oauth-protected-resource";

pub fn routes() -> Table {
    let paths = McpEndpoint::ALL.map(McpEndpoint::path).into_iter().chain(["", "/mcp/{team}"]);
    paths
        .fold(Table::default(), |table, path| {
            table.add(&format!("GET /{RESOURCE}{path}"), "Say who issues tokens for MCP", protected)
        })
        .add("GET /.well-known/oauth-authorization-server", "Describe the OAuth server", describe)
        .add("POST /oauth/register", "Register a client (RFC 7591)", register)
        .noting(|route| route.answers_with(StatusCode::CREATED, "application/json"))
        .add("POST /oauth/token", "Exchange a code, a refresh token or a JWT", token)
        .add("POST /oauth/revoke", "End a client's access (RFC 7009)", revoke)
}

/// It answers alike for a team's endpoint that is not there, so it tells a stranger of none.
async fn protected(uri: Uri, visitor: Visitor) -> Json<Value> {
    let (issuer, path) = (issuer(&visitor.origin), &uri.path()[1 + RESOURCE.len()..]);
    let path = if path.is_empty() { McpEndpoint::Plain.path() } else { path };
    Json(json!({
        "resource": format!("{issuer}{path}"),
        "authorization_servers": [issuer],
        "scopes_supported": ["mcp"],
        "bearer_methods_supported": ["header"],
    }))
}

fn issuer(origin: &Url) -> &str {
    origin.as_str().trim_end_matches('/')
}

/// Tells a client that was turned away where to sign in.
pub fn challenge(
    server: &Server,
    Parts { headers: asked, uri, .. }: &Parts,
    response: &mut Response,
) {
    let metadata = format!("{}/{RESOURCE}{}", issuer(&server.gate.origin(asked)), uri.path());
    let error = if asked.contains_key(AUTHORIZATION) { r#", error="invalid_token""# } else { "" };
    let challenge = format!(r#"Bearer resource_metadata="{metadata}", scope="mcp"{error}"#);
    if let (StatusCode::UNAUTHORIZED, Ok(challenge)) =
        (response.status(), HeaderValue::try_from(challenge))
    {
        response.headers_mut().insert(WWW_AUTHENTICATE, challenge);
    }
}

async fn describe(visitor: Visitor) -> Json<Value> {
    let issuer = issuer(&visitor.origin);
    let methods = ["none", "client_secret_basic", "client_secret_post"];
    Json(json!({
        "issuer": issuer,
        "authorization_endpoint": format!("{issuer}/oauth/authorize"),
        "token_endpoint": format!("{issuer}/oauth/token"),
        "registration_endpoint": format!("{issuer}/oauth/register"),
        "revocation_endpoint": format!("{issuer}/oauth/revoke"),
        "response_types_supported": ["code"],
        "grant_types_supported": ["authorization_code", "refresh_token", identity::TOKEN_EXCHANGE],
        "code_challenge_methods_supported": ["S256"],
        "token_endpoint_auth_methods_supported": methods,
        "revocation_endpoint_auth_methods_supported": methods,
        "scopes_supported": ["mcp"],
        "client_id_metadata_document_supported": visitor.people().sign_in.client_documents,
        "authorization_response_iss_parameter_supported": true,
    }))
}

struct OAuthRefusal {
    status: StatusCode,
    code: &'static str,
    why: String,
}

impl From<Problem> for OAuthRefusal {
    fn from(Problem { status, message, .. }: Problem) -> Self {
        let code =
            if status.is_server_error() { "temporarily_unavailable" } else { "invalid_request" };
        Self { status, code, why: message }
    }
}

impl From<OAuthError> for OAuthRefusal {
    fn from(error: OAuthError) -> Self {
        match error {
            OAuthError::Refused(code @ "invalid_client", why) => {
                Self { status: StatusCode::UNAUTHORIZED, code, why }
            }
            OAuthError::Refused(code, why) => Self { status: StatusCode::BAD_REQUEST, code, why },
            OAuthError::Failed(error) => Problem::from(error).into(),
        }
    }
}

impl IntoResponse for OAuthRefusal {
    fn into_response(self) -> Response {
        let body = json!({ "error": self.code, "error_description": self.why }).to_string();
        let challenge = [(WWW_AUTHENTICATE, r#"Basic realm="oauth""#)];
        let challenge = (self.status == StatusCode::UNAUTHORIZED).then_some(challenge);
        (challenge, json_text(self.status, body)).into_response()
    }
}

async fn register(visitor: Visitor, body: Body) -> Result<Response, OAuthRefusal> {
    let metadata = serde_json::from_slice(&visitor.server.read(body).await?)
        .map_err(|error| OAuthError::Refused("invalid_client_metadata", error.to_string()))?;
    Ok(json_text(StatusCode::CREATED, visitor.people().register_client(metadata)?.to_string()))
}

/// Our ids and secrets are safe in a URL, so the form encoding that Basic adds changes nothing.
async fn token_request(visitor: &Visitor, body: Body) -> Result<TokenRequest, Problem> {
    let mut request: TokenRequest = visitor.form(body).await?;
    let basic = visitor.header(AUTHORIZATION).strip_prefix("Basic ");
    let pair = basic.and_then(|coded| String::from_utf8(BASE64_STANDARD.decode(coded).ok()?).ok());
    if let Some((id, secret)) = pair.as_ref().and_then(|pair| pair.split_once(':')) {
        (request.client_id, request.client_secret) = (id.into(), Some(secret.into()));
    }
    Ok(request)
}

async fn token(visitor: Visitor, body: Body) -> Result<Json<Tokens>, OAuthRefusal> {
    let request = token_request(&visitor, body).await?;
    Ok(Json(visitor.people().exchange(request, &visitor.origin).await?))
}

async fn revoke(visitor: Visitor, body: Body) -> Result<(), OAuthRefusal> {
    Ok(visitor.people().revoke(token_request(&visitor, body).await?).await?)
}
