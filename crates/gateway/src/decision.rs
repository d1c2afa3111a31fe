//! Whether a caller may use a tool. Listing, calling and `explain` all ask here.

use std::sync::Arc;

use authority::{Authority, Entry};
use receipts::DenialReason;

use crate::catalog::{Catalog, Found, Tool};
use crate::{Error, Route};

/// The true reason, which goes into the receipt and never to the caller.
pub struct Denial {
    pub reason: DenialReason,
    pub detail: String,
    /// The tool's name on `/mcp`, or the name asked for.
    pub tool: String,
    pub path: Option<String>,
}

impl Tool {
    /// The first permission that `authority` lacks for this tool.
    fn lacking(&self, authority: &Authority) -> Option<(DenialReason, &Entry)> {
        if let Some(data) = self.reads.as_ref().filter(|data| !authority.concerns(data)) {
            return Some((DenialReason::NotPermitted, data));
        }
        self.requires
            .iter()
            .find(|(_, entry)| !authority.allows(entry))
            .map(|(reason, entry)| (*reason, entry))
    }

    /// Not while its upstream is down.
    pub fn is_listed_for(&self, authority: &Authority) -> bool {
        self.lacking(authority).is_none() && self.source.outage().is_none()
    }

    pub fn denial(&self, reason: DenialReason, detail: String) -> Denial {
        Denial { reason, detail, tool: self.name.clone(), path: Some(self.path.clone()) }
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
            Some(Found::Published(tool)) => match tool.lacking(authority) {
                None => Ok(tool),
                Some((reason, entry)) => {
                    Err(tool.denial(reason, format!("the caller lacks `{entry}`")))
                }
            },
            Some(Found::Withheld(withheld)) => Err(Denial {
                reason: DenialReason::Withheld,
                detail: withheld.reason.to_string(),
                tool: withheld.name.clone(),
                path: Some(withheld.path.clone()),
            }),
            None => Err(Denial {
                reason: DenialReason::UnknownTool,
                detail: "no tool has this name".into(),
                tool: name.into(),
                path: None,
            }),
        }
    }

    pub fn permitted_for<'a>(
        &'a self,
        authority: &'a Authority,
    ) -> impl Iterator<Item = &'a Arc<Tool>> {
        self.published.iter().filter(|tool| tool.lacking(authority).is_none())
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
        let lacking = self.published.iter().filter_map(|tool| tool.lacking(authority));
        lacking.filter(|(reason, _)| *reason == DenialReason::WriteNotPermitted).count()
    }
}

impl Route {
    /// `/connect/mcp` turns away a token that holds no permission for any tool.
    pub(crate) fn admit(self, authority: &Authority) -> Result<(), Error> {
        match self {
            Self::Connect if !authority.concerns(&Entry::of("mcp/tools:call")) => {
                Err(Error::Unauthenticated)
            }
            _ => Ok(()),
        }
    }
}
