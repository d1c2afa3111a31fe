//! The two eras of the protocol, and the `_meta` envelope that tells them apart.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Members;
use crate::line::Level;
use crate::members::ObjectWriter;

pub const MODERN_VERSION: &str = "2026-07-28";
/// The handshake revisions that we serve, newest first.
pub const LEGACY_VERSIONS: [&str; 4] = ["2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"];

/// Keys of `_meta` with this prefix describe one hop and are never copied to the next.
pub(crate) const HOP_PREFIX: &str = "io.modelcontextprotocol/";
pub(crate) const VERSION_KEY: &str = "io.modelcontextprotocol/protocolVersion";
pub(crate) const CAPABILITIES_KEY: &str = "io.modelcontextprotocol/clientCapabilities";
pub(crate) const LOG_LEVEL_KEY: &str = "io.modelcontextprotocol/logLevel";
const TRACE_KEY: &str = "traceparent";
pub(crate) const CLIENT_KEY: &str = "io.modelcontextprotocol/clientInfo";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Era {
    /// Opens with `initialize`: every revision up to 2025-11-25.
    Legacy,
    /// Stateless: 2026-07-28.
    Modern,
}

pub(crate) fn is_legacy(version: &str) -> bool {
    LEGACY_VERSIONS.contains(&version)
}

/// The members of a `_meta` object that travel end to end.
#[derive(Clone, Debug, Default)]
pub struct Meta {
    others: ObjectWriter,
    /// Apart, as a hop that takes part in a trace puts its own here.
    pub traceparent: Option<String>,
}

impl Meta {
    pub fn onward(meta: &Members<'_>) -> Self {
        // Each hop has a progress token of its own.
        let travels = |key: &str| {
            !key.starts_with(HOP_PREFIX) && !["progressToken", TRACE_KEY].contains(&key)
        };
        Self { others: meta.only(travels), traceparent: meta.get(TRACE_KEY) }
    }

    /// A JSON object, unless there is nothing but the trace.
    pub fn others(&self) -> Option<String> {
        (!self.others.is_empty()).then(|| self.others.clone().finish())
    }

    pub fn only_trace(self) -> Self {
        Self { others: ObjectWriter::default(), ..self }
    }

    pub(crate) fn push(&mut self, key: &str, json: &str) {
        self.others.push(key, json);
    }

    /// Adds what every modern request must say. `capabilities` is JSON.
    pub(crate) fn envelop(&mut self, capabilities: &str, log_level: Option<Level>) {
        self.push(VERSION_KEY, &crate::quote(MODERN_VERSION));
        self.push(CAPABILITIES_KEY, capabilities);
        self.push(CLIENT_KEY, crate::IDENTITY);
        if let Some(level) = log_level {
            self.push(LOG_LEVEL_KEY, &serde_json::json!(level).to_string());
        }
    }

    /// The object, if there is anything in it.
    pub(crate) fn finish(mut self) -> Option<String> {
        if let Some(parent) = self.traceparent.take() {
            self.push(TRACE_KEY, &crate::quote(&parent));
        }
        (!self.others.is_empty()).then(|| self.others.finish())
    }
}
