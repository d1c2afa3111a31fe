//! REST providers: their operations as data, the one executor, and signing in to them.
//!
//! Knows nothing of callers, permissions, receipts or the store.

mod answer;
mod api;
pub mod github;
mod manifest;
pub mod nango;
pub mod oauth;
pub mod openapi;
mod operation;
pub mod resource;

pub use answer::Answer;
pub use api::{Api, Error, Quirks};
pub use manifest::{Auth, Manifest, Surface, built_in, check_base_url};
pub use operation::{Operation, Outgoing};
use outbound::{Endpoint, Request, Response, Safeguards};
use serde_json::Value;
use url::Url;

type Result<T, E = Error> = std::result::Result<T, E>;

/// Everything but the characters that mean nothing anywhere in a URL.
const RESERVED: &percent_encoding::AsciiSet =
    &percent_encoding::NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

fn encoded(text: &str) -> String {
    percent_encoding::utf8_percent_encode(text, RESERVED).collect()
}

fn members(object: &Value) -> impl Iterator<Item = (&String, &Value)> + Clone {
    object.as_object().into_iter().flatten()
}

fn items(list: &Value) -> impl Iterator<Item = &Value> + Clone {
    list.as_array().into_iter().flatten()
}

/// Sends a request to `url` itself, with no credential but what the request holds.
async fn send(
    url: &Url,
    safeguards: Safeguards,
    request: Request,
) -> Result<Response, outbound::Error> {
    Endpoint::new(url.clone(), &[], safeguards)?.send(request).await
}

/// A provider's reply that we read ourselves, and so do not want to be large.
async fn read_json(response: Response) -> Result<Value, outbound::Error> {
    let body = response.into_body().whole(bytesize::ByteSize::mib(8)).await?;
    Ok(serde_json::from_slice(&body).unwrap_or_default())
}

fn json_request(method: http::Method, body: &Value) -> Request {
    let json = http::HeaderValue::from_static("application/json");
    let mut request = Request { method, ..Request::default() };
    request.headers.insert(http::header::ACCEPT, json.clone());
    if !body.is_null() {
        request.headers.insert(http::header::CONTENT_TYPE, json);
        request.body = body.to_string().into();
    }
    request
}
