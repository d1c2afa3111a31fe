//! `app new`.

use std::path::PathBuf;

use anyhow::{Context as _, ensure};
use clap::Args;
use client::{Place, note};
use documents::Id;
use mcp::quote;

use crate::config::Schema;
use crate::config::app::{MANIFEST, SETTINGS};

const WIRING: &str = "
components:
  - id: greet.hrc            # the file is components/greet.hrc

ingresses:
  - id: greet
    type: mcp
    componentId: greet.hrc
    properties:
      description: Greet someone by name.
    execution:
      authority: acl
      acl: []                # `counterfoil check` prints what the component needs
";

const COMPONENT: &str = "\
/// Who is to be greeted.
param name: text

from { greeting = $'Hello, {name}!' }
";

const TEST: &str = r#"- name: it greets by name
  ingress: greet
  arguments: { name: world }
  result: { greeting: "Hello, world!" }
"#;

#[derive(Args)]
pub struct New {
    /// The default is a folder named after the id
    folder: Option<PathBuf>,
    /// What people call it; the default is the folder's name
    #[arg(long, short, required_unless_present_any = ["folder", "id"])]
    name: Option<String>,
    /// What its tools are named after; the default is made from the name
    #[arg(long)]
    id: Option<String>,
    /// Nothing is asked in any case
    #[arg(long, short, hide = true)]
    yes: bool,
}

impl New {
    pub fn run(self, place: &Place) -> anyhow::Result<()> {
        let of_folder = self.folder.as_ref().and_then(|folder| {
            Some(std::path::absolute(folder).ok()?.file_name()?.to_string_lossy().into_owned())
        });
        let name = self.name.or(of_folder).or(self.id.clone()).context("give the app a --name")?;
        let words = name.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
        let id = self.id.unwrap_or_else(|| Vec::from_iter(words).join("-").to_lowercase());
        ensure!(
            !id.contains('/') && id.len() <= 40,
            "an app's id has at most 40 characters, and no `/`; give an --id"
        );
        let id = Id::try_from(id).map_err(anyhow::Error::msg)?;
        let folder = self.folder.unwrap_or_else(|| id.to_string().into());

        let manifest =
            format!("id: {}\nname: {}\nversion: 0.1.0\n{WIRING}", quote(&id), quote(&name));
        let files = [("components/greet.hrc", COMPONENT), ("tests/greet.yaml", TEST)];
        let files = files.map(|(path, text)| (folder.join(path), text));
        let main = folder.join(MANIFEST);
        for path in files.iter().map(|(path, _)| path).chain([&main]).rev() {
            ensure!(!path.exists(), "{} is already there", path.display());
        }
        for (path, text) in files {
            path.parent().map(std::fs::create_dir_all).transpose()?;
            std::fs::write(&path, text)
                .with_context(|| format!("cannot write {}", path.display()))?;
        }
        Schema::App.write_with(&main, &manifest)?;
        let ignored = std::fs::read_to_string(folder.join(".gitignore"))
            .map_or(String::new(), |earlier| earlier + "\n");
        std::fs::write(folder.join(".gitignore"), format!("{ignored}{SETTINGS}\n*.hapk\n"))?;

        let (folder, config) = (folder.display(), place.config.display());
        note!("Made the app `{id}` in {folder}. `counterfoil app test {folder}` tries it.");
        note!(
            "To serve it, add `apps: [{folder}]` to {config}, or run `counterfoil app install \
             {folder}`."
        );
        Ok(())
    }
}
