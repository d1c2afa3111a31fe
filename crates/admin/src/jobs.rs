//! Scheduling jobs, and looking at them.

use api::NoContent;
use api::jobs::{CancelJob, GetJob, JobInfo, ListJobs, RetryJob, ScheduleJob};
use clock::Moment;
use jiff::Timestamp;
use model::{Error, JobId, JobState};
use receipts::Change;
use runtime::job_entry;
use serde_json::json;
use store::{Job, JobRun};

use crate::{Answered, Cleared, Handle};

const LISTED_MAX: u32 = 200;

fn info_of(Job { id, definition, state, schedule, awaits, run, .. }: Job) -> JobInfo {
    // A start that only asked for approval is no attempt.
    let attempts =
        run.failures + u32::from(matches!(state, JobState::Running | JobState::Successful));
    let JobRun { scheduled_at, started_at, finished_at, result, error, .. } = run;
    JobInfo {
        job_id: id,
        job_definition_id: definition,
        state,
        attempts,
        schedule,
        awaits,
        scheduled_at,
        started_at,
        finished_at,
        result,
        error,
    }
}

fn receipt(action: &str, job: &Job) -> Change {
    Change::new(action, &job.definition, json!({ "id": job.id }))
}

impl Cleared {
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
        let all = caller.workspace.ledger.jobs(LISTED_MAX).await?.into_iter();
        let is_readable =
            |job: &Job| caller.authority().allows(&job_entry(&job.definition, "read"));
        Ok(all.filter(is_readable).map(info_of).collect())
    }
}

impl Handle for GetJob {
    async fn handle(self, caller: Cleared) -> Answered<Self> {
        caller.stored_job(&self.id, "read").await.map(info_of)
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
        let run = JobRun { scheduled_at: Timestamp::now(), ..JobRun::default() };
        let job =
            Job { state, due_at, run, schedule: None, has_written: false, awaits: None, ..job };
        amendment.put_job(&job).await?;
        amendment.commit([receipt("job.retried", &job)]).await?;
        caller.workspace.node.jobs_changed.notify_one();
        Ok(info_of(job))
    }
}
