//! Jobs that wait, run or have finished.

use api::jobs::{CancelJob, JobInfo, ListJobs, RetryJob};
use askama::Template;
use model::JobState;

use super::{Acted, Done, Screen, Shown, Visit, words};

#[derive(Template)]
#[template(path = "console/jobs.html")]
struct JobsPage<'a> {
    v: &'a Visit,
    jobs: Vec<JobInfo>,
}

fn tone(job: &JobInfo) -> &'static str {
    match job.state {
        JobState::Successful => "ok",
        JobState::Failed => "failed",
        JobState::Pending | JobState::Running => "",
    }
}

pub async fn show(v: Visit) -> Shown {
    Ok(Screen::new("Jobs", JobsPage { v: &v, jobs: v.ask(ListJobs {}).await? }))
}

pub async fn change(v: Visit) -> Acted {
    if let Some(id) = v.form.given("retry") {
        v.ask(RetryJob { id: id.into() }).await?;
        return Ok(Done::Stay("It will run again.".into()));
    }
    v.ask(CancelJob { id: v.form.get("cancel").into() }).await?;
    Ok(Done::Stay("It is cancelled.".into()))
}
