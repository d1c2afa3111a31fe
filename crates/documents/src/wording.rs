//! What a server tells a model besides its tools. It is listed, pinned and reviewed as they are.

use mcp::tool::Definition;
use serde::Deserialize as _;
use serde_json::{Value, json};

/// A client shows a model little more than this of all servers together.
const INSTRUCTIONS_CHARS_MAX: usize = 8192;

#[derive(Clone, Copy, PartialEq)]
pub enum Wording {
    Instructions,
    /// All of them, as one entry, so that having none is pinned too.
    Prompts,
}

impl Wording {
    /// Among a connection's tools.
    pub fn name(self) -> &'static str {
        match self {
            Self::Instructions => ":instructions",
            Self::Prompts => ":prompts",
        }
    }

    pub fn named(name: &str) -> Option<Self> {
        [Self::Instructions, Self::Prompts].into_iter().find(|one| one.name() == name)
    }

    pub fn of_instructions(text: &str) -> Definition {
        let text = format!("{:.INSTRUCTIONS_CHARS_MAX$}", text.trim());
        Self::Instructions.defined("description", text.into())
    }

    /// Each with its name.
    pub fn of_prompts(prompts: impl Iterator<Item = (String, Value)>) -> Definition {
        Self::Prompts.defined("prompts", prompts.collect())
    }

    fn defined(self, key: &str, value: Value) -> Definition {
        Definition::deserialize(json!({ "name": self.name(), key: value })).expect("it has a name")
    }

    pub fn instructions_in(definition: &Definition) -> Option<&str> {
        definition.json()["description"].as_str().filter(|text| !text.is_empty())
    }

    /// The pinned prompt, if `current` differs from it only in descriptions.
    pub fn prompt_in<'a>(pinned: &'a Definition, name: &str, current: &Value) -> Option<&'a Value> {
        let terms = |prompt: &Value| {
            let arguments = prompt["arguments"].as_array().into_iter().flatten();
            Vec::from_iter(arguments.map(|one| (one["name"].clone(), one["required"] == true)))
        };
        pinned.json()["prompts"].get(name).filter(|pinned| terms(pinned) == terms(current))
    }
}
