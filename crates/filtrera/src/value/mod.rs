//! What a component computes with.

mod json;
mod memory;
mod regex;
mod scalar;
mod text;
mod time;

use std::cell::{OnceCell, RefCell};
use std::rc::Rc;
use std::sync::Arc;

use indexmap::IndexMap;
pub(crate) use json::Reading;
pub(crate) use memory::Held;
use rust_decimal::Decimal;
pub use scalar::{Scalar, ScalarType, parse_number, round_number};
pub use text::Text;
pub(crate) use text::{Hole, Part, Shape};
pub use time::Instant;
pub(crate) use time::{Duration, Unit};

pub use self::regex::Regex;
use crate::deep;
use crate::eval::{Evaluated, Fault, FaultCode, FoldedKeys, Function, Run};
use crate::types::Type;

/// Cheap to clone, and tied to the thread of its run.
#[derive(Clone)]
pub struct Value(pub(crate) Kind);

#[derive(Clone)]
pub(crate) enum Kind {
    Scalar(Scalar),
    List(List),
    /// A record or a map.
    Record(Rc<Record>),
    Tuple(Rc<Items>),
    Function(Rc<(Function, Held)>),
    Regex(Arc<Regex>),
    Encoding(Encoding),
    Unreadable(Unreadable),
}

/// A part of a judged call that has no value in the language. It can be carried along, but a run
/// that depends on what it is ends there.
#[derive(Clone)]
pub(crate) enum Unreadable {
    /// With its digits as they were written.
    Number(Text),
    /// With the type that it does not fit.
    Misfit(Type),
}

impl Unreadable {
    pub const TOO_MANY_DIGITS: &str = "a number has more than the 28 digits that can be held";

    pub fn fault(&self) -> Fault {
        match self {
            Self::Number(_) => Fault::new(FaultCode::OutOfRange, Self::TOO_MANY_DIGITS),
            Self::Misfit(wanted) => {
                Fault::new(FaultCode::BadArgument, format!("this argument must be {wanted}"))
            }
        }
    }
}

impl From<Unreadable> for Value {
    fn from(unreadable: Unreadable) -> Self {
        Self(Kind::Unreadable(unreadable))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Encoding {
    Utf8,
    Hex,
    Base64,
    Base64Url,
}

impl Value {
    pub const NOTHING: Self = Self(Kind::Scalar(Scalar::Nothing));

    pub fn list(items: impl IntoIterator<Item = Self>) -> Self {
        Items::from_iter(items).into()
    }

    pub fn record<K: Into<Scalar>>(fields: impl IntoIterator<Item = (K, Self)>) -> Self {
        let fields = IndexMap::from_iter(fields.into_iter().map(|(k, value)| (k.into(), value)));
        let _held = Held::new(size_of::<Record>() + fields.capacity() * Record::FIELD_BYTES);
        Self(Kind::Record(Rc::new(Record { fields, folded_keys: OnceCell::new(), _held })))
    }

    pub(crate) fn tuple(items: impl IntoIterator<Item = Self>) -> Self {
        Self(Kind::Tuple(Rc::new(items.into_iter().collect())))
    }

    pub(crate) fn bytes(bytes: Vec<u8>) -> Self {
        let held = Held::new(bytes.len());
        Self(Kind::List(List::Bytes(Rc::new((bytes, held)))))
    }

    /// A list whose elements are computed when first asked for, and at most once.
    pub(crate) fn lazy(mut next: impl FnMut(&Run) -> Evaluated<Option<Self>> + 'static) -> Self {
        let held = Held::new(size_of_val(&next));
        let counted = move |run: &Run| {
            let _held = &held;
            next(run)
        };
        let rest = RefCell::new(Some(Box::new(counted) as Producer));
        Self(Kind::List(List::Stream(Rc::new(Stream { items: RefCell::default(), rest }))))
    }

    pub(crate) fn scalar(&self) -> Option<&Scalar> {
        match &self.0 {
            Kind::Scalar(scalar) => Some(scalar),
            _ => None,
        }
    }

    pub(crate) fn is_nothing(&self) -> bool {
        matches!(self.0, Kind::Scalar(Scalar::Nothing))
    }

    pub(crate) fn field(&self, name: &str) -> Option<&Self> {
        match &self.0 {
            Kind::Record(record) => record.fields.get(&Scalar::from(name)),
            _ => None,
        }
    }

    pub(crate) fn describe(&self) -> &'static str {
        match &self.0 {
            Kind::Scalar(scalar) => scalar.type_name(),
            Kind::List(_) => "a list",
            Kind::Record(_) => "a record",
            Kind::Tuple(_) => "a tuple",
            Kind::Function(_) => "a function",
            Kind::Regex(_) => "a regex",
            Kind::Encoding(_) => "an encoding",
            Kind::Unreadable(_) => "a value that cannot be read",
        }
    }
}

impl<S: Into<Scalar>> From<S> for Value {
    fn from(scalar: S) -> Self {
        Self(Kind::Scalar(scalar.into()))
    }
}

pub(crate) struct Record {
    pub fields: IndexMap<Scalar, Value>,
    pub folded_keys: OnceCell<Box<FoldedKeys>>,
    _held: Held,
}

impl Record {
    /// A key, a value, their hash and their place in the index.
    const FIELD_BYTES: usize = size_of::<(Scalar, Value, u64, usize)>();
}

impl Drop for Record {
    fn drop(&mut self) {
        deep(|| self.fields.clear());
    }
}

/// Values in a row, counted against the run's memory.
#[derive(derive_more::Deref)]
pub(crate) struct Items {
    #[deref(forward)]
    values: Vec<Value>,
    held: Held,
}

impl Items {
    /// While it grows, the old values lie beside the room for the new.
    pub fn push(&mut self, value: Value, run: &Run) -> Evaluated<()> {
        if self.values.len() == self.values.capacity() {
            run.make_room(2 * size_of_val(&*self.values))?;
            self.values.reserve(1);
            self.held = Self::hold(&self.values);
        }
        self.values.push(value);
        Ok(())
    }

    fn hold(values: &Vec<Value>) -> Held {
        Held::new(size_of::<Stream>() + values.capacity() * size_of::<Value>())
    }
}

impl From<Items> for Value {
    fn from(items: Items) -> Self {
        let stream = Stream { items: items.into(), rest: RefCell::new(None) };
        Self(Kind::List(List::Stream(Rc::new(stream))))
    }
}

impl Default for Items {
    fn default() -> Self {
        Self::from_iter([])
    }
}

impl FromIterator<Value> for Items {
    fn from_iter<I: IntoIterator<Item = Value>>(values: I) -> Self {
        let values = Vec::from_iter(values);
        Self { held: Self::hold(&values), values }
    }
}

impl Drop for Items {
    fn drop(&mut self) {
        deep(|| self.values.clear());
    }
}

#[derive(Clone)]
pub(crate) enum List {
    Stream(Rc<Stream>),
    Bytes(Rc<(Vec<u8>, Held)>),
}

type Producer = Box<dyn FnMut(&Run) -> Evaluated<Option<Value>>>;

/// The elements so far, and the way to the rest. As the language has no recursion, computing an
/// element never asks for one of the same stream.
pub(crate) struct Stream {
    items: RefCell<Items>,
    rest: RefCell<Option<Producer>>,
}

impl Drop for Stream {
    fn drop(&mut self) {
        deep(|| drop(self.rest.take()));
    }
}

impl List {
    pub fn get(&self, index: usize, run: &Run) -> Evaluated<Option<Value>> {
        run.spend(1)?;
        let stream = match self {
            Self::Bytes(bytes) => return Ok(bytes.0.get(index).map(|&b| Decimal::from(b).into())),
            Self::Stream(stream) => stream,
        };
        while stream.items.borrow().len() <= index {
            let Some(mut next) = stream.rest.take() else { return Ok(None) };
            if let Some(value) = run.nested(|| next(run))? {
                stream.items.borrow_mut().push(value, run)?;
                stream.rest.replace(Some(next));
            }
        }
        Ok(Some(stream.items.borrow()[index].clone()))
    }

    pub fn cursor(&self) -> Cursor {
        Cursor { list: self.clone(), index: 0 }
    }

    pub fn iter<'a>(&self, run: &'a Run) -> impl Iterator<Item = Evaluated<Value>> + use<'a> {
        let mut cursor = self.cursor();
        std::iter::from_fn(move || cursor.next(run).transpose())
    }
}

/// A place in a list that can be kept between steps of a run.
pub(crate) struct Cursor {
    list: List,
    index: usize,
}

impl Cursor {
    pub fn next(&mut self, run: &Run) -> Evaluated<Option<Value>> {
        self.index = self.index.saturating_add(1);
        self.list.get(self.index - 1, run)
    }

    #[must_use]
    pub fn skip(self, count: usize) -> Self {
        Self { index: self.index.saturating_add(count), ..self }
    }
}
