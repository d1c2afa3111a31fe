//! What the record costs: its disk, and the time to verify it.

use std::time::{Duration, Instant};

use anyhow::{Context as _, Result};
use serde_json::Value;

use crate::procfs::Usage;
use crate::scenarios::{Bench, SMALL, in_front_of};
use crate::subject::BOTH_CORES;

/// They leave a million records.
const CALLS: usize = 500_000;
/// For the last of them to be packed.
const SETTLING: Duration = Duration::from_secs(3);

impl Bench<'_> {
    pub async fn record(&self) -> Result<()> {
        let installation = self.install(&in_front_of(&self.upstream))?;
        let (node, mut calls) = (installation.serve()?, 0);
        while calls < CALLS {
            calls += SMALL.measure(&[&node], self.length()).await?.calls;
        }
        tokio::time::sleep(SETTLING).await;
        drop(node);
        let bytes = installation.path(".counterfoil/store.db").metadata()?.len() as usize;
        println!("\nAfter {calls} small calls, the store has {} bytes for each.", bytes / calls);

        let _node = installation.serve()?;
        installation.write("export", &(installation.run("receipts export")? + "\n"))?;
        for (what, line) in [("an export", "verify export"), ("the store", "verify")] {
            // The gateway and the command are both children of this process.
            let spent = || Usage::of([std::process::id()].into_iter()).cpu_micros;
            let (before, began) = (spent(), Instant::now());
            let verdict: Value = serde_json::from_str(
                &installation.run_under(BOTH_CORES, &format!("receipts {line} --json"))?,
            )?;
            let records = verdict["count"].as_f64().context("the verdict has no count")?;
            let (cpu, wall) =
                ((spent() - before) / records, began.elapsed().as_micros() as f64 / records);
            println!(
                "Verifying {what} takes {cpu:.2} CPU-seconds a million records, in {wall:.2} s."
            );
        }
        Ok(())
    }
}
