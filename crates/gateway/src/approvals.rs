//! Calls that wait for a person.

use std::time::Duration;

use jiff::Timestamp;
use mcp::{Members, quote};
use model::Permission;
use receipts::{Change, Digest};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;
use serde_json::value::RawValue;
use store::Approval;

pub use crate::policy::Demand;
pub use store::ApprovalState;

use crate::access::{Principal, is_person};
use crate::catalog::Tool;
use crate::gateway::Node;
use crate::workspace::{Snapshot, Workspace};
use crate::{CallError, Error, Session};

const LISTED_MAX: u32 = 200;

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// How long a request waits, and then how long its verdict stands.
    #[serde(deserialize_with = "model::limits::duration")]
    #[schemars(with = "String")]
    pub expires: Duration,
    /// Whether people are kept from approving their own calls.
    pub exclude_requester: bool,
}

impl Default for Settings {
    fn default() -> Self {
        Self { expires: Duration::from_hours(4), exclude_requester: false }
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Request {
    pub caller: String,
    pub client: Option<String>,
    pub tool: String,
    /// Exactly as they would be sent.
    pub arguments: String,
    pub demands: Vec<Demand>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Case {
    pub id: String,
    pub state: ApprovalState,
    #[serde(flatten)]
    pub request: Request,
    pub decided_by: Option<String>,
    pub note: Option<String>,
    pub created_at: Timestamp,
    pub expires_at: Timestamp,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Verdict {
    pub approve: bool,
    /// For the caller.
    pub note: Option<String>,
}

/// The same text for the same JSON, whatever its spacing, escapes and order of keys.
fn canonical(json: &str) -> String {
    let json = json.trim();
    if let Some(members) = json.starts_with('{').then(|| Members::of(json)).flatten() {
        let mut members = Vec::from_iter(
            members.iter().map(|(key, value)| format!("{}:{}", quote(key), canonical(value.get()))),
        );
        members.sort();
        format!("{{{}}}", members.join(","))
    } else if let Ok(items) = serde_json::from_str::<Vec<&RawValue>>(json) {
        format!("[{}]", Vec::from_iter(items.iter().map(|item| canonical(item.get()))).join(","))
    } else {
        serde_json::from_str::<String>(json).map_or(json.into(), |text| quote(&text))
    }
}

impl Request {
    pub(crate) fn fingerprint(principal: &Principal, tool: &Tool, arguments: &str) -> Digest {
        Digest::of(
            json!([principal.caller.id, tool.path.as_str(), tool.digest, canonical(arguments)])
                .to_string(),
        )
    }

    pub(crate) fn of(approval: &Approval, node: &Node) -> Result<Self, Error> {
        Ok(node.vault.open(&approval.id, &approval.sealed)?)
    }

    pub(crate) fn stored(&self, principal: &Principal, tool: &Tool, node: &Node) -> Approval {
        let (id, now) = (store::new_id("apr"), Timestamp::now());
        Approval {
            fingerprint: Self::fingerprint(principal, tool, &self.arguments),
            principal: principal.caller.id.clone(),
            state: ApprovalState::Pending,
            decided_by: None,
            note: None,
            sealed: node.vault.seal(&id, self),
            created_at: now,
            expires_at: now + node.approvals.expires,
            id,
        }
    }

    pub fn reasons(&self) -> String {
        Vec::from_iter(self.demands.iter().map(|demand| demand.reason.trim_end_matches('.')))
            .join("; ")
    }

    pub(crate) fn refusal(&self, approval: &Approval, workspace: &Workspace) -> CallError {
        let (id, link) = (approval.id.clone(), workspace.approval_page(&approval.id));
        CallError::Unapproved { id, reasons: self.reasons(), link, until: approval.expires_at }
    }
}

impl Snapshot {
    pub(crate) fn can_approve(&self, name: &str) -> bool {
        let mut people = self.holders.members.iter().filter(|member| is_person(&member.id));
        let held =
            people.find(|member| member.name == name).map(|one| self.catalog.roles.held_by(one));
        held.is_some_and(|held| held.grant(Permission::DecideApprovals.entry()).is_some())
    }
}

impl Workspace {
    pub fn approval_page(&self, id: &str) -> String {
        self.node.console(self.id(), &format!("approvals/{id}"))
    }

    fn case(&self, approval: Approval) -> Result<Case, Error> {
        let request = Request::of(&approval, &self.node)?;
        let Approval { id, state, decided_by, note, created_at, expires_at, .. } = approval;
        Ok(Case { id, state, request, decided_by, note, created_at, expires_at })
    }

    /// Anyone may see their own.
    pub async fn case_for(&self, principal: &Principal, id: &str) -> Result<Case, Error> {
        let found = self.ledger.approval(id).await?.filter(|approval| {
            approval.principal == principal.caller.id
                || principal.authority.allows(Permission::DecideApprovals.entry())
        });
        self.case(
            found.ok_or_else(|| {
                Error::NotFound("there is no such approval that you may see".into())
            })?,
        )
    }

    /// Those that wait come first.
    pub async fn cases(&self) -> Result<Vec<Case>, Error> {
        self.ledger.approvals(LISTED_MAX).await?.into_iter().map(|one| self.case(one)).collect()
    }
}

impl Session {
    pub async fn approvals(&self) -> Result<Vec<Case>, Error> {
        self.require(Permission::DecideApprovals)?;
        self.workspace.cases().await
    }

    pub async fn approval(&self, id: &str) -> Result<Case, Error> {
        self.workspace.case_for(&self.identity, id).await
    }

    pub async fn decide(&self, id: &str, verdict: Verdict) -> Result<Case, Error> {
        let (mut amendment, session) = self.amend().await?;
        session.require(Permission::DecideApprovals)?;
        if !session.identity.token.purpose.is_in_person() {
            return Err(Error::Forbidden(
                "only a person decides this: in the console, or after `counterfoil login`".into(),
            ));
        }
        let (settings, caller) = (self.workspace.node.approvals, &session.identity.caller);
        let approval = self.workspace.ledger.approval(id).await?;
        let approval =
            approval.ok_or_else(|| Error::NotFound("there is no such approval".into()))?;
        let store = &self.workspace.node.store;
        if verdict.approve
            && settings.exclude_requester
            && store.descends_from(&approval.principal, &caller.id).await?
        {
            let why = "somebody else must approve your own call, or that of a token that you made";
            return Err(Error::Forbidden(why.into()));
        }
        let (state, action) = match verdict.approve {
            true => (ApprovalState::Approved, "approval.approved"),
            false => (ApprovalState::Rejected, "approval.rejected"),
        };
        let note = verdict.note.map(|note| format!("{:.500}", note.replace('\0', "")));
        let (decided_by, expires_at) =
            (Some(caller.name.clone()), Timestamp::now() + settings.expires);
        let decided = Approval { state, decided_by, note, expires_at, ..approval };
        if !amendment.decide_approval(&decided).await? {
            return Err(Error::Conflict("this has been decided, or has expired".into()));
        }
        let case = self.workspace.case(decided)?;
        let detail = json!({ "caller": case.request.caller, "tool": case.request.tool });
        amendment.record_with_note(Change::new(action, id, detail), case.note.as_deref()).await?;
        amendment.commit([]).await.map(|_| case)
    }
}
