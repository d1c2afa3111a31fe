//! The console's forms, sent twice or from a page that is out of date.

use crate::harness::*;

#[test]
fn a_form_that_is_sent_again_gets_the_same_answer_and_does_nothing_more() {
    let site = Site::with_shared_key();
    let up = Fixture::http(&site, "up", &["t"]);
    let gateway = site.serve(site.stored_in(Engine::Postgres, up.alone()));
    let second = site.start("serve --data second");
    let owner = site.person(&gateway, "owner@example.com --rank owner");
    let form_id = || owner.page("tools/up_t").field("form_id").unwrap();
    let form = json!({ "form_id": form_id() });
    let answers = at_once(8, |_| owner.submit("tools/up_t", form.clone()).body);
    assert_has(&answers[0], "up:t");
    assert!(answers.iter().all(|answer| *answer == answers[0]));
    let elsewhere = Browser::with_cookie(&second, &owner.cookie).submit("tools/up_t", form);
    assert_has(elsewhere.body, "has been sent before");
    assert_eq!(up.calls().len(), 1);
    owner.submit("tools/up_t", json!({ "form_id": form_id() }));
    assert_eq!(up.calls().len(), 2);

    let invitation = json!({ "form_id": form_id(), "email": "ann@example.com" });
    let [first, reloaded] = [(); 2].map(|()| owner.submit("members", invitation.clone()).body);
    assert_has(&first, "accept-invitation");
    assert_eq!(first, reloaded);
}

#[test]
fn withdrawing_an_invitation_never_removes_who_has_joined_meanwhile() {
    let site = Site::new();
    let gateway = site.serve(json!({}));
    let owner = site.person(&gateway, "owner@example.com --rank owner");
    let withdraw = |email| owner.submit("members", json!({ "do": "withdraw", "email": email }));
    let ann = site.person(&gateway, "ann@example.com");
    assert_has(withdraw("ann@example.com").body, "may have joined");
    assert_has(ann.page("setup").body, "ann@example.com");

    site.ok("people invite bob@example.com");
    withdraw("bob@example.com");
    assert_lacks(owner.page("members").body, "bob@example.com");
    let admin = site.person(&gateway, "admin@example.com --rank admin");
    admin.submit("members", json!({ "email": "eve@example.com" }));
    assert_has(owner.page("members").body, "eve@example.com");
    site.ok("people remove admin@example.com");
    assert_lacks(owner.page("members").body, "eve@example.com");
    assert_has(
        owner.agent.visit("/console/default").headers["location"].to_str().unwrap(),
        "activity",
    );
}

#[test]
fn receipts_are_searched_to_the_second() {
    let site = Site::new();
    let up = Fixture::http(&site, "up", &["t"]);
    let gateway = site.serve(up.alone());
    let owner = site.person(&gateway, "owner@example.com --rank owner");
    gateway.agent("agent").says("up_t", "{}");
    let at: jiff::Timestamp = site.last_receipt()["at"].as_str().unwrap().parse().unwrap();
    let [day, second] = ["%F", "%FT%T"].map(|format| at.strftime(format).to_string());
    let next = (at + jiff::SignedDuration::from_secs(1)).strftime("%FT%T");
    for (query, rows) in [
        (format!("from={day}&to={day}"), 1),
        (format!("from={second}&to={next}"), 1),
        (format!("from={next}"), 0),
        (format!("to={second}"), 0),
        (format!("to={next}%2B01:00"), 0),
    ] {
        assert_eq!(
            owner.page(&format!("calls.csv?{query}")).body.lines().count() - 1,
            rows,
            "{query}"
        );
    }
    assert_eq!(owner.page("calls?from=noon").status, 400);
}

#[test]
fn two_people_and_two_tabs_lose_nothing_to_each_other_or_to_a_sign_in() {
    let site = Site::new();
    let gateway = site.serve(json!({}));
    gateway.operator().put("/resources/iam/roles/team", json!({ "acl": ["connect:inspect"] }));
    let [ann, bob] = ["ann", "bob"]
        .map(|name| site.ok(&format!("people invite {name}@example.com --rank admin")).out);
    let role = "/console/default/roles/team";
    let read = chromium(json!([
        ["open", ann.trim()], ["fill", "Password", PASSWORD], ["press", "Make account"],
        ["open", role], ["fill", "Permissions", "receipts:read"],
        ["tab", "bob", "bob", { "javaScriptEnabled": false }],
        ["open", bob.trim()], ["fill", "Password", PASSWORD], ["press", "Make account"],
        ["open", role], ["fill", "Permissions", "jobs:read"], ["press", "Save"],
        ["see", "Saved team"],
        ["tab", "first"], ["press", "Save"], ["see", "changed since you opened the page"],
        ["read", "pre"],
        ["tab", "second"], ["open", gateway.url], ["press", "Sign out"],
        ["tab", "first"], ["press", "Save"], ["see", "You have been signed out"],
        ["tab", "second"], ["fill", "E-mail", "ann@example.com"], ["fill", "Password", PASSWORD],
        ["press", "Sign in"],
        ["tab", "first"], ["press", "Then return"], ["see", "nothing was done"], ["read", "pre"],
        ["press", "Save"], ["see", "Saved team"], ["read", "pre"],
        ["press", "Delete this role"], ["see", "does not come back"], ["press", "Go back"],
        ["press", "Delete this role"], ["press", "Delete team"], ["see", "Deleted team"],
    ]));
    assert_eq!(read, ["jobs:read", "jobs:read", "receipts:read"]);
}
