//! A tool's definition, and what must be done to it before clients may see it.
//!
//! One malformed definition can make a client drop the whole listing, or a model's API refuse the
//! whole conversation. So each is repaired, or refused, by itself.

mod aliases;
mod contract;
mod drift;
mod meter;
mod patterns;
mod references;
mod repair;
mod schema;
#[cfg(test)]
mod tests;

use std::borrow::Cow;
use std::sync::Arc;

pub use aliases::{Aliases, is_parameter_char, spelt_out};
pub use contract::{Contract, Misfit};
pub use drift::Drift;
pub use meter::Effort;
pub use repair::Listing;
pub use schema::each_schema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use crate::arguments::{Arguments, VALUE_BYTES};

/// What every client and model API accepts in a tool's name.
pub fn is_name_char(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_' || c == '-'
}

/// An entry of `tools/list`, as its server sent it. Two are equal whatever their key order.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Map<String, Value>")]
pub struct Definition(Arc<Value>);

impl TryFrom<Map<String, Value>> for Definition {
    type Error = &'static str;

    fn try_from(members: Map<String, Value>) -> Result<Self, Self::Error> {
        const NAME_BYTES_MAX: usize = 512;
        match members.get("name").and_then(Value::as_str) {
            None | Some("") => Err("it has no name"),
            Some(name) if name.len() > NAME_BYTES_MAX => Err("its name is over 512 bytes long"),
            Some(name) if name.contains(char::is_control) => {
                Err("its name has a control character")
            }
            Some(_) => Ok(Self(Arc::new(members.into()))),
        }
    }
}

impl Definition {
    pub fn name(&self) -> &str {
        self.0["name"].as_str().unwrap_or_default()
    }

    pub fn json(&self) -> &Value {
        &self.0
    }

    /// The definition with its keys sorted, for digests and diffs.
    pub fn sorted(&self) -> Value {
        let mut sorted = self.json().clone();
        sorted.sort_all_objects();
        sorted
    }

    /// Passes every string in it through `edit`, apart from its name.
    pub fn edit_texts(&mut self, edit: impl Fn(&str) -> Cow<'_, str>) {
        let members = Arc::make_mut(&mut self.0).as_object_mut().into_iter().flatten();
        let mut pending =
            Vec::from_iter(members.filter(|(key, _)| *key != "name").map(|(_, value)| value));
        while let Some(value) = pending.pop() {
            match value {
                Value::Array(items) => pending.extend(items),
                Value::Object(members) => pending.extend(members.values_mut()),
                Value::String(text) if let Cow::Owned(edited) = edit(text) => *text = edited,
                _ => {}
            }
        }
    }

    pub fn edit_output(&mut self, edit: impl FnOnce(&mut Value)) {
        Arc::make_mut(&mut self.0).get_mut("outputSchema").map(edit);
    }

    /// Roughly what it takes in memory, as a tool of a catalog.
    pub fn bytes(&self) -> usize {
        const TOOL_BYTES: usize = 1024;
        let own = |value: &Value| 2 * VALUE_BYTES + value.as_str().map_or(0, str::len);
        TOOL_BYTES + each_value(self.json()).map(own).sum::<usize>()
    }

    pub fn says_read_only(&self) -> bool {
        self.0["annotations"]["readOnlyHint"] == true
    }
}

fn each_value(root: &Value) -> impl Iterator<Item = &Value> {
    let mut pending = vec![root];
    std::iter::from_fn(move || {
        let value = pending.pop()?;
        pending.extend(value.as_array().into_iter().flatten());
        pending.extend(value.as_object().into_iter().flat_map(Map::values));
        Some(value)
    })
}

/// False also where that cannot be told.
pub fn fits(json: &str, schema: &Value) -> bool {
    let Ok(definition) = serde_json::from_value(json!({ "name": "result", "inputSchema": schema }))
    else {
        return false;
    };
    let (contract, value) = (Contract::of(&definition), Arguments::parse(json, 128));
    contract.and_then(|contract| Ok(contract.check(&value?, Effort::Full).is_ok())) == Ok(true)
}
