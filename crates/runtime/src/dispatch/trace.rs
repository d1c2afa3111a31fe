//! A call's span, where traces are exported. It names the call, and holds no arguments.

use std::collections::HashMap;

use opentelemetry::global::{BoxedTracer, get_text_map_propagator};
use opentelemetry::trace::{SpanKind, Status, TraceContextExt as _, Tracer as _};
use opentelemetry::{Context, KeyValue};
use receipts::{Outcome, Subject};

const PARENT: &str = "traceparent";

pub struct Trace {
    context: Context,
    /// What the upstream is sent.
    pub traceparent: Option<String>,
}

impl Trace {
    pub fn begin(tracer: &BoxedTracer, parent: Option<&String>, subject: &Subject) -> Box<Self> {
        let mut carrier =
            HashMap::<_, _>::from_iter(parent.map(|id| (PARENT.to_owned(), id.clone())));
        let outer = get_text_map_propagator(|propagator| propagator.extract(&carrier));
        let span = tracer
            .span_builder(format!("tools/call {}", subject.tool))
            .with_kind(SpanKind::Server)
            .with_attributes([
                KeyValue::new("gen_ai.tool.name", subject.tool.clone()),
                KeyValue::new("counterfoil.call", subject.call.to_string()),
                KeyValue::new("enduser.id", subject.actor.principal.clone()),
            ]);
        let context = outer.with_span(span.start_with_context(tracer, &outer));
        get_text_map_propagator(|propagator| propagator.inject_context(&context, &mut carrier));
        Box::new(Self { context, traceparent: carrier.remove(PARENT) })
    }

    pub fn end(&self, outcome: Outcome) {
        let span = self.context.span();
        if outcome != Outcome::Ok {
            span.set_status(Status::error(outcome.name()));
        }
        span.end();
    }
}
