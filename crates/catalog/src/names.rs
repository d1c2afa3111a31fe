//! What tools are called.

use std::collections::BTreeMap;

use receipts::Digest;
use sha2::{Digest as _, Sha256};

/// Model APIs stop at 64, and Claude Code puts `mcp__counterfoil__` in front.
const NAME_MAX: usize = 46;
const NAME_DIGEST_DIGITS: usize = 8;
const ALIAS_MAX: usize = 128;
const ALIAS_DIGEST_BYTES: usize = 10;

/// The name of a connection's tool on `/mcp`.
pub fn public_name(prefix: &str, tool: &str) -> String {
    let name = format!("{prefix}{tool}");
    if name.len() <= NAME_MAX && name.chars().all(mcp::tool::is_name_char) {
        return name;
    }
    let cleaned = name.replace(|c| !mcp::tool::is_name_char(c), "_");
    let kept = NAME_MAX - NAME_DIGEST_DIGITS - 1;
    format!("{cleaned:.kept$}_{}", Digest::of(&name).short(NAME_DIGEST_DIGITS))
}

/// The name of a connection's tool on `/connect/mcp`.
pub fn alias(connection_id: &str, provider: &str, connection: &str, tool: &str) -> String {
    let identity = serde_json::json!([connection_id, provider, connection, tool]).to_string();
    let suffix = hex::encode(&Sha256::digest(identity)[..ALIAS_DIGEST_BYTES]);
    let readable = format!("receipt {provider} {connection} {tool}").to_lowercase();
    let words =
        readable.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    let kept = ALIAS_MAX - suffix.len() - 1;
    format!("{:.kept$}_{suffix}", Vec::from_iter(words).join("_"))
}

/// Each name that more than one claims, with all who do.
pub fn rivals<'a, N: Ord>(claims: impl Iterator<Item = (N, &'a str)>) -> BTreeMap<N, Vec<&'a str>> {
    let mut by_name = BTreeMap::<_, Vec<_>>::new();
    claims.for_each(|(name, claimant)| by_name.entry(name).or_default().push(claimant));
    by_name.retain(|_, claimants| claimants.len() > 1);
    by_name
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_alias_is_readable_and_ends_in_its_digest() {
        assert_eq!(
            alias("conn_1", "google-mail", "work", "search-messages"),
            "receipt_google_mail_work_search_messages_b4124155f60d71176dfb"
        );
        let [a, b] = ["a", "b"].map(|end| alias("conn_1", "mcp", "x", &("é-t".repeat(90) + end)));
        assert!(a.len() == ALIAS_MAX && a != b);
    }
}
