//! Results for clients of early revisions, which refuse a whole one for a block they do not know.

use serde_json::json;
use serde_json::value::RawValue;

use crate::Members;

fn text_block(text: &str) -> String {
    json!({ "type": "text", "text": text }).to_string()
}

/// A tool's result as a client of `version` can read it. `None` if it can as it is.
pub fn result(json: &str, version: &str) -> Option<String> {
    let knows_audio = match version {
        "2025-03-26" => true,
        "2024-11-05" => false,
        _ => return None,
    };
    let rewritten = |block: &RawValue| {
        let members = Members::of(block.get())?;
        match &*members.text("type")? {
            "resource_link" => Some(text_block(block.get())),
            "audio" if !knows_audio => {
                let [kind, data] = ["mimeType", "data"].map(|key| members.text(key));
                let file = json!({ "uri": "counterfoil://audio", "mimeType": kind, "blob": data });
                Some(json!({ "type": "resource", "resource": file }).to_string())
            }
            _ => None,
        }
    };
    let members = Members::of(json)?;
    let blocks = members.get::<Vec<&RawValue>>("content")?.into_iter();
    let mut blocks =
        Vec::from_iter(blocks.map(|block| rewritten(block).unwrap_or(block.get().into())));
    if blocks.is_empty() {
        blocks.push(text_block(members.raw("structuredContent")?.get()));
    }
    Some(members.edited(&[("content", Some(&format!("[{}]", blocks.join(","))))]))
}
