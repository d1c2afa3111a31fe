//! Following the file while the gateway runs.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use admin::{Administration, When};
use client::{Inputs, Place};
use documents::Document;
use model::Error;
use platform::signals::Reload;
use runtime::FileFault;
use tokio::time::sleep;

use super::surroundings::surroundings;
use crate::config::{Config, NodeSettings};

const RETRY: Duration = Duration::from_secs(2);

pub struct Reloader {
    pub place: Place,
    pub administration: Arc<Administration>,
    pub settings: NodeSettings,
    pub inputs: Inputs,
    /// The commands that may run, as the file spelt them at start or at the last SIGHUP.
    pub permitted: HashSet<String>,
    /// A shared store is changed by `config apply` alone, but for secrets that are rotated.
    pub shared: Option<Reading>,
    pub reload: Reload,
}

/// What the file came to when it was last read.
pub struct Reading {
    digest: String,
    documents: Vec<Document>,
}

impl Reading {
    pub fn of(place: &Place, documents: Vec<Document>) -> anyhow::Result<Self> {
        Ok(Self { digest: crate::config::digest(&place.config)?, documents })
    }
}

impl Reloader {
    pub async fn run(&mut self) {
        loop {
            let is_asked = tokio::select! {
                () = self.reload.asked() => true,
                () = self.inputs.changed() => false,
            };
            let fault = loop {
                match self.reload(is_asked).await {
                    Err(error) if matches!(error.downcast_ref(), Some(Error::Store(_))) => {
                        sleep(RETRY).await
                    }
                    Err(error) => {
                        tracing::error!("the last good configuration goes on serving\n{error:#}");
                        break Some(FileFault::Invalid(format!("{error:#}")));
                    }
                    Ok(is_whole) => break (!is_whole).then_some(FileFault::AwaitsRestart),
                }
            };
            self.administration.gateway.report_file(fault);
        }
    }

    /// False if some of the file takes a restart.
    async fn reload(&mut self, is_asked: bool) -> anyhow::Result<bool> {
        self.inputs = Inputs::default();
        let Config { settings, documents, commands, warnings } =
            Config::load(&self.place, &mut self.inputs)?;
        if settings != self.settings {
            tracing::warn!(
                "the file changes a setting of the node itself, such as an address or a limit, \
                 which takes a restart"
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
        let permitted = permitted.map(|(_, command)| command);
        let permitted = surroundings(permitted, &self.place, &self.settings, &self.inputs)?;
        let now = Reading::of(&self.place, documents)?;
        let is_edited = self.shared.as_ref().is_some_and(|earlier| earlier.digest != now.digest);
        if is_asked || !is_edited {
            self.administration.gateway.permit_commands(permitted);
        }
        let administration = &self.administration;
        let documents = now.documents.clone();
        let steps = match &self.shared {
            None => administration.apply_file(documents, When::Now).await.map(|plan| plan.steps),
            Some(_) if is_edited => Ok(Vec::new()),
            Some(earlier) => administration.rotate(earlier.documents.clone(), documents).await,
        };
        let steps = steps.map_err(|error| self.inputs.explain(error))?;
        steps.iter().for_each(|step| tracing::info!("{step}"));
        self.shared = self.shared.take().map(|_| now);
        Ok(settings == self.settings)
    }
}
