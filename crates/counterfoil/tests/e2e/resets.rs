//! Getting back in after forgetting a password.

use crate::harness::*;

const NEW: &str = "another long password";

fn link_in(page: &str) -> String {
    format!("/auth/reset/{}", &page.split("/auth/reset/").nth(1).unwrap()[..43])
}

#[test]
fn a_reset_link_works_once_and_keeps_all_but_the_old_sessions() {
    on_each_engine(|engine| {
        let site = Site::with_shared_key();
        let gateway = site.serve(site.stored_in(engine, json!({ "roles": { "clerk": [] } })));
        let ann = site.person(&gateway, "ann@example.com --role clerk");
        let members = site.json("workspace members");
        let [link, spare] = [(); 2].map(|()| link_in(&site.ok("people reset Ann@example.com").out));
        let stranger = Agent::new(&gateway.url, "");
        let set = |link: &str, password| post(&stranger, link, json!({ "password": password }));
        assert_has(set(&link, "short").body, "12 to 1024");
        assert_has(ann.page("setup").body, "ann@example.com");

        let seen = chromium(json!([
            ["open", format!("{}{link}", gateway.url)],
            ["fill", "Password", NEW],
            ["press", "Set password"],
            ["read", "header"],
        ]));
        assert_has(seen.concat(), "Sign out");
        ann.page("setup").assert_asks_to_sign_in();
        assert_eq!([set(&link, NEW).status, set(&spare, NEW).status], [404; 2]);
        assert_eq!(site.json("workspace members"), members);
        assert_has(site.ok("receipts list --changes").out, "password.reset");
        assert_has(site.fails("people reset nobody@example.com"), "no account");
    });
}

#[test]
fn a_link_is_only_for_one_who_would_gain_nothing_by_it() {
    let site = Site::new();
    let gateway = site.serve(json!({}));
    let admin = site.person(&gateway, "admin@example.com --rank admin").terminal();
    let ann = site.person(&gateway, "ann@example.com").terminal();
    site.person(&gateway, "owner@example.com --rank owner");
    let offer =
        |by: &Agent, name| by.send("POST", &format!("/api/people/{name}@example.com/reset"), "");
    assert_eq!([offer(&admin, "owner").status, offer(&ann, "admin").status], [403; 2]);
    let link = link_in(&offer(&admin, "ann").body);
    let stranger = Agent::new(&gateway.url, "");
    assert_eq!(stranger.get(&link).status, 200);

    site.ok("workspace create Side");
    site.ok("workspace use side");
    site.ok("workspace grant ann@example.com owner");
    assert_eq!([offer(&admin, "ann").status, stranger.get(&link).status], [403; 2]);
    assert_eq!(offer(&gateway.operator(), "ann").status, 200);
}
