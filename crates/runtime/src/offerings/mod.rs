//! Upstreams' resources and prompts: what a caller is listed, and which connection is asked.

mod app;
mod own;
mod watch;

use std::sync::Arc;
use std::time::Duration;

use catalog::{Connection, Relay, public_name};
use documents::Wording;
use futures_util::future::join_all;
use indexmap::IndexMap;
use mcp::client::List;
use mcp::incoming::Work;
use mcp::quote;
use model::{Error, McpEndpoint, Namespace, Via};
use serde_json::{Value, json};
use tokio::time::timeout;
use upstreams::{Claimed, InUse, Instance, Upstream};
pub use watch::{Notice, Watch};

use crate::registrar::Outlook;
use crate::{Call, Claim, Session};

/// After this a caller is listed what an unused instance offers, and is told when that changes.
const WAKING: Duration = Duration::from_secs(5);

/// Those that the gateway itself serves. No upstream can take them over.
pub fn is_own_resource(uri: &str) -> bool {
    uri.starts_with("counterfoil://") || uri.starts_with("ui://counterfoil/")
}

fn relay_of(list: List) -> Relay {
    if list == List::Prompts { Relay::GetPrompt } else { Relay::ReadResource }
}

struct Offerer<'a> {
    connection: &'a Connection,
    /// For a personal connection, the caller's own.
    upstream: &'a Arc<Upstream>,
    /// The caller's own, or while that does not run, one that nobody has used.
    instance: Arc<Instance>,
    is_permitted: bool,
}

impl<'a> Outlook<'a> {
    fn offerers(&self, relay: Relay) -> impl Iterator<Item = Offerer<'a>> {
        let (outlook, Self { snapshot, principal, team, .. }) = (*self, *self);
        let catalog = &snapshot.catalog;
        let exposes = move |one: &&Arc<Connection>| one.spec.expose.contains(&relay.exposure());
        catalog.connections.values().filter(exposes).filter_map(move |connection| {
            let name = relay.name(connection.key());
            let decided = catalog.decide(Namespace::Relays, &name, &principal.authority);
            let upstream = outlook.upstream(&connection.upstream).ok()?;
            let lead = || snapshot.upstream(&connection.upstream).lead();
            let instance = upstream.instance_of(&principal.owner).unwrap_or_else(lead);
            Some(Offerer {
                connection,
                upstream,
                instance,
                is_permitted: decided.is_ok_and(|tool| catalog.serves(team, tool)),
            })
        })
    }

    /// What a server offers may differ by its caller, so the caller's own instance is asked.
    async fn wake(&self, relay: Relay) {
        let permitted = self.offerers(relay).filter(|one| one.is_permitted);
        let instances = Vec::from_iter(permitted.filter_map(|one| self.instance_at(&one)));
        let _ = timeout(WAKING, join_all(instances.iter().map(|one| one.settled()))).await;
    }

    fn instance_at(&self, offerer: &Offerer) -> Option<InUse> {
        offerer.upstream.instance_for(&self.principal.owner, || self.registrar()).ok()
    }

    /// Entries that would share a name or a URI are all left out.
    fn list(&self, list: List) -> Vec<Value> {
        let relay = relay_of(list);
        let mut merged = IndexMap::<String, Option<Value>>::new();
        for offerer in
            self.offerers(relay).filter(|one| one.is_permitted && one.upstream.outage().is_none())
        {
            let lists = offerer.instance.offerings.lists.load();
            for (key, entry) in lists.get(&list).into_iter().flatten() {
                let (key, mut entry) = match list {
                    List::Prompts => match offerer.as_reviewed(key, entry) {
                        Some(pinned) => (offerer.prompt_name(key), pinned.clone()),
                        None => continue,
                    },
                    _ => (key.clone(), entry.clone()),
                };
                entry[list.key()] = key.clone().into();
                let entry = Some(entry).filter(|_| !is_own_resource(&key));
                merged.entry(key).and_modify(|taken| *taken = None).or_insert(entry);
            }
        }
        merged.into_values().flatten().collect()
    }

    /// One that the caller may not use is chosen only for the sake of the denial's receipt.
    fn surest<T>(
        &self,
        relay: Relay,
        claim: impl Fn(&Offerer) -> Option<(Claimed, T)>,
    ) -> Option<(Offerer<'a>, T)> {
        let mut claims = Vec::from_iter(self.offerers(relay).filter_map(|offerer| {
            claim(&offerer).map(|(how, found)| ((offerer.is_permitted, how), offerer, found))
        }));
        claims.sort_by(|a, b| a.0.cmp(&b.0));
        let (rank, offerer, found) = claims.pop()?;
        claims.last().is_none_or(|rival| rival.0 != rank).then_some((offerer, found))
    }

    fn of_resource(&self, uri: &str) -> Option<Offerer<'a>> {
        // Where only one server has resources, it may well have some that it does not list.
        let is_alone = self.offerers(Relay::ReadResource).count() == 1;
        let claim = |one: &Offerer| {
            let is_its_app = || one.connection.apps().any(|app| app == uri);
            let unlisted = || (is_alone || is_its_app()).then_some(Claimed::Linked);
            Some((one.instance.offerings.claim_on(uri).or_else(unlisted)?, ()))
        };
        self.surest(Relay::ReadResource, claim)
            .map(|(offerer, ())| offerer)
            .filter(|_| !is_own_resource(uri))
    }

    fn lists(&self, uri: &str) -> bool {
        let claim = self.of_resource(uri).and_then(|one| one.instance.offerings.claim_on(uri));
        claim == Some(Claimed::Listed)
    }

    /// With the server's own name for it.
    fn of_prompt(&self, name: &str) -> Option<(Offerer<'a>, String)> {
        self.surest(Relay::GetPrompt, |one| {
            let lists = one.instance.offerings.lists.load();
            let (own, entry) =
                lists.get(&List::Prompts)?.iter().find(|(own, _)| one.prompt_name(own) == name)?;
            one.as_reviewed(own, entry).map(|_| (Claimed::Listed, own.clone()))
        })
    }

    /// The key of the connection to ask, if there is one, and the parameters to send it.
    fn route(&self, work: Work) -> (Relay, Option<&'a str>, String) {
        let resource = |uri: &str| self.of_resource(uri).map(|one| one.connection.key());
        let prompt = |name: &str| match self.of_prompt(name) {
            Some((one, own)) => (Some(one.connection.key()), own),
            None => (None, name.into()),
        };
        match work {
            Work::ReadResource { uri } => {
                (Relay::ReadResource, resource(&uri), json!({ "uri": uri }).to_string())
            }
            Work::GetPrompt { name, arguments } | Work::CallTool { name, arguments } => {
                let (key, name) = prompt(&name);
                let params = format!(r#"{{"name":{},"arguments":{arguments}}}"#, quote(&name));
                (Relay::GetPrompt, key, params)
            }
            Work::Complete { mut params } => match params["ref"]["name"].as_str().map(prompt) {
                // It is decided by what the server will go by.
                Some((key, name)) if params["ref"]["type"] == "ref/prompt" => {
                    params["ref"]["name"] = name.into();
                    (Relay::CompletePrompt, key, params.to_string())
                }
                _ => {
                    let is_resource = params["ref"]["type"] == "ref/resource";
                    let uri = params["ref"]["uri"].as_str().filter(|_| is_resource);
                    (Relay::CompleteResource, uri.and_then(resource), params.to_string())
                }
            },
        }
    }
}

impl Offerer<'_> {
    fn as_reviewed(&self, prompt: &str, entry: &Value) -> Option<&Value> {
        Wording::prompt_in(self.connection.pinned(Wording::Prompts)?, prompt, entry)
    }

    fn prompt_name(&self, own: &str) -> String {
        public_name(&self.connection.spec.prefix(self.connection.key()), own)
    }
}

impl Claim {
    /// The call that `work` comes to. What nobody offers is called, and denied, as an unknown tool.
    pub async fn call_for(&self, endpoint: McpEndpoint, work: Work) -> Result<Call, Error> {
        if let Work::CallTool { name, arguments } = work {
            return Ok(Call::new(Via::Mcp(endpoint), name, arguments));
        }
        let session = Box::pin(self.enter(Via::Mcp(endpoint))).await?;
        let is_listed = matches!(&work, Work::ReadResource { uri } if session.outlook().lists(uri));
        let (relay, key, params) = session.outlook().route(work);
        let name = key.map_or(relay.method().into(), |key| relay.name(key));
        Ok(Call { is_listed, ..Call::new(Via::Relay, name, params) })
    }
}

impl Session {
    fn outlook(&self) -> Outlook<'_> {
        Outlook {
            workspace: &self.workspace,
            snapshot: &self.snapshot,
            principal: &self.identity,
            team: self.team.as_deref(),
        }
    }

    /// Starts the caller's instances that `list` comes from, and gives them a moment.
    pub async fn wake(&self, list: List) {
        self.outlook().wake(relay_of(list)).await;
    }

    pub fn list(&self, list: List) -> Value {
        let own = (list == List::Resources).then(|| self.descriptions());
        own.into_iter().flatten().chain(self.outlook().list(list)).collect()
    }

    /// False for a resource that this caller cannot read.
    pub fn can_follow(&self, uri: &str) -> bool {
        self.outlook().of_resource(uri).is_some_and(|one| one.is_permitted)
    }

    fn follows_at(&self, uri: &str) -> Option<InUse> {
        let outlook = self.outlook();
        outlook.instance_at(&outlook.of_resource(uri).filter(|one| one.is_permitted)?)
    }

    /// Returns once the server knows that somebody follows `uri`, or has had its chance.
    pub async fn settle(&self, uri: &str) {
        if let Some(instance) = self.follows_at(uri) {
            let _ = timeout(WAKING, instance.settled()).await;
            instance.subscriptions.follow(uri).settled().await;
        }
    }
}
