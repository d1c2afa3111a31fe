//! Codes from an authenticator app, and recovery codes.

use totp_rs::{Builder, Secret};

use crate::harness::*;

const ANN: &str = "ann@example.com";

fn shown(page: &str) -> &str {
    page.split(r#"<pre class="copy">"#).nth(1).unwrap().split('<').next().unwrap()
}

#[test]
fn no_way_in_goes_round_it_and_no_code_works_twice() {
    on_each_engine(|engine| {
        let site = Site::with_shared_key();
        let gateway = site.serve(site.stored_in(engine, json!({})));
        let (ann, stranger) = (site.person(&gateway, ANN), Agent::new(&gateway.url, ""));
        let key = shown(&ann.page("second-factor").body).to_owned();
        let app = Builder::new().with_secret(Secret::try_from_base32(&key).unwrap());
        let (app, now) = (app.build_noncompliant(), jiff::Timestamp::now().as_second() as u64);
        let [first, next] = [now, now + 30].map(|time| app.generate(time).to_string());
        let turn_on = |code: &str, password| {
            ann.submit("second-factor", json!({ "key": key, "code": code, "password": password }))
        };
        assert_eq!(shown(&turn_on("12345", PASSWORD).body), key);
        assert_eq!(turn_on(&first, "not her password").status, 403);
        let page = turn_on(&first, PASSWORD).body;
        let recovery = Vec::from_iter(shown(&page).lines());
        assert_eq!(recovery.len(), 10);

        let sign_in = |code: &str| {
            let form = json!({ "email": ANN, "password": PASSWORD, "code": code });
            post(&stranger, "/auth/sign-in", form).status
        };
        assert_eq!([sign_in(""), sign_in(&first)], [403; 2]);
        let rivals = at_once(3, |_| sign_in(&format!("{} {}", &next[..3], &next[3..])));
        assert_eq!(rivals.iter().filter(|status| **status == 303).count(), 1);
        assert_eq!([sign_in(&recovery[0].to_lowercase()), sign_in(recovery[0])], [303, 403]);
        assert_eq!(ann.submit("setup", json!({ "old": PASSWORD, "new": PASSWORD })).status, 403);
        assert_eq!(ann.submit("second-factor", json!({ "password": PASSWORD })).status, 403);

        let link = site.ok(&format!("people reset {ANN}")).out;
        let reset =
            |code| post(&stranger, link.trim(), json!({ "password": PASSWORD, "code": code }));
        assert_eq!([reset("").status, reset(recovery[1]).status, sign_in("")], [403, 303, 403]);
        let seen = chromium(json!([
            ["open", format!("{}/console/default/second-factor", gateway.url)],
            ["fill", "E-mail", ANN],
            ["fill", "Password", PASSWORD],
            ["fill", "Code", recovery[2]],
            ["press", "Sign in"],
            ["see", "Recovery codes left: 7"],
            ["fill", "Code", recovery[3]],
            ["fill", "Password", PASSWORD],
            ["press", "Turn off"],
            ["read", ".notice"],
        ]));
        assert_has(seen.concat(), "is off");
        assert_eq!(sign_in(""), 303);
    });
}
