//! The rules, quotas, roles and apps that are in force, as far as the caller may read them.

use api::status::{
    AppInfo, IngressInfo, ListApps, ListIngresses, ListQuotas, ListRoles, ListRules, OfferedAs,
    QuotaStatus, RoleInfo, RuleStatus,
};
use documents::{Installed, Quota, Rule, Transport, ingress_tool_name};
use model::Kind;

use crate::{Answered, Cleared, Handle};

impl Cleared {
    fn readable(&self, kind: Kind) -> impl Iterator<Item = &String> {
        self.catalog().readable_ids(kind, self.authority())
    }

    fn faults_of(&self, kind: Kind, id: &str) -> Vec<String> {
        let own =
            self.snapshot.policy.faults.iter().filter(|one| (one.kind, &*one.id) == (kind, id));
        own.map(|fault| fault.signal().message).collect()
    }
}

impl Handle for ListRules {
    async fn handle(self, caller: Cleared) -> Answered<Self> {
        let rules = &caller.catalog().applications.programs.rules;
        let status = |id: &String| RuleStatus {
            id: id.clone(),
            rule: Rule::clone(&rules[id]),
            faults: caller.faults_of(Kind::Rule, id),
        };
        Ok(caller.readable(Kind::Rule).map(status).collect())
    }
}

impl Handle for ListQuotas {
    async fn handle(self, caller: Cleared) -> Answered<Self> {
        let mut usage = caller.workspace.ledger.usage().await?;
        usage.sort_by_key(|one| std::cmp::Reverse(one.used));
        let named = |part: &str| match caller.snapshot.access.live_by_id(&part.into()) {
            Some(holder) => format!("{} ({part})", holder.member.name),
            None => part.into(),
        };
        for one in &mut usage {
            one.name = Vec::from_iter(one.subject.split(", ").map(named)).join(", ");
        }
        let quotas = &caller.catalog().applications.programs.quotas;
        let status = |id: &String| QuotaStatus {
            id: id.clone(),
            quota: Quota::clone(&quotas[id]),
            usage: usage.extract_if(.., |one| one.quota == *id).collect(),
            faults: caller.faults_of(Kind::Quota, id),
        };
        Ok(caller.readable(Kind::Quota).map(status).collect())
    }
}

impl Handle for ListRoles {
    async fn handle(self, caller: Cleared) -> Answered<Self> {
        let catalog = caller.catalog();
        let info = |id: &String| RoleInfo {
            id: id.clone(),
            acl: catalog.roles.0[id].clone(),
            source: catalog.provenance(Kind::Role, id),
        };
        Ok(caller.readable(Kind::Role).map(info).collect())
    }
}

impl Handle for ListApps {
    async fn handle(self, caller: Cleared) -> Answered<Self> {
        let catalog = caller.catalog();
        let info = |id: &String| {
            let Installed { app, is_active } = &catalog.applications.programs.apps[id];
            AppInfo {
                id: id.clone(),
                name: app.manifest.about("name"),
                version: app.manifest.about("version"),
                description: app.manifest.about("description"),
                active: *is_active,
                development: catalog.resource(Kind::DevelopmentApp, id).is_some(),
                source: catalog.provenance(Kind::App, id),
            }
        };
        Ok(caller.readable(Kind::App).map(info).collect())
    }
}

impl Handle for ListIngresses {
    async fn handle(self, caller: Cleared) -> Answered<Self> {
        let applications = &caller.catalog().applications;
        let info = |id: &String| {
            let spec = &applications.programs.ingresses[id].spec;
            let offered_as = match &spec.transport {
                Transport::Mcp { .. } => OfferedAs::Tool { name: ingress_tool_name(id) },
                Transport::Http(endpoint) => OfferedAs::Route {
                    method: endpoint.http_method.to_uppercase(),
                    route: endpoint.route.clone(),
                },
            };
            IngressInfo {
                id: id.clone(),
                component_id: spec.component_id.clone(),
                offered_as,
                state: applications.ingresses.states[id],
                authority: spec.execution.to_string(),
                acl: spec.execution.acl().cloned().unwrap_or_default(),
            }
        };
        Ok(caller.readable(Kind::Ingress).map(info).collect())
    }
}
