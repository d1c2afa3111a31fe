//! Rust values in the two column types that both databases share.

use std::str::FromStr;

use clock::Moment;
use jiff::{SignedDuration, Timestamp};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use sqlx::any::{AnyRow, AnyTypeInfo, AnyValueRef};
use sqlx::error::BoxDynError;
use sqlx::{Any, AssertSqlSafe, Decode, Row as _, Type};

use crate::connection::SqlConnection;

pub(crate) fn json(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("stored values have only text keys")
}

/// Inserts `rows`, which are arrays of text, numbers and nulls, several to a statement. `target`
/// and `ending` are SQL.
pub(crate) async fn insert_all(
    sql: &mut SqlConnection,
    target: &str,
    rows: &[Value],
    ending: &str,
) -> Result<(), crate::Error> {
    const ROWS_AT_ONCE: usize = 64;
    for rows in rows.chunks(ROWS_AT_ONCE) {
        let mut numbers = 1..;
        // A bound null has a type, which PostgreSQL would hold against the column's.
        let mut mark = |cell: &Value| match cell {
            Value::Null => "NULL".into(),
            _ => format!("${}", numbers.next().unwrap_or(0)),
        };
        let cells = |row| Value::as_array(row).into_iter().flatten();
        let tuples = rows.iter().map(|row| Vec::from_iter(cells(row).map(&mut mark)).join(", "));
        let values = Vec::from_iter(tuples).join("), (");
        let query =
            sqlx::query(AssertSqlSafe(format!("INSERT INTO {target} VALUES ({values}) {ending}")));
        let query = rows.iter().flat_map(cells).fold(query, |query, cell| match cell {
            Value::Null => query,
            Value::String(text) => query.bind(text.as_str()),
            number => query.bind(number.as_i64()),
        });
        query.persistent(false).execute(&mut *sql).await?;
    }
    Ok(())
}

/// A TEXT column that holds JSON.
pub(crate) struct Json<T>(pub(crate) T);

impl<T> Type<Any> for Json<T> {
    fn type_info() -> AnyTypeInfo {
        <str as Type<Any>>::type_info()
    }
}

impl<'r, T: DeserializeOwned> Decode<'r, Any> for Json<T> {
    fn decode(value: AnyValueRef<'r>) -> Result<Self, BoxDynError> {
        let text = <&str as Decode<Any>>::decode(value)?;
        let mut json = serde_json::Deserializer::from_str(text);
        // What was within the limit when we read it lies a little deeper in what we stored.
        json.disable_recursion_limit();
        Ok(Self(T::deserialize(&mut json)?))
    }
}

pub(crate) trait Columns {
    fn json<T: DeserializeOwned>(&self, name: &str) -> sqlx::Result<T>;
    fn time(&self, name: &str) -> sqlx::Result<Option<Timestamp>>;
    fn moment(&self, name: &str) -> sqlx::Result<Option<Moment>> {
        Ok(self.time(name)?.map(Moment))
    }
    fn length(&self, name: &str) -> sqlx::Result<SignedDuration>;
    fn id<T: From<String>>(&self, name: &str) -> sqlx::Result<Option<T>>;
    fn parsed<T: FromStr<Err: Into<BoxDynError>>>(&self, name: &str) -> sqlx::Result<T>;
}

impl Columns for AnyRow {
    fn length(&self, name: &str) -> sqlx::Result<SignedDuration> {
        self.try_get(name).map(SignedDuration::from_micros)
    }

    fn json<T: DeserializeOwned>(&self, name: &str) -> sqlx::Result<T> {
        self.try_get::<Json<T>, _>(name).map(|json| json.0)
    }

    fn id<T: From<String>>(&self, name: &str) -> sqlx::Result<Option<T>> {
        Ok(self.try_get::<Option<String>, _>(name)?.map(T::from))
    }

    fn time(&self, name: &str) -> sqlx::Result<Option<Timestamp>> {
        let micros: Option<i64> = self.try_get(name)?;
        micros.map(Timestamp::from_microsecond).transpose().map_err(sqlx::Error::decode)
    }

    fn parsed<T: FromStr<Err: Into<BoxDynError>>>(&self, name: &str) -> sqlx::Result<T> {
        let text: &str = self.try_get(name)?;
        text.parse().map_err(|error: T::Err| sqlx::Error::Decode(error.into()))
    }
}

/// The ids in a column of text.
pub(crate) fn ids<T: From<String>>(column: Vec<String>) -> Vec<T> {
    column.into_iter().map(T::from).collect()
}
