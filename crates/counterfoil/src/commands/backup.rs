//! `backup`, `restore` and `move`. They work on the store itself, so they run where its key is.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{BufRead as _, BufReader, BufWriter, Write as _};
use std::path::PathBuf;

use anyhow::{Context as _, bail, ensure};
use clap::Args;
use client::output::{counted, progress};
use client::remote::variable;
use client::{Folder, Place, note};
use serde::{Deserialize, Serialize};
use store::{Location, Row, Sink, Source};
use vault::Key;

use crate::config::{self, Config};
use crate::node::keys::{self, KEY_VARIABLE};

const BAR: &str = "{spinner} {human_pos} rows";

/// A backup is JSON Lines: a head, rows, and an end.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Line {
    Counterfoil {
        schema: i64,
        key: String,
        /// By the names of their files.
        secrets: BTreeMap<String, String>,
    },
    Row(Row),
    /// Of all the lines before it.
    End {
        digest: String,
    },
}

#[derive(Args)]
pub struct Backup {
    file: PathBuf,
    /// A PostgreSQL URL, in place of the store that the file names
    #[arg(long, env = "COUNTERFOIL_DATABASE", hide_env_values = true, value_name = "URL")]
    database: Option<String>,
}

impl Backup {
    fn store(&self, place: &Place) -> anyhow::Result<(Folder, Location)> {
        let (folder, named) = (place.folder(), Config::database(place)?);
        let location = keys::location(&folder, self.database.clone().or(named));
        Ok((folder, location))
    }

    pub async fn write(self, place: &Place) -> anyhow::Result<()> {
        let (folder, location) = self.store(place)?;
        let name = self.file.display();
        ensure!(!self.file.exists(), "{name} is already there; name a new file");
        let source = open(&location).await?;
        let key = keys::existing_key(&folder)?
            .with_context(|| format!("there is no key in {}", folder.0.display()))?;
        let backup =
            platform::Unnamed::new(&self.file).with_context(|| format!("cannot write {name}"))?;
        let mut out = BufWriter::new(&backup.file);
        let mut digest = blake3::Hasher::new();
        let bar = progress(None, BAR);
        let mut write = |line: Line| {
            let text = serde_json::to_string(&line)?;
            digest.update(text.as_bytes());
            bar.inc(1);
            anyhow::Ok(writeln!(out, "{text}")?)
        };
        let secrets = secrets_in(&folder).context("cannot read the data folder's secrets")?;
        write(Line::Counterfoil { schema: source.schema, key: key.reveal(), secrets })?;
        let (signer, vault) = (key.signer().public_key(), key.vault());
        let unfit =
            || format!("the backup could not be opened; set {KEY_VARIABLE} as for the gateway");
        let take = async |row: Row| {
            row.require_key(signer, &vault).with_context(unfit)?;
            write(Line::Row(row))
        };
        source.read(take).await?;
        let end = Line::End { digest: digest.finalize().to_string() };
        writeln!(out, "{}", serde_json::json!(end))?;

        out.into_inner().map_err(|error| error.into_error())?;
        backup.name().with_context(|| format!("cannot write {name}"))?;
        bar.finish_and_clear();
        let rows = counted(bar.position() - 1, "row");
        note!("{name} holds {rows} and the key that opens every credential. Keep it safe.");
        Ok(())
    }

    pub async fn restore(self, place: &Place) -> anyhow::Result<()> {
        let ((folder, location), name) = (self.store(place)?, self.file.display());
        let file = File::open(&self.file).with_context(|| format!("cannot read {name}"))?;
        let (mut digest, bar) = (blake3::Hasher::new(), progress(None, BAR));
        let mut lines = BufReader::new(file).lines();
        let mut next = || {
            let text = lines.next().with_context(|| format!("{name} is cut short"))??;
            let before = digest.finalize().to_string();
            digest.update(text.as_bytes());
            match serde_json::from_str(&text).ok() {
                Some(Line::End { digest }) if digest != before => bail!("{name} is damaged"),
                line => line.with_context(|| format!("{name} is no backup, or is damaged")),
            }
        };

        let Line::Counterfoil { schema, key, secrets } = next()? else {
            bail!("{name} is no backup")
        };
        ensure!(secrets.keys().all(|file| !file.contains('/')), "{name} is damaged");
        let key: Key = key.parse().map_err(anyhow::Error::msg)?;
        let _lock = folder.lock(false).await?;
        ensure!(
            !folder.checkpoints().exists(),
            "{} has been served from, and remembers a later chain; restore into an empty folder",
            folder.0.display()
        );
        ensure!(
            keys::existing_key(&folder)?.is_none_or(|own| own.reveal() == key.reveal()),
            "the backup has another key than this folder, or than {KEY_VARIABLE}"
        );
        let mut sink = Sink::open(&location, schema).await?;
        while let Line::Row(row) = next()? {
            sink.write(row).await?;
            bar.inc(1);
        }
        if variable(KEY_VARIABLE).is_none() {
            keys::save(&folder, &key)?;
        }
        for (file, secret) in &secrets {
            folder.write(&format!("{}/{file}", Folder::SECRETS), secret)?;
        }
        sink.commit().await?;
        bar.finish_and_clear();
        let rows = counted(bar.position(), "row");
        note!("Restored {rows}. What was revoked after the backup works again.");
        Ok(())
    }
}

fn secrets_in(folder: &Folder) -> std::io::Result<BTreeMap<String, String>> {
    let folder = folder.0.join(Folder::SECRETS);
    let files = folder.exists().then(|| folder.read_dir()).transpose()?;
    let read = |file: std::fs::DirEntry| {
        Ok((file.file_name().display().to_string(), std::fs::read_to_string(file.path())?))
    };
    files.into_iter().flatten().map(|file| read(file?)).collect()
}

async fn open(location: &Location) -> anyhow::Result<Source> {
    if let Location::Sqlite(path) = location {
        ensure!(path.exists(), "there is no store at {}", path.display());
    }
    Ok(Source::open(location).await?)
}

pub async fn move_to(url: String, place: &Place) -> anyhow::Result<()> {
    ensure!(config::is_postgres(&url), "name a `postgres://` URL to move to");
    let folder = place.folder();
    let _lock = folder.lock(false).await?;
    let source = open(&keys::location(&folder, None)).await?;
    let mut sink = Sink::open(&Location::Postgres(url), source.schema).await?;
    let bar = progress(None, BAR);
    source.read(async |row| sink.write(row).await.inspect(|()| bar.inc(1))).await?;
    sink.commit().await?;
    bar.finish_and_clear();

    // Under its old name it would be served by mistake, and the chain would fork.
    for ending in ["", "-wal", "-shm"] {
        let [file, moved] = [Folder::STORE, Folder::MOVED_STORE]
            .map(|name| folder.0.join(format!("{name}{ending}")));
        if file.exists() {
            std::fs::rename(file, moved)?;
        }
    }
    note!(
        "Moved {}. Put that URL under `database:`, and give further nodes this folder's key as \
         {KEY_VARIABLE}. The old store is {}.",
        counted(bar.position(), "row"),
        Folder::MOVED_STORE
    );
    Ok(())
}
