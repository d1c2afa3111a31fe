//! Values from and to JSON. Numbers keep their digits: none passes through a float.

use std::cell::{Cell, RefCell};
use std::fmt;

use regex::regex;
use rust_decimal::Decimal;
use serde::de::{DeserializeSeed, Error, MapAccess, SeqAccess, Visitor};

use super::{Items, Kind, Scalar, Text, Unreadable, Value, parse_number, round_number};
use crate::eval::{Evaluated, Fault, FaultCode, Run};

/// Deeper than the arguments of any call that a host takes.
const JUDGED_DEPTH_MAX: usize = 300;

/// What becomes of a number that has more digits than ours hold.
#[derive(Clone, Copy, PartialEq)]
pub enum Reading {
    Refusing,
    Rounding,
    /// It is kept as unreadable. The keys are marked as those of a judged call.
    Judging,
}

impl Value {
    pub(crate) const TOO_LARGE: &str = "it takes more memory than a component may use";

    /// Gives up once the value holds more than the run may.
    pub(crate) fn from_json(json: &str, reading: Reading, run: &Run) -> Result<Self, String> {
        let string_or_number = regex!(r#""(?:[^"\\]|\\.)*"|-?[0-9][0-9.eE+-]*"#);
        let tokens = string_or_number.find_iter(json).map(|token| token.as_str());
        let reader = Reader {
            numbers: RefCell::new(Box::new(tokens.filter(|token| !token.starts_with('"')))),
            integers_passed: Cell::new(0),
            reading,
            depth: Cell::new(0),
            run,
        };
        let mut deserializer = serde_json::Deserializer::from_str(json);
        if reading == Reading::Judging {
            deserializer.disable_recursion_limit();
        }
        let value = reader.deserialize(&mut deserializer);
        value.and_then(|value| deserializer.end().map(|()| value)).map_err(|e| e.to_string())
    }

    pub(crate) fn to_json(&self, run: &Run) -> Evaluated<String> {
        // Inside a list or record its digits are passed on. Alone, it would be read as a number.
        if let Kind::Unreadable(unreadable) = &self.0 {
            return Err(unreadable.fault());
        }
        let mut json = Vec::new();
        self.write_json(&mut json, run)?;
        Ok(String::from_utf8(json).expect("JSON is written from text"))
    }

    fn write_json(&self, json: &mut Vec<u8>, run: &Run) -> Evaluated<()> {
        let bytes = self.scalar().map_or(0, Scalar::json_bytes);
        run.scan(bytes)?;
        run.make_room(json.len() + bytes)?;
        match &self.0 {
            Kind::Scalar(Scalar::Duration(_))
            | Kind::Function(_)
            | Kind::Regex(_)
            | Kind::Encoding(_) => {
                let message = format!("{} cannot be written as JSON", self.describe());
                return Err(Fault::new(FaultCode::BadArgument, message));
            }
            Kind::Scalar(scalar) => scalar.write_json(json),
            Kind::Unreadable(Unreadable::Number(digits)) => json.extend(digits.bytes()),
            Kind::Unreadable(misfit) => return Err(misfit.fault()),
            Kind::List(list) => write_array(list.iter(run), json, run)?,
            Kind::Tuple(items) => write_array(items.iter().cloned().map(Ok), json, run)?,
            Kind::Record(record) => {
                json.push(b'{');
                for (index, (key, value)) in record.fields.iter().enumerate() {
                    json.extend((index > 0).then_some(b','));
                    run.spend_on(key)?;
                    run.make_room(json.len() + key.json_bytes())?;
                    write_string(key, json);
                    json.push(b':');
                    run.nested(|| value.write_json(json, run))?;
                }
                json.push(b'}');
            }
        }
        Ok(())
    }
}

impl Scalar {
    pub(crate) fn text_bytes(&self) -> usize {
        if let Self::Text(text) = self { text.len() } else { 0 }
    }

    /// At most so many, if it is a text.
    fn json_bytes(&self) -> usize {
        let Self::Text(text) = self else { return 0 };
        let escaped = |byte| match byte {
            b'"' | b'\\' | b'\n' | b'\r' | b'\t' => 2,
            ..b' ' => 6,
            _ => 1,
        };
        text.bytes().map(escaped).sum()
    }

    pub fn write_json(&self, json: &mut Vec<u8>) {
        match self {
            Self::Nothing => json.extend(b"null"),
            Self::Boolean(_) | Self::Number(_) => json.extend(self.to_string().bytes()),
            _ => write_string(self, json),
        }
    }
}

fn write_string(scalar: &Scalar, json: &mut Vec<u8>) {
    serde_json::to_writer(json, &format_args!("{scalar}")).expect("a Vec takes any bytes");
}

fn write_array(
    items: impl Iterator<Item = Evaluated<Value>>,
    json: &mut Vec<u8>,
    run: &Run,
) -> Evaluated<()> {
    json.push(b'[');
    for (index, item) in items.enumerate() {
        json.extend((index > 0).then_some(b','));
        run.nested(|| item?.write_json(json, run))?;
    }
    json.push(b']');
    Ok(())
}

/// serde_json reports numbers in document order, so when it offers a float, the digits are found
/// by counting along the numbers of the source.
struct Reader<'a> {
    numbers: RefCell<Box<dyn Iterator<Item = &'a str> + 'a>>,
    integers_passed: Cell<usize>,
    reading: Reading,
    depth: Cell<usize>,
    run: &'a Run<'a>,
}

impl Reader<'_> {
    fn integer<E>(&self, integer: impl Into<Decimal>) -> Result<Value, E> {
        self.integers_passed.update(|count| count + 1);
        Ok(integer.into().into())
    }
}

impl<'de> DeserializeSeed<'de> for &Reader<'_> {
    type Value = Value;

    fn deserialize<D: serde::Deserializer<'de>>(self, source: D) -> Result<Value, D::Error> {
        if self.run.make_room(0).is_err() {
            return Err(Error::custom(Value::TOO_LARGE));
        }
        if self.depth.get() == JUDGED_DEPTH_MAX {
            return Err(Error::custom("it is nested too deeply"));
        }
        self.depth.update(|depth| depth + 1);
        let value = crate::deep(|| source.deserialize_any(self));
        self.depth.update(|depth| depth - 1);
        value
    }
}

impl<'de> Visitor<'de> for &Reader<'_> {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("JSON")
    }

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::NOTHING)
    }

    fn visit_bool<E>(self, boolean: bool) -> Result<Value, E> {
        Ok(boolean.into())
    }

    fn visit_i64<E>(self, integer: i64) -> Result<Value, E> {
        self.integer(integer)
    }

    fn visit_u64<E>(self, integer: u64) -> Result<Value, E> {
        self.integer(integer)
    }

    fn visit_f64<E: Error>(self, _: f64) -> Result<Value, E> {
        let written = self.numbers.borrow_mut().nth(self.integers_passed.take()).unwrap_or("");
        let read = if self.reading == Reading::Rounding { round_number } else { parse_number };
        match read(written) {
            Some(number) => Ok(number.into()),
            None if self.reading == Reading::Judging => {
                Ok(Unreadable::Number(written.into()).into())
            }
            None => Err(E::custom(Unreadable::TOO_MANY_DIGITS)),
        }
    }

    fn visit_str<E>(self, text: &str) -> Result<Value, E> {
        Ok(text.into())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut source: A) -> Result<Value, A::Error> {
        let mut items = Items::default();
        while let Some(item) = source.next_element_seed(self)? {
            items.push(item, self.run).map_err(|_| Error::custom(Value::TOO_LARGE))?;
        }
        Ok(items.into())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut source: A) -> Result<Value, A::Error> {
        let mut fields = Vec::new();
        while let Some(key) = source.next_key::<String>()? {
            let key =
                if self.reading == Reading::Judging { Text::call_key(key) } else { key.into() };
            fields.push((key, source.next_value_seed(self)?));
        }
        Ok(Value::record(fields))
    }
}
