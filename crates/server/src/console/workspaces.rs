//! Making, renaming and deleting workspaces.

use api::workspaces::{
    CreateWorkspace, DeleteWorkspace, ListWorkspaces, Naming, RenameWorkspace, WorkspaceInfo,
};
use askama::Template;
use model::Error;

use super::cell::{badge, button, plain};
use super::{Acted, Done, Screen, Shown, Table, Visit};

#[derive(Template)]
#[template(path = "console/workspaces.html")]
struct WorkspacesPage<'a> {
    v: &'a Visit,
    table: Table<'a>,
    /// Of this one.
    name: &'a str,
    may_create: bool,
}

fn find<'a>(all: &'a [WorkspaceInfo], id: &str) -> Result<&'a WorkspaceInfo, Error> {
    all.iter()
        .find(|one| *one.id == *id)
        .ok_or_else(|| Error::NotFound("you have no such workspace".into()))
}

pub async fn show(v: Visit) -> Shown {
    let all = v.ask(ListWorkspaces {}).await?.answer.workspaces;
    let own = all.iter().filter(|one| {
        v.workspaces.iter().any(|(_, address)| address.ends_with(&one.id.console_path()))
    });
    let rows = own.map(|one| {
        let is_this = one.id == v.workspace();
        let delete = button("Delete", [("do", "delete"), ("workspace", &one.id)]);
        [
            plain(&one.name).to(format!("../../{}", one.id.console_path()))
                + badge("", "this one").only_if(is_this),
            plain(one.role),
            delete.only_if(!one.is_default && !is_this && one.role.leads()),
        ]
    });
    let table = v.list("", &["Workspace", "Your rank", ""], rows).or_say("");
    let may_create = all.iter().any(|one| one.is_default && one.role.leads());
    let name = &find(&all, &v.workspace())?.name;
    Ok(Screen::new("Workspaces", WorkspacesPage { v: &v, table, name, may_create }))
}

pub async fn change(v: Visit) -> Acted {
    let all = v.ask(ListWorkspaces {}).await?.answer.workspaces;
    match v.form.get("do") {
        "delete" => {
            let WorkspaceInfo { id, name, role, .. } = find(&all, v.form.get("workspace"))?;
            if role.leads()
                && let Some(workspace) = v.visitor.server.gateway.workspace(id).await?
            {
                admin::require_deletable(id, &workspace.snapshot())?;
            }
            let loss = "its members leave it, its tokens stop working, and its roles, rules and \
                apps are lost; its receipts stay in the store";
            v.confirm(&format!("Delete {name}"), [loss.into()])?;
            v.ask(DeleteWorkspace { id: id.clone() }).await?;
            return Ok(Done::Stay(format!("Deleted {name}.")));
        }
        "rename" => {
            let requester = v.as_seen(&find(&all, &v.workspace())?.name)?;
            let naming = Naming { name: v.form.get("renamed").into() };
            requester.execute(RenameWorkspace { id: v.workspace(), naming }).await?
        }
        _ => v.ask(CreateWorkspace { naming: Naming { name: v.form.get("name").into() } }).await?,
    };
    Ok(Done::Stay("Saved.".into()))
}
