//! Which members `drop` and `keep` mean.

use filtrera::fold_case;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A name, or a path such as `address.street`. Lists on the way do not count.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "String", into = "String")]
#[schemars(with = "String")]
pub struct Field {
    written: String,
    /// In one letter case.
    pub(crate) path: Vec<String>,
}

impl TryFrom<String> for Field {
    type Error = String;

    fn try_from(written: String) -> Result<Self, String> {
        let path =
            Vec::from_iter(written.split('.').map(|name| String::from_iter(fold_case(name))));
        match path.iter().any(|name| name.is_empty() || name.contains(['*', '['])) {
            true => Err(format!("`{written}` is not a field's name, or like `address.street`")),
            false => Ok(Self { written, path }),
        }
    }
}

impl From<Field> for String {
    fn from(field: Field) -> Self {
        field.written
    }
}

/// What is kept of a value.
#[derive(Clone)]
pub enum Keeping<'a> {
    All,
    /// These, of the outermost objects that have any of them.
    Seeking(&'a [Field]),
    /// What lies at the ends of these paths.
    Only(Vec<&'a [String]>),
}

impl<'a> Keeping<'a> {
    /// For an object with these names.
    pub fn among(&self, names: &[Vec<String>]) -> Self {
        let Self::Seeking(fields) = self else { return self.clone() };
        let is_here = |field: &Field| names.iter().any(|name| name[0] == field.path[0]);
        match fields.iter().any(is_here) {
            true => Self::Only(fields.iter().map(|field| &*field.path).collect()),
            false => self.clone(),
        }
    }

    /// `None` if nothing of that member is.
    pub fn below(&self, name: &[String]) -> Option<Self> {
        let Self::Only(paths) = self else { return Some(self.clone()) };
        if paths.iter().any(|path| name.starts_with(path)) {
            return Some(Self::All);
        }
        let rest = Vec::from_iter(paths.iter().filter_map(|path| path.strip_prefix(name)));
        (!rest.is_empty()).then_some(Self::Only(rest))
    }
}
