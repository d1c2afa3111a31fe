//! Replies that are compressed though nobody asked for it.

use async_compression::tokio::bufread::{BrotliEncoder, GzipEncoder, ZlibEncoder, ZstdEncoder};
use axum::response::{IntoResponse as _, Response};
use futures_util::FutureExt as _;
use tokio::io::{AsyncRead, AsyncReadExt as _};

use crate::harness::*;
use crate::openapi::{document, serve};

fn packed(coding: &str, plain: &[u8]) -> Vec<u8> {
    let mut encoder: Box<dyn AsyncRead + Unpin> = match coding {
        "br" => Box::new(BrotliEncoder::new(plain)),
        "deflate" => Box::new(ZlibEncoder::new(plain)),
        "zstd" => Box::new(ZstdEncoder::new(plain)),
        "UTF-8" => Box::new(plain),
        _ => Box::new(GzipEncoder::new(plain)),
    };
    let mut all = Vec::new();
    encoder.read_to_end(&mut all).now_or_never().unwrap().unwrap();
    all
}

fn sent(coding: &str, kind: &str, body: Vec<u8>) -> Response {
    ([("content-encoding", coding), ("content-type", kind)], body).into_response()
}

#[test]
fn an_apis_reply_is_unpacked_whole_and_within_the_limit() {
    let plain = br#"{"n":1}"#;
    let codings = ["br", "deflate", "gzip", "GZIP", "x-gzip", "zstd", "UTF-8"];
    let mut cases = Vec::from(codings.map(|coding| {
        (
            coding,
            packed(coding, plain),
            Ok(json!({
                "n": 1,
            })),
        )
    }));
    cases.extend([
        ("gzip", [packed("gzip", b"[1,"), packed("gzip", b"2]")].concat(), Ok(json!([1, 2]))),
        ("gzip", Vec::new(), Ok(Value::Null)),
        ("gzip", packed("gzip", &vec![b' '; 2 << 20]), Err("limits.response")),
        ("gzip", packed("gzip", plain)[..20].into(), Err("broke")),
        ("gzip, gzip", packed("gzip", &packed("gzip", plain)), Err("more than once")),
    ]);
    let replies = cases.clone();
    let provider = Provider::start(move |seen| {
        let index: usize = seen.target.rsplit('/').next().unwrap().parse().unwrap();
        sent(replies[index].0, "application/json", replies[index].1.clone())
    });
    let paths = (0..cases.len()).map(|n| {
        (
            format!("/{n}"),
            json!({
                "get": { "operationId": format!("get{n}") },
            }),
        )
    });
    let site = Site::new();
    let gateway = serve(&site, &provider, &document(paths.collect()));
    let agent = gateway.agent("agent");
    for (n, (_, _, expected)) in cases.into_iter().enumerate() {
        let tool = format!("get{n}");
        match expected {
            Ok(data) => assert_eq!(agent.gets(&tool, "{}")["data"], data, "{n}"),
            Err(cause) => assert_has(agent.complains(&tool, "{}"), cause),
        }
    }
}

#[test]
fn a_servers_events_are_unpacked() {
    let server = Provider::start(|seen| {
        let message = crate::older_peers::answer_to(&seen.body);
        sent("gzip", "text/event-stream", packed("gzip", format!("data: {message}\n\n").as_bytes()))
    });
    let site = Site::new();
    let gateway = site.serve(crate::older_peers::at(&server.url));
    assert_eq!(gateway.agent("agent").says("up_echo", "{}"), "heard");
}
