//! The rules that are in force, and how quotas stand.

use model::resources::{Kind, Quota, Rule};
use serde::Serialize;
use store::Usage;

use crate::{Error, Session};

#[derive(Serialize)]
pub struct QuotaStatus {
    pub id: String,
    #[serde(flatten)]
    pub quota: Quota,
    /// The most used first.
    pub usage: Vec<Usage>,
}

impl Session {
    /// Those that this caller may read, from wherever they come.
    pub fn rules(&self) -> Vec<(String, Rule)> {
        let all = self.snapshot.catalog.applications.programs.rules.iter();
        let readable =
            all.filter(|(id, _)| self.identity.authority.allows(&Kind::Rule.entry(id, "read")));
        readable.map(|(id, rule)| (id.clone(), Rule::clone(rule))).collect()
    }

    /// What keeps a rule or a quota that this caller may read from doing what it says.
    pub fn policy_faults(&self, kind: Kind, id: &str) -> Vec<String> {
        let faults = self.snapshot.catalog.policy.faults.iter();
        let own = faults.filter(|fault| (fault.kind, &*fault.id) == (kind, id));
        let may_read = self.identity.authority.allows(&kind.entry(id, "read"));
        own.filter(|_| may_read).map(|fault| fault.signal().message).collect()
    }

    /// Those that this caller may read.
    pub async fn quotas(&self) -> Result<Vec<QuotaStatus>, Error> {
        let mut usage = self.workspace.ledger.usage().await?;
        usage.sort_by_key(|one| std::cmp::Reverse(one.used));
        let quotas = &self.snapshot.catalog.applications.programs.quotas;
        let status = |id: &String| QuotaStatus {
            id: id.clone(),
            quota: Quota::clone(&quotas[id]),
            usage: usage.extract_if(.., |one| one.quota == *id).collect(),
        };
        Ok(self.readable_ids(Kind::Quota).map(status).collect())
    }
}
