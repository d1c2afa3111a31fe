//! All tools, as they look to one caller.

use model::Permission;
use serde::Serialize;
use serde_json::Value;

use crate::access::is_person;
use crate::sources::BuiltIn;
use crate::{Error, Route, Session};

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Surveyed {
    pub name: String,
    /// Its entry in `tools/list`. Null for a tool that is withheld from everyone.
    pub listing: Value,
    /// Why the caller does not see it.
    pub hidden: Option<String>,
}

impl Session {
    /// By name. Only a reviewer learns of hidden tools, or may look through another's eyes.
    pub fn survey(
        &self,
        caller: Option<&str>,
        is_wanted: impl Fn(&str) -> bool,
    ) -> Result<Vec<Surveyed>, Error> {
        let (catalog, authority) = (&self.snapshot.catalog, self.viewpoint(caller)?.authority);
        let is_reviewer = self.may(Permission::ReviewTools);
        let surveyed = catalog.names().filter(|name| is_wanted(name)).filter_map(|name| {
            let hidden = match catalog.decide(Route::Mcp, name, &authority) {
                Ok(tool) => tool.source.outage().map(|_| "its connection is down".into()),
                Err(denial) => Some(is_reviewer.then_some(denial.detail)?),
            };
            let tool = catalog.find(Route::Mcp, name)?.published();
            if tool.is_some_and(|tool| BuiltIn::is_for_search(tool)) {
                return None;
            }
            let listing = tool.map(|tool| tool.entry()).unwrap_or_default();
            Some(Surveyed { name: name.into(), listing, hidden })
        });
        let mut surveyed = Vec::from_iter(surveyed);
        surveyed.sort_by(|a, b| a.name.cmp(&b.name));
        Ok(surveyed)
    }

    /// The people and service accounts through whose eyes this caller may look.
    pub fn viewpoints(&self) -> Vec<String> {
        let people = self.snapshot.holders.members.iter().filter(|member| is_person(&member.id));
        let services = self.snapshot.access.live().filter(|one| one.token.purpose.is_service());
        let names = people.chain(services.map(|one| &one.member)).map(|member| member.name.clone());
        Vec::from_iter(std::collections::BTreeSet::from_iter(
            names.filter(|_| self.may(Permission::ReviewTools)),
        ))
    }
}
