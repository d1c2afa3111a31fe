//! Components as tools and as HTTP endpoints.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use authority::Entry;
use mcp::tool::Definition;
use receipts::{DenialReason, Digest};
use serde_json::{Value, json};

use super::components::Components;
use super::names::{ingress_tool_name, rivals};
use super::needs::Needs;
use super::tool::{Found, Names, Reason, Tool};
use crate::resources::{DESCRIPTION_MAX, Declared, Programs, Record, TITLE_MAX, Transport};
use crate::signals::Severity::{Error as Failure, Warning};
use crate::sources::{ComponentTool, Source};
use crate::{Limits, Signal};

#[derive(Default)]
pub struct Ingresses {
    pub tools: Vec<Found>,
    /// By id.
    pub endpoints: HashMap<String, Found>,
    /// By id: `visible`, `inactive`, `invalid` or `colliding`.
    pub states: BTreeMap<String, &'static str>,
    pub signals: Vec<Signal>,
}

/// A signal's code, and the cause.
type Fault = (&'static str, String);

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
            let (name, path, subject) = match is_tool {
                true => (
                    ingress_tool_name(id),
                    format!("mcp/tools/ingress/{id}"),
                    format!("ingresses/{id}/tool"),
                ),
                false => (id.clone(), format!("ingresses/{id}"), format!("ingresses/{id}/route")),
            };
            let names = Names { name: name.clone(), alias: name.clone(), path };
            let (state, found, signal) = match rivals.get(&claim(id, declared)) {
                _ if !declared.is_active => ("inactive", names.withhold(Reason::Inactive), None),
                Some(ids) => (
                    "colliding",
                    names.withhold(Reason::Colliding),
                    Some(collision(&subject, is_tool.then_some(name), ids)),
                ),
                None => match publisher.tool(id, declared, &names) {
                    Ok(tool) => (
                        "visible",
                        Found::Published(Arc::new(tool)),
                        publisher.shortfall(id, declared).or(publisher.stray(id, declared)),
                    ),
                    Err((code, cause)) => {
                        let properties = [("name", name.into()), ("cause", (*cause).into())];
                        let signal = Signal::new(
                            &subject,
                            (Failure, code),
                            "{name} is hidden: {cause}.",
                            properties,
                        );
                        ("invalid", names.withhold(Reason::Unusable(cause)), Some(signal))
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
        ingresses
    }
}

fn collision(subject: &str, tool: Option<String>, ids: &[&str]) -> Signal {
    let ids = ("ingressIds", Value::from(ids));
    match tool {
        Some(name) => {
            let template = "These ingresses would all be the tool {toolName}, so all are hidden: \
                            {ingressIds}.";
            Signal::new(
                subject,
                (Warning, "TOOL_NAME_COLLISION"),
                template,
                [("toolName", name.into()), ids],
            )
        }
        None => {
            let template =
                "These ingresses have the same method and route, so all are off: {ingressIds}.";
            Signal::new(subject, (Warning, "ROUTE_CONFLICT"), template, [ids])
        }
    }
}

impl Publisher<'_> {
    fn target(&self, declared: &Declared) -> Result<ComponentTool, Fault> {
        let id = &declared.component;
        let cause = match self.components.compiled.get(id) {
            Some(Ok(program)) if !program.is_module() => {
                return Ok(ComponentTool {
                    program: program.clone(),
                    execution: declared.spec.execution.clone(),
                });
            }
            Some(Err(diagnostics)) => {
                let first = diagnostics
                    .0
                    .iter()
                    .map(|d| format!("{}:{}:{}: {}", d.file, d.line, d.column, d.message));
                format!("its component does not compile: {}", String::from_iter(first.take(1)))
            }
            _ if self.programs.components.contains_key(id) => format!("`{id}` is not a reactor"),
            _ => format!("there is no component `{id}`"),
        };
        Err(("INVALID_COMPONENT", cause))
    }

    fn tool(&self, id: &str, declared: &Declared, names: &Names) -> Result<Tool, Fault> {
        let (target, spec) = (self.target(declared)?, &declared.spec);
        let unsupported = |cause| ("UNSUPPORTED_CONTRACT", cause);
        let mut definition = json!({ "name": names.name });
        if let Transport::Mcp { title, description, portal } = &spec.transport {
            let contract =
                target.program.contract(self.limits.contract_levels).map_err(unsupported)?;
            let component = &self.programs.components[&declared.component];
            let first = |texts: [&Option<String>; 2]| {
                texts.into_iter().flatten().find(|text| !text.trim().is_empty()).cloned()
            };
            let title = first([title, &component.display_name])
                .unwrap_or_else(|| spec.component_id.clone());
            let description = first([description, &component.description]);
            let description = description.unwrap_or_else(|| format!("Invokes the '{id}' ingress."));
            definition["title"] = format!("{title:.TITLE_MAX$}").into();
            definition["description"] = format!("{description:.DESCRIPTION_MAX$}").into();
            (definition["inputSchema"], definition["outputSchema"]) =
                (contract.input, contract.output);
            if *portal == Some(true) {
                definition["_meta"] = crate::portal::attachment();
            }
        }
        // What the tool does is its code, so the receipt's digest covers that too.
        let digest = Digest::of(
            json!([definition, spec, self.components.code(&declared.component)]).to_string(),
        );
        let definition: Definition =
            serde_json::from_value(definition).map_err(|e| unsupported(e.to_string()))?;
        let is_write = target.program.effects.can_write();
        let mut tool =
            names.publish(&definition, is_write, Source::Component(target)).map_err(unsupported)?;
        if let Transport::Http(endpoint) = &spec.transport {
            tool.requires[0] =
                (DenialReason::NotPermitted, Entry::of(&format!("{}:http", names.path)));
            tool.requires.retain(|_| !endpoint.is_public);
        }
        Ok(Tool { digest, records_result: spec.record == Some(Record::Result), ..tool })
    }

    /// A route, header or query key that feeds no parameter is probably misspelt.
    fn stray(&self, id: &str, declared: &Declared) -> Option<Signal> {
        let Transport::Http(endpoint) = &declared.spec.transport else { return None };
        let program = self.target(declared).ok()?.program;
        let name = endpoint.parameters().find(|name| !program.has_parameter(name))?;
        Some(Signal::new(
            &format!("ingresses/{id}/parameters"),
            (Warning, "UNKNOWN_PARAMETER"),
            "{ingressId} passes `{name}`, which is no parameter of its component.",
            [("ingressId", id.into()), ("name", name.into())],
        ))
    }

    fn shortfall(&self, id: &str, declared: &Declared) -> Option<Signal> {
        let lacking = Needs::of(&self.target(declared).ok()?.program)
            .lacking_in(declared.spec.execution.acl()?);
        let template = "The component of {ingressId} uses what its ACL does not allow: {entries}.";
        let properties = [("ingressId", id.into()), ("entries", json!(lacking))];
        (!lacking.is_empty()).then(|| {
            Signal::new(
                &format!("ingresses/{id}/acl"),
                (Warning, "ACL_INSUFFICIENT"),
                template,
                properties,
            )
        })
    }
}
