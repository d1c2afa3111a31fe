//! Going through JSON as text, so that numbers keep their digits.

use std::borrow::Cow;

use filtrera::fold_case;
use mcp::{Members, ObjectWriter, quote};
use model::secrets::escapes;
use regex::regex;
use serde_json::value::RawValue;

use crate::fields::Keeping;
use crate::{Counts, Mask, Screen, Unscreenable};

const DEPTH_MAX: usize = 64;
const DROPPED: &str = "dropped";
const MALFORMED: Unscreenable = "it is not well formed";
const NO_JSON: Unscreenable = "it is not JSON, so its fields cannot be told";
const BINARY: Unscreenable = "it holds an image, a sound or a file";

struct Walk<'a> {
    screen: &'a Screen,
    counts: Counts,
    /// The names of the members that lead here.
    path: Vec<String>,
    depth: usize,
    /// The kind that the member which holds this value is named for.
    named: Option<&'static str>,
}

fn is_json(text: &str) -> bool {
    text.trim_start().starts_with(['{', '[']) && serde_json::from_str::<&RawValue>(text).is_ok()
}

fn has_json(blocks: &RawValue) -> bool {
    let blocks: Vec<Members> = serde_json::from_str(blocks.get()).unwrap_or_default();
    blocks.iter().any(|block| block.text("text").is_some_and(|text| is_json(&text)))
}

fn text_block(text: &str) -> String {
    format!(r#"{{"type":"text","text":{}}}"#, quote(text))
}

fn is_binary(members: &Members) -> bool {
    let kind = members.text("type");
    matches!(kind.as_deref(), Some("image" | "audio")) && members.present("data").is_some()
        || members.present("blob").is_some() && members.present("uri").is_some()
}

impl Screen {
    fn walk(&self) -> Walk<'_> {
        Walk { screen: self, counts: Counts::new(), path: Vec::new(), depth: 0, named: None }
    }

    fn keeping(&self) -> Keeping<'_> {
        self.keep.as_deref().map_or(Keeping::All, Keeping::Seeking)
    }

    /// Any other message of a server's: an error, a resource, a prompt, a note or a question.
    pub fn message(&self, json: &str) -> Result<(String, Counts), Unscreenable> {
        let mut walk = self.walk();
        Ok((walk.value(json, &Keeping::All)?.unwrap_or_default(), walk.counts))
    }

    /// Some servers repeat a plain text as the only member of a structure, which tells no fields.
    fn wraps_plain_text(&self, result: &Members, is_error: bool) -> bool {
        let structure = result.get::<Members>("structuredContent").unwrap_or_default();
        let [(name, _)] = Vec::from_iter(structure.iter())[..] else { return false };
        let Some(text) = structure.text(name).filter(|text| !is_json(text)) else { return false };
        let blocks = result.get::<Vec<Members>>("content").unwrap_or_default();
        let is_repeated = blocks.iter().any(|block| block.text("text").as_ref() == Some(&text));
        let path = [String::from_iter(fold_case(name))];
        let is_named = self.keep.iter().flatten().chain(&self.drop).any(|one| one.path == path);
        // Under that name FastMCP wraps any text, whatever its blocks say.
        name == "result" || (is_repeated && !is_named && !is_error)
    }

    /// The result of a tool's call.
    pub fn result(&self, json: &str) -> Result<(String, Counts), Unscreenable> {
        let members = Members::of(json).ok_or(MALFORMED)?;
        let is_error = members.get("isError") == Some(true);
        let keeping = self.keeping();
        let [mut of_structure, mut of_rest] = [self.walk(), self.walk()];
        let structure = members.present("structuredContent");
        if self.takes_fields() && self.wraps_plain_text(&members, is_error) {
            return Err(NO_JSON);
        }
        let structure = structure.map(|all| of_structure.whole(all.get(), &keeping)).transpose()?;

        let mut result = ObjectWriter::default();
        for (key, value) in members.iter() {
            let value = match (key, &structure) {
                ("structuredContent", Some(structure)) => structure.clone(),
                // Its text may say the same in any words, so it is written anew.
                ("content", Some(structure)) if self.takes_fields() => {
                    format!("[{}]", text_block(structure))
                }
                ("content", _) if self.takes_fields() && (!is_error || has_json(value)) => {
                    of_rest.blocks(value, &keeping)?
                }
                ("content" | "isError", _) => of_rest.whole(value.get(), &Keeping::All)?,
                _ if self.keep.is_some() => continue,
                _ => of_rest.whole(value.get(), &Keeping::All)?,
            };
            result.push(key, &value);
        }
        // The text mostly repeats the structure.
        for (kind, count) in of_structure.counts {
            let known = of_rest.counts.entry(kind).or_default();
            *known = count.max(*known);
        }
        Ok((result.finish(), of_rest.counts))
    }
}

impl Walk<'_> {
    fn count(&mut self, kind: &str, more: usize) {
        if more > 0 {
            *self.counts.entry(kind.into()).or_default() += more as u64;
        }
    }

    /// Fields can be told only in JSON.
    fn blocks(&mut self, blocks: &RawValue, keeping: &Keeping) -> Result<String, Unscreenable> {
        let blocks: Vec<Members> = serde_json::from_str(blocks.get()).map_err(|_| MALFORMED)?;
        let screened = blocks.iter().map(|block| -> Result<String, Unscreenable> {
            let text = block.text("text").filter(|text| is_json(text));
            let text = self.whole(&text.ok_or(NO_JSON)?, keeping)?;
            Ok(text_block(&text))
        });
        Ok(format!("[{}]", screened.collect::<Result<Vec<_>, _>>()?.join(",")))
    }

    fn whole(&mut self, json: &str, keeping: &Keeping) -> Result<String, Unscreenable> {
        let json = json.trim();
        let nothing = || if json.starts_with('[') { "[]" } else { "{}" }.into();
        Ok(self.value(json, keeping)?.unwrap_or_else(nothing))
    }

    /// `None` if nothing of it is kept.
    fn value(&mut self, json: &str, keeping: &Keeping) -> Result<Option<String>, Unscreenable> {
        self.depth += 1;
        let screened = match json.as_bytes().first() {
            _ if self.depth > DEPTH_MAX => return Err("it is nested too deeply"),
            Some(b'{') => self.object(json, keeping)?,
            Some(b'[') => self.array(json, keeping)?,
            Some(b'"' | b'-' | b'0'..=b'9')
                if let (Some(kind), Keeping::All) =
                    (self.named.filter(|_| json != "\"\""), keeping) =>
            {
                self.count(kind, 1);
                Some(quote(&format!("[{kind}]")))
            }
            Some(b'"') => self.string(json, keeping)?,
            _ if !matches!(keeping, Keeping::All) => None,
            Some(b't' | b'f' | b'n') => Some(json.into()),
            _ => Some(match self.masked(json) {
                Cow::Borrowed(number) => number.into(),
                Cow::Owned(masked) => quote(&masked),
            }),
        };
        self.depth -= 1;
        Ok(screened)
    }

    fn array(&mut self, json: &str, keeping: &Keeping) -> Result<Option<String>, Unscreenable> {
        let items: Vec<&RawValue> = serde_json::from_str(json).map_err(|_| MALFORMED)?;
        let mut kept = Vec::new();
        for item in &items {
            kept.extend(self.value(item.get(), keeping)?);
        }
        Ok((items.is_empty() || !kept.is_empty()).then(|| format!("[{}]", kept.join(","))))
    }

    fn object(&mut self, json: &str, keeping: &Keeping) -> Result<Option<String>, Unscreenable> {
        let members = Members::of(json).ok_or(MALFORMED)?;
        if is_binary(&members) {
            return Err(BINARY);
        }
        let name_of =
            |key: &str| key.split('.').map(|one| String::from_iter(fold_case(one))).collect();
        let names: Vec<Vec<String>> = members.iter().map(|(key, _)| name_of(key)).collect();
        let (keeping, mut kept) = (keeping.among(&names), ObjectWriter::default());
        for ((key, value), name) in members.iter().zip(&names) {
            let (above, named) = (self.path.len(), self.named);
            self.path.extend_from_slice(name);
            let mut paths = (above..self.path.len()).map(|last| &self.path[..=last]);
            let is_dropped =
                paths.any(|path| self.screen.drop.iter().any(|field| path.ends_with(&field.path)));
            let mask = self.screen.mask.iter().find(|mask| mask.is_named_by(key));
            self.named = named.or(mask.map(Mask::name));
            let screened = match keeping.below(name).filter(|_| !is_dropped) {
                None => None,
                // It is ours, and sealed.
                _ if key == "requestState" && self.depth == 1 => Some(value.get().into()),
                Some(keeping) => self.value(value.get(), &keeping)?,
            };
            self.named = named;
            match screened {
                Some(value) => _ = kept.push(&self.masked(key), &value),
                None => self.count(DROPPED, 1),
            }
            self.path.truncate(above);
        }
        Ok((!kept.is_empty() || !matches!(keeping, Keeping::Seeking(_))).then(|| kept.finish()))
    }

    fn string(&mut self, json: &str, keeping: &Keeping) -> Result<Option<String>, Unscreenable> {
        let text: String = serde_json::from_str(json).map_err(|_| MALFORMED)?;
        if is_json(&text) {
            let before = self.counts.clone();
            let inner = self.value(text.trim(), keeping)?;
            let is_untouched = self.counts == before && matches!(keeping, Keeping::All);
            return Ok(inner.map(|inner| if is_untouched { json.into() } else { quote(&inner) }));
        }
        if !matches!(keeping, Keeping::All) {
            return Ok(None);
        }
        if !self.screen.drop.is_empty() {
            let labels = regex!(r#"([\w-]+)[\\"']*\s*[:=]"#).captures_iter(&text);
            let mut labels = labels.map(|found| String::from_iter(fold_case(&found[1])));
            let is_dropped = |label: String| {
                self.screen.drop.iter().any(|field| field.path.last() == Some(&label))
            };
            if labels.any(is_dropped) {
                return Err("a field that is to be dropped stands in a text that is not JSON");
            }
        }
        Ok(Some(match self.masked(&text) {
            Cow::Borrowed(_) => json.into(),
            Cow::Owned(masked) => quote(&masked),
        }))
    }

    fn masked<'t>(&mut self, text: &'t str) -> Cow<'t, str> {
        let mut text = Cow::Borrowed(text);
        for mask in &self.screen.mask {
            let places = escapes::find_through(&text, |bytes| mask.find(bytes));
            self.count(mask.name(), places.len());
            if !places.is_empty() {
                let (mut masked, mut done) = (String::new(), 0);
                for place in places {
                    masked.extend([&text[done..place.start], "[", mask.name(), "]"]);
                    done = place.end;
                }
                text = (masked + &text[done..]).into();
            }
        }
        text
    }
}
