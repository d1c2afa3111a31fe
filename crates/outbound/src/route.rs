//! The way to an origin: straight, or through the proxy that the environment names.

use std::error::Error as _;
use std::io::{self, IoSlice};
use std::pin::Pin;
use std::sync::LazyLock;
use std::task::{Context, Poll};
use std::time::Duration;

use futures_util::future::BoxFuture;
use http::{HeaderValue, Uri};
use hyper::rt::{Read, ReadBufCursor, Write};
use hyper_util::client::legacy::connect::proxy::Tunnel;
use hyper_util::client::legacy::connect::{Connected, Connection, HttpConnector};
use hyper_util::client::proxy::matcher::{Intercept, Matcher};
use hyper_util::rt::TokioIo;
use tokio::net::TcpStream;
use tokio::time::timeout;
use tower_service::Service;
use url::{Host, Url};

use crate::{Guard, root_cause};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);

type Tcp = TokioIo<TcpStream>;
type Fault = Box<dyn std::error::Error + Send + Sync>;

#[derive(Clone)]
pub(crate) struct Route {
    origin: Url,
    guard: Guard,
    proxy: Option<Intercept>,
}

/// A proxy's loopback is not ours, so that is never reached through one.
fn proxy_for(url: &Url, proxies: &Matcher) -> Result<Option<Intercept>, String> {
    let is_local = match url.host() {
        Some(Host::Ipv4(address)) => address.is_loopback() || address.is_unspecified(),
        Some(Host::Ipv6(address)) => address.is_loopback() || address.is_unspecified(),
        _ => url.domain().is_some_and(|name| name.rsplit('.').next() == Some("localhost")),
    };
    let origin = url.origin().ascii_serialization().parse().ok().filter(|_| !is_local);
    match origin.and_then(|origin| proxies.intercept(&origin)) {
        Some(proxy) if proxy.uri().scheme_str() != Some("http") => Err(format!(
            "the proxy {} is not an http:// one; name another, or this host in NO_PROXY",
            proxy.uri()
        )),
        proxy => Ok(proxy),
    }
}

fn tcp(guard: Guard) -> HttpConnector<Guard> {
    let mut tcp = HttpConnector::new_with_resolver(guard);
    tcp.enforce_http(false);
    tcp.set_nodelay(true);
    tcp.set_connect_timeout(Some(CONNECT_TIMEOUT));
    tcp
}

impl Route {
    pub fn to(url: &Url, guard: Guard) -> Result<Self, String> {
        static PROXIES: LazyLock<Matcher> = LazyLock::new(Matcher::from_env);
        Ok(Self { proxy: proxy_for(url, &PROXIES)?, origin: url.clone(), guard })
    }

    /// Whether the proxy is handed each request. Many open no tunnel to a port of plain HTTP.
    fn is_forwarded(&self) -> bool {
        self.proxy.is_some() && self.origin.scheme() == "http" && matches!(self.guard, Guard::Open)
    }

    /// What each request must show the proxy. In a tunnel the origin would get it.
    pub fn pass(&self) -> Option<&HeaderValue> {
        self.proxy.as_ref().filter(|_| self.is_forwarded())?.basic_auth()
    }

    /// Under a guard it is an address that the guard has seen. Given a name, the proxy might find
    /// another.
    async fn end_of_tunnel(&self) -> Result<Uri, Fault> {
        let port = self.origin.port_or_known_default().unwrap_or_default();
        let place = match (self.origin.domain(), &self.guard) {
            (Some(name), Guard::Public(_)) => {
                let admitted = self.guard.resolve(name, port).await?;
                // Few proxies have a way out by IPv6.
                admitted.iter().find(|one| one.is_ipv4()).unwrap_or(&admitted[0]).to_string()
            }
            _ => format!("{}:{port}", self.origin.host_str().unwrap_or_default()),
        };
        Ok(place.parse()?)
    }

    async fn through(&self, proxy: &Intercept) -> Result<Tcp, Fault> {
        // The operator has named it, so it may be on a private network.
        let (mut tcp, address) = (tcp(Guard::Open), proxy.uri().clone());
        let blame = |cause| format!("through the proxy {}: {cause}", proxy.uri());
        if self.is_forwarded() {
            return Ok(tcp.call(address).await.map_err(|error| blame(root_cause(&error)))?);
        }
        let mut tunnel = Tunnel::new(address, tcp);
        if let Some(pass) = proxy.basic_auth() {
            tunnel = tunnel.with_auth(pass.clone());
        }
        let opening = tunnel.call(self.end_of_tunnel().await?);
        let opened =
            timeout(CONNECT_TIMEOUT, opening).await.map_err(|late| blame(late.to_string()))?;
        Ok(opened.map_err(|error| match error.source() {
            Some(cause) => blame(root_cause(cause)),
            None => blame(format!("{error}; check its password, and that it allows this host")),
        })?)
    }
}

impl Service<Uri> for Route {
    type Response = Stream;
    type Error = Fault;
    type Future = BoxFuture<'static, Result<Stream, Fault>>;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<Result<(), Fault>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, origin: Uri) -> Self::Future {
        let route = self.clone();
        Box::pin(async move {
            let tcp = match &route.proxy {
                Some(proxy) => route.through(proxy).await?,
                None => tcp(route.guard.clone()).call(origin).await?,
            };
            Ok(Stream { tcp, is_forwarded: route.is_forwarded() })
        })
    }
}

/// Tells hyper whether to write a request's whole URL, as a proxy needs it.
pub(crate) struct Stream {
    tcp: Tcp,
    is_forwarded: bool,
}

impl Connection for Stream {
    fn connected(&self) -> Connected {
        self.tcp.connected().proxy(self.is_forwarded)
    }
}

type Polled<T> = Poll<io::Result<T>>;

impl Read for Stream {
    fn poll_read(mut self: Pin<&mut Self>, cx: &mut Context, into: ReadBufCursor) -> Polled<()> {
        Pin::new(&mut self.tcp).poll_read(cx, into)
    }
}

impl Write for Stream {
    fn poll_write(mut self: Pin<&mut Self>, cx: &mut Context, bytes: &[u8]) -> Polled<usize> {
        Pin::new(&mut self.tcp).poll_write(cx, bytes)
    }

    fn poll_write_vectored(
        mut self: Pin<&mut Self>,
        cx: &mut Context,
        pieces: &[IoSlice],
    ) -> Polled<usize> {
        Pin::new(&mut self.tcp).poll_write_vectored(cx, pieces)
    }

    fn is_write_vectored(&self) -> bool {
        self.tcp.is_write_vectored()
    }

    fn poll_flush(mut self: Pin<&mut Self>, cx: &mut Context) -> Polled<()> {
        Pin::new(&mut self.tcp).poll_flush(cx)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, cx: &mut Context) -> Polled<()> {
        Pin::new(&mut self.tcp).poll_shutdown(cx)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn proxies() -> Matcher {
        Matcher::builder()
            .all("http://ann:pw@127.0.0.1:1")
            .no(".inner.test")
            .build_strict()
            .unwrap()
    }

    #[test]
    fn loopback_and_excepted_hosts_are_reached_without_the_proxy() {
        let is_proxied = |host| {
            proxy_for(&format!("https://{host}/a").parse().unwrap(), &proxies()).unwrap().is_some()
        };
        for host in ["127.0.0.2", "[::1]", "localhost", "a.localhost", "api.inner.test"] {
            assert!(!is_proxied(host), "{host}");
        }
        assert!(is_proxied("outer.test") && is_proxied("localhost.outer.test"));
    }

    #[tokio::test]
    async fn under_a_guard_a_proxy_is_given_only_an_admitted_address() {
        let route = |guard| Route {
            origin: "http://localhost:81".parse().unwrap(),
            proxy: proxies().intercept(&Uri::from_static("http://outer.test")),
            guard,
        };
        let allowing = route(Guard::Public(["127.0.0.1/32".parse().unwrap()].into()));
        assert_eq!(allowing.end_of_tunnel().await.unwrap(), "127.0.0.1:81");
        assert!(!allowing.is_forwarded() && allowing.pass().is_none());
        assert!(route(Guard::Public([].into())).end_of_tunnel().await.is_err());
        assert_eq!(route(Guard::Open).end_of_tunnel().await.unwrap(), "localhost:81");
    }
}
