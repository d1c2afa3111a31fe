//! The data folder.

use std::fs::{File, TryLockError};
use std::io::{ErrorKind, Write as _};
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context as _, anyhow, bail};
use platform::write_private;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use store::Location;
use vault::Key;

use crate::config::{Place, data_folder};
use crate::remote::variable;

pub const KEY_VARIABLE: &str = "COUNTERFOIL_KEY";

#[derive(Clone)]
pub struct Folder(pub PathBuf);

/// `operator.json`.
#[derive(Clone, Serialize, Deserialize)]
pub struct Operator {
    pub url: String,
    pub token: String,
}

/// Held by the gateway that runs on the folder. The system lets go of it however that ends.
pub struct Lock(File);

/// What the lock file says once its holder is ready. It is no secret.
#[derive(Serialize, Deserialize)]
pub struct Announcement {
    pub pid: i32,
    pub url: String,
}

impl Lock {
    pub fn announce(&mut self, url: &str) -> anyhow::Result<()> {
        let announcement = Announcement { pid: std::process::id().cast_signed(), url: url.into() };
        Ok(self.0.write_all(&serde_json::to_vec(&announcement)?)?)
    }
}

impl Place {
    pub fn folder(&self) -> Folder {
        Folder(self.data.clone().unwrap_or_else(|| data_folder(&self.config)))
    }
}

impl Folder {
    /// Where commands keep the secrets that they take out of the configuration file.
    pub const SECRETS: &str = "secrets";

    pub fn load<T: DeserializeOwned>(&self, name: &str) -> Option<T> {
        serde_json::from_slice(&std::fs::read(self.0.join(name)).ok()?).ok()
    }

    pub fn save(&self, name: &str, value: &impl Serialize) -> anyhow::Result<()> {
        self.write(name, &(serde_json::to_string_pretty(value)? + "\n"))
    }

    /// Writes a file that only its owner can read, and that git will not pick up.
    pub fn write(&self, name: &str, text: &str) -> anyhow::Result<()> {
        self.create()?;
        let path = self.0.join(name);
        write_private(&path, text).with_context(|| format!("cannot write {}", path.display()))
    }

    pub fn create(&self) -> anyhow::Result<()> {
        let is_new = self.0.read_dir().map_or(true, |mut entries| entries.next().is_none());
        let made = if is_new { write_private(&self.0.join(".gitignore"), "*\n") } else { Ok(()) };
        made.with_context(|| format!("cannot make the data folder {}", self.0.display()))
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

    fn store(&self) -> PathBuf {
        self.0.join("store.db")
    }

    /// `database` is a PostgreSQL URL.
    pub fn location(&self, database: Option<String>) -> Location {
        database.map_or_else(|| Location::Sqlite(self.store()), Location::Postgres)
    }

    pub fn checkpoints(&self) -> PathBuf {
        self.0.join("checkpoints")
    }

    /// It is made on first use.
    pub fn key(&self) -> anyhow::Result<Key> {
        match self.existing_key()? {
            Some(key) => Ok(key),
            None if self.store().exists() => {
                bail!(
                    "the store's key, {}, is missing; restore it, or set {KEY_VARIABLE}",
                    self.0.join("key").display()
                )
            }
            None => {
                let key = Key::generate();
                self.write("key", &(key.reveal() + "\n")).map(|()| key)
            }
        }
    }

    /// From the environment, or else from the folder.
    pub fn existing_key(&self) -> anyhow::Result<Option<Key>> {
        if let Some(key) = variable(KEY_VARIABLE) {
            return key.parse().map(Some).map_err(|fault| anyhow!("{KEY_VARIABLE}: {fault}"));
        }
        let path = self.0.join("key");
        match std::fs::read_to_string(&path) {
            Ok(key) => {
                key.parse().map(Some).map_err(|fault| anyhow!("{}: {fault}", path.display()))
            }
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            Err(error) => bail!(
                "cannot read the store's key, {}: {error}; restore it, or set {KEY_VARIABLE}",
                path.display()
            ),
        }
    }

    pub fn rotate_key(&self) -> anyhow::Result<()> {
        if variable(KEY_VARIABLE).is_some() {
            bail!(
                "add a comma and what `counterfoil key new` prints to {KEY_VARIABLE}, and restart"
            );
        }
        anyhow::ensure!(self.0.join("key").exists(), "there is no key in {}", self.0.display());
        let mut key = self.key()?;
        key.rotate();
        self.write("key", &(key.reveal() + "\n"))?;
        note!("Back up the key file again. The next start seals every secret under the new key.");
        Ok(())
    }

    /// `None` if another node has it and the folder `may_be_shared`, as it holds no store.
    pub async fn lock(&self, may_be_shared: bool) -> anyhow::Result<Option<Lock>> {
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
                Ok(()) => return Ok(Some(file.set_len(0).map(|()| Lock(file))?)),
                Err(TryLockError::WouldBlock) => {
                    tokio::time::sleep(Duration::from_millis(30)).await
                }
                Err(TryLockError::Error(error)) => bail!("cannot lock {}: {error}", path.display()),
            }
        }
        if may_be_shared {
            return Ok(None);
        }
        let other =
            self.running().map(|other| format!(" at {} (process {})", other.url, other.pid));
        bail!(
            "a gateway is already running on {}{}; `counterfoil stop` ends it",
            self.0.display(),
            other.unwrap_or_default()
        )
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
