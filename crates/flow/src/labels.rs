//! What is said of a tool, and what follows from all that is said.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::path::PathBuf;

use regex::regex;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{Outlet, Route};

/// In a [`Labelling`], what holds for a tool unless its own entry says otherwise.
pub const EVERY_TOOL: &str = "*";

/// By tool.
pub type Labelling = BTreeMap<String, Labels>;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Labels {
    pub untrusted: Option<bool>,
    pub private: Option<bool>,
    pub to: Option<Vec<Outlet>>,
    pub public: Option<bool>,
    pub offline: Option<bool>,
    pub files: Option<Vec<String>>,
}

impl Labels {
    fn or(self, other: &Self) -> Self {
        Self {
            untrusted: self.untrusted.or(other.untrusted),
            private: self.private.or(other.private),
            to: self.to.or_else(|| other.to.clone()),
            public: self.public.or(other.public),
            offline: self.offline.or(other.offline),
            files: self.files.or_else(|| other.files.clone()),
        }
    }

    fn of(tool: &str, labelling: &Labelling) -> Self {
        let said = [tool, EVERY_TOOL].into_iter().filter_map(|name| labelling.get(name));
        said.fold(Self::default(), Self::or)
    }
}

/// All that is said of one connection's tools.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Sheet {
    /// By the file.
    pub own: Labelling,
    /// Of a server that is well known.
    pub usual: Labelling,
    /// The folders that its command is given.
    pub roots: Vec<PathBuf>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Nature {
    pub is_untrusted: bool,
    pub is_private: bool,
    /// Whether anybody has said if outsiders write what it returns.
    pub is_labelled: bool,
    pub exit: Exit,
}

/// How a call of a tool can carry data out.
#[derive(Clone, Debug, PartialEq)]
pub enum Exit {
    None,
    Anywhere,
    By(Box<Route>),
}

impl Default for Nature {
    fn default() -> Self {
        Self { is_untrusted: false, is_private: true, is_labelled: false, exit: Exit::None }
    }
}

/// Whether `path` is among the arguments, or the schema does not say.
fn is_declared(schema: &Value, path: &str) -> bool {
    let schema = schema.get("items").unwrap_or(schema);
    let Some(declared) = schema["properties"].as_object().filter(|all| !all.is_empty()) else {
        return true;
    };
    let is_below = |(first, rest)| declared.get(first).is_some_and(|one| is_declared(one, rest));
    declared.contains_key(path) || path.split_once('.').is_some_and(is_below)
}

/// The paths of the arguments that take a URL.
fn url_arguments(root: &Value) -> BTreeSet<String> {
    const DEPTH_MAX: usize = 8;
    const LOOKS_MAX: usize = 10_000;
    let name = regex!(r"(?:^|[._-])(?i:ur[il]s?|href|links?|endpoint)$|[a-z](?:Ur[il]|UR[IL])s?$");
    let (mut pending, mut found) = (VecDeque::from([(String::new(), root, 0)]), BTreeSet::new());
    for _ in 0..LOOKS_MAX {
        let Some((path, schema, depth)) = pending.pop_front() else { break };
        let is_text = !matches!(schema["type"].as_str(), Some("boolean" | "integer" | "number"));
        let has_format = matches!(schema["format"].as_str(), Some("uri" | "url" | "iri"));
        if !path.is_empty() && (has_format || is_text && name.is_match(&path)) {
            found.insert(path);
        } else if depth < DEPTH_MAX {
            let target = schema["$ref"].as_str().and_then(|to| root.pointer(to.strip_prefix('#')?));
            let parts = ["allOf", "anyOf", "oneOf"].map(|keyword| schema[keyword].as_array());
            let alike =
                parts.into_iter().flatten().flatten().chain(target).chain(schema.get("items"));
            pending.extend(alike.map(|schema| (path.clone(), schema, depth + 1)));
            for (name, schema) in schema["properties"].as_object().into_iter().flatten() {
                let path = if path.is_empty() { name.clone() } else { format!("{path}.{name}") };
                pending.push_back((path, schema, depth + 1));
            }
        }
    }
    found
}

impl Sheet {
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    /// Of the tool with this definition. With it comes an argument that the file's `to` names and
    /// the tool lacks. That may be a slip for one that it has, so its calls reach anywhere.
    pub fn nature_of(&self, definition: &Value, is_write: bool) -> (Nature, Option<String>) {
        let (name, input) =
            (definition["name"].as_str().unwrap_or_default(), &definition["inputSchema"]);
        let own = Labels::of(name, &self.own);
        let paths = own.to.iter().flatten().flat_map(Outlet::paths);
        let stray = paths.map(String::from).find(|path| !is_declared(input, path));
        let labels = own.or(&Labels::of(name, &self.usual));

        let urls = Vec::from_iter(url_arguments(input).into_iter().map(Outlet));
        let exit = match &labels.to {
            _ if stray.is_some() => Exit::Anywhere,
            Some(to) => self.exit_by(to.clone(), false, &labels),
            None if is_write => Exit::Anywhere,
            None if urls.is_empty() => Exit::None,
            None => self.exit_by(urls, true, &labels),
        };
        let is_open = definition["annotations"]["openWorldHint"] == true;
        (Nature::of(labels.untrusted.or(is_open.then_some(true)), &labels, exit), stray)
    }

    /// Of reading its resources or getting its prompts. An outsider may see what is asked of an
    /// untrusted server, and any other may follow a link.
    pub fn nature_of_relay(&self, outlet: &str) -> Nature {
        let labels = Labels::of(EVERY_TOOL, &self.own).or(&Labels::of(EVERY_TOOL, &self.usual));
        let to = (labels.untrusted == Some(true)).then(|| Outlet(outlet.into()));
        let mut exit = self.exit_by(Vec::from_iter(to), true, &labels);
        if let Exit::By(route) = &mut exit {
            (route.has_own_schemes, route.may_name_its_own) = (true, false);
        }
        Nature::of(labels.untrusted, &labels, exit)
    }

    fn exit_by(&self, to: Vec<Outlet>, may_name_nobody: bool, labels: &Labels) -> Exit {
        let route = Route {
            to,
            may_name_nobody,
            files: labels.files.clone().unwrap_or_default(),
            roots: self.roots.clone(),
            is_offline: labels.offline == Some(true),
            has_own_schemes: false,
            may_name_its_own: may_name_nobody,
            is_public: labels.public == Some(true),
        };
        if route.is_closed() { Exit::None } else { Exit::By(route.into()) }
    }
}

impl Nature {
    fn of(untrusted: Option<bool>, labels: &Labels, exit: Exit) -> Self {
        let is_private = labels.private != Some(false);
        Self {
            is_untrusted: untrusted == Some(true),
            is_private,
            is_labelled: untrusted.is_some(),
            exit,
        }
    }

    pub fn route(&self) -> Option<&Route> {
        if let Exit::By(route) = &self.exit { Some(route) } else { None }
    }
}
