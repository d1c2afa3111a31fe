//! An entry of `known`, and the destinations that it stands for.

use percent_encoding::percent_decode_str;
use regex::regex;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use url::Url;
use wildmatch::WildMatch;

use crate::Destination;
use crate::destination::host_of;

/// Stands for `*` while an entry is parsed as a destination.
const STAR: &str = "any0star";

/// Such as `*@example.com`, `*.example.com`, `https://example.com/team/` or `acme/*`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "String", into = "String")]
#[schemars(with = "String")]
pub struct Known {
    written: String,
    shape: Destination,
}

impl TryFrom<String> for Known {
    type Error = String;

    fn try_from(written: String) -> Result<Self, String> {
        let shape = Destination::of(&written.replace('*', STAR));
        // `*` is for whole labels at the left of a domain, so that nobody can register a match.
        let is_anchored = |domain: &str| {
            let below = domain.strip_prefix(&format!("{STAR}."));
            !below.unwrap_or(domain).contains(STAR)
        };
        let is_sound = match &shape {
            Destination::Mail(address) => address.rsplit('@').next().is_some_and(is_anchored),
            Destination::Web(url) => {
                is_anchored(host_of(url))
                    && !path_of(url).contains(STAR)
                    && (url.domain().is_some() || !regex!(r"^/[0-9]+$").is_match(url.path()))
                    && url.query().is_none()
                    && url.fragment().is_none()
            }
            Destination::Name(name) => name != STAR,
            Destination::Unknown(..) => false,
        };
        match is_sound {
            true => Ok(Self { written, shape }),
            false => Err(format!(
                "`{written:.200}` is no destination; write one such as `*@example.com`, \
                 `*.example.com`, `https://example.com/team/` or `acme/*`"
            )),
        }
    }
}

impl From<Known> for String {
    fn from(known: Known) -> Self {
        known.written
    }
}

/// A prefix may be written with a `*` at its end.
fn path_of(url: &Url) -> &str {
    let path = url.path();
    path.strip_suffix(&format!("/{STAR}")).unwrap_or(path).trim_end_matches('/')
}

fn fits(pattern: &str, text: &str) -> bool {
    WildMatch::new(&pattern.replace(STAR, "*")).matches(text)
}

impl Known {
    pub fn covers(&self, destination: &Destination) -> bool {
        match (&self.shape, destination) {
            (Destination::Mail(pattern), Destination::Mail(address)) => fits(pattern, address),
            (Destination::Name(pattern), Destination::Name(name)) => {
                let [patterns, parts] = [pattern, name].map(|one| Vec::from_iter(one.split('/')));
                patterns.len() == parts.len()
                    && patterns.iter().zip(parts).all(|(pattern, part)| fits(pattern, part))
            }
            (Destination::Web(prefix), Destination::Web(url)) => self.leads_to(prefix, url),
            // An owner with a dot in their name looks like a host.
            (Destination::Web(_), Destination::Name(name)) => {
                let owner = name.split('/').next().unwrap_or_default();
                let written = self.written.to_ascii_lowercase();
                name.contains('/') && [name.clone(), format!("{owner}/*")].contains(&written)
            }
            _ => false,
        }
    }

    /// Also where that is in doubt, as another spelling of a path may lead to the same page.
    pub fn may_cover(&self, destination: &Destination) -> bool {
        let (Destination::Web(prefix), Destination::Web(url)) = (&self.shape, destination) else {
            return self.covers(destination);
        };
        let plain = |path: &str| percent_decode_str(path).decode_utf8_lossy().to_lowercase();
        let (wanted, path) = (plain(path_of(prefix)), plain(url.path()));
        let is_odd = regex!(r"//|\.\.|/\./|[%;\\]").is_match(&path);
        fits(host_of(prefix), host_of(url)) && (is_odd || path.starts_with(&wanted))
    }

    fn leads_to(&self, prefix: &Url, url: &Url) -> bool {
        let is_same_service = match self.written.contains("://") {
            true => prefix.scheme() == url.scheme() && prefix.port() == url.port(),
            false => prefix.port().is_none_or(|port| url.port_or_known_default() == Some(port)),
        };
        let path = path_of(prefix);
        // A server may decode these, and then climb out of the prefix.
        let could_climb = regex!(r"(?i)%2f|%5c|%2e|%25|\.\.").is_match(url.path());
        let is_below = url.path().strip_prefix(path).is_some_and(|rest| {
            (rest.is_empty() || rest.starts_with('/')) && (path.is_empty() || !could_climb)
        });
        is_same_service && is_below && fits(host_of(prefix), host_of(url))
    }
}
