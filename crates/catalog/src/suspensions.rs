//! Which calls a suspension stops.

use documents::Suspended;
use model::Signal;
use model::signals::Severity::Warning;

use crate::{Catalog, Principal, Tool};

impl Catalog {
    /// What stops this caller, or its call of `tool`.
    pub fn suspension_of(&self, principal: &Principal, tool: Option<&Tool>) -> Option<&Suspended> {
        // A component is not begun only to be stopped halfway.
        let reaches = |key: &str| {
            let mut tools = tool
                .into_iter()
                .flat_map(|tool| self.callees(tool).map(|one| &**one).chain([tool]));
            tools.any(|tool| tool.path.connection() == Some(key))
        };
        self.suspensions.iter().map(|one| &one.what).find(|what| match what {
            Suspended::Principal(name) => {
                *name == principal.caller.name || principal.sponsors.contains(name)
            }
            Suspended::Connection(key) => reaches(key),
            Suspended::Writes => tool.is_some_and(|tool| tool.is_write),
        })
    }

    pub fn is_suspended(&self, what: &Suspended) -> bool {
        self.suspensions.iter().any(|one| one.what == *what)
    }

    pub(crate) fn suspension_signals(&self) -> Vec<Signal> {
        let signals = self.suspensions.iter().map(|one| {
            Signal::new(
                &format!("suspensions/{}", one.what.id()),
                (Warning, "SUSPENDED"),
                "{by} has suspended {what}; `counterfoil resume` ends that.",
                [("by", one.by.clone().into()), ("what", one.what.to_string().into())],
            )
        });
        signals.collect()
    }
}
