//! Finding a call's destinations in its arguments.

use std::collections::{BTreeSet, HashSet};
use std::path::{Component, Path, PathBuf};

use filtrera::fold_case;
use regex::regex;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{Destination, links};

/// The outlet of a forge's tools.
pub const REPOSITORY: &str = "{owner}/{repo}";
const DESTINATIONS_MAX: usize = 200;

/// An argument such as `cc` or `message.to`, or several in a text such as `{owner}/{repo}`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(with = "String")]
pub struct Outlet(pub(crate) String);

impl TryFrom<String> for Outlet {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        match regex!(r"^[^{}]+$|^[^{}]*(?:\{[^{}]+\}[^{}]*)+$").is_match(&text) {
            true => Ok(Self(text)),
            false => Err(format!("`{text}` is not an argument's name, or like `{REPOSITORY}`")),
        }
    }
}

impl Outlet {
    pub fn is_repository(&self) -> bool {
        self.0 == REPOSITORY
    }

    /// Text and the paths of arguments in turn.
    fn pieces(&self) -> Vec<&str> {
        match self.0.contains('{') {
            true => self.0.split(['{', '}']).collect(),
            false => vec!["", &self.0, ""],
        }
    }

    pub(crate) fn paths(&self) -> impl Iterator<Item = &str> {
        self.pieces().into_iter().skip(1).step_by(2)
    }
}

/// How the calls of a tool say whom they reach.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Route {
    pub to: Vec<Outlet>,
    /// Whether a call that names nobody reaches nobody.
    pub may_name_nobody: bool,
    /// The arguments that name files which it writes, and the folders that hold those.
    pub files: Vec<String>,
    pub roots: Vec<PathBuf>,
    pub is_offline: bool,
    /// Whether links in other schemes than the web's name things of the server itself.
    pub has_own_schemes: bool,
    /// Likewise for what `to` names, where that is only inferred.
    pub may_name_its_own: bool,
    /// Whether everyone may be able to read its destinations.
    pub is_public: bool,
}

/// All that lies at `path`, in any letter case, as some servers read names so.
fn values_at<'a>(value: &'a Value, path: &str, found: &mut Vec<&'a Value>) {
    match value {
        Value::Array(items) => items.iter().for_each(|item| values_at(item, path, found)),
        Value::Object(members) => {
            for (key, value) in members {
                let key = String::from_iter(fold_case(key));
                match path.strip_prefix(&*key) {
                    _ if path.is_empty() => values_at(value, "", found),
                    Some(rest) if rest.is_empty() || rest.starts_with('.') => {
                        values_at(value, rest.trim_start_matches('.'), found)
                    }
                    _ => {}
                }
            }
        }
        Value::Null => {}
        // One that stands where an object was expected may well name somebody too.
        leaf => found.extend((leaf != "").then_some(leaf)),
    }
}

fn leaves<'a>(arguments: &'a Value, path: &str) -> Vec<&'a Value> {
    let mut found = Vec::new();
    values_at(arguments, &String::from_iter(fold_case(path)), &mut found);
    found
}

fn text_of(leaf: &Value) -> String {
    leaf.as_str().map_or_else(|| leaf.to_string(), String::from)
}

/// Each part must be one plain word, or it could stand for the parts after it too.
fn compound(outlet: &Outlet, arguments: &Value) -> Option<Destination> {
    let (mut text, mut is_sound, mut is_given) = (String::new(), true, false);
    for (index, piece) in outlet.pieces().into_iter().enumerate() {
        let parts = if index % 2 == 0 {
            vec![piece.into()]
        } else {
            let parts = Vec::from_iter(leaves(arguments, piece).into_iter().map(text_of));
            is_given |= !parts.is_empty();
            is_sound &= matches!(&parts[..], [one] if regex!(r"^\.?[\w-][\w.-]*$").is_match(one));
            parts
        };
        text.extend(parts);
    }
    let unsound = || Destination::unknown(&text, "its parts are not one plain name each");
    // Only the outlet's own text can make an address of it.
    let is_address =
        outlet.pieces().into_iter().step_by(2).any(|own| own.contains(['.', ':', '@']));
    is_given.then(|| match (is_sound, is_address) {
        (false, _) => unsound(),
        (true, true) => Destination::of(&text),
        (true, false) => Destination::Name(text.to_ascii_lowercase()),
    })
}

impl Route {
    /// Whether no call of it can reach anybody.
    pub fn is_closed(&self) -> bool {
        self.to.is_empty() && self.files.is_empty() && self.is_offline
    }

    /// Those that the call names, and those of the links in its other arguments. `None` if it
    /// should name one and does not.
    pub fn destinations(&self, arguments: &Value) -> Option<[BTreeSet<Destination>; 2]> {
        let [mut named, mut linked] = [(); 2].map(|()| Collected::default());
        let mut used = HashSet::new();
        for outlet in &self.to {
            let values = Vec::from_iter(outlet.paths().flat_map(|path| leaves(arguments, path)));
            used.extend(values.iter().map(|leaf| std::ptr::from_ref(*leaf)));
            if outlet.0.contains('{') {
                compound(outlet, arguments).into_iter().for_each(|one| named.add(one));
            } else {
                let all = values.into_iter().flat_map(|leaf| Destination::all_in(&text_of(leaf)));
                all.for_each(|one| named.add(one));
            }
        }
        if named.0.is_empty() && !self.to.is_empty() && !self.may_name_nobody {
            return None;
        }
        for destination in &named.0 {
            // A known host may pass the request on to a link in its query.
            let Destination::Web(url) = destination else { continue };
            let onward = url.query_pairs().map(|(_, value)| value).filter(|one| one.contains("//"));
            onward.for_each(|value| links::each_in(&value, &mut |link| linked.add(link)));
        }
        let paths = self.files.iter().flat_map(|path| leaves(arguments, path)).map(text_of);
        for path in paths.filter(|path| self.gives_orders(path)) {
            linked.add(Destination::unknown(&path, "programs or agents take orders from it"));
        }
        let mut pending = Vec::from_iter((!self.is_offline).then_some(arguments));
        while let Some(value) = pending.pop() {
            let mut scan = |text: &str| links::each_in(text, &mut |link| linked.add(link));
            match value {
                Value::Array(items) => pending.extend(items),
                Value::Object(members) => {
                    members.keys().filter(|key| key.contains("//")).for_each(|key| scan(key));
                    // A map of recipients has them as its keys.
                    let addresses =
                        members.keys().filter(|key| key.find('@').is_some_and(|at| at > 0));
                    let addresses = addresses.filter(|key| !key.contains("@odata."));
                    addresses.for_each(|key| linked.add(Destination::of(key)));
                    pending.extend(members.values());
                }
                Value::String(text) if !used.contains(&std::ptr::from_ref(value)) => scan(text),
                _ => {}
            }
        }
        let is_own = |link: &Destination| {
            matches!(link, Destination::Unknown(text, _) if regex!(r"^[\w+.-]+://").is_match(text)
                && !regex!(r"(?i)^(?:https?|wss?|ftp):").is_match(text))
        };
        linked.0.retain(|link| !(self.has_own_schemes && is_own(link)));
        named.0.retain(|link| !(self.may_name_its_own && is_own(link)));
        Some([named.0, linked.0])
    }

    /// A dotfile, or one that agents read as their instructions.
    fn gives_orders(&self, path: &str) -> bool {
        let mut plain = PathBuf::new();
        for part in Path::new(&path.replace('\\', "/")).components() {
            match part {
                Component::ParentDir if plain.pop() => {}
                Component::CurDir => {}
                part => plain.push(part),
            }
        }
        // What lies above a served folder is its operator's choice, and not the caller's.
        let root = self.roots.iter().find(|root| plain.starts_with(root));
        let own = root.and_then(|root| plain.strip_prefix(root.parent()?).ok()).unwrap_or(&plain);
        let telling = regex!(
            r"(?ix) (?:^|/)\. | \.(?:mdc|instructions\.md|prompt\.md)$
            | (?:^|/)(?:mcp|mcp_config|opencode|claude_desktop_config)\.jsonc?$
            | (?:^|/)(?:agents?|claude|gemini|qwen|warp|skill|conventions|copilot-instructions)
              (?:\.local|\.override)?\.md$"
        );
        telling.is_match(&own.to_string_lossy())
    }
}

#[derive(Default)]
struct Collected(BTreeSet<Destination>);

impl Collected {
    fn add(&mut self, destination: Destination) {
        self.0.insert(match self.0.len() < DESTINATIONS_MAX {
            true => destination,
            false => Destination::too_many(),
        });
    }
}
