//! `status`, and saying where tools have gone.

use api::status::{ConnectionStatus, GetStatus, Overview};
use api::tokens::Reach;
use model::signals::Health;

use crate::output::{Format, counted};
use crate::remote::Remote;

pub async fn run(format: Format, remote: &Remote) -> anyhow::Result<()> {
    let status = remote.ask(GetStatus {}).await?;
    format.print(&status, |status| say!("{}mcp\n{}", remote.url, overview(status).join("\n")))
}

fn tools(count: usize) -> String {
    counted(count, "tool")
}

fn describe(connection: &ConnectionStatus) -> String {
    let ConnectionStatus { key, published, writes, unreviewed, not_allowed, unusable, .. } =
        connection;
    let mut parts = vec![match (connection.health, &connection.outage) {
        (_, Some(cause)) => format!("down: {cause}"),
        (Health::Starting, _) => "still starting".into(),
        _ if *writes > 0 => format!("{} ({})", tools(*published), counted(*writes, "write")),
        _ => tools(*published),
    }];
    parts.extend((*unreviewed > 0).then(|| {
        format!("{unreviewed} withheld until reviewed (`counterfoil tools review {key}`)")
    }));
    parts.extend((*not_allowed > 0).then(|| format!("{not_allowed} withheld by `allow`")));
    parts.extend(
        (*unusable > 0).then(|| format!("{unusable} withheld as unusable (`counterfoil signals`)")),
    );
    format!("  {key}: {}", parts.join("; "))
}

fn overview(status: &Overview) -> Vec<String> {
    let mut lines = vec![format!("Serving {}.", tools(status.tools))];
    lines.extend(status.connections.iter().map(describe));
    lines.extend((status.writes > 0).then(|| {
        format!(
            "Writes: {} of them. Only a token made with `--write` sees those. A tool that its \
             server does not mark as read-only is a write; if it only reads, name it under \
             `read:` in its connection.",
            status.writes
        )
    }));
    lines
}

pub fn advise(status: &Overview) {
    overview(status).iter().for_each(|line| note!("{line}"));
}

/// Tells the maker of a token what it sees. `with_write` is the command that would add the writes.
pub fn advise_holder(name: &str, reach: &Reach, with_write: &str) {
    let Reach { tools: seen, hidden_writes, unreviewed, unusable, unready } = reach;
    note!("`{name}` sees {}.", tools(*seen));
    if *hidden_writes > 0 {
        note!(
            "It does not see {}: `{with_write}` adds writes. If one of them only reads, name it \
             under `read:` in its connection.",
            counted(*hidden_writes, "write tool")
        );
    }
    if *unreviewed > 0 {
        note!(
            "Withheld from everyone until reviewed: {}. See `counterfoil tools review`.",
            tools(*unreviewed)
        );
    }
    if *unusable > 0 {
        note!("Withheld as unusable: {}. `counterfoil signals` says why.", tools(*unusable));
    }
    if !unready.is_empty() {
        note!("Not ready: {}. `counterfoil status` says why.", unready.join(", "));
    }
}
