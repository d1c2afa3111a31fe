//! `receipts`.

use std::fs::File;
use std::io::{self, Read, Write as _};
use std::path::{Path, PathBuf};

use anyhow::{Context as _, bail};
use api::history::{
    Bookmark, EraseReceipt, ExportRange, ExportReceipts, FollowReceipts, GetReceiptsKey,
    GetSignedHead, Receipt, SearchReceipts,
};
use api::{JsonLines, Operation};
use clap::{Args, Subcommand};
use jiff::civil::DateTime;
use jiff::tz::TimeZone;
use jiff::{Span, Timestamp, ZonedDateTime};
use model::{ReceiptFilter, WorkspaceId};
use receipts::{
    Checkpoint, Fault, Outcome, Period, Problem, PublicKey, Trailer, Verified, Verifier,
};
use serde_json::json;

use crate::output::{Format, brief, counted, local_time, progress, table};
use crate::remote::Remote;
use crate::{Inputs, Place};

/// Far more than any record, so that a file of something else is refused before it fills memory.
const LINE_BYTES_MAX: u64 = 64 << 20;

#[derive(Subcommand)]
pub enum Receipts {
    /// List calls, the newest last
    List(List),
    /// Write the chain as JSON Lines, ending in a signed trailer
    Export {
        /// From this time on: a date, a time, or a duration back from now such as 2h
        #[arg(long, value_name = "TIME", value_parser = time)]
        since: Option<Timestamp>,
        /// Before this time
        #[arg(long, value_name = "TIME", value_parser = time)]
        until: Option<Timestamp>,
        /// That of the deleted workspace with this id
        #[arg(long, value_name = "ID")]
        deleted: Option<WorkspaceId>,
    },
    /// Write each record as it is made
    Follow {
        /// Begin after this record, and not at the head
        #[arg(long, value_name = "SEQ")]
        after: Option<u64>,
    },
    /// Print the chain's head, signed, for keeping elsewhere
    Head,
    /// Erase the arguments and the result that are kept beside one receipt
    Erase { seq: u64 },
    /// Print the public key that exports are signed with
    Key(Format),
    /// Check an export, or the running gateway's chain
    Verify {
        /// An export, or - for standard input; checking one needs no gateway
        file: Option<PathBuf>,
        /// The public key to trust, or a file that holds it
        #[arg(long, value_parser = public_key)]
        key: Option<PublicKey>,
        /// A file of earlier signed heads, through which the chain must pass
        #[arg(long, value_name = "FILE")]
        heads: Option<PathBuf>,
        #[command(flatten)]
        format: Format,
    },
}

#[derive(Args)]
pub struct List {
    /// Only this principal's
    #[arg(long, value_name = "NAME")]
    caller: Option<String>,
    /// Only this tool's
    #[arg(long)]
    tool: Option<String>,
    /// Only those of the task with this name, trace or id
    #[arg(long)]
    task: Option<String>,
    /// Only those whose record or arguments hold this text
    #[arg(long = "search", value_name = "TEXT")]
    phrase: Option<String>,
    /// Only those that ended so: ok, failed, denied or unknown
    #[arg(long, value_parser = outcome)]
    outcome: Option<Outcome>,
    /// From this time on: a date, a time, or a duration back from now such as 2h
    #[arg(long, value_name = "TIME", value_parser = time)]
    since: Option<Timestamp>,
    /// Before this time
    #[arg(long, value_name = "TIME", value_parser = time)]
    until: Option<Timestamp>,
    /// List administrative changes in place of calls
    #[arg(long)]
    changes: bool,
    /// How many of the newest to show: 50, or all of a task
    #[arg(long)]
    limit: Option<u32>,
    #[command(flatten)]
    format: Format,
}

fn outcome(text: &str) -> Result<Outcome, serde_json::Error> {
    serde_json::from_value(text.to_lowercase().into())
}

/// A time with no offset is local.
pub fn time(text: &str) -> Result<Timestamp, &'static str> {
    let local = || text.parse::<DateTime>().ok()?.to_zoned_datetime(TimeZone::system()).ok();
    let ago = || ZonedDateTime::now().checked_sub(text.parse::<Span>().ok()?.abs()).ok();
    let named = || {
        let days = ["today", "yesterday"].iter().position(|day| text.eq_ignore_ascii_case(day))?;
        ZonedDateTime::now().checked_sub(Span::new().days(days as i64)).ok()?.start_of_day().ok()
    };
    let zoned = || Some(local().or_else(ago).or_else(named)?.timestamp());
    text.parse()
        .ok()
        .or_else(zoned)
        .ok_or("write it as 2031-04-09, 2031-04-09T08:30:00Z, 2h, today or yesterday")
}

fn require_order(since: Option<Timestamp>, until: Option<Timestamp>) -> anyhow::Result<()> {
    anyhow::ensure!(
        since.zip(until).is_none_or(|(since, until)| since < until),
        "no time lies between --since and --until; a date stands for the start of its day"
    );
    Ok(())
}

fn public_key(text: &str) -> Result<PublicKey, &'static str> {
    let of_file = std::fs::read_to_string(text);
    let digits = of_file.as_deref().unwrap_or(text).trim_start_matches('\u{feff}');
    digits.parse().map_err(|_| "this is neither 64 hex digits nor a file that holds them")
}

fn read_heads(path: &Path) -> anyhow::Result<Vec<Checkpoint>> {
    let text = Inputs::default().read(path)?;
    let heads = serde_json::Deserializer::from_str(&text).into_iter().collect::<Result<_, _>>();
    heads.context("--heads names a file of what `receipts head` prints")
}

impl Receipts {
    pub async fn run(self, place: &Place) -> anyhow::Result<()> {
        match self {
            Self::List(list) => list.run(&Remote::find(place)?).await,
            Self::Export { since, until, deleted } => {
                require_order(since, until)?;
                let range = ExportRange { since, until, deleted };
                let mut ending = Ending::default();
                let pass_on = |chunk: &[u8]| to_stdout(ending.see(chunk));
                download(&Remote::find(place)?, ExportReceipts { range }, pass_on).await?;
                match ending.trailer() {
                    Some(Trailer::Signed(_)) => Ok(()),
                    Some(Trailer::Unsigned { seq, reason }) => {
                        bail!("the export is not signed: record {seq}: {reason}")
                    }
                    None => bail!("the export stops before its trailer; export again"),
                }
            }
            Self::Follow { after } => {
                let from = Bookmark { after };
                download(&Remote::find(place)?, FollowReceipts { from }, to_stdout).await?;
                bail!("the gateway has ended the stream; go on with --after and the last `seq`")
            }
            Self::Head => say!("{}", json!(Remote::find(place)?.ask(GetSignedHead {}).await?)),
            Self::Erase { seq } => {
                Remote::find(place)?.ask(EraseReceipt { seq }).await?;
                note!("What was kept beside receipt {seq} is erased.");
                Ok(())
            }
            Self::Key(format) => {
                let key = Remote::find(place)?.ask(GetReceiptsKey {}).await?;
                format.print(&json!({ "key": key }), |_| say!("{key}"))
            }
            Self::Verify { file, key, heads, format } => {
                let heads = heads.map_or(Ok(Vec::new()), |path| read_heads(&path))?;
                match file {
                    Some(file) => report(verify_file(&file, Verifier::new(key, heads)), format),
                    None => report(verify_live(&Remote::find(place)?, key, heads).await, format),
                }
            }
        }
    }
}

impl List {
    async fn run(self, remote: &Remote) -> anyhow::Result<()> {
        let Self { caller, tool, task, phrase, outcome, since, until, changes, limit, format } =
            self;
        require_order(since, until)?;
        let limit =
            limit.unwrap_or(if task.is_some() { u32::MAX } else { ReceiptFilter::LIMIT_DEFAULT });
        let mut filter = ReceiptFilter {
            caller,
            tool,
            task,
            phrase,
            outcome,
            since,
            until,
            changes,
            ..ReceiptFilter::default()
        };
        let mut receipts = Vec::<Receipt>::new();
        // One more than is wanted shows whether there are more.
        while receipts.len() <= limit as usize {
            let wanted = limit.saturating_add(1) - receipts.len() as u32;
            filter.limit = Some(wanted.min(ReceiptFilter::LIMIT_MAX));
            let page = remote.ask(SearchReceipts { filter: filter.clone() }).await?;
            let Some(last) = page.last() else { break };
            filter.before = Some(last.seq);
            receipts.extend(page);
        }
        if receipts.len() > limit as usize {
            receipts.truncate(limit as usize);
            note!("These are the newest {limit}; --limit shows more.");
        }
        receipts.reverse();
        format.print(&*receipts, print)
    }
}

pub fn print(receipts: &[Receipt]) -> anyhow::Result<()> {
    let rows = receipts.iter().map(|receipt| {
        let Receipt { change, outcome, micros, count, cause, arguments, .. } = receipt;
        let target = change.as_ref().map(|change| change.target.clone());
        let detail = receipt.remarks().into_iter().chain(cause.clone().or(arguments.clone()));
        let outcome = outcome.map(|outcome| match count {
            Some(count) => format!("{} ×{count}", outcome.name()),
            None => outcome.name().into(),
        });
        [
            receipt.seq.to_string(),
            local_time(receipt.at),
            match &receipt.actor.subject {
                Some(subject) => format!("{} ({subject})", receipt.actor.principal),
                None => receipt.actor.principal.clone(),
            },
            receipt.tool.clone().or(target).unwrap_or_default(),
            outcome.or(change.as_ref().map(|change| change.action.clone())).unwrap_or_default(),
            micros.map(|micros| format!("{:.1} ms", micros as f64 / 1000.0)).unwrap_or_default(),
            brief(&Vec::from_iter(detail).join("; "), 70),
        ]
    });
    let header = ["SEQ", "LOCAL TIME", "CALLER", "WHAT", "OUTCOME", "TOOK", "DETAIL"];
    table(header, rows, "There are no such receipts.")
}

/// Passes on a stream of JSON Lines.
async fn download(
    remote: &Remote,
    operation: impl Operation<Answer = JsonLines>,
    mut take: impl FnMut(&[u8]) -> anyhow::Result<()>,
) -> anyhow::Result<()> {
    let (head, mut body) = remote.ask_for_stream(operation).await?.into_parts();
    let records = head.headers.get(JsonLines::RECORDS_HEADER);
    let bar = match records.and_then(|count| count.to_str().ok()?.parse().ok()) {
        Some(records) => progress(Some(records), "{wide_bar} {human_pos}/{human_len} records"),
        None => indicatif::ProgressBar::hidden(),
    };
    while let Some(chunk) = body.chunk().await? {
        take(&chunk)?;
        bar.inc(memchr::memchr_iter(b'\n', &chunk).count() as u64);
    }
    bar.finish_and_clear();
    Ok(())
}

/// The last bytes of an export.
#[derive(Default)]
struct Ending(Vec<u8>);

impl Ending {
    /// More than any trailer.
    const BYTES: usize = 8192;

    fn see<'a>(&mut self, chunk: &'a [u8]) -> &'a [u8] {
        self.0.extend(&chunk[chunk.len().saturating_sub(Self::BYTES)..]);
        self.0.drain(..self.0.len().saturating_sub(Self::BYTES));
        chunk
    }

    fn trailer(&self) -> Option<Trailer> {
        serde_json::from_slice(self.0.trim_ascii_end().rsplit(|byte| *byte == b'\n').next()?).ok()
    }
}

fn to_stdout(chunk: &[u8]) -> anyhow::Result<()> {
    Ok(io::stdout().write_all(chunk)?)
}

/// The gateway is not taken at its word: its export is checked here.
pub async fn verify_live(
    remote: &Remote,
    key: Option<PublicKey>,
    heads: Vec<Checkpoint>,
) -> anyhow::Result<Verified> {
    let key = match key {
        Some(key) => key,
        None => remote.ask(GetReceiptsKey {}).await?,
    };
    let mut feeder = Feeder::new(Verifier::new(Some(key), heads));
    let (mut ending, mut fed) = (Ending::default(), Ok(()));
    download(remote, ExportReceipts { range: ExportRange::default() }, |chunk| {
        ending.see(chunk);
        if fed.is_ok() {
            fed = feeder.take(chunk);
        }
        Ok(())
    })
    .await?;
    // The gateway may know why that record is missing.
    match (fed.and_then(|()| feeder.finish()), ending.trailer()) {
        (Err(own), Some(Trailer::Unsigned { seq, reason })) if own.seq == seq => {
            Err(Fault { seq, problem: Problem::Unsigned(reason) }.into())
        }
        (verdict, _) => Ok(verdict?),
    }
}

fn verify_file(path: &Path, verifier: Verifier) -> anyhow::Result<Verified> {
    if path == Path::new("-") {
        return Feeder::new(verifier).read(io::stdin().lock());
    }
    let file = File::open(path).with_context(|| format!("cannot read {}", path.display()))?;
    let bar = progress(Some(file.metadata()?.len()), "{wide_bar} {bytes}/{total_bytes}");
    let verified = Feeder::new(verifier).read(bar.wrap_read(file));
    bar.finish_and_clear();
    verified
}

/// Gives a verifier enough whole lines at a time to keep every core busy.
struct Feeder {
    verifier: Verifier,
    pending: Vec<u8>,
}

impl Feeder {
    const BYTES: usize = 4 << 20;

    fn new(verifier: Verifier) -> Self {
        Self { verifier, pending: Vec::new() }
    }

    fn take(&mut self, chunk: &[u8]) -> Result<(), Fault> {
        self.pending.extend_from_slice(chunk);
        let ends_a_line = || chunk.iter().rposition(|byte| *byte == b'\n');
        let whole = match self.pending.len() {
            all @ Self::BYTES.. if let Some(end) = ends_a_line() => all - chunk.len() + end,
            all if all as u64 > LINE_BYTES_MAX => all,
            _ => return Ok(()),
        };
        self.pass_on(whole)
    }

    fn pass_on(&mut self, bytes: usize) -> Result<(), Fault> {
        let part = self.pending.drain(..bytes);
        // The lossy way is much the slower, also where nothing is lost.
        let text = str::from_utf8(part.as_slice())
            .map_or_else(|_| String::from_utf8_lossy(part.as_slice()), Into::into);
        self.verifier.lines(&text)
    }

    fn finish(mut self) -> Result<Verified, Fault> {
        self.pass_on(self.pending.len())?;
        self.verifier.finish()
    }

    fn read(mut self, mut source: impl Read) -> anyhow::Result<Verified> {
        let mut chunk = vec![0; 256 << 10];
        while let read @ 1.. = source.read(&mut chunk)? {
            self.take(&chunk[..read])?;
        }
        Ok(self.finish()?)
    }
}

pub fn report(verified: anyhow::Result<Verified>, format: Format) -> anyhow::Result<()> {
    let verified = match verified.map_err(anyhow::Error::downcast::<Fault>) {
        Ok(verified) => verified,
        Err(Err(other)) => return Err(other),
        Err(Ok(fault)) => {
            let failure =
                json!({ "ok": false, "at": fault.seq, "reason": fault.problem.to_string() });
            format.print(&failure, |_| Ok(()))?;
            bail!("the chain does not verify: {fault}");
        }
    };
    let Verified { first, head, key, authenticated, tally, .. } = &verified;
    let mut data = json!(verified);
    (data["ok"], data["count"]) = (true.into(), (head.seq + 1 - first).into());
    format.print(&data, |_| {
        let verdict = if *authenticated { "verified" } else { "consistent, not authenticated" };
        let parts = [(tally.calls, "call"), (tally.denials, "denial"), (tally.changes, "change")];
        let parts = parts.map(|(count, noun)| counted(count, noun)).join(", ");
        let from = if *first > 1 { format!(" from record {first} on") } else { String::new() };
        let records = counted(head.seq + 1 - first, "record");
        match verified.none {
            Some(Period { since, until }) => {
                say!("{verdict}: no records from {since} until {until}, signed by {key}")?
            }
            None => say!("{verdict}: {records}{from} ({parts}), signed by {key}")?,
        }
        let open = tally.calls.saturating_sub(tally.outcomes);
        if open > 0 {
            say!("outcome unknown: {}, under way or cut off by a crash", counted(open, "call"))?;
        }
        if tally.gaps > 0 {
            say!(
                "records were lost, and it went on without them: {}",
                counted(tally.gaps, "time")
            )?;
        }
        if !authenticated {
            note!(
                "Anyone can sign a file. To learn who did, pass --key with what `counterfoil \
                 receipts key` prints."
            );
        }
        Ok(())
    })
}
