//! Asking the host for rows and for registry values.

use super::{Evaluated, Fault, FaultCode, Locals, Run};
use crate::graph::{self, Condition, Node, Order, Query, QueryError};
use crate::syntax::tree::{Clause, Navigation};
use crate::value::{Part, Reading, Value};

/// A query that cannot be built is a value for the component to match, like one that fails.
#[derive(derive_more::From)]
enum Unbuilt {
    #[from]
    Fault(Fault),
    #[from(graph::Unreadable)]
    Error(QueryError),
}

impl Run<'_> {
    pub(super) fn query(&self, root: &Navigation, locals: &Locals) -> Evaluated<Value> {
        let node = self.program.graph.by_set(&root.edge.text).expect("the checker found the set");
        let rows = match self.build(root, node, locals) {
            Err(Unbuilt::Fault(fault)) => return Err(fault),
            Err(Unbuilt::Error(error)) => Err(error),
            Ok(query) => {
                self.note_host_call()?;
                let held = self.held();
                self.host.query(&query, &|bytes| self.make_room_in_all(held + bytes).is_ok())
            }
        };
        self.make_room(0)?;
        Ok(rows.unwrap_or_else(|QueryError { code, message }| {
            let error = Value::record([("code", code.into()), ("message", message.into())]);
            self.failed_queries.borrow_mut().push(error.clone());
            error
        }))
    }

    /// A `QueryError` that was passed on into the result as it is, in place of rows.
    pub fn failed_query_in(&self, json: &str) -> Option<Value> {
        let is_in = |error: &Value| error.to_json(self).is_ok_and(|error| json.contains(&error));
        self.failed_queries.take().into_iter().find(is_in)
    }

    fn build(
        &self,
        navigation: &Navigation,
        node: &Node,
        locals: &Locals,
    ) -> Result<Query, Unbuilt> {
        let parts = |clause: &Option<Clause>| -> Evaluated<Option<Part>> {
            let Some(clause) = clause else { return Ok(None) };
            let text = self.eval(&clause.text, locals)?;
            self.spend(text.as_text()?.len())?;
            Ok(Some(text.as_text()?.as_operand()))
        };
        let subject = (node, &*self.program.graph);
        let (now, caller) = (self.host.now(), Some(self.host.caller()));
        let filter = Condition::read(parts(&navigation.filter)?.as_slice(), subject, now, caller)?;
        let summary = navigation.summary.as_ref().map(|columns| {
            Vec::from_iter(columns.iter().map(|column| graph::Column {
                name: column.name.text.to_string(),
                field: column.field.as_ref().map(|field| field.text.to_string()),
                measure: column.measure,
            }))
        });
        let sortable = match &summary {
            Some(columns) => Vec::from_iter(columns.iter().map(|column| &*column.name)),
            None => node.fields.keys().map(String::as_str).collect(),
        };
        let order = Order::read(parts(&navigation.order_by)?.as_slice(), &sortable)?;
        let children = navigation.children.iter().map(|child| {
            let target = &self.program.graph.nodes[&node.edges[&*child.edge.text].node];
            crate::deep(|| self.build(child, target, locals))
        });
        Ok(Query {
            edge: navigation.edge.text.to_string(),
            node: node.name.clone(),
            fields: navigation.fields.iter().map(|field| field.text.to_string()).collect(),
            children: children.collect::<Result<_, _>>()?,
            filter,
            order,
            summary,
        })
    }

    pub(super) fn registry(&self, key: &str) -> Evaluated<Value> {
        self.spend(100 + key.len())?;
        let Some(json) = self.host.registry(key.trim_start_matches('/'))? else {
            return Ok(Value::NOTHING);
        };
        self.allocate(json.len())?;
        Value::from_json(&json, Reading::Rounding, self).map_err(|cause| {
            Fault::new(FaultCode::BadArgument, format!("the value cannot be read: {cause}"))
        })
    }
}
