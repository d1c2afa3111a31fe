//! The shorthands that a hand-written document may use.

use std::fmt;
use std::marker::PhantomData;

use schemars::transform::Transform;
use schemars::{JsonSchema, Schema};
use serde::de::value::MapAccessDeserializer;
use serde::de::{MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};

use super::Id;

/// Something that has an id in a manifest, and elsewhere is given one.
pub trait Identified {
    fn id(&mut self) -> &mut Option<Id>;
}

/// Adds to a schema what `#[serde(alias)]` adds to the parser.
pub struct Alias {
    pub key: &'static str,
    pub alias: &'static str,
}

impl Transform for Alias {
    fn transform(&mut self, schema: &mut Schema) {
        if let Some(properties) = schema.get_mut("properties") {
            properties[self.alias] = properties[self.key].clone();
        }
    }
}

/// A map by id, or a list in which each has its `id`.
#[derive(JsonSchema)]
#[serde(untagged)]
#[expect(dead_code, reason = "it is never made")]
pub enum ById<T> {
    Map(indexmap::IndexMap<Id, T>),
    List(Vec<T>),
}

/// Reads a [`ById`].
pub fn by_id<'de, D, T>(source: D) -> Result<indexmap::IndexMap<Id, T>, D::Error>
where
    D: Deserializer<'de>,
    T: Deserialize<'de> + Identified,
{
    struct Either<T>(PhantomData<T>);

    impl<'de, T: Deserialize<'de> + Identified> Visitor<'de> for Either<T> {
        type Value = indexmap::IndexMap<Id, T>;

        fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str("a list, or a map by id")
        }

        fn visit_unit<E>(self) -> Result<Self::Value, E> {
            Ok(Self::Value::new())
        }

        fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Self::Value, A::Error> {
            Self::Value::deserialize(MapAccessDeserializer::new(map))
        }

        fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Self::Value, A::Error> {
            let mut all = Self::Value::new();
            while let Some(mut one) = list.next_element::<T>()? {
                let id = one.id().take().ok_or_else(|| serde::de::Error::missing_field("id"))?;
                if all.insert(id.clone(), one).is_some() {
                    return Err(serde::de::Error::custom(format!("two have the id `{id}`")));
                }
            }
            Ok(all)
        }
    }

    source.deserialize_any(Either(PhantomData))
}
