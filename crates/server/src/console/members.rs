//! Members, invitations and roles.

use askama::Template;
use gateway::admin::{KeptAccount, Paging, Precondition, Rank};
use gateway::connect::{Contributor, Inspector, Membership};
use gateway::people::NewInvitation;
use gateway::resources::Kind;
use gateway::{DEFAULT_WORKSPACE, Error};
use jiff::Timestamp;
use serde::Deserialize;
use serde_json::json;

use super::frame::Secret;
use super::visit::typed;
use super::{Acted, Done, Screen, Shown, Visit, words};
use crate::problem::Problem;

#[derive(Default, Deserialize)]
struct Roster {
    members: Vec<Member>,
    invitations: Vec<Invitation>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Member {
    user_id: String,
    name: String,
    role: String,
    roles: Vec<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Invitation {
    email: String,
    role: String,
    expires_at: Timestamp,
}

#[derive(Deserialize)]
pub struct Role {
    pub id: String,
    acl: Vec<String>,
    source: String,
}

#[derive(Template)]
#[template(path = "console/members.html")]
struct List<'a> {
    v: &'a Visit,
    roster: Roster,
    roles: Vec<Role>,
    /// In the default workspace people are invited, and elsewhere chosen from these.
    candidates: Option<Vec<Member>>,
}

#[derive(Template)]
#[template(path = "console/member.html")]
struct One<'a> {
    v: &'a Visit,
    member: Member,
    roles: Vec<Role>,
    /// What ends with them.
    accounts: Vec<KeptAccount>,
}

#[derive(Template)]
#[template(path = "console/roles.html")]
struct Roles<'a> {
    v: &'a Visit,
    roles: Vec<Role>,
}

impl Member {
    fn is_person(&self) -> bool {
        gateway::is_person(&self.user_id)
    }
}

impl Visit {
    pub(super) fn is_at_home(&self) -> bool {
        self.session.workspace_id() == DEFAULT_WORKSPACE
    }

    pub(super) fn roles(&self) -> Result<Vec<Role>, Problem> {
        typed(&self.session.documents(Kind::Role, Paging::default()).into())
    }

    async fn roster(&self, workspace: &str) -> Result<Roster, Problem> {
        let mut roster: Roster = typed(&self.cleared::<Inspector>()?.members(workspace).await?)?;
        roster.members.sort_by(|a, b| a.name.cmp(&b.name));
        Ok(roster)
    }

    async fn member(&self) -> Result<Member, Problem> {
        let mut members = self.roster(self.session.workspace_id()).await?.members.into_iter();
        let found = members.find(|member| member.user_id == self.path.id);
        Ok(found.ok_or_else(|| Error::NotFound("there is no such member".into()))?)
    }

    fn rank(&self) -> Result<Rank, Problem> {
        Ok(self.form.parsed("rank")?.unwrap_or(Rank::Member))
    }

    async fn set_member(&self, id: &str, roles: Option<Vec<String>>) -> Result<(), Problem> {
        let membership = Membership { role: self.rank()?, roles };
        self.cleared::<Contributor>()?
            .set_member(self.session.workspace_id(), id, membership)
            .await?;
        Ok(())
    }
}

pub async fn list(v: Visit) -> Shown {
    let mut roster = v.roster(v.session.workspace_id()).await?;
    roster.members.retain(Member::is_person);
    let candidates = match v.is_at_home() {
        true => None,
        false => {
            let mut all = v.roster(DEFAULT_WORKSPACE).await.unwrap_or_default().members;
            all.retain(|one| {
                one.is_person() && roster.members.iter().all(|known| known.user_id != one.user_id)
            });
            Some(all)
        }
    };
    Ok(Screen::new("Members", List { v: &v, roster, roles: v.roles()?, candidates }))
}

pub async fn add(v: Visit) -> Acted {
    let (email, roles) = (v.form.get("email"), v.form.all("role"));
    match v.form.get("do") {
        "withdraw" => drop(v.session.remove_person(email, &[]).await?),
        "add" => {
            v.set_member(v.form.get("member"), Some(roles).filter(|roles| !roles.is_empty()))
                .await?
        }
        _ => {
            let new = NewInvitation { email: email.into(), rank: v.rank()?, roles };
            let (secret, _) = v.session.invite(new, &v.visitor.server.gateway.sign_in).await?;
            let link = v.visitor.at(&crate::invitation_path(&secret));
            let heading = format!("Send this link to {email}");
            let advice = "The gateway sends no mail. The link works once, for 48 hours.".into();
            let page = Secret { heading, advice, secret: link.as_str(), back: "members" };
            return Ok(Done::Show(Screen::new("Invitation", page)));
        }
    }
    Ok(Done::Stay("Saved.".into()))
}

pub async fn show(v: Visit) -> Shown {
    let member = v.member().await?;
    let accounts = v.session.accounts_kept_by(&member.name).await?;
    Ok(Screen::new(member.name.clone(), One { v: &v, member, accounts, roles: v.roles()? }))
}

pub async fn change(v: Visit) -> Acted {
    let Member { user_id, name, .. } = v.member().await?;
    if !v.form.has("do", "remove") {
        v.set_member(&user_id, Some(v.form.all("role"))).await?;
        return Ok(Done::Stay("Saved.".into()));
    }
    let take_over = v.form.all("take_over");
    let revoked = if v.is_at_home() {
        v.session.remove_person(&name, &take_over).await?
    } else {
        let (contributor, workspace) = (v.cleared::<Contributor>()?, v.session.workspace_id());
        typed(&contributor.remove_member(workspace, &user_id, &take_over).await?["revoked"])?
    };
    let revoked = Vec::from_iter(revoked.into_iter().map(|account| account.name)).join(", ");
    let also = if revoked.is_empty() { revoked } else { format!(", and revoked {revoked}") };
    Ok(Done::Go("members".into(), format!("Removed {name}{also}.")))
}

pub async fn roles(v: Visit) -> Shown {
    Ok(Screen::new("Roles", Roles { v: &v, roles: v.roles()? }))
}

pub async fn change_role(v: Visit) -> Acted {
    let name = v.form.given("name").unwrap_or_default();
    if v.form.has("do", "delete") {
        v.session.delete_document(Kind::Role, name.clone(), Precondition::Anything).await?;
        return Ok(Done::Stay(format!("Deleted {name}.")));
    }
    let precondition =
        if v.form.has("do", "create") { Precondition::Nothing } else { Precondition::Anything };
    let role = (Kind::Role, name.clone(), json!({ "acl": v.form.lines("acl") }));
    v.session.put_documents(vec![role], precondition).await?;
    Ok(Done::Stay(format!("Saved {name}.")))
}
