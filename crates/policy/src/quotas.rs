//! What one call costs under a quota.

use std::sync::Arc;

use catalog::{Principal, Tool};
use documents::{Per, Quota, Then};
use jiff::SignedDuration;
use model::Charge;
use receipts::DenialReason;
use rust_decimal::Decimal;
use serde_json::Map;

use super::formulas::Compiler;
use super::{Compiled, Occasion, Veto};

pub struct Metered {
    id: String,
    quota: Arc<Quota>,
    period: SignedDuration,
    sum: Option<Compiled>,
}

impl Metered {
    pub(super) fn new(id: &str, quota: &Arc<Quota>, tool: &Tool, compiler: &mut Compiler) -> Self {
        let sum = quota.sum.as_ref().map(|sum| compiler.formula(sum, "number", tool));
        Self {
            id: id.into(),
            quota: quota.clone(),
            period: quota.period().unwrap_or_default(),
            sum,
        }
    }

    pub(super) fn fault(&self) -> Option<String> {
        self.sum.clone()?.err()
    }

    pub fn source(&self) -> String {
        format!("quotas/{}", self.id)
    }

    pub fn asks(&self) -> bool {
        self.quota.then == Then::Approval && !self.quota.watch
    }

    pub fn only_watches(&self) -> bool {
        self.quota.watch
    }

    pub(super) fn has_a_sum(&self) -> bool {
        self.sum.is_some()
    }

    /// For the receipt of a call that does not fit, if it only watches.
    pub fn would(&self) -> String {
        let verb = if self.quota.then == Then::Approval { "ask for approval" } else { "deny" };
        format!("{} would {verb}", self.source())
    }

    /// As in "the quota `refunds` allows 500 of `amount` every 1d".
    pub fn terms(&self) -> String {
        let Quota { limit, sum, every, .. } = &*self.quota;
        let calls = if *limit == Decimal::ONE { "call" } else { "calls" };
        let unit = sum.as_ref().map_or(calls.into(), |sum| format!("of `{sum}`"));
        format!("the quota `{}` allows {limit} {unit} every {every}", self.id)
    }

    /// Of a call that cannot be counted.
    pub fn veto(&self, why: String) -> Veto {
        let own = format!("{}, and this call cannot be counted", self.terms());
        Veto { recorded: format!("{own}: {why}"), ..Veto::plain(DenialReason::Quota, own) }
    }

    pub async fn charge(&self, occasion: &Occasion<'_>) -> Result<Charge, String> {
        let amount = match &self.sum {
            None => Decimal::ONE,
            Some(program) => {
                let json =
                    occasion.run(&program.clone()?, &Default::default(), &Map::new(), None).await?;
                // What is negative would make room for more.
                json.parse()
                    .ok()
                    .filter(|amount| *amount >= Decimal::ZERO)
                    .ok_or("the amount is negative")?
            }
        };
        Ok(self.charge_of(amount, occasion.tool, occasion.principal))
    }

    fn charge_of(&self, amount: Decimal, tool: &Tool, principal: &Principal) -> Charge {
        let subject = self.quota.per.iter().map(|per| match per {
            Per::Token => principal.first_token.as_deref().unwrap_or(&principal.caller.name),
            Per::Principal => &principal.caller.name,
            Per::Connection if let Some(key) = tool.path.connection() => key,
            Per::Tool | Per::Connection => &tool.name,
        });
        let (quota, subject) = (self.id.clone(), Vec::from_iter(subject).join(", "));
        Charge { quota, subject, amount, limit: Some(self.quota.limit), period: self.period }
    }

    /// Of a call whose arguments are not known.
    pub fn count(&self, tool: &Tool, principal: &Principal) -> Option<Charge> {
        self.sum.is_none().then(|| self.charge_of(Decimal::ONE, tool, principal))
    }
}
