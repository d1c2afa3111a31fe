//! The graph as the language sees it: its schema, and queries as trees.
//!
//! A backend is handed a [`Query`], never filter text.

mod filter;
mod holes;

use std::cmp::Ordering;

pub(crate) use holes::Unreadable;
use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::value::{Scalar, ScalarType};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Schema {
    pub nodes: IndexMap<String, Node>,
}

impl Schema {
    pub fn by_set(&self, set: &str) -> Option<&Node> {
        self.nodes.values().find(|node| node.set == set)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Node {
    pub name: String,
    /// The name that a query starts from.
    pub set: String,
    pub fields: IndexMap<String, Field>,
    pub edges: IndexMap<String, Edge>,
}

/// What a filter is read against. Its edges lead to the other nodes of the schema.
pub type Subject<'a> = (&'a Node, &'a Schema);

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Field {
    pub kind: ScalarType,
    pub is_list: bool,
    pub is_nullable: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Edge {
    /// A key of [`Schema::nodes`].
    pub node: String,
    pub cardinality: Cardinality,
    /// An edge to one row may find none.
    pub is_nullable: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Cardinality {
    Single,
    Many,
}

/// Every name in it is in the schema that the component was compiled against.
#[derive(Clone, Debug, PartialEq)]
pub struct Query {
    /// A set at the root, and an edge below it.
    pub edge: String,
    pub node: String,
    pub fields: Vec<String>,
    pub filter: Condition,
    /// In a summary, by the names of its columns.
    pub order: Vec<Order>,
    pub summary: Option<Vec<Column>>,
    pub children: Vec<Query>,
}

/// Each value has the type of its field, or is `nothing`.
#[derive(Clone, Debug, PartialEq)]
pub enum Condition {
    /// True if empty.
    All(Vec<Condition>),
    /// False if empty.
    Any(Vec<Condition>),
    Not(Box<Condition>),
    Compare(String, Comparison, Scalar),
    /// Two fields of one row.
    Relate(String, Comparison, String),
    /// A text has this part.
    Contains(String, Scalar),
    AnyOf(String, Vec<Scalar>),
    AllOf(String, Vec<Scalar>),
    /// Some row that this edge leads to passes the test.
    Across(String, Box<Condition>),
}

impl Condition {
    pub const TRUE: Self = Self::All(Vec::new());
    pub const FALSE: Self = Self::Any(Vec::new());

    /// The nodes that its edges lead to.
    pub fn nodes<'a>(&'a self, (node, schema): Subject<'a>) -> Vec<&'a Node> {
        match self {
            Self::All(parts) | Self::Any(parts) => {
                parts.iter().flat_map(|part| part.nodes((node, schema))).collect()
            }
            Self::Not(inner) => inner.nodes((node, schema)),
            Self::Across(edge, inner) => {
                let target = &schema.nodes[&node.edges[edge].node];
                [vec![target], inner.nodes((target, schema))].concat()
            }
            _ => Vec::new(),
        }
    }

    /// Each field that it tests, with its node.
    pub fn fields<'a>(&'a self, (node, schema): Subject<'a>) -> Vec<(&'a Node, &'a str)> {
        match self {
            Self::All(parts) | Self::Any(parts) => {
                parts.iter().flat_map(|part| part.fields((node, schema))).collect()
            }
            Self::Not(inner) => inner.fields((node, schema)),
            Self::Across(edge, inner) => {
                inner.fields((&schema.nodes[&node.edges[edge].node], schema))
            }
            Self::Relate(left, _, right) => vec![(node, left), (node, right)],
            Self::Compare(field, ..)
            | Self::Contains(field, _)
            | Self::AnyOf(field, _)
            | Self::AllOf(field, _) => vec![(node, field)],
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Comparison {
    Equal,
    Unequal,
    Less,
    AtMost,
    Greater,
    AtLeast,
}

impl Comparison {
    pub const ALL: [Self; 6] =
        [Self::Equal, Self::Unequal, Self::Less, Self::AtMost, Self::Greater, Self::AtLeast];

    pub fn symbol(self) -> &'static str {
        ["==", "!=", "<", "<=", ">", ">="][self as usize]
    }

    pub fn is_ordering(self) -> bool {
        !matches!(self, Self::Equal | Self::Unequal)
    }

    pub fn holds(self, order: Ordering) -> bool {
        match self {
            Self::Equal => order.is_eq(),
            Self::Unequal => order.is_ne(),
            Self::Less => order.is_lt(),
            Self::AtMost => order.is_le(),
            Self::Greater => order.is_gt(),
            Self::AtLeast => order.is_ge(),
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Order {
    pub field: String,
    pub is_descending: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Column {
    pub name: String,
    /// None in a count of rows.
    pub field: Option<String>,
    pub measure: Measure,
}

/// What a column of a summary makes of its field.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Measure {
    Count,
    Sum,
    Min,
    Max,
    Average,
    /// Groups by the field as it is.
    Value,
    Day,
    Month,
    Year,
}

impl Measure {
    pub(crate) const TOTALS: [Self; 5] =
        [Self::Count, Self::Sum, Self::Min, Self::Max, Self::Average];
    pub(crate) const GROUPS: [Self; 4] = [Self::Value, Self::Day, Self::Month, Self::Year];

    pub fn name(self) -> &'static str {
        ["count", "sum", "min", "max", "average", "value", "day", "month", "year"][self as usize]
    }

    pub fn is_group(self) -> bool {
        Self::GROUPS.contains(&self)
    }

    /// What the column holds, if the measure suits the field. A period is its first day.
    pub fn of(self, field: Field, is_grouped: bool) -> Option<Field> {
        use ScalarType::*;
        // A group has at least one row, but a whole table may have none.
        let may_be_empty = field.is_nullable || !is_grouped;
        let (kind, is_nullable) = match (self, field.kind) {
            _ if field.is_list => return None,
            (Self::Count, _) | (Self::Sum, Number) => (Number, false),
            (Self::Average, Number) => (Number, may_be_empty),
            (Self::Min | Self::Max, Number | Text | Date | DateTime | Instant) => {
                (field.kind, may_be_empty)
            }
            (Self::Value, kind) => (kind, field.is_nullable),
            (Self::Day | Self::Month | Self::Year, kind) if kind.is_time() => {
                (Date, field.is_nullable)
            }
            _ => return None,
        };
        Some(Field { kind, is_list: false, is_nullable })
    }
}

/// Why a query gave no rows. It never repeats a value that was to be bound.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct QueryError {
    pub code: &'static str,
    pub message: String,
}

impl QueryError {
    pub fn new(code: &'static str, message: impl Into<String>) -> Self {
        Self { code, message: message.into() }
    }
}
