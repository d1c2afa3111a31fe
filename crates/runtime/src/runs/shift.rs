//! A run's time on a thread, during which it takes turns at the cores with all other runs.

use std::cell::{Cell, RefCell};
use std::time::{Duration, Instant};

use budget::{Budget, Party, Share};
use tokio::runtime::Handle;
use tokio_util::sync::CancellationToken;

const SLICE: Duration = Duration::from_millis(2);

pub struct Shift {
    pub stop: CancellationToken,
    cores: Budget,
    party: Party,
    /// With when it began.
    turn: RefCell<Option<(Share, Instant)>>,
    computed: Cell<Duration>,
}

impl Shift {
    pub fn begin(cores: Budget, party: Party, stop: CancellationToken) -> Self {
        let shift = Self { stop, cores, party, turn: None.into(), computed: Cell::default() };
        shift.aside(|| ());
        shift
    }

    /// Lets others have the core during `waiting`, and then waits for another turn.
    pub fn aside<T>(&self, waiting: impl FnOnce() -> T) -> T {
        if let Some((_, began)) = self.turn.take() {
            self.computed.update(|sum| sum + began.elapsed());
        }
        let waited = waiting();
        let turn = self.stop.run_until_cancelled(self.cores.turn(self.party, 1));
        self.turn.replace(Handle::current().block_on(turn).map(|turn| (turn, Instant::now())));
        waited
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
