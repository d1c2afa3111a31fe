//! A caller who is refused over and over gets counted summaries, so it cannot fill the disk.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use budget::Trickle;
use futures_util::future::join_all;
use jiff::Timestamp;
use model::Signal;
use model::signals::Severity::Warning;
use parking_lot::Mutex;
use receipts::{Actor, DenialReason, Draft, Event, Subject};
use store::Writer;

/// For each token, between two summaries.
const SINGLE_RECEIPTS_MAX: usize = 100;
const SINGLE_RECEIPTS_OF_ENDED_MAX: usize = 5;
/// Of the names that are no tool's, which a caller can make up without end.
const UNKNOWN_NAMES_MAX: usize = 32;
const OTHER_NAMES: &str = "(other names)";

/// What one principal's single receipts of denials may take.
const BURST_BYTES: u32 = 4 << 20;
const BYTES_PER_SECOND: u32 = 1 << 10;
/// Without what is kept beside it.
const RECEIPT_BYTES: usize = 1 << 10;
const SHOWN_FOR: Duration = Duration::from_hours(1);

#[derive(Default)]
pub struct Floods {
    /// By principal and token.
    windows: Mutex<HashMap<(String, Option<String>), Window>>,
    /// By principal.
    rooms: Mutex<HashMap<String, Trickle>>,
    /// When each principal's denials were last counted.
    floods: Mutex<HashMap<String, Instant>>,
}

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
    /// For a receipt of its own, with so many bytes kept beside it.
    pub fn has_room_for(&self, actor: Actor, reason: DenialReason, kept_bytes: usize) -> bool {
        let mut windows = self.windows.lock();
        let window = windows.entry((actor.principal.clone(), actor.token)).or_default();
        window.singles += 1;
        let has_ended = reason == DenialReason::Revoked;
        let most = if has_ended { SINGLE_RECEIPTS_OF_ENDED_MAX } else { SINGLE_RECEIPTS_MAX };
        let mut rooms = self.rooms.lock();
        let room = rooms.entry(actor.principal);
        let room = room.or_insert_with(|| Trickle::new(BURST_BYTES, BYTES_PER_SECOND));
        window.singles <= most && room.spend(RECEIPT_BYTES + kept_bytes)
    }

    pub fn signals(&self) -> Vec<Signal> {
        let signal = |principal: &String| {
            Signal::new(
                &format!("denials/{principal}"),
                (Warning, "DENIALS_COUNTED"),
                "{principal} is refused so often that its denials are only counted, without their \
                 arguments.",
                [("principal", principal.clone().into())],
            )
        };
        self.floods.lock().keys().map(signal).collect()
    }

    pub fn count(&self, mut first: Arc<Subject>, reason: DenialReason, detail: String) {
        let sort = |one: &Subject| Sort { reason, tool: one.tool.clone(), via: one.via.clone() };
        let Actor { principal, token, .. } = first.actor.clone();
        self.floods.lock().insert(principal.clone(), Instant::now());
        let mut windows = self.windows.lock();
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
        self.rooms.lock().retain(|_, room| !room.is_full());
        self.floods.lock().retain(|_, at| at.elapsed() < SHOWN_FOR);
        let windows = std::mem::take(&mut *self.windows.lock());
        let counted = windows.into_values().flat_map(|window| window.counted);
        join_all(counted.map(|(Sort { reason, .. }, Count { first: subject, detail, count })| {
            let event = Event::Denied {
                subject,
                reason,
                detail,
                awaits: None,
                task: None,
                count,
                arguments: None,
            };
            writer.append(Draft::new(Timestamp::now(), event, None))
        }))
        .await;
    }
}
