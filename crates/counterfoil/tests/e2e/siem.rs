//! Receipts on their way to a SIEM, for which a `Provider` stands in.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::harness::*;

fn lines(receiver: &Provider) -> Vec<Value> {
    let bodies = receiver.seen().into_iter().map(|seen| seen.body);
    String::from_iter(bodies).lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[test]
fn two_nodes_send_each_record_once_and_in_order() {
    let site = Site::with_shared_key();
    let (up, receiver) = (Fixture::http(&site, "up", &["t"]), Provider::echo());
    let mut config = site.stored_in(Engine::Postgres, up.alone());
    config["siem"] = json!({ "url": receiver.url, "headers": { "Authorization": "Splunk k" } });
    let nodes = [site.serve(config), site.start("serve --data second")];
    let token = nodes[0].agent("agent").token;
    at_once(40, |index| {
        Agent::new(&nodes[index % 2].url, &token).says("up_t", r#"{"a":"canary"}"#)
    });
    let chain = column(&json!(site.records()), "seq");
    let sent =
        || Vec::from_iter(lines(&receiver).into_iter().filter(|one| one["prev"].is_string()));
    eventually("all have come", || sent().len() >= chain.len());
    assert_eq!(column(&json!(sent()), "seq"), chain);
    assert_eq!(receiver.last().headers["authorization"], "Splunk k");
    assert_lacks(json!(sent()), "canary");
}

#[test]
fn a_dead_collector_raises_a_signal_and_misses_nothing() {
    let site = Site::new();
    let is_up = Arc::new(AtomicBool::new(false));
    let (state, (taken, received)) = (is_up.clone(), std::sync::mpsc::channel());
    let collector = Provider::start(move |seen| match state.load(Ordering::SeqCst) {
        true => {
            taken.send(seen.body.clone()).map_or(reply(410, json!({})), |()| reply(200, json!({})))
        }
        false => reply(503, json!({})),
    });
    let up = Fixture::http(&site, "up", &["t"]);
    let mut config = up.alone();
    config["siem"] = json!({ "otlp": format!("{}/v1/logs", collector.url) });
    let gateway = site.serve(config);
    gateway.agent("agent").says("up_t", "{}");
    eventually("it is signalled", || site.signals() == ["SIEM_UNREACHABLE"]);
    gateway.stop();

    is_up.store(true, Ordering::SeqCst);
    let _gateway = site.start("serve");
    let (chain, mut sent) = (site.records().len(), Vec::new());
    eventually("all have come, and a signed head", || {
        for body in received.try_iter() {
            let body: Value = serde_json::from_str(&body).unwrap();
            let logs = &body["resourceLogs"][0]["scopeLogs"][0]["logRecords"];
            let bodies = column(logs, "body").into_iter();
            sent.extend(bodies.map(|body| body["stringValue"].as_str().unwrap().to_owned()));
        }
        sent.len() > chain && sent.last().is_some_and(|line| line.contains("signature"))
    });
    let head: ::receipts::Checkpoint = serde_json::from_str(sent.last().unwrap()).unwrap();
    assert!(head.is_signed_by(site.ok("receipts key").out.parse().unwrap()));
    let records = sent.iter().map(|line| serde_json::from_str::<Value>(line).unwrap());
    let records = Value::from_iter(records.filter(|one| one["type"] != "head.signed"));
    assert_eq!(column(&records, "hash"), column(&json!(site.records()), "hash"));
    assert_eq!(records[chain - 1]["hash"], head.head.hash.to_string());
    eventually("the signal ends", || site.signals().is_empty());
}
