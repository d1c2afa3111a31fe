//! `system_sql`: what it answers, what it refuses, and what holds around it.

use crate::harness::*;

const TOOLS: &str = "--allow mcp/tools:call";
const READER: &str = "--allow mcp/tools:call --allow graph:query --allow graph:field";

const STAFF: &str = "
    CREATE TABLE teams (id INTEGER PRIMARY KEY, name TEXT, parent INTEGER REFERENCES teams);
    CREATE TABLE people (id INTEGER PRIMARY KEY, team INTEGER, name TEXT, pay INTEGER, tags TEXT);
    INSERT INTO teams VALUES (1, 'all', NULL), (2, 'web', 1), (3, 'ops', 2), (4, 'none', 1);
    INSERT INTO people VALUES
        (1, 2, 'Ann', 30, '[\"a\",\"b\"]'), (2, 2, 'Bo\\b', 20, '[]'), (3, 3, 'Cy''s', NULL, NULL),
        (4, NULL, 'di', 20, '[\"b\"]')";

pub fn ask(agent: &Agent, query: &str) -> Value {
    agent.gets("system_sql", json!({ "query": query }))
}

fn refusal(agent: &Agent, query: &str) -> String {
    agent.complains("system_sql", json!({ "query": query }))
}

#[test]
fn it_answers_as_the_database_does_with_the_barrier_and_without() {
    on_each_engine(|engine| {
        let site = Site::new();
        let url = site.database(engine, STAFF);
        site.ok(&format!("graph init {url}"));
        let mapping = site.read("counterfoil.yaml");
        site.write(
            "counterfoil.yaml",
            mapping
                .replace("      key: id", "      key: id\n      rows: id > 0")
                .replace("set: peoples", "set: people"),
        );
        let gateway = site.start("serve --listen 127.0.0.1:0");
        let other = if engine == Engine::Sqlite { "-- postgres" } else { "-- sqlite" };
        for agent in [gateway.operator(), gateway.agent(&format!("held {READER}"))] {
            for query in
                include_str!("sql.sql").split("\n\n").filter(|query| !query.starts_with(other))
            {
                let expected = fetch(&url, query);
                assert_ne!(expected, json!([]), "{query}");
                assert_eq!(rounded(&ask(&agent, query)["rows"]), rounded(&expected), "{query}");
            }
        }
    });
}

#[test]
fn fields_have_the_graphs_types_and_a_result_says_when_it_is_cut() {
    on_each_engine(|engine| {
        let site = Site::new();
        let gateway = site.serve(site.shop(engine));
        let owner = gateway.operator();
        let query = "\u{feff}SELECT ID, createdat, total, paid, max(createdAt) OVER (), id + 1\r\n\
                     FROM Orders WHERE createdAt >= '2031-02-01T01:30:00Z' ORDER BY createdAt;";
        let mut answer = ask(&owner, query);
        answer["rows"].as_array_mut().unwrap().truncate(2);
        let last = "2031-03-01T00:00:00Z";
        let expected = json!({
            "columns": ["id", "createdAt", "total", "paid", "max", "id + 1"],
            "rows": [
                [2, "2031-02-01T01:30:00Z", 0.2, true, last, 3],
                [3, "2031-02-10T10:00:00Z", 30, false, last, 4],
            ],
        });
        assert_eq!(answer, expected);

        let maths =
            ask(&owner, "SELECT ceil(2.5), floor(-2.5), pow(2, 3), log(100), sqrt(NULL + 1)");
        assert_eq!(maths["rows"], json!([[3, -3, 8, 2, null]]));

        let endless = "WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n)";
        let count =
            |answer: Value| (answer["rows"].as_array().unwrap().len(), answer["hasMore"] == true);
        assert_eq!(count(ask(&owner, &format!("{endless} SELECT i FROM n"))), (1000, true));
        assert_eq!(
            count(ask(&owner, &format!("{endless} SELECT i FROM n LIMIT 1000"))),
            (1000, false)
        );
        let wide = format!("{endless} SELECT '{}' FROM n", "x".repeat(50_000));
        assert_eq!(count(ask(&owner, &wide)), (2, true));
        assert_eq!(
            count(owner.gets("system_sql", json!({ "query": wide, "limit": 9 }))),
            (9, true)
        );
    });
}

#[test]
fn a_forbidden_name_looks_like_an_unknown_one_wherever_it_stands() {
    on_each_engine(|engine| {
        let site = Site::new();
        let gateway = site.serve(site.shop(engine));
        let fields = "--allow graph/order:field:id --allow graph/order:field:region";
        let clerk = gateway.agent(&format!("clerk {TOOLS} --allow graph/order:query {fields}"));
        assert_eq!(ask(&clerk, "SELECT * FROM orders")["columns"], json!(["id", "region"]));
        for (forbidden, unknown, places) in [
            (
                "total",
                "totax",
                &[
                    "SELECT @ FROM orders",
                    "SELECT 1 FROM orders o WHERE o.@ > 1",
                    "SELECT 1 FROM orders ORDER BY @",
                    "SELECT 1 FROM orders GROUP BY @",
                    "SELECT rank() OVER (ORDER BY @) FROM orders",
                    "SELECT count(*) FILTER (WHERE @ > 1) FROM orders",
                    "SELECT 1 FROM orders a JOIN orders b USING (@)",
                    "SELECT @ FROM (SELECT * FROM orders) o",
                    "WITH unused AS (SELECT @ FROM orders) SELECT 1",
                ][..],
            ),
            (
                "customers",
                "customerx",
                &[
                    "SELECT 1 FROM @",
                    "SELECT @.* FROM orders",
                    "SELECT 1 WHERE 1 IN (SELECT 1 FROM @)",
                ],
            ),
        ] {
            for place in places {
                let said = |name| refusal(&clerk, &place.replace('@', name)).replace(name, "@");
                assert_eq!(said(forbidden), said(unknown));
                assert_has(said(unknown), "`@` that you may read");
            }
        }
        let said = refusal(&clerk, "SELECT id,\n  regoin FROM orders");
        assert_has(
            said,
            "line 2, column 3: there is no column `regoin` that you may read; did you mean \
             `region`?",
        );
        assert_has(refusal(&clerk, "SELECT id FROM orders WHERE (id"), "at the end: expected )");
        assert_has(
            refusal(&clerk, "SELECT id,\n abs(id, 1) FROM orders"),
            "near line 2, column 2: ",
        );
        if engine == Engine::Postgres {
            assert_has(
                refusal(&clerk, "SELECT region, count(*) FROM orders o"),
                "\"o.region\" must appear",
            );
        }
        gateway.agent(&format!("none {TOOLS}")).assert_hidden("system_sql");
    });
}

#[test]
fn there_is_no_way_to_write_lock_wait_or_read_anything_else() {
    on_each_engine(|engine| {
        let site = Site::new();
        let mut config = site.shop(engine);
        config["limits"] = json!({ "query": "2s", "memory": "32 MiB" });
        let gateway = site.serve(config);
        let owner = gateway.operator();
        for query in [
            "DELETE FROM orders",
            "SELECT 1; DELETE FROM orders",
            "WITH d AS (DELETE FROM orders RETURNING id) SELECT * FROM d",
            "SELECT * INTO copy FROM orders",
            "SELECT * FROM orders FOR UPDATE",
            "PRAGMA database_list",
            "TABLE orders",
            "SELECT * FROM pg_class",
            "SELECT * FROM pg_catalog.pg_settings",
            "SELECT * FROM sqlite_schema",
            "SELECT * FROM pragma_table_info('orders')",
            "SELECT 1 WHERE 1 IN sqlite_schema",
            "SELECT * FROM orders TABLESAMPLE SYSTEM (50)",
            "SELECT ctid FROM orders",
            "SELECT rowid FROM orders",
            "SELECT to_json(o) FROM orders o",
            "SELECT o.row_to_json FROM orders o",
            "SELECT (id).pg_sleep FROM orders",
            "SELECT count(o.*) FROM orders o",
            "SELECT pg_sleep(1)",
            "SELECT pg_catalog.lower('A')",
            "SELECT pg_read_file('PG_VERSION')",
            "SELECT current_setting('data_directory')",
            "SELECT query_to_xml('SELECT 1', true, true, '')",
            "SELECT current_user",
            "SELECT load_extension('x')",
            "SELECT CAST('orders' AS regclass)",
            "SELECT CAST(NULL AS orders)",
            "SELECT 1 OPERATOR(public.+) 1",
            "SELECT 'a' COLLATE as_number",
            "SELECT 1 FROM orders ORDER BY id USING <",
            "SELECT $1",
            "SELECT ?1",
            "SELECT '\0'",
            "",
        ] {
            // A receipt says what was read of each query that reaches the database.
            refusal(&owner, query);
            let receipt = site.last_receipt();
            assert!(receipt["touched"].is_null(), "{query}: {receipt}");
        }
        for (start, end) in [("(", ")"), ("(SELECT ", ")"), ("abs(", ")"), ("- ", ""), ("1 + ", "")]
        {
            let said =
                refusal(&owner, &format!("SELECT {}1{}", start.repeat(4001), end.repeat(4001)));
            assert_has(said, "at most 64 KiB");
            owner.call(
                "system_sql",
                json!({ "query": format!("SELECT {}1{}", start.repeat(1300), end.repeat(1300)) }),
            );
        }
        assert_has(
            refusal(&owner, &format!("SELECT 1 FROM orders{}", " JOIN".repeat(350))),
            "100 joins",
        );
        refusal(&owner, &format!("SELECT id FROM orders{}", " JOIN orders".repeat(100)));
        let endless =
            "WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i FROM n) SELECT count(*) FROM n";
        assert_has(refusal(&owner, endless), "did not answer in time");
        if engine == Engine::Sqlite {
            let large = Vec::from_iter((0..9).map(|n| format!("printf('%.*c', 9000000, {n})")));
            assert_has(refusal(&owner, &format!("SELECT {}", large.join(", "))), "too much memory");
            assert_has(
                refusal(&owner, &format!("SELECT instr({0}, {0})", large[0])),
                "at most 500 bytes",
            );
        }
        assert_eq!(ask(&owner, "SELECT count(*) FROM orders")["rows"], json!([[5]]));
    });
}

#[test]
fn a_masked_field_is_masked_before_any_expression_sees_it() {
    on_each_engine(|engine| {
        let site = Site::new();
        let mut config = site.shop(engine);
        let nodes = &mut config["graph"]["nodes"];
        nodes["customer"]["fields"]["email"]["mask"] = true.into();
        nodes["customer"]["rows"] = "email contains 'acme' or id == 2".into();
        nodes["order"]["fields"]["total"]["mask"] = true.into();
        let gateway = site.serve(config.clone());
        let agent = gateway.agent(&format!("agent {READER}"));
        let query = "SELECT email, substr(email, 1, 2), (SELECT sum(total) FROM orders) FROM \
            customers ORDER BY id";
        assert_eq!(
            ask(&agent, query)["rows"],
            json!([["[masked]", "[m", null], [null, null, null]])
        );
        assert_eq!(
            ask(&agent, "SELECT id FROM customers WHERE email LIKE 'a%'")["rows"],
            json!([])
        );
        for probe in [json!({ "filter": "email contains 'acme'" }), json!({ "phrase": "example" })]
        {
            assert!(crate::graph_queries::ids(&agent, "customers", probe).is_empty());
        }
        config["graph"]["nodes"]["order"]["fields"]["customerId"]["mask"] = true.into();
        site.configure(config);
        assert_has(site.fails("check"), "`customerId` cannot be masked");
    });
}

#[test]
fn the_tables_are_described_as_far_as_they_may_be_read_and_are_found_by_words() {
    on_each_engine(|engine| {
        let site = Site::new();
        let (start, rating, end) = match engine {
            Engine::Sqlite => ("", "TEXT CHECK (rating IN ('G', 'it''s'))", ""),
            Engine::Postgres => (
                "CREATE TYPE rating AS ENUM ('G', 'it''s');",
                "rating",
                "COMMENT ON COLUMN films.studio_id IS 'Who made it';",
            ),
        };
        let many = (0..300).map(|n| {
            format!(
                "CREATE TABLE ledger{n} (id INTEGER PRIMARY KEY, a_long_name TEXT, \
                another_long_name TEXT);"
            )
        });
        let statements = format!(
            "{start} CREATE TABLE studios (id INTEGER PRIMARY KEY);
             CREATE TABLE films (id INTEGER PRIMARY KEY, studio_id INTEGER NOT NULL REFERENCES \
                 studios,
                                 rating {rating}); {end} {}",
            String::from_iter(many)
        );
        site.ok(&format!("graph init {}", site.database(engine, &statements)));
        let gateway = site.start("serve --listen 127.0.0.1:0");
        let comment = if engine == Engine::Postgres { " /* Who made it */" } else { "" };
        let films = format!(
            "CREATE TABLE films (id numeric PRIMARY KEY, studioId numeric REFERENCES \
             studios(id){comment}, \
             rating enum('G','it''s') NULL);"
        );
        let found = site.ok("sql --tables Film ratings").out;
        assert_eq!(Vec::from_iter(found.lines().skip(1)), [films]);
        let all = gateway.operator().says("system_sql_tables", "{}");
        assert_has(&all, "tables are not shown. Ask for them by `words`: ");
        assert!(all.len() < 30_000 && all.contains("studios"));

        let clerk = gateway.agent(&format!(
            "clerk {TOOLS} --allow graph/film:query --allow graph/film:field:studioId"
        ));
        let own = clerk.get("/resources/sql").json()["ddl"].to_string();
        assert_has(&own, &format!("films (studioId numeric{comment});"));
        assert_eq!(own.matches("CREATE").count(), 1);
    });
}

#[test]
fn every_way_in_leaves_a_receipt_of_what_was_read() {
    let site = Site::new();
    let gateway = site.serve(site.shop(Engine::Sqlite));
    let query =
        "SELECT name FROM customers c WHERE EXISTS (SELECT 1 FROM orders WHERE customerId = c.id)";
    assert_eq!(site.ok(&format!("sql '{query} ORDER BY 1' --limit 1")).out, "name\nAcme\n");
    let receipt = site.last_receipt();
    assert_eq!(receipt["touched"], json!({ "customer": ["id", "name"], "order": ["customerId"] }));
    assert_has(&receipt["arguments"], query);
    assert_has(site.fails("sql 'SELECT nmae FROM customers'"), "did you mean `name`?");
    let answer =
        gateway.operator().send("POST", "/resources/sql", json!({ "query": "SELECT 1 AS a" }));
    assert_eq!(answer.json(), json!({ "columns": ["a"], "rows": [[1]] }));

    let owner = site.person(&gateway, "owner@example.com --rank owner");
    let page = owner.submit("sql", json!({ "query": "SELECT '<b>' AS \"<i>\"" }));
    assert_has(&page.body, ">&#60;b&#62;</td>");
    assert_lacks(&page.body, "<i>");
    site.ok("receipts verify");
}

#[test]
fn it_is_withheld_while_a_rule_or_quota_on_the_graph_would_not_hold_for_it() {
    let site = Site::new();
    let shop = site.shop(Engine::Sqlite);
    let gateway = site.serve(shop.clone());
    let (owner, graph) = (gateway.operator(), "system_graph_query");
    for (kind, one, is_withheld) in [
        ("rules", json!({ "tool": graph, "approval": true }), true),
        ("rules", json!({ "tools": [graph, "system_sql"], "deny": "caller.name == 'x'" }), false),
        ("quotas", json!({ "tool": "system_graph*", "limit": 9, "every": "1d" }), true),
        ("quotas", json!({ "tool": "*", "limit": 9, "every": "1d" }), false),
        ("rules", json!({ "tool": "*", "deny": "tool == 'system_graph_query'" }), true),
    ] {
        let mut config = shop.clone();
        config[kind]["own"] = one;
        site.configure(config);
        let is_signalled = || site.signals().contains(&"SQL_WITHHELD".into());
        eventually("it is applied", || is_signalled() == is_withheld);
        assert_eq!(owner.names().contains(&"system_sql".into()), !is_withheld);
        assert_eq!(site.run("sql 'SELECT 1'").code, i32::from(is_withheld));
    }
}
