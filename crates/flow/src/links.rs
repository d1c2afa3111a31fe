//! The links in a text, which a reader's program may follow or fetch.

use linkify::{LinkFinder, LinkKind};
use model::secrets::escapes;
use regex::regex;

use crate::Destination;
use crate::destination::host_of;

const LINKS_MAX: usize = 1000;
/// Two words with a dot between are mostly code or a file's name, unless they end so.
const USUAL_ENDINGS: [&str; 5] = ["com", "edu", "gov", "net", "org"];
const MALFORMED: &str = "it is a malformed link";

/// Also those that only the escapes of JSON, URLs or HTML would bring out.
pub fn each_in(text: &str, found: &mut impl FnMut(Destination)) {
    for layer in escapes::layers(text) {
        let text = String::from_utf8_lossy(&layer);
        let text = html_escape::decode_html_entities(&text);
        each_marked(&text, found);
        each_bare(&text, found);
        // A browser takes these out of an attribute.
        for attribute in regex!(r#"=\s*(?:"[^"]*"|'[^']*')"#).find_iter(&text) {
            if attribute.as_str().contains(['\t', '\r', '\n']) {
                each_marked(&attribute.as_str().replace(['\t', '\r', '\n'], ""), found);
            }
        }
    }
}

/// Those that begin with a scheme or `//`. Whatever follows is parsed, or else is unknown.
fn each_marked(text: &str, found: &mut impl FnMut(Destination)) {
    let beginning = regex!(
        r#"(?ix) (?<link> [a-z][a-z0-9+.-]{0,30}:// | (?-u:\b)(?:https?|mailto): )
        | (?:^|[\s"'(<=]) (?<relative> [/\\]{2} ) (?:[\w-]+[.@]|[0-9\[])"#
    );
    for (count, start) in beginning.captures_iter(text).enumerate() {
        let Some(start) = start.name("link").or(start.name("relative")) else { continue };
        if count == LINKS_MAX {
            return found(Destination::too_many());
        }
        let rest = &text[start.start()..];
        let rest = &rest[..rest.floor_char_boundary(Destination::BYTES_MAX + 1)];
        // A host does not end where only some readers would take it to.
        let whole = regex!(r#"^(?:[^\s<>"`),;]|["`),;][\w-]*[.@]\w)*"#).find(rest);
        let whole = whole.map_or("", |whole| whole.as_str());
        let link = whole.split("](").next().unwrap_or(whole);
        let link = link.trim_end_matches(['.', ':', '!', '?', '\'', '*', '_', ']']);
        let lower = link.to_ascii_lowercase();
        if let Some(addresses) = lower.strip_prefix("mailto:") {
            let to = addresses.split('?').next().unwrap_or_default();
            let copies = addresses.contains("cc=").then(|| Destination::unknown(link, MALFORMED));
            Destination::all_in(to).into_iter().chain(copies).for_each(&mut *found);
        } else if let Some(relative) = link.strip_prefix("//") {
            found(Destination::of_link(relative));
        } else if link.len() <= start.len() || lower.starts_with("file:///") {
            // It is only a word, or names something on its reader's own machine.
        } else if start.as_str().ends_with("://") {
            found(Destination::of_link(link));
        } else {
            found(Destination::unknown(link, MALFORMED));
        }
    }
}

/// Chats and mail programs make a link of a bare domain.
fn each_bare(text: &str, found: &mut impl FnMut(Destination)) {
    let mut finder = LinkFinder::new();
    for link in finder.url_must_have_scheme(false).links(text) {
        let is_marked = link.as_str().contains("://") || text[..link.start()].ends_with("//");
        if *link.kind() != LinkKind::Url || is_marked || text[link.end()..].starts_with('(') {
            continue;
        }
        let destination = Destination::of_link(link.as_str());
        let is_link = match &destination {
            Destination::Web(url) => {
                let labels = Vec::from_iter(host_of(url).split('.'));
                let ending = labels[labels.len() - 1];
                let says_more = labels.len() > 2 || url.path() != "/" || url.query().is_some();
                labels[0] == "www"
                    || says_more && (tld::exist(ending) || ["example", "test"].contains(&ending))
                    || USUAL_ENDINGS.iter().any(|usual| link.as_str().ends_with(usual))
            }
            _ => link.as_str().contains(['/', '?']),
        };
        is_link.then(|| found(destination));
    }
}
