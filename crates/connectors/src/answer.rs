//! What a provider answered, as a caller gets it.

use std::borrow::Cow;

use base64::prelude::{BASE64_STANDARD, Engine as _};
use bytes::Bytes;
use encoding_rs::Encoding;
use http::header::CONTENT_TYPE;
use http::{HeaderMap, StatusCode};
use mcp::{ToolResult, quote};
use serde_json::value::RawValue;
use serde_json::{Map, Value, json};

const PASSED_HEADERS: [&str; 10] = [
    "content-language",
    "content-type",
    "etag",
    "last-modified",
    "link",
    "location",
    "retry-after",
    "x-ratelimit-limit",
    "x-ratelimit-remaining",
    "x-ratelimit-reset",
];

pub struct Answer {
    pub status: StatusCode,
    pub is_error: bool,
    headers: Map<String, Value>,
    pub(crate) data: Data,
}

pub(crate) enum Data {
    /// As it came, so that numbers keep their digits. Other text is a JSON string.
    Json(String),
    Binary {
        media_type: String,
        bytes: Bytes,
    },
}

impl Answer {
    pub(crate) fn new(status: StatusCode, headers: &HeaderMap, body: Bytes) -> Self {
        let passed = PASSED_HEADERS.into_iter().filter_map(|name| {
            let values = Vec::from_iter(headers.get_all(name).iter().flat_map(|v| v.to_str()));
            (!values.is_empty()).then(|| (name.to_owned(), values.join(", ").into()))
        });
        let declared = headers.get(CONTENT_TYPE).and_then(|kind| kind.to_str().ok());
        let media_type = declared.and_then(|kind| kind.split(';').next()).unwrap_or_default();
        let media_type = media_type.trim().to_ascii_lowercase();
        let is_opaque = ["image/", "audio/", "video/", "application/pdf", "application/octet"]
            .iter()
            .any(|kind| media_type.starts_with(kind));
        let text = decode(&body, declared);
        let data = match text.as_deref().map(|text| text.trim_start_matches('\u{feff}')) {
            Some("") => Data::Json("null".into()),
            Some(text) if !is_opaque && !text.contains('\0') => {
                let may_be_json = media_type.contains("json") || text.starts_with(['{', '[']);
                let json = serde_json::from_str::<&RawValue>(text).ok().filter(|_| may_be_json);
                Data::Json(json.map_or_else(|| quote(text), |json| json.get().into()))
            }
            _ if media_type.is_empty() => {
                Data::Binary { media_type: "application/octet-stream".into(), bytes: body }
            }
            _ => Data::Binary { media_type, bytes: body },
        };
        // A 303 says that the work is done, and where its result is.
        let is_error = !status.is_success()
            && !matches!(status, StatusCode::NOT_MODIFIED | StatusCode::SEE_OTHER);
        Self { status, is_error, headers: passed.collect(), data }
    }

    pub(crate) fn json(&self) -> &str {
        if let Data::Json(json) = &self.data { json } else { "null" }
    }

    /// As the result of a tool: `{status, headers, data}`, and a block of its own for a file.
    pub fn into_result(self) -> ToolResult {
        let (status, headers, data) = (self.status.as_u16(), json!(self.headers), self.json());
        let envelope = format!(r#"{{"status":{status},"headers":{headers},"data":{data}}}"#);
        let Data::Binary { media_type, bytes } = &self.data else {
            return ToolResult::structured(&envelope, self.is_error);
        };
        let data = BASE64_STANDARD.encode(bytes);
        let block = match media_type.split('/').next() {
            Some(kind @ ("image" | "audio")) => {
                json!({ "type": kind, "mimeType": media_type, "data": data })
            }
            _ => {
                let uri = "counterfoil://response";
                let resource = json!({ "uri": uri, "mimeType": media_type, "blob": data });
                json!({ "type": "resource", "resource": resource })
            }
        };
        ToolResult::with_block(&block.to_string(), &envelope, self.is_error)
    }
}

/// Java's servers call UTF-8 ISO-8859-1 unless told otherwise, so the label comes second.
fn decode<'a>(body: &'a [u8], content_type: Option<&str>) -> Option<Cow<'a, str>> {
    str::from_utf8(body).ok().map(Cow::from).or_else(|| {
        let declared: mime::Mime = content_type?.parse().ok()?;
        let encoding = Encoding::for_label(declared.get_param(mime::CHARSET)?.as_str().as_bytes())?;
        let (text, _, is_malformed) = encoding.decode(body);
        (!is_malformed).then_some(text)
    })
}
