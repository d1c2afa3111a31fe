//! Named documents, and what each connection's server was seen to offer.

use std::collections::HashMap;

use clock::Moment;
use jiff::Timestamp;
use model::{Resource, ResourceId};
use sqlx::any::AnyRow;
use sqlx::{AssertSqlSafe, Row as _};

use crate::column::{Columns as _, Json, ids};
use crate::connection::SqlConnection;
use crate::revisions::{SUBJECTS, read_version};
use crate::statement::{Parameters, query, query_as, scalar};
use crate::{Error, Ledger, Offers, Topic, Transaction};

/// With all listings, or those revised `since`.
pub(crate) async fn read_offers(
    sql: &mut SqlConnection,
    workspace: &str,
    since: Option<i64>,
) -> sqlx::Result<Offers> {
    Ok(Offers {
        revision: read_version(sql, workspace).await?.revision,
        resources: all(sql, workspace).await?,
        listings: listings(sql, workspace, since).await?,
    })
}

async fn all(sql: &mut SqlConnection, workspace: &str) -> sqlx::Result<Vec<Resource>> {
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
async fn listings(
    sql: &mut SqlConnection,
    workspace: &str,
    since: Option<i64>,
) -> sqlx::Result<HashMap<ResourceId, String>> {
    let chosen = if since.is_some() { format!("uid IN ({SUBJECTS})") } else { "$2 = 0".into() };
    let select = AssertSqlSafe(format!(
        "SELECT connection, tools FROM resources JOIN listings ON uid = connection
        WHERE workspace = $1 AND {chosen}"
    ));
    let rows: Vec<(String, _)> =
        query_as(select, &[&workspace, &since.unwrap_or(0)]).fetch_all(sql).await?;
    Ok(rows.into_iter().map(|(connection, tools)| (connection.into(), tools)).collect())
}

impl Ledger {
    /// The `uid` of each resource whose lease has run out.
    pub async fn lapsed(&self) -> Result<Vec<ResourceId>, Error> {
        let sql = "SELECT resource FROM leases JOIN resources ON uid = resource
            WHERE workspace = $1 AND until < $2";
        Ok(ids(scalar(sql, &[&self.workspace, &Moment::now()])
            .fetch_all(&self.store.reads())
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
        self.revise(Topic::Resource, &resource.uid).await?;
        self.write_resource(resource).await
    }

    /// One that changes nothing but the components whose ids begin with `prefix`, and their tools.
    pub async fn put_code(&mut self, resource: &Resource, prefix: &str) -> Result<(), Error> {
        self.revise(Topic::Code, prefix).await?;
        self.write_resource(resource).await
    }

    async fn write_resource(&mut self, resource: &Resource) -> Result<(), Error> {
        let Resource { kind, id, uid, from_file, spec, sealed, validity, .. } = resource;
        let sql = "INSERT INTO resources (
                workspace, kind, id, uid, from_file, spec, sealed, verdict, created_at, updated_at
            ) VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $9)
            ON CONFLICT (workspace, kind, id) DO UPDATE
            SET from_file = $5, spec = $6, sealed = $7, verdict = $8, updated_at = $9";
        let now = &Timestamp::now();
        let values: Parameters =
            &[&self.workspace, kind, id, uid, from_file, &Json(spec), sealed, &Json(validity), now];
        self.sql.run(sql, values).await.map(drop)
    }

    pub async fn delete_resource(&mut self, uid: &ResourceId) -> Result<(), Error> {
        self.revise(Topic::Resource, uid).await?;
        let sql = "DELETE FROM resources WHERE workspace = $1 AND uid = $2";
        self.sql.run(sql, &[&self.workspace, uid]).await.map(drop)
    }

    /// `tools` is JSON.
    pub async fn put_listing(&mut self, connection: &ResourceId, tools: &str) -> Result<(), Error> {
        self.revise(Topic::Listing, connection).await?;
        let sql = "INSERT INTO listings VALUES ($1, $2)
            ON CONFLICT (connection) DO UPDATE SET tools = $2";
        self.sql.run(sql, &[connection, &tools]).await.map(drop)
    }
}
