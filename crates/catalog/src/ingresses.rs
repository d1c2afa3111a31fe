//! Components as tools, as HTTP endpoints and as jobs.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use authority::Acl;
use documents::{
    DESCRIPTION_MAX, Declared, Execution, IngressState, JobDefinition, Programs, Recording,
    TITLE_MAX, Transport, ingress_tool_name,
};
use filtrera::Program;
use mcp::tool::Definition;
use model::signals::Severity::{Error as Failure, Information, Warning};
use model::{Kind, Limits, Signal, ToolPath};
use receipts::Digest;
use serde_json::{Map, Value, json};

use super::components::Components;
use super::names::rivals;
use super::needs::CodeNeeds;
use super::tool::{Found, Names, Reason, Requirement, Tool};
use crate::sources::{ComponentTool, Source};
use crate::views::attachment;

#[derive(Default)]
pub struct Ingresses {
    pub tools: Vec<Found>,
    /// By id.
    pub endpoints: HashMap<String, Found>,
    /// By the id of their definition.
    pub jobs: HashMap<String, Found>,
    /// By id.
    pub states: BTreeMap<String, IngressState>,
    pub signals: Vec<Signal>,
}

/// A signal's code, and the cause.
type Hindrance = (&'static str, String);

const WAITING: &str = "TOOLS_UNKNOWN";

struct Publisher<'a> {
    programs: &'a Programs,
    components: &'a Components,
    limits: &'a Limits,
}

/// What no two ingresses may share: a tool's name, or a method and the shape of a route.
fn claim(id: &str, declared: &Declared) -> String {
    match &declared.spec.transport {
        Transport::Mcp { .. } => ingress_tool_name(id),
        Transport::Http(endpoint) => format!("{} {:?}", endpoint.http_method, endpoint.shape()),
    }
}

impl Ingresses {
    pub fn publish(programs: &Programs, components: &Components, limits: &Limits) -> Self {
        let publisher = Publisher { programs, components, limits };
        let active = programs.ingresses.iter().filter(|(_, declared)| declared.is_active);
        let rivals = rivals(active.map(|(id, declared)| (claim(id, declared), &**id)));
        let mut ingresses = Self::default();
        for (id, declared) in &programs.ingresses {
            let is_tool = matches!(declared.spec.transport, Transport::Mcp { .. });
            let (name, path, part) = match is_tool {
                true => (ingress_tool_name(id), ToolPath::of_ingress(id), "tool"),
                false => (id.clone(), ToolPath::of_endpoint(id), "route"),
            };
            let names = Names::plain(name, path);
            let subject = format!("ingresses/{id}/{part}");
            let (state, found, signal) = match rivals.get(&claim(id, declared)) {
                _ if !declared.is_active => {
                    (IngressState::Inactive, names.withhold(Reason::Inactive), None)
                }
                Some(ids) => {
                    let signal = collision(&subject, is_tool.then_some(&names.name), ids);
                    (IngressState::Colliding, names.withhold(Reason::Colliding), Some(signal))
                }
                None => match publisher.tool(id, declared, &names) {
                    Ok(tool) => {
                        let acl = declared.spec.execution.acl();
                        let signal =
                            publisher.shortfall(Kind::Ingress, id, &declared.component, acl);
                        let signal = signal.or(publisher.stray(id, declared));
                        (IngressState::Visible, Found::Published(Arc::new(tool)), signal)
                    }
                    Err(fault) => {
                        let (found, signal) = hide(names, &subject, fault);
                        (IngressState::Invalid, found, signal)
                    }
                },
            };
            ingresses.states.insert(id.clone(), state);
            ingresses.signals.extend(signal);
            if is_tool {
                ingresses.tools.push(found);
            } else {
                ingresses.endpoints.insert(id.clone(), found);
            }
        }
        for (id, job) in &programs.jobs {
            let names = Names::plain(id.clone(), ToolPath::of_job(id));
            let (found, signal) = match publisher.job(job, &names) {
                Ok(tool) => (
                    Found::Published(Arc::new(tool)),
                    publisher.shortfall(Kind::JobDefinition, id, &job.component_id, Some(&job.acl)),
                ),
                Err(fault) => hide(names, &format!("job-definitions/{id}"), fault),
            };
            ingresses.jobs.insert(id.clone(), found);
            ingresses.signals.extend(signal);
        }
        ingresses
    }
}

fn hide(names: Names, subject: &str, (code, cause): Hindrance) -> (Found, Option<Signal>) {
    let severity = if code == WAITING { Information } else { Failure };
    let properties = [("name", (*names.name).into()), ("cause", (*cause).into())];
    let signal = Signal::new(subject, (severity, code), "{name} is hidden: {cause}.", properties);
    (names.withhold(Reason::Unusable(cause)), Some(signal))
}

fn collision(subject: &str, tool: Option<&str>, ids: &[&str]) -> Signal {
    let ids = ("ingressIds", Value::from(ids));
    match tool {
        Some(name) => {
            let template = "These ingresses would all be the tool {toolName}, so all are hidden: \
                            {ingressIds}.";
            let properties = [("toolName", name.into()), ids];
            Signal::new(subject, (Warning, "TOOL_NAME_COLLISION"), template, properties)
        }
        None => {
            let template =
                "These ingresses have the same method and route, so all are off: {ingressIds}.";
            Signal::new(subject, (Warning, "ROUTE_CONFLICT"), template, [ids])
        }
    }
}

fn unsupported(cause: impl ToString) -> Hindrance {
    ("UNSUPPORTED_CONTRACT", cause.to_string())
}

impl Publisher<'_> {
    fn program(&self, id: &str) -> Result<&Arc<Program>, Hindrance> {
        let cause = match self.components.compiled.get(id) {
            Some(Ok(program)) if program.effects.is_provisional => {
                let cause = "it calls a server that has not listed its tools yet";
                return Err((WAITING, cause.into()));
            }
            Some(Ok(program)) if !program.is_module() => return Ok(program),
            Some(Err(diagnostics)) => {
                let first = diagnostics.0.first();
                let first =
                    first.map(|d| format!("{}:{}:{}: {}", d.file, d.line, d.column, d.message));
                format!("its component does not compile: {}", first.unwrap_or_default())
            }
            _ if self.programs.components.contains_key(id) => format!("`{id}` is not a reactor"),
            _ => format!("there is no component `{id}`"),
        };
        Err(("INVALID_COMPONENT", cause))
    }

    /// `more` is the rest of its definition.
    fn publish(
        &self,
        names: &Names,
        component: &str,
        execution: &Execution,
        spec: Value,
        more: Map<String, Value>,
    ) -> Result<Tool, Hindrance> {
        let program = self.program(component)?.clone();
        // Rules are checked against it, whatever the transport.
        let input = program.contract(self.limits.contract_levels).map(|contract| contract.input);
        let mut definition = json!({ "name": names.name, "inputSchema": input.ok() });
        for (key, value) in more {
            definition[key] = value;
        }
        // What the tool does is its code, so the receipt's digest covers that too.
        let digest =
            Digest::of(json!([definition, spec, self.components.code(component)]).to_string());
        let definition: Definition = serde_json::from_value(definition).map_err(unsupported)?;
        let is_write = self.components.can_write(&program);
        let source = Source::Component(ComponentTool { program, execution: execution.clone() });
        Ok(Tool { digest, ..names.publish(&definition, is_write, source).map_err(unsupported)? })
    }

    fn job(&self, job: &JobDefinition, names: &Names) -> Result<Tool, Hindrance> {
        let execution = Execution::Acl { acl: job.acl.clone() };
        let tool = self.publish(names, &job.component_id, &execution, json!(job), Map::new())?;
        if job.schedule.is_some() {
            let bare =
                self.program(&job.component_id)?.check_arguments("{}", self.limits.of_a_run());
            bare.map_err(|why| unsupported(format!("a schedule gives no parameters, and {why}")))?;
        }
        Ok(tool)
    }

    fn tool(&self, id: &str, declared: &Declared, names: &Names) -> Result<Tool, Hindrance> {
        let (program, spec) = (self.program(&declared.component)?, &declared.spec);
        let mut more = Map::new();
        if let Transport::Mcp { title, description, portal } = &spec.transport {
            let contract = program.contract(self.limits.contract_levels).map_err(unsupported)?;
            let component = &self.programs.components[&declared.component];
            let first = |texts: [&Option<String>; 2]| {
                texts.into_iter().flatten().find(|text| !text.trim().is_empty()).cloned()
            };
            let title = first([title, &component.display_name])
                .unwrap_or_else(|| spec.component_id.clone());
            let description = first([description, &component.description]);
            let description = description.unwrap_or_else(|| format!("Invokes the '{id}' ingress."));
            more.insert("title".into(), format!("{title:.TITLE_MAX$}").into());
            more.insert("description".into(), format!("{description:.DESCRIPTION_MAX$}").into());
            more.insert("outputSchema".into(), contract.output);
            if *portal == Some(true) {
                more.insert("_meta".into(), attachment());
            }
        }
        let mut tool =
            self.publish(names, &declared.component, &spec.execution, json!(spec), more)?;
        if matches!(&spec.transport, Transport::Http(endpoint) if endpoint.is_public) {
            tool.requires = Requirement::Nothing;
        }
        Ok(Tool { records_result: spec.record == Some(Recording::Result), ..tool })
    }

    /// A route, header or query key that feeds no parameter is probably misspelt.
    fn stray(&self, id: &str, declared: &Declared) -> Option<Signal> {
        let Transport::Http(endpoint) = &declared.spec.transport else { return None };
        let program = self.program(&declared.component).ok()?;
        let name = endpoint.parameters().find(|name| !program.has_parameter(name))?;
        Some(Signal::new(
            &format!("ingresses/{id}/parameters"),
            (Warning, "UNKNOWN_PARAMETER"),
            "{ingressId} passes `{name}`, which is no parameter of its component.",
            [("ingressId", id.into()), ("name", name.into())],
        ))
    }

    fn shortfall(
        &self,
        kind: Kind,
        id: &str,
        component: &str,
        acl: Option<&Acl>,
    ) -> Option<Signal> {
        let lacking =
            CodeNeeds::of(self.program(component).ok()?, self.components).lacking_in(acl?);
        let subject = format!("{}/{id}/acl", kind.path());
        let template = "The component of {ingressId} uses what its ACL does not allow: {entries}.";
        let properties = [("ingressId", id.into()), ("entries", json!(lacking))];
        let class = (Warning, "ACL_INSUFFICIENT");
        (!lacking.is_empty()).then(|| Signal::new(&subject, class, template, properties))
    }
}
