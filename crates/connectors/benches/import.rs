//! Imports OpenAPI documents, and compiles each tool as the catalog would:
//! `cargo bench --bench import -- DOCUMENT…`, with absolute paths.

use std::time::Instant;

use connectors::{Operation, openapi};
use mcp::tool::{Contract, Listing};

/// Of the whole process so far, so a document is measured by being the only one.
fn peak_memory() -> Option<String> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    Some(status.lines().find_map(|line| line.strip_prefix("VmHWM:"))?.trim().into())
}

fn main() -> std::io::Result<()> {
    for path in std::env::args().skip(1).filter(|argument| !argument.starts_with("--")) {
        let began = Instant::now();
        let mut import = match openapi::Document::parse(&std::fs::read_to_string(&path)?) {
            Ok(document) => document.import(None),
            Err(cause) => {
                println!("{path}: refused: {cause}");
                continue;
            }
        };
        let total = import.definitions.len() + import.skipped.len();
        for tool in &import.definitions {
            let compiled =
                Contract::of(tool).and(Listing::of(tool, false)).and(Operation::of(tool));
            import.skipped.extend(compiled.err().map(|cause| (tool.name().into(), cause)));
        }
        let (tools, seconds) = (total - import.skipped.len(), began.elapsed().as_secs_f64());
        let peak = peak_memory().unwrap_or_default();
        println!("{path}: {tools} of {total} operations in {seconds:.2} s, peak {peak}");
        import.skipped.iter().for_each(|(name, cause)| println!("  {name}: {cause}"));
    }
    Ok(())
}
