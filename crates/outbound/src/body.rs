//! Reading a response within a limit.

use std::sync::Arc;

use bytes::Bytes;
use bytesize::ByteSize;
use http_body_util::BodyExt as _;
use hyper::body::{Body as _, Incoming};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use crate::{Error, root_cause};

/// How much of one endpoint's large responses is read at a time. The others wait their turn.
pub(crate) const ROOM_BYTES: usize = 32 << 20;
const FREE_BYTES: usize = 64 << 10;

pub struct Body {
    pub(crate) incoming: Incoming,
    pub(crate) room: Arc<Semaphore>,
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
        let mut whole = Held { bytes: Vec::new(), room: None };
        while let Some(chunk) = self.chunk().await? {
            let length = whole.bytes.len() + chunk.len();
            if length as u64 > limit.as_u64() {
                return Err(Error::TooLarge(limit));
            }
            if length as u64 == announced && whole.bytes.is_empty() {
                return Ok(chunk);
            }
            if length > FREE_BYTES && whole.room.is_none() {
                let expected = if announced > 0 { announced } else { limit.as_u64() };
                let share = expected.min(ROOM_BYTES as u64) as u32;
                whole.room = self.room.clone().acquire_many_owned(share).await.ok();
                whole.bytes.reserve((announced as usize).saturating_sub(whole.bytes.len()));
            }
            whole.bytes.extend_from_slice(&chunk);
        }
        Ok(Bytes::from_owner(whole))
    }
}

#[derive(derive_more::AsRef)]
struct Held {
    #[as_ref([u8])]
    bytes: Vec<u8>,
    room: Option<OwnedSemaphorePermit>,
}
