//! Routes together with their description, so that the OpenAPI document cannot drift from them.

use std::sync::Arc;

use axum::Router;
use axum::handler::Handler;
use axum::routing::{MethodFilter, on};
use http::Method;
use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde_json::{Value, json};

use crate::Server;
use crate::erased::{Erased, erased};

#[derive(Default)]
pub struct Table {
    router: Router<Arc<Server>>,
    /// Path, method and OpenAPI operation.
    operations: Vec<(String, String, Value)>,
}

impl Table {
    /// `route` is a method and a path, as in `GET /api/tokens/{name}`.
    pub fn add<T>(self, route: &str, summary: &str, handler: impl Handler<T, Arc<Server>>) -> Self {
        self.add_erased(route, summary, erased(handler))
    }

    fn add_erased(mut self, route: &str, summary: &str, handler: Erased) -> Self {
        let (method, path) = route.split_once(' ').expect("a route has a method and a path");
        let filter = method.parse::<Method>().ok().and_then(|one| MethodFilter::try_from(one).ok());
        self.router = self.router.route(path, on(filter.expect("it is a method"), handler));

        let path = path.replace('*', "");
        let parameters = path.split(['{', '}']).skip(1).step_by(2).map(|name| {
            json!({ "name": name, "in": "path", "required": true, "schema": { "type": "string" } })
        });
        let operation = json!({
            "summary": summary,
            "parameters": Value::from_iter(parameters),
            "responses": {
                "200": { "description": "Success", "content": { "application/json": {} } },
                "default": { "description": "An error, with its cause under `error`" },
            },
        });
        self.operations.push((path, method.to_ascii_lowercase(), operation));
        self
    }

    /// Says more of the route that was added last.
    pub fn noting(mut self, key: &str, value: Value) -> Self {
        self.operations.last_mut().expect("a route comes first").2[key] = value;
        self
    }

    pub fn taking<B: JsonSchema>(self) -> Self {
        let settings = SchemaSettings::draft2020_12().with(|all| all.inline_subschemas = true);
        let schema = settings.into_generator().into_root_schema_for::<B>();
        let content = json!({ "application/json": { "schema": schema } });
        self.noting("requestBody", json!({ "required": true, "content": content }))
    }

    pub fn querying(mut self, names: &[&str]) -> Self {
        let operation = &mut self.operations.last_mut().expect("a route comes first").2;
        let named = |name| json!({ "name": name, "in": "query", "schema": { "type": "string" } });
        if let Value::Array(parameters) = &mut operation["parameters"] {
            parameters.extend(names.iter().map(named));
        }
        self
    }

    pub fn merge(mut self, other: Self) -> Self {
        self.operations.extend(other.operations);
        Self { router: self.router.merge(other.router), ..self }
    }

    /// With the description of them all at `/openapi.json`.
    pub fn into_router(self) -> Router<Arc<Server>> {
        let mut document = json!({
            "openapi": "3.1.0",
            "info": { "title": "Counterfoil", "version": env!("CARGO_PKG_VERSION") },
            "security": [{ "token": [] }],
            "components": {
                "securitySchemes": { "token": { "type": "http", "scheme": "bearer" } },
            },
        });
        for (path, method, operation) in self.operations {
            document["paths"][path][method] = operation;
        }
        let document = document.to_string();
        let describe = async move || crate::body::json_text(http::StatusCode::OK, document);
        self.router.route("/openapi.json", axum::routing::get(describe))
    }
}
