//! `workspace`.

use anyhow::{bail, ensure};
use api::Affirmed;
use api::people::Removal;
use api::workspaces::{
    CreateWorkspace, CreateWorkspaceToken, DeleteWorkspace, ListMembers, ListWorkspaces,
    Membership, Naming, OneWorkspace, RemoveMember, RenameWorkspace, SetMember, WorkspaceInfo,
};
use clap::Subcommand;
use model::{KeptAccount, PrincipalId, Rank, WorkspaceId};

use crate::Place;
use crate::output::{Format, table};
use crate::remote::{Remote, Saved, TOKEN_VARIABLE, variable};

#[derive(Subcommand)]
pub enum Workspace {
    /// Show the workspace that commands act on
    Current(Format),
    /// List your workspaces
    List(Format),
    /// Make a workspace
    Create {
        name: String,
        #[command(flatten)]
        format: Format,
    },
    /// Give a workspace another name
    Rename {
        /// Its id, slug or name
        workspace: String,
        name: String,
        #[command(flatten)]
        format: Format,
    },
    /// Make commands act on this workspace
    Use { workspace: String },
    /// Delete a workspace that has no connections; `receipts export --deleted` has its receipts
    Delete { workspace: String },
    /// List the members of the current workspace
    Members(Format),
    /// Give a member of the organization a rank in the current workspace
    Grant {
        member: String,
        #[arg(value_parser = super::people::rank(), default_value = "member")]
        rank: Rank,
        /// In place of the roles that they have here
        #[arg(long = "role", value_name = "ROLE")]
        roles: Option<Vec<String>>,
        /// You know that the account is theirs, though another workspace's admin has invited it
        #[arg(long)]
        vouch: bool,
    },
    /// Print a link with which a newcomer joins the current workspace, and no other
    Invite(super::people::Invitation),
    /// Take a member out of the current workspace
    Revoke { member: String },
}

/// The one of `all` that has `wanted` among its `names`.
fn find<'a, T, const N: usize>(
    kind: &str,
    all: &'a [T],
    names: impl Fn(&T) -> [&str; N],
    wanted: &str,
) -> anyhow::Result<&'a T> {
    let is_wanted =
        |one: &&T| names(one).iter().any(|name| name.to_lowercase() == wanted.to_lowercase());
    match Vec::from_iter(all.iter().filter(is_wanted))[..] {
        [one] => Ok(one),
        [] => bail!("{kind} '{wanted}' was not found"),
        _ => bail!("{kind} '{wanted}' is ambiguous; use its id"),
    }
}

fn row(workspace: &WorkspaceInfo) -> String {
    let default = if workspace.is_default { " [Default]" } else { "" };
    format!("{} ({}){default}", workspace.name, workspace.id)
}

async fn member_of(remote: &Remote, id: WorkspaceId, name: &str) -> anyhow::Result<PrincipalId> {
    let roster = remote.ask(ListMembers { id }).await?;
    Ok(find("member", &roster.members, |one| [&one.user_id, &one.name], name)?.user_id.clone())
}

impl Workspace {
    pub async fn run(self, place: &Place) -> anyhow::Result<()> {
        // Leaving a workspace must work also when the token for it no longer does.
        let is_switch = matches!(self, Self::Use { .. });
        let remote = if is_switch { Remote::find_at_home(place)? } else { Remote::find(place)? };
        let listed = remote.ask(ListWorkspaces {}).await?;
        let named = |wanted: &str| {
            find("workspace", &listed.workspaces, |one| [&one.id, &one.slug, &one.name], wanted)
        };
        let current = named(&listed.current_workspace_id)?;
        let id = current.id.clone();
        let print = |answer: &Affirmed<OneWorkspace>| say!("{}", row(&answer.workspace));
        match self {
            Self::Current(format) => {
                format.print(&OneWorkspace { workspace: current.clone() }.into(), print)
            }
            Self::List(format) => format.print(&listed, |listed| {
                listed.workspaces.iter().try_for_each(|one| {
                    say!("{} {}", if one.id == id { "*" } else { " " }, row(one))
                })
            }),
            Self::Create { name, format } => {
                format.print(&remote.ask(CreateWorkspace { naming: Naming { name } }).await?, print)
            }
            Self::Rename { workspace, name, format } => {
                let (id, naming) = (named(&workspace)?.id.clone(), Naming { name });
                format.print(&remote.ask(RenameWorkspace { id, naming }).await?, print)
            }
            Self::Use { workspace } => {
                let chosen = named(&workspace)?;
                let issue = || remote.ask(CreateWorkspaceToken { id: chosen.id.clone() });
                if variable(TOKEN_VARIABLE).is_some() {
                    note!("{TOKEN_VARIABLE} decides the workspace. Set it to this token:");
                    return say!("{}", issue().await?.token);
                }
                let token = if chosen.id == id { None } else { Some(issue().await?.answer.token) };
                Saved::find(place)
                    .map_or(Ok(()), |saved| saved.choose_workspace(place, token.as_deref()))?;
                say!("* {}", row(chosen))
            }
            Self::Delete { workspace } => {
                let chosen = named(&workspace)?;
                ensure!(
                    chosen.id != id,
                    "the current workspace cannot be deleted; `use` another first"
                );
                remote.ask(DeleteWorkspace { id: chosen.id.clone() }).await?;
                say!("Deleted {}", row(chosen))
            }
            Self::Members(format) => format.print(&remote.ask(ListMembers { id }).await?, |all| {
                let rows = all.members.iter().map(|one| {
                    [
                        one.name.clone(),
                        one.role.to_string(),
                        one.roles.join(", "),
                        one.user_id.to_string(),
                    ]
                });
                table(["NAME", "RANK", "ROLES", "ID"], rows, "")
            }),
            Self::Grant { member, rank, roles, vouch } => {
                // Only the organization's admins can list it, and an address needs no list.
                let user = match member_of(&remote, WorkspaceId::home(), &member).await {
                    Err(_) if member.contains('@') => member.clone().into(),
                    found => found?,
                };
                let membership = Membership { role: rank, roles, vouch };
                note_revoked(&remote.ask(SetMember { id, user, membership }).await?.revoked);
                say!("{member} is {rank} of {}", row(current))
            }
            Self::Invite(invitation) => invitation.run(&remote).await,
            Self::Revoke { member } => {
                let user = member_of(&remote, id.clone(), &member).await?;
                let removal = Removal::default();
                note_revoked(&remote.ask(RemoveMember { id, user, removal }).await?.revoked);
                say!("{member} is no longer a member of {}", row(current))
            }
        }
    }
}

fn note_revoked(accounts: &[KeptAccount]) {
    accounts.iter().for_each(|account| note!("Their service account {} is revoked.", account.name));
}
