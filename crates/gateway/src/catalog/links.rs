//! Members' own accounts at personal connections.

use std::collections::HashMap;
use std::sync::Arc;

use model::resources::LinkSpec;
use model::resources::{Kind, secret_of, spec_of};
use receipts::{Digest, FailureReason};
use serde_json::json;
use store::Resource;
use vault::Vault;

use super::{Catalog, Connection, Connections};
use crate::access::{Principal, is_person};
use crate::dispatch::Remedy;
use crate::sources::Upstream;
use crate::workspace::{Snapshot, Workspace};
use crate::{Error, Failure};

pub struct Link {
    pub resource: Resource,
    principal: String,
    /// Connects when its member first calls.
    pub upstream: Arc<Upstream>,
}

impl Connection {
    pub fn link_for(&self, principal: &str, workspace: &Workspace) -> LinkSpec {
        let key = self.key();
        let page = workspace.node.console(workspace.id(), &format!("link/{key}/{principal}"));
        LinkSpec { connection: key.into(), principal: principal.into(), place: self.place(), page }
    }
}

impl Connection {
    fn place(&self) -> Digest {
        let place = self.upstream.destination.personal(None);
        let endpoint = place.client().map(|client| (&client.token_url, &client.id));
        Digest::of(json!([self.resource.uid, place.backend.url(), endpoint]).to_string())
    }
}

impl Link {
    /// Leaves out those whose connection is gone, shared or leads elsewhere by now.
    pub fn among(
        resources: &[Resource],
        connections: &Connections,
        earlier: Option<&HashMap<String, Arc<Self>>>,
        vault: &Vault,
    ) -> Result<HashMap<String, Arc<Self>>, Error> {
        let mut links = HashMap::new();
        for resource in Kind::Link.among(resources) {
            let LinkSpec { connection, principal, place, page } = spec_of(resource)?;
            let is_fit =
                |one: &&Arc<Connection>| one.spec.personal.is_some() && one.place() == place;
            let Some(connection) = connections.get(&connection).filter(is_fit) else { continue };
            let known = earlier.and_then(|links| links.get(&resource.id));
            let link = match known.filter(|link| link.resource == *resource) {
                Some(same) => same.clone(),
                None => {
                    let (own, mending) =
                        (secret_of(resource, vault)?, format!("Link it again at {page}"));
                    let upstream =
                        connection.upstream.for_link(resource, &connection.spec, own, mending);
                    Arc::new(Self {
                        resource: resource.clone(),
                        principal,
                        upstream: upstream.into(),
                    })
                }
            };
            links.insert(resource.id.clone(), link);
        }
        Ok(links)
    }
}

impl Catalog {
    pub fn link(&self, connection: &str, principal: &str) -> Option<&Arc<Link>> {
        self.links.get(&LinkSpec::id_of(connection, principal))
    }

    /// What `principal` calls through. At a personal connection that is never `shared`.
    pub fn upstream_for<'a>(
        &'a self,
        shared: &'a Arc<Upstream>,
        principal: &Principal,
        workspace: &Arc<Workspace>,
    ) -> Result<&'a Arc<Upstream>, Failure> {
        let (connection, id) = (&self.connections[&shared.key], &principal.caller.id);
        if connection.spec.personal.is_none() {
            return Ok(shared);
        }
        if let Some(link) = self.link(&shared.key, id) {
            link.upstream.start(workspace);
            return Ok(&link.upstream);
        }
        let advice = match is_person(id) {
            true => format!(
                "They can link it at {} and then retry",
                connection.link_for(id, workspace).page
            ),
            false => "A service account has none; sign in as a person".into(),
        };
        let cause = format!("{} is used with the caller's own account. {advice}", shared.label());
        Err(Failure {
            remedy: Some(Remedy::Reconnect),
            ..Failure::own(FailureReason::NotDispatched, cause)
        })
    }
}

impl Snapshot {
    /// The `uid` of each link that has lost its connection or its member.
    pub fn stray_links(&self) -> Vec<String> {
        let is_stray = |resource: &&Resource| {
            let link = self.catalog.links.get(&resource.id);
            link.is_none_or(|link| self.member(&link.principal).is_none())
        };
        Kind::Link
            .among(&self.catalog.resources)
            .filter(is_stray)
            .map(|one| one.uid.clone())
            .collect()
    }
}
