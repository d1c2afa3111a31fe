//! A call's arguments, read so strictly that no other parser can read them differently.

use std::fmt;

use serde::de::{DeserializeSeed, Deserializer, Error, MapAccess, SeqAccess, Visitor};
use serde_json::map::Entry;
use serde_json::{Map, Value};

/// The text that is forwarded, and the tree that was checked.
#[derive(Debug)]
pub struct Arguments<'a> {
    pub text: &'a str,
    pub tree: Value,
}

pub(crate) const VALUE_BYTES: usize = 80;

/// At least as many as there are in this JSON, or this piece of it.
pub fn values_in(json: &[u8]) -> usize {
    memchr::memchr3_iter(b',', b'[', b':', json).count()
}

/// Roughly what it comes to in memory as a tree.
pub fn parsed_bytes(json: &[u8]) -> usize {
    json.len() + values_in(json) * VALUE_BYTES
}

impl<'a> Arguments<'a> {
    /// Refuses a repeated key: we would check one value and the upstream might use the other.
    pub fn parse(text: &'a str, nesting_max: usize) -> Result<Self, String> {
        let mut json = serde_json::Deserializer::from_str(text);
        json.disable_recursion_limit();
        let tree = Strict { depth: 0, nesting_max }.deserialize(&mut json);
        match tree.and_then(|tree| json.end().map(|()| tree)) {
            Ok(tree) if tree.is_object() => Ok(Self { text, tree }),
            Ok(_) => Err("they must be a JSON object".into()),
            Err(error) => Err(error.to_string()),
        }
    }
}

#[derive(Clone, Copy)]
struct Strict {
    depth: usize,
    nesting_max: usize,
}

impl Strict {
    fn deeper<E: Error>(self) -> Result<Self, E> {
        let Self { depth, nesting_max } = self;
        if depth == nesting_max {
            let limit = format!("they nest deeper than {nesting_max} levels (limits.json_nesting)");
            return Err(E::custom(limit));
        }
        Ok(Self { depth: depth + 1, nesting_max })
    }
}

impl<'de> DeserializeSeed<'de> for Strict {
    type Value = Value;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Value, D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Strict {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("JSON")
    }

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_bool<E>(self, value: bool) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_i64<E>(self, value: i64) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_u64<E>(self, value: u64) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_f64<E>(self, value: f64) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_str<E>(self, value: &str) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut seq: A) -> Result<Value, A::Error> {
        let inner = self.deeper()?;
        std::iter::from_fn(|| seq.next_element_seed(inner).transpose()).collect()
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Value, A::Error> {
        let inner = self.deeper()?;
        let mut object = Map::new();
        while let Some(key) = map.next_key::<String>()? {
            match object.entry(key) {
                Entry::Vacant(slot) => slot.insert(map.next_value_seed(inner)?),
                Entry::Occupied(slot) => {
                    let key = slot.key();
                    return Err(A::Error::custom(format!("the key `{key:.64}` appears twice")));
                }
            };
        }
        Ok(object.into())
    }
}
