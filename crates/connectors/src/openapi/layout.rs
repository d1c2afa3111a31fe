//! What a schema's `xml` members say of a request's body.

use indexmap::IndexMap;
use serde_json::Value;

use super::{Document, items, members};
use crate::operation::{Node, Slot, XmlLayout};

const PARTS_MAX: usize = 64;
const LISTS_DEEP_MAX: usize = 4;
const MEMBERS_MAX: usize = 4000;

struct Surveyor<'d> {
    document: &'d Document,
    /// Each kind of object, known by where its members are written.
    objects: IndexMap<Vec<*const Value>, Vec<&'d Value>>,
}

impl Document {
    pub(super) fn xml_layout(&self, schema: &Value) -> Result<XmlLayout, String> {
        let mut surveyor = Surveyor { document: self, objects: IndexMap::new() };
        let mut layout = XmlLayout { root: surveyor.slot(schema, 0)?, objects: Vec::new() };
        let component = schema["$ref"].as_str().and_then(|path| path.rsplit('/').next());
        layout.root.name = layout.root.name.or(component.map(Into::into));
        let mut count = 0;
        while let Some((_, lists)) = surveyor.objects.get_index(layout.objects.len()) {
            let all = Vec::from_iter(lists.iter().flat_map(|list| members(list)));
            count += all.len();
            if count > MEMBERS_MAX {
                return Err(format!("its body is XML with over {MEMBERS_MAX} different elements"));
            }
            let slot = |(name, member): (&String, _)| Ok((name.clone(), surveyor.slot(member, 0)?));
            layout.objects.push(all.into_iter().map(slot).collect::<Result<_, String>>()?);
        }
        Ok(layout)
    }
}

impl<'d> Surveyor<'d> {
    /// The schema, and those that it refers to or is combined from.
    fn parts(&self, schema: &'d Value) -> Result<Vec<&'d Value>, String> {
        let (mut parts, mut next) = (vec![schema], 0);
        while let Some(&part) = parts.get(next).filter(|_| next < PARTS_MAX) {
            if part.get("$ref").is_some() {
                parts.push(self.document.resolve(part)?);
            }
            let combined =
                ["allOf", "oneOf", "anyOf"].into_iter().flat_map(|key| items(&part[key]));
            parts.extend(combined.take(PARTS_MAX));
            next += 1;
        }
        Ok(parts)
    }

    fn slot(&mut self, schema: &'d Value, lists_deep: usize) -> Result<Slot, String> {
        let parts = self.parts(schema)?;
        // What is said where a schema is used comes before what it says of itself.
        let (uses, definitions): (Vec<&Value>, Vec<_>) =
            parts.iter().partition(|part| part.get("type").is_none());
        let hint =
            |key: &str| uses.iter().chain(&definitions).find_map(|part| part["xml"].get(key));
        let text = |key| hint(key).and_then(Value::as_str).map(String::from);
        let is = |key| hint(key).is_some_and(|flag| flag == true);
        let item = parts.iter().find_map(|part| part.get("items"));
        let item = item.filter(|_| lists_deep < LISTS_DEEP_MAX);
        let node = match text("nodeType").as_deref() {
            kind if kind == Some("attribute") || is("attribute") => Node::Attribute,
            kind if matches!(kind, Some("text" | "cdata")) || is("x-text") => Node::Text,
            kind if item.is_some() && (kind == Some("element") || is("wrapped")) => Node::Wrapper,
            _ => Node::Element,
        };
        let lists = Vec::from_iter(parts.iter().filter_map(|part| part.get("properties")));
        let key = Vec::from_iter(lists.iter().map(|list| std::ptr::from_ref(*list)));
        Ok(Slot {
            name: text("name"),
            prefix: text("prefix"),
            namespace: text("namespace"),
            node,
            object: (!lists.is_empty()).then(|| self.objects.insert_full(key, lists).0),
            item: item.map(|item| self.slot(item, lists_deep + 1)).transpose()?.map(Box::new),
        })
    }
}
