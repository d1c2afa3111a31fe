//! What has been called lately, in figures.

use std::ops::Range;

use api::history::{Activity, GetActivity, Total};
use jiff::Timestamp;
use model::{Error, Tally};
use store::Grouping;

use crate::{Answered, Cleared, Handle};

impl Handle for GetActivity {
    async fn handle(self, caller: Cleared) -> Answered<Self> {
        let period = self.window.period;
        let ledger = &caller.workspace.ledger;
        let (span, (step, count)) = (period.span(), period.steps());
        ledger.index().await?;
        let over_time = async |start, step, count: i32| {
            let found =
                ledger.tally(start..span.end, Grouping::Time(step), Activity::GROUPS_MAX).await?;
            let numbered = |index: i32| found.iter().find(|one| one.name == index.to_string());
            let steps = (0..count).map(|index| numbered(index).cloned().unwrap_or_default());
            Ok::<_, Error>(Vec::from_iter(steps))
        };
        let total = async |span: Range<Timestamp>, tally: Option<Tally>, limit| {
            let callers = ledger.tally(span.clone(), Grouping::Caller, limit).await?;
            let tools = ledger.tally(span, Grouping::Tool, limit).await?;
            let groups = |all: &[Tally]| all.first().map_or(0, |one| one.groups);
            let total = Total {
                tally: tally.unwrap_or_default(),
                callers: groups(&callers),
                tools: groups(&tools),
            };
            Ok::<_, Error>((total, callers, tools))
        };
        let earlier = span.start - step * count..span.start;
        let mut halves = over_time(earlier.start, step * count, 2).await?.into_iter();
        let (before, ..) = total(earlier, halves.next(), 1).await?;
        let (total, callers, tools) =
            total(span.clone(), halves.next(), Activity::GROUPS_MAX).await?;
        let steps = over_time(span.start, step, count).await?;
        Ok(Activity { since: span.start, before, total, steps, callers, tools })
    }
}
