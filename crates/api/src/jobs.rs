//! Runs of components in the background.

use jiff::Timestamp;
use model::{ApprovalId, JobId, JobState};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;

use crate::NoContent;

operations! {
    /// List 200 jobs, the newest first
    ListJobs(query filter: JobFilter) -> Vec<JobInfo>,
        GET "/resources/jobs", Seeing(ReadJobs);
    /// Schedule a job, and give its id
    ScheduleJob(body new: NewJob) -> JobId,
        POST "/resources/jobs", AnyToken;
    /// Show a job
    GetJob(path id: JobId) -> JobInfo,
        GET "/resources/jobs/{id}", AnyToken;
    /// Cancel a job that waits
    CancelJob(path id: JobId) -> NoContent,
        DELETE "/resources/jobs/{id}", AnyToken;
    /// Run a failed job again, also one that has written
    RetryJob(path id: JobId) -> JobInfo,
        POST "/resources/jobs/{id}/retry", AnyToken;
}

#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct JobFilter {
    pub state: Option<JobState>,
    /// The last id of the answer before.
    pub before: Option<JobId>,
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

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct JobInfo {
    pub job_id: JobId,
    pub job_definition_id: String,
    pub state: JobState,
    pub attempts: u32,
    /// Of which it is an occurrence.
    pub schedule: Option<String>,
    /// The approval that it waits for.
    pub awaits: Option<ApprovalId>,
    #[schemars(with = "String")]
    pub scheduled_at: Timestamp,
    #[schemars(with = "Option<String>")]
    pub started_at: Option<Timestamp>,
    #[schemars(with = "Option<String>")]
    pub finished_at: Option<Timestamp>,
    pub result: Option<Box<RawValue>>,
    pub error: Option<String>,
    /// When it is to run, or to run again. Null unless it waits only for that time.
    #[schemars(with = "Option<String>")]
    pub due_at: Option<Timestamp>,
    /// Whether it has sent a write, which a retry would send again.
    #[serde(default)]
    pub has_written: bool,
    /// The name of whoever scheduled it, while they are a member.
    pub starter: Option<String>,
    /// As JSON. They are given of a single job, to whoever holds `receipts:arguments`.
    pub parameters: Option<String>,
}
