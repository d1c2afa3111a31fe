//! Jobs that wait, run or have finished.

use api::jobs::{CancelJob, GetJob, JobFilter, JobInfo, ListJobs, RetryJob};
use askama::Template;
use jiff::Timestamp;
use model::{BATCH, JobState};

use super::cell::{Cell, Facts, badge, brief, code, count, plain, prose, time};
use super::fields::Fields;
use super::{Acted, Done, Screen, Shown, Table, Visit, receipts, words};

#[derive(Template)]
#[template(path = "console/jobs.html")]
struct JobsPage<'a> {
    v: &'a Visit,
    table: Table<'a>,
    older: Option<String>,
}

#[derive(Template)]
#[template(path = "console/job.html")]
struct JobPage<'a> {
    v: &'a Visit,
    state: Cell,
    facts: Facts<'a>,
    may_retry: bool,
    may_cancel: bool,
    job: JobInfo,
}

fn state(job: &JobInfo) -> Cell {
    let tone = match job.state {
        JobState::Successful => "ok",
        JobState::Failed => "failed",
        JobState::Pending | JobState::Running => "",
    };
    badge(tone, words::name(job.state))
}

fn wait(job: &JobInfo) -> Option<Cell> {
    job.awaits.as_ref().map(|id| plain("It waits for approval").to(format!("approvals/{id}")))
}

fn row(job: &JobInfo) -> [Cell; 5] {
    let result = job.result.as_ref().map(|result| result.get());
    let said = job.error.as_deref().or(result).or(job.schedule.as_deref());
    let when = job.due_at.or(job.finished_at).or(job.started_at).unwrap_or(job.scheduled_at);
    [
        code(&job.job_definition_id).to(format!("jobs/{}", job.job_id)),
        state(job),
        time(when),
        count(job.attempts.into()),
        wait(job).or(said.map(brief)).into(),
    ]
}

pub async fn list(v: Visit) -> Shown {
    let filter = JobFilter { state: v.query.parsed("state")?, before: v.query.parsed("before")? };
    let empty = match filter.state {
        Some(_) => "There are none.",
        None => {
            "A job runs a component in the background. Define one under `jobDefinitions` in an \
             app's h_app.yaml."
        }
    };
    let jobs = v.ask(ListJobs { filter }).await?;
    let titles = ["Job", "State", "Due or done", "Attempts", "Detail"];
    let table = v.list("", &titles, jobs.iter().map(row)).or_say(empty);
    let older = jobs
        .get(BATCH as usize - 1)
        .map(|last| v.here_with(&v.query.without("page").with("before", &last.job_id)));
    Ok(Screen::new("Jobs", JobsPage { v: &v, table, older }))
}

/// A job's id holds the time at which it was made.
fn made_at(job: &JobInfo) -> Option<Timestamp> {
    let (seconds, _) = job.job_id.parse::<uuid::Uuid>().ok()?.get_timestamp()?.to_unix();
    Timestamp::from_second(seconds.cast_signed()).ok()
}

pub async fn show(v: Visit) -> Shown {
    let job = v.ask(GetJob { id: v.path.id.clone().into() }).await?;
    let search = receipts::search_for("job", &job.job_id, made_at(&job).unwrap_or_default());
    let facts = v.facts([
        ("Why", job.error.as_ref().map(prose).into()),
        ("Approval", wait(&job).into()),
        ("Started by", job.starter.as_ref().map(plain).into()),
        ("Schedule", job.schedule.as_ref().map(code).into()),
        ("Scheduled for", time(job.scheduled_at)),
        ("Due", job.due_at.map(time).into()),
        ("Last begun", job.started_at.map(time).into()),
        ("Finished", job.finished_at.map(time).into()),
        ("Attempts", plain(job.attempts)),
        ("Writes", plain("It has sent at least one").only_if(job.has_written)),
        ("Receipts", plain("Its calls").to(search).only_if(v.opens("calls"))),
        ("Id", code(&job.job_id)),
    ]);
    let may = |permission| v.holds("jobs", &job.job_definition_id, permission);
    let page = JobPage {
        v: &v,
        state: state(&job),
        facts,
        may_retry: job.state == JobState::Failed && may("write") && may("schedule"),
        may_cancel: job.state == JobState::Pending
            && (job.schedule.is_none() || job.attempts > 0)
            && may("write"),
        job,
    };
    Ok(Screen::new("Job", page))
}

pub async fn change(v: Visit) -> Acted {
    let job = v.ask(GetJob { id: v.path.id.clone().into() }).await?;
    if v.form.has("do", "retry") {
        let again =
            "it has already sent a write, and may send the same again; look at its calls first";
        v.confirm("Run it again", job.has_written.then(|| again.into()))?;
        v.ask(RetryJob { id: job.job_id }).await?;
        return Ok(Done::Stay("It will run again.".into()));
    }
    let request = job.awaits.map(|_| "its request for approval is withdrawn".into());
    v.confirm(
        "Cancel the job",
        ["it is deleted with its parameters".into()].into_iter().chain(request),
    )?;
    v.ask(CancelJob { id: job.job_id }).await?;
    Ok(Done::Go("jobs".into(), "It is cancelled.".into()))
}
