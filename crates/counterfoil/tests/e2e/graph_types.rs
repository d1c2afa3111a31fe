//! `graph init`, and the ways in which real databases spell their values.

use crate::graph_queries::ids;
use crate::harness::*;
use crate::official_clients::client;

/// Nine hours from UTC, which must make no difference.
fn site() -> Site {
    Site::new().with_env("TZ", "JST-9")
}

fn mapped<'a>(site: &'a Site, engine: Engine, statements: &str) -> Gateway<'a> {
    site.ok(&format!("graph init {}", site.database(engine, statements)));
    site.ok("check");
    site.start("serve --listen 127.0.0.1:0")
}

#[test]
fn init_maps_tables_views_and_foreign_keys() {
    on_each_engine(|engine| {
        let site = site();
        let gateway = mapped(
            &site,
            engine,
            r#"
            CREATE TABLE people (
                id INTEGER PRIMARY KEY,
                "Full Name" TEXT NOT NULL,
                boss_id INTEGER REFERENCES people,
                password_hash TEXT
            );
            CREATE TABLE "OrderLine" (
                "OrderId" INTEGER NOT NULL, "2nd ""no""" INTEGER NOT NULL, "select" TEXT,
                seller INTEGER NOT NULL REFERENCES people (id),
                buyer_id INTEGER REFERENCES people (id),
                PRIMARY KEY ("OrderId", "2nd ""no""")
            );
            CREATE VIEW bosses AS SELECT id FROM people WHERE boss_id IS NULL;
            INSERT INTO people VALUES (1, 'One', NULL, 'canary'), (2, 'Two', 1, 'canary');
            INSERT INTO "OrderLine" VALUES (1, 2, 's', 1, 2), (1, 1, NULL, 1, NULL)"#,
        );
        assert_lacks(site.read("counterfoil.yaml"), "password");
        assert_has(site.fails("graph init sqlite:any.db"), "already has a `graph`");
        assert_eq!(ids(&gateway.operator(), "bosses", json!({})), [1]);
        site.write(
            "q.hrc",
            "
from
  query people(fullName)
  navigate boss(id)
  navigate orderLinesBySeller(select)
    navigate buyer(fullName)",
        );
        assert_eq!(
            site.json("run q.hrc #"),
            json!([
                { "fullName": "One", "boss": null, "orderLinesBySeller": [
                    { "select": null, "buyer": null },
                    { "select": "s", "buyer": { "fullName": "Two" } },
                ] },
                { "fullName": "Two", "boss": { "id": 1 }, "orderLinesBySeller": [] },
            ])
        );
    });
}

/// Each field of row 1 comes out as expected, fits its tool's schema, and finds that row again.
fn assert_round_trips(gateway: &Gateway, fields: &[(&str, &str, &str)]) {
    let owner = gateway.operator();
    let calls = fields.iter().map(|(field, kind, expected)| {
        let code =
            format!("param v: {kind}\nfrom query things(id, {field}) filter $'{field} == {{v}}'");
        owner.publish(field, &code, json!({ "acl": ["graph:*"] }));
        let (tool, arguments) = (format!("tool_{field}"), format!(r#"{{"v":{expected}}}"#));
        assert_eq!(
            owner.says(&tool, &arguments),
            format!(r#"{{"result":[{{"id":1,"{field}":{expected}}}]}}"#)
        );
        json!([tool, serde_json::from_str::<Value>(&arguments).unwrap()])
    });
    client(
        "1",
        &json!({ "url": format!("{}/mcp", gateway.url), "token": owner.token }),
        &calls.collect(),
    );
}

const UUID: &str = r#""0123abcd-1234-4123-8123-012345678901""#;

#[test]
fn postgres_column_types_come_out_right_and_find_their_row() {
    let site = site();
    let gateway = mapped(
        &site,
        Engine::Postgres,
        "
        CREATE TYPE mood AS ENUM ('glad', 'sad');
        CREATE DOMAIN price AS numeric(8, 2);
        CREATE TABLE things (
            id int PRIMARY KEY, big bigint, exact numeric, single real, cash money, cost price,
            key uuid, day date, clock timestamp, moment timestamptz, feeling mood, code char(4),
            doc jsonb, tags text[], days date[]
        );
        INSERT INTO things VALUES (
            1, 9223372036854775807, 12345678901234567.89, 0.1, 1234.5, 2.50,
            '0123ABCD-1234-4123-8123-012345678901', '2031-03-01', '2031-03-01 00:30:00.123456',
            '2031-03-01 00:30:00+09', 'sad', 'ab', '[1]', ARRAY['a', 'b,\"c'],
            ARRAY[date '2031-03-01']
        );
        INSERT INTO things (id, big, exact, tags)
        VALUES (2, 9223372036854775806, 12345678901234567.88, ARRAY['a']);
        DO $$ BEGIN
            EXECUTE format('ALTER DATABASE %I SET TimeZone = ''Asia/Tokyo''', current_database());
        END $$",
    );
    assert_round_trips(
        &gateway,
        &[
            ("big", "number", "9223372036854775807"),
            ("exact", "number", "12345678901234567.89"),
            ("single", "number", "0.1"),
            ("cash", "number", "1234.5"),
            ("cost", "number", "2.5"),
            ("key", "uuid", UUID),
            ("day", "date", r#""2031-03-01""#),
            ("clock", "datetime", r#""2031-03-01T00:30:00.123456""#),
            ("moment", "instant", r#""2031-02-28T15:30:00Z""#),
            ("feeling", "text", r#""sad""#),
            ("code", "text", r#""ab""#),
            ("doc", "text", r#""[1]""#),
        ],
    );
    let owner = gateway.operator();
    for (filter, expected) in [
        ("tags anyof ['a', 'z']", &[1, 2][..]),
        ("tags allof ['a', 'b,\"c']", &[1]),
        ("days anyof [2031-03-01]", &[1]),
        ("days == nothing", &[2]),
        ("feeling == 'unheard of'", &[]),
        ("day < 2031-03-01T00:00:01Z", &[1]),
    ] {
        assert_eq!(ids(&owner, "things", json!({ "filter": filter })), expected, "{filter}");
    }
    let lists = owner
        .navigate(json!({ "edge": "things", "limit": 1, "node": { "fields": ["tags", "days"] } }));
    assert_eq!(
        lists.json()["things"]["nodes"],
        json!([{ "tags": ["a", "b,\"c"], "days": ["2031-03-01"] }])
    );
}

#[test]
fn sqlite_column_types_come_out_right_and_find_their_row() {
    let site = site();
    let url = site.database(
        Engine::Sqlite,
        "
        CREATE TABLE things (
            id INTEGER PRIMARY KEY, big BIGINT, exact TEXT, float REAL, key BLOB, shouted UUID,
            day DATE, clock DATETIME, moment TEXT, seen_at INTEGER, flag BOOLEAN, tags TEXT
        );
        INSERT INTO things VALUES (
            1, 9223372036854775807, '12345678901234567.89', 0.1,
            x'0123abcd123441238123012345678901', '0123ABCD-1234-4123-8123-012345678901',
            '2031-03-01 00:00:00', '2031-03-01 00:30:00', '2031-03-01T00:30:00+09:00',
            1930091400, 't', '[\"a\", \"b\"]'
        );
        INSERT INTO things (id, big, exact, float, day, flag, tags)
        VALUES (2, 9223372036854775806, '9.5', '', '', 0, '[]')",
    );
    site.ok(&format!("graph init {url}"));
    let mapping =
        site.read("counterfoil.yaml").replace("exact: { type: text", "exact: { type: number");
    site.write("counterfoil.yaml", mapping.replace("tags: { type: text", "tags: { type: [text]"));
    let gateway = site.start("serve --listen 127.0.0.1:0");
    assert_round_trips(
        &gateway,
        &[
            ("big", "number", "9223372036854775807"),
            ("exact", "number", "12345678901234567.89"),
            ("float", "number", "0.1"),
            ("key", "uuid", UUID),
            ("shouted", "uuid", UUID),
            ("day", "date", r#""2031-03-01""#),
            ("clock", "datetime", r#""2031-03-01T00:30:00""#),
            ("moment", "instant", r#""2031-03-01T00:30:00+09:00""#),
            ("seenAt", "instant", r#""2031-03-01T00:30:00Z""#),
            ("flag", "boolean", "true"),
        ],
    );
    for (filter, expected) in [
        ("exact > 10", [1]),
        ("float > 0", [1]),
        ("day == nothing", [2]),
        ("tags allof ['b', 'a']", [1]),
    ] {
        assert_eq!(
            ids(&gateway.operator(), "things", json!({ "filter": filter })),
            expected,
            "{filter}"
        );
    }
    assert_eq!(ids(&gateway.operator(), "things", json!({ "orderBy": "exact" })), [2, 1]);
}

#[test]
fn every_spelling_of_a_time_in_sqlite_is_the_same_time() {
    let texts = [
        "'2031-03-01T00:30:00Z'",
        "'2031-03-01 00:30:00'",
        "'2031-03-01 00:30'",
        "'2031-03-01T00:30:00.000'",
        "'2031-02-28T19:30:00-05:00'",
        "'2031-03-01 09:30:00+09'",
        "'2031-03-01 01:30:00 +0100 CET'",
        "'2031-03-01 00:30:00 UTC'",
    ];
    let others = [
        "'2031/03/01 00:30:00'",
        "1930091400",
        "1930091400000",
        "'1930091400'",
        "julianday('2031-03-01 00:30')",
    ];
    // Where all are spelt alike the index is used, and must find no less.
    for spellings in
        [&[&texts[..], &others].concat(), &texts.to_vec(), &vec![others[1]], &vec![others[2]]]
    {
        let site = site();
        let rows = Vec::from_iter(spellings.iter().map(|at| format!("({at}, 0.1)"))).join(", ");
        let url = site.database(
            Engine::Sqlite,
            &format!(
                "
            CREATE TABLE events (id INTEGER PRIMARY KEY, at TIMESTAMP NOT NULL, cost REAL);
            CREATE INDEX by_time ON events (at);
            INSERT INTO events (at, cost) VALUES {rows}"
            ),
        );
        site.ok(&format!("graph init {url}"));
        let run = |filter: &str| {
            site.write(
                "q.hrc",
                format!(
                    "from query events filter '{filter}'
                     summarize {{ sum = cost sum }} by {{ day = at day }}"
                ),
            );
            site.json("run q.hrc #")
        };
        let all = json!([{ "day": "2031-03-01", "sum": spellings.len() as f64 / 10.0 }]);
        for filter in ["at == 2031-03-01T00:30:00Z", "at >= 2031-03-01", "at < 2031-03-01T00:30:01"]
        {
            assert_eq!(run(filter), all, "{filter} among {spellings:?}");
        }
        assert_eq!(run("at < 2031-03-01"), json!([]));

        sql(&url, "INSERT INTO events (at, cost) VALUES ('03/01/2031', 1)");
        site.write("q.hrc", "from { events = query events(id) filter 'at > 2031-01-01' }");
        let failed = site.run("run q.hrc");
        assert_eq!(failed.code, 1);
        assert_has(failed.out, "`event.at` holds a value that cannot be read as instant");
    }
}

#[test]
fn one_odd_value_fails_no_query() {
    on_each_engine(|engine| {
        let site = site();
        let huge = "123456789012345678901234567890123456789";
        let (lists, number) = match engine {
            Engine::Sqlite => (["TEXT", "'[1,null]'", "'[[1],[2]]'"], "TEXT"),
            Engine::Postgres => (["int[]", "'{1,NULL}'", "'{{1},{2}}'"], "NUMERIC"),
        };
        let [list, with_null, nested] = lists;
        let url = site.database(
            engine,
            &format!(
            "CREATE TABLE things (id INTEGER, day DATE, at TIMESTAMPTZ, n {number}, list {list});
             INSERT INTO things VALUES
                 (1, '2031-01-01', '2031-01-01 00:00:00Z', '1', NULL),
                 (2, '9999-12-31', '9999-12-31 23:59:59Z', '{huge}', {with_null}),
                 (3, 'infinity', '-infinity', 'NaN', {nested})"
        ),
        );
        let field = |kind| json!({ "type": kind, "nullable": true });
        let fields = json!({
            "id": field("number"), "day": field("date"), "at": field("instant"),
            "n": field("number"), "list": field("[number]"),
        });
        let nodes = json!({ "thing": { "table": "things", "key": "id", "fields": fields } });
        let gateway = site.serve(json!({ "graph": { "database": url, "nodes": nodes } }));
        let owner = gateway.operator();
        let all = owner.navigate(
            json!({ "edge": "things", "node": { "fields": ["day", "at", "n", "list"] } }),
        );
        assert_has(
            &all.body,
            &format!(
                r#"{{"day":"9999-12-31","at":"9999-12-31T23:59:59Z","n":{huge},"list":[1,null]}}"#
            ),
        );
        assert_has(&all.body, r#"{"day":"infinity","at":"-infinity","n":"NaN","list":[[1],[2]]}"#);
        for (filter, expected) in [
            ("day > 2040-01-01", &[2, 3][..]),
            ("day == 9999-12-31", &[2]),
            ("at >= 9999-12-31", &[2]),
            ("at < 2031-06-01", &[1, 3]),
            ("n < 5", &[1]),
            ("list anyof [2]", &[3]),
        ] {
            assert_eq!(ids(&owner, "things", json!({ "filter": filter })), expected, "{filter}");
        }
        let rows =
            crate::sql::ask(&owner, "SELECT day, at, list FROM things WHERE id > 1 ORDER BY day");
        let expected = json!([
            ["9999-12-31", "9999-12-31T23:59:59Z", [1, null]],
            ["infinity", "-infinity", [[1], [2]]]
        ]);
        assert_eq!(rows["rows"], expected);
        site.write("q.hrc", "from query things(day, n, list) filter 'id == 3'");
        assert_eq!(
            site.json("run q.hrc #"),
            json!([{ "day": "9999-12-31", "n": null, "list": [1, 2] }])
        );
    });
}

#[test]
fn init_follows_the_keys_of_partitions_and_names_what_it_leaves_out_and_enums_keep_their_order() {
    let site = site();
    let url = site.database(
        Engine::Postgres,
        "CREATE TYPE size AS ENUM ('small', 'medium', 'large');
         CREATE TABLE shops (id int PRIMARY KEY, floor int, size size, UNIQUE (id, floor));
         CREATE TABLE sales (shop_id int, day date) PARTITION BY RANGE (day);
         CREATE TABLE old PARTITION OF sales (shop_id REFERENCES shops)
             FOR VALUES FROM (MINVALUE) TO ('2031-01-01');
         CREATE TABLE new PARTITION OF sales (shop_id REFERENCES shops) DEFAULT;
         CREATE TABLE tills (a int, b int, FOREIGN KEY (a, b) REFERENCES shops (id, floor));
         INSERT INTO shops VALUES (1, 0, 'large'), (2, 0, 'small'), (3, 0, 'medium')",
    );
    assert_has(site.ok(&format!("graph init {url}")).err, "the foreign key tills (a, b) to shops");
    assert_eq!(site.read("counterfoil.yaml").matches("shop: { node: shop,").count(), 1);
    let gateway = site.start("serve --listen 127.0.0.1:0");
    let found = |options| ids(&gateway.operator(), "shops", options);
    assert_eq!(found(json!({ "orderBy": "size" })), [2, 3, 1]);
    assert_eq!(found(json!({ "filter": "size > 'small' or size == 'none'" })), [1, 3]);
    assert_eq!(found(json!({ "filter": "size anyof ['small', 'none']" })), [2]);
}
