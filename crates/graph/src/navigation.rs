//! Queries that come as JSON from outside, a page at a time.

use std::collections::HashSet;

use authority::Authority;
use filtrera::did_you_mean;
use filtrera::graph::{Comparison, Condition, Node, Order, Query, QueryError, Schema};
use indexmap::IndexSet;
use serde::{Deserialize, Serialize};
use serde_json::json;
use vault::Vault;

use crate::fetch::Fetcher;
use crate::plan::{Options, Plan, field_entry, forbidden, query_entry};
use crate::rows::JsonWriter;
use crate::{Fits, Graph, LiveGraph, Reader, Result};

const LIMIT_DEFAULT: usize = 100;
const NAVIGATIONS_MAX: usize = 100;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Navigation {
    pub edge: String,
    pub alias: Option<String>,
    #[serde(default)]
    pub node: Selected,
    pub filter: Option<String>,
    /// Fields, and the text of the value that each must have.
    #[serde(skip)]
    pub equal: Vec<(String, String)>,
    pub order_by: Option<String>,
    pub limit: Option<usize>,
    pub after: Option<String>,
    #[serde(default)]
    pub count: bool,
    pub phrase: Option<String>,
    #[serde(default)]
    pub require: bool,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Selected {
    pub fields: Vec<String>,
    pub navigate: Vec<Navigation>,
}

/// The bounds on one answer, and what seals its cursors.
#[derive(Clone, Copy)]
pub struct Page<'a> {
    pub limit_max: usize,
    pub bytes_max: usize,
    pub fits: Fits<'a>,
    pub vault: &'a Vault,
}

struct Planner<'g, 'r> {
    graph: &'g Graph,
    /// Names are looked up here, so a forbidden one gives the very error that an unknown one does.
    visible: Schema,
    reader: Reader<'r>,
    page: Page<'r>,
    navigations: usize,
}

fn invalid(message: impl Into<String>) -> QueryError {
    QueryError::new("INVALID", message)
}

pub(crate) fn unknown<'a>(
    kind: &str,
    name: &str,
    known: impl Iterator<Item = &'a String> + Clone,
) -> QueryError {
    let listed = || match &*Vec::from_iter(known.clone().take(50).map(String::as_str)) {
        [] => "there is none".into(),
        names => format!("there are: {}", names.join(", ")),
    };
    let hint = did_you_mean(name, known.clone().map(String::as_str)).unwrap_or_else(listed);
    forbidden(format!("there is no {kind} `{name:.128}` that you may read; {hint}"))
}

impl Navigation {
    /// What a cursor is good for: the same rows in the same order.
    fn sequence(&self) -> String {
        let required = self.node.navigate.iter().filter(|child| child.require).map(Self::sequence);
        let Self { edge, filter, equal, order_by, phrase, .. } = self;
        json!(["cursor", edge, filter, equal, order_by, phrase, Vec::from_iter(required)])
            .to_string()
    }
}

impl<'g> Planner<'g, '_> {
    fn plan(
        &mut self,
        navigation: &Navigation,
        parent: Option<&Node>,
        depth: usize,
    ) -> Result<Plan<'g>> {
        let Navigation { edge, node: selected, filter, order_by, limit, after, .. } = navigation;
        let nodes = &self.visible.nodes;
        let node = match parent {
            None if let Some(node) = self.visible.by_set(edge) => node,
            None => return Err(unknown("set", edge, nodes.values().map(|node| &node.set))),
            Some(parent) if let Some(found) = parent.edges.get(edge) => &nodes[&found.node],
            Some(parent) => return Err(unknown("edge", edge, parent.edges.keys())),
        };
        let (node, limit_max) = (node.clone(), self.page.limit_max);
        self.navigations += 1;
        if self.navigations > NAVIGATIONS_MAX || limit.is_some_and(|limit| limit > limit_max) {
            return Err(invalid(format!(
                "a request has at most {NAVIGATIONS_MAX} navigations, each with a `limit` of at \
                 most {limit_max}"
            )));
        }
        if let Some(field) = selected.fields.iter().find(|field| !node.fields.contains_key(*field))
        {
            return Err(unknown("field", field, node.fields.keys()));
        }
        let hidden = |error: QueryError| {
            if error.code == "UNKNOWN_FIELD" { forbidden(error.message) } else { error }
        };
        let Reader { now, caller, .. } = self.reader;
        let sortable = Vec::from_iter(
            node.fields.iter().filter(|(_, field)| !field.is_list).map(|(name, _)| &**name),
        );
        let subject = (&node, &self.visible);
        let written =
            Condition::parse(filter.as_deref().unwrap_or_default(), subject, now, Some(caller));
        let mut filter = written.map_err(hidden)?;
        for (name, text) in &navigation.equal {
            let field = node.fields.get(name).filter(|field| !field.is_list);
            let kind = field.ok_or_else(|| unknown("field", name, node.fields.keys()))?.kind;
            let misfit = || invalid(format!("`{name}` takes a {}", kind.name()));
            let value = kind.parse(text).ok_or_else(misfit)?;
            let test = Condition::Compare(name.clone(), Comparison::Equal, value);
            filter = Condition::All(vec![filter, test]);
        }
        let query = Query {
            edge: edge.clone(),
            node: node.name.clone(),
            fields: IndexSet::<_>::from_iter(&selected.fields).into_iter().cloned().collect(),
            filter,
            order: Order::parse(order_by.as_deref().unwrap_or_default(), &sortable)
                .map_err(hidden)?,
            summary: None,
            children: Vec::new(),
        };
        let after = after.as_ref().map(|cursor| {
            let position = self.page.vault.open(&navigation.sequence(), cursor).ok();
            let position = position.filter(|_| parent.is_none());
            position.ok_or_else(|| invalid("`after` is not a `lastCursor` of this query"))
        });
        let options = Options {
            alias: navigation.alias.clone(),
            limit: Some(limit.unwrap_or(LIMIT_DEFAULT)),
            after: after.transpose()?,
            counts: navigation.count,
            phrase: navigation.phrase.clone(),
            is_required: navigation.require,
        };
        let mut plan = Plan::new(&query, options, self.graph, self.reader, depth)?;
        for child in &selected.navigate {
            plan.adopt(&child.edge, true, self.plan(child, Some(&node), depth + 1)?);
        }
        distinct(plan.fields.iter().chain(plan.children.iter().map(|child| &child.name)))?;
        Ok(plan)
    }
}

fn distinct<'a>(mut names: impl Iterator<Item = &'a String>) -> Result<()> {
    let mut seen = HashSet::new();
    let twice = names.find(|name| !seen.insert(*name));
    twice.map_or(Ok(()), |name| {
        Err(invalid(format!("`{name:.128}` would be in the result twice; give one an `alias`")))
    })
}

impl Graph {
    /// The nodes, fields and edges that `authority` may read.
    pub fn visible(&self, authority: &Authority) -> Schema {
        let mut schema = Schema::clone(&self.schema);
        schema.nodes.retain(|name, _| authority.allows(&query_entry(name)));
        for (name, node) in &mut schema.nodes {
            node.fields.retain(|field, _| authority.allows(&field_entry(name, field)));
            node.edges.retain(|_, edge| authority.allows(&query_entry(&edge.node)));
        }
        schema
    }
}

impl LiveGraph {
    /// Answers with a JSON object that has a member for each navigation.
    pub fn navigate(
        &self,
        navigations: &[Navigation],
        reader: Reader,
        page: Page,
    ) -> Result<String> {
        let visible = self.graph.visible(reader.authority);
        let mut planner = Planner { graph: &self.graph, visible, reader, page, navigations: 0 };
        let plans = navigations.iter().map(|navigation| planner.plan(navigation, None, 1));
        let plans = plans.collect::<Result<Vec<_>>>()?;
        distinct(plans.iter().map(|plan| &plan.name))?;
        let levels = self.database.read(reader.party, reader.stop, |connection| {
            let mut fetcher = Fetcher::new(connection, self.database.limits.rows, page.fits);
            plans.iter().map(|plan| fetcher.root(plan)).collect::<Result<Vec<_>>>()
        })?;

        let mut writer = JsonWriter { json: b"{".into(), bytes_max: page.bytes_max };
        for ((plan, level), navigation) in plans.iter().zip(&levels).zip(navigations) {
            writer.key(&plan.name);
            writer.group(plan, level, Some(0))?;
            let seal = |position| page.vault.seal(&navigation.sequence(), position);
            let cursor = level.position.as_ref().map(seal);
            writer.key("lastCursor");
            writer.raw(&format!("{}}}", json!(cursor)));
        }
        writer.raw("}");
        Ok(String::from_utf8(writer.json).expect("JSON is written from text"))
    }
}
