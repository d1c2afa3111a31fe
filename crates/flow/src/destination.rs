//! Whom a call reaches, read from what its caller wrote.

use std::fmt;

use regex::regex;
use url::Url;

const SHOWN_CHARS_MAX: usize = 200;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Destination {
    /// In lower case.
    Mail(String),
    Web(Url),
    /// Of an account, a channel or a repository. In lower case.
    Name(String),
    /// It is never known, for this reason.
    Unknown(String, &'static str),
}

impl Destination {
    pub(crate) const BYTES_MAX: usize = 8192;

    pub(crate) fn unknown(text: &str, why: &'static str) -> Self {
        Self::Unknown(format!("{text:.SHOWN_CHARS_MAX$}"), why)
    }

    /// Stands for those past a limit.
    pub(crate) fn too_many() -> Self {
        Self::unknown("and more", "there are too many to look at")
    }

    fn unreadable(text: &str) -> Self {
        Self::unknown(text, "it cannot be read as one destination")
    }

    /// Mail addresses can come as a list in one text.
    pub fn all_in(text: &str) -> Vec<Self> {
        let is_list = text.contains('@') && !text.contains('/') && text.len() <= Self::BYTES_MAX;
        let listed = regex!(r#"(?:"[^"]*"|[^,;])+"#).find_iter(text).map(|one| one.as_str());
        let listed = listed.filter(|one| is_list && !one.trim().is_empty());
        match listed.map(mail).collect::<Option<Vec<_>>>() {
            Some(all) if !all.is_empty() => all,
            _ => vec![Self::of(text)],
        }
    }

    pub fn of(text: &str) -> Self {
        let text = text.trim_matches(' ');
        let is_web = text.contains("://")
            || regex!(r"^(?:[\w-]+\.)+[\w-]+\.?(?::[0-9]+)?(?:$|[/?#])|^[\w-]+:[0-9]+(?:$|/)")
                .is_match(text);
        if text.len() > Self::BYTES_MAX {
            Self::unreadable(text)
        } else if is_web && !regex!(r"^[0-9]+\.[0-9]+$").is_match(text) {
            Self::of_link(text)
        } else if regex!(r"^[#@+]?[\w=-][\w .=/-]*$").is_match(text)
            && text.split('/').all(|part| !matches!(part, "" | "." | ".."))
        {
            Self::Name(text.to_ascii_lowercase())
        } else {
            mail(text).unwrap_or_else(|| Self::unreadable(text))
        }
    }

    /// What two parsers could read as two hosts is read as none.
    pub(crate) fn of_link(text: &str) -> Self {
        let has_scheme = regex!(r"^[A-Za-z][A-Za-z0-9+.-]*://").is_match(text);
        let whole = if has_scheme { text.into() } else { format!("https://{text}") };
        let after_scheme = whole.split_once("://").map_or("", |(_, rest)| rest);
        let authority = after_scheme.split(['/', '?', '#']).next().unwrap_or_default();
        let is_plain = regex!(r"^(?:[\w.-]+|\[[0-9A-Fa-f:]+\])(?::[0-9]+)?$").is_match(authority)
            && !text.contains(|c: char| c.is_whitespace() || c.is_control() || c == '\\');
        let url = Url::parse(&whole).ok().filter(|_| is_plain && text.len() <= Self::BYTES_MAX);
        match url.filter(|url| ["http", "https", "ws", "wss", "ftp"].contains(&url.scheme())) {
            Some(url) => Self::Web(url),
            None => Self::unreadable(text),
        }
    }
}

/// Not with `%`, `!` or quotes, by which one address can name a route to another.
fn mail(text: &str) -> Option<Destination> {
    let named =
        regex!(r#"^(?:[\w .'-]*|"[\w .,'-]*" *)<([^<>]*)>$"#).captures(text.trim_matches(' '));
    let address = named.map_or(text.trim_matches(' '), |found| found.extract::<1>().1[0]);
    let is_plain =
        regex!(r"^[A-Za-z0-9._+'-]+@(?:[A-Za-z0-9-]+\.)*[A-Za-z0-9-]+$").is_match(address);
    is_plain.then(|| Destination::Mail(address.to_ascii_lowercase()))
}

pub(crate) fn host_of(url: &Url) -> &str {
    url.host_str().unwrap_or_default().trim_end_matches('.')
}

/// As it is written in `known`. That is its host, for a link.
impl fmt::Display for Destination {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Mail(text) | Self::Name(text) | Self::Unknown(text, _) => f.write_str(text),
            Self::Web(url) => match (host_of(url), url.port()) {
                (host, Some(port)) => write!(f, "{host}:{port}"),
                (host, None) if host.contains('.') => f.write_str(host),
                (host, None) => write!(f, "{}://{host}", url.scheme()),
            },
        }
    }
}
