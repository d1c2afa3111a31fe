//! Scheduling jobs, and looking at them.

mod runner;

use std::sync::Arc;

use authority::{Authority, Entry};
use jiff::Timestamp;
use mcp::Arguments;
use model::no_such;
use model::resources::Kind;
use receipts::{Change, DenialReason};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use serde_json::{Value, json};
use store::{Job, Run};
use uuid::Uuid;

pub(crate) use runner::Running;
pub use store::JobState;

use crate::access::Principal;
use crate::amendment::Author;
use crate::catalog::Tool;
use crate::gateway::Node;
use crate::session::Holder;
use crate::workspace::Snapshot;
use crate::{Call, Claim, Error, Route, Session};

const LISTED_MAX: u32 = 200;
/// In one workspace, so that jobs that schedule jobs cannot fill the store.
const WAITING_MAX: i64 = 10_000;

pub(crate) struct Order {
    pub definition: String,
    /// A JSON object.
    pub parameters: String,
    pub at: Option<Timestamp>,
    pub origin: Origin,
}

/// What a job descends from, and so ends with.
pub(crate) enum Origin {
    /// Its caller's right to schedule it.
    Request,
    /// Its caller's right to call this tool, whose component schedules it.
    Component(Arc<Tool>),
    /// Nothing that the caller has, or they could call and then shake off what the rule does about
    /// it. They are only its subject. It sets off no rule's effects, which could go on for ever.
    Rule(Arc<Principal>),
}

/// What is kept sealed of a job.
#[derive(Default, Serialize, Deserialize)]
struct Brief {
    parameters: String,
    /// The id of the member who began it. None for a schedule, or a public ingress.
    principal: Option<String>,
    /// What they needed to set it off, and must still hold when it runs.
    #[serde(default)]
    needs: Vec<Entry>,
    is_by_rule: bool,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct NewJob {
    pub job_definition_id: String,
    #[schemars(with = "Option<serde_json::Map<String, Value>>")]
    pub parameters: Option<Box<RawValue>>,
    /// Now, if it is absent or past.
    #[schemars(with = "Option<String>")]
    pub run_at: Option<Timestamp>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct JobInfo {
    pub job_id: String,
    pub job_definition_id: String,
    pub state: JobState,
    pub attempts: u32,
    /// Of which it is an occurrence.
    pub schedule: Option<String>,
    /// The approval that it waits for.
    pub awaits: Option<String>,
    pub scheduled_at: Timestamp,
    pub started_at: Option<Timestamp>,
    pub finished_at: Option<Timestamp>,
    pub result: Option<Box<RawValue>>,
    pub error: Option<String>,
}

impl From<Job> for JobInfo {
    fn from(Job { id, definition, state, schedule, awaits, run, .. }: Job) -> Self {
        // A start that only asked for approval is no attempt.
        let attempts =
            run.failures + u32::from(matches!(state, JobState::Running | JobState::Successful));
        let Run { scheduled_at, started_at, finished_at, result, error, .. } = run;
        Self {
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
}

impl Brief {
    fn into_job(self, definition: String, at: Timestamp, node: &Node) -> Job {
        let id = Uuid::now_v7().to_string();
        Job {
            definition,
            schedule: None,
            state: JobState::Pending,
            attempts: 0,
            has_written: false,
            due_at: at,
            awaits: None,
            token: None,
            run: Run { scheduled_at: at, ..Run::default() },
            sealed: node.vault.seal(&id, &self),
            id,
        }
    }
}

fn entry(definition: &str, permission: &str) -> Entry {
    Kind::entry_below("jobs", definition, permission)
}

impl Claim {
    /// Gives the job's id. `authority` is what it is scheduled under, given who began the call.
    pub(crate) async fn schedule(
        &self,
        order: Order,
        authority: impl Fn(&Principal) -> Authority,
        may_write: bool,
    ) -> Result<String, Error> {
        let asked = Call::new(Route::Job, order.definition.clone(), order.parameters.clone());
        let scheduled = self.try_to_schedule(order, authority, may_write).await;
        let reason = match &scheduled {
            Err(Error::Forbidden(_)) => DenialReason::NotPermitted,
            Err(Error::NotFound(_)) => DenialReason::UnknownTool,
            Err(Error::Invalid(_)) => DenialReason::InvalidArguments,
            Err(Error::Conflict(_)) => DenialReason::Busy,
            _ => return scheduled,
        };
        if let Err(error) = &scheduled {
            self.refuse(asked, reason, error).await?;
        }
        scheduled
    }

    async fn try_to_schedule(
        &self,
        Order { definition, parameters, at, origin }: Order,
        authority: impl Fn(&Principal) -> Authority,
        may_write: bool,
    ) -> Result<String, Error> {
        let workspace = &self.workspace;
        // A job gives nobody anything: it runs under its definition's ACL.
        let subject = |now: &Snapshot| match &origin {
            Origin::Rule(caller) => Ok(caller.clone()),
            _ => self.principal(now),
        };
        let author = |now: &Arc<Snapshot>| Ok(Author::gateway(subject(now)?.actor(None)));
        let mut amendment = workspace.amend_as(author).await?;
        let snapshot = amendment.before.clone();
        let (principal, catalog) = (subject(&snapshot)?, &snapshot.catalog);
        let (authority, needed) = (authority(&principal), entry(&definition, "schedule"));
        authority.allows(&needed).then_some(()).ok_or_else(|| Error::lacking(&needed))?;
        let known = || catalog.applications.programs.jobs.keys().map(String::as_str);
        let tool = catalog.decide(Route::Job, &definition, &authority).map_err(|denial| {
            match denial.path {
                Some(_) => Error::Forbidden(denial.detail),
                None => Error::NotFound(no_such("job definition", &definition, known())),
            }
        })?;
        if tool.is_write && !may_write {
            return Err(Error::Forbidden("this job writes, and the run is a read".into()));
        }
        let arguments = Arguments::parse(&parameters, workspace.node.limits.json_nesting.into())
            .map_err(Error::Invalid)?;
        tool.source
            .check(&arguments, Route::Job, &workspace.node)
            .map_err(|why| Error::Invalid(why.to_string()))?;
        if workspace.ledger.jobs_waiting().await? >= WAITING_MAX {
            return Err(Error::Conflict(format!("{WAITING_MAX} jobs are waiting already")));
        }
        // Running a job again would schedule this one again.
        if let Some((id, attempt)) = self.job().filter(|_| self.parent.is_some())
            && !amendment.note_write(&id, attempt).await?
        {
            return Err(Error::Forbidden("its job has been given up for lost".into()));
        }
        let member = snapshot.member(&principal.caller.id).map(|member| member.id.clone());
        let at = at.unwrap_or_default().max(Timestamp::now());
        let for_calling = |tool: &Tool| {
            let needs = tool.requires.entries().map(|(_, entry)| entry.clone());
            (principal.warrant.as_ref().map(|token| token.id.clone()), needs.collect())
        };
        let (token, needs) = match (&origin, &self.holder) {
            (Origin::Rule(_), _) => (None, Vec::new()),
            (_, Holder::Job(running)) => running.descent(),
            (Origin::Component(cause), _) => for_calling(cause),
            (Origin::Request, _) => for_calling(tool),
        };
        let is_by_rule = matches!(origin, Origin::Rule(_)) || self.is_by_rule();
        let brief = Brief { parameters, principal: member, needs, is_by_rule };
        let job = Job { token, ..brief.into_job(definition, at, &workspace.node) };
        amendment.put_job(&job).await?;
        let change =
            Change::new("job.scheduled", &job.definition, json!({ "id": job.id, "at": at }));
        amendment.commit([change]).await?;
        workspace.node.jobs_changed.notify_one();
        Ok(job.id)
    }
}

impl Session {
    pub async fn schedule(&self, new: NewJob) -> Result<String, Error> {
        let parameters = new.parameters.map_or("{}".into(), |json| json.get().into());
        let order = Order {
            definition: new.job_definition_id,
            parameters,
            at: new.run_at,
            origin: Origin::Request,
        };
        self.claim().schedule(order, |principal| principal.authority.clone(), true).await
    }

    /// The newest of those that this caller may read.
    pub async fn jobs(&self) -> Result<Vec<JobInfo>, Error> {
        let all = self.workspace.ledger.jobs(LISTED_MAX).await?.into_iter();
        Ok(all
            .filter(|job| self.identity.authority.allows(&entry(&job.definition, "read")))
            .map(Into::into)
            .collect())
    }

    async fn stored_job(&self, id: &str, permission: &str) -> Result<Job, Error> {
        let job = self
            .workspace
            .ledger
            .job(id)
            .await?
            .ok_or_else(|| Error::NotFound("there is no such job".into()))?;
        self.require_entry(&entry(&job.definition, permission)).map(|()| job)
    }

    pub async fn job(&self, id: &str) -> Result<JobInfo, Error> {
        self.stored_job(id, "read").await.map(Into::into)
    }

    pub async fn cancel_job(&self, id: &str) -> Result<(), Error> {
        let (mut amendment, session) = self.amend().await?;
        let job = session.stored_job(id, "write").await?;
        if job.state != JobState::Pending || job.schedule.is_some() && job.attempts == 0 {
            return Err(Error::Conflict(
                "only a job that waits can be cancelled, and not one of a schedule".into(),
            ));
        }
        amendment.delete_job(id).await?;
        amendment
            .commit([Change::new("job.cancelled", &job.definition, json!({ "id": id }))])
            .await
            .map(drop)
    }

    /// Also one that has written: that is for a person to judge.
    pub async fn retry_job(&self, id: &str) -> Result<JobInfo, Error> {
        let (mut amendment, session) = self.amend().await?;
        let job = session.stored_job(id, "write").await?;
        session.require_entry(&entry(&job.definition, "schedule"))?;
        if job.state != JobState::Failed {
            return Err(Error::Conflict("only a job that has failed can be retried".into()));
        }
        if self.workspace.running(&job).await?.0.principal(&session.snapshot).is_err() {
            return Err(Error::Conflict(format!("{}; schedule it anew", runner::REVOKED)));
        }
        let (state, due_at) = (JobState::Pending, Timestamp::now());
        let run = Run { scheduled_at: due_at, ..Run::default() };
        let job =
            Job { state, due_at, run, schedule: None, has_written: false, awaits: None, ..job };
        amendment.put_job(&job).await?;
        amendment
            .commit([Change::new("job.retried", &job.definition, json!({ "id": id }))])
            .await?;
        self.workspace.node.jobs_changed.notify_one();
        Ok(job.into())
    }
}
