//! OpenAPI's ways of writing a value into a URL, a header or a form.

use mcp::Members;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::encoded;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Parameter {
    /// As the API knows it.
    pub name: String,
    /// As the tool's caller does.
    pub argument: String,
    #[serde(rename = "in")]
    pub location: Location,
    pub style: Style,
    pub explode: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Location {
    Path,
    /// Or a field of a form.
    Query,
    Header,
    Cookie,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Style {
    Simple,
    Label,
    Matrix,
    Form,
    SpaceDelimited,
    PipeDelimited,
    TabDelimited,
    DeepObject,
    /// The value's JSON text.
    Json,
    /// A path whose slashes stay slashes.
    Segments,
}

/// A value one level deep. Its parts stay JSON text, so numbers keep their digits.
pub(crate) enum Shape<'a> {
    Scalar,
    List(Vec<&'a RawValue>),
    Object(Vec<(String, &'a RawValue)>),
}

impl<'a> Shape<'a> {
    pub fn of(value: &'a RawValue) -> Self {
        match value.get().as_bytes().first() {
            Some(b'[') => Self::List(serde_json::from_str(value.get()).unwrap_or_default()),
            Some(b'{') => {
                let members = Members::of(value.get()).unwrap_or_default();
                Self::Object(members.iter().map(|(key, value)| (key.into(), value)).collect())
            }
            _ => Self::Scalar,
        }
    }
}

/// A string's content, nothing for null, and the JSON of anything else.
pub(crate) fn plain(value: &RawValue) -> String {
    serde_json::from_str::<Option<String>>(value.get())
        .map_or_else(|_| value.get().into(), Option::unwrap_or_default)
}

impl Parameter {
    pub fn new(name: &str, location: Location) -> Self {
        let is_form = matches!(location, Location::Query | Location::Cookie);
        let style = if is_form { Style::Form } else { Style::Simple };
        Self { name: name.into(), argument: name.into(), location, style, explode: is_form }
    }

    /// The texts that a style puts its delimiter between.
    fn pieces(&self, value: &RawValue, escape: fn(&str) -> String) -> Vec<String> {
        let text = |value| escape(&plain(value));
        match Shape::of(value) {
            _ if self.style == Style::Json => vec![escape(value.get())],
            Shape::Scalar => vec![text(value)],
            Shape::List(items) => items.into_iter().map(text).collect(),
            Shape::Object(members) => {
                let between = if self.explode { "=" } else { "," };
                let piece = |(key, value): (String, _)| [escape(&key), text(value)].join(between);
                members.into_iter().map(piece).collect()
            }
        }
    }

    pub(super) fn in_header(&self, value: &RawValue) -> String {
        self.pieces(value, str::to_owned).join(",")
    }

    pub(super) fn in_path(&self, value: &RawValue) -> Result<String, String> {
        // URL parsers collapse dot segments even when they are encoded, and so do some servers
        // after decoding a slash.
        let text = self.in_header(value);
        if text.is_empty() || text.split(['/', '\\']).any(|part| matches!(part, "." | "..")) {
            let argument = &self.argument;
            return Err(format!("`{argument}` cannot be empty, or have `.` or `..` as a segment"));
        }
        let pieces = self.pieces(value, encoded);
        Ok(match self.style {
            Style::Label => format!(".{}", pieces.join(if self.explode { "." } else { "," })),
            Style::Matrix => self.pairs(value).iter().flat_map(|pair| [";", pair]).collect(),
            Style::Segments => pieces.join(",").replace("%2F", "/"),
            _ => pieces.join(","),
        })
    }

    /// Each is `name=value`, encoded.
    pub(crate) fn pairs(&self, value: &RawValue) -> Vec<String> {
        let named = |piece: String| format!("{}={piece}", encoded(&self.name));
        let delimiter = match self.style {
            Style::DeepObject => return nested(&self.name, value),
            Style::SpaceDelimited => "%20",
            Style::PipeDelimited => "%7C",
            Style::TabDelimited => "%09",
            _ => ",",
        };
        let pieces = self.pieces(value, encoded);
        match Shape::of(value) {
            Shape::Object(_) if self.explode && self.style != Style::Json => pieces,
            _ if self.explode || pieces.is_empty() => pieces.into_iter().map(named).collect(),
            _ => vec![named(pieces.join(delimiter))],
        }
    }
}

/// `a[b][0]=c`. OpenAPI defines one level; deeper ones are written as Rails and Stripe read them.
fn nested(name: &str, value: &RawValue) -> Vec<String> {
    let members = match Shape::of(value) {
        Shape::Scalar => return vec![format!("{}={}", encoded(name), encoded(&plain(value)))],
        Shape::List(items) => (0..).map(|index: usize| index.to_string()).zip(items).collect(),
        Shape::Object(members) => members,
    };
    members.into_iter().flat_map(|(key, value)| nested(&format!("{name}[{key}]"), value)).collect()
}
