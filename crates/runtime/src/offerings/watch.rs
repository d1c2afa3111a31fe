//! Telling a client that listens when what it is offered has changed, and only then.

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher as _};
use std::time::Duration;

use futures_util::StreamExt as _;
use futures_util::stream::FuturesUnordered;
use mcp::client::{List, Subscription};
use mcp::incoming::Filter;
use model::{Error, McpEndpoint};
use tokio::sync::watch;
use tokio::time::timeout;

use crate::Session;

/// For a token's expiry, which is no change.
const RECHECK: Duration = Duration::from_secs(5);

pub enum Notice {
    /// `tools`, `prompts` or `resources`.
    ListChanged(&'static str),
    Updated(String),
}

pub struct Watch {
    session: Session,
    endpoint: McpEndpoint,
    filter: watch::Receiver<Filter>,
    changes: watch::Receiver<()>,
    revocations: watch::Receiver<()>,
    /// A hash of each list, as the client last had it.
    seen: BTreeMap<&'static str, u64>,
    followed: BTreeMap<String, Subscription>,
    due: Vec<Notice>,
}

fn hash_of(items: impl Iterator<Item: Hash>) -> u64 {
    let mut hasher = DefaultHasher::new();
    items.for_each(|item| item.hash(&mut hasher));
    hasher.finish()
}

impl Session {
    pub fn watch(self, endpoint: McpEndpoint, filter: watch::Receiver<Filter>) -> Watch {
        let changes = self.workspace.changes.subscribe();
        let revocations = self.workspace.revocations.subscribe();
        let (seen, followed, due) = Default::default();
        let mut watch =
            Watch { session: self, endpoint, filter, changes, revocations, seen, followed, due };
        watch.look();
        // Something may have changed since the session's snapshot.
        watch.changes.mark_changed();
        watch
    }
}

impl Watch {
    /// `None` once the token has ended, or the node is stopping.
    pub async fn next(&mut self) -> Option<Notice> {
        let stopping = self.session.workspace.node.draining.clone();
        while self.due.is_empty() {
            let mut updates =
                FuturesUnordered::from_iter(self.followed.values_mut().map(Subscription::updated));
            let updated = tokio::select! {
                () = stopping.cancelled() => return None,
                Some(uri) = updates.next() => Some(uri),
                changed = self.filter.changed() => changed.ok().map(|()| None)?,
                _ = self.changes.changed() => None,
                _ = timeout(RECHECK, self.revocations.changed()) => {
                    self.session.claim().is_live().then_some(())?;
                    continue;
                }
            };
            drop(updates);
            // Before any wait: whoever has subscribed is told so once the server knows of it.
            self.follow();
            self.session = match self.session.claim().confirm().await {
                Ok(session) => session,
                Err(Error::Store(_)) => continue,
                Err(_) => return None,
            };
            self.look();
            let is_followed = |uri: &String| {
                self.followed.keys().any(|one| uri.starts_with(one.trim_end_matches('/')))
            };
            self.due.extend(updated.filter(is_followed).map(Notice::Updated));
        }
        self.due.pop()
    }

    fn look(&mut self) {
        let (session, filter) = (&self.session, self.filter.borrow_and_update().clone());
        let tools = || hash_of(session.listed(self.endpoint).map(|tool| (&tool.name, tool.digest)));
        let lists =
            |lists: &[List]| hash_of(lists.iter().map(|list| session.list(*list).to_string()));
        let hashes = [
            ("tools", filter.tools_list_changed.then(tools)),
            ("prompts", filter.prompts_list_changed.then(|| lists(&[List::Prompts]))),
            (
                "resources",
                filter.resources_list_changed.then(|| lists(&[List::Resources, List::Templates])),
            ),
        ];
        for (list, hash) in hashes.into_iter().filter_map(|(list, hash)| Some((list, hash?))) {
            let has_changed = self.seen.insert(list, hash).is_some_and(|earlier| earlier != hash);
            self.due.extend(has_changed.then_some(Notice::ListChanged(list)));
        }

        self.follow();
    }

    fn follow(&mut self) {
        let (session, mut earlier) = (&self.session, std::mem::take(&mut self.followed));
        let wanted = self.filter.borrow().resource_subscriptions.clone();
        for uri in wanted {
            if let Some(instance) = session.follows_at(&uri) {
                let all = &instance.subscriptions;
                let kept = earlier.remove(&uri).filter(|one| one.is_of(all));
                self.followed.insert(uri.clone(), kept.unwrap_or_else(|| all.follow(&uri)));
            }
        }
    }
}
