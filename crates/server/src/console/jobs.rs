//! Jobs that wait, run or have finished.

use askama::Template;
use gateway::jobs::{JobInfo, JobState};

use super::{Acted, Done, Screen, Shown, Visit, words};

#[derive(Template)]
#[template(path = "console/jobs.html")]
struct Page<'a> {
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
    Ok(Screen::new("Jobs", Page { v: &v, jobs: v.session.jobs().await? }))
}

pub async fn change(v: Visit) -> Acted {
    if let Some(id) = v.form.given("retry") {
        v.session.retry_job(&id).await?;
        return Ok(Done::Stay("It will run again.".into()));
    }
    v.session.cancel_job(v.form.get("cancel")).await?;
    Ok(Done::Stay("It is cancelled.".into()))
}
