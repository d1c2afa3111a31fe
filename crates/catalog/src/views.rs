//! Which of the Portal's views work, and how a tool points to the Portal.

use documents::{Programs, View};
use filtrera::graph::{Condition, Order};
use graph::Graph;
use indexmap::IndexMap;
use model::signals::Severity::Warning;
use model::{Signal, no_such};
use serde_json::{Value, json};

use crate::names::rivals;

pub const PORTAL_APP_URI: &str = "ui://counterfoil/portal.html";

/// A tool's `_meta`, under the current key and the older one.
pub fn attachment() -> Value {
    json!({ "ui": { "resourceUri": PORTAL_APP_URI }, "ui/resourceUri": PORTAL_APP_URI })
}

fn check(view: &View, graph: Option<&Graph>) -> Result<(), String> {
    let schema = &graph.ok_or("the workspace has no graph")?.schema;
    let nodes = &schema.nodes;
    let node = nodes.get(&view.node);
    let node = node.ok_or_else(|| no_such("node", &view.node, nodes.keys().map(String::as_str)))?;
    let fields = Vec::from_iter(node.fields.keys().map(String::as_str));
    if let Some(unknown) = view.fields.iter().find(|name| !node.fields.contains_key(*name)) {
        return Err(no_such("field", unknown, fields));
    }
    let filter = view.filter.as_deref().unwrap_or_default();
    let order = Order::parse(view.order_by.as_deref().unwrap_or_default(), &fields);
    let checked = Condition::parse(filter, (node, schema), Default::default(), None).and(order);
    checked.map(drop).map_err(|error| error.message)
}

/// The views that work, by path, and a signal for each of the others.
pub(crate) fn views(
    programs: &Programs,
    graph: Option<&Graph>,
) -> (IndexMap<String, View>, Vec<Signal>) {
    let active = programs.apps.values().filter(|app| app.is_active).map(|one| &one.app.manifest);
    let all = Vec::from_iter(active.flat_map(|app| app.views.iter().map(move |view| (app, view))));
    let rivals = rivals(all.iter().map(|(app, view)| (&view.path, &*app.id)));
    let (mut views, mut signals) = (IndexMap::new(), Vec::new());
    for (app, view) in &all {
        let contested =
            rivals.get(&view.path).map(|apps| format!("{} all declare it", apps.join(", ")));
        match contested.map_or_else(|| check(view, graph), Err) {
            Ok(()) => drop(views.insert(view.path.clone(), View::clone(view))),
            Err(cause) => signals.push(Signal::new(
                &format!("views/{}", app.full_id(&view.path[1..])),
                (Warning, "INVALID_VIEW"),
                "The view {path} is off: {cause}.",
                [("path", view.path.clone().into()), ("cause", cause.into())],
            )),
        }
    }
    (views, signals)
}
