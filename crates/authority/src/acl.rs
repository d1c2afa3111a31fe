//! Sets of entries, and lists of such sets.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Entry;

/// A set of entries. It allows what any of them allows, so an empty one allows nothing.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(from = "Vec<Entry>")]
pub struct Acl(Arc<[Entry]>);

impl Acl {
    pub fn everything() -> Self {
        Self::from_iter([Entry::of("*:*")])
    }

    /// The entry that allows `request`, if there is one.
    pub fn grant(&self, request: &Entry) -> Option<&Entry> {
        self.0.iter().find(|entry| entry.covers(request))
    }

    /// The first of `wanted` that it does not allow.
    pub fn lacks<'a>(&self, wanted: &'a [Entry]) -> Option<&'a Entry> {
        wanted.iter().find(|entry| self.grant(entry).is_none())
    }

    pub fn entries(&self) -> &[Entry] {
        &self.0
    }
}

impl From<Vec<Entry>> for Acl {
    fn from(mut entries: Vec<Entry>) -> Self {
        entries.sort();
        entries.dedup();
        Self(entries.into())
    }
}

impl FromIterator<Entry> for Acl {
    fn from_iter<I: IntoIterator<Item = Entry>>(entries: I) -> Self {
        Vec::from_iter(entries).into()
    }
}

/// One or more ACLs. It allows only what every one of them allows.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Authority(Vec<Acl>);

impl Authority {
    pub fn new(acl: Acl) -> Self {
        Self(vec![acl])
    }

    /// What both allow. The lists are never merged: each ACL is asked about each request.
    #[must_use]
    pub fn narrow(mut self, other: &Self) -> Self {
        self.0.extend_from_slice(&other.0);
        self
    }

    pub fn allows(&self, request: &Entry) -> bool {
        self.0.iter().all(|acl| acl.grant(request).is_some())
    }

    /// The first of `wanted` that is not allowed.
    pub fn lacks<'a>(&self, wanted: &'a [Entry]) -> Option<&'a Entry> {
        wanted.iter().find(|entry| !self.allows(entry))
    }

    /// An entry by which this may allow more than `bound` does. `None` is certain: each of the
    /// bound's ACLs then covers the whole of one of ours.
    pub fn exceeding(&self, bound: &Self) -> Option<&Entry> {
        bound.0.iter().find_map(|limit| {
            let mut excesses = self.0.iter().map(|own| limit.lacks(own.entries()));
            excesses.try_fold(None, |first, excess| excess.map(|entry| first.or(Some(entry))))?
        })
    }

    /// Whether every ACL has some entry on `subject`. This allows nothing by itself.
    pub fn concerns(&self, subject: &Entry) -> bool {
        self.0.iter().all(|acl| acl.entries().iter().any(|entry| entry.overlaps(subject)))
    }

    pub fn acls(&self) -> &[Acl] {
        &self.0
    }
}
