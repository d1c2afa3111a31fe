//! `text` and `json`.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::de::IgnoredAny;

use super::{Export, Meaning, filter};
use crate::eval::{Evaluated, Fault, FaultCode, Run};
use crate::value::{Kind, Reading, Value};

const NOT_UNRESERVED: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

pub const TEXT: &[Export] = &[
    filter("length", "text", "number", |run, text, _| Ok(read(run, text)?.chars().count().into())),
    filter("trim", "text", "text", |run, text, _| Ok(read(run, text)?.trim().into())),
    filter("asUpperCase", "text", "text", |run, text, _| {
        Ok(to_recase(run, text)?.to_uppercase().into())
    }),
    filter("asLowerCase", "text", "text", |run, text, _| {
        Ok(to_recase(run, text)?.to_lowercase().into())
    }),
    filter("asUrlEncoded", "text", "text", |run, text, _| {
        run.allocate(3 * text.as_text()?.len())?;
        Ok(utf8_percent_encode(text.as_text()?, NOT_UNRESERVED).to_string().into())
    }),
    filter("contains", "text", "text => boolean", |run, text, part| {
        Ok(read(run, text)?.contains(read(run, part)?).into())
    }),
    filter("startsWith", "text", "text => boolean", |run, text, part| {
        Ok(text.as_text()?.starts_with(read(run, part)?).into())
    }),
    filter("endsWith", "text", "text => boolean", |run, text, part| {
        Ok(text.as_text()?.ends_with(read(run, part)?).into())
    }),
    filter("slice", "text", "(number | (:number, :number)) => text", |run, text, range| {
        let (offset, length) = match range.as_tuple() {
            Ok([offset, length]) => (offset.as_count()?, length.as_count()?),
            Err(_) => (range.as_count()?, usize::MAX),
        };
        Ok(String::from_iter(read(run, text)?.chars().skip(offset).take(length)).into())
    }),
    filter("explode", "text", "text => [text]", explode),
    filter("implode", "[text]", "text => text", |run, list, separator| {
        let separator = separator.as_text()?;
        let texts = list.as_list()?.iter(run).map(|item| item?.as_text().cloned());
        run.concatenate(texts.flat_map(|text| [Ok(separator.clone()), text]).skip(1))
    }),
    filter("replace", "text", "(:regex | text, :text) => text", replace),
    Export { name: "format", meaning: Meaning::Unavailable("use a template, `round` or `::text`") },
];

pub const JSON: &[Export] = &[
    filter("parseJson", "text", "value | nothing", |run, text, _| {
        let json = text.as_text()?;
        run.spend(json.len() / 4)?;
        // To a rule, JSON inside a text is as much a part of the call as the text is.
        let reading = if run.is_judging() { Reading::Judging } else { Reading::Rounding };
        match Value::from_json(json, reading, run) {
            Ok(value) => Ok(value),
            Err(cause) if cause.starts_with(Value::TOO_LARGE) => {
                run.make_room(usize::MAX).map(|()| Value::NOTHING)
            }
            Err(cause) if run.is_judging() && serde_json::from_str::<IgnoredAny>(json).is_ok() => {
                Err(Fault::new(FaultCode::OutOfRange, format!("the JSON cannot be held: {cause}")))
            }
            Err(_) => Ok(Value::NOTHING),
        }
    }),
    filter("asJsonText", "value | nothing", "text", |run, value, _| Ok(value.to_json(run)?.into())),
];

/// Pays for going through a text, and for a result of its size.
fn read<'v>(run: &Run, text: &'v Value) -> Evaluated<&'v str> {
    let text = text.as_text()?;
    run.allocate(text.len()).map(|()| &**text)
}

/// A letter's other case can be three times as long.
fn to_recase<'v>(run: &Run, text: &'v Value) -> Evaluated<&'v str> {
    let text = read(run, text)?;
    run.make_room(if text.is_ascii() { 0 } else { 3 * text.len() }).map(|()| text)
}

fn nonempty<'v>(run: &Run, text: &'v Value) -> Evaluated<&'v str> {
    let empty = || Fault::new(FaultCode::BadArgument, "the text to look for is empty");
    Some(read(run, text)?).filter(|text| !text.is_empty()).ok_or_else(empty)
}

fn explode(run: &Run, text: &Value, separator: &Value) -> Evaluated<Value> {
    let parts = read(run, text)?.split(nonempty(run, separator)?);
    let parts = parts.map(|part| run.allocate(4 * size_of::<Value>()).map(|()| Value::from(part)));
    parts.collect::<Evaluated<Vec<_>>>().map(Value::list)
}

const LONG_BYTES: usize = 64 << 10;

fn replace(run: &Run, text: &Value, argument: &Value) -> Evaluated<Value> {
    let [sought, replacement] = argument.as_tuple()?;
    let (text, replacement) = (read(run, text)?, replacement.as_text()?);
    let found: Box<dyn Iterator<Item = std::ops::Range<usize>>> = match &sought.0 {
        Kind::Regex(regex) => {
            run.spend(regex.steps_for(text))?;
            Box::new(regex.find_iter(text).map(|found| found.range()))
        }
        _ => Box::new(text.match_indices(nonempty(run, sought)?).map(|(at, s)| at..at + s.len())),
    };
    let (mut result, mut position) = (String::new(), 0);
    for range in found {
        run.make_room(result.len() + replacement.len())?;
        // Finding one match of a regex can read on to the end, so the host is asked often.
        run.scan(replacement.len() + 256)?;
        if text.len() > LONG_BYTES {
            run.look_at_limits()?;
        }
        result.extend([&text[position..range.start], replacement]);
        position = range.end;
    }
    Ok((result + &text[position..]).into())
}
