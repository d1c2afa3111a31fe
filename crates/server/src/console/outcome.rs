//! A tool's result, as a person sees it.

use askama::Template;
use mcp::{Era, Members};
use runtime::Reply;
use serde_json::Value;

use super::words;

#[derive(Template)]
#[template(path = "console/outcome.html")]
pub struct Outcome {
    is_error: bool,
    blocks: Vec<Block>,
    /// Unless a text says the same.
    structure: Option<String>,
    /// Where the gateway itself sends the caller, to approve or to link an account.
    links: Vec<String>,
}

impl askama::filters::HtmlSafe for Outcome {}

enum Block {
    Text(String),
    /// These three are `data:` URLs.
    Image(String),
    Audio(String),
    File {
        name: String,
        url: String,
    },
}

fn block(json: &str) -> Option<Block> {
    let outer = Members::of(json)?;
    let members = outer.get::<Members>("resource").unwrap_or(outer);
    if let Some(text) = members.get("text") {
        return Some(Block::Text(text));
    }
    let data: String = members.get("data").or_else(|| members.get("blob"))?;
    let media_type: String = members.get("mimeType").unwrap_or_default();
    Some(match media_type.split_once('/') {
        Some(("image", _)) => Block::Image(format!("data:{media_type};base64,{data}")),
        Some(("audio", _)) => Block::Audio(format!("data:{media_type};base64,{data}")),
        // Whatever it claims to be, a browser is only to save it.
        _ => Block::File {
            name: members.get("uri").unwrap_or(media_type),
            url: format!("data:application/octet-stream;base64,{data}"),
        },
    })
}

impl From<Reply> for Outcome {
    fn from(reply: Reply) -> Self {
        let own = match &reply {
            Reply::Failed(failure) if failure.is_own => &*failure.cause,
            _ => "",
        };
        let words = own.split_whitespace().map(|word| word.trim_end_matches(['.', ',', ';']));
        let links = words
            .filter(|word| word.starts_with("http") && word.contains("/console/"))
            .map(Into::into)
            .collect();
        let (is_error, result) = (reply.is_error(), reply.into_mcp(Era::Legacy));
        let members = Members::of(&result).unwrap_or_default();
        let content: Vec<&serde_json::value::RawValue> = members.get("content").unwrap_or_default();
        let blocks = Vec::from_iter(
            content
                .iter()
                .map(|one| block(one.get()).unwrap_or_else(|| Block::Text(one.get().into()))),
        );
        let parsed = |json: &str| serde_json::from_str::<Value>(json).ok();
        let structure = members.raw("structuredContent").map(|json| json.get()).filter(|json| {
            let whole = parsed(json);
            !blocks.iter().any(|block| matches!(block, Block::Text(text) if parsed(text) == whole))
        });
        Self { is_error, structure: structure.map(Into::into), blocks, links }
    }
}
