mod agent;
mod browser;
mod fixture;
mod load;
mod manual;
mod postgres;
mod provider;
mod python;
mod shop;
mod showcase;
mod site;

use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::time::{Duration, Instant};

pub use agent::{Agent, Answer, text};
pub use browser::{Browser, PASSWORD, chromium, post};
pub use fixture::{Fixture, Server, read_tool, spawn_server, write_tool};
pub use load::Load;
pub use manual::{blocks, sections, shipped};
pub use postgres::{Database, fetch, rounded, sql};
pub use provider::{KEY, Provider, open_to_loopback, reply};
pub use python::{PYTHON, Python, python_connection};
pub use serde_json::{Value, json};
pub use shop::{Engine, on_each_engine};
pub use showcase::{Showcase, node};
pub use site::{Gateway, Site};

pub fn repository() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").canonicalize().unwrap()
}

/// A file among the real clients and servers, which `scripts/setup` installs.
pub fn peer(path: &str) -> String {
    let path = repository().join("tests/peers").join(path);
    assert!(path.exists(), "{} is missing; run scripts/setup", path.display());
    path.to_str().unwrap().into()
}

pub fn block_on<T>(future: impl Future<Output = T>) -> T {
    static RUNTIME: LazyLock<tokio::runtime::Runtime> =
        LazyLock::new(|| tokio::runtime::Runtime::new().unwrap());
    RUNTIME.block_on(future)
}

/// Waits for something that must happen. The deadline only keeps a failure from hanging.
#[track_caller]
pub fn eventually(what: &str, mut has_happened: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(45);
    while !has_happened() {
        assert!(Instant::now() < deadline, "it never came to pass that {what}");
        std::thread::sleep(Duration::from_millis(25));
    }
}

#[track_caller]
pub fn assert_has(text: impl ToString, part: &str) {
    let text = text.to_string();
    assert!(text.contains(part), "expected `{part}` in:\n{text}");
}

#[track_caller]
pub fn assert_lacks(text: impl ToString, part: &str) {
    let text = text.to_string();
    assert!(!text.contains(part), "expected no `{part}` in:\n{text}");
}

/// One member of each object in a JSON array.
pub fn column(rows: &Value, key: &str) -> Vec<Value> {
    rows.as_array()
        .unwrap_or_else(|| panic!("not an array: {rows}"))
        .iter()
        .map(|row| row[key].clone())
        .collect()
}

/// A zombie counts as gone: in a container nobody may be there to reap an orphan.
pub fn is_alive(pid: &Value) -> bool {
    std::fs::read_to_string(format!("/proc/{pid}/stat")).is_ok_and(|stat| !stat.contains(") Z "))
}

/// Runs `work` on `count` threads at once.
pub fn at_once<T: Send>(count: usize, work: impl Fn(usize) -> T + Sync) -> Vec<T> {
    std::thread::scope(|scope| {
        let threads = Vec::from_iter((0..count).map(|index| {
            scope.spawn({
                let work = &work;
                move || work(index)
            })
        }));
        threads.into_iter().map(|thread| thread.join().unwrap()).collect()
    })
}

pub fn free_port() -> u16 {
    std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port()
}

impl Site {
    /// Its gateways' clock is off by what the file `clock` says, such as `-40d`.
    pub fn with_clock(self, offset: &str) -> Self {
        let folders = std::fs::read_dir("/usr/lib").unwrap().flatten();
        let library = folders
            .map(|one| one.path().join("faketime/libfaketimeMT.so.1"))
            .find(|path| path.exists());
        let (library, file) = (library.expect("run scripts/setup"), self.path("clock"));
        self.write("clock", offset);
        self.with_env("LD_PRELOAD", library.to_str().unwrap())
            .with_env("FAKETIME_TIMESTAMP_FILE", file.to_str().unwrap())
            .with_env("FAKETIME_NO_CACHE", "1")
            .with_env("FAKETIME_DONT_FAKE_MONOTONIC", "1")
            .with_env("NO_FAKE_STAT", "1")
    }

    /// Likewise, but for a running gateway a change to the file is no step: that much time passes.
    pub fn with_time(self, offset: &str) -> Self {
        self.with_clock(offset).with_env("FAKETIME_DONT_FAKE_MONOTONIC", "0")
    }

    /// Lets time pass from so many hours on, a tidying at a time, until it is so.
    #[track_caller]
    pub fn in_time(&self, hours: u32, what: &str, mut has_happened: impl FnMut() -> bool) {
        let mut minutes = hours * 60;
        eventually(what, || {
            minutes += 11;
            self.write("clock", format!("+{minutes}m"));
            std::thread::sleep(Duration::from_millis(500));
            has_happened()
        });
    }
}
