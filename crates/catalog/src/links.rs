//! Members' own accounts at personal connections.

use std::collections::HashMap;
use std::sync::Arc;

use documents::{LinkSpec, UpstreamSpec};
use model::{Error, Kind, PrincipalId, Resource};
use receipts::Digest;
use serde_json::json;
use vault::Vault;

use super::{Catalog, Connection, Connections};

pub struct LinkedAccount {
    pub resource: Resource,
    pub principal: PrincipalId,
    pub upstream: Arc<UpstreamSpec>,
}

impl Connection {
    /// `page` is where the member links their account.
    pub fn link_for(&self, principal: &PrincipalId, page: String) -> LinkSpec {
        let (connection, principal) = (self.key().into(), principal.clone());
        LinkSpec { connection, principal, place: self.place(), page }
    }

    fn place(&self) -> Digest {
        let place = self.upstream.destination.personal(None);
        let endpoint = place.client().map(|client| (&client.token_url, &client.id));
        let command = self.upstream.destination.command();
        let url_or_variable =
            command.map_or(json!(place.backend.url()), |one| json!(one.key_variable));
        Digest::of(json!([self.resource.uid, url_or_variable, endpoint]).to_string())
    }
}

impl LinkedAccount {
    /// Leaves out those whose connection is gone, shared or leads elsewhere by now.
    pub fn among(
        resources: &[Resource],
        connections: &Connections,
        earlier: Option<&HashMap<String, Arc<Self>>>,
        vault: &Vault,
    ) -> Result<HashMap<String, Arc<Self>>, Error> {
        let mut links = HashMap::new();
        for resource in Kind::Link.among(resources) {
            let LinkSpec { connection, principal, place, page } = resource.spec()?;
            let is_fit =
                |one: &&Arc<Connection>| one.spec.personal.is_some() && one.place() == place;
            let Some(connection) = connections.get(&connection).filter(is_fit) else { continue };
            let known = earlier.and_then(|links| links.get(&resource.id));
            let is_same = |link: &&Arc<Self>| {
                let [was, is] =
                    [&link.upstream, &connection.upstream].map(|one| one.destination.command());
                link.resource == *resource && was == is
            };
            let link = match known.filter(is_same) {
                Some(same) => same.clone(),
                None => {
                    let Connection { resource: shared, spec, .. } = &**connection;
                    let upstream = UpstreamSpec::new(shared, spec, resource, Some(page), vault)?;
                    let upstream = Arc::new(upstream);
                    Arc::new(Self { resource: resource.clone(), principal, upstream })
                }
            };
            links.insert(resource.id.clone(), link);
        }
        Ok(links)
    }
}

impl Catalog {
    pub fn link(&self, connection: &str, principal: &PrincipalId) -> Option<&Arc<LinkedAccount>> {
        self.links.get(&LinkSpec::id_of(connection, principal))
    }
}
