//! `/resources`, `apply`, the registry and the built-in tools.

use crate::harness::*;

#[test]
fn a_write_creates_updates_or_upserts_by_its_precondition() {
    let site = Site::new();
    let gateway = site.serve(json!({ "roles": { "filed": [] } }));
    let owner = gateway.operator();
    let (path, code) =
        ("/resources/components/a/b.hrc", |n: u8| json!({ "code": format!("from {n}") }));
    let created = owner.send("PUT", path, code(1));
    assert_eq!((created.status, &created.json()["id"]), (201, &json!("a/b.hrc")));
    assert_eq!(owner.send("PUT", path, code(2)).error(), (409, json!("CONFLICT")));
    let tagged = owner.with("if-match", created.headers["etag"].to_str().unwrap());
    assert_eq!([2, 3].map(|n| tagged.send("PUT", path, code(n)).status), [200, 412]);
    assert_eq!(owner.put("components/a/b.hrc", owner.get(path).json())["code"], "from 2");

    let broken = owner.try_put("components/a/b.hrc", json!({ "code": "let a = 1\nfrom b" }));
    let place = &broken.json()["error"]["details"][0];
    assert_eq!((broken.status, &place["line"], &place["column"]), (400, &json!(2), &json!(6)));

    ["c.hrc", "d.hrc"].iter().for_each(|id| drop(owner.put(&format!("components/{id}"), code(1))));
    assert_eq!(
        column(&owner.get("/resources/components?limit=1&after=a/b.hrc").json(), "id"),
        ["c.hrc"]
    );
    let reader = gateway.agent("reader --allow components/a/*:read");
    assert_eq!(column(&reader.get("/resources/components").json(), "id"), ["a/b.hrc"]);
    assert_eq!(
        [reader.get("/resources/components/c.hrc").status, reader.send("DELETE", path, "").status],
        [403; 2]
    );
    assert_eq!([owner.send("DELETE", path, "").status, owner.get(path).status], [204, 404]);
    assert_has(
        owner.try_put("iam/roles/filed", json!({ "acl": [] })).body,
        "comes from counterfoil.yaml",
    );
}

#[test]
fn apply_writes_all_of_a_manifest_or_none_of_it() {
    let site = Site::new();
    let gateway = site.serve(json!({}));
    let manifest = "\
uri: /resources/ingresses/stock/low
spec: { type: mcp, componentId: stock/low.hrc, acl: ['registry/stock:read'] }
---
uri: /resources/components/stock/low.hrc
spec: { codeFile: ./low.hrc, name: Low stock, runtime: reactor }
---
uri: /resources/registry/stock/limit
spec: { value: 3 }
---
";
    site.write("in/h_manifest.yaml", format!("\u{feff}{}", manifest.replace('\n', "\r\n")));
    assert_has(site.fails("apply in/h_manifest.yaml"), "h_manifest.yaml:4:6");
    site.write("in/low.hrc", "from regstry->'stock/limit'");
    assert_has(site.fails("apply in/h_manifest.yaml"), "stock/low.hrc:1:6");
    assert_eq!(site.json("get ingresses"), json!([]));

    site.write("in/low.hrc", "from registry->'stock/limit'");
    assert_eq!(site.ok("apply in/h_manifest.yaml").out.lines().count(), 3);
    let agent = gateway.agent("agent");
    assert_eq!(
        (&agent.tool("tool_stock_low")["title"], agent.gets("tool_stock_low", "{}")),
        (&json!("Low stock"), json!({ "result": 3 }))
    );
    assert_has(site.ok("apply in").err, "Nothing had to change");
    site.write("odd.yaml", "uri: ingresses/odd\nspec: { type: mcp, componentId: absent.hrc }");
    assert_has(site.fails("apply odd.yaml"), "INVALID_COMPONENT");
    site.write(
        "odd.yaml",
        "uri: ingresses/odd
spec:
  type: http
  componentId: stock/low.hrc
  execution: { authority: caller }
  properties: { route: 'odd/{sinse}' }",
    );
    assert_has(site.ok("apply odd.yaml").err, "passes `sinse`, which is no parameter");

    // What the API made outlasts the file, and a restart.
    gateway.stop();
    assert_eq!(site.start("serve").operator().gets("tool_stock_low", "{}")["result"], 3);
}

#[test]
fn a_secret_setting_reaches_its_component_and_nothing_else() {
    let site = Site::new();
    let code = "import 'text'\nlet key = (registry->'apps/shop/settings/key')::text
from {
    length = key length,
    key = key,
    days = registry->'apps/shop/settings/days',
    grace = registry->'apps/shop/grace'
}";
    let mut manifest = site.app("shop", &[("show", code)]);
    manifest["settings"] = json!({
        "key": { "label": { "default": "Key" }, "secret": true },
        "days": { "default": 2 },
    });
    manifest["registryEntries"] = json!([{ "path": "/apps/shop/grace", "value": 3 }]);
    site.write_manifest(&manifest);
    let gateway = site.serve(json!({}));
    let owner = gateway.operator();
    assert_has(site.ok("app install shop").err, "ACL_INSUFFICIENT");
    assert_has(owner.complains("apps_shop_show", "{}"), "registry/apps/shop/settings/key:read");

    manifest["ingresses"][0]["acl"] = json!(["registry/apps/shop:read"]);
    site.write_manifest(&manifest);
    owner.send("POST", "/resources/registry/apps/shop/settings/key", json!("canary-1234"));
    owner.send("POST", "/resources/registry/apps/shop/grace", 5);
    site.ok("app install shop");
    assert_eq!(
        owner.gets("apps_shop_show", "{}"),
        json!({ "length": 11, "key": "[redacted]", "days": 2, "grace": 5 })
    );

    let key = json!({ "key": "apps/shop/settings/key" });
    assert_eq!(
        owner.gets("system_get_registry_value", &key),
        json!({ "key": key["key"], "secret": true })
    );
    manifest["settings"]["key"]["secret"] = false.into();
    site.write_manifest(&manifest);
    for command in ["app install shop", "app remove shop"] {
        site.ok(command);
        assert_lacks(owner.get("/resources/registry").body, "canary");
    }
    let stored = site.stored() + &site.ok("receipts export").out;
    assert!(!(stored + &gateway.log()).contains("canary"));
}

#[test]
fn built_in_tools_and_resources_show_only_what_their_caller_may_read() {
    let site = Site::new();
    let gateway = site.serve(site.shop(Engine::Sqlite));
    let owner = gateway.operator();
    ["mine/a", "mine/b", "theirs"]
        .iter()
        .for_each(|key| drop(owner.send("POST", &format!("/resources/registry/{key}"), 1)));
    assert!(gateway.agent("plain").names().is_empty());

    let keeper = gateway.agent("keeper --allow mcp/tools:call --allow registry/mine:read");
    assert_eq!(keeper.names(), ["system_list_registry_keys", "system_get_registry_value"]);
    assert_eq!(
        keeper.gets("system_list_registry_keys", "{}"),
        json!({ "keys": ["mine/a", "mine/b"] })
    );
    assert_eq!(keeper.gets("system_get_registry_value", r#"{"key":"mine/a"}"#)["value"], 1);
    let [unreadable, absent] = ["theirs", "mine/c"]
        .map(|key| keeper.complains("system_get_registry_value", json!({ "key": key })));
    assert_eq!(unreadable, absent);
    assert_eq!(
        column(&keeper.get("/resources/registry/mine?searchType=prefix&index=true").json(), "key"),
        ["mine/a", "mine/b"]
    );

    let clerk = gateway.agent(
        "clerk --allow mcp/tools:call --allow graph/order:query --allow graph/order:field:id",
    );
    assert_eq!(clerk.names(), ["system_graph_query", "system_sql", "system_sql_tables"]);
    let query = |limit| {
        json!({
            "queries": [{ "edge": "orders", "limit": limit, "node": { "fields": ["id"] } }],
        })
    };
    assert_eq!(clerk.gets("system_graph_query", query(1))["orders"]["nodes"], json!([{ "id": 1 }]));
    clerk.complains("system_graph_query", query(101));

    let listed = clerk.rpc("resources/list", "{}").json();
    assert_eq!(column(&listed["result"]["resources"], "uri"), ["counterfoil://graph/order"]);
    let read = |node: &str| {
        clerk.rpc("resources/read", json!({ "uri": format!("counterfoil://graph/{node}") }))
    };
    assert_has(read("order").body, "orders");
    assert_lacks(read("order").body + &clerk.get("/resources/graph").body, "customer");
    assert_eq!(
        [read("customer").error(), read("none").error()],
        [(200, json!(-32002)), (200, json!(-32002))]
    );
}
