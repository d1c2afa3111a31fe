//! Starting the one gateway that the clients on a laptop share.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::Write as _;
use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use anyhow::{Context as _, bail, ensure};
use client::{Folder, Inputs, Place, note};
use tokio::process::{Child, Command};
use tokio::time::{Instant, sleep};

use super::binary;
use super::profile::Home;
use crate::config::Config;
use crate::node::keys::KEY_VARIABLE;

/// A client that was started from a desktop has next to no environment, so ours is saved for it.
const ENVIRONMENT: &str = "environment.json";
const LOG: &str = "gateway.log";
const PATIENCE: Duration = Duration::from_secs(30);

/// Saves `PATH`, and the variables that the file names, as far as they are set.
pub fn remember_environment(place: &Place) -> anyhow::Result<()> {
    let (folder, mut inputs) = (place.folder(), Inputs::default());
    let _ = Config::load(place, &mut inputs);
    let names = inputs.variables.into_iter().chain(["PATH", KEY_VARIABLE].map(String::from));
    let mut saved: BTreeMap<String, String> = folder.load(ENVIRONMENT).unwrap_or_default();
    saved.extend(names.filter_map(|name| Some((name.clone(), std::env::var(name).ok()?))));
    folder.save(ENVIRONMENT, &saved)
}

impl Home {
    /// The gateway's URL. A local one is started if it is not running.
    pub async fn reach(&self) -> anyhow::Result<String> {
        let (config, folder) = match self {
            Self::Url(url) => return Ok(url.clone()),
            Self::Local { config, data } => (config, Folder(data.clone())),
        };
        let log = folder.0.join(LOG);
        let mut started = None;
        let deadline = Instant::now() + PATIENCE;
        while Instant::now() < deadline {
            match (folder.running(), &mut started) {
                (Some(running), _) => return Ok(running.url),
                // If two of us start one at once, the lock lets one of them live.
                _ if folder.is_locked() => {}
                (None, None) => started = Some(spawn(config, &folder)?),
                (None, Some(child)) => {
                    if child.try_wait()?.is_some() {
                        let said = std::fs::read_to_string(&log).unwrap_or_default();
                        let said = said.rsplit(STARTING).next().unwrap_or_default().trim();
                        bail!("the gateway did not start:\n{said}");
                    }
                }
            }
            sleep(Duration::from_millis(25)).await;
        }
        bail!("the gateway was not ready within {PATIENCE:?}; see {}", log.display())
    }
}

const STARTING: &str = "--- starting ---";

fn spawn(config: &Path, folder: &Folder) -> anyhow::Result<Child> {
    ensure!(config.exists(), "there is no {}; `counterfoil init` writes one", config.display());
    folder.create()?;
    let path = folder.0.join(LOG);
    let mut log = File::options().create(true).append(true).open(&path)?;
    writeln!(log, "{STARTING}")?;
    let mut command = Command::new(binary::own_path()?);
    command.args(["serve", "--detached", "--config"]).arg(config).arg("--data").arg(&folder.0);
    command.envs(folder.load::<BTreeMap<String, String>>(ENVIRONMENT).unwrap_or_default());
    command.stdin(Stdio::null()).stdout(log.try_clone()?).stderr(log);
    note!("Starting the gateway; its log is {}, and `counterfoil stop` ends it.", path.display());
    command.spawn().context("cannot start the gateway")
}
