//! Routes together with their description, so that the OpenAPI document cannot drift from them.

use std::sync::{Arc, LazyLock};

use api::{Description, Operation};
use axum::Router;
use axum::handler::Handler;
use axum::routing::{MethodFilter, get, on};
use http::{Method, StatusCode};
use serde_json::json;

use crate::Server;
use crate::body::json_text;
use crate::erased::{Erased, erased};

#[derive(Default)]
pub struct Table(Vec<Route>);

struct Route {
    method: Method,
    path: String,
    handler: Erased,
    /// Few ever ask, and schemas take time and room.
    describe: Box<dyn Fn() -> Description + Send + Sync>,
}

impl Table {
    pub fn add_operation<O: Operation>(&mut self, handler: Erased) {
        let describe = Box::new(O::describe);
        self.0.push(Route { method: O::METHOD, path: O::PATH.into(), handler, describe });
    }

    /// For a protocol that is not ours. `route` is a method and a path, as in `POST /oauth/token`.
    pub fn add<T>(
        mut self,
        route: &str,
        summary: &str,
        handler: impl Handler<T, Arc<Server>>,
    ) -> Self {
        let (method, path) = route.split_once(' ').expect("a route has a method and a path");
        let (described, summary) = (path.to_owned(), summary.to_owned());
        self.0.push(Route {
            method: method.parse().expect("it is a method"),
            path: path.into(),
            handler: erased(handler),
            describe: Box::new(move || {
                let mut description = Description::new(&described, &summary);
                description.add_answer::<serde_json::Value>(StatusCode::OK, "application/json");
                description
            }),
        });
        self
    }

    /// Says more of the route that was added last.
    pub fn noting(mut self, more: fn(&mut Description)) -> Self {
        let last = self.0.pop().expect("a route comes first");
        let describe = Box::new(move || {
            let mut description = (last.describe)();
            more(&mut description);
            description
        });
        self.0.push(Route { describe, ..last });
        self
    }

    /// With the description of them all at `/openapi.json`.
    pub fn into_router(tables: impl IntoIterator<Item = Self>) -> Router<Arc<Server>> {
        let routes = Vec::from_iter(tables.into_iter().flat_map(|table| table.0));
        let router = routes.iter().fold(Router::new(), |router, route| {
            let filter = MethodFilter::try_from(route.method.clone()).expect("it is a usual one");
            router.route(&route.path, on(filter, route.handler.clone()))
        });
        let document = Arc::new(LazyLock::new(move || openapi(&routes)));
        let describe = async move || json_text(StatusCode::OK, String::clone(&document));
        router.route("/openapi.json", get(describe))
    }
}

fn openapi(routes: &[Route]) -> String {
    let mut document = json!({
        "openapi": "3.1.0",
        "info": { "title": "Counterfoil", "version": env!("CARGO_PKG_VERSION") },
        "security": [{ "token": [] }],
        "components": { "securitySchemes": { "token": { "type": "http", "scheme": "bearer" } } },
    });
    for Route { method, path, describe, .. } in routes {
        let method = method.as_str().to_ascii_lowercase();
        document["paths"][path.replace('*', "")][method] = json!(describe());
    }
    document.to_string()
}
