//! Refusing a schema whose references lead on and on.
//!
//! The validator follows them without a look at the arguments, so no meter would notice its stack
//! running out.

use std::collections::{HashMap, HashSet};

use percent_encoding::percent_decode_str;
use serde_json::Value;

/// Of schemas that lead to one another and bear on the same value.
const CHAIN_MAX: usize = 200;
const REFERRING: [&str; 3] = ["$ref", "$dynamicRef", "$recursiveRef"];

pub(super) fn require_short_chains(root: &Value) -> Result<(), String> {
    let is_draft_4 = root["$schema"].as_str().is_some_and(|draft| draft.contains("draft-04"));
    let mut referring = Vec::new();
    let mut has_own_base = false;
    each_object(root, &mut |one| {
        referring.extend(references(one).next().map(|_| one));
        // `id` is how draft 4 says it, and otherwise a common member of an example.
        let is_named = one["$id"].is_string() || is_draft_4 && one["id"].is_string();
        has_own_base |= is_named && !std::ptr::eq(one, root);
    });
    let mut chains = Chains { root, lengths: HashMap::new() };
    let is_traceable =
        |one: &&Value| references(one).all(|reference| chains.target(reference).is_some());
    let targets = HashSet::<_>::from_iter(referring.iter().flat_map(|one| references(one)));
    let most_links = if has_own_base { referring.len() } else { targets.len() };
    let is_short = most_links <= CHAIN_MAX
        || !has_own_base
            && referring.iter().all(is_traceable)
            && referring.iter().all(|one| chains.length(one, CHAIN_MAX).is_some());
    is_short.then_some(()).ok_or(format!("its references may lead on for over {CHAIN_MAX} steps"))
}

fn each_object<'a>(value: &'a Value, visit: &mut impl FnMut(&'a Value)) {
    match value {
        Value::Array(items) => items.iter().for_each(|item| each_object(item, visit)),
        Value::Object(members) => {
            visit(value);
            members.values().for_each(|member| each_object(member, visit));
        }
        _ => {}
    }
}

fn references(schema: &Value) -> impl Iterator<Item = &str> {
    REFERRING.into_iter().filter_map(|key| schema[key].as_str())
}

struct Chains<'a> {
    root: &'a Value,
    lengths: HashMap<*const Value, usize>,
}

impl<'a> Chains<'a> {
    fn target(&self, reference: &str) -> Option<&'a Value> {
        self.root.pointer(&percent_decode_str(reference.strip_prefix('#')?).decode_utf8_lossy())
    }

    /// `None` if it is longer than `most`.
    fn length(&mut self, schema: &'a Value, most: usize) -> Option<usize> {
        if let Some(&known) = self.lengths.get(&std::ptr::from_ref(schema)) {
            return (known <= most).then_some(known);
        }
        // The validator ends a cycle by itself.
        self.lengths.insert(schema, 0);
        let single = ["if", "then", "else", "not"].into_iter().filter_map(|key| schema.get(key));
        let listed =
            ["allOf", "anyOf", "oneOf"].into_iter().filter_map(|key| schema[key].as_array());
        let referred = references(schema).filter_map(|reference| self.target(reference));
        let mut length = 0;
        for next in Vec::from_iter(referred.chain(single).chain(listed.flatten())) {
            length = length.max(1 + self.length(next, most.checked_sub(1)?)?);
        }
        self.lengths.insert(schema, length);
        Some(length)
    }
}
