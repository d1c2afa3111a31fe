//! A response holds its share of memory until the client has taken it.

use axum::body::{Body, HttpBody as _};
use axum::response::{IntoResponse as _, Response};
use budget::{Share, tab};
use bytes::Bytes;
use futures_util::StreamExt as _;
use http::header::CONTENT_LENGTH;
use http::{Method, StatusCode};
use http_body_util::BodyExt as _;

use crate::problem::Problem;

/// A call's reply that needed no share does not grow past this, and is sent in any case.
const UNPAID_BYTES: usize = 4 * tab::FREE_BYTES;
const REFUSAL: &str =
    "this caller has its share of limits.node_memory in answers that it has not read";

/// Marks a response whose bytes are shared with others, and held in any case.
#[derive(Clone)]
pub struct Shared;

#[derive(derive_more::AsRef)]
struct Paid {
    #[as_ref([u8])]
    bytes: Bytes,
    _share: Option<Share>,
}

/// With whether it is paid for. What a call has paid for its reply will do, as that has happened.
fn share_for(bytes: usize) -> (Option<Share>, bool) {
    let prepaid = tab::take().filter(|share| share.amount() > 0);
    let is_prepaid = prepaid.is_some();
    tab::put(prepaid);
    let is_covered = tab::cover(bytes);
    (tab::take(), is_covered || is_prepaid || bytes <= UNPAID_BYTES)
}

pub fn paid_for(mut response: Response, method: &Method) -> Response {
    let length = response.body().size_hint().exact().map(|length| length as usize);
    if length.is_some_and(|length| length <= tab::FREE_BYTES)
        || response.extensions().get::<Shared>().is_some()
    {
        tab::take();
        return response;
    }
    let Some(length) = length else {
        let pay = |piece: Result<Bytes, axum::Error>| match piece? {
            bytes if bytes.len() <= tab::FREE_BYTES => Ok(bytes),
            bytes => match share_for(bytes.len()) {
                (_share, true) => Ok(Bytes::from_owner(Paid { bytes, _share })),
                (_, false) => Err(axum::Error::new(REFUSAL)),
            },
        };
        return response.map(|body| Body::from_stream(body.into_data_stream().map(pay)));
    };
    let (mut share, is_paid) = share_for(length);
    // The answer to a change is the only sign that it was made.
    if !is_paid && method == Method::GET {
        return Problem::new(StatusCode::SERVICE_UNAVAILABLE, "BUSY", REFUSAL).into_response();
    }
    response.headers_mut().insert(CONTENT_LENGTH, length.into());
    response.map(|body| {
        Body::new(body.map_frame(move |frame| {
            frame.map_data(|bytes| Bytes::from_owner(Paid { bytes, _share: share.take() }))
        }))
    })
}
