//! Components and ingresses by their full ids, with apps taken apart into them.

use std::collections::BTreeMap;
use std::sync::Arc;

use model::{Error, Kind, Resource};
use serde::Deserialize;

use super::{App, Component, Ingress, Installed, JobDefinition, Quota, Rule};
use crate::Then;

#[derive(Default)]
pub struct Programs {
    /// A development app has taken the place of the installed one.
    pub apps: BTreeMap<String, Installed>,
    pub components: BTreeMap<String, Component>,
    pub ingresses: BTreeMap<String, Declared>,
    pub jobs: BTreeMap<String, JobDefinition>,
    pub rules: BTreeMap<String, Arc<Rule>>,
    pub quotas: BTreeMap<String, Arc<Quota>>,
}

#[derive(PartialEq)]
pub struct Declared {
    pub spec: Ingress,
    /// The component's full id.
    pub component: String,
    pub is_active: bool,
}

impl Programs {
    pub fn among(resources: &[Resource]) -> Result<Self, Error> {
        #[derive(Deserialize)]
        struct Developed {
            app: App,
        }
        let developed = Kind::DevelopmentApp.specs::<Developed>(resources)?.into_iter();
        let developed =
            developed.map(|(id, Developed { app })| (id, Installed { app, is_active: true }));
        let apps = BTreeMap::from_iter(Kind::App.specs(resources)?.into_iter().chain(developed));

        let mut components = BTreeMap::from_iter(Kind::Component.specs(resources)?);
        let own = Kind::Ingress.specs::<Ingress>(resources)?.into_iter();
        let mut ingresses = BTreeMap::from_iter(own.map(|(id, spec)| {
            (id, Declared { component: spec.component_id.clone(), spec, is_active: true })
        }));
        let mut jobs = BTreeMap::from_iter(Kind::JobDefinition.specs(resources)?);
        let mut rules = BTreeMap::from_iter(Kind::Rule.specs(resources)?);
        for Installed { app, is_active } in apps.values() {
            let manifest = &app.manifest;
            ingresses.extend(manifest.ingresses.iter().map(|ingress| {
                let spec = Ingress { id: None, ..ingress.clone() };
                let component = manifest.full_id(&ingress.component_id);
                let id = manifest.full_id(ingress.id.as_deref().unwrap_or_default());
                (id, Declared { spec, component, is_active: *is_active })
            }));
            if !is_active {
                continue;
            }
            for (id, mut job) in manifest.job_definitions.clone() {
                job.component_id = manifest.full_id(&job.component_id);
                jobs.insert(manifest.full_id(&id), job);
            }
            for (id, mut rule) in manifest.rules.clone() {
                for one in &mut rule.components {
                    one.component_id = manifest.full_id(&one.component_id);
                }
                rules.insert(manifest.full_id(&id), Arc::new(rule));
            }
            for listed in &manifest.components {
                let id = manifest.full_id(&listed.id);
                let component = app.component(listed).map_err(|_| Error::damaged(&id))?;
                components.insert(id, component);
            }
        }
        for (id, declared) in ingresses.iter().filter(|(_, declared)| declared.spec.approval) {
            let path = format!("ingresses/{id}");
            let tool = declared.spec.tool_name(id).ok().flatten().unwrap_or(path.clone());
            rules.insert(path, Arc::new(Rule::approving(tool)));
        }
        let quotas = Kind::Quota.specs(resources)?.into_iter().collect();
        Ok(Self { apps, components, ingresses, jobs, rules, quotas })
    }

    /// Whether any call can come to need approval.
    pub fn can_ask(&self) -> bool {
        self.rules.values().any(|rule| rule.approval.is_some() || !rule.components.is_empty())
            || self.quotas.values().any(|quota| quota.then == Then::Approval)
    }

    /// `None` for a setting that no app declares, of which nobody can say that it is no secret.
    pub fn is_secret(&self, key: &str) -> Option<bool> {
        let Some((app, name)) = setting_of(key) else { return Some(false) };
        let mut settings = self.apps.get(app)?.app.manifest.settings.iter();
        settings.find(|(declared, _)| &***declared == name).map(|(_, setting)| setting.secret)
    }
}

/// The app and the setting that `key` is the value of.
fn setting_of(key: &str) -> Option<(&str, &str)> {
    let (app, rest) = key.strip_prefix("apps/")?.split_once('/')?;
    Some((app, rest.strip_prefix("settings/")?))
}
