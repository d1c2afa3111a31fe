//! A person who is signed in: over plain HTTP, or in Chromium.

use std::io::{BufRead as _, BufReader};
use std::process::Stdio;

use super::*;

pub const PASSWORD: &str = "correct horse battery";

pub fn post(agent: &Agent, path: &str, form: Value) -> Answer {
    agent.send("POST", path, serde_urlencoded::to_string(form).unwrap())
}

/// Takes the steps of `tests/peers/browse.js`, and gives what they read.
#[track_caller]
pub fn chromium(steps: Value) -> Vec<String> {
    serde_json::from_str(&node("browse.js", &[&steps.to_string()])).unwrap()
}

pub struct Browser {
    pub cookie: String,
    pub agent: Agent,
}

impl Site {
    /// `invitation` is what `people invite` takes.
    #[track_caller]
    pub fn person(&self, gateway: &Gateway, invitation: &str) -> Browser {
        let (stranger, link) =
            (Agent::new(&gateway.url, ""), self.ok(&format!("people invite {invitation}")).out);
        let joined = post(&stranger, link.trim(), json!({ "password": PASSWORD }));
        let cookie = joined.headers["set-cookie"].to_str().unwrap();
        assert_has(cookie, "; HttpOnly; SameSite=Lax");
        assert_eq!(stranger.get(link.trim()).status, 404);
        Browser::with_cookie(gateway, cookie.split(';').next().unwrap())
    }

    /// Runs `login` here, and has `person` allow it.
    pub fn log_in(&self, gateway: &Gateway, person: &Browser) {
        let mut login = self.command(&format!("login {}", gateway.url));
        let mut login = login.stderr(Stdio::piped()).stdout(Stdio::null()).spawn().unwrap();
        let mut said = BufReader::new(login.stderr.take().unwrap()).lines().map(Result::unwrap);
        let code = said.find_map(|line| Some(line.split_once("user_code=")?.1.to_owned()));
        person.answer_device(&code.unwrap(), true);
        assert!(login.wait().unwrap().success());
    }
}

impl Browser {
    pub fn with_cookie(gateway: &Gateway, cookie: &str) -> Self {
        let agent = Agent::new(&gateway.url, "").with("authorization", "").with("accept", "");
        Self { agent: agent.with("cookie", cookie), cookie: cookie.into() }
    }

    /// Of the default workspace's console.
    pub fn page(&self, path: &str) -> Answer {
        self.agent.get(&format!("/console/default/{path}"))
    }

    /// Posts a form as one of this session's pages would.
    pub fn post(&self, path: &str, mut form: Value) -> Answer {
        let page = self.page("setup").body;
        form["form_token"] = page.split(r#"form_token" value=""#).nth(1).unwrap()[..43].into();
        post(&self.agent, path, form)
    }

    pub fn submit(&self, page: &str, form: Value) -> Answer {
        self.post(&format!("/console/default/{page}"), form)
    }

    pub fn device(&self, request: Value) -> Answer {
        self.agent.send("POST", "/api/receipt-connect/cli-login", request)
    }

    pub fn answer_device(&self, code: &str, allow: bool) -> Answer {
        self.post(
            "/api/receipt-connect/cli-login/answer",
            json!({ "user_code": code, "allow": allow }),
        )
    }

    /// This person, after a device login.
    pub fn terminal(&self) -> Agent {
        let codes = self.device(json!({ "action": "start" })).json();
        self.answer_device(codes["userCode"].as_str().unwrap(), true);
        let login =
            self.device(json!({ "action": "poll", "deviceCode": codes["deviceCode"] })).json();
        self.agent
            .with("cookie", "")
            .with("authorization", &format!("Bearer {}", login["token"].as_str().unwrap()))
    }
}

impl Answer {
    #[track_caller]
    pub fn assert_asks_to_sign_in(&self) {
        let actions = [r#"action="oidc""#, r#"action="sign-in""#];
        assert!(actions.iter().any(|action| self.body.contains(action)), "{self:?}");
    }
}
