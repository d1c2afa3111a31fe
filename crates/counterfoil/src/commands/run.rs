//! `run`.

use std::path::PathBuf;

use anyhow::ensure;
use clap::Args;
use client::commands::{token, tools};
use client::output::verbatim;
use client::{Place, note};
use filtrera::Caller;

use super::workbench::Bench;

#[derive(Args)]
pub struct Run {
    /// The component
    file: PathBuf,
    /// The arguments, as a JSON object
    #[arg(long, default_value = "{}", value_name = "JSON", value_parser = tools::object)]
    args: String,
    /// Run as a caller with this attribute, held to the graph's `rows` filters
    #[arg(long = "attr", value_name = "KEY=VALUE", value_parser = token::attribute)]
    attributes: Vec<(String, String)>,
}

impl Run {
    pub async fn run(self, place: &Place) -> anyhow::Result<()> {
        let mut bench = Bench::around(&self.file, place)?;
        let program = bench.compile(&self.file)?;
        ensure!(!program.is_module(), "{} is a module, which has no result", self.file.display());
        program.warnings.0.iter().for_each(|warning| note!("{}", warning.rendered));
        let attributes = Some(self.attributes).filter(|attributes| !attributes.is_empty());
        let caller = attributes
            .map(|all| Caller { attributes: all.into_iter().collect(), ..Caller::default() });
        let output = bench.workbench.run(program, self.args, caller).await;
        let output = output.map_err(anyhow::Error::msg)?;
        verbatim(&output.json)?;
        ensure!(!output.holds_query_error, "a query failed");
        ensure!(output.error.is_none(), "it returned an error record");

        Ok(())
    }
}
