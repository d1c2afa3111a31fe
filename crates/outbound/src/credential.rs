//! The ways of proving who we are to an upstream.

use std::fmt;

use base64::prelude::{BASE64_STANDARD, Engine as _};
use futures_util::future::BoxFuture;
use http::header::{AUTHORIZATION, HeaderName, HeaderValue};
use serde::{Deserialize, Serialize};

use crate::Error;

#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Credential {
    Bearer(String),
    Basic { username: String, password: String },
    Header { name: String, value: String, is_secret: bool },
    Query { name: String, value: String },
}

/// A supply of bearer tokens that expire.
pub trait Tokens: Send + Sync {
    /// One that should work. `rejected` is one that the server has just turned away.
    fn token<'a>(&'a self, rejected: Option<&'a str>) -> BoxFuture<'a, Result<String, Error>>;

    /// A server has answered 403, with this `WWW-Authenticate`.
    fn note_challenge(&self, challenge: &str);
}

impl Credential {
    /// `None` if it goes in the query. Fails with a message that does not repeat the secret.
    pub fn header(&self) -> Result<Option<(HeaderName, HeaderValue)>, String> {
        let (name, value) = match self {
            Self::Query { .. } => return Ok(None),
            Self::Bearer(token) => (AUTHORIZATION, format!("Bearer {token}")),
            Self::Basic { username, password } => {
                (AUTHORIZATION, format!("Basic {}", basic(username, password)))
            }
            Self::Header { name, value, .. } => {
                let invalid = |_| format!("`{name}` is not a header name");
                (name.parse().map_err(invalid)?, value.clone())
            }
        };
        let mut value = HeaderValue::try_from(value).map_err(|_| {
            format!("the `{name}` header cannot hold a line break or control character")
        })?;
        value.set_sensitive(true);
        Ok(Some((name, value)))
    }

    /// Every form in which an upstream might repeat the secret.
    pub fn secrets(&self) -> Vec<String> {
        match self {
            Self::Bearer(value) | Self::Query { value, .. } => vec![value.clone()],
            // Some providers take the key as the user name, with no password.
            Self::Basic { username, password } if password.is_empty() => {
                vec![basic(username, password), username.clone()]
            }
            Self::Basic { username, password } => vec![basic(username, password), password.clone()],
            Self::Header { is_secret: false, .. } => Vec::new(),
            Self::Header { value, .. } => {
                let after_scheme = value.split_once(' ').map(|(_, rest)| rest);
                [Some(value.as_str()), after_scheme].into_iter().flatten().map(Into::into).collect()
            }
        }
    }
}

fn basic(username: &str, password: &str) -> String {
    BASE64_STANDARD.encode(format!("{username}:{password}"))
}

impl fmt::Debug for Credential {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Credential(..)")
    }
}
