//! Roles, and the permissions that can stand in them.

use api::Needs;
use api::resources::{DeleteDocument, Precondition, PutDocument, Spec};
use api::status::{ListRoles, RoleInfo};
use askama::Template;
use documents::Provenance;
use model::{Error, Kind, Permission};
use serde_json::json;

use super::cell::{Cell, code, plain, quiet};
use super::{Acted, Done, Screen, Shown, Table, Visit, words};

#[derive(Template)]
#[template(path = "console/roles.html")]
struct RolesPage<'a> {
    v: &'a Visit,
    table: Table<'a>,
    may_create: bool,
    permissions: Table<'a>,
}

#[derive(Template)]
#[template(path = "console/role.html")]
struct RolePage<'a> {
    v: &'a Visit,
    role: RoleInfo,
    may_edit: bool,
    permissions: Table<'a>,
}

fn source(role: &RoleInfo) -> &'static str {
    match role.source {
        Provenance::File => "counterfoil.yaml",
        Provenance::Api => "the console",
        Provenance::Other => "the gateway or an app",
    }
}

fn permissions(v: &Visit) -> Table<'_> {
    let rows =
        Permission::ALL.iter().map(|(permission, meaning)| [code(permission), plain(meaning)]);
    v.list("permission", &["Permission", "Lets one"], rows).or_say("")
}

fn uri(id: &str) -> String {
    format!("{}/{id}", Kind::Role.path())
}

fn spec(v: &Visit) -> Spec {
    Spec(json!({ "acl": v.form.lines("acl") }))
}

pub async fn list(v: Visit) -> Shown {
    let roles = v.ask(ListRoles {}).await?;
    let rows = roles.iter().map(|role| {
        let entries: Cell = role.acl.entries().iter().map(code).collect();
        [
            plain(&role.id).to(format!("roles/{}", words::encoded(&role.id))),
            entries,
            quiet(source(role)),
        ]
    });
    let table =
        v.list("", &["Role", "Permissions", "Managed in"], rows).or_say("You may read none.");
    let may_create = v.requester.require_use_for(Needs::PartOf(Permission::WriteRoles)).is_ok();
    Ok(Screen::new("Roles", RolesPage { v: &v, table, may_create, permissions: permissions(&v) }))
}

pub async fn create(v: Visit) -> Acted {
    let name = v.form.given("name").unwrap_or_default();
    if v.ask(ListRoles {}).await?.iter().any(|role| role.id == name) {
        return Err(Error::Conflict(format!(
            "there is a role `{name}` already; open it to change it"
        ))
        .into());
    }
    v.ask(PutDocument { uri: uri(&name), expected: None, spec: spec(&v) }).await?;
    Ok(Done::Stay(format!("Saved {name}.")))
}

async fn named(v: &Visit) -> Result<RoleInfo, Error> {
    let found = v.ask(ListRoles {}).await?.into_iter().find(|role| role.id == v.path.id);
    found.ok_or_else(|| Error::NotFound("there is no such role that you may read".into()))
}

pub async fn show(v: Visit) -> Shown {
    let role = named(&v).await?;
    let may_edit = role.source == Provenance::Api && v.holds(Kind::Role.path(), &role.id, "write");
    Ok(Screen::new(&v.path.id, RolePage { v: &v, role, may_edit, permissions: permissions(&v) }))
}

pub async fn change(v: Visit) -> Acted {
    let role = named(&v).await?;
    let (requester, RoleInfo { id, .. }) = (v.as_seen(&role)?, role);
    if !v.form.has("do", "delete") {
        let expected = Some(Precondition::Anything);
        requester.execute(PutDocument { uri: uri(&id), expected, spec: spec(&v) }).await?;
        return Ok(Done::Stay(format!("Saved {id}.")));
    }
    let holders = v.session().snapshot.holders.members().filter(|one| one.roles.contains(&id));
    let loss = format!(
        "it is taken from {}, and does not come back with a later role of this name",
        words::counted(holders.count(), "holder")
    );
    v.confirm(&format!("Delete {id}"), [loss])?;
    requester.execute(DeleteDocument { uri: uri(&id), expected: None }).await?;
    Ok(Done::Go("roles".into(), format!("Deleted {id}.")))
}
