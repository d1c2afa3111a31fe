//! A real store in a folder of its own, for the tests of this crate.

use std::sync::Arc;

use jiff::Timestamp;
use model::WorkspaceId;
use receipts::{Actor, Change, Digest, Draft, Event, Line, Payload, Record, Subject};
use uuid::Uuid;
use vault::Key;

use crate::{Ledger, Location, Store};

pub struct Installation {
    pub folder: tempfile::TempDir,
    pub key: Key,
    pub store: Store,
}

impl Installation {
    pub async fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let key = Key::generate();
        let location = Location::Sqlite(folder.path().join("store.db"));
        let store = Store::open(&location, &key).await.unwrap();
        Self { folder, key, store }
    }

    /// Each has seen only what it wrote itself, as a node has.
    pub async fn ledger(&self) -> Arc<Ledger> {
        Ledger::open(self.store.clone(), &WorkspaceId::home()).await.unwrap()
    }
}

pub async fn records(ledger: &Ledger) -> Vec<Record> {
    let (lines, _) = ledger.lines_after(0, false).await.unwrap().unwrap();
    lines.lines().map(|line| Line::read(line).unwrap()).collect()
}

/// A call that is known by its caller's name.
pub fn call(name: &str) -> Draft {
    let subject = Arc::new(Subject {
        call: Uuid::now_v7(),
        parent: None,
        job: None,
        actor: Actor::named(name),
        tool: "pay".into(),
        path: None,
        via: "/mcp".into(),
    });
    let definition = Digest::of("pay");
    let event = Event::Called {
        subject,
        definition,
        approval: None,
        task: None,
        flow: None,
        touched: None,
        watched: Vec::new(),
        arguments: Payload::of("{}"),
    };
    Draft::new(Timestamp::now(), event, None)
}

/// A fact that is known likewise.
pub fn fact(name: &str) -> Draft {
    let change = Change::new("noted", name, serde_json::Value::Null);
    Draft::new(Timestamp::now(), Event::Changed { actor: Actor::named(name), change }, None)
}
