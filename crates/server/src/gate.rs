//! Host and Origin checks, which keep a web page from reaching the gateway through a browser.

use std::collections::HashSet;
use std::net::{IpAddr, SocketAddr};

use http::header::{HOST, ORIGIN, WWW_AUTHENTICATE};
use http::uri::Authority;
use http::{HeaderValue, StatusCode};
use ipnet::IpNet;
use tower_http::cors::{AllowHeaders, AllowMethods, CorsLayer};
use url::Url;

use crate::connect::ConnectRefusal;

pub struct Gate {
    hosts: HashSet<String>,
    origins: Vec<HeaderValue>,
    public_url: Option<Url>,
    proxies: Vec<IpNet>,
}

impl Gate {
    /// Loopback, the listening address and the public URL are always let in.
    pub fn new(
        address: SocketAddr,
        public_url: Option<&Url>,
        hosts: &[String],
        origins: &[Url],
        proxies: &[IpNet],
    ) -> Self {
        let own = ["localhost".into(), address.ip().to_string()];
        let public = public_url.and_then(Url::host_str).map(String::from);
        let hosts = hosts.iter().cloned().chain(own).chain(public);
        let local = ["localhost", "127.0.0.1", "[::1]"]
            .map(|host| format!("http://{host}:{}", address.port()));
        let origins =
            origins.iter().chain(public_url).map(|url| url.origin().ascii_serialization());
        Self {
            public_url: public_url.cloned(),
            proxies: proxies.into(),
            hosts: hosts.map(|host| bare(&host).to_ascii_lowercase()).collect(),
            origins: origins.chain(local).flat_map(HeaderValue::try_from).collect(),
        }
    }

    /// Where a browser reaches the gateway. The Host is one that has been let in.
    pub(crate) fn origin(&self, headers: &http::HeaderMap) -> Url {
        let asked = || format!("http://{}/", headers.get(HOST)?.to_str().ok()?).parse().ok();
        let local = || "http://localhost/".parse().expect("it is a URL");
        self.public_url.clone().or_else(asked).unwrap_or_else(local)
    }

    /// The last address on the request's way here that is not one of our own proxies.
    pub(crate) fn client_address(&self, peer: IpAddr, headers: &http::HeaderMap) -> IpAddr {
        let lines = headers.get_all("x-forwarded-for").iter().rev().flat_map(|line| line.to_str());
        let hops = lines.flat_map(|line| line.rsplit(',')).map_while(|hop| hop.trim().parse().ok());
        let mut way = [peer].into_iter().chain(hops).map(|address: IpAddr| address.to_canonical());
        way.find(|address| !self.proxies.iter().any(|own| own.contains(address))).unwrap_or(peer)
    }

    fn admits_host(&self, header: &HeaderValue) -> bool {
        Authority::try_from(header.as_bytes()).is_ok_and(|authority| {
            let host = bare(authority.host());
            host.parse::<IpAddr>().is_ok_and(|address| address.is_loopback())
                || self.hosts.contains(&host.to_ascii_lowercase())
        })
    }

    pub(crate) fn cors(&self) -> CorsLayer {
        CorsLayer::new()
            .allow_origin(self.origins.clone())
            .allow_methods(AllowMethods::mirror_request())
            .allow_headers(AllowHeaders::mirror_request())
            .expose_headers([WWW_AUTHENTICATE, mcp::headers::SESSION])
    }

    /// The answer to a request that is not let in.
    pub(crate) fn refuse(&self, path: &str, headers: &http::HeaderMap) -> Option<ConnectRefusal> {
        let is_known = |origin: &HeaderValue| {
            self.origins.contains(origin)
                || *origin == self.origin(headers).origin().ascii_serialization()
        };
        let (error, detail) = match path {
            // A probe names the machine by whatever address it has, and learns nothing.
            "/healthz" | "/readyz" => return None,
            // A scraper does too, and no page can have its token.
            "/metrics" if !headers.contains_key(ORIGIN) => return None,
            _ if !headers.get(HOST).is_some_and(|host| self.admits_host(host)) => {
                ("host_not_allowed", "this Host is neither `public_url` nor among `allowed_hosts`")
            }
            _ if headers.get_all(ORIGIN).iter().all(is_known) => return None,
            _ => ("origin_not_allowed", "this Origin is not among `allowed_origins`"),
        };
        let refusal = ConnectRefusal::new(StatusCode::FORBIDDEN, error);
        Some(refusal.with(|body| body.detail = Some(detail.into())))
    }
}

fn bare(host: &str) -> &str {
    host.trim_matches(['[', ']'])
}
