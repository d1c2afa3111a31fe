//! What has changed in a tool's definition, down to the words.

use std::time::{Duration, Instant};

use api::tools::PendingTool;
use askama::Template;
use indexmap::IndexMap;
use serde_json::Value;
use similar::{ChangeTag, TextDiff};

/// Of the words and spaces that are shown on either side of a change.
const CONTEXT: usize = 12;
/// Of all the paths to the members of one definition. Past it, that is only shown whole.
const PATH_BYTES_MAX: usize = 256 << 10;
/// For one tool. After this a coarser difference will do.
const PATIENCE: Duration = Duration::from_millis(100);

#[derive(Template)]
#[template(path = "console/difference.html")]
pub struct Difference(pub PendingTool);

type Leaves<'a> = IndexMap<Vec<&'a str>, &'a Value>;

/// Each member that is no object with members of its own, by the names that lead to it.
fn gather<'a>(
    value: &'a Value,
    path: Vec<&'a str>,
    leaves: &mut Leaves<'a>,
    room: &mut usize,
) -> Option<()> {
    *room = room.checked_sub(path.iter().map(|name| name.len() + 1).sum())?;
    let Some(members) = value.as_object().filter(|members| !members.is_empty()) else {
        leaves.insert(path, value);
        return Some(());
    };
    members
        .iter()
        .try_for_each(|(name, one)| gather(one, [&path[..], &[name]].concat(), leaves, room))
}

fn leaves(definition: Option<&Value>) -> Option<Leaves<'_>> {
    let (mut leaves, mut room) = (Leaves::new(), PATH_BYTES_MAX);
    definition
        .into_iter()
        .try_for_each(|whole| gather(whole, Vec::new(), &mut leaves, &mut room))?;
    Some(leaves)
}

/// Runs of words, with all that has changed and a little of what has not.
fn words(old: &str, new: &str, deadline: Instant) -> Vec<(ChangeTag, String)> {
    let difference = TextDiff::configure().deadline(deadline).diff_words(old, new);
    let all = Vec::from_iter(difference.iter_all_changes());
    let run = |run: &[similar::Change<&str>]| {
        let text =
            |part: &[similar::Change<&str>]| String::from_iter(part.iter().map(|one| one.value()));
        let shown = match (run[0].tag(), run.len().checked_sub(CONTEXT)) {
            (ChangeTag::Equal, Some(tail)) if tail > CONTEXT => {
                format!("{} … {}", text(&run[..CONTEXT]), text(&run[tail..]))
            }
            _ => text(run),
        };
        (run[0].tag(), mcp::visible(&shown).into())
    };
    all.chunk_by(|a, b| a.tag() == b.tag()).map(run).collect()
}

impl Difference {
    /// Each member that differs, by its path.
    fn members(&self) -> Vec<(String, Vec<(ChangeTag, String)>)> {
        let both = leaves(self.0.pinned.as_ref()).zip(leaves(Some(&self.0.offered)));
        let ((old, new), deadline) = (both.unwrap_or_default(), Instant::now() + PATIENCE);
        let paths = new.keys().chain(old.keys().filter(|path| !new.contains_key(*path)));
        let mut paths = Vec::from_iter(paths.filter(|path| **path != ["name"]));
        // It is what a model reads first, and so the likeliest place for a trick.
        paths.sort_by_key(|path| **path != ["description"]);
        let changed =
            paths.into_iter().filter(|path| old.get(*path) != new.get(*path)).map(|path| {
                let sides = [old.get(path), new.get(path)];
                // Texts go without their quotes, unless that would hide a change of type.
                let are_texts = sides
                    .iter()
                    .flatten()
                    .all(|value| value.as_str().is_some_and(|text| !text.is_empty()));
                let [before, after] = sides.map(|side| match side {
                    Some(Value::String(text)) if are_texts => text.clone(),
                    Some(other) => format!("{other:#}"),
                    None => String::new(),
                });
                (mcp::visible(&path.join(".")).into(), words(&before, &after, deadline))
            });
        changed.collect()
    }

    fn whole(&self) -> String {
        mcp::visible(&self.0.texts().1).into()
    }
}
