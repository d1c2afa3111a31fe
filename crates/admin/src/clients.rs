//! A person's clients, browsers and terminals, in all their workspaces.

use std::sync::Arc;

use api::tokens::{EndOwnClient, ListOwnClients, OwnClient, TokenInfo};
use catalog::Identity;
use model::{Error, PrincipalId, Purpose};
use receipts::Change;
use runtime::{Snapshot, Workspace};
use serde_json::json;

use crate::tokens::info_of;
use crate::{Answered, Cleared, Handle};

/// A consent stands for its access tokens, and a browser's token in the default
/// workspace for its others.
pub(crate) fn clients_in<'a>(
    workspace: &'a Workspace,
    snapshot: &'a Snapshot,
    person: &'a PrincipalId,
) -> impl Iterator<Item = &'a Identity> {
    snapshot.access.oldest_first().filter(|one| match one.token.purpose {
        Purpose::Access => false,
        Purpose::Browser if !workspace.is_default() => false,
        _ => one.is_of(person),
    })
}

impl Cleared {
    /// Each workspace of `principal`, with its name and as it now is.
    pub(crate) async fn places_of(
        &self,
        principal: &PrincipalId,
    ) -> Result<Vec<(String, Arc<Workspace>, Arc<Snapshot>)>, Error> {
        let mut places = Vec::new();
        for row in self.store().workspaces_of(principal).await? {
            if let Some(workspace) = self.gateway().workspace(&row.id).await? {
                let snapshot = workspace.current().await?;
                places.push((row.name, workspace, snapshot));
            }
        }
        Ok(places)
    }
}

impl Handle for ListOwnClients {
    async fn handle(self, caller: Cleared) -> Answered<Self> {
        caller.require_in_person()?;
        let (person, mut clients) = (&caller.identity.member.id, Vec::new());
        for (name, workspace, snapshot) in caller.places_of(person).await? {
            let uses = workspace.node.uses.last_in(&workspace.ledger).await?;
            clients.extend(clients_in(&workspace, &snapshot, person).map(|one| {
                let last_used_at = uses.get(&one.token.id).copied();
                let token = TokenInfo { last_used_at, ..info_of(one, &snapshot) };
                OwnClient { workspace: name.clone(), token }
            }));
        }
        Ok(clients)
    }
}

impl Handle for EndOwnClient {
    async fn handle(self, caller: Cleared) -> Answered<Self> {
        caller.require_in_person()?;
        let person = &caller.identity.member.id;
        for (_, workspace, snapshot) in caller.places_of(person).await? {
            if clients_in(&workspace, &snapshot, person).any(|one| one.token.id == self.id) {
                let mut amendment = caller.amend_in(&workspace).await?;
                let revoked = amendment.revoke_token(&self.id).await?;
                let receipt = Change::new("token.revoked", &self.id, json!({ "ids": revoked }));
                return amendment.commit([receipt]).await.map(|_| revoked);
            }
        }
        Err(Error::NotFound("you have no such client; it may have ended already".into()))
    }
}
