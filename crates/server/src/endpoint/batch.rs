//! Several messages in one request, as clients could send them up to 2025-03-26.

use axum::response::{IntoResponse as _, Response};
use budget::tab;
use bytes::Bytes;
use http::StatusCode;
use http::request::Parts;
use mcp::Members;
use mcp::jsonrpc::{self, INTERNAL_ERROR, RpcError};
use model::Error;
use serde_json::value::RawValue;

use super::{McpRequest, take};
use crate::body::json_text;

const MESSAGES_MAX: usize = 100;

/// `None` for all else, which is then read, or refused, as one message.
pub(super) fn messages_in<'a>(head: &Parts, body: &'a [u8]) -> Option<Vec<&'a RawValue>> {
    body.trim_ascii_start().starts_with(b"[").then_some(())?;
    let version = head.headers.get(mcp::headers::VERSION);
    version.is_none_or(|version| version.as_bytes() <= b"2025-03-26".as_slice()).then_some(())?;
    // Neither opens or ends with one answer.
    let fits = |message: &&RawValue| {
        let method = Members::of(message.get()).and_then(|all| all.text("method"));
        !matches!(method.as_deref(), Some("initialize" | "subscriptions/listen"))
    };
    let messages: Vec<&RawValue> = serde_json::from_slice(body).ok()?;
    ((1..=MESSAGES_MAX).contains(&messages.len()) && messages.iter().all(fits)).then_some(messages)
}

impl McpRequest<'_> {
    /// One after another, so that a batch takes no more seats than one call does.
    pub(super) async fn take_all(
        self,
        body: &Bytes,
        messages: Vec<&RawValue>,
    ) -> Result<Response, Error> {
        let (mut answers, mut memory) = (Vec::new(), tab::open());
        for message in messages {
            let one = Self { is_in_batch: true, ..self.clone() };
            let answer = match take(one, &body.slice_ref(message.get().as_bytes())).await {
                // Its session is gone, which only the status tells a client.
                Ok(lost) if lost.status() == StatusCode::NOT_FOUND && answers.is_empty() => {
                    return Ok(lost);
                }
                Ok(response) => body_of(response).await,
                Err(error) if answers.is_empty() => return Err(error),
                // Those before it have been carried out, and their answers must not be lost.
                Err(error) => Err(error.to_string()),
            };
            let too_large = "It was carried out, but this batch's answers take too much memory";
            let answer = answer
                .and_then(|json| memory.grow(json.len()).then_some(json).ok_or(too_large.into()));
            let id = Members::of(message.get()).and_then(|all| all.raw("id"));
            let failed = |why| jsonrpc::failure(id, &RpcError::new(INTERNAL_ERROR, why));
            // A notification, and a request that was cancelled, have none.
            answers
                .extend(Some(answer.unwrap_or_else(failed)).filter(|json| json.starts_with('{')));
        }
        tab::put(memory.into());
        Ok(match answers.is_empty() {
            true => StatusCode::ACCEPTED.into_response(),
            false => json_text(StatusCode::OK, format!("[{}]", answers.join(","))),
        })
    }
}

async fn body_of(response: Response) -> Result<String, String> {
    let bytes = axum::body::to_bytes(response.into_body(), usize::MAX).await;
    bytes.map(|bytes| String::from_utf8_lossy(&bytes).into()).map_err(|error| error.to_string())
}
