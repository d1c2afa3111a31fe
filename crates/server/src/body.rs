//! Reading requests within their limit, and writing JSON.

use std::convert::Infallible;
use std::time::Duration;

use axum::Extension;
use axum::body::{Body, HttpBody as _};
use axum::extract::FromRequestParts;
use axum::response::{IntoResponse, Response};
use budget::{Share, tab};
use bytes::Bytes;
use bytesize::ByteSize;
use futures_util::stream;
use http::header::{CACHE_CONTROL, CONTENT_LENGTH, CONTENT_TYPE};
use http::request::Parts;
use http::{HeaderValue, StatusCode};
use http_body_util::BodyExt as _;
use serde::Serialize;
use serde::de::DeserializeOwned;
use tokio::time::timeout;

use crate::Server;
use crate::delivery::Shared;
use crate::problem::Problem;

/// A client that is still sending when its connection closes may never read the refusal.
const LINGER: Duration = Duration::from_secs(2);

/// Of a request's text on its way, besides itself and its parsed values.
const COPIES: usize = 4;

impl Server {
    pub(crate) async fn read(&self, body: Body) -> Result<Bytes, Problem> {
        self.read_within(body, self.gateway.limits().request).await
    }

    pub(crate) async fn read_within(
        &self,
        mut body: Body,
        limit: ByteSize,
    ) -> Result<Bytes, Problem> {
        let read = timeout(self.gateway.limits().call, self.gather(&mut body, limit)).await;
        let late = "the body did not arrive in time (limits.call)";
        let read = read.map_err(|_| Problem::new(StatusCode::REQUEST_TIMEOUT, "TIMEOUT", late))?;
        if read.is_err() {
            let drain = async move { while let Some(Ok(_)) = body.frame().await {} };
            tokio::spawn(timeout(LINGER, drain));
        }

        read
    }

    async fn gather(&self, body: &mut Body, limit: ByteSize) -> Result<Bytes, Problem> {
        let limits = self.gateway.limits();
        let too_large = || {
            let setting = if limit == limits.request { " (limits.request)" } else { "" };
            let message = format!("the request is larger than {limit}{setting}");
            Problem::new(StatusCode::PAYLOAD_TOO_LARGE, "TOO_LARGE", message)
        };
        let announced = body.size_hint().lower();
        if announced > limit.0 {
            return Err(too_large());
        }
        let budgets = [&self.buffers, &self.gateway.node.commons.memory];
        let mut held = Held { bytes: Vec::new(), room: budgets.map(|one| one.open(tab::party())) };
        let mut weight = announced as usize;
        held.pay_for(weight)?;
        held.bytes.reserve_exact(weight);
        while let Some(frame) = body.frame().await {
            let frame = frame.map_err(|_| Problem::invalid("the body broke off"))?;
            let Some(chunk) = frame.data_ref() else { continue };
            if (held.bytes.len() + chunk.len()) as u64 > limit.0 {
                return Err(too_large());
            }
            weight += chunk.len() * COPIES + mcp::parsed_bytes(chunk);
            held.pay_for(weight)?;
            held.bytes.extend_from_slice(chunk);
        }
        if weight > tab::FREE_BYTES {
            // The work on it comes next.
            tab::give_way().await;
        }
        Ok(Bytes::from_owner(held))
    }
}

/// A body, with its shares of `limits.buffers` and `limits.node_memory`.
#[derive(derive_more::AsRef)]
struct Held {
    #[as_ref([u8])]
    bytes: Vec<u8>,
    room: [Share; 2],
}

impl Held {
    /// Light requests take nothing, so heavy ones cannot starve them.
    fn pay_for(&mut self, weight: usize) -> Result<(), Problem> {
        for (share, name) in self.room.iter_mut().zip(["buffers", "node_memory"]) {
            if weight > tab::FREE_BYTES && !share.resize(weight) {
                let why = format!("this caller has its share of limits.{name} already");
                return Err(Problem::new(StatusCode::SERVICE_UNAVAILABLE, "BUSY", why));
            }
        }
        Ok(())
    }
}

pub fn json_pieces(pieces: [Bytes; 3]) -> Response {
    let length = pieces.iter().map(Bytes::len).sum::<usize>();
    let body = Body::from_stream(stream::iter(pieces.map(Ok::<_, Infallible>)));
    ([(CONTENT_LENGTH, length)], Extension(Shared), json_text(StatusCode::OK, body)).into_response()
}

pub fn json_text(status: StatusCode, json: impl Into<Body>) -> Response {
    let headers = [(CONTENT_TYPE, "application/json"), (CACHE_CONTROL, "no-store")];
    let headers = headers.map(|(name, value)| (name, HeaderValue::from_static(value)));
    (status, headers, json.into()).into_response()
}

/// A JSON answer that is not to be cached.
pub struct Json<T>(pub T);

impl<T: Serialize> IntoResponse for Json<T> {
    fn into_response(self) -> Response {
        json_text(StatusCode::OK, serde_json::to_string(&self.0).expect("our types are valid JSON"))
    }
}

pub struct Query<T>(pub T);

impl<T: DeserializeOwned, S: Sync> FromRequestParts<S> for Query<T> {
    type Rejection = Problem;

    async fn from_request_parts(request: &mut Parts, _: &S) -> Result<Self, Problem> {
        let query = axum::extract::Query::try_from_uri(&request.uri);
        Ok(Self(query.map_err(|rejection| Problem::invalid(rejection.body_text()))?.0))
    }
}
