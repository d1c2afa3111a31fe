//! Threads for work that blocks or may run long: components, queries, checks and compiling.

use budget::{Budget, Party, tab};
use tokio::sync::oneshot;
use tokio_util::sync::CancellationToken;

const THREADS_MAX: usize = 64;

pub struct Threads(Budget);

impl Default for Threads {
    fn default() -> Self {
        Self::new(THREADS_MAX)
    }
}

impl Threads {
    pub fn new(count: usize) -> Self {
        Self(Budget::new(count))
    }

    /// The thread yields to the ones that serve, so greedy work slows no other call. Dropping the
    /// future cancels the token that `work` is given. `None` if the thread could not run it.
    pub async fn run<T: Send + 'static>(
        &self,
        party: Party,
        work: impl FnOnce(CancellationToken) -> T + Send + 'static,
    ) -> Option<T> {
        let turn = self.0.turn(party, 1).await;
        tab::surcharge();
        let runtime = tokio::runtime::Handle::current();
        let (stop, (sender, receiver)) = (CancellationToken::new(), oneshot::channel());
        let _stop = stop.clone().drop_guard();
        let thread = std::thread::Builder::new().name("component".into()).spawn(move || {
            platform::process::lower_thread_priority();
            let _runtime = runtime.enter();
            let _ = (sender.send(work(stop)), turn);
        });
        thread.ok()?;
        receiver.await.ok()
    }
}
