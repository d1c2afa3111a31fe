//! Queries as the host receives them.

use std::cell::RefCell;
use std::sync::Arc;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::json;

use super::*;
use crate::graph::{Condition, Edge, Field, Node, Query, QueryError, Schema};
use crate::{Caller, Effect, Fault, Host, ScalarType, Value};

fn compile(source: &str) -> Result<Program, Diagnostics> {
    use ScalarType::*;
    let field =
        |(name, kind): (&str, _)| (name.into(), Field { kind, is_list: false, is_nullable: false });
    let fields =
        [("name", Text), ("region", Text), ("total", Number), ("at", Instant), ("paid", Boolean)];
    let cardinality = crate::graph::Cardinality::Many;
    let edges = [("lines".into(), Edge { node: "line".into(), cardinality, is_nullable: false })];
    let order = Node {
        name: "order".into(),
        set: "orders".into(),
        fields: fields.map(field).into(),
        edges: edges.into(),
    };
    let line = Node { name: "line".into(), set: "lines".into(), ..order.clone() };
    let graph =
        Arc::new(Schema { nodes: [order, line].map(|node| (node.name.clone(), node)).into() });
    Program::compile(
        Source::new("test.hrc", source),
        &Environment { graph, ..Environment::default() },
    )
}

/// Notes each query, and answers it with no rows.
#[derive(Default)]
struct Spy(RefCell<Vec<Query>>, Isolated);

impl Host for Spy {
    fn now(&self) -> jiff::Timestamp {
        self.1.now()
    }

    fn new_id(&self) -> uuid::Uuid {
        self.1.new_id()
    }

    fn caller(&self) -> &Caller {
        self.1.caller()
    }

    fn registry(&self, key: &str) -> Result<Option<String>, Fault> {
        self.1.registry(key)
    }

    fn query(&self, query: &Query, _: &dyn Fn(usize) -> bool) -> Result<Value, QueryError> {
        self.0.borrow_mut().push(query.clone());
        Ok(Value::list([]))
    }

    fn should_stop(&self) -> bool {
        false
    }
}

/// The filter that reaches the host, or the code that it is refused with.
fn filter(definitions: &str, clause: &str, data: &str) -> Result<String, String> {
    let source = format!(
        "import 'text'\nparam t: text\n{definitions}\nfrom query orders(name) filter {clause}"
    );
    let program =
        compile(&source).map_err(|diagnostics| format!("compile: {}", diagnostics.0[0].message))?;
    let spy = Spy::default();
    let output = program.run(&json!({ "t": data }).to_string(), &spy, Limits::default()).unwrap();
    spy.0.take().pop().map(|query| written(&query.filter)).ok_or(output.json)
}

fn written(condition: &Condition) -> String {
    let joined = |parts: &[Condition], word| {
        format!("({})", Vec::from_iter(parts.iter().map(written)).join(word))
    };
    match condition {
        Condition::All(parts) => joined(parts, " and "),
        Condition::Any(parts) => joined(parts, " or "),
        Condition::Not(inner) => format!("not {}", written(inner)),
        Condition::Compare(field, test, value) => format!("{field} {} <{value}>", test.symbol()),
        Condition::Relate(left, test, right) => format!("{left} {} {right}", test.symbol()),
        Condition::Contains(field, part) => format!("{field} contains <{part}>"),
        Condition::Across(edge, inner) => format!("{edge}.{}", written(inner)),
        Condition::AnyOf(field, values) | Condition::AllOf(field, values) => {
            format!(
                "{field} in {}",
                String::from_iter(values.iter().map(|value| format!("<{value}>")))
            )
        }
    }
}

/// Ways of putting the parameter `t` in a filter, and what each must give.
const SAFE: &[(&str, &str, &str)] = &[
    ("", r#"$'name == {t} and total > {1 + 1}'"#, "(name == <@> and total > <2>)"),
    ("", r#"$'name == ''X-{t}'' or not paid'"#, "(name == <X-@> or not paid == <true>)"),
    ("", "$'name anyof {[t, 'b']}'", "name in <@><b>"),
    ("", "$'name anyof [{t}, {t}]'", "name in <@><@>"),
    ("", r#"('name == "' + t + '"')"#, "name == <@>"),
    ("let more = $' and name != {t}'", "$'total > 0{more}'", "(total > <0> and name != <@>)"),
    (
        r#"let quote v => $'"{v}"'"#,
        "$'name anyof [{[t, t] select quote implode ', '}]'",
        "name in <@><@>",
    ),
    (
        "",
        "$'at >= now - {2} days and name == {t}'",
        "(at >= <1969-12-30T00:00:00Z> and name == <@>)",
    ),
];

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 100,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn the_contents_of_data_never_change_the_tree(
        data in r#"(['"]?[a\[\](),\x{fffc}]| or true| and ){0,6}"#,
    ) {
        for (definitions, clause, expected) in SAFE {
            prop_assert_eq!(filter(definitions, clause, &data), Ok(expected.replace('@', &data)));
        }
    }
}

#[test]
fn hand_made_escaping_still_works() {
    let clause = r#"$'name == ''{t replace(/'/, '''''')}'''"#;
    assert_eq!(filter("", clause, "O'Hara").unwrap(), "name == <O'Hara>");
}

#[test]
fn data_is_refused_as_syntax_at_compile_time_if_the_types_show_it() {
    for (clause, code, is_proved) in [
        ("t", "FILTER_NOT_AUTHORED", true),
        ("$'{t} and paid'", "FILTER_NOT_AUTHORED", true),
        ("(t trim)", "FILTER_NOT_AUTHORED", false),
        ("$'total > 0{t trim}'", "FILTER_NOT_AUTHORED", false),
        ("$'name anyof [{t}]'", "FILTER_LIST_EXPECTED", true),
        ("$'name anyof {t trim}'", "FILTER_LIST_EXPECTED", false),
        ("$'at > {2031-01-01}T00:00:00Z'", "FILTER_PARTIAL_TOKEN", true),
        ("$'at > {5}'", "FILTER_VALUE_TYPE", true),
        ("$'total > {t}'", "FILTER_VALUE_TYPE", false),
        ("'total = 1'", "FILTER_SYNTAX", true),
        ("'totl > 1'", "UNKNOWN_FIELD", true),
    ] {
        let refusal = filter("", clause, "secret").unwrap_err();
        assert!(refusal.contains(code) && !refusal.contains("secret"), "{clause}: {refusal}");
        assert_eq!(refusal.starts_with("compile"), is_proved, "{clause}: {refusal}");
    }
}

#[test]
fn indentation_says_whose_clause_it_is_and_a_query_runs_once() {
    let source = "
let found =
  query orders(name)
  navigate
    lines(total)
    filter 'total > 1'
    navigate lines(at)
  orderBy 'at desc, name'
from [found, found]";
    let spy = Spy::default();
    compile(source).unwrap().run("{}", &spy, Limits::default()).unwrap();
    let [root] = spy.0.take().try_into().unwrap();
    assert_eq!((root.order.len(), &root.filter), (2, &Condition::TRUE));
    assert_eq!(written(&root.children[0].filter), "total > <1>");
    assert_eq!(root.children[0].children[0].fields, ["at"]);
}

#[test]
fn effects_are_what_the_result_depends_on() {
    let source = "
param region: text | nothing
param sort: 'at' | 'name'
let unused = query lines(name)
let clause = region match
  nothing |> 'true'
  |> $'region == {region}'
from query orders filter clause summarize { sum = total sum }
from query orders orderBy $'{sort} desc'
from (registry->'a/b', registry->$'c/d/{region}')";
    let program = compile(source).unwrap();
    let field = |field: &str| Effect::Field { node: "order".into(), field: field.into() };
    let key = |key: &str| Effect::Registry { key: key.into() };
    let query = Effect::Query { node: "order".into() };
    let certain = [query, field("at"), field("name"), field("region"), field("total"), key("a/b")];
    assert_eq!(program.effects.certain, certain.into());
    assert_eq!(program.effects.possible, [key("c/d")].into());
    assert_eq!(program.warnings.0[0].message, "`unused` is never used, so it never runs");
}
