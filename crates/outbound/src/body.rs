//! Reading a response within a limit.

use budget::tab;
use budget::tab::FREE_BYTES;
use bytes::Bytes;
use bytesize::ByteSize;
use http_body_util::BodyExt as _;
use hyper::body::{Body as _, Incoming};

use crate::{Error, root_cause};

pub struct Body {
    pub(crate) incoming: Incoming,
}

impl Body {
    /// The next piece of a stream, or `None` at its end.
    pub async fn chunk(&mut self) -> Result<Option<Bytes>, Error> {
        while let Some(frame) = self.incoming.frame().await {
            let frame = frame.map_err(|error| Error::Broken(root_cause(&error)))?;
            if let Ok(data) = frame.into_data() {
                return Ok(Some(data));
            }
        }
        Ok(None)
    }

    /// All of the body, or an error: never a part of it.
    pub async fn whole(mut self, limit: ByteSize) -> Result<Bytes, Error> {
        let announced = self.incoming.size_hint().lower();
        if announced > limit.as_u64() {
            return Err(Error::TooLarge(limit));
        }
        let mut whole = Vec::new();
        if announced > FREE_BYTES as u64 {
            wait_for_room(announced).await;
        }
        while let Some(chunk) = self.chunk().await? {
            let length = whole.len() + chunk.len();
            if length as u64 > limit.as_u64() {
                return Err(Error::TooLarge(limit));
            }
            if length as u64 == announced && whole.is_empty() {
                return Ok(chunk);
            }
            if announced == 0 && (whole.len()..length).contains(&FREE_BYTES) {
                wait_for_room(limit.as_u64()).await;
            }
            whole.reserve((announced as usize).saturating_sub(whole.len()));
            whole.extend_from_slice(&chunk);
        }
        Ok(whole.into())
    }
}

/// Before reading on in something large. It waits where it lies, with its sender.
pub async fn wait_for_room(bytes: u64) {
    tab::reserve(bytes as usize).await;
    tab::give_way().await;
}
