//! What this node's commands are kept from.

use client::{Inputs, Place};
use etcetera::BaseStrategy as _;
use sandbox::{Command, Surroundings};

use crate::config::NodeSettings;

/// `settings` are those that the node has started with, and `inputs` the file's as it is now.
pub fn surroundings(
    commands: impl IntoIterator<Item = Command>,
    place: &Place,
    settings: &NodeSettings,
    inputs: &Inputs,
) -> anyhow::Result<Surroundings> {
    let file = std::path::absolute(&place.config)?;
    // The tokens of this user's terminal and clients.
    let logins = etcetera::choose_base_strategy().map(|base| base.config_dir().join("counterfoil"));
    let secrets =
        inputs.secret_files.iter().chain(settings.tls.iter().map(|tls| &tls.key)).cloned();
    Ok(Surroundings {
        commands: commands.into_iter().collect(),
        configuration: file.clone(),
        gateway_files: secrets.chain([file, settings.data.clone()]).chain(logins).collect(),
        user_home: std::env::home_dir(),
    })
}
