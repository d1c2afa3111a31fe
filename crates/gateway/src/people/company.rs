//! Signing in with the company's account, by OpenID Connect. The provider stays the judge of who
//! is a member, and is asked again whenever a client wants a new token.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use connectors::oauth::{Grant, OpenId, Registration, unguarded};
use jiff::SignedDuration;
use receipts::Change;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use store::{Account, Member, Rank};
use url::Url;

use super::accounts::normal_email;
use crate::access::{random_secret, system};
use crate::connect::Callback;
use crate::tickets::Ticket;
use crate::{Error, Gateway};

#[derive(Clone, PartialEq)]
pub struct Oidc {
    pub issuer: Url,
    pub registration: Registration,
    pub groups_claim: String,
    /// From group to roles. Everyone is in `*`.
    pub groups: BTreeMap<String, Vec<String>>,
    /// From attribute to claim.
    pub attributes: BTreeMap<String, String>,
}

/// A person who is away at the provider.
#[derive(Serialize, Deserialize)]
struct Errand {
    verifier: String,
    /// What they were about to do.
    resume: String,
}

impl Ticket for Errand {
    const PURPOSE: &str = "errand";
    const LIFETIME: SignedDuration = SignedDuration::from_mins(15);
}

const RETRY_AFTER: SignedDuration = SignedDuration::from_mins(2);

type Claims = Map<String, Value>;

impl Oidc {
    /// A `sub` is unique only at its issuer.
    fn subject(&self, claims: &Claims) -> Option<String> {
        Some(format!("{} {}", self.issuer, claims.get("sub")?.as_str()?))
    }

    /// `None` for someone in no group that the file names.
    fn roles(&self, claims: &Claims) -> Option<Vec<String>> {
        let claimed = claims.get(&self.groups_claim).unwrap_or(&Value::Null);
        let claimed = claimed.as_array().into_iter().flatten().chain([claimed]);
        let groups = claimed.filter_map(Value::as_str).chain(["*"]);
        let held = Vec::from_iter(groups.filter_map(|group| self.groups.get(group)));
        (!held.is_empty())
            .then(|| Vec::from_iter(BTreeSet::from_iter(held.into_iter().flatten().cloned())))
    }

    fn attributes(&self, claims: &Claims, email: &str) -> BTreeMap<String, String> {
        let mapped =
            self.attributes.iter().filter_map(|(name, claim)| match claims.get(claim)? {
                Value::String(text) => Some((name.clone(), text.clone())),
                scalar @ (Value::Number(_) | Value::Bool(_)) => {
                    Some((name.clone(), scalar.to_string()))
                }
                _ => None,
            });
        mapped.chain([("email".into(), email.into())]).collect()
    }
}

impl Gateway {
    async fn provider(&self) -> Result<(&Oidc, OpenId), Error> {
        let oidc = self
            .sign_in
            .oidc
            .as_ref()
            .ok_or_else(|| Error::NotFound("no provider is set up".into()))?;
        Ok((
            oidc,
            self.node.in_time(OpenId::discover(&oidc.issuer, oidc.registration.clone())).await?,
        ))
    }

    /// Where to send the person, and the state that their browser must keep meanwhile.
    pub async fn send_to_provider(
        &self,
        resume: String,
        callback: &Url,
    ) -> Result<(Url, String), Error> {
        let state = random_secret();
        let asked = self.provider().await?.1.client.authorize(callback, &state);
        let (url, verifier) = asked.expect("discovery requires an authorization endpoint");
        self.node.issue(&state, &Errand { verifier, resume }).await?;
        Ok((url, state))
    }

    /// Gives the secret of a new session, and what the person was about to do.
    pub async fn back_from_provider(
        &self,
        answer: Callback,
        kept_state: &str,
        callback: &Url,
    ) -> Result<(String, String), Error> {
        let stale = || {
            Error::Forbidden("this sign-in did not begin in this browser, or has expired".into())
        };
        let errand =
            self.node.ticket::<Errand>(kept_state).await?.filter(|_| answer.state == kept_state);
        let Errand { verifier, resume } = errand.ok_or_else(stale)?;
        self.node.spend::<Errand>(kept_state).await?.then_some(()).ok_or_else(stale)?;
        let (oidc, provider) = self.provider().await?;
        let code = answer.code_for(&provider.client)?;
        let grant =
            self.node.in_time(provider.client.redeem(code, verifier, callback, &unguarded)).await?;
        let claims = self.node.in_time(provider.claims(&grant)).await?;

        let is_unverified =
            claims.get("email_verified").is_some_and(|flag| flag != true && flag != "true");
        let email = claims.get("email").and_then(Value::as_str).filter(|_| !is_unverified);
        let nameless = || Error::Forbidden("the provider gave no verified e-mail address".into());
        let (subject, email) = oidc.subject(&claims).zip(email).ok_or_else(nameless)?;
        let account = self.admit(oidc, subject, normal_email(email)?, &claims, &grant).await?;
        Ok((self.open_session(&account).await?, resume))
    }

    /// Makes the account, or brings its roles and attributes up to date.
    async fn admit(
        &self,
        oidc: &Oidc,
        subject: String,
        email: String,
        claims: &Claims,
        grant: &Grant,
    ) -> Result<Account, Error> {
        let store = &self.node.store;
        let (mut transaction, snapshot) = self.default.edit().await?;
        let known = store.account(&subject).await?;
        let Some(roles) = oidc.roles(claims) else {
            drop(transaction);
            if let Some(account) = &known {
                self.shut_out(account, "in no group").await?;
            }
            return Err(Error::Forbidden("you are in no group that may use this gateway".into()));
        };
        // An address is no proof of being the person who already has it here.
        if known.is_none() && store.account(&email).await?.is_some() {
            return Err(Error::Conflict(format!(
                "another account already has the address {email}"
            )));
        }
        let (principal, email) =
            known.map_or((store::new_id("usr"), email), |one| (one.principal, one.email));
        let (attributes, before) = (oidc.attributes(claims, &email), snapshot.member(&principal));
        let member = Member {
            id: principal.clone(),
            name: email.clone(),
            attributes,
            rank: Rank::Member,
            roles,
            grants: Default::default(),
        };
        if before.is_none() {
            transaction.add_member(&member).await?;
        }
        if before
            .is_none_or(|was| (&was.roles, &was.attributes) != (&member.roles, &member.attributes))
        {
            transaction.update_person(&member).await?;
            let detail =
                json!({ "id": principal, "roles": member.roles, "attributes": member.attributes });
            transaction
                .record(&system("oidc"), Change::new("person.admitted", &email, detail))
                .await?;
        }
        let grant = Some(self.node.vault.seal(&principal, grant));
        let account = Account { principal, email, password: None, subject: Some(subject), grant };
        transaction.put_account(&account).await?;
        self.default.commit(transaction).await?;
        Ok(account)
    }

    async fn shut_out(&self, account: &Account, why: &str) -> Result<(), Error> {
        let (mut transaction, _) = self.default.edit().await?;
        transaction.shut_out(&account.principal).await?;
        let change = Change::new("person.shut_out", &account.email, json!({ "why": why }));
        transaction.record(&system("oidc"), change).await?;
        self.default.commit(transaction).await.map(drop)
    }

    /// Whether the way in which this account signs in is still open to it.
    pub(super) fn recognises(&self, account: &Account) -> bool {
        let is_vouched_for = account.grant.is_some() && self.sign_in.oidc.is_some();
        is_vouched_for || account.password.is_some() && self.sign_in.local
    }

    /// False if the person is no longer to be given tokens. An outage is an error, and no verdict.
    pub(super) async fn is_in_good_standing(
        self: &Arc<Self>,
        principal: String,
    ) -> Result<bool, Error> {
        // The provider's refresh token is spent once it is sent, so this goes on without its
        // caller, and for one person at a time.
        let gateway = self.clone();
        let asking = self.node.supervisors.spawn(async move {
            let turns = &gateway.turns_at_provider;
            let _turn =
                turns[principal.bytes().map(usize::from).sum::<usize>() % turns.len()].lock().await;
            match gateway
                .node
                .store
                .account(&principal)
                .await?
                .filter(|one| gateway.recognises(one))
            {
                Some(account) if account.grant.is_some() => gateway.ask_about(account).await,
                local => Ok(local.is_some()),
            }
        });
        asking.await.unwrap_or_else(|panic| Err(Error::Provider(panic.to_string())))
    }

    /// A browser's or a terminal's token is never exchanged, so its holder is asked about here.
    pub(crate) async fn review_standing(self: &Arc<Self>) -> Result<(), Error> {
        if self.sign_in.oidc.is_some() {
            for principal in self.node.store.accounts_due(RETRY_AFTER).await? {
                let gateway = self.clone();
                self.node.supervisors.spawn(async move {
                    if let Err(error) = gateway.is_in_good_standing(principal).await {
                        tracing::warn!("the sign-in provider cannot be asked: {error}");
                    }
                });
            }
        }
        Ok(())
    }

    async fn ask_about(&self, account: Account) -> Result<bool, Error> {
        let (node, (oidc, provider)) = (&self.node, self.provider().await?);
        let mut grant: Grant =
            node.vault.open(&account.principal, account.grant.as_deref().unwrap_or_default())?;
        if grant.refresh_token.is_some() {
            grant.client = provider.client.clone();
            let Some(renewed) = node.in_time(unless_dead(grant.renew(&unguarded))).await? else {
                return self.shut_out(&account, "the provider refuses").await.map(|()| false);
            };
            node.store
                .renew_account(&account.principal, &node.vault.seal(&account.principal, &renewed))
                .await?;
            grant = renewed;
        }
        let claims = node.in_time(unless_dead(provider.claims(&grant))).await?;
        let found = claims.and_then(|claims| Some((oidc.subject(&claims)?, claims)));
        match found.filter(|(subject, _)| account.subject.as_ref() == Some(subject)) {
            Some((subject, claims)) => {
                match self.admit(oidc, subject, account.email, &claims, &grant).await {
                    Err(Error::Forbidden(_)) => Ok(false),
                    admitted => admitted.map(|_| true),
                }
            }
            None => self.shut_out(&account, "the provider refuses").await.map(|()| false),
        }
    }
}

async fn unless_dead<T>(
    asking: impl Future<Output = Result<T, connectors::Error>>,
) -> Result<Option<T>, connectors::Error> {
    match asking.await {
        Err(connectors::Error::Dead) => Ok(None),
        answer => answer.map(Some),
    }
}
