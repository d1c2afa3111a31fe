//! Components that run in the background.

use crate::harness::*;

/// The app `work`, with a job definition of each name, code and further members.
pub fn work(site: &Site, up: &Fixture, jobs: &[(&str, &str, Value)]) -> Value {
    let mut manifest = json!({ "id": "work", "components": [], "jobDefinitions": {} });
    for (id, code, more) in jobs {
        site.write(&format!("work/components/{id}.hrc"), code);
        manifest["components"].as_array_mut().unwrap().push(json!({ "id": format!("{id}.hrc") }));
        let definition = &mut manifest["jobDefinitions"][id];
        *definition = more.clone();
        definition["componentId"] = format!("{id}.hrc").into();
        definition["acl"] = json!([
            "mcp/tools/connection/up:call",
            "mcp/tools/connection/up:write",
            "jobs/apps/work/*:schedule"
        ]);
    }
    site.write_manifest(&manifest);
    json!({ "connections": { "up": up.connection() }, "apps": ["./work"] })
}

fn start(site: &Site, line: &str) -> String {
    site.ok(&format!("jobs start apps/work/{line}")).out.trim().into()
}

#[track_caller]
pub fn ends(gateway: &Gateway, id: &str) -> Value {
    let job = || gateway.operator().get(&format!("/resources/jobs/{id}")).json();
    eventually("the job ends", || job()["finishedAt"].is_string());
    job()
}

#[test]
fn a_job_is_retried_unless_it_has_written() {
    on_each_engine(|engine| {
        let site = Site::new();
        let up = Fixture::http(&site, "up", &[])
            .with("tools", json!([read_tool("look"), write_tool("pay")]));
        let retry = json!({ "retry": { "maxAttempts": 3, "delaySeconds": 0 } });
        let failing =
            |tool| format!("from {{ error = {{ code = 'NO' }}, seen = {{}} call 'up/{tool}' }}");
        let jobs = [
            ("double", "param n: number\nfrom n * 2", json!({})),
            ("chain", "from scheduleJob('double', { n = 4 })", json!({})),
            ("reads", &failing("look"), retry.clone()),
            ("writes", &failing("pay"), retry),
        ];
        let gateway = site.serve(site.stored_in(engine, work(&site, &up, &jobs)));

        let first = ends(&gateway, &start(&site, "chain"));
        assert_eq!(first["state"], "successful", "{first} {}", site.json("signals"));
        assert_eq!(ends(&gateway, first["result"].as_str().unwrap())["result"], 8);
        assert_has(site.fails(r#"jobs start apps/work/double --args '{"n":"x"}'"#), "n");
        let asked = json!({ "jobDefinitionId": "apps/work/writes" });
        let reader = gateway.agent("reader --allow jobs:schedule");
        assert_eq!(reader.send("POST", "/resources/jobs", asked).status, 403);

        let [reads, writes] = ["reads", "writes"].map(|id| ends(&gateway, &start(&site, id)));
        assert_eq!([&reads["state"], &writes["state"]], ["failed"; 2]);
        assert_eq!([&reads["attempts"], &writes["attempts"]], [3, 1]);
        assert_eq!(up.calls().len(), 4);
        site.ok(&format!("jobs retry {}", writes["jobId"]));
        eventually("a person's retry is run", || up.calls().len() == 5);
    });
}

#[test]
fn jobs_survive_a_crash_and_a_schedule_has_one_occurrence() {
    let site = Site::new();
    let up = Fixture::http(&site, "up", &[]).with("tools", json!([write_tool("hang")]));
    let jobs = [
        ("later", "from 1", json!({})),
        (
            "stuck",
            "from {} call 'up/hang'",
            json!({ "retry": { "maxAttempts": 5, "delaySeconds": 0 } }),
        ),
        ("yearly", "from 2", json!({ "schedule": "30 6 1 2 *" })),
    ];
    let gateway = site.serve(work(&site, &up, &jobs));
    let [later, never] = [(); 2].map(|()| start(&site, "later --at 2999-01-01T00:00Z"));
    site.ok(&format!("jobs cancel {never}"));
    let stuck = start(&site, "stuck");
    let yearly = || {
        let all = site.json("jobs list").as_array().unwrap().clone();
        Vec::from_iter(all.into_iter().filter(|job| job["schedule"].is_string()))
    };
    eventually("it is under way", || up.calls().len() == 1 && !yearly().is_empty());
    assert_has(&yearly()[0]["scheduledAt"], "-02-01T06:30:00Z");
    let occurrence = yearly()[0]["jobId"].as_str().unwrap().to_owned();
    drop(gateway);

    // As if their time had come.
    sql(
        &site.store(),
        &format!("UPDATE jobs SET due_at = {}", jiff::Timestamp::now().as_microsecond()),
    );
    let gateway = site.start("serve");
    assert_eq!([&later, &occurrence].map(|id| ends(&gateway, id)["result"].take()), [1, 2]);
    assert_eq!(ends(&gateway, &stuck)["error"], "it was interrupted");
    assert_eq!(up.calls().len(), 1);
    eventually("the next occurrence waits", || yearly().len() == 2);
    assert_has(site.fails(&format!("jobs show {never}")), "no such job");
}

#[test]
fn a_rule_on_results_schedules_a_job_that_sets_off_no_more() {
    let site = Site::new();
    let up = Fixture::http(&site, "up", &["look"]);
    let config = work(
        &site,
        &up,
        &[("follow", "param outcome: text\nfrom { outcome = outcome } call 'up/look'", json!({}))],
    );
    let mut manifest: Value = serde_json::from_str(&site.read("work/h_app.yaml")).unwrap();
    manifest["components"].as_array_mut().unwrap().push(json!({ "id": "after.hrl" }));
    manifest["rules"]["after"] = json!({
        "tool": "up_look", "components": [{ "componentId": "after.hrl" }],
        "acl": ["jobs/apps/work/follow:schedule"],
    });
    site.write_manifest(&manifest);
    let effect = "effect = 'scheduleJob', definition = 'follow', at = 2999-01-01T00:00:00Z, \
        parameters = { outcome = input.outcome }";
    site.write(
        "work/components/after.hrl",
        format!("param input: OnToolResult\nfrom {{ {effect} }}"),
    );
    let gateway = site.serve(config);

    gateway.agent("agent").says("up_look", "{}");
    // The caller cannot shake it off.
    site.ok("token revoke agent");
    sql(&site.store(), "UPDATE jobs SET due_at = 0");

    ends(&gateway, site.json("jobs list")[0]["jobId"].as_str().unwrap());
    assert_eq!(up.calls()[1]["params"]["arguments"], json!({ "outcome": "ok" }));
    assert_eq!(column(&site.json("jobs list"), "state"), ["successful"]);
}

#[test]
fn a_job_waits_while_what_it_calls_is_suspended() {
    let site = Site::new();
    let up = Fixture::http(&site, "up", &[]).with("tools", json!([write_tool("pay")]));
    let gateway = site.serve(work(&site, &up, &[("pay", "from {} call 'up/pay'", json!({}))]));
    for (round, what) in ["--writes", "--connection up"].into_iter().enumerate() {
        site.ok(&format!("suspend {what}"));
        let id = start(&site, "pay");
        std::thread::sleep(std::time::Duration::from_millis(1500));
        let job = gateway.operator().get(&format!("/resources/jobs/{id}")).json();
        assert_eq!((&job["state"], up.calls().len()), (&json!("pending"), round), "{what}");
        site.ok(&format!("resume {what}"));
        assert_eq!(ends(&gateway, &id)["state"], "successful");
        assert_eq!(up.calls().len(), round + 1);
    }
}
