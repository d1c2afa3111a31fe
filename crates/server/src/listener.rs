//! Accepting connections, within limits, and what every request passes on its way to a route.

use std::convert::Infallible;
use std::net::SocketAddr;
use std::pin::pin;
use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::Router;
use axum::body::Body;
use axum::extract::{ConnectInfo, Request};
use axum::response::{IntoResponse as _, Response};
use budget::{Party, tab};
use futures_util::future::BoxFuture;
use http::header::ORIGIN;
use http::{HeaderName, HeaderValue};
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::io::{AsyncRead, AsyncReadExt as _, AsyncWrite, AsyncWriteExt as _};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::Semaphore;
use tokio::time::{sleep, timeout};
use tokio_io_timeout::TimeoutStream;
use tokio_rustls::TlsAcceptor;
use tokio_rustls::rustls::ServerConfig;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;
use tower_service::Service as _;
use tracing::Instrument as _;

use crate::delivery::paid_for;
use crate::guests::Guests;
use crate::{Server, endpoint};

const REQUEST_ID: HeaderName = HeaderName::from_static("x-request-id");
/// For a request's head, and for what is read at a time.
const BUFFER_BYTES: usize = 128 << 10;
const REFUSALS_MAX: usize = 256;
const BRIEFLY: Duration = Duration::from_secs(1);
const FULL: &[u8] =
    b"HTTP/1.1 503 Service Unavailable\r\nconnection: close\r\nretry-after: 1\r\n\r\n\
    too many connections (limits.connections)\n";

struct Front {
    server: Arc<Server>,
    router: Router,
    /// For requests from web pages, which alone pay for CORS.
    for_pages: std::sync::OnceLock<Router>,
    tls: Option<TlsAcceptor>,
}

impl Server {
    /// Serves until `stop`, and then until the requests under way are answered.
    ///
    /// Boxed, as a future is compiled in the crate that polls it. This one holds the whole path of
    /// a call, and the command line's crate is optimised less.
    pub fn serve(
        self: Arc<Self>,
        listener: TcpListener,
        tls: Option<Arc<ServerConfig>>,
        stop: CancellationToken,
    ) -> BoxFuture<'static, ()> {
        let refusals = Arc::new(Semaphore::new(REFUSALS_MAX));
        let router = self.router();
        let tls = tls.map(TlsAcceptor::from);
        let connections = TaskTracker::new();
        let front = Arc::new(Front { server: self, router, for_pages: Default::default(), tls });
        Box::pin(async move {
            while let Some(accepted) = stop.run_until_cancelled(listener.accept()).await {
                let (stream, peer) = match accepted {
                    Ok(accepted) => accepted,
                    Err(error) => {
                        tracing::warn!("cannot accept a connection: {error}");
                        sleep(BRIEFLY / 10).await;
                        continue;
                    }
                };
                if let Some(stay) = front.server.guests.admit(peer.ip()) {
                    let served = front.clone().accept(stream, peer, stop.child_token());
                    let (commons, party) =
                        (&front.server.gateway.node.commons, Party::stranger(peer.ip()));
                    connections
                        .spawn(commons.on_tab(party, tab::timed(stay.during(Box::pin(served)))));
                } else if let (Ok(seat), None) = (refusals.clone().try_acquire_owned(), &front.tls)
                {
                    tokio::spawn(async move { (timeout(BRIEFLY, refuse(stream)).await, seat) });
                }
            }
            drop(listener);
            connections.close();
            connections.wait().await;
        })
    }
}

/// Closing a connection with unread data would take the refusal along.
async fn refuse(mut stream: TcpStream) -> std::io::Result<()> {
    stream.write_all(FULL).await?;
    stream.shutdown().await?;
    while stream.read(&mut [0; 4096]).await? > 0 {}
    Ok(())
}

impl Front {
    async fn accept(self: Arc<Self>, stream: TcpStream, peer: SocketAddr, stop: CancellationToken) {
        let (_, patience) = (stream.set_nodelay(true), self.server.gateway.limits().idle);
        let mut stream = Box::pin(TimeoutStream::new(stream));
        stream.as_mut().set_write_timeout_pinned(Some(patience));
        match &self.tls {
            None => self.converse(stream, peer, stop).await,
            Some(tls) => {
                if let Ok(Ok(stream)) = timeout(patience, Box::pin(tls.accept(stream))).await {
                    Box::pin(self.converse(stream, peer, stop)).await;
                }
            }
        }
    }

    async fn converse(
        self: &Arc<Self>,
        stream: impl AsyncRead + AsyncWrite + Unpin + 'static,
        peer: SocketAddr,
        stop: CancellationToken,
    ) {
        let service = hyper::service::service_fn(|request: Request<Incoming>| {
            self.clone().answer(request.map(Body::new), peer)
        });
        let mut http = http1::Builder::new();
        http.timer(TokioTimer::new())
            .header_read_timeout(self.server.gateway.limits().idle)
            .max_buf_size(BUFFER_BYTES);
        let mut connection = pin!(http.serve_connection(TokioIo::new(stream), service));
        if stop.run_until_cancelled(connection.as_mut()).await.is_none() {
            connection.as_mut().graceful_shutdown();
            let _ = connection.await;
        }
    }

    async fn answer(
        self: Arc<Self>,
        mut request: Request,
        peer: SocketAddr,
    ) -> Result<Response, Infallible> {
        let client = self.server.gate.client_address(peer.ip(), request.headers());
        Guests::begin_request(client);
        let is_plain =
            |id: &&str| (1..=64).contains(&id.len()) && id.chars().all(mcp::tool::is_name_char);
        let given =
            request.headers().get(REQUEST_ID).and_then(|id| id.to_str().ok()).filter(is_plain);
        let id = given.map_or_else(|| uuid::Uuid::new_v4().simple().to_string(), String::from);
        let span = tracing::debug_span!("request", id);
        let began = Instant::now();
        let method = request.method().clone();
        let is_from_page = request.headers().contains_key(ORIGIN);
        endpoint::forgive_slash(&mut request);
        let refusal = self.server.gate.refuse(request.uri().path(), request.headers());
        let mut response = if let Some(refusal) = refusal {
            refusal.into_response()
        } else if let Some(route) = endpoint::addressee(&request).filter(|_| !is_from_page) {
            pin!(endpoint::answer(self.server.clone(), route, request))
                .instrument(span.clone())
                .await
        } else {
            let with_cors = || self.router.clone().layer(self.server.gate.cors());
            let router =
                if is_from_page { self.for_pages.get_or_init(with_cors) } else { &self.router };
            request.extensions_mut().insert(ConnectInfo(peer));
            router.clone().call(request).instrument(span.clone()).await?
        };
        response = paid_for(response, &method);
        if response.status().is_client_error() {
            tab::surcharge();
            tab::give_way().await;
        }
        // A path can hold a secret, such as an invitation, so it is not logged.
        let (status, micros) = (response.status().as_u16(), began.elapsed().as_micros() as u64);
        let peer = peer.ip();
        tracing::debug!(parent: &span, %method, status, micros, %peer, %client, "answered");
        response.headers_mut().extend(HeaderValue::try_from(id).ok().map(|id| (REQUEST_ID, id)));
        Ok(response)
    }
}
