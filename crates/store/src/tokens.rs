//! Tokens, and what each descends from.

use std::collections::{BTreeSet, HashMap};

use clock::Moment;
use jiff::Timestamp;
use model::{KeptAccount, Maker, PrincipalId, Purpose, Token, TokenId, WorkspaceId};
use receipts::Digest;
use sqlx::any::AnyRow;
use sqlx::{AnyExecutor, AssertSqlSafe, Row as _};

use crate::column::{Columns as _, Json};
use crate::connection::SqlConnection;
use crate::revisions::SUBJECTS;
use crate::statement::{Parameters, query, query_as, scalar};
use crate::{Error, Gift, Ledger, Store, Topic, Transaction};

/// A token as the store has it, also after it has ended.
pub struct TokenRow {
    pub id: TokenId,
    pub workspace: WorkspaceId,
    /// Its holder's name.
    pub name: String,
    pub digest: Digest,
    pub purpose: Purpose,
    pub expires_at: Option<Moment>,
    pub is_revoked: bool,
}

impl TokenRow {
    fn of(row: AnyRow) -> sqlx::Result<Self> {
        Ok(Self {
            id: row.parsed("id")?,
            workspace: row.parsed("workspace")?,
            name: row.try_get("name")?,
            digest: row.parsed("digest")?,
            purpose: row.json("purpose")?,
            expires_at: row.moment("expires_at")?,
            is_revoked: row.time("revoked_at")?.is_some(),
        })
    }

    pub fn has_expired(&self) -> bool {
        self.expires_at.is_some_and(Moment::has_passed)
    }

    /// The live ones that a person answers for, in every workspace, less those made from them.
    pub(crate) async fn kept_by(
        sql: impl AnyExecutor<'_>,
        person: &str,
    ) -> Result<Vec<Self>, Error> {
        let select =
            "SELECT tokens.*, name FROM tokens JOIN principals ON principals.id = principal
            WHERE keeper = $1 AND parent IS NULL AND revoked_at IS NULL ORDER BY created_at";
        let mut tokens = query(select, &[&person]).try_map(Self::of).fetch_all(sql).await?;
        tokens.retain(|token| !token.has_expired());
        Ok(tokens)
    }
}

impl Store {
    pub async fn tokens_kept_by(&self, person: &PrincipalId) -> Result<Vec<TokenRow>, Error> {
        TokenRow::kept_by(&self.reads(), person).await
    }

    pub async fn note_uses(&self, uses: &[(TokenId, Timestamp)]) -> Result<(), Error> {
        const AT_ONCE: usize = 100;
        let sql = "UPDATE tokens SET used_at = $2 WHERE id = $1 AND COALESCE(used_at, 0) < $2";
        for uses in uses.chunks(AT_ONCE) {
            let mut transaction = self.writes.begin().await?;
            for (id, at) in uses {
                transaction.run(sql, &[id, at]).await?;
            }
            transaction.commit().await?;
        }
        Ok(())
    }

    /// Whether `principal` is `maker`, or has a token that they made, however many steps back.
    pub async fn descends_from(
        &self,
        principal: &PrincipalId,
        maker: &PrincipalId,
    ) -> Result<bool, Error> {
        let sql = "WITH RECURSIVE line (id) AS (
                SELECT CAST($1 AS TEXT)
                UNION SELECT maker FROM tokens JOIN line ON principal = line.id
            )
            SELECT id FROM line WHERE id = $2";
        Ok(query(sql, &[principal, maker]).fetch_optional(&self.reads()).await?.is_some())
    }
}

impl Ledger {
    /// Of the tokens that have not been revoked.
    pub async fn last_uses(&self) -> Result<HashMap<TokenId, Timestamp>, Error> {
        let sql = "SELECT id, used_at FROM tokens
            WHERE workspace = $1 AND revoked_at IS NULL AND used_at IS NOT NULL";
        let read = |row: AnyRow| Ok((row.parsed("id")?, row.time("used_at")?.unwrap_or_default()));
        let uses =
            query(sql, &[&self.workspace]).try_map(read).fetch_all(&self.store.reads()).await?;
        Ok(uses.into_iter().collect())
    }

    /// By its id or its digest.
    pub async fn token(&self, key: &str) -> Result<Option<TokenRow>, Error> {
        let sql = "SELECT tokens.*, name FROM tokens JOIN principals ON principals.id = principal
            WHERE tokens.id = $1 OR digest = $1";
        let found = query(sql, &[&key]).try_map(TokenRow::of);
        Ok(found
            .fetch_optional(&self.store.reads())
            .await?
            .filter(|token| *token.workspace == *self.workspace))
    }
}

/// The live ones, oldest first: all, or those that may be otherwise `since` some revision.
pub(crate) async fn read_tokens(
    sql: &mut SqlConnection,
    workspace: &str,
    since: Option<i64>,
) -> sqlx::Result<Vec<Token>> {
    // `CROSS JOIN` keeps SQLite from going through the workspace's tokens.
    let family = format!(
        "WITH RECURSIVE family (key) AS (
            SELECT id FROM tokens WHERE id IN ({SUBJECTS})
            UNION SELECT id FROM tokens WHERE principal IN ({SUBJECTS})
            UNION SELECT id FROM tokens WHERE keeper IN ({SUBJECTS})
            UNION SELECT id FROM family CROSS JOIN tokens WHERE parent = key AND revoked_at IS NULL
        )"
    );
    let (family, source) = match since {
        Some(_) => (&*family, "family CROSS JOIN tokens WHERE id = key"),
        None => ("", "tokens WHERE $2 = 0"),
    };
    let select = AssertSqlSafe(format!(
        "{family} SELECT tokens.*,
            (SELECT name FROM principals WHERE id = maker AND id <> principal) AS maker_name,
            (SELECT id FROM tokens p WHERE id = tokens.parent AND workspace = $1) AS parent_here
        FROM {source} AND workspace = $1
            AND revoked_at IS NULL AND (expires_at IS NULL OR expires_at > $3)
        ORDER BY issued, parent IS NOT NULL"
    ));
    let token = |row: AnyRow| {
        Ok(Token {
            issued: row.try_get("issued")?,
            id: row.parsed("id")?,
            principal: row.parsed("principal")?,
            parent: row.id("parent_here")?,
            maker: match row.try_get("maker_name")? {
                Some(name) => Some(Maker { id: row.parsed("maker")?, name }),
                None => None,
            },
            keeper: row.id("keeper")?,
            digest: row.parsed("digest")?,
            acl: row.json("acl")?,
            purpose: row.json("purpose")?,
            created_at: row.time("created_at")?.unwrap_or_default(),
            expires_at: row.moment("expires_at")?,
            stated_expiry: row.time("stated_expiry")?,
        })
    };
    let rows = query(select, &[&workspace, &since.unwrap_or(0), &Moment::now()]);
    rows.try_map(token).fetch_all(sql).await
}

/// Of a token and all that were made from it. Gives the id and the workspace of each.
pub(crate) async fn set_keeper(
    sql: &mut SqlConnection,
    token: &str,
    keeper: Option<&str>,
) -> sqlx::Result<Vec<(String, String)>> {
    let update = "WITH RECURSIVE family (id) AS (
            SELECT id FROM tokens WHERE id = $1
            UNION SELECT tokens.id FROM tokens JOIN family ON tokens.parent = family.id
        )
        UPDATE tokens SET keeper = $2 WHERE id IN (SELECT id FROM family)
        RETURNING id, workspace";
    query_as(update, &[&token, &keeper]).fetch_all(sql).await
}

impl Transaction<'_> {
    /// Whether a principal of this name holds a token that still works.
    pub async fn is_name_in_use(&mut self, name: &str) -> Result<bool, Error> {
        let sql = "SELECT tokens.id FROM principals CROSS JOIN tokens
            WHERE name = $2 AND principal = principals.id AND workspace = $1
              AND revoked_at IS NULL AND (expires_at IS NULL OR expires_at > $3)";
        let found = query(sql, &[&self.workspace, &name, &Moment::now()]);
        Ok(found.fetch_optional(&mut *self.sql).await?.is_some())
    }

    pub async fn add_token(&mut self, token: &Token) -> Result<(), Error> {
        self.revise(Topic::Addition, &token.id).await?;
        self.gifts.push(Gift::Token(token.clone()));
        let sql = "INSERT INTO tokens
            VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, NULL, $11, $12, $13, NULL)";
        let values: Parameters = &[
            &token.id,
            &self.workspace,
            &token.principal,
            &token.parent,
            &token.digest,
            &Json(&token.acl),
            &token.purpose,
            &self.version.revision,
            &token.created_at,
            &token.expires_at,
            token.maker.as_ref().map_or(&token.principal, |maker| &maker.id),
            &token.keeper,
            &token.stated_expiry,
        ];
        self.sql.run(sql, values).await.map(drop)
    }

    /// `None` if the principal has never had a token. Otherwise when one of theirs that descends
    /// from no other was last revoked.
    pub async fn last_revocation(
        &mut self,
        principal: &PrincipalId,
    ) -> Result<Option<Option<Timestamp>>, Error> {
        let sql = "SELECT MAX(revoked_at) AS last FROM tokens
            WHERE principal = $1 AND parent IS NULL GROUP BY principal";
        let found = query(sql, &[principal]).try_map(|row: AnyRow| row.time("last"));
        Ok(found.fetch_optional(&mut *self.sql).await?)
    }

    pub async fn prolong(&mut self, token: &TokenId, until: Moment) -> Result<(), Error> {
        self.revise(Topic::Holder, token).await?;
        self.sql
            .run("UPDATE tokens SET expires_at = $2 WHERE id = $1", &[token, &until])
            .await
            .map(drop)
    }

    /// It no longer descends from anything but `keeper`.
    pub async fn hand_over(
        &mut self,
        token: &TokenId,
        keeper: Option<&PrincipalId>,
    ) -> Result<(), Error> {
        self.gifts.push(Gift::Independence);
        self.sql.run("UPDATE tokens SET parent = NULL WHERE id = $1", &[token]).await?;
        for (id, workspace) in set_keeper(&mut self.sql, token, keeper.map(|id| &**id)).await? {
            self.revise_in(&workspace, Topic::Holder, &id).await?;
        }
        Ok(())
    }

    /// The token with which a browser or a terminal signed in, given one that it has got since.
    pub async fn first_of_session(&mut self, id: &TokenId) -> Result<TokenId, Error> {
        let sql = "WITH RECURSIVE line (id, parent) AS (
                SELECT id, parent FROM tokens WHERE id = $1
                UNION
                SELECT tokens.id, tokens.parent FROM tokens JOIN line ON tokens.id = line.parent
            )
            SELECT id FROM line WHERE parent IS NULL";
        Ok(scalar::<String>(sql, &[id]).fetch_one(&mut *self.sql).await?.into())
    }

    /// Revokes a token and all that were made from it, and returns their ids. What waits on their
    /// behalf ends too.
    pub async fn revoke_token(&mut self, id: &TokenId) -> Result<Vec<TokenId>, Error> {
        let sql = "WITH RECURSIVE family (id) AS (
                SELECT id FROM tokens WHERE id = $1
                UNION SELECT tokens.id FROM tokens JOIN family ON tokens.parent = family.id
            )
            UPDATE tokens SET revoked_at = $2
            WHERE revoked_at IS NULL AND id IN (SELECT id FROM family)
            RETURNING id, workspace, principal";
        let revoked: Vec<(String, String, String)> =
            query_as(sql, &[id, &Timestamp::now()]).fetch_all(&mut *self.sql).await?;

        let mut holders = BTreeSet::new();
        for (id, workspace, principal) in &revoked {
            self.revise_in(workspace, Topic::Revocation, id).await?;
            self.wake_jobs_of(id).await?;
            holders.insert((workspace, principal));
        }
        for (workspace, principal) in holders {
            let sql = "SELECT id FROM tokens WHERE principal = $1 AND workspace = $2
                AND revoked_at IS NULL AND (expires_at IS NULL OR expires_at > $3) LIMIT 1";
            let live = query(sql, &[principal, workspace, &Moment::now()]);
            if live.fetch_optional(&mut *self.sql).await?.is_none() {
                self.expire_approvals(workspace, principal).await?;
            }
        }
        Ok(revoked.into_iter().map(|(id, ..)| id.into()).collect())
    }

    /// Revokes those that `person` answers for and that are chosen, and returns them.
    pub async fn revoke_kept(
        &mut self,
        person: &PrincipalId,
        is_chosen: impl Fn(&TokenRow) -> bool,
    ) -> Result<Vec<KeptAccount>, Error> {
        let mut tokens = TokenRow::kept_by(&mut *self.sql, person).await?;
        tokens.retain(is_chosen);
        for token in &tokens {
            self.revoke_token(&token.id).await?;
        }
        Ok(tokens.into_iter().map(KeptAccount::from).collect())
    }
}

impl From<TokenRow> for KeptAccount {
    fn from(TokenRow { id, name, workspace, purpose, .. }: TokenRow) -> Self {
        Self { id, name, workspace_id: workspace, personal: purpose.is_personal() }
    }
}
