//! One condition or component of a rule, compiled for one tool, and what it says of a call.

use std::sync::Arc;

use catalog::Tool;
use documents::{Condition, Rule};
use filtrera::Program;
use mcp::Members;
use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Map, Value};

use crate::Compiled;
use crate::formulas::{AFTER, ARGUMENTS_GIVEN, Compiler};
use crate::rules::{Ending, Errand, Occasion, Ruling};

pub struct Clause {
    pub id: String,
    pub rule: Arc<Rule>,
    test: Test,
    /// Whether it may look at what its caller has read.
    pub reads_flow: bool,
    /// Whether it may withhold or replace a result. Then it comes before the outcome is stored,
    /// and its failure withholds.
    pub screens: bool,
    /// Whether it may look at the result, which is costly to give.
    pub reads_result: bool,
}

enum Test {
    /// The effect follows if the condition comes out as the flag says. `None` is always true.
    Condition(Option<Compiled>, bool, fn(String) -> Effect),
    /// With its id and its parameters.
    Component(Compiled, String, Map<String, Value>),
}

/// What a rule's component returns, alone or in a list.
#[derive(Deserialize)]
#[serde(tag = "effect", rename_all = "camelCase")]
enum Effect {
    #[serde(alias = "validationError", alias = "withhold")]
    Deny {
        #[serde(alias = "message")]
        reason: String,
    },
    RequireApproval {
        reason: String,
    },
    /// The rest is read from its text, so that its parameters keep their digits.
    ScheduleJob {},
    /// Likewise.
    Replace {},
}

/// An effect can also come from a parameter or a tool, and then only the type tells.
fn may_change_a_result(program: &Program) -> bool {
    let is_harmless = |effect: &&str| matches!(*effect, "scheduleJob" | "requireApproval");
    program.result_tags("effect").is_none_or(|effects| !effects.iter().all(is_harmless))
}

impl Test {
    fn program(&self) -> Option<&Program> {
        match self {
            Self::Condition(Some(Ok(program)), ..) | Self::Component(Ok(program), ..) => {
                Some(program)
            }
            _ => None,
        }
    }
}

impl Clause {
    pub fn all(id: &str, rule: &Arc<Rule>, tool: &Tool, compiler: &mut Compiler) -> Vec<Self> {
        let deny: fn(String) -> Effect = |reason| Effect::Deny { reason };
        let conditions = [
            (&rule.allow, false, deny),
            (&rule.deny, true, deny),
            (&rule.approval, true, |reason| Effect::RequireApproval { reason }),
        ];
        let mut tests =
            Vec::from_iter(conditions.into_iter().filter_map(|(condition, when, effect)| {
                Some(match condition.as_ref()? {
                    Condition::Fixed(truth) => Test::Condition(None, *truth == when, effect),
                    Condition::Written(text) => match compiler.formula(text, "boolean", tool) {
                        Err(_) if compiler.cannot_hold(text, tool) => {
                            Test::Condition(None, !when, effect)
                        }
                        compiled => Test::Condition(Some(compiled), when, effect),
                    },
                })
            }));
        tests.extend(rule.components.iter().map(|one| {
            let program = compiler.component(&one.component_id, tool).and_then(|program| {
                let is_stray = |name: &&String| *name == "input" || !program.has_parameter(name);
                match one.parameters.keys().find(is_stray) {
                    Some(name) => Err(format!("it has no parameter `{name}`")),
                    None => Ok(program),
                }
            });
            Test::Component(program, one.component_id.clone(), one.parameters.clone())
        }));
        let clause = |test: Test| {
            // The first lines of a condition are ours.
            let ours = if matches!(test, Test::Condition(..)) { "let outcome:" } else { "" };
            let sources = test.program().map_or(&[][..], Program::sources);
            let says = |words: &[&str]| {
                let mut code = sources.iter().filter_map(|one| Some(one.text.split_once(ours)?.1));
                code.any(|code| words.iter().any(|word| code.contains(word)))
            };
            let screens = says(&["withhold", "replace", "deny"])
                || test.program().is_some_and(may_change_a_result);
            let (reads_flow, reads_result) =
                (says(&["flow"]), screens || says(&["result", ".text"]));
            Self { id: id.into(), rule: rule.clone(), test, reads_flow, screens, reads_result }
        };
        tests.into_iter().map(clause).collect()
    }

    pub fn fault(&self) -> Option<String> {
        match &self.test {
            Test::Condition(Some(Err(why)), ..) | Test::Component(Err(why), ..) => {
                Some(why.clone())
            }
            _ => None,
        }
    }

    pub fn reads_arguments(&self) -> bool {
        let is_given_them = |program: &Program| program.sources()[0].text.contains(ARGUMENTS_GIVEN);
        !self.is_after() && (self.is_component() || self.test.program().is_some_and(is_given_them))
    }

    pub fn is_component(&self) -> bool {
        matches!(self.test, Test::Component(..))
    }

    pub fn is_after(&self) -> bool {
        let Test::Component(Ok(program), ..) = &self.test else { return false };
        program.tag("input", "hook") == Some(AFTER)
    }

    /// Adds to `ruling`, and gives the reason if it denies. Fails if the rule does.
    pub async fn ask(
        &self,
        occasion: &Occasion<'_>,
        ending: Option<&Ending>,
        ruling: &mut Ruling,
    ) -> Result<Option<String>, String> {
        let Self { id, rule, test, .. } = self;
        let mut effects = Vec::new();
        match test {
            Test::Condition(program, when, effect) => {
                let holds = match program {
                    Some(program) => {
                        occasion.run(&program.clone()?, &rule.acl, &Map::new(), None).await?
                            == "true"
                    }
                    None => true,
                };
                let reason = || rule.reason.clone().unwrap_or_else(|| self.restated());
                effects.extend((holds == *when).then(|| effect(reason())));
            }
            Test::Component(program, component, parameters) => {
                let json = occasion.run(&program.clone()?, &rule.acl, parameters, ending).await?;
                let unreadable = |why| format!("it returned what is no effect: {why}");
                let list = if json.starts_with('[') { json } else { format!("[{json}]") };
                let items: Vec<Option<&RawValue>> =
                    serde_json::from_str(&list).map_err(unreadable)?;
                for item in items.into_iter().flatten() {
                    let effect = serde_json::from_str(item.get()).map_err(unreadable)?;
                    if let Effect::ScheduleJob {} = effect {
                        let errand: Errand =
                            serde_json::from_str(item.get()).map_err(unreadable)?;
                        let components = &occasion.catalog.applications.components;
                        let definition = components.job_id(component, &errand.definition)?;
                        let rule = (id.clone(), rule.clone());
                        ruling.errands.push(Errand { definition, rule, ..errand });
                    }
                    if let Effect::Replace {} = effect {
                        let result = Members::of(item.get()).and_then(|all| all.raw("result"));
                        ruling.replacement =
                            Some(result.ok_or("`replace` needs a `result`")?.get().into());
                    }
                    effects.push(effect);
                }
            }
        }
        for effect in effects {
            match effect {
                Effect::Deny { reason } => return Ok(Some(reason)),
                Effect::RequireApproval { reason } => ruling.demand(format!("rules/{id}"), reason),
                Effect::Replace {} if ending.is_none() => {
                    return Err("there is no result yet".into());
                }
                Effect::ScheduleJob {} | Effect::Replace {} => {}
            }
        }
        Ok(None)
    }

    /// In place of a `reason`: the rule's own words.
    fn restated(&self) -> String {
        let Rule { allow, deny, approval, .. } = &*self.rule;
        let parts =
            [("allowed only if", allow), ("denied if", deny), ("approval is needed if", approval)];
        let said = parts.into_iter().filter_map(|(words, condition)| match condition.as_ref()? {
            Condition::Written(text) => Some(format!("{words} `{}`", text.trim())),
            Condition::Fixed(_) => None,
        });
        let said = Vec::from_iter(said).join("; ");
        if said.is_empty() { "that is the rule for every call of this tool".into() } else { said }
    }
}
