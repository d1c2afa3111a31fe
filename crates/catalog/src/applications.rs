//! The part of a catalog that runs here: the graph, the registry, components and ingresses.

use std::sync::Arc;

use documents::{Programs, View};
use graph::Graph;
use indexmap::IndexMap;
use model::{Error, Kind, Resource, Signal};

use super::components::Components;
use super::ingresses::Ingresses;
use super::registry::Registry;
use super::{Basis, Connections};
use crate::views::views;

pub struct Applications {
    pub programs: Programs,
    pub graph: Option<Arc<Graph>>,
    pub registry: Registry,
    pub components: Components,
    pub ingresses: Ingresses,
    /// The Portal's, by path.
    pub views: IndexMap<String, View>,
    /// Apart from those of the ingresses.
    pub signals: Vec<Signal>,
    built_from: Vec<Resource>,
}

impl Applications {
    pub fn build(
        resources: &[Resource],
        connections: &Connections,
        earlier: Option<&Arc<Self>>,
        basis: Basis,
    ) -> Result<Arc<Self>, Error> {
        let Basis { vault, limits, .. } = basis;
        let others = [Kind::Connection, Kind::Flow, Kind::Link, Kind::Role].map(Kind::path);
        let relevant = || resources.iter().filter(|resource| !others.contains(&&*resource.kind));
        if let Some(same) = earlier.filter(|earlier| {
            earlier.built_from.iter().eq(relevant()) && earlier.components.still_fit(connections)
        }) {
            return Ok(same.clone());
        }
        let graph = match (Kind::Graph.among(resources).next(), earlier) {
            (None, _) => None,
            (Some(stored), Some(earlier)) if earlier.built_from.contains(stored) => {
                earlier.graph.clone()
            }
            (Some(stored), _) => {
                let graph = Graph::new(stored.spec()?, &stored.secret(vault)?);
                Some(Arc::new(graph.map_err(Error::Invalid)?))
            }
        };
        let programs = Programs::among(resources)?;
        let schema = graph.as_ref().map(|graph| graph.schema.clone()).unwrap_or_default();
        let known = earlier.map(|earlier| &earlier.components);
        let components = Components::compile(&programs, schema, connections, known, basis);
        let (views, signals) = views(&programs, graph.as_deref());
        Ok(Arc::new(Self {
            views,
            signals,
            registry: Registry::new(&programs, resources, vault)?,
            ingresses: Ingresses::publish(&programs, &components, limits),
            built_from: relevant().cloned().collect(),
            programs,
            graph,
            components,
        }))
    }
}
