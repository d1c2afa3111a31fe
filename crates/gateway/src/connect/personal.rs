//! A member links an account of their own to a personal connection, or takes it away.

use std::sync::Arc;

use connectors::oauth::Grant;
use model::ToolPath;
use model::resources::{Destination, Document};
use serde::Serialize;

use super::linking::{Pending, gone};
use super::{Cleared, Executor, Next};
use crate::access::random_secret;
use crate::admin::Edit;
use crate::catalog::Connection;
use crate::{Error, Session};

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct PersonalAccount {
    pub connection: String,
    pub label: String,
    /// `None` if none is linked.
    pub is_valid: Option<bool>,
    /// Where this member, and nobody else, links it.
    pub link: String,
}

pub(super) fn not_yours() -> Error {
    Error::Forbidden("this link is for somebody else; sign in as them, or ask for your own".into())
}

impl Session {
    /// Those at which this caller may use some tool.
    fn personal_connections(&self) -> impl Iterator<Item = &Arc<Connection>> {
        self.snapshot.catalog.connections.values().filter(|one| {
            let tools = ToolPath::to_call_all_of(one.key());
            one.spec.personal.is_some() && self.identity.authority.concerns(&tools)
        })
    }

    pub fn personal_accounts(&self) -> Vec<PersonalAccount> {
        let principal = &self.identity.member.id;
        let account = |connection: &Arc<Connection>| PersonalAccount {
            connection: connection.key().into(),
            label: connection.upstream.label().into(),
            is_valid: self
                .snapshot
                .catalog
                .link(connection.key(), principal)
                .map(|link| !link.upstream.is_dead()),
            link: connection.link_for(principal, &self.workspace).page,
        };
        self.personal_connections().map(account).collect()
    }

    pub async fn unlink(&self, key: &str) -> Result<(), Error> {
        if !self.identity.token.purpose.is_in_person() {
            return Err(Error::Forbidden(
                "only its owner, signed in, can unlink an account".into(),
            ));
        }
        let link = self.snapshot.catalog.link(key, &self.identity.member.id);
        let link = link.ok_or_else(|| Error::NotFound("you have linked no such account".into()))?;
        self.workspace.delete(self.actor(), vec![link.resource.uid.clone()]).await
    }
}

impl Executor {
    /// Gives the secret of the form at which `principal`, who must be the caller, links an account.
    pub async fn begin_personal(&self, key: &str, principal: &str) -> Result<String, Error> {
        let session = &self.0.session;
        if session.identity.member.id != principal {
            return Err(not_yours());
        }
        let connection = session.personal_connections().find(|one| one.key() == key);
        let unknown =
            || Error::NotFound("there is no such personal connection that you may use".into());
        let (secret, uid) = (random_secret(), connection.ok_or_else(unknown)?.resource.uid.clone());
        self.0.issue_link(&secret, Pending::Personal(uid), None).await?;
        Ok(secret)
    }
}

impl Cleared {
    pub(super) async fn link(
        &self,
        uid: String,
        destination: Destination,
        grant: Option<Grant>,
    ) -> Result<Next, Error> {
        let key = self.catalog().select(&uid)?.key().to_owned();
        let change = self.session.change(move |session, node| {
            let connection = session.personal_connections().find(|one| one.resource.uid == uid);
            let is_unmoved = |one: &&Arc<Connection>| {
                one.upstream.destination.backend.url() == destination.backend.url()
            };
            let connection = connection.filter(is_unmoved).ok_or_else(gone)?;
            let spec = connection.link_for(&session.identity.member.id, &session.workspace);
            let edit = Edit::replace(
                &Document::link(&spec, &destination),
                &session.snapshot.catalog,
                node,
            );
            Ok(vec![edit.renewed(grant.as_ref(), node)])
        });
        change.await?;
        Ok(self.connected(&key, "setup"))
    }
}
