//! Connections whose credentials Nango holds.

use std::sync::Arc;

use api::connections::SessionRequest;
use api::credentials::{BackendHealth, GetBackendHealth};
use catalog::Connection;
use connectors::nango::{Held, Reference};
use connectors::{Auth, Manifest, Surface};
use documents::{Backend, ConnectionSpec, normal_name};
use jiff::Timestamp;
use model::{DEFAULT_ORGANIZATION, DEFAULT_WORKSPACE, Error, system};
use runtime::{Node, Snapshot, Workspace};
use serde_json::json;
use url::Url;

use super::linking::Arrival;
use super::showing::is_valid;
use crate::change::keep_up;
use crate::{Administration, Answered, Cleared, Handle};

const WORKSPACE_TAG: &str = "workspace_id";

impl Cleared {
    pub(super) async fn begin_at_nango(
        &self,
        provider: &str,
        name: &str,
        held: Option<&Backend>,
        request: &SessionRequest,
    ) -> Result<(Url, Option<Timestamp>), Error> {
        let mut who = json!({
            "end_user": { "id": self.identity.member.id },
            "organization": { "id": DEFAULT_ORGANIZATION },
            "tags": { WORKSPACE_TAG: self.workspace.id(), "connection_name": name },
        });
        if let Some(email) = &request.end_user_email {
            who["end_user"]["email"] = json!(email);
        }
        let again = if let Some(Backend::Nango(reference)) = held { Some(reference) } else { None };
        self.site().in_time(self.site().nango()?.session(provider, again, who)).await
    }
}

impl Handle for GetBackendHealth {
    async fn handle(self, caller: Cleared) -> Answered<Self> {
        let site = caller.site();
        let backend = if site.nango.is_some() { "nango" } else { "vault" }.into();
        Ok(BackendHealth { backend, reachable: site.integrations().await.is_ok() }.into())
    }
}

fn tag<'a>(held: &'a Held, name: &str) -> Option<&'a str> {
    held.tags.get(name).map(String::as_str)
}

fn holding<'a>(snapshot: &'a Snapshot, reference: &Reference) -> Option<&'a Arc<Connection>> {
    let backend = Backend::Nango(reference.clone());
    snapshot.catalog.connections.values().find(|one| one.upstream.destination.backend == backend)
}

fn has_user_of(snapshot: &Snapshot, held: &Held) -> bool {
    let user = tag(held, "end_user_id").or(held.end_user["id"].as_str());
    user.is_some_and(|id| snapshot.member(&id.into()).is_some())
}

impl Administration {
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
        let spec = ConnectionSpec { name, ..ConnectionSpec::of(manifest, is_built_in) };
        let arrival = Arrival::new(spec, Backend::Nango(reference.clone()).into());
        let plan = move |snapshot: &Snapshot, node: &Node| {
            let taken = snapshot.catalog.connections.get(&arrival.key()?);
            let backend = taken.map(|one| &one.upstream.destination.backend);
            if !matches!(backend, None | Some(Backend::Nango(_))) {
                return Err(Error::Conflict("the vault holds a connection of this name".into()));
            }
            Ok(vec![arrival.edit(&snapshot.catalog, node)?])
        };
        keep_up(workspace, system("nango"), plan).await.map(drop)
    }

    /// Repairs what a missed webhook left undone. An outage removes nothing.
    pub(super) async fn catch_up_with_nango(&self, workspace: &Arc<Workspace>) {
        let Some(nango) = &self.site().nango else { return };
        let listed = self.site().in_time(nango.tagged(WORKSPACE_TAG, workspace.id())).await;
        for held in listed.inspect_err(|error| tracing::warn!("{error}")).unwrap_or_default() {
            let snapshot = workspace.snapshot();
            let name = normal_name(tag(&held, "connection_name"));
            let is_missing =
                snapshot.catalog.named(&held.reference.provider_config_key, &name).is_none();
            let is_ours = tag(&held, WORKSPACE_TAG) == Some(&**workspace.id())
                && has_user_of(&snapshot, &held);
            match holding(&snapshot, &held.reference) {
                Some(known) if held.is_broken() && is_valid(known) => {
                    snapshot.upstream(&known.upstream).condemn(workspace.clone()).await;
                }
                None if is_missing && is_ours && !held.is_broken() => {
                    let adopted = self.adopt(workspace, &held).await;
                    adopted.unwrap_or_else(|error| tracing::warn!("Nango's {name}: {error}"));
                }
                _ => {}
            }
        }
    }

    /// `None` unless Nango signed it. Gives why it was ignored, if it was.
    pub async fn nango_hook(
        &self,
        signature: &str,
        body: &[u8],
    ) -> Option<Result<Option<&'static str>, Error>> {
        let nango = self.site().nango.as_ref()?;
        let hook = nango.hook(signature, body)?;
        let ignored = |reason| Ok(Some(reason));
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
                self.site().in_time(nango.get(&reference)).await?.filter(|held| !held.is_broken());
            let tags = held.as_ref().map_or(&hook.tags, |held| &held.tags);
            let id = tags.get(WORKSPACE_TAG).map_or(DEFAULT_WORKSPACE, String::as_str);
            let Some(workspace) = self.gateway.workspace(&id.into()).await? else {
                return ignored("unknown_workspace");
            };
            let snapshot = workspace.current().await?;
            match (held, holding(&snapshot, &reference)) {
                (Some(held), _) if is_arrival && !has_user_of(&snapshot, &held) => {
                    // The same Nango may serve other products, whose connections are theirs.
                    if tag(&held, "organization_id") == Some(DEFAULT_ORGANIZATION) {
                        self.site().in_time(nango.delete(&reference)).await?;
                    }
                    return ignored("workspace_membership_revoked");
                }
                (Some(held), _) if is_arrival => self.adopt(&workspace, &held).await?,
                (None, Some(known)) if is_valid(known) => {
                    snapshot.upstream(&known.upstream).condemn(workspace.clone()).await
                }
                _ => return ignored("not_confirmed"),
            }
            Ok(None)
        };
        Some(act.await)
    }
}
