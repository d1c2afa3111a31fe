//! Names that a rule asks for, and keys of the call that differ from them only in letter case.
//!
//! Some servers read names in any case, and would take `Country` for the `country` that a rule
//! did not find. Every look-up is watched where it happens, so this holds for a computed name
//! too, and a key that the rule never comes near is left alone.

use std::collections::HashMap;

use indexmap::IndexMap;

use super::{Evaluated, Run};
use crate::value::{Held, Record, Scalar, Text, Value};

/// A record with more keys than this is searched through an index. No rule spells one name in
/// more ways, so one of this many lookalikes is as good as all of them.
const CANDIDATES_MAX: usize = 16;

/// The name that a key of the call stands for in another letter case.
#[derive(Debug, PartialEq, thiserror::Error)]
#[error("write `{0:.64}{end}", end = Self::ENDING)]
pub struct Lookalike(pub String);

impl Lookalike {
    const ENDING: &str = "` in just that letter case";

    /// Whether a failure, once it is text, is one of these. Only these may be told to the caller.
    pub fn is_said_by(message: &str) -> bool {
        message.starts_with("write `") && message.ends_with(Self::ENDING)
    }
}

/// The same for all the names that some server takes for one.
pub fn fold_case(name: &str) -> impl Iterator<Item = char> {
    // `İ` leaves its dot behind in lower case, where Java makes a plain `i` of it.
    const DOT_ABOVE: char = '\u{307}';
    let lower = name.chars().flat_map(char::to_lowercase).filter(|one| *one != DOT_ABOVE);
    lower.flat_map(char::to_uppercase).flat_map(char::to_lowercase)
}

/// Keys are told apart by their identity, as one word can be a key in many places.
#[derive(Default)]
pub(crate) struct Spellings {
    /// Each key that stood in for a name, with that name.
    doubted: IndexMap<usize, (Text, Text)>,
    /// The keys that the author asked for as they are, and so has judged in their own right.
    read: HashMap<usize, Text>,
}

/// The positions of a record's keys, by their folded names.
pub(crate) struct FoldedKeys {
    positions: HashMap<String, Vec<usize>>,
    _held: Held,
}

impl FoldedKeys {
    const ENTRY_BYTES: usize = 128;

    fn of(record: &Record, run: &Run) -> Evaluated<Self> {
        let (mut positions, mut bytes) = (HashMap::<_, Vec<_>>::new(), 0);
        for (position, key) in record.fields.keys().enumerate() {
            let Scalar::Text(key) = key else { continue };
            run.scan(key.len())?;
            bytes += Self::ENTRY_BYTES + key.len();
            positions.entry(fold_case(key).collect()).or_default().push(position);
        }
        Ok(Self { positions, _held: Held::new(bytes) })
    }
}

/// What a look-up in a record gives.
type Found<'r> = Evaluated<Option<&'r Value>>;

impl Run<'_> {
    /// The field that the code names, after a `.` or in a pattern.
    pub(super) fn field<'r>(&self, record: &'r Record, name: &Text) -> Found<'r> {
        self.find(record, &Scalar::Text(name.clone()), true)
    }

    /// The entry under a key that the code has computed.
    pub(super) fn entry<'r>(&self, record: &'r Record, key: &Scalar) -> Found<'r> {
        self.find(record, key, matches!(key, Scalar::Text(name) if name.is_literal()))
    }

    fn find<'r>(&self, record: &'r Record, name: &Scalar, is_authored: bool) -> Found<'r> {
        let found = record.fields.get_key_value(name);
        if let (Scalar::Text(name), true) = (name, self.is_judging()) {
            // Going through a record by its own keys asks for no name at all.
            let is_own_key = matches!(found, Some((Scalar::Text(key), _))
                if key.is_call_key() && key.identity() == name.identity());
            if !is_own_key {
                for key in self.candidates(record, name)? {
                    self.meet(key, name, is_authored)?;
                    self.meet(name, key, false)?;
                }
            }
        }
        Ok(found.map(|(_, value)| value))
    }

    /// The keys that may be `name` in some letter case.
    fn candidates<'r>(&self, record: &'r Record, name: &Text) -> Evaluated<Vec<&'r Text>> {
        let key_at = |position: usize| match record.fields.get_index(position) {
            Some((Scalar::Text(key), _)) => Some(key),
            _ => None,
        };
        if record.fields.len() <= CANDIDATES_MAX {
            return Ok((0..record.fields.len()).filter_map(key_at).collect());
        }
        let folded = match record.folded_keys.get() {
            Some(folded) => folded,
            None => {
                let folded = Box::new(FoldedKeys::of(record, self)?);
                record.folded_keys.get_or_init(|| folded)
            }
        };
        let alike = folded.positions.get(&String::from_iter(fold_case(name))).into_iter().flatten();
        Ok(alike.take(CANDIDATES_MAX).copied().filter_map(key_at).collect())
    }

    /// Notes a comparison, as either side may be a key that came from `keys` or `entries`.
    pub(super) fn note_comparison(&self, a: &Scalar, b: &Scalar) -> Evaluated<()> {
        let (Scalar::Text(a), Scalar::Text(b)) = (a, b) else { return Ok(()) };
        self.meet(a, b, b.is_literal())?;
        self.meet(b, a, a.is_literal())
    }

    fn meet(&self, key: &Text, name: &Text, is_authored: bool) -> Evaluated<()> {
        if !key.is_call_key() {
            return Ok(());
        }
        self.scan(key.len() + name.len())?;
        let mut spellings = self.spellings.borrow_mut();
        if key != name && fold_case(key).eq(fold_case(name)) {
            spellings.doubted.entry(key.identity()).or_insert_with(|| (key.clone(), name.clone()));
        } else if key == name && is_authored {
            spellings.read.entry(key.identity()).or_insert_with(|| key.clone());
        }
        Ok(())
    }

    /// Asked at the end, as a rule may go on to read the other spelling as well.
    pub fn lookalike(&self) -> Option<Lookalike> {
        let Spellings { doubted, read } = &*self.spellings.borrow();
        let unread = doubted.iter().find(|(identity, _)| !read.contains_key(identity));
        unread.map(|(_, (_, name))| Lookalike(name.to_string()))
    }
}
