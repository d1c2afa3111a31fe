//! `init`.

use std::path::PathBuf;

use anyhow::ensure;
use clap::Args;
use client::output::counted;
use client::{Folder, Inputs, Place, note};

use crate::clients::takeover;
use crate::config::{Config, Schema};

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
    pub fn run(self, place: &Place) -> anyhow::Result<()> {
        let file = place.config.display();
        ensure!(
            !place.config.exists(),
            "{file} is already there; edit it, or name another with --config"
        );
        let taken = self.from.map(|source| takeover::read(&source, place)).transpose()?;
        let connections = taken.as_ref().map_or(EXAMPLES, |taken| &taken.yaml);
        Schema::Config.write_with(&place.config, &[HEAD, connections].concat())?;

        let Some(taken) = taken else {
            note!("Wrote {file}. Add a connection to it, then run `counterfoil serve`.");
            return Ok(());
        };
        let connections = counted(taken.keys.len(), "connection");
        note!("Wrote {file} with {connections}: {}.", taken.keys.join(", "));
        if taken.secrets > 0 {
            let folder = place.folder().0.join(Folder::SECRETS);
            note!("Kept {} out of it, in {}.", counted(taken.secrets, "secret"), folder.display());
        }
        note!("Secrets are told by their names and shapes, so read it once before you share it.");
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
