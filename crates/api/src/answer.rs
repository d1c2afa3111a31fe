//! What an operation can answer with. Nearly all answer with JSON.

use derive_more::Deref;
use futures_util::stream::BoxStream;
use http::header::{CONTENT_TYPE, ETAG};
use http::{HeaderName, HeaderValue, Response, StatusCode};
use model::Error;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::Description;
use crate::specs::{DocumentShape, DocumentsShape};

pub(crate) const JSON: &str = "application/json";

pub trait Answer: Send {
    fn into_http(self) -> Response<Content>;
    fn describe(description: &mut Description);
}

pub enum Content {
    Whole(String),
    Pages(BoxStream<'static, Result<String, Error>>),
}

fn response(media_type: &'static str, content: Content) -> Response<Content> {
    let mut response = Response::new(content);
    response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static(media_type));
    response
}

impl<T: Serialize + JsonSchema + Send> Answer for T {
    fn into_http(self) -> Response<Content> {
        let json = serde_json::to_string(&self).expect("our types are valid JSON");
        response(JSON, Content::Whole(json))
    }

    fn describe(description: &mut Description) {
        description.add_answer::<T>(StatusCode::OK, JSON);
    }
}

/// As `/connect` answers: with `"ok": true` among the members.
#[derive(Deref, Serialize, Deserialize, JsonSchema)]
pub struct Affirmed<T> {
    ok: bool,
    #[deref]
    #[serde(flatten)]
    pub answer: T,
}

impl<T> From<T> for Affirmed<T> {
    fn from(answer: T) -> Self {
        Self { ok: true, answer }
    }
}

pub struct NoContent;

impl Answer for NoContent {
    fn into_http(self) -> Response<Content> {
        let mut response = Response::new(Content::Whole(String::new()));
        *response.status_mut() = StatusCode::NO_CONTENT;
        response
    }

    fn describe(description: &mut Description) {
        description.add_empty_answer();
    }
}

/// In the format that Prometheus reads.
pub struct PlainText(pub String);

impl Answer for PlainText {
    fn into_http(self) -> Response<Content> {
        response("text/plain; version=0.0.4; charset=utf-8", Content::Whole(self.0))
    }

    fn describe(description: &mut Description) {
        description.add_answer::<String>(StatusCode::OK, "text/plain");
    }
}

pub struct JsonLines {
    /// How many there will be, if that is known.
    pub records: Option<u64>,
    pub pages: BoxStream<'static, Result<String, Error>>,
}

impl JsonLines {
    pub const RECORDS_HEADER: HeaderName = HeaderName::from_static("x-records");
    const MEDIA_TYPE: &str = "application/jsonl";
}

impl Answer for JsonLines {
    fn into_http(self) -> Response<Content> {
        let mut response = response(Self::MEDIA_TYPE, Content::Pages(self.pages));
        let headers = response.headers_mut();
        headers.extend(self.records.map(|count| (Self::RECORDS_HEADER, count.into())));
        headers.insert("x-accel-buffering", HeaderValue::from_static("no"));
        response
    }

    fn describe(description: &mut Description) {
        description.add_answer::<String>(StatusCode::OK, Self::MEDIA_TYPE);
    }
}

/// A document, whose shape is that of its kind, or a list of them.
pub struct Tagged {
    pub json: Value,
    pub is_new: bool,
}

impl Answer for Tagged {
    fn into_http(self) -> Response<Content> {
        let tag = self.json["eTag"].as_str().and_then(|tag| format!("\"{tag}\"").parse().ok());
        let mut response = self.json.into_http();
        response.headers_mut().extend(tag.map(|tag| (ETAG, tag)));
        *response.status_mut() = if self.is_new { StatusCode::CREATED } else { StatusCode::OK };
        response
    }

    fn describe(description: &mut Description) {
        description.add_echo::<DocumentsShape>(StatusCode::OK);
        description.add_echo::<DocumentShape>(StatusCode::CREATED);
    }
}
