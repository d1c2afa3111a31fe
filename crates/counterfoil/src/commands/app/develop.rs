//! `app dev`.

use std::path::Path;
use std::time::Duration;

use api::development::{Develop, Development, KeepDeveloping, StopDeveloping};
use client::commands::signals;
use client::remote::Remote;
use client::{Inputs, note};
use documents::App;
use model::new_id;
use platform::signals::End;

use crate::config::app;

const HEARTBEAT: Duration = Duration::from_secs(5);

/// An app's time in the installed one's place.
pub struct Lease<'a> {
    remote: &'a Remote,
    folder: &'a Path,
    name: String,
    inputs: Inputs,
    /// The last version that the gateway took.
    good: Option<Development>,
}

impl<'a> Lease<'a> {
    pub fn new(folder: &'a Path, remote: &'a Remote) -> Self {
        Self { remote, folder, name: new_id("dev"), inputs: Inputs::default(), good: None }
    }

    pub async fn load(&mut self) -> anyhow::Result<App> {
        let mut warnings = Vec::new();
        self.inputs = Inputs::default();
        let app = app::load(self.folder, &mut self.inputs, &mut warnings)?;
        let settings = app::settings(self.folder, &app, &mut self.inputs)?;
        warnings.iter().for_each(|warning| note!("{warning}"));
        let development = Development { session: self.name.clone(), app: app.clone(), settings };
        let written = self.remote.ask(Develop { development: development.clone() }).await;
        let written = written.map_err(|error| self.inputs.explain(error))?;
        written.signals.iter().for_each(|signal| note!("{}", signals::line(signal)));
        if self.good.as_ref().is_some_and(|earlier| earlier.app.manifest.id != app.manifest.id) {
            self.end().await?;
        }
        self.good = Some(development);
        Ok(app)
    }

    /// Keeps the last good version active, also after the lease has lapsed in a laptop's sleep.
    pub async fn keep_alive(&self) -> std::convert::Infallible {
        loop {
            tokio::time::sleep(HEARTBEAT).await;
            let Some(development) = self.good.clone() else { continue };
            let (app, session) = (development.app.manifest.id.to_string(), self.name.clone());
            if self.remote.ask(KeepDeveloping { app, session }).await.is_err()
                && let Err(error) = self.remote.ask(Develop { development }).await
            {
                note!("The app is not active: {error:#}");
            }
        }
    }

    pub async fn end(&self) -> anyhow::Result<()> {
        let Some(Development { app, .. }) = &self.good else { return Ok(()) };
        let (app, session) = (app.manifest.id.to_string(), self.name.clone());
        self.remote.ask(StopDeveloping { app, session }).await
    }
}

pub async fn run(folder: &Path, remote: &Remote) -> anyhow::Result<()> {
    let mut end = End::listen()?;
    let mut session = Lease::new(folder, remote);
    super::announce(&session.load().await?);
    note!(
        "Following {}. Its effects are real. Ctrl-C brings back what was installed.",
        folder.display()
    );
    loop {
        tokio::select! {
            () = end.asked() => break,
            never = session.keep_alive() => match never {},
            () = session.inputs.changed() => match session.load().await {
                Ok(app) => super::announce(&app),
                Err(error) => note!("{error:#}\nThe last good version stays active."),
            },
        }
    }
    session.end().await
}
