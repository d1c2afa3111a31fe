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
        self.person_by(gateway, &format!("people invite {invitation}"))
    }

    /// `command` prints their invitation.
    #[track_caller]
    pub fn person_by(&self, gateway: &Gateway, command: &str) -> Browser {
        let (stranger, link) = (Agent::new(&gateway.url, ""), self.ok(command).out);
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
        self.agent.get(&in_the_console(path))
    }

    /// Posts a form as one of this session's pages would.
    pub fn post(&self, path: &str, mut form: Value) -> Answer {
        let home = self.agent.visit("/console").headers["location"].to_str().unwrap().to_owned();
        let setup = home[home.find("/console").unwrap()..].to_owned() + "setup";
        form["form_token"] = self.page(&setup).field("form_token").unwrap().into();
        post(&self.agent, path, form)
    }

    /// Sends a form of `page` as it stands now, and agrees to whatever that asks.
    pub fn submit(&self, page: &str, mut form: Value) -> Answer {
        if form.get("seen").is_none()
            && let Some(seen) = self.page(page).field("seen")
        {
            form["seen"] = seen.into();
        }
        let answer = self.propose(page, form.clone());
        let Some(confirmed) = answer.field("confirmed") else { return answer };
        form["confirmed"] = confirmed.into();
        self.propose(page, form)
    }

    /// Sends just this.
    pub fn propose(&self, page: &str, form: Value) -> Answer {
        self.post(&in_the_console(page), form)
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
    /// The value of the page's first field with this name.
    pub fn field(&self, name: &str) -> Option<String> {
        let (_, rest) = self.body.split_once(&format!(r#"name="{name}" value=""#))?;
        Some(rest.split('"').next()?.into())
    }

    /// What a person reads on the page, with single spaces.
    pub fn words(&self) -> String {
        let (_, main) = self.body.split_once("<main").unwrap();
        let texts =
            main.split("</main>").next().unwrap().split('<').flat_map(|part| part.split_once('>'));
        let text = String::from_iter(texts.map(|(tag, text)| {
            if tag.starts_with(['t', 'd']) { format!(" {text}") } else { text.into() }
        }));
        Vec::from_iter(text.split_whitespace())
            .join(" ")
            .replace("&#34;", "\"")
            .replace("&#39;", "'")
    }

    /// Where its first link with these words leads.
    #[track_caller]
    pub fn link(&self, words: &str) -> String {
        let is_meant = |link: &&str| {
            link.split("</a>")
                .next()
                .unwrap()
                .split_once('>')
                .is_some_and(|(_, text)| text.contains(words))
        };
        let link = self
            .body
            .split_once("<main")
            .unwrap()
            .1
            .split("<a ")
            .skip(1)
            .find(is_meant)
            .expect(words);
        let address = link.split_once(r#"href=""#).unwrap().1.split('"').next().unwrap();
        address.replace("&#38;", "&").trim_start_matches("/console/default/").into()
    }

    #[track_caller]
    pub fn assert_asks_to_sign_in(&self) {
        let actions = [r#"action="oidc""#, r#"action="sign-in""#];
        assert!(actions.iter().any(|action| self.body.contains(action)), "{self:?}");
    }
}

impl Site {
    /// Makes a certificate for 127.0.0.1, and gives the file's `tls`.
    pub fn certificate(&self) -> Value {
        let line = "req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out cert.pem -subj /CN=own \
            -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=critical,CA:FALSE";
        let mut openssl = std::process::Command::new("openssl");
        openssl.args(line.split_whitespace()).current_dir(self.path("")).stderr(Stdio::null());
        assert!(openssl.status().unwrap().success());
        json!({ "certificate": "cert.pem", "key": "key.pem" })
    }
}

/// That of the default workspace, unless `page` is a whole path.
fn in_the_console(page: &str) -> String {
    if page.starts_with('/') { page.into() } else { format!("/console/default/{page}") }
}
