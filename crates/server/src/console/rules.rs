//! The rules, and how much of each quota is used.

use api::Needs;
use api::status::{ListQuotas, ListRules, QuotaStatus, RuleStatus};
use askama::Template;
use documents::{Condition, Rule, Then};
use jiff::Timestamp;
use model::{Error, Permission};
use rust_decimal::prelude::ToPrimitive as _;

use super::cell::{Cell, badge, code, meter, plain, prose, quiet};
use super::places::needs;
use super::{Screen, Shown, Table, Visit, words};

const NO_RULES: &str = "A rule judges a call by its arguments. Add one under `rules` in \
    counterfoil.yaml, as in `small-refunds: { tool: billing_createRefund, deny: amount > 500 }`.";
const NO_QUOTAS: &str = "A quota limits calls, or the sum of an argument. Add one under `quotas`, \
    as in `pace: { tools: '*', limit: 600, every: 1m, per: token }`.";

#[derive(Template)]
#[template(path = "console/rules.html")]
struct RulesPage<'a> {
    /// Each is `None` for one who may read none.
    rules: Option<Table<'a>>,
    quotas: Option<(Table<'a>, Table<'a>)>,
}

fn reads_quotas(v: &Visit) -> bool {
    v.requester.require_use_for(Needs::Seeing(Permission::ReadQuotas)).is_ok()
}

pub fn admits(v: &Visit) -> Result<(), Error> {
    if reads_quotas(v) { Ok(()) } else { needs::<ListRules>(v) }
}

/// Each effect, and the condition on it.
fn clauses(rule: &Rule) -> impl Iterator<Item = (&'static str, &str)> {
    let all = [("allow only", &rule.allow), ("deny", &rule.deny), ("approval", &rule.approval)];
    all.into_iter().filter_map(|(effect, condition)| match condition.as_ref()? {
        Condition::Fixed(truth) => Some((effect, if *truth { "always" } else { "never" })),
        Condition::Written(text) => Some((effect, &**text)),
    })
}

fn alerts(faults: &[String]) -> Cell {
    faults.iter().map(|fault| badge("failed", "fault") + prose(fault)).collect()
}

fn rule_row(RuleStatus { id, rule, faults }: &RuleStatus) -> [Cell; 3] {
    let says: Cell =
        clauses(rule).map(|(effect, condition)| badge("", effect) + code(condition)).collect();
    let components = rule.components.iter().map(|one| code(&one.component_id)).collect();
    [
        plain(rule.label.as_ref().unwrap_or(id))
            + badge("", "only watches").only_if(rule.watch)
            + badge("", "inactive").only_if(!rule.is_active(Timestamp::now())),
        rule.tools.iter().map(code).collect(),
        says + components + rule.reason.as_ref().map(quiet).into() + alerts(faults),
    ]
}

fn quota_row(QuotaStatus { id, quota, faults, .. }: &QuotaStatus) -> [Cell; 3] {
    let of = quota.sum.as_ref().map_or_else(|| plain("calls"), |sum| plain("of") + code(sum));
    let per = quota.per.iter().map(|per| badge("", format!("per {}", words::name(per)))).collect();
    let then = badge("", "then approval").only_if(quota.then == Then::Approval);
    [
        plain(id) + badge("", "only watches").only_if(quota.watch),
        quota.tools.iter().map(code).collect(),
        plain(quota.limit)
            + of
            + plain(format!("every {}", quota.every))
            + per
            + then
            + alerts(faults),
    ]
}

fn usage_rows(
    QuotaStatus { id, quota, usage, .. }: &QuotaStatus,
) -> impl Iterator<Item = [Cell; 3]> {
    usage.iter().map(move |usage| {
        let share =
            usage.used.checked_div(quota.limit).and_then(|share| share.to_f64()).unwrap_or(1.0);
        let whom = if usage.name.is_empty() { "Everyone" } else { &usage.name };
        let used = meter(share, format!("{} of {}", usage.used, quota.limit));
        [plain(id), plain(whom), used + badge("failed", "full").only_if(share >= 1.0)]
    })
}

pub async fn show(v: Visit) -> Shown {
    let (rules, quotas) = (v.ask(ListRules {}).await?, v.ask(ListQuotas {}).await?);
    let rules =
        v.list("rule", &["Rule", "Tools", "Says"], rules.iter().map(rule_row)).or_say(NO_RULES);
    let usage = v
        .list("usage", &["Quota", "For", "Used"], quotas.iter().flat_map(usage_rows))
        .or_say("None of them is in use.");
    let quotas = v
        .list("quota", &["Quota", "Tools", "Allows"], quotas.iter().map(quota_row))
        .or_say(NO_QUOTAS);
    let page = RulesPage {
        rules: v.may::<ListRules>().then_some(rules),
        quotas: reads_quotas(&v).then_some((quotas, usage)),
    };
    Ok(Screen::new("Rules and quotas", page))
}
