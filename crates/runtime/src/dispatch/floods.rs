//! A caller who is refused over and over gets counted summaries, so it cannot fill the disk.

use std::collections::HashMap;
use std::sync::Arc;

use futures_util::future::join_all;
use jiff::Timestamp;
use parking_lot::Mutex;
use receipts::{Actor, DenialReason, Draft, Event, Subject};
use store::Writer;

/// For each token, between two summaries.
const SINGLE_RECEIPTS_MAX: usize = 100;
const SINGLE_RECEIPTS_OF_ENDED_MAX: usize = 5;
/// Of the names that are no tool's, which a caller can make up without end.
const UNKNOWN_NAMES_MAX: usize = 32;
const OTHER_NAMES: &str = "(other names)";

/// By principal and token.
#[derive(Default)]
pub struct Floods(Mutex<HashMap<(String, Option<String>), Window>>);

#[derive(Default)]
struct Window {
    singles: usize,
    unknown_names: usize,
    counted: HashMap<Sort, Count>,
}

/// What the denials in one summary have in common.
#[derive(PartialEq, Eq, Hash)]
struct Sort {
    reason: DenialReason,
    tool: String,
    via: String,
}

struct Count {
    first: Arc<Subject>,
    detail: String,
    count: u64,
}

impl Floods {
    pub fn has_room_for(&self, actor: Actor, reason: DenialReason) -> bool {
        let mut windows = self.0.lock();
        let window = windows.entry((actor.principal, actor.token)).or_default();
        window.singles += 1;
        let has_ended = reason == DenialReason::Revoked;
        window.singles <= if has_ended { SINGLE_RECEIPTS_OF_ENDED_MAX } else { SINGLE_RECEIPTS_MAX }
    }

    pub fn count(&self, mut first: Arc<Subject>, reason: DenialReason, detail: String) {
        let sort = |one: &Subject| Sort { reason, tool: one.tool.clone(), via: one.via.clone() };
        let mut windows = self.0.lock();
        let Actor { principal, token, .. } = first.actor.clone();
        let window = windows.entry((principal, token)).or_default();
        if first.path.is_none() && !window.counted.contains_key(&sort(&first)) {
            window.unknown_names += 1;
            if window.unknown_names > UNKNOWN_NAMES_MAX {
                Arc::make_mut(&mut first).tool = OTHER_NAMES.into();
            }
        }
        window.counted.entry(sort(&first)).or_insert(Count { first, detail, count: 0 }).count += 1;
    }

    pub async fn summarise(&self, writer: &Writer) {
        let windows = std::mem::take(&mut *self.0.lock());
        let counted = windows.into_values().flat_map(|window| window.counted);
        join_all(counted.map(|(Sort { reason, .. }, Count { first: subject, detail, count })| {
            let event =
                Event::Denied { subject, reason, detail, awaits: None, count, arguments: None };
            writer.append(Draft::new(Timestamp::now(), event, None))
        }))
        .await;
    }
}
