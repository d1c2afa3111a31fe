//! Connections whose credentials Nango holds.

use std::sync::Arc;

use connectors::nango::{Held, Nango, Reference};
use connectors::{Auth, Manifest, Surface};
use jiff::Timestamp;
use model::resources::{self, Backend};
use serde_json::{Value, json};
use url::Url;

use super::linking::Arrival;
use super::{Inspector, Manager, SessionRequest, normal_name};
use crate::access::system;
use crate::catalog::Status;
use crate::gateway::Node;
use crate::workspace::{Snapshot, Workspace};
use crate::{Error, Gateway};

const WORKSPACE_TAG: &str = "workspace_id";

impl Node {
    pub async fn in_time<T>(
        &self,
        asking: impl Future<Output = Result<T, connectors::Error>>,
    ) -> Result<T, Error> {
        let late = |_| Error::Provider("the provider did not answer in time (limits.call)".into());
        let answer = tokio::time::timeout(self.limits.call, asking).await.map_err(late)?;
        answer.map_err(|error| Error::Provider(error.to_string()))
    }

    pub(super) fn nango(&self) -> Result<&Nango, Error> {
        self.nango.as_ref().ok_or_else(|| Error::Provider("`nango` is not set on this node".into()))
    }

    /// None without Nango.
    pub(super) async fn integrations(&self) -> Result<Vec<String>, Error> {
        let Some(nango) = &self.nango else { return Ok(Vec::new()) };
        self.in_time(nango.integrations()).await
    }
}

impl Inspector {
    pub async fn backend_health(&self) -> Value {
        let node = &self.0.gateway.node;
        let backend = if node.nango.is_some() { "nango" } else { "vault" };
        json!({ "backend": backend, "reachable": node.integrations().await.is_ok() })
    }
}

impl Manager {
    pub(super) async fn begin_at_nango(
        &self,
        provider: &str,
        name: &str,
        held: Option<&Backend>,
        request: &SessionRequest,
    ) -> Result<(Url, Option<Timestamp>), Error> {
        let (node, session) = (&self.0.gateway.node, &self.0.session);
        let mut who = json!({
            "end_user": { "id": session.identity.member.id },
            "organization": { "id": store::DEFAULT_ORGANIZATION },
            "tags": { WORKSPACE_TAG: session.workspace.id(), "connection_name": name },
        });
        if let Some(email) = &request.end_user_email {
            who["end_user"]["email"] = json!(email);
        }
        let again = if let Some(Backend::Nango(reference)) = held { Some(reference) } else { None };
        node.in_time(node.nango()?.session(provider, again, who)).await
    }
}

fn tag<'a>(held: &'a Held, name: &str) -> Option<&'a str> {
    held.tags.get(name).map(String::as_str)
}

impl Snapshot {
    fn holding(&self, reference: &Reference) -> Option<&Arc<crate::catalog::Connection>> {
        let backend = Backend::Nango(reference.clone());
        self.catalog.connections.values().find(|one| one.upstream.destination.backend == backend)
    }

    fn has_user_of(&self, held: &Held) -> bool {
        let user = tag(held, "end_user_id").or(held.end_user["id"].as_str());
        user.is_some_and(|id| self.member(id).is_some())
    }
}

impl Gateway {
    async fn adopt(&self, workspace: &Arc<Workspace>, held: &Held) -> Result<(), Error> {
        let (reference, offers) = (&held.reference, self.offers().await?);
        let offer = offers.iter().find(|offer| offer.manifest.id == reference.provider_config_key);
        let bare =
            Manifest::bare(&reference.provider_config_key, Surface::CompatibilityRead, Auth::None);
        let (manifest, is_built_in) =
            offer.map_or((&bare, false), |one| (&one.manifest, one.is_built_in));
        if manifest.surface == Surface::ProviderMcp {
            return Err(Error::Invalid("the vault holds the credentials of MCP servers".into()));
        }
        let name = Some(normal_name(tag(held, "connection_name")));
        let spec =
            resources::Connection { name, ..resources::Connection::of(manifest, is_built_in) };
        let arrival = Arrival::new(spec, Backend::Nango(reference.clone()).into());
        let plan = move |snapshot: &Snapshot, node: &Node| {
            let taken = snapshot.catalog.connections.get(&arrival.key()?);
            if taken
                .is_some_and(|one| !matches!(one.upstream.destination.backend, Backend::Nango(_)))
            {
                return Err(Error::Conflict("the vault holds a connection of this name".into()));
            }
            Ok(vec![arrival.edit(&snapshot.catalog, node)?])
        };
        workspace.keep_up(system("nango"), plan).await.map(drop)
    }

    /// Repairs what a missed webhook left undone. An outage removes nothing.
    pub(super) async fn catch_up_with_nango(&self, workspace: &Arc<Workspace>) {
        let Some(nango) = &self.node.nango else { return };
        let listed = self.node.in_time(nango.tagged(WORKSPACE_TAG, workspace.id())).await;
        for held in listed.inspect_err(|error| tracing::warn!("{error}")).unwrap_or_default() {
            let snapshot = workspace.snapshot();
            let name = normal_name(tag(&held, "connection_name"));
            let is_missing =
                snapshot.catalog.named(&held.reference.provider_config_key, &name).is_none();
            let is_ours =
                tag(&held, WORKSPACE_TAG) == Some(workspace.id()) && snapshot.has_user_of(&held);
            match snapshot.holding(&held.reference) {
                Some(known) if held.is_broken() && known.status() == Status::Valid => {
                    known.upstream.condemn(workspace).await;
                }
                None if is_missing && is_ours && !held.is_broken() => {
                    let adopted = self.adopt(workspace, &held).await;
                    adopted.unwrap_or_else(|error| tracing::warn!("Nango's {name}: {error}"));
                }
                _ => {}
            }
        }
    }

    /// `None` unless Nango signed it.
    pub async fn nango_hook(&self, signature: &str, body: &[u8]) -> Option<Result<Value, Error>> {
        let nango = self.node.nango.as_ref()?;
        let hook = nango.hook(signature, body)?;
        let ignored = |reason: &str| Ok(json!({ "ignored": true, "reason": reason }));
        let act = async {
            let is_arrival = hook.success && matches!(&*hook.operation, "creation" | "override");
            if hook.kind != "auth" || !is_arrival && (hook.success || hook.operation != "refresh") {
                return ignored("unhandled_event");
            }
            let reference = Reference {
                connection_id: hook.connection_id,
                provider_config_key: hook.provider_config_key,
            };
            let held =
                self.node.in_time(nango.get(&reference)).await?.filter(|held| !held.is_broken());
            let tags = held.as_ref().map_or(&hook.tags, |held| &held.tags);
            let id = tags.get(WORKSPACE_TAG).map_or(store::DEFAULT_WORKSPACE, String::as_str);
            let Some(workspace) = self.workspace(id).await? else {
                return ignored("unknown_workspace");
            };
            let snapshot = workspace.current().await?;
            match (held, snapshot.holding(&reference)) {
                (Some(held), _) if is_arrival && !snapshot.has_user_of(&held) => {
                    // The same Nango may serve other products, whose connections are theirs.
                    if tag(&held, "organization_id") == Some(store::DEFAULT_ORGANIZATION) {
                        self.node.in_time(nango.delete(&reference)).await?;
                    }
                    return ignored("workspace_membership_revoked");
                }
                (Some(held), _) if is_arrival => self.adopt(&workspace, &held).await?,
                (None, Some(known)) if known.status() == Status::Valid => {
                    known.upstream.condemn(&workspace).await
                }
                _ => return ignored("not_confirmed"),
            }
            Ok(json!({}))
        };
        Some(act.await)
    }
}
