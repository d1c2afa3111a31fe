//! Request bodies.

use std::collections::BTreeMap;

use base64::prelude::{BASE64_STANDARD, Engine as _};
use mcp::{Members, quote};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::style::{Shape, plain};
use super::{Location, Parameter, Style, XmlLayout};

const OCTETS: &str = "application/octet-stream";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Body {
    pub media_type: String,
    pub encoding: Encoding,
    /// The argument that is the body. Without one, all that are no parameters are its members.
    pub argument: Option<String>,
    /// The media type of each part of a multipart body that has one of its own.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub part_types: BTreeMap<String, String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Encoding {
    Json,
    /// With the fields that have a style of their own.
    Form(Vec<Parameter>),
    /// With the fields that are files.
    Multipart(Vec<String>),
    Text,
    File,
    Xml(Box<XmlLayout>),
}

/// How a caller gives a file.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct File {
    text: Option<String>,
    base64: Option<String>,
    filename: Option<String>,
    media_type: Option<String>,
}

pub fn file_schema() -> Value {
    let text = json!({ "type": "string" });
    json!({
        "type": "object",
        "description": "A file. Give its content as either `text` or `base64`.",
        "properties": { "text": text, "base64": text, "filename": text, "mediaType": text },
        "additionalProperties": false,
    })
}

impl File {
    fn read(name: &str, value: &RawValue) -> Result<(Self, Vec<u8>), String> {
        let fault = |what: &str| format!("`{name:.64}` {what}");
        let mut file: Self = serde_json::from_str(value.get()).map_err(|_| fault("is no file"))?;
        if file.media_type.as_ref().is_some_and(|kind| kind.contains(char::is_control)) {
            return Err(fault("has a control character in its media type"));
        }
        let content = match (file.text.take(), file.base64.take()) {
            (Some(text), None) => text.into(),
            (None, Some(code)) => {
                BASE64_STANDARD.decode(code).map_err(|_| fault("is not base64"))?
            }
            _ => return Err(fault("needs either `text` or `base64`")),
        };
        Ok((file, content))
    }
}

impl Body {
    /// The content type and the bytes, or `None` if the caller has left the body out.
    pub(super) fn encode(
        &self,
        arguments: &Members,
        is_parameter: &dyn Fn(&str) -> bool,
    ) -> Result<Option<(String, Vec<u8>)>, String> {
        let gathered;
        let whole = match &self.argument {
            Some(name) => arguments.raw(name),
            None => {
                let members = arguments.iter().filter(|(name, _)| !is_parameter(name));
                let members = members.map(|(name, value)| format!("{}:{value}", quote(name)));
                let object = format!("{{{}}}", Vec::from_iter(members).join(","));
                gathered = RawValue::from_string(object).ok();
                gathered.as_deref()
            }
        };
        let Some(whole) = whole else { return Ok(None) };
        let fields = || match Shape::of(whole) {
            Shape::Object(members) => Ok(members.into_iter().filter(|(_, v)| v.get() != "null")),
            _ => Err("the body must be an object"),
        };
        let mut media_type = self.media_type.clone();
        let bytes = match &self.encoding {
            Encoding::Json => whole.get().into(),
            Encoding::Text => plain(whole).into(),
            Encoding::Xml(layout) => layout.write(whole)?.into(),
            Encoding::Form(styled) => {
                let pairs = fields()?.flat_map(|(name, value)| form_field(styled, &name, value));
                Vec::from_iter(pairs).join("&").into()
            }
            Encoding::File => {
                let (file, content) = File::read("body", whole)?;
                let declared = if media_type.contains('*') { OCTETS.into() } else { media_type };
                media_type = file.media_type.unwrap_or(declared);
                content
            }
            Encoding::Multipart(files) => {
                let boundary = hex::encode(rand::random::<[u8; 16]>());
                media_type = format!("multipart/form-data; boundary={boundary}");
                multipart(fields()?, files, &self.part_types, &boundary)?
            }
        };
        Ok(Some((media_type, bytes)))
    }
}

fn form_field(styled: &[Parameter], name: &str, value: &RawValue) -> Vec<String> {
    match (styled.iter().find(|field| field.name == name), Shape::of(value)) {
        (Some(field), _) => field.pairs(value),
        (None, Shape::Object(_)) => {
            Parameter { style: Style::Json, ..Parameter::new(name, Location::Query) }.pairs(value)
        }
        (None, _) => Parameter::new(name, Location::Query).pairs(value),
    }
}

fn multipart<'a>(
    fields: impl Iterator<Item = (String, &'a RawValue)>,
    files: &[String],
    types: &BTreeMap<String, String>,
    boundary: &str,
) -> Result<Vec<u8>, String> {
    // As browsers do it, so that a name cannot end its header.
    let escaped = |text: &str| {
        text.replace('"', "%22").replace('\\', "%5C").replace('\r', "%0D").replace('\n', "%0A")
    };
    let mut body = Vec::new();
    for (name, value) in fields {
        let declared = types.get(&name).map(String::as_str);
        let is_json = declared.is_some_and(|kind| kind.contains("json")) && !files.contains(&name);
        let parts = match Shape::of(value) {
            Shape::List(items) if !is_json => items,
            _ => vec![value],
        };
        for part in parts {
            let (head, content) = if files.contains(&name) {
                let (file, content) = File::read(&name, part)?;
                let filename = escaped(file.filename.as_ref().unwrap_or(&name));
                let kind = file.media_type.as_deref().or(declared).unwrap_or(OCTETS);
                (format!("; filename=\"{filename}\"\r\nContent-Type: {kind}"), content)
            } else if matches!(Shape::of(part), Shape::Scalar) {
                (
                    declared.map(|kind| format!("\r\nContent-Type: {kind}")).unwrap_or_default(),
                    plain(part).into(),
                )
            } else {
                let kind = declared.filter(|_| is_json).unwrap_or("application/json");
                (format!("\r\nContent-Type: {kind}"), part.get().into())
            };
            let disposition =
                format!("Content-Disposition: form-data; name=\"{}\"", escaped(&name));
            body.extend(format!("--{boundary}\r\n{disposition}{head}\r\n\r\n").bytes());
            body.extend(content.into_iter().chain(*b"\r\n"));
        }
    }
    body.extend(format!("--{boundary}--\r\n").bytes());
    Ok(body)
}
