//! Why a caller can or cannot use a tool.

use authority::{Authority, Entry};
use model::Permission;
use model::no_such;
use serde::{Deserialize, Serialize};
use store::Member;

use crate::access::{Identity, OWNER_ROLE, is_person};
use crate::catalog::Catalog;
use crate::{Error, Route, Session};

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Question {
    pub tool: String,
    /// A token's or a principal's name. Without it the question is about whoever asks.
    pub caller: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Explanation {
    pub tool: String,
    pub caller: String,
    pub allowed: bool,
    pub reason: String,
    pub path: Option<String>,
    pub checks: Vec<Check>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Check {
    pub needs: Entry,
    pub held: bool,
    /// The entry that covers it, and where that comes from.
    pub granted_by: Option<String>,
}

/// Whose tools are being looked at.
pub(super) struct Viewpoint {
    member: std::sync::Arc<Member>,
    pub authority: Authority,
}

impl Session {
    /// A person as their roles make them, whichever client they use, or else a token.
    pub(super) fn viewpoint(&self, caller: Option<&str>) -> Result<Viewpoint, Error> {
        let of = |one: &Identity| Viewpoint {
            member: one.member.clone(),
            authority: one.authority.clone(),
        };
        let Some(name) = caller else { return Ok(of(&self.identity)) };
        self.require(Permission::ReviewTools)?;
        let mut people =
            self.snapshot.holders.members.iter().filter(|member| is_person(&member.id));
        match people.find(|member| member.name.eq_ignore_ascii_case(name)).cloned() {
            Some(member) => {
                let authority = Authority::new(self.snapshot.catalog.roles.held_by(&member));
                Ok(Viewpoint { member, authority })
            }
            None => Ok(of(self.holders(name)?[0])),
        }
    }

    pub fn explain(&self, question: &Question) -> Result<Explanation, Error> {
        self.require(Permission::ReviewTools)?;
        let identity = &self.viewpoint(question.caller.as_deref())?;
        let catalog = &*self.snapshot.catalog;
        let known_on = [Route::Mcp, Route::Connect, Route::Http]
            .into_iter()
            .find(|r| catalog.find(*r, &question.tool).is_some());
        let route = known_on.unwrap_or(Route::Mcp);
        let tool = catalog.find(route, &question.tool).and_then(|found| found.published());
        let (allowed, reason, path) =
            match catalog.decide(route, &question.tool, &identity.authority) {
                Ok(tool) => {
                    let class = if tool.is_write { "write" } else { "read" };
                    let outage = tool.source.outage().map(|cause| {
                        format!(", but its connection is down: {}", self.view_of_outage(&cause))
                    });
                    let reason = format!(
                        "it is a {class}, and the caller holds what it needs{}",
                        outage.unwrap_or_default()
                    );
                    (true, reason, Some(tool.path.to_string()))
                }
                Err(_) if known_on.is_none() => {
                    (false, no_such("tool", &question.tool, catalog.names()), None)
                }
                Err(denial) => (false, denial.detail, denial.path),
            };
        let checks = tool.iter().flat_map(|tool| tool.requires.entries()).map(|(_, needs)| Check {
            needs: needs.clone(),
            held: identity.authority.allows(needs),
            granted_by: source_of(needs, identity, catalog),
        });
        let (tool, caller) = (question.tool.clone(), identity.member.name.clone());
        Ok(Explanation { tool, caller, allowed, reason, path, checks: checks.collect() })
    }
}

fn source_of(needed: &Entry, identity: &Viewpoint, catalog: &Catalog) -> Option<String> {
    let member = &identity.member;
    let by_rank = (member.rank != store::Rank::Member).then_some(OWNER_ROLE);
    let mut roles = member.roles.iter().map(String::as_str).chain(by_rank);
    let by_role = roles.find_map(|role| {
        Some(format!("`{}` of the role {role}", catalog.roles.0.get(role)?.grant(needed)?))
    });
    let source = by_role.or_else(|| Some(format!("its own `{}`", member.grants.grant(needed)?)))?;
    let is_narrowed = !identity.authority.allows(needed);
    Some(if is_narrowed {
        format!("{source}, but not by its keeper, or the token that it was made from")
    } else {
        source
    })
}
