//! Being a server: wording the answers, for either era.

use serde_json::json;

use crate::incoming::Offer;
use crate::jsonrpc::{self, RpcError};
use crate::revision::HOP_PREFIX;
use crate::{Era, IDENTITY, MODERN_VERSION, Members, Meta, quote};

/// Without these members some clients silently lose every tool. What we give depends on the token
/// and can be revoked, so it is private and stale at once.
const STAMP: &str = r#""resultType":"complete","ttlMs":0,"cacheScope":"private""#;

pub fn initialized(version: &str, offer: Offer, instructions: &str) -> String {
    let about = about(offer, instructions);
    format!(r#"{{"protocolVersion":"{version}","serverInfo":{IDENTITY},{about}}}"#)
}

pub fn discovered(offer: Offer, instructions: &str) -> String {
    let (about, stamp) = (about(offer, instructions), stamp());
    format!(r#"{{"supportedVersions":["{MODERN_VERSION}"],{about},{stamp}}}"#)
}

/// A result whose one member is the JSON array `items`.
pub fn list(era: Era, member: &str, items: &str) -> String {
    around_list(era, member).join(items)
}

/// What stands before and after the array in such a result.
pub fn around_list(era: Era, member: &str) -> [String; 2] {
    let end = if era == Era::Modern { format!(",{}}}", stamp()) } else { "}".into() };
    [format!(r#"{{"{member}":"#), end]
}

/// An upstream's resource, prompt or completion, with what describes the hop replaced.
pub fn relayed(era: Era, result: &str) -> String {
    let members = Members::of(result).unwrap_or_default();
    let mut meta = Meta::onward(&members.get("_meta").unwrap_or_default());
    let modern = |json| (era == Era::Modern).then_some(json);
    let cached = |json| modern(json).filter(|_| members.raw("contents").is_some());
    modern(IDENTITY).inspect(|us| meta.push(&format!("{HOP_PREFIX}serverInfo"), us));
    members.edited(&[
        ("resultType", modern(r#""complete""#)),
        ("ttlMs", cached("0")),
        ("cacheScope", cached(r#""private""#)),
        ("_meta", meta.finish().as_deref()),
    ])
}

/// The `_meta` of all that is sent on the modern stream that the request `id` has opened.
pub fn subscription_tag(id: &str) -> String {
    format!(r#"{{"{HOP_PREFIX}subscriptionId":{id}}}"#)
}

pub fn unknown_resource(era: Era, uri: &str) -> RpcError {
    let code = if era == Era::Legacy { jsonrpc::UNKNOWN_RESOURCE } else { jsonrpc::INVALID_PARAMS };
    RpcError {
        data: Some(json!({ "uri": uri }).into()),
        ..RpcError::new(code, "Resource not found")
    }
}

fn about(offer: Offer, instructions: &str) -> String {
    let capabilities = match offer {
        Offer::Tools => json!({ "tools": { "listChanged": false } }),
        Offer::Everything => json!({
            "tools": { "listChanged": true },
            "prompts": { "listChanged": true },
            "resources": { "listChanged": true, "subscribe": true },
            "completions": {},
            "logging": {},
        }),
    };
    format!(r#""capabilities":{capabilities},"instructions":{}"#, quote(instructions))
}

fn stamp() -> String {
    format!(r#"{STAMP},"_meta":{{"{HOP_PREFIX}serverInfo":{IDENTITY}}}"#)
}
