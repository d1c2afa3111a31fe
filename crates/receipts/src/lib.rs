//! What a receipt says, how receipts are chained and signed, and how a chain is checked.
//!
//! Does no I/O and reads no clock, so an auditor's offline check runs the very code that the
//! gateway runs on its own store.

mod chain;
mod digest;
mod event;
mod signed;
#[cfg(test)]
mod tests;
mod verify;

pub use chain::{Draft, Line, Link, Record};
pub use digest::{Digest, Kept, Payload};
pub use event::{
    Actor, Approved, Change, DenialReason, Event, FailureReason, FlowNote, Outcome, Screened,
    Subject, Touched,
};
pub use signed::{About, Checkpoint, Period, PublicKey, Signer, Trailer};
pub use verify::{Fault, Problem, Verified, Verifier, Walk};
