//! The readings that a call brings, less those that this node has stored a moment ago.

use std::hash::BuildHasher as _;
use std::time::Duration;

use clock::Moment;
use foldhash::HashMap;
use foldhash::quality::RandomState;
use model::flow::Taint;
use parking_lot::Mutex;
use store::Mark;

use super::admission::Admitted;
use super::attempt::Attempt;

/// A reading is stored for so much longer than it must be, and so holds for the next ones too.
const SLACK_MAX: Duration = Duration::from_mins(1);
const SLACK_PART: u32 = 100;

#[derive(Default)]
pub struct RecentMarks {
    hasher: RandomState,
    /// Until when each need not be stored again, unless the workspace is reshaped.
    fresh: Mutex<HashMap<u64, (Moment, i64)>>,
}

#[derive(Default)]
pub struct Marks {
    pub exposes: bool,
    pub new: Vec<Mark>,
    keys: Vec<(u64, Moment)>,
}

impl Attempt<'_> {
    pub fn marks(&self, Admitted { tool, arguments, .. }: &Admitted) -> Marks {
        let (catalog, workspace) = (&self.snapshot.catalog, &self.claim.workspace);
        let (recent, mut marks) = (&workspace.recent_marks, Marks::default());
        let Some(holder) = self.claim.holder(self.principal) else { return marks };
        let now = Moment::now();
        for taint in catalog.taints_of(tool, &arguments.tree) {
            marks.exposes |= taint == Taint::Untrusted;
            // Where nobody can be exposed, nobody will ask which tool it was.
            let key =
                recent.hasher.hash_one((holder, taint, catalog.can_expose.then_some(&tool.name)));
            let is_fresh = |(until, reshaped): &(Moment, i64)| {
                now < *until && *reshaped == self.snapshot.reshaped
            };
            if !recent.fresh.lock().get(&key).is_some_and(is_fresh) {
                let memory = workspace.oversight(self.snapshot).flow.memory;
                let fresh_until = now + SLACK_MAX.min(memory / SLACK_PART);
                let (holder, tool) = (holder.into(), tool.name.clone());
                marks.new.push(Mark { holder, taint, tool, until: fresh_until + memory });
                marks.keys.push((key, fresh_until));
            }
        }
        marks
    }

    /// Once they are on disk.
    pub fn note_stored(&self, marks: Marks) {
        for (key, until) in marks.keys {
            let mut fresh = self.claim.workspace.recent_marks.fresh.lock();
            if fresh.len() == fresh.capacity() {
                fresh.retain(|_, (until, _)| !until.has_passed());
            }
            fresh.insert(key, (until, self.snapshot.reshaped));
        }
    }
}
