//! What single providers ask for. None of them can run here, so these see only what we would send.

use crate::harness::*;

/// Where a person who connects `name` is sent.
fn sign_in_page(site: &Site, gateway: &Gateway, name: &str) -> String {
    let link = url::Url::parse(site.ok(&format!("connect {name} --no-wait")).out.trim()).unwrap();
    let answer = post(&Agent::new(&gateway.url, ""), link.path(), json!({}));
    answer.headers.get("location").map_or(answer.body, |url| url.to_str().unwrap().into())
}

#[test]
fn each_provider_is_asked_at_its_own_address_and_in_its_own_way() {
    let client = json!({ "client_id": "gateway", "client_secret": "client-secret-canary" });
    let mut of_tenant = client.clone();
    of_tenant["tenant"] = "acme.onmicrosoft.com".into();
    let zendesk = json!({
        "connector": "zendesk",
        "base_url": "http://127.0.0.1:1",
        "auth": { "oauth": client },
    });
    let connectors = json!({ "slack": client, "outlook": of_tenant });
    let by = |connector| json!({ "connector": connector });
    let connections = json!({ "desk": zendesk, "chat": by("slack"), "mail": by("outlook") });
    let site = Site::new();
    let gateway = site.serve(json!({ "connectors": connectors, "connections": connections }));
    for (name, place, has_pkce) in [
        ("chat", "https://slack.com/oauth/v2/authorize?", false),
        ("mail", "https://login.microsoftonline.com/acme.onmicrosoft.com/oauth2/", true),
        ("desk", "http://127.0.0.1:1/oauth/authorizations/new?", true),
    ] {
        let page = sign_in_page(&site, &gateway, name);
        assert_has(&page, place);
        assert_eq!(page.contains("code_challenge"), has_pkce, "{page}");
    }
}

#[test]
fn an_account_with_two_atlassian_sites_is_held_to_the_one_that_is_named() {
    let provider = Provider::start(|seen| {
        let site = |id: &str| {
            json!({
                "id": id,
                "name": id,
                "url": format!("https://{id}.atlassian.net"),
            })
        };
        match seen.target.contains("accessible-resources") {
            true => reply(200, json!([site("one"), site("two")])),
            false => reply(200, json!({ "target": seen.target })),
        }
    });
    let mut jira = provider.as_connector("jira-oauth");
    jira["site"] = "https://TWO.atlassian.net/".into();
    let site = Site::new();
    let gateway = site.serve(json!({ "connections": { "jira": jira } }));
    let (agent, tool) = (gateway.agent("agent"), "jira_read-provider-resource");
    assert_eq!(
        agent.gets(tool, json!({ "path": "/rest/a" }))["data"]["target"],
        "/ex/jira/two/rest/a"
    );
    assert_has(agent.complains(tool, json!({ "path": "/ex/jira/one/rest/a" })), "another site");
}
