//! The Portal's views, and the MCP App that leads to them.

use crate::harness::*;

const OPEN: &str = "param path: text
param phrase: text = ''
from { portal = { viewPath = path, query = { phrase = phrase, n = 9007199254740993 } } }";

pub fn configure(site: &Site, engine: Engine) -> Value {
    let (mut config, mut manifest) = (site.shop(engine), site.app("sales", &[("open", OPEN)]));
    manifest["ingresses"][0]["properties"] = json!({ "portal": true });
    manifest["views"] = json!([
        {
            "path": "/sales/orders", "node": "order",
            "fields": ["reference", "total"], "orderBy": "total desc",
        },
        { "path": "/customers", "node": "customer" },
    ]);
    site.write_manifest(&manifest);
    config["apps"] = json!(["./sales"]);
    config["graph"]["nodes"]["order"]["rows"] = "region == 'north'".into();
    config["roles"]["clerk"] =
        json!(["graph/order:query", "graph/order:field:id", "graph/order:field:reference"]);
    config
}

#[test]
fn a_view_shows_what_the_signed_in_person_may_read_and_no_more() {
    on_each_engine(|engine| {
        let site = Site::new();
        let gateway = site.serve(configure(&site, engine));
        let owner = site.person(&gateway, "owner@example.com --rank owner");
        let clerk = site.person(&gateway, "clerk@example.com --role clerk");
        for (person, page, status, has, lacks) in [
            (&owner, "sales/orders", 200, "5 in all", "Region"),
            (&owner, "sales/orders?phrase=a-2", 200, "A-2", "A-1"),
            (&owner, "sales/orders?reference=B'3", 200, "1 in all", "A-1"),
            (&owner, "sales/orders?reference='+or+true+or+'", 200, "Nothing matches", "A-1"),
            (&owner, "sales/orders?id=1", 200, "portal/customers?id=1", "Bolt"),
            (&owner, "customers?id=2", 200, "portal/sales/orders?id=4", "A-1"),
            (&owner, "sales/orders?id=1+or+true", 400, "takes a number", "A-1"),
            (&owner, "sales/nothing", 404, "no such view", "A-1"),
            (&clerk, "sales/orders", 200, "3 in all", "Total"),
            (&clerk, "sales/orders?id=1", 200, "A-1", "Acme"),
            (&clerk, "sales/orders?id=3", 404, "no such order", "B&"),
            (&clerk, "sales/orders?total=30", 200, "Not filtered by total", "Total"),
            (&owner, "sales/orders?utm_source=mail", 200, "5 in all", "Region"),
            (&owner, "sales/orders?phrase=a&orderBy=reference+desc", 200, "aria-sort=\"desc", "B&"),
            (&clerk, "sales/orders?orderBy=total", 403, "no field", "A-1"),
            (&clerk, "customers", 404, "no such view", "Acme"),
        ] {
            let answer = person.page(&format!("portal/{page}"));
            assert_eq!(answer.status, status, "{page}");
            assert_has(&answer.body, has);
            assert_lacks(answer.body, lacks);
        }
        let with_token = gateway.operator().get("/console/default/portal/sales/orders");
        with_token.assert_asks_to_sign_in();
    });
}

#[test]
fn the_app_offers_a_sound_destination_and_no_token_goes_with_it() {
    let site = Site::new();
    let mut config = configure(&site, Engine::Sqlite);
    let gateway = site.serve(config.clone());
    let agent = gateway.agent("host");
    let open = |paths: &[&str]| {
        let calls =
            Value::from_iter(paths.iter().map(|path| json!({ "path": path, "phrase": "a&b #é" })));
        let mut host = std::process::Command::new("node");
        host.args([&peer("host.js"), &format!("{}/mcp", gateway.url), &agent.token]);
        let output = host.args(["apps_sales_open", &calls.to_string()]).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        serde_json::from_slice::<Value>(&output.stdout).unwrap()
    };
    let unsound = [
        "//a.example",
        "https://a.example",
        "/a?b",
        "/a#b",
        "/a\\b",
        "/a\nb",
        "a",
        "/../x",
        "/%2e%2E/x",
    ];
    let seen = open(&[&["/sales/orders"][..], &unsound].concat());
    let query = "phrase=a%26b+%23%C3%A9&n=9007199254740993";
    assert_eq!(
        seen["links"][0],
        format!("{}/console/default/portal/sales/orders?{query}", gateway.url)
    );
    assert_eq!(seen["links"].as_array().unwrap()[1..], vec![Value::Null; unsound.len()]);
    assert_eq!(seen["heading"], "Sign in");
    assert_has(&seen["sent"], "/console/default/portal/sales/orders");
    assert_lacks(&seen, &agent.token);

    let own = Provider::start(|_| {
        axum::response::IntoResponse::into_response(axum::response::Html("<h1>Ours</h1>"))
    });
    config["portal_url"] = format!("{}/office/", own.url).into();
    site.configure(config);
    site.ok("config apply");
    assert_eq!(open(&["/order"])["heading"], "Ours");
    assert_eq!(own.seen()[0].target, format!("/office/order?{query}"));
    assert_lacks(format!("{:?}", own.seen()), &agent.token);
}

#[test]
fn a_view_that_does_not_fit_the_graph_fails_the_check() {
    let site = Site::new();
    site.configure(configure(&site, Engine::Sqlite));
    site.ok("check");
    site.write(
        "sales/h_app.yaml",
        site.read("sales/h_app.yaml").replace("\"reference\"", "\"referense\""),
    );
    assert_has(site.fails("check"), "did you mean `reference`");
}

#[test]
fn a_long_view_and_a_long_edge_are_paged_both_ways() {
    let site = Site::new();
    let config = configure(&site, Engine::Sqlite);
    let more = "WITH RECURSIVE n(i) AS (SELECT 101 UNION ALL SELECT i + 1 FROM n WHERE i < 160)
        INSERT INTO orders (id, customer_id, reference, total, region, created_at, paid)
        SELECT i, 1, '', 1000 * i + 0.5, 'north', '2031-01-01T00:00:00Z', TRUE FROM n";
    sql(&format!("sqlite:{}", site.path("user.db").display()), more);
    let gateway = site.serve(config);
    let owner = site.person(&gateway, "owner@example.com --rank owner");
    let first = owner.page("portal/sales/orders");
    assert_has(first.words(), "Open 160,000.50");
    let third = owner.page(&owner.page(&first.link("Next")).link("Next"));
    assert_has(third.words(), "51–65 of 65");
    assert_has(owner.page(&third.link("Previous")).words(), "Open 135,000.50");
    let page = |query| owner.page(&format!("portal/sales/orders?{query}"));
    assert_has(page("_page=7").words(), "1–25 of 65");
    assert_has(page("phrase=A").body, r#"aria-sort="descending""#);
    for query in ["region=north", "orderBy=nope", "id=999"] {
        assert_eq!(page(query).link("Show all"), "portal/sales/orders");
    }
    let edge = owner.page(&owner.page("portal/customers?id=1").link("See them all"));
    assert_has(owner.page(&edge.link("Next")).words(), "26–50 of 6");
}
