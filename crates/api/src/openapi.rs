//! One route's part of `/openapi.json`.

use http::StatusCode;
use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde::Serialize;
use serde_json::{Value, json};

use crate::answer::JSON;
use crate::tokens::Scope;
use crate::{Answer as _, ErrorAnswer, Needs, Operation, RefusalAnswer};

/// An Operation Object.
#[derive(Serialize)]
pub struct Description(Value);

fn schema<T: JsonSchema>(settings: SchemaSettings) -> Value {
    let settings = settings.with(|all| (all.inline_subschemas, all.meta_schema) = (true, None));
    settings.into_generator().into_root_schema_for::<T>().into()
}

impl Description {
    pub fn new(path: &str, summary: &str) -> Self {
        let failure = json!({ "description": "An error, with its cause under `error`" });
        let mut description = Self(json!({
            "summary": summary.trim(),
            "parameters": [],
            "responses": { "default": failure },
        }));
        for name in path.split(['{', '}']).skip(1).step_by(2) {
            let name = name.trim_start_matches('*');
            description.add_parameter(name, "path", true, &json!({ "type": "string" }));
        }
        description
    }

    pub fn of<O: Operation>(summary: &str) -> Self {
        let mut description = Self::new(O::PATH, summary);
        let [error, refusal] = [schema::<ErrorAnswer>, schema::<RefusalAnswer>]
            .map(|schema| schema(SchemaSettings::draft2020_12().for_serialize()));
        let failure = match O::PATH.starts_with("/connect/") {
            true => refusal,
            false => json!({ "oneOf": [error, refusal] }),
        };
        description.0["responses"]["default"]["content"][JSON]["schema"] = failure;
        description.add_needs(O::NEEDS);
        O::Answer::describe(&mut description);
        description
    }

    pub fn add_needs(&mut self, needs: Needs) {
        let (Needs::PartOf(permission) | Needs::AllOf(permission) | Needs::AdminWith(permission)) =
            needs
        else {
            return;
        };
        self.0["x-permission"] = permission.to_string().into();
        self.0["x-needs-admin"] = matches!(needs, Needs::AdminWith(_)).into();
        if let Some(scope) = Scope::meeting(needs) {
            self.0["x-scope"] = json!(scope);
        }
    }

    /// For a route that takes no token.
    pub fn open_to_all(&mut self) {
        self.0["security"] = json!([]);
    }

    fn add_parameter(&mut self, name: &str, place: &str, is_required: bool, schema: &Value) {
        let one = json!({ "name": name, "in": place, "required": is_required, "schema": schema });
        self.0["parameters"].as_array_mut().expect("it begins as a list").push(one);
    }

    pub fn add_header(&mut self, name: &str) {
        self.add_parameter(name, "header", false, &json!({ "type": "string" }));
    }

    pub fn add_query<T: JsonSchema>(&mut self) {
        let whole = schema::<T>(SchemaSettings::draft2020_12());
        for (name, schema) in whole["properties"].as_object().into_iter().flatten() {
            let mut required = whole["required"].as_array().into_iter().flatten();
            self.add_parameter(name, "query", required.any(|one| one == name), schema);
        }
    }

    pub fn add_body<T: JsonSchema>(&mut self) {
        let content = json!({ "schema": schema::<T>(SchemaSettings::draft2020_12()) });
        self.0["requestBody"] = json!({ "required": true, "content": { JSON: content } });
    }

    pub fn add_answer<T: JsonSchema>(&mut self, status: StatusCode, media_type: &str) {
        let schema = schema::<T>(SchemaSettings::draft2020_12().for_serialize());
        self.add_success(status, media_type, &schema);
    }

    /// For an answer that can be sent back as a request, and so is described as it is read.
    pub(crate) fn add_echo<T: JsonSchema>(&mut self, status: StatusCode) {
        self.add_success(status, JSON, &schema::<T>(SchemaSettings::draft2020_12()));
    }

    fn add_success(&mut self, status: StatusCode, media_type: &str, schema: &Value) {
        self.0["responses"][status.as_str()] =
            json!({ "description": "Success", "content": { media_type: { "schema": schema } } });
    }

    /// In place of the usual JSON with status 200.
    pub fn answers_with(&mut self, status: StatusCode, media_type: &str) {
        self.0["responses"].as_object_mut().map(|all| all.remove("200"));
        self.add_answer::<Value>(status, media_type);
    }

    pub fn add_empty_answer(&mut self) {
        self.0["responses"]["204"] = json!({ "description": "Success" });
    }
}
