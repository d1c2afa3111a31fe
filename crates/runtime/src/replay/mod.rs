//! Deciding past calls again, in their order, under another policy. Nothing is sent or stored.

mod judging;
mod memory;

use std::collections::HashMap;
use std::sync::Arc;

use catalog::{Access, Found};
use clock::Moment;
use indexmap::IndexMap;
use jiff::{SignedDuration, Timestamp};
use model::Error;
use model::flow::Allowance;
use model::hindsight::{Difference, Example, Fate, Replayed, Replaying, Unjudged};
use policy::Policy;
use receipts::{DenialReason, Event, Record};

use self::judging::Verdict;
use self::memory::Memory;
use crate::{Snapshot, Workspace};

const DIFFERENCES_MAX: usize = 1000;
const EXAMPLES_MAX: usize = 3;
const EXAMPLE_CHARS_MAX: usize = 200;

/// Caller, tool, what was, what would be, and why.
type Turn = (String, String, Fate, Fate, String);

pub struct Replay {
    workspace: Arc<Workspace>,
    /// As things are.
    live: Arc<Snapshot>,
    policy: Policy,
    /// Today's tokens, under that policy's roles.
    access: Access,
    by_path: HashMap<String, Found>,
    allowances: Vec<Allowance>,
    memory: Memory,
    since: Timestamp,
    first: u64,
    /// The `seq` of the last record that has been read. `None` once the outcome has been given.
    read: Option<u64>,
    last: u64,
    outcome: Replayed,
    differences: IndexMap<Turn, (u64, Vec<Example>)>,
    unjudged: IndexMap<&'static str, u64>,
}

/// `None` for a record of anything that no policy has decided.
fn fate_of(event: &Event) -> Option<Fate> {
    use DenialReason::*;
    match event {
        Event::Called { .. } => Some(Fate::Allowed),
        Event::Denied { reason: Busy | Revoked | Suspended, .. } => None,
        Event::Denied { detail, .. } if detail == crate::dispatch::REFUSED_BY_ITS_FACE => None,
        Event::Denied { reason: NotApproved, .. } => Some(Fate::Held),
        Event::Denied { .. } => Some(Fate::Denied),
        _ => None,
    }
}

impl Replay {
    /// It begins early enough for quotas and the flow guard to stand at `since` as they would have.
    pub async fn begin(
        workspace: Arc<Workspace>,
        live: Arc<Snapshot>,
        policy: Policy,
        since: Timestamp,
    ) -> Result<Self, Error> {
        let catalog = &policy.catalog;
        let periods =
            catalog.applications.programs.quotas.values().filter_map(|one| one.period().ok());
        let flow = if workspace.is_default() {
            catalog.oversight.clone()
        } else {
            workspace.oversight(&live)
        };
        let exposure =
            SignedDuration::try_from(flow.flow.memory).ok().filter(|_| catalog.can_expose);
        let start = since.checked_sub(periods.chain(exposure).max().unwrap_or_default());
        let first = workspace.ledger.seq_at(start.unwrap_or_default()).await?.saturating_sub(1);
        let mut allowances = workspace.ledger.allowances().await?;
        allowances.retain(|one| live.can_approve(&one.given_by));
        let as_named = |found: &Found| {
            let listed = catalog.find(model::Namespace::Listed, found.name());
            (
                found.path().to_string(),
                listed.filter(|one| one.path() == found.path()).unwrap_or(found).clone(),
            )
        };
        let (outcome, differences, unjudged) = Default::default();
        Ok(Self {
            access: Access::new(&live.holders, &catalog.roles),
            by_path: catalog.every_tool().map(as_named).collect(),
            memory: Memory::new(flow),
            last: workspace.ledger.head().await?.seq,
            read: Some(first),
            workspace,
            live,
            policy,
            allowances,
            since,
            first,
            outcome,
            differences,
            unjudged,
        })
    }

    pub fn records(&self) -> u64 {
        self.last.saturating_sub(self.first)
    }

    /// Goes through a page of the chain.
    pub async fn next(&mut self) -> Result<Option<Replaying>, Error> {
        let Some(read) = self.read else { return Ok(None) };
        let page =
            self.workspace.ledger.lines_after(read, true).await?.filter(|_| read < self.last);
        let Some((lines, end)) = page else {
            self.read = None;
            return Ok(Some(Replaying::Done(self.finish())));
        };
        for line in lines.lines() {
            if self.memory.has_no_use_for(line) {
                continue;
            }
            let record: Record =
                serde_json::from_str(line).map_err(|_| Error::damaged("the chain"))?;
            if record.seq <= self.last {
                self.take(&record).await;
            }
        }
        self.read = Some(end);
        Ok(Some(Replaying::Read(end.min(self.last) - self.first)))
    }

    async fn take(&mut self, record: &Record) {
        let (Some(subject), Some(was)) = (record.event.subject(), fate_of(&record.event)) else {
            return self.memory.hear(&record.event);
        };
        let Some(verdict) = self.decide(record, subject, was, Moment::at(record.at)).await else {
            return;
        };
        if record.at < self.since {
            return;
        }
        let count = record.event.count();
        self.outcome.calls += count;
        let (becomes, why) = match verdict {
            Verdict::Unknown(why) => return *self.unjudged.entry(why).or_default() += count,
            Verdict::Is(fate, _) if fate == was => return,
            Verdict::Is(fate, why) => (fate, why),
        };
        let kind = (subject.actor.principal.clone(), subject.tool.clone(), was, becomes, why);
        if self.differences.len() == DIFFERENCES_MAX && !self.differences.contains_key(&kind) {
            return self.outcome.unlisted += count;
        }
        let (calls, examples) = self.differences.entry(kind).or_default();
        *calls += count;
        if examples.len() < EXAMPLES_MAX {
            let text =
                record.kept.as_ref().and_then(|kept| kept.text.as_deref()).unwrap_or_default();
            examples.push(Example {
                seq: record.seq,
                arguments: format!("{text:.EXAMPLE_CHARS_MAX$}"),
            });
        }
    }

    fn finish(&mut self) -> Replayed {
        let differences = self.differences.drain(..).map(
            |((caller, tool, was, becomes, why), (calls, examples))| Difference {
                caller,
                tool,
                was,
                becomes,
                why,
                calls,
                examples,
            },
        );
        let mut differences = Vec::from_iter(differences);
        differences.sort_by_key(|one| std::cmp::Reverse(one.calls));
        let unjudged =
            self.unjudged.drain(..).map(|(why, calls)| Unjudged { why: why.into(), calls });
        Replayed { differences, unjudged: unjudged.collect(), ..self.outcome.clone() }
    }
}
