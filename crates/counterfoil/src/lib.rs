//! The command line and the configuration file.
//!
//! The commands that only act on a running gateway are in `client`.

mod cli;
mod clients;
mod commands;
mod config;
mod node;
mod telemetry;

use std::io;
use std::process::ExitCode;

use clap::Parser as _;
use client::{Reported, note};

pub fn main() -> ExitCode {
    if let Some(code) = sandbox::take_over() {
        return code;
    }
    graph::meter_sqlite();
    let cli = cli::Cli::parse();
    let log = cli.logging().to_stderr();
    let outcome = tokio::runtime::Runtime::new().map_err(anyhow::Error::from).and_then(|runtime| {
        let outcome = runtime.block_on(cli.run());
        // A read of standard input cannot be cancelled, so it is not waited for.
        runtime.shutdown_background();
        outcome
    });
    drop(log);
    let Err(error) = outcome else { return ExitCode::SUCCESS };
    let is_closed_pipe =
        error.downcast_ref::<io::Error>().is_some_and(|e| e.kind() == io::ErrorKind::BrokenPipe);
    if !error.is::<Reported>() && !is_closed_pipe {
        let message = format!("{error:#}");
        note!("{}{message}", if message.starts_with("error") { "" } else { "error: " });
    }
    ExitCode::FAILURE
}
