//! Showing connections, and changing their policy.

use std::collections::BTreeSet;
use std::sync::Arc;

use connectors::github::Repository;
use jiff::Timestamp;
use model::resources::{self, Allow, Backend};
use receipts::Digest;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::calls::access;
use super::{Cleared, Inspector, Manager};
use crate::admin::{Edit, owned_elsewhere};
use crate::catalog::{Connection, Reason, Status};
use crate::{Error, Failure, Session};

const ACTIONS_MAX: usize = 200;
const ACTION_CHARS_MAX: usize = 256;
const REPOSITORIES_MAX: usize = 1000;
const REPOSITORY_ID_CHARS_MAX: usize = 64;

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Actions {
    #[serde(default)]
    #[schemars(with = "Vec<String>")]
    pub enabled_actions: Value,
    /// The `digest` of the allowlist as it was shown. Saving fails if that has changed.
    pub expect: Option<String>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Selection {
    /// `all` or `selected`.
    #[schemars(with = "String")]
    pub mode: Value,
    #[schemars(with = "Vec<String>")]
    pub repository_ids: Value,
}

fn bounded_names(list: &Value, count: usize, chars: usize) -> Option<BTreeSet<String>> {
    let names = Vec::<String>::deserialize(list).ok().filter(|names| names.len() <= count)?;
    names.iter().all(|name| name.chars().count() <= chars).then(|| names.into_iter().collect())
}

impl Connection {
    pub(super) fn summary(&self) -> Value {
        let (id, provider, name) = (&self.resource.uid, self.provider(), self.name());
        json!({ "id": id, "provider": provider, "name": name, "status": self.status() })
    }

    fn has_repositories(&self) -> bool {
        !self.is_imported()
            && self.upstream.manifest.as_ref().is_some_and(|one| one.repository_policy)
    }

    pub(super) fn is_imported(&self) -> bool {
        self.spec.imported.is_some()
    }

    fn kind(&self) -> &str {
        let is_nango = matches!(self.upstream.destination.backend, Backend::Nango(_));
        self.spec.imported.as_deref().unwrap_or(if is_nango { "nango-reference" } else { "vault" })
    }

    pub(super) fn details(&self, workspace: &str) -> Value {
        let resource = &self.resource;
        json!({
            "id": resource.uid,
            "key": self.key(),
            "organizationId": store::DEFAULT_ORGANIZATION,
            "workspaceId": workspace,
            "provider": self.provider(),
            "name": self.name(),
            "kind": self.kind(),
            "status": self.status(),
            "fromFile": resource.from_file,
            "personal": self.spec.personal.is_some(),
            "hasRepositories": self.has_repositories(),
            "expiresAt": self.spec.expires_at,
            "lastValidatedAt": resource.verdict.map(|verdict| verdict.at),
            "createdAt": resource.created_at,
            "updatedAt": resource.updated_at,
        })
    }

    pub(super) fn offered(&self) -> impl Iterator<Item = &mcp::tool::Definition> {
        self.stored().iter().filter_map(|tool| tool.offered.as_ref())
    }

    fn actions(&self) -> Value {
        let actions = self.stored().iter().zip(&self.tools).filter_map(|(stored, found)| {
            let offered = stored.offered.as_ref()?;
            let withheld = found.reason().filter(|reason| **reason != Reason::NotAllowed);
            Some(json!({
                "name": stored.name,
                "description": offered.json()["description"].as_str().unwrap_or_default(),
                "access": access(self.is_write(stored.pinned.as_ref().unwrap_or(offered))),
                "enabled": self.spec.allow.admits(stored) && stored.pinned.is_some(),
                "withheld": withheld.map(Reason::to_string),
            }))
        });
        let version = if matches!(self.spec.allow, Allow::Named(_)) { 2 } else { 1 };
        let (digest, actions) = (self.digest_of_actions(), Value::from_iter(actions));
        json!({ "version": version, "digest": digest, "actions": actions })
    }

    /// Of all that saving an allowlist acts on: what is allowed, and what would be pinned.
    fn digest_of_actions(&self) -> String {
        Digest::of(json!([self.resource.uid, self.spec.allow, self.stored()]).to_string()).short(16)
    }

    fn selection(&self, (found, is_truncated): (Vec<Repository>, bool)) -> Value {
        let selected = self.spec.repositories.as_ref();
        let id_of = |one: &Repository| {
            let listed =
                found.iter().find(|other| other.full_name.eq_ignore_ascii_case(&one.full_name));
            one.id.clone().or_else(|| listed?.id.clone())
        };
        json!({
            "mode": if selected.is_some() { "selected" } else { "all" },
            "repositoryIds": Value::from_iter(selected.into_iter().flatten().filter_map(id_of)),
            "repositories": found,
            "truncated": is_truncated,
        })
    }
}

impl Cleared {
    async fn repositories(
        &self,
        connection: &Connection,
    ) -> Result<(Vec<Repository>, bool), Error> {
        if !connection.has_repositories() {
            return Err(Error::Invalid("only a GitHub connection has a repository policy".into()));
        }
        connection.require_valid()?;
        let Session { identity, workspace, .. } = &self.session;
        let upstream = self.catalog().upstream_for(&connection.upstream, identity, workspace)?;
        let listing = async { upstream.provider().await?.repositories().await };
        let listed: Result<Result<_, Failure>, _> =
            tokio::time::timeout(self.gateway.limits().call, listing).await;
        Ok(listed
            .map_err(|_| Error::Provider("GitHub did not answer in time (limits.call)".into()))??)
    }

    /// Changes one connection that the API made, and gives it as it is afterwards.
    async fn amend(
        &self,
        id: &str,
        plan: impl Fn(&Connection) -> Result<Edit, Error> + Send + Sync + 'static,
    ) -> Result<Option<Arc<Connection>>, Error> {
        let (cleared, uid) = (self.clone(), self.editable(id)?.resource.uid.clone());
        let selector = uid.clone();
        let change = self.session.change(move |session, _| {
            cleared.holds_for(session)?;
            Ok(vec![plan(session.snapshot.catalog.select(&selector)?)?])
        });
        change.await?;
        Ok(self.session.workspace.snapshot().catalog.select(&uid).ok().cloned())
    }

    fn editable(&self, id: &str) -> Result<&Arc<Connection>, Error> {
        let connection = self.catalog().select(id)?;
        if connection.resource.from_file {
            Err(owned_elsewhere(&connection.resource))
        } else {
            Ok(connection)
        }
    }
}

impl Inspector {
    pub async fn connections(&self) -> Result<Value, Error> {
        let workspace = &self.0.session.workspace;
        self.0.gateway.catch_up_with_nango(workspace).await;
        let snapshot = workspace.snapshot();
        let all = snapshot.catalog.connections.values().map(|one| one.details(workspace.id()));
        Ok(json!({ "connections": Value::from_iter(all) }))
    }

    fn valid(&self) -> impl Iterator<Item = &Arc<Connection>> {
        self.0.catalog().connections.values().filter(|one| one.status() == Status::Valid)
    }

    pub fn usable_connections(&self) -> Value {
        let managed = self.valid().filter(|one| !one.is_imported());
        json!({ "connections": Value::from_iter(managed.map(|one| one.summary())) })
    }

    pub fn capabilities(&self) -> Value {
        let capabilities = serde_json::Map::from_iter(self.valid().map(|one| {
            let (provider, name) = (one.provider(), one.name());
            let key =
                if name == "default" { provider.into() } else { format!("{provider}.{name}") };
            let is_bundle = matches!(one.upstream.destination.backend, Backend::Bundle(_));
            let mut capability = json!({
                "command": if provider == "github" { "gh" } else { provider },
                "provider": provider,
                "source": one.kind(),
                "transport": if is_bundle { "credential" } else { "gateway" },
                "status": one.status(),
                "connectionId": one.resource.uid,
                "name": name,
                "metadata": {},
                "discoveredAt": Timestamp::now(),
            });
            if let Some(expiry) = one.spec.expires_at {
                capability["expiresAt"] = json!(expiry);
            }
            (key, capability)
        }));
        let status = if capabilities.is_empty() { "offline" } else { "online" };
        json!({ "status": status, "capabilities": capabilities })
    }

    pub fn actions(&self, id: &str) -> Result<Value, Error> {
        Ok(self.0.catalog().select(id)?.actions())
    }

    pub async fn repositories(&self, id: &str) -> Result<Value, Error> {
        let connection = self.0.catalog().select(id)?;
        Ok(connection.selection(self.0.repositories(connection).await?))
    }
}

impl Manager {
    pub async fn delete_connection(&self, id: &str) -> Result<Value, Error> {
        if let Backend::Nango(reference) = &self.0.editable(id)?.upstream.destination.backend {
            let node = &self.0.gateway.node;
            let deleted = node.in_time(node.nango()?.delete(reference));
            deleted.await.map_err(|error| Error::Undeleted(error.to_string()))?;
        }
        self.0.amend(id, |connection| Ok(Edit::delete(&connection.resource))).await?;
        Ok(json!({ "deleted": true }))
    }

    /// Naming a tool here reviews it, as naming it in the file does.
    pub async fn save_actions(&self, id: &str, actions: Actions) -> Result<Value, Error> {
        let names = bounded_names(&actions.enabled_actions, ACTIONS_MAX, ACTION_CHARS_MAX)
            .ok_or_else(|| {
                Error::Invalid("enabledActions must be an array of action names".into())
            })?;
        let saved = self.0.amend(id, move |connection| {
            if actions.expect.as_ref().is_some_and(|seen| *seen != connection.digest_of_actions()) {
                return Err(Error::Outdated(format!(
                    "the tools of `{}`, or which are allowed, have changed since they were shown; \
                    look at them again",
                    connection.key()
                )));
            }
            let offered = Vec::from_iter(connection.offered().cloned());
            if let Some(name) =
                names.iter().find(|name| offered.iter().all(|tool| tool.name() != *name))
            {
                return Err(Error::Invalid(format!(
                    "integration action '{name}' is not available"
                )));
            }
            let spec = resources::Connection {
                allow: Allow::Named(names.clone()),
                ..connection.spec.clone()
            };
            let listing = connection.listing.as_deref().filter(|_| !connection.has_fixed_tools());
            let listing = listing.map(|stored| spec.allow.merge(Some(stored), &offered));
            Ok(Edit { listing, ..Edit::amend(&connection.resource, &spec) })
        });
        Ok(saved.await?.map(|connection| connection.actions()).unwrap_or_default())
    }

    pub async fn save_repositories(&self, id: &str, selection: Selection) -> Result<Value, Error> {
        let Selection { mode, repository_ids } = selection;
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
        let found = self.0.repositories(self.0.editable(id)?).await?;
        let named = |id: &String| found.0.iter().find(|one| one.id.as_ref() == Some(id)).cloned();
        let repositories =
            ids.map(|ids| ids.iter().map(named).collect::<Option<Vec<_>>>().ok_or_else(invalid));
        let repositories = repositories.transpose()?;
        let saved = self.0.amend(id, move |connection| {
            let spec = resources::Connection {
                repositories: repositories.clone(),
                ..connection.spec.clone()
            };
            Ok(Edit::amend(&connection.resource, &spec))
        });
        Ok(saved.await?.map(|connection| connection.selection(found)).unwrap_or_default())
    }
}
