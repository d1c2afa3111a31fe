//! Keeping a connection's OAuth tokens fresh, and noticing when its credential is dead.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use clock::Moment;
use connectors::oauth::Grant;
use documents::OAuth;
use futures_util::future::BoxFuture;
use model::Error;
use outbound::{Safeguards, Tokens};
use store::SealedGrant;
use tokio::time::{Instant, sleep, timeout};
use url::Url;

use super::supervisor::Supervisor;

/// Longer than a call waits, as an answer that is given up on takes the refresh token with it.
const RENEWAL_PATIENCE: Duration = Duration::from_secs(90);
const LEASE: Duration = Duration::from_secs(100);
const SAVE_RETRY: Duration = Duration::from_millis(500);
pub(crate) const DEAD: &str = "its credential is no longer valid";

#[derive(Default)]
pub struct Wallet {
    grant: Option<Grant>,
    /// When the last renewal failed, and why.
    failure: Option<(Instant, String)>,
}

impl Wallet {
    pub(crate) fn scopes(&self) -> Vec<String> {
        let asked = self.grant.iter().filter_map(|grant| grant.client.parameters.get("scope"));
        asked.flat_map(|all| all.split(' ')).map(Into::into).collect()
    }
}

impl Tokens for Supervisor {
    fn note_challenge(&self, challenge: &str) {
        let lacking = connectors::oauth::lacking_scopes(challenge);
        if !lacking.is_empty() {
            *self.upstream.lacking_scopes.lock() = lacking;
        }
    }

    fn token<'a>(
        &'a self,
        rejected: Option<&'a str>,
    ) -> BoxFuture<'a, Result<String, outbound::Error>> {
        Box::pin(async move {
            let asked = Instant::now();
            let is_usable = {
                let rejected = rejected.map(String::from);
                move |grant: &Grant| {
                    grant.is_fresh() && rejected.as_ref() != Some(&grant.access_token)
                }
            };
            let mut wallet = self.upstream.wallet.clone().lock_owned().await;
            match (&wallet.grant, &wallet.failure) {
                (Some(grant), _) if is_usable(grant) => return Ok(grant.access_token.clone()),
                // All who waited for one renewal share its failure too.
                (_, Some((at, cause))) if *at > asked => {
                    return Err(outbound::Error::Unsent(cause.clone()));
                }
                _ => {}
            }
            // A refresh token is spent once it is sent, so no caller's deadline may cut this short.
            let this = self.clone();
            let renewal = self.site().tasks.spawn(async move {
                let renewed = this.renew(&mut wallet, is_usable).await;
                let renewed = renewed.map_err(|cause| this.upstream.safe(cause));
                wallet.failure = renewed.clone().err().map(|cause| (Instant::now(), cause));
                renewed
            });
            renewal
                .await
                .unwrap_or_else(|panic| Err(panic.to_string()))
                .map_err(outbound::Error::Unsent)
        })
    }
}

impl Supervisor {
    pub(crate) fn safeguards_for(&self, url: &Url) -> Safeguards {
        let spec = &self.upstream.spec;
        spec.destination.safeguards(url, spec.is_from_file, &self.site().guard)
    }

    /// For the server or the API itself.
    pub(crate) fn safeguards(&self) -> Safeguards {
        let destination = &self.upstream.spec.destination;
        let own = destination.backend.url().map(|url| self.safeguards_for(url));
        let tokens = destination.oauth.as_ref().map(|_| Arc::new(self.clone()) as Arc<dyn Tokens>);
        Safeguards { tokens, ..own.unwrap_or_else(|| self.site().guard.clone().into()) }
    }

    async fn renew(
        &self,
        wallet: &mut Wallet,
        is_usable: impl Fn(&Grant) -> bool,
    ) -> Result<String, String> {
        let (site, uid) = (self.site(), &self.upstream.spec.id);
        let unavailable = |error: store::Error| Error::from(error).to_string();
        let grant = loop {
            // Another node may have renewed it already, or be doing so.
            let Some(stored) = site.store.grant(uid).await.map_err(unavailable)? else {
                break self.ask_provider(None).await?;
            };
            let spent = site.vault.open(&stored.id, &stored.sealed).map_err(store::Error::from);
            let spent = spent.map_err(unavailable)?;
            if is_usable(&spent) {
                break spent;
            }
            if site.store.lease_grant(&stored, Moment::now() + LEASE).await.map_err(unavailable)? {
                let renewed = self.ask_provider(Some(&spent)).await;
                let sealed =
                    renewed.as_ref().map_or(stored.sealed, |new| site.vault.seal(&stored.id, new));
                self.save(&SealedGrant { id: stored.id, sealed }).await.map_err(unavailable)?;
                break renewed?;
            }
            if site.stopping.run_until_cancelled(sleep(SAVE_RETRY / 5)).await.is_none() {
                return Err("the gateway is stopping".into());
            }
        };
        let known = wallet.grant.iter().chain([&grant]);
        let tokens = known.flat_map(|one| one.refresh_token.iter().chain([&one.access_token]));
        let secrets = self.upstream.spec.secrets.iter().chain(tokens);
        self.upstream.secrets.store(Arc::new(secrets.cloned().collect()));
        Ok(wallet.grant.insert(grant).access_token.clone())
    }

    /// It holds the only refresh token that works, so this gives up only when the node stops.
    async fn save(&self, grant: &SealedGrant) -> Result<(), store::Error> {
        let site = self.site();
        loop {
            match site.store.renew_grant(grant).await {
                Err(_) if !site.stopping.is_cancelled() => sleep(SAVE_RETRY).await,
                outcome => return outcome,
            }
        }
    }

    async fn ask_provider(&self, grant: Option<&Grant>) -> Result<Grant, String> {
        let guards = |url: &Url| self.safeguards_for(url);
        let asking = async {
            match (grant, &self.upstream.spec.destination.oauth) {
                _ if self.upstream.is_dead() => Err(connectors::Error::Dead),
                (Some(grant), _) => grant.renew(&guards).await,
                (None, Some(oauth @ OAuth::Client(client))) if !oauth.needs_a_person() => {
                    client.sign_in(&guards).await
                }
                _ => Err(connectors::Error::Dead),
            }
        };
        match timeout(RENEWAL_PATIENCE, asking).await {
            Ok(Ok(grant)) => Ok(grant),
            Ok(Err(connectors::Error::Dead)) => {
                let cause = match grant.is_some_and(Grant::lacks_refresh_token) {
                    true => "its token has lapsed, and its provider gave no refresh token",
                    false => "its token could not be renewed",
                };
                self.condemn(cause.into()).await;
                Err(DEAD.into())
            }
            Ok(Err(outage)) => Err(format!("its token cannot be renewed: {outage}")),
            Err(_) => Err("its token endpoint did not answer in time".into()),
        }
    }

    /// Marks the connection invalid, unless it has been given another credential meanwhile.
    pub(crate) async fn condemn(&self, cause: String) {
        self.upstream.is_dead.store(true, Ordering::Relaxed);
        tracing::warn!("{}: {DEAD}", self.upstream.spec.key);
        let Self { upstream, registrar, .. } = self.clone();
        let record = async move || registrar.clone().record_death(&upstream.spec, &cause).await;
        if record().await.is_err() {
            // What people are told of the connection goes by the store.
            self.site().background(async move {
                while record().await.is_err() {
                    sleep(SAVE_RETRY).await;
                }
            });
        }
    }
}
