//! The links in a text, which a reader's program may follow or fetch.

use linkify::{LinkFinder, LinkKind};
use model::secrets::escapes;
use regex::regex;

use crate::Destination;
use crate::destination::host_of;

/// Top-level domains that far more often end the name of a file.
const FILE_ENDINGS: [&str; 12] =
    ["cc", "java", "md", "ml", "mov", "pl", "ps", "py", "rs", "sh", "tf", "zip"];

/// Also those that only the escapes of JSON, URLs or HTML would bring out.
pub fn each_in(text: &str, found: &mut impl FnMut(Destination)) {
    let mut finder = LinkFinder::new();
    finder.url_must_have_scheme(false);
    for layer in escapes::layers(text) {
        let text = String::from_utf8_lossy(&layer);
        // A browser mends these, and finds a host in them.
        let sloppy = regex!(r#"(?i)\bhttps?:(?:/?[^/\s"'<>)`*]|///|//[^\s/?#]*[\\@])\S{0,100}"#);
        for link in sloppy.find_iter(&text) {
            found(Destination::unknown(link.as_str(), "it is a malformed link"));
        }
        for link in finder.links(&text).filter(|link| *link.kind() == LinkKind::Url) {
            let (before, link) = (&text[..link.start()], link.as_str());
            let destination = Destination::of_link(link);
            let is_marked = link.contains("://") || before.ends_with("//");
            // These name something on their reader's own machine, or at the same server.
            let is_local = regex!(r"(?i)^file:///").is_match(link);
            if !is_local && (is_marked || is_taken_for_a_link(link, &destination)) {
                found(destination);
            }
        }
    }
}

/// Chats and mail programs make a link of a bare domain.
fn is_taken_for_a_link(text: &str, destination: &Destination) -> bool {
    let Destination::Web(url) = destination else { return text.contains(['/', '?']) };
    let labels = Vec::from_iter(host_of(url).split('.'));
    let ending = labels[labels.len() - 1];
    let is_file = labels.len() == 2 && FILE_ENDINGS.contains(&ending);
    labels[0] == "www"
        || url.path() != "/"
        || url.query().is_some()
        || tld::exist(ending) && !is_file
}
