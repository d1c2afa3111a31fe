//! Whether a caller may use a tool. Listing, calling and `explain` all ask here.

use std::sync::Arc;

use authority::Authority;
use model::{ApprovalId, Namespace, ToolPath};
use receipts::DenialReason;

use crate::{Catalog, Found, Tool};

/// What a receipt has for the tool of a request that names none.
pub const NO_TOOL: &str = "(none)";
/// Stands in the chain for words of a caller's that it must not take.
pub const NOT_A_NAME: &str = "(not a name)";

/// The true reason, which goes into the receipt and never to the caller.
pub struct Denial {
    pub reason: DenialReason,
    /// In the gateway's own words, for the chain.
    pub detail: String,
    /// The whole of it, where that may quote the caller, a server or a person. It is kept beside
    /// the chain.
    pub quoted: Option<Box<str>>,
    /// The approval that it waits for, or was refused.
    pub awaits: Option<ApprovalId>,
    /// The tool's name on `/mcp`, or the name asked for.
    pub tool: String,
    pub path: Option<String>,
}

impl Denial {
    fn new(reason: DenialReason, detail: String, tool: &str, path: Option<&ToolPath>) -> Self {
        let tool = tool.into();
        let path = path.map(ToString::to_string);
        Self { reason, detail, quoted: None, awaits: None, tool, path }
    }

    pub fn quoting(self, whole: &str) -> Self {
        Self { quoted: (whole != self.detail).then(|| whole.into()), ..self }
    }
}

impl Tool {
    pub fn is_permitted(&self, authority: &Authority) -> bool {
        self.requires.unmet_by(authority).is_none()
    }

    pub fn denial(&self, reason: DenialReason, detail: String) -> Denial {
        Denial::new(reason, detail, &self.name, Some(&self.path))
    }
}

impl Found {
    pub fn decide(&self, authority: &Authority) -> Result<&Arc<Tool>, Denial> {
        match self {
            Self::Published(tool) => match tool.requires.unmet_by(authority) {
                None => Ok(tool),
                Some((reason, entry)) => {
                    Err(tool.denial(reason, format!("the caller lacks `{entry}`")))
                }
            },
            Self::Withheld(withheld) => {
                let detail = withheld.reason.to_string();
                Err(Denial::new(DenialReason::Withheld, detail, self.name(), Some(self.path())))
            }
        }
    }
}

impl Catalog {
    pub fn decide(
        &self,
        namespace: Namespace,
        name: &str,
        authority: &Authority,
    ) -> Result<&Arc<Tool>, Denial> {
        match self.find(namespace, name) {
            Some(found) => found.decide(authority),
            None => {
                let detail = "no tool has this name";
                Err(self.denial(namespace, name, DenialReason::UnknownTool, detail))
            }
        }
    }

    /// Of whatever is called `name`, if anything is.
    pub fn denial(
        &self,
        namespace: Namespace,
        name: &str,
        reason: DenialReason,
        detail: &str,
    ) -> Denial {
        const NAME_BYTES_MAX: usize = 256;
        if let Some(found) = self.find(namespace, name) {
            return Denial::new(reason, detail.into(), found.name(), Some(found.path()));
        }
        // The chain cannot be erased, so it takes a caller's words only if they are a mere name.
        let is_plain = |c: char| c.is_ascii_alphanumeric() || "_-./:".contains(c);
        let is_path = name.starts_with('/') || name.contains(":/") || name.matches('/').count() > 1;
        let is_name =
            (1..=NAME_BYTES_MAX).contains(&name.len()) && name.chars().all(is_plain) && !is_path;
        if name == NO_TOOL || is_name && self.secrets.is_free_of_any(name) {
            return Denial::new(reason, detail.into(), name, None);
        }
        Denial::new(reason, detail.into(), NOT_A_NAME, None)
            .quoting(&format!("{detail}: {name:.1000}"))
    }

    pub fn permitted_for<'a>(
        &'a self,
        authority: &'a Authority,
    ) -> impl Iterator<Item = &'a Arc<Tool>> {
        self.published.iter().filter(|tool| tool.is_permitted(authority))
    }

    /// How many tools `authority` could use if it also had the permission to write.
    pub fn writes_hidden_from(&self, authority: &Authority) -> usize {
        let lacking = self.published.iter().filter_map(|tool| tool.requires.unmet_by(authority));
        lacking.filter(|(reason, _)| *reason == DenialReason::WriteNotPermitted).count()
    }
}
