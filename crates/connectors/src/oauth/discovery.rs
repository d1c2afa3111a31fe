//! Finding a remote MCP server's authorization server, and registering with it.

use http::Method;
use http::header::WWW_AUTHENTICATE;
use outbound::Request;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use url::Url;

use super::{Client, ClientAuth, Guards, Registration};
use crate::{Error, Result, check_base_url, json_request, read_json, send};

type Parameters = std::collections::BTreeMap<String, String>;

/// RFC 9728.
#[derive(Deserialize)]
struct Resource {
    resource: String,
    authorization_servers: Vec<Url>,
    scopes_supported: Option<Vec<String>>,
}

/// RFC 8414.
#[derive(Deserialize)]
pub(super) struct Server {
    pub issuer: String,
    pub userinfo_endpoint: Option<Url>,
    pub jwks_uri: Option<Url>,
    authorization_endpoint: Url,
    token_endpoint: Url,
    registration_endpoint: Option<Url>,
    #[serde(default)]
    scopes_supported: Vec<String>,
    #[serde(default)]
    code_challenge_methods_supported: Vec<String>,
    token_endpoint_auth_methods_supported: Option<Vec<String>>,
    #[serde(default)]
    authorization_response_iss_parameter_supported: bool,
    #[serde(default)]
    client_id_metadata_document_supported: bool,
}

fn refuse(why: &str) -> Error {
    Error::Provider(why.into())
}

/// The first of these places, relative to `base`, that holds a `T`.
pub(super) async fn first_of<T: DeserializeOwned>(
    base: &Url,
    places: &[String],
    guards: Guards<'_>,
) -> Result<Option<T>> {
    for url in places.iter().flat_map(|place| base.join(place)) {
        let response = send(&url, guards(&url), json_request(Method::GET, &Value::Null)).await?;
        if response.status().is_success()
            && let Ok(found) = T::deserialize(read_json(response).await?)
        {
            return Ok(Some(found));
        }
    }
    Ok(None)
}

fn challenged(header: &str, wanted: &str) -> Option<String> {
    let challenges = http_auth::parse_challenges(header).ok()?;
    let mut parameters = challenges.iter().flat_map(|challenge| &challenge.params);
    parameters.find(|(name, _)| *name == wanted).map(|(_, value)| value.to_unescaped())
}

/// Those that a `WWW-Authenticate` header says a token lacks. Only what may be a scope is taken.
pub fn lacking_scopes(header: &str) -> Vec<String> {
    const SCOPES_MAX: usize = 32;
    let is_lack = challenged(header, "error").is_some_and(|error| error == "insufficient_scope");
    let scopes = challenged(header, "scope").filter(|_| is_lack).unwrap_or_default();
    let scopes = scopes.split(' ').filter(|one| regex::regex!(r"^[\w:./@-]{1,200}$").is_match(one));
    scopes.take(SCOPES_MAX).map(Into::into).collect()
}

/// How the gateway describes itself to an OAuth server, which sends people back to `redirect`.
pub fn client_metadata(redirect: &Url) -> Value {
    let is_local = matches!(redirect.host_str(), Some("localhost" | "127.0.0.1" | "[::1]"));
    json!({
           "client_name": "Counterfoil",
           "application_type": if is_local { "native" } else { "web" },
           "redirect_uris": [redirect],
           "grant_types": ["authorization_code", "refresh_token"],
           "response_types": ["code"],
           "token_endpoint_auth_method": "none",
    })
}

/// Where the gateway serves that, which is its id at a server that fetches it.
pub fn client_document_beside(redirect: &Url) -> Url {
    redirect.join("client.json").expect("an HTTP URL can be a base")
}

/// The `resource_metadata` and `scope` of the server's challenge, if it makes one.
async fn challenge(url: &Url, guards: Guards<'_>) -> Result<Option<[Option<String>; 2]>> {
    let ping = json!({ "jsonrpc": "2.0", "id": 0, "method": "ping" });
    let request =
        Request { headers: mcp::headers::for_post(), ..json_request(Method::POST, &ping) };
    let response = send(url, guards(url), request).await?;
    let header = response.headers().get(WWW_AUTHENTICATE).and_then(|value| value.to_str().ok());
    let found =
        ["resource_metadata", "scope"].map(|name| challenged(header.unwrap_or_default(), name));
    Ok((response.status() == 401).then_some(found))
}

pub async fn wants_a_token(url: &Url) -> Result<bool> {
    Ok(challenge(url, &super::unguarded).await?.is_some())
}

/// Registers the gateway there, unless `wanted` names a client.
/// `more` are scopes that it has asked for since.
/// `None` for a server that wants no token.
pub async fn discover(
    url: &Url,
    wanted: Registration,
    more: &[String],
    redirect: &Url,
    guards: Guards<'_>,
) -> Result<Option<Client>> {
    let challenge = challenge(url, guards).await?;
    let [metadata, scope] = challenge.clone().unwrap_or_default();
    let (known, path) = ("/.well-known/oauth-protected-resource", url.path().trim_end_matches('/'));
    let places =
        Vec::from_iter(metadata.into_iter().chain([format!("{known}{path}"), known.into()]));
    let resource: Option<Resource> = first_of(url, &places, guards).await?;
    if challenge.is_none() && resource.is_none() {
        return Ok(None);
    }
    // A server that named another's resource would be handed tokens that are good there.
    let is_own = |named: Url| {
        let under = format!("{}/", named.path().trim_end_matches('/'));
        named.origin() == url.origin() && format!("{path}/").starts_with(&under)
    };
    if resource.as_ref().is_some_and(|found| !found.resource.parse().is_ok_and(is_own)) {
        return Err(refuse("the MCP server's metadata describes another resource"));
    }

    let named = resource.as_ref().and_then(|found| found.authorization_servers.first().cloned());
    let issuer = named.or(url.join("/").ok()).ok_or_else(|| refuse("the URL has no origin"))?;
    let server = Server::of(&issuer, Server::places(&issuer), guards).await?;
    if !server.code_challenge_methods_supported.iter().any(|method| method == "S256") {
        return Err(refuse("the OAuth server does not offer PKCE"));
    }

    let offered = resource.as_ref().and_then(|found| found.scopes_supported.clone());
    let named = scope.map(|scope| scope.split(' ').map(String::from).collect()).or(offered);
    let named =
        indexmap::IndexSet::<_>::from_iter(named.into_iter().flatten().chain(more.to_vec()));
    let scopes = wanted.scopes.clone().unwrap_or(named.into_iter().collect());
    let parameters = server.parameters(scopes, &wanted);
    let registration = match wanted.client_id {
        Some(_) => wanted,
        None => {
            let scope = parameters.get("scope");
            server.register(redirect, wanted.client_auth, scope, guards).await?.over(wanted)
        }
    };
    let resource = resource.map_or_else(|| url.to_string(), |found| found.resource);
    Ok(Some(server.client(registration, parameters, Some(resource))))
}

impl Server {
    /// Where it may describe itself: first as an OAuth server, and last as an OpenID provider.
    pub fn places(issuer: &Url) -> [String; 3] {
        let tenant = issuer.path().trim_end_matches('/');
        [
            format!("/.well-known/oauth-authorization-server{tenant}"),
            format!("/.well-known/openid-configuration{tenant}"),
            format!("{tenant}/.well-known/openid-configuration"),
        ]
    }

    pub async fn of(issuer: &Url, places: [String; 3], guards: Guards<'_>) -> Result<Self> {
        let server: Server = first_of(issuer, &places, guards)
            .await?
            .ok_or_else(|| refuse("no OAuth server describes itself there"))?;
        if server.issuer.trim_end_matches('/') != issuer.as_str().trim_end_matches('/') {
            return Err(refuse("the OAuth server's metadata describes another issuer"));
        }
        let optional = server.registration_endpoint.iter().chain(&server.userinfo_endpoint);
        for url in optional.chain([&server.authorization_endpoint, &server.token_endpoint]) {
            check_base_url(url).map_err(Error::Provider)?;
        }

        Ok(server)
    }

    /// What asks it for `scopes` and a refresh token.
    pub fn parameters(&self, mut scopes: Vec<String>, registration: &Registration) -> Parameters {
        let is_offered = self.scopes_supported.iter().any(|scope| scope == "offline_access");
        scopes.retain(|scope| !is_offered || scope != "offline_access");
        scopes.extend(is_offered.then(|| "offline_access".into()));
        let for_refresh: &[_] = match self.authorization_endpoint.host_str() {
            Some("accounts.google.com") => &[("access_type", "offline"), ("prompt", "consent")],
            // Entra would ask again for what an admin has granted, and refuse all but admins.
            Some("login.microsoftonline.com") => &[],
            _ if is_offered => &[("prompt", "consent")],
            _ => &[],
        };
        let for_refresh = for_refresh.iter().map(|&(name, value)| (name.into(), value.into()));
        let scope = (!scopes.is_empty()).then(|| ("scope".into(), scopes.join(" ")));
        for_refresh.chain(scope).chain(registration.parameters.clone()).collect()
    }

    pub fn client(
        self,
        registration: Registration,
        parameters: Parameters,
        resource: Option<String>,
    ) -> Client {
        let usual =
            if self.takes("client_secret_post") { ClientAuth::Post } else { ClientAuth::Basic };
        Client {
            id: registration.client_id.unwrap_or_default(),
            secret: registration.client_secret,
            auth: registration.client_auth.unwrap_or(usual),
            parameters,
            resource,
            issuer: Some(self.issuer),
            always_names_issuer: self.authorization_response_iss_parameter_supported,
            authorization_url: Some(self.authorization_endpoint),
            skips_pkce: false,
            token_url: self.token_endpoint,
        }
    }

    fn takes(&self, method: &str) -> bool {
        self.token_endpoint_auth_methods_supported.iter().flatten().any(|known| known == method)
    }

    /// RFC 7591.
    async fn register(
        &self,
        redirect: &Url,
        wanted: Option<ClientAuth>,
        scope: Option<&String>,
        guards: Guards<'_>,
    ) -> Result<Registration> {
        // Registering comes first, as it works also where the server cannot reach the gateway.
        let Some(url) = &self.registration_endpoint else {
            if self.client_id_metadata_document_supported && redirect.scheme() == "https" {
                let client_id = Some(client_document_beside(redirect).into());
                return Ok(Registration { client_id, ..Registration::default() });
            }
            return Err(refuse("its OAuth server takes no registrations; give a `client_id`"));
        };
        let method = match wanted {
            Some(ClientAuth::Post) => Some("client_secret_post"),
            Some(ClientAuth::Basic) => None,
            None => ["none", "client_secret_post"].into_iter().find(|method| self.takes(method)),
        };
        let mut metadata = client_metadata(redirect);
        metadata["token_endpoint_auth_method"] = method.unwrap_or("client_secret_basic").into();
        // The Python SDK lets a client ask only for what it has registered. Others refuse to
        // register a scope that is a resource's and not among their own.
        let own = &self.scopes_supported;
        let is_known = |name| own.is_empty() || own.iter().any(|one| one == name);
        if let Some(scope) = scope.filter(|scope| scope.split(' ').all(is_known)) {
            metadata["scope"] = scope.as_str().into();
        }
        let response = send(url, guards(url), json_request(Method::POST, &metadata)).await?;
        let (status, body) = (response.status(), read_json(response).await?);
        let text = |name: &str| body[name].as_str().map(String::from);
        let client_id = text("client_id").ok_or_else(|| {
            let code = body["error"].as_str().unwrap_or_default();
 Error::Provider(format!(
 "its OAuth server refused to register us: {status} {code:.64}. Register an app there \
                 with the redirect URI {redirect}, and give its `client_id`"
 ))
        })?;
        let method = body["token_endpoint_auth_method"].as_str().or(method);
        let is_basic = method.is_none_or(|method| method == "client_secret_basic");
        Ok(Registration {
            client_id: Some(client_id),
            client_secret: text("client_secret"),
            client_auth: Some(if is_basic { ClientAuth::Basic } else { ClientAuth::Post }),
            ..Registration::default()
        })
    }
}
