//! Named documents, and what each connection's server was seen to offer.

use std::collections::HashMap;

use clock::Moment;
use jiff::Timestamp;
use model::{Resource, ResourceId};
use serde::Serialize;
use sqlx::any::AnyRow;
use sqlx::{AnyConnection, Row as _};

use crate::column::{Columns as _, Json, ids};
use crate::statement::{Parameters, query, query_as, scalar};
use crate::{Error, Ledger, Transaction};

pub(crate) async fn all(sql: &mut AnyConnection, workspace: &str) -> sqlx::Result<Vec<Resource>> {
    let select = "SELECT kind, id, uid, from_file, spec, sealed, verdict, created_at, updated_at
        FROM resources WHERE workspace = $1";
    let resource = |row: AnyRow| {
        Ok(Resource {
            kind: row.try_get("kind")?,
            id: row.try_get("id")?,
            uid: row.parsed("uid")?,
            from_file: row.try_get::<i64, _>("from_file")? != 0,
            spec: row.json("spec")?,
            sealed: row.try_get("sealed")?,
            validity: row.json("verdict")?,
            created_at: row.time("created_at")?.unwrap_or_default(),
            updated_at: row.time("updated_at")?.unwrap_or_default(),
        })
    };
    let mut resources = query(select, &[&workspace]).try_map(resource).fetch_all(sql).await?;
    // Sorted here, since the two databases collate text differently.
    resources.sort_by(|a, b| (&a.kind, &a.id).cmp(&(&b.kind, &b.id)));
    Ok(resources)
}

/// By the connection's `uid`.
pub(crate) async fn listings(
    sql: &mut AnyConnection,
    workspace: &str,
    after_generation: i64,
) -> sqlx::Result<HashMap<ResourceId, String>> {
    let select = "SELECT connection, tools FROM listings JOIN resources ON uid = connection
        WHERE workspace = $1 AND generation > $2";
    let rows: Vec<(String, _)> =
        query_as(select, &[&workspace, &after_generation]).fetch_all(sql).await?;
    Ok(rows.into_iter().map(|(connection, tools)| (connection.into(), tools)).collect())
}

impl Ledger {
    /// The `uid` of each resource whose lease has run out.
    pub async fn lapsed(&self) -> Result<Vec<ResourceId>, Error> {
        let sql = "SELECT resource FROM leases JOIN resources ON uid = resource
            WHERE workspace = $1 AND until < $2";
        Ok(ids(scalar(sql, &[&self.workspace, &Moment::now()])
            .fetch_all(&self.store.reads)
            .await?))
    }
}

impl Transaction<'_> {
    /// Starts or renews a lease, which makes no snapshot wrong.
    pub async fn lease(&mut self, uid: &ResourceId, until: Moment) -> Result<(), Error> {
        let sql = "INSERT INTO leases (resource, until) VALUES ($1, $2)
            ON CONFLICT (resource) DO UPDATE SET until = excluded.until";
        self.sql.run(sql, &[uid, &until]).await.map(drop)
    }

    pub async fn put_resource(&mut self, resource: &Resource) -> Result<(), Error> {
        self.version.generation += 1;
        let Resource { kind, id, uid, from_file, spec, sealed, validity, .. } = resource;
        let sql = "INSERT INTO resources (
                workspace, kind, id, uid, from_file, spec, sealed, verdict, created_at, updated_at
            ) VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $9)
            ON CONFLICT (workspace, kind, id) DO UPDATE
            SET from_file = $5, spec = $6, sealed = $7, verdict = $8, updated_at = $9";
        let now = &Timestamp::now();
        let values: Parameters =
            &[&self.workspace, kind, id, uid, from_file, &Json(spec), sealed, &Json(validity), now];
        self.sql.run(sql, values).await?;
        let sql = "UPDATE listings SET generation = $1 WHERE connection = $2";
        self.sql.run(sql, &[&self.version.generation, uid]).await.map(drop)
    }

    pub async fn delete_resource(&mut self, uid: &ResourceId) -> Result<(), Error> {
        self.version.generation += 1;
        let sql = "DELETE FROM resources WHERE workspace = $1 AND uid = $2";
        self.sql.run(sql, &[&self.workspace, uid]).await.map(drop)
    }

    pub async fn put_listing(
        &mut self,
        connection: &ResourceId,
        tools: &[impl Serialize + Sync],
    ) -> Result<(), Error> {
        self.version.generation += 1;
        let sql = "INSERT INTO listings VALUES ($1, $2, $3)
            ON CONFLICT (connection) DO UPDATE SET generation = $2, tools = $3";
        self.sql.run(sql, &[connection, &self.version.generation, &Json(tools)]).await.map(drop)
    }
}
