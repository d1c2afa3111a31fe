//! What a component can have its host do: call a tool, or schedule a job.

use jiff::Timestamp;
use serde_json::Value as Json;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verb {
    Call,
    Schedule,
}

/// A tool or a job, as the host describes it to the compiler.
#[derive(Clone, Debug)]
pub struct Signature {
    /// What the host is asked for when the time comes.
    pub id: String,
    pub is_write: bool,
    /// JSON Schemas of the arguments and of the result. Until the host knows them, the rest of the
    /// component can be checked, but it cannot run.
    pub schemas: Option<(Json, Json)>,
}

pub struct Request<'a> {
    pub verb: Verb,
    pub target: &'a str,
    /// A JSON object.
    pub arguments: String,
    /// When a job is to run.
    pub at: Option<Timestamp>,
}

/// Becomes an `Error` value, for the component to match.
#[derive(Clone, Debug)]
pub struct Setback {
    pub code: &'static str,
    pub message: String,
}
