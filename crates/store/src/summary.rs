//! What a row of the chain says of its records, so that the index need not read them.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};

use receipts::{Draft, Outcome};
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};

use crate::column::json;

/// The index knows the chain in stretches of this many records.
pub(crate) const SEGMENT: u64 = 2048;
pub(crate) const HOUR_MICROS: i64 = 3_600_000_000;

/// What some records have in common. One that ends a call goes by that call's segment and hour.
#[derive(PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Group<'a> {
    #[serde(rename = "s")]
    pub segment: u64,
    #[serde(rename = "h")]
    pub hour: i64,
    #[serde(rename = "c", borrow)]
    pub caller: Cow<'a, str>,
    /// `None` for a change.
    #[serde(rename = "t")]
    pub tool: Option<Cow<'a, str>>,
    #[serde(rename = "o")]
    pub outcome: Option<Outcome>,
    #[serde(rename = "n")]
    pub is_nested: bool,
    /// Those that its calls belong to.
    #[serde(rename = "k", default, skip_serializing_if = "Vec::is_empty")]
    pub tasks: Vec<Cow<'a, str>>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(from = "[i64; 5]", into = "[i64; 5]")]
pub(crate) struct Sums {
    pub count: i64,
    pub micros: i64,
    pub max_micros: i64,
    pub first_at: i64,
    pub last_at: i64,
}

impl From<[i64; 5]> for Sums {
    fn from([count, micros, max_micros, first_at, last_at]: [i64; 5]) -> Self {
        Self { count, micros, max_micros, first_at, last_at }
    }
}

impl From<Sums> for [i64; 5] {
    fn from(Sums { count, micros, max_micros, first_at, last_at }: Sums) -> Self {
        [count, micros, max_micros, first_at, last_at]
    }
}

impl Sums {
    pub fn add(&mut self, more: Self) {
        self.count += more.count;
        self.micros += more.micros;
        self.max_micros = self.max_micros.max(more.max_micros);
        self.first_at = self.first_at.min(more.first_at);
        self.last_at = self.last_at.max(more.last_at);
    }
}

/// `first` is the `seq` of the first draft.
pub(crate) fn summarise(first: u64, drafts: &[&Draft]) -> String {
    let mut groups = BTreeMap::<Group, (Sums, Vec<_>)>::new();
    for (seq, Draft { at, event, .. }) in (first..).zip(drafts) {
        let subject = event.subject();
        // A call's id holds the time at which it began, and all its records have that id.
        let began =
            subject.and_then(|subject| subject.call.get_timestamp()).map(|time| time.to_unix());
        let began = began.map_or(at.as_microsecond(), |(seconds, nanos)| {
            seconds as i64 * 1_000_000 + i64::from(nanos / 1000)
        });
        let group = Group {
            segment: event.closes().unwrap_or(seq) / SEGMENT,
            hour: began / HOUR_MICROS,
            caller: event.actor().principal.as_str().into(),
            tool: subject.map(|subject| subject.tool.as_str().into()),
            outcome: event.outcome(),
            is_nested: subject.is_some_and(|subject| subject.parent.is_some()),
            tasks: Vec::new(),
        };
        let at = if event.closes().is_some() { began } else { at.as_microsecond() };
        let micros = event.micros().unwrap_or_default().cast_signed();
        let count = event.count().cast_signed();
        let sums = Sums { count, micros, max_micros: micros, first_at: at, last_at: at };
        let known = groups.entry(group).and_modify(|(known, _)| known.add(sums));
        known.or_insert((sums, Vec::new())).1.extend(event.task().map(Cow::from));
    }
    let whole = groups.into_iter().map(|(group, (sums, mut tasks))| {
        tasks.sort_unstable();
        tasks.dedup();
        (Group { tasks, ..group }, sums)
    });
    json(&Vec::from_iter(whole))
}

/// What the index notes of a group, or looks for. The caller stands at both ends, so that any two
/// of the three are next to each other and every search is for one piece of text.
pub(crate) fn mark(
    caller: Option<&str>,
    tool: Option<Option<&str>>,
    outcome: Option<&str>,
) -> String {
    let caller = caller.map(|name| format!("c{}", json(&name)));
    let tool = tool.map(|name| name.map_or("change".into(), |name| format!("t{}", json(&name))));
    let outcome = outcome.map(|name| format!("o<{name}>"));
    let parts = match tool {
        None => [outcome, caller, None, None],
        tool => [caller.clone(), tool, outcome.clone(), outcome.and(caller)],
    };
    parts.into_iter().flatten().collect()
}

/// Stands in a segment's marks if a component made one of its calls.
pub(crate) const NESTED: &str = "<nested>";

/// Of rows that the index has taken in, a search looks only for the members of their groups.
pub(crate) fn merge<'a>(summaries: impl Iterator<Item = &'a String>) -> Option<String> {
    let mut groups = BTreeSet::new();
    for summary in summaries {
        let all: Vec<(Group, IgnoredAny)> = serde_json::from_str(summary).ok()?;
        groups.extend(
            all.into_iter().map(|(one, _)| (one.segment, one.caller, one.tool, one.outcome)),
        );
    }
    let members = groups.iter().flat_map(|(segment, caller, tool, outcome)| {
        [("s", json(segment)), ("c", json(caller)), ("t", json(tool)), ("o", json(outcome))]
    });
    Some(
        BTreeSet::from_iter(members)
            .iter()
            .map(|(key, json)| format!(r#""{key}":{json},"#))
            .collect(),
    )
}
