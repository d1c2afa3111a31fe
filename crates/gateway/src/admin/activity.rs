//! What has been called lately, in figures.

use std::ops::Range;

use jiff::{SignedDuration, Timestamp};
use model::Permission;
use serde::{Deserialize, Serialize};
use store::{Grouping, Tally};

use crate::{Error, Session};

const GROUPS_MAX: u32 = 100;

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub enum Period {
    #[default]
    #[serde(rename = "24h")]
    Day,
    #[serde(rename = "7d")]
    Week,
    #[serde(rename = "30d")]
    Month,
}

impl Period {
    /// The length of one step of its chart, and how many there are.
    pub fn steps(self) -> (SignedDuration, i32) {
        let (hours, count) = match self {
            Self::Day => (1, 24),
            Self::Week => (6, 28),
            Self::Month => (24, 30),
        };
        (SignedDuration::from_hours(hours), count)
    }

    /// Whole steps in UTC, the last of which is under way.
    pub fn span(self) -> Range<Timestamp> {
        let ((step, count), now) = (self.steps(), Timestamp::now().as_second());
        let end =
            Timestamp::UNIX_EPOCH + SignedDuration::from_secs(now - now % step.as_secs()) + step;
        end - step * count..end
    }
}

#[derive(Serialize)]
pub struct Total {
    #[serde(flatten)]
    pub tally: Tally,
    pub callers: u64,
    pub tools: u64,
}

impl std::ops::Deref for Total {
    type Target = Tally;

    fn deref(&self) -> &Tally {
        &self.tally
    }
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Activity {
    pub since: Timestamp,
    pub total: Total,
    /// Of as long a time just before.
    pub before: Total,
    /// Oldest first, with the empty ones.
    pub steps: Vec<Tally>,
    pub callers: Vec<Tally>,
    pub tools: Vec<Tally>,
}

impl Session {
    pub async fn activity(&self, period: Period) -> Result<Activity, Error> {
        self.require(Permission::ReadReceipts)?;
        let (ledger, span, (step, count)) = (&self.workspace.ledger, period.span(), period.steps());
        ledger.index().await?;
        let over_time = async |start, step, count: i32| {
            let found = ledger.tally(start..span.end, Grouping::Time(step), GROUPS_MAX).await?;
            let numbered = |index: i32| found.iter().find(|one| one.name == index.to_string());
            Ok::<_, Error>(Vec::from_iter(
                (0..count).map(|index| numbered(index).cloned().unwrap_or_default()),
            ))
        };
        let ranked = async |span: Range<Timestamp>, limit| {
            let callers = ledger.tally(span.clone(), Grouping::Caller, limit).await?;
            Ok::<_, Error>([callers, ledger.tally(span, Grouping::Tool, limit).await?])
        };
        let total = |tally: &Tally, ranked: &[Vec<Tally>; 2]| {
            let [callers, tools] =
                ranked.each_ref().map(|all| all.first().map_or(0, |one| one.groups));
            Total { tally: tally.clone(), callers, tools }
        };

        let earlier = span.start - step * count..span.start;
        let (halves, now) = (
            over_time(earlier.start, step * count, 2).await?,
            ranked(span.clone(), GROUPS_MAX).await?,
        );
        let (before, total) =
            (total(&halves[0], &ranked(earlier, 1).await?), total(&halves[1], &now));
        let [callers, tools] = now;
        Ok(Activity {
            since: span.start,
            before,
            total,
            steps: over_time(span.start, step, count).await?,
            callers,
            tools,
        })
    }
}
