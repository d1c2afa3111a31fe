//! A query against the graph's schema: the type of its rows, and the fields that it touches.

use regex::regex;
use rust_decimal::Decimal;

use super::{Checker, Context, Effect};
use crate::diagnostic::Problem;
use crate::graph::{self, Cardinality, Condition, Node, Order, QueryError, Unreadable};
use crate::resolve::{Flow, library_type};
use crate::syntax::tree::*;
use crate::types::{Kind, Type};
use crate::value::{Hole, Instant, Part, Scalar, ScalarType, Text};

/// Reads a clause, and gives what it touches.
type Reader<'a> = &'a dyn Fn(&[Part]) -> Result<Vec<Effect>, Unreadable>;

/// The node that one navigation of a query is at.
#[derive(Clone, Copy)]
struct Site<'a> {
    node: &'a Node,
    flow: Flow,
    context: &'a Context,
}

impl From<graph::Field> for Type {
    fn from(field: graph::Field) -> Self {
        let holds = if field.is_list { Self::from(field.kind).list() } else { field.kind.into() };
        if field.is_nullable { holds.or_nothing() } else { holds }
    }
}

impl Checker<'_> {
    pub(super) fn query(&mut self, root: &Navigation, flow: Flow, context: &Context) -> Type {
        let Label { text: set, span } = &root.edge;
        let graph = &self.environment.graph;
        let Some(node) = graph.by_set(set) else {
            let problem = Problem::new(*span, format!("the graph has no set `{set}`")).hint(
                "sets come from `graph:` in counterfoil.yaml; `counterfoil graph init` writes it",
            );
            return self.fail(problem.suggest(set, graph.nodes.values().map(|node| &*node.set)));
        };
        let row = self.row(root, Site { node, flow, context });
        Type::union([row.list(), library_type("QueryError")])
    }

    fn row(&mut self, navigation: &Navigation, site: Site) -> Type {
        let node = site.node;
        self.effects.note(site.flow, Effect::Query { node: node.name.clone() });
        if let Some(filter) = &navigation.filter {
            let subject = (node, &*self.environment.graph);
            let read = |parts: &[Part]| {
                let condition = Condition::sketch(parts, subject)?;
                let crossed = condition.nodes(subject).into_iter();
                let crossed = crossed.map(|node| Effect::Query { node: node.name.clone() });
                let fields = condition.fields(subject).into_iter();
                Ok(crossed.chain(fields.map(|(node, field)| field_effect(node, field))).collect())
            };
            self.clause(filter, &read, site, true);
        }
        let columns = match &navigation.summary {
            Some(columns) => self.summary(navigation, columns, site),
            None => self.selection(navigation, site),
        };
        if let Some(order_by) = &navigation.order_by {
            let is_summary = navigation.summary.is_some();
            let known = match is_summary {
                true => Vec::from_iter(columns.iter().map(|(name, _)| &**name)),
                false => node.fields.keys().map(String::as_str).collect(),
            };
            let read = |parts: &[Part]| {
                Ok(Order::read(parts, &known)?
                    .into_iter()
                    .map(|o| field_effect(node, &o.field))
                    .collect())
            };
            self.clause(order_by, &read, site, !is_summary);
        }
        Type::exact_record(columns)
    }

    fn selection(&mut self, navigation: &Navigation, site: Site) -> Vec<(Text, Type)> {
        let node = site.node;
        let mut columns = Vec::new();
        for label in &navigation.fields {
            let field = self.field(label, site);
            columns.push((label.text.clone(), field.map_or_else(Type::invalid, Type::from)));
        }
        for child in &navigation.children {
            let Label { text: name, span } = &child.edge;
            let holds = match node.edges.get(&**name) {
                _ if child.summary.is_some() => {
                    self.fail(Problem::new(*span, "only the root of a query can be summarized"))
                }
                Some(edge) => {
                    let node = &self.environment.graph.nodes[&edge.node];
                    let row = crate::deep(|| self.row(child, Site { node, ..site }));
                    match edge.cardinality {
                        Cardinality::Many => row.list(),
                        _ if edge.is_nullable || child.filter.is_some() => row.or_nothing(),
                        _ => row,
                    }
                }
                None => {
                    let problem =
                        Problem::new(*span, format!("`{}` has no edge `{name}`", node.name));
                    self.fail(problem.suggest(name, node.edges.keys().map(String::as_str)))
                }
            };
            columns.push((name.clone(), holds));
        }
        columns
    }

    fn summary(&mut self, root: &Navigation, columns: &[Column], site: Site) -> Vec<(Text, Type)> {
        let edges = root.children.iter().map(|child| &child.edge);
        if let Some(selected) = root.fields.iter().chain(edges).next() {
            let problem = Problem::new(selected.span, "a summarized query selects nothing else");
            self.fail(problem.hint("to group by a field, put it in `by { … }`"));
        }
        let is_grouped = columns.iter().any(|column| column.measure.is_group());
        let mut typed = Vec::new();
        for Column { name, field, measure } in columns {
            let holds = match field.as_ref().map(|label| (label, self.field(label, site))) {
                None => Type::number(),
                Some((_, None)) => Type::invalid(),
                Some((_, Some(field))) if let Some(of) = measure.of(field, is_grouped) => of.into(),
                Some((label, Some(field))) => {
                    let message =
                        format!("there is no {} of `{}`", measure.name(), Type::from(field));
                    self.fail(Problem::new(label.span, message))
                }
            };
            typed.push((name.text.clone(), holds));
        }
        typed
    }

    fn field(&mut self, Label { text, span }: &Label, site: Site) -> Option<graph::Field> {
        let node = site.node;
        let Some(field) = node.fields.get(&**text) else {
            let problem = Problem::new(*span, format!("`{}` has no field `{text}`", node.name));
            let problem = match node.edges.contains_key(&**text) {
                true => problem.hint(format!("it is an edge: write `navigate {text}(…)`")),
                false => problem.suggest(text, node.fields.keys().map(String::as_str)),
            };
            self.fail(problem);
            return None;
        };
        self.effects.note(site.flow, field_effect(node, text));
        Some(*field)
    }

    /// Reads a `filter` or `orderBy` as far as it is known before the run. The order of a
    /// summary names its columns, and so no fields.
    fn clause(&mut self, clause: &Clause, read: Reader, site: Site, names_fields: bool) {
        let Site { node, flow, context } = site;
        let found = self.expect(&clause.text, &Type::text(), "a clause is", context);
        let mut choices = Vec::new();
        let sketches = match (found.text_literals(), &*clause.text.kind) {
            (Some(literals), _) => {
                literals.into_iter().map(|text| vec![Part::Source(text.clone())]).collect()
            }
            (None, Form::Template(pieces)) => {
                let parts = pieces.iter().map(|piece| match piece {
                    Piece::Text(text) => Part::Source(text.clone()),
                    Piece::Hole(hole) => Part::Hole(self.sample(hole, &mut choices, context)),
                });
                vec![parts.collect()]
            }
            (None, _) => vec![vec![Part::Hole(self.sample(&clause.text, &mut choices, context))]],
        };
        for sketch in sketches {
            match read(&sketch) {
                Err(Unreadable::Refused(QueryError { code, message })) => {
                    self.fail(Problem::new(clause.text.span, format!("{message} ({code})")));
                }
                _ if !names_fields => {}
                Ok(effects) => effects.into_iter().for_each(|one| self.effects.note(flow, one)),
                Err(Unreadable::UntilRun) => self.note_mentions(clause, &choices, node, flow),
            }
        }
    }

    /// A value that stands for all that `hole` can hold. Adds its literals to `choices`.
    fn sample(&mut self, hole: &Expr, choices: &mut Vec<Text>, context: &Context) -> Hole {
        let found = self.expr(hole, context);
        let literals = found.text_literals();
        choices.extend(literals.iter().flatten().map(|&text| text.clone()));
        let is_parameter = matches!(&*hole.kind, Form::Name(_, Place::Global(index))
            if self.resolved.globals[*index].is_parameter);
        match found.widened().kind() {
            Kind::Scalar(ScalarType::Text) => {
                Hole::Unknown { is_data: is_parameter && literals.is_none() }
            }
            Kind::Scalar(ScalarType::Number) => Hole::Scalar(Decimal::ONE.into()),
            Kind::Scalar(ScalarType::Uuid) => Hole::Scalar(uuid::Uuid::nil().into()),
            Kind::Scalar(kind) => {
                let epoch = Scalar::from(Instant::from(jiff::Timestamp::UNIX_EPOCH));
                Hole::Scalar(epoch.convert(*kind).unwrap_or(epoch))
            }
            Kind::Record(_) | Kind::Map(..) => Hole::Collection("{}".into(), None),
            _ => Hole::Unknown { is_data: false },
        }
    }

    /// For a clause that is put together as the component runs: the fields that its texts mention.
    fn note_mentions(&mut self, clause: &Clause, choices: &[Text], node: &Node, flow: Flow) {
        let pattern = regex!(r#"'[^']*'|"[^"]*"|(\w+)(\s*[=!<>]|\s+(?:anyof|allof|asc|desc)\b)?"#);
        let flows = &self.resolved.flows;
        let (reaching, takes_input) = flows.texts(clause.flow);
        let others = flows.all_texts().filter(|_| takes_input);
        let texts = (choices.iter().map(|text| (text, true, true)))
            .chain(reaching.into_iter().map(|text| (text, true, false)))
            .chain(others.map(|text| (text, false, false)));
        for (text, does_reach, is_choice) in texts {
            if !self.spend(text.len() + 10, clause.text.span) {
                return;
            }
            for mention in pattern.captures_iter(text) {
                let Some(word) = mention.get(1).filter(|w| node.fields.contains_key(w.as_str()))
                else {
                    continue;
                };
                let effect = field_effect(node, word.as_str());
                if does_reach && (is_choice || mention.get(2).is_some()) {
                    self.effects.note(flow, effect);
                } else {
                    self.effects.note_possible(flow, effect);
                }
            }
        }
    }
}

fn field_effect(node: &Node, field: &str) -> Effect {
    Effect::Field { node: node.name.clone(), field: field.into() }
}
