//! Keeping SQL from being a way around what holds for the graph's other tool.

use documents::Condition;
use model::signals::Severity::Warning;
use model::{Kind, Signal};
use wildmatch::WildMatch;

use crate::Catalog;
use crate::sources::{GRAPH_QUERY, SQL};

/// `code` is all that it is written in.
fn is_bypassed(patterns: &[String], code: &str) -> bool {
    let names = |tool| patterns.iter().any(|pattern| WildMatch::new(pattern).matches(tool));
    // One that names both by a pattern may still speak of one alone, or of its argument.
    let singles_out = code.contains(GRAPH_QUERY) || code.contains("queries");
    let knows_of_sql =
        code.contains(SQL) || patterns.iter().any(|pattern| pattern.starts_with(SQL));
    names(GRAPH_QUERY) && (!names(SQL) || singles_out && !knows_of_sql)
}

impl Catalog {
    /// A signal for each rule and quota that a call in SQL would escape.
    pub(crate) fn bypassed_by_sql(&self) -> Vec<Signal> {
        let programs = &self.applications.programs;
        let rules = programs.rules.iter().filter(|(_, rule)| {
            let conditions = [&rule.allow, &rule.deny, &rule.approval].into_iter().flatten();
            let written = conditions.filter_map(|condition| match condition {
                Condition::Written(text) => Some(&**text),
                Condition::Fixed(_) => None,
            });
            let used =
                rule.components.iter().filter_map(|one| programs.components.get(&one.component_id));
            !rule.watch
                && is_bypassed(
                    &rule.tools,
                    &String::from_iter(written.chain(used.map(|one| &*one.code))),
                )
        });
        let quotas = programs.quotas.iter();
        let quotas = quotas.filter(|(_, quota)| {
            !quota.watch && is_bypassed(&quota.tools, quota.sum.as_deref().unwrap_or_default())
        });
        let all =
            rules.map(|(id, _)| (Kind::Rule, id)).chain(quotas.map(|(id, _)| (Kind::Quota, id)));
        let signals = all.filter(|_| self.applications.graph.is_some()).map(|(kind, id)| {
            Signal::new(
                &format!("tools/{SQL}/{}/{id}", kind.path()),
                (Warning, "SQL_WITHHELD"),
                "system_sql is withheld, as {source} holds for system_graph_query and not for \
                 it. Add system_sql to its `tools`.",
                [("source", format!("{}/{id}", kind.path()).into())],
            )
        });
        signals.collect()
    }
}
