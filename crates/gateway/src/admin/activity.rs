//! What has been called lately, in figures.

use jiff::{SignedDuration, Timestamp};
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
    pub fn span(self) -> std::ops::Range<Timestamp> {
        let ((step, count), now) = (self.steps(), Timestamp::now().as_second());
        let end =
            Timestamp::UNIX_EPOCH + SignedDuration::from_secs(now - now % step.as_secs()) + step;
        end - step * count..end
    }
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Activity {
    pub since: Timestamp,
    pub total: Tally,
    /// Of as long a time just before.
    pub before: Tally,
    /// Oldest first, with the empty ones.
    pub steps: Vec<Tally>,
    pub callers: Vec<Tally>,
    pub tools: Vec<Tally>,
}

impl Session {
    pub async fn activity(&self, period: Period) -> Result<Activity, Error> {
        self.require(super::receipts::READ)?;
        let (ledger, span, (step, count)) = (&self.workspace.ledger, period.span(), period.steps());
        let over_time = async |start, step, count: i32| {
            let found = ledger.tally(start..span.end, Grouping::Time(step), GROUPS_MAX).await?;
            let numbered = |index: i32| found.iter().find(|one| one.name == index.to_string());
            Ok::<_, Error>(Vec::from_iter(
                (0..count).map(|index| numbered(index).cloned().unwrap_or_default()),
            ))
        };
        let halves = over_time(span.start - step * count, step * count, 2).await?;
        Ok(Activity {
            since: span.start,
            before: halves[0].clone(),
            total: halves[1].clone(),
            steps: over_time(span.start, step, count).await?,
            callers: ledger.tally(span.clone(), Grouping::Caller, GROUPS_MAX).await?,
            tools: ledger.tally(span.clone(), Grouping::Tool, GROUPS_MAX).await?,
        })
    }
}
