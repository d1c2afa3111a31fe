//! A limit on how often some tools are called, or on the sum of an argument.

use graph::{OneOrMore, one_or_more};
use jiff::{SignedDuration, Span, SpanRelativeTo};
use rust_decimal::Decimal;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::spelling::Alias;

const LONGEST: SignedDuration = SignedDuration::from_hours(366 * 24);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(transform = Alias { key: "tools", alias: "tool" })]
pub struct Quota {
    #[serde(alias = "tool", deserialize_with = "one_or_more")]
    #[schemars(with = "OneOrMore<String>", default)]
    pub tools: Vec<String>,
    /// What each call counts for. Without it, one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sum: Option<String>,
    #[schemars(with = "String")]
    pub limit: Decimal,
    /// Such as `1m` or `1d`.
    pub every: String,
    /// What is counted apart. With none, all calls share the limit.
    #[serde(default, deserialize_with = "one_or_more")]
    #[schemars(with = "OneOrMore<Per>")]
    pub per: Vec<Per>,
    #[serde(default)]
    pub then: Then,
    /// Whether it only has receipts say what it would have done.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub watch: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Per {
    Token,
    Principal,
    Tool,
    Connection,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Then {
    #[default]
    Deny,
    Approval,
}

impl Quota {
    pub fn period(&self) -> Result<SignedDuration, String> {
        let span = self.every.parse::<Span>().ok();
        let period =
            span.and_then(|span| span.to_duration(SpanRelativeTo::days_are_24_hours()).ok());
        let period =
            period.filter(|period| (SignedDuration::from_secs(1)..=LONGEST).contains(period));
        period.ok_or_else(|| "`every` is from `1s` to `366d`, as in `1m`, `1h` or `30d`".into())
    }

    pub fn counts_like(&self, other: &Self) -> bool {
        let sum =
            |quota: &Self| quota.sum.as_ref().map(|sum| String::from_iter(sum.split_whitespace()));
        sum(self) == sum(other) && self.per == other.per
    }

    pub fn check(&self) -> Result<(), String> {
        if self.tools.is_empty() || self.limit.is_sign_negative() {
            return Err("a quota names its `tools`, and has a `limit` of 0 or more".into());
        }
        self.period().map(drop)
    }
}
