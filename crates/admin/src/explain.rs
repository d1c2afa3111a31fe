//! Why a caller can or cannot use a tool.

use api::tools::{Explain, Explanation, PermissionCheck, Question};
use authority::{Authority, Entry};
use catalog::{Catalog, Identity, Principal};
use model::{Error, Member, Namespace, OWNER_ROLE, Permission, no_such};

use crate::{Answered, Cleared, Handle};

/// Whose tools are being looked at.
pub(super) struct Viewpoint {
    member: std::sync::Arc<Member>,
    pub authority: Authority,
    principal: std::sync::Arc<Principal>,
}

impl Cleared {
    /// A person as their roles make them, whichever client they use, or else a token.
    pub(super) fn viewpoint(&self, caller: Option<&str>) -> Result<Viewpoint, Error> {
        let of = |one: &Identity| Viewpoint {
            member: one.member.clone(),
            authority: one.authority.clone(),
            principal: one.principal.clone(),
        };
        let Some(name) = caller else { return Ok(of(&self.identity)) };
        self.require(Permission::ReviewTools.entry())?;
        let mut people = self.snapshot.holders.people();
        match people.find(|member| member.name.eq_ignore_ascii_case(name)).cloned() {
            Some(member) => {
                let authority = Authority::new(self.catalog().roles.held_by(&member));
                let principal = Principal::of(&member, authority.clone()).into();
                Ok(Viewpoint { member, authority, principal })
            }
            None => Ok(of(self.holders(name)?[0])),
        }
    }
}

impl Handle for Explain {
    async fn handle(self, caller: Cleared) -> Answered<Self> {
        let Question { tool: name, caller: whose } = self.question;
        let identity = &caller.viewpoint(whose.as_deref())?;
        let catalog = caller.catalog();
        let namespaces = [Namespace::Listed, Namespace::Aliases, Namespace::Endpoints];
        let known_on = namespaces.into_iter().find(|one| catalog.find(*one, &name).is_some());
        let namespace = known_on.unwrap_or(Namespace::Listed);
        let tool = catalog.find(namespace, &name).and_then(|found| found.published());
        let (allowed, reason, path) = match catalog.decide(namespace, &name, &identity.authority) {
            Ok(tool) if let Some(what) = catalog.suspension_of(&identity.principal, Some(tool)) => {
                (false, what.refusal(), Some(tool.path.to_string()))
            }
            Ok(tool) => {
                let class = if tool.is_write { "write" } else { "read" };
                let mut reason = format!("it is a {class}, and the caller holds what it needs");
                if let Some(cause) = caller.snapshot.outage(tool) {
                    let cause = caller.view_of_outage(&cause);
                    reason += &format!(", but its connection is down: {cause}");
                }
                (true, reason, Some(tool.path.to_string()))
            }
            Err(_) if known_on.is_none() => (false, no_such("tool", &name, catalog.names()), None),
            Err(denial) => (false, denial.detail, denial.path),
        };
        let checks = tool.iter().flat_map(|tool| tool.requires.entries()).map(|(_, needs)| {
            PermissionCheck {
                needs: needs.clone(),
                held: identity.authority.allows(needs),
                granted_by: source_of(needs, identity, catalog),
            }
        });
        let caller = identity.member.name.clone();
        Ok(Explanation { tool: name, caller, allowed, reason, path, checks: checks.collect() })
    }
}

fn source_of(needed: &Entry, identity: &Viewpoint, catalog: &Catalog) -> Option<String> {
    let member = &identity.member;
    let by_rank = member.rank.leads().then_some(OWNER_ROLE);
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
