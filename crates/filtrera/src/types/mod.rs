//! Types, which are sets of values.

mod display;
mod relate;
mod schema;

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use indexmap::IndexSet;
pub use schema::Direction;
use strum::IntoEnumIterator as _;

use crate::syntax::tree::Side;
use crate::value::{Regex, Scalar, ScalarType, Text, Unit};

const DEPTH_MAX: usize = 128;

#[derive(Clone)]
pub struct Type(Arc<Node>);

#[derive(Clone)]
struct Node {
    kind: Kind,
    weight: usize,
    depth: usize,
    /// The author wrote this type with `&`, which a tool's contract does not allow.
    is_written_intersection: bool,
    provenance: Provenance,
}

/// Where a literal comes from. It has no bearing on which values the type has.
#[derive(Clone)]
pub enum Provenance {
    /// A schema's `enum` or `const`, with all of its values.
    Schema(Arc<[Scalar]>),
    /// An item of a list that the author wrote out.
    List,
    Other,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Kind {
    /// The type of a mistake. It fits anything, so that one mistake is reported once.
    Invalid,
    Any,
    /// Anything but a function or `nothing`.
    Value,
    /// Never `Boolean`, which is the union of its two literals.
    Scalar(ScalarType),
    Byte,
    Duration(Unit),
    Literal(Scalar),
    Matching(Pattern),
    Regex,
    Encoding,
    List(Type),
    Record(Record),
    Map(Type, Type),
    Tuple(Vec<(Option<Text>, Type)>),
    Function {
        side: Side,
        input: Type,
        output: Type,
    },
    /// A function whose result depends on what it is given. The number is the checker's.
    Generic {
        side: Side,
        id: usize,
    },
    /// In the signature of a library function.
    Variable(char),
    /// Flat. With no members it is the type of no value at all.
    Union(Vec<Type>),
    /// An intersection that cannot be simplified: a type, and a further condition on it.
    Refined(Type, Type),
    Not(Type),
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Record {
    pub fields: Vec<Field>,
    /// Known to have no other fields, as a literal or an argument is.
    pub is_exact: bool,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Field {
    pub name: Text,
    pub is_optional: bool,
    pub holds: Type,
}

#[derive(Clone)]
pub struct Pattern(pub Arc<Regex>);

impl Type {
    /// Aliases and `let` can double a type with each line, so its size as a tree is bounded.
    pub const WEIGHT_MAX: usize = 20_000;

    pub fn kind(&self) -> &Kind {
        &self.0.kind
    }

    pub fn invalid() -> Self {
        Kind::Invalid.into()
    }

    pub fn never() -> Self {
        Kind::Union(Vec::new()).into()
    }

    pub fn nothing() -> Self {
        Kind::Literal(Scalar::Nothing).into()
    }

    pub fn text() -> Self {
        ScalarType::Text.into()
    }

    pub fn number() -> Self {
        ScalarType::Number.into()
    }

    pub fn boolean() -> Self {
        ScalarType::Boolean.into()
    }

    pub fn duration() -> Self {
        Self::union(Unit::iter().map(|unit| Kind::Duration(unit).into()))
    }

    /// What JSON can hold.
    pub fn data() -> Self {
        Self::from(Kind::Value).or_nothing()
    }

    pub fn list(self) -> Self {
        Kind::List(self).into()
    }

    pub fn or_nothing(self) -> Self {
        Self::union([self, Self::nothing()])
    }

    /// One slot is its content.
    pub fn tuple(slots: impl IntoIterator<Item = (Option<Text>, Self)>) -> Self {
        match <[_; 1]>::try_from(Vec::from_iter(slots)) {
            Ok([(_, only)]) => only,
            Err(slots) => Kind::Tuple(slots).into(),
        }
    }

    pub fn unnamed_tuple(slots: impl IntoIterator<Item = Self>) -> Self {
        Self::tuple(slots.into_iter().map(|slot| (None, slot)))
    }

    pub fn exact_record(fields: impl IntoIterator<Item = (Text, Self)>) -> Self {
        let fields =
            fields.into_iter().map(|(name, holds)| Field { name, is_optional: false, holds });
        Kind::Record(Record { fields: fields.collect(), is_exact: true }).into()
    }

    pub fn union(types: impl IntoIterator<Item = Self>) -> Self {
        let mut members = IndexSet::new();
        for each in types {
            members.extend(each.members().iter().cloned());
        }
        if let Some(all) = members.iter().find(|m| matches!(m.kind(), Kind::Invalid | Kind::Any)) {
            return all.clone();
        }
        let has = |kind: Kind| members.contains(&Self::from(kind));
        let has_value = has(Kind::Value);
        let has_list = members.iter().any(|m| matches!(m.kind(), Kind::List(e) if !e.is_never()));
        let is_covered = |member: &Self| match member.kind() {
            Kind::Value => false,
            _ if has_value => member.fits(&Kind::Value.into()),
            Kind::Literal(literal) => literal.kind().is_some_and(|kind| has(Kind::Scalar(kind))),
            Kind::Refined(base, _) => members.contains(base),
            Kind::List(element) => has_list && element.is_never(),
            _ => false,
        };
        match <[_; 1]>::try_from(Vec::from_iter(members.iter().filter(|m| !is_covered(m)).cloned()))
        {
            Ok([only]) => only,
            Err(members) => Kind::Union(members).into(),
        }
    }

    /// A union that gives up its literals rather than grow with a long table of data.
    pub fn join(types: impl IntoIterator<Item = Self>) -> Self {
        let union = Self::union(types);
        if union.weight() > Self::WEIGHT_MAX / 20 { union.widened() } else { union }
    }

    /// The members of a union, or else the type itself.
    pub fn members(&self) -> &[Self] {
        match self.kind() {
            Kind::Union(members) => members,
            _ => std::slice::from_ref(self),
        }
    }

    /// The kind, looking through refinements.
    pub fn base(&self) -> &Kind {
        match self.kind() {
            Kind::Refined(base, _) => base.base(),
            kind => kind,
        }
    }

    /// The union of what `part` gives for each member, if it gives something for all.
    pub fn each(&self, mut part: impl FnMut(&Kind) -> Option<Self>) -> Option<Self> {
        if self.is_invalid() {
            return Some(self.clone());
        }
        let parts = self.members().iter().map(|member| part(member.base()));
        parts.collect::<Option<Vec<_>>>().map(Self::union)
    }

    pub fn element(&self) -> Option<Self> {
        self.each(|kind| if let Kind::List(element) = kind { Some(element.clone()) } else { None })
    }

    pub fn slot(&self, index: usize) -> Option<Self> {
        self.each(|kind| {
            if let Kind::Tuple(slots) = kind { Some(slots.get(index)?.1.clone()) } else { None }
        })
    }

    /// Its values, if they are all listed and all text.
    pub fn text_literals(&self) -> Option<Vec<&Text>> {
        let literals = self.members().iter().map(|member| match member.kind() {
            Kind::Literal(Scalar::Text(text)) => Some(text),
            _ => None,
        });
        literals.collect()
    }

    /// The type of the keys and of the values, of a map or of a record seen as one.
    pub fn entries(&self) -> Option<(Self, Self)> {
        let entries = |kind: &Kind| match kind {
            Kind::Map(key, value) => Some((key.clone(), value.clone())),
            Kind::Record(record) => Some((record.keys(), record.values())),
            _ => None,
        };
        Some((self.each(|kind| Some(entries(kind)?.0))?, self.each(|kind| Some(entries(kind)?.1))?))
    }

    pub fn is_invalid(&self) -> bool {
        matches!(self.kind(), Kind::Invalid)
    }

    pub fn is_never(&self) -> bool {
        self.members().is_empty()
    }

    pub fn weight(&self) -> usize {
        self.0.weight
    }

    pub fn is_too_large(&self) -> bool {
        self.0.weight > Self::WEIGHT_MAX || self.0.depth > DEPTH_MAX
    }

    pub fn is_written_intersection(&self) -> bool {
        self.0.is_written_intersection
    }

    pub fn as_written_intersection(&self) -> Self {
        Self(Arc::new(Node { is_written_intersection: true, ..(*self.0).clone() }))
    }

    /// The values that a schema lists.
    fn choices(values: Arc<[Scalar]>) -> Self {
        Self::union(values.iter().map(|value| {
            Self::from(Kind::Literal(value.clone())).coming_from(Provenance::Schema(values.clone()))
        }))
    }

    pub fn provenance(&self) -> &Provenance {
        &self.0.provenance
    }

    fn coming_from(&self, provenance: Provenance) -> Self {
        Self(Arc::new(Node { provenance, ..(*self.0).clone() }))
    }

    /// As an item of a list that the author wrote out.
    pub fn as_listed(&self) -> Self {
        match (self.kind(), self.provenance()) {
            (Kind::Literal(_), Provenance::Other) => self.coming_from(Provenance::List),
            (Kind::Record(_) | Kind::Tuple(_), _) => self.map(Self::as_listed),
            _ => self.clone(),
        }
    }

    /// With each value that a schema lists replaced by its base type.
    pub fn without_choices(&self) -> Self {
        match self.provenance() {
            Provenance::Schema(_) => self.widened(),
            _ => self.map(Self::without_choices),
        }
    }

    /// The same kind of type, around what `change` makes of the types inside it.
    pub fn map(&self, mut change: impl FnMut(&Self) -> Self) -> Self {
        Self::from(match self.kind() {
            Kind::Union(members) => return Self::union(members.iter().map(change)),
            Kind::List(element) => Kind::List(change(element)),
            Kind::Map(key, value) => Kind::Map(change(key), change(value)),
            Kind::Refined(base, condition) => Kind::Refined(change(base), condition.clone()),
            Kind::Tuple(slots) => {
                Kind::Tuple(slots.iter().map(|(name, slot)| (name.clone(), change(slot))).collect())
            }
            Kind::Record(record) => {
                let field = |field: &Field| Field { holds: change(&field.holds), ..field.clone() };
                let fields = record.fields.iter().map(field).collect();
                Kind::Record(Record { fields, is_exact: record.is_exact })
            }
            Kind::Literal(_) if !self.is_written_intersection() => return self.clone(),
            other => other.clone(),
        })
    }

    /// With each literal replaced by its base type.
    pub fn widened(&self) -> Self {
        match self.kind() {
            Kind::Literal(Scalar::Duration(duration)) => Kind::Duration(duration.unit).into(),
            Kind::Literal(literal) => literal.kind().map_or_else(Self::nothing, Self::from),
            Kind::Matching(_) => Self::text(),
            Kind::Refined(base, _) => base.widened(),
            _ => self.map(Self::widened),
        }
    }

    /// The type of an argument declared so: undeclared fields are dropped on the way in.
    pub fn as_argument(&self) -> Self {
        let inner = self.map(Self::as_argument);
        match inner.kind() {
            _ if self.is_written_intersection() => self.clone(),
            Kind::Record(Record { fields, .. }) if !fields.is_empty() => {
                Kind::Record(Record { fields: fields.clone(), is_exact: true }).into()
            }
            _ => inner,
        }
    }

    /// As a pattern, whose `&` says nothing about the contract.
    pub fn as_pattern(&self) -> Self {
        self.map(Self::as_pattern)
    }
}

impl Record {
    pub fn field(&self, name: &str) -> Option<&Field> {
        self.fields.iter().find(|field| &*field.name == name)
    }

    fn keys(&self) -> Type {
        if self.is_exact && self.fields.is_empty() { Type::never() } else { Type::text() }
    }

    fn values(&self) -> Type {
        let others = (!self.is_exact).then(Type::data);
        Type::join(self.fields.iter().map(|field| field.holds.clone()).chain(others))
    }
}

impl Field {
    /// What reading the field gives.
    pub fn read(&self) -> Type {
        if self.is_optional { self.holds.clone().or_nothing() } else { self.holds.clone() }
    }
}

impl From<Kind> for Type {
    fn from(kind: Kind) -> Self {
        let (mut weight, mut depth) = (1, 1);
        let mut count = |inner: &Self| {
            weight = inner.0.weight.saturating_add(weight);
            depth = depth.max(inner.0.depth + 1);
        };
        match &kind {
            Kind::List(inner) | Kind::Not(inner) => count(inner),
            Kind::Map(a, b) | Kind::Refined(a, b) | Kind::Function { input: a, output: b, .. } => {
                [a, b].into_iter().for_each(count);
            }
            Kind::Record(record) => record.fields.iter().for_each(|field| count(&field.holds)),
            Kind::Tuple(slots) => slots.iter().for_each(|(_, slot)| count(slot)),
            Kind::Union(members) => members.iter().for_each(count),
            _ => {}
        }
        let provenance = Provenance::Other;
        Self(Arc::new(Node { kind, weight, depth, is_written_intersection: false, provenance }))
    }
}

impl From<ScalarType> for Type {
    fn from(scalar: ScalarType) -> Self {
        match scalar {
            ScalarType::Boolean => {
                Kind::Union([true, false].map(|b| Kind::Literal(b.into()).into()).into()).into()
            }
            _ => Kind::Scalar(scalar).into(),
        }
    }
}

impl PartialEq for Type {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0) || self.kind() == other.kind()
    }
}

impl Eq for Type {}

impl Hash for Type {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.kind().hash(state);
    }
}

impl PartialEq for Pattern {
    fn eq(&self, other: &Self) -> bool {
        self.0.as_str() == other.0.as_str()
    }
}

impl Eq for Pattern {}

impl Hash for Pattern {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.as_str().hash(state);
    }
}
