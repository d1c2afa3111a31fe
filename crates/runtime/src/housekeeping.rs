//! What a node does now and then.

use std::sync::Arc;
use std::time::Duration;

use jiff::SignedDuration;
use model::{Error, system};
use schemars::JsonSchema;
use serde::Deserialize;
use tokio::time::{sleep, timeout};

use crate::Gateway;

const TICK: Duration = Duration::from_secs(5);
/// A quiet workspace is looked at once in so many ticks.
const QUIET_TICKS: usize = 12;
const TIDYING: Duration = Duration::from_mins(10);
/// Soon, while what is to be packed is still in memory.
const PACKING: Duration = Duration::from_secs(1);
const PROBING: Duration = Duration::from_secs(2);
/// An old primary may go on taking writes after another has been promoted.
const PROBES_BETWEEN_ROLL_CALLS: usize = 5;
/// Of the clock, for a line in the log.
const STEP_MIN: SignedDuration = SignedDuration::from_secs(5);

/// For how long things are kept. What is left out is kept for ever.
#[derive(Clone, Copy, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Retention {
    /// Arguments, results and all else that is kept beside receipts.
    #[serde(deserialize_with = "age")]
    #[schemars(with = "String", pattern("^[0-9]+d$"))]
    pub arguments: Option<SignedDuration>,
    #[serde(deserialize_with = "age")]
    #[schemars(with = "String", pattern("^[0-9]+d$"))]
    pub receipts: Option<SignedDuration>,
}

fn age<'de, D: serde::Deserializer<'de>>(source: D) -> Result<Option<SignedDuration>, D::Error> {
    // Months and years vary, and `m` would be taken for one of them.
    let text = String::deserialize(source)?;
    match text.strip_suffix('d').map(str::parse::<u16>) {
        Some(Ok(days @ 1..)) => Ok(Some(SignedDuration::from_hours(24) * days.into())),
        _ => Err(serde::de::Error::custom("write a number of days, as in `90d`")),
    }
}

impl Gateway {
    pub async fn keep_house(self: Arc<Self>) {
        for tick in 0_usize.. {
            sleep(TICK).await;
            if (tick + 1) % QUIET_TICKS == 0 {
                // They are kept for the next time if the store takes no writes.
                let _ = self.node.uses.save(&self.node.store).await;
            }
            for (index, workspace) in self.open_workspaces().into_iter().enumerate() {
                if (tick + index) % QUIET_TICKS == 0 || !workspace.is_quiet().await {
                    workspace.tick().await;
                }
            }
        }
    }

    pub async fn keep_packing(self: Arc<Self>) {
        loop {
            sleep(PACKING).await;
            for workspace in self.open_workspaces() {
                // The writer says when the store is down, and a signal when it is damaged.
                let packed = workspace.ledger.pack().await;
                packed.unwrap_or_else(|error| tracing::debug!("packing: {error}"));
            }
        }
    }

    pub async fn keep_tidy(self: Arc<Self>) {
        loop {
            self.tidy()
                .await
                .unwrap_or_else(|error| tracing::warn!("cannot tidy the store: {error}"));
            sleep(TIDYING).await;
        }
    }

    async fn tidy(&self) -> Result<(), Error> {
        let (store, retention) = (&self.node.store, self.node.retention);
        self.sweep_homes().await;
        for workspace in self.open_workspaces() {
            workspace.forget_expired().await;
        }
        store.tidy().await?;
        if retention == Retention::default() {
            return Ok(());
        }
        for id in store.chains().await? {
            let (ledger, notary) = self.chain(&id).await?;
            // The last records before a crash have no age until they are signed.
            notary.checkpoint().await?;
            // What the SIEM has yet to get is kept past its time.
            if self.node.siem.is_some() && ledger.cursor_fault().await?.is_some() {
                continue;
            }
            if let Some(age) = retention.arguments {
                ledger.erase_older_than(age).await?;
            }
            if let Some(age) = retention.receipts {
                notary.prune_older_than(age, &system("retention")).await?;
            }
        }
        Ok(())
    }

    /// Finds out whether the store takes writes, also while no calls arrive to show it.
    pub async fn keep_probing(self: Arc<Self>) {
        let (store, mut lead) = (&self.node.store, SignedDuration::ZERO);
        for round in 1_usize.. {
            sleep(PROBING).await;
            let probed =
                timeout(PROBING * 2, store.probe()).await.unwrap_or(Err(store::Error::TimedOut));
            let fault = probed.err().map(|error| error.to_string());
            self.node.store_fault.lock().clone_from(&fault);
            if (fault.is_some() || round % PROBES_BETWEEN_ROLL_CALLS == 0)
                && let Err(error) = store.follow_primary(fault.is_some()).await
                && fault.is_some()
            {
                *self.node.store_fault.lock() = Some(error.to_string());
            }

            let earlier = std::mem::replace(&mut lead, clock::lead());
            if lead > earlier + STEP_MIN {
                tracing::warn!("this machine's clock is {lead:#} behind a time that has been seen");
            }
        }
    }

    pub fn is_ready(&self) -> bool {
        self.node.store_fault.lock().is_none()
            && self.default.writer.failure().is_none()
            && !self.default.snapshot().is_halted
    }
}
