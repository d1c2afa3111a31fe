//! One workspace's part of the store, and the transaction in which all of it changes.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;

use clock::Moment;
use jiff::Timestamp;
use model::flow::{Allowance, Reading};
use model::{Member, Rank, Token, WorkspaceId};
use receipts::{Actor, Change, Draft, Event, Fault, Kept, Link};
use tokio::sync::{Mutex, MutexGuard};

use crate::append::Append;
use crate::chain::{self, Block};
use crate::database::patiently;
use crate::flows::SharedLists;
use crate::revisions::read_version;
use crate::seals::Seals;
use crate::shared_read::SharedRead;
use crate::statement::query_as;
use crate::writes::SqlTransaction;
use crate::{Error, Loss, Store, Version};

pub struct Ledger {
    pub(crate) store: Store,
    pub(crate) workspace: Arc<str>,
    /// Held through each transaction, so that it learns of commits in their order.
    pub(crate) witness: Mutex<Witness>,
    pub(crate) indexing: Mutex<()>,
    /// How far the chain has been packed, as far as this process knows.
    pub(crate) packed: AtomicU64,
    /// The last that a reader of the chain has met.
    pub(crate) damage: parking_lot::Mutex<Option<String>>,
    versions: SharedRead<(), Version>,
    pub(crate) readings: SharedLists<Reading>,
    pub(crate) allowances: SharedLists<Allowance>,
}

/// What this process has seen of the chain with its own eyes, whatever the database says later.
pub(crate) struct Witness {
    /// Up to here, every record since the notary last looked was written by this process.
    pub(crate) unbroken: Link,
    pub(crate) last: Link,
    /// When it saw that.
    pub(crate) last_at: Moment,
    pub(crate) fault: Option<Fault>,
    pub(crate) loss: Option<Loss>,
    /// The highest `seq` that the store has ever been found to have lost.
    pub(crate) lost_through: u64,
    /// Whether nobody else had written when it last looked.
    pub(crate) is_alone: bool,
}

impl Ledger {
    pub async fn open(store: Store, workspace: &WorkspaceId) -> Result<Arc<Self>, Error> {
        let origin = Link::origin(workspace);
        let last = chain::head(&store.reads(), workspace).await?;
        Ok(Arc::new(Self {
            store,
            workspace: Arc::from(&**workspace),
            witness: Mutex::new(Witness {
                unbroken: origin,
                last,
                last_at: Moment::now(),
                fault: None,
                loss: None,
                lost_through: 0,
                is_alone: false,
            }),
            indexing: Mutex::default(),
            packed: AtomicU64::new(0),
            damage: Default::default(),
            versions: SharedRead::default(),
            readings: SharedRead::default(),
            allowances: SharedRead::default(),
        }))
    }

    pub fn workspace(&self) -> &str {
        &self.workspace
    }

    /// The version as of some moment after this call began.
    pub async fn version(&self) -> Result<Version, Error> {
        self.versions.ask((), |_| self.read_version()).await
    }

    /// Locks the workspace, on every node, until the transaction ends.
    pub async fn begin(&self) -> Result<Transaction<'_>, Error> {
        patiently(async {
            let mut witness = self.witness.lock().await;
            let mut sql = self.store.writes.begin().await?;
            // An update that changes nothing is the one way to lock that both databases know.
            let lock = "UPDATE workspaces SET generation = generation WHERE id = $1
                 RETURNING generation, revision, configured";
            let (generation, revision, configured): (_, _, i64) =
                query_as(lock, &[&self.workspace]).fetch_one(&mut *sql).await?;
            let (version, configured) = (Version { generation, revision }, configured != 0);

            let (head, has_seen) =
                chain::head_after(&mut *sql, &self.workspace, witness.last).await?;
            if !has_seen {
                self.look_back(&mut witness, &mut sql).await?;
            }
            witness.is_alone = head == witness.last && witness.loss.is_none();
            let (workspace, began_at) = (&*self.workspace, (version, configured, head));
            let gifts = Vec::new();
            let seals = &self.store.seals;
            Ok(Transaction {
                workspace,
                seals,
                sql,
                witness,
                version,
                configured,
                began_at,
                head,
                gifts,
            })
        })
        .await
    }

    /// Commits `drafts` in one statement, if nobody else has written since this process did and
    /// the workspace is still at `generation`. Otherwise, which is `Ok(None)`, it takes a
    /// transaction. Gives the new head, also with a failure, which may have committed all the same.
    pub(crate) async fn append_at_once(
        &self,
        generation: Option<i64>,
        drafts: &[&Draft],
    ) -> Result<Option<Link>, (Link, Error)> {
        let is_plain = |one: &MutexGuard<Witness>| {
            one.is_alone && !drafts.iter().any(|draft| one.doubts(draft))
        };
        let Some(mut witness) = self.witness.try_lock().ok().filter(is_plain) else {
            return Ok(None);
        };
        let (before, block) =
            (witness.last, Block::after(witness.last, drafts, &self.workspace, &self.store.seals));
        let (head, Store { appender, writes, .. }) = (block.row.head, &self.store);
        let append =
            Append { workspace: self.workspace.clone(), block, generation, after: before.hash };
        let written = patiently(appender.append(writes, append)).await;
        let is_written = written.map_err(|error| (head, error))?;
        Ok(is_written.then(|| witness.saw(before, head)))
    }

    async fn read_version(&self) -> Result<Version, Error> {
        Ok(read_version(&mut *self.store.reads().acquire().await?, &self.workspace).await?)
    }
}

impl Witness {
    fn saw(&mut self, before: Link, head: Link) -> Link {
        if self.unbroken == before {
            self.unbroken = head;
        }
        (self.last, self.last_at) = (head, Moment::now());
        head
    }
}

/// A step of a transaction that can give somebody access.
pub enum Gift {
    /// A principal has these, in this workspace.
    Membership(Member),
    Attributes(BTreeMap<String, String>),
    Token(Token),
    /// A token is no longer held to what it descended from.
    Independence,
    Invitation {
        rank: Rank,
        roles: Vec<String>,
    },
}

/// A change and its receipts, which commit together or not at all. Each method that can take
/// access away or alter the catalog notes its revision itself, and each that can give access
/// notes its [`Gift`], so no caller can forget to.
pub struct Transaction<'a> {
    pub(crate) workspace: &'a str,
    pub(crate) seals: &'a Seals,
    pub(crate) sql: SqlTransaction,
    pub(crate) witness: MutexGuard<'a, Witness>,
    pub(crate) version: Version,
    configured: bool,
    pub(crate) began_at: (Version, bool, Link),
    pub(crate) head: Link,
    pub(crate) gifts: Vec<Gift>,
}

impl Transaction<'_> {
    pub fn version(&self) -> Version {
        self.version
    }

    pub fn gifts(&self) -> &[Gift] {
        &self.gifts
    }

    /// Marks the workspace as configured from a file, and returns whether it already was.
    pub fn mark_configured(&mut self) -> bool {
        std::mem::replace(&mut self.configured, true)
    }

    pub async fn record(
        &mut self,
        actor: &Actor,
        change: Change,
        kept: Option<&Kept>,
    ) -> Result<(), Error> {
        let event = Event::Changed { actor: actor.clone(), change };
        self.append(&[&Draft::new(Timestamp::now(), event, kept)]).await
    }

    pub async fn commit(mut self) -> Result<(), Error> {
        patiently(async move {
            let (version, configured, head) = self.began_at;
            assert!(version == self.version || head != self.head, "a change has its receipt");
            if (version, configured) != (self.version, self.configured) {
                let sql = "UPDATE workspaces SET generation = $1, revision = $2, configured = $3 \
                    WHERE id = $4";
                let Version { generation, revision } = &self.version;
                self.sql
                    .run(sql, &[generation, revision, &self.configured, &self.workspace])
                    .await?;
            }
            self.sql.commit().await?;
            self.witness.saw(head, self.head);
            Ok(())
        })
        .await
    }
}
