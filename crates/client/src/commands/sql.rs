//! `sql`.

use std::io;

use api::resources::{DescribeTables, RunSql, Select, TableSearch};
use clap::Args;

use crate::output::{Format, data, grid};
use crate::remote::Remote;

#[derive(Args)]
pub struct Sql {
    /// One SELECT, or - to read it from standard input
    #[arg(required_unless_present = "tables", allow_hyphen_values = true)]
    query: Option<String>,
    /// Describe the tables, or those that have any of these words
    #[arg(long, value_name = "WORDS", num_args = 0.., conflicts_with = "query")]
    tables: Option<Vec<String>>,
    /// The most rows to print; without it, 1000
    #[arg(long)]
    limit: Option<usize>,
    #[command(flatten)]
    format: Format,
}

impl Sql {
    pub async fn run(self, remote: &Remote) -> anyhow::Result<()> {
        let Some(query) = self.query else {
            let search = TableSearch { words: self.tables.unwrap_or_default().join(" ") };
            let tables = remote.ask(DescribeTables { search }).await?;
            return self.format.print(&tables, |tables| data(tables.ddl.trim_end()));
        };
        let query = if query == "-" { io::read_to_string(io::stdin())? } else { query };
        let selected = remote.ask(RunSql { select: Select { query, limit: self.limit } }).await?;
        self.format
            .print(&selected, |all| grid(&all.columns, all.texts(), "There are no rows."))?;
        if selected.has_more {
            note!("There are more rows than these {}; --limit gives more.", selected.rows.len());
        }
        Ok(())
    }
}
