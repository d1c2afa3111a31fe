//! `init`.

use std::collections::BTreeSet;
use std::path::PathBuf;

use anyhow::ensure;
use clap::Args;
use client::output::counted;
use client::{Folder, Inputs, Place, note};
use model::Limits;
use sandbox::Command;

use crate::clients::takeover;
use crate::config::{self, Config, Schema};

const HEAD: &str = "\
# Paths are relative to this file. ${NAME} reads the environment, ${file:PATH} a file.
listen: 127.0.0.1:7070

connections:
";

const EXAMPLES: &str = r#"  # docs:
  #   mcp:
  #     command: [npx, -y, "@modelcontextprotocol/server-filesystem", ./docs]
  #   allow: [read_text_file, list_directory]
  # tracker:
  #   mcp: { url: "https://tracker.example.com/mcp" }
  #   auth: { bearer: "${TRACKER_TOKEN}" }
  #   allow: all    # all that it offers now; what comes later waits for `tools review`
"#;

#[derive(Args)]
pub struct Init {
    /// Take over the servers in this file of an MCP client
    #[arg(long, value_name = "FILE")]
    from: Option<PathBuf>,
}

impl Init {
    pub async fn run(self, place: &Place) -> anyhow::Result<()> {
        let file = place.config.display();
        ensure!(
            !place.config.exists(),
            "{file} is already there; edit it, or name another with --config"
        );
        let Some(source) = self.from else {
            Schema::Config.write_with(&place.config, &[HEAD, EXAMPLES].concat())?;
            write_lock(place)?;
            note!("Wrote {file}. Add a connection to it, then run `counterfoil serve`.");
            return Ok(());
        };
        let taken = takeover::read(&source, place).await?;
        let (mut yaml, mut keys) = (HEAD.to_owned(), Vec::new());
        for (key, lines) in &taken.connections {
            match fault_in(lines, place)? {
                None => {
                    yaml += lines;
                    keys.push(&**key);
                }
                Some(fault) => {
                    note!("Left out `{key}`, which stands in the file as a comment:\n{fault}");
                    yaml.extend(lines.lines().map(|line| format!("  # {}\n", &line[2..])));
                }
            }
        }
        let (usual, Limits { call, start, .. }) = (Limits::default(), taken.limits);
        if (call, start) != (usual.call, usual.start) {
            yaml += &format!(
                "\nlimits: {{ call: {}s, start: {}s }}\n",
                call.as_secs(),
                start.as_secs()
            );
        }
        Schema::Config.write_with(&place.config, &yaml)?;
        write_lock(place)?;

        ensure!(
            !keys.is_empty(),
            "{file} has no connection yet; mend those that are comments in it"
        );
        note!("Wrote {file} with {}: {}.", counted(keys.len(), "connection"), keys.join(", "));
        if taken.secrets() > 0 {
            let folder = place.folder().0.join(Folder::SECRETS);
            note!(
                "Kept {} out of it, in {}.",
                counted(taken.secrets(), "secret"),
                folder.display()
            );
        }
        note!("Secrets are told by their names and shapes, so read it once before you share it.");
        for key in &taken.awaiting {
            note!("Once the gateway runs, sign in with `counterfoil connect {key}`.");
        }
        Config::load(place, &mut Inputs::lenient()).iter().for_each(point_out_unversioned);
        if let Err(error) = Config::load(place, &mut Inputs::default()) {
            note!("Before it can be served:\n{error:#}");
        }
        note!(
            "Next: `counterfoil mcp install CLIENT` starts the gateway and points the client at \
             it."
        );
        Ok(())
    }
}

/// No server is run before its entry has been read, so it has no definitions yet.
fn write_lock(place: &Place) -> anyhow::Result<()> {
    let file = config::lock::beside(&place.config);
    if !file.exists() {
        std::fs::write(&file, documents::Lock::default().to_text())?;
        note!("Wrote {}, which `counterfoil lock` fills with your servers' tools.", file.display());
    }
    Ok(())
}

pub fn point_out_unversioned(config: &Config) {
    let packages =
        BTreeSet::from_iter(config.commands.values().filter_map(Command::unversioned_package));
    for package in packages {
        note!(
            "`{package}` has no exact version, so it can change at any start; write \
             `{package}@VERSION`."
        );
    }
}

/// What would keep the whole file from loading, other than a variable that is still to be set.
fn fault_in(connection: &str, place: &Place) -> anyhow::Result<Option<String>> {
    Schema::Config.write_with(&place.config, &[HEAD, connection].concat())?;
    let fault = Config::load(place, &mut Inputs::default()).err().map(|fault| format!("{fault:#}"));
    std::fs::remove_file(&place.config)?;
    let gist = fault.as_deref().and_then(|fault| fault.lines().next());
    Ok(gist.filter(|gist| !gist.ends_with("is not set")).map(Into::into))
}
