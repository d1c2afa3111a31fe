//! Which installation a command means.

use std::path::PathBuf;

use clap::Args;

#[derive(Args, Clone)]
#[command(next_help_heading = "Installation")]
pub struct Place {
    /// The configuration file
    #[arg(
        long,
        global = true,
        env = "COUNTERFOIL_CONFIG",
        default_value = super::FILE_NAME,
        value_name = "FILE",
    )]
    pub config: PathBuf,
    /// The data folder, in place of the one that the file names
    #[arg(long, global = true, env = "COUNTERFOIL_DATA", value_name = "FOLDER")]
    pub data: Option<PathBuf>,
}
