//! `/resources/jobs`: runs of components in the background.

use axum::extract::Path;
use gateway::jobs::{JobInfo, NewJob};
use http::StatusCode;

use crate::body::Json;
use crate::credentials::Caller;
use crate::problem::Problem;
use crate::table::Table;

type Answer<T> = Result<Json<T>, Problem>;

pub fn routes() -> Table {
    Table::default()
        .add("GET /resources/jobs", "List the newest jobs", list)
        .add("POST /resources/jobs", "Schedule a job, and give its id", schedule)
        .taking::<NewJob>()
        .add("GET /resources/jobs/{id}", "Show a job", show)
        .add("DELETE /resources/jobs/{id}", "Cancel a job that waits", cancel)
        .add("POST /resources/jobs/{id}/retry", "Run a failed job again", retry)
}

async fn list(Caller(session): Caller) -> Answer<Vec<JobInfo>> {
    Ok(Json(session.jobs().await?))
}

async fn schedule(Caller(session): Caller, Json(new): Json<NewJob>) -> Answer<String> {
    Ok(Json(session.schedule(new).await?))
}

async fn show(Caller(session): Caller, Path(id): Path<String>) -> Answer<JobInfo> {
    Ok(Json(session.job(&id).await?))
}

async fn cancel(Caller(session): Caller, Path(id): Path<String>) -> Result<StatusCode, Problem> {
    session.cancel_job(&id).await?;
    Ok(StatusCode::NO_CONTENT)
}

async fn retry(Caller(session): Caller, Path(id): Path<String>) -> Answer<JobInfo> {
    Ok(Json(session.retry_job(&id).await?))
}
