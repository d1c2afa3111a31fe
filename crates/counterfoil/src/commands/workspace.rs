//! `workspace`.

use anyhow::{bail, ensure};
use clap::Subcommand;
use http::Method;
use serde_json::{Value, json};

use crate::config::Place;
use crate::output::{Format, rows, table, text};
use crate::remote::{Remote, Saved, TOKEN_VARIABLE, segment, variable};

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
        #[arg(value_parser = ["owner", "admin", "member"], default_value = "member")]
        rank: String,
        /// In place of the roles that they have here
        #[arg(long = "role", value_name = "ROLE")]
        roles: Option<Vec<String>>,
    },
    /// Take a member out of the current workspace
    Revoke { member: String },
}

/// The one of `all` that has `wanted` under one of `keys`.
fn find<'a>(kind: &str, all: &'a Value, keys: &[&str], wanted: &str) -> anyhow::Result<&'a Value> {
    let is_wanted = |one: &&Value| {
        keys.iter().any(|key| text(&one[key]).to_lowercase() == wanted.to_lowercase())
    };
    match Vec::from_iter(all.as_array().into_iter().flatten().filter(is_wanted))[..] {
        [one] => Ok(one),
        [] => bail!("{kind} '{wanted}' was not found"),
        _ => bail!("{kind} '{wanted}' is ambiguous; use its id"),
    }
}

fn row(workspace: &Value) -> String {
    let default = if workspace["isDefault"] == true { " [Default]" } else { "" };
    format!("{} ({}){default}", text(&workspace["name"]), text(&workspace["id"]))
}

fn path(workspace: &Value) -> String {
    format!("connect/workspaces/{}", segment(text(&workspace["id"])))
}

impl Workspace {
    pub async fn run(self, place: &Place) -> anyhow::Result<()> {
        // Leaving a workspace must work also when the token for it no longer does.
        let is_switch = matches!(self, Self::Use { .. });
        let remote = if is_switch { Remote::find_at_home(place)? } else { Remote::find(place)? };
        let listed: Value = remote.get("connect/workspaces").await?;
        let named = |wanted: &str| {
            find("workspace", &listed["workspaces"], &["id", "slug", "name"], wanted)
        };
        let current = named(text(&listed["currentWorkspaceId"]))?;
        let print = |answer: &Value| say!("{}", row(&answer["workspace"]));
        let members =
            async |of: &Value| remote.get::<Value>(&format!("{}/members", path(of))).await;
        let member = async |among: &Value, name: &str| {
            let all = members(among).await?;
            let id = &find("member", &all["members"], &["userId", "name"], name)?["userId"];
            anyhow::Ok(format!("{}/members/{}", path(current), segment(text(id))))
        };
        match self {
            Self::Current(format) => {
                format.print(&json!({ "ok": true, "workspace": current }), print)
            }
            Self::List(format) => format.print(&listed, |_| {
                rows(&listed, "workspaces").try_for_each(|one| {
                    say!("{} {}", if one == current { "*" } else { " " }, row(one))
                })
            }),
            Self::Create { name, format } => format
                .print(&remote.post("connect/workspaces", &json!({ "name": name })).await?, print),
            Self::Rename { workspace, name, format } => {
                let (path, body) = (path(named(&workspace)?), json!({ "name": name }));
                format.print(&remote.submit(Method::PATCH, &path, &body).await?, print)
            }
            Self::Use { workspace } => {
                let chosen = named(&workspace)?;
                let issue = async || {
                    remote.post::<Value>(&format!("{}/token", path(chosen)), &json!({})).await
                };
                if variable(TOKEN_VARIABLE).is_some() {
                    note!("{TOKEN_VARIABLE} decides the workspace. Set it to this token:");
                    return say!("{}", text(&issue().await?["token"]));
                }
                let token =
                    if chosen == current { Value::Null } else { issue().await?["token"].take() };
                Saved::find(place)
                    .map_or(Ok(()), |saved| saved.choose_workspace(place, token.as_str()))?;
                say!("* {}", row(chosen))
            }
            Self::Delete { workspace } => {
                let chosen = named(&workspace)?;
                ensure!(
                    chosen != current,
                    "the current workspace cannot be deleted; `use` another first"
                );
                remote.delete::<Value>(&path(chosen)).await?;
                say!("Deleted {}", row(chosen))
            }
            Self::Members(format) => format.print(&members(current).await?, |all| {
                let row =
                    |one: &Value| ["name", "role", "userId"].map(|key| text(&one[key]).into());
                table(["NAME", "RANK", "ID"], rows(all, "members").map(row), "")
            }),
            Self::Grant { member: name, rank, roles } => {
                let path = member(named("default")?, &name).await?;
                let membership = json!({ "role": rank, "roles": roles });
                note_revoked(&remote.submit(Method::PUT, &path, &membership).await?);
                say!("{name} is {rank} of {}", row(current))
            }
            Self::Revoke { member: name } => {
                note_revoked(&remote.delete(&member(current, &name).await?).await?);
                say!("{name} is no longer a member of {}", row(current))
            }
        }
    }
}

fn note_revoked(answer: &Value) {
    for account in rows(answer, "revoked") {
        note!("Their service account {} is revoked.", text(&account["name"]));
    }
}
