//! Asking the rules about one call.

use std::sync::{Arc, OnceLock};

use async_trait::async_trait;
use authority::Acl;
use catalog::{Catalog, Principal, Tool};
use documents::Rule;
use filtrera::{Lookalike, Output, Program};
use jiff::Timestamp;
use mcp::{Arguments, ObjectWriter, quote};
use model::flow::FlowState;
use model::{Charge, Demand};
use receipts::DenialReason;
use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Map, Value, json};

use super::arguments::{check_spelling, with_defaults};
use super::formulas::{AFTER, BEFORE};
use crate::clause::Clause;
use crate::{Guardrails, Metered};

/// A job that a rule schedules, under its own authority.
#[derive(Deserialize)]
pub struct Errand {
    pub definition: String,
    pub parameters: Option<Box<RawValue>>,
    pub at: Option<Timestamp>,
    #[serde(skip)]
    pub rule: (String, Arc<Rule>),
}

#[derive(Default)]
pub struct Ruling {
    pub demands: Vec<Demand>,
    pub errands: Vec<Errand>,
    /// What each rule or quota that only watches would have done.
    pub watched: Vec<String>,
    /// As JSON.
    pub(crate) replacement: Option<String>,
}

/// How a call has ended, as rules see it.
pub struct Ending {
    pub outcome: &'static str,
    /// As JSON.
    pub result: String,
    pub text: String,
}

/// What the rules on results have to say.
#[derive(Default)]
pub struct Review {
    pub errands: Vec<Errand>,
    /// Each rule that has run, and why it failed if it did.
    pub faults: Vec<(String, Option<String>)>,
    /// The rule that withholds the result, and its reason.
    pub withheld: Option<(String, String)>,
    /// The last rule that replaced it, and the JSON that it gave.
    pub replaced: Option<(String, String)>,
    pub watched: Vec<String>,
}

/// Why a rule or a quota stops a call.
pub struct Veto {
    pub reason: DenialReason,
    /// For the chain. Unlike the others, it quotes nothing that code has put together.
    pub own: String,
    /// For the caller.
    pub told: String,
    /// For whoever may read arguments.
    pub recorded: String,
}

impl Veto {
    pub fn plain(reason: DenialReason, own: String) -> Self {
        Self { reason, told: own.clone(), recorded: own.clone(), own }
    }

    fn of_rule(own: String, words: String) -> Self {
        Self { own, ..Self::plain(DenialReason::Rule, words) }
    }
}

/// Of arguments, beside their schema.
pub type Examination = fn(&Arguments, &Value) -> Result<Option<String>, String>;

/// What runs a rule's programs, which may read the graph and the registry.
#[async_trait]
pub trait Evaluator: Sync {
    /// Gives what `walk` does, which takes longer the more `arguments` there are.
    async fn examine(
        &self,
        tool: &Arc<Tool>,
        arguments: &Arguments<'_>,
        walk: Examination,
    ) -> Result<Option<String>, String>;

    async fn evaluate(
        &self,
        program: &Arc<Program>,
        acl: &Acl,
        arguments: &str,
    ) -> Result<Output, String>;
}

/// The call that is being judged.
pub struct Occasion<'a> {
    pub tool: &'a Arc<Tool>,
    pub arguments: &'a Arguments<'a>,
    pub principal: &'a Arc<Principal>,
    pub catalog: &'a Catalog,
    pub now: Timestamp,
    pub flow: FlowState,
    pub evaluator: &'a dyn Evaluator,
    pub as_read: OnceLock<Option<String>>,
}

impl Occasion<'_> {
    /// The arguments as the server will read them.
    async fn as_read(&self) -> Result<&str, String> {
        if self.as_read.get().is_none() {
            let _ = self.as_read.set(self.examine(with_defaults).await?);
        }
        Ok(self.as_read.get().and_then(Option::as_deref).unwrap_or(self.arguments.text))
    }

    async fn examine(&self, walk: Examination) -> Result<Option<String>, String> {
        self.evaluator.examine(self.tool, self.arguments, walk).await
    }

    /// Gives the program's result as JSON. `ending` is that of a call that has been made.
    pub(super) async fn run(
        &self,
        program: &Arc<Program>,
        acl: &Acl,
        parameters: &Map<String, Value>,
        ending: Option<&Ending>,
    ) -> Result<String, String> {
        let mut input = ObjectWriter::default();
        input.push("hook", &quote(if ending.is_some() { AFTER } else { BEFORE }));
        input.push("tool", &quote(&self.tool.name)).push("flow", &json!(self.flow).to_string());
        input.push("arguments", self.as_read().await?);
        if let Some(Ending { outcome, result, text }) = ending {
            input
                .push("outcome", &quote(outcome))
                .push("result", result)
                .push("text", &quote(text));
        }
        let input = input.finish();
        let others = parameters.iter().map(|(name, value)| format!(",{}:{value}", quote(name)));
        let given = format!(r#"{{"input":{input}{}}}"#, String::from_iter(others));
        let output = self.evaluator.evaluate(program, acl, &given).await?;
        if output.holds_query_error { Err("a query failed".into()) } else { Ok(output.json) }
    }
}

impl Ruling {
    pub fn demand(&mut self, source: String, reason: String) {
        if self.demands.iter().all(|known| known.source != source) {
            self.demands.push(Demand { source, reason: format!("{reason:.1000}") });
        }
    }
}

impl Guardrails {
    pub fn runs_components(&self) -> bool {
        self.clauses.iter().any(Clause::is_component)
    }

    /// Whether a rule or a person has a say before the call.
    pub fn can_object(&self) -> bool {
        !self.foreseen.is_empty()
            || self.clauses.iter().any(|clause| !clause.is_after() && !clause.rule.watch)
            || self.quotas.iter().any(Metered::asks)
    }

    async fn judge(&self, occasion: &Occasion<'_>) -> Result<Ruling, Veto> {
        let (now, mut ruling) = (occasion.now, Ruling::default());
        let misspelt = |why| Veto::of_rule("its rules cannot judge these arguments".into(), why);
        let spelling: Examination =
            |given, schema| check_spelling(&given.tree, schema).map(|()| None);
        let is_binding = !self.foreseen.is_empty()
            || self.clauses.iter().any(|clause| !clause.rule.watch)
            || self.quotas.iter().any(|metered| !metered.only_watches());
        let spelt = occasion.examine(spelling).await;
        if is_binding {
            spelt.clone().map_err(misspelt)?;
        }
        for clause in self.clauses.iter().filter(|one| one.rule.is_active(now) && !one.is_after()) {
            if clause.rule.watch {
                let mut own = Ruling::default();
                let verb = match clause.ask(occasion, None, &mut own).await {
                    Ok(None) if spelt.is_ok() && own.demands.is_empty() => continue,
                    Ok(None) if spelt.is_ok() => "would ask for approval",
                    _ => "would deny",
                };
                ruling.watched.push(format!("rules/{} {verb}", clause.id));
                continue;
            }
            let rule = format!("the rule `{}`", clause.id);
            match clause.ask(occasion, None, &mut ruling).await {
                Ok(None) => {}
                Ok(Some(reason)) => {
                    let said = format!("{rule} says no: {reason:.1000}");
                    return Err(Veto::of_rule(format!("{rule} says no"), said));
                }
                Err(why) if Lookalike::is_said_by(&why) => return Err(misspelt(why)),
                Err(why) => {
                    let own = format!("{rule} could not judge this call");
                    let veto = Veto::plain(DenialReason::Rule, own);
                    return Err(Veto { recorded: format!("{rule} failed: {why}"), ..veto });
                }
            }
        }
        for (id, rule, inner) in self.foreseen.iter().filter(|(_, rule, _)| rule.is_active(now)) {
            let usual = || format!("it calls {inner}, perhaps more than once");
            ruling.demand(format!("rules/{id}"), rule.reason.clone().unwrap_or_else(usual));
        }
        Ok(ruling)
    }

    /// The rules, and then what the call costs under each quota that can count it.
    pub async fn weigh(
        &self,
        occasion: &Occasion<'_>,
    ) -> Result<(Ruling, Vec<(&Metered, Charge)>), Veto> {
        let (mut ruling, mut charges) = (self.judge(occasion).await?, Vec::new());
        for metered in &self.quotas {
            match metered.charge(occasion).await {
                Ok(charge) => charges.push((metered, charge)),
                Err(_) if metered.only_watches() => {
                    ruling.watched.push(format!("{} would deny", metered.source()))
                }
                Err(why) => return Err(metered.veto(why)),
            }
        }
        Ok((ruling, charges))
    }

    pub fn reads_arguments(&self) -> bool {
        self.clauses.iter().any(Clause::reads_arguments)
            || self.quotas.iter().any(Metered::has_a_sum)
    }

    /// The rules that may change a result.
    pub fn screens(&self) -> impl Iterator<Item = (&String, &Arc<Rule>)> {
        self.on_results(true).filter(|one| !one.rule.watch).map(|one| (&one.id, &one.rule))
    }

    pub fn reads_flow(&self) -> bool {
        self.clauses.iter().any(|clause| clause.reads_flow)
    }

    fn on_results(&self, screens: bool) -> impl Iterator<Item = &Clause> {
        self.clauses.iter().filter(move |one| one.is_after() && one.screens == screens)
    }

    /// Whether it has rules on results that may change them, or else others.
    pub fn reviews(&self, screens: bool) -> bool {
        self.on_results(screens).next().is_some()
    }

    /// Asks those rules, each about what the one before has left.
    pub async fn review(
        &self,
        occasion: &Occasion<'_>,
        mut ending: Ending,
        screens: bool,
    ) -> Review {
        let (unseen, mut review) = (
            Ending { outcome: ending.outcome, result: "null".into(), text: String::new() },
            Review::default(),
        );
        for clause in self.on_results(screens).filter(|one| one.rule.is_active(occasion.now)) {
            let (id, mut ruling) = (&clause.id, Ruling::default());
            let seen = if clause.reads_result { &ending } else { &unseen };
            let asked = clause.ask(occasion, Some(seen), &mut ruling).await;
            review.faults.push((id.clone(), asked.clone().err()));
            if clause.rule.watch {
                let withholds = (asked != Ok(None)).then_some("would withhold the result");
                let verb = withholds.or(ruling.replacement.map(|_| "would replace the result"));
                review
                    .watched
                    .extend(verb.filter(|_| screens).map(|verb| format!("rules/{id} {verb}")));
                continue;
            }
            review.errands.extend(ruling.errands.into_iter().filter(|_| asked.is_ok()));
            match (asked, ruling.replacement) {
                _ if !screens || review.withheld.is_some() => {}
                (Ok(Some(reason)), _) => review.withheld = Some((id.clone(), reason)),
                (Err(_), _) => review.withheld = Some((id.clone(), "it could not judge it".into())),
                (Ok(None), Some(result)) => {
                    ending.text = serde_json::from_str(&result).unwrap_or_else(|_| result.clone());
                    ending.result.clone_from(&result);
                    review.replaced = Some((id.clone(), result));
                }
                (Ok(None), None) => {}
            }
        }
        review
    }
}
