//! Scheduling jobs, and looking at them.

use api::NoContent;
use api::jobs::{CancelJob, GetJob, JobFilter, JobInfo, ListJobs, RetryJob, ScheduleJob};
use clock::Moment;
use jiff::Timestamp;
use model::{BATCH, Error, JobId, JobState, Permission};
use receipts::Change;
use runtime::job_entry;
use serde_json::json;
use store::{Job, JobRun};

use crate::{Answered, Cleared, Handle};

fn receipt(action: &str, job: &Job) -> Change {
    Change::new(action, &job.definition, json!({ "id": job.id }))
}

impl Cleared {
    fn info_of(&self, job: Job) -> Result<JobInfo, Error> {
        let (starter, _) = self.workspace.brief_of(&job)?;
        let starter = starter.and_then(|id| self.snapshot.member(&id));
        let Job { id, definition, state, schedule, awaits, run, has_written, due_at, .. } = job;
        // A start that only asked for approval is no attempt.
        let last = u32::from(matches!(state, JobState::Running | JobState::Successful));
        let attempts = run.earlier_failures + run.failures + last;
        let JobRun { scheduled_at, started_at, finished_at, result, error, .. } = run;
        Ok(JobInfo {
            job_id: id,
            job_definition_id: definition,
            due_at: (state == JobState::Pending && awaits.is_none()).then(|| due_at.on_the_wall()),
            starter: starter.map(|member| member.name.clone()),
            parameters: None,
            state,
            attempts,
            schedule,
            awaits,
            scheduled_at,
            started_at,
            finished_at,
            result,
            error,
            has_written,
        })
    }

    async fn stored_job(&self, id: &JobId, permission: &str) -> Result<Job, Error> {
        let job = self.workspace.ledger.job(id).await?;
        let job = job.ok_or_else(|| Error::NotFound("there is no such job".into()))?;
        self.require(&job_entry(&job.definition, permission)).map(|()| job)
    }
}

impl Handle for ScheduleJob {
    async fn handle(self, caller: Cleared) -> Answered<Self> {
        let Self { new } = self;
        let parameters = new.parameters.map_or("{}".into(), |json| json.get().into());
        caller.claim().request_job(new.job_definition_id, parameters, new.run_at).await
    }
}

impl Handle for ListJobs {
    async fn handle(self, caller: Cleared) -> Answered<Self> {
        let (JobFilter { state, mut before }, mut listed) = (self.filter, Vec::new());
        let is_readable =
            |job: &Job| caller.authority().allows(&job_entry(&job.definition, "read"));
        while listed.len() < BATCH as usize {
            let some = caller.workspace.ledger.jobs(state, before.as_ref(), BATCH).await?;
            let Some(last) = some.last() else { break };
            before = Some(last.id.clone());
            listed.extend(some.into_iter().filter(is_readable));
        }
        listed.into_iter().take(BATCH as usize).map(|job| caller.info_of(job)).collect()
    }
}

impl Handle for GetJob {
    async fn handle(self, caller: Cleared) -> Answered<Self> {
        let job = caller.stored_job(&self.id, "read").await?;
        let (_, parameters) = caller.workspace.brief_of(&job)?;
        let masked = caller.catalog().secrets.keep(Some(&parameters), None).text;
        let parameters = masked.filter(|_| caller.may(Permission::SeeArguments));
        Ok(JobInfo { parameters, ..caller.info_of(job)? })
    }
}

impl Handle for CancelJob {
    async fn handle(self, caller: Cleared) -> Answered<Self> {
        let Self { id } = self;
        let (mut amendment, caller) = caller.amend().await?;
        let job = caller.stored_job(&id, "write").await?;
        if job.state != JobState::Pending || job.schedule.is_some() && job.attempts == 0 {
            return Err(Error::Conflict(
                "only a job that waits can be cancelled, and not one of a schedule".into(),
            ));
        }
        amendment.delete_job(&id).await?;
        if let Some(approval) = &job.awaits {
            amendment.cancel_approval(approval).await?;
        }
        amendment.commit([receipt("job.cancelled", &job)]).await.map(|_| NoContent)
    }
}

impl Handle for RetryJob {
    async fn handle(self, caller: Cleared) -> Answered<Self> {
        let Self { id } = self;
        let (mut amendment, caller) = caller.amend().await?;
        let job = caller.stored_job(&id, "write").await?;
        caller.require(&job_entry(&job.definition, "schedule"))?;
        if job.state != JobState::Failed {
            return Err(Error::Conflict("only a job that has failed can be retried".into()));
        }
        caller.workspace.require_scheduler(&job, &caller.snapshot).await?;
        let (state, due_at) = (JobState::Pending, Moment::now());
        let earlier_failures = job.run.earlier_failures + job.run.failures;
        let run = JobRun { scheduled_at: Timestamp::now(), earlier_failures, ..JobRun::default() };
        let job =
            Job { state, due_at, run, schedule: None, has_written: false, awaits: None, ..job };
        amendment.put_job(&job).await?;
        amendment.commit([receipt("job.retried", &job)]).await?;
        caller.workspace.node.jobs_changed.notify_one();
        caller.info_of(job)
    }
}
