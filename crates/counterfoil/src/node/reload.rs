//! Following the file while the gateway runs.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use gateway::Gateway;
use gateway::admin::When;
use tokio::signal::unix::Signal;
use tokio::time::sleep;

use crate::cli::Place;
use crate::config::{Config, Inputs, Settings};

const RETRY: Duration = Duration::from_secs(2);

pub struct Reloader {
    pub place: Place,
    pub gateway: Arc<Gateway>,
    pub settings: Settings,
    pub inputs: Inputs,
    /// The commands that may run, as the file spelt them at start or at the last SIGHUP.
    pub permitted: HashSet<String>,
    /// A shared store is changed by `config apply` alone.
    pub is_shared: bool,
    pub hang_up: Signal,
}

impl Reloader {
    pub async fn run(&mut self) {
        loop {
            let is_asked = tokio::select! {
                _ = self.hang_up.recv() => true,
                () = self.inputs.changed(), if !self.is_shared => false,
            };
            let fault = loop {
                match self.reload(is_asked).await {
                    Err(error)
                        if matches!(error.downcast_ref(), Some(gateway::Error::Store(_))) =>
                    {
                        sleep(RETRY).await
                    }
                    outcome => break outcome.err().map(|error| format!("{error:#}")),
                }
            };
            fault.iter().for_each(|fault| {
                tracing::error!("the last good configuration goes on serving\n{fault}")
            });
            self.gateway.report_file(fault);
        }
    }

    async fn reload(&mut self, is_asked: bool) -> anyhow::Result<()> {
        self.inputs = Inputs::default();
        let Config { settings, documents, commands, warnings } =
            Config::load(&self.place, &mut self.inputs)?;
        if settings != self.settings {
            tracing::warn!(
                "addresses, hosts, origins, networks, the store, `nango`, `sign_in`, `approvals`, \
                 `webhook` and `limits` change only when the gateway is restarted"
            );
        }
        warnings.iter().for_each(|warning| tracing::warn!("{warning}"));
        // Whoever can write the file need not be allowed to run programs. Whoever can signal us is.
        if is_asked {
            self.permitted = commands.keys().cloned().collect();
        }
        // A command that is spelt as before goes on running when a secret in it has been rotated.
        let permitted =
            commands.into_iter().filter(|(spelling, _)| self.permitted.contains(spelling));
        let permitted = HashSet::from_iter(permitted.map(|(_, command)| command));
        self.gateway.permit_commands(permitted);
        if !self.is_shared {
            let plan = self.gateway.apply_file(documents, When::Now).await;
            let plan = plan.map_err(|error| self.inputs.explain(error))?;
            plan.steps.iter().for_each(|step| tracing::info!("{step}"));
        }
        Ok(())
    }
}
