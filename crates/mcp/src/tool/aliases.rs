//! Other names for the parameters that a model's API would refuse, such as `page[size]`.

use indexmap::IndexMap;
use serde_json::{Map, Value};

use crate::{Members, ObjectWriter};

const NAME_MAX: usize = 64;

/// Each as it is listed, and as its tool knows it.
#[derive(Debug, Default)]
pub struct Aliases(IndexMap<String, String>);

pub fn is_parameter_char(c: char) -> bool {
    c.is_ascii_alphanumeric() || "_.-".contains(c)
}

/// Twilio has `DateSent`, `DateSent<` and `DateSent>`, which a model must be able to tell apart.
pub fn spelt_out(parameter: &str) -> String {
    let signs = [("<=", "_lte"), (">=", "_gte"), ("<", "_lt"), (">", "_gt")];
    let worded = |(sign, word): &(&str, &str)| Some([parameter.strip_suffix(sign)?, word].concat());
    let name = signs.iter().find_map(worded).unwrap_or(parameter.into());
    name.replace(|c| !is_parameter_char(c), "_").trim_matches('_').into()
}

fn rename(schema: &mut Value, other_name: impl Fn(&str) -> Option<String>) {
    if let Some(Value::Object(properties)) = schema.get_mut("properties") {
        let renamed = |(name, one): (String, _)| (other_name(&name).unwrap_or(name), one);
        *properties = Map::from_iter(std::mem::take(properties).into_iter().map(renamed));
    }
    for name in schema.get_mut("required").and_then(Value::as_array_mut).into_iter().flatten() {
        if let Some(other) = name.as_str().and_then(&other_name) {
            *name = other.into();
        }
    }
}

impl Aliases {
    /// Puts them in `schema`. None is a name that it has already.
    pub(super) fn given_to(schema: &mut Value) -> Self {
        let (mut aliases, own) = (IndexMap::new(), &schema["properties"]);
        let is_unfit = |name: &&String| {
            !(1..=NAME_MAX).contains(&name.len()) || !name.chars().all(is_parameter_char)
        };
        for name in own.as_object().into_iter().flat_map(Map::keys).filter(is_unfit) {
            let stem =
                Some(spelt_out(name)).filter(|stem| !stem.is_empty()).unwrap_or("value".into());
            let numbered = (aliases.len() + 1..).map(|number| format!("{stem:.56}_{number}"));
            let mut choices = [format!("{stem:.NAME_MAX$}")].into_iter().chain(numbered);
            let free = choices.find(|one| own.get(one).is_none() && !aliases.contains_key(one));
            aliases.insert(free.expect("there is no end to numbers"), name.clone());
        }
        let by_name =
            IndexMap::<_, _>::from_iter(aliases.iter().map(|(alias, name)| (&**name, alias)));
        rename(schema, |name| by_name.get(name).map(|alias| (*alias).clone()));
        Self(aliases)
    }

    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Takes them out of a listed schema again.
    pub fn undo_in(&self, schema: &mut Value) {
        rename(schema, |alias| self.0.get(alias).cloned());
    }

    /// Arguments under their tool's own names, if any has an alias. The values are not touched.
    pub fn resolve(&self, arguments: &str) -> Option<String> {
        let members = (!self.is_empty()).then(|| Members::of(arguments))??;
        members.iter().find(|(name, _)| self.0.contains_key(*name))?;
        let mut resolved = ObjectWriter::default();
        for (name, value) in members.iter() {
            resolved.push(self.0.get(name).map_or(name, String::as_str), value.get());
        }
        Some(resolved.finish())
    }
}
