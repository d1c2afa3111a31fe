//! Members and invitations.

use admin::Requester;
use api::people::{
    Departure, GetDeparture, InvitationLink, Invite, ListKeptAccounts, NewInvitation, OfferReset,
    Removal, RemovePerson, WithdrawInvitation,
};
use api::status::{ListRoles, RoleInfo};
use api::workspaces::{ListMembers, MemberInfo, Membership, RemoveMember, Roster, SetMember};
use askama::Template;
use http::StatusCode;
use model::{Error, KeptAccount, PrincipalId, Rank};

use super::cell::{Cell, Facts, badge, button, code, plain, quiet, time};
use super::form::Halt;
use super::frame::Secret;
use super::{Acted, Done, Screen, Shown, Table, Visit, words};
use crate::problem::Problem;

#[derive(Template)]
#[template(path = "console/members.html")]
struct MembersPage<'a> {
    v: &'a Visit,
    table: Table<'a>,
    roles: Vec<RoleInfo>,
}

#[derive(Template)]
#[template(path = "console/member.html")]
struct MemberPage<'a> {
    v: &'a Visit,
    member: MemberInfo,
    facts: Facts<'a>,
    /// As the form has them.
    rank: String,
    chosen: Vec<String>,
    roles: Vec<RoleInfo>,
    may_remove: bool,
    /// What ends with them.
    accounts: Vec<KeptAccount>,
}

impl Visit {
    fn is_at_home(&self) -> bool {
        self.workspace().is_default()
    }

    fn has_passwords(&self) -> bool {
        self.visitor.people().sign_in.local
    }

    async fn roster(&self) -> Result<Roster, Error> {
        let mut roster = self.ask(ListMembers { id: self.workspace() }).await?.answer;
        roster.members.retain(|member| member.user_id.is_person());
        roster.members.sort_by(|a, b| a.name.cmp(&b.name));
        Ok(roster)
    }

    async fn member(&self) -> Result<MemberInfo, Error> {
        let found =
            self.roster().await?.members.into_iter().find(|one| *one.user_id == self.path.id);
        found.ok_or_else(|| Error::NotFound("there is no such member".into()))
    }

    fn chosen_rank(&self) -> Result<Rank, Problem> {
        Ok(self.form.parsed("rank")?.unwrap_or(Rank::Member))
    }
}

fn roles_of(rank: Rank, roles: &[String]) -> Cell {
    quiet("None here").only_if(roles.is_empty() && rank == Rank::Member)
        + roles.iter().map(code).collect()
}

pub async fn list(v: Visit) -> Shown {
    let (Roster { members, invitations }, roles) = (v.roster().await?, v.ask(ListRoles {}).await?);
    let members = members.iter().map(|one| {
        let tools = plain("Their tools").to(format!("tools?as={}", words::encoded(&one.name)));
        [
            plain(&one.name).to(format!("members/{}", one.user_id)),
            plain(one.role),
            roles_of(one.role, &one.roles),
            tools,
        ]
    });
    let invited = invitations.iter().map(|one| {
        let withdraw = button("Withdraw", [("do", "withdraw"), ("email", &one.email)]);
        let person =
            plain(&one.email) + badge("", "invited") + quiet("until") + time(one.expires_at);
        [
            person,
            plain(one.role),
            roles_of(one.role, &one.roles),
            withdraw.only_if(one.role >= v.rank()),
        ]
    });
    let table = v.list("", &["Person", "Rank", "Roles", ""], members.chain(invited)).or_say("");
    Ok(Screen::new("Members", MembersPage { v: &v, table, roles }))
}

fn link_to_send(title: &str, to: &str, link: &InvitationLink, advice: &str) -> Done {
    let (heading, advice) = (format!("Send this link to {to}"), advice.into());
    Done::Show(Screen::new(
        title,
        Secret { heading, advice, secret: link.link.as_str(), back: "members" },
    ))
}

async fn set_member(
    v: &Visit,
    requester: &Requester,
    user: PrincipalId,
    roles: Option<Vec<String>>,
) -> Result<(), Halt> {
    let role = v.chosen_rank()?;
    let ask = |vouch| {
        let membership = Membership { role, roles: roles.clone(), vouch };
        requester.execute(SetMember { id: v.workspace(), user: user.clone(), membership })
    };
    match ask(false).await {
        Err(doubt @ Error::Unvouched { .. }) => {
            v.confirm("Vouch for the account", [doubt.to_string()])?
        }
        answer => return Ok(answer.map(drop)?),
    }
    Ok(ask(true).await.map(drop)?)
}

pub async fn add(v: Visit) -> Acted {
    let (email, roles) = (v.form.get("email").trim().to_lowercase(), v.form.all("role"));
    let Roster { members, invitations } = v.roster().await?;
    match v.form.get("do") {
        "withdraw" => {
            v.ask(WithdrawInvitation { email: email.clone() }).await?;
            Ok(Done::Stay(format!("Withdrew the invitation of {email}.")))
        }
        "add" => {
            if members.iter().any(|member| member.name == email) {
                return Err(Error::Conflict(format!("{email} is a member already")).into());
            }
            let (user, roles) = (email.clone().into(), Some(roles).filter(|all| !all.is_empty()));
            match set_member(&v, &v.requester, user, roles).await {
                Err(Halt::Refused(problem)) if problem.status == StatusCode::NOT_FOUND => {
                    Err(Error::Invalid(format!("{email} has no account yet")).into())
                }
                added => added.map(|()| Done::Stay(format!("Added {email}."))),
            }
        }
        _ => {
            let earlier = invitations.iter().find(|one| one.email == email);
            v.confirm(
                "Invite them anew",
                earlier.map(|_| "the link that they were sent stops working".into()),
            )?;
            let new = NewInvitation { email: email.clone(), rank: v.chosen_rank()?, roles };
            let advice = "The gateway sends no mail. The link works once, for 48 hours.";
            Ok(link_to_send("Invitation", &email, &v.ask(Invite { new }).await?, advice))
        }
    }
}

pub async fn show(v: Visit) -> Shown {
    let member = v.member().await?;
    let accounts = v.ask(ListKeptAccounts { email: member.name.clone() }).await?;
    let roles = v.ask(ListRoles {}).await?;
    let (rank, chosen) = match v.form.given("rank") {
        Some(rank) => (rank, v.form.all("role")),
        None => (member.role.to_string(), member.roles.clone()),
    };
    let organization = v.visitor.server.gateway.default.snapshot();
    let leads_it = organization.member(&member.user_id).is_some_and(|one| one.rank.leads());
    let may_remove = v.is_at_home() || !leads_it && member.user_id != v.person.id;
    let facts =
        v.facts([("Rank", plain(member.role)), ("Roles", roles_of(member.role, &member.roles))]);
    let title = member.name.clone();
    Ok(Screen::new(
        title,
        MemberPage { v: &v, member, facts, rank, chosen, roles, may_remove, accounts },
    ))
}

/// What it means for the workspace if `member` is left with this `rank`, or with none.
async fn warnings(
    v: &Visit,
    member: &MemberInfo,
    rank: Option<Rank>,
) -> Result<Vec<String>, Error> {
    let owners = v.roster().await?.members.iter().filter(|one| one.role == Rank::Owner).count();
    let is_lowered = rank.is_none_or(|rank| rank > member.role);
    let warnings = [
        (member.user_id == v.person.id, "this is you, and you cannot undo it yourself"),
        (
            member.role == Rank::Owner && owners == 1,
            "no person will be an owner; only the operator's token, on a node, can then make one",
        ),
    ];
    Ok(warnings
        .into_iter()
        .filter(|(holds, _)| is_lowered && *holds)
        .map(|(_, words)| words.into())
        .collect())
}

async fn remove(v: &Visit, member: MemberInfo) -> Acted {
    let (email, take_over) = (member.name.clone(), v.form.all("take_over"));
    let Departure { workspaces, clients, linked_accounts, invitations } =
        v.ask(GetDeparture { email: email.clone() }).await?;
    let accounts = v.ask(ListKeptAccounts { email: email.clone() }).await?;
    let named = |is_kept| {
        accounts
            .iter()
            .filter(|one| take_over.contains(&one.id.to_string()) == is_kept)
            .map(|one| &*one.name)
            .collect::<Vec<_>>()
    };
    let losses = [
        words::naming("they lose their rank and roles in", workspaces),
        v.is_at_home()
            .then(|| "their account is deleted, with its password and second factor".into()),
        (clients > 0).then(|| {
            format!("their clients, browsers and terminals are signed out: {} in all", clients)
        }),
        words::naming("their linked accounts are erased at", linked_accounts),
        words::naming("their invitations end:", invitations),
        words::naming("these service accounts are revoked:", named(false)),
        words::naming("you take over", named(true)),
    ];
    let warnings = warnings(v, &member, None).await?;
    v.confirm(
        &format!("Remove {email}"),
        warnings.into_iter().chain(losses.into_iter().flatten()),
    )?;
    let removal = Removal { take_over };
    let revoked = if v.is_at_home() {
        v.ask(RemovePerson { email: email.clone(), removal }).await?
    } else {
        v.ask(RemoveMember { id: v.workspace(), user: member.user_id, removal })
            .await?
            .answer
            .revoked
    };
    let also = words::naming(", and revoked", revoked.into_iter().map(|account| account.name));
    Ok(Done::Go("members".into(), format!("Removed {email}{}.", also.unwrap_or_default())))
}

pub async fn change(v: Visit) -> Acted {
    let member = v.member().await?;
    match v.form.get("do") {
        "remove" => remove(&v, member).await,
        "reset" => {
            let link = v.ask(OfferReset { email: member.name.clone() }).await?;
            let advice = "Whoever has it can sign in as them. It works once, for 4 hours.";
            Ok(link_to_send("Reset link", &member.name, &link, advice))
        }
        _ => {
            let (requester, role) = (v.as_seen(&member)?, v.chosen_rank()?);
            v.confirm(
                &format!("Make {} {role}", member.name),
                warnings(&v, &member, Some(role)).await?,
            )?;
            let is_locked_out = member.user_id == v.person.id && role == Rank::Member;
            set_member(&v, &requester, member.user_id, Some(v.form.all("role"))).await?;
            Ok(if is_locked_out {
                Done::Go("setup".into(), "Saved.".into())
            } else {
                Done::Stay("Saved.".into())
            })
        }
    }
}
