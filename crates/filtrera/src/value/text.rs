//! Text that remembers who wrote it, so that a query can tell its author's words from data.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use super::{Held, Scalar};
use crate::deep;

/// Text made of more parts than this forgets them and counts as data, which is the safe side.
const PARTS_MAX: usize = 50_000;

#[derive(Clone, derive_more::Debug)]
#[debug("{:?}", _0.characters)]
pub struct Text(Arc<Content>);

struct Content {
    characters: Box<str>,
    origin: Origin,
    _held: Held,
}

enum Origin {
    Data,
    /// Data too: a key in the call that a rule judges.
    CallKey,
    Literal,
    Composed(Arc<Shape>),
}

/// How a template, `+` or `implode` put a text together.
pub(crate) struct Shape {
    pub parts: Vec<Part>,
    /// Of the parts, with those of nested shapes.
    count: usize,
    _held: Held,
}

#[derive(Clone)]
pub(crate) enum Part {
    /// The author's own characters.
    Source(Text),
    /// An operand of `+` or `implode` that has parts of its own.
    Spliced(Arc<Shape>),
    Hole(Hole),
}

#[derive(Clone)]
pub(crate) enum Hole {
    Scalar(Scalar),
    /// Authored text. Whether it is read as syntax depends on where the hole falls.
    Authored(Arc<Shape>),
    /// A collection with its text form, and its elements if it is a list of scalars.
    Collection(Text, Option<Arc<[Scalar]>>),
    /// At compile time, a value that only the run will know.
    Unknown {
        is_data: bool,
    },
}

impl Text {
    fn new(characters: Box<str>, origin: Origin) -> Self {
        let _held = Held::new(size_of::<Content>() + characters.len());
        Self(Arc::new(Content { characters, origin, _held }))
    }

    pub(crate) fn literal(characters: &str) -> Self {
        Self::new(characters.into(), Origin::Literal)
    }

    pub(crate) fn call_key(characters: String) -> Self {
        Self::new(characters.into(), Origin::CallKey)
    }

    pub(crate) fn is_literal(&self) -> bool {
        matches!(self.0.origin, Origin::Literal)
    }

    pub(crate) fn is_call_key(&self) -> bool {
        matches!(self.0.origin, Origin::CallKey)
    }

    /// Shared only by the clones of this text, for as long as one of them lives.
    pub(crate) fn identity(&self) -> usize {
        Arc::as_ptr(&self.0).addr()
    }

    pub(crate) fn composed(characters: String, parts: Vec<Part>) -> Self {
        let shape = Shape::new(parts);
        let origin = if shape.count <= PARTS_MAX { Origin::Composed(shape) } else { Origin::Data };
        Self::new(characters.into(), origin)
    }

    pub(crate) fn as_operand(&self) -> Part {
        match &self.0.origin {
            Origin::Data | Origin::CallKey => Part::Hole(self.as_hole()),
            Origin::Literal => Part::Source(self.clone()),
            Origin::Composed(shape) => Part::Spliced(shape.clone()),
        }
    }

    pub(crate) fn as_hole(&self) -> Hole {
        match &self.0.origin {
            Origin::Data | Origin::CallKey => Hole::Scalar(self.clone().into()),
            Origin::Literal => Hole::Authored(Shape::new(vec![self.as_operand()])),
            Origin::Composed(shape) => Hole::Authored(shape.clone()),
        }
    }
}

impl Shape {
    fn new(parts: Vec<Part>) -> Arc<Self> {
        let count = parts.iter().map(|part| 1 + part.shape().map_or(0, |inner| inner.count)).sum();
        let _held = Held::new(size_of::<Self>() + size_of_val(&*parts));
        Arc::new(Self { parts, count, _held })
    }

    /// The source pieces and the holes that hold no authored text, in order.
    pub fn leaves(&self) -> impl Iterator<Item = &Part> {
        let mut pending = Vec::from_iter(self.parts.iter().rev());
        std::iter::from_fn(move || {
            loop {
                let part = pending.pop()?;
                match part.shape() {
                    Some(inner) => pending.extend(inner.parts.iter().rev()),
                    None => return Some(part),
                }
            }
        })
    }
}

impl Drop for Shape {
    fn drop(&mut self) {
        deep(|| self.parts.clear());
    }
}

impl Part {
    fn shape(&self) -> Option<&Shape> {
        match self {
            Self::Spliced(shape) | Self::Hole(Hole::Authored(shape)) => Some(shape),
            _ => None,
        }
    }
}

/// The text form of what the hole holds.
impl fmt::Display for Hole {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Scalar(scalar) => scalar.fmt(f),
            Self::Collection(shown, _) => shown.fmt(f),
            Self::Unknown { .. } => Ok(()),
            Self::Authored(shape) => shape.leaves().try_for_each(|leaf| match leaf {
                Part::Source(source) => source.fmt(f),
                Part::Hole(hole) => hole.fmt(f),
                Part::Spliced(_) => Ok(()),
            }),
        }
    }
}

impl<S: Into<Box<str>>> From<S> for Text {
    fn from(characters: S) -> Self {
        Self::new(characters.into(), Origin::Data)
    }
}

impl std::ops::Deref for Text {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0.characters
    }
}

impl std::borrow::Borrow<str> for Text {
    fn borrow(&self) -> &str {
        self
    }
}

impl PartialEq for Text {
    fn eq(&self, other: &Self) -> bool {
        **self == **other
    }
}

impl Eq for Text {}

impl Hash for Text {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (**self).hash(state);
    }
}

impl fmt::Display for Text {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self)
    }
}
