//! One past call, put to the same catalog, rules, meters and guard that judge a live one.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use async_trait::async_trait;
use authority::{Acl, Authority};
use catalog::sources::Source;
use catalog::{Principal, Tool};
use clock::Moment;
use filtrera::{Output, Program};
use flow::Guard;
use futures_util::FutureExt as _;
use mcp::Arguments;
use model::hindsight::Fate;
use model::{Charge, McpEndpoint, Namespace, Via};
use policy::{Evaluator, Examination, Guardrails, Occasion};
use receipts::{DenialReason, Event, Record, Subject};
use serde_json::Value;

use super::Replay;
use crate::dispatch::guard::{Finding, Inquiry, Past, connections_at_risk, probe_for};
use crate::runs::ComponentHost;

const NOT_KEPT: &str = "their arguments were cut, masked or erased";
const CALLS_A_TOOL: &str = "a rule would need their results, or the flow guard would call a tool";
const TOOL_GONE: &str = "their tool has been renamed or removed since";
const CALLER_GONE: &str = "their caller has no token any more";

pub enum Verdict {
    /// With the reason.
    Is(Fate, String),
    Unknown(&'static str),
}

fn denied(why: impl Into<String>) -> Verdict {
    Verdict::Is(Fate::Denied, why.into())
}

struct PastCall<'a> {
    replay: &'a Replay,
    tool: &'a Arc<Tool>,
    principal: &'a Arc<Principal>,
    holder: Option<&'a str>,
    is_nested: bool,
    /// A person's word is taken to cover whatever would be asked now.
    is_approved: bool,
    now: Moment,
}

#[async_trait]
impl Evaluator for PastCall<'_> {
    async fn examine(
        &self,
        tool: &Arc<Tool>,
        arguments: &Arguments<'_>,
        walk: Examination,
    ) -> Result<Option<String>, String> {
        self.replay.workspace.node.examine(tool, arguments, walk).await
    }

    async fn evaluate(
        &self,
        program: &Arc<Program>,
        acl: &Acl,
        arguments: &str,
    ) -> Result<Output, String> {
        let Replay { workspace, policy, live, .. } = self.replay;
        let (node, graph) = (&workspace.node, live.graph.clone());
        let is_the_same = |one: &Arc<graph::LiveGraph>| {
            policy
                .catalog
                .applications
                .graph
                .as_ref()
                .is_some_and(|own| own.schema == one.graph.schema)
        };
        if program.may_wait() && !graph.as_ref().is_some_and(is_the_same) {
            return Err("it reads a graph that is not served".into());
        }
        let memory = node.commons.memory.open(budget::tab::party());
        let host = ComponentHost::new(
            self.principal.clone(),
            Authority::new(acl.clone()),
            &policy.catalog,
            graph,
            memory,
        );
        host.at(self.now.0)
            .run(program, arguments, &node.rule_threads, &node.commons, &node.limits)
            .await
    }
}

/// What a call comes to, if it is not stopped before its quotas: each charge, and what follows.
type Charges = Vec<(Charge, Option<Verdict>)>;

impl PastCall<'_> {
    /// `is_whole` unless `arguments` only stand in for what is not known.
    async fn weigh(&self, arguments: &Arguments<'_>, is_whole: bool) -> Result<Charges, Verdict> {
        let Self { replay, tool, principal, now, .. } = *self;
        let (catalog, guardrails) = (&*replay.policy.catalog, replay.policy.on(tool));
        let readings = self.holder.map(|holder| replay.memory.readings(holder, now));
        let past = Past::of(principal, readings.unwrap_or_default());
        let (mut demands, mut charges) = (Vec::new(), Charges::new());
        if let Some(guardrails) = guardrails {
            if !is_whole && guardrails.reads_arguments() {
                return Err(Verdict::Unknown(NOT_KEPT));
            }
            let (flow, as_read) = (past.state, Default::default());
            let occasion = Occasion {
                tool,
                arguments,
                principal,
                catalog,
                now: now.0,
                flow,
                evaluator: self,
                as_read,
            };
            let (ruling, metered) =
                guardrails.weigh(&occasion).await.map_err(|veto| denied(veto.own))?;
            demands.extend(ruling.demands.into_iter().map(|demand| demand.source));
            charges.extend(metered.into_iter().filter(|(one, _)| !one.only_watches()).map(
                |(one, charge)| {
                    let fate =
                        if one.asks() && !self.is_nested { Fate::Held } else { Fate::Denied };
                    (
                        charge,
                        (!one.asks() || !self.is_approved).then(|| Verdict::Is(fate, one.terms())),
                    )
                },
            ));
        }
        demands.extend(self.ask_guard(arguments, is_whole, past).await?);
        match demands.first().filter(|_| !self.is_approved) {
            Some(source) => {
                let fate = if self.is_nested { Fate::Denied } else { Fate::Held };
                Err(Verdict::Is(fate, format!("`{source}` asks for approval")))
            }
            None => Ok(charges),
        }
    }

    /// Gives its demand for approval, if it has one.
    async fn ask_guard(
        &self,
        arguments: &Arguments<'_>,
        is_whole: bool,
        past: Past,
    ) -> Result<Option<String>, Verdict> {
        let Self { replay, tool, principal, now, .. } = *self;
        let (catalog, settings) = (&*replay.policy.catalog, &replay.memory.oversight.flow);
        let holder = self.holder.filter(|_| !self.is_nested && settings.guard != Guard::Watch);
        let connections = connections_at_risk(catalog, tool, past.state);
        let Some(holder) = holder.filter(|_| !connections.is_empty()) else { return Ok(None) };
        if !is_whole && tool.nature.route().is_some() {
            return Err(Verdict::Unknown(NOT_KEPT));
        }
        let theirs = replay
            .allowances
            .iter()
            .filter(|one| one.principal == principal.id && one.given_at <= now.0);
        let inquiry = Inquiry {
            tool,
            holder,
            past,
            connections,
            settings,
            allowances: theirs.cloned().collect(),
        };
        let would_ask = AtomicBool::new(false);
        let probe = |_| {
            would_ask.store(probe_for(catalog, tool).is_some(), Ordering::Relaxed);
            std::future::ready(None).boxed()
        };
        let found = tool.nature.route().and_then(|route| route.destinations(&arguments.tree));
        match inquiry.judge(found, &probe).await {
            Finding::Hazard(_) if settings.guard == Guard::Deny => {
                Err(denied("the flow guard says no"))
            }
            Finding::Hazard(_) => Ok(Some("flow".into())),
            _ if would_ask.load(Ordering::Relaxed) => Err(Verdict::Unknown(CALLS_A_TOOL)),
            _ => Ok(None),
        }
    }
}

/// As they were sent, if they were kept so.
fn arguments_of(record: &Record) -> Option<&str> {
    let text = record.kept.as_ref()?.text.as_deref()?;
    (text.len() == record.event.payload()?.bytes && !model::secrets::is_masked(text))
        .then_some(text)
}

impl Replay {
    /// A token that has ended is stood in for by another of its holder's.
    fn caller_of(&self, Subject { actor, job, .. }: &Subject) -> Option<Arc<Principal>> {
        let by_id = actor.token.as_deref().and_then(|id| self.access.live_by_id(&id.into()));
        let by_name =
            || self.access.named(&actor.principal).find(|one| one.subject == actor.subject);
        let known = by_id.or_else(by_name).map(|one| one.principal.clone());
        let is_nobodys = job.is_some() || actor.principal.starts_with("system:");
        known.or_else(|| is_nobodys.then(|| Principal::powerless(&actor.principal, None).into()))
    }

    /// Whether it has a rule on results that the live policy has not.
    fn screens_otherwise(&self, tool: &Tool) -> bool {
        let [theirs, live] = [&self.policy, &*self.live.policy].map(|policy| {
            Vec::from_iter(policy.on(tool).into_iter().flat_map(Guardrails::screens))
        });
        theirs.iter().any(|rule| !live.contains(rule))
    }

    /// `None` for a call that would never have been asked for, or that is no agent's.
    pub(super) async fn decide(
        &mut self,
        record: &Record,
        subject: &Subject,
        was: Fate,
        now: Moment,
    ) -> Option<Verdict> {
        let via = Via::named(&subject.via);
        let parent = match subject.parent {
            Some(call) => Some(self.memory.running.get(&call)?.clone()),
            None if matches!(via, Via::Test | Via::Api | Via::Component)
                || subject.tool.ends_with("/repository") =>
            {
                return None;
            }
            None => None,
        };
        let Some(principal) = self.caller_of(subject) else {
            return Some(Verdict::Unknown(CALLER_GONE));
        };
        let catalog = self.policy.catalog.clone();
        let by_path = subject.path.as_ref().and_then(|path| self.by_path.get(path));
        let Some(found) =
            by_path.or_else(|| catalog.find(Namespace::Listed, &subject.tool)).cloned()
        else {
            let is_there_now = self.live.catalog.find(Namespace::Listed, &subject.tool).is_some();
            return Some(match is_there_now || was == Fate::Denied {
                true => denied("no tool has this name"),
                false => Verdict::Unknown(TOOL_GONE),
            });
        };
        let authority = match parent.as_ref().map(|(tool, _)| &tool.source) {
            Some(Source::Component(one)) => one.execution.authority(&principal.authority),
            // Whoever scheduled it was asked then.
            _ if via == Via::Job => Authority::new(Acl::everything()),
            _ => principal.authority.clone(),
        };
        let tool = match found.decide(&authority) {
            Ok(tool) if catalog.serves(McpEndpoint::team_at(&subject.via), tool) => tool,
            Ok(_) => return Some(denied("its endpoint does not serve it")),
            Err(denial) => return Some(denied(denial.detail)),
        };

        let node = &self.workspace.node;
        let (arguments, is_whole) = match arguments_of(record) {
            Some(text) => match node.arguments_for(tool, text, via).await {
                Ok(arguments) => (arguments, true),
                Err(_) => return Some(denied("its arguments do not fit")),
            },
            None if matches!(
                record.event,
                Event::Denied { reason: DenialReason::InvalidArguments, .. }
            ) =>
            {
                return Some(Verdict::Unknown(NOT_KEPT));
            }
            None => (Arguments { text: "{}", tree: Value::Object(Default::default()) }, false),
        };
        let own_approval = matches!(record.event, Event::Called { approval: Some(_), .. });
        let is_approved = parent.as_ref().map_or(own_approval, |(_, is_approved)| *is_approved);
        let holder = subject.job.as_deref().or(principal.reader().map(|id| &**id));
        let is_nested = parent.is_some();
        let call = PastCall {
            replay: self,
            tool,
            principal: &principal,
            holder,
            is_nested,
            is_approved,
            now,
        };
        let (charges, verdict) = match call.weigh(&arguments, is_whole).await {
            Ok(charges) if self.screens_otherwise(tool) => {
                (charges, Verdict::Unknown(CALLS_A_TOOL))
            }
            Ok(charges) => (charges, Verdict::Is(Fate::Allowed, "nothing stops it".into())),
            // It is taken to have gone as it did, so that those after it are judged rightly.
            Err(unknown @ Verdict::Unknown(_)) if was == Fate::Allowed => {
                let quotas = self.policy.on(tool).into_iter().flat_map(|one| &one.quotas);
                (
                    quotas.filter_map(|one| Some((one.count(tool, &principal)?, None))).collect(),
                    unknown,
                )
            }
            Err(stopped) => return Some(stopped),
        };

        let mut fitting = Vec::new();
        for (charge, excess) in charges {
            match excess.filter(|_| self.memory.meter(&charge).has_room(&charge, now).is_err()) {
                Some(stopped) => return Some(stopped),
                None => fitting.push(charge),
            }
        }
        fitting.iter().for_each(|charge| self.memory.meter(charge).add(charge, now));
        if let Some(holder) = holder.filter(|_| catalog.can_expose) {
            catalog
                .taints_of(tool, &arguments.tree)
                .for_each(|taint| self.memory.mark(holder, taint, now));
        }
        if was == Fate::Allowed && catalog.callees(tool).next().is_some() {
            self.memory.running.insert(subject.call, (tool.clone(), is_approved));
        }
        Some(verdict)
    }
}
