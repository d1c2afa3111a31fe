//! Taking the files that a document refers to into it.

use indexmap::IndexMap;
use serde_json::Value;
use url::Url;

use super::{DOCUMENT_MAX, Document, parse};

/// Where they are kept in the document, each by its number. One that cannot be read is the reason.
pub(super) const NEIGHBOURS: &str = "x-neighbours";
const NEIGHBOURS_MAX: usize = 2000;

/// Rewrites each reference in `tree`, which was found at `place`, as one within the whole.
fn redirect(tree: &mut Value, place: &Url, files: &mut IndexMap<Url, String>) {
    if let Some(Value::String(reference)) = tree.get_mut("$ref") {
        let (file, pointer) = reference.split_once('#').unwrap_or((reference, ""));
        if let Ok(url) = place.join(file) {
            let known = files.entry(url);
            let number = known.index();
            known.or_insert_with(|| file.into());
            *reference = match number {
                0 => format!("#{pointer}"),
                _ => format!("#/{NEIGHBOURS}/{}{pointer}", number - 1),
            };
        }
    }
    match tree {
        Value::Array(items) => items.iter_mut().for_each(|item| redirect(item, place, files)),
        Value::Object(members) => members.values_mut().for_each(|one| redirect(one, place, files)),
        _ => {}
    }
}

impl Document {
    /// `place` is where it was found. `read` gives the text at another, or says why it does not.
    pub fn with_neighbours(
        mut self,
        place: &Url,
        mut read: impl FnMut(&Url) -> Result<String, String>,
    ) -> Self {
        let mut place = place.clone();
        place.set_fragment(None);
        let mut files = IndexMap::from([(place.clone(), String::new())]);
        redirect(&mut self.0, &place, &mut files);
        let (mut trees, mut bytes) = (Vec::new(), 0);
        while let Some((url, spelling)) = files.get_index(trees.len() + 1) {
            let (url, spelling) = (url.clone(), spelling.clone());
            let text = match trees.len() < NEIGHBOURS_MAX && bytes < DOCUMENT_MAX.0 as usize {
                true => read(&url).inspect(|text| bytes += text.len()),
                false => Err(format!("there are over {NEIGHBOURS_MAX} files, or {DOCUMENT_MAX}")),
            };
            let mut tree = text.and_then(|text| parse(&text)).unwrap_or_else(|why| {
                format!("it refers to `{spelling:.200}`, outside the document: {why:.300}").into()
            });
            redirect(&mut tree, &url, &mut files);
            trees.push(tree);
        }
        if !trees.is_empty() {
            self.0[NEIGHBOURS] = trees.into();
        }
        self
    }

    /// Why the neighbour that `pointer` leads into is missing.
    pub(super) fn fault_at(&self, pointer: &str) -> Option<&str> {
        let mut steps = pointer.strip_prefix('/')?.strip_prefix(NEIGHBOURS)?.split('/');
        self.0[NEIGHBOURS][steps.nth(1)?.parse::<usize>().ok()?].as_str()
    }
}
