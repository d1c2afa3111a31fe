//! Members, invitations and roles.

use api::people::{
    InvitationLink, Invite, ListKeptAccounts, NewInvitation, OfferReset, Removal, RemovePerson,
    WithdrawInvitation,
};
use api::resources::{DeleteDocument, Precondition, PutDocument, Spec};
use api::status::{ListRoles, RoleInfo};
use api::workspaces::{ListMembers, MemberInfo, Membership, RemoveMember, Roster, SetMember};
use askama::Template;
use documents::Provenance;
use model::{Error, KeptAccount, Kind, PrincipalId, Rank, WorkspaceId};
use serde_json::json;

use super::frame::Secret;
use super::{Acted, Done, Screen, Shown, Visit, words};
use crate::problem::Problem;

#[derive(Template)]
#[template(path = "console/members.html")]
struct MembersPage<'a> {
    v: &'a Visit,
    roster: Roster,
    roles: Vec<RoleInfo>,
    /// In the default workspace people are invited, and elsewhere chosen from these.
    candidates: Option<Vec<MemberInfo>>,
}

#[derive(Template)]
#[template(path = "console/member.html")]
struct MemberPage<'a> {
    v: &'a Visit,
    member: MemberInfo,
    roles: Vec<RoleInfo>,
    /// What ends with them.
    accounts: Vec<KeptAccount>,
}

#[derive(Template)]
#[template(path = "console/roles.html")]
struct RolesPage<'a> {
    v: &'a Visit,
    roles: Vec<RoleInfo>,
}

impl Visit {
    pub(super) fn is_at_home(&self) -> bool {
        self.workspace().is_default()
    }

    async fn roster(&self, id: WorkspaceId) -> Result<Roster, Problem> {
        let mut roster = self.ask(ListMembers { id }).await?.answer;
        roster.members.sort_by(|a, b| a.name.cmp(&b.name));
        Ok(roster)
    }

    async fn member(&self) -> Result<MemberInfo, Problem> {
        let mut members = self.roster(self.workspace()).await?.members.into_iter();
        let found = members.find(|member| *member.user_id == self.path.id);
        Ok(found.ok_or_else(|| Error::NotFound("there is no such member".into()))?)
    }

    fn rank(&self) -> Result<Rank, Problem> {
        Ok(self.form.parsed("rank")?.unwrap_or(Rank::Member))
    }

    async fn set_member(&self, user: PrincipalId, roles: Option<Vec<String>>) -> Acted {
        let membership = Membership { role: self.rank()?, roles };
        self.ask(SetMember { id: self.workspace(), user, membership }).await?;
        Ok(Done::Stay("Saved.".into()))
    }
}

pub async fn list(v: Visit) -> Shown {
    let mut roster = v.roster(v.workspace()).await?;
    roster.members.retain(|member| member.user_id.is_person());
    let is_candidate = |one: &MemberInfo| {
        one.user_id.is_person() && roster.members.iter().all(|known| known.user_id != one.user_id)
    };
    let candidates = if v.is_at_home() {
        None
    } else {
        let all = v.roster(WorkspaceId::home()).await.map_or(Vec::new(), |all| all.members);
        Some(all.into_iter().filter(is_candidate).collect())
    };
    let roles = v.ask(ListRoles {}).await?;
    Ok(Screen::new("Members", MembersPage { v: &v, roster, roles, candidates }))
}

pub async fn add(v: Visit) -> Acted {
    let (email, roles) = (v.form.get("email"), v.form.all("role"));
    match v.form.get("do") {
        "withdraw" => {
            v.ask(WithdrawInvitation { email: email.into() }).await?;
            Ok(Done::Stay(format!("Withdrew the invitation of {email}.")))
        }
        "add" => {
            let roles = Some(roles).filter(|roles| !roles.is_empty());
            v.set_member(v.form.get("member").into(), roles).await
        }
        _ => {
            let new = NewInvitation { email: email.into(), rank: v.rank()?, roles };
            let InvitationLink { link, .. } = v.ask(Invite { new }).await?;
            let heading = format!("Send this link to {email}");
            let advice = "The gateway sends no mail. The link works once, for 48 hours.".into();
            let page = Secret { heading, advice, secret: link.as_str(), back: "members" };
            Ok(Done::Show(Screen::new("Invitation", page)))
        }
    }
}

pub async fn show(v: Visit) -> Shown {
    let member = v.member().await?;
    let accounts = v.ask(ListKeptAccounts { email: member.name.clone() }).await?;
    let roles = v.ask(ListRoles {}).await?;
    Ok(Screen::new(member.name.clone(), MemberPage { v: &v, member, accounts, roles }))
}

pub async fn change(v: Visit) -> Acted {
    let MemberInfo { user_id, name, .. } = v.member().await?;
    if v.form.has("do", "reset") {
        let InvitationLink { link, .. } = v.ask(OfferReset { email: name.clone() }).await?;
        let heading = format!("Send this link to {name}");
        let advice = "Whoever has it can sign in as them. It works once, for 4 hours.".into();
        let page = Secret { heading, advice, secret: link.as_str(), back: "members" };
        return Ok(Done::Show(Screen::new("Reset link", page)));
    }
    if !v.form.has("do", "remove") {
        return v.set_member(user_id, Some(v.form.all("role"))).await;
    }
    let removal = Removal { take_over: v.form.all("take_over") };
    let revoked = if v.is_at_home() {
        v.ask(RemovePerson { email: name.clone(), removal }).await?
    } else {
        v.ask(RemoveMember { id: v.workspace(), user: user_id, removal }).await?.answer.revoked
    };
    let revoked = Vec::from_iter(revoked.into_iter().map(|account| account.name)).join(", ");
    let also = if revoked.is_empty() { revoked } else { format!(", and revoked {revoked}") };
    Ok(Done::Go("members".into(), format!("Removed {name}{also}.")))
}

pub async fn roles(v: Visit) -> Shown {
    Ok(Screen::new("Roles", RolesPage { v: &v, roles: v.ask(ListRoles {}).await? }))
}

pub async fn change_role(v: Visit) -> Acted {
    let name = v.form.given("name").unwrap_or_default();
    let uri = format!("{}/{name}", Kind::Role.path());
    if v.form.has("do", "delete") {
        v.ask(DeleteDocument { uri, expected: None }).await?;
        return Ok(Done::Stay(format!("Deleted {name}.")));
    }
    let expected = (!v.form.has("do", "create")).then_some(Precondition::Anything);
    v.ask(PutDocument { uri, expected, spec: Spec(json!({ "acl": v.form.lines("acl") })) }).await?;
    Ok(Done::Stay(format!("Saved {name}.")))
}
