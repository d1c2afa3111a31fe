//! A regex, with what it costs to match.

use regex_syntax::hir::{Hir, HirKind};

#[derive(Debug, derive_more::Deref, derive_more::Display)]
#[display("{compiled}")]
pub struct Regex {
    #[deref]
    compiled: regex::Regex,
    /// At worst, each byte of a text is tried at each of these.
    positions: usize,
}

impl Regex {
    pub fn new(compiled: regex::Regex) -> Self {
        let positions = regex_syntax::parse(compiled.as_str()).map_or(1, |hir| positions(&hir));
        Self { compiled, positions }
    }

    /// Paid beforehand, as a search cannot be stopped.
    pub fn steps_for(&self, text: &str) -> usize {
        const TRIES_PER_STEP: usize = 16;
        text.len().saturating_mul(self.positions) / TRIES_PER_STEP
    }
}

fn positions(hir: &Hir) -> usize {
    match hir.kind() {
        HirKind::Empty | HirKind::Look(_) | HirKind::Class(_) => 1,
        HirKind::Literal(literal) => literal.0.len(),
        HirKind::Capture(group) => positions(&group.sub),
        HirKind::Repetition(repeated) => {
            positions(&repeated.sub) * repeated.max.unwrap_or(repeated.min).max(1) as usize
        }
        HirKind::Concat(parts) | HirKind::Alternation(parts) => parts.iter().map(positions).sum(),
    }
}
