//! Which tables and columns exist, and what they are called.

use std::collections::HashSet;
use std::fmt;
use std::marker::PhantomData;

use filtrera::graph::{Cardinality, Condition, Edge, Field, Node, Schema};
use filtrera::{ScalarType, suggestion};
use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::de::value::{SeqAccessDeserializer, StrDeserializer};
use serde::de::{Error, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Mapping {
    pub nodes: IndexMap<String, NodeMapping>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NodeMapping {
    pub table: String,
    /// The name that a query starts from. The default is the table's.
    pub set: Option<String>,
    /// Shown to callers beside its name, in place of the database's own comment.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
    /// The fields or columns that tell rows apart. A view may have none.
    #[serde(default, deserialize_with = "one_or_more")]
    #[schemars(with = "OneOrMore<String>")]
    pub key: Vec<String>,
    /// A filter that every read of this node is held to.
    pub rows: Option<String>,
    /// Whether outsiders write some of its fields.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub untrusted: bool,
    #[serde(default)]
    pub search: Vec<String>,
    pub fields: IndexMap<String, FieldMapping>,
    #[serde(default)]
    pub edges: IndexMap<String, EdgeMapping>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct FieldMapping {
    /// The default is the field's name.
    pub column: Option<String>,
    #[serde(rename = "type")]
    #[schemars(with = "OneOrMore<String>")]
    pub holds: FieldType,
    #[serde(default)]
    pub nullable: bool,
    /// Whether every caller gets `[masked]` for it, or null if it is no text.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub mask: bool,
    /// Shown to callers beside its name, in place of the database's own comment.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
}

/// `text`, or `[text]` for a list.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct FieldType {
    pub kind: ScalarType,
    pub is_list: bool,
}

impl FieldType {
    pub(crate) const TEXT: Self = Self { kind: ScalarType::Text, is_list: false };
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct EdgeMapping {
    pub node: String,
    pub cardinality: Cardinality,
    /// Our column.
    pub from: String,
    /// The target's column.
    pub to: String,
    /// A `single` edge may lead nowhere. So may one whose `from` is a nullable field.
    #[serde(default)]
    pub nullable: bool,
}

impl NodeMapping {
    pub fn set(&self) -> &str {
        self.set.as_deref().unwrap_or(&self.table)
    }

    /// The column of the field `name`. A name that is no field's is taken as a column's.
    pub fn column<'a>(&'a self, name: &'a str) -> &'a str {
        self.fields.get(name).and_then(|field| field.column.as_deref()).unwrap_or(name)
    }

    pub(crate) fn field_of(&self, column: &str) -> Option<(&String, &FieldMapping)> {
        self.fields.iter().find(|(name, _)| self.column(name) == self.column(column))
    }
}

impl Mapping {
    pub fn schema(&self) -> Schema {
        let nodes = self.nodes.iter().map(|(name, node)| {
            let fields = node.fields.iter().map(|(name, field)| {
                let FieldType { kind, is_list } = field.holds;
                let is_nullable = field.nullable || field.mask && field.holds != FieldType::TEXT;
                (name.clone(), Field { kind, is_list, is_nullable })
            });
            let edges = node.edges.iter().map(|(name, edge)| {
                let is_nullable = edge.nullable
                    || node.field_of(&edge.from).is_some_and(|(_, from)| from.nullable)
                    || self.nodes.get(&edge.node).is_some_and(|target| target.rows.is_some());
                let EdgeMapping { node, cardinality, .. } = edge.clone();
                (name.clone(), Edge { node, cardinality, is_nullable })
            });
            let (set, fields, edges) = (node.set().into(), fields.collect(), edges.collect());
            (name.clone(), Node { name: name.clone(), set, fields, edges })
        });
        Schema { nodes: nodes.collect() }
    }

    /// The fields or columns of the node `name` that edges leave or arrive by.
    pub(crate) fn links_of<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a str> {
        let edges = self.nodes.values().flat_map(|from| from.edges.values());
        let arriving = edges.filter(move |edge| edge.node == name).map(|edge| &*edge.to);
        self.nodes[name].edges.values().map(|edge| &*edge.from).chain(arriving)
    }

    /// Checks what needs no database. A fault comes with the text that it concerns.
    pub fn check(&self) -> Result<(), (&str, String)> {
        let (schema, mut sets) = (self.schema(), HashSet::new());
        for (name, node) in &self.nodes {
            // A field may be called anything that can follow a dot, and stand in a filter.
            let is_label = |name: &str| {
                filtrera::is_name(&format!("_{name}")) && !name.starts_with(char::is_numeric)
            };
            let is_field =
                |name: &str| is_label(name) && !["", "not", "true", "false"].contains(&name);
            let fields =
                node.fields.keys().chain([name]).map(String::as_str).find(|name| !is_field(name));
            let mut others = node.edges.keys().map(String::as_str).chain([node.set()]);
            if let Some(odd) = fields.or(others.find(|name| !filtrera::is_name(name))) {
                let fault = format!("`{odd}` cannot be written as a name in a query");
                return Err((odd, format!("{fault}; choose letters, digits and `_`")));
            }
            if !sets.insert(node.set()) {
                return Err((node.set(), format!("two nodes have the set `{}`", node.set())));
            }
            if node.fields.is_empty() {
                return Err((name, format!("`{name}` has no fields")));
            }
            if let Some(field) = node.search.iter().find(|field| !node.fields.contains_key(*field))
            {
                return Err(unknown("field", field, &node.fields));
            }
            for (edge_name, edge) in &node.edges {
                if !self.nodes.contains_key(&edge.node) {
                    return Err(unknown("node", &edge.node, &self.nodes));
                }
                if node.fields.contains_key(edge_name) {
                    let fault = format!("`{name}` has both a field and an edge `{edge_name}`");
                    return Err((edge_name, fault));
                }
            }
            let mut linking = self.links_of(name).chain(node.key.iter().map(String::as_str));
            if let Some((field, _)) =
                linking.find_map(|one| node.field_of(one).filter(|(_, field)| field.mask))
            {
                let why = "as a key or an edge would give its values away";
                return Err((field, format!("`{field}` cannot be masked, {why}")));
            }
            let Some(rows) = node.rows.as_deref() else { continue };
            Condition::parse(rows, (&schema.nodes[name], &schema), Default::default(), None)
                .map_err(|error| (rows, format!("in `rows`, {error}")))?;
            if rows.trim().is_empty() {
                return Err((name, "`rows` is blank; leave it out to allow all".into()));
            }
        }
        Ok(())
    }
}

fn unknown<'a, T>(kind: &str, wanted: &'a str, known: &IndexMap<String, T>) -> (&'a str, String) {
    let hint = suggestion(wanted, known.keys().map(String::as_str));
    (wanted, format!("there is no {kind} `{wanted}`{hint}"))
}

/// One, or a list of them.
#[derive(JsonSchema)]
#[serde(untagged)]
pub enum OneOrMore<T> {
    One(T),
    More(Vec<T>),
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for OneOrMore<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Words<T>(PhantomData<T>);

        impl<'de, T: Deserialize<'de>> Visitor<'de> for Words<T> {
            type Value = OneOrMore<T>;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("a name, or a list of names")
            }

            fn visit_str<E: Error>(self, word: &str) -> Result<Self::Value, E> {
                T::deserialize(StrDeserializer::new(word)).map(OneOrMore::One)
            }

            fn visit_seq<A: SeqAccess<'de>>(self, list: A) -> Result<Self::Value, A::Error> {
                Vec::deserialize(SeqAccessDeserializer::new(list)).map(OneOrMore::More)
            }
        }

        deserializer.deserialize_any(Words(PhantomData))
    }
}

/// Reads a [`OneOrMore`] as a list.
pub fn one_or_more<'de, D: Deserializer<'de>, T: Deserialize<'de>>(
    deserializer: D,
) -> Result<Vec<T>, D::Error> {
    Ok(match OneOrMore::deserialize(deserializer)? {
        OneOrMore::One(one) => vec![one],
        OneOrMore::More(all) => all,
    })
}

impl<'de> Deserialize<'de> for FieldType {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let (words, is_list) = match OneOrMore::<String>::deserialize(deserializer)? {
            OneOrMore::One(word) => (vec![word], false),
            OneOrMore::More(words) => (words, true),
        };
        let [word] = &words[..] else {
            return Err(Error::custom("a list's type is written as in `[text]`"));
        };
        let inner = word.strip_prefix('[').and_then(|word| word.strip_suffix(']'));
        let kind = ScalarType::deserialize(StrDeserializer::new(inner.unwrap_or(word)))?;
        Ok(Self { kind, is_list: is_list || inner.is_some() })
    }
}

impl fmt::Display for FieldType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = self.kind.name();
        if self.is_list { write!(f, "[{name}]") } else { f.write_str(name) }
    }
}

impl Serialize for FieldType {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}
