//! The routes under `/connect`: who may use each, and workspaces.

use crate::harness::*;

const SCOPES: [&str; 3] = ["connect:read", "connect:write", "connect:credential"];

fn with_scopes(gateway: &Gateway, name: &str, scopes: &[&str]) -> Agent {
    gateway.agent(&format!("{name} --scope {}", scopes.join(" --scope ")))
}

pub fn id_of(owner: &Agent, name: &str) -> String {
    let route = format!("GET workspaces/{}/members", model::DEFAULT_WORKSPACE);
    let members = owner.connected(&route, Value::Null)["members"].take();
    let found = members.as_array().unwrap().iter().find(|member| member["name"] == name);
    found.unwrap()["userId"].as_str().unwrap().into()
}

pub fn grant(by: &Agent, workspace: &str, user: &str, role: &str) -> Answer {
    by.connect(&format!("PUT workspaces/{workspace}/members/{user}"), json!({ "role": role }))
}

pub fn create(owner: &Agent, name: &str) -> String {
    let created = owner.connected("POST workspaces", json!({ "name": name }));
    created["workspace"]["id"].as_str().unwrap().into()
}

pub fn switch(gateway: &Gateway, agent: &Agent, workspace: &str) -> Agent {
    let issued = agent.connected(&format!("POST workspaces/{workspace}/token"), Value::Null);
    Agent::new(&gateway.url, issued["token"].as_str().unwrap())
}

/// Receipt's own table: the route, its scope, and whether it needs an owner or admin.
const ROUTES: &str = "
    POST mcp credential
    GET workspaces read
    POST workspaces write admin
    PATCH workspaces/{id} write admin
    DELETE workspaces/{id} write admin
    POST workspaces/{id}/token read
    GET workspaces/{id}/members read admin
    PUT workspaces/{id}/members/{userId} write admin
    DELETE workspaces/{id}/members/{userId} write admin
    GET agent/connections read
    POST tools credential
    POST call credential
    GET capabilities read
    GET connectors read
    GET connections read
    DELETE connections/{id} write admin
    POST connections/{id}/check write admin
    PUT connections/{id}/document write admin
    GET connections/{id}/actions read
    PATCH connections/{id}/actions write admin
    GET connections/{id}/repositories read
    PATCH connections/{id}/repositories write admin
    GET nango/health read
    POST nango/sessions write admin
    POST nango/webhook none
    POST credential/{provider} credential
    POST credential/github/import write
    POST credential/aws/import write";

#[test]
fn every_route_holds_to_its_scope_and_check_for_every_rank() {
    let site = Site::new();
    let gateway = site.serve(json!({}));
    let (owner, home) = (gateway.operator(), model::DEFAULT_WORKSPACE);
    let mut callers = Vec::new();
    for (rank, scope) in ["owner", "admin", "member"].iter().flat_map(|r| SCOPES.map(|s| (*r, s))) {
        let name = format!("{rank}-{}", &scope[8..]);
        callers.push((rank, scope, with_scopes(&gateway, &name, &[scope])));
        assert_eq!(grant(&owner, home, &id_of(&owner, &name), rank).status, 200);
    }
    let (leaver, side) = (with_scopes(&gateway, "leaver", &SCOPES), create(&owner, "Side"));
    grant(&owner, &side, &id_of(&owner, "leaver"), "admin");
    let leaver = switch(&gateway, &leaver, &side);
    owner.connected(
        &format!("DELETE workspaces/{side}/members/{}", id_of(&owner, "leaver")),
        Value::Null,
    );

    let described = owner.get("/openapi.json").json()["paths"].take();
    let ours =
        described.as_object().unwrap().iter().filter(|(path, _)| path.starts_with("/connect/"));
    assert_eq!(ours.map(|(_, item)| item.as_object().unwrap().len()).sum::<usize>(), 29);
    // It fits every route, and changes nothing.
    let body = json!({
        "name": "", "role": "member", "connection": "none", "provider": "none", "token": "",
        "openapi": "",
        "credentials": { "Version": 0, "AccessKeyId": "", "SecretAccessKey": "" },
    });
    for line in ROUTES.trim().lines() {
        let words = Vec::from_iter(line.split_whitespace());
        let (method, path, needed) = (words[0], words[1], format!("connect:{}", words[2]));
        let route = format!("{method} {}", path.replace("{id}", home).replace(['{', '}'], ""));
        let stranger = Agent::new(&gateway.url, "cf_unknown").connect(&route, body.clone());
        assert_eq!(
            (stranger.status, stranger.headers["cache-control"].to_str().unwrap()),
            (401, "no-store")
        );
        if words[2] == "none" {
            stranger.assert_refused(401, "invalid Nango webhook signature");
            continue;
        }
        assert_eq!(described[format!("/connect/{path}")][method.to_lowercase()]["x-scope"], needed);
        leaver.connect(&route, body.clone()).assert_refused(403, "workspace_membership_required");
        let is_forthcoming = ["tools", "call"].contains(&path);
        if is_forthcoming {
            assert_eq!(stranger.json()["code"], "receipt_connect_runtime_authentication_required");
        }
        for (rank, scope, caller) in &callers {
            let answer = caller.connect(&route, body.clone());
            match (*scope == needed, words.len() == 4 && *rank == "member") {
                (false, _) if is_forthcoming => {
                    let code = json!("receipt_connect_execution_scope_missing");
                    assert_eq!((answer.status, answer.json()["code"].take()), (403, code));
                }
                (false, _) => answer.assert_refused(401, "unauthorized"),
                (true, true) => assert_eq!(answer.status, 403, "{route}: {answer:?}"),
                (true, false) => assert!(
                    [200, 400, 404, 409].contains(&answer.status),
                    "{route} as {rank}: {answer:?}"
                ),
            }
        }
    }
    owner.send("POST", "/connect/tools", "{").assert_refused(400, "Malformed JSON body");
    owner.send("POST", "/connect/tools", "[]").assert_refused(400, "must be a JSON object");
}

#[test]
fn nothing_of_one_workspace_is_seen_or_called_from_another() {
    on_each_engine(|engine| {
        let (site, provider, mut config) = (Site::new(), Provider::echo(), open_to_loopback());
        if engine == Engine::Postgres {
            config["database"] = Database::create().into();
        }
        let gateway = site.serve(config);
        let (owner, clerk) = (gateway.operator(), with_scopes(&gateway, "clerk", &SCOPES));
        site.connect("notion", &provider);
        site.ok("workspace create 'Side Project'");
        site.ok("workspace use side-project");
        assert_has(site.ok("workspace list").out, "* Side Project (ws_");
        site.connect("sentry", &provider);
        site.ok("workspace grant clerk");
        let side = site.json("workspace current")["workspace"]["id"].as_str().unwrap().to_owned();
        let (there, local) = (switch(&gateway, &clerk, &side), gateway.agent("local"));

        assert_eq!(clerk.names(), ["notion_read-provider-resource"]);
        assert_eq!(there.names(), ["sentry_read-provider-resource"]);
        let alias = clerk.on("/connect/mcp").names()[0].take();
        there.on("/connect/mcp").assert_hidden(alias.as_str().unwrap());
        let id = clerk.connected("GET connections", Value::Null)["connections"][0]["id"].take();
        there.read(id.as_str().unwrap(), "/x").assert_refused(404, "No active");
        assert_eq!(
            [there.read("sentry", "/x").status, local.read("sentry", "/x").status],
            [200, 200]
        );
        assert_eq!(column(&site.json("token list"), "name"), ["operator", "clerk", "local"]);
        assert_lacks(site.ok("receipts export").out, "connections/notion");
        site.ok("receipts verify");
        let apply = json!({ "digest": "", "dryRun": true });
        assert_eq!(
            switch(&gateway, &owner, &side).send("POST", "/api/config/apply", apply).status,
            403
        );
        let moved = local.token.split_once('.').unwrap().0;
        assert_eq!(Agent::new(&gateway.url, moved).rpc("ping", "{}").status, 401);

        assert_has(site.fails("workspace delete side-project"), "current workspace");
        site.ok("workspace use default");
        site.ok("token revoke clerk");
        assert_eq!(there.read("sentry", "/x").status, 401);
        assert_has(site.fails("workspace delete side-project"), "connections must be removed");
        switch(&gateway, &owner, &side).connected("DELETE connections/sentry", Value::Null);
        site.ok("workspace delete 'side project'");
        assert_eq!(local.rpc("ping", "{}").status, 401);
        assert_ne!(create(&owner, "Side Project"), side);

        gateway.stop();
        let gateway = site.start("serve");
        site.write("side", site.ok(&format!("receipts export --deleted {side}")).out);
        assert_eq!(site.json("receipts verify side")["calls"], 2);
        let auditor = gateway.agent("auditor --allow receipts:read");
        assert_eq!(auditor.get(&format!("/api/receipts/export?deleted={side}")).status, 403);
    });
}

#[test]
fn each_workspace_has_its_own_count_of_a_built_in_tool() {
    let site = Site::new();
    let gateway = site.serve(json!({}));
    let owner = gateway.operator();
    let sides = ["One", "Two"].map(|name| create(&owner, name));
    for side in &sides {
        switch(&gateway, &owner, side).gets("system_search_tools", json!({ "query": "any" }));
    }
    let metrics = owner.get("/metrics").body;
    for side in sides {
        assert_has(&metrics, &format!(r#"{{workspace="{side}",connection="",outcome="ok"}} 1"#));
    }
}

#[test]
fn workspaces_have_sound_names_and_ranks_follow_the_organization() {
    let site = Site::new();
    let gateway = site.serve(json!({}));
    let (owner, home) = (gateway.operator(), model::DEFAULT_WORKSPACE);
    let side = create(&owner, "Side");
    for (name, status, error) in [
        (&*"x".repeat(121), 400, "workspace name is too long"),
        (" - ", 400, "workspace name is invalid"),
        ("Receipt System Global", 400, "reserved system prefix"),
        ("DEFAULT", 409, "a workspace with this name already exists"),
    ] {
        for route in ["POST workspaces".into(), format!("PATCH workspaces/{side}")] {
            owner.connect(&route, json!({ "name": name })).assert_refused(status, error);
        }
    }
    owner
        .connect("DELETE workspaces/ws_none", Value::Null)
        .assert_refused(404, "workspace not found");
    owner
        .connect(&format!("DELETE workspaces/{home}"), Value::Null)
        .assert_refused(409, "cannot be deleted");

    let clerk = with_scopes(&gateway, "clerk", &SCOPES);
    let (user, operator) = (id_of(&owner, "clerk"), id_of(&owner, "operator"));
    let roles = || column(&clerk.connected("GET workspaces", Value::Null)["workspaces"], "role");
    assert_eq!(roles(), ["member"]);
    clerk
        .connect(&format!("POST workspaces/{side}/token"), Value::Null)
        .assert_refused(404, "or unavailable");
    grant(&owner, home, &user, "admin");
    assert_eq!(roles(), ["admin", "admin"]);
    grant(&clerk, home, &user, "owner").assert_refused(403, "only an owner");
    grant(&owner, home, &operator, "member").assert_refused(409, "stays an owner");
    grant(&owner, &side, "svc_none", "member")
        .assert_refused(404, "not a member of the organization");
    let there = switch(&gateway, &clerk, &side);
    assert_eq!([clerk.get("/api/tokens").status, there.get("/api/tokens").status], [403, 403]);
    grant(&owner, home, &user, "member");
    there
        .connect("GET connections", Value::Null)
        .assert_refused(403, "workspace_membership_required");
}

#[test]
fn the_gateways_own_description_imports_whole() {
    let site = Site::new();
    let gateway = site.serve(open_to_loopback());
    let owner = gateway.operator();
    site.feed(
        &format!("connect openapi --name own --openapi {}/openapi.json --stdin", gateway.url),
        &owner.token,
    );
    site.ok("connect allow openapi-own get_connect_workspaces");
    site.feed("connect openapi-own --stdin", &gateway.agent("second --scope connect:read").token);
    assert!(!site.signals().contains(&json!("OPERATION_SKIPPED")));
    let listed = owner.gets("openapi-own_get_connect_workspaces", "{}");
    assert_eq!(listed["data"]["workspaces"][0]["role"], "member");
    site.ok("connect disconnect openapi-own");
}
