//! `lock`.

mod drift;

use anyhow::{Context as _, ensure};
use api::tools::{Definitions, ListDefinitions};
use clap::Args;
use client::output::counted;
use client::remote::{Remote, URL_VARIABLE, variable};
use client::{Inputs, Place, Reported, note, say};
use documents::{Lock as LockFile, Pins};

use crate::config::{self, Config};
use crate::node::{Overrides, RunningNode};

#[derive(Args)]
pub struct Lock {
    /// Write nothing, and exit with 1 if a server has drifted from the lock
    #[arg(long)]
    check: bool,
    /// Take what these connections, or all, offer now as reviewed, as far as `allow` admits it
    #[arg(long, value_name = "CONNECTION", num_args = 0.., conflicts_with = "check")]
    accept: Option<Vec<String>>,
}

/// Asks the gateway that runs, or else one that is started for the purpose.
async fn definitions(place: &Place, config: &Config) -> anyhow::Result<Vec<Definitions>> {
    if variable(URL_VARIABLE).is_some() || place.folder().is_locked() {
        return Remote::find_at_home(place)?.ask(ListDefinitions {}).await;
    }
    // A store that is there holds reviews, and sign-ins. A fresh clone is left as it is.
    let scratch = tempfile::tempdir()?;
    let is_fresh = place.folder().operator().is_none();
    let data = if is_fresh { scratch.path() } else { &config.settings.data };
    let place = Place { config: place.config.clone(), data: Some(data.into()) };
    let database = match is_fresh {
        true => Some(None),
        false => variable("COUNTERFOIL_DATABASE").map(Some),
    };
    let node =
        RunningNode::start(&place, Overrides { listen: Some("127.0.0.1:0".into()), database })
            .await?;
    let asked =
        Remote::new(&node.operator.url, &node.operator.token)?.ask(ListDefinitions {}).await;
    node.stop().await;
    asked
}

impl Lock {
    pub async fn run(self, place: &Place) -> anyhow::Result<()> {
        let (file, config) =
            (config::lock::beside(&place.config), Config::load(place, &mut Inputs::lenient())?);
        let old = config::lock::read(&place.config, &mut Inputs::default())?;
        ensure!(
            old.is_some() || !self.check,
            "there is no {}; `counterfoil lock` writes it",
            file.display()
        );
        let old = old.unwrap_or_default();
        let lockable = Vec::from_iter(config.documents.iter().filter(|one| one.is_lockable()));
        let keys = || lockable.iter().map(|one| &*one.id);
        if let Some(key) = self.accept.iter().flatten().find(|key| keys().all(|one| one != *key)) {
            anyhow::bail!(model::no_such("connection", key, keys()));
        }
        let (all, mut new) = (definitions(place, &config).await?, LockFile::default());
        let mut findings = Vec::new();
        for document in &lockable {
            let (key, was) = (&document.id, old.connections.get(&document.id));
            let now = all.iter().find(|one| one.connection == *key);
            // Else pins that the file has dropped, or never had, would come into it unseen.
            let is_applied = |now: &&Definitions| {
                self.check || serde_json::json!(now.spec.lock) == document.spec["lock"]
            };
            let now = now.filter(is_applied).with_context(|| {
                format!(
                    "the gateway does not have `{key}` as the files do; see `counterfoil \
                    config apply`"
                )
            })?;
            if now.is_stale {
                let cause = now.outage.as_deref().unwrap_or("it is still starting");
                findings.push(format!("{key}: it could not be asked, as {cause}"));
                new.connections.extend(was.map(|was| (key.clone(), was.clone())));
                continue;
            }
            let accepts =
                self.accept.as_ref().is_some_and(|keys| keys.is_empty() || keys.contains(key));
            let pins = match was.filter(|_| self.check) {
                None if self.check => {
                    findings.push(format!("{key}: it is not in the lock"));
                    continue;
                }
                Some(was) => was.clone(),
                None => Pins::of(&now.spec, &now.tools, accepts),
            };
            // What is new is said once more as it is recorded.
            let known = Pins { left_out: was.unwrap_or(&pins).left_out.clone(), ..pins.clone() };
            findings.extend(
                drift::between(&known, now).into_iter().map(|line| format!("{key}: {line}")),
            );
            new.connections.insert(key.clone(), pins);
        }
        let stray =
            old.connections.keys().filter(|key| self.check && keys().all(|one| one != *key));
        findings.extend(stray.map(|key| format!("{key}: it is in the lock, and not in the file")));
        findings.iter().try_for_each(|line| say!("{line}"))?;

        if !self.check {
            let written = tempfile::Builder::new()
                .permissions(readable())
                .tempfile_in(std::path::absolute(&file)?.with_file_name(""))?;
            std::fs::write(&written, new.to_text())?;
            written.persist(&file)?;
            let tools = new.connections.values().map(|pins| pins.tools.len()).sum::<usize>();
            note!("Wrote {} with {}.", file.display(), counted(tools, "definition"));
            super::init::point_out_unversioned(&config);
        }
        match findings.is_empty() {
            true if self.check => note!("Every server offers what is in the lock."),
            true => {}
            false => note!(
                "To take what is offered now, run `counterfoil lock --accept`, and review the \
                 difference."
            ),
        }
        let has_failed = if self.check {
            !findings.is_empty()
        } else {
            all.iter().any(|one| one.is_stale && keys().any(|key| key == one.connection))
        };
        if has_failed { Err(Reported.into()) } else { Ok(()) }
    }
}

fn readable() -> std::fs::Permissions {
    std::os::unix::fs::PermissionsExt::from_mode(0o644)
}
