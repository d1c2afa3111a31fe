//! `jobs`.

use api::jobs::{CancelJob, GetJob, JobFilter, JobInfo, ListJobs, NewJob, RetryJob, ScheduleJob};
use clap::Subcommand;
use jiff::Timestamp;
use model::{BATCH, JobId, JobState};
use serde_json::value::RawValue;

use super::tools;
use crate::output::{Format, brief, local_time, name, table};
use crate::remote::Remote;

#[derive(Subcommand)]
pub enum Jobs {
    /// List the newest jobs
    List {
        /// pending, running, successful or failed
        #[arg(long, value_parser = |name: &str| serde_json::from_value::<JobState>(name.into()))]
        state: Option<JobState>,
        /// Only those that are older than this one
        #[arg(long, value_name = "ID")]
        before: Option<JobId>,
        #[command(flatten)]
        format: Format,
    },
    /// Print a job as JSON, with its result
    Show { id: JobId },
    /// Schedule a job, and print its id
    Start {
        /// Its definition, such as apps/reports/nightly
        definition: String,
        /// The parameters, as a JSON object
        #[arg(long, default_value = "{}", value_name = "JSON", value_parser = tools::object)]
        args: String,
        /// Not before this time, such as 2031-01-31T06:00Z
        #[arg(long, value_name = "TIME")]
        at: Option<Timestamp>,
    },
    /// Cancel a job that waits
    Cancel { id: JobId },
    /// Run a failed job again, even if it has written something
    Retry { id: JobId },
}

impl Jobs {
    pub async fn run(self, remote: &Remote) -> anyhow::Result<()> {
        match self {
            Self::List { state, before, format } => {
                let jobs = remote.ask(ListJobs { filter: JobFilter { state, before } }).await?;
                if let Some(last) = jobs.get(BATCH as usize - 1) {
                    note!("There may be more: add --before {}", last.job_id);
                }
                format.print(&jobs, |jobs| {
                    let header = ["ID", "DEFINITION", "DUE", "STATE", "ATTEMPTS", "DETAIL"];
                    table(header, jobs.iter().map(row), "There are no jobs.")
                })
            }
            Self::Show { id } => {
                say!("{}", serde_json::to_string_pretty(&remote.ask(GetJob { id }).await?)?)
            }
            Self::Start { definition, args, at } => {
                let parameters = Some(RawValue::from_string(args)?);
                let new = NewJob { job_definition_id: definition, parameters, run_at: at };
                say!("{}", remote.ask(ScheduleJob { new }).await?)
            }
            Self::Cancel { id } => {
                remote.ask_for_text(CancelJob { id }).await?;
                note!("It is cancelled.");
                Ok(())
            }
            Self::Retry { id } => {
                remote.ask(RetryJob { id }).await?;
                note!("It will run again.");
                Ok(())
            }
        }
    }
}

fn row(job: &JobInfo) -> [String; 6] {
    let waits = job.awaits.as_ref().map(|id| format!("it waits for {id}"));
    let result = job.result.as_ref().map(|result| result.get().into());
    let detail = waits.or(job.error.clone()).or(result).or(job.schedule.clone());
    [
        job.job_id.to_string(),
        job.job_definition_id.clone(),
        local_time(job.due_at.unwrap_or(job.scheduled_at)),
        name(job.state),
        job.attempts.to_string(),
        brief(&detail.unwrap_or_default(), 60),
    ]
}
