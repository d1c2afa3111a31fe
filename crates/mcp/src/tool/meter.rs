//! Making the validator pay for each look at the arguments, so that it can be stopped.
//!
//! A schema of a few lines can take exponential time or any depth of stack, and the validator has
//! no way to give up. But it reads JSON through traits, and ours unwind out of it.

use std::borrow::Cow;
use std::cell::Cell;
use std::iter::Map as Mapped;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::time::{Duration, Instant};

use jsonschema::JsonType;
use jsonschema::json::{Array, Json, Node, NodeIdentity, Object, SerdeJson, cmp};
use serde_json::{Map, Number, Value};

/// Of text that is scanned.
const BYTES_PER_STEP: usize = 64;
/// A complaint takes far more memory than the value that it is about.
const COMPLAINT_STEPS: usize = 100;
/// Half of what a thread has.
const STACK_BYTES_MAX: usize = 1 << 20;

/// How much a check may take.
#[derive(Clone, Copy, PartialEq)]
pub enum Effort {
    /// Little enough for a thread that serves.
    Brief,
    /// In proportion to the arguments.
    Full,
}

#[derive(Clone, Copy)]
struct Allowance {
    steps: usize,
    /// For patterns that backtrack, whose steps cannot be counted: the longest text, and the time.
    searched_bytes: usize,
    deadline: Instant,
    /// Whether the names of members are held to such a pattern.
    searches_names: bool,
    stack_base: usize,
}

thread_local! {
    static LEFT: Cell<Option<Allowance>> = const { Cell::new(None) };
}

struct Exhausted;

fn stack_position() -> usize {
    let marker = 0_u8;
    std::ptr::from_ref(&marker).addr()
}

impl Effort {
    /// `None` if `check`, of arguments of so many bytes, would take more.
    pub(super) fn allows<T>(
        self,
        bytes: usize,
        searches_names: bool,
        check: impl FnOnce() -> T,
    ) -> Option<T> {
        let (steps, searched_bytes, time) = match self {
            Self::Brief => (50_000, 256, Duration::from_millis(1)),
            Self::Full => (5_000_000 + 16 * bytes, 32 << 10, Duration::from_secs(5)),
        };
        let (deadline, stack_base) = (Instant::now() + time, stack_position());
        LEFT.set(Some(Allowance { steps, searched_bytes, deadline, searches_names, stack_base }));
        let checked = catch_unwind(AssertUnwindSafe(check));
        LEFT.set(None);
        checked.map_err(|cause| cause.downcast::<Exhausted>().map_err(resume_unwind)).ok()
    }
}

fn pay(steps: usize) {
    let Some(left) = LEFT.get() else { return };
    let is_shallow = left.stack_base.abs_diff(stack_position()) < STACK_BYTES_MAX;
    match left.steps.checked_sub(steps).filter(|_| is_shallow) {
        Some(steps) => LEFT.set(Some(Allowance { steps, ..left })),
        None => resume_unwind(Box::new(Exhausted)),
    }
}

fn pay_to_scan(text: &str) {
    pay(1 + text.len() / BYTES_PER_STEP);
}

/// A pattern that backtracks may scan the rest of `text` from each place in it, and cannot be
/// stopped once it has begun.
pub(super) fn pay_to_backtrack(text: &str) {
    let is_spent =
        |left: Allowance| text.len() > left.searched_bytes || Instant::now() > left.deadline;
    if LEFT.get().is_some_and(is_spent) {
        resume_unwind(Box::new(Exhausted))
    }
}

/// For going through all that is in `value`.
fn pay_to_walk(value: &Value) {
    match value {
        Value::Array(items) => Metered(&items[..]).elements().for_each(|one| pay_to_walk(one.0)),
        Value::Object(members) => {
            Metered(members).members().for_each(|(_, one)| pay_to_walk(one.0))
        }
        Value::String(text) => pay_to_scan(text),
        _ => {}
    }
}

/// JSON that is [`Metered`].
pub(super) struct MeteredJson;

#[derive(Clone, Copy)]
pub(super) struct Metered<T>(pub T);

impl Json for MeteredJson {
    type Node<'a> = Metered<&'a Value>;
    type PreparedKey = String;
    type StringBuffer = ();

    const KEYS_PER_LOOKUP: usize = SerdeJson::KEYS_PER_LOOKUP;
    const ACYCLIC: bool = true;

    fn prepare_key(key: &str) -> String {
        key.into()
    }

    fn with_string_node<T>((): &mut (), text: &str, with: impl FnOnce(Self::Node<'_>) -> T) -> T {
        pay_to_scan(text);
        SerdeJson::with_string_node(&mut (), text, |value| with(Metered(value)))
    }
}

impl<T: Copy> Metered<T> {
    fn look(&self) -> T {
        pay(1);
        self.0
    }
}

impl<'a> Node<'a, MeteredJson> for Metered<&'a Value> {
    type Object = Metered<&'a Map<String, Value>>;
    type Array = Metered<&'a [Value]>;
    type Number = &'a Number;

    fn as_object(&self) -> Option<Self::Object> {
        self.look().as_object().map(Metered)
    }

    fn as_array(&self) -> Option<Self::Array> {
        self.look().as_array().map(|items| Metered(&items[..]))
    }

    fn as_string(&self) -> Option<Cow<'a, str>> {
        self.look().as_str().inspect(|text| pay_to_scan(text)).map(Cow::Borrowed)
    }

    fn as_number(&self) -> Option<Self::Number> {
        self.look().as_number()
    }

    fn as_boolean(&self) -> Option<bool> {
        self.look().as_bool()
    }

    fn is_null(&self) -> bool {
        self.look().is_null()
    }

    fn json_type(&self) -> JsonType {
        Node::<SerdeJson>::json_type(&self.look())
    }

    fn equals_value(&self, expected: &Value) -> bool {
        pay_to_walk(expected);
        cmp::equal(self.look(), expected)
    }

    fn to_value(&self) -> Cow<'a, Value> {
        pay(COMPLAINT_STEPS);
        Cow::Borrowed(self.0)
    }

    fn identity(&self) -> Option<NodeIdentity> {
        Node::<SerdeJson>::identity(&self.look())
    }
}

type Member<'a> = (&'a str, Metered<&'a Value>);

impl<'a> Object<'a, MeteredJson> for Metered<&'a Map<String, Value>> {
    type Node = Metered<&'a Value>;
    type MemberName = &'a str;
    type MembersIter = Mapped<serde_json::map::Iter<'a>, fn((&'a String, &'a Value)) -> Member<'a>>;

    fn len(&self) -> usize {
        self.0.len()
    }

    fn get(&self, key: &String) -> Option<Self::Node> {
        Object::<SerdeJson>::get(&self.look(), key).map(Metered)
    }

    fn members(&self) -> Self::MembersIter {
        self.0.iter().map(|(name, value)| {
            pay_to_scan(name);
            if LEFT.get().is_some_and(|left| left.searches_names) {
                pay_to_backtrack(name);
            }
            (name, Metered(value))
        })
    }
}

impl<'a> Array<'a, MeteredJson> for Metered<&'a [Value]> {
    type Node = Metered<&'a Value>;
    type ElementsIter = Mapped<std::slice::Iter<'a, Value>, fn(&'a Value) -> Self::Node>;

    fn len(&self) -> usize {
        self.0.len()
    }

    fn elements(&self) -> Self::ElementsIter {
        self.0.iter().map(|item| Metered(Metered(item).look()))
    }

    fn is_unique(&self) -> bool {
        self.elements().for_each(|item| pay_to_walk(item.0));
        Array::<SerdeJson>::is_unique(&self.0)
    }
}
