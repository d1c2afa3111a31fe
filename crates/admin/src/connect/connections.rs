//! Showing connections, and changing their policy.

use std::collections::BTreeSet;
use std::sync::Arc;

use api::connections::{
    Capabilities, ConnectionList, DeleteConnection, DeletedConnection, GetAllowlist,
    GetCapabilities, GetRepositories, ListConnections, ListUsableConnections, ReplaceDocument,
    SaveAllowlist, SaveRepositories, Selection,
};
use catalog::Connection;
use connectors::github::Repository;
use documents::{Allow, Backend, ConnectionSpec, Document};
use indexmap::IndexMap;
use model::{Error, ResourceId};
use serde::Deserialize;
use serde_json::Value;
use tokio::time::timeout;

use super::offers::Blueprint;
use super::showing::{
    allowlist_digest, allowlist_of, capability_of, details_of, has_repositories, is_valid,
    policy_of, require_valid, summary_of,
};
use crate::change::{Edit, owned_elsewhere};
use crate::{Answered, Cleared, Handle};

const ACTIONS_MAX: usize = 50_000;
const ACTION_CHARS_MAX: usize = 256;
const REPOSITORIES_MAX: usize = 1000;
const REPOSITORY_ID_CHARS_MAX: usize = 64;

fn bounded_names(list: &Value, count: usize, chars: usize) -> Option<BTreeSet<String>> {
    let names = Vec::<String>::deserialize(list).ok().filter(|names| names.len() <= count)?;
    names.iter().all(|name| name.chars().count() <= chars).then(|| names.into_iter().collect())
}

impl Cleared {
    async fn repositories(
        &self,
        connection: &Connection,
    ) -> Result<(Vec<Repository>, bool), Error> {
        if !has_repositories(connection) {
            return Err(Error::Invalid("only a GitHub connection has a repository policy".into()));
        }
        require_valid(connection)?;
        let upstream =
            self.workspace.upstream_for(&self.snapshot, &connection.upstream, &self.identity.id)?;
        let listing = async { upstream.provider().await?.repositories().await };
        let late = |_| Error::Provider("GitHub did not answer in time (limits.call)".into());
        Ok(timeout(self.gateway().limits().call, listing).await.map_err(late)??)
    }

    /// Changes one connection that the API made, and gives its `uid`.
    async fn edit_connection(
        &self,
        id: &str,
        plan: impl Fn(&Connection) -> Result<Edit, Error> + Send + Sync + 'static,
    ) -> Result<ResourceId, Error> {
        let uid = self.editable(id)?.resource.uid.clone();
        let selector = uid.clone();
        self.change(move |caller, _| Ok(vec![plan(caller.catalog().select(&selector)?)?])).await?;
        Ok(uid)
    }

    fn editable(&self, id: &str) -> Result<&Arc<Connection>, Error> {
        let connection = self.catalog().select(id)?;
        let resource = &connection.resource;
        if resource.from_file { Err(owned_elsewhere(resource)) } else { Ok(connection) }
    }
}

impl Handle for ListConnections {
    async fn handle(self, caller: Cleared) -> Answered<Self> {
        caller.administration().catch_up_with_nango(&caller.workspace).await;
        let snapshot = caller.workspace.snapshot();
        let all =
            snapshot.catalog.connections.values().map(|one| details_of(one, caller.workspace.id()));
        Ok(ConnectionList { connections: all.collect() }.into())
    }
}

impl Handle for ListUsableConnections {
    async fn handle(self, caller: Cleared) -> Answered<Self> {
        let all = caller.catalog().connections.values();
        let usable = all.filter(|one| is_valid(one) && !one.is_imported());
        Ok(ConnectionList { connections: usable.map(|one| summary_of(one)).collect() }.into())
    }
}

impl Handle for GetCapabilities {
    async fn handle(self, caller: Cleared) -> Answered<Self> {
        let valid = caller.catalog().connections.values().filter(|one| is_valid(one));
        let capabilities = IndexMap::from_iter(valid.map(|one| capability_of(one)));
        let status = if capabilities.is_empty() { "offline" } else { "online" }.into();
        Ok(Capabilities { status, capabilities }.into())
    }
}

impl Handle for GetAllowlist {
    async fn handle(self, caller: Cleared) -> Answered<Self> {
        Ok(allowlist_of(caller.catalog().select(&self.id)?).into())
    }
}

impl Handle for GetRepositories {
    async fn handle(self, caller: Cleared) -> Answered<Self> {
        let connection = caller.catalog().select(&self.id)?;
        Ok(policy_of(connection, caller.repositories(connection).await?).into())
    }
}

impl Handle for DeleteConnection {
    async fn handle(self, caller: Cleared) -> Answered<Self> {
        let Self { ref id } = self;
        if let Backend::Nango(reference) = &caller.editable(id)?.upstream.destination.backend {
            let deleted = caller.site().in_time(caller.site().nango()?.delete(reference));
            deleted.await.map_err(|error| Error::Undeleted(error.to_string()))?;
        }
        caller.edit_connection(id, |connection| Ok(Edit::delete(&connection.resource))).await?;
        Ok(DeletedConnection { deleted: true }.into())
    }
}

impl Handle for SaveAllowlist {
    async fn handle(self, caller: Cleared) -> Answered<Self> {
        let Self { ref id, actions } = self;
        let invalid = || Error::Invalid("enabledActions must be an array of action names".into());
        let names = bounded_names(&actions.enabled_actions, ACTIONS_MAX, ACTION_CHARS_MAX)
            .ok_or_else(invalid)?;
        let saved = caller.edit_connection(id, move |connection| {
            if actions.expect.as_ref().is_some_and(|seen| *seen != allowlist_digest(connection)) {
                return Err(Error::Outdated(format!(
                    "the tools of `{}`, or which are allowed, have changed since they were shown; \
                    look at them again",
                    connection.key()
                )));
            }
            let offered = BTreeSet::from_iter(connection.offered().map(|tool| tool.name()));
            if let Some(name) = names.iter().find(|name| !offered.contains(name.as_str())) {
                let fault = format!("integration action '{name}' is not available");
                return Err(Error::Invalid(fault));
            }
            let spec =
                ConnectionSpec { allow: Allow::Named(names.clone()), ..connection.spec.clone() };
            let listing = connection.listing.as_deref().filter(|_| !connection.has_fixed_tools());
            let mut listing = listing.map(<[_]>::to_vec);
            spec.pin(listing.as_deref_mut().unwrap_or_default());
            Ok(Edit { listing, ..Edit::amend(&connection.resource, &spec) })
        });
        let uid = saved.await?;
        Ok(allowlist_of(caller.workspace.snapshot().catalog.select(&uid)?).into())
    }
}

impl Handle for ReplaceDocument {
    async fn handle(self, caller: Cleared) -> Answered<Self> {
        let connection = caller.editable(&self.id)?.clone();
        let mut destination = connection.upstream.destination.clone();
        let (Backend::Api { base_url, document, .. }, "openapi") =
            (&mut destination.backend, connection.provider())
        else {
            return Err(Error::Invalid("this connection has no OpenAPI document".into()));
        };
        let at_its_address = Blueprint { base_url: Some(base_url.clone()), ..Blueprint::default() };
        let plan = caller.described(at_its_address, Some(self.new.openapi)).await?;
        if plan.offered.is_none() {
            let advice = "that document takes a credential to read; give its text";
            return Err(Error::Invalid(advice.into()));
        }
        *document = plan.document;
        let spec = ConnectionSpec { skipped: plan.spec.skipped, ..connection.spec.clone() };
        let new = Document::connection(connection.key(), &spec, &destination, plan.offered);
        let change = caller.change(move |caller, node| {
            let now = &caller.catalog().select(&connection.resource.uid)?.resource;
            if (&now.spec, &now.sealed) != (&connection.resource.spec, &connection.resource.sealed)
            {
                return Err(Error::Outdated(
                    "the connection has changed meanwhile; try again".into(),
                ));
            }
            let edit = Edit::put(&new, false, caller.catalog(), node)?;
            Ok(Vec::from_iter(edit.map(|edit| edit.keeping_credential_of(now))))
        });
        change.await?;
        caller.workspace.settle().await;
        Ok(allowlist_of(caller.workspace.snapshot().catalog.select(&self.id)?).into())
    }
}

impl Handle for SaveRepositories {
    async fn handle(self, caller: Cleared) -> Answered<Self> {
        let Self { ref id, selection: Selection { mode, repository_ids } } = self;
        let ids = bounded_names(&repository_ids, REPOSITORIES_MAX, REPOSITORY_ID_CHARS_MAX);
        let invalid = || {
            let fault = "mode and repositoryIds must describe a valid GitHub repository selection";
            Error::Invalid(fault.into())
        };
        let ids = match (mode.as_str(), ids) {
            (Some("all"), ids) if ids.is_some() || repository_ids.is_null() => None,
            (Some("selected"), Some(ids)) => Some(ids),
            _ => return Err(invalid()),
        };
        let found = caller.repositories(caller.editable(id)?).await?;
        let named = |id: &String| found.0.iter().find(|one| one.id.as_ref() == Some(id)).cloned();
        let repositories =
            ids.map(|ids| ids.iter().map(named).collect::<Option<Vec<_>>>().ok_or_else(invalid));
        let repositories = repositories.transpose()?;
        let saved = caller.edit_connection(id, move |connection| {
            let spec =
                ConnectionSpec { repositories: repositories.clone(), ..connection.spec.clone() };
            Ok(Edit::amend(&connection.resource, &spec))
        });
        let uid = saved.await?;
        Ok(policy_of(caller.workspace.snapshot().catalog.select(&uid)?, found).into())
    }
}
