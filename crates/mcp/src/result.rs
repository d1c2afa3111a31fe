//! The result of a tool call, held in a form that belongs to neither era.

use std::ops::Range;

use crate::members::push_member;
use crate::revision::HOP_PREFIX;
use crate::{Era, Excerpt, IDENTITY, Members, quote};

#[derive(Clone, Debug)]
pub struct ToolResult {
    /// An object with at least one member, and nothing in it that describes a hop.
    json: String,
    is_error: bool,
    /// Where the value of `structuredContent` lies in `json`.
    structured: Option<Range<usize>>,
    /// Where the members of `_meta` begin in `json`.
    meta: Option<usize>,
}

impl ToolResult {
    /// Reads an upstream's result one level deep.
    pub fn parse(json: &Excerpt) -> Result<Self, &'static str> {
        let members = json.members().ok_or("its result is not an object")?;
        if members.text("resultType").is_some_and(|kind| kind != "complete") {
            return Err("its result is of a kind that is not relayed");
        }
        let is_error = members.get("isError") == Some(true);
        let mut result =
            Self { json: String::with_capacity(json.get().len()), ..Self::empty(is_error) };
        for (key, value) in members.iter() {
            match (key, value) {
                ("resultType" | "ttlMs" | "cacheScope", _) => {}
                // Clients reject a null where a field should have been left out.
                ("content" | "structuredContent" | "isError", "null") => {}
                ("_meta", meta) => result.push_meta(&Members::of(meta).unwrap_or_default()),
                (key, value) => result.push(key, value),
            }
        }
        if members.present("content").is_none() {
            result.push("content", "[]");
        }
        Ok(result.closed())
    }

    /// A failure that the model can read.
    pub fn error(text: &str) -> Self {
        Self::with_text(text, true).closed()
    }

    pub fn plain(text: &str) -> Self {
        Self::with_text(text, false).closed()
    }

    /// Carries `object` both as structure and as text, since clients show one or the other.
    pub fn structured(object: &str, is_error: bool) -> Self {
        let mut result = Self::with_text(object, is_error);
        // Some clients hold even an error's structure to the tool's output schema.
        if !is_error {
            result.push("structuredContent", object);
        }
        result.closed()
    }

    /// One content block of any kind, and an object that describes it.
    pub fn with_block(block: &str, object: &str, is_error: bool) -> Self {
        let mut result = Self::with_content(&format!("[{block}]"), is_error);
        result.push("structuredContent", object);
        result.closed()
    }

    pub fn is_error(&self) -> bool {
        self.is_error
    }

    /// Its text blocks, a line each.
    pub fn text(&self) -> String {
        let members = Members::of(self.json()).unwrap_or_default();
        let blocks = members.get::<Vec<Members>>("content").unwrap_or_default();
        Vec::from_iter(blocks.iter().filter_map(|block| block.get::<String>("text"))).join("\n")
    }

    pub fn json(&self) -> &str {
        &self.json
    }

    /// The result as a client of `era` must get it. The legacy era knows only objects as
    /// structured content, so anything else goes under `result`, as does everything from a tool
    /// whose output schema was `wrapped` that way.
    pub fn for_client(mut self, era: Era, wrapped: bool) -> String {
        match (era, self.structured, self.meta) {
            (Era::Legacy, Some(at), _) if wrapped || !self.json[at.clone()].starts_with('{') => {
                self.json.insert(at.end, '}');
                self.json.insert_str(at.start, r#"{"result":"#);
            }
            (Era::Legacy, ..) => {}
            (Era::Modern, _, meta) => {
                let server = format!(r#""{HOP_PREFIX}serverInfo":{IDENTITY}"#);
                self.json.pop();
                match meta {
                    Some(at) => self.json.insert_str(at, &format!("{server},")),
                    None => self.json.extend([r#","_meta":{"#, &server, "}"]),
                }
                self.json.push_str(r#","resultType":"complete"}"#);
            }
        }
        self.json
    }

    fn empty(is_error: bool) -> Self {
        Self { json: String::new(), is_error, structured: None, meta: None }
    }

    fn with_text(text: &str, is_error: bool) -> Self {
        Self::with_content(&format!(r#"[{{"type":"text","text":{}}}]"#, quote(text)), is_error)
    }

    fn with_content(blocks: &str, is_error: bool) -> Self {
        let mut result = Self::empty(is_error);
        result.push("content", blocks);
        result.push("isError", if is_error { "true" } else { "false" });
        result
    }

    fn push(&mut self, key: &str, value: &str) {
        self.json.push(if self.json.is_empty() { '{' } else { ',' });
        push_member(&mut self.json, key, value);
        let at = self.json.len() - value.len()..self.json.len();
        match key {
            "structuredContent" => self.structured = Some(at),
            "_meta" => self.meta = Some(at.start + 1),
            _ => {}
        }
    }

    fn push_meta(&mut self, meta: &Members<'_>) {
        let onward = meta.only(|key| !key.starts_with(HOP_PREFIX));
        if !onward.is_empty() {
            self.push("_meta", &onward.finish());
        }
    }

    fn closed(mut self) -> Self {
        self.json.push('}');
        self
    }
}
