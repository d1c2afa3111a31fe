//! Nango as the holder of credentials: its API, its proxy and its webhook.

use std::collections::BTreeMap;

use hmac::{Hmac, KeyInit as _, Mac as _};
use http::{HeaderMap, HeaderName, HeaderValue, Method, StatusCode};
use outbound::{Credential, Endpoint, Guard, Request, Response};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use sha2::Sha256;
use url::Url;

use crate::{Error, encoded, json_request, read_json};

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

    async fn send(&self, mut request: Request) -> Result<Response, outbound::Error> {
        let base = self.settings.url.path().trim_end_matches('/');
        request.path = request.path.map(|path| format!("{base}{path}"));
        self.endpoint.send(request).await
    }

    async fn ask(
        &self,
        method: Method,
        path: &str,
        body: Value,
    ) -> Result<(StatusCode, Value), Error> {
        let response = self.send(json_request(method, path, &body)).await?;
        Ok((response.status(), read_json(response).await?))
    }

    async fn succeed(&self, method: Method, path: &str, body: Value) -> Result<Value, Error> {
        let (status, body) = self.ask(method, path, body).await?;
        if status.is_success() { Ok(body) } else { Err(failure(status, &body)) }
    }

    /// Their keys. Unlike its health check, this proves our own key too.
    pub async fn integrations(&self) -> Result<Vec<String>, Error> {
        let listed = self.succeed(Method::GET, "/integrations", Value::Null).await?;
        let keys = listed["data"].as_array().into_iter().flatten();
        Ok(keys.filter_map(|one| Some(one["unique_key"].as_str()?.into())).collect())
    }

    /// The link to send the user to, and when it expires. `who` has `end_user` and `tags`.
    pub async fn session(
        &self,
        integration: &str,
        again: Option<&Reference>,
        mut who: Value,
    ) -> Result<(Url, Option<jiff::Timestamp>), Error> {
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
    pub async fn get(&self, reference: &Reference) -> Result<Option<Held>, Error> {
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

    pub async fn tagged(&self, tag: &str, value: &str) -> Result<Vec<Held>, Error> {
        let path = format!("/connections?tags%5B{tag}%5D={}", encoded(value));
        let listed = self.succeed(Method::GET, &path, Value::Null).await?;
        let listed = listed["connections"].as_array().into_iter().flatten();
        Ok(listed.flat_map(Held::deserialize).collect())
    }

    pub async fn delete(&self, reference: &Reference) -> Result<(), Error> {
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

    /// `base_url` is the manifest's, where its paths must be relative to that and not to Nango's.
    pub fn proxy(
        &self,
        reference: Reference,
        base_url: Option<&Url>,
        fixed: &[Credential],
    ) -> Proxy {
        let base_url = base_url.map(|url| url.as_str().trim_end_matches('/'));
        let own = [
            ("connection-id", Some(&*reference.connection_id)),
            ("provider-config-key", Some(&reference.provider_config_key)),
            ("base-url-override", base_url),
            ("forward-headers-on-redirect", Some("false")),
        ];
        let own = own.into_iter().filter_map(|(name, value)| {
            Some((HeaderName::from_static(name), HeaderValue::try_from(value?).ok()?))
        });
        let fixed = HeaderMap::from_iter(fixed.iter().flat_map(Credential::header).flatten());
        let headers = own.chain(forwarded(&fixed)).collect();
        Proxy { nango: self.clone().into(), reference, headers }
    }
}

fn forwarded(headers: &HeaderMap) -> impl Iterator<Item = (HeaderName, HeaderValue)> {
    headers.iter().filter_map(|(name, value)| {
        Some((HeaderName::try_from(format!("nango-proxy-{name}")).ok()?, value.clone()))
    })
}

pub struct Proxy {
    nango: Box<Nango>,
    reference: Reference,
    headers: HeaderMap,
}

impl Proxy {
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
        let path = request.path.map(|path| format!("/proxy{path}"));
        self.nango.send(Request { path, headers, ..request }).await
    }

    pub(crate) async fn is_broken(&self) -> bool {
        let held = self.nango.get(&self.reference).await;
        held.is_ok_and(|held| held.is_none_or(|held| held.is_broken()))
    }
}
