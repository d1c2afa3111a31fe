//! One run: its host, its limits, and the faults that can end it.

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::BTreeMap;

use jiff::Timestamp;
use uuid::Uuid;

use super::spelling::Spellings;
use crate::acts::{Request, Setback};
use crate::deep;
use crate::diagnostic::Span;
use crate::graph::{Query, QueryError};
use crate::program::Program;
use crate::value::{Held, Kind, Scalar, Value};

const DEPTH_MAX: usize = 30_000;
const STEPS_BETWEEN_LOOKS: usize = 4096;
const BYTES_PER_STEP: usize = 32;
/// A run has this much without asking.
const GRANT_MIN: usize = 256 << 10;

/// Everything outside the program. Each method checks the authority of the run for itself.
pub trait Host {
    /// The same for the whole run.
    fn now(&self) -> Timestamp;
    fn new_id(&self) -> Uuid;
    fn caller(&self) -> &Caller;
    /// The key's value as JSON, if it has one.
    fn registry(&self, key: &str) -> Result<Option<String>, Fault>;
    /// A list of records. `fits` says whether they may take so many bytes.
    fn query(&self, query: &Query, fits: &dyn Fn(usize) -> bool) -> Result<Value, QueryError>;
    /// The result as JSON.
    fn act(&self, request: Request) -> Result<Result<String, Setback>, Fault> {
        let message = format!("`{}` cannot be reached from here", request.target);
        Err(Fault::new(FaultCode::Forbidden, message))
    }

    /// Whether the run may hold so many bytes, in all. It is asked again before it holds more.
    fn grant(&self, _bytes: usize) -> bool {
        true
    }

    /// Asked often. True once the time is up or nobody waits for the result.
    fn should_stop(&self) -> bool;
}

/// The principal who began the call.
#[derive(Clone, Debug, Default)]
pub struct Caller {
    pub id: String,
    pub name: String,
    pub attributes: BTreeMap<String, String>,
}

impl Caller {
    pub(crate) const ATTRIBUTES: &str = "attributes";
    pub(crate) const FIELDS: [&str; 3] = ["id", "name", Self::ATTRIBUTES];
    pub(crate) const TYPE: &str = "{ id: text, name: text, attributes: { text -> text } }";

    /// What `caller.{name}` is.
    pub(crate) fn get(&self, name: &str) -> Option<&str> {
        match name {
            "id" => Some(&self.id),
            "name" => Some(&self.name),
            _ => self.attributes.get(name).map(String::as_str),
        }
    }

    pub(super) fn to_value(&self) -> Value {
        let attributes = self.attributes.iter().map(|(name, text)| (&**name, Value::from(&**text)));
        let values = [(*self.id).into(), (*self.name).into(), Value::record(attributes)];
        Value::record(Self::FIELDS.into_iter().zip(values))
    }
}

/// A host with no graph, an empty registry, no caller and a clock that stands still.
#[derive(Default)]
pub struct Isolated {
    caller: Caller,
}

impl Host for Isolated {
    fn now(&self) -> Timestamp {
        Timestamp::UNIX_EPOCH
    }

    fn new_id(&self) -> Uuid {
        Uuid::nil()
    }

    fn caller(&self) -> &Caller {
        &self.caller
    }

    fn registry(&self, _: &str) -> Result<Option<String>, Fault> {
        Ok(None)
    }

    fn query(&self, _: &Query, _: &dyn Fn(usize) -> bool) -> Result<Value, QueryError> {
        Err(QueryError::new("UNAVAILABLE", "there is no graph here"))
    }

    fn should_stop(&self) -> bool {
        false
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Limits {
    pub steps: usize,
    /// Held at any one time.
    pub memory_bytes: usize,
    pub host_calls: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self { steps: 50_000_000, memory_bytes: 128 << 20, host_calls: 1000 }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "SCREAMING_SNAKE_CASE")]
pub enum FaultCode {
    DivisionByZero,
    OutOfRange,
    BadArgument,
    Forbidden,
    OutOfFuel,
    OutOfMemory,
    TooDeep,
    TooManyCalls,
    Stopped,
}

/// Ends the run. A component cannot match on it.
#[derive(Debug)]
pub struct Fault(pub(crate) Box<(FaultCode, String, Option<Span>)>);

pub(crate) type Evaluated<T> = Result<T, Fault>;

impl Fault {
    pub fn new(code: FaultCode, message: impl Into<String>) -> Self {
        Self(Box::new((code, message.into(), None)))
    }

    pub(crate) fn mistyped(wanted: &str, found: &Value) -> Self {
        if let Kind::Unreadable(unreadable) = &found.0 {
            return unreadable.fault();
        }
        Self::new(FaultCode::BadArgument, format!("expected {wanted}, found {}", found.describe()))
    }

    pub(crate) fn out_of_range() -> Self {
        let message = "the result is out of range, or a day or month would be split";
        Self::new(FaultCode::OutOfRange, message)
    }

    /// The innermost place is the one that is kept.
    pub(super) fn at(mut self, span: Span) -> Self {
        self.0.2.get_or_insert(span);
        self
    }
}

pub(crate) struct Run<'a> {
    pub program: &'a Program,
    pub host: &'a dyn Host,
    pub globals: Vec<OnceCell<Value>>,
    /// The value of each query that failed.
    pub failed_queries: RefCell<Vec<Value>>,
    /// The error that a `?` has ended the run with.
    pub passed_on: RefCell<Option<Value>>,
    pub(super) spellings: RefCell<Spellings>,
    limits: Limits,
    steps: Cell<usize>,
    next_look: Cell<usize>,
    depth: Cell<usize>,
    host_calls: Cell<usize>,
    held_before: isize,
    granted: Cell<usize>,
    /// It then fails for good: no program may come to depend on what else the node is doing.
    was_refused: Cell<bool>,
}

impl<'a> Run<'a> {
    pub fn new(program: &'a Program, host: &'a dyn Host, limits: Limits) -> Self {
        Self {
            program,
            host,
            globals: vec![OnceCell::new(); program.globals.len()],
            failed_queries: RefCell::default(),
            passed_on: RefCell::default(),
            spellings: RefCell::default(),
            limits,
            steps: Cell::new(0),
            next_look: Cell::new(STEPS_BETWEEN_LOOKS.min(limits.steps)),
            depth: Cell::new(0),
            host_calls: Cell::new(0),
            held_before: Held::reading(),
            was_refused: Cell::new(false),
            granted: Cell::new(GRANT_MIN.min(limits.memory_bytes)),
        }
    }

    pub fn is_judging(&self) -> bool {
        self.program.judged.is_some()
    }

    #[inline]
    pub fn spend(&self, steps: usize) -> Evaluated<()> {
        self.steps.set(self.steps.get().saturating_add(steps));
        if self.steps.get() < self.next_look.get() { Ok(()) } else { self.look_at_limits() }
    }

    #[cold]
    pub fn look_at_limits(&self) -> Evaluated<()> {
        if self.steps.get() >= self.limits.steps {
            let message = format!("it took more than {} steps (limits.fuel)", self.limits.steps);
            return Err(Fault::new(FaultCode::OutOfFuel, message));
        }
        if self.host.should_stop() {
            return Err(Fault::new(FaultCode::Stopped, "it ran out of time (limits.call)"));
        }
        self.next_look.set((self.steps.get() + STEPS_BETWEEN_LOOKS).min(self.limits.steps));
        self.make_room(0)
    }

    /// Pays for reading `bytes`.
    pub fn scan(&self, bytes: usize) -> Evaluated<()> {
        self.spend(1 + bytes / BYTES_PER_STEP)
    }

    /// Pays for hashing, comparing or copying a scalar.
    pub fn spend_on(&self, scalar: &Scalar) -> Evaluated<()> {
        self.scan(scalar.text_bytes())
    }

    /// Pays for writing `bytes` of new memory, before they are allocated.
    pub fn allocate(&self, bytes: usize) -> Evaluated<()> {
        self.make_room(bytes)?;
        self.scan(bytes)
    }

    pub fn held(&self) -> usize {
        Held::reading().wrapping_sub(self.held_before).max(0).cast_unsigned()
    }

    pub fn make_room(&self, bytes: usize) -> Evaluated<()> {
        self.make_room_in_all(self.held().saturating_add(bytes))
    }

    pub fn make_room_in_all(&self, needed: usize) -> Evaluated<()> {
        if needed < self.granted.get() {
            return Ok(());
        }
        let limit = self.limits.memory_bytes;
        let wanted = needed.saturating_add(needed / 4).min(limit);
        let message = if needed >= limit {
            format!("it needs more than {} MiB (limits.memory)", limit >> 20)
        } else if !self.was_refused.get() && self.host.grant(wanted) {
            self.granted.set(wanted);
            return Ok(());
        } else {
            self.was_refused.set(true);
            self.granted.set(0);
            "it needs more than its caller's share of limits.node_memory".into()
        };
        Err(Fault::new(FaultCode::OutOfMemory, message))
    }

    pub fn note_host_call(&self) -> Evaluated<()> {
        self.host_calls.update(|calls| calls + 1);
        let limit = self.limits.host_calls;
        if self.host_calls.get() > limit {
            let message =
                format!("it made more than {limit} queries and calls (limits.host_calls)");
            return Err(Fault::new(FaultCode::TooManyCalls, message));
        }
        self.look_at_limits()
    }

    /// One step of a recursion.
    #[inline]
    pub fn nested<T>(&self, step: impl FnOnce() -> Evaluated<T>) -> Evaluated<T> {
        self.spend(1)?;
        if self.depth.get() == DEPTH_MAX {
            let message = format!("values depend on each other more than {DEPTH_MAX} deep");
            return Err(Fault::new(FaultCode::TooDeep, message));
        }
        self.depth.update(|depth| depth + 1);
        let result = deep(step);
        self.depth.update(|depth| depth - 1);
        result
    }
}
