//! The data folder.

use std::fs::{File, TryLockError};
use std::io::Write as _;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context as _, bail};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

#[derive(Clone)]
pub struct Folder(pub PathBuf);

/// `operator.json`.
#[derive(Clone, Serialize, Deserialize)]
pub struct Operator {
    pub url: String,
    pub token: String,
}

/// Held by the gateway that runs on the folder. The system lets go of it however that ends.
pub struct FolderLock(File);

/// What the lock file says once its holder is ready. It is no secret.
#[derive(Serialize, Deserialize)]
pub struct Announcement {
    pub pid: i32,
    pub url: String,
}

/// Writes a file that only its owner can read. A failure names it.
pub fn write_private(path: &Path, text: &str) -> anyhow::Result<()> {
    platform::write_private(path, text).with_context(|| format!("cannot write {}", path.display()))
}

impl FolderLock {
    pub fn announce(&mut self, url: &str) -> anyhow::Result<()> {
        let announcement = Announcement { pid: std::process::id().cast_signed(), url: url.into() };
        Ok(self.0.write_all(&serde_json::to_vec(&announcement)?)?)
    }
}

impl Folder {
    /// Where commands keep the secrets that they take out of the configuration file.
    pub const SECRETS: &str = "secrets";
    pub const STORE: &str = "store.db";
    /// What the store is renamed to, once it has been moved to PostgreSQL.
    pub const MOVED_STORE: &str = "moved.db";

    /// SQLite needs room to open a store. This keeps some while it is closed, so that receipts can
    /// be read on a disk that has filled up meanwhile.
    pub fn keep_room(&self, is_kept: bool) {
        let path = self.0.join("room");
        let _ = match is_kept {
            true => platform::write_private(&path, vec![0; 256 << 10]),
            false => std::fs::remove_file(path),
        };
    }

    pub fn load<T: DeserializeOwned>(&self, name: &str) -> Option<T> {
        serde_json::from_slice(&std::fs::read(self.0.join(name)).ok()?).ok()
    }

    pub fn save(&self, name: &str, value: &impl Serialize) -> anyhow::Result<()> {
        self.write(name, &(serde_json::to_string_pretty(value)? + "\n"))
    }

    /// Writes a file that only its owner can read, and that git will not pick up.
    pub fn write(&self, name: &str, text: &str) -> anyhow::Result<()> {
        self.create()?;
        write_private(&self.0.join(name), text)
    }

    pub fn create(&self) -> anyhow::Result<()> {
        if self.0.read_dir().is_ok_and(|mut entries| entries.next().is_some()) {
            return Ok(());
        }
        platform::write_private(&self.0.join(".gitignore"), "*\n")
            .with_context(|| format!("cannot make the data folder {}", self.0.display()))
    }

    pub fn operator(&self) -> Option<Operator> {
        self.load("operator.json")
    }

    pub fn save_operator(&self, operator: &Operator) -> anyhow::Result<()> {
        self.save("operator.json", operator)
    }

    /// The operator's token for another workspace than the default, if one is chosen.
    pub fn workspace_token(&self) -> Option<String> {
        self.load("workspace.json").flatten()
    }

    pub fn choose_workspace(&self, token: Option<&str>) -> anyhow::Result<()> {
        self.save("workspace.json", &token)
    }

    /// Nodes that share the folder keep theirs apart by their ports, whichever starts first.
    pub fn homes(&self, port: u16, has_lock: bool) -> anyhow::Result<PathBuf> {
        let own = self.0.join(format!("homes.{port}"));
        let is_first = has_lock || self.load("homes.json") == Some(port);
        if own.exists() || !is_first {
            return Ok(own);
        }
        self.save("homes.json", &port).map(|()| self.0.join("homes"))
    }

    pub fn checkpoints(&self) -> PathBuf {
        self.0.join("checkpoints")
    }

    /// `None` if another node has it and the folder `may_be_shared`, as it holds no store.
    pub async fn lock(&self, may_be_shared: bool) -> anyhow::Result<Option<FolderLock>> {
        self.create()?;
        let path = self.0.join("lock");
        let file = File::options()
            .create(true)
            .append(true)
            .open(&path)
            .with_context(|| format!("cannot open {}", path.display()))?;
        // Whoever merely looks at the lock holds it for a moment.
        for _ in 0..10 {
            match file.try_lock() {
                Ok(()) => return Ok(Some(file.set_len(0).map(|()| FolderLock(file))?)),
                Err(TryLockError::WouldBlock) => {
                    tokio::time::sleep(Duration::from_millis(30)).await
                }
                Err(TryLockError::Error(error)) => bail!("cannot lock {}: {error}", path.display()),
            }
        }
        if may_be_shared {
            return Ok(None);
        }
        let folder = self.0.display();
        let at = self.running().map(|other| format!(" at {} (process {})", other.url, other.pid));
        let at = at.unwrap_or_default();
        bail!("a gateway is already running on {folder}{at}; `counterfoil stop` ends it")
    }

    pub fn is_locked(&self) -> bool {
        File::open(self.0.join("lock")).is_ok_and(|file| file.try_lock_shared().is_err())
    }

    pub fn has_stopped(&self) -> bool {
        self.0.join("lock").exists() && !self.is_locked()
    }

    /// The gateway that runs on this folder, once it is ready.
    pub fn running(&self) -> Option<Announcement> {
        self.is_locked().then(|| self.load("lock")).flatten()
    }
}
