//! A server that is hard on whoever stands in front of it.

use std::io::{Write as _, stderr, stdin, stdout};
use std::sync::LazyLock;
use std::time::Duration;

use anyhow::Result;
use bytes::Bytes;
use clap::Subcommand;
use http_body_util::{BodyExt as _, Full};
use hyper::body::Incoming;
use hyper::{Method, Request, Response};
use serde::Deserialize;
use serde_json::{Map, Value, json};

use crate::subject::{Subject, new_folder};
use crate::upstream::{answer, serve};

const CHAINS: usize = 10;
const LINKS: usize = 20_000;
const FICKLE_TOOLS: usize = 10_000;

#[derive(Subcommand)]
pub enum Manner {
    Http {
        port: u16,
    },
    /// Over stdio. Once it is called, it loops on stderr
    Chatty,
    /// Over stdio. Once it is called, no two of its listings are alike
    Fickle,
}

#[derive(Deserialize)]
struct Message {
    #[serde(default)]
    id: Value,
    #[serde(default)]
    method: String,
    #[serde(default)]
    params: Params,
}

#[derive(Default, Deserialize)]
struct Params {
    name: Option<String>,
    cursor: Option<String>,
}

pub fn start() -> Result<Subject> {
    let own = std::env::current_exe()?;
    let script = format!("exec nice -n10 '{}' unruly http $PORT", own.display());
    Subject::start("unruly", new_folder()?, &script, "")
}

pub async fn run(manner: Manner) -> Result<()> {
    match manner {
        Manner::Http { port } => serve(port, handle).await,
        Manner::Chatty | Manner::Fickle => over_stdio(matches!(manner, Manner::Fickle)),
    }
}

fn tool(name: &str, mut schema: Value) -> Value {
    schema["type"] = "object".into();
    json!({ "name": name, "inputSchema": schema, "annotations": { "readOnlyHint": true } })
}

fn tools() -> Value {
    let fields = Vec::from_iter((0..10).map(|field| format!("field{field}")));
    let wide = Map::from_iter((0..100).map(|key| (format!("property{key}"), json!({}))));
    let password = json!({ "pattern": "(?=.*[0-9])(?=.*[A-Z]).{8,}" });
    json!({ "tools": [
        tool("rows", json!({ "properties": { "rows": { "items": { "required": fields } } } })),
        tool("password", json!({ "properties": { "password": password } })),
        tool("wide", json!({ "properties": wide })),
        tool("large", json!({})),
        tool("streamed", json!({})),
        tool("slow", json!({})),
    ] })
}

fn chain(page: usize) -> Value {
    let link = |to: usize| json!({ "$ref": format!("#/$defs/{to}") });
    let mut links = Map::from_iter((0..LINKS).map(|from| (from.to_string(), link(from + 1))));
    links.insert(LINKS.to_string(), json!({ "type": "string" }));
    let schema = json!({ "properties": { "a": link(0) }, "$defs": links });
    let next = (page + 1 < CHAINS).then(|| (page + 1).to_string());
    json!({ "tools": [tool(&format!("chain{page}"), schema)], "nextCursor": next })
}

fn said(id: &Value, text: &str) -> String {
    let result = format!(r#"{{"content":[{{"type":"text","text":"{text}"}}]}}"#);
    format!(r#"{{"jsonrpc":"2.0","id":{id},"result":{result}}}"#)
}

async fn handle(request: Request<Incoming>) -> Result<Response<Full<Bytes>>> {
    static LARGE: LazyLock<String> = LazyLock::new(|| "a".repeat(4_500_000));
    let head = |kind| Response::builder().header("content-type", kind);
    if request.method() != Method::POST {
        return Ok(Response::builder().status(405).body(Full::default())?);
    }
    let is_tangled = request.uri().path() == "/tangled";
    let body = request.collect().await?.to_bytes();
    let Message { id, method, params } = serde_json::from_slice(&body)?;
    let reply = match params.name.as_deref() {
        Some("streamed") => {
            let event = format!("data: {}\n\n", said(&id, &LARGE));
            return Ok(head("text/event-stream").body(event.into())?);
        }
        Some("large") => Some(said(&id, &LARGE)),
        Some("slow") => {
            tokio::time::sleep(Duration::from_secs(3)).await;
            Some(said(&id, "done"))
        }
        Some(_) => Some(said(&id, "done")),
        None if is_tangled && method == "tools/list" => {
            let page = params.cursor.map_or(Ok(0), |cursor| cursor.parse())?;
            answer(&body, &chain(page).to_string())?
        }
        None => answer(&body, &tools().to_string())?,
    };
    let status = if reply.is_some() { 200 } else { 202 };
    Ok(head("application/json").status(status).body(reply.unwrap_or_default().into())?)
}

fn over_stdio(is_fickle: bool) -> Result<()> {
    let (mut has_begun, mut edition) = (false, 0);
    for line in stdin().lines() {
        let line = line?;
        let Message { id, method, params } = serde_json::from_str(&line)?;
        let is_first_call = params.name.is_some() && !std::mem::replace(&mut has_begun, true);
        if is_first_call && !is_fickle {
            let noise = "a".repeat(99) + "\n";
            std::thread::spawn(move || while stderr().write_all(noise.as_bytes()).is_ok() {});
        }
        let reply = if params.name.is_some() {
            // So that the party which sets it off is not a flood besides.
            std::thread::sleep(Duration::from_millis(50));
            Some(said(&id, "done"))
        } else {
            edition += usize::from(has_begun);
            let others = (0..if is_fickle { FICKLE_TOOLS } else { 0 }).map(|index| {
                let mut tool = tool(&format!("other{index}"), json!({}));
                tool["description"] = format!("Does what it does, in edition {edition}.").into();
                tool
            });
            let tools = Vec::from_iter(others.chain([tool("begin", json!({}))]));
            answer(line.as_bytes(), &json!({ "tools": tools }).to_string())?
        };
        reply.into_iter().try_for_each(|reply| writeln!(stdout(), "{reply}"))?;
        if is_fickle && (is_first_call || has_begun && method == "tools/list") {
            println!(r#"{{"jsonrpc":"2.0","method":"notifications/tools/list_changed"}}"#);
        }
    }
    Ok(())
}
