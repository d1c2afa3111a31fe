//! A caller who is refused over and over gets counted summaries, so it cannot fill the disk.

use std::collections::HashMap;
use std::sync::Arc;

use futures_util::future::join_all;
use jiff::Timestamp;
use parking_lot::Mutex;
use receipts::{DenialReason, Draft, Event, Subject};
use store::Writer;

/// For each token, between two summaries.
const SINGLE_RECEIPTS_MAX: usize = 100;

#[derive(Default)]
pub struct Floods(Mutex<HashMap<Option<String>, Window>>);

#[derive(Default)]
struct Window {
    singles: usize,
    /// The first denial of each kind past the limit, and how many there were.
    counted: HashMap<DenialReason, (Arc<Subject>, String, u64)>,
}

impl Floods {
    pub fn has_room_for(&self, token: &Option<String>) -> bool {
        let mut windows = self.0.lock();
        let window = windows.entry(token.clone()).or_default();
        window.singles += 1;
        window.singles <= SINGLE_RECEIPTS_MAX
    }

    pub fn count(&self, subject: Arc<Subject>, reason: DenialReason, detail: String) {
        let mut windows = self.0.lock();
        let window = windows.entry(subject.actor.token.clone()).or_default();
        window.counted.entry(reason).or_insert((subject, detail, 0)).2 += 1;
    }

    pub async fn summarise(&self, writer: &Writer) {
        let windows = std::mem::take(&mut *self.0.lock());
        let counted = windows.into_values().flat_map(|window| window.counted);
        join_all(counted.map(|(reason, (subject, detail, count))| {
            let event = Event::Denied { subject, reason, detail, count, arguments: None };
            writer.append(Draft::new(Timestamp::now(), event, None))
        }))
        .await;
    }
}
