//! The machine's clock steps, forward and back, while a gateway runs and while none does.

use std::thread::sleep;
use std::time::Duration;

use jiff::{SignedDuration, Timestamp};

use crate::harness::*;

fn works(gateway: &Gateway, token: &str) -> bool {
    Agent::new(&gateway.url, token).rpc("tools/list", "{}").status == 200
}

#[test]
fn no_step_deletes_a_receipt_or_its_arguments() {
    let site = Site::new().with_clock("+0");
    let up = Fixture::http(&site, "up", &["t"]);
    let mut config = up.alone();
    config["retention"] = json!({ "arguments": "30d", "receipts": "365d" });
    site.configure(config);
    let steps = [
        ["+0", "-730d"],
        ["+0", "+0"],
        ["+0", "+730d"],
        ["+730d", "+0"],
        ["+1500d", "+0"],
        ["+0", "+0"],
    ];
    for (earlier, [at_start, meanwhile]) in steps.into_iter().enumerate() {
        site.write("clock", at_start);
        let gateway = site.start("serve");
        gateway.operator().says("up_t", r#"{"mark":"precious"}"#);
        site.write("clock", meanwhile);
        gateway.operator().says("up_t", r#"{"mark":"precious"}"#);
        site.ok("receipts head");
        assert_eq!(site.ok("receipts export").out.matches("precious").count(), 2 * earlier + 2);
        gateway.stop();
    }
}

#[test]
fn time_off_that_the_clock_takes_back_never_counts() {
    let site = Site::new().with_time("+0");
    let up = Fixture::http(&site, "up", &["t"]);
    let mut config = up.alone();
    config["retention"] = json!({ "arguments": "5d" });
    site.configure(config);
    for clock in ["+0", "+730d", "+0"] {
        site.write("clock", clock);
        let gateway = site.start("serve");
        gateway.operator().says("up_t", r#"{"mark":"precious"}"#);
        gateway.stop();
    }
    let _gateway = site.start("serve");
    let kept = || site.ok("receipts export").out.matches("precious").count();
    let mut tidyings = 0..6;
    site.in_time(48, "it has tidied", || tidyings.next().is_none());
    assert_eq!(kept(), 3);
    site.in_time(5 * 24, "they are old", || kept() == 0);
}

#[test]
fn what_has_expired_stays_so_and_lifetimes_keep_their_length() {
    let site = Site::new().with_clock("+0");
    let gateway = site.serve(json!({}));
    let [brief, lasting] =
        ["brief --expires 1h", "lasting --expires 9h"].map(|options| gateway.agent(options).token);
    let link = site.ok("people invite ann@example.com").out;
    let is_invited = |gateway: &Gateway| {
        gateway.operator().get(&link.trim()[link.find("/auth").unwrap()..]).status == 200
    };
    site.write("clock", "-730d");
    assert!(works(&gateway, &brief));
    site.write("clock", "+0");
    assert!(works(&gateway, &brief) && is_invited(&gateway));
    site.write("clock", "+2h");
    assert!(!works(&gateway, &brief));
    site.write("clock", "+0");
    assert!(!works(&gateway, &brief) && works(&gateway, &lasting));

    site.write("clock", "+3d");
    assert!(!is_invited(&gateway));
    gateway.stop();
    site.write("clock", "+0");
    let gateway = site.start("serve");
    assert!(!works(&gateway, &brief) && !works(&gateway, &lasting) && !is_invited(&gateway));
    let [short, new] =
        ["short --expires 2s", "new --expires 1h"].map(|options| gateway.agent(options).token);
    site.write("clock", "-1h");
    eventually("the short one ends", || !works(&gateway, &short));
    assert!(works(&gateway, &new));
}

#[test]
fn a_token_ends_when_it_was_to_though_the_clock_was_wrong_at_its_making() {
    let site = Site::new().with_clock("+0");
    let gateway = site.serve(json!({}));
    site.write("clock", "-730d");
    let new =
        json!({ "name": "agent", "expiresAt": Timestamp::now() + SignedDuration::from_hours(1) });
    let made = gateway.operator().send("POST", "/api/tokens", new).json();
    for (clock, is_live) in [("+0", true), ("+2h", false)] {
        site.write("clock", clock);
        assert_eq!(works(&gateway, made["token"].as_str().unwrap()), is_live);
    }
}

#[test]
fn no_step_jams_a_quota() {
    let site = Site::new().with_clock("+0");
    let up = Fixture::http(&site, "up", &["t"]);
    let mut config = up.alone();
    config["quotas"]["few"] = json!({ "tool": "up_t", "limit": 1, "every": "2s" });
    let gateway = site.serve(config);
    let agent = gateway.agent("agent");
    for [when_used, afterwards] in [["+0", "-730d"], ["+730d", "+0"]] {
        site.write("clock", when_used);
        agent.says("up_t", "{}");
        site.write("clock", afterwards);
        sleep(Duration::from_millis(2100));
        agent.says("up_t", "{}");
        sleep(Duration::from_millis(2100));
    }
}
