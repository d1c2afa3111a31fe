//! `roles`.

use api::governing::{Since, SuggestRole};
use clap::Subcommand;
use jiff::Timestamp;
use model::hindsight::LeastRole;
use serde_json::json;

use super::receipts::time;
use crate::output::{Format, brief, counted};
use crate::remote::Remote;

const LINE_CHARS_MAX: usize = 2000;

#[derive(Subcommand)]
pub enum Roles {
    /// Print the least role that covers what a caller has done, and what it holds and never used
    Suggest {
        /// The caller's name, as in `token list`
        name: String,
        #[arg(long, value_parser = time, default_value = "30d")]
        since: Timestamp,
        #[command(flatten)]
        format: Format,
    },
}

impl Roles {
    pub async fn run(self, remote: &Remote) -> anyhow::Result<()> {
        let Self::Suggest { name, since, format } = self;
        format.print(&remote.ask(SuggestRole { name, since: Since { since } }).await?, print)
    }
}

/// As YAML, in which the rest is comments.
fn print(role: &LeastRole) -> anyhow::Result<()> {
    let LeastRole { caller, calls, uncovered, read, tools, acl, unused, unused_tools } = role;
    say!(
        "# It covers {}. Administration, and reads that leave no receipt, are not in it.",
        counted(*calls, "call")
    )?;
    if *uncovered > 0 {
        say!(
            "# It does NOT cover {} of tools that have been renamed or withdrawn since.",
            counted(*uncovered, "call")
        )?;
    }
    let name = caller.replace(|c| !mcp::tool::is_name_char(c), "-");
    say!("roles:\n  {}:", json!(name))?;
    for (key, list) in [("read", json!(read)), ("tools", json!(tools)), ("acl", json!(acl))] {
        if key == "read" || list != json!([]) {
            say!("    {key}: {}", list.to_string().replace("\",\"", "\", \""))?;
        }
    }
    let unused = Vec::from_iter(unused.iter().map(ToString::to_string));
    for (what, list) in
        [("It holds, and never used", &unused), ("It may call, and never did", unused_tools)]
    {
        if !list.is_empty() {
            say!("# {what}: {}", brief(&list.join(", "), LINE_CHARS_MAX))?;
        }
    }
    Ok(())
}
