//! Requests to one origin.

use std::sync::Arc;

use bytes::Bytes;
use cookie::Cookie;
use http::header::{
    ACCEPT_ENCODING, COOKIE, HOST, LOCATION, PROXY_AUTHORIZATION, SET_COOKIE, USER_AGENT,
    WWW_AUTHENTICATE,
};
use http::{HeaderMap, HeaderValue, Method, StatusCode, Uri};
use http_body_util::Full;
use hyper_rustls::HttpsConnector;
use url::{Position, Url};

use crate::pool::{Pool, was_turned_back};
use crate::route::Route;
use crate::trust::with_advice;
use crate::{Body, Certificates, Credential, Error, Guard, Tokens, root_cause};

const REDIRECTS_MAX: usize = 3;
/// Of a request that the server turns back unread.
const TRIES_MAX: usize = 20;
const AGENT: &str = concat!("counterfoil/", env!("CARGO_PKG_VERSION"));

pub type Response = http::Response<Body>;

#[derive(Clone, Default)]
pub struct Request {
    pub method: Method,
    /// Relative to the endpoint's URL; `None` for that URL itself.
    pub path: Option<String>,
    pub headers: HeaderMap,
    pub body: Bytes,
}

/// What a connection to an origin is made under.
#[derive(Clone)]
pub struct Safeguards {
    pub guard: Guard,
    pub certificates: Certificates,
    pub tokens: Option<Arc<dyn Tokens>>,
}

impl From<Guard> for Safeguards {
    fn from(guard: Guard) -> Self {
        Self { guard, certificates: Certificates::default(), tokens: None }
    }
}

#[derive(Clone)]
pub struct Endpoint {
    pool: Arc<Pool>,
    url: Url,
    uri: Uri,
    /// Sent unless a request has its own header of that name.
    headers: HeaderMap,
    query: Vec<(String, String)>,
    tokens: Option<Arc<dyn Tokens>>,
}

impl Endpoint {
    pub fn new(
        url: Url,
        credentials: &[Credential],
        safeguards: impl Into<Safeguards>,
    ) -> Result<Self, Error> {
        let Safeguards { guard, certificates, tokens } = safeguards.into();
        guard.check_literal(&url).map_err(Error::Unsent)?;
        let (mut headers, mut query) = (HeaderMap::new(), Vec::new());
        // Made once and not for each request, where that can be: HTTP/2 has no such header.
        let host = HeaderValue::from_str(&url[Position::BeforeHost..Position::AfterPort]).ok();
        headers.extend(host.filter(|_| url.scheme() == "http").map(|host| (HOST, host)));
        headers.insert(USER_AGENT, HeaderValue::from_static(AGENT));
        headers.insert(ACCEPT_ENCODING, HeaderValue::from_static("identity"));
        for credential in credentials {
            if let Some((name, value)) = credential.header().map_err(Error::Unsent)? {
                headers.insert(name, value);
            } else if let Credential::Query { name, value } = credential {
                query.push((name.clone(), value.clone()));
            }
        }

        let uri = to_uri(url.clone(), &query)?;
        let tls = certificates.tls_for(&url).map_err(Error::Unsent)?;
        let route = Route::to(&url, guard).map_err(Error::Unsent)?;
        headers.extend(route.pass().map(|pass| (PROXY_AUTHORIZATION, pass.clone())));

        let pool = Pool::new(HttpsConnector::from((route, tls))).into();
        Ok(Self { pool, uri, url, headers, query, tokens })
    }

    /// A request that is turned away for its token was not carried out, so it is sent once more.
    pub async fn send(&self, mut request: Request) -> Result<Response, Error> {
        let Some(tokens) = &self.tokens else { return self.follow(&request).await };
        let mut rejected = None;
        loop {
            let token = tokens.token(rejected.as_deref()).await?;
            let header = Credential::Bearer(token.clone()).header().map_err(Error::Unsent)?;
            request.headers.extend(HeaderMap::from_iter(header));
            let response = self.follow(&request).await?;
            if response.status() == StatusCode::FORBIDDEN {
                let challenges = response.headers().get_all(WWW_AUTHENTICATE).iter();
                challenges.flat_map(HeaderValue::to_str).for_each(|one| tokens.note_challenge(one));
            }
            if response.status() != StatusCode::UNAUTHORIZED || rejected.replace(token).is_some() {
                return Ok(response);
            }
        }
    }

    /// The `Cookie` header that goes on from `response`, if that sets any. A load balancer keeps a
    /// session with its server by it. An endpoint has no jar, as many callers may share it.
    pub fn cookies_after(&self, response: &Response) -> Option<HeaderValue> {
        let lines = response.headers().get_all(SET_COOKIE).iter().flat_map(HeaderValue::to_str);
        let own = self.headers.get(COOKIE).and_then(|own| own.to_str().ok()).unwrap_or_default();
        let own = Vec::from_iter(Cookie::split_parse(own).flatten());
        let is_new = |set: &Cookie| own.iter().all(|own| own.name() != set.name());
        let set = Vec::from_iter(lines.flat_map(Cookie::parse).filter(is_new));
        let all = Vec::from_iter(own.iter().chain(&set).map(|one| one.stripped().to_string()));
        let mut header = HeaderValue::try_from(all.join("; ")).ok().filter(|_| !set.is_empty())?;
        header.set_sensitive(true);
        Some(header)
    }

    /// Follows only redirects that keep both the method and the origin.
    async fn follow(&self, request: &Request) -> Result<Response, Error> {
        let mut target =
            request.path.as_deref().map(|path| self.join(&self.url, path)).transpose()?;
        for _ in 0..=REDIRECTS_MAX {
            let uri = target.clone().map(|url| to_uri(url, &self.query)).transpose()?;
            let response = self.deliver(uri.as_ref().unwrap_or(&self.uri), request).await?;
            let status = response.status();
            let repeats =
                matches!(status, StatusCode::TEMPORARY_REDIRECT | StatusCode::PERMANENT_REDIRECT)
                    || status.is_redirection() && request.method == Method::GET;
            match response.headers().get(LOCATION).and_then(|value| value.to_str().ok()) {
                Some(location) if repeats => {
                    let next = self.join(target.as_ref().unwrap_or(&self.url), location);
                    target = Some(next.map_err(|error| Error::Redirected(error.to_string()))?);
                }
                _ => return Ok(response),
            }
        }
        Err(Error::Redirected("the server keeps redirecting".into()))
    }

    fn outgoing(&self, uri: Uri, request: &Request) -> http::Request<Full<Bytes>> {
        let mut outgoing = http::Request::new(Full::new(request.body.clone()));
        *outgoing.method_mut() = request.method.clone();
        *outgoing.uri_mut() = uri;
        let headers = outgoing.headers_mut();
        // One more, for the length.
        headers.reserve(self.headers.len() + request.headers.len() + 1);
        let own = self.headers.iter().filter(|(name, _)| !request.headers.contains_key(*name));
        for (name, value) in own.chain(&request.headers) {
            headers.append(name, value.clone());
        }
        outgoing
    }

    async fn deliver(&self, uri: &Uri, request: &Request) -> Result<Response, Error> {
        let lane = self.pool.lane();
        for _ in 0..TRIES_MAX {
            return match lane.request(self.outgoing(uri.clone(), request)).await {
                Ok(response) => Body::of(response, lane),
                Err(error) if was_turned_back(&error) => continue,
                Err(error) if error.is_connect() => Err(Error::Unsent(format!(
                    "cannot connect to {}: {}",
                    self.url.origin().ascii_serialization(),
                    with_advice(root_cause(&error))
                ))),
                Err(error) => Err(Error::Broken(root_cause(&error))),
            };
        }
        Err(Error::Unsent("the server keeps turning the request back".into()))
    }

    fn join(&self, base: &Url, reference: &str) -> Result<Url, Error> {
        let url =
            base.join(reference).map_err(|error| Error::Unsent(format!("bad URL: {error}")))?;
        if url.origin() != self.url.origin() {
            let other = url.origin().ascii_serialization();
            return Err(Error::Unsent(format!("the server redirects to another origin, {other}")));
        }
        Ok(url)
    }
}

fn to_uri(mut url: Url, query: &[(String, String)]) -> Result<Uri, Error> {
    if !query.is_empty() {
        url.query_pairs_mut().extend_pairs(query);
    }
    url.as_str().parse().map_err(|error| Error::Unsent(format!("bad URL: {error}")))
}
