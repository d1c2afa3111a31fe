//! Queries on the graph, on both engines.

use crate::harness::*;

/// The ids that a navigation of `edge` with these options finds.
#[track_caller]
pub fn ids(agent: &Agent, edge: &str, mut navigation: Value) -> Vec<Value> {
    (navigation["edge"], navigation["node"]["fields"]) = (edge.into(), json!(["id"]));
    let answer = agent.navigate(navigation.clone());
    assert_eq!(answer.status, 200, "{navigation}: {}", answer.body);
    column(&answer.json()[edge]["nodes"], "id")
}

pub fn as_caller() -> Value {
    json!({ "execution": { "authority": "caller" } })
}

#[test]
fn filters_are_two_valued_and_sorting_puts_nulls_last() {
    on_each_engine(|engine| {
        let site = Site::new();
        let gateway = site.serve(site.shop(engine));
        let owner = gateway.operator();
        for (filter, expected) in [
            ("total == 0.1", &[1][..]),
            ("total != 30", &[1, 2, 4]),
            ("total == nothing", &[4]),
            ("not total > 0.15", &[1, 4]),
            ("total < nothing", &[]),
            ("id > 3.5 or id == 99999999999999999999", &[4, 5]),
            ("not paid", &[3]),
            ("reference == 'B''3'", &[3]),
            ("reference == 'x'' OR ''1''=''1'", &[]),
            ("reference anyof ['A-1', 'X-5', '\0']", &[1, 5]),
            ("total anyof [0.2, nothing]", &[2, 4]),
            ("id anyof []", &[]),
            ("createdAt >= 2031-02-01 and createdAt < '2031-03-01'", &[2, 3, 4]),
            ("createdAt == 2031-02-01T02:30:00+01:00", &[2]),
            ("createdAt > 2031-03-02 - 2 days and createdAt > now - 50000 weeks", &[5]),
        ] {
            assert_eq!(ids(&owner, "orders", json!({ "filter": filter })), expected, "{filter}");
        }
        assert_eq!(ids(&owner, "orders", json!({ "orderBy": "total desc" })), [3, 5, 2, 1, 4]);
        assert_eq!(
            ids(&owner, "orders", json!({ "orderBy": "paid, createdAt desc" })),
            [3, 5, 4, 2, 1]
        );
        for wrong in [
            json!({ "filter": "total == 'many'" }),
            json!({ "filter": "total >" }),
            json!({ "limit": 1001 }),
            json!({ "limt": 1 }),
        ] {
            let mut navigation = wrong;
            navigation["edge"] = "orders".into();
            assert_eq!(owner.navigate(navigation.clone()).status, 400, "{navigation}");
        }
    });
}

#[test]
fn pages_cover_every_row_once_in_any_order() {
    on_each_engine(|engine| {
        let site = Site::new();
        let mut config = site.shop(engine);
        let mut keyless = config["graph"]["nodes"]["order"].clone();
        (keyless["set"], keyless["key"]) = ("keyless".into(), json!([]));
        config["graph"]["nodes"]["keyless"] = keyless;
        let gateway = site.serve(config);
        let owner = gateway.operator();
        for (edge, key, value) in [
            ("orders", "orderBy", ""),
            ("orders", "orderBy", "total"),
            ("orders", "orderBy", "total desc, customerId desc"),
            ("orders", "orderBy", "paid, createdAt desc"),
            ("orders", "phrase", "-"),
            ("keyless", "orderBy", "region"),
        ] {
            let mut page = json!({
                "edge": edge,
                key: value,
                "limit": 1,
                "count": true,
                "node": { "fields": ["id"] },
            });
            let (whole, mut seen) = (ids(&owner, edge, json!({ key: value })), Vec::new());
            while seen.len() < whole.len() {
                let found = owner.navigate(page.clone()).json()[edge].take();
                seen.extend(column(&found["nodes"], "id"));
                assert_eq!(
                    [&found["totalCount"], &found["hasMore"]],
                    [&json!(whole.len()), &json!(seen.len() < whole.len())],
                    "{value}"
                );
                page["after"] = found["lastCursor"].clone();
            }
            assert_eq!(seen, whole, "{value}");
            page["filter"] = "paid".into();
            assert_has(owner.navigate(page).body, "not a `lastCursor` of this query");
        }
    });
}

#[test]
fn edges_nest_with_their_own_limits_counts_and_requirements() {
    on_each_engine(|engine| {
        let site = Site::new();
        let gateway = site.serve(site.shop(engine));
        let owner = gateway.operator();
        let back = json!({ "edge": "customer", "node": { "fields": ["id"] } });
        let latest = json!({
            "edge": "orders",
            "alias": "latest",
            "orderBy": "id desc",
            "limit": 1,
            "count": true,
            "node": { "fields": ["id"], "navigate": [back] },
        });
        let found =
            owner.navigate(json!({ "edge": "customers", "node": { "navigate": [latest] } })).json();
        assert_eq!(
            column(&found["customers"]["nodes"], "latest"),
            [
                json!({
                    "nodes": [{ "id": 2, "customer": { "id": 1 } }],
                    "hasMore": true,
                    "totalCount": 2,
                }),
                json!({
                    "nodes": [{ "id": 4, "customer": { "id": 2 } }],
                    "hasMore": true,
                    "totalCount": 2,
                }),
                json!({ "nodes": [], "hasMore": false, "totalCount": 0 }),
            ]
        );
        let orphan = owner.navigate(
            json!({ "edge": "orders", "filter": "id == 5", "node": { "navigate": [back] } }),
        );
        assert_eq!(orphan.json()["orders"]["nodes"], json!([{ "customer": null }]));
        let unpaid = json!({ "edge": "orders", "filter": "not paid", "require": true });
        assert_eq!(ids(&owner, "customers", json!({ "node": { "navigate": [unpaid] } })), [2]);

        let nested = |depth| {
            (1..depth).rev().fold(json!([]), |inner, level: usize| {
                let edge = ["orders", "customer"][level % 2];
                json!([{ "edge": edge, "node": { "navigate": inner } }])
            })
        };
        let statuses = [8, 9].map(|depth| {
            owner
                .navigate(json!({ "edge": "orders", "node": { "navigate": nested(depth) } }))
                .status
        });
        assert_eq!(statuses, [200, 400]);
    });
}

#[test]
fn a_phrase_finds_every_word_in_the_fields_that_may_be_read() {
    on_each_engine(|engine| {
        let site = Site::new();
        let config = site.shop(engine);
        sql(
            config["graph"]["database"].as_str().unwrap(),
            "INSERT INTO customers VALUES (4, 'two acme', 'x', NULL)",
        );
        let gateway = site.serve(config);
        let owner = gateway.operator();
        for (phrase, expected) in [
            ("TWO acme", &[4, 3][..]),
            ("%", &[2]),
            ("a_me", &[]),
            ("example.com", &[1]),
            (" ", &[1, 2, 3, 4]),
        ] {
            assert_eq!(ids(&owner, "customers", json!({ "phrase": phrase })), expected, "{phrase}");
        }
        let grants = "--allow graph/customer:query --allow graph/customer:field:id";
        let clerk = gateway.agent(&format!("clerk {grants} --allow graph/customer:field:name"));
        assert!(ids(&clerk, "customers", json!({ "phrase": "example.com" })).is_empty());
        let phrase = json!({ "edge": "customers", "phrase": "acme" });
        assert_eq!(gateway.agent(&format!("blind {grants}")).navigate(phrase).status, 403);
        assert_eq!(
            owner.navigate(json!({ "edge": "customers", "phrase": "acme ".repeat(100) })).status,
            400
        );
    });
}

#[test]
fn totals_are_exact_and_periods_are_in_utc() {
    on_each_engine(|engine| {
        let site = Site::new();
        site.configure(site.shop(engine));
        let run = |query: &str| {
            site.write("q.hrc", format!("from query orders {query}"));
            site.json("run q.hrc --args '{}' #")
        };
        let all = "{ n = count, priced = total count, sum = total sum, low = total min, mean = \
                   total average, last = createdAt max }";
        assert_eq!(
            run(&format!("filter 'id < 3' summarize {all}")),
            json!([
                {
                    "n": 2,
                    "priced": 2,
                    "sum": 0.3,
                    "low": 0.1,
                    "mean": 0.15,
                    "last": "2031-02-01T01:30:00Z",
                }
            ])
        );
        assert_eq!(
            run(&format!("filter 'id > 9' summarize {all}")),
            json!([{ "n": 0, "priced": 0, "sum": 0, "low": null, "mean": null, "last": null }])
        );
        let by_month = run("summarize { sum = total sum } by { month = createdAt month }");
        assert_eq!(column(&by_month, "month"), ["2031-01-01", "2031-02-01", "2031-03-01"]);
        assert_eq!(column(&by_month, "sum"), [json!(0.1), json!(30.2), json!(30)]);
        let by_day =
            run("summarize { n = count } by { day = createdAt day, paid } orderBy 'day desc'");
        assert_eq!(by_day[0], json!({ "day": "2031-03-01", "paid": true, "n": 1 }));
        let ranked = run("summarize { sum = total sum } by { customerId } orderBy 'sum desc'");
        assert_eq!(column(&ranked, "customerId"), [json!(2), Value::Null, json!(1)]);
    });
}

#[test]
fn a_field_needs_its_permission_however_it_is_used() {
    let site = Site::new();
    let gateway = site.serve(site.shop(Engine::Sqlite));
    let clerk = gateway.agent(
        "clerk --allow mcp/tools:call --allow graph/order:query --allow graph/order:field:id",
    );
    for (query, lacking) in [
        ("orders(total)", "order:field:total"),
        ("orders(id) filter 'total > 1'", "order:field:total"),
        ("orders(id) orderBy 'total'", "order:field:total"),
        ("orders summarize { sum = total sum }", "order:field:total"),
        ("orders summarize { n = count } by { region }", "order:field:region"),
        ("orders(id) navigate customer", "customer:query"),
    ] {
        gateway.operator().publish("q", &format!("from query {query}"), as_caller());
        assert_eq!(
            clerk.fails("tool_q", "{}"),
            json!({
                "code": "FORBIDDEN",
                "message": format!("this needs the permission `graph/{lacking}`"),
            })
        );
    }
    // To an outsider, what is forbidden looks like what does not exist.
    let uses: [fn(&str) -> Value; 4] = [
        |name| json!({ "edge": "orders", "node": { "fields": [name] } }),
        |name| json!({ "edge": "orders", "filter": format!("{name} > 1") }),
        |name| json!({ "edge": "orders", "orderBy": name }),
        |name| json!({ "edge": "orders", "node": { "navigate": [{ "edge": name }] } }),
    ];
    for (navigation, name) in uses.into_iter().zip(["total", "total", "total", "customer"]) {
        let [forbidden, unknown] = [name, "xyzzy"].map(|name| clerk.navigate(navigation(name)));
        assert_eq!((forbidden.status, forbidden.body.replace(name, "xyzzy")), (403, unknown.body));
    }
}

#[test]
fn a_nodes_rows_filter_holds_on_every_query_edge_and_total() {
    on_each_engine(|engine| {
        let site = Site::new();
        let mut config = site.shop(engine);
        config["graph"]["nodes"]["order"]["rows"] = "region == caller.region".into();
        let gateway = site.serve(config);
        let code = "from query orders(id) filter 'id > 0 or true'
from query customers(id) filter 'id == 2' navigate orders(id)
from query orders summarize { n = count }";
        gateway.operator().publish("q", code, json!({ "acl": ["graph:query", "graph:field"] }));
        let grants = "--allow mcp/tools:call --allow graph:query --allow graph:field";
        let south = gateway.agent(&format!("south {grants} --attr region=south"));
        let expected = json!([
            [{ "id": 3 }, { "id": 5 }],
            [{ "id": 2, "orders": [{ "id": 3 }] }],
            [{ "n": 2 }],
        ]);
        assert_eq!(south.gets("tool_q", "{}")["result"], expected);
        assert_eq!(
            south
                .navigate(json!({
                    "edge": "orders",
                    "count": true,
                }))
                .json()["orders"]["totalCount"],
            2
        );
        assert_eq!(
            ids(
                &south,
                "customers",
                json!({ "node": { "navigate": [{ "edge": "orders", "require": true }] } })
            ),
            [2]
        );

        site.app("mine", &[("count", "from query orders summarize { n = count }")]);
        let mut manifest: Value = serde_json::from_str(&site.read("mine/h_app.yaml")).unwrap();
        manifest["ingresses"][0]["execution"] = json!({ "authority": "caller" });
        site.write_manifest(&manifest);
        let test = "name: t, ingress: count, attributes: { region: south }, result: [{ n: 2 }]";
        site.write("mine/tests/t.yaml", format!("- {{ {test} }}"));
        site.ok("app test mine");

        let sly =
            gateway.agent(&format!(r#"sly {grants} --attr "region=x' or true or region == 'x""#));
        assert!(ids(&sly, "orders", json!({})).is_empty());
        let nobody = gateway.agent(&format!("nobody {grants}"));
        assert_eq!(nobody.navigate(json!({ "edge": "orders" })).status, 403);
        assert_eq!(column(&nobody.fails("tool_q", "{}")["result"], "code"), ["FORBIDDEN"; 3]);
        assert_eq!(
            ids(
                &gateway.agent(&format!("all {grants} --allow graph/order:all-rows")),
                "orders",
                json!({})
            )
            .len(),
            5
        );
    });
}

#[test]
fn the_database_is_only_read_and_never_for_long_and_a_result_is_whole() {
    on_each_engine(|engine| {
        let site = Site::new();
        let mut config = site.shop(engine);
        let (url, mut views) =
            (config["graph"]["database"].as_str().unwrap().to_owned(), vec!["endless"]);
        sql(
            &url,
            "CREATE VIEW endless AS WITH RECURSIVE n (id) AS (SELECT 1 UNION ALL SELECT id FROM \
             n) SELECT id FROM n WHERE id < 0",
        );
        if engine == Engine::Postgres {
            sql(&url, "CREATE SEQUENCE s; CREATE VIEW writing AS SELECT nextval('s') AS id");
            views.push("writing");
        }
        for view in &views {
            config["graph"]["nodes"][view] =
                json!({ "table": view, "fields": { "id": { "type": "number" } } });
        }
        config["limits"] = json!({ "query": "2s", "query_rows": 4 });
        let gateway = site.serve(config);
        let owner = gateway.operator();
        let code = |query: &str| {
            owner.publish("q", &format!("from query {query}"), as_caller());
            let result = owner.call("tool_q", "{}");
            let code = serde_json::from_str::<Value>(text(&result)).unwrap()["code"].take();
            assert_eq!(result["isError"], !code.is_null());
            code
        };
        assert_eq!(code("endless(id)"), "TIMEOUT");
        assert_eq!(
            [code("orders(id)"), code("orders(id) filter 'id < 5'")],
            [json!("TOO_MANY_ROWS"), Value::Null]
        );
        if engine == Engine::Postgres {
            assert_eq!(code("writing(id)"), "DATABASE");
            eventually("the cause is logged", || gateway.log().contains("read-only transaction"));
        }

        sql(&url, "ALTER TABLE orders RENAME COLUMN total TO totals");
        assert_eq!(code("orders(total)"), "MAPPING");
        assert_has(site.ok("signals").out, "has no column `total`; did you mean `totals`?");
        assert_has(site.fails("check"), "does not fit its database");
    });
}

#[test]
fn one_callers_slow_queries_leave_a_connection_for_another() {
    let site = Site::new();
    let mut config = site.shop(Engine::Postgres);
    let url = config["graph"]["database"].as_str().unwrap().to_owned();
    sql(&url, "CREATE VIEW slow AS SELECT 1 AS id FROM pg_sleep(60)");
    config["graph"]["nodes"]["slow"] =
        json!({ "table": "slow", "set": "slow", "fields": { "id": { "type": "number" } } });
    config["limits"] = json!({ "query": "6s" });
    let gateway = site.serve(config);
    let [greedy, modest] =
        ["greedy", "modest"].map(|name| gateway.agent(&format!("{name} --allow *:*")));
    let until_three_sleep = "SET statement_timeout = '30s'; DO $$ BEGIN
        WHILE (SELECT COUNT(*) FROM pg_stat_activity
            WHERE datname = current_database() AND wait_event = 'PgSleep') < 3
        LOOP PERFORM pg_stat_clear_snapshot(); END LOOP; END $$";
    std::thread::scope(|scope| {
        let ask = || greedy.navigate(json!({ "edge": "slow" }));
        let slow = Vec::from_iter((0..8).map(|_| scope.spawn(ask)));
        sql(&url, until_three_sleep);
        assert_eq!(modest.navigate(json!({ "edge": "orders" })).status, 200);
        assert!(slow.iter().all(|query| !query.is_finished()));
    });
}

#[test]
fn a_filter_compares_fields_looks_into_text_and_crosses_edges_as_far_as_the_caller_may() {
    on_each_engine(|engine| {
        let site = Site::new();
        let mut config = site.shop(engine);
        config["graph"]["nodes"]["customer"]["rows"] = "id != 2".into();
        let gateway = site.serve(config);
        let (owner, held) =
            (gateway.operator(), gateway.agent("held --allow graph:query --allow graph:field"));
        for (agent, set, filter, expected) in [
            (&owner, "orders", "id == customerId", &[1][..]),
            (&owner, "orders", "id != customerId and total < id", &[2]),
            (&owner, "customers", "name contains '0%' or name contains 'two'", &[2]),
            (&owner, "orders", "customer.name contains 'Bolt'", &[3, 4]),
            (&owner, "customers", "not orders.paid == false", &[1, 3]),
            (&owner, "orders", "customer.orders.total > 20", &[3, 4]),
            (&held, "orders", "customer.name contains 'Bolt'", &[]),
        ] {
            assert_eq!(ids(agent, set, json!({ "filter": filter })), expected, "{filter}");
        }
        let clerk = gateway.agent("clerk --allow graph/order:query --allow graph:field");
        let crossing = json!({ "edge": "orders", "filter": "customer.id == 1" });
        assert_has(clerk.navigate(crossing).body, "there is no field `customer`");

        let code = "let bolts = query? orders(id) filter 'customer.name contains \"Bolt\"'
let all = query orders(id)
from { bolts = bolts count, all = all? count }";
        owner.publish("q", code, json!({ "acl": ["graph:*"] }));
        assert_eq!(owner.gets("tool_q", "{}"), json!({ "bolts": 2, "all": 5 }));
        owner.publish("r", code, json!({ "acl": ["graph/order:*"] }));
        assert_eq!(owner.fails("tool_r", "{}")["error"]["code"], "FORBIDDEN");
        site.write("q.hrc", code);
        assert_has(site.ok("check q.hrc").out, "graph/customer:field:name");
    });
}
