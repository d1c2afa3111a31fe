//! `mcp serve`: one JSON-RPC message per line, to and from `/mcp`.

mod relay;

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use client::Place;
use client::output::verbatim;
use mcp::Members;
use mcp::jsonrpc::{self, Message};
use relay::{Bridge, Request};
use serde_json::value::RawValue;
use tokio::io::{AsyncBufReadExt as _, BufReader};
use tokio::task::{AbortHandle, JoinSet};

const LISTEN: &str = "subscriptions/listen";

pub async fn run(profile: Option<PathBuf>, place: Place) -> anyhow::Result<()> {
    // An upgrade may replace it before a gateway has to be started.
    super::binary::own_path()?;
    let bridge = Arc::new(Bridge::new(profile, place)?);
    let mut lines = BufReader::new(tokio::io::stdin()).split(b'\n');
    // The first are waited for at the end. The others would never end.
    let (mut tasks, mut streams) = (JoinSet::new(), JoinSet::new());
    let mut open = HashMap::<String, AbortHandle>::new();

    while let Some(bytes) = lines.next_segment().await? {
        while tasks.try_join_next().or_else(|| streams.try_join_next()).is_some() {}
        open.retain(|_, task| !task.is_finished());
        let (bridge, line) = (bridge.clone(), String::from_utf8_lossy(&bytes).into_owned());
        match Message::parse(&bytes) {
            Ok(Message::Request { id, method, .. }) => {
                let set = if method == LISTEN { &mut streams } else { &mut tasks };
                let request = Request { id: id.to_owned(), method, line };
                open.insert(id.get().into(), set.spawn(bridge.answer(request)));
            }
            Ok(Message::Notification { method, .. }) if method == "notifications/initialized" => {
                streams.spawn(bridge.listen());
            }
            // A modern request is cancelled by hanging up, and a legacy one in words.
            Ok(Message::Notification { method, params }) if method == "notifications/cancelled" => {
                let params = Members::of(params.map_or("", RawValue::get)).unwrap_or_default();
                let task = params.raw("requestId").and_then(|id| open.remove(id.get()));
                tasks.spawn(async move {
                    bridge.tell(line).await;
                    task.inspect(|task| task.abort());
                });
            }
            Ok(_) => drop(tasks.spawn(async move { bridge.tell(line).await })),
            Err(_) if bytes.trim_ascii().is_empty() => {}
            Err(error) => verbatim(&jsonrpc::failure(None, &error))?,
        }
    }
    while tasks.join_next().await.is_some() {}
    Ok(())
}
