//! The Portal: lists and single rows of the graph, at the paths that apps declare.
//!
//! A view grants nothing. It is read like any other query, with the authority of whoever looks.

use documents::View;
use filtrera::graph::{Cardinality, Node, Schema};
use graph::{Graph, Navigation, Selected};
use mcp::Members;
use model::Error;
use runtime::Session;
use serde_json::value::RawValue;
use url::form_urlencoded::Serializer;

use crate::data::navigate;

const PAGE_ROWS: usize = 25;
/// Parameters of a view itself. Any other names a field, and the value that it must have.
const OWN_PARAMETERS: [&str; 3] = ["phrase", "orderBy", "after"];

pub struct PortalPage {
    pub title: String,
    pub is_searchable: bool,
    pub content: PortalContent,
}

pub enum PortalContent {
    List {
        table: PortalTable,
        next: Option<String>,
    },
    /// The query names one row by its key.
    Detail {
        fields: Vec<(String, String)>,
        related: Vec<Related>,
    },
}

pub struct PortalTable {
    /// Each field, and whether it holds numbers.
    pub columns: Vec<(String, bool)>,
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
        let is_number = |name: &String| node.fields[name].kind == filtrera::ScalarType::Number;
        let columns = columns.iter().map(|name| (name.clone(), is_number(name))).collect();
        PortalTable { columns, rows, total }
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
            Related { edge: name.clone(), table }
        });
        let fields = node.fields.keys().map(|name| (name.clone(), cell(row.raw(name))));
        PortalContent::Detail { fields: fields.collect(), related: related.collect() }
    }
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
    let filled = || query.iter().filter(|(_, value)| !value.is_empty());
    let given = |name: &str| filled().rfind(|(key, _)| key == name).map(|(_, value)| value.clone());
    let is_detail =
        !sight.key(node).is_empty() && sight.key(node).iter().all(|name| given(name).is_some());
    let listing = sight.listing(&node.set, node, Some(view));
    let navigation = Navigation {
        filter: view.filter.clone(),
        equal: filled().filter(|(name, _)| !OWN_PARAMETERS.contains(&&**name)).cloned().collect(),
        phrase: given("phrase"),
        // A search has an order of its own.
        order_by: given("orderBy")
            .or(listing.order_by.clone())
            .filter(|_| given("phrase").is_none()),
        after: given("after"),
        node: if is_detail { sight.whole(node) } else { listing.node.clone() },
        ..listing
    };
    let answer = navigate(session, vec![navigation]).await?;
    let group: Members =
        Members::of(&answer).and_then(|all| all.get(&node.set)).unwrap_or_default();
    let content = match rows_of(&group) {
        (rows, _) if is_detail => {
            let missing =
                || Error::NotFound(format!("there is no such {} that you may read", node.name));
            sight.detail(node, rows.first().ok_or_else(missing)?)
        }
        (rows, total) => PortalContent::List {
            table: sight.table(node, Some(view), &rows, total),
            next: group.get("lastCursor").filter(|_| group.get("hasMore") == Some(true)),
        },
    };
    let search = &sight.graph.mapping.nodes[&node.name].search;
    let is_searchable = search.iter().any(|name| node.fields.contains_key(name));
    Ok(PortalPage { title: label(view), is_searchable, content })
}
