//! The Portal: lists and single rows of the graph, at the paths that apps declare.
//!
//! A view grants nothing. It is read like any other query, with the authority of whoever looks.

use documents::View;
use filtrera::ScalarType;
use filtrera::graph::{Cardinality, Node, Schema};
use graph::{Graph, Navigation, Selected};
use mcp::Members;
use model::Error;
use runtime::Session;
use serde_json::value::RawValue;
use url::form_urlencoded::Serializer;

use crate::data::navigate;

pub const PAGE_ROWS: usize = 25;
/// Parameters of a view itself. Any other names a field, and the value that it must have.
const OWN_PARAMETERS: [&str; 5] = ["phrase", "orderBy", "after", "_page", "_edge"];

pub struct PortalPage {
    pub title: String,
    /// Parameters that name no field which this person may read.
    pub ignored: Vec<String>,
    /// The fields that a list is narrowed by, each with its value.
    pub narrowed: Vec<(String, String)>,
    pub content: PortalContent,
}

pub enum PortalContent {
    List {
        table: PortalTable,
        order_by: Option<String>,
        is_searchable: bool,
        next: Option<String>,
    },
    /// The query names one row by its key.
    Detail {
        fields: Vec<(PortalColumn, String)>,
        related: Vec<Related>,
    },
}

pub struct PortalColumn {
    pub name: String,
    /// Text for a key, a reference or a list, which is shown as it is.
    pub kind: ScalarType,
    pub is_sortable: bool,
}

pub struct PortalTable {
    pub columns: Vec<PortalColumn>,
    pub rows: Vec<PortalRow>,
    pub total: u64,
}

pub struct PortalRow {
    pub cells: Vec<String>,
    /// The path and query of its own page.
    pub link: Option<String>,
}

pub struct Related {
    pub edge: String,
    pub table: PortalTable,
    /// Whether `_edge` can list the rest of it.
    pub can_be_listed: bool,
}

/// A name such as `orderTotal` or `order_total`, as words.
pub fn title(name: &str) -> String {
    cruet::to_sentence_case(name)
}

fn cell(value: Option<&RawValue>) -> String {
    let json = value.map(RawValue::get).filter(|json| *json != "null").unwrap_or_default();
    serde_json::from_str(json).unwrap_or_else(|_| json.into())
}

/// The graph as one person may see it.
struct Sight<'a> {
    session: &'a Session,
    graph: &'a Graph,
    visible: Schema,
}

impl Sight<'_> {
    fn views(&self) -> impl Iterator<Item = &View> {
        let all = self.session.snapshot.catalog.applications.views.values();
        all.filter(|view| {
            self.visible.nodes.get(&view.node).is_some_and(|node| !node.fields.is_empty())
        })
    }

    /// Empty unless all of it can be read.
    fn key(&self, node: &Node) -> &[String] {
        let key = &self.graph.mapping.nodes[&node.name].key;
        if key.iter().all(|name| node.fields.contains_key(name)) { key } else { &[] }
    }

    fn columns(&self, node: &Node, view: Option<&View>) -> Vec<String> {
        let mut chosen = view.map(|view| view.fields.clone()).unwrap_or_default();
        chosen.retain(|name| node.fields.contains_key(name));
        if chosen.is_empty() { node.fields.keys().cloned().collect() } else { chosen }
    }

    fn listing(&self, edge: &str, node: &Node, view: Option<&View>) -> Navigation {
        let fields = [&self.columns(node, view), self.key(node)].concat();
        // An order by a field that this person cannot read would fail the whole page.
        let is_readable = |order: &String| {
            let mut names = order.split(',').filter_map(|term| term.split_whitespace().next());
            names.all(|name| node.fields.contains_key(name))
        };
        Navigation {
            edge: edge.into(),
            node: Selected { fields, navigate: Vec::new() },
            order_by: view.and_then(|view| view.order_by.clone()).filter(is_readable),
            limit: Some(PAGE_ROWS),
            count: true,
            ..Navigation::default()
        }
    }

    /// The view that rows of `node` are linked to, which had best leave none of them out.
    fn home(&self, node: &str) -> Option<&View> {
        self.views().filter(|view| view.node == node).min_by_key(|view| view.filter.is_some())
    }

    fn table(&self, node: &Node, view: Option<&View>, rows: &[Members], total: u64) -> PortalTable {
        let (columns, key) = (self.columns(node, view), self.key(node));
        let row = |row: &Members| PortalRow {
            cells: columns.iter().map(|name| cell(row.raw(name))).collect(),
            link: view.filter(|_| !key.is_empty()).map(|view| {
                let pairs = key.iter().map(|name| (name, cell(row.raw(name))));
                let query = Serializer::new(String::new()).extend_pairs(pairs).finish();
                format!("{}?{query}", view.path)
            }),
        };
        let rows = rows.iter().map(row).collect();
        let columns = columns.iter().map(|name| self.column(node, name)).collect();
        PortalTable { columns, rows, total }
    }

    fn column(&self, node: &Node, name: &str) -> PortalColumn {
        let (field, mapping) = (&node.fields[name], &self.graph.mapping.nodes[&node.name]);
        let is_reference = mapping.edges.values().any(|edge| edge.from == mapping.column(name));
        let is_id = is_reference || mapping.key.iter().any(|key| key == name);
        let is_plain = field.is_list || is_id && field.kind == ScalarType::Number;
        let kind = if is_plain { ScalarType::Text } else { field.kind };
        PortalColumn { name: name.into(), kind, is_sortable: !field.is_list }
    }

    /// The fields that `edge` joins, here and at its end, if both can be read.
    fn joint(&self, node: &Node, edge: &str) -> Option<(&Node, [String; 2])> {
        let nodes = &self.graph.mapping.nodes;
        let (target, mapped) =
            (&self.visible.nodes[&node.edges.get(edge)?.node], &nodes[&node.name].edges[edge]);
        let field_of = |node: &Node, column: &str| {
            node.fields.keys().find(|name| nodes[&node.name].column(name) == column).cloned()
        };
        Some((target, [field_of(node, &mapped.from)?, field_of(target, &mapped.to)?]))
    }

    /// One page of `navigation`, as `asked` searches, sorts and continues it.
    async fn list(
        &self,
        node: &Node,
        view: Option<&View>,
        navigation: Navigation,
        asked: &Asked<'_>,
    ) -> Result<PortalContent, Error> {
        let order_by = asked.get("orderBy").or(navigation.order_by.clone());
        let navigation = Navigation {
            phrase: asked.get("phrase"),
            order_by: order_by.clone(),
            after: asked.get("after"),
            ..navigation
        };
        let answer = navigate(self.session, vec![navigation]).await?;
        let group = group_of(&answer, node);
        let ((rows, total), search) =
            (rows_of(&group), &self.graph.mapping.nodes[&node.name].search);
        Ok(PortalContent::List {
            table: self.table(node, view, &rows, total),
            order_by,
            is_searchable: search.iter().any(|name| node.fields.contains_key(name)),
            next: group.get("lastCursor").filter(|_| group.get("hasMore") == Some(true)),
        })
    }

    /// The row that `navigation` finds, or all that one of its edges leads to.
    async fn row(
        &self,
        node: &Node,
        navigation: Navigation,
        asked: &Asked<'_>,
    ) -> Result<PortalContent, Error> {
        let answer =
            navigate(self.session, vec![Navigation { node: self.whole(node), ..navigation }])
                .await?;
        let missing =
            || Error::NotFound(format!("there is no such {} that you may read", node.name));
        let row = rows_of(&group_of(&answer, node)).0.into_iter().next().ok_or_else(missing)?;
        let Some(edge) = asked.get("_edge") else { return Ok(self.detail(node, &row)) };
        let unknown = || Error::NotFound("there is no such edge that you may follow".into());
        let (target, [from, to]) = self.joint(node, &edge).ok_or_else(unknown)?;
        let view = self.home(&target.name);
        let equal = vec![(to, cell(row.raw(&from)))];
        self.list(
            target,
            view,
            Navigation { equal, ..self.listing(&target.set, target, view) },
            asked,
        )
        .await
    }

    fn whole(&self, node: &Node) -> Selected {
        let edges = node.edges.iter().map(|(name, edge)| {
            self.listing(name, &self.visible.nodes[&edge.node], self.home(&edge.node))
        });
        Selected { fields: node.fields.keys().cloned().collect(), navigate: edges.collect() }
    }

    fn detail(&self, node: &Node, row: &Members) -> PortalContent {
        let related = node.edges.iter().map(|(name, edge)| {
            let found = row.get::<Members>(name);
            let (rows, total) = match found {
                Some(group) if edge.cardinality == Cardinality::Many => rows_of(&group),
                one => (Vec::from_iter(one), 0),
            };
            let (target, total) = (&self.visible.nodes[&edge.node], total.max(rows.len() as u64));
            let table = self.table(target, self.home(&edge.node), &rows, total);
            Related { edge: name.clone(), table, can_be_listed: self.joint(node, name).is_some() }
        });
        let fields = node.fields.keys().map(|name| (self.column(node, name), cell(row.raw(name))));
        PortalContent::Detail { fields: fields.collect(), related: related.collect() }
    }
}

/// The parameters that have a value.
struct Asked<'a>(Vec<&'a (String, String)>);

impl Asked<'_> {
    fn get(&self, name: &str) -> Option<String> {
        self.0.iter().rfind(|(key, _)| key == name).map(|(_, value)| value.clone())
    }
}

fn group_of<'a>(answer: &'a str, node: &Node) -> Members<'a> {
    Members::of(answer).and_then(|all| all.get(&node.set)).unwrap_or_default()
}

fn rows_of<'a>(group: &Members<'a>) -> (Vec<Members<'a>>, u64) {
    (group.get("nodes").unwrap_or_default(), group.get("totalCount").unwrap_or_default())
}

fn label(view: &View) -> String {
    let name = view.path.rsplit('/').next().unwrap_or_default();
    view.title.clone().unwrap_or_else(|| title(name))
}

fn sight(session: &Session) -> Option<Sight<'_>> {
    let graph = session.snapshot.catalog.applications.graph.as_deref()?;
    Some(Sight { session, graph, visible: graph.visible(&session.identity.authority) })
}

/// The path and title of each view whose node this caller may read.
pub fn views(session: &Session) -> Vec<(String, String)> {
    let sight = sight(session);
    sight.iter().flat_map(Sight::views).map(|view| (view.path.clone(), label(view))).collect()
}

pub async fn view(
    session: &Session,
    path: &str,
    query: &[(String, String)],
) -> Result<PortalPage, Error> {
    let unknown = || Error::NotFound("there is no such view that you may read".into());
    let sight = sight(session).ok_or_else(unknown)?;
    let view = sight.views().find(|view| view.path == path).ok_or_else(unknown)?;
    let node = &sight.visible.nodes[&view.node];
    let asked = Asked(query.iter().filter(|(_, value)| !value.is_empty()).collect());
    let others = asked.0.iter().copied().filter(|(name, _)| !OWN_PARAMETERS.contains(&&**name));
    let (equal, ignored): (Vec<_>, Vec<_>) =
        others.cloned().partition(|(name, _)| node.fields.contains_key(name));
    let navigation = Navigation {
        filter: view.filter.clone(),
        equal: equal.clone(),
        ..sight.listing(&node.set, node, Some(view))
    };
    let key = sight.key(node);
    let content = match !key.is_empty() && key.iter().all(|name| asked.get(name).is_some()) {
        true => sight.row(node, navigation, &asked).await?,
        false => sight.list(node, Some(view), navigation, &asked).await?,
    };
    let ignored = ignored.into_iter().map(|(name, _)| name).collect();
    let is_list = matches!(content, PortalContent::List { .. });
    let narrowed = if is_list { equal } else { Vec::new() };
    Ok(PortalPage { title: label(view), ignored, narrowed, content })
}
