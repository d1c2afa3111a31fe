//! A caller's SQL on PostgreSQL: how it sees each field, and what it is told.

use std::ops::ControlFlow;

use filtrera::ScalarType;
use filtrera::graph::QueryError;
use indexmap::IndexMap;
use regex::regex;
use serde_json::json;
use serde_json::value::RawValue;
use sqlx::postgres::{PgDatabaseError, PgErrorPosition};

use super::dialect::reading;
use super::{Reading, explain};
use crate::cell::Cell;
use crate::database::{Column, JsonReader, Parameters};
use crate::rows::Datum;
use crate::select::{EXACT, Exposed, Statement};
use crate::{FieldType, Result};

pub fn expose(column: &Column) -> Exposed {
    let Column { sql, stored, is_list, .. } = column;
    if *is_list {
        let cast = if stored.stored.starts_with('_') { "" } else { "::jsonb" };
        return Exposed { sql: format!("{sql}{cast}"), family: None };
    }
    let (value, cast) = reading(column);
    let family = match cast {
        "int8" | "numeric" => EXACT.into(),
        "float4" | "float8" => "float".into(),
        "date" | "timestamp" | "timestamptz" => "time".into(),
        // Two collations can fail to agree.
        "text" | "bpchar" | "citext" => format!("text {}", stored.collation),
        other => other.into(),
    };
    // A column that is cast could hold what the cast fails on.
    Exposed { family: (value == *sql).then_some(family), sql: value }
}

/// The errors that the query itself has caused are told. What they quote is not, where a view or
/// `rows` could have failed on what it does not show.
fn tell(error: sqlx::Error, sql: &str, statement: &Statement) -> QueryError {
    let cause = error.as_database_error().and_then(|one| one.try_downcast_ref::<PgDatabaseError>());
    let of_the_query = regex!("^(0A|21|22|42|54)");
    let of_the_mapping = ["42501", "42703", "42P01"];
    let Some(cause) = cause
        .filter(|one| of_the_query.is_match(one.code()) && !of_the_mapping.contains(&one.code()))
    else {
        return explain(error);
    };
    match cause.position() {
        Some(PgErrorPosition::Original(place)) => {
            statement.fault(cause.message(), &String::from_iter(sql.chars().take(place)))
        }
        _ if cause.code().starts_with("22") && statement.works_on_hidden_values => {
            statement.fault(&regex!(r#"(?s)".*"|: .*"#).replace_all(cause.message(), " …"), "")
        }
        _ => statement.fault(cause.message(), ""),
    }
}

/// `json` is PostgreSQL's for a value of the type `stored`.
fn shown(json: &str, stored: &str, holds: Option<FieldType>) -> String {
    let text = || serde_json::from_str::<String>(json).ok();
    let kind = holds.map(|holds| holds.kind).filter(|kind| kind.is_time());
    let kind =
        kind.or(stored.starts_with("timestamp with time zone").then_some(ScalarType::Instant));
    let respelt = match (kind, stored) {
        (Some(kind), _) if json.starts_with('[') => {
            Datum::list(json, kind, "", 0).map(|list| list.to_json())
        }
        (Some(kind), _) => {
            text().and_then(|text| Datum::one(&text.into(), kind, "")).map(|time| time.to_json())
        }
        (_, "character") => text().map(|text| json!(text.trim_end_matches(' ')).to_string()),
        (_, "numeric") if json.contains('.') => {
            Some(json.trim_end_matches('0').trim_end_matches('.').into())
        }
        _ => None,
    };
    respelt.unwrap_or_else(|| json.into())
}

pub fn run(reading: &mut Reading, statement: &Statement, each: JsonReader) -> Result<()> {
    for sql in &statement.trials {
        let tell = |error| tell(error, sql, statement);
        reading.run(sql, &Parameters::default(), tell, |_| Ok(ControlFlow::Continue(())))?;
    }
    let types = statement.columns.iter().map(|(name, _)| format!("pg_catalog.pg_typeof({name})"));
    // A row is cut where it is made, as one value can have a gigabyte.
    let sql = &statement.selecting(&format!(
        "pg_catalog.left(pg_catalog.to_json(answer)::text, {}), \
         pg_catalog.array_to_string(ARRAY[{}], ',')",
        statement.bytes_max.min(i32::MAX as usize),
        Vec::from_iter(types).join(", ")
    ));
    let tell = |error| tell(error, sql, statement);
    reading.run(sql, &statement.parameters, tell, |row: &[Cell]| {
        let values: Option<IndexMap<&str, &RawValue>> = serde_json::from_str(row[0].text()).ok();
        Ok(each(values.map(|values| {
            let columns = row[1].text().split(',').zip(&statement.columns);
            let cells = values.values().zip(columns);
            cells.map(|(json, (stored, (_, holds)))| shown(json.get(), stored, *holds)).collect()
        })))
    })
}
