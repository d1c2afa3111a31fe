//! The answers to `tools/list`, kept for all callers who would get the same one.

use std::collections::HashMap;

use authority::Authority;
use bytes::Bytes;
use mcp::Era;
use parking_lot::Mutex;

use super::{Catalog, Route};

const KEPT_BYTES_MAX: usize = 32 << 20;
/// What keeping an answer costs besides its bytes, roughly.
const ENTRY_BYTES: usize = 1024;

#[derive(PartialEq, Eq, Hash)]
struct Key {
    authority: Authority,
    route: Route,
    era: Era,
    searches: bool,
    /// For each connection.
    are_down: Vec<bool>,
}

/// With their weight.
#[derive(Default)]
pub struct Listings(Mutex<(HashMap<Key, Bytes>, usize)>);

impl Catalog {
    /// As a JSON array.
    pub fn listing(&self, authority: &Authority, route: Route, era: Era, searches: bool) -> Bytes {
        let are_down =
            || Vec::from_iter(self.connections.values().map(|one| one.upstream.outage().is_some()));
        let key = Key { authority: authority.clone(), route, era, searches, are_down: are_down() };
        if let Some(known) = self.listings.0.lock().0.get(&key) {
            return known.clone();
        }

        let mut json = String::from("[");
        for tool in self.listed_for(authority, searches) {
            json.extend((json.len() > 1).then_some(','));
            tool.listing.write(tool.name_on(route), era, &mut json);
        }
        let json = Bytes::from((json + "]").into_bytes().into_boxed_slice());
        if key.are_down == are_down() {
            let (kept, weight) = &mut *self.listings.0.lock();
            if *weight > KEPT_BYTES_MAX {
                (*kept, *weight) = Default::default();
            }
            *weight += json.len() + ENTRY_BYTES;
            kept.insert(key, json.clone());
        }
        json
    }
}
