//! `status`, and saying where tools have gone.

use api::status::{ConnectionStatus, GetStatus, ListSignals, Overview, SandboxStatus};
use api::tokens::Reach;
use model::Signal;
use model::signals::{Health, Severity};

use crate::output::{Format, counted};
use crate::remote::Remote;

pub async fn run(format: Format, remote: &Remote) -> anyhow::Result<()> {
    let status = remote.ask(GetStatus {}).await?;
    format.print(&status, |status| {
        let mut lines = overview(status);
        lines.extend((!status.stays_open.is_empty()).then(|| "A sandbox here leaves open:".into()));
        lines.extend(status.stays_open.iter().map(|what| format!("  {what}")));
        say!("{}mcp\n{}", remote.url, lines.join("\n"))
    })?;
    // Not everybody who may see the status may see these.
    point_to(&remote.ask(ListSignals {}).await.unwrap_or_default());
    Ok(())
}

pub fn point_to(signals: &[Signal]) {
    let pressing = signals.iter().filter(|one| one.severity > Severity::Information).count();
    if pressing > 0 {
        note!("{} to look at: `counterfoil signals`.", counted(pressing, "signal"));
    }
}

fn tools(count: usize) -> String {
    counted(count, "tool")
}

fn confinement(sandbox: &SandboxStatus) -> String {
    match sandbox {
        SandboxStatus::Off => "no sandbox: it can touch all that the gateway can".into(),
        SandboxStatus::Pending => "sandbox: not set up yet".into(),
        SandboxStatus::Hidden => {
            "sandbox: seeing what it allows takes `registry/signals:read`".into()
        }
        SandboxStatus::On { .. } => {
            let grants =
                sandbox.grants().into_iter().map(|(kind, what)| format!("; {kind} {what}"));
            format!("sandbox: a home of its own{}", String::from_iter(grants))
        }
    }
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
    parts.extend(
        connection.instances.filter(|count| *count > 0).map(|count| counted(count, "instance")),
    );
    let sandbox =
        connection.sandbox.iter().map(|sandbox| format!("\n    {}", confinement(sandbox)));
    format!("  {key}: {}{}", parts.join("; "), String::from_iter(sandbox))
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
