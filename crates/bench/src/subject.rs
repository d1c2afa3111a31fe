//! The processes that are measured, and the upstream behind them.

use std::fs::{self, File};
use std::net::{TcpListener, TcpStream};
use std::os::unix::process::CommandExt as _;
use std::path::{Path, PathBuf};
use std::process::{Child, Command};
use std::rc::Rc;
use std::time::{Duration, Instant};

use anyhow::{Context as _, Result, bail, ensure};
use rustix::process::{Pid, Signal, kill_process_group};
use serde_json::Value;
use tempfile::TempDir;
use tokio_rustls::TlsConnector;

use crate::client::Client;

pub const ONE_CORE: &str = "taskset -c 0";
pub const BOTH_CORES: &str = "taskset -c 0,1";
const PATIENCE: Duration = Duration::from_mins(5);

pub struct Subject {
    pub name: String,
    pub port: u16,
    pub token: String,
    pub tls: Option<TlsConnector>,
    /// From its start until it was ready.
    pub took: Duration,
    pub folder: Rc<TempDir>,
    child: Child,
}

/// Beside the build, as the usual folder for temporary files may not be on a disk.
pub fn new_folder() -> Result<Rc<TempDir>> {
    Ok(TempDir::new_in(std::env::current_exe()?.with_file_name(""))?.into())
}

impl Subject {
    /// `script` gets `$PORT`, and is ready when it listens there and has logged `sign`.
    pub fn start(name: &str, folder: Rc<TempDir>, script: &str, sign: &str) -> Result<Self> {
        let port = TcpListener::bind("127.0.0.1:0")?.local_addr()?.port();
        let log = folder.path().join(format!("{port}.log"));
        let (file, began) = (File::create(&log)?, Instant::now());
        let mut command = Command::new("sh");
        command.args(["-c", script]).env("PORT", port.to_string()).process_group(0);
        let child = command.current_dir(&*folder).stdout(file.try_clone()?).stderr(file).spawn()?;
        let (name, token, took) = (name.into(), "none".into(), Duration::ZERO);
        let mut subject = Self { name, port, token, tls: None, took, folder, child };
        while !fs::read_to_string(&log)?.contains(sign)
            || TcpStream::connect(("127.0.0.1", port)).is_err()
        {
            if subject.child.try_wait()?.is_some() || began.elapsed() > PATIENCE {
                bail!("{} did not start:\n{}", subject.name, fs::read_to_string(&log)?);
            }
            std::thread::sleep(Duration::from_millis(1));
        }
        subject.took = began.elapsed();
        Ok(subject)
    }

    pub fn upstream(tools: usize) -> Result<Self> {
        let own = std::env::current_exe()?;
        let script = format!("exec '{}' upstream --port $PORT --tools {tools}", own.display());
        Self::start("upstream", new_folder()?, &script, "")
    }

    pub fn nginx(upstream: &Self) -> Result<Self> {
        let config = include_str!("nginx.conf").replace("$UPSTREAM", &upstream.port.to_string());
        let folder = new_folder()?;
        fs::write(folder.path().join("template"), config)?;
        let script = format!(
            r#"sed "s/@PORT@/$PORT/" template >nginx.conf
            exec {ONE_CORE} nginx -e stderr -p . -c nginx.conf"#
        );
        Self::start("nginx", folder, &script, "")
    }

    /// One that records nothing, and one that does.
    pub fn relays(upstream: &Self) -> Result<[Self; 2]> {
        let own = std::env::current_exe()?;
        let relay = |name, options| {
            let command = format!("'{}' relay $PORT $UPSTREAM {options}", own.display());
            Self::peer(&format!("{name}={command}"), upstream)
        };
        Ok([relay("bare hyper", "")?, relay("bare hyper and receipts", "--records")?])
    }

    pub fn peer(given: &str, upstream: &Self) -> Result<Self> {
        let (name, command) = given.split_once('=').context("write a peer as NAME=COMMAND")?;
        let script = format!("export UPSTREAM={}/mcp; exec {ONE_CORE} {command}", upstream.url());
        let mut peer = Self::start(name, new_folder()?, &script, "")?;
        if let Ok(token) = fs::read_to_string(peer.folder.path().join("token")) {
            peer.token = token.trim().into();
        }
        Ok(peer)
    }

    pub fn url(&self) -> String {
        format!("http://127.0.0.1:{}", self.port)
    }

    pub fn pid(&self) -> u32 {
        self.child.id()
    }

    /// Has the gateway read its file now.
    pub fn hang_up(&self) -> Result<()> {
        Ok(kill_process_group(Pid::from_child(&self.child), Signal::HUP)?)
    }

    pub fn client(&self) -> Result<Client> {
        Ok(Client::new(self.port, &self.token)?.over(self.tls.clone()))
    }
}

impl Drop for Subject {
    fn drop(&mut self) {
        let _ = kill_process_group(Pid::from_child(&self.child), Signal::TERM);
        let _ = self.child.wait();
    }
}

/// A folder in which the gateway runs with its default settings.
pub struct Installation {
    binary: PathBuf,
    folder: Rc<TempDir>,
    token: std::cell::OnceCell<String>,
}

impl Installation {
    pub fn new(binary: &Path, config: &Value) -> Result<Self> {
        let (binary, token) = (binary.canonicalize()?, Default::default());
        let installation = Self { binary, folder: new_folder()?, token };
        installation.write("counterfoil.yaml", &config.to_string())?;
        Ok(installation)
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn write(&self, name: &str, text: &str) -> Result<()> {
        Ok(fs::write(self.path(name), text)?)
    }

    pub fn run(&self, line: &str) -> Result<String> {
        self.run_under("", line)
    }

    /// `wrapper` is a command that runs the binary.
    pub fn run_under(&self, wrapper: &str, line: &str) -> Result<String> {
        let mut command = Command::new("env");
        command.args(wrapper.split_whitespace()).arg(&self.binary);
        let output = command.args(line.split(' ')).current_dir(&*self.folder).output()?;
        ensure!(output.status.success(), "`{line}`: {}", output.stderr.escape_ascii());
        Ok(String::from_utf8(output.stdout)?.trim().into())
    }

    /// Like the benchmark's own, while it is not served.
    pub fn add_tokens(&self, count: usize) -> Result<()> {
        let script = include_str!("../site/tokens.sql").replace(":count", &count.to_string());
        Ok(rusqlite::Connection::open(self.path(".counterfoil/store.db"))?
            .execute_batch(&script)?)
    }

    pub fn serve(&self) -> Result<Subject> {
        self.serve_under(ONE_CORE, "")
    }

    /// `wrapper` is a command that runs the binary.
    pub fn serve_under(&self, wrapper: &str, options: &str) -> Result<Subject> {
        let binary = self.binary.display();
        let script = format!("exec {wrapper} '{binary}' serve --listen 127.0.0.1:$PORT {options}");
        let mut node = Subject::start("Counterfoil", self.folder.clone(), &script, "listening on")?;
        if self.token.get().is_none() {
            let _ = self.token.set(self.run("token create bench")?);
        }
        node.token = self.token.get().cloned().unwrap_or_default();
        Ok(node)
    }

    pub fn operator(&self, node: &Subject) -> Result<Client> {
        let file: Value =
            serde_json::from_slice(&fs::read(self.path(".counterfoil/operator.json"))?)?;
        Client::new(node.port, file["token"].as_str().context("operator.json has no token")?)
    }
}
