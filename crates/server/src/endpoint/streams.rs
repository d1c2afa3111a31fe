//! Responses that are streams of events, and the two on which a client hears of changes.

use std::convert::Infallible;
use std::sync::Arc;

use axum::response::sse::{Event, KeepAlive, Sse};
use axum::response::{IntoResponse, Response};
use futures_util::future::join_all;
use futures_util::{Stream, StreamExt as _, stream};
use mcp::incoming::Filter;
use mcp::jsonrpc::{notification, success};
use mcp::{answers, quote};
use model::McpEndpoint;
use runtime::{Notice, Session, Watch};
use serde_json::json;
use serde_json::value::RawValue;
use tokio::sync::watch;

use super::sessions::Legacy;

pub fn respond(messages: impl Stream<Item = String> + Send + 'static) -> Response {
    // In valid JSON a raw line break can only be white space.
    let events = messages.map(|json| Event::default().data(json.replace(['\r', '\n'], " ")));
    // Some clients and proxies wait for a first byte before they pass the headers on.
    let events =
        stream::iter([Event::default().comment("")]).chain(events).map(Ok::<_, Infallible>);
    ([("x-accel-buffering", "no")], Sse::new(events).keep_alive(KeepAlive::default()))
        .into_response()
}

/// `held` lives as long as the stream.
fn notices(watch: Watch, tag: Option<String>, held: impl Send) -> impl Stream<Item = String> {
    let notices = stream::unfold((watch, held), async |(mut watch, held)| {
        Some((watch.next().await?, (watch, held)))
    });
    notices.map(move |notice| {
        let (method, uri) = match notice {
            Notice::ListChanged(list) => (format!("notifications/{list}/list_changed"), None),
            Notice::Updated(uri) => ("notifications/resources/updated".into(), Some(quote(&uri))),
        };
        let params = [("uri", uri.as_deref()), ("_meta", tag.as_deref())];
        notification(&method, &<mcp::Members>::default().edited(&params))
    })
}

pub fn of_session(session: Session, route: McpEndpoint, legacy: Arc<Legacy>) -> Response {
    let (watch, ended) = (session.watch(route, legacy.filter.subscribe()), legacy.replace_stream());
    respond(notices(watch, None, legacy).take_until(ended.cancelled_owned()))
}

pub async fn of_request(
    session: Session,
    route: McpEndpoint,
    id: &RawValue,
    mut filter: Filter,
) -> Response {
    filter.resource_subscriptions.retain(|uri| session.can_follow(uri));
    let (tag, fixed) = (answers::subscription_tag(id.get()), watch::Sender::new(filter.clone()));
    let watch = session.clone().watch(route, fixed.subscribe());
    join_all(filter.resource_subscriptions.iter().map(|uri| session.settle(uri))).await;

    let honoured = format!(r#"{{"_meta":{tag},"notifications":{}}}"#, json!(filter));
    let first = notification("notifications/subscriptions/acknowledged", &honoured);
    let last = success(id, &format!(r#"{{"resultType":"complete","_meta":{tag}}}"#));
    respond(
        stream::iter([first]).chain(notices(watch, Some(tag), fixed)).chain(stream::iter([last])),
    )
}
