//! The console's lists when they are long, and the search of receipts.

use crate::harness::*;

#[test]
fn ten_thousand_tools_are_paged_sorted_filtered_and_allowed() {
    let (site, api) = (Site::new(), Provider::echo());
    let gateway = site.serve(open_to_loopback());
    let owner = site.person(&gateway, "owner@example.com --rank owner");
    let path = |n| (format!("/{n}"), json!({ "get": { "operationId": format!("get{n:05}") } }));
    let paths = serde_json::Map::from_iter((0..10_000).map(path));
    site.write("api.json", json!({ "openapi": "3.0.0", "paths": paths }).to_string());
    site.connect("openapi --openapi api.json", &api);

    let save = |page: &str, mut form: Value| {
        (form["form"], form["digest"]) =
            ("allowlist".into(), owner.page(page).field("digest").into());
        assert_eq!(owner.submit(page, form).status, 303);
    };
    save("connections/openapi", json!({ "do": "allow-all" }));
    save("connections/openapi?find=get099", json!({ "do": "allow-none" }));
    save("connections/openapi?page=2", json!({ "shown": "get00200" }));
    assert_eq!(gateway.agent("agent").names().len(), 9899);

    let first = owner.page("tools?find=openapi");
    assert_has(first.words(), "1–50 of 9,899");
    assert_has(owner.page(&first.link("Last")).words(), "9,851–9,899 of 9,899");
    let backwards = owner.page(&owner.page(&first.link("Tool")).link("Tool"));
    assert_eq!(backwards.link("openapi_"), "tools/openapi_get09899");
    assert_has(owner.page("tools?find=GET0042+read&page=7").words(), "10 that match");
}

#[test]
fn receipts_are_found_as_they_are_shown_and_none_is_dropped() {
    on_each_engine(|engine| {
        let site = Site::new();
        let up = Fixture::http(&site, "up", &["t", "hang"]);
        let mut config = up.alone();
        config["limits"] = json!({ "call": "2s" });
        let gateway = site.serve(site.stored_in(engine, config));
        let (owner, agent) =
            (site.person(&gateway, "owner@example.com --rank owner"), gateway.agent("agent"));
        agent.says("up_t", r#"{"amount": 950, "shop":"Caf\u00e9"}"#);
        let seq = site.last_receipt()["seq"].take();
        agent.complains("up_hang", "{}");
        at_once(10, |_| (0..51).for_each(|_| drop(agent.says("up_t", "{}"))));

        let found = |phrase: &str| {
            site.json(&format!("receipts list --search '{phrase}'")).as_array().unwrap().len()
        };
        let hash = site.last_receipt()["hash"].as_str().unwrap().to_owned();
        let phrases =
            [r#""amount":950"#, r#""amount": 950"#, "café", "timed out", "950", &hash, &hash[..6]];
        assert_eq!(phrases.map(found), [1, 1, 1, 1, 1, 1, 0]);

        let newest = owner.page("calls");
        agent.says("up_t", "{}");
        assert_has(owner.page(&newest.link("Last")).words(), "476–500 of 500");
        assert_has(owner.page(&newest.link("older ones")).words(), "12 in all");

        site.ok(&format!("receipts erase {seq}"));
        assert_has(owner.page(&format!("calls/{seq}")).words(), "have been erased");
        assert_eq!(
            owner
                .page("calls.csv")
                .body
                .lines()
                .skip(1)
                .filter(|row| row.contains(",erased,"))
                .count(),
            1
        );
        let from = (jiff::Timestamp::now() + jiff::SignedDuration::from_hours(1)).strftime("%FT%R");
        let rows = |zone| {
            owner.page(&format!("calls.csv?from={from}&zone={zone}")).body.lines().count() - 1
        };
        assert_eq!(["UTC", "%2B02:00", "Asia/Tokyo"].map(rows), [0, 513, 513]);
    });
}

#[test]
fn the_script_shows_local_times_and_filters_as_one_types() {
    let site = Site::new();
    let names = ["a", "b", "c", "d", "e", "f", "g", "h", "needle"];
    let up = Fixture::http(&site, "up", &names);
    let _gateway = site.serve(up.alone());
    let link = site.ok("people invite owner@example.com --rank owner").out;
    let read = chromium(json!([
        ["tab", "far", "far", { "timezoneId": "Asia/Tokyo" }],
        ["open", link.trim()], ["fill", "Password", PASSWORD], ["press", "Make account"],
        ["read", "time"], ["press", "Tools"], ["type", "Filter", "needle"], ["read", "tbody"],
        ["press", "Set-up"], ["press", "Copy"], ["see", "Copied"],
    ]));
    assert_has(&read[0], ":00:00 GMT+9");
    assert_eq!(read[1].matches("up_").count(), 1);
}
