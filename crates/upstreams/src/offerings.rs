//! The resources and prompts that a server has.

use std::collections::HashMap;

use indexmap::{IndexMap, IndexSet};
use mcp::client::List;
use parking_lot::Mutex;
use serde_json::Value;
use wildmatch::WildMatch;

const LINKS_KEPT: usize = 1000;

/// What one server has listed, as far as its connection exposes it.
#[derive(Default)]
pub struct Offerings {
    pub lists: arc_swap::ArcSwap<HashMap<List, IndexMap<String, Value>>>,
    /// The latest URIs that its results have linked to, which need not be listed.
    links: Mutex<IndexSet<String>>,
}

/// How surely a URI is a server's, the surest last.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub enum Claimed {
    Linked,
    ByTemplate,
    Listed,
}

impl Offerings {
    pub fn note_links(&self, result: &str) {
        let blocks = result.contains("resource_link").then(|| mcp::Members::of(result)).flatten();
        let blocks = blocks.and_then(|result| result.get::<Vec<mcp::Members>>("content"));
        for uri in blocks.iter().flatten().filter_map(|block| block.get::<String>("uri")) {
            let mut links = self.links.lock();
            links.extend((uri.len() <= mcp::incoming::URI_BYTES_MAX).then_some(uri));
            if links.len() > LINKS_KEPT {
                links.shift_remove_index(0);
            }
        }
    }

    pub fn claim_on(&self, uri: &str) -> Option<Claimed> {
        let lists = self.lists.load();
        let has = |list| lists.get(&list).is_some_and(|entries| entries.contains_key(uri));
        let fits = |template: &String| {
            let fixed = Vec::from_iter(template.split(['{', '}']).step_by(2));
            WildMatch::new(&fixed.join("*")).matches(uri)
        };
        if has(List::Resources) || has(List::Templates) {
            Some(Claimed::Listed)
        } else if lists.get(&List::Templates).is_some_and(|all| all.keys().any(fits)) {
            Some(Claimed::ByTemplate)
        } else {
            self.links.lock().contains(uri).then_some(Claimed::Linked)
        }
    }
}
