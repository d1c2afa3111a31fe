//! Apps, ingresses and signals.

use api::resources::{ActivateApp, DeactivateApp};
use api::status::{AppInfo, IngressInfo, ListApps, ListIngresses, ListSignals, OfferedAs};
use askama::Template;
use documents::{IngressState, Provenance};
use model::signals::Severity;
use model::{Kind, Signal};

use super::cell::{Cell, badge, brief, button, code, plain, prose, quiet};
use super::{Acted, Done, Screen, Shown, Table, Visit, words};

#[derive(Template)]
#[template(path = "console/apps.html")]
struct Apps<'a> {
    apps: Table<'a>,
    ingresses: Option<Table<'a>>,
}

fn app_row(v: &Visit, app: &AppInfo) -> [Cell; 5] {
    let state = match app {
        AppInfo { development: true, .. } => badge("denied", "in development"),
        AppInfo { active: true, .. } => badge("ok", "active"),
        _ => badge("", "inactive"),
    };
    let (words, action) =
        if app.active { ("Deactivate", "deactivate") } else { ("Activate", "activate") };
    let switch = match app.source {
        Provenance::File => quiet("From counterfoil.yaml"),
        _ => button(words, [("app", &app.id), ("do", action)]).only_if(v.holds(
            Kind::App.path(),
            &app.id,
            "write",
        )),
    };
    [plain(&app.id), plain(&app.version), state, brief(&app.description), switch]
}

fn ingress_row(v: &Visit, ingress: &IngressInfo) -> [Cell; 3] {
    let offered = match &ingress.offered_as {
        OfferedAs::Tool { name } => code(name).to(v.page_of_tool(name)),
        OfferedAs::Route { method, route } => code(format!("{method} /ingress/{route}")),
    };
    [
        plain(&ingress.id) + quiet(&ingress.component_id),
        offered
            + badge("failed", words::name(ingress.state))
                .only_if(ingress.state != IngressState::Visible),
        plain(&ingress.authority) + ingress.acl.entries().iter().map(code).collect(),
    ]
}

pub async fn show(v: Visit) -> Shown {
    let (apps, ingresses) = (v.ask(ListApps {}).await?, v.ask(ListIngresses {}).await?);
    let titles = ["App", "Version", "State", "Description", ""];
    let apps = v.list("", &titles, apps.iter().map(|app| app_row(&v, app))).or_say(
        "An app holds \
        small typed programs that become tools. Start one with `counterfoil app new reports`.",
    );
    let rows = ingresses.iter().map(|ingress| ingress_row(&v, ingress));
    let ingresses = (!ingresses.is_empty())
        .then(|| v.list("ingress", &["Ingress", "Offered as", "Runs under"], rows).or_say(""));
    Ok(Screen::new("Apps", Apps { apps, ingresses }))
}

pub async fn switch(v: Visit) -> Acted {
    let (id, is_active) = (v.form.get("app"), v.form.has("do", "activate"));
    if !is_active {
        let loss = "its tools, routes, roles, rules and schedules stop until it is activated again";
        v.confirm(&format!("Deactivate {id}"), [loss.into()])?;
    }
    match is_active {
        true => v.ask(ActivateApp { id: id.into() }).await?,
        false => v.ask(DeactivateApp { id: id.into() }).await?,
    };
    Ok(Done::Stay(format!("{id} is {}.", if is_active { "active" } else { "inactive" })))
}

/// The words and the address of the page on which a signal is dealt with.
fn page_of(signal: &Signal) -> Option<(&'static str, String)> {
    let is_for_review = ["TOOL_CHANGED", "TOOL_DRIFTED"].contains(&&*signal.code)
        || signal.code.ends_with("_UNREVIEWED");
    let (words, page) = match Vec::from_iter(signal.key.split('/').skip(1))[..] {
        _ if is_for_review => ("Review it", "review"),
        ["connections", key, ..] => {
            return Some(("See the connection", format!("connections/{key}")));
        }
        ["rules" | "quotas", ..] => ("See rules and quotas", "rules"),
        ["iam" | "roles", ..] => ("See the roles", "roles"),
        ["tokens", ..] => ("See the tokens", "tokens"),
        ["people", ..] => ("See the members", "members"),
        ["suspensions", ..] => ("See what is suspended", "suspensions"),
        ["denials", ..] => ("See the denials", "calls?outcome=denied"),
        ["apps" | "ingresses" | "components" | "views", ..] => ("See the apps", "apps"),
        _ => return None,
    };
    Some((words, page.into()))
}

pub async fn signals(v: Visit) -> Shown {
    let signals = v.ask(ListSignals {}).await?;
    let row = |signal: &Signal| {
        let severity = match signal.severity {
            Severity::Error => badge("failed", "error"),
            Severity::Warning => badge("denied", "warning"),
            Severity::Information => badge("", "note"),
        };
        let page = page_of(signal).filter(|(_, address)| v.opens(address));
        let link = page.map(|(words, address)| plain(words).to(address)).into();
        [severity, code(&signal.code) + quiet(&signal.key) + prose(&signal.message), link]
    };
    let list = v.list("", &["Severity", "Signal", ""], signals.iter().map(row));
    let all_is_well = "All is well. A server that is down, a tool that has changed or a broken \
        file would be named here.";
    Ok(Screen::of_table("Signals", list.or_say(all_is_well)))
}
