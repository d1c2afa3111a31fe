//! The one executor of REST operations.

use std::collections::BTreeSet;
use std::sync::OnceLock;

use bytesize::ByteSize;
use http::StatusCode;
use mcp::Members;
use outbound::{Credential, Endpoint, Request, Safeguards};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use url::Url;

use crate::nango::Proxy;
use crate::{Answer, Outgoing, Result, encoded, items};

const ATLASSIAN_SITES: &str = "/oauth/token/accessible-resources";

/// How a provider differs from a plain REST API.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Quirks {
    /// Then nobody else suffers if its credential is taken for dead, and its holder is asked for
    /// another.
    pub has_one_caller: bool,
    pub label: String,
    /// A path that any live credential may GET.
    pub probe: Option<String>,
    pub atlassian_product: Option<String>,
    /// The only one of that product's that is reached, by its name, URL or id.
    pub site: Option<String>,
    pub errors: Option<InBand>,
}

/// A provider that says 200 and reports failure in the body.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct InBand {
    flag: String,
    code: String,
    /// The codes that mean that the credential is dead.
    dead: Vec<String>,
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Transport(#[from] outbound::Error),
    #[error("the provider no longer accepts the credential")]
    Dead,
    /// The caller must say which of several things it means.
    #[error("{0}")]
    Ambiguous(String),
    #[error("{0}")]
    Provider(String),
}

pub struct Api {
    route: Route,
    quirks: Quirks,
    is_authenticated: bool,
    response_max: ByteSize,
    site: OnceLock<String>,
}

enum Route {
    Direct { endpoint: Box<Endpoint>, base_path: String },
    Nango(Box<Proxy>),
}

impl Api {
    pub fn direct(
        base_url: &Url,
        credentials: &[Credential],
        safeguards: Safeguards,
        quirks: Quirks,
        response_max: ByteSize,
    ) -> Result<Self, outbound::Error> {
        let is_secret = |credential: &Credential| !credential.secrets().is_empty();
        let is_authenticated = safeguards.tokens.is_some() || credentials.iter().any(is_secret);
        let endpoint = Endpoint::new(base_url.clone(), credentials, safeguards)?.into();
        let base_path = base_url.path().trim_end_matches('/').into();
        let route = Route::Direct { endpoint, base_path };
        Ok(Self { route, quirks, is_authenticated, response_max, site: OnceLock::new() })
    }

    pub fn through(proxy: Proxy, quirks: Quirks, response_max: ByteSize) -> Self {
        let (route, site) = (Route::Nango(Box::new(proxy)), OnceLock::new());
        Self { route, quirks, is_authenticated: true, response_max, site }
    }

    pub async fn send(&self, mut request: Outgoing) -> Result<Answer> {
        if let Some(product) =
            self.quirks.atlassian_product.as_ref().filter(|_| request.path != ATLASSIAN_SITES)
        {
            let names_a_site = request.path.starts_with(&format!("/ex/{product}/"));
            if !names_a_site || self.quirks.site.is_some() {
                let prefix = format!("/ex/{product}/{}", self.site().await?);
                if !names_a_site {
                    request.path.insert_str(0, &prefix);
                } else if !request.path.starts_with(&format!("{prefix}/")) {
                    return Err(Error::Ambiguous("this connection is held to another site".into()));
                }
            }
        }
        self.send_as_it_is(request).await
    }

    async fn send_as_it_is(&self, request: Outgoing) -> Result<Answer> {
        let answer = self.exchange(request).await?;
        if self.is_dead(&answer).await { Err(Error::Dead) } else { Ok(answer) }
    }

    /// With no second opinion on the credential.
    pub async fn exchange(&self, request: Outgoing) -> Result<Answer, outbound::Error> {
        let Outgoing { method, up, mut path, query, headers, body } = request;
        if !query.is_empty() {
            path = format!("{path}?{}", query.join("&"));
        }
        let request = |path| Request { method, path: Some(path), headers, body };
        let response = match &self.route {
            Route::Direct { endpoint, base_path } => {
                let base_path = base_path.rsplitn(up + 1, '/').last().unwrap_or_default();
                endpoint.send(request(format!("{base_path}{path}"))).await?
            }
            Route::Nango(proxy) => proxy.send(request(path)).await?,
        };
        let (head, body) = response.into_parts();
        let mut answer =
            Answer::new(head.status, &head.headers, body.whole(self.response_max).await?);
        answer.is_error |= self.error_code(&answer).is_some();
        Ok(answer)
    }

    fn error_code(&self, answer: &Answer) -> Option<String> {
        let (errors, body) = self.quirks.errors.as_ref().zip(Members::of(answer.json()))?;
        (body.get(&errors.flag) == Some(false)).then(|| body.get(&errors.code).unwrap_or_default())
    }

    /// Whether the provider has turned the credential away, for this request or for good.
    pub fn rejects_credential(&self, answer: &Answer) -> bool {
        let in_band = self.quirks.errors.as_ref().zip(self.error_code(answer));
        self.is_authenticated
            && (answer.status == StatusCode::UNAUTHORIZED
                || in_band.is_some_and(|(errors, code)| errors.dead.contains(&code)))
    }

    /// Some endpoints say 401 to a good credential, and that must not let one caller switch the
    /// connection off for everyone. So it is dead only on a second opinion.
    async fn is_dead(&self, answer: &Answer) -> bool {
        if let Route::Nango(proxy) = &self.route
            && matches!(answer.status.as_u16(), 400 | 401 | 424)
            && proxy.is_broken().await
        {
            return true;
        }
        if !self.rejects_credential(answer) {
            return false;
        }
        let Some(path) = &self.quirks.probe else { return self.quirks.has_one_caller };
        let probed = self.exchange(Outgoing::get(path)).await;
        probed.is_ok_and(|probed| self.rejects_credential(&probed))
    }

    /// For what the gateway asks on its own account.
    pub(crate) async fn get_json(&self, path: &str) -> Result<Value> {
        let answer = self.send_as_it_is(Outgoing::get(path)).await?;
        let failed =
            || Error::Provider(format!("{} answered {}", self.quirks.label, answer.status));
        serde_json::from_str(answer.json()).ok().filter(|_| !answer.is_error).ok_or_else(failed)
    }

    async fn site(&self) -> Result<&str> {
        if let Some(site) = self.site.get() {
            return Ok(site);
        }
        // A site is listed once for each of its products.
        let listed = self.get_json(ATLASSIAN_SITES).await?;
        let chosen = items(&listed)
            .filter(|site| self.quirks.site.as_ref().is_none_or(|one| is_called(site, one)));
        let ids = BTreeSet::from_iter(chosen.filter_map(|site| site["id"].as_str()));
        let (label, product) =
            (&self.quirks.label, self.quirks.atlassian_product.as_deref().unwrap_or_default());
        match Vec::from_iter(ids)[..] {
            [id] => Ok(self.site.get_or_init(|| encoded(id))),
            [] if self.quirks.site.is_some() => Err(Error::Provider(format!(
                "this account has no such site as the {label} connection names"
            ))),
            [] => Err(Error::Provider(format!(
                "{label} connection did not expose an accessible Atlassian site"
            ))),
            _ => Err(Error::Ambiguous(format!(
                "{label} connection exposes multiple Atlassian sites; call the explicit \
                 /ex/{product}/{{cloudId}}/... path, or give the connection a `site`"
            ))),
        }
    }
}

fn is_called(site: &Value, wanted: &str) -> bool {
    let wanted = wanted.trim_start_matches("https://").trim_end_matches('/');
    let host = site["url"].as_str().map(|url| url.trim_start_matches("https://"));
    let names = [site["id"].as_str(), site["name"].as_str(), host];
    names.into_iter().flatten().any(|name| name.eq_ignore_ascii_case(wanted))
}
