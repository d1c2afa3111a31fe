//! Keeping a caller's expressions away from the rows that it may not read.
//!
//! A planner tests a row's conditions in any order, so `1 / (salary - 5000) > 0` could fail on a
//! hidden row, and tell what is in it. Reading each table whole before anything else would prevent
//! that, but give up every index. So only what could fail is held back:
//!
//! - A condition that cannot fail, such as a comparison of columns and constants, is left to the
//!   planner. It can use indexes, and the order of such tests changes nothing.
//! - Any other is put within a `CASE` that asks first whether its rows are hidden. That also keeps
//!   the planner from taking it apart, or trying it on the values in its statistics.
//! - Where that would turn a join into a loop, the tables are fenced: read through `rows` first.
//! - Subqueries in `FROM` are always fenced, so that no expression of theirs becomes a condition,
//!   and `HAVING` is kept from becoming one.
//!
//! None of this is done for a query whose nodes hide no row from its caller.

use std::collections::BTreeSet;

use super::Engine;
use super::scope::{Piece, Translator};
use crate::sql::only_if;
use crate::sqlite;

/// The family of PostgreSQL's integers and decimals. One that is made a float can overflow.
pub const EXACT: &str = "exact";

/// A field as a caller's SQL sees it.
pub struct Exposed {
    pub sql: String,
    /// Reading it cannot fail, nor can comparing it with another of the same family.
    pub family: Option<String>,
}

#[derive(Clone, Default, PartialEq)]
pub enum Nature {
    Literal,
    /// It reads no row. Where a test relies on it, it is tried once before the query, so that it
    /// fails whatever rows there are. A plain one has only literals and arithmetic.
    Constant {
        is_plain: bool,
    },
    /// With its family.
    Column(String),
    /// A test that cannot fail.
    Harmless,
    #[default]
    Unknown,
}

impl Nature {
    pub fn is_constant(&self) -> bool {
        matches!(self, Self::Literal | Self::Constant { .. })
    }

    pub fn cannot_fail(&self) -> bool {
        matches!(self, Self::Literal | Self::Column(_) | Self::Harmless)
    }

    /// Of a function of `parts` that may fail.
    pub fn derived<'p>(parts: impl IntoIterator<Item = &'p Piece>, mut is_plain: bool) -> Self {
        for part in parts {
            match part.nature {
                Self::Literal | Self::Constant { is_plain: true } => {}
                Self::Constant { is_plain: false } => is_plain = false,
                _ => return Self::Unknown,
            }
        }
        Self::Constant { is_plain }
    }

    /// Of `AND`, `IS NULL` and the like.
    pub fn logical<'p>(parts: impl IntoIterator<Item = &'p Piece>) -> Self {
        let is_harmless = parts.into_iter().all(|part| part.nature.cannot_fail());
        if is_harmless { Self::Harmless } else { Self::Unknown }
    }
}

impl Engine {
    /// Ends a subquery that the planner is not to merge with what is around it.
    pub fn fence(self) -> &'static str {
        match self {
            Self::Postgres => "OFFSET 0",
            Self::Sqlite => "LIMIT -1 OFFSET 0",
        }
    }
}

impl Translator<'_> {
    /// Of a comparison among `operands`, which it makes fit for that.
    pub fn compared(&mut self, operands: &mut [Piece]) -> Nature {
        let mut others = operands.iter().map(|one| &one.nature).filter(|one| !one.is_constant());
        let Some(first @ Nature::Column(family)) = others.next() else {
            let is_trivial = operands.iter().all(|one| one.nature == Nature::Literal);
            return if is_trivial { Nature::Harmless } else { Nature::Unknown };
        };
        let may_be_a_float = |one: &Piece| one.nature == Nature::Constant { is_plain: false };
        if others.any(|other| other != first)
            || family == EXACT && operands.iter().any(may_be_a_float)
        {
            return Nature::Unknown;
        }
        let (is_guarded, is_pair) = (self.storage.hides_rows(), operands.len() == 2);
        for constant in operands.iter_mut().filter(|one| is_guarded && one.nature.is_constant()) {
            if constant.nature != Nature::Literal {
                self.constants.push(constant.sql.clone());
            }
            constant.sql = match self.engine {
                Engine::Sqlite if is_pair => sqlite::opaque(&constant.sql),
                _ => format!("({})", constant.sql),
            };
        }
        Nature::Harmless
    }

    /// One of the conditions that a row must all pass. It has read `self.uses[since..]`.
    pub fn guarded(&mut self, test: Piece, since: usize, is_equality: bool) -> String {
        let Piece { sql, nature, .. } = test;
        if !self.storage.hides_rows() || nature.cannot_fail() {
            return format!("({sql})");
        }
        self.hazards += 1;
        let mut read = BTreeSet::from_iter(self.uses[since..].iter().map(|&(number, _)| number));
        read.retain(|number| self.level().relations.contains(number));
        if is_equality && read.len() > 1 {
            self.level().must_fence = true;
            return format!("({sql})");
        }
        read.retain(|&number| {
            self.relations[number].node.is_some_and(|node| self.storage.hides_rows_of(node))
        });
        // After an outer join, a row that is missing is not hidden.
        let guards = Vec::from_iter(read.iter().map(|n| format!("r{n}.hidden IS NOT TRUE")));
        match guards.is_empty() {
            // As an equality, it could be passed on to any column that is known to be equal.
            true => format!("(({sql}) IS TRUE)"),
            false => only_if(&guards.join(" AND "), &sql),
        }
    }

    /// Planners move into `WHERE` what has no aggregate.
    pub fn guarded_having(&self, test: String) -> String {
        match self.storage.hides_rows() {
            true => only_if("count(*) >= 0", &test),
            false => test,
        }
    }

    pub fn fenced(&self, query: String) -> String {
        match self.storage.hides_rows() {
            true => format!("SELECT * FROM ({query}) fenced {}", self.engine.fence()),
            false => query,
        }
    }

    /// Ends a `SELECT`, and gives the relations that its planner can reorder.
    pub fn leave(&mut self) -> Vec<usize> {
        let level = self.levels.pop().unwrap_or_default();
        let relations = [level.relations, level.merged].concat();
        if level.must_fence {
            self.hazards += 1;
            relations.iter().for_each(|&number| self.relations[number].is_fenced = true);
        }
        relations
    }
}
