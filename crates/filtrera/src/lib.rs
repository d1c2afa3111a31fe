//! Filtrera, the language of components: [`Program::compile`], then [`Program::run`].
//!
//! Does no I/O and reads no clock. Whatever a component wants from outside, it asks of a [`Host`],
//! and it is the host that checks authority.
//!
//! A source file goes through `syntax` (text to tree), `resolve` (names to places) and `check`
//! (types and effects). `eval` then walks that same tree.

mod acts;
mod arguments;
mod check;
mod contract;
mod diagnostic;
mod eval;
pub mod graph;
mod library;
mod program;
mod resolve;
mod scope;
mod syntax;
#[cfg(test)]
mod tests;
mod types;
mod value;

pub use acts::{Request, Setback, Signature, Verb};
pub use check::{Effect, Effects};
pub use contract::Contract;
pub use diagnostic::{Diagnostic, Diagnostics, Severity, Source, did_you_mean, suggestion};
pub use eval::{Caller, Fault, FaultCode, Host, Isolated, Limits, Lookalike, fold_case};
pub use program::{Environment, Failure, Output, Program};
pub use syntax::is_name;
pub use value::{Instant, Scalar, ScalarType, Text, Value, round_number};

/// Runs one level of a recursion whose depth the input decides, on more stack if need be.
fn deep<T>(level: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(256 * 1024, 2 * 1024 * 1024, level)
}
