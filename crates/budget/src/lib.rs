//! What a node can spend, and the share that each party may have of it.
//!
//! What is held and given back, such as memory or a thread, is taken from a [`Budget`]. What is
//! gone once it is spent, such as disk or log, comes from a [`Trickle`]. The [`Commons`] are
//! the node's memory and processors, which work draws on through its [`tab`].
//!
//! Knows nothing of what is being spent, or of who the parties are.

mod books;
mod commons;
mod party;
mod rota;
mod shares;
pub mod tab;
mod trickle;

pub use commons::Commons;
pub use party::Party;
pub use shares::{Budget, Share};
pub use trickle::Trickle;
