//! The benchmark. What is measured has core 0; the load and the upstream share core 1.

mod chart;
mod client;
mod governed;
mod instances;
mod load;
mod neighbours;
mod procfs;
mod record;
mod recorder;
mod relay;
mod scenarios;
mod subject;
mod upstream;

use std::path::PathBuf;

use clap::{Args, Parser};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const PROTOCOL: &str = "2025-11-25";

#[derive(Parser)]
enum Command {
    /// Measure, and print the figures as Markdown
    Run(Options),
    /// Be the upstream: over HTTP with --port, and otherwise over stdio
    Upstream {
        #[arg(long)]
        port: Option<u16>,
        #[arg(long, default_value_t = 10)]
        tools: usize,
    },
    /// Be a hostile upstream
    #[command(subcommand)]
    Unruly(neighbours::server::Manner),
    /// Be a proxy that does nothing but pass requests on
    Relay {
        port: u16,
        upstream: hyper::Uri,
        /// And wait for a receipt on the way there and on the way back
        #[arg(long)]
        records: bool,
    },
}

#[derive(Args)]
struct Options {
    /// The gateway
    #[arg(long)]
    binary: PathBuf,
    /// Another gateway: a shell command that serves $UPSTREAM at 127.0.0.1:$PORT/mcp, and writes
    /// the bearer token that it wants, if any, to ./token before it listens
    #[arg(long = "peer", value_name = "NAME=COMMAND")]
    peers: Vec<String>,
    /// An empty PostgreSQL database, for the figures of one and two nodes; needs psql
    #[arg(long, value_name = "URL")]
    postgres: Option<String>,
    /// Of each measurement
    #[arg(long, default_value_t = 2)]
    seconds: u64,
    /// How often each is repeated
    #[arg(long, default_value = "3")]
    rounds: std::num::NonZeroU8,
    /// Where to draw the comparison, as SVG
    #[arg(long, value_name = "FILE")]
    chart: Option<PathBuf>,
    /// Of `neighbours`, only the cases with this in their title
    #[arg(long, value_name = "TEXT", default_value = "")]
    only: String,
    /// The parts to run; all but `soak` unless told
    parts: Vec<scenarios::Part>,
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> anyhow::Result<()> {
    match Command::parse() {
        Command::Run(options) => scenarios::run(&options).await,
        Command::Upstream { port: Some(port), tools } => upstream::over_http(port, tools).await,
        Command::Upstream { port: None, tools } => upstream::over_stdio(tools),
        Command::Unruly(manner) => neighbours::server::run(manner).await,
        Command::Relay { port, upstream, records } => relay::serve(port, upstream, records).await,
    }
}
