//! A call's two receipts, in the gateway's own store, with nothing decided and nothing masked.

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow};
use jiff::Timestamp;
use model::WorkspaceId;
use model::secrets::KEPT_BYTES_MAX;
use receipts::{Actor, Digest, Draft, Event, Kept, Payload, Subject};
use store::{Ledger, Location, Store, Writer};
use uuid::Uuid;
use vault::Key;

const PACKING: Duration = Duration::from_secs(1);

pub struct Recorder {
    writer: Writer,
    generation: i64,
}

pub struct Opening {
    subject: Arc<Subject>,
    called: u64,
    at: Instant,
}

impl Recorder {
    pub async fn start() -> Result<Arc<Self>> {
        let store = Store::open(&Location::Sqlite("store.db".into()), &Key::generate()).await?;
        let ledger = Ledger::open(store, &WorkspaceId::home()).await?;
        let generation = ledger.version().await?.generation;
        let writer = Writer::start(ledger.clone());
        tokio::spawn(async move {
            loop {
                tokio::time::sleep(PACKING).await;
                ledger.pack().await.expect("the store is sound");
            }
        });
        Ok(Arc::new(Self { writer, generation }))
    }

    pub async fn open(&self, request: &[u8]) -> Result<Opening> {
        let subject = Arc::new(Subject {
            call: Uuid::now_v7(),
            parent: None,
            job: None,
            actor: Actor {
                token: Some("tok_0123456789abcdef0123".into()),
                ..Actor::named("bench")
            },
            tool: "up_echo".into(),
            path: Some("mcp/tools/connection/up/echo".into()),
            via: "/mcp".into(),
        });
        // The arguments end the request, and only their start is kept.
        let arguments = &request[memchr::memmem::find(request, b"arguments").unwrap_or(0)..];
        let mut text =
            str::from_utf8(&arguments[..arguments.len().min(KEPT_BYTES_MAX)])?.to_owned();
        if arguments.len() > KEPT_BYTES_MAX {
            text += &Digest::of(arguments).to_string();
        }
        let kept = Kept { salt: Uuid::new_v4().into_bytes(), text: Some(text), aside: None };
        let event = Event::Called {
            subject: subject.clone(),
            definition: Digest::default(),
            approval: None,
            task: None,
            flow: None,
            touched: None,
            watched: Vec::new(),
            arguments: kept.payload(arguments.len()).expect("the text is kept"),
        };
        let draft = Draft::new(Timestamp::now(), event, Some(&kept));
        let called = self.writer.append_if(self.generation, None, draft).await;
        let called = called.map_err(|error| anyhow!("no receipt: {error:?}"))?;
        Ok(Opening { subject, called, at: Instant::now() })
    }

    pub async fn close(&self, Opening { subject, called, at }: Opening, reply: &[u8]) {
        let micros = at.elapsed().as_micros() as u64;
        let result = Payload { bytes: reply.len(), digest: Digest::of(reply) };
        let event = Event::Observed { subject, called, micros, result, screened: None };
        self.writer.append(Draft::new(Timestamp::now(), event, None)).await;
    }
}
