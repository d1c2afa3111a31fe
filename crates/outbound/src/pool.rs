//! The open connections to one origin.

use std::error::Error as _;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use http_body_util::Full;
use hyper_rustls::HttpsConnector;
use hyper_util::client::legacy::{self, Client};
use hyper_util::rt::{TokioExecutor, TokioTimer};
use parking_lot::Mutex;

use crate::route::Route;

/// For a response's head, and for what is read of a body that has to wait.
const READ_BYTES: u32 = 128 << 10;
/// Node and uvicorn close an idle connection after five seconds. A request written at that moment
/// fails with its outcome unknown, so we let go first.
const IDLE_TIMEOUT: Duration = Duration::from_secs(4);
/// Servers of HTTP/2 take this many at once on a connection, and keep any more waiting.
const REQUESTS_PER_LANE: u32 = 100;
/// One connection of HTTP/2 that has silently died would take all later requests with it.
const PING_AFTER: Duration = Duration::from_secs(20);

/// One connection of HTTP/2, or any number of HTTP/1.1. Each response under way holds its lane.
pub(crate) type Lane = Arc<Client<HttpsConnector<Route>, Full<Bytes>>>;

pub(crate) struct Pool {
    connector: HttpsConnector<Route>,
    lanes: Mutex<Vec<Lane>>,
}

impl Pool {
    pub fn new(connector: HttpsConnector<Route>) -> Self {
        Self { connector, lanes: Mutex::default() }
    }

    pub fn lane(&self) -> Lane {
        let mut lanes = self.lanes.lock();
        let has_room = |lane: &&Lane| Arc::strong_count(lane) <= REQUESTS_PER_LANE as usize;
        if let Some(lane) = lanes.iter().find(has_room) {
            return lane.clone();
        }
        let lane = Client::builder(TokioExecutor::new())
            .timer(TokioTimer::new())
            .pool_timer(TokioTimer::new())
            .pool_idle_timeout(IDLE_TIMEOUT)
            .http1_max_buf_size(READ_BYTES as usize)
            .http2_keep_alive_interval(PING_AFTER)
            .http2_initial_stream_window_size(2 * READ_BYTES)
            // So that a body which has to wait holds up no other.
            .http2_initial_connection_window_size(2 * READ_BYTES * REQUESTS_PER_LANE)
            .build(self.connector.clone());
        lanes.push_mut(lane.into()).clone()
    }
}

/// Whether the server has said that it never began on the request (RFC 9113, 8.7). So does nginx
/// whenever it retires a busy connection.
pub(crate) fn was_turned_back(error: &legacy::Error) -> bool {
    let causes = std::iter::successors(error.source(), |&cause| cause.source());
    causes.filter_map(|cause| cause.downcast_ref::<h2::Error>()).any(|error| {
        let is_retiring = error.is_go_away() && error.reason() == Some(h2::Reason::NO_ERROR);
        error.is_remote() && (is_retiring || error.reason() == Some(h2::Reason::REFUSED_STREAM))
    })
}
