//! The rows of the chain. Each holds the records of one commit, as a row costs far more than its
//! bytes do, until `packing` makes one row of many.

use std::borrow::Cow;

use receipts::{Draft, Line, Link};
use sqlx::any::{AnyArguments, AnyRow};
use sqlx::query::Query;
use sqlx::{Any, AnyExecutor, Row as _};
use vault::OpenError;

use crate::column::Columns as _;
use crate::connection::SqlConnection;
use crate::seals::{Owner, Seals};
use crate::statement::{query, query_as};
use crate::summary::summarise;
use crate::{Error, Ledger, Transaction, packing};

/// A commit of this many bytes is packed at once, so that far less goes to disk and back.
const PACKED_FROM_BYTES: usize = 8 << 10;

/// A row that is to be written.
pub(crate) struct Block {
    pub row: Row,
    pub summary: String,
}

/// A row as it is stored. Its lines may be packed, and its kept text is sealed.
pub(crate) struct Row {
    pub first: u64,
    pub head: Link,
    pub lines: String,
    pub kept: Option<String>,
    pub is_pack: bool,
}

impl Row {
    pub fn of(row: AnyRow) -> sqlx::Result<Self> {
        let number = |name| row.try_get(name).map(i64::cast_unsigned);
        Ok(Self {
            first: number("first_seq")?,
            // A damaged one is for the walk along the chain to find.
            head: Link { seq: number("last_seq")?, hash: row.parsed("hash").unwrap_or_default() },
            lines: row.try_get("lines")?,
            kept: row.try_get("kept")?,
            is_pack: number("is_pack")? != 0,
        })
    }

    /// The row that has record `seq`, or else the last before it.
    pub async fn at(
        sql: &mut SqlConnection,
        workspace: &str,
        seq: u64,
    ) -> Result<Option<Self>, Error> {
        let select = "SELECT * FROM receipts WHERE workspace = $1 AND first_seq <= $2
            ORDER BY first_seq DESC LIMIT 1";
        Ok(query(select, &[&workspace, &seq]).try_map(Self::of).fetch_optional(sql).await?)
    }

    pub fn plain_lines(&self) -> Result<Cow<'_, str>, Error> {
        Ok(if self.is_pack { packing::unpack(self)?.into() } else { self.lines.as_str().into() })
    }

    pub fn line(&self, seq: u64) -> Result<Option<String>, Error> {
        Ok(self.plain_lines()?.lines().nth((seq - self.first) as usize).map(Into::into))
    }

    /// As `kept` has it. `None` if nothing is kept at all.
    pub fn seal_kept(&self, plain: &str, workspace: &str, seals: &Seals) -> Option<String> {
        let owner = Owner::Receipts(workspace, self.first);
        (!plain.trim_ascii().is_empty()).then(|| match self.is_pack {
            true => seals.seal(owner, packing::compress(plain)),
            false => seals.seal(owner, plain),
        })
    }

    /// A line for each record, which is empty if nothing is kept of it.
    pub fn plain_kept(&self, workspace: &str, seals: &Seals) -> Result<String, Error> {
        let Some(sealed) = &self.kept else { return Ok(String::new()) };
        let opened = match seals.open(Owner::Receipts(workspace, self.first), sealed) {
            Err(missing @ OpenError::MissingKey(_)) => return Err(missing.into()),
            opened => opened.ok(),
        };
        let plain =
            if self.is_pack { opened.and_then(|bytes| packing::expand(&bytes)) } else { opened };
        let text = plain.and_then(|bytes| String::from_utf8(bytes).ok());
        text.ok_or_else(|| Error::Damaged(format!("what is kept beside record {}", self.first)))
    }
}

/// Each of a row's plain `lines`, with what its plain `kept` has for that record.
pub(crate) fn paired<'a>(
    lines: &'a str,
    kept: &'a str,
) -> impl Iterator<Item = (&'a str, Option<&'a str>)> {
    let mut kept = Line::each_of(kept);
    Line::each_of(lines).map(move |line| (line, kept.next().filter(|text| !text.is_empty())))
}

impl Block {
    pub fn after(before: Link, drafts: &[&Draft], workspace: &str, seals: &Seals) -> Self {
        let (first, mut head) = (before.seq + 1, before);
        let mut lines = String::with_capacity(drafts.iter().map(|draft| draft.line_bytes()).sum());
        for draft in drafts {
            head.extend(draft, &mut lines);
            lines.push('\n');
        }
        let kept = drafts.iter().map(|draft| draft.kept.as_deref().unwrap_or_default());
        let kept = Vec::from_iter(kept).join("\n");
        let is_pack = lines.len() + kept.len() >= PACKED_FROM_BYTES;
        let lines = if is_pack { packing::pack(before.hash, &lines) } else { lines };
        let mut row = Row { first, head, lines, kept: None, is_pack };
        row.kept = row.seal_kept(&kept, workspace, seals);
        Self { row, summary: summarise(first, drafts) }
    }

    /// As the first eight parameters of `sql`, in the order of the columns.
    pub fn bound(self, sql: &'static str, workspace: &str) -> Query<'static, Any, AnyArguments> {
        let Row { first, head, lines, kept, is_pack } = self.row;
        let query = query(sql, &[&workspace, &first, &head.seq, &head.hash]);
        query.bind(self.summary).bind(lines).bind(kept).bind(i64::from(is_pack))
    }
}

fn head_of(row: &AnyRow) -> sqlx::Result<Link> {
    Ok(Link { seq: row.try_get::<i64, _>("last_seq")?.cast_unsigned(), hash: row.parsed("hash")? })
}

pub(crate) async fn head(sql: impl AnyExecutor<'_>, workspace: &str) -> Result<Link, Error> {
    let select =
        "SELECT last_seq, hash FROM receipts WHERE workspace = $1 ORDER BY first_seq DESC LIMIT 1";
    let last = query(select, &[&workspace]).try_map(|row| head_of(&row)).fetch_optional(sql);
    Ok(last.await?.unwrap_or_else(|| Link::origin(workspace)))
}

/// With whether the chain is at `seen`, or has a row that ends there. If not, ask [`holds`].
pub(crate) async fn head_after(
    sql: impl AnyExecutor<'_>,
    workspace: &str,
    seen: Link,
) -> Result<(Link, bool), Error> {
    let select = "SELECT last_seq, hash, (
            SELECT hash FROM receipts WHERE workspace = $1 AND first_seq <= $2
            ORDER BY first_seq DESC LIMIT 1
        ) AS there FROM receipts WHERE workspace = $1 ORDER BY first_seq DESC LIMIT 1";
    let read = |row: AnyRow| {
        let there = row.try_get::<Option<String>, _>("there")?;
        Ok((head_of(&row)?, there == Some(seen.hash.to_string())))
    };
    let last = query(select, &[&workspace, &seen.seq]).try_map(read).fetch_optional(sql).await?;
    let (head, is_there) = last.unwrap_or_else(|| (Link::origin(workspace), false));
    Ok((head, is_there || head == seen))
}

/// Whether the chain passes through `link`. One that has been pruned is taken to have.
pub(crate) async fn holds(
    sql: &mut SqlConnection,
    workspace: &str,
    link: Link,
) -> Result<bool, Error> {
    let select = "SELECT hash, is_pack FROM receipts WHERE workspace = $1 AND first_seq <= $2
        ORDER BY first_seq DESC LIMIT 1";
    let found = query_as::<(String, i64)>(select, &[&workspace, &link.seq]);
    Ok(match found.fetch_optional(&mut *sql).await? {
        Some((hash, _)) if hash == link.hash.to_string() => true,
        Some((_, 0)) => false,
        Some(_) => {
            let pack = Row::at(sql, workspace, link.seq).await?;
            match pack.filter(|pack| link.seq <= pack.head.seq).map(|pack| pack.line(link.seq)) {
                Some(Ok(Some(line))) => Line::check(&line).is_ok_and(|record| record.link == link),
                // Damage is not a store that has gone back, and is for the walk to find.
                Some(Err(_)) => true,
                Some(Ok(None)) | None => false,
            }
        }
        None => link.seq <= head(sql, workspace).await?.seq,
    })
}

impl Transaction<'_> {
    pub(crate) async fn append(&mut self, drafts: &[&Draft]) -> Result<(), Error> {
        let block = Block::after(self.head, drafts, self.workspace, self.seals);
        self.head = block.row.head;
        self.insert(block).await
    }

    pub(crate) async fn insert(&mut self, block: Block) -> Result<(), Error> {
        let sql = "INSERT INTO receipts VALUES ($1, $2, $3, $4, $5, $6, $7, $8)";
        block.bound(sql, self.workspace).execute(&mut *self.sql).await?;
        Ok(())
    }
}

impl Ledger {
    pub async fn head(&self) -> Result<Link, Error> {
        head(&self.store.reads(), &self.workspace).await
    }
}
