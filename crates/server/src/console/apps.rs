//! Apps, ingresses and signals.

use api::resources::{ActivateApp, DeactivateApp};
use api::status::{AppInfo, IngressInfo, ListApps, ListIngresses, ListSignals, OfferedAs};
use askama::Template;
use documents::{IngressState, Provenance};
use model::Signal;
use model::signals::Severity;

use super::{Acted, Done, Screen, Shown, Visit, words};

#[derive(Template)]
#[template(path = "console/apps.html")]
struct Apps<'a> {
    v: &'a Visit,
    apps: Vec<AppInfo>,
    ingresses: Vec<IngressInfo>,
}

#[derive(Template)]
#[template(path = "console/signals.html")]
struct Signals {
    signals: Vec<Signal>,
}

pub async fn show(v: Visit) -> Shown {
    let (apps, ingresses) = (v.ask(ListApps {}).await?, v.ask(ListIngresses {}).await?);
    Ok(Screen::new("Apps", Apps { v: &v, apps, ingresses }))
}

pub async fn switch(v: Visit) -> Acted {
    let (id, is_active) = (v.form.get("app"), v.form.has("do", "activate"));
    match is_active {
        true => v.ask(ActivateApp { id: id.into() }).await?,
        false => v.ask(DeactivateApp { id: id.into() }).await?,
    };
    Ok(Done::Stay(format!("{id} is {}.", if is_active { "active" } else { "inactive" })))
}

pub async fn signals(v: Visit) -> Shown {
    Ok(Screen::new("Signals", Signals { signals: v.ask(ListSignals {}).await? }))
}
