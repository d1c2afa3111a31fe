//! What a node can spend, and the share that each party may have of it.
//!
//! What is held and given back, such as memory or a thread, is taken from a [`Budget`]. What is
//! gone once it is spent, such as disk or log, comes from a [`Trickle`].
//!
//! Knows nothing of what is being spent, or of who the parties are.

mod books;
mod party;
mod shares;
mod trickle;

pub use party::Party;
pub use shares::{Budget, Share};
pub use trickle::Trickle;
