//! Calling tools.

use std::cell::RefCell;

use serde_json::json;

use crate::graph::{Query, QueryError};
use crate::*;

fn compile(code: &str) -> Result<Program, String> {
    let input = json!({ "type": "object", "required": ["id"], "properties": {
        "id": { "type": "number" }, "note": { "type": "string" },
        "lines": { "type": "array", "items": { "type": "object", "properties": { "sku": {} } } },
    } });
    let output =
        json!({ "type": "object", "required": ["n"], "properties": { "n": { "type": "number" } } });
    let signatures = |_, name: &str| {
        let schemas = Some((input.clone(), output.clone()));
        Ok(Signature { id: name.into(), is_write: name == "pay", schemas })
    };
    let environment = Environment { signatures: &signatures, ..Environment::default() };
    Program::compile(Source::new("a.hrc", code), &environment).map_err(|errors| errors.to_string())
}

/// Answers with how many calls it has had, but badly to the ids 0 and 13.
#[derive(Default)]
struct Till(Caller, RefCell<Vec<String>>);

impl Host for Till {
    fn now(&self) -> jiff::Timestamp {
        jiff::Timestamp::UNIX_EPOCH
    }
    fn new_id(&self) -> uuid::Uuid {
        uuid::Uuid::nil()
    }
    fn caller(&self) -> &Caller {
        &self.0
    }
    fn registry(&self, _: &str) -> Result<Option<String>, Fault> {
        Ok(None)
    }
    fn query(&self, _: &Query, _: &dyn Fn(usize) -> bool) -> Result<Value, QueryError> {
        Ok(Value::NOTHING)
    }
    fn should_stop(&self) -> bool {
        false
    }
    fn grant(&self, _: usize) -> bool {
        false
    }

    fn act(&self, request: Request) -> Result<Result<String, Setback>, Fault> {
        self.1.borrow_mut().push(request.arguments.clone());
        Ok(match &*request.arguments {
            r#"{"id":0}"# => Err(Setback { code: "TOOL_ERROR", message: "no".into() }),
            r#"{"id":99}"# => Ok(json!({ "n": 1, "rows": vec![0; 100_000] }).to_string()),
            r#"{"id":13}"# => Ok(r#"{"n":"x"}"#.into()),
            _ => Ok(json!({ "n": self.1.borrow().len() }).to_string()),
        })
    }
}

#[test]
fn a_write_runs_once_and_only_where_the_code_comes_to_it() {
    let pay = "let pay = id => { id = id } call 'pay'\n";
    for (code, result, sent) in [
        ("let r = { id = 1, note = nothing } call 'pay'\nfrom [r, r]", r#"[{"n":1},{"n":1}]"#, "1"),
        ("let r = { id = 1 } call 'pay'?\nfrom r.n + 1", "2", "1"),
        (
            &format!("{pay}from [pay(0)?.n, pay(1)?.n]"),
            r#"{"error":{"code":"TOOL_ERROR","message":"no"}}"#,
            "0",
        ),
        ("let r = { id = 1 } call 'pay'\nfrom 1 match\n  2 |> r\n  |> 0", "0", ""),
        (&format!("{pay}from ([1, 2] select pay) buffer first"), r#"{"n":1}"#, "1,2"),
        (&format!("{pay}from [1, 2]\n  select i => pay(i)\n  buffer\n  count"), "2", "1,2"),
        (
            &format!("{pay}let r = pay(0)\nfrom r match\n  Error |> r.error.code\n  |> r.n"),
            r#""TOOL_ERROR""#,
            "0",
        ),
        (
            &format!("{pay}from pay(13) match\n  (e: Error) |> e.error.code\n  |> ''"),
            r#""UNEXPECTED_RESULT""#,
            "13",
        ),
    ] {
        let till = Till::default();
        let output = compile(code).unwrap().run("{}", &till, Limits::default()).unwrap();
        let ids = till.1.take().join(",").replace(r#"{"id":"#, "").replace('}', "");
        assert_eq!((&*output.json, &*ids), (result, sent), "{code}");
    }
}

#[test]
fn a_refusal_of_memory_cannot_be_caught() {
    let program = compile("from ({ id = 99 } call 'look') is Error").unwrap();
    let failure = program.run("{}", &Till::default(), Limits::default()).err().unwrap();
    assert!(failure.to_string().contains("limits.node_memory"), "{failure}");
}

#[test]
fn what_would_surprise_does_not_compile() {
    let pay = "let pay = id => { id = id } call 'pay'\n";
    for (code, message) in [
        ("let r = { id = 1 } call 'pay'\nfrom 1", "would never run"),
        ("let r = { id = 1 } call 'pay'\nlet s = [r]\nfrom 1", "would never run"),
        ("let j = scheduleJob('nightly', { id = 1 })\nfrom 1", "would never run"),
        (&format!("{pay}from [1, 2] select pay"), "cannot be put off"),
        (&format!("{pay}from [1] where i => pay(i) is Error"), "cannot be put off"),
        (&format!("{pay}let each = f => [1] select f\nfrom each(pay)"), "cannot be put off"),
        ("from { id = 1, notes = '' } call 'look'", "did you mean `note`"),
        ("from { id = 1, lines = [{ skus = 1 }] } call 'look'", "did you mean `sku`"),
        ("from { id = '1' } call 'look'", "but `id` takes `number`"),
        ("from { note = '' } call 'look'", "needs `id`"),
        ("from ({ id = 1 } call 'look').n", "a call can fail"),
        ("param tool: text\nfrom { id = 1 } call tool", "as it is written"),
        ("param n = { id = 1 } call 'look'\nfrom n", "a default cannot"),
    ] {
        let said = compile(code).err().unwrap_or_default();
        assert!(said.contains(message), "{code}\n{said}");
    }
    assert_eq!(
        compile("let r = { id = 1 } call 'look'\nfrom 1").unwrap().effects,
        Effects::default()
    );
}
