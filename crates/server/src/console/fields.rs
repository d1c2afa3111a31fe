//! What a query or a form holds.

use std::fmt;
use std::sync::Arc;

use identity::Proof;
use serde::de::DeserializeOwned;

use crate::problem::Problem;

/// In their order.
#[derive(Clone, Default)]
pub struct Fields(pub Arc<[(String, String)]>);

impl Fields {
    pub fn parse(encoded: &[u8]) -> Self {
        Self(url::form_urlencoded::parse(encoded).into_owned().collect())
    }

    pub fn all(&self, name: &str) -> Vec<String> {
        self.0.iter().filter(|(key, _)| key == name).map(|(_, value)| value.clone()).collect()
    }

    /// Empty if it is absent.
    pub fn get(&self, name: &str) -> &str {
        self.0.iter().rfind(|(key, _)| key == name).map_or("", |(_, value)| value)
    }

    /// Trimmed, and `None` if nothing is left.
    pub fn given(&self, name: &str) -> Option<String> {
        Some(self.get(name).trim()).filter(|value| !value.is_empty()).map(String::from)
    }

    pub fn parsed<T: DeserializeOwned>(&self, name: &str) -> Result<Option<T>, Problem> {
        let parsed = self.given(name).map(|text| serde_json::from_value(text.into()));
        parsed.transpose().map_err(|why| Problem::invalid(format!("{name}: {why}")))
    }

    /// A list that was typed with one item on each line.
    pub fn lines(&self, name: &str) -> Vec<String> {
        let trimmed = self.get(name).lines().map(str::trim);
        trimmed.filter(|line| !line.is_empty()).map(Into::into).collect()
    }

    /// With the password that is in the field `name`.
    pub fn proof(&self, name: &str) -> Proof {
        Proof { password: self.get(name).into(), code: self.get("code").into() }
    }

    pub fn has(&self, name: &str, value: &str) -> bool {
        self.0.iter().any(|(key, given)| key == name && given == value)
    }

    /// With `name` set to `value`, or left out if that is empty.
    pub fn with(&self, name: &str, value: impl ToString) -> Self {
        let mut pairs = self.without(name).0.to_vec();
        pairs.push((name.into(), value.to_string()));
        pairs.retain(|(_, value)| !value.is_empty());
        Self(pairs.into())
    }

    pub fn without(&self, name: &str) -> Self {
        Self(self.0.iter().filter(|(key, _)| key != name).cloned().collect())
    }
}

/// As a query.
impl fmt::Display for Fields {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&serde_urlencoded::to_string(&*self.0).unwrap_or_default())
    }
}
