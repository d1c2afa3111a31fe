//! Asking the database in SQL.

use api::resources::{DescribeGraph, RunSql, Select, Selected};
use askama::Template;
use model::{Error, NodeDescription};

use super::{Acted, Done, Screen, Shown, Visit};

#[derive(Template)]
#[template(path = "console/sql.html")]
struct SqlPage<'a> {
    v: &'a Visit,
    nodes: Vec<NodeDescription>,
    /// The rows, or why there are none.
    outcome: Option<Result<Selected, String>>,
}

async fn page(v: &Visit, outcome: Option<Result<Selected, String>>) -> Shown {
    let nodes = v.ask(DescribeGraph {}).await?.nodes;
    Ok(Screen::new("SQL", SqlPage { v, nodes, outcome }))
}

pub async fn show(v: Visit) -> Shown {
    page(&v, None).await
}

pub async fn run(v: Visit) -> Acted {
    let select = Select { query: v.form.get("query").into(), limit: None };
    let outcome = match v.ask(RunSql { select }).await {
        Err(Error::Invalid(why) | Error::Forbidden(why)) => Err(why),
        other => Ok(other?),
    };
    Ok(Done::Show(page(&v, Some(outcome)).await?))
}
