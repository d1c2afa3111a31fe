//! A stateless MCP server, and a REST API, that do as little work per request as they can.

use std::io::{Write as _, stdin, stdout};

use anyhow::Result;
use bytes::Bytes;
use http_body_util::{BodyExt as _, Full};
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Method, Request, Response};
use hyper_util::rt::TokioIo;
use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};

use crate::PROTOCOL;

#[derive(Deserialize)]
struct Message<'a> {
    id: Option<&'a RawValue>,
    method: Option<&'a str>,
    params: Option<Params<'a>>,
}

#[derive(Deserialize)]
struct Params<'a> {
    #[serde(borrow)]
    arguments: Option<Arguments<'a>>,
}

#[derive(Deserialize)]
struct Arguments<'a> {
    #[serde(borrow)]
    text: Option<&'a RawValue>,
}

pub async fn over_http(port: u16, tools: usize) -> Result<()> {
    let listing: &str = listing(tools).leak();
    serve(port, move |request| handle(request, listing)).await
}

pub async fn serve<F: Future<Output = Result<Response<Full<Bytes>>>> + Send + 'static>(
    port: u16,
    handle: impl Fn(Request<Incoming>) -> F + Copy + Send + 'static,
) -> Result<()> {
    let listener = tokio::net::TcpListener::bind(("127.0.0.1", port)).await?;
    loop {
        let (stream, _) = listener.accept().await?;
        stream.set_nodelay(true)?;
        let service = service_fn(handle);
        tokio::spawn(http1::Builder::new().serve_connection(TokioIo::new(stream), service));
    }
}

pub fn over_stdio(tools: usize) -> Result<()> {
    let listing = listing(tools);
    for line in stdin().lines() {
        if let Some(reply) = answer(line?.as_bytes(), &listing)? {
            stdout().write_all((reply + "\n").as_bytes())?;
        }
    }
    Ok(())
}

/// The first tool, `echo`, gives its text back. The others are there to be listed.
fn listing(tools: usize) -> String {
    let echo = json!({
        "name": "echo",
        "description": "Returns its text argument.",
        "inputSchema": {
            "type": "object", "required": ["text"], "properties": { "text": { "type": "string" } },
        },
        "annotations": { "readOnlyHint": true },
    });
    json!({ "tools": Vec::from_iter([echo].into_iter().chain((1..tools).map(filler))) }).to_string()
}

fn filler(index: usize) -> Value {
    json!({
        "name": format!("search_records_{index:04}"),
        "description": format!("Search the records of collection {index} by free text. Returns \
            the best matches first, each with its identifier, title, owner and last change."),
        "inputSchema": { "type": "object", "required": ["query"], "properties": {
            "query": { "type": "string", "description": "Words to look for in title and body" },
            "limit": { "type": "integer", "minimum": 1, "maximum": 100, "default": 20 },
            "state": { "type": "string", "enum": ["open", "closed", "all"] },
            "labels": { "type": "array", "items": { "type": "string" },
                "description": "Only records that carry all of these labels" },
        } },
        "annotations": { "readOnlyHint": true },
    })
}

async fn handle(request: Request<Incoming>, listing: &str) -> Result<Response<Full<Bytes>>> {
    let (status, body) = match (request.method(), request.uri().path()) {
        (&Method::POST, "/mcp") => match answer(&request.collect().await?.to_bytes(), listing)? {
            Some(reply) => (200, reply),
            None => (202, String::new()),
        },
        (_, "/mcp") => (405, String::new()),
        (_, "/echo") => {
            let query = request.uri().query().unwrap_or_default();
            (200, json!({ "query": query.replace("%20", " ").replace('+', " ") }).to_string())
        }
        _ => (404, String::new()),
    };
    let head = Response::builder().header("content-type", "application/json");
    Ok(head.status(status).body(body.into())?)
}

pub fn answer(message: &[u8], listing: &str) -> Result<Option<String>> {
    let message: Message = serde_json::from_slice(message)?;
    let (Some(id), Some(method)) = (message.id, message.method) else { return Ok(None) };
    let reply = |rest: &[&str]| {
        [&[r#"{"jsonrpc":"2.0","id":"#, id.get()][..], rest, &["}"]].concat().concat()
    };
    let text = message.params.and_then(|params| params.arguments?.text);
    Ok(Some(match (method, text) {
        ("tools/call", Some(text)) => {
            reply(&[r#","result":{"content":[{"type":"text","text":"#, text.get(), "}]}"])
        }
        ("tools/list", _) => reply(&[r#","result":"#, listing]),
        ("ping", _) => reply(&[r#","result":{}"#]),
        ("initialize", _) => {
            let hello = json!({
                "protocolVersion": PROTOCOL,
                "capabilities": { "tools": {} },
                "serverInfo": { "name": "bench", "version": "1" },
            });
            reply(&[r#","result":"#, &hello.to_string()])
        }
        _ => reply(&[r#","error":{"code":-32601,"message":"Method not found"}"#]),
    }))
}
