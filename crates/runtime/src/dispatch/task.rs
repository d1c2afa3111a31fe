//! The task that a call is said to be part of. That is its caller's claim, and decides nothing.

use http::{HeaderMap, HeaderName};
use mcp::{Members, Meta};
use vault::Vault;

const HEADER: HeaderName = HeaderName::from_static("x-counterfoil-task");
const META_KEY: &str = "counterfoil/task";
const NAME_CHARS_MAX: usize = 200;
/// A session's id begins with its random part.
const RANDOM_BYTES: usize = 64;
const PREFIX: &str = "task_";
const ID_DIGITS: usize = 16;

#[derive(Clone)]
pub struct Task {
    /// For the chain. It takes the installation's key to tell the name by it.
    pub id: String,
    /// For beside the chain.
    pub name: Option<String>,
}

impl Task {
    pub fn is_id(text: &str) -> bool {
        text.strip_prefix(PREFIX).is_some_and(|digits| {
            digits.len() == ID_DIGITS && digits.bytes().all(|digit| digit.is_ascii_hexdigit())
        })
    }

    pub fn named(name: &str, vault: &Vault) -> Self {
        let name = format!("{:.NAME_CHARS_MAX$}", name.trim());
        Self { id: id_of(&format!("task {name}"), vault), name: Some(name) }
    }

    /// What it states, or else its trace, or else its bridge or its session.
    pub fn of_request(headers: &HeaderMap, meta: &Meta, vault: &Vault) -> Option<Self> {
        let header = |name: HeaderName| {
            headers.get(name).and_then(|value| str::from_utf8(value.as_bytes()).ok())
        };
        let in_meta = meta.others().and_then(|all| Members::of(&all)?.get::<String>(META_KEY));
        let parent = meta.traceparent.as_deref().or_else(|| header(mcp::headers::TRACE));
        let names =
            [in_meta.as_deref(), header(HEADER), parent.and_then(|one| one.split('-').nth(1))];
        if let Some(name) = names.into_iter().flatten().find(|name| !name.trim().is_empty()) {
            return Some(Self::named(name, vault));
        }
        let session = header(mcp::headers::BRIDGE).or_else(|| header(mcp::headers::SESSION))?;
        Some(Self::of_id(id_of(session.get(..RANDOM_BYTES).unwrap_or(session), vault)))
    }

    /// For the calls that follow from one which has named it.
    pub fn of_id(id: String) -> Self {
        Self { id, name: None }
    }
}

fn id_of(text: &str, vault: &Vault) -> String {
    let digest = vault.digest(text).0;
    let first = u64::from_be_bytes(*digest.first_chunk().expect("a digest is longer"));
    format!("{PREFIX}{first:0ID_DIGITS$x}")
}
