//! Apps, ingresses and signals.

use askama::Template;
use gateway::admin::Paging;
use gateway::resources::Kind;
use gateway::{Severity, Signal};
use serde::Deserialize;
use serde_json::Value;

use super::visit::typed;
use super::{Acted, Done, Screen, Shown, Visit, words};

#[derive(Deserialize)]
struct App {
    id: String,
    manifest: Value,
    active: bool,
    development: bool,
    source: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Ingress {
    id: String,
    component_id: String,
    properties: Value,
    execution: Execution,
    tool: Option<Tool>,
}

#[derive(Deserialize)]
struct Execution {
    authority: String,
    #[serde(default)]
    acl: Vec<String>,
}

#[derive(Deserialize)]
struct Tool {
    name: String,
    state: String,
}

#[derive(Template)]
#[template(path = "console/apps.html")]
struct Apps<'a> {
    v: &'a Visit,
    apps: Vec<App>,
    ingresses: Vec<Ingress>,
}

#[derive(Template)]
#[template(path = "console/signals.html")]
struct Signals {
    signals: Vec<Signal>,
}

fn text<'a>(document: &'a Value, key: &str) -> &'a str {
    document[key].as_str().unwrap_or_default()
}

pub async fn show(v: Visit) -> Shown {
    let all = |kind| Value::from(v.session.documents(kind, Paging::default()));
    let (apps, ingresses) = (typed(&all(Kind::App))?, typed(&all(Kind::Ingress))?);
    Ok(Screen::new("Apps", Apps { v: &v, apps, ingresses }))
}

pub async fn switch(v: Visit) -> Acted {
    let (id, is_active) = (v.form.get("app"), v.form.has("do", "activate"));
    v.session.activate_app(id.into(), is_active).await?;
    Ok(Done::Stay(format!("{id} is {}.", if is_active { "active" } else { "inactive" })))
}

pub async fn signals(v: Visit) -> Shown {
    Ok(Screen::new("Signals", Signals { signals: v.session.signals().await? }))
}
