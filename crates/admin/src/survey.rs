//! All tools, as they look to one caller.

use std::collections::BTreeSet;

use api::tools::{ListViewpoints, SurveyTools, Surveyed};
use catalog::Found;
use catalog::sources::BuiltIn;
use model::{Namespace, Permission};

use crate::{Answered, Cleared, Handle};

impl Handle for SurveyTools {
    async fn handle(self, caller: Cleared) -> Answered<Self> {
        let Self { survey } = self;
        let catalog = caller.catalog();
        let authority = caller.viewpoint(survey.caller.as_deref())?.authority;
        let phrase = survey.phrase.trim().to_lowercase();
        let is_reviewer = caller.may(Permission::ReviewTools);
        let mut surveyed = Vec::new();
        for name in catalog.names().filter(|name| name.to_lowercase().contains(&phrase)) {
            let hidden = match catalog.decide(Namespace::Listed, name, &authority) {
                Ok(tool) => caller.snapshot.outage(tool).map(|_| "its connection is down".into()),
                Err(denial) if is_reviewer => Some(denial.detail),
                Err(_) => continue,
            };
            let tool = catalog.find(Namespace::Listed, name).and_then(Found::published);
            if tool.is_none_or(|tool| !BuiltIn::is_for_search(tool)) {
                let listing = tool.map(|tool| tool.entry()).unwrap_or_default();
                surveyed.push(Surveyed { name: name.into(), listing, hidden });
            }
        }
        surveyed.sort_by(|a, b| a.name.cmp(&b.name));
        Ok(surveyed)
    }
}

impl Handle for ListViewpoints {
    async fn handle(self, caller: Cleared) -> Answered<Self> {
        let people = caller.snapshot.holders.people();
        let services = caller.snapshot.access.live().filter(|one| one.token.purpose.is_service());
        let names = people.chain(services.map(|one| &one.member)).map(|member| member.name.clone());
        let names = BTreeSet::from_iter(names.filter(|_| caller.may(Permission::ReviewTools)));
        Ok(names.into_iter().collect())
    }
}
