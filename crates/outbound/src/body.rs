//! Reading a response within a limit.

use budget::tab;
use budget::tab::FREE_BYTES;
use bytes::Bytes;
use bytesize::ByteSize;
use futures_util::TryStreamExt as _;
use http_body_util::BodyExt as _;
use hyper::body::{Body as _, Incoming};

use crate::coding::{Coding, Unpacked};
use crate::pool::Lane;
use crate::{Error, Response, root_cause};

/// Limits apply to what it unpacks to.
pub struct Body {
    source: Source,
    _lane: Lane,
}

enum Source {
    Plain(Incoming),
    Packed(Unpacked),
}

impl Body {
    /// We ask for no compression, but load balancers apply it all the same.
    pub(crate) fn of(response: http::Response<Incoming>, lane: Lane) -> Result<Response, Error> {
        let (head, incoming) = response.into_parts();
        let source = match Coding::of(&head.headers)? {
            Some(coding) if !incoming.is_end_stream() => Source::Packed(coding.unpack(incoming)),
            _ => Source::Plain(incoming),
        };
        Ok(Response::from_parts(head, Self { source, _lane: lane }))
    }

    /// The next piece of a stream, or `None` at its end.
    pub async fn chunk(&mut self) -> Result<Option<Bytes>, Error> {
        match &mut self.source {
            Source::Plain(incoming) => incoming.into_data_stream().try_next().await.map_err(broken),
            Source::Packed(unpacked) => {
                // One packet can unpack to thousands of pieces, with nothing to wait for.
                tokio::task::coop::consume_budget().await;
                unpacked.try_next().await.map_err(broken)
            }
        }
    }

    /// All of the body, or an error: never a part of it.
    pub async fn whole(mut self, limit: ByteSize) -> Result<Bytes, Error> {
        let announced = match &self.source {
            Source::Plain(incoming) => incoming.size_hint().lower(),
            Source::Packed(_) => 0,
        };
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

fn broken(error: impl std::error::Error + 'static) -> Error {
    Error::Broken(root_cause(&error))
}
