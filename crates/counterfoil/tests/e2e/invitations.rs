//! A person who belongs to one workspace alone, from their invitation to their removal.

use crate::harness::*;

#[test]
fn a_workspace_s_admin_brings_people_into_it_and_into_no_other() {
    on_each_engine(|engine| {
        let site = Site::new();
        let up = Fixture::http(&site, "up", &["t"]);
        let gateway = site.serve(site.stored_in(engine, up.alone()));
        let owner = site.person(&gateway, "owner@example.com --rank owner");
        site.ok("people invite ceo@example.com --rank owner");
        let id = site.json("workspace create Side")["workspace"]["id"].take();
        let at = |page| format!("/console/{}/{page}", id.as_str().unwrap());
        site.ok("workspace use Side");
        let lead = site.person_by(&gateway, "workspace invite lead@example.com --rank admin");
        assert_has(lead.agent.visit("/console").headers["location"].to_str().unwrap(), &at(""));
        assert_eq!(["members", "tools"].map(|page| lead.page(page).status), [404, 404]);
        owner.agent.get(&at("tools"));
        let tokens = site.json("token list");
        let browser =
            tokens.as_array().unwrap().iter().find(|one| one["name"] == "owner@example.com");
        let revoke = json!({ "revoke": browser.unwrap()["id"] });
        assert_eq!(lead.submit(&at("tokens"), revoke).status, 403);

        let send = |form| lead.post(&at("members"), form);
        assert_eq!(send(json!({ "email": "eve@example.com", "rank": "owner" })).status, 403);
        assert_has(
            send(json!({ "email": "ceo@example.com" })).body,
            "invited to another workspace",
        );
        assert_eq!(send(json!({ "do": "withdraw", "email": "ceo@example.com" })).status, 404);
        assert_has(send(json!({ "email": "owner@example.com" })).body, "already has an account");
        assert_has(send(json!({ "do": "add", "email": "no@example.com" })).body, "no account yet");
        let sent = send(json!({ "email": "ann@example.com" })).words();
        let link = sent.split(' ').find(|word| word.starts_with("http")).unwrap();
        assert_has(lead.agent.get(&at("members")).words(), "UTC member system:user");
        assert_lacks(owner.page("members").body, "ann@example.com");

        let stranger = Agent::new(&gateway.url, "");
        let form = json!({ "password": PASSWORD, "form_id": stranger.get(link).field("form_id") });
        let joined = at_once(4, |_| post(&stranger, link, form.clone()));
        assert!(joined.iter().all(|answer| answer.status == 303));
        assert_has(owner.page("members").words(), "ann@example.com member None here");

        site.ok("workspace use default");
        assert_has(site.fails("workspace grant ann@example.com admin"), "invitation from lead@");
        let anns = owner.page("members").link("ann@example.com");
        let promotion = json!({ "rank": "admin", "seen": owner.page(&anns).field("seen") });
        assert_has(owner.propose(&anns, promotion).words(), "could have used the link");
        site.ok("workspace grant ann@example.com --role system:user --vouch");
        let bob = site.person(&gateway, "bob@example.com");
        assert_eq!(send(json!({ "do": "add", "email": "Bob@example.com" })).status, 303);
        assert_eq!(bob.agent.get(&at("tools")).status, 200);

        let late = send(json!({ "email": "late@example.com" })).words();
        let terminal = lead.terminal();
        let own = terminal.get("/connect/workspaces").json();
        assert_eq!(
            (&own["currentWorkspaceId"], own["workspaces"].as_array().unwrap().len()),
            (&id, 1)
        );
        assert_has(lead.page(&at("setup")).words(), "UTC Side Revoke");
        let page = owner.page("members").link("lead@example.com");
        let asked = owner.propose(&page, json!({ "do": "remove" })).words();
        for loss in
            ["roles in Default, Side", "signed out: 2 in all", "invitations end: late@example.com"]
        {
            assert_has(&asked, loss);
        }
        let clients = terminal.get("/api/clients").json();
        let own =
            clients.as_array().unwrap().iter().find(|one| one["workspace"] == "Side").unwrap();
        assert_eq!(bob.submit("setup", json!({ "revoke": own["id"] })).status, 404);
        lead.submit(&at("setup"), json!({ "revoke": own["id"] }));
        assert_eq!(terminal.get("/api/clients").status, 401);
        owner.submit(&page, json!({ "do": "remove" }));
        let late = late.split(' ').find(|word| word.starts_with("http")).unwrap();
        assert_has(stranger.get(late).words(), "withdrawn or has expired. Go to the console");
    });
}

#[test]
fn the_last_owner_and_the_operator_are_not_given_up_unawares() {
    let site = Site::new();
    let gateway = site.serve(json!({}));
    let owner = site.person(&gateway, "owner@example.com --rank owner");
    let page = owner.page("members").link("owner@example.com");
    let seen = owner.page(&page).field("seen");
    for form in [json!({ "do": "remove" }), json!({ "rank": "member", "seen": seen })] {
        assert_has(owner.propose(&page, form).body, "No person will be an owner");
    }
    let operator = site.json("token list")[0]["id"].take();
    assert_has(
        owner.propose("tokens", json!({ "revoke": operator })).body,
        "until it is restarted",
    );
    assert_has(site.ok("workspace members").out, "owner@example.com");
    assert_has(owner.submit(&page, json!({ "do": "reset" })).body, "/auth/reset/");
    assert_has(
        owner.agent.with("accept", "text/html").get("/console/default/nothing").words(),
        "Go to the console Sign out",
    );
}

#[test]
fn interrupted_sign_ins_do_not_shut_a_terminal_out() {
    let site = Site::new();
    let gateway = site.serve(json!({}));
    let person = site.person(&gateway, "ann@example.com");
    let codes = person.device(json!({ "action": "start", "workspace": "nope" })).json();
    person.answer_device(codes["userCode"].as_str().unwrap(), true);
    let poll = json!({ "action": "poll", "deviceCode": codes["deviceCode"] });
    assert_has(person.device(poll).body, "no workspace of that name");
    (0..3).for_each(|_| drop(person.device(json!({ "action": "start" }))));
    site.log_in(&gateway, &person);
}
