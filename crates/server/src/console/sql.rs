//! Asking the database in SQL.

use api::resources::{DescribeGraph, RunSql, Select, Selected};
use askama::Template;
use model::Error;

use super::cell::{code, plain};
use super::{Acted, Done, Screen, Shown, Table, Visit};

#[derive(Template)]
#[template(path = "console/sql.html")]
struct SqlPage<'a> {
    v: &'a Visit,
    /// The name of one of them.
    example: Option<String>,
    tables: Table<'a>,
    /// The rows, or why there are none.
    outcome: Option<Result<(Selected, Table<'a>), String>>,
}

async fn page(v: &Visit, outcome: Option<Result<Selected, String>>) -> Shown {
    let nodes = v.ask(DescribeGraph {}).await?.nodes;
    let outcome = outcome.map(|outcome| {
        outcome.map(|selected| {
            let rows = selected.texts().map(|row| Vec::from_iter(row.into_iter().map(plain)));
            let table = Table::whole(v, &selected.columns, rows, "There are no such rows.");
            (selected, table)
        })
    });
    let rows = nodes.iter().map(|node| {
        [code(&node.set), plain(Vec::from_iter(node.fields.keys().map(String::as_str)).join(", "))]
    });
    let tables = v.list("", &["Table", "Columns"], rows).or_say("");
    let example = nodes.first().map(|node| node.set.clone());
    Ok(Screen::new("SQL", SqlPage { v, example, tables, outcome }))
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
