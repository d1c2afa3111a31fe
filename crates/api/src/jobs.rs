//! Runs of components in the background.

use jiff::Timestamp;
use model::{ApprovalId, JobId, JobState};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;

use crate::NoContent;

operations! {
    /// List the newest jobs
    ListJobs -> Vec<JobInfo>,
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
}
