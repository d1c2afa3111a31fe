//! `counterfoil.lock`: the reviewed definitions, in a file that goes through review itself.

use std::collections::{BTreeMap, BTreeSet};

use mcp::tool::Definition;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::{Allow, ConnectionSpec, ListedTool, Wording};

const VERSION: u32 = 1;

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Lock {
    version: u32,
    pub connections: BTreeMap<String, Pins>,
}

/// One connection's part.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Pins {
    pub tools: BTreeMap<String, Definition>,
    /// What its server offered besides, so that what is new can be told.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub left_out: BTreeSet<String>,
}

/// Having none is not worth a line.
pub fn says_nothing(definition: &Definition) -> bool {
    definition.name() == Wording::Instructions.name()
        && Wording::instructions_in(definition).is_none()
}

impl Lock {
    pub fn parse(text: &str) -> Result<Self, String> {
        let lock: Self = serde_json::from_str(text).map_err(|error| error.to_string())?;
        let mut tools = lock.connections.values().flat_map(|pins| &pins.tools);
        match tools.find(|(name, definition)| *name != definition.name()) {
            _ if lock.version != VERSION => Err(format!("its version is not {VERSION}")),
            Some((name, _)) => Err(format!("the definition under `{name}` has another name")),
            None => Ok(lock),
        }
    }

    /// With its keys in order, and an escape for each character that a reviewer would not see.
    pub fn to_text(&self) -> String {
        let mut json = json!({ "version": VERSION, "connections": self.connections });
        json["connections"].sort_all_objects();
        let text = format!("{json:#}\n");
        let escaped = mcp::invisible().replace_all(&text, |found: &regex::Captures| {
            String::from_iter(found[0].encode_utf16().map(|unit| format!("\\u{unit:04x}")))
        });
        escaped.into()
    }
}

impl Pins {
    /// What has been reviewed of `tools`. With `accepts`, so has all that `allow` admits.
    pub fn of(spec: &ConnectionSpec, tools: &[ListedTool], accepts: bool) -> Self {
        let mut pins = Self::default();
        for tool in tools {
            let is_named = matches!(&spec.allow, Allow::Named(names) if names.contains(&tool.name));
            let reviewed = tool.accepted.as_ref().or(tool.pinned.as_ref());
            let chosen = match accepts {
                true => tool.offered.as_ref(),
                false => reviewed.or(tool.offered.as_ref().filter(|_| is_named)),
            };
            match chosen.filter(|_| spec.allow.admits(tool)) {
                Some(definition) if says_nothing(definition) => {}
                Some(definition) => drop(pins.tools.insert(tool.name.clone(), definition.clone())),
                None => pins.left_out.extend(tool.offered.as_ref().map(|_| tool.name.clone())),
            }
        }
        pins
    }

    /// `known` with these pins and no others. A server that has not been asked yet is taken to
    /// offer them, as one that has been restarted is.
    pub(crate) fn impose(&self, known: Option<Vec<ListedTool>>) -> Vec<ListedTool> {
        let is_unasked = known.is_none();
        let mut tools = known.unwrap_or_default();
        let names = BTreeSet::from_iter(tools.iter().map(|tool| tool.name.clone()));
        let absent = self.tools.iter().filter(|(name, _)| !names.contains(*name));
        tools.extend(
            absent.map(|(name, pin)| ListedTool::new(name, is_unasked.then(|| pin.clone()))),
        );
        for tool in &mut tools {
            let pin = self.tools.get(&tool.name);
            // The file has its keys sorted, and a server's own order can matter, as it does in XML.
            let twin =
                [&tool.pinned, &tool.offered].into_iter().flatten().find(|one| Some(*one) == pin);
            tool.pinned = twin.or(pin).cloned();
            tool.accepted.take_if(|accepted| Some(&*accepted) == pin);
        }
        tools.retain(|tool| tool.offered.is_some() || tool.pinned.is_some());
        tools
    }

    pub(crate) fn sorted(&self) -> Value {
        let mut json = json!(self);
        json.sort_all_objects();
        json
    }
}
