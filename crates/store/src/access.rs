//! Members and their tokens.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;
use std::sync::Arc;

use authority::Acl;
use jiff::Timestamp;
use receipts::Digest;
use serde::{Deserialize, Serialize};
use sqlx::any::AnyRow;
use sqlx::{AnyConnection, Row as _};

use crate::column::{Columns as _, json};
use crate::{DEFAULT_WORKSPACE, Error, Transaction};

/// The highest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Rank {
    Owner,
    Admin,
    Member,
}

/// A principal, as a member of one workspace.
#[derive(Clone, Debug)]
pub struct Member {
    pub id: String,
    pub name: String,
    pub attributes: BTreeMap<String, String>,
    pub rank: Rank,
    pub roles: Vec<String>,
    pub grants: Acl,
}

/// What a token was made for.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "purpose", rename_all = "snake_case")]
pub enum Purpose {
    Service {
        /// Whether it is listed the tools that search, in place of all.
        searches: bool,
    },
    /// Stands for a person's leave to an MCP client. Nobody is told its secret.
    Consent {
        client: String,
    },
    /// Made from a consent, for an hour.
    Access,
    Browser,
    Terminal,
}

impl Purpose {
    pub fn is_service(&self) -> bool {
        matches!(self, Self::Service { .. })
    }

    /// Whether a person is behind each request, and not a program that they have let in.
    pub fn is_in_person(&self) -> bool {
        matches!(self, Self::Browser | Self::Terminal)
    }
}

#[derive(Clone, Debug)]
pub struct Token {
    pub id: String,
    pub principal: String,
    /// It is revoked with this one. Read from the store, it is set only within one workspace.
    pub parent: Option<String>,
    pub digest: Digest,
    pub acl: Acl,
    pub purpose: Purpose,
    pub created_at: Timestamp,
    pub expires_at: Option<Timestamp>,
}

#[derive(Default)]
pub struct Holders {
    /// In the order of their ids.
    pub members: Vec<Arc<Member>>,
    /// Those that are neither revoked nor expired, oldest first.
    pub tokens: Vec<Arc<Token>>,
}

impl Holders {
    /// Those who came at these counts of [`crate::Version::issued`], and the organization's owners
    /// and admins.
    pub(crate) async fn read(
        sql: &mut AnyConnection,
        workspace: &str,
        issued: RangeInclusive<i64>,
    ) -> sqlx::Result<Self> {
        let tokens = Token::read(sql, workspace, &issued).await?;
        Ok(Self { members: Member::read(sql, workspace, &issued).await?, tokens })
    }

    /// A store that has gone back in time, as in a failover, lacks the newest token first.
    pub(crate) async fn are_stored(&self, sql: &mut AnyConnection) -> sqlx::Result<bool> {
        let Some(newest) = self.tokens.last() else { return Ok(false) };
        let query = sqlx::query("SELECT id FROM tokens WHERE id = $1").bind(&newest.id);
        Ok(query.fetch_optional(sql).await?.is_some())
    }

    pub fn member(&self, id: &str) -> Option<&Arc<Member>> {
        self.members.binary_search_by_key(&id, |one| &one.id).ok().map(|at| &self.members[at])
    }

    /// These, and those who have come `later`.
    pub fn with(&self, later: Self) -> Self {
        let joined = later.members.into_iter().filter(|one| self.member(&one.id).is_none());
        let mut members = Vec::from_iter(self.members.iter().cloned().chain(joined));
        members.sort_by(|a, b| a.id.cmp(&b.id));
        let now = Timestamp::now();
        let live = self.tokens.iter().filter(|token| token.is_live(now)).cloned();
        Self { members, tokens: live.chain(later.tokens).collect() }
    }
}

impl Member {
    /// The organization's owners and admins hold that rank in every workspace.
    async fn read(
        sql: &mut AnyConnection,
        workspace: &str,
        issued: &RangeInclusive<i64>,
    ) -> sqlx::Result<Vec<Arc<Self>>> {
        let query = sqlx::query(
            "SELECT id, name, attributes, rank, roles, grants
             FROM members JOIN principals ON id = principal
             WHERE workspace = $1 AND issued BETWEEN $4 AND $5 OR workspace = $2 AND rank <> $3
             ORDER BY workspace <> $1",
        );
        let member = |row: AnyRow| {
            Ok(Self {
                id: row.try_get("id")?,
                name: row.try_get("name")?,
                attributes: row.json("attributes")?,
                rank: row.json("rank")?,
                roles: row.json("roles")?,
                grants: row.json("grants")?,
            })
        };
        let query = query.bind(workspace).bind(DEFAULT_WORKSPACE).bind(json(&Rank::Member));
        let query = query.bind(issued.start()).bind(issued.end());
        let mut members = BTreeMap::<String, Self>::new();
        for found in query.try_map(member).fetch_all(sql).await? {
            let rank = found.rank;
            let member = members.entry(found.id.clone()).or_insert(found);
            member.rank = member.rank.min(rank);
        }
        Ok(members.into_values().map(Arc::new).collect())
    }
}

impl Token {
    pub fn is_live(&self, now: Timestamp) -> bool {
        self.expires_at.is_none_or(|expiry| now < expiry)
    }

    async fn read(
        sql: &mut AnyConnection,
        workspace: &str,
        issued: &RangeInclusive<i64>,
    ) -> sqlx::Result<Vec<Arc<Self>>> {
        let query = sqlx::query(
            "SELECT id, principal, digest, acl, purpose, created_at, expires_at,
                    (SELECT id FROM tokens p WHERE id = tokens.parent AND workspace = $1) AS parent
             FROM tokens
             WHERE workspace = $1 AND issued BETWEEN $3 AND $4
               AND revoked_at IS NULL AND (expires_at IS NULL OR expires_at > $2)
             ORDER BY issued",
        );
        let token = |row: AnyRow| {
            Ok(Self {
                id: row.try_get("id")?,
                principal: row.try_get("principal")?,
                parent: row.try_get("parent")?,
                digest: row.parsed("digest")?,
                acl: row.json("acl")?,
                purpose: row.json("purpose")?,
                created_at: row.time("created_at")?.unwrap_or_default(),
                expires_at: row.time("expires_at")?,
            })
        };
        let query = query.bind(workspace).bind(Timestamp::now().as_microsecond());
        let query = query.bind(issued.start()).bind(issued.end());
        query.try_map(token).map(Arc::new).fetch_all(sql).await
    }
}

impl Transaction<'_> {
    /// Whether a principal of this name holds a token that still works.
    pub async fn is_name_in_use(&mut self, name: &str, now: Timestamp) -> Result<bool, Error> {
        let query = sqlx::query(
            "SELECT tokens.id FROM tokens JOIN principals ON principals.id = principal
             WHERE workspace = $1 AND name = $2
               AND revoked_at IS NULL AND (expires_at IS NULL OR expires_at > $3)",
        );
        let query = query.bind(self.workspace).bind(name).bind(now.as_microsecond());
        Ok(query.fetch_optional(&mut *self.sql).await?.is_some())
    }

    pub async fn add_member(&mut self, member: &Member) -> Result<(), Error> {
        self.version.issued += 1;
        if member.rank != Rank::Member {
            self.raise_every_generation().await?;
        }
        sqlx::query(
            "INSERT INTO principals (id, organization, name, attributes)
             SELECT $1, organization, $2, $3 FROM workspaces WHERE id = $4",
        )
        .bind(&member.id)
        .bind(&member.name)
        .bind(json(&member.attributes))
        .bind(self.workspace)
        .execute(&mut *self.sql)
        .await?;
        self.put_membership(member).await
    }

    /// Gives a principal that exists a place in this workspace, or another rank or roles there.
    pub async fn put_member(&mut self, member: &Member) -> Result<(), Error> {
        self.take_access();
        if self.workspace == DEFAULT_WORKSPACE {
            self.raise_every_generation().await?;
        }
        // Tokens that ended with an earlier membership do not come back with a new one.
        let orphans = sqlx::query_scalar(
            "SELECT id FROM tokens WHERE principal = $1 AND revoked_at IS NULL AND NOT EXISTS (
                 SELECT 1 FROM members m WHERE m.principal = $1
                   AND (m.workspace = tokens.workspace OR m.workspace = $2 AND m.rank <> $3)
             )",
        );
        let orphans = orphans.bind(&member.id).bind(DEFAULT_WORKSPACE).bind(json(&Rank::Member));
        let orphans: Vec<String> = orphans.fetch_all(&mut *self.sql).await?;
        for orphan in orphans {
            self.revoke_token(&orphan, Timestamp::now()).await?;
        }
        self.put_membership(member).await
    }

    pub(crate) async fn raise_every_generation(&mut self) -> Result<(), Error> {
        self.take_access();
        let others =
            "UPDATE workspaces SET generation = generation + 1, issued = issued + 1 WHERE id <> $1";
        sqlx::query(others).bind(self.workspace).execute(&mut *self.sql).await?;
        Ok(())
    }

    pub async fn remove_member(&mut self, principal: &str) -> Result<(), Error> {
        self.take_access();
        let query = sqlx::query("DELETE FROM members WHERE workspace = $1 AND principal = $2");
        query.bind(self.workspace).bind(principal).execute(&mut *self.sql).await?;
        Ok(())
    }

    async fn put_membership(&mut self, member: &Member) -> Result<(), Error> {
        sqlx::query(
            "INSERT INTO members (workspace, principal, rank, roles, grants, issued)
             VALUES ($1, $2, $3, $4, $5, $6)
             ON CONFLICT (workspace, principal) DO UPDATE SET rank = $3, roles = $4",
        )
        .bind(self.workspace)
        .bind(&member.id)
        .bind(json(&member.rank))
        .bind(json(&member.roles))
        .bind(json(&member.grants))
        .bind(self.version.issued)
        .execute(&mut *self.sql)
        .await?;
        Ok(())
    }

    pub async fn add_token(&mut self, token: &Token) -> Result<(), Error> {
        self.version.issued += 1;
        sqlx::query(
            "INSERT INTO tokens
             VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, NULL)",
        )
        .bind(&token.id)
        .bind(self.workspace)
        .bind(&token.principal)
        .bind(token.parent.as_deref())
        .bind(token.digest.to_string())
        .bind(json(&token.acl))
        .bind(json(&token.purpose))
        .bind(self.version.issued)
        .bind(token.created_at.as_microsecond())
        .bind(token.expires_at.map(Timestamp::as_microsecond))
        .execute(&mut *self.sql)
        .await?;
        Ok(())
    }

    /// Revokes a token and all that were made from it, and returns their ids.
    pub async fn revoke_token(&mut self, id: &str, now: Timestamp) -> Result<Vec<String>, Error> {
        self.take_access();
        let query = sqlx::query_as(
            "WITH RECURSIVE family (id) AS (
                 SELECT id FROM tokens WHERE id = $1
                 UNION SELECT tokens.id FROM tokens JOIN family ON tokens.parent = family.id
             )
             UPDATE tokens SET revoked_at = $2
             WHERE revoked_at IS NULL AND id IN (SELECT id FROM family) RETURNING id, workspace",
        );
        let query = query.bind(id).bind(now.as_microsecond());
        let (ids, workspaces): (_, BTreeSet<String>) =
            query.fetch_all(&mut *self.sql).await?.into_iter().unzip();
        for other in workspaces.iter().filter(|other| *other != self.workspace) {
            let raise = "UPDATE workspaces SET generation = generation + 1, issued = issued + 1 \
                WHERE id = $1";
            sqlx::query(raise).bind(other).execute(&mut *self.sql).await?;
        }
        Ok(ids)
    }
}
