//! What a node does when the store has gone back, and how an operator takes up service again.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use clock::Moment;
use jiff::Timestamp;
use model::{Error, Member, Rank, TokenId, WorkspaceId};
use receipts::{Actor, Change};
use serde_json::json;
use store::{Loss, Setback};
use tokio::time::{sleep, timeout};

use crate::{Amendment, Author, Gateway, Snapshot, Workspace};

/// Between two looks at what other nodes have reported.
const LOOKING: Duration = Duration::from_secs(2);
const PAUSE: Duration = Duration::from_millis(100);

impl Gateway {
    pub(crate) async fn watch_for_setbacks(self: Arc<Self>) {
        let mut is_due = false;
        loop {
            is_due |= timeout(LOOKING, self.node.store.alarm()).await.is_ok();
            match self.face_setbacks(is_due).await {
                Ok(is_unsettled) => is_due = is_unsettled,
                Err(error) => tracing::debug!("cannot look for setbacks: {error}"),
            }
            sleep(PAUSE).await;
        }
    }

    /// Whether there is one that is not settled. It goes through the workspaces if that `is_due`.
    pub(crate) async fn face_setbacks(&self, is_due: bool) -> Result<bool, Error> {
        let mut is_unsettled = self.node.store.setbacks().await?.iter().any(Setback::is_open);
        if is_due || is_unsettled {
            self.close_the_lost().await?;
            for workspace in self.open_workspaces() {
                is_unsettled |= workspace.face_setback().await?;
            }
        }
        Ok(is_unsettled)
    }

    /// Records each gap in its chain, and lets calls be made again. Gives what had been lost.
    pub async fn recover(&self, actor: Actor) -> Result<Vec<(WorkspaceId, Loss)>, Error> {
        self.face_setbacks(true).await?;
        let mut open = BTreeMap::<_, Vec<_>>::new();
        for setback in self.node.store.setbacks().await?.into_iter().filter(Setback::is_open) {
            open.entry(setback.workspace.clone()).or_default().push(setback);
        }
        let mut gaps = Vec::new();
        for (id, setbacks) in open {
            let losses = || setbacks.iter().map(|setback| setback.loss);
            let Some(furthest) = losses().max_by_key(|loss| loss.lost.seq) else { continue };
            let found = losses().map(|loss| loss.found).min().unwrap_or_default();
            let gap = Loss { found, ..furthest };

            let workspace = self.workspace(&id).await?.unwrap_or_else(|| self.default.clone());
            let mut amendment = workspace.amend_as(|_| Ok(Author::gateway(actor.clone()))).await?;
            amendment
                .record_with_note(Change::new(Change::RECOVERED, &id, json!(gap)), None)
                .await?;
            for setback in &setbacks {
                amendment.settle(setback, &self.node.vault).await?;
            }
            amendment.commit([]).await?;
            gaps.push((id, gap));
        }
        self.face_setbacks(true).await?;
        Ok(gaps)
    }
}

impl Workspace {
    /// Reports what this node knows and the store does not, and goes on once that is settled.
    /// Gives whether it is still to be.
    async fn face_setback(self: &Arc<Self>) -> Result<bool, Error> {
        let mut testimony = self.testimony.lock().await;
        let (ledger, known) = (&self.ledger, self.snapshot());
        let is_forgotten = match ledger.news_since(known.version).await {
            Err(store::Error::GoneBack) => true,
            news => news.map(|_| false)?,
        };
        let own = ledger.loss().await?;
        let setbacks = self.node.store.setbacks().await?;
        let reports = || setbacks.iter().filter(|one| one.is_open() && one.workspace == *self.id());
        let loss = match (own, reports().next()) {
            (Some(own), _) => own,
            (None, Some(report)) => *testimony.insert(report.loss),
            // The change that it has forgotten has its receipt in another workspace's chain.
            (None, None) if is_forgotten => {
                let (head, at) =
                    (ledger.head().await?, Timestamp::from_microsecond(known.version.revision));
                Loss { lost: head, found: head.seq, known_at: Moment(at.unwrap_or_default()) }
            }
            (None, None) => return Ok(false),
        };
        ledger.suffer(loss).await;

        let resumed = ledger.resumption(loss, &setbacks, &self.node.vault).await?;
        if resumed.is_none() && reports().all(|report| report.loss.lost != loss.lost) {
            tracing::error!(
                "the store has gone back, so no call goes out; see `counterfoil signals`"
            );
            ledger.report(loss).await?;
        }
        if is_forgotten {
            self.remembered.lock().get_or_insert(known);
            self.start_over().await?;
        }
        let remembered = self.remembered.lock().clone();
        if remembered.is_some() || *testimony != Some(loss) {
            self.testify(loss, remembered.as_deref()).await?;
            (*testimony, *self.remembered.lock()) = (Some(loss), None);
        }
        let Some(resumed) = resumed.filter(|_| reports().next().is_none()) else { return Ok(true) };
        self.notary.resume_from(resumed).await?;
        self.current().await.map(|_| false)
    }

    /// Puts the loss in the chain. Access that was taken away in the lost time is taken again.
    async fn testify(
        self: &Arc<Self>,
        loss: Loss,
        remembered: Option<&Snapshot>,
    ) -> Result<(), Error> {
        let (mut amendment, mut detail) = (self.amend("gateway").await?, json!(loss));
        if let Some(then) = remembered {
            detail["revoked"] = json!(revoke_again(&mut amendment, then).await?);
            detail["restricted"] =
                json!(restrict_again(&mut amendment, then, self.is_default()).await?);
            detail["undone"] = json!(undone(then, &amendment.before));
        }
        amendment.commit([Change::new("store.went_back", self.id(), detail)]).await.map(drop)
    }
}

async fn revoke_again(
    amendment: &mut Amendment<'_>,
    then: &Snapshot,
) -> Result<Vec<TokenId>, Error> {
    let (now, mut revoked) = (amendment.before.clone(), Vec::new());
    let old = now.holders.tokens.values().filter(|token| token.issued <= then.version.revision);
    for token in old.filter(|token| token.is_live() && !then.holders.tokens.contains_key(&token.id))
    {
        revoked.extend(amendment.revoke_token(&token.id).await?);
    }
    Ok(revoked)
}

/// Nobody keeps a place, a rank or a role that they had lost. Gives their names.
async fn restrict_again(
    amendment: &mut Amendment<'_>,
    then: &Snapshot,
    is_default: bool,
) -> Result<Vec<String>, Error> {
    let (now, mut names) = (amendment.before.clone(), Vec::new());
    for id in amendment.members_as_of(then.version.revision).await? {
        let Some(member) = now.member(&id) else { continue };
        let own_rank = amendment.own_rank(&id).await?.unwrap_or(Rank::Member);
        match then.member(&id) {
            None if is_default => amendment.remove_person(&id).await?,
            None => amendment.remove_member(&id).await?,
            Some(was) => {
                let mut less = Member { rank: own_rank.max(was.rank), ..member.clone() };
                less.roles.retain(|role| was.roles.contains(role));
                if less.rank == own_rank && less.roles == member.roles {
                    continue;
                }
                amendment.put_member(&less).await?
            }
        };
        names.push(member.name.clone());
    }
    Ok(names)
}

/// The resources that are no longer as they were. Only a person can say which they should be.
fn undone(then: &Snapshot, now: &Snapshot) -> Vec<String> {
    let [then, now] = [then, now].map(|snapshot| {
        BTreeMap::from_iter(snapshot.catalog.resources.iter().map(|one| (one.uri(), one)))
    });
    let new = now.keys().filter(|uri| !then.contains_key(*uri));
    then.keys().filter(|uri| then.get(*uri) != now.get(*uri)).chain(new).cloned().collect()
}
