//! Running a program: in place if it is small, and otherwise on a thread, a slice at a time.
//!
//! The evaluator cannot be suspended. So a run that waits for a tool is given up, and begun again
//! once the answer has come, with all that it has been told from its journal. It first waits for as
//! long as it has computed, so beginning again never costs more than the wait did.

mod host;
mod journal;
mod shift;

use std::sync::Arc;

use budget::{Commons, tab};
use filtrera::{Failure, FaultCode, Output, Program};
pub use host::ComponentHost;
use model::Limits;
use shift::Shift;

use crate::threads::Threads;

/// A run that needs no more than this is quicker than handing it to a thread.
const INLINE_STEPS: usize = 10_000;
const INLINE_ARGUMENTS_BYTES: usize = 32 << 10;

impl ComponentHost {
    /// What it gives may hold a secret setting, also if it fails.
    pub async fn run(
        mut self,
        program: &Arc<Program>,
        arguments: &str,
        threads: &Threads,
        commons: &Arc<Commons>,
        limits: &Limits,
    ) -> Result<Output, String> {
        let limits = limits.of_a_run();
        // A program that waits for nothing has done nothing either, so it can be started over.
        if !program.may_wait() && arguments.len() <= INLINE_ARGUMENTS_BYTES {
            let inline = filtrera::Limits { steps: limits.steps.min(INLINE_STEPS), ..limits };
            match program.run(arguments, &self, inline) {
                Err(Failure::Fault { code: FaultCode::OutOfFuel, .. }) => {}
                finished => return finished.map_err(|failure| failure.to_string()),
            }
        }
        let (arguments, party) = (Arc::<str>::from(arguments), self.memory.get_mut().party());
        self.journal.get_mut().keep_for(program, limits);
        loop {
            let (program, arguments, commons) =
                (program.clone(), arguments.clone(), commons.clone());
            let attempt = threads.run(party, move |stop| {
                self.shift = Some(Shift::begin(commons, party, stop));
                let output = program.run(&arguments, &self, limits);
                self.shift = None;
                (self, output)
            });
            let (host, output) = attempt.await.ok_or("its thread failed")?;
            self = host;
            let Some((asked, awaited)) = self.awaited.get_mut().take() else {
                return output.map_err(|failure| failure.to_string());
            };
            self.hold_journal()?;
            let answer = awaited.await.map_err(|_| host::STOPPING)?;
            self.journal.get_mut().begin_again_after(asked, answer);
            self.hold_journal()?;
        }
    }

    /// It is all that a run holds while it waits.
    fn hold_journal(&mut self) -> Result<(), &'static str> {
        let bytes = self.journal.get_mut().bytes().saturating_sub(tab::FREE_BYTES);
        let refusal = "it needs more than its caller's share of limits.node_memory";
        self.memory.get_mut().resize(bytes).then_some(()).ok_or(refusal)
    }
}
