//! A component that runs in the background: when asked to, or on a schedule.

use authority::Acl;
use croner::Cron;
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Id;
use super::spelling::Identified;

const DELAY_MAX: SignedDuration = SignedDuration::from_hours(24);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct JobDefinition {
    #[serde(default, skip_serializing)]
    id: Option<Id>,
    pub component_id: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    description: Option<String>,
    /// Only kept. The component says what its parameters are.
    #[serde(default, skip_serializing_if = "Value::is_null")]
    parameters: Value,
    #[serde(default)]
    pub acl: Acl,
    /// Five fields of cron, in UTC.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub schedule: Option<String>,
    #[serde(default)]
    pub retry: Retry,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Retry {
    pub max_attempts: u32,
    delay_seconds: u32,
}

impl Default for Retry {
    fn default() -> Self {
        Self { max_attempts: 1, delay_seconds: 30 }
    }
}

impl Retry {
    /// How long to wait after so many failures, if there is to be another attempt.
    pub fn delay_after(self, failures: u32) -> Option<SignedDuration> {
        let seconds = i64::from(self.delay_seconds) << (failures - 1).min(24);
        (failures < self.max_attempts).then(|| SignedDuration::from_secs(seconds).min(DELAY_MAX))
    }
}

impl Identified for JobDefinition {
    fn id(&mut self) -> &mut Option<Id> {
        &mut self.id
    }
}

impl JobDefinition {
    /// When its schedule next comes round, if it has one.
    pub fn next_after(&self, now: Timestamp) -> Result<Option<Timestamp>, String> {
        let Some(schedule) = &self.schedule else { return Ok(None) };
        let unreadable =
            |why: String| format!("`schedule` is five fields of cron, as in \"0 6 * * *\": {why}");
        if schedule.split_whitespace().count() != 5 {
            return Err(unreadable("it has another number of fields".into()));
        }
        let now = now.to_zoned_datetime(TimeZone::UTC);
        let next = schedule.parse::<Cron>().and_then(|cron| cron.find_next_occurrence(&now, false));
        next.map(|next| Some(next.timestamp())).map_err(|why| unreadable(why.to_string()))
    }

    pub fn check(&self) -> Result<(), String> {
        self.next_after(Timestamp::now()).map(drop)
    }
}
