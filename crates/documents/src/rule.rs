//! A rule on the calls of some tools.

use authority::Acl;
use graph::{OneOrMore, one_or_more};
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::Id;
use super::spelling::{Alias, Identified};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
#[schemars(transform = Alias { key: "tools", alias: "tool" })]
#[schemars(transform = Alias { key: "label", alias: "displayName" })]
pub struct Rule {
    #[serde(skip_serializing)]
    id: Option<Id>,
    #[serde(alias = "displayName", skip_serializing_if = "Option::is_none")]
    pub label: Option<String>,
    /// Names, in which `*` stands for anything.
    #[serde(alias = "tool", deserialize_with = "one_or_more")]
    #[schemars(with = "OneOrMore<String>")]
    pub tools: Vec<String>,
    /// Denies unless it holds.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub allow: Option<Condition>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub deny: Option<Condition>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub approval: Option<Condition>,
    /// For the caller, and for whoever approves.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub components: Vec<RuleComponent>,
    pub acl: Acl,
    /// Whether it only has receipts say what it would have done.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub watch: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<String>")]
    pub active_from: Option<Timestamp>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<String>")]
    pub active_to: Option<Timestamp>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "write `true`, or a condition such as `amount > 100`")]
pub enum Condition {
    Fixed(bool),
    Written(String),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct RuleComponent {
    pub component_id: String,
    #[serde(default)]
    pub parameters: Map<String, Value>,
}

impl Identified for Rule {
    fn id(&mut self) -> &mut Option<Id> {
        &mut self.id
    }
}

impl Rule {
    /// What `approval: true` on a tool stands for.
    pub fn approving(tool: String) -> Self {
        Self { tools: vec![tool], approval: Some(Condition::Fixed(true)), ..Self::default() }
    }

    pub fn check(&self) -> Result<(), String> {
        let conditions = [&self.allow, &self.deny, &self.approval];
        if self.tools.is_empty() {
            return Err("a rule names its `tools`; \"*\" is all of them".into());
        }
        if self.components.is_empty() && conditions.iter().all(|one| one.is_none()) {
            return Err("a rule needs `allow`, `deny`, `approval` or `components`".into());
        }
        Ok(())
    }

    pub fn is_active(&self, now: Timestamp) -> bool {
        self.active_from.is_none_or(|from| from <= now) && self.active_to.is_none_or(|to| now < to)
    }
}
