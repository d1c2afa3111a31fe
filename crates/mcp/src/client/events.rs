//! Reading a stream of server-sent events.

use std::num::NonZeroUsize;
use std::time::Duration;

use budget::tab::FREE_BYTES;
use bytes::Bytes;
use bytesize::ByteSize;
use http::header::CONTENT_TYPE;
use outbound::{Body, Response};
use sse_core::{MessageEvent, SseDecoder, SseEvent};

pub const EVENT_STREAM: &str = "text/event-stream";
const RESUME_PAUSE: Duration = Duration::from_secs(1);

pub struct Events {
    pub(super) body: Body,
    unread: Bytes,
    pub(super) decoder: SseDecoder,
    limit: ByteSize,
    /// How long the server wants us to wait before resuming.
    pub(super) pause: Duration,
}

impl Events {
    pub fn are_in(response: &Response) -> bool {
        let kind = response.headers().get(CONTENT_TYPE).and_then(|kind| kind.to_str().ok());
        response.status().is_success()
            && kind.is_some_and(|kind| kind.to_ascii_lowercase().starts_with(EVENT_STREAM))
    }

    /// `limit` is that of one event.
    pub fn new(body: Body, limit: ByteSize) -> Self {
        let bytes = NonZeroUsize::new(limit.as_u64() as usize).unwrap_or(NonZeroUsize::MIN);
        let decoder = SseDecoder::with_limit(bytes);
        Self { body, unread: Bytes::new(), decoder, limit, pause: RESUME_PAUSE }
    }

    pub async fn next(&mut self) -> Result<Option<String>, outbound::Error> {
        Ok(self.next_with_name().await?.map(|event| event.data))
    }

    pub(super) async fn next_with_name(&mut self) -> Result<Option<MessageEvent>, outbound::Error> {
        let mut read = 0;
        loop {
            match self.decoder.next(&mut self.unread) {
                Some(Ok(SseEvent::Message(event))) => return Ok(Some(event)),
                Some(Ok(SseEvent::Retry(millis))) => {
                    self.pause = Duration::from_millis(millis.into())
                }
                Some(Err(_)) => return Err(outbound::Error::TooLarge(self.limit)),
                None => match self.body.chunk().await? {
                    Some(chunk) => {
                        if (read..read + chunk.len()).contains(&FREE_BYTES) {
                            outbound::wait_for_room(self.limit.as_u64()).await;
                        }
                        read += chunk.len();
                        self.unread = chunk;
                    }
                    None => return Ok(None),
                },
            }
        }
    }
}
