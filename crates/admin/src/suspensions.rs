//! Suspending and resuming.

use api::NoContent;
use api::governing::{ListSuspensions, Resume, Suspend};
use documents::{Document, Suspended, Suspension};
use jiff::Timestamp;
use model::{Error, Kind, OPERATOR, new_id, no_such};
use receipts::Change;
use serde_json::Value;

use crate::{Answered, Cleared, Handle};

impl Cleared {
    /// Nobody can shut out those who could let them in again.
    fn require_to_suspend(&self, what: &Suspended) -> Result<(), Error> {
        let (catalog, own) = (self.catalog(), &self.identity.member);
        let members = || self.snapshot.holders.members();
        match what {
            Suspended::Connection(key) if !catalog.connections.contains_key(key) => {
                Err(Error::NotFound(no_such(
                    "connection",
                    key,
                    catalog.connections.keys().map(String::as_str),
                )))
            }
            Suspended::Principal(name) if *name == own.name || name == OPERATOR => {
                Err(Error::Invalid("neither you nor the operator can be suspended".into()))
            }
            Suspended::Principal(name) => {
                let workloads = catalog.workloads.iter().map(|one| &*one.name);
                let known =
                    Vec::from_iter(members().map(|one| &*one.name).chain(workloads)).into_iter();
                if known.clone().all(|one| one != name) {
                    return Err(Error::NotFound(no_such("principal", name, known)));
                }
                let is_above = members().any(|one| one.name == *name && one.rank < own.rank);
                if is_above {
                    Err(Error::Forbidden("only an owner suspends an owner".into()))
                } else {
                    Ok(())
                }
            }
            _ => Ok(()),
        }
    }
}

impl Handle for ListSuspensions {
    async fn handle(self, caller: Cleared) -> Answered<Self> {
        Ok(caller.catalog().suspensions.clone())
    }
}

impl Handle for Suspend {
    async fn handle(self, caller: Cleared) -> Answered<Self> {
        let (mut amendment, caller) = caller.amend().await?;
        caller.require_to_suspend(&self.what)?;
        if !caller.catalog().is_suspended(&self.what) {
            let receipt = Change::new("access.suspended", &self.what.id(), Value::Null);
            let by = caller.identity.member.name.clone();
            let document =
                Document::suspension(&Suspension { what: self.what, by, at: Timestamp::now() });
            let resource =
                document.to_resource(new_id("res").into(), false, &caller.workspace.node.vault);
            amendment.put_resource(&resource).await?;
            amendment.commit([receipt]).await?;
        }
        Ok(NoContent)
    }
}

impl Handle for Resume {
    async fn handle(self, caller: Cleared) -> Answered<Self> {
        let (mut amendment, caller) = caller.amend().await?;
        let (id, unknown) =
            (self.what.id(), || Error::NotFound(format!("nobody has suspended {}", self.what)));
        let resource = caller.catalog().resource(Kind::Suspension, &id).ok_or_else(unknown)?;
        amendment.delete_resource(&resource.uid).await?;
        amendment.commit([Change::new("access.resumed", &id, Value::Null)]).await.map(|_| NoContent)
    }
}
