//! How a server has moved from its lock, in a few lines.

use std::collections::{BTreeMap, BTreeSet};

use api::tools::Definitions;
use client::output::brief;
use documents::{Pins, says_nothing};
use mcp::tool::Definition;
use serde_json::Value;

const LINE_CHARS_MAX: usize = 400;

/// Each value that holds no other, by the way to it.
fn leaves(json: &Value, path: &str, all: &mut BTreeMap<String, String>) {
    match json {
        Value::Object(members) if !members.is_empty() => {
            members.iter().for_each(|(key, value)| leaves(value, &format!("{path}.{key}"), all))
        }
        _ => {
            let text = json.as_str().map_or_else(|| json.to_string(), String::from);
            all.insert(path[1..].replace("inputSchema.properties.", "argument "), text);
        }
    }
}

/// Only the words that differ, as in `-"old" +"new"`.
fn changed_words(old: &str, new: &str) -> String {
    let [old, new] = [old, new]
        .map(|text| String::from_iter(text.split_whitespace().flat_map(|word| [word, "\n"])));
    let patch = diffy::DiffOptions::new().set_context_len(0).create_patch(&old, &new);
    let runs = patch.hunks().iter().flat_map(|hunk| {
        let (mut removed, mut added) = (Vec::new(), Vec::new());
        for line in hunk.lines() {
            match line {
                diffy::Line::Delete(word) => removed.push(word.trim_end()),
                diffy::Line::Insert(word) => added.push(word.trim_end()),
                diffy::Line::Context(_) => {}
            }
        }
        let sides =
            [('-', removed), ('+', added)].into_iter().filter(|(_, words)| !words.is_empty());
        sides.map(|(sign, words)| format!("{sign}\"{}\"", words.join(" ")))
    });
    Some(Vec::from_iter(runs).join(" "))
        .filter(|runs| !runs.is_empty())
        .unwrap_or("its spacing".into())
}

/// The words that a model reads, and then only where else it differs.
fn changes(old: &Definition, new: &Definition) -> Vec<String> {
    let [mut before, mut after] = Default::default();
    leaves(old.json(), "", &mut before);
    leaves(new.json(), "", &mut after);
    let places = BTreeSet::from_iter(before.keys().chain(after.keys()));
    let (mut lines, mut others) = (Vec::new(), BTreeSet::new());
    for place in places.into_iter().filter(|place| before.get(*place) != after.get(*place)) {
        match (place.ends_with("description"), before.get(place), after.get(place)) {
            (true, Some(old), Some(new)) => {
                lines.push(format!("{place}: {}", changed_words(old, new)))
            }
            (true, None, Some(new)) => lines.push(format!("{place}: +\"{new}\"")),
            _ => others.extend(place.split('.').next()),
        }
    }
    lines.extend((!others.is_empty()).then(|| format!("in {}", Vec::from_iter(others).join(", "))));
    lines
        .iter()
        .map(|line| format!("    {}", brief(&line.replace('\n', " "), LINE_CHARS_MAX)))
        .collect()
}

fn invisible_in(definition: &Definition) -> Option<String> {
    let mut texts = BTreeMap::new();
    leaves(definition.json(), "", &mut texts);
    let all = String::from_iter(texts.iter().flat_map(|(place, text)| [&**place, text]))
        .replace('\r', "");
    let found = mcp::invisible().find_iter(&all).flat_map(|found| found.as_str().chars());
    let found = Vec::from_iter(
        BTreeSet::from_iter(found).into_iter().map(|c| format!("U+{:04X}", c as u32)),
    );
    (!found.is_empty()).then(|| {
        format!("    it has invisible characters: {}", brief(&found.join(" "), LINE_CHARS_MAX))
    })
}

pub fn between(pins: &Pins, Definitions { spec, tools, .. }: &Definitions) -> Vec<String> {
    let offered = BTreeMap::from_iter(
        tools.iter().filter_map(|tool| Some((&tool.name, (tool, tool.offered.as_ref()?)))),
    );
    let gone = pins
        .tools
        .keys()
        .filter(|name| !offered.contains_key(name))
        .map(|name| format!("{name} is gone"));
    let moved = offered.iter().filter_map(|(name, (tool, now))| {
        let is_write = tool.is_tool() && spec.is_write(now);
        let (head, details) = match pins.tools.get(*name) {
            None if pins.left_out.contains(*name) || says_nothing(now) => return None,
            None if is_write => ("is new, and writes", Vec::new()),
            None if tool.is_tool() => ("is new, and reads", Vec::new()),
            None => ("is new", Vec::new()),
            Some(old) if old == *now => return None,
            Some(old) if is_write && !spec.is_write(old) => {
                ("has become a write", changes(old, now))
            }
            Some(old) if tool.is_tool() && !is_write && spec.is_write(old) => {
                ("has become a read", changes(old, now))
            }
            Some(old) => ("has changed", changes(old, now)),
        };
        let lines = [format!("{name} {head}")].into_iter().chain(details).chain(invisible_in(now));
        Some(Vec::from_iter(lines).join("\n"))
    });
    moved.chain(gone).collect()
}
