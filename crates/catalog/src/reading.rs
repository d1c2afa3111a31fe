//! The workspace's own parts, as a reader is shown them.

use authority::Authority;
use documents::Provenance;
use filtrera::graph::{Edge, Node};
use graph::{FieldType, Graph};
use model::{EdgeDescription, FieldDescription, Kind, NodeDescription};
use receipts::Digest;
use serde_json::{Value, json};

use crate::Catalog;

impl Catalog {
    fn ids(&self, kind: Kind) -> Box<dyn Iterator<Item = &String> + '_> {
        let programs = &self.applications.programs;
        match kind {
            Kind::App => Box::new(programs.apps.keys()),
            Kind::Component => Box::new(programs.components.keys()),
            Kind::Ingress => Box::new(programs.ingresses.keys()),
            Kind::JobDefinition => Box::new(programs.jobs.keys()),
            Kind::Quota => Box::new(programs.quotas.keys()),
            Kind::Rule => Box::new(programs.rules.keys()),
            Kind::Role => Box::new(self.roles.0.keys()),
            Kind::Registry => Box::new(self.applications.registry.values.keys()),
            _ => Box::new(std::iter::empty()),
        }
    }

    /// As a read shows it: the spec, with its id and tag, and what has become of it.
    pub fn document(&self, kind: Kind, id: &str) -> Option<Value> {
        let (programs, stored) = (&self.applications.programs, self.resource(kind, id));
        let mut document = match kind {
            Kind::App => json!(programs.apps.get(id)?.app),
            Kind::Component => json!(programs.components.get(id)?),
            Kind::Ingress => json!(programs.ingresses.get(id)?.spec),
            Kind::JobDefinition => json!(programs.jobs.get(id)?),
            Kind::Quota => json!(programs.quotas.get(id)?),
            Kind::Rule => json!(programs.rules.get(id)?),
            Kind::Role if let Some(role) = stored => role.spec.clone(),
            Kind::Role => json!({ "acl": self.roles.0.get(id)? }),
            Kind::Registry => {
                return Some(json!(self.applications.registry.values.get(id)?.shown(id)));
            }
            _ => return None,
        };
        document["eTag"] = Digest::of(document.to_string()).short(32).into();
        document["id"] = id.into();
        match kind {
            Kind::App => {
                document["active"] = programs.apps[id].is_active.into();
                document["development"] = self.resource(Kind::DevelopmentApp, id).is_some().into();
            }
            Kind::Ingress if let Ok(Some(name)) = programs.ingresses[id].spec.tool_name(id) => {
                document["tool"] =
                    json!({ "name": name, "state": self.applications.ingresses.states[id] });
            }
            _ => {}
        }
        document["source"] = json!(self.provenance(kind, id));
        Some(document)
    }

    pub fn readable_ids<'a>(
        &'a self,
        kind: Kind,
        authority: &'a Authority,
    ) -> impl Iterator<Item = &'a String> {
        self.ids(kind).filter(move |id| authority.allows(&kind.entry(id, "read")))
    }

    pub fn provenance(&self, kind: Kind, id: &str) -> Provenance {
        match self.resource(kind, id) {
            Some(stored) if stored.from_file => Provenance::File,
            Some(_) => Provenance::Api,
            None => Provenance::Other,
        }
    }

    /// The nodes that `authority` may query.
    pub fn graph_nodes(&self, authority: &Authority) -> Vec<NodeDescription> {
        let Some(graph) = &self.applications.graph else { return Vec::new() };
        graph.visible(authority).nodes.into_values().map(|node| describe(node, graph)).collect()
    }

    pub fn graph_node(&self, name: &str, authority: &Authority) -> Option<NodeDescription> {
        self.graph_nodes(authority).into_iter().find(|node| node.name == name)
    }
}

fn describe(Node { name, set, fields, edges }: Node, graph: &Graph) -> NodeDescription {
    let mut search = graph.mapping.nodes[&name].search.clone();
    search.retain(|field| fields.contains_key(field));
    let fields = fields.into_iter().map(|(name, field)| {
        let holds = FieldType { kind: field.kind, is_list: field.is_list }.to_string();
        (name, FieldDescription { holds, nullable: field.is_nullable })
    });
    let edges = edges.into_iter().map(|(name, Edge { node, cardinality, .. })| {
        (name, EdgeDescription { node, cardinality })
    });
    NodeDescription { name, set, fields: fields.collect(), edges: edges.collect(), search }
}
