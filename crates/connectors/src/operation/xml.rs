//! Writing arguments as XML, in the way that an OpenAPI document lays them out.

use quick_xml::escape::escape;
use regex::regex;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::style::{Shape, plain};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct XmlLayout {
    /// One with no name stands for its only member.
    pub root: Slot,
    /// The members of each kind of object, in their order. An object may hold its own kind.
    pub objects: Vec<Vec<(String, Slot)>>,
}

/// How one value is written. What it leaves out goes by the member's name.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Slot {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub prefix: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub namespace: Option<String>,
    pub node: Node,
    /// For a list.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub item: Option<Box<Slot>>,
    /// Its place among `objects`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub object: Option<usize>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Node {
    /// A list is one for each of its items.
    #[default]
    Element,
    /// An element around those of a list's items.
    Wrapper,
    Attribute,
    Text,
}

static PLAIN: Slot = Slot {
    name: None,
    prefix: None,
    namespace: None,
    node: Node::Element,
    item: None,
    object: None,
};

type Member<'a> = (String, &'a Slot, &'a RawValue);

fn text(value: &RawValue) -> Result<String, String> {
    let text = plain(value);
    match regex!(r"[\x00-\x08\x0B\x0C\x0E-\x1F\x{FFFE}\x{FFFF}]").is_match(&text) {
        true => Err("the body is XML, which cannot hold a control character".into()),
        false => Ok(escape(text).into()),
    }
}

/// A parser would turn these into spaces.
fn attribute(name: &str, escaped: &str) -> String {
    format!(" {name}=\"{}\"", escaped.replace('\n', "&#10;").replace('\t', "&#9;"))
}

impl Slot {
    fn qualified(&self, usual: &str) -> Result<String, String> {
        let name = self.name.as_deref().unwrap_or(usual);
        let name = self.prefix.as_ref().map_or(name.into(), |prefix| format!("{prefix}:{name}"));
        match regex!(r"^[\p{L}_][\p{L}\p{N}_.:-]*$").is_match(&name) {
            true => Ok(name),
            false => Err("the body is XML, and a member's name is not fit for an element".into()),
        }
    }

    fn declaration(&self) -> Option<(String, String)> {
        let name = self.prefix.as_ref().map_or("xmlns".into(), |prefix| format!("xmlns:{prefix}"));
        Some((name, escape(self.namespace.as_ref()?).into()))
    }
}

impl XmlLayout {
    pub(super) fn write(&self, body: &RawValue) -> Result<String, String> {
        let mut xml = r#"<?xml version="1.0" encoding="UTF-8"?>"#.to_owned();
        match &self.members(&self.root, body)[..] {
            [(name, slot, only)] if self.root.name.is_none() => {
                self.element(name, slot, only, &mut xml)?
            }
            _ => self.element("request", &self.root, body, &mut xml)?,
        }
        Ok(xml)
    }

    /// Those that the document knows come first, as a server's schema may fix their order.
    fn members<'a>(&'a self, slot: &Slot, value: &'a RawValue) -> Vec<Member<'a>> {
        let Shape::Object(mut given) = Shape::of(value) else { return Vec::new() };
        let known =
            slot.object.and_then(|index| self.objects.get(index)).map_or(&[][..], |all| all);
        let place = |name: &str| known.iter().position(|(key, _)| key == name);
        given.retain(|(_, value)| value.get() != "null");
        given.sort_by_cached_key(|(name, _)| place(name).unwrap_or(usize::MAX));
        let slot = |name: &str| place(name).map_or(&PLAIN, |place| &known[place].1);
        given.into_iter().map(|(name, value)| (name.clone(), slot(&name), value)).collect()
    }

    fn member(
        &self,
        name: &str,
        slot: &Slot,
        value: &RawValue,
        xml: &mut String,
    ) -> Result<(), String> {
        match (slot.node, Shape::of(value)) {
            (Node::Attribute, _) => Ok(()),
            (Node::Text, _) => text(value).map(|text| xml.push_str(&text)),
            (Node::Element, Shape::List(items)) => self.items(name, slot, &items, xml),
            _ => self.element(name, slot, value, xml),
        }
    }

    fn items(
        &self,
        name: &str,
        list: &Slot,
        items: &[&RawValue],
        xml: &mut String,
    ) -> Result<(), String> {
        let slot = list.item.as_deref().unwrap_or(&PLAIN);
        items.iter().try_for_each(|item| self.member(name, slot, item, xml))
    }

    fn element(
        &self,
        name: &str,
        slot: &Slot,
        value: &RawValue,
        xml: &mut String,
    ) -> Result<(), String> {
        let (tag, members) = (slot.qualified(name)?, self.members(slot, value));
        let mut attributes = indexmap::IndexMap::<_, _>::from_iter(slot.declaration());
        for (name, slot, value) in
            members.iter().filter(|(_, slot, _)| slot.node == Node::Attribute)
        {
            attributes.extend(slot.declaration().filter(|_| slot.prefix.is_some()));
            attributes.insert(slot.qualified(name)?, text(value)?);
        }
        let attributes =
            String::from_iter(attributes.iter().map(|(name, text)| attribute(name, text)));
        *xml += &format!("<{tag}{attributes}>");
        match Shape::of(value) {
            Shape::Scalar => *xml += &text(value)?,
            Shape::List(items) => {
                self.items(slot.name.as_deref().unwrap_or(name), slot, &items, xml)?
            }
            Shape::Object(_) => members
                .iter()
                .try_for_each(|(name, slot, value)| self.member(name, slot, value, xml))?,
        }
        *xml += &format!("</{tag}>");
        Ok(())
    }
}
