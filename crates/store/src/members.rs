//! Who belongs to a workspace, and with what.

use std::collections::BTreeMap;

use model::{DEFAULT_WORKSPACE, KeptAccount, Member, PrincipalId, Rank, TokenId};
use sqlx::any::AnyRow;
use sqlx::{AssertSqlSafe, Row as _};

use crate::column::{Columns as _, Json, ids};
use crate::connection::SqlConnection;
use crate::revisions::SUBJECTS;
use crate::statement::{Parameters, query, query_as, scalar};
use crate::{Error, Gift, TokenRow, Topic, Transaction};

/// All, or those revised `since`.
///
/// The organization's owners and admins hold that rank, and only that, in every workspace.
pub(crate) async fn read_members(
    sql: &mut SqlConnection,
    workspace: &str,
    since: Option<i64>,
) -> sqlx::Result<Vec<Member>> {
    let chosen =
        if since.is_some() { format!("principal IN ({SUBJECTS})") } else { "$2 = 0".into() };
    let select = AssertSqlSafe(format!(
        "SELECT id, name, attributes, rank,
            CASE WHEN workspace = $1 THEN roles ELSE '[]' END AS roles,
            CASE WHEN workspace = $1 THEN grants ELSE '[]' END AS grants
        FROM members JOIN principals ON id = principal
        WHERE workspace IN ($1, $3) AND (workspace = $1 OR rank <> $4) AND {chosen}
        ORDER BY workspace <> $1"
    ));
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
    let rows = query(select, &[&workspace, &since.unwrap_or(0), &DEFAULT_WORKSPACE, &Rank::Member]);
    let mut members = BTreeMap::<PrincipalId, Member>::new();
    for found in rows.try_map(member).fetch_all(sql).await? {
        let rank = found.rank;
        let member = members.entry(found.id.clone()).or_insert(found);
        member.rank = member.rank.min(rank);
    }
    Ok(members.into_values().collect())
}

impl Transaction<'_> {
    pub async fn add_member(&mut self, member: &Member) -> Result<(), Error> {
        let Member { id, name, attributes, .. } = member;
        self.revise(Topic::Addition, id).await?;
        self.gifts.push(Gift::Attributes(attributes.clone()));
        if member.rank.leads() {
            self.revise_everywhere(Topic::Holder, id).await?;
        }
        let sql = "INSERT INTO principals (id, organization, name, attributes)
            SELECT $1, organization, $2, $3 FROM workspaces WHERE id = $4";
        self.sql.run(sql, &[id, name, &Json(attributes), &self.workspace]).await?;
        self.put_membership(member).await
    }

    /// Gives a principal that exists a place in this workspace, or another rank or roles there.
    /// Gives the tokens that it answered for in workspaces that it thereby leaves, which end.
    pub async fn put_member(&mut self, member: &Member) -> Result<Vec<KeptAccount>, Error> {
        self.revise(Topic::Holder, &member.id).await?;
        if self.workspace == DEFAULT_WORKSPACE {
            self.revise_everywhere(Topic::Holder, &member.id).await?;
        }
        // Tokens that ended with an earlier membership do not come back with a new one.
        self.revoke_where_absent("principal", &member.id).await?;
        self.put_membership(member).await?;
        let mut accounts = TokenRow::kept_by(&mut *self.sql, &member.id).await?;
        let revoked = self.revoke_where_absent("keeper", &member.id).await?;
        accounts.retain(|account| revoked.contains(&account.id));
        Ok(accounts.into_iter().map(KeptAccount::from).collect())
    }

    /// Revokes the tokens that have `principal` in `column`, wherever it is no member.
    async fn revoke_where_absent(
        &mut self,
        column: &'static str,
        principal: &str,
    ) -> Result<Vec<TokenId>, Error> {
        let sql = AssertSqlSafe(format!(
            "SELECT id FROM tokens WHERE {column} = $1 AND revoked_at IS NULL AND NOT EXISTS (
                SELECT 1 FROM members m WHERE m.principal = $1
                    AND (m.workspace = tokens.workspace OR m.workspace = $2 AND m.rank <> $3)
            )"
        ));
        let orphans = scalar(sql, &[&principal, &DEFAULT_WORKSPACE, &Rank::Member]);
        let orphans = ids(orphans.fetch_all(&mut *self.sql).await?);
        for orphan in &orphans {
            self.revoke_token(orphan).await?;
        }
        Ok(orphans)
    }

    /// The rank that was given in this very workspace, apart from any in the organization.
    pub async fn own_rank(&mut self, principal: &PrincipalId) -> Result<Option<Rank>, Error> {
        let sql = "SELECT rank FROM members WHERE workspace = $1 AND principal = $2";
        let rank =
            query(sql, &[&self.workspace, principal]).try_map(|row: AnyRow| row.json("rank"));
        Ok(rank.fetch_optional(&mut *self.sql).await?)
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
                "SELECT email, roles FROM invitations WHERE workspace = $1 AND $2 <> ''",
                "UPDATE invitations SET roles = $1 WHERE email = $2 AND workspace = $3",
            ],
        ];
        for [select, update] in ASSIGNMENTS {
            let query = query_as(select, &[&self.workspace, &DEFAULT_WORKSPACE]);
            let holders: Vec<(String, Json<Vec<String>>)> = query.fetch_all(&mut *self.sql).await?;
            for (holder, Json(mut roles)) in holders {
                if roles.extract_if(.., |name| name == role).count() > 0 {
                    self.revise(Topic::Holder, &holder).await?;
                    self.sql.run(update, &[&Json(roles), &holder, &self.workspace]).await?;
                }
            }
        }
        Ok(())
    }

    /// Those who had joined this workspace by `revision`, and are still in it.
    pub async fn members_as_of(&mut self, revision: i64) -> Result<Vec<PrincipalId>, Error> {
        let sql = "SELECT principal FROM members WHERE workspace = $1 AND issued <= $2";
        Ok(ids(scalar(sql, &[&self.workspace, &revision]).fetch_all(&mut *self.sql).await?))
    }

    /// Gives the tokens that they answered for here, which end with them.
    pub async fn remove_member(
        &mut self,
        principal: &PrincipalId,
    ) -> Result<Vec<KeptAccount>, Error> {
        self.revise(Topic::Holder, principal).await?;
        let sql = "DELETE FROM members WHERE workspace = $1 AND principal = $2";
        self.sql.run(sql, &[&self.workspace, principal]).await?;
        let workspace = self.workspace;
        self.expire_approvals(workspace, principal).await?;
        self.revoke_kept(principal, |token| *token.workspace == *workspace).await
    }

    async fn put_membership(&mut self, member: &Member) -> Result<(), Error> {
        self.gifts.push(Gift::Membership(member.clone()));
        let Member { id, rank, roles, grants, .. } = member;
        let sql = "INSERT INTO members (workspace, principal, rank, roles, grants, issued)
            VALUES ($1, $2, $3, $4, $5, $6)
            ON CONFLICT (workspace, principal) DO UPDATE SET rank = $3, roles = $4";
        let issued = &self.version.revision;
        let values: Parameters = &[&self.workspace, id, rank, &Json(roles), &Json(grants), issued];
        self.sql.run(sql, values).await.map(drop)
    }
}
