//! A folder to work in, the binary, and a gateway running there.

use std::fs::{self, File};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};

use rustix::process::{Pid, Signal, kill_process};

use super::*;

pub struct Site {
    folder: tempfile::TempDir,
    pub env: Vec<(String, String)>,
    /// Where its gateways keep their store, if their files name none and it is not SQLite.
    database: Option<String>,
}

#[derive(Debug)]
pub struct Run {
    pub code: i32,
    pub out: String,
    pub err: String,
}

impl Site {
    /// With `TEST_STORE=postgres`, on PostgreSQL.
    pub fn new() -> Self {
        let is_asked = std::env::var("TEST_STORE").is_ok_and(|store| store == "postgres");
        Self::on(if is_asked { Engine::Postgres } else { Engine::Sqlite })
    }

    pub fn on(engine: Engine) -> Self {
        let mut site = Self::on_sqlite();
        site.database = (engine == Engine::Postgres).then(Database::create);
        site
    }

    /// For what only SQLite does, such as following the file, and for tests that name their store.
    pub fn on_sqlite() -> Self {
        Self { folder: tempfile::tempdir().unwrap(), env: Vec::new(), database: None }
    }

    /// For several nodes, each with a data folder of its own.
    pub fn with_shared_key() -> Self {
        Self::on_sqlite().with_env("COUNTERFOIL_KEY", &Self::on_sqlite().ok("key new").out)
    }

    pub fn with_env(mut self, name: &str, value: &str) -> Self {
        self.env.push((name.into(), value.into()));
        self
    }

    pub fn path(&self, path: &str) -> PathBuf {
        self.folder.path().join(path)
    }

    /// The URL of its store.
    pub fn store(&self) -> String {
        let own = || format!("sqlite:{}", self.path(".counterfoil/store.db").display());
        self.database.clone().unwrap_or_else(own)
    }

    /// All that a thief of its store would have. What is kept beside receipts is sealed in it.
    pub fn stored(&self) -> String {
        let bytes = match &self.database {
            Some(url) => Command::new("pg_dump").arg(url).output().unwrap().stdout,
            None => {
                let read = |ending| fs::read(self.path(&format!(".counterfoil/store.db{ending}")));
                [read("").unwrap(), read("-wal").unwrap_or_default()].concat()
            }
        };
        let text = String::from_utf8_lossy(&bytes).into_owned();
        assert_has(&text, "CREATE TABLE");
        text
    }

    /// A shared store takes the file only when it is told to.
    fn apply(&self) {
        if self.database.is_some() {
            self.run("config apply");
        }
    }

    pub fn write(&self, path: &str, text: impl AsRef<[u8]>) {
        platform::write_private(&self.path(path), text).unwrap();
    }

    pub fn read(&self, path: &str) -> String {
        String::from_utf8_lossy(&fs::read(self.path(path)).unwrap()).into()
    }

    /// Writes `counterfoil.yaml`, of which JSON is a spelling.
    pub fn configure(&self, mut config: Value) {
        config["listen"] = "127.0.0.1:0".into();
        self.write("counterfoil.yaml", format!("{config:#}"));
        self.apply();
    }

    /// The binary, with a home of its own. Quotes in `line` work as in a shell.
    pub fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_counterfoil"));
        command.args(shlex::split(line).unwrap()).current_dir(self.folder.path()).env_clear();
        command.env("PATH", std::env::var("PATH").unwrap()).env("HOME", self.path("home"));
        let named = std::fs::read_to_string(self.path("counterfoil.yaml")).unwrap_or_default();
        let database =
            self.database.iter().filter(|_| !named.contains("\n  \"database\": \"postgres"));
        command.envs(database.map(|url| ("COUNTERFOIL_DATABASE", url)));
        command.envs(self.env.clone()).stdin(Stdio::null());
        command
    }

    pub fn run(&self, line: &str) -> Run {
        let output = self.command(line).output().unwrap();
        let [out, err] =
            [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        assert_lacks(&err, "panicked");
        Run { code: output.status.code().unwrap(), out, err }
    }

    #[track_caller]
    pub fn ok(&self, line: &str) -> Run {
        let run = self.run(line);
        assert_eq!(run.code, 0, "`{line}` failed:\n{}{}", run.out, run.err);
        run
    }

    /// Gives the message.
    #[track_caller]
    pub fn fails(&self, line: &str) -> String {
        let run = self.run(line);
        assert_eq!(run.code, 1, "`{line}`:\n{}{}", run.out, run.err);
        run.err
    }

    #[track_caller]
    pub fn json(&self, line: &str) -> Value {
        serde_json::from_str(&self.ok(&format!("{line} --json")).out).unwrap()
    }

    /// Every record of the chain, without the trailer.
    pub fn records(&self) -> Vec<Value> {
        let export = self.ok("receipts export").out;
        export
            .lines()
            .map(|line| serde_json::from_str::<Value>(line).unwrap())
            .filter(|r| r["prev"].is_string())
            .collect()
    }

    /// The newest call or denial.
    pub fn last_receipt(&self) -> Value {
        self.json("receipts list --limit 1")[0].take()
    }

    /// Why the newest call was denied, or failed.
    pub fn last_reason(&self) -> Value {
        self.last_receipt()["reason"].take()
    }

    pub fn signals(&self) -> Vec<Value> {
        column(&self.json("signals"), "code")
    }

    /// The properties of each signal with this code.
    pub fn signalled(&self, code: &str) -> Vec<Value> {
        let signals = self.json("signals");
        let fitting = signals.as_array().unwrap().iter().filter(|signal| signal["code"] == code);
        fitting.map(|signal| signal["properties"].clone()).collect()
    }

    pub fn serve(&self, config: Value) -> Gateway<'_> {
        self.configure(config);
        self.start("serve")
    }

    #[track_caller]
    pub fn start(&self, line: &str) -> Gateway<'_> {
        let gateway = self.start_by(self.command(line));
        if line == "serve" && gateway.log().contains("differs from the shared store") {
            self.apply();
        }
        gateway
    }

    #[track_caller]
    pub fn start_by(&self, mut command: Command) -> Gateway<'_> {
        let log = format!("serve-{}.log", rand::random::<u32>());
        let file = File::create(self.path(&log)).unwrap();
        let child = command.stdout(file.try_clone().unwrap()).stderr(file).spawn().unwrap();
        let mut gateway = Gateway { site: self, child, url: String::new(), log };
        eventually("the gateway listens", || {
            assert!(gateway.child.try_wait().unwrap().is_none(), "it ended:\n{}", gateway.log());
            let log = gateway.log();
            gateway.url = log
                .lines()
                .find_map(|line| line.strip_prefix("listening on "))
                .unwrap_or_default()
                .into();
            !gateway.url.is_empty()
        });
        gateway
    }
}

impl Drop for Site {
    /// Ends a gateway that was started in the background.
    fn drop(&mut self) {
        if self.path(".counterfoil/gateway.log").exists() {
            let _ = self.command("stop").output();
        }
    }
}

pub struct Gateway<'a> {
    site: &'a Site,
    pub child: Child,
    pub url: String,
    log: String,
}

impl Gateway<'_> {
    pub fn log(&self) -> String {
        self.site.read(&self.log)
    }

    /// A caller with a new token. `options` are those of `token create`.
    #[track_caller]
    pub fn agent(&self, options: &str) -> Agent {
        Agent::new(&self.url, self.site.ok(&format!("token create {options}")).out.trim_end())
    }

    pub fn operator(&self) -> Agent {
        let operator: Value =
            serde_json::from_str(&self.site.read(".counterfoil/operator.json")).unwrap();
        Agent::new(&self.url, operator["token"].as_str().unwrap())
    }

    /// Their names.
    pub fn threads(&self) -> Vec<String> {
        let tasks = std::fs::read_dir(format!("/proc/{}/task", self.child.id())).unwrap().flatten();
        let names = tasks.filter_map(|task| std::fs::read_to_string(task.path().join("comm")).ok());
        names.map(|name| name.trim_end().into()).collect()
    }

    pub fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.child), signal).unwrap();
    }

    pub fn stop(mut self) {
        self.signal(Signal::TERM);
        assert!(self.child.wait().unwrap().success(), "{}", self.log());
    }
}

impl Drop for Gateway<'_> {
    fn drop(&mut self) {
        let _ = (self.child.kill(), self.child.wait());
        let log = self.log();
        if std::thread::panicking() {
            eprintln!("--- the gateway's log ---\n{log}");
        } else {
            assert_lacks(log, "panicked");
        }
    }
}
