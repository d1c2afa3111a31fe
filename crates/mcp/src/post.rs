//! The body of a client's POST, with large arguments set apart so that they are parsed only once.
//!
//! They are checked when they are read as [`crate::Arguments`], which every call that goes out has
//! been. The rest is checked here, with `{}` in their place. If both are JSON, so is the whole.

use std::ops::Range;

use bytes::Bytes;
use bytestring::ByteString;
use http::HeaderMap;

use crate::incoming::{self, Incoming, Method, Offer, Refusal, Work};
use crate::members::end_of_value;

const APART_FROM_BYTES: usize = 16 << 10;
const STAND_IN: &str = "{}";

pub struct Post {
    body: ByteString,
    /// The rest of the body, and where its arguments were.
    apart: Option<(ByteString, Range<usize>)>,
}

/// Only a guess, which [`Post::read`] puts to the test.
fn place_of_arguments(body: &[u8]) -> Option<Range<usize>> {
    const KEY: &[u8] = br#""arguments":"#;
    let value = body[memchr::memmem::find(body, KEY)? + KEY.len()..].trim_ascii_start();
    let (start, object) =
        (body.len() - value.len(), value[..end_of_value(value)?].trim_ascii_end());
    object.starts_with(b"{").then_some(start..start + object.len())
}

impl Post {
    pub fn new(body: Bytes) -> Self {
        // What is not text is refused as an empty body is.
        let body = ByteString::try_from(body).unwrap_or_default();
        let is_large = body.len() >= APART_FROM_BYTES;
        let place = is_large.then(|| place_of_arguments(body.as_bytes())).flatten();
        let rest = |at: &Range<_>| [&body[..at.start], STAND_IN, &body[at.end..]].concat();
        Self { apart: place.map(|at| (rest(&at).into(), at)), body }
    }

    pub fn read(&self, headers: &HeaderMap, offer: Offer) -> Result<Incoming<'_>, Refusal> {
        if let Some((rest, at)) = &self.apart
            && let Ok(Incoming::Request(mut request)) = incoming::read(headers, rest, offer)
            && let Method::Work { work: Work::CallTool { arguments, .. }, .. } = &mut request.method
            && std::ptr::eq::<str>(&**arguments, &rest[at.start..][..STAND_IN.len()])
        {
            *arguments = self.body.slice_ref(&self.body[at.clone()]);
            return Ok(Incoming::Request(request));
        }
        incoming::read(headers, &self.body, offer)
    }
}

#[cfg(test)]
mod tests {
    use rand::rngs::StdRng;
    use rand::seq::IndexedRandom as _;
    use rand::{RngExt as _, SeedableRng as _};
    use serde::de::IgnoredAny;

    use super::*;

    /// Of a call that could go out.
    fn call_in(read: Result<Incoming<'_>, Refusal>) -> Option<[String; 3]> {
        let Incoming::Request(request) = read.ok()? else { return None };
        let Method::Work { work: Work::CallTool { name, arguments }, .. } = request.method else {
            return None;
        };
        serde_json::from_str::<IgnoredAny>(&arguments).ok()?;
        Some([request.id.get().into(), name, arguments.into()])
    }

    #[test]
    fn a_call_is_the_same_with_its_arguments_apart() {
        let pieces = [
            r#""arguments":{"b":1},"#,
            r#""_meta":{"arguments":{}},"#,
            r#""name":"other","#,
            "\"",
            "\\",
            "{",
            "}",
            "]",
            ",",
            " ",
            "\u{c}",
            "é",
        ];
        let (mut random, mut apart) = (StdRng::seed_from_u64(1), 0);
        let padding = " ".repeat(APART_FROM_BYTES);
        for _ in 0..3000 {
            let params = r#"{"name":"t","arguments": {"a":["}\"",{}]} ,"z":0}"#;
            let mut parts = Vec::from_iter(
                [r#"{"jsonrpc":"2.0","id":1,"method":"tools/call","params":"#, params, "}"]
                    .into_iter()
                    .flat_map(|part| part.split_inclusive(['{', '}', ',', ':', '"'])),
            );
            for _ in 0..random.random_range(0..3) {
                parts.insert(
                    random.random_range(0..parts.len()),
                    pieces.choose(&mut random).unwrap(),
                );
            }
            let body = parts.concat() + &padding;
            let (post, headers) = (Post::new(body.clone().into()), HeaderMap::new());
            let whole = call_in(incoming::read(&headers, &post.body, Offer::Tools));
            assert_eq!(call_in(post.read(&headers, Offer::Tools)), whole, "{}", body.trim());
            apart += usize::from(post.apart.is_some() && whole.is_some());
        }
        assert!(apart > 1000);
    }
}
