//! The list of workspaces.

use jiff::Timestamp;
use model::{DEFAULT_ORGANIZATION, DEFAULT_WORKSPACE, PrincipalId, Rank, WorkspaceId};
use sqlx::Row as _;
use sqlx::any::AnyRow;

use crate::column::{Columns as _, Json, ids};
use crate::statement::{query, scalar};
use crate::{Error, Store, Topic, Transaction};

pub struct WorkspaceRow {
    pub id: WorkspaceId,
    pub name: String,
    pub slug: String,
    pub created_at: Timestamp,
    pub updated_at: Timestamp,
    /// Of the principal who was asked about, if it is a member.
    pub rank: Option<Rank>,
}

impl Store {
    /// The id of every workspace, also of the deleted ones.
    pub async fn chains(&self) -> Result<Vec<WorkspaceId>, Error> {
        Ok(ids(sqlx::query_scalar("SELECT id FROM workspaces").fetch_all(&self.reads()).await?))
    }

    /// Oldest first.
    pub async fn workspaces_of(&self, member: &PrincipalId) -> Result<Vec<WorkspaceRow>, Error> {
        let all = self.workspaces(None, member).await?;
        Ok(all.into_iter().filter(|row| row.rank.is_some()).collect())
    }

    /// `None` if it is deleted.
    pub async fn workspace(
        &self,
        id: &WorkspaceId,
        asked_about: Option<&PrincipalId>,
    ) -> Result<Option<WorkspaceRow>, Error> {
        Ok(self.workspaces(Some(id), asked_about.map_or("", |id| id)).await?.pop())
    }

    async fn workspaces(
        &self,
        id: Option<&str>,
        principal: &str,
    ) -> Result<Vec<WorkspaceRow>, Error> {
        let sql = "SELECT id, name, slug, created_at, updated_at,
                   COALESCE(own.rank, 'null') AS own, COALESCE(overall.rank, 'null') AS overall
            FROM workspaces
            LEFT JOIN members own ON own.workspace = id AND own.principal = $1
            LEFT JOIN members overall ON overall.workspace = $2 AND overall.principal = $1
            WHERE slug IS NOT NULL AND id = COALESCE($3, id) ORDER BY created_at";
        let workspace = |row: AnyRow| {
            let [own, overall] =
                ["own", "overall"].map(|name| row.try_get::<Json<Option<Rank>>, _>(name));
            let overall = overall?.0.filter(|rank| rank.leads());
            Ok(WorkspaceRow {
                id: row.parsed("id")?,
                name: row.try_get("name")?,
                slug: row.try_get("slug")?,
                created_at: row.time("created_at")?.unwrap_or_default(),
                updated_at: row.time("updated_at")?.unwrap_or_default(),
                rank: own?.0.into_iter().chain(overall).min(),
            })
        };
        let rows = query(sql, &[&principal, &DEFAULT_WORKSPACE, &id]);
        Ok(rows.try_map(workspace).fetch_all(&self.reads()).await?)
    }
}

fn taken(error: sqlx::Error) -> Error {
    let is_taken = error.as_database_error().is_some_and(|error| error.is_unique_violation());
    if is_taken { Error::NameTaken } else { error.into() }
}

impl Transaction<'_> {
    pub async fn add_workspace(
        &mut self,
        id: &WorkspaceId,
        name: &str,
        slug: &str,
    ) -> Result<(), Error> {
        let sql = "INSERT INTO workspaces
                (id, organization, name, slug, created_at, updated_at)
            VALUES ($1, $2, $3, $4, $5, $5)";
        let insert = query(sql, &[id, &DEFAULT_ORGANIZATION, &name, &slug, &Timestamp::now()]);
        insert.execute(&mut *self.sql).await.map(drop).map_err(taken)
    }

    pub async fn rename_workspace(&mut self, name: &str, slug: &str) -> Result<(), Error> {
        let sql = "UPDATE workspaces SET name = $1, slug = $2, updated_at = $3
            WHERE id = $4 AND slug IS NOT NULL";
        let update = query(sql, &[&name, &slug, &Timestamp::now(), &self.workspace]);
        update.execute(&mut *self.sql).await.map(drop).map_err(taken)
    }

    /// Its receipts stay.
    pub async fn delete_workspace(&mut self) -> Result<(), Error> {
        let members = "SELECT principal FROM members WHERE workspace = $1";
        for member in
            scalar::<String>(members, &[&self.workspace]).fetch_all(&mut *self.sql).await?
        {
            self.revise(Topic::Holder, &member).await?;
        }
        self.revise(Topic::Resource, "").await?;
        for sql in [
            "UPDATE workspaces SET slug = NULL WHERE id = $1",
            "DELETE FROM members WHERE workspace = $1",
            "DELETE FROM jobs WHERE workspace = $1",
            "DELETE FROM resources WHERE workspace = $1",
        ] {
            self.sql.run(sql, &[&self.workspace]).await?;
        }
        Ok(())
    }
}
