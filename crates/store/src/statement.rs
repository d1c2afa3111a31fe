//! Statements with their parameters, each of which knows how it is stored.

use std::ops::DerefMut;
use std::sync::Arc;

use clock::Moment;
use jiff::{SignedDuration, Timestamp};
use model::{
    ApprovalId, ApprovalState, JobId, JobState, PrincipalId, Purpose, Rank, ResourceId, TokenId,
    WorkspaceId,
};
use receipts::Digest;
use serde::Serialize;
use sqlx::any::{AnyArguments, AnyRow};
use sqlx::error::BoxDynError;
use sqlx::query::{Query, QueryAs, QueryScalar};
use sqlx::{Any, Arguments as _, FromRow, SqlSafeStr};

use crate::Error;
use crate::column::{Json, json};
use crate::connection::SqlConnection;
use crate::writes::{InTurn, Writes};

pub(crate) trait Parameter: Sync {
    fn add_to(&self, arguments: &mut AnyArguments) -> Result<(), BoxDynError>;
}

/// `$1`, `$2` and so on.
pub(crate) type Parameters<'a> = &'a [&'a dyn Parameter];

/// A null keeps the type of what it stands for, as PostgreSQL holds that against the column's.
macro_rules! stored_by {
    ($convert:expr => $($type:ty),+) => {$(
        impl Parameter for $type {
            fn add_to(&self, arguments: &mut AnyArguments) -> Result<(), BoxDynError> {
                arguments.add(Some(self).map($convert))
            }
        }

        impl Parameter for Option<$type> {
            fn add_to(&self, arguments: &mut AnyArguments) -> Result<(), BoxDynError> {
                arguments.add(self.as_ref().map($convert))
            }
        }
    )+};
}

stored_by!(ToString::to_string => &str, String, Arc<str>, Digest);
stored_by!(ToString::to_string => ApprovalId, JobId, PrincipalId, ResourceId, TokenId, WorkspaceId);
stored_by!(json => ApprovalState, JobState, Purpose, Rank);
stored_by!(|number| *number => i64);
stored_by!(|number| i64::from(*number) => u32, bool);
stored_by!(|number| number.cast_signed() => u64);
stored_by!(|time| time.as_microsecond() => Timestamp);
stored_by!(|moment| moment.0.as_microsecond() => Moment);
stored_by!(|length| length.as_micros() as i64 => SignedDuration);

impl<T: Serialize + Sync> Parameter for Json<T> {
    fn add_to(&self, arguments: &mut AnyArguments) -> Result<(), BoxDynError> {
        arguments.add(json(&self.0))
    }
}

fn arguments(parameters: Parameters) -> AnyArguments {
    let mut arguments = AnyArguments::default();
    for parameter in parameters {
        parameter.add_to(&mut arguments).expect("text and numbers can always be encoded");
    }
    arguments
}

pub(crate) fn query<'q>(sql: impl SqlSafeStr, with: Parameters) -> Query<'q, Any, AnyArguments> {
    sqlx::query_with(sql, arguments(with))
}

pub(crate) fn query_as<'q, T: for<'r> FromRow<'r, AnyRow>>(
    sql: impl SqlSafeStr,
    with: Parameters,
) -> QueryAs<'q, Any, T, AnyArguments> {
    sqlx::query_as_with(sql, arguments(with))
}

pub(crate) fn scalar<'q, T>(
    sql: impl SqlSafeStr,
    with: Parameters,
) -> QueryScalar<'q, Any, T, AnyArguments>
where
    (T,): for<'r> FromRow<'r, AnyRow>,
{
    sqlx::query_scalar_with(sql, arguments(with))
}

impl<T: DerefMut<Target = SqlConnection>> InTurn<T> {
    /// Gives how many rows it has changed.
    pub async fn run(&mut self, sql: &'static str, with: Parameters<'_>) -> Result<u64, Error> {
        Ok(query(sql, with).execute(&mut **self).await?.rows_affected())
    }
}

impl Writes {
    /// In a turn of its own.
    pub async fn run(&self, sql: &'static str, with: Parameters<'_>) -> Result<u64, Error> {
        self.take().await?.run(sql, with).await
    }
}
