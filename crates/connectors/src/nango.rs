//! Nango as the holder of credentials: its API, its proxy and its webhook.

use std::collections::BTreeMap;
use std::sync::OnceLock;

use hmac::{Hmac, KeyInit as _, Mac as _};
use http::{HeaderMap, HeaderName, HeaderValue, Method, StatusCode};
use outbound::{Credential, Endpoint, Guard, Request, Response};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use sha2::Sha256;
use url::Url;

use crate::{Error, Result, encoded, items, json_request, read_json};

#[derive(Clone, PartialEq)]
pub struct Settings {
    pub url: Url,
    /// Where a browser reaches it.
    pub public_url: Option<Url>,
    pub secret_key: String,
    pub webhook_key: String,
}

#[derive(Clone)]
pub struct Nango {
    settings: Settings,
    endpoint: Endpoint,
}

/// A connection in Nango.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Reference {
    pub connection_id: String,
    pub provider_config_key: String,
}

/// A connection as Nango describes it.
#[derive(Deserialize)]
pub struct Held {
    #[serde(flatten)]
    pub reference: Reference,
    #[serde(default)]
    pub tags: BTreeMap<String, String>,
    #[serde(default)]
    pub end_user: Value,
    #[serde(default)]
    errors: Vec<Value>,
    #[serde(default)]
    pub credentials: Value,
}

impl Held {
    pub fn is_broken(&self) -> bool {
        self.errors.iter().any(|error| error["type"] == "auth")
    }
}

/// A webhook. It has no timestamp and may be replayed, so it only says what to look up.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Hook {
    #[serde(rename = "type")]
    pub kind: String,
    pub operation: String,
    pub success: bool,
    pub connection_id: String,
    pub provider_config_key: String,
    pub tags: BTreeMap<String, String>,
}

fn failure(status: StatusCode, body: &Value) -> Error {
    let code = body["error"]["code"].as_str().unwrap_or_default();
    Error::Provider(format!("Nango answered {status} {code:.64}"))
}

impl Reference {
    fn path(&self) -> String {
        let [id, key] = [&self.connection_id, &self.provider_config_key].map(|part| encoded(part));
        format!("/connections/{id}?provider_config_key={key}")
    }
}

impl Nango {
    pub fn new(settings: Settings) -> Result<Self, outbound::Error> {
        let key = [Credential::Bearer(settings.secret_key.clone())];
        Ok(Self { endpoint: Endpoint::new(settings.url.clone(), &key, Guard::Open)?, settings })
    }

    pub fn secret_key(&self) -> &str {
        &self.settings.secret_key
    }

    async fn send(&self, path: &str, request: Request) -> Result<Response, outbound::Error> {
        let base = self.settings.url.path().trim_end_matches('/');
        self.endpoint.send(Request { path: Some(format!("{base}{path}")), ..request }).await
    }

    async fn ask(&self, method: Method, path: &str, body: Value) -> Result<(StatusCode, Value)> {
        let response = self.send(path, json_request(method, &body)).await?;
        Ok((response.status(), read_json(response).await?))
    }

    async fn succeed(&self, method: Method, path: &str, body: Value) -> Result<Value> {
        let (status, body) = self.ask(method, path, body).await?;
        if status.is_success() { Ok(body) } else { Err(failure(status, &body)) }
    }

    /// Their keys. Unlike its health check, this proves our own key too.
    pub async fn integrations(&self) -> Result<Vec<String>> {
        let listed = self.succeed(Method::GET, "/integrations", Value::Null).await?;
        let keys = items(&listed["data"]).filter_map(|one| one["unique_key"].as_str());
        Ok(keys.map(String::from).collect())
    }

    /// The link to send the user to, and when it expires. `who` has `end_user` and `tags`.
    pub async fn session(
        &self,
        integration: &str,
        again: Option<&Reference>,
        mut who: Value,
    ) -> Result<(Url, Option<jiff::Timestamp>)> {
        let path = if let Some(reference) = again {
            who["connection_id"] = json!(reference.connection_id);
            who["integration_id"] = json!(reference.provider_config_key);
            "/connect/sessions/reconnect"
        } else {
            who["allowed_integrations"] = json!([integration]);
            "/connect/sessions"
        };
        let data = self.succeed(Method::POST, path, who).await?["data"].take();
        let link = Url::deserialize(&data["connect_link"]);
        let mut link = link.map_err(|_| Error::Provider("Nango gave no link".into()))?;
        let public = self.settings.public_url.as_ref().unwrap_or(&self.settings.url);
        link.query_pairs_mut().append_pair("apiURL", public.as_str().trim_end_matches('/'));
        Ok((link, data["expires_at"].as_str().and_then(|time| time.parse().ok())))
    }

    /// `None` if it is gone, or cannot be refreshed for good. Backing off is an outage.
    pub async fn get(&self, reference: &Reference) -> Result<Option<Held>> {
        let (status, body) = self.ask(Method::GET, &reference.path(), Value::Null).await?;
        let (code, message) = (&body["error"]["code"], body["error"]["message"].as_str());
        let is_exhausted = message.is_some_and(|message| message.contains("refresh limit"));
        match status.as_u16() {
            200 => Held::deserialize(&body).map(Some).map_err(|_| failure(status, &body)),
            404 if code == "not_found" => Ok(None),
            400 | 424 if code == "invalid_credentials" && (status == 400 || is_exhausted) => {
                Ok(None)
            }
            _ => Err(failure(status, &body)),
        }
    }

    pub async fn tagged(&self, tag: &str, value: &str) -> Result<Vec<Held>> {
        let path = format!("/connections?tags%5B{tag}%5D={}", encoded(value));
        let listed = self.succeed(Method::GET, &path, Value::Null).await?;
        Ok(items(&listed["connections"]).flat_map(Held::deserialize).collect())
    }

    pub async fn delete(&self, reference: &Reference) -> Result<()> {
        let (status, body) = self.ask(Method::DELETE, &reference.path(), Value::Null).await?;
        let is_gone = status.is_success() || body["error"]["code"] == "unknown_connection";
        is_gone.then_some(()).ok_or_else(|| failure(status, &body))
    }

    /// `None` unless the signature is right.
    pub fn hook(&self, signature: &str, body: &[u8]) -> Option<Hook> {
        let mac = Hmac::<Sha256>::new_from_slice(self.settings.webhook_key.as_bytes()).ok()?;
        mac.chain_update(body).verify_slice(&hex::decode(signature).ok()?).ok()?;
        Some(serde_json::from_slice(body).unwrap_or_default())
    }

    /// Where Nango sends the requests of an integration, with `${…}` for what each connection fills
    /// in. `None` if it does not say.
    async fn base_template(&self, integration: &str) -> Result<Option<String>> {
        let listed = self.succeed(Method::GET, "/integrations", Value::Null).await?;
        let found = items(&listed["data"]).find(|one| one["unique_key"] == integration);
        let provider = found.and_then(|one| one["provider"].as_str()).unwrap_or(integration);
        let path = format!("/providers/{}", encoded(provider));
        let (status, body) = self.ask(Method::GET, &path, Value::Null).await?;
        if !status.is_success() && status != StatusCode::NOT_FOUND {
            return Err(failure(status, &body));
        }
        Ok(body["data"]["proxy"]["base_url"].as_str().map(String::from))
    }

    /// `base_url` is the manifest's, to which the paths of its tools are relative.
    pub fn proxy(
        &self,
        reference: Reference,
        base_url: Option<&Url>,
        fixed: &[Credential],
    ) -> Proxy {
        let own = [
            ("connection-id", &*reference.connection_id),
            ("provider-config-key", &reference.provider_config_key),
            ("forward-headers-on-redirect", "false"),
        ];
        let own = own.into_iter().filter_map(|(name, value)| {
            Some((HeaderName::from_static(name), HeaderValue::try_from(value).ok()?))
        });
        let fixed = HeaderMap::from_iter(fixed.iter().flat_map(Credential::header).flatten());
        let headers = own.chain(forwarded(&fixed)).collect();
        let (base_url, way) = (base_url.cloned(), OnceLock::new());
        Proxy { nango: self.clone(), reference, headers, base_url, way }
    }
}

fn forwarded(headers: &HeaderMap) -> impl Iterator<Item = (HeaderName, HeaderValue)> {
    headers.iter().filter_map(|(name, value)| {
        Some((HeaderName::try_from(format!("nango-proxy-{name}")).ok()?, value.clone()))
    })
}

pub struct Proxy {
    nango: Nango,
    reference: Reference,
    headers: HeaderMap,
    base_url: Option<Url>,
    way: OnceLock<Way>,
}

/// How a path below the manifest's base URL is put to Nango. The host is Nango's to choose, as only
/// it knows the region or the installation that a credential belongs to.
#[derive(Debug, PartialEq)]
enum Way {
    /// The path of the manifest's base, and that of Nango's.
    Rebased { ours: String, theirs: String },
    /// Nango names one host for all connections, and the manifest a sibling of it.
    Sibling(Url),
}

impl Way {
    fn between(base_url: &Url, template: Option<&str>) -> Self {
        let Some(template) = template else {
            return Self::Rebased { ours: String::new(), theirs: String::new() };
        };
        let parent = |url: &Url| {
            let (_, parent) = url.domain()?.split_once('.')?;
            parent.contains('.').then(|| parent.to_owned())
        };
        let fixed = Url::parse(template).ok().filter(|_| !template.contains("${"));
        if fixed.is_some_and(|fixed| {
            fixed.host() != base_url.host()
                && parent(&fixed).is_some_and(|one| Some(one) == parent(base_url))
        }) {
            return Self::Sibling(base_url.clone());
        }
        // Of `a || b`, the second is the usual one.
        let usual = template.rsplit("||").next().unwrap_or(template).trim();
        let path = usual.splitn(4, '/').nth(3).map(|path| format!("/{path}")).unwrap_or_default();
        let [ours, theirs] = [base_url.path(), &path].map(|one| one.trim_end_matches('/').into());
        Self::Rebased { ours, theirs }
    }

    /// `None` for a path that does not lie below Nango's base.
    fn path(&self, path: &str) -> Option<String> {
        let Self::Rebased { ours, theirs } = self else { return Some(path.into()) };
        let whole = format!("{ours}{path}");
        whole.strip_prefix(theirs).filter(|rest| rest.starts_with('/')).map(Into::into)
    }
}

impl Proxy {
    async fn way(&self) -> Result<Option<&Way>, outbound::Error> {
        let Some(base_url) = self.base_url.as_ref().filter(|_| self.way.get().is_none()) else {
            return Ok(self.way.get());
        };
        let template = self.nango.base_template(&self.reference.provider_config_key).await;
        let template = template.map_err(|error| outbound::Error::Unsent(error.to_string()))?;
        Ok(Some(self.way.get_or_init(|| Way::between(base_url, template.as_deref()))))
    }

    /// Nango fills `${…}` in a URL from the connection's credentials. Whatever a caller puts in a
    /// path or query has been encoded by now, `$` and braces included.
    pub(crate) async fn send(&self, request: Request) -> Result<Response, outbound::Error> {
        let mut headers = self.headers.clone();
        headers.extend(HeaderMap::from_iter(forwarded(&request.headers)));
        if headers.values().any(|value| value.as_bytes().array_windows().any(|two| two == b"${")) {
            return Err(outbound::Error::Unsent("a header cannot hold `${`".into()));
        }
        let content_type = request.headers.get(http::header::CONTENT_TYPE).cloned();
        headers.extend(content_type.map(|value| (http::header::CONTENT_TYPE, value)));
        let way = self.way().await?;
        if let Some(Way::Sibling(url)) = way {
            let base = HeaderValue::try_from(url.as_str().trim_end_matches('/'));
            headers
                .extend(base.ok().map(|base| (HeaderName::from_static("base-url-override"), base)));
        }
        let path = request.path.as_deref().unwrap_or_default();
        let outside = || outbound::Error::Unsent("Nango does not reach this path".into());
        let path = way.map_or(Some(path.into()), |way| way.path(path)).ok_or_else(outside)?;
        self.nango.send(&format!("/proxy{path}"), Request { headers, ..request }).await
    }

    pub(crate) async fn is_broken(&self) -> bool {
        let held = self.nango.get(&self.reference).await;
        held.is_ok_and(|held| held.is_none_or(|held| held.is_broken()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_is_put_below_nangos_base_and_its_host_is_left_to_nango() {
        for (manifest, nango, path, expected) in [
            (
                "https://api.datadoghq.com",
                "https://api.${connectionConfig.site}/api",
                "/api/v1/a",
                Some("/v1/a"),
            ),
            ("https://sentry.io", "https://${connectionConfig.hostname}/api", "/apiary", None),
            (
                "https://api.example.com/client/v4",
                "https://api.example.com/client/",
                "/a",
                Some("/v4/a"),
            ),
            (
                "https://example.com/v1",
                "https://${connectionConfig.a} || https://example.com",
                "/a?b",
                Some("/v1/a?b"),
            ),
            ("https://api.example.com", "https://api.example.eu", "/a", Some("/a")),
        ] {
            let way = Way::between(&manifest.parse().unwrap(), Some(nango));
            assert!(matches!(way, Way::Rebased { .. }), "{nango}");
            assert_eq!(way.path(path).as_deref(), expected, "{nango}");
        }
        let projects: Url = "https://projects.example.com".parse().unwrap();
        assert_eq!(
            Way::between(&projects, Some("https://www.example.com")),
            Way::Sibling(projects)
        );
    }
}
