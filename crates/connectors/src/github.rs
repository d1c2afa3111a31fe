//! Holding a GitHub connection to chosen repositories.

use mcp::Members;
use percent_encoding::percent_decode_str;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::answer::Data;
use crate::{Answer, Api, Outgoing, Result};

const PAGES_MAX: usize = 10;
const PAGE_SIZE: usize = 100;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Repository {
    /// GitHub's number. The configuration file knows a repository by name alone.
    pub id: Option<String>,
    pub full_name: String,
}

/// What must be done with the answer to a request that may go out.
#[derive(Clone, Copy, PartialEq)]
pub enum Passage {
    Whole,
    Filtered,
}

pub fn admit(selected: &[Repository], request: &Outgoing) -> Result<Passage, String> {
    let path = percent_decode_str(&request.path).decode_utf8_lossy();
    let is_get = request.method == http::Method::GET;
    match Vec::from_iter(path.trim_matches('/').split('/'))[..] {
        ["user"] if is_get => Ok(Passage::Whole),
        ["user", "repos"] | ["repositories"] | ["orgs", _, "repos"] if is_get => {
            Ok(Passage::Filtered)
        }
        ["repos", owner, repository, ..] => {
            let name = format!("{owner}/{repository}");
            let is_selected = selected.iter().any(|one| one.full_name.eq_ignore_ascii_case(&name));
            is_selected.then_some(Passage::Whole).ok_or_else(|| {
                format!("GitHub repository '{name:.200}' is not selected for this connection")
            })
        }
        _ => {
            Err("this GitHub endpoint is unavailable while selected repositories are enforced"
                .into())
        }
    }
}

/// Whatever is not a list of repositories becomes an empty one.
pub fn filter(selected: &[Repository], answer: &mut Answer) {
    let is_selected = |item: &&str| {
        let item = Members::of(item).unwrap_or_default();
        let (id, name) = (item.raw("id").map(RawValue::get), item.get::<String>("full_name"));
        selected.iter().any(|one| match &one.id {
            Some(known) => id == Some(known),
            None => name.as_ref().is_some_and(|name| name.eq_ignore_ascii_case(&one.full_name)),
        })
    };
    let items: Vec<&RawValue> = serde_json::from_str(answer.json()).unwrap_or_default();
    let kept = Vec::from_iter(items.into_iter().map(RawValue::get).filter(is_selected));
    if answer.status.is_success() {
        answer.data = Data::Json(format!("[{}]", kept.join(",")));
    }
}

/// The repositories that the credential reaches, and whether there may be more.
pub async fn discover(api: &Api) -> Result<(Vec<Repository>, bool)> {
    let mut found = Vec::new();
    for page in 1..=PAGES_MAX {
        let listed = api.get_json(&format!("/user/repos?per_page={PAGE_SIZE}&page={page}")).await?;
        let listed = listed.as_array().map(Vec::as_slice).unwrap_or_default();
        found.extend(listed.iter().filter_map(|item| {
            let (id, name) = item["id"].as_u64().zip(item["full_name"].as_str())?;
            Some(Repository { id: Some(id.to_string()), full_name: name.into() })
        }));
        if listed.len() < PAGE_SIZE {
            return Ok((found, false));
        }
    }
    Ok((found, true))
}
