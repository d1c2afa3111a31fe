//! What a release has stored opens in every later one. `tests/formats/README.md` describes it.

use std::collections::HashMap;
use std::fs;
use std::io::{BufRead as _, BufReader, ErrorKind};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use axum::response::{IntoResponse as _, Response};
use http::{HeaderMap, StatusCode, Uri};
use jiff::Timestamp;

use crate::harness::*;

/// Where the stored connections lead. Another address would clear their credentials.
const UPSTREAM: &str = "127.77.1.1:17701";
const MINUTE: i64 = 60;
/// Format 1 has it in the clear.
const KEPT: &str = "a kept result";

fn fixture(path: &str) -> PathBuf {
    repository().join("tests/formats/1").join(path)
}

fn read(path: &str) -> String {
    fs::read_to_string(fixture(path)).unwrap()
}

fn copy(from: &Path, site: &Site, to: &str) {
    if from.is_file() {
        return site.write(to, fs::read(from).unwrap());
    }
    for entry in from.read_dir().unwrap().map(Result::unwrap) {
        copy(&entry.path(), site, &format!("{to}/{}", entry.file_name().display()));
    }
}

/// A site with the file and the app, and no store yet.
fn site() -> Site {
    let site = Site::on_sqlite().with_clock("+0");
    for path in ["counterfoil.yaml", "app"] {
        copy(&fixture(path), &site, path);
    }
    site
}

#[test]
fn a_data_folder_of_format_1_goes_on_working() {
    let site = site();
    copy(&fixture("data"), &site, ".counterfoil");
    assert_has(site.stored(), KEPT);
    kill_upgrades(&site);
    goes_on_working(&site);
    assert_lacks(site.stored(), KEPT);
}

#[test]
fn a_postgres_database_of_format_1_goes_on_working() {
    let database = Database::create();
    sql(&database, &read("postgres.sql"));
    let site = site().with_env("COUNTERFOIL_DATABASE", &database);
    for path in ["key", "checkpoints", "secrets", "operator.json"] {
        copy(&fixture("data").join(path), &site, &format!(".counterfoil/{path}"));
    }
    let dump =
        || String::from_utf8(Command::new("pg_dump").arg(&database).output().unwrap().stdout);
    assert_has(dump().unwrap(), KEPT);
    kill_upgrades(&site);
    goes_on_working(&site);
    assert_lacks(dump().unwrap(), KEPT);
}

#[test]
fn a_backup_of_format_1_is_restored_and_goes_on_working() {
    let site = site();
    site.write("saved", read("backup.jsonl"));
    site.ok("restore saved");
    goes_on_working(&site);
}

#[test]
fn an_export_of_format_1_verifies_with_its_key_alone() {
    let auditor = Site::on_sqlite();
    auditor.write("key", read("public-key.txt"));
    for name in ["export.jsonl", "export-side.jsonl"] {
        let export = read(name);
        auditor.write("export", &export);
        let verdict = auditor.json("receipts verify export --key key");
        assert_eq!(verdict["authenticated"], true);
        assert_eq!(verdict["count"], export.lines().count() - 1);

        auditor.write("export", export.replacen(r#""operator""#, r#""impostor""#, 1));
        auditor.fails("receipts verify export --key key");
    }
}

/// Sets the clock to so many seconds after the store was written, whatever today's date.
fn set_clock(site: &Site, seconds: i64) {
    let secrets: Value = serde_json::from_str(&read("secrets.json")).unwrap();
    let written: Timestamp = secrets["writtenAt"].as_str().unwrap().parse().unwrap();
    site.write(
        "clock",
        format!("{:+}", written.as_second() + seconds - Timestamp::now().as_second()),
    );
}

/// Each start is killed a little later, once it has begun to seal.
fn kill_upgrades(site: &Site) {
    set_clock(site, 0);
    for millis in [0, 2, 5, 10] {
        let mut node = site.command("serve").stderr(Stdio::piped()).spawn().unwrap();
        let said = BufReader::new(node.stderr.take().unwrap()).lines().next().unwrap().unwrap();
        assert!(millis > 0 || said.contains("sealing"), "{said}");
        std::thread::sleep(Duration::from_millis(millis));
        node.kill().unwrap();
        node.wait().unwrap();
    }
}

fn goes_on_working(site: &Site) {
    let _upstream = Upstream::start();
    let opened = Opened::after(site, MINUTE);
    opened.has_its_receipts();
    opened.has_its_tokens();
    opened.has_its_resources();
    opened.has_its_pins();
    opened.has_its_credentials();
    opened.has_its_people();
    opened.has_its_quota();
    opened.has_its_approvals();
    assert_eq!(opened.job("pending")["state"], "pending");
    opened.gateway.stop();

    let opened = Opened::after(site, 120 * MINUTE);
    opened.has_done_what_was_due();
    opened.continues_its_chain("export.jsonl");
    site.ok("workspace use side");
    opened.continues_its_chain("export-side.jsonl");

    site.ok("workspace use default");
    assert_eq!(find(&site.json("token list"), "name", "delegate")["maker"], "admin@example.com");
    assert_has(site.ok("people remove admin@example.com").out, "revoked delegate");
    assert_eq!(status(&opened.holder("delegate")), 401);
}

/// The members of `row` that `expected` names are as it says.
#[track_caller]
fn assert_fields(row: &Value, expected: Value) {
    for (key, value) in expected.as_object().unwrap() {
        assert_eq!(&row[key], value, "`{key}` of {row}");
    }
}

#[track_caller]
fn find<'a>(rows: &'a Value, key: &str, value: &str) -> &'a Value {
    let found = rows.as_array().unwrap().iter().find(|row| row[key] == value);
    found.unwrap_or_else(|| panic!("no `{key}` is `{value}` in {rows}"))
}

#[track_caller]
fn parsed(kept: &Value) -> Value {
    serde_json::from_str(kept.as_str().unwrap()).unwrap()
}

fn status(agent: &Agent) -> u16 {
    agent.rpc("ping", "{}").status
}

/// The credential with which a call reaches a REST provider.
#[track_caller]
fn credential(agent: &Agent, connection: &str) -> Value {
    let get = json!({ "connection": connection, "method": "GET", "path": "/user" });
    agent.connected("POST call", get)["data"]["credential"].take()
}

/// A gateway on the stored installation.
struct Opened<'a> {
    site: &'a Site,
    gateway: Gateway<'a>,
    secrets: Value,
}

impl<'a> Opened<'a> {
    fn after(site: &'a Site, seconds: i64) -> Self {
        set_clock(site, seconds);
        let secrets = serde_json::from_str(&read("secrets.json")).unwrap();
        Self { site, gateway: site.start("serve"), secrets }
    }

    /// `path` is within `secrets.json`.
    fn secret(&self, path: &str) -> &str {
        self.secrets.pointer(&format!("/{path}")).and_then(Value::as_str).expect(path)
    }

    fn holder(&self, name: &str) -> Agent {
        Agent::new(&self.gateway.url, self.secret(&format!("tokens/{name}")))
    }

    fn stranger(&self) -> Agent {
        Agent::new(&self.gateway.url, "").with("authorization", "")
    }

    fn sign_in(&self, email: &str) -> Answer {
        let form = json!({ "email": email, "password": self.secret("password") });
        post(&self.stranger(), "/auth/sign-in", form)
    }

    fn job(&self, name: &str) -> Value {
        let id = self.secret(&format!("jobs/{name}"));
        self.gateway.operator().get(&format!("/resources/jobs/{id}")).json()
    }

    /// This comes before any new call, so all that it finds was stored.
    fn has_its_receipts(&self) {
        let only = |options: &str| {
            let mut found = self.site.json(&format!("receipts list {options}"));
            assert_eq!(found.as_array().unwrap().len(), 1, "{options}: {found}");
            found[0].take()
        };
        let kept = only("--search SO-1");
        assert_fields(&kept, json!({ "principal": "agent", "tool": "desk_look", "outcome": "ok" }));
        let arguments = json!({ "order": "SO-1", "password": "[redacted]" });
        assert_eq!(parsed(&kept["arguments"]), arguments);
        assert_eq!(text(&parsed(&kept["result"])), "a kept result");

        let denied = only("--tool apps_work_double --outcome denied");
        assert_eq!(denied["reason"], "rule");
        assert_eq!(parsed(&denied["arguments"]), json!({ "n": 101 }));
        assert_eq!(only("--caller looker")["reason"], "not_permitted");
        let failed = only("--caller clerk@example.com --outcome failed");
        assert_eq!(failed["reason"], "not_dispatched");
        assert_has(&failed["cause"], "/link/own/");
        let unknown = only("--outcome unknown");
        assert_fields(&unknown, json!({ "tool": "desk_broken", "reason": "bad_reply" }));
        assert_has(&unknown["cause"], "HTTP 500");
        assert_eq!(
            only("--tool desk_refund --outcome ok")["approval"],
            json!({ "id": self.secret("approvals/used"), "by": "admin@example.com" })
        );

        let activity = self.gateway.operator().get("/api/activity?period=24h").json();
        let figures = json!({ "calls": 4, "ok": 3, "denied": 1 });
        assert_fields(find(&activity["tools"], "name", "desk_metered"), figures);
    }

    fn has_its_tokens(&self) {
        for name in ["agent", "delegate", "looker", "narrow", "child", "brief"] {
            self.holder(name).says("desk_look", "{}");
            assert_eq!(self.site.last_receipt()["principal"], name);
        }
        assert_eq!(status(&self.holder("revoked")), 401);
        let operator: Value = serde_json::from_str(&read("data/operator.json")).unwrap();
        let operator = Agent::new(&self.gateway.url, operator["token"].as_str().unwrap());
        let tokens = operator.get("/api/tokens").json();
        assert_eq!(find(&tokens, "name", "agent")["attributes"], json!({ "region": "north" }));
        assert_eq!(find(&tokens, "name", "looker")["roles"], json!(["looker"]));

        self.holder("delegate").assert_hidden("desk_refund");
        for name in ["looker", "child"] {
            self.holder(name).assert_hidden("desk_metered");
        }
        self.holder("side").assert_hidden("desk_look");
        self.site.ok("token revoke narrow");
        assert_eq!(status(&self.holder("child")), 401);
    }

    /// Apart from the app, these were made through the API, so the file cannot bring them back.
    fn has_its_resources(&self) {
        let agent = self.holder("agent");
        assert_eq!(agent.gets("tool_greet", "{}")["result"], "hello");
        let greeting = self.gateway.operator().get("/resources/registry/greeting");
        assert_eq!(greeting.json()["value"], "hello");
        assert_eq!(agent.gets("apps_work_double", json!({ "n": 100 }))["result"], 200);
        agent.complains("apps_work_double", json!({ "n": 101 }));
        assert_eq!(self.site.last_reason(), "rule");
    }

    /// A store without its pins would publish what the server offers now.
    fn has_its_pins(&self) {
        let agent = self.holder("agent");
        assert_eq!(agent.tool("desk_look")["description"], "As pinned.");
        agent.assert_hidden("desk_search");
        let reviews = self.gateway.operator().get("/api/reviews/desk").json();
        let search = find(&reviews[0]["pending"], "tool", "search");
        assert_eq!(search["state"], "changed");
        assert_eq!(search["pinned"]["inputSchema"]["properties"]["q"]["type"], "string");
        self.site.ok("tools approve desk search");
        agent.says("desk_search", json!({ "q": 1 }));
    }

    /// Only the first is in a file. The others are nowhere but in the store.
    fn has_its_credentials(&self) {
        let agent = self.holder("agent");
        assert_eq!(agent.says("desk_look", "{}"), "key-desk");
        assert_eq!(credential(&agent, "github-static"), "key-static");
        assert_eq!(credential(&agent, "wiki"), "access-wiki");
        assert_eq!(agent.says("notes_whoami", "{}"), "access-notes");
        assert_eq!(credential(&self.holder("side"), "github"), "key-side");
        let own = self.holder("client").gets("own_read-provider-resource", r#"{"path":"/user"}"#);
        assert_eq!(own["data"]["credential"], "key-personal");

        let pasted = json!({ "token": "test-key-later" });
        assert_eq!(post(&self.stranger(), self.secret("link"), pasted).status, 200);
        assert_eq!(credential(&agent, "github-later"), "key-later");
    }

    fn has_its_people(&self) {
        let signed_in = self.sign_in("clerk@example.com");
        assert_eq!(signed_in.status, 303);
        assert_eq!(self.sign_in("locked@example.com").status, 403);
        let browser = Browser::with_cookie(&self.gateway, self.secret("cookie"));
        assert_eq!(browser.page("approvals").status, 200);
        let chosen = json!({ "password": PASSWORD });
        assert_eq!(post(&self.stranger(), self.secret("invitation"), chosen).status, 303);

        let members = self.site.json("workspace members")["members"].take();
        for (email, expected) in [
            ("admin@example.com", json!({ "role": "admin" })),
            ("clerk@example.com", json!({ "role": "member", "roles": ["noter"] })),
            ("late@example.com", json!({ "role": "member", "roles": ["looker"] })),
        ] {
            assert_fields(find(&members, "email", email), expected);
        }
        self.site.ok("workspace use side");
        let members = self.site.json("workspace members")["members"].take();
        assert_eq!(find(&members, "email", "clerk@example.com")["role"], "admin");
        self.site.ok("workspace use default");

        let mut form = self.secrets["refresh"].clone();
        form["grant_type"] = "refresh_token".into();
        let renewed = post(&self.stranger(), "/oauth/token", form);
        assert_eq!(renewed.status, 200, "{renewed:?}");
        let client =
            Agent::new(&self.gateway.url, renewed.json()["access_token"].as_str().unwrap());
        client.says("notes_whoami", "{}");
        assert_eq!(self.site.last_receipt()["principal"], "clerk@example.com");
        client.assert_hidden("desk_look");
    }

    /// Three of five are used.
    fn has_its_quota(&self) {
        let agent = self.holder("agent");
        let statuses = [(); 3].map(|()| agent.direct("desk", "metered", json!({})).status);
        assert_eq!(statuses, [200, 200, 429]);
    }

    fn has_its_approvals(&self) {
        let (agent, admin) = (self.holder("agent"), self.holder("terminal"));
        let path = |name| format!("/api/approvals/{}", self.secret(&format!("approvals/{name}")));
        let by = "admin@example.com";
        for (amount, state, more) in [
            (1, "used", json!({ "decidedBy": by })),
            (2, "rejected", json!({ "decidedBy": by, "note": "not this one" })),
            (3, "pending", json!({ "decidedBy": null })),
        ] {
            let case = admin.get(&path(state)).json();
            assert_fields(&case, json!({ "state": state, "caller": "agent" }));
            assert_fields(&case, more);
            assert_eq!(parsed(&case["arguments"]), json!({ "amount": amount }));
        }
        agent.complains("desk_refund", json!({ "amount": 1 }));
        assert_eq!(self.site.last_reason(), "not_approved");
        assert_has(agent.complains("desk_refund", json!({ "amount": 2 })), "not this one");

        assert_eq!(admin.send("POST", &path("pending"), json!({ "approve": true })).status, 200);
        // It has read from GitHub since, and the approval is not for that.
        assert_eq!(admin.send("DELETE", "/api/flow/tokens/agent", "").status, 204);
        agent.says("desk_refund", json!({ "amount": 3 }));
        assert_eq!(self.site.last_receipt()["approval"]["id"], self.secret("approvals/pending"));
    }

    fn has_done_what_was_due(&self) {
        assert_fields(&self.job("finished"), json!({ "state": "successful", "result": 8 }));
        eventually("the job ends", || self.job("pending")["finishedAt"].is_string());
        assert_fields(&self.job("pending"), json!({ "state": "successful", "result": 42 }));
        let runs = self.site.json("receipts list --tool apps/work/double");
        assert_eq!(column(&runs, "principal"), ["scheduler"; 2]);

        let agent = self.holder("agent");
        assert_eq!(credential(&agent, "wiki"), "renewed-wiki");
        assert_eq!(agent.says("notes_whoami", "{}"), "renewed-notes");
        assert_eq!(["brief", "client"].map(|name| status(&self.holder(name))), [401; 2]);
        assert_eq!(self.sign_in("locked@example.com").status, 303);
        eventually("the app whose lease has lapsed is deleted", || {
            self.site.records().iter().any(|record| {
                record["action"] == "resource.deleted" && record.to_string().contains("/draft")
            })
        });
    }

    /// Of the current workspace.
    fn continues_its_chain(&self, export: &str) {
        let (stored, now) = (read(export), self.site.ok("receipts export").out);
        let (records, _trailer) = stored.trim_end().rsplit_once('\n').unwrap();
        assert!(now.starts_with(&format!("{records}\n")), "{export} does not begin:\n{now}");

        self.site.write("export", now);
        self.site.write("key", read("public-key.txt"));
        for line in ["receipts verify --key key", "receipts verify export --key key"] {
            let verdict = self.site.json(line);
            assert_fields(&verdict, json!({ "authenticated": true, "first": 1 }));
            assert!(verdict["count"].as_u64().unwrap() > records.lines().count() as u64);
        }
    }
}

/// Every server that the stored connections lead to. Its address is fixed, so tests take turns.
struct Upstream {
    _runtime: tokio::runtime::Runtime,
    _turn: MutexGuard<'static, ()>,
}

impl Upstream {
    fn start() -> Self {
        static TURN: Mutex<()> = Mutex::new(());
        let turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
        let runtime = tokio::runtime::Runtime::new().unwrap();
        // Another run of the tests may have it.
        eventually("the upstream's address is free", || {
            let listener = match runtime.block_on(tokio::net::TcpListener::bind(UPSTREAM)) {
                Err(error) if error.kind() == ErrorKind::AddrInUse => return false,
                bound => bound.unwrap(),
            };
            let routes = axum::Router::new().fallback(answer);
            runtime.spawn(axum::serve(listener, routes).into_future());
            true
        });
        Self { _runtime: runtime, _turn: turn }
    }
}

/// A call is answered with its credential, less the `test-`, as the whole would be masked.
async fn answer(uri: Uri, headers: HeaderMap, body: String) -> Response {
    let given = headers.get("authorization").map_or("", |value| value.to_str().unwrap());
    match (uri.path(), given.strip_prefix("Bearer test-")) {
        ("/token", _) => renew(&body),
        (_, None) => reply(401, json!({})),
        (server @ ("/desk" | "/notes"), Some(credential)) => serve_mcp(server, credential, &body),
        (_, Some(credential)) => reply(200, json!({ "credential": credential })),
    }
}

/// It takes only the stored refresh token, from the client that this was given to.
fn renew(form: &str) -> Response {
    let form: HashMap<String, String> = serde_urlencoded::from_str(form).unwrap();
    let client = form.get("client_id").map_or("", String::as_str);
    let has = |key: &str, kind: &str| form.get(key) == Some(&format!("test-{kind}-{client}"));
    if !has("refresh_token", "refresh") || !has("client_secret", "client-secret") {
        return reply(400, json!({ "error": "invalid_grant" }));
    }
    let token = format!("test-renewed-{client}");
    reply(200, json!({ "access_token": token, "token_type": "Bearer", "expires_in": 3600 }))
}

fn serve_mcp(server: &str, credential: &str, body: &str) -> Response {
    let Ok(message) = serde_json::from_str::<Value>(body) else { return reply(405, json!({})) };
    if message["id"].is_null() {
        return StatusCode::ACCEPTED.into_response();
    }
    let mut answer = json!({ "jsonrpc": "2.0", "id": message["id"] });
    match message["method"].as_str().unwrap() {
        "initialize" => {
            answer["result"] =
                json!({ "protocolVersion": "2025-11-25", "capabilities": { "tools": {} } });
        }
        "tools/list" if server == "/notes" => {
            answer["result"]["tools"] = json!([read_tool("whoami")]);
        }
        "tools/list" => {
            let [mut look, mut search, metered, broken] =
                ["look", "search", "metered", "broken"].map(read_tool);
            look["description"] = "Reworded since.".into();
            search["inputSchema"]["properties"]["q"]["type"] = "number".into();
            answer["result"]["tools"] =
                json!([look, search, metered, broken, write_tool("refund")]);
        }
        "tools/call" => {
            answer["result"]["content"] = json!([{ "type": "text", "text": credential }]);
        }
        _ => answer["error"] = json!({ "code": -32601, "message": "Method not found" }),
    }
    reply(200, answer)
}
