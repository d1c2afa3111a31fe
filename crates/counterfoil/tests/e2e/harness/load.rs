//! Calls that go on while something is done to the gateway.

use std::collections::{HashMap, HashSet};
use std::sync::Mutex;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::thread::sleep;

use super::*;

/// Writes that are each different, and which of them were answered.
pub struct Load {
    pub up: Fixture,
    next: AtomicUsize,
    answered: Mutex<Vec<usize>>,
}

impl Load {
    pub fn new(site: &Site) -> Self {
        let up = Fixture::http(site, "up", &[])
            .with("tools", json!([write_tool("t"), write_tool("slow")]));
        Self { up, next: AtomicUsize::new(0), answered: Mutex::default() }
    }

    /// Keeps calling for as long as `fault` takes.
    pub fn during(&self, agent: &Agent, fault: impl FnOnce()) {
        struct Stop<'a>(&'a AtomicBool);
        impl Drop for Stop<'_> {
            fn drop(&mut self) {
                self.0.store(true, Relaxed);
            }
        }
        let is_over = AtomicBool::new(false);
        std::thread::scope(|scope| {
            for _ in 0..12 {
                scope.spawn(|| {
                    while !is_over.load(Relaxed) {
                        self.call(agent)
                    }
                });
            }
            let _stop = Stop(&is_over);
            self.goes_on();
            fault();
        });
    }

    fn call(&self, agent: &Agent) {
        let n = self.next.fetch_add(1, Relaxed);
        let body = Agent::request("tools/call", json!({ "name": "up_t", "arguments": { "n": n } }));
        match block_on(agent.try_send("POST", "/mcp", body)) {
            Ok(answer) if answer.body.contains("up:t") => self.answered.lock().unwrap().push(n),
            _ => sleep(Duration::from_millis(10)),
        }
    }

    pub fn goes_on(&self) {
        let before = self.answered.lock().unwrap().len();
        eventually("calls are answered", || self.answered.lock().unwrap().len() > before + 60);
    }

    /// Compares the chain with what the upstream saw, and with what callers were told.
    pub fn audit(&self, site: &Site) -> Vec<Value> {
        site.ok("receipts verify");
        let records = site.records();
        let of_type = |kind| records.iter().filter(move |record| record["type"] == kind);
        let called = HashMap::<_, _>::from_iter(
            of_type("tool.called").map(|one| (one["kept"]["text"].as_str().unwrap(), &one["call"])),
        );
        let mut sent = HashSet::new();
        for arguments in self.up.calls().iter().map(|call| call["params"]["arguments"].to_string())
        {
            assert!(called.contains_key(&*arguments), "no receipt for {arguments}");
            assert!(sent.insert(arguments.clone()), "{arguments} was sent twice");
        }
        let observed = HashSet::<_>::from_iter(of_type("tool.observed").map(|one| &one["call"]));
        for n in self.answered.lock().unwrap().iter() {
            assert!(
                observed.contains(called[&*json!({ "n": n }).to_string()]),
                "no outcome for {n}"
            );
        }
        let ended = Vec::from_iter(records.iter().filter_map(|one| one["called"].as_u64()));
        assert_eq!(HashSet::<_>::from_iter(&ended).len(), ended.len(), "a call has two outcomes");
        let undecided =
            of_type("tool.failed").filter(|one| one["reason"] != "not_dispatched").count();
        let unknown = site.json("receipts list --outcome unknown --limit 100000");
        assert_eq!(unknown.as_array().unwrap().len(), called.len() - ended.len() + undecided);
        records
    }
}
