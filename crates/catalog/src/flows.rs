//! What a call of each tool brings in, and which tools it can send through.

use std::sync::Arc;

use connectors::{Surface, built_in};
use documents::{ConnectionSpec, UpstreamSpec};
use filtrera::{Effect, Verb};
use flow::{EVERY_TOOL, Sheet};
use model::Namespace;
use model::flow::Taint;
use serde_json::Value;

use crate::sources::{BuiltIn, BuiltInAction, Source};
use crate::{Catalog, Tool};

/// The file's, over those of its connector or of the server that it is known to be.
pub(crate) fn labels_of(spec: &ConnectionSpec, upstream: &UpstreamSpec) -> Sheet {
    let mut sheet = spec.labels.clone();
    let origin = upstream.destination.backend.url().map(|url| url.origin());
    let at_its_address = built_in().iter().find(|one| {
        one.surface == Surface::ProviderMcp
            && one.base_url.as_ref().map(|url| url.origin()) == origin
    });
    if sheet.usual.is_empty() {
        let manifests = upstream.manifest.as_deref().into_iter().chain(at_its_address);
        let labels = manifests.map(|manifest| manifest.labels()).find(|all| !all.is_empty());
        sheet.usual = labels.cloned().unwrap_or_default();
    }
    if upstream.destination.command().is_some_and(|command| command.is_offline()) {
        sheet.usual.entry(EVERY_TOOL.into()).or_default().offline = Some(true);
    }
    sheet
}

impl Catalog {
    fn untrusted_nodes(&self) -> impl Iterator<Item = &str> {
        let nodes = self.applications.graph.iter().flat_map(|graph| &graph.mapping.nodes);
        nodes.filter(|(_, node)| node.untrusted).map(|(name, _)| &**name)
    }

    pub(crate) fn has_anything_untrusted(&self) -> bool {
        let of_connections =
            self.connections.values().flat_map(|one| one.tools.iter().chain(&one.relays));
        let mut tools = of_connections.filter_map(|found| found.published());
        tools.any(|tool| tool.nature.is_untrusted) || self.untrusted_nodes().next().is_some()
    }

    /// What its caller is handed by the tool itself. The calls of a component speak for themselves.
    pub fn taints_of(&self, tool: &Tool, arguments: &Value) -> impl Iterator<Item = Taint> + use<> {
        let is_untrusted = self.can_expose
            && match &tool.source {
                Source::Component(component) => {
                    let effects = &component.program.effects;
                    effects.certain.iter().chain(&effects.possible).any(|effect| match effect {
                        Effect::Query { node } | Effect::Field { node, .. } => {
                            self.untrusted_nodes().any(|one| one == node || node == "*")
                        }
                        Effect::Registry { .. } | Effect::Act { .. } => false,
                    })
                }
                Source::BuiltIn(BuiltIn { action: BuiltInAction::QueryGraph, .. }) => {
                    self.leads_to_an_untrusted_node(&arguments.to_string())
                }
                Source::BuiltIn(BuiltIn { action: BuiltInAction::Sql, .. }) => {
                    self.names_an_untrusted_set(arguments["query"].as_str().unwrap_or_default())
                }
                _ => tool.nature.is_untrusted,
            };
        let private = tool.nature.is_private.then_some(Taint::Private);
        is_untrusted.then_some(Taint::Untrusted).into_iter().chain(private)
    }

    fn names_an_untrusted_set(&self, query: &str) -> bool {
        let nodes = self.applications.graph.iter().flat_map(|graph| graph.mapping.nodes.values());
        let query = query.to_lowercase();
        nodes.filter(|node| node.untrusted).any(|node| query.contains(&node.set().to_lowercase()))
    }

    /// A query reaches a node only by naming its set, or an edge to it.
    fn leads_to_an_untrusted_node(&self, query: &str) -> bool {
        let Some(graph) = &self.applications.graph else { return false };
        let nodes = &graph.mapping.nodes;
        let mut edges = nodes.values().flat_map(|node| &node.edges);
        edges.any(|(name, edge)| nodes[&edge.node].untrusted && query.contains(name))
            || self.names_an_untrusted_set(query)
    }

    /// The tools that its code names, if it is a component.
    pub fn callees<'a>(&'a self, tool: &'a Tool) -> impl Iterator<Item = &'a Arc<Tool>> {
        let program =
            if let Source::Component(one) = &tool.source { Some(&one.program) } else { None };
        let targets = program.into_iter().flat_map(|program| program.effects.targets(Verb::Call));
        targets.filter_map(|(id, _)| self.find(Namespace::References, id)?.published())
    }

    /// The connections with tools of which nobody has said whether to trust them, and how many.
    /// One that has not listed its tools yet goes by its own labels.
    pub fn unlabelled(&self) -> Vec<(String, Option<usize>)> {
        let unlabelled = self.connections.values().filter_map(|connection| {
            let tools = connection.tools.iter().filter_map(|found| found.published());
            let count = connection
                .listing
                .as_ref()
                .map(|_| tools.filter(|tool| !tool.nature.is_labelled).count());
            let is_unsaid = count.map_or(!connection.is_labelled(), |count| count > 0);
            is_unsaid.then(|| (connection.key().into(), count))
        });
        unlabelled.collect()
    }
}
