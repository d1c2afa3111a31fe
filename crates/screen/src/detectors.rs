//! Finding each kind of thing that can be masked.

use std::ops::Range;
use std::sync::LazyLock;

use card_validate::Validate;
use linkify::{LinkFinder, LinkKind};
use regex::{Regex, regex};

#[derive(Clone, Copy)]
pub struct Detector {
    pub name: &'static str,
    pub find: fn(&str) -> Vec<Range<usize>>,
    pub is_named_by: fn(&str) -> bool,
}

/// In the order in which they are asked, as the digits of one can look like a later one.
pub const ALL: [Detector; 5] = [
    Detector { name: "secrets", find: secrets, is_named_by: names_a_secret },
    Detector { name: "email", find: emails, is_named_by: |_| false },
    Detector { name: "iban", find: ibans, is_named_by: |_| false },
    Detector { name: "card", find: cards, is_named_by: |_| false },
    Detector { name: "phone", find: phones, is_named_by: names_a_phone },
];

const SECRET_NAMES: &str =
    "passw(?:or)?d|passphrase|secret|token|(?:api|access|private|secret)[-_]?key";

fn names_a_secret(key: &str) -> bool {
    static NAME: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(&format!("(?i)(?:{SECRET_NAMES})$")).expect("the pattern is valid")
    });
    let of_paging =
        regex!(r"(?i)^(?:(?:next|prev|previous|page|sync|continuation|progress)[-_]?)+token$");
    NAME.is_match(key) && !of_paging.is_match(key)
}

fn names_a_phone(key: &str) -> bool {
    let name = regex!(
        r"(?x) (?: (?:^|[-_]) (?i:(?:tele|cell)?phone|mobile|tel|fax) | [a-z]Phone )
        (?i:[-_]?(?:number|no))? s?$"
    );
    name.is_match(key)
}

/// By the shapes that their issuers give them, or by what stands before them.
fn secrets(text: &str) -> Vec<Range<usize>> {
    let shaped = regex!(
        r"(?x)
        -----BEGIN[A-Z\ ]*PRIVATE\ KEY[A-Z\ ]*-----[^-]*(?:-[^-]+)*(?:-----END[A-Z\ ]*-----)?
        | (?-u:\b)(?:
            (?:AKIA|ASIA|ABIA|ACCA)[A-Z0-9]{16}
            | (?:gh[pousr]_|github_pat_|glpat-|xox[abeprs]-|xapp-|npm_|pypi-|hf_|dop_v1_|shpat_
                | [sr]k_(?:live|test)_|whsec_|sk-|AIza|ya29\.|cf[mr]?_|lin_api_|ntn_)
              [A-Za-z0-9_-]{20,}
            | SG\.[A-Za-z0-9_-]{16,}\.[A-Za-z0-9_-]{16,}
            | eyJ[A-Za-z0-9_-]{8,}\.[A-Za-z0-9_-]{8,}\.[A-Za-z0-9_-]*
            | hooks\.slack\.com/services/[A-Za-z0-9/]+
        )"
    );
    static INTRODUCED: LazyLock<Regex> = LazyLock::new(|| {
        let pattern = format!(
            r#"(?x) ://[^/:@\s]*:([^@/\s]+)@
            | (?i:bearer|authorization:\ *(?:basic|token))\ +([\w.~+/=-]*[0-9=][\w.~+/=-]*)
            | [?&]([\w-]*(?i:{SECRET_NAMES}))=([^\s"'&]+)
            | ([\w-]*(?i:{SECRET_NAMES}))["']?\ *[=:]\ *(?:"([^"\n]+)"|'([^'\n]+)'|([^\s"']+))"#
        );
        Regex::new(&pattern).expect("the pattern is valid")
    });
    let introduced = INTRODUCED.captures_iter(text).filter_map(|found| {
        let is_secret =
            found.get(3).or(found.get(5)).is_none_or(|name| names_a_secret(name.as_str()));
        let value = [1, 2, 4, 6, 7, 8].into_iter().find_map(|group| found.get(group))?;
        let code =
            regex!(r"^[\[{]|^[\w.]+\(|^(?i:str|string|bool|boolean|null|none|true|false)[,;]?$");
        (is_secret && !code.is_match(value.as_str())).then(|| value.range())
    });
    shaped.find_iter(text).map(|found| found.range()).chain(introduced).collect()
}

fn emails(text: &str) -> Vec<Range<usize>> {
    let mut finder = LinkFinder::new();
    let is_address = |text: &str| {
        let ending = text.rsplit('.').next().unwrap_or_default().to_lowercase();
        let is_domain =
            tld::exist(&ending) || ["example", "internal", "local", "test"].contains(&&*ending);
        is_domain && !text.starts_with("git@")
    };
    let found = finder.kinds(&[LinkKind::Email]).links(text).filter(|one| is_address(one.as_str()));
    found.map(|link| link.start()..link.end()).collect()
}

/// The longest valid one at each place where one can begin. Groups may stand apart.
fn checked(
    text: &str,
    starts: impl Iterator<Item = usize>,
    lengths: Range<usize>,
    is_part: fn(&u8) -> bool,
    is_valid: fn(&str) -> bool,
) -> Vec<Range<usize>> {
    let longest_from = |start: usize| {
        let (mut compact, mut end, mut is_after_gap) = (String::new(), None, false);
        for (at, char) in text[start..].char_indices().map(|(at, char)| (start + at, char)) {
            if compact.len() == lengths.end {
                break;
            } else if u8::try_from(char).is_ok_and(|byte| is_part(&byte)) {
                compact.push(char.to_ascii_uppercase());
                let ends_a_group = !text.as_bytes().get(at + 1).is_some_and(is_part);
                if ends_a_group && lengths.contains(&compact.len()) && is_valid(&compact) {
                    end = Some(at + 1);
                }
                is_after_gap = false;
            } else if is_after_gap || ![' ', '-', '\u{a0}'].contains(&char) {
                break;
            } else {
                is_after_gap = true;
            }
        }
        Some(start..end?)
    };
    starts.filter_map(longest_from).collect()
}

fn ibans(text: &str) -> Vec<Range<usize>> {
    let starts = regex!(r"(?-u:\b)[A-Za-z]{2}[0-9]{2}").find_iter(text).map(|found| found.start());
    checked(text, starts, 15..35, u8::is_ascii_alphanumeric, |one| {
        one.parse::<iban::Iban>().is_ok()
    })
}

fn cards(text: &str) -> Vec<Range<usize>> {
    let groups = regex!(r"[0-9]+(?:\.[0-9]+)?").find_iter(text).filter(|group| group.len() >= 4);
    let is_card = |digits: &str| Validate::is_luhn_valid(digits) && Validate::from(digits).is_ok();
    checked(text, groups.map(|group| group.start()), 13..20, u8::is_ascii_digit, is_card)
}

/// With a country code, or grouped as North American and European numbers are.
fn phones(text: &str) -> Vec<Range<usize>> {
    let number = regex!(
        r"(?x) \+[1-9](?:[\ .-]?\(?[0-9]\)?){7,14}(?-u:\b)
        | (?:\([2-9][0-9]{2}\)\ ?|(?-u:\b)[2-9][0-9]{2}[\ .-])[0-9]{3}[\ .-][0-9]{4}(?-u:\b)
        | (?-u:\b)0[1-9][0-9]{0,4}(?:(?:\ [0-9]{2,8}){1,4}|(?:-[0-9]{2,8}){1,4})(?-u:\b)"
    );
    let has_enough = |text: &str| {
        let digits = text.bytes().filter(u8::is_ascii_digit).count();
        !text.starts_with('0') || (9..=12).contains(&digits)
    };
    let named = regex!(r"(?-u:\b)(?i:(?:tele)?phone|mobile|tel|fax)\.? *[=:] *([0-9]{7,15})");
    let named = named.captures_iter(text).filter_map(|found| found.get(1));
    let grouped = number.find_iter(text).filter(|one| has_enough(one.as_str()));
    grouped.chain(named).map(|one| one.range()).collect()
}
