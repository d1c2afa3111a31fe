//! Scheduling jobs.

mod runner;

use std::sync::Arc;

use authority::{Authority, Entry};
use catalog::{Principal, Tool};
use clock::Moment;
use jiff::Timestamp;
use model::{Error, JobId, JobState, Kind, Namespace, PrincipalId, Via, no_such};
use receipts::{Change, DenialReason};
pub use runner::JobAttempt;
use serde::{Deserialize, Serialize};
use serde_json::json;
use store::{Job, JobRun};
use uuid::Uuid;

use crate::amendment::Author;
use crate::session::Bearer;
use crate::{Call, Claim, Node, Snapshot, Workspace};

/// In one workspace, so that jobs that schedule jobs cannot fill the store.
const WAITING_MAX: i64 = 10_000;

pub struct JobOrder {
    pub definition: String,
    /// A JSON object.
    pub parameters: String,
    pub at: Option<Timestamp>,
    pub origin: JobOrigin,
    pub task: Option<String>,
}

/// What a job descends from, and so ends with.
pub enum JobOrigin {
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
    principal: Option<PrincipalId>,
    /// What they needed to set it off, and must still hold when it runs.
    #[serde(default)]
    needs: Vec<Entry>,
    is_by_rule: bool,
    #[serde(default)]
    task: Option<String>,
}

impl Brief {
    fn into_job(self, definition: String, at: Timestamp, node: &Node) -> Job {
        let id = JobId::from(Uuid::now_v7().to_string());
        Job {
            definition,
            schedule: None,
            state: JobState::Pending,
            attempts: 0,
            has_written: false,
            due_at: Moment::at(at),
            awaits: None,
            token: None,
            run: JobRun { scheduled_at: at, ..JobRun::default() },
            sealed: node.vault.seal(&id, &self),
            id,
        }
    }
}

impl Workspace {
    /// The member who scheduled `job`, and its parameters.
    pub fn brief_of(&self, job: &Job) -> Result<(Option<PrincipalId>, String), Error> {
        let Brief { principal, parameters, .. } = self.node.vault.open(&job.id, &job.sealed)?;
        Ok((principal, parameters))
    }
}

pub fn job_entry(definition: &str, permission: &str) -> Entry {
    Kind::entry_below("jobs", definition, permission)
}

impl Claim {
    /// On the caller's own authority. `parameters` is a JSON object.
    pub async fn request_job(
        &self,
        definition: String,
        parameters: String,
        at: Option<Timestamp>,
    ) -> Result<JobId, Error> {
        let order = JobOrder { definition, parameters, at, origin: JobOrigin::Request, task: None };
        self.schedule(order, |principal| principal.authority.clone(), true).await
    }

    /// `authority` is what it is scheduled under, given who began the call.
    pub(crate) async fn schedule(
        &self,
        order: JobOrder,
        authority: impl Fn(&Principal) -> Authority,
        may_write: bool,
    ) -> Result<JobId, Error> {
        let asked = Call::new(Via::Job, order.definition.clone(), order.parameters.clone());
        let scheduled = self.try_to_schedule(order, authority, may_write).await;
        let reason = match &scheduled {
            Err(Error::Forbidden(_) | Error::Lacking(_)) => DenialReason::NotPermitted,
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
        JobOrder { definition, parameters, at, origin, task }: JobOrder,
        authority: impl Fn(&Principal) -> Authority,
        may_write: bool,
    ) -> Result<JobId, Error> {
        let workspace = &self.workspace;
        // A job gives nobody anything: it runs under its definition's ACL.
        let subject = |now: &Snapshot| match &origin {
            JobOrigin::Rule(caller) => Ok(caller.clone()),
            _ => self.principal(now),
        };
        let permitted = |now: &Snapshot| {
            let (principal, catalog) = (subject(now)?, &now.catalog);
            let (authority, needed) = (authority(&principal), job_entry(&definition, "schedule"));
            authority
                .allows(&needed)
                .then_some(())
                .ok_or_else(|| Error::Lacking(needed.clone()))?;
            let known = || catalog.applications.programs.jobs.keys().map(String::as_str);
            let decided = catalog.decide(Namespace::Jobs, &definition, &authority);
            let tool = decided.map_err(|denial| match denial.path {
                Some(_) => Error::Forbidden(denial.detail),
                None => Error::NotFound(no_such("job definition", &definition, known())),
            })?;
            match tool.is_write && !may_write {
                true => Err(Error::Forbidden("this job writes, and the run is a read".into())),
                false => Ok((principal, tool.clone())),
            }
        };
        // Not under the lock, as it can take long. They are checked again when the job runs.
        let (_, tool) = permitted(&*workspace.current().await?)?;
        let checked = workspace.node.arguments_for(&tool, &parameters, Via::Job).await;
        checked.map_err(|why| Error::Invalid(why.to_string()))?;

        let author = |now: &Arc<Snapshot>| Ok(Author::gateway(subject(now)?.actor(None)));
        let mut amendment = workspace.amend_as(author).await?;
        let snapshot = amendment.before.clone();
        let (principal, tool) = permitted(&snapshot)?;
        if workspace.ledger.jobs_waiting().await? >= WAITING_MAX {
            return Err(Error::Conflict(format!("{WAITING_MAX} jobs are waiting already")));
        }
        // Running a job again would schedule this one again.
        if let Some((id, attempt)) = self.job().filter(|_| self.parent.is_some())
            && !amendment.note_write(&id, attempt).await?
        {
            return Err(Error::Forbidden("its job has been given up for lost".into()));
        }
        let member = snapshot.member(&principal.id).map(|member| member.id.clone());
        let at = at.unwrap_or_default().max(Timestamp::now());
        let for_calling = |tool: &Tool| {
            let needs = tool.requires.entries().map(|(_, entry)| entry.clone());
            (principal.warrant.as_ref().map(|token| token.id.clone()), needs.collect())
        };
        let (token, needs) = match (&origin, &self.bearer) {
            (JobOrigin::Rule(_), _) => (None, Vec::new()),
            (_, Bearer::Job(running)) => running.descent(),
            (JobOrigin::Component(cause), _) => for_calling(cause),
            (JobOrigin::Request, _) => for_calling(&tool),
        };
        let is_by_rule = matches!(origin, JobOrigin::Rule(_)) || self.is_by_rule();
        let brief = Brief { parameters, principal: member, needs, is_by_rule, task };
        let job = Job { token, ..brief.into_job(definition, at, &workspace.node) };
        if let Some(holder) = self.holder(&principal) {
            let wait = at.duration_since(Timestamp::now()).abs();
            amendment.bequeath((workspace.id(), holder), &principal, &job.id, wait).await?;
        }
        amendment.put_job(&job).await?;
        let change =
            Change::new("job.scheduled", &job.definition, json!({ "id": job.id, "at": at }));
        amendment.commit([change]).await?;
        workspace.node.jobs_changed.notify_one();
        Ok(job.id)
    }
}
