//! What a change to resources gives to roles and to code.

use authority::Entry;
use catalog::{Applications, Catalog};
use documents::Installed;
use model::{Kind, Permission};

/// Every permission that the step from one catalog to the other puts to new use.
pub fn handed_out(before: &Catalog, after: &Catalog) -> Vec<Entry> {
    let (old, new) = (&before.applications, &after.applications);
    let changed_roles =
        after.roles.0.iter().filter(|(name, acl)| before.roles.0.get(*name) != Some(acl));
    let mut entries = Vec::from_iter(changed_roles.flat_map(|(_, acl)| acl.entries()).cloned());

    for (id, declared) in new.programs.ingresses.iter().filter(|(_, declared)| declared.is_active) {
        let earlier = old.programs.ingresses.get(id);
        let code = new.components.code(&declared.component);
        let has_new_code = code.is_some()
            && earlier.is_some_and(|was| old.components.code(&was.component) != code);
        match declared.spec.execution.acl() {
            Some(acl) if has_new_code || earlier != Some(declared) => {
                entries.extend_from_slice(acl.entries())
            }
            // The code will run with the authority of whoever calls it, who may be anyone.
            None if has_new_code => entries.push(Permission::Everything.into()),
            _ => {}
        }
    }
    let has_new_code = |id: &str| {
        let text = |of: &Applications| of.components.source(id).map(|source| source.text.clone());
        text(old) != text(new) || old.components.code(id) != new.components.code(id)
    };
    for (id, job) in &new.programs.jobs {
        if old.programs.jobs.get(id) != Some(job) || has_new_code(&job.component_id) {
            entries.extend_from_slice(job.acl.entries());
        }
    }
    // A rule sees and stops other people's calls, so no app brings or drops one unasked. What its
    // code imports is not followed here, so any module counts.
    let has_new_module =
        new.programs.components.keys().any(|id| id.ends_with(".module.hrc") && has_new_code(id));
    for (id, rule) in old.programs.rules.iter().chain(&new.programs.rules) {
        let has_changed = old.programs.rules.get(id) != new.programs.rules.get(id);
        if has_changed
            || rule.components.iter().any(|one| has_new_module || has_new_code(&one.component_id))
        {
            entries.extend_from_slice(rule.acl.entries());
            entries.push(Kind::Rule.entry(id, "write"));
        }
    }
    for (id, Installed { app, .. }) in new.programs.apps.iter().filter(|(_, one)| one.is_active) {
        let was = old.programs.apps.get(id).filter(|was| was.is_active);
        let was = was.map(|was| &was.app.manifest.registry_entries);
        let own = app.manifest.full_id("");
        let foreign =
            app.manifest.registry_entries.iter().filter(|entry| !entry.key().starts_with(&own));
        let fresh = foreign.filter(|entry| was.is_none_or(|was| !was.contains(entry)));
        entries.extend(fresh.map(|entry| Kind::Registry.entry(entry.key(), "write")));
    }
    entries
}
