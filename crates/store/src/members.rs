//! Who belongs to a workspace, and with what.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::sync::Arc;

use model::{DEFAULT_WORKSPACE, Holders, Member, PrincipalId, Rank, TokenId};
use sqlx::any::AnyRow;
use sqlx::{AnyConnection, Row as _};

use crate::column::{Columns as _, Json, ids, json};
use crate::tokens::read_tokens;
use crate::{Error, Gift, TokenRow, Transaction};

/// Those who came at these counts of [`crate::Version::issued`], and the organization's owners
/// and admins.
pub(crate) async fn read_holders(
    sql: &mut AnyConnection,
    workspace: &str,
    issued: RangeInclusive<i64>,
) -> sqlx::Result<Holders> {
    let tokens = read_tokens(sql, workspace, &issued).await?;
    Ok(Holders { members: read_members(sql, workspace, &issued).await?, tokens })
}

/// A store that has gone back in time, as in a failover, lacks the newest token first.
pub(crate) async fn are_stored(holders: &Holders, sql: &mut AnyConnection) -> sqlx::Result<bool> {
    let Some(newest) = holders.tokens.last() else { return Ok(false) };
    let query = sqlx::query("SELECT id FROM tokens WHERE id = $1").bind(&*newest.id);
    Ok(query.fetch_optional(sql).await?.is_some())
}

/// The organization's owners and admins hold that rank, and only that, in every workspace.
async fn read_members(
    sql: &mut AnyConnection,
    workspace: &str,
    issued: &RangeInclusive<i64>,
) -> sqlx::Result<Vec<Arc<Member>>> {
    let query = sqlx::query(
        "SELECT id, name, attributes, rank,
                CASE WHEN workspace = $1 THEN roles ELSE '[]' END AS roles,
                CASE WHEN workspace = $1 THEN grants ELSE '[]' END AS grants
            FROM members JOIN principals ON id = principal
             WHERE workspace = $1 AND issued BETWEEN $4 AND $5 OR workspace = $2 AND rank <> $3
             ORDER BY workspace <> $1",
    );
    let member = |row: AnyRow| {
        Ok(Member {
            id: row.parsed("id")?,
            name: row.try_get("name")?,
            attributes: row.json("attributes")?,
            rank: row.json("rank")?,
            roles: row.json("roles")?,
            grants: row.json("grants")?,
        })
    };
    let query = query.bind(workspace).bind(DEFAULT_WORKSPACE).bind(json(&Rank::Member));
    let query = query.bind(issued.start()).bind(issued.end());
    let mut members = BTreeMap::<PrincipalId, Member>::new();
    for found in query.try_map(member).fetch_all(sql).await? {
        let rank = found.rank;
        let member = members.entry(found.id.clone()).or_insert(found);
        member.rank = member.rank.min(rank);
    }
    Ok(members.into_values().map(Arc::new).collect())
}

impl Transaction<'_> {
    pub async fn add_member(&mut self, member: &Member) -> Result<(), Error> {
        self.version.issued += 1;
        self.gifts.push(Gift::Attributes(member.attributes.clone()));
        if member.rank != Rank::Member {
            self.raise_every_generation().await?;
        }
        sqlx::query(
            "INSERT INTO principals (id, organization, name, attributes)
             SELECT $1, organization, $2, $3 FROM workspaces WHERE id = $4",
        )
        .bind(&*member.id)
        .bind(&member.name)
        .bind(json(&member.attributes))
        .bind(self.workspace)
        .execute(&mut *self.sql)
        .await?;
        self.put_membership(member).await
    }

    /// Gives a principal that exists a place in this workspace, or another rank or roles there.
    /// Gives the tokens that it answered for in workspaces that it thereby leaves, which end.
    pub async fn put_member(&mut self, member: &Member) -> Result<Vec<TokenRow>, Error> {
        self.take_access();
        if self.workspace == DEFAULT_WORKSPACE {
            self.raise_every_generation().await?;
        }
        // Tokens that ended with an earlier membership do not come back with a new one.
        let own = "SELECT id FROM tokens WHERE principal = $1 AND revoked_at IS NULL";
        self.revoke_where_absent(own, &member.id).await?;
        self.put_membership(member).await?;
        let kept = "SELECT id FROM tokens WHERE keeper = $1 AND revoked_at IS NULL";
        let mut accounts = TokenRow::kept_by(&mut *self.sql, &member.id).await?;
        let revoked = self.revoke_where_absent(kept, &member.id).await?;
        accounts.retain(|account| revoked.contains(&account.id));
        Ok(accounts)
    }

    /// Revokes those of `tokens` that are in a workspace of which `principal` is no member.
    async fn revoke_where_absent(
        &mut self,
        tokens: &str,
        principal: &str,
    ) -> Result<Vec<TokenId>, Error> {
        let query = sqlx::query_scalar(sqlx::AssertSqlSafe(format!(
            "{tokens} AND NOT EXISTS (
                SELECT 1 FROM members m WHERE m.principal = $1
                    AND (m.workspace = tokens.workspace OR m.workspace = $2 AND m.rank <> $3)
            )"
        )));
        let query = query.bind(principal).bind(DEFAULT_WORKSPACE).bind(json(&Rank::Member));
        let orphans = ids(query.fetch_all(&mut *self.sql).await?);
        for orphan in &orphans {
            self.revoke_token(orphan).await?;
        }
        Ok(orphans)
    }

    /// The rank that was given in this very workspace, apart from any in the organization.
    pub async fn own_rank(&mut self, principal: &PrincipalId) -> Result<Option<Rank>, Error> {
        let query = sqlx::query("SELECT rank FROM members WHERE workspace = $1 AND principal = $2");
        let query = query.bind(self.workspace).bind(&**principal);
        Ok(query.try_map(|row: AnyRow| row.json("rank")).fetch_optional(&mut *self.sql).await?)
    }

    /// Takes a role's name from this workspace's members and invitations. People whose roles follow
    /// their groups keep it, as the file gives it to them by name.
    pub async fn unassign_role(&mut self, role: &str) -> Result<(), Error> {
        const ASSIGNMENTS: [[&str; 2]; 2] = [
            [
                "SELECT principal, roles FROM members WHERE workspace = $1 AND roles <> '[]'
                AND NOT (
                    $1 = $2 AND principal IN (SELECT principal FROM accounts WHERE subject <> '')
                )",
                "UPDATE members SET roles = $1 WHERE principal = $2 AND workspace = $3",
            ],
            [
                "SELECT email, roles FROM invitations WHERE CAST($1 AS TEXT) = $2",
                "UPDATE invitations SET roles = $1 WHERE email = $2 AND $3 <> ''",
            ],
        ];
        for [select, update] in ASSIGNMENTS {
            let query = sqlx::query_as(select).bind(self.workspace).bind(DEFAULT_WORKSPACE);
            let holders: Vec<(String, Json<Vec<String>>)> = query.fetch_all(&mut *self.sql).await?;
            for (holder, Json(mut roles)) in holders {
                if roles.extract_if(.., |name| name == role).count() > 0 {
                    self.take_access();
                    let query = sqlx::query(update).bind(json(&roles)).bind(holder);
                    query.bind(self.workspace).execute(&mut *self.sql).await?;
                }
            }
        }
        Ok(())
    }

    pub(crate) async fn raise_every_generation(&mut self) -> Result<(), Error> {
        self.take_access();
        let others =
            "UPDATE workspaces SET generation = generation + 1, issued = issued + 1 WHERE id <> $1";
        sqlx::query(others).bind(self.workspace).execute(&mut *self.sql).await?;
        Ok(())
    }

    /// Gives the tokens that they answered for here, which end with them.
    pub async fn remove_member(&mut self, principal: &PrincipalId) -> Result<Vec<TokenRow>, Error> {
        self.take_access();
        let query = sqlx::query("DELETE FROM members WHERE workspace = $1 AND principal = $2");
        query.bind(self.workspace).bind(&**principal).execute(&mut *self.sql).await?;
        let workspace = self.workspace;
        self.expire_approvals(workspace, principal).await?;
        self.revoke_kept(principal, |token| *token.workspace == *workspace).await
    }

    async fn put_membership(&mut self, member: &Member) -> Result<(), Error> {
        self.gifts.push(Gift::Membership(member.clone()));
        sqlx::query(
            "INSERT INTO members (workspace, principal, rank, roles, grants, issued)
             VALUES ($1, $2, $3, $4, $5, $6)
             ON CONFLICT (workspace, principal) DO UPDATE SET rank = $3, roles = $4",
        )
        .bind(self.workspace)
        .bind(&*member.id)
        .bind(json(&member.rank))
        .bind(json(&member.roles))
        .bind(json(&member.grants))
        .bind(self.version.issued)
        .execute(&mut *self.sql)
        .await?;
        Ok(())
    }
}
