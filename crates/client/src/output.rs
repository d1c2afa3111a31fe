//! Data goes to stdout and messages to stderr. Much of both is other people's text.

use std::fmt::Display;
use std::io::{self, IsTerminal as _, Write as _};
use std::process::Stdio;

use clap::Args;
use comfy_table::{Table, presets};
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};
use jiff::Timestamp;
use jiff::tz::TimeZone;
use mcp::visible;
use serde::Serialize;

/// Prints a line of data. Fails, and does not panic, if nobody reads it.
#[macro_export]
macro_rules! say {
    ($($format:tt)*) => { $crate::output::data(&format!($($format)*)) };
}

/// Prints a message.
#[macro_export]
macro_rules! note {
    ($($format:tt)*) => { $crate::output::message(&format!($($format)*)) };
}

pub fn data(line: &str) -> anyhow::Result<()> {
    verbatim(&visible(line))
}

pub fn verbatim(line: &str) -> anyhow::Result<()> {
    Ok(writeln!(io::stdout(), "{line}")?)
}

pub fn message(line: &str) {
    let _ = writeln!(io::stderr(), "{}", visible(line));
}

/// Opens a link in the browser of whoever is at the terminal, if anyone is.
pub fn offer_link(link: &str) {
    if io::stdout().is_terminal() && link.starts_with("http") {
        let opener = if cfg!(target_os = "macos") { "open" } else { "xdg-open" };
        let mut browser = tokio::process::Command::new(opener);
        let _ = browser.arg(link).stdout(Stdio::null()).stderr(Stdio::null()).spawn();
    }
}

#[derive(Args, Clone, Copy)]
pub struct Format {
    /// Print JSON
    #[arg(long)]
    pub json: bool,
}

impl Format {
    pub fn print<T: Serialize + ?Sized>(
        self,
        data: &T,
        for_people: impl FnOnce(&T) -> anyhow::Result<()>,
    ) -> anyhow::Result<()> {
        if self.json { verbatim(&serde_json::to_string_pretty(data)?) } else { for_people(data) }
    }
}

/// Says `if_empty` in place of a table with no rows.
pub fn table<const N: usize>(
    header: [&str; N],
    rows: impl IntoIterator<Item = [String; N]>,
    if_empty: &str,
) -> anyhow::Result<()> {
    grid(&header, rows.into_iter().map(Vec::from), if_empty)
}

/// A table whose columns are not known beforehand.
pub fn grid(
    header: &[impl AsRef<str>],
    rows: impl Iterator<Item = Vec<String>>,
    if_empty: &str,
) -> anyhow::Result<()> {
    let line = |cell: &str| visible(cell).replace('\n', " ");
    let mut table = Table::new();
    table.load_style(presets::NOTHING).set_header(header.iter().map(|name| line(name.as_ref())));
    table.add_rows(rows.map(|row| Vec::from_iter(row.iter().map(|cell| line(cell)))));
    table.column_iter_mut().for_each(|column| _ = column.set_padding((0, 2)));
    if table.is_empty() {
        note!("{if_empty}");
        return Ok(());
    }
    verbatim(&table.trim_fmt())
}

pub fn text(value: &serde_json::Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// Of a variant, as the API spells it.
pub fn name(variant: impl Serialize) -> String {
    text(&serde_json::json!(variant)).into()
}

/// "1 tool", "2 tools".
pub fn counted<N: Display + PartialEq + From<u8>>(count: N, noun: &str) -> String {
    format!("{count} {noun}{}", if count == N::from(1) { "" } else { "s" })
}

/// The first line of `text`, cut to `width`.
pub fn brief(text: &str, width: usize) -> String {
    let line = text.trim().lines().next().unwrap_or_default();
    format!("{line:.width$}{}", if line.chars().count() > width { "…" } else { "" })
}

pub fn local_time(time: Timestamp) -> String {
    time.to_zoned_datetime(TimeZone::system()).strftime("%Y-%m-%d %H:%M:%S %Z").to_string()
}

/// On stderr, and only if that is a terminal.
pub fn progress(length: Option<u64>, template: &str) -> ProgressBar {
    let style = ProgressStyle::with_template(template).expect("the template is valid");
    ProgressBar::with_draw_target(length, ProgressDrawTarget::stderr()).with_style(style)
}
