//! Keeping credentials out of logs, errors, results and receipts.

pub mod escapes;

use std::borrow::Cow;
use std::ops::Range;
use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, MatchKind};
use percent_encoding::percent_decode_str;
use receipts::{Digest, Kept};
use regex::{Regex, regex};

const MASK: &str = "[redacted]";

/// Whether something may have been taken out of `text`.
pub fn is_masked(text: &str) -> bool {
    text.contains(MASK)
}
/// Anything shorter would be found in ordinary text all the time.
const SECRET_BYTES_MIN: usize = 8;
pub const KEPT_BYTES_MAX: usize = 16 << 10;

/// Shorter than this, a run of only letters or only digits may well be a word or a number.
const DISTINCTIVE_BYTES_MIN: usize = 12;

/// How the name of a variable, header or argument that holds a secret ends.
const SECRET_NAMES: &str = concat!(
    "(?:password|passwd|passphrase)[a-z_-]{0,32}|pwd|secret|token",
    "|credentials?|authorization|cookie|(?:api|access|private|secret)[-_]?key",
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
    let name = regex!(r#"([\w-]+)"?\s*[=:]\s*"?(?:Bearer |Basic |token )?"#);
    static SHAPED: LazyLock<Regex> = LazyLock::new(|| {
        let password = r"(?:^|//)[^/:@\s]+:([^@\s/][^@\s]*)@";
        let key = r"\b((?:sk[-_]|ghp_|github_pat_|xox.-|glpat-)[\w-]{8,})";
        Regex::new(&format!("{password}|{key}")).expect("the pattern is valid")
    });
    let named = name.captures_iter(text).filter(|found| looks_secret(&found[1]));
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
    // A form spells a space as `+`.
    let spelt = values.flat_map(|value| [value.clone(), value.replace(' ', "+")]);
    let spelt = spelt.flat_map(|value| Vec::from_iter(escapes::layers(&value)));
    let spellings =
        std::collections::BTreeSet::from_iter(spelt.filter(|one| one.len() >= SECRET_BYTES_MIN));
    let build = || AhoCorasick::builder().match_kind(MatchKind::LeftmostLongest).build(&spellings);
    (!spellings.is_empty()).then(|| build().expect("secrets are short"))
}

fn replace<'t>(finder: Option<&AhoCorasick>, text: &'t str) -> Cow<'t, str> {
    let Some(finder) = finder else { return text.into() };
    redact(text, |text| finder.find_iter(text).map(|found| found.range()).collect())
}

fn redact(text: &str, find: impl Fn(&[u8]) -> Vec<Range<usize>>) -> Cow<'_, str> {
    let places = escapes::find_through(text, find);
    if places.is_empty() {
        return text.into();
    }
    let (mut masked, mut done) = (String::with_capacity(text.len()), 0);
    for place in places {
        masked.extend([&text[done..place.start], MASK]);
        done = place.end;
    }
    (masked + &text[done..]).into()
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

    /// What a receipt keeps: of arguments or a result, and of other words from outside.
    pub fn keep(&self, json: Option<&str>, aside: Option<&str>) -> Kept {
        let [text, aside] = [json, aside].map(|part| part.map(|part| self.start_of(part)));
        Kept { salt: rand::random(), text, aside }
    }

    pub fn is_free_of_any(&self, text: &str) -> bool {
        self.start_of(text) == text
    }

    /// With no secret in it, whether that is known or only looks like one.
    fn start_of(&self, json: &str) -> String {
        static MEMBER: LazyLock<Regex> = LazyLock::new(|| {
            let value = r#""(?:[^"\\]|\\.)*"?|-?[0-9][0-9.eE+-]*|\[[^\[\]]*\]|\{[^{}]*\}"#;
            let member = format!(r#"((?i-u:{SECRET_NAMES})"\s*:\s*)(?:{value})"#);
            Regex::new(&member).expect("the pattern is valid")
        });
        // What a string can hold: JSON, a query, a header, a URL's password, one of our tokens. The
        // group is the secret.
        static INSIDE: LazyLock<regex::bytes::Regex> = LazyLock::new(|| {
            let member = r#""\s*:\s*(?:"((?:[^"\\]|\\.)+)|(-?[0-9][0-9.eE+-]*|\[[^\[\]]*\]))"#;
            let named =
                format!(r#"(?i:{SECRET_NAMES})(?:{member}|'\s*:\s*'([^'"]+)|=([^\s"'\\&;]+))"#);
            let others = r#"://[^/:@\s"]+:([^@/\s"]+)@|(cf[mr]?_[A-Za-z0-9_-]{43})"#;
            let header = r#"(?i:authorization): *(?:[A-Za-z]{1,16} )?([^\s"'\\]+)"#;
            regex::bytes::Regex::new(&format!("(?-u){named}|{header}|{others}"))
                .expect("the pattern is valid")
        });
        // Masking sees more than is kept, so that a secret across the cut is still recognised.
        let mut masked = self.mask(&json[..json.floor_char_boundary(2 * KEPT_BYTES_MAX)]);
        // Groups are set up before the search begins, which seldom finds anything.
        if MEMBER.is_match(&masked) {
            masked = MEMBER.replace_all(&masked, r#"$1"[redacted]""#).into_owned().into();
        }
        let secrets_in = |text: &[u8]| match INSIDE.is_match(text) {
            true => (INSIDE.captures_iter(text))
                .filter_map(|found| Some(found.iter().skip(1).flatten().next()?.range()))
                .collect(),
            false => Vec::new(),
        };
        let mut text = redact(&masked, secrets_in).into_owned();
        if json.len() > KEPT_BYTES_MAX {
            text.truncate(text.floor_char_boundary(KEPT_BYTES_MAX));
            text += &format!("… [{} bytes, BLAKE3 {}]", json.len(), Digest::of(json));
        }
        text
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
            (r#""password":{"v":"p"},"b":{}"#, r#""password":"[redacted]","b":{}"#),
            (r#""a":"Authorization: Bearer k\nb""#, r#""a":"Authorization: Bearer [redacted]\nb""#),
            (r#""max_tokens":9007199254740993"#, r#""max_tokens":9007199254740993"#),
            (
                r#""a":"{\"password\":\"p\\\"w\",\"b\":1}""#,
                r#""a":"{\"password\":\"[redacted]\",\"b\":1}""#,
            ),
            (r#""a":"{\u0022pwd\u0022: 1234}""#, r#""a":"{\u0022pwd\u0022: [redacted]}""#),
            (
                r#""a":"/x?api_key=k&b=1 {'secret': 's'}""#,
                r#""a":"/x?api_key=[redacted]&b=1 {'secret': '[redacted]'}""#,
            ),
            (r#""a":"postgres:\/\/me:pw@db""#, r#""a":"postgres:\/\/me:[redacted]@db""#),
            (&format!(r#""a":"{token}""#), r#""a":"[redacted]""#),
        ] {
            assert_eq!(secrets.start_of(member), kept);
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
    fn a_secret_is_masked_however_it_is_escaped_and_however_often() {
        use rand::seq::IndexedRandom as _;
        use rand::{RngExt as _, SeedableRng as _};

        let spellings: [fn(char) -> String; 4] = [
            |one| {
                one.encode_utf16(&mut [0; 2]).iter().map(|unit| format!("\\u{unit:04x}")).collect()
            },
            |one| one.to_string().bytes().map(|byte| format!("%{byte:02X}")).collect(),
            |one| format!("&#x{:x};", u32::from(one)),
            |one| if one.is_ascii_punctuation() { format!("\\{one}") } else { one.into() },
        ];
        let mut random = rand::rngs::StdRng::seed_from_u64(24);
        for secret in ["sk-live_9fQ2/xT7+Lm4Zr8Kd1Vb==", "pä\"ss\\wörd 🔑 a&b", "half%41escaped/x"]
        {
            let secrets = Secrets::from_iter([secret.to_owned()]);
            for _ in 0..300 {
                let mut text = secret.to_owned();
                for _ in 0..random.random_range(0..3) {
                    let spell = spellings.choose(&mut random).unwrap();
                    let signs = random.random_bool(0.8);
                    let is_spelt = |one: char| !signs || !one.is_ascii_alphanumeric();
                    text = text
                        .chars()
                        .map(|one| if is_spelt(one) { spell(one) } else { one.into() })
                        .collect();
                }
                let json = serde_json::json!(format!("é\n<{text}>\t")).to_string();
                assert_eq!(secrets.mask_data(&json), r#""é\n<[redacted]>\t""#, "{json}");
            }
        }
    }

    #[test]
    fn a_secret_across_the_cut_is_masked_too() {
        let secrets = Secrets::from_iter(["hush-hush-hush".to_owned()]);
        let json =
            format!("{}hush-hush-hush{}", "é".repeat(KEPT_BYTES_MAX / 2 - 3), "y".repeat(99_999));
        let kept = secrets.start_of(&json);
        assert!(!kept.contains("hush") && kept.len() < KEPT_BYTES_MAX + 100);
        assert!(kept.contains(&Digest::of(&json).to_string()));
    }
}
