//! What the flow guard knows, and what people let pass it.

use api::NoContent;
use api::flow::{ClearExposure, EndAllowance, ExposedToken, FlowStatus, GetFlow, Unlabelled};
use indexmap::IndexMap;
use jiff::{SignedDuration, Timestamp};
use model::flow::{Allowance, Leave, Reach};
use model::{Error, HeldCall, PrincipalId, new_id};
use receipts::Change;
use runtime::Amendment;
use serde_json::json;

use crate::{Answered, Cleared, Handle};

const AN_HOUR: SignedDuration = SignedDuration::from_hours(1);
const READINGS_MAX: u32 = 1000;

impl Cleared {
    /// Gives the standing leave that an approval of this reach comes with.
    pub(crate) async fn allow(
        &self,
        amendment: &mut Amendment<'_>,
        call: &HeldCall,
        principal: PrincipalId,
        reach: Reach,
    ) -> Result<(), Error> {
        let (leaves, until): (Vec<_>, _) = match (reach, &call.flow) {
            (Reach::Once, _) => return Ok(()),
            (_, None) => {
                return Err(Error::Invalid(
                    "the flow guard does not hold this call, so it is approved once or not at all"
                        .into(),
                ));
            }
            (Reach::Destination, Some(hazard)) if !hazard.can_be_made_known() => {
                return Err(Error::Invalid(
                    "this call has no destination that can be made known".into(),
                ));
            }
            (Reach::Destination, Some(hazard)) => {
                let names = hazard.destinations.iter().map(|one| one.text.clone());
                (names.map(|destination| Leave::Destination { destination }).collect(), None)
            }
            (Reach::Connection, Some(hazard)) => {
                let leave = |key: &String| Leave::Connection {
                    connection: key.clone(),
                    holder: hazard.holder.clone(),
                };
                (hazard.connections.iter().map(leave).collect(), Some(Timestamp::now() + AN_HOUR))
            }
        };
        // Else taking one back would leave its twin in force.
        for earlier in self.workspace.ledger.allowances_of(&principal).await? {
            if leaves.contains(&earlier.leave) {
                amendment.end_allowance(&earlier).await?;
            }
        }
        for leave in leaves {
            let allowance = Allowance {
                id: new_id("alw"),
                principal: principal.clone(),
                caller: call.caller.clone(),
                leave,
                given_by: self.identity.member.name.clone(),
                given_at: Timestamp::now(),
                until,
            };
            amendment.add_allowance(&allowance).await?;
            record(amendment, "flow.allowed", &allowance).await?;
        }
        Ok(())
    }
}

/// A destination is an agent's words, so it lies beside the chain.
async fn record(
    amendment: &mut Amendment<'_>,
    action: &str,
    allowance: &Allowance,
) -> Result<(), Error> {
    let Allowance { id, caller, leave, until, .. } = allowance;
    let change = Change::new(action, caller, json!({ "id": id, "until": until }));
    amendment.record_with_note(change, Some(&leave.to_string())).await.map(drop)
}

impl Handle for GetFlow {
    async fn handle(self, caller: Cleared) -> Answered<Self> {
        let (ledger, mut exposed) = (&caller.workspace.ledger, IndexMap::new());
        let exposures = ledger.exposures(READINGS_MAX).await?;
        let more = exposures.len() == READINGS_MAX as usize;
        for (id, reading, until) in exposures {
            let Some(holder) = caller.snapshot.access.live_by_id(&id.as_str().into()) else {
                continue;
            };
            let (name, until) = (holder.caller.name.clone(), until.on_the_wall());
            let new = ExposedToken { id: id.clone(), name, readings: Vec::new(), until };
            exposed.entry(id).or_insert(new).readings.push(reading);
        }
        let mut allowances = ledger.allowances().await?;
        allowances.retain(|one| caller.snapshot.can_approve(&one.given_by));
        let unlabelled = caller.catalog().unlabelled().into_iter();
        Ok(FlowStatus {
            guard: caller.workspace.oversight(&caller.snapshot).flow.guard,
            exposed: exposed.into_values().collect(),
            more,
            allowances,
            unlabelled: unlabelled
                .map(|(connection, tools)| Unlabelled { connection, tools })
                .collect(),
        })
    }
}

impl Handle for ClearExposure {
    async fn handle(self, caller: Cleared) -> Answered<Self> {
        let (mut amendment, caller) = caller.amend().await?;
        caller.require_in_person()?;
        let holders = caller.holders(&self.name)?;
        caller.require_no_stake_in(&holders[0].member.id).await?;
        let ids =
            std::collections::BTreeSet::from_iter(holders.iter().filter_map(|one| one.reader()));
        for id in &ids {
            amendment.clear_readings(id).await?;
        }
        let change = Change::new("flow.cleared", &holders[0].caller.name, json!({ "tokens": ids }));
        amendment.commit([change]).await.map(|_| NoContent)
    }
}

impl Handle for EndAllowance {
    async fn handle(self, caller: Cleared) -> Answered<Self> {
        let (mut amendment, caller) = caller.amend().await?;
        let mut all = caller.workspace.ledger.allowances().await?.into_iter();
        let unknown = || Error::NotFound("there is no such allowance, or it has ended".into());
        let allowance = all.find(|one| one.id == self.id).ok_or_else(unknown)?;
        amendment.end_allowance(&allowance).await?;
        record(&mut amendment, "flow.disallowed", &allowance).await?;
        amendment.commit([]).await.map(|_| NoContent)
    }
}
