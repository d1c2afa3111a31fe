//! Which hosts a command may reach.

use std::fmt;
use std::net::IpAddr;

use serde::{Deserialize, Serialize};
use url::Host;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Network {
    #[default]
    All,
    Only(Vec<Peer>),
}

/// A host, or all beneath a domain, on one port or any.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Peer {
    host: Host,
    is_wildcard: bool,
    port: Option<u16>,
}

impl TryFrom<String> for Peer {
    type Error = String;

    fn try_from(written: String) -> Result<Self, String> {
        let fault = || {
            format!(
                "`{written}` is no host; write one as in `api.example.com`, `*.example.org:8443` \
                 or `[::1]:5432`"
            )
        };
        let (name, port) = match written.trim().rsplit_once(':') {
            Some((name, port)) if !port.ends_with(']') => {
                (name, Some(port.parse().map_err(|_| fault())?))
            }
            _ => (written.trim(), None),
        };
        let domain = name.strip_prefix("*.");
        match Host::parse(domain.unwrap_or(name).trim_end_matches('.')) {
            Ok(Host::Domain(name)) if !is_name(&name) => Err(fault()),
            Ok(Host::Ipv4(_) | Host::Ipv6(_)) if domain.is_some() => Err(fault()),
            Ok(host) => Ok(Self { host, is_wildcard: domain.is_some(), port }),
            Err(_) => Err(fault()),
        }
    }
}

impl From<Peer> for String {
    fn from(peer: Peer) -> Self {
        peer.to_string()
    }
}

impl fmt::Display for Peer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", if self.is_wildcard { "*." } else { "" }, self.host)?;
        self.port.map_or(Ok(()), |port| write!(f, ":{port}"))
    }
}

impl fmt::Display for Network {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::All => f.write_str("all"),
            Self::Only(peers) if peers.is_empty() => f.write_str("none"),
            Self::Only(peers) => {
                f.write_str(&Vec::from_iter(peers.iter().map(Peer::to_string)).join(", "))
            }
        }
    }
}

/// Whether `name` holds nothing that a resolver, or a reader, could take for something else.
pub(crate) fn is_name(name: &str) -> bool {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || c == '-' || c == '_';
    name.len() <= 253 && name.split('.').all(|one| !one.is_empty() && one.chars().all(is_plain))
}

impl Peer {
    /// `name` is in lower case, with no dot at its end.
    pub(crate) fn is_called(&self, name: &str) -> bool {
        let Host::Domain(own) = &self.host else { return false };
        let rest = name.strip_suffix(own).filter(|_| is_name(name));
        rest.is_some_and(
            |rest| if self.is_wildcard { rest.ends_with('.') } else { rest.is_empty() },
        )
    }

    pub(crate) fn is_at(&self, address: IpAddr) -> bool {
        match self.host {
            Host::Ipv4(own) => address == own,
            Host::Ipv6(own) => address == own.to_canonical(),
            Host::Domain(_) => false,
        }
    }

    pub(crate) fn takes(&self, port: u16) -> bool {
        self.port.is_none_or(|own| own == port)
    }

    /// If it stands for one name alone.
    pub(crate) fn name(&self) -> Option<&str> {
        match &self.host {
            Host::Domain(name) if !self.is_wildcard => Some(name),
            _ => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn peer(written: &str) -> Result<Peer, String> {
        Peer::try_from(written.to_owned())
    }

    #[test]
    fn a_name_matches_itself_and_a_wildcard_what_is_beneath() {
        let cases = [
            ("API.Example.com.", "api.example.com", true),
            ("api.example.com", "x.api.example.com", false),
            ("example.com", "badexample.com", false),
            ("*.example.com", "a.b.example.com", true),
            ("*.example.com", "example.com", false),
            ("*.example.com", "badexample.com", false),
            ("*.example.com", "evil.test\0.example.com", false),
            ("bücher.example", "xn--bcher-kva.example", true),
        ];
        for (written, name, expected) in cases {
            assert_eq!(peer(written).unwrap().is_called(name), expected, "{written} {name}");
        }
    }

    #[test]
    fn what_is_no_host_is_refused() {
        let odd = ["", "*", "a.*.com", "https://a.com", "a.com/x", "a.com:x", "::1", "*.10.0.0.1"];
        for written in odd.into_iter().chain(["10.0.0.0/8", "a.com:70000"]) {
            assert!(peer(written).is_err(), "{written}");
        }
        for written in ["*.example.org:8443", "[::1]:5432", "[::1]", "10.0.0.1"] {
            assert_eq!(peer(written).unwrap().to_string(), written);
        }
    }
}
