//! The grammar of a permission string, and when one covers another.

use std::str::FromStr;

use derive_more::Display;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

const ANY: &str = "*";

/// Below these resources lies an id, which is matched whole: `shop/late` and `shop/late/export`
/// are unrelated things, not a folder and its content.
const KINDS_WITH_IDS: &[&[&str]] = &[
    &["mcp", "tools", "ingress"],
    &["ingresses"],
    &["components"],
    &["job-definitions"],
    &["jobs"],
    &["rules"],
];

/// A permission such as `graph/order:field:total`: a resource path, then a permission path.
///
/// A request is an entry too, one without wildcards. So "may this caller do that?" and "may this
/// caller hand that out?" are the same question, [`Entry::covers`].
#[derive(
    Clone, Debug, Display, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
#[display("{}:{}", resource.join("/"), permission.join(":"))]
#[serde(try_from = "String", into = "String")]
#[schemars(description = "A permission, such as `mcp/tools/connection/docs:call`.")]
pub struct Entry {
    resource: Box<[Box<str>]>,
    permission: Box<[Box<str>]>,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum EntryError {
    #[error("it names no permission; write resource:permission, as in `mcp/tools:call`")]
    NoPermission,
    #[error("it has an empty segment")]
    EmptySegment,
    #[error("`.` and `..` cannot be segments")]
    DotSegment,
    #[error("`*` stands for one whole segment and cannot be part of one")]
    PartialWildcard,
    #[error("a segment cannot hold {0:?}")]
    Forbidden(char),
}

impl Entry {
    /// An entry that the program itself spells out.
    ///
    /// # Panics
    /// If `text` is malformed, which is a bug. Parse what users write.
    pub fn of(text: &str) -> Self {
        text.parse().unwrap_or_else(|error| panic!("`{text}` is not an entry: {error}"))
    }

    pub fn resource(&self) -> Vec<&str> {
        self.resource.iter().map(|segment| &**segment).collect()
    }

    pub fn permission(&self) -> Vec<&str> {
        self.permission.iter().map(|segment| &**segment).collect()
    }

    /// Whether everything that `other` allows, `self` allows too.
    pub fn covers(&self, other: &Self) -> bool {
        is_prefix(&self.resource, &other.resource)
            && is_prefix(&self.permission, &other.permission)
            && !self.stops_inside_id_of(other)
    }

    /// Whether the two paths agree as far as both go, so that they concern the same things.
    pub fn overlaps(&self, other: &Self) -> bool {
        let agree = |ours: &[Box<str>], theirs: &[Box<str>]| {
            ours.iter().zip(theirs).all(|(a, b)| a == b || &**a == ANY || &**b == ANY)
        };
        agree(&self.resource, &other.resource) && agree(&self.permission, &other.permission)
    }

    fn stops_inside_id_of(&self, other: &Self) -> bool {
        let length = self.resource.len();
        let is_open_ended = self.resource.last().is_some_and(|last| &**last == ANY);
        let could_be = |kind: &[&str]| {
            kind.iter().zip(&other.resource).all(|(name, part)| **name == **part || &**part == ANY)
        };
        length < other.resource.len()
            && !is_open_ended
            && KINDS_WITH_IDS.iter().any(|kind| kind.len() < length && could_be(kind))
    }
}

fn is_prefix(pattern: &[Box<str>], path: &[Box<str>]) -> bool {
    pattern.len() <= path.len() && pattern.iter().zip(path).all(|(a, b)| a == b || &**a == ANY)
}

fn is_forbidden(c: char) -> bool {
    c.is_whitespace() || c.is_control() || matches!(c, ':' | '*' | '\\' | '?' | '#' | '%' | '/')
}

/// Checks one segment of an id that a user chose.
pub fn check_segment(segment: &str) -> Result<(), EntryError> {
    match (segment, segment.chars().find(|&c| is_forbidden(c))) {
        ("", _) => Err(EntryError::EmptySegment),
        ("." | "..", _) => Err(EntryError::DotSegment),
        (_, Some(c)) => Err(EntryError::Forbidden(c)),
        (_, None) => Ok(()),
    }
}

/// Turns a name that somebody else chose into one segment, so that a tool called `*` or `a/b`
/// is neither a wildcard nor a path.
pub fn escape_segment(name: &str) -> String {
    if matches!(name, "." | "..") {
        return utf8_percent_encode(name, NON_ALPHANUMERIC).collect();
    }
    let mut escaped = String::with_capacity(name.len());
    for c in name.chars() {
        if is_forbidden(c) {
            escaped.extend(utf8_percent_encode(c.encode_utf8(&mut [0; 4]), NON_ALPHANUMERIC));
        } else {
            escaped.push(c);
        }
    }
    escaped
}

fn parse_part(part: &str) -> Result<Box<str>, EntryError> {
    if part == ANY {
        return Ok(part.into());
    }
    if part.contains(ANY) {
        return Err(EntryError::PartialWildcard);
    }
    let is_escape = |after: &str| after.bytes().take(2).filter(u8::is_ascii_hexdigit).count() == 2;
    if !part.split('%').skip(1).all(is_escape) {
        return Err(EntryError::Forbidden('%'));
    }
    check_segment(&part.replace('%', ""))?;
    Ok(part.into())
}

impl FromStr for Entry {
    type Err = EntryError;

    fn from_str(text: &str) -> Result<Self, EntryError> {
        let (resource, permission) = text.split_once(':').ok_or(EntryError::NoPermission)?;
        Ok(Self {
            resource: resource.split('/').map(parse_part).collect::<Result<_, _>>()?,
            permission: permission.split(':').map(parse_part).collect::<Result<_, _>>()?,
        })
    }
}

impl TryFrom<String> for Entry {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse().map_err(|error| format!("`{text}` is not a permission entry: {error}"))
    }
}

impl From<Entry> for String {
    fn from(entry: Entry) -> Self {
        entry.to_string()
    }
}
