//! The tree of a source file. The parser builds it, and `resolve` fills in what each name means.

use std::sync::{Arc, OnceLock};

use crate::acts::{Signature, Verb};
use crate::deep;
use crate::diagnostic::Span;
use crate::graph::{Comparison, Measure};
use crate::library::Export;
use crate::resolve::Flow;
use crate::types::Type;
use crate::value::{Regex, Scalar, Text};

#[derive(Clone)]
pub struct Label {
    pub text: Text,
    pub span: Span,
}

/// What may stand at the top of a file.
pub enum Item {
    ImportLibrary(Label),
    ImportNames { names: Vec<Label>, path: Label },
    Param(Definition),
    Export(Definition),
    Statement(Statement),
}

pub enum Statement {
    Let(Definition),
    From(Expr),
}

pub struct Definition {
    pub name: Label,
    pub annotation: Option<Annotation>,
    /// Absent in a type alias. For a parameter, its default.
    pub value: Option<Arc<Expr>>,
}

pub struct Expr {
    pub kind: Box<Form>,
    pub span: Span,
}

impl Expr {
    pub fn new(span: Span, kind: Form) -> Self {
        Self { kind: Box::new(kind), span }
    }
}

impl Drop for Expr {
    fn drop(&mut self) {
        deep(|| *self.kind = Form::Invalid);
    }
}

pub enum Form {
    /// Stands for what could not be parsed or resolved, and has been reported.
    Invalid,
    Literal(Scalar),
    Regex(Arc<Regex>),
    Template(Vec<Piece>),
    Name(Text, Place),
    Tuple(Vec<Expr>),
    List(Vec<Expr>),
    Record(Vec<(Label, Expr)>),
    Map(Vec<(Expr, Expr)>),
    Block(Vec<Statement>),
    Lambda(Arc<Lambda>),
    Field(Expr, Member),
    Index(Expr, Expr),
    With(Expr, Expr),
    Convert(Expr, Annotation),
    /// `f(x)`, with no space.
    Call(Expr, Expr),
    /// `a b`: a call if `a` is a function, and otherwise the filter `b` applied to `a`.
    Beside(Expr, Expr),
    /// `xs as name`, which names a slot of a join.
    Named(Expr, Label),
    Negate(Expr),
    Not(Expr),
    /// `x?`, which ends the run with `x` if that is an error.
    PassOn(Expr),
    Arithmetic(Operator, Expr, Expr),
    Compare(Comparison, Expr, Expr),
    And(Expr, Expr),
    Or(Expr, Expr),
    Is(Expr, Annotation),
    Match(Option<Expr>, Vec<Arm>),
    Stage(Expr, Stage),
    Query(Navigation, Flow),
    Registry(Expr, Flow),
    Act(Box<Act>),
}

/// `arguments call 'tool'`, or `scheduleJob(…)`.
pub struct Act {
    pub verb: Verb,
    pub written: Label,
    pub arguments: Expr,
    pub at: Option<Expr>,
    pub flow: Flow,
    pub signature: Option<Signature>,
    pub input: Type,
    pub output: Type,
}

impl Act {
    pub fn new(verb: Verb, written: Label, arguments: Expr, at: Option<Expr>) -> Self {
        let (flow, input, output) = (Flow::default(), Type::invalid(), Type::invalid());
        Self { verb, written, arguments, at, flow, signature: None, input, output }
    }
}

/// Where a name's value is found.
#[derive(Clone, Copy, PartialEq)]
pub enum Place {
    Unresolved,
    Global(usize),
    /// Counted from the outermost local name.
    Local(usize),
    Library(&'static Export),
    Now,
    NewId,
    Caller,
}

pub enum Piece {
    Text(Text),
    Hole(Expr),
}

/// What follows a `.`.
pub struct Member {
    pub label: Label,
    /// A tuple carries no names at run time, so the checker notes which slot is meant.
    pub slot: OnceLock<usize>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Operator {
    Add,
    Subtract,
    Multiply,
    Divide,
}

impl Operator {
    pub fn symbol(self) -> &'static str {
        ["+", "-", "*", "/"][self as usize]
    }
}

/// The side that a function takes its input on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Side {
    /// A filter, defined with `|>`.
    Left,
    /// A function, defined with `=>`.
    Right,
}

pub struct Lambda {
    pub side: Side,
    pub slots: Vec<Slot>,
    pub guard: Option<Expr>,
    pub body: Expr,
}

/// A parameter, or a place in a tuple type or pattern.
pub struct Slot {
    pub name: Option<Label>,
    pub annotation: Option<Annotation>,
}

pub struct Arm {
    /// None in a fallback; one tests the subject itself; more test a tuple.
    pub pattern: Vec<Slot>,
    pub guard: Option<Expr>,
    pub body: Expr,
}

pub enum Stage {
    Select(Expr),
    Where(Expr),
    WhereIs(Annotation),
    Reduce { start: Option<Expr>, step: Expr },
    OrderBy(Vec<SortKey>),
    Join(Join),
}

pub struct SortKey {
    pub path: Vec<Member>,
    pub is_descending: bool,
}

pub struct Join {
    pub keeps_left: bool,
    pub keeps_right: bool,
    pub right: Expr,
    pub right_name: Option<Label>,
    pub on: Member,
}

pub struct Navigation {
    pub edge: Label,
    pub fields: Vec<Label>,
    pub filter: Option<Clause>,
    pub order_by: Option<Clause>,
    pub summary: Option<Vec<Column>>,
    pub children: Vec<Navigation>,
}

pub struct Clause {
    pub text: Expr,
    pub flow: Flow,
}

/// One column of `summarize { … } by { … }`.
pub struct Column {
    pub name: Label,
    pub field: Option<Label>,
    pub measure: Measure,
}

pub struct Annotation {
    pub written: TypeExpr,
    pub meaning: Type,
}

impl From<TypeExpr> for Annotation {
    fn from(written: TypeExpr) -> Self {
        Self { written, meaning: Type::invalid() }
    }
}

pub struct TypeExpr {
    pub kind: Box<TypeForm>,
    pub span: Span,
}

pub enum TypeForm {
    Name(Text),
    /// A name alone in brackets or between commas. In a pattern it binds, unless it names a type.
    Bare(Text),
    Literal(Scalar),
    Regex(Arc<Regex>),
    List(TypeExpr),
    /// Each field, and whether it may be absent.
    Record(Vec<(Label, bool, TypeExpr)>),
    Map(TypeExpr, TypeExpr),
    /// With one slot, a type in brackets.
    Tuple(Vec<Slot>),
    Function(TypeExpr, TypeExpr),
    Union(Vec<TypeExpr>),
    Intersection(Vec<TypeExpr>),
    Not(TypeExpr),
}
