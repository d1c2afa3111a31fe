//! The installation's key and its store, as a data folder has them.

use std::io::ErrorKind;
use std::path::PathBuf;

use anyhow::{anyhow, bail, ensure};
use client::remote::variable;
use client::{Folder, note};
use store::Location;
use vault::Key;

pub const KEY_VARIABLE: &str = "COUNTERFOIL_KEY";

fn store_file(folder: &Folder) -> PathBuf {
    folder.0.join(Folder::STORE)
}

/// `database` is a PostgreSQL URL.
pub fn location(folder: &Folder, database: Option<String>) -> Location {
    database.map_or_else(|| Location::Sqlite(store_file(folder)), Location::Postgres)
}

/// As `location`, but a new store is not begun beside one that has been moved.
pub fn location_to_serve(folder: &Folder, database: Option<String>) -> anyhow::Result<Location> {
    let is_moved = !store_file(folder).exists() && folder.0.join(Folder::MOVED_STORE).exists();
    ensure!(
        database.is_some() || !is_moved,
        "this folder's store has been moved to PostgreSQL; put its URL under `database:`"
    );
    Ok(location(folder, database))
}

/// It is made on first use.
pub fn key(folder: &Folder) -> anyhow::Result<Key> {
    if let Some(key) = existing_key(folder)? {
        return Ok(key);
    }
    ensure!(
        !store_file(folder).exists(),
        "the store's key, {}, is missing; restore it, or set {KEY_VARIABLE}",
        folder.0.join("key").display()
    );
    let key = Key::generate();
    save(folder, &key).map(|()| key)
}

pub fn save(folder: &Folder, key: &Key) -> anyhow::Result<()> {
    folder.write("key", &(key.reveal() + "\n"))
}

/// From the environment, or else from the folder.
pub fn existing_key(folder: &Folder) -> anyhow::Result<Option<Key>> {
    if let Some(key) = variable(KEY_VARIABLE) {
        return key.parse().map(Some).map_err(|fault| anyhow!("{KEY_VARIABLE}: {fault}"));
    }
    let path = folder.0.join("key");
    match std::fs::read_to_string(&path) {
        Ok(key) => key.parse().map(Some).map_err(|fault| anyhow!("{}: {fault}", path.display())),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        Err(error) => bail!(
            "cannot read the store's key, {}: {error}; restore it, or set {KEY_VARIABLE}",
            path.display()
        ),
    }
}

pub fn rotate_key(folder: &Folder) -> anyhow::Result<()> {
    if variable(KEY_VARIABLE).is_some() {
        bail!("add a comma and what `counterfoil key new` prints to {KEY_VARIABLE}, and restart");
    }
    ensure!(folder.0.join("key").exists(), "there is no key in {}", folder.0.display());
    let mut key = key(folder)?;
    key.rotate();
    save(folder, &key)?;
    note!("Back up the key file again. The next start seals every secret under the new key.");
    Ok(())
}
