//! A member links an account of their own to a personal connection, or takes it away.

use std::sync::Arc;

use api::Needs;
use api::credentials::{ListPersonalAccounts, PersonalAccount, Unlink};
use catalog::Connection;
use connectors::oauth::Grant;
use documents::{Destination, Document};
use model::signals::Finding;
use model::{Error, Permission, PrincipalId, ResourceId, ToolPath, random_secret};

use super::Next;
use super::linking::{Pending, gone};
use crate::change::Edit;
use crate::{Answered, Cleared, Handle, Requester};

/// What a member must hold to link an account.
pub const TO_LINK: Needs = Needs::PartOf(Permission::CallTools);

pub(super) fn not_yours() -> Error {
    Error::Forbidden("this link is for somebody else; sign in as them, or ask for your own".into())
}

impl Cleared {
    /// Those at which this caller may use some tool.
    fn personal_connections(&self) -> impl Iterator<Item = &Arc<Connection>> {
        self.catalog().connections.values().filter(|one| {
            let tools = ToolPath::to_call_all_of(one.key());
            one.spec.personal.is_some() && self.authority().concerns(&tools)
        })
    }

    pub(super) async fn link(
        &self,
        uid: ResourceId,
        destination: Destination,
        grant: Option<Grant>,
        tried: Finding,
    ) -> Result<Next, Error> {
        let key = self.catalog().select(&uid)?.key().to_owned();
        let change = self.change(move |caller, node| {
            let connection = caller.personal_connections().find(|one| one.resource.uid == uid);
            let is_unmoved = |one: &&Arc<Connection>| {
                one.upstream.destination.backend.url() == destination.backend.url()
            };
            let connection = connection.filter(is_unmoved).ok_or_else(gone)?;
            let member = &caller.identity.member.id;
            let spec =
                connection.link_for(member, caller.workspace.link_page(connection.key(), member));
            let edit = Edit::replace(&Document::link(&spec, &destination), caller.catalog(), node);
            Ok(vec![edit.renewed(grant.as_ref(), node)])
        });
        change.await?;
        Ok(self.connected(&key, "setup", tried))
    }
}

impl Handle for ListPersonalAccounts {
    async fn handle(self, caller: Cleared) -> Answered<Self> {
        let principal = &caller.identity.member.id;
        let linked = |key: &str| caller.catalog().link(key, principal);
        let account = |connection: &Arc<Connection>| PersonalAccount {
            connection: connection.key().into(),
            label: connection.upstream.label().into(),
            is_valid: linked(connection.key()).map(|link| !link.upstream.is_dead),
            link: caller.workspace.link_page(connection.key(), principal),
        };
        Ok(caller.personal_connections().map(account).collect())
    }
}

impl Handle for Unlink {
    async fn handle(self, caller: Cleared) -> Answered<Self> {
        if !caller.identity.token.purpose.is_in_person() {
            return Err(Error::Forbidden(
                "only its owner, signed in, can unlink an account".into(),
            ));
        }
        let (amendment, caller) = caller.amend().await?;
        let link = caller.catalog().link(&self.connection, &caller.identity.member.id);
        let link = link.ok_or_else(|| Error::NotFound("you have linked no such account".into()))?;
        amendment.discard(std::slice::from_ref(&link.resource.uid)).await
    }
}

impl Requester {
    /// Gives the secret of the form at which `principal`, who must be the caller, links an account.
    pub async fn begin_personal(
        &self,
        key: &str,
        principal: &PrincipalId,
    ) -> Result<String, Error> {
        let caller = self.clone().cleared_for(TO_LINK)?;
        if caller.identity.member.id != *principal {
            return Err(not_yours());
        }
        let connection = caller.personal_connections().find(|one| one.key() == key);
        let unknown =
            || Error::NotFound("there is no such personal connection that you may use".into());
        let (secret, uid) = (random_secret(), connection.ok_or_else(unknown)?.resource.uid.clone());
        caller.issue_link(&secret, Pending::Personal(uid), None).await?;
        Ok(secret)
    }
}
