//! Keys that take either one of a few words, or a list or a map.

use std::fmt;
use std::marker::PhantomData;

use schemars::JsonSchema;
use serde::de::value::{MapAccessDeserializer, SeqAccessDeserializer, StringDeserializer};
use serde::de::{DeserializeOwned, Error, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};

/// An enum of such words. They are read in any letter case.
pub trait Word: DeserializeOwned {
    const EXPECTED: &str;
    /// The one that YAML takes for `false`.
    const FALSE: Option<Self> = None;

    /// For a word that is none of them.
    fn advice(word: &str) -> String;
}

/// Unlike an untagged enum, it keeps the place and the cause of a mistake within `T`.
#[derive(JsonSchema)]
#[serde(untagged)]
pub enum WordOr<W, T> {
    Word(W),
    Other(T),
}

struct Either<W, T>(PhantomData<(W, T)>);

impl<'de, W: Word, T: Deserialize<'de>> Visitor<'de> for Either<W, T> {
    type Value = WordOr<W, T>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(W::EXPECTED)
    }

    fn visit_str<E: Error>(self, word: &str) -> Result<Self::Value, E> {
        let known = W::deserialize(StringDeserializer::<E>::new(word.to_ascii_lowercase()));
        known.map(WordOr::Word).map_err(|_| E::custom(W::advice(word)))
    }

    fn visit_bool<E: Error>(self, is_true: bool) -> Result<Self::Value, E> {
        let known = W::FALSE.filter(|_| !is_true).map(WordOr::Word);
        known.ok_or_else(|| E::custom(format!("write {}", W::EXPECTED)))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, list: A) -> Result<Self::Value, A::Error> {
        T::deserialize(SeqAccessDeserializer::new(list)).map(WordOr::Other)
    }

    fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Self::Value, A::Error> {
        T::deserialize(MapAccessDeserializer::new(map)).map(WordOr::Other)
    }
}

impl<'de, W: Word, T: Deserialize<'de>> Deserialize<'de> for WordOr<W, T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Either(PhantomData))
    }
}
