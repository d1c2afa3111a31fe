//! A workspace and its upstreams: which one a caller uses, and keeping what they learn.

use std::collections::HashMap;
use std::sync::Arc;

use async_trait::async_trait;
use budget::Party;
use catalog::Principal;
use documents::{ListedTool, UpstreamSpec};
use mcp::tool::Definition;
use model::{Error, PrincipalId};
use receipts::{Change, FailureReason};
use serde_json::{Value, json};
use upstreams::{Failure, Registrar, Remedy, Site, Upstream};

use crate::{Snapshot, Workspace};

/// A workspace's upstreams, as one caller finds them.
#[derive(Clone, Copy)]
pub struct Outlook<'a> {
    pub workspace: &'a Arc<Workspace>,
    pub snapshot: &'a Snapshot,
    pub principal: &'a Principal,
    pub team: Option<&'a str>,
}

impl<'a> Outlook<'a> {
    pub fn upstream(self, shared: &UpstreamSpec) -> Result<&'a Arc<Upstream>, Failure> {
        self.workspace.upstream_for(self.snapshot, shared, &self.principal.id)
    }

    pub fn registrar(self) -> Arc<dyn Registrar> {
        self.workspace.clone()
    }
}

impl Workspace {
    /// Where a member links their account at a personal connection.
    pub fn link_page(&self, connection: &str, principal: &PrincipalId) -> String {
        self.node.console(self.id(), &format!("link/{connection}/{principal}"))
    }

    /// What `principal` calls through. At a personal connection that is never `shared`.
    pub fn upstream_for<'a>(
        self: &Arc<Self>,
        snapshot: &'a Snapshot,
        shared: &UpstreamSpec,
        principal: &PrincipalId,
    ) -> Result<&'a Arc<Upstream>, Failure> {
        if snapshot.catalog.connections[&shared.key].spec.personal.is_none() {
            return Ok(snapshot.upstream(shared));
        }
        if let Some(link) = snapshot.catalog.link(&shared.key, principal) {
            let own = snapshot.upstream(&link.upstream);
            own.start(self.clone());
            return Ok(own);
        }
        let advice = match principal.is_person() {
            true => format!(
                "They can link it at {} and then retry",
                self.link_page(&shared.key, principal)
            ),
            false => "A service account has none; sign in as a person".into(),
        };
        let cause = format!("{} is used with the caller's own account. {advice}", shared.label());
        let remedy = Some(Remedy::Reconnect);
        Err(Failure { remedy, ..Failure::own(FailureReason::NotDispatched, cause) })
    }
}

#[async_trait]
impl Registrar for Workspace {
    fn site(&self) -> &Site {
        &self.node.site
    }

    fn party_for(&self, upstream: &UpstreamSpec) -> Party {
        Party::caller(self.id(), &upstream.id)
    }

    fn knows_tools_of(&self, upstream: &UpstreamSpec) -> bool {
        self.snapshot()
            .catalog
            .connections
            .get(&upstream.key)
            .is_some_and(|one| one.listing.is_some())
    }

    async fn record_tools(
        self: Arc<Self>,
        upstream: &Arc<UpstreamSpec>,
        offered: &[Definition],
    ) -> Result<(), Error> {
        let offered = Arc::<[_]>::from(offered);
        loop {
            let connection = self.snapshot().catalog.connections.get(&upstream.key).cloned();
            let Some(connection) = connection.filter(|one| Arc::ptr_eq(&one.upstream, upstream))
            else {
                return Ok(());
            };
            let (known, offered) = (connection.clone(), offered.clone());
            let changed = self.compile(move |_| {
                let tools = known.spec.merge(known.listing.as_deref(), &offered);
                let is_news = known.listing.as_deref() != Some(&tools);
                Ok(is_news
                    .then(|| (difference(known.stored(), &tools), ListedTool::stored(&tools))))
            });
            let Some((detail, json)) = changed.await? else { return Ok(()) };
            let mut amendment = self.amend("gateway").await?;
            let now = amendment.before.catalog.connections.get(&upstream.key);
            if now.is_some_and(|now| Arc::ptr_eq(now, &connection)) {
                amendment.put_listing(&upstream.id, &json).await?;
                let receipt = Change::new("tools.listed", &upstream.key, detail);
                return amendment.commit([receipt]).await.map(drop);
            }
        }
    }

    async fn record_death(
        self: Arc<Self>,
        upstream: &Arc<UpstreamSpec>,
        cause: &str,
    ) -> Result<(), Error> {
        self.amend("gateway").await?.judge_credential(upstream, Some(cause)).await
    }

    fn announce_change(&self) {
        self.changes.send_replace(());
    }
}

/// What the receipt of a new listing says.
fn difference(old: &[ListedTool], new: &[ListedTool]) -> Value {
    let old = HashMap::<_, _>::from_iter(old.iter().map(|tool| (&tool.name, tool)));
    let differing = |part: fn(&ListedTool) -> Option<&Definition>| {
        let differs =
            |tool: &&ListedTool| part(tool) != old.get(&tool.name).and_then(|old| part(old));
        Vec::from_iter(new.iter().filter(differs).map(|tool| &tool.name))
    };
    json!({
        "changed": differing(|tool| tool.offered.as_ref()),
        "pinned": differing(|tool| tool.pinned.as_ref()),
    })
}
