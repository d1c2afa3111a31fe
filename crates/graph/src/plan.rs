//! A query that its reader has been found to be allowed, with each node's `rows` filter added.
//! Only a plan can be fetched.

use std::collections::HashMap;

use authority::Entry;
use filtrera::graph::{self, Column, Condition, Order, Query, QueryError};

use crate::cell::Cell;
use crate::{EdgeMapping, Graph, NodeMapping, Reader, Result};

const DEPTH_MAX: usize = 8;
const WORDS_MAX: usize = 16;

pub fn query_entry(node: &str) -> Entry {
    Entry::of(&format!("graph/{node}:query"))
}

pub fn field_entry(node: &str, field: &str) -> Entry {
    Entry::of(&format!("graph/{node}:field:{field}"))
}

pub fn all_rows_entry(node: &str) -> Entry {
    Entry::of(&format!("graph/{node}:all-rows"))
}

/// What a request can ask for that a component cannot.
#[derive(Default)]
pub struct Options {
    pub alias: Option<String>,
    /// For each parent. Without it, all rows or an error.
    pub limit: Option<usize>,
    pub after: Option<Position>,
    pub counts: bool,
    pub phrase: Option<String>,
    /// A parent is dropped unless this finds something.
    pub is_required: bool,
}

#[derive(Clone, serde::Serialize, serde::Deserialize)]
pub enum Position {
    /// The values that the last row was sorted by.
    After(Vec<Cell<'static>>),
    /// For a node with no key, whose rows may be alike.
    Offset(usize),
}

pub struct Search {
    /// In lower case.
    pub phrase: String,
    pub fields: Vec<String>,
}

pub struct Plan<'g> {
    pub name: String,
    pub graph: &'g Graph,
    pub node: &'g graph::Node,
    pub mapping: &'g NodeMapping,
    /// How it is reached from its parent, and whether that may find nothing.
    pub edge: Option<(&'g EdgeMapping, bool)>,
    pub fields: Vec<String>,
    pub filter: Condition,
    /// The `rows` that hold for this reader, of its node and of those that its filter crosses to.
    pub own_rows: HashMap<&'g str, Condition>,
    pub order: Vec<Order>,
    pub summary: Option<Vec<Column>>,
    pub search: Option<Search>,
    pub options: Options,
    pub children: Vec<Self>,
}

pub fn forbidden(message: impl Into<String>) -> QueryError {
    QueryError::new("FORBIDDEN", message)
}

impl Graph {
    fn own_rows(&self, node: &graph::Node, reader: Reader) -> Result<Option<Condition>> {
        let name = &node.name;
        let rows = self.mapping.nodes[name].rows.as_deref();
        let rows = rows.filter(|_| !reader.authority.allows(&all_rows_entry(name)));
        let read =
            |rows| Condition::parse(rows, (node, &self.schema), reader.now, Some(reader.caller));
        rows.map(read).transpose().map_err(|error| {
            forbidden(format!("`{name}` is limited to the caller's own rows, and {error}"))
        })
    }
}

impl<'g> Plan<'g> {
    /// The root has a `depth` of 1.
    pub fn of_query(query: &Query, graph: &'g Graph, reader: Reader, depth: usize) -> Result<Self> {
        let mut plan = Self::new(query, Options::default(), graph, reader, depth)?;
        for child in &query.children {
            let planned = Self::of_query(child, graph, reader, depth + 1)?;
            plan.adopt(&child.edge, child.filter != Condition::TRUE, planned);
        }
        Ok(plan)
    }

    /// All that `reader` may read of these fields.
    pub fn of_fields(
        node: &str,
        fields: Vec<String>,
        graph: &'g Graph,
        reader: Reader,
    ) -> Result<Self> {
        let (edge, node, filter) = (node.into(), node.into(), Condition::TRUE);
        let (order, summary, children) = Default::default();
        let query = Query { edge, node, fields, filter, order, summary, children };
        Self::of_query(&query, graph, reader, 1)
    }

    /// Plans `query` without its children.
    pub fn new(
        query: &Query,
        options: Options,
        graph: &'g Graph,
        reader: Reader,
        depth: usize,
    ) -> Result<Self> {
        if depth > DEPTH_MAX {
            let message = format!("navigations nest at most {DEPTH_MAX} deep");
            return Err(QueryError::new("TOO_DEEP", message));
        }
        let (node, mapping) = (&graph.schema.nodes[&query.node], &graph.mapping.nodes[&query.node]);
        let sorted =
            query.order.iter().map(|order| &*order.field).filter(|_| query.summary.is_none());
        let summed = query.summary.iter().flatten().filter_map(|column| column.field.as_deref());
        let selected = query.fields.iter().map(String::as_str);
        let subject = (node, &*graph.schema);
        let touched = selected.chain(sorted).chain(summed).map(|field| (node, field));
        let touched = touched.chain(query.filter.fields(subject));
        let nodes = [vec![node], query.filter.nodes(subject)].concat();
        let mut needed = Vec::from_iter(nodes.iter().map(|node| query_entry(&node.name)));
        needed.extend(touched.map(|(node, field)| field_entry(&node.name, field)));
        if let Some(entry) = reader.authority.lacks(&needed) {
            return Err(forbidden(format!("this needs the permission `{entry}`")));
        }

        let mut own_rows = HashMap::new();
        for node in nodes {
            let node = &graph.schema.nodes[&node.name];
            own_rows.extend(graph.own_rows(node, reader)?.map(|rows| (&*node.name, rows)));
        }
        let phrase = options.phrase.as_deref().map(str::trim).filter(|phrase| !phrase.is_empty());
        let search =
            phrase.map(|phrase| Search::new(phrase, query, mapping, reader)).transpose()?;
        Ok(Self {
            name: options.alias.clone().unwrap_or_else(|| query.edge.clone()),
            edge: None,
            fields: query.fields.clone(),
            filter: query.filter.clone(),
            own_rows,
            graph,
            order: query.order.clone(),
            summary: query.summary.clone(),
            children: Vec::new(),
            node,
            mapping,
            search,
            options,
        })
    }

    pub fn adopt(&mut self, edge: &str, is_filtered: bool, mut child: Self) {
        child.edge =
            Some((&self.mapping.edges[edge], is_filtered || self.node.edges[edge].is_nullable));
        self.children.push(child);
    }

    pub fn is_single(&self) -> bool {
        self.edge.is_some_and(|(edge, _)| edge.cardinality == graph::Cardinality::Single)
    }
}

impl Search {
    fn new(phrase: &str, query: &Query, mapping: &NodeMapping, reader: Reader) -> Result<Self> {
        if phrase.split_whitespace().count() > WORDS_MAX {
            let message = format!("a phrase has at most {WORDS_MAX} words");
            return Err(QueryError::new("INVALID", message));
        }
        let is_permitted =
            |field: &&String| reader.authority.allows(&field_entry(&query.node, field));
        let fields = Vec::from_iter(mapping.search.iter().filter(is_permitted).cloned());
        if fields.is_empty() {
            return Err(forbidden(format!("`{}` has no field that you may search", query.node)));
        }
        Ok(Self { phrase: phrase.to_ascii_lowercase(), fields })
    }
}
