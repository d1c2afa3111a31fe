//! A run's time on a thread, during which it takes turns at the cores with all other runs.

use std::cell::{Cell, RefCell};
use std::sync::Arc;
use std::time::Duration;

use budget::{Commons, Party, Share};
use tokio::runtime::Handle;
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

const SLICE: Duration = Duration::from_millis(2);

pub struct Shift {
    pub stop: CancellationToken,
    commons: Arc<Commons>,
    party: Party,
    /// With when it began.
    turn: RefCell<Option<(Share, Instant)>>,
    computed: Cell<Duration>,
}

impl Shift {
    pub fn begin(commons: Arc<Commons>, party: Party, stop: CancellationToken) -> Self {
        let shift = Self { stop, commons, party, turn: None.into(), computed: Cell::default() };
        shift.aside(|| ());
        shift
    }

    /// Lets others have the core during `waiting`, and then waits for another turn.
    pub fn aside<T>(&self, waiting: impl FnOnce() -> T) -> T {
        self.end_turn();
        let waited = waiting();
        let turn = self.stop.run_until_cancelled(self.commons.turn_at_a_core(self.party));
        self.turn.replace(Handle::current().block_on(turn).map(|turn| (turn, Instant::now())));
        waited
    }

    fn end_turn(&self) {
        if let Some((_, began)) = self.turn.take() {
            self.computed.update(|sum| sum + began.elapsed());
            self.commons.charge_since(self.party, began);
        }
    }

    /// Up to its last pause.
    pub fn computed(&self) -> Duration {
        self.computed.get()
    }

    pub fn is_over(&self) -> bool {
        if self.turn.borrow().as_ref().is_some_and(|(_, began)| began.elapsed() >= SLICE) {
            self.aside(|| ());
        }
        self.stop.is_cancelled()
    }
}

impl Drop for Shift {
    fn drop(&mut self) {
        self.end_turn();
    }
}
