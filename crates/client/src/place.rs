//! Which installation a command means.

use std::path::{Path, PathBuf};

use clap::Args;
use serde::Deserialize;

use crate::{Folder, Inputs};

pub const FILE_NAME: &str = "counterfoil.yaml";

pub const DEFAULT_DATA: &str = ".counterfoil";

#[derive(Args, Clone)]
#[command(next_help_heading = "Installation")]
pub struct Place {
    /// The configuration file
    #[arg(
        long,
        global = true,
        env = "COUNTERFOIL_CONFIG",
        default_value = FILE_NAME,
        value_name = "FILE",
    )]
    pub config: PathBuf,
    /// The data folder, in place of the one that the file names
    #[arg(long, global = true, env = "COUNTERFOIL_DATA", value_name = "FOLDER")]
    pub data: Option<PathBuf>,
}

impl Place {
    pub fn folder(&self) -> Folder {
        Folder(self.data.clone().unwrap_or_else(|| data_folder(&self.config)))
    }
}

/// Reads no more of the file than it must, so that it works while the rest is broken.
pub fn data_folder(file: &Path) -> PathBuf {
    #[derive(Deserialize)]
    struct Data {
        data: String,
    }
    let (mut inputs, folder) = (Inputs::default(), file.parent().unwrap_or(Path::new("")));
    let text = inputs.read(file).unwrap_or_default();
    let line = text.lines().find(|line| line.starts_with("data:")).unwrap_or(&text);
    let named = serde_saphyr::from_str::<Data>(line)
        .ok()
        .and_then(|named| inputs.fill(&named.data, folder).ok());
    folder.join(named.as_deref().unwrap_or(DEFAULT_DATA))
}
