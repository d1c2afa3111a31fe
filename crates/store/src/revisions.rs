//! What each change to a workspace was about, and reading just that.

use std::collections::HashMap;

use clock::Moment;
use model::{HolderNews, Resource, ResourceId};
use sqlx::Row as _;
use sqlx::any::AnyRow;
use strum::{EnumString, IntoStaticStr};

use crate::column::Columns as _;
use crate::connection::SqlConnection;
use crate::database::patiently;
use crate::flows::exposed_until;
use crate::members::read_members;
use crate::statement::{Parameters, query, query_as};
use crate::tokens::read_tokens;
use crate::{Error, Ledger, Transaction, resources};

/// Where a workspace stands. While the generation holds, so does every decision made under it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Version {
    pub revision: i64,
    pub generation: i64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, EnumString, IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Topic {
    /// A token or a member is new, which makes no decision wrong.
    Addition,
    /// Of one token. Each that was made from it has a revision of its own.
    Revocation,
    /// Anything else about a token or a member.
    Holder,
    /// What a connection's server offers.
    Listing,
    /// The components whose ids begin so, and nothing that a rule or a quota rests on.
    Code,
    Resource,
    /// The store has been found to have gone back, or that has been settled.
    Setback,
}

#[derive(Clone, Debug)]
pub struct Revision {
    pub number: i64,
    pub topic: Topic,
    /// An id, or a resource's `uid`.
    pub subject: String,
}

/// What has changed in a workspace, apart from the contents of its resources.
pub struct News {
    pub version: Version,
    pub revisions: Vec<Revision>,
    pub holders: HolderNews,
    pub is_halted: bool,
    /// When the last of its tokens' exposures ends, as far as they go now.
    pub exposed_until: Moment,
}

#[derive(Default)]
pub struct Offers {
    pub revision: i64,
    pub resources: Vec<Resource>,
    /// As JSON, by the connection's `uid`: only those that have changed, or whose connection has.
    pub listings: HashMap<ResourceId, String>,
}

/// The ids that a workspace's revisions after `$2` name.
pub(crate) const SUBJECTS: &str =
    "SELECT subject FROM revisions WHERE workspace = $1 AND revision > $2";

impl Topic {
    pub fn is_of_resources(self) -> bool {
        matches!(self, Self::Listing | Self::Code | Self::Resource)
    }
}

impl Revision {
    /// Whether it can make a decision about the holder of `token` wrong.
    pub fn may_concern(&self, token: Option<&str>) -> bool {
        match self.topic {
            Topic::Addition => false,
            Topic::Revocation => token.is_none_or(|token| token == self.subject),
            _ => true,
        }
    }
}

pub(crate) async fn read_version(
    sql: &mut SqlConnection,
    workspace: &str,
) -> sqlx::Result<Version> {
    let select =
        query_as("SELECT revision, generation FROM workspaces WHERE id = $1", &[&workspace]);
    let (revision, generation) = select.fetch_one(sql).await?;
    Ok(Version { revision, generation })
}

/// `None` if the store has gone back, and never came by `known`.
pub(crate) async fn read_revisions(
    sql: &mut SqlConnection,
    workspace: &str,
    known: i64,
) -> sqlx::Result<Option<Vec<Revision>>> {
    let select =
        "SELECT * FROM revisions WHERE workspace = $1 AND revision >= $2 ORDER BY revision";
    let revision = |row: AnyRow| {
        let (number, subject) = (row.try_get("revision")?, row.try_get("subject")?);
        Ok(Revision { number, topic: row.parsed("kind")?, subject })
    };
    let mut all = query(select, &[&workspace, &known]).try_map(revision).fetch_all(sql).await?;
    let has_come_by = known == 0 || all.first().is_some_and(|first| first.number == known);
    all.retain(|one| one.number > known);
    Ok(has_come_by.then_some(all))
}

async fn is_halted(sql: &mut SqlConnection) -> sqlx::Result<bool> {
    let select = query("SELECT id FROM setbacks WHERE sealed IS NULL LIMIT 1", &[]);
    Ok(select.fetch_optional(sql).await?.is_some())
}

impl Ledger {
    /// All that the workspace holds except its receipts.
    pub async fn state(&self) -> Result<(News, Offers), Error> {
        patiently(async {
            let (sql, workspace) = (&mut *self.store.reads().snapshot().await?, &*self.workspace);
            let version = read_version(sql, workspace).await?;
            let members = read_members(sql, workspace, None).await?;
            let tokens = read_tokens(sql, workspace, None).await?;
            let holders = HolderNews { members, tokens, ..HolderNews::default() };
            let news = News {
                version,
                revisions: Vec::new(),
                holders,
                is_halted: is_halted(sql).await?,
                exposed_until: exposed_until(sql, workspace).await?,
            };
            Ok((news, resources::read_offers(sql, workspace, None).await?))
        })
        .await
    }

    pub async fn news_since(&self, known: Version) -> Result<News, Error> {
        patiently(async {
            let (sql, workspace) = (&mut *self.store.reads().snapshot().await?, &*self.workspace);
            let version = read_version(sql, workspace).await?;
            let revisions = read_revisions(sql, workspace, known.revision).await?;
            let revisions = revisions.ok_or_else(|| self.store.raise_alarm())?;
            let since = Some(known.revision);
            let mut holders = HolderNews::default();
            if revisions.iter().any(|one| matches!(one.topic, Topic::Addition | Topic::Holder)) {
                holders.members = read_members(sql, workspace, since).await?;
                holders.tokens = read_tokens(sql, workspace, since).await?;
            }
            holders.revised = revisions.iter().map(|one| one.subject.clone()).collect();
            Ok(News {
                version,
                revisions,
                holders,
                is_halted: is_halted(sql).await?,
                exposed_until: exposed_until(sql, workspace).await?,
            })
        })
        .await
    }

    pub async fn offers_since(&self, revision: i64) -> Result<Offers, Error> {
        patiently(async {
            let mut sql = self.store.reads().snapshot().await?;
            Ok(resources::read_offers(&mut sql, &self.workspace, Some(revision)).await?)
        })
        .await
    }
}

/// Notes a revision in workspaces that are not locked yet: one, or all but the one that is.
pub(crate) async fn revise_elsewhere(
    sql: &mut SqlConnection,
    (only, locked): (Option<&str>, &str),
    topic: Topic,
    subject: &str,
) -> sqlx::Result<()> {
    let (topic, next): (&str, _) =
        (topic.into(), "CASE WHEN revision < $3 THEN $3 ELSE revision + 1 END");
    let chosen = if only.is_some() { "id = $1 AND id <> $2" } else { "$1 = '' AND id <> $2" };
    let (only, now) = (only.unwrap_or_default(), Moment::now());
    let raise =
        format!("UPDATE workspaces SET revision = {next}, generation = {next} WHERE {chosen}");
    query(sqlx::AssertSqlSafe(raise), &[&only, &locked, &now]).execute(&mut *sql).await?;
    let note =
        format!("INSERT INTO revisions SELECT id, revision, $3, $4 FROM workspaces WHERE {chosen}");
    query(sqlx::AssertSqlSafe(note), &[&only, &locked, &topic, &subject])
        .execute(sql)
        .await
        .map(drop)
}

impl Transaction<'_> {
    pub(crate) async fn revise(&mut self, topic: Topic, subject: &str) -> Result<(), Error> {
        let version = &mut self.version;
        if *version == self.began_at.0 {
            version.revision = Moment::now().0.as_microsecond().max(version.revision + 1);
        }
        if topic != Topic::Addition {
            version.generation = version.revision;
        }
        let sql = "INSERT INTO revisions VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING";
        let values: Parameters =
            &[&self.workspace, &version.revision, &<&str>::from(topic), &subject];
        self.sql.run(sql, values).await.map(drop)
    }

    pub(crate) async fn revise_in(
        &mut self,
        workspace: &str,
        topic: Topic,
        subject: &str,
    ) -> Result<(), Error> {
        if workspace == self.workspace {
            return self.revise(topic, subject).await;
        }
        Ok(revise_elsewhere(&mut self.sql, (Some(workspace), self.workspace), topic, subject)
            .await?)
    }

    pub(crate) async fn revise_everywhere(
        &mut self,
        topic: Topic,
        subject: &str,
    ) -> Result<(), Error> {
        self.revise(topic, subject).await?;
        Ok(revise_elsewhere(&mut self.sql, (None, self.workspace), topic, subject).await?)
    }
}
