//! `check`.

use std::path::{Path, PathBuf};

use authority::Entry;
use clap::Args;
use client::commands::signals;
use client::output::Format;
use client::{FILE_NAME, Place, Reported, note, say};
use model::Signal;
use model::signals::Severity;
use runtime::{Need, Report};

use super::workbench::Bench;
use crate::config::app;

#[derive(Args)]
pub struct Check {
    /// A configuration file, an app's folder or a component
    path: Option<PathBuf>,
    #[command(flatten)]
    format: Format,
}

impl Check {
    pub async fn run(self, place: &Place) -> anyhow::Result<()> {
        let here = Path::new(".");
        let is_in_app = !place.config.exists() && here.join(app::MANIFEST).exists();
        let path =
            self.path.unwrap_or_else(|| if is_in_app { here.into() } else { place.config.clone() });
        let folder = if path.ends_with(app::MANIFEST) {
            here.join(&path).with_file_name("")
        } else {
            path.clone()
        };
        let ending = path.extension().and_then(|ending| ending.to_str());
        let is_file = matches!(ending, Some("yaml" | "yml" | "json"));

        let (bench, report) = if folder.join(app::MANIFEST).exists() {
            Bench::around(&folder, place)?.check()?
        } else if is_file || path.is_dir() || path == place.config {
            let config = if path.is_dir() { path.join(FILE_NAME) } else { path.clone() };
            Bench::of_file(&Place { config, data: place.data.clone() })?.check()?
        } else {
            let (mut bench, mut report) = (Bench::around(&path, place)?, Report::default());
            let program = bench.compile(&path)?;
            bench.workbench.add_to(&mut report, &path.to_string_lossy(), &program);
            (bench, report)
        };
        self.format.print(&report, |report| report.needs.iter().try_for_each(print_need))?;
        judge(&bench, &report)?;
        match bench.workbench.graph_fault().await {
            Some(fault) if fault.code == "MAPPING" => {
                anyhow::bail!("the graph does not fit its database: {fault}")
            }
            Some(fault) => note!("warning: the graph was not compared with its database: {fault}"),
            None => {}
        }
        note!("{} is in order.", path.display());
        Ok(())
    }
}

/// Says what is amiss, and fails if a tool would be hidden or would fail for want of a permission.
pub fn judge(bench: &Bench, report: &Report) -> anyhow::Result<()> {
    bench.warnings.iter().for_each(|warning| note!("{warning}"));
    report.warnings.iter().for_each(|warning| note!("{}", bench.inputs.locate(warning)));
    report.doubts.iter().for_each(|signal| note!("{}", signals::line(signal)));
    let missing = Vec::from_iter(bench.inputs.missing.iter().flatten().map(String::as_str));
    if !missing.is_empty() {
        note!(
            "note: a gateway will need these, which are not set or not here: {}",
            missing.join(", ")
        );
    }
    for component in &report.provisional {
        note!(
            "warning: {component} names tools whose schemas are not known here; it is \
             checked when a gateway loads it, or here after `counterfoil lock`"
        );
    }
    if !report.unlabelled.is_empty() {
        note!(
            "note: the flow guard trusts what has no label; set `untrusted` for: {}",
            report.unlabelled.join(", ")
        );
    }
    for (ingress, entries) in &report.unused {
        let entries = Vec::from_iter(entries.iter().map(Entry::to_string)).join(", ");
        note!("warning: the ACL of {ingress} has entries that its code never uses: {entries}");
    }
    let faults = report.signals.iter().filter(|signal| signal.severity > Severity::Information);
    let faults = faults.map(|signal| {
        note!("{}", signals::line(&Signal { severity: Severity::Error, ..signal.clone() }))
    });
    if faults.count() > 0 { Err(Reported.into()) } else { Ok(()) }
}

/// In a form that can be pasted under `acl:`.
fn print_need(Need { component, acl, possibly }: &Need) -> anyhow::Result<()> {
    if acl.entries().is_empty() && possibly.entries().is_empty() {
        return say!("{component} needs no permission");
    }
    say!("{component} needs:")?;
    acl.entries().iter().try_for_each(|entry| say!("  - {entry}"))?;
    for entry in possibly.entries() {
        say!("  - {entry}  # possibly: it depends on the run")?;
    }
    Ok(())
}
