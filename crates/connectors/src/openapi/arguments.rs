//! One operation as a tool: which argument goes where, and the schema of them all.

use http::HeaderName;
use indexmap::IndexMap;
use mcp::tool::{Definition, is_parameter_char, spelt_out};
use serde::Deserialize as _;
use serde_json::{Map, Value, json};

use super::schema::{Detail, Purpose, Writer, is_file, shortened};
use super::servers::Detour;
use super::{Document, items, members};
use crate::operation::{Body, Encoding, Fixed, Location, Operation, Parameter, Style, file_schema};
use crate::resource::is_forbidden_header;

const INPUT_BYTES_MAX: usize = 16 << 10;
const OUTPUT_BYTES_MAX: usize = 2 << 10;
const DESCRIPTION_CHARS_MAX: usize = 1500;
/// No schema is written in fewer bytes than this, so it turns a size into a number of steps.
const BYTES_PER_STEP: usize = 12;
const ARGUMENT_CHARS_MAX: usize = 64;

const fn detail(depth: usize, description_chars: usize, enum_values: usize) -> Detail {
    Detail { depth, description_chars, enum_values }
}

/// The first that fits is used.
const DETAILS: [Detail; 5] = [
    detail(8, 500, 300),
    detail(3, 200, 60),
    detail(2, 120, 30),
    detail(1, 120, 30),
    detail(1, 0, 0),
];

struct Source<'d> {
    parameter: Parameter,
    written: &'d Value,
    schema: &'d Value,
    is_required: bool,
}

struct Content<'d> {
    body: Body,
    schema: &'d Value,
    is_required: bool,
}

fn is_json(media_type: &str) -> bool {
    let essence = media_type.split(';').next().unwrap_or_default().trim();
    essence.ends_with("/json") || essence.ends_with("+json")
}

fn styled(mut parameter: Parameter, written: &Value) -> Parameter {
    parameter.style = Style::deserialize(&written["style"]).unwrap_or(parameter.style);
    parameter.explode = written["explode"].as_bool().unwrap_or(parameter.style == Style::Form);
    parameter
}

impl Document {
    pub(super) fn tool(
        &self,
        name: &str,
        method: &str,
        (detour, path): (Detour, &str),
        item: &Value,
        operation: &Value,
    ) -> Result<Definition, String> {
        // Some documents tell operations on one path apart by a fragment, which is never sent.
        let path = path.split('#').next().unwrap_or_default();
        if path.starts_with("//") || path.contains('\\') {
            return Err("its path would lead to another host".into());
        }
        let sources = self.parameters(path, item, operation)?;
        let mut content = self.content(self.resolve(&operation["requestBody"])?)?;
        let mut fitting = None;
        for detail in DETAILS {
            let (schema, is_whole) = self.input(&sources, content.as_mut(), detail)?;
            if is_whole && schema.to_string().len() <= INPUT_BYTES_MAX {
                fitting = Some(schema);
                break;
            }
        }
        let input = fitting.ok_or("its arguments alone take more than 16 KiB to describe")?;

        let method = method.to_ascii_uppercase();
        let is_read = matches!(&*method, "GET" | "HEAD");
        // A form with no fields is some generators' way of saying that there is no body.
        let is_hollow = |content: &Content| {
            is_read
                && content.body.argument.is_none()
                && members(&input["properties"]).count() == sources.len()
        };
        let body = content.filter(|content| !is_hollow(content)).map(|content| content.body);
        let texts = [&operation["summary"], &operation["description"]].map(Value::as_str);
        let texts = indexmap::IndexSet::<_>::from_iter(texts.into_iter().flatten().map(str::trim));
        let text = Vec::from_iter(texts).join("\n\n");
        let text = if text.trim().is_empty() { format!("{method} {path}") } else { text };
        let warning = if operation["deprecated"] == true { "Deprecated. " } else { "" };
        let description = format!("{warning}{}", shortened(&text, DESCRIPTION_CHARS_MAX));
        let mut tool = json!({ "name": name, "description": description, "inputSchema": input });

        let success = members(&operation["responses"]).find(|(status, _)| status.starts_with('2'));
        let success = success.and_then(|(_, response)| self.resolve(response).ok());
        let reply =
            success.and_then(|one| members(&one["content"]).find(|(kind, _)| is_json(kind)));
        if let Some(output) = reply.and_then(|(_, reply)| self.output(&reply["schema"])) {
            tool["outputSchema"] = output;
        }
        let accept = reply.map(|(kind, _)| kind.clone());
        let parameters = sources.into_iter().map(|source| source.parameter).collect();
        let (up, path) = (detour.up, detour.down + path);
        let fixed = Fixed { method, up, path, parameters, body, accept, is_strict: false };
        Operation::Fixed(fixed.into()).define(tool, is_read)
    }

    fn parameters<'d>(
        &'d self,
        path: &str,
        item: &'d Value,
        operation: &'d Value,
    ) -> Result<Vec<Source<'d>>, String> {
        let placeholders = Vec::from_iter(path.split(['{', '}']).skip(1).step_by(2));
        // Documents forget to declare a placeholder. It is text all the same.
        let undeclared = placeholders.iter().map(|name| ((*name, "path"), &Value::Null));
        let mut declared = IndexMap::<_, _>::from_iter(undeclared);
        for written in items(&item["parameters"]).chain(items(&operation["parameters"])) {
            let written = self.resolve(written)?;
            let key = written["name"].as_str().zip(written["in"].as_str());
            declared.insert(key.ok_or("a parameter has no name or location")?, written);
        }

        let (mut sources, mut taken) = (Vec::new(), std::collections::HashSet::new());
        for ((name, place), written) in declared {
            let location = Location::deserialize(json!(place))
                .map_err(|_| format!("its parameter `{name:.64}` is in `{place:.32}`"))?;
            let is_credential = self.schemes().any(|scheme| {
                let known = scheme["name"].as_str().filter(|_| scheme["in"] == place);
                known.is_some_and(|known| known.eq_ignore_ascii_case(name))
            });
            let is_ours_to_set = match location {
                Location::Path => !placeholders.contains(&name),
                Location::Header => {
                    let header = HeaderName::try_from(name).ok();
                    is_forbidden_header(name)
                        || header.is_none_or(|h| h == "accept" || h == "content-type")
                }
                Location::Query | Location::Cookie => false,
            };
            if is_credential || is_ours_to_set {
                continue;
            }
            let mut parameter = styled(Parameter::new(name, location), written);
            let content = members(&written["content"]).next();
            if content.is_some_and(|(kind, _)| is_json(kind)) {
                parameter.style = Style::Json;
            }
            let clean = spelt_out(name);
            let clean = Some(&*clean).filter(|clean| !clean.is_empty()).unwrap_or(place);
            let names = [format!("{clean:.ARGUMENT_CHARS_MAX$}"), format!("{clean:.50}_{place}")];
            let free = names.into_iter().find(|name| !taken.contains(name));
            parameter.argument = free.unwrap_or_else(|| format!("{clean:.50}_{}", taken.len()));
            taken.insert(parameter.argument.clone());
            // The credential stands in for a `token` that a secured operation also declares.
            let is_supplied = name == "token" && items(&operation["security"]).next().is_some();
            let is_required =
                location == Location::Path || written["required"] == true && !is_supplied;
            let schema = &content.map_or(written, |(_, media)| media)["schema"];
            sources.push(Source { parameter, written, schema, is_required });
        }
        Ok(sources)
    }

    fn content<'d>(&'d self, request: &'d Value) -> Result<Option<Content<'d>>, String> {
        let mut offered = Vec::new();
        for (kind, media) in members(&request["content"]) {
            let (schema, essence) = (self.resolve(&media["schema"])?, kind.to_ascii_lowercase());
            let is_opaque = schema.get("properties").is_none() && schema["type"] != "object";
            let (rank, encoding) = if is_json(&essence)
                || ["*/*", ""].contains(&&**kind) && !is_file(schema)
            {
                (0, Encoding::Json)
            } else if essence.starts_with("application/x-www-form-urlencoded") {
                let fields = members(&media["encoding"])
                    .filter(|(_, one)| one.get("style").or(one.get("explode")).is_some());
                let field =
                    |(name, one): (&String, _)| styled(Parameter::new(name, Location::Query), one);
                (1, Encoding::Form(fields.map(field).collect()))
            } else if essence.starts_with("multipart/form-data") {
                (2, Encoding::Multipart(Vec::new()))
            } else if is_opaque
                && !is_file(schema)
                && (essence.starts_with("text/") || schema["type"] == "string")
            {
                (3, Encoding::Text)
            } else if is_opaque && schema.get("allOf").is_none() && schema["type"] != "array" {
                (4, Encoding::File)
            } else if essence.contains("xml") {
                (5, Encoding::Xml(self.xml_layout(&media["schema"])?.into()))
            } else if essence.contains("yaml") {
                // JSON is a spelling of YAML.
                (6, Encoding::Json)
            } else if essence.contains("text") {
                (7, Encoding::Text)
            } else {
                (8, Encoding::File)
            };
            let is_vague = rank == 0 && (kind.contains('*') || kind.is_empty());
            let media_type = if is_vague { "application/json".into() } else { kind.clone() };
            let declared =
                members(&media["encoding"]).filter(|_| rank == 2).filter_map(|(name, one)| {
                    let kind = one["contentType"].as_str()?.split(',').next()?.trim();
                    let is_definite = !kind.contains('*') && !kind.contains(char::is_control);
                    is_definite.then(|| (name.clone(), kind.into()))
                });
            let part_types = declared.collect();
            offered.push((rank, Body { media_type, encoding, argument: None, part_types }, schema));
            // Nothing is better, and what follows need not even be readable.
            if rank == 0 {
                break;
            }
        }
        let best = offered.into_iter().min_by_key(|(rank, ..)| *rank);
        Ok(best.map(|(_, body, schema)| Content {
            body,
            schema,
            is_required: request["required"] == true,
        }))
    }

    /// The schema, and whether it was written without running out of steps.
    fn input<'d>(
        &'d self,
        sources: &[Source<'d>],
        content: Option<&mut Content<'d>>,
        detail: Detail,
    ) -> Result<(Value, bool), String> {
        let is_upload =
            content.as_ref().is_some_and(|c| matches!(c.body.encoding, Encoding::Multipart(_)));
        let purpose = if is_upload { Purpose::Upload } else { Purpose::Request };
        let mut writer = Writer::new(self, detail, purpose, INPUT_BYTES_MAX / BYTES_PER_STEP);
        let (mut properties, mut required) = (Map::new(), Vec::new());
        for Source { parameter, written, schema, is_required } in sources {
            let mut property = writer.write(schema, 1)?;
            writer.describe([written, schema], &mut property);
            required.extend(is_required.then(|| json!(parameter.argument)));
            properties.insert(parameter.argument.clone(), property.into());
        }

        let mut others = json!(false);
        if let Some(Content { body, schema, is_required }) = content {
            let mut whole = match body.encoding {
                Encoding::Text => json!({ "type": "string", "description": body.media_type }),
                Encoding::File => file_schema(),
                _ => writer.write(schema, 0)?.into(),
            };
            if let Encoding::Multipart(files) = &mut body.encoding {
                let is_file = |field: &Value| {
                    field.get("items").unwrap_or(field)["properties"] == file_schema()["properties"]
                };
                let choices = items(&whole["anyOf"]).chain([&whole]);
                let fields = choices.flat_map(|one| members(&one["properties"]));
                let names = fields.filter(|(_, field)| is_file(field)).map(|(name, _)| name);
                *files = names.cloned().collect();
            }
            let is_free = |name: &String| {
                name.len() <= ARGUMENT_CHARS_MAX
                    && name.chars().all(is_parameter_char)
                    && !properties.contains_key(name)
            };
            let has_fields =
                whole["properties"].is_object() || schema["additionalProperties"] == false;
            let is_known = |name: &Value| {
                name.as_str().is_some_and(|name| whole["properties"].get(name).is_some())
            };
            let can_be_spread = has_fields
                && body.encoding != Encoding::File
                && whole.get("anyOf").is_none()
                && items(&whole["required"]).all(is_known)
                && members(&whole["properties"]).all(|(name, _)| is_free(name));
            body.argument = None;
            if can_be_spread {
                required.extend(items(&whole["required"]).filter(|_| *is_required).cloned());
                others = whole.get("additionalProperties").cloned().unwrap_or(others);
                let fields = whole["properties"].as_object_mut().map(std::mem::take);
                properties.extend(fields.unwrap_or_default());
            } else {
                let name = if properties.contains_key("body") { "request_body" } else { "body" };
                required.extend(is_required.then(|| json!(name)));
                properties.insert(name.into(), whole);
                body.argument = Some(name.into());
            }
        }
        let mut schema =
            json!({ "type": "object", "properties": properties, "additionalProperties": others });
        if !required.is_empty() {
            schema["required"] = required.into();
        }
        Ok((schema, writer.steps_left > 0))
    }

    /// Clients refuse a result that does not fit, and APIs stray from their documents. So the
    /// document's schema is offered as what to expect, beside one that anything fits.
    fn output(&self, schema: &Value) -> Option<Value> {
        let expected = [3, 1].into_iter().find_map(|depth| {
            let steps = OUTPUT_BYTES_MAX / BYTES_PER_STEP;
            let mut writer = Writer::new(self, detail(depth, 0, 0), Purpose::Response, steps);
            let written = Value::from(writer.write(schema, 0).ok()?);
            (writer.steps_left > 0 && written.to_string().len() <= OUTPUT_BYTES_MAX)
                .then_some(written)
        });
        let data = json!({ "anyOf": [expected.filter(|schema| *schema != json!({}))?, {}] });
        let properties = json!({
            "status": { "type": "integer" },
            "headers": { "type": "object" },
            "data": data,
        });
        Some(json!({ "type": "object", "properties": properties }))
    }
}
