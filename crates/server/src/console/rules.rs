//! The rules, and how much of each quota is used.

use api::status::{ListQuotas, ListRules, QuotaStatus, RuleStatus};
use askama::Template;
use documents::{Condition, Rule, Then};

use super::{Screen, Shown, Visit, words};

const SUBJECTS_SHOWN: usize = 10;

#[derive(Template)]
#[template(path = "console/rules.html")]
struct RulesPage {
    rules: Vec<RuleStatus>,
    quotas: Vec<QuotaStatus>,
}

/// Each effect, and the condition on it.
fn clauses(rule: &Rule) -> impl Iterator<Item = (&'static str, &str)> {
    let all = [("allow only", &rule.allow), ("deny", &rule.deny), ("approval", &rule.approval)];
    all.into_iter().filter_map(|(effect, condition)| match condition.as_ref()? {
        Condition::Fixed(truth) => Some((effect, if *truth { "always" } else { "never" })),
        Condition::Written(text) => Some((effect, &**text)),
    })
}

pub async fn show(v: Visit) -> Shown {
    let page = RulesPage { rules: v.ask(ListRules {}).await?, quotas: v.ask(ListQuotas {}).await? };
    Ok(Screen::new("Rules and quotas", page))
}
