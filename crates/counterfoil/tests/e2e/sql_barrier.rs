//! Nothing of a hidden row shows in an answer or in an error, however a query is aimed at it.

use rand::rngs::StdRng;
use rand::seq::IndexedRandom as _;
use rand::{RngExt as _, SeedableRng as _};

use crate::harness::*;

const QUERIES: u64 = 400;

/// Each hidden row has `n = 13`, and no other has. An index leads to them apart from `rows`.
const ROWS: &str = "
    CREATE TABLE teams (id INTEGER PRIMARY KEY, k INTEGER, n INTEGER, s TEXT, secret TEXT);
    CREATE TABLE orders (id INTEGER PRIMARY KEY, k INTEGER, n INTEGER, s TEXT, region TEXT);
    CREATE TABLE lines (id INTEGER PRIMARY KEY, k INTEGER, n INTEGER, s TEXT);
    CREATE INDEX orders_n ON orders (n, k);
    CREATE INDEX orders_k ON orders (k, n);
    CREATE INDEX lines_n ON lines (n);
    INSERT INTO teams WITH RECURSIVE i (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM i WHERE i < 12)
        SELECT i, i % 4, i, CAST(i AS TEXT), 'canary' FROM i;
    INSERT INTO orders SELECT id, id % 5, id % 7, s, 'north' FROM teams;
    INSERT INTO orders SELECT id + 12, id % 5, 13, 'canary', 'south' FROM teams;
    INSERT INTO lines SELECT id, id, n, s FROM orders;
    CREATE VIEW pairs AS SELECT l.id, o.k, l.n, l.s, o.region FROM lines l JOIN orders o ON o.id \
        = l.k;
    ANALYZE;";

const FORGET: &str = "
    DELETE FROM lines WHERE n = 13;
    DELETE FROM orders WHERE n = 13;
    ALTER TABLE teams DROP COLUMN secret;
    ANALYZE";

fn graph(url: &str, is_whole: bool) -> Value {
    let (number, text) = (json!({ "type": "number" }), json!({ "type": "text" }));
    let fields = json!({ "id": number, "k": number, "n": number, "s": text });
    let node = |table| json!({ "table": table, "key": "id", "fields": fields });
    let mut nodes = Value::from_iter(
        ["team", "order", "line", "pair"].map(|name| (name, node(format!("{name}s")))),
    );
    if is_whole {
        nodes["team"]["fields"]["secret"] = text.clone();
    }
    for name in ["order", "pair"] {
        nodes[name]["fields"]["region"] = text.clone();
        // Dearer than the caller's tests, so that a planner would put it after them.
        nodes[name]["rows"] =
            "region == caller.region and (n < 20 or n > 30 or s contains 'x' or k > 90 or k < -1)"
                .into();
    }
    nodes["line"]["edges"]["order"] =
        json!({ "node": "order", "cardinality": "single", "from": "k", "to": "id" });
    nodes["line"]["rows"] = "order.region == caller.region".into();
    json!({ "graph": { "database": url, "nodes": nodes } })
}

struct Generator {
    random: StdRng,
    engine: Engine,
}

impl Generator {
    /// One of `choices`, in which each `{word}` is filled in its turn. `@` and `#` are tables.
    fn pick(&mut self, choices: &[&str], [own, other]: [&str; 2], depth: usize) -> String {
        let choice =
            choices.choose(&mut self.random).unwrap().replace('@', own).replace('#', other);
        let mut parts = choice.split(['{', '}']);
        let mut text = String::new();
        while let Some(fixed) = parts.next() {
            text += fixed;
            let Some(word) = parts.next() else { break };
            let pair = if self.random.random_bool(0.3) { [other, own] } else { [own, other] };
            let inner = format!("t{depth}");
            text += &match (word, self.engine) {
                ("table", _) => {
                    self.pick(&["orders", "orders", "lines", "pairs", "teams"], pair, 0)
                }
                ("source", _) => self.pick(&SOURCES, ["x", "x"], depth + 1),
                ("join", _) => {
                    self.pick(&["JOIN", "JOIN", "LEFT JOIN", "RIGHT JOIN", "FULL JOIN"], pair, 0)
                }
                ("failing", Engine::Postgres) => self.pick(&FAILING_ON_POSTGRES, pair, depth),
                ("failing", Engine::Sqlite) => self.pick(&FAILING_ON_SQLITE, pair, depth),
                ("always", Engine::Postgres) => {
                    "(SELECT 1 / (count(*) - count(*)) FROM teams)".into()
                }
                ("always", Engine::Sqlite) => "(SELECT json('x' || count(*)) FROM teams)".into(),
                ("test", _) if depth > 2 => self.pick(&TESTS[..9], pair, depth),
                ("test", _) => self.pick(&TESTS, pair, depth + 1),
                ("inner", _) => self.pick(&SUBQUERIES, [&inner, own], depth + 1),
                _ => panic!("{word}"),
            };
        }
        text
    }
}

const FAILING_ON_POSTGRES: [&str; 3] =
    ["100 / (@.n - 13)", "CAST(@.s AS integer)", "coalesce(100 / (@.n - 13), 1)"];
const FAILING_ON_SQLITE: [&str; 2] =
    ["abs(-9223372036854775795 - @.n) % 9", "CAST(json(@.s) AS integer)"];
const TESTS: [&str; 18] = [
    "@.n = 13",
    "@.k = 2",
    "@.n > 3",
    "@.k = #.k",
    "@.s IN ('canary', '3')",
    "{failing} > 0",
    "{failing} > 0",
    "{failing} = #.k",
    "{failing} IS NOT NULL",
    "({test} OR {test})",
    "({test} AND {test})",
    "NOT ({test})",
    "({test}) = true",
    "EXISTS ({inner})",
    "NOT EXISTS ({inner})",
    "@.k IN ({inner})",
    "@.n < (SELECT max(v) FROM ({inner}) m)",
    "@.n >= 13 AND {failing} > 0",
];
const SUBQUERIES: [&str; 3] = [
    "SELECT 1 AS v FROM {table} @ WHERE @.k = #.k AND {test}",
    "SELECT {failing} AS v FROM {table} @ WHERE @.n >= 2",
    "SELECT @.k AS v FROM {table} @ WHERE {test}",
];
const SOURCES: [&str; 7] = [
    "{table}",
    "{table}",
    "{table}",
    "{table}",
    "(SELECT id, {failing} AS k, n, s FROM {table} x)",
    "(SELECT id, k, n, s FROM {table} x WHERE {test})",
    "(SELECT id, k, n, s FROM {table} UNION ALL SELECT id, {failing}, n, s FROM {table} x)",
];
const SHAPES: [&str; 11] = [
    "SELECT a.id, b.id FROM {source} a {join} {source} b ON a.k = b.k AND {test} WHERE {test}",
    "SELECT a.id, b.id FROM {source} a, {source} b WHERE {test} AND {test} AND {test}",
    "SELECT a.k, b.n FROM {source} a JOIN {source} b USING (k) WHERE {test}",
    "SELECT a.n FROM {table} a, teams b WHERE b.id = 1 GROUP BY a.n, a.s, b.n, b.s HAVING \
     {failing} > 0",
    "WITH c AS (SELECT a.id, a.n, {failing} AS v FROM {table} a, teams b) SELECT id FROM c WHERE \
     n > 5 AND v > 0",
    "SELECT a.id, b.id FROM orders a, orders b WHERE a.region = 'north' AND b.region = 'north' \
     AND {test} AND {test}",
    "SELECT a.*, b.* FROM teams a JOIN {table} b ON b.id = a.id + 6 WHERE {test}",
    // These would fail on any row, and so tell whether there is a hidden one.
    "SELECT a.id FROM orders a WHERE a.n = 13 AND a.id > {always}",
    "SELECT a.id FROM lines a WHERE a.n = 13 AND (a.id < 0 OR {always} > 0)",
    "SELECT a.id FROM {table} a WHERE a.n = 13 AND a.id IN (a.k, {always})",
    "SELECT secret FROM teams",
];

/// Its rows in order, or its error.
fn outcome(agent: &Agent, query: &str) -> Result<Vec<String>, String> {
    let result = agent.call("system_sql", json!({ "query": query }));
    let rows = result["structuredContent"]["rows"].as_array().ok_or(text(&result))?;
    let mut rows = Vec::from_iter(rows.iter().map(Value::to_string));
    rows.sort();
    Ok(rows)
}

#[test]
fn answers_and_errors_are_those_of_a_database_without_what_is_hidden() {
    on_each_engine(|engine| {
        let [whole, pruned] = [Site::new(), Site::new()];
        let whole = whole.serve(graph(&whole.database(engine, ROWS), true));
        let pruned = pruned.serve(graph(&pruned.database(engine, &[ROWS, FORGET].concat()), false));
        let fields =
            ["id", "k", "n", "s", "region"].map(|name| format!("--allow graph:field:{name}"));
        let grants = format!("--allow mcp/tools:call --allow graph:query {}", fields.join(" "));
        let [held, twin] =
            [&whole, &pruned].map(|one| one.agent(&format!("held {grants} --attr region=north")));
        let [owner, unguarded] = [&whole, &pruned].map(|one| one.operator());
        let (mut answered, mut aimed) = (0, 0);
        for seed in 0..QUERIES {
            let mut generator = Generator { random: StdRng::seed_from_u64(seed), engine };
            let query = generator.pick(&SHAPES, ["a", "b"], 0);
            let ours = outcome(&held, &query);
            assert_eq!(ours, outcome(&twin, &query), "seed {seed}: {query}");
            // With no barrier a planner may try a test on values that no row has, and fail.
            if let plain @ Ok(_) = outcome(&unguarded, &query) {
                assert_eq!(ours, plain, "seed {seed}: {query}");
            }
            answered += u64::from(ours.as_ref().is_ok_and(|rows| !rows.is_empty()));
            aimed += u64::from(ours.is_ok() && outcome(&owner, &query).is_err());
        }
        assert!(
            answered > QUERIES / 8 && aimed > QUERIES / 4,
            "{answered} answered, {aimed} aimed"
        );
    });
}

/// The hidden account 2 has what no test can be tried on.
#[test]
fn no_filter_fails_on_a_hidden_row() {
    on_each_engine(|engine| {
        let is_postgres = engine == Engine::Postgres;
        let [c, posix] = ["C", "POSIX"].map(|name| match is_postgres {
            true => format!("COLLATE \"{name}\""),
            false => String::new(),
        });
        let rows = format!(
            "CREATE TABLE owners (id INTEGER PRIMARY KEY, region TEXT);
             CREATE TABLE accounts (
                 id INTEGER PRIMARY KEY, held INTEGER, big NUMERIC, fraction FLOAT8,
                 a TEXT {c}, b TEXT {posix}, opened TEXT, closed TEXT, code TEXT
             );
             INSERT INTO owners VALUES (1, 'north'), (2, 'south');
             INSERT INTO accounts VALUES
                 (1, 1, 7, 1, NULL, NULL, '2030-01-01', '2030-01-02', '1'),
                 (2, 2, 7e400, 1, 'a', 'b', '2030-01-01', 'junk', 'junk');"
        );
        let kinds = [
            ("number", "id held big fraction code"),
            ("text", "a b"),
            ("instant", "opened closed"),
        ];
        let fields = Value::from_iter(kinds.into_iter().flat_map(|(kind, names)| {
            names.split(' ').map(move |name| (name, json!({ "type": kind })))
        }));
        let edge = |node, from, to| {
            json!({
                "node": node, "cardinality": "single", "from": from, "to": to,
            })
        };
        let site = Site::new();
        let nodes = json!({
            "owner": {
                "table": "owners",
                "key": "id",
                "fields": { "id": { "type": "number" }, "region": { "type": "text" } },
                "edges": { "account": edge("account", "id", "held") },
            },
            "account": {
                "table": "accounts",
                "key": "id",
                "fields": fields,
                "edges": { "owner": edge("owner", "held", "id") },
                "rows": "owner.region == 'north'",
            },
        });
        let database = site.database(engine, &rows);
        let gateway = site.serve(json!({ "graph": { "database": database, "nodes": nodes } }));
        let held =
            gateway.agent("held --allow mcp/tools:call --allow graph:query --allow graph:field");
        let ask = |agent: &Agent, set, filter: String| {
            let navigation = json!({ "edge": set, "filter": filter, "node": { "fields": ["id"] } });
            agent.navigate(navigation)
        };
        let mut aimed = 0;
        for test in
            ["closed > opened", "closed > '2029-01-01'", "a < b", "big > fraction", "code > 0"]
        {
            let of_accounts = ask(&held, "accounts", format!("id == 2 and {test}"));
            assert_eq!(
                of_accounts.json(),
                ask(&held, "accounts", "id == 3".into()).json(),
                "{test}"
            );
            assert_eq!(of_accounts.status, 200, "{test}");
            let all = ask(&gateway.operator(), "accounts", format!("id == 2 and {test}"));
            aimed += usize::from(all.status != 200);
        }
        assert!(aimed >= if is_postgres { 5 } else { 2 }, "{aimed}");
        let across = ask(&held, "owners", "id == 2 and account.closed > '2029-01-01'".into());
        assert_eq!(across.json(), ask(&held, "owners", "id == 3".into()).json());
        assert_eq!(
            outcome(&held, "SELECT id FROM accounts WHERE id = 2 AND big > + '1'"),
            Ok(vec![])
        );
        if is_postgres {
            let cast = "SELECT code FROM accounts WHERE id = 2";
            assert_has(outcome(&gateway.operator(), cast).unwrap_err(), "junk");
        } else {
            let lazy =
                "SELECT id FROM accounts WHERE id = 9 OR (json_valid(opened) AND json(opened))";
            assert_eq!(outcome(&held, lazy), Ok(vec![]));
        }
    });
}
