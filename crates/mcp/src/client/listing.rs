//! Reading all pages of what a server lists.

use std::collections::HashSet;

use budget::Share;
use indexmap::IndexMap;
use serde_json::value::RawValue;
use serde_json::{Map, Value};
use tokio::task::coop::consume_budget;

use super::{Client, Error, Outgoing};
use crate::jsonrpc::METHOD_NOT_FOUND;
use crate::tool::Definition;
use crate::{Members, parsed_bytes, quote};

const PAGES_MAX: usize = 1000;
const LISTING_BYTES_MAX: usize = 64 << 20;

#[derive(Default)]
pub struct Tools {
    pub definitions: Vec<Definition>,
    /// What was wrong with the listing, for the operator.
    pub faults: Vec<String>,
}

/// What a server lists besides tools.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum List {
    Prompts,
    Resources,
    Templates,
}

impl List {
    pub const ALL: [Self; 3] = [Self::Prompts, Self::Resources, Self::Templates];

    pub fn method(self) -> &'static str {
        ["prompts/list", "resources/list", "resources/templates/list"][self as usize]
    }

    /// Of the result.
    pub fn member(self) -> &'static str {
        ["prompts", "resources", "resourceTemplates"][self as usize]
    }

    /// The member that tells one entry from another.
    pub fn key(self) -> &'static str {
        ["name", "uri", "uriTemplate"][self as usize]
    }
}

impl Client {
    /// `memory` grows by what they take, here and in [`Self::list`].
    pub async fn list_tools(&self, memory: &mut Share) -> Result<Tools, Error> {
        // A name maps to `None` once it has been listed with two different definitions.
        let (mut by_name, mut faults) = (IndexMap::new(), Vec::new());
        let each = |tool: &RawValue| faults.extend(add(&mut by_name, tool).err());
        match self.pages("tools/list", "tools", memory, each).await {
            Err(error)
                if error.code() == Some(METHOD_NOT_FOUND) && !self.introduction.has("tools") => {}
            Err(error) => return Err(error),
            Ok(true) => {}
            Ok(false) => faults
                .push("its list of tools repeats a cursor, so later pages may be missing".into()),
        }
        Ok(Tools { definitions: by_name.into_values().flatten().collect(), faults })
    }

    /// By their keys. Those that could make a client drop the whole list are left out.
    pub async fn list(
        &self,
        list: List,
        memory: &mut Share,
    ) -> Result<IndexMap<String, Value>, Error> {
        let mut entries = IndexMap::new();
        let each = |entry: &RawValue| {
            let entry = serde_json::from_str(&(self.options().mask)(entry.get()));
            let mut entry: Map<_, _> = entry.unwrap_or_default();
            entry.retain(|_, value| !value.is_null());
            let entry = Value::Object(entry);
            if let (Some(key), true) = (entry[list.key()].as_str(), entry["name"].is_string()) {
                entries.insert(key.to_owned(), entry);
            }
        };
        if !self.introduction.has(list.method().split('/').next().unwrap_or_default()) {
            return Ok(IndexMap::new());
        }
        match self.pages(list.method(), list.member(), memory, each).await {
            Err(error) if error.code() != Some(METHOD_NOT_FOUND) => Err(error),
            _ => Ok(entries),
        }
    }

    /// False if the server went round in a circle.
    async fn pages(
        &self,
        method: &'static str,
        member: &str,
        memory: &mut Share,
        mut each: impl FnMut(&RawValue),
    ) -> Result<bool, Error> {
        let (mut cursor, mut cursors, mut bytes) = (None, HashSet::new(), 0);
        loop {
            let params = Vec::from_iter(cursor.as_deref().map(|cursor| ("cursor", cursor)));
            let result = self.transport.request(Outgoing::plain(self.era, method, &params)).await?;
            let malformed = || Error::BadReply(format!("its list of {member} is malformed"));
            let page = Members::of(result.get()).ok_or_else(malformed)?;
            if !memory.grow(parsed_bytes(result.get().as_bytes())) {
                let limit = "its share of limits.node_memory";
                return Err(Error::BadReply(format!("its list of {member} takes over {limit}")));
            }
            if page.present(member).is_some() {
                for entry in page.get::<Vec<_>>(member).ok_or_else(malformed)? {
                    each(entry);
                    consume_budget().await;
                }
            }

            bytes += result.get().len();
            let Some(next) = page.present("nextCursor") else { return Ok(true) };
            let next: String = serde_json::from_str(next.get()).map_err(|_| malformed())?;
            if cursors.len() == PAGES_MAX || bytes > LISTING_BYTES_MAX {
                return Err(Error::BadReply(format!("its list of {member} does not end")));
            }
            cursor = Some(quote(&next));
            if !cursors.insert(next) {
                return Ok(false);
            }
        }
    }
}

fn add(by_name: &mut IndexMap<String, Option<Definition>>, tool: &RawValue) -> Result<(), String> {
    let definition: Definition = serde_json::from_str(tool.get()).map_err(|error| {
        let name: Option<String> = Members::of(tool.get()).and_then(|tool| tool.get("name"));
        format!("the tool {:.80} is left out: {error}", quote(&name.unwrap_or_default()))
    })?;
    let name = definition.name();
    let slot = by_name.entry(name.into()).or_insert_with(|| Some(definition.clone()));
    match slot.take_if(|first| *first != definition) {
        Some(_) => Err(format!("the tool {} is left out: it has two definitions", quote(name))),
        None => Ok(()),
    }
}
