//! Keeping credentials out of logs, errors, results and receipts.

use std::borrow::Cow;
use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, MatchKind};
use percent_encoding::{NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use receipts::{Digest, Kept};
use regex::Regex;

const MASK: &str = "[redacted]";
/// Anything shorter would be found in ordinary text all the time.
const SECRET_BYTES_MIN: usize = 8;
const KEPT_BYTES_MAX: usize = 16 << 10;

/// Shorter than this, a run of only letters or only digits may well be a word or a number.
const DISTINCTIVE_BYTES_MIN: usize = 12;

/// How the name of a variable, header or argument that holds a secret ends.
const SECRET_NAMES: &str = concat!(
    "(?:password|passwd|passphrase)[a-z_-]*|pwd|secret|token|credentials?|authorization|cookie",
    "|(?:api|access|private|secret)[-_]?key",
);

/// Whether a variable or parameter of this name is taken to hold a secret.
pub fn looks_secret(name: &str) -> bool {
    static NAME: LazyLock<Regex> = LazyLock::new(|| {
        let words = format!("{SECRET_NAMES}|(?:^|[-_])(?:key|pat|pass|pin|auth|sig|dsn)");
        Regex::new(&format!("(?i)(?:{words})(?:$|[-_])")).expect("the pattern is valid")
    });
    let about_one =
        ["file", "path", "dir", "url", "uri", "name", "type", "mode", "method", "endpoint"];
    let last_word = name.rsplit(['-', '_']).next().unwrap_or_default().to_ascii_lowercase();
    NAME.is_match(name) && !about_one.contains(&&*last_word)
}

/// The secrets inside a URL, a header line, a connection string or a piece of JSON: passwords,
/// values with a telling name, and keys with a well-known prefix.
pub fn within(text: &str) -> Vec<String> {
    static NAMED: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"([\w-]+)"?\s*[=:]\s*"?(?:Bearer |Basic |token )?"#)
            .expect("the pattern is valid")
    });
    static SHAPED: LazyLock<Regex> = LazyLock::new(|| {
        let password = r"(?:^|//)[^/:@\s]+:([^@\s/][^@\s]*)@";
        let key = r"\b((?:sk[-_]|ghp_|github_pat_|xox.-|glpat-)[\w-]{8,})";
        Regex::new(&format!("{password}|{key}")).expect("the pattern is valid")
    });
    let named = NAMED.captures_iter(text).filter(|found| looks_secret(&found[1]));
    let named = named.filter_map(|found| {
        text[found.get_match().end()..].split(['"', ';', '&', ' ', '}']).next()
    });
    let is_path = text.starts_with(['/', '.', '~']);
    let shaped =
        SHAPED.captures_iter(text).map(|found| found.extract::<1>().1[0]).filter(|_| !is_path);
    let found = named.chain(shaped).filter(|value| !value.is_empty() && !value.starts_with('$'));
    found
        .flat_map(|value| [value.into(), percent_decode_str(value).decode_utf8_lossy().into()])
        .collect()
}

/// More wary than [`within`]: a long run counts too, though it may be a mere id.
pub fn holds_secret(text: &str) -> bool {
    let mut runs = text.split(|c: char| !c.is_ascii_alphanumeric() && c != '-');
    !within(text).is_empty() || runs.any(|run| run.len() >= 20 && run.contains(char::is_numeric))
}

#[derive(Default)]
pub struct Secrets {
    pub values: Vec<String>,
    all: Option<AhoCorasick>,
    distinctive: Option<AhoCorasick>,
}

fn finder<'a>(values: impl Iterator<Item = &'a String>) -> Option<AhoCorasick> {
    let escaped = |text: &str| {
        let quoted = mcp::quote(text);
        quoted[1..quoted.len() - 1].to_owned()
    };
    // A result is JSON, and its text is often JSON again.
    let spellings = Vec::from_iter(values.flat_map(|value| {
        let in_url = utf8_percent_encode(value, NON_ALPHANUMERIC).to_string();
        [value.clone(), escaped(value), escaped(&escaped(value)), in_url]
    }));
    let build = || AhoCorasick::builder().match_kind(MatchKind::LeftmostLongest).build(&spellings);
    (!spellings.is_empty()).then(|| build().expect("secrets are short"))
}

fn replace<'t>(finder: Option<&AhoCorasick>, text: &'t str) -> Cow<'t, str> {
    match finder.filter(|finder| finder.is_match(text)) {
        Some(finder) => finder.replace_all(text, &vec![MASK; finder.patterns_len()]).into(),
        None => text.into(),
    }
}

impl FromIterator<String> for Secrets {
    fn from_iter<I: IntoIterator<Item = String>>(values: I) -> Self {
        let values =
            Vec::from_iter(values.into_iter().filter(|value| value.len() >= SECRET_BYTES_MIN));
        let is_distinctive = |value: &&String| {
            let is_uniform =
                value.chars().all(char::is_alphabetic) || value.chars().all(char::is_numeric);
            !is_uniform || value.len() >= DISTINCTIVE_BYTES_MIN
        };
        Self {
            all: finder(values.iter()),
            distinctive: finder(values.iter().filter(is_distinctive)),
            values,
        }
    }
}

impl Secrets {
    /// For what people read: logs, errors and receipts.
    pub fn mask<'t>(&self, text: &'t str) -> Cow<'t, str> {
        replace(self.all.as_ref(), text)
    }

    /// For what programs act on, which a password such as `postgres` must not spoil.
    pub fn mask_data<'t>(&self, text: &'t str) -> Cow<'t, str> {
        replace(self.distinctive.as_ref(), text)
    }

    /// What a receipt keeps of arguments or a result: the start of it, with no secret in it.
    pub fn keep(&self, json: &str) -> Kept {
        static SECRET: LazyLock<Regex> = LazyLock::new(|| {
            let value = r#""(?:[^"\\]|\\.)*"?|-?[0-9][0-9.eE+-]*|\[[^\[\]]*\]"#;
            let member = format!(r#"((?i-u:{SECRET_NAMES})"\s*:\s*)(?:{value})"#);
            Regex::new(&member).expect("the pattern is valid")
        });
        static OWN_TOKEN: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new("cf[mr]?_[A-Za-z0-9_-]{43}").expect("the pattern is valid")
        });

        // Masking sees more than is kept, so that a secret across the cut is still recognised.
        let mut masked = self.mask(&json[..json.floor_char_boundary(2 * KEPT_BYTES_MAX)]);
        // Replacing sets up for groups before it looks, and seldom finds anything.
        if SECRET.is_match(&masked) {
            masked = SECRET.replace_all(&masked, r#"$1"[redacted]""#).into_owned().into();
        }
        let mut text = OWN_TOKEN.replace_all(&masked, MASK).into_owned();
        if json.len() > KEPT_BYTES_MAX {
            text.truncate(text.floor_char_boundary(KEPT_BYTES_MAX));
            text += &format!("… [{} bytes, BLAKE3 {}]", json.len(), Digest::of(json));
        }
        Kept { salt: rand::random(), text }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_is_kept_holds_no_secret_and_all_the_rest() {
        let secrets = Secrets::from_iter(["hu\"sh-hush".to_owned(), "short".to_owned()]);
        let token = format!("cf_{}", "a".repeat(43));
        for (member, kept) in [
            (r#""a":"short hu\"sh-hush""#, r#""a":"short [redacted]""#),
            (r#""apiKey" : "k\"1","b":1"#, r#""apiKey" : "[redacted]","b":1"#),
            (r#""pwd":["a"],"token":-1.5e3"#, r#""pwd":"[redacted]","token":"[redacted]""#),
            (r#""max_tokens":9007199254740993"#, r#""max_tokens":9007199254740993"#),
            (&format!(r#""a":"{token}""#), r#""a":"[redacted]""#),
        ] {
            assert_eq!(secrets.keep(member).text, kept);
        }
    }

    #[test]
    fn a_secret_is_found_inside_the_text_that_carries_it() {
        for text in [
            "Authorization: Bearer hush-hush",
            r#"{"Authorization":"Bearer hush-hush"}"#,
            "Host=db;Password=hush-hush;Port=1",
            "me:hush-hush@tcp(db)/shop",
            "postgres://me:hush%2Dhush@db/shop",
            "https://a.example/mcp?region=eu&api_key=hush-hush",
            "--token=hush-hush",
        ] {
            assert!(within(text).contains(&"hush-hush".into()), "{text}");
        }
        for text in
            ["@scope/server@1.2", "https://a.example:8443/mcp?region=eu", "TOKEN_FILE=x", "./docs"]
        {
            assert!(!holds_secret(text), "{text}");
        }
        assert!(
            ["API_KEY_PROD", "SECRET_KEY_BASE", "PGPASSWORD", "x-api-key"]
                .into_iter()
                .all(looks_secret)
        );
    }

    #[test]
    fn a_password_that_is_a_word_is_masked_for_people_and_left_in_data() {
        let secrets = Secrets::from_iter(["postgres", "12345678", "s3cret-key"].map(String::from));
        let text = "postgres 12345678 s3cret-key";
        assert_eq!(secrets.mask(text), "[redacted] [redacted] [redacted]");
        assert_eq!(secrets.mask_data(text), "postgres 12345678 [redacted]");
    }

    #[test]
    fn a_secret_across_the_cut_is_masked_too() {
        let secrets = Secrets::from_iter(["hush-hush-hush".to_owned()]);
        let json =
            format!("{}hush-hush-hush{}", "é".repeat(KEPT_BYTES_MAX / 2 - 3), "y".repeat(99_999));
        let kept = secrets.keep(&json).text;
        assert!(!kept.contains("hush") && kept.len() < KEPT_BYTES_MAX + 100);
        assert!(kept.contains(&Digest::of(&json).to_string()));
    }
}
