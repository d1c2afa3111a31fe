//! The keys of those who sign for workloads, as they were last fetched.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use connectors::oauth::KeySet;
use documents::Workload;
use model::Error;
use parking_lot::Mutex;
use tokio::time::{Instant, sleep_until};
use url::Url;

use crate::People;

/// So a key that is withdrawn lets nobody new in after this long.
const FRESH: Duration = Duration::from_mins(5);
/// While the issuer is down.
const BEARABLE: Duration = Duration::from_hours(1);
/// Anybody can send a JWT that no known key has signed.
const GAP: Duration = Duration::from_secs(1);

/// An issuer, and where its keys are said to be.
type Place = (Url, Option<Url>);

#[derive(Default)]
pub(crate) struct Issuers(Mutex<HashMap<Place, Arc<Issuer>>>);

#[derive(Default)]
struct Issuer {
    keys: Mutex<Option<(Instant, Arc<KeySet>)>>,
    /// When the last fetch began, and why it failed. It is held through each.
    last_try: tokio::sync::Mutex<Option<(Instant, Option<String>)>>,
}

impl Issuer {
    fn has_signed(&self, jwt: &str, age_max: Duration) -> bool {
        let keys = self.keys.lock().clone();
        keys.is_some_and(|(fetched, keys)| fetched.elapsed() < age_max && keys.has_signed(jwt))
    }
}

impl People {
    /// An outage is an error, and no verdict.
    pub(crate) async fn is_signed_for(
        &self,
        workload: &Workload,
        jwt: &str,
    ) -> Result<bool, Error> {
        if let Some(keys) = &workload.keys {
            return Ok(keys.has_signed(jwt));
        }
        let place = (workload.issuer.clone(), workload.keys_url.clone());
        let issuer = self.issuers.0.lock().entry(place.clone()).or_default().clone();
        if issuer.has_signed(jwt, FRESH) {
            return Ok(true);
        }
        let fault = self.fetch_keys(issuer.clone(), place, jwt.into()).await;
        match (issuer.has_signed(jwt, BEARABLE), fault) {
            (false, Some(_)) => Err(Error::Provider(
                "the keys of this token's issuer cannot be fetched; the gateway's log says why"
                    .into(),
            )),
            (is_signed, _) => Ok(is_signed),
        }
    }

    /// All who ask during one fetch share the next. It goes on without them, or else a stranger who
    /// hangs up would have it begun again at once.
    async fn fetch_keys(
        &self,
        issuer: Arc<Issuer>,
        (url, keys_url): Place,
        jwt: String,
    ) -> Option<String> {
        let (asked, node) = (Instant::now(), self.node.clone());
        let fetching = self.node.site.tasks.spawn(async move {
            let mut last_try = issuer.last_try.lock().await;
            match &*last_try {
                _ if issuer.has_signed(&jwt, FRESH) => return None,
                Some((began, fault)) if *began > asked => return fault.clone(),
                Some((began, _)) => sleep_until(*began + GAP).await,
                None => {}
            }
            let began = Instant::now();
            let fetched = match &keys_url {
                Some(keys_url) => node.site.in_time(KeySet::fetch(keys_url)).await,
                None => node.site.in_time(KeySet::discover(&url)).await,
            };
            let fault = fetched.as_ref().err().map(ToString::to_string);
            if let Some(fault) = fault.as_ref().filter(|_| !matches!(*last_try, Some((_, Some(_)))))
            {
                tracing::warn!("the keys of {url} cannot be fetched: {fault}");
            }
            if let Ok(keys) = fetched {
                *issuer.keys.lock() = Some((began, keys.into()));
            }
            last_try.insert((began, fault)).1.clone()
        });
        fetching.await.unwrap_or_else(|panic| Some(panic.to_string()))
    }
}
