//! Respelling Swagger 2.0 as OpenAPI 3. Definitions stay where they are, so references hold.

use serde_json::{Map, Value, json};

use super::{Document, METHODS, items, members};

const FORM: &str = "application/x-www-form-urlencoded";
const MULTIPART: &str = "multipart/form-data";

pub fn upgrade(document: Document) -> Document {
    let mut paths = Map::new();
    for (path, item) in members(&document.0["paths"]) {
        let Ok(item) = document.resolve(item) else {
            paths.insert(path.clone(), item.clone());
            continue;
        };
        let operations = members(item).filter(|(method, _)| METHODS.contains(&method.as_str()));
        let operations = operations.filter(|(_, operation)| operation.is_object());
        let upgraded = operations.map(|(method, one)| (method, operation(&document, item, one)));
        paths.insert(path.clone(), upgraded.collect());
    }

    let Document(mut root) = document;
    let schemes = Vec::from_iter(items(&root["schemes"]).filter_map(Value::as_str));
    let scheme = if schemes == ["http"] { "http" } else { "https" };
    let origin = root["host"].as_str().map(|host| format!("{scheme}://{host}"));
    let url = origin.unwrap_or_default() + root["basePath"].as_str().unwrap_or_default();
    root["servers"] = json!([{ "url": url }]);
    root["components"] = json!({ "securitySchemes": root["securityDefinitions"] });
    root["paths"] = paths.into();
    Document(root)
}

fn operation(document: &Document, item: &Value, old: &Value) -> Value {
    let media_types = |key: &str| {
        let listed = items(old.get(key).unwrap_or(&document.0[key])).filter_map(Value::as_str);
        let listed = Some(Vec::from_iter(listed)).filter(|listed| !listed.is_empty());
        listed.unwrap_or(vec!["application/json"])
    };
    let content = |key: &str, schema: &Value| {
        let kinds = media_types(key).into_iter();
        Value::from_iter(kinds.map(|kind| (kind, json!({ "schema": schema }))))
    };
    let (mut new, mut parameters) = (old.clone(), Vec::new());
    let (mut fields, mut styles, mut required) = (Map::new(), Map::new(), Vec::new());
    for written in items(&item["parameters"]).chain(items(&old["parameters"])) {
        let parameter = document.resolve(written).unwrap_or(written);
        match (parameter["in"].as_str(), parameter["name"].as_str()) {
            (Some("body"), _) => {
                let content = content("consumes", &parameter["schema"]);
                new["requestBody"] =
                    json!({ "required": parameter["required"], "content": content });
            }
            (Some("formData"), Some(name)) => {
                fields.insert(name.into(), parameter.clone());
                styles.insert(name.into(), styled(parameter));
                required.extend((parameter["required"] == true).then_some(name));
            }
            (Some(_), _) => parameters.push(styled(parameter)),
            _ => parameters.push(written.clone()),
        }
    }
    if !fields.is_empty() {
        let has_file = fields.values().any(|field| field["type"] == "file");
        let consumes = media_types("consumes");
        let is_multipart = has_file || consumes.contains(&MULTIPART) && !consumes.contains(&FORM);
        let kind = if is_multipart { MULTIPART } else { FORM };
        let schema = json!({ "type": "object", "properties": fields, "required": required });
        let content = json!({ kind: { "schema": schema, "encoding": styles } });
        new["requestBody"] = json!({ "required": true, "content": content });
    }
    new["parameters"] = parameters.into();
    let responses = members(&old["responses"]).map(|(status, response)| {
        let schema = &document.resolve(response).unwrap_or(response)["schema"];
        (status, json!({ "content": content("produces", schema) }))
    });
    new["responses"] = responses.collect();
    new
}

/// A Swagger parameter is its own schema.
fn styled(parameter: &Value) -> Value {
    let is_form = parameter["in"] == "query" || parameter["in"] == "formData";
    let (style, explode) = match parameter["collectionFormat"].as_str() {
        _ if !is_form => ("simple", false),
        Some("multi") => ("form", true),
        Some("ssv") => ("spaceDelimited", false),
        Some("tsv") => ("tabDelimited", false),
        Some("pipes") => ("pipeDelimited", false),
        _ => ("form", false),
    };
    let mut new = parameter.clone();
    (new["schema"], new["style"], new["explode"]) =
        (parameter.clone(), style.into(), explode.into());
    new
}
