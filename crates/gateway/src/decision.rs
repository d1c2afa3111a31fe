//! Whether a caller may use a tool. Listing, calling and `explain` all ask here.

use std::sync::Arc;

use authority::Authority;
use model::Permission;
use model::ToolPath;
use receipts::DenialReason;

use crate::catalog::{Catalog, Found, Tool};
use crate::{Call, Error, Route};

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
    pub awaits: Option<String>,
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

    /// Not while its upstream is down.
    pub fn is_listed_for(&self, authority: &Authority) -> bool {
        self.is_permitted(authority) && self.source.outage().is_none()
    }

    pub fn denial(&self, reason: DenialReason, detail: String) -> Denial {
        Denial::new(reason, detail, &self.name, Some(&self.path))
    }
}

impl Catalog {
    pub fn decide(
        &self,
        route: Route,
        name: &str,
        authority: &Authority,
    ) -> Result<&Arc<Tool>, Denial> {
        match self.find(route, name) {
            Some(Found::Published(tool)) => match tool.requires.unmet_by(authority) {
                None => Ok(tool),
                Some((reason, entry)) => {
                    Err(tool.denial(reason, format!("the caller lacks `{entry}`")))
                }
            },
            Some(Found::Withheld(withheld)) => {
                Err(self.denial(route, name, DenialReason::Withheld, &withheld.reason.to_string()))
            }
            None => {
                Err(self.denial(route, name, DenialReason::UnknownTool, "no tool has this name"))
            }
        }
    }

    /// Of whatever is called `name`, if anything is.
    pub fn denial(&self, route: Route, name: &str, reason: DenialReason, detail: &str) -> Denial {
        const NAME_BYTES_MAX: usize = 256;
        if let Some(found) = self.find(route, name) {
            return Denial::new(reason, detail.into(), found.name(), Some(found.path()));
        }
        // The chain cannot be erased, so it takes a caller's words only if they are a mere name.
        let is_plain = |c: char| c.is_ascii_alphanumeric() || "_-./:".contains(c);
        let is_path = name.starts_with('/') || name.contains(":/") || name.matches('/').count() > 1;
        let is_name =
            (1..=NAME_BYTES_MAX).contains(&name.len()) && name.chars().all(is_plain) && !is_path;
        if name == Call::NO_TOOL || is_name && self.secrets.is_free_of_any(name) {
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

    /// A caller who `searches` is listed only the tools that find and call the others.
    pub fn listed_for<'a>(
        &'a self,
        authority: &'a Authority,
        searches: bool,
    ) -> impl Iterator<Item = &'a Arc<Tool>> {
        let can_write = || self.permitted_for(authority).any(|tool| tool.is_write);
        let tools = if searches { &self.for_search } else { &self.published };
        tools.iter().filter(move |tool| {
            tool.is_listed_for(authority) && !(searches && tool.is_write && !can_write())
        })
    }

    /// How many tools `authority` could use if it also had the permission to write.
    pub fn writes_hidden_from(&self, authority: &Authority) -> usize {
        let lacking = self.published.iter().filter_map(|tool| tool.requires.unmet_by(authority));
        lacking.filter(|(reason, _)| *reason == DenialReason::WriteNotPermitted).count()
    }
}

impl Route {
    /// `/connect/mcp` turns away a token that holds no permission for any tool.
    pub(crate) fn admit(self, authority: &Authority) -> Result<(), Error> {
        match self {
            Self::Connect if !authority.concerns(Permission::CallTools.entry()) => {
                Err(Error::Unauthenticated)
            }
            _ => Ok(()),
        }
    }
}
