//! Running the jobs that are due. A job changes state only under its workspace's lock, so of any
//! number of nodes one starts it.

use std::sync::Arc;
use std::time::Duration;

use authority::{Acl, Authority, Entry};
use budget::{Budget, Party, Share};
use catalog::Principal;
use clock::Moment;
use jiff::SignedDuration;
use model::{ApprovalState, Error, JobId, JobState, Namespace, PrincipalId, TokenId, Via};
use serde_json::value::RawValue;
use store::{Job, TokenRow, Transaction};
use tokio::time::{sleep, timeout};

use super::Brief;
use crate::session::Bearer;
use crate::workspace::Workspace;
use crate::{Call, CallError, Claim, Gateway, Reply, Snapshot, Task, job_entry};

const POLL: Duration = Duration::from_secs(1);
const SUSPENDED_POLL: Duration = Duration::from_secs(5);
/// Of one workspace. There is room for one more, of another.
const AT_ONCE_MAX: usize = 8;
/// Past its time limit, for the outcome of an attempt to be stored before it counts as lost.
const GRACE: Duration = Duration::from_secs(10);
/// An occurrence of a schedule that is later than this is left out.
const LATE_MAX: SignedDuration = SignedDuration::from_mins(5);
const SCHEDULER: &str = "system:scheduler";
const REVOKED: &str = "the access of whoever scheduled it has been revoked, or has expired";

/// One attempt at a job.
pub struct JobAttempt {
    pub id: JobId,
    pub attempt: i64,
    definition: String,
    principal: Option<PrincipalId>,
    /// That it was scheduled with.
    token: Option<TokenRow>,
    needs: Vec<Entry>,
    pub is_by_rule: bool,
}

impl JobAttempt {
    /// Whoever scheduled it, able to do nothing but have it run. Fails if they could not have
    /// scheduled it now.
    pub fn principal(&self, snapshot: &Snapshot) -> Result<Principal, Error> {
        let acl = ["schedule", "write"].map(|permission| job_entry(&self.definition, permission));
        let authority = Authority::new(Acl::from_iter(acl));
        let token_id = self.token.as_ref().map(|one| one.id.clone());
        let member = match self.principal.as_ref().map(|id| snapshot.member(id)) {
            Some(None) if !self.is_by_rule => return Err(Error::NotMember),
            Some(Some(member)) => member,
            _ => return Ok(Principal { authority, ..Principal::powerless(SCHEDULER, token_id) }),
        };
        let id = &member.id;
        // A sign-in that has merely run out leaves its person, who is the holder.
        let has_run_out = |token: &TokenRow| token.purpose.is_in_person() && token.has_expired();
        let identity = match &self.token {
            Some(token) if has_run_out(token) && !token.is_revoked => None,
            Some(token) => Some(snapshot.access.identify(token.digest)?.as_ref()),
            None if self.is_by_rule || id.is_person() => None,
            None => {
                let any = snapshot.access.named(&member.name).find(|one| one.member.id == *id);
                Some(any.ok_or(Error::Unauthenticated)?)
            }
        };
        let of_member = || Authority::new(snapshot.catalog.roles.held_by(member));
        let held = identity.map_or_else(of_member, |one| one.authority.clone());
        if held.lacks(&self.needs).is_some() {
            return Err(Error::Unauthenticated);
        }
        let first_token = identity.and_then(|one| one.first_token.clone());
        let owner = identity.map_or(id, |one| &one.owner).clone();
        let subject = identity.and_then(|one| one.subject.clone());
        let sponsors = identity.map(|one| one.sponsors.clone()).unwrap_or_default();
        let holder = Principal::of(member, authority);
        Ok(Principal { owner, token_id, first_token, sponsors, subject, ..holder })
    }

    pub fn former_principal(&self) -> Principal {
        match &self.token {
            Some(token) => Principal::powerless(&token.name, Some(token.id.clone())),
            None => Principal::powerless(SCHEDULER, None),
        }
    }

    /// What a job that it schedules descends from: the id of a token, and what that needs.
    pub(super) fn descent(&self) -> (Option<TokenId>, Vec<Entry>) {
        (self.token.as_ref().map(|token| token.id.clone()), self.needs.clone())
    }
}

impl Gateway {
    pub async fn run_jobs(self: Arc<Self>) {
        let slots = Budget::sparing(AT_ONCE_MAX + 1);
        loop {
            let round = async {
                for id in self.node.store.workspaces_with_jobs_due().await? {
                    if let Some(workspace) = self.workspace(&id).await? {
                        workspace.start_jobs(&slots).await?;
                    }
                }
                Ok::<_, Error>(())
            };
            // The writer says when the store is down.
            round.await.unwrap_or_else(|error| tracing::debug!("jobs: {error}"));
            let _ = timeout(POLL, self.node.jobs_changed.notified()).await;
        }
    }
}

fn finish(job: &mut Job, state: JobState) {
    let now = Moment::now();
    (job.state, job.due_at, job.awaits, job.run.finished_at) =
        (state, now + Job::KEPT_FOR, None, Some(now.on_the_wall()));
}

/// Another attempt follows if there is one left, and this one has written nothing.
fn fail(job: &mut Job, error: String, snapshot: &Snapshot) {
    (job.run.failures, job.run.error) = (job.run.failures + 1, Some(error));
    let retry =
        snapshot.catalog.applications.programs.jobs.get(&job.definition).map(|one| one.retry);
    match retry.and_then(|retry| retry.delay_after(job.run.failures)).filter(|_| !job.has_written) {
        Some(delay) => (job.state, job.due_at) = (JobState::Pending, Moment::now() + delay),
        None => finish(job, JobState::Failed),
    }
}

impl Workspace {
    async fn start_jobs(self: &Arc<Self>, slots: &Budget) -> Result<(), Error> {
        let take_slot = || slots.take(Party::caller(self.id(), ""), 1);
        if take_slot().is_none() || self.node.calls.is_closed() {
            return Ok(());
        }
        let mut amendment = self.amend("scheduler").await?;
        let snapshot = amendment.before.clone();
        if snapshot.is_halted {
            return Ok(());
        }
        let mut started = Vec::new();
        for mut job in self.ledger.jobs_due(AT_ONCE_MAX).await? {
            let now = Moment::now();
            let approval = match &job.awaits {
                Some(id) => self.ledger.approval(id).await?.map(|approval| approval.state),
                None => None,
            };
            let is_missed =
                job.schedule.is_some() && job.attempts == 0 && job.due_at + LATE_MAX < now;
            match job.state {
                JobState::Running => fail(&mut job, "it was interrupted".into(), &snapshot),
                JobState::Pending
                    if approval == Some(ApprovalState::Expired)
                        && !self.is_orphaned(&job).await? =>
                {
                    job.run.error = Some("nobody approved it in time".into());
                    finish(&mut job, JobState::Failed);
                }
                JobState::Pending if !is_missed && self.is_suspended(&job, &snapshot).await => {
                    job.due_at = now + SUSPENDED_POLL;
                }
                JobState::Pending if !is_missed => {
                    let Some(slot) = take_slot() else { continue };
                    (job.state, job.attempts, job.awaits) =
                        (JobState::Running, job.attempts + 1, None);
                    (job.due_at, job.run.started_at) =
                        (now + self.node.limits.call + GRACE, Some(now.on_the_wall()));
                    started.push((job.clone(), slot));
                }
                _ => {
                    amendment.delete_job(&job.id).await?;
                    continue;
                }
            }
            amendment.put_job(&job).await?;
        }
        amendment.commit([]).await?;
        for (job, slot) in started {
            self.node.calls.spawn(self.clone().attempt(job, slot));
        }
        Ok(())
    }

    async fn token_of(&self, job: &Job) -> Result<Option<TokenRow>, Error> {
        match &job.token {
            Some(id) => Ok(self.ledger.token(id).await?),
            None => Ok(None),
        }
    }

    /// It then waits, and uses up no attempt.
    async fn is_suspended(&self, job: &Job, snapshot: &Snapshot) -> bool {
        let catalog = &snapshot.catalog;
        if catalog.suspensions.is_empty() {
            return false;
        }
        let tool = catalog.find(Namespace::Jobs, &job.definition).and_then(|one| one.published());
        let principal =
            self.running(job).await.and_then(|(attempt, _)| attempt.principal(snapshot));
        principal.is_ok_and(|one| catalog.suspension_of(&one, tool.map(|tool| &**tool)).is_some())
    }

    /// Such a job is started, so that its refusal leaves a receipt.
    async fn is_orphaned(&self, job: &Job) -> Result<bool, Error> {
        Ok(self.token_of(job).await?.is_some_and(|token| token.is_revoked))
    }

    /// Fails if whoever scheduled `job` could not do so now.
    pub async fn require_scheduler(&self, job: &Job, snapshot: &Snapshot) -> Result<(), Error> {
        let principal = self.running(job).await?.0.principal(snapshot);
        principal.map(drop).map_err(|_| Error::Conflict(format!("{REVOKED}; schedule it anew")))
    }

    /// An attempt at `job`, and its call.
    async fn running(&self, job: &Job) -> Result<(JobAttempt, Call), Error> {
        let Brief { parameters, principal, needs, is_by_rule, task } =
            self.node.vault.open(&job.id, &job.sealed)?;
        let running = JobAttempt {
            id: job.id.clone(),
            attempt: job.attempts,
            definition: job.definition.clone(),
            token: self.token_of(job).await?,
            principal,
            needs,
            is_by_rule,
        };
        let call = Call::new(Via::Job, job.definition.clone(), parameters);
        Ok((running, Call { task: task.map(Task::of_id), ..call }))
    }

    async fn attempt(self: Arc<Self>, job: Job, slot: Share) {
        let call = async {
            let (running, call) = self.running(&job).await?;
            let claim = Claim::new(self.clone(), Bearer::Job(Arc::new(running)));
            claim.call(call).await
        };
        let outcome = call.await;
        while let Err(error) = self.conclude(&job, &outcome).await {
            if job.due_at.has_passed() {
                return tracing::warn!("the outcome of the job {} is lost: {error}", job.id);
            }
            sleep(POLL).await;
        }
        drop(slot);
        self.node.jobs_changed.notify_one();
    }

    async fn conclude(
        self: &Arc<Self>,
        started: &Job,
        outcome: &Result<Reply, CallError>,
    ) -> Result<(), Error> {
        let mut amendment = self.amend("scheduler").await?;
        let snapshot = amendment.before.clone();
        let is_ours =
            |job: &Job| (job.state, job.attempts) == (JobState::Running, started.attempts);
        let Some(mut job) = self.ledger.job(&started.id).await?.filter(is_ours) else {
            return Ok(());
        };
        match outcome {
            Ok(Reply::Failed(failure)) => fail(&mut job, failure.to_string(), &snapshot),
            Ok(reply) => {
                job.run.result = RawValue::from_string(reply.json().into()).ok();
                job.run.error = None;
                match reply.is_error() {
                    true => {
                        fail(&mut job, format!("it returned {:.300}", reply.complaint()), &snapshot)
                    }
                    false => finish(&mut job, JobState::Successful),
                }
            }
            Err(CallError::Unapproved { id, .. }) => {
                // It may have been decided before the job could be told to wait for it.
                let approval = self.ledger.approval(id).await?;
                let pending = approval.filter(|one| one.state == ApprovalState::Pending);
                let due_at = pending.map_or_else(Moment::now, |one| one.expires_at);
                (job.state, job.due_at, job.awaits) = (JobState::Pending, due_at, Some(id.clone()));
            }
            Err(CallError::Suspended(_)) => {
                (job.state, job.due_at) = (JobState::Pending, Moment::now() + SUSPENDED_POLL);
            }
            Err(refusal @ (CallError::Forbidden(_) | CallError::InvalidArguments(_))) => {
                fail(&mut job, refusal.to_string(), &snapshot);
                finish(&mut job, JobState::Failed);
            }
            Err(CallError::Refused(Error::Unauthenticated | Error::NotMember)) => {
                fail(&mut job, REVOKED.into(), &snapshot);
                finish(&mut job, JobState::Failed);
            }
            Err(error) => fail(&mut job, error.to_string(), &snapshot),
        }
        amendment.put_job(&job).await?;
        amendment.commit([]).await.map(drop)
    }

    /// Gives each schedule one occurrence that has not finished, so that none overlap or pile up.
    pub async fn keep_schedules(self: &Arc<Self>) -> Result<(), Error> {
        if self.mend_schedules(&self.snapshot(), None).await? {
            let mut amendment = self.amend("scheduler").await?;
            let snapshot = amendment.before.clone();
            self.mend_schedules(&snapshot, Some(&mut *amendment)).await?;
            amendment.commit([]).await?;
        }
        Ok(())
    }

    /// Whether anything is amiss. With a transaction, mends it.
    async fn mend_schedules(
        &self,
        snapshot: &Snapshot,
        transaction: Option<&mut Transaction<'_>>,
    ) -> Result<bool, Error> {
        let definitions = &snapshot.catalog.applications.programs.jobs;
        let occurrences = self.ledger.occurrences().await?;
        let (stray, kept): (Vec<_>, Vec<_>) = occurrences.into_iter().partition(|job| {
            let definition = definitions.get(&job.definition);
            job.attempts == 0 && definition.is_none_or(|one| one.schedule != job.schedule)
        });
        let lacking =
            definitions.iter().filter(|(id, _)| kept.iter().all(|job| job.definition != **id));
        let next = Vec::from_iter(lacking.filter_map(|(id, definition)| {
            let brief = Brief { parameters: "{}".into(), ..Brief::default() };
            let at = definition.next_after(Moment::now().on_the_wall()).ok()??;
            let job = brief.into_job(id.clone(), at, &self.node);
            Some(Job { schedule: definition.schedule.clone(), ..job })
        }));
        if let Some(transaction) = transaction {
            for job in &stray {
                transaction.delete_job(&job.id).await?;
            }
            for job in &next {
                transaction.put_job(job).await?;
            }
        }
        Ok(!stray.is_empty() || !next.is_empty())
    }
}
