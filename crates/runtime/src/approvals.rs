//! Calls that wait for a person.

use std::time::Duration;

use catalog::{Principal, Tool};
use clock::Moment;
use jiff::Timestamp;
use mcp::{Members, quote};
use model::{ApprovalId, ApprovalState, BATCH, Case, Error, HeldCall, Permission, new_id};
use receipts::Digest;
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer};
use serde_json::json;
use serde_json::value::RawValue;
use store::Approval;

use crate::workspace::Workspace;
use crate::{CallError, Snapshot};

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ApprovalSettings {
    /// How long a request waits, and then how long its verdict stands.
    #[serde(deserialize_with = "model::limits::duration")]
    #[schemars(with = "String")]
    pub expires: Duration,
    /// How long a held call waits for its verdict, where its client cannot open the link.
    #[serde(deserialize_with = "some_duration")]
    #[schemars(with = "String")]
    pub wait: Option<Duration>,
    /// Whether people are kept from approving their own calls.
    pub exclude_requester: bool,
}

impl Default for ApprovalSettings {
    fn default() -> Self {
        Self { expires: Duration::from_hours(4), wait: None, exclude_requester: false }
    }
}

fn some_duration<'de, D: Deserializer<'de>>(written: D) -> Result<Option<Duration>, D::Error> {
    model::limits::duration(written).map(Some)
}

/// The same text for the same JSON, whatever its spacing, escapes and order of keys.
fn canonical(json: &str) -> String {
    let json = json.trim();
    if let Some(members) = json.starts_with('{').then(|| Members::of(json)).flatten() {
        let member =
            |(key, value): (_, &RawValue)| format!("{}:{}", quote(key), canonical(value.get()));
        let mut members = Vec::from_iter(members.iter().map(member));
        members.sort();
        format!("{{{}}}", members.join(","))
    } else if let Ok(items) = serde_json::from_str::<Vec<&RawValue>>(json) {
        format!("[{}]", Vec::from_iter(items.iter().map(|item| canonical(item.get()))).join(","))
    } else {
        serde_json::from_str::<String>(json).map_or(json.into(), |text| quote(&text))
    }
}

impl Snapshot {
    pub fn can_approve(&self, name: &str) -> bool {
        let person = self.holders.people().find(|member| member.name == name);
        let held = person.map(|person| self.catalog.roles.held_by(person));
        held.is_some_and(|held| held.grant(Permission::DecideApprovals.entry()).is_some())
    }
}

impl Workspace {
    pub fn approval_page(&self, id: &ApprovalId) -> String {
        self.node.console(self.id(), &format!("approvals/{id}"))
    }

    pub(crate) fn held_call(&self, approval: &Approval) -> Result<HeldCall, Error> {
        Ok(self.node.vault.open(&approval.id, &approval.sealed)?)
    }

    /// It is keyed, so that a thief of the store cannot try out guesses at the arguments.
    pub(crate) fn fingerprint(
        &self,
        principal: &Principal,
        tool: &Tool,
        arguments: &str,
    ) -> Digest {
        let call = json!([principal.id, tool.path.as_str(), tool.digest, canonical(arguments)]);
        self.node.vault.digest(&Digest::of(call.to_string()).to_string())
    }

    /// As it is to be stored.
    pub(crate) fn request_approval(
        &self,
        call: &HeldCall,
        principal: &Principal,
        tool: &Tool,
    ) -> Approval {
        let id = ApprovalId::from(new_id("apr"));
        Approval {
            fingerprint: self.fingerprint(principal, tool, &call.arguments),
            principal: principal.id.clone(),
            state: ApprovalState::Pending,
            decided_by: None,
            note: None,
            lapse: None,
            sealed: self.node.vault.seal(&id, call),
            created_at: Timestamp::now(),
            expires_at: Moment::now() + self.node.approvals.expires,
            id,
        }
    }

    pub(crate) fn unapproved(&self, call: &HeldCall, approval: &Approval) -> CallError {
        let (id, link) = (approval.id.clone(), self.approval_page(&approval.id));
        CallError::Unapproved {
            id,
            reasons: call.reasons(),
            link,
            until: approval.expires_at.on_the_wall(),
            can_poll: self.snapshot().catalog.applications.programs.can_ask(),
        }
    }

    pub fn case(&self, approval: Approval) -> Result<Case, Error> {
        let request = self.held_call(&approval)?;
        let Approval { id, state, decided_by, note, lapse, created_at, expires_at, .. } = approval;
        Ok(Case {
            id,
            state,
            request,
            decided_by,
            note,
            lapse,
            created_at,
            expires_at: expires_at.on_the_wall(),
        })
    }

    /// Anyone may see their own.
    pub async fn case_for(&self, principal: &Principal, id: &ApprovalId) -> Result<Case, Error> {
        let found = self.ledger.approval(id).await?.filter(|approval| {
            approval.principal == principal.id
                || principal.authority.allows(Permission::DecideApprovals.entry())
        });
        let unknown = || Error::NotFound("there is no such approval that you may see".into());
        self.case(found.ok_or_else(unknown)?)
    }

    /// Those that wait come first.
    pub async fn cases(&self, skip: u32) -> Result<Vec<Case>, Error> {
        let stored = self.ledger.approvals(skip, BATCH).await?;
        stored.into_iter().map(|one| self.case(one)).collect()
    }
}
