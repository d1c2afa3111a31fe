//! Signing in with the company's account, by OpenID Connect. The provider stays the judge of who
//! is a member, and is asked again whenever a client wants a new token.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use connectors::oauth::{Claims, Client, Grant, OpenId, Registration, unguarded};
use jiff::SignedDuration;
use model::{Error, Member, PrincipalId, Rank, random_secret};
use receipts::Change;
use runtime::{Amendment, Node, Ticket};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use store::Account;
use tokio::time::sleep;
use url::Url;

use super::accounts::normal_email;
use crate::People;

#[derive(Clone, PartialEq)]
pub struct Oidc {
    pub issuer: Url,
    pub registration: Registration,
    /// The claim whose address the operator vouches for. Without one, the provider must vouch
    /// for `email`.
    pub email_claim: Option<String>,
    /// If it is given, the only one whose people get in.
    pub tenant: Option<String>,
    /// If there are any, only people with an address at one of them get in.
    pub domains: Vec<String>,
    pub groups_claim: String,
    /// From group to roles. Everyone is in `*`.
    pub groups: BTreeMap<String, Vec<String>>,
    /// From attribute to claim.
    pub attributes: BTreeMap<String, String>,
}

/// What an OAuth provider sends a person back with.
#[derive(Deserialize)]
pub struct Callback {
    pub state: String,
    code: Option<String>,
    iss: Option<String>,
    error: Option<String>,
}

impl Callback {
    pub fn code_for(&self, client: &Client) -> Result<String, Error> {
        let can_tell = client.always_names_issuer || client.issuer.is_some() && self.iss.is_some();
        if can_tell && client.issuer != self.iss {
            return Err(Error::Invalid("the answer is not from the server that was asked".into()));
        }
        let why = self.error.as_deref().unwrap_or_default();
        self.code.clone().ok_or_else(|| Error::Invalid(format!("the provider refused: {why:.64}")))
    }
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

const REVIEW_PAUSE: Duration = Duration::from_secs(5);
const RETRY_AFTER: SignedDuration = SignedDuration::from_mins(2);

impl Oidc {
    /// A `sub` is unique only at its issuer.
    fn subject(&self, claims: &Claims) -> Option<String> {
        Some(format!("{} {}", self.issuer, claims.get("sub")?.as_str()?))
    }

    /// Only one that somebody vouches for. At many providers people can type in any address.
    fn email(&self, claims: &Claims) -> Option<String> {
        let is_true =
            |name: &str| claims.get(name).is_some_and(|flag| flag == true || flag == "true");
        // Entra has the second in place of the first.
        let is_verified = is_true("email_verified") || is_true("xms_edov");
        let claim = self.email_claim.as_deref().or(is_verified.then_some("email"))?;
        normal_email(claims.get(claim)?.as_str()?).ok()
    }

    fn is_of_company(&self, claims: &Claims) -> bool {
        let text = |name: &str| claims.get(name).and_then(Value::as_str);
        // Entra names a tenant by `tid`, and Google by `hd`.
        let tenant = text("tid").or(text("hd"));
        let email = self.email(claims);
        // Anybody can register a private Google account under an address that they once had.
        let is_managed = self.issuer.host_str() != Some("accounts.google.com") || tenant.is_some();
        let domain =
            email.as_deref().and_then(|email| email.rsplit('@').next()).filter(|_| is_managed);
        let is = |found: Option<&str>, wanted: &String| {
            found.is_some_and(|found| found.eq_ignore_ascii_case(wanted))
        };
        self.tenant.as_ref().is_none_or(|wanted| is(tenant, wanted))
            && (self.domains.is_empty() || self.domains.iter().any(|wanted| is(domain, wanted)))
    }

    /// `None` for a stranger, or someone in no group that the file names.
    fn roles(&self, claims: &Claims) -> Option<Vec<String>> {
        if !self.is_of_company(claims) {
            return None;
        }
        let claimed = claims.get(&self.groups_claim).unwrap_or(&Value::Null);
        let claimed = claimed.as_array().into_iter().flatten().chain([claimed]);
        let groups = claimed.filter_map(Value::as_str).chain(["*"]);
        let held = Vec::from_iter(groups.filter_map(|group| self.groups.get(group)));
        (!held.is_empty())
            .then(|| Vec::from_iter(BTreeSet::from_iter(held.into_iter().flatten().cloned())))
    }

    /// For somebody who gets no roles.
    fn why_not(&self, claims: &Claims) -> &'static str {
        // In place of more than 200 groups, Entra says where they could be looked up.
        let elsewhere = claims.get("_claim_names").and_then(|all| all.get(&self.groups_claim));
        match (self.is_of_company(claims), elsewhere) {
            (true, None) => "you are in no group that may use this gateway",
            (true, Some(_)) => {
                "you are in too many groups for the provider to list; its admin can have it send \
                only the groups that are assigned to this application"
            }
            (false, _) => {
                "the provider does not vouch for an address or a tenant of yours that \
                sign_in.oidc names"
            }
        }
    }

    fn attributes(&self, claims: &Claims) -> BTreeMap<String, String> {
        let text = |claim: &String| match claims.get(claim)? {
            Value::String(text) => Some(text.clone()),
            scalar @ (Value::Number(_) | Value::Bool(_)) => Some(scalar.to_string()),
            _ => None,
        };
        let mapped =
            self.attributes.iter().filter_map(|(name, claim)| Some((name.clone(), text(claim)?)));
        mapped.chain(self.email(claims).map(|email| ("email".into(), email))).collect()
    }
}

impl People {
    async fn provider(&self) -> Result<(&Oidc, OpenId), Error> {
        let unset = || Error::NotFound("no provider is set up".into());
        let oidc = self.sign_in.oidc.as_ref().ok_or_else(unset)?;
        let discovery = OpenId::discover(&oidc.issuer, oidc.registration.clone());
        Ok((oidc, self.node.site.in_time(discovery).await?))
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
        let redeeming = provider.client.redeem(code, verifier, callback, &unguarded);
        let grant = self.node.site.in_time(redeeming).await?;
        let claims = self.node.site.in_time(provider.claims(&grant)).await?;
        let nameless = || Error::Provider("the provider did not say who you are".into());
        let subject = oidc.subject(&claims).ok_or_else(nameless)?;
        let account = self.admit(oidc, subject, &claims, &grant).await?;
        Ok((self.open_session(&account).await?, resume))
    }

    /// Makes the account, or brings its roles and attributes up to date.
    async fn admit(
        &self,
        oidc: &Oidc,
        subject: String,
        claims: &Claims,
        grant: &Grant,
    ) -> Result<Account, Error> {
        let mut amendment = self.home.amend("oidc").await?;
        let snapshot = amendment.before.clone();
        let known = self.node.store.account(&subject).await?;
        let Some(roles) = oidc.roles(claims) else {
            if let Some(account) = &known {
                // What they answer for ends only on a verdict, which a missing claim is not.
                let is_verdict =
                    claims.contains_key(&oidc.groups_claim) && oidc.is_of_company(claims);
                let revoked = amendment.revoke_kept(&account.principal, |_| is_verdict).await?;
                shut_out(amendment, account, json!({ "why": "in no group", "revoked": revoked }))
                    .await?;
            }
            return Err(Error::Forbidden(oidc.why_not(claims).into()));
        };
        let (principal, email) = match known {
            Some(account) => (account.principal, account.email),
            None => (PrincipalId::for_person(), self.free_address(oidc, claims).await?),
        };
        let (attributes, before) = (oidc.attributes(claims), snapshot.member(&principal));
        let mut receipts = Vec::new();
        let member = Member {
            id: principal.clone(),
            name: email.clone(),
            attributes,
            rank: Rank::Member,
            roles,
            grants: Default::default(),
        };
        if before.is_none() {
            amendment.add_member(&member).await?;
        }
        if before
            .is_none_or(|was| (&was.roles, &was.attributes) != (&member.roles, &member.attributes))
        {
            amendment.update_person(&member).await?;
            let detail =
                json!({ "id": principal, "roles": member.roles, "attributes": member.attributes });
            receipts.push(Change::new("person.admitted", &email, detail));
        }
        let grant = Some(self.node.vault.seal(&principal, grant));
        let account = Account { principal, email, password: None, subject: Some(subject), grant };
        amendment.put_account(&account).await?;
        amendment.commit(receipts).await?;
        Ok(account)
    }

    /// What a newcomer is to be called.
    async fn free_address(&self, oidc: &Oidc, claims: &Claims) -> Result<String, Error> {
        let unverified = "the provider gave no verified e-mail address; if it never does, \
            sign_in.oidc.email_claim can name a claim that people cannot choose";
        let email = oidc.email(claims).ok_or_else(|| Error::Forbidden(unverified.into()))?;
        // An address is no proof of being the person who already has it here.
        if self.node.store.account(&email).await?.is_some() {
            let taken = format!("another account already has the address {email}");
            return Err(Error::Conflict(taken));
        }
        Ok(email)
    }

    /// Whether the way in which this account signs in is still open to it.
    pub(super) fn recognises(&self, account: &Account) -> bool {
        let is_vouched_for = account.grant.is_some() && self.sign_in.oidc.is_some();
        is_vouched_for || account.password.is_some() && self.sign_in.local
    }

    /// False if the person is no longer to be given tokens. An outage is an error, and no verdict.
    pub(super) async fn is_in_good_standing(
        self: &Arc<Self>,
        principal: PrincipalId,
    ) -> Result<bool, Error> {
        // The provider's refresh token is spent once it is sent, so this goes on without its
        // caller, and for one person at a time.
        let people = self.clone();
        let asking = self.node.site.tasks.spawn(async move {
            let turns = &people.turns_at_provider;
            let _turn =
                turns[principal.bytes().map(usize::from).sum::<usize>() % turns.len()].lock().await;
            match people.node.store.account(&principal).await?.filter(|one| people.recognises(one))
            {
                Some(account) if account.grant.is_some() => people.ask_about(account).await,
                local => Ok(local.is_some()),
            }
        });
        asking.await.unwrap_or_else(|panic| Err(Error::Provider(panic.to_string())))
    }

    /// A browser's or a terminal's token is never exchanged, so its holder is asked about by this.
    pub fn start(self: &Arc<Self>) {
        if self.sign_in.oidc.is_some() {
            self.node.site.background(self.clone().keep_reviewing());
        }
    }

    async fn keep_reviewing(self: Arc<Self>) {
        loop {
            sleep(REVIEW_PAUSE).await;
            let due = self.node.store.accounts_due(RETRY_AFTER).await;
            for principal in due.inspect_err(|error| tracing::warn!("{error}")).unwrap_or_default()
            {
                let people = self.clone();
                self.node.site.tasks.spawn(async move {
                    if let Err(error) = people.is_in_good_standing(principal).await {
                        tracing::warn!("the sign-in provider cannot be asked: {error}");
                    }
                });
            }
        }
    }

    async fn ask_about(&self, account: Account) -> Result<bool, Error> {
        let (oidc, provider) = self.provider().await?;
        if let Some((grant, claims)) = self.fresh_claims(&provider, &account).await?
            && let Some(subject) = oidc.subject(&claims)
            && account.subject.as_ref() == Some(&subject)
        {
            return match self.admit(oidc, subject, &claims, &grant).await {
                Err(Error::Forbidden(_)) => Ok(false),
                admitted => admitted.map(|_| true),
            };
        }
        let why = json!({ "why": "the provider refuses" });
        shut_out(self.home.amend("oidc").await?, &account, why).await.map(|()| false)
    }

    /// With the renewed grant. `None` if the provider honours it no longer.
    async fn fresh_claims(
        &self,
        provider: &OpenId,
        account: &Account,
    ) -> Result<Option<(Grant, Claims)>, Error> {
        let Node { vault, site, store, .. } = &*self.node;
        let owner = &account.principal;
        let mut grant: Grant = vault.open(owner, account.grant.as_deref().unwrap_or_default())?;
        if grant.refresh_token.is_some() {
            grant.client = provider.client.clone();
            let renewed = site.in_time(unless_dead(grant.renew(&unguarded))).await?;
            let Some(renewed) = renewed else { return Ok(None) };
            store.renew_account(owner, &vault.seal(owner, &renewed)).await?;
            grant = renewed;
        }
        let claims = site.in_time(unless_dead(provider.claims(&grant))).await?;
        Ok(claims.map(|claims| (grant, claims)))
    }
}

async fn shut_out(
    mut amendment: Amendment<'_>,
    account: &Account,
    detail: Value,
) -> Result<(), Error> {
    amendment.shut_out(&account.principal).await?;
    amendment.commit([Change::new("person.shut_out", &account.email, detail)]).await.map(drop)
}

async fn unless_dead<T>(
    asking: impl Future<Output = Result<T, connectors::Error>>,
) -> Result<Option<T>, connectors::Error> {
    match asking.await {
        Err(connectors::Error::Dead) => Ok(None),
        answer => answer.map(Some),
    }
}
