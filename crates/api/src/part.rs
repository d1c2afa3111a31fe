//! The places in a request at which an operation has its parts.

use std::collections::VecDeque;
use std::fmt::Display;
use std::str::FromStr;

use bytes::Bytes;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::Description;

/// An operation as HTTP carries it.
#[derive(Default)]
pub struct Wire {
    /// What stands for each placeholder of its path, decoded.
    pub segments: VecDeque<String>,
    pub query: String,
    pub if_match: Option<String>,
    pub body: Bytes,
}

impl Wire {
    /// The path and the query to ask for, from the gateway's root.
    pub fn target(&self, path: &str) -> String {
        let encoded = |text| utf8_percent_encode(text, NON_ALPHANUMERIC).to_string();
        let mut values = self.segments.iter();
        let segments = path.split('/').skip(1).map(|segment| {
            match segment.starts_with('{').then(|| values.next()).flatten() {
                Some(rest) if segment.starts_with("{*") => {
                    Vec::from_iter(rest.split('/').map(encoded)).join("/")
                }
                Some(value) => encoded(value),
                None => segment.into(),
            }
        });
        let path = Vec::from_iter(segments).join("/");
        if self.query.is_empty() { path } else { format!("{path}?{}", self.query) }
    }
}

pub mod path {
    use super::*;

    pub fn read<T: FromStr<Err: Display>>(wire: &mut Wire) -> Result<T, String> {
        let segment = wire.segments.pop_front().unwrap_or_default();
        segment.parse().map_err(|why| format!("`{segment:.128}` in the path: {why}"))
    }

    pub fn write(part: &impl Display, wire: &mut Wire) {
        wire.segments.push_back(part.to_string());
    }

    /// The path itself names them.
    pub fn describe<T>(_: &mut Description) {}
}

pub mod query {
    use super::*;

    pub fn read<T: DeserializeOwned>(wire: &mut Wire) -> Result<T, String> {
        let pairs = url::form_urlencoded::parse(wire.query.as_bytes());
        serde_path_to_error::deserialize(serde_urlencoded::Deserializer::new(pairs))
            .map_err(|why| format!("in the query, {why}"))
    }

    pub fn write(part: &impl Serialize, wire: &mut Wire) {
        wire.query = serde_urlencoded::to_string(part).expect("a query's members are plain");
    }

    pub fn describe<T: JsonSchema>(description: &mut Description) {
        description.add_query::<T>();
    }
}

pub mod body {
    use super::*;

    pub fn read<T: DeserializeOwned>(wire: &mut Wire) -> Result<T, String> {
        serde_json::from_slice(&wire.body).map_err(|why| why.to_string())
    }

    pub fn write(part: &impl Serialize, wire: &mut Wire) {
        wire.body = serde_json::to_vec(part).expect("our types are valid JSON").into();
    }

    pub fn describe<T: JsonSchema>(description: &mut Description) {
        description.add_body::<T>();
    }
}

pub mod if_match {
    use super::*;
    use crate::resources::Precondition;

    pub fn read(wire: &mut Wire) -> Result<Option<Precondition>, String> {
        Ok(wire.if_match.as_deref().map(|header| match header.trim() {
            "*" => Precondition::Anything,
            tag => Precondition::Tag(tag.trim_matches('"').into()),
        }))
    }

    pub fn write(part: &Option<Precondition>, wire: &mut Wire) {
        wire.if_match = match part {
            None | Some(Precondition::Nothing) => None,
            Some(Precondition::Anything) => Some("*".into()),
            Some(Precondition::Tag(tag)) => Some(format!("\"{tag}\"")),
        };
    }

    pub fn describe<T>(description: &mut Description) {
        description.add_header("If-Match");
    }
}

#[cfg(test)]
mod tests {
    use crate::Operation as _;
    use crate::people::{Removal, RemovePerson};
    use crate::resources::DeleteDocument;

    #[test]
    fn a_name_stays_in_its_place_whatever_it_holds() {
        let removal = Removal { take_over: vec!["a&b=c".into(), "d".into()] };
        let wire = RemovePerson { email: "../a?b#c".into(), removal }.write();
        let target = "api/people/%2E%2E%2Fa%3Fb%23c?takeOver=a%26b%3Dc%2Cd";
        assert_eq!(wire.target(RemovePerson::PATH), target);
        assert_eq!(RemovePerson::read(wire).unwrap().removal.take_over, ["a&b=c", "d"]);

        let wire = DeleteDocument { uri: "rules/a b".into(), expected: None }.write();
        assert_eq!(wire.target(DeleteDocument::PATH), "resources/rules/a%20b");
    }
}
