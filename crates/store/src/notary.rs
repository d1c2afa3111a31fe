//! Signing the chain, but only a chain that extends what was signed before.
//!
//! The last checkpoint is kept in a file as well as in the database, so whoever can write only the
//! database cannot have a rewritten or shortened chain signed.

use std::collections::VecDeque;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use jiff::Timestamp;
use receipts::{Checkpoint, Fault, Line, Link, Problem, PublicKey, Signer, Trailer, Walk};
use tokio::sync::Mutex;

use crate::column::json;
use crate::{Error, Ledger, write_private};

pub struct Notary {
    ledger: Arc<Ledger>,
    signer: Signer,
    file: PathBuf,
    progress: Mutex<Progress>,
}

/// What can be said of one record's place in the chain.
pub enum Soundness {
    /// Every link holds from it to the signed head.
    Signed {
        head: u64,
    },
    /// Every link that was looked at holds.
    Linked {
        through: u64,
    },
    Broken(Fault),
}

struct Progress {
    signed: Link,
    /// Stretches that other processes wrote, to be read before anything after them is signed.
    unread: VecDeque<(Walk, Link)>,
}

impl Notary {
    /// Open this before anything is written through `ledger`.
    pub async fn open(
        ledger: Arc<Ledger>,
        signer: Signer,
        folder: &Path,
    ) -> Result<Arc<Self>, Error> {
        let file = folder.join(format!("{}.json", ledger.workspace));
        let on_disk = match std::fs::read_to_string(&file) {
            Err(error) if error.kind() == ErrorKind::NotFound => None,
            read => Some(read.map_err(|source| Error::File { path: file.clone(), source })?),
        };
        let origin = Link::origin(&ledger.workspace);
        let progress = Mutex::new(Progress { signed: origin, unread: VecDeque::new() });
        let mut notary = Self { ledger, signer, file, progress };

        let signed = match on_disk {
            Some(text) => notary.genuine(&text).ok_or_else(|| {
                Error::Damaged(format!("{} was signed with another key, or", notary.file.display()))
            })?,
            None => notary.stored().await?.unwrap_or(origin),
        };
        notary.progress.get_mut().signed = signed;
        // Read after the checkpoint, which another node may have just moved on.
        let (_, head) = notary.ledger.read_row().await?;
        let mut witness = notary.ledger.witness.lock().await;
        (witness.unbroken, witness.last) = (signed, head);
        drop(witness);
        Ok(Arc::new(notary))
    }

    pub fn public_key(&self) -> PublicKey {
        self.signer.public_key()
    }

    pub fn file(&self) -> &Path {
        &self.file
    }

    /// Why the chain is no longer signed, if it is not.
    pub async fn fault(&self) -> Option<Fault> {
        self.ledger.witness.lock().await.fault.clone()
    }

    /// Signs the last record that this process wrote. On a lone node that reads nothing back.
    pub async fn checkpoint(&self) -> Result<(), Error> {
        let mut progress = self.progress.lock().await;
        let head = {
            let mut witness = self.ledger.witness.lock().await;
            if witness.fault.is_some() {
                return Ok(());
            }
            let head = witness.last;
            let unbroken = std::mem::replace(&mut witness.unbroken, head);
            progress.unread.extend((unbroken != head).then_some((Walk { head: unbroken }, head)));
            head
        };
        while let Some((walk, end)) = progress.unread.front_mut() {
            if let Err(fault) = self.read(walk, *end).await? {
                tracing::error!("the receipt chain is damaged and will not be signed: {fault}");
                self.ledger.witness.lock().await.fault = Some(fault);
                return Ok(());
            }
            progress.unread.pop_front();
        }
        if head != progress.signed {
            self.keep(&self.signer.sign(&self.ledger.workspace, head, Timestamp::now())).await?;
            progress.signed = head;
        }
        Ok(())
    }

    pub async fn export(self: &Arc<Self>, with_kept: bool) -> Result<Export, Error> {
        self.checkpoint().await?;
        let mut anchors = vec![self.progress.lock().await.signed];
        anchors.extend(self.stored().await?);
        // Read last, so that it lies at or past every anchor unless the chain was cut.
        let (_, head) = self.ledger.read_row().await?;
        anchors.push(head);
        Ok(Export {
            notary: Arc::clone(self),
            with_kept,
            sent: Some(0),
            last: head.seq,
            walk: Walk { head: Link::origin(&self.ledger.workspace) },
            anchors,
            fault: None,
        })
    }

    /// Follows the chain from record `seq` towards the signed head, for at most `records`.
    pub async fn vouch(&self, seq: u64, records: u64) -> Result<Soundness, Error> {
        self.checkpoint().await?;
        let signed = self.progress.lock().await.signed;
        let first = self.ledger.page(seq - 1, seq, true).await?.pop();
        let read = first.ok_or(Problem::CutShort(seq)).and_then(|one| Line::read(&one.line.0));
        let mut walk = match (self.fault().await, read) {
            (Some(fault), _) => return Ok(Soundness::Broken(fault)),
            (_, Err(problem)) => return Ok(Soundness::Broken(Fault { seq, problem })),
            (_, Ok(record)) => Walk { head: Link { seq: seq - 1, hash: record.prev } },
        };
        let last = signed.seq.clamp(seq, seq + records);
        let walked = self.walk(&mut walk, last).await?;
        Ok(
            match walked.and_then(|()| {
                walk.arrive(if last == signed.seq {
                    signed
                } else {
                    Link { seq: last, ..walk.head }
                })
            }) {
                Err(fault) => Soundness::Broken(fault),
                Ok(()) if last == signed.seq => Soundness::Signed { head: last },
                Ok(()) => Soundness::Linked { through: last },
            },
        )
    }

    async fn walk(&self, walk: &mut Walk, last: u64) -> Result<Result<(), Fault>, Error> {
        loop {
            let page = self.ledger.page(walk.head.seq, last, false).await?;
            let checked = page.iter().try_for_each(|stored| stored.check(walk));
            if page.is_empty() || checked.is_err() {
                return Ok(checked);
            }
        }
    }

    async fn read(&self, walk: &mut Walk, end: Link) -> Result<Result<(), Fault>, Error> {
        let walked = self.walk(walk, end.seq).await?;
        // Past the end already means that the head lies before the checkpoint.
        let (reached, expected) =
            if walk.head.seq > end.seq { (end, walk.head) } else { (walk.head, end) };
        Ok(walked.and_then(|()| Walk { head: reached }.arrive(expected)))
    }

    async fn keep(&self, checkpoint: &Checkpoint) -> Result<(), Error> {
        let (path, text) = (self.file.clone(), json(checkpoint));
        let written = tokio::task::spawn_blocking(move || write_private(&path, text)).await;
        (written.unwrap_or_else(|panic| Err(panic.into())))
            .map_err(|source| Error::File { path: self.file.clone(), source })?;
        sqlx::query(
            "INSERT INTO checkpoints (workspace, seq, checkpoint) VALUES ($1, $2, $3)
             ON CONFLICT (workspace) DO UPDATE
             SET seq = excluded.seq, checkpoint = excluded.checkpoint
             WHERE checkpoints.seq < excluded.seq",
        )
        .bind(&*self.ledger.workspace)
        .bind(checkpoint.head.seq.cast_signed())
        .bind(json(checkpoint))
        .execute(&self.ledger.store.writes)
        .await?;
        Ok(())
    }

    async fn stored(&self) -> Result<Option<Link>, Error> {
        let query = sqlx::query_scalar("SELECT checkpoint FROM checkpoints WHERE workspace = $1");
        let text: Option<String> =
            query.bind(&*self.ledger.workspace).fetch_optional(&self.ledger.store.reads).await?;
        Ok(text.and_then(|text| self.genuine(&text)))
    }

    fn genuine(&self, text: &str) -> Option<Link> {
        let checkpoint: Checkpoint = serde_json::from_str(text).ok()?;
        let is_ours = checkpoint.workspace == *self.ledger.workspace;
        (is_ours && checkpoint.is_signed_by(self.public_key())).then_some(checkpoint.head)
    }
}

/// The whole chain as JSON Lines, a page at a time. A damaged chain is exported too, as evidence,
/// but its trailer names the damage in place of a signature.
pub struct Export {
    notary: Arc<Notary>,
    with_kept: bool,
    /// The last `seq` handed out; `None` after the trailer.
    sent: Option<u64>,
    last: u64,
    walk: Walk,
    /// Places that the chain is known to pass through.
    anchors: Vec<Link>,
    fault: Option<Fault>,
}

impl Export {
    pub async fn next(&mut self) -> Result<Option<String>, Error> {
        let Some(sent) = self.sent else { return Ok(None) };
        let page = self.notary.ledger.page(sent, self.last, self.with_kept).await?;
        self.sent = page.last().map(|stored| stored.seq);
        if page.is_empty() {
            return Ok(Some(self.trailer().await.to_line() + "\n"));
        }
        let mut text = String::new();
        for stored in &page {
            if self.fault.is_none() {
                let checked = stored.check(&mut self.walk);
                self.fault = checked.and_then(|()| self.pass(|anchor| anchor == stored.seq)).err();
            }
            text.extend([&stored.line.0, "\n"]);
        }
        Ok(Some(text))
    }

    fn pass(&self, is_due: impl Fn(u64) -> bool) -> Result<(), Fault> {
        let mut due = self.anchors.iter().filter(|anchor| is_due(anchor.seq));
        due.try_for_each(|anchor| self.walk.arrive(*anchor))
    }

    async fn trailer(&mut self) -> Trailer {
        let Notary { signer, ledger, .. } = &*self.notary;
        let cut_short = self.pass(|anchor| anchor > self.walk.head.seq).err();
        match self.fault.take().or(cut_short).or(self.notary.fault().await) {
            Some(Fault { seq, problem }) => Trailer::Unsigned { seq, reason: problem.to_string() },
            None => {
                let checkpoint = signer.sign(&ledger.workspace, self.walk.head, Timestamp::now());
                Trailer::Signed { first: 1, checkpoint }
            }
        }
    }
}
