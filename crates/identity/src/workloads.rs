//! Letting in a program by a JWT that its platform has signed.
//!
//! Each subject is a principal of its own, with one token whose secret nobody knows. Each JWT that
//! it shows becomes a token made from that one. So what it has read, begun or used up stays with
//! the subject, and all else treats it like any other caller.

use std::collections::BTreeMap;
use std::sync::Arc;

use authority::Acl;
use clock::Moment;
use connectors::oauth::unverified_claims;
use documents::Workload;
use jiff::{SignedDuration, Timestamp};
use model::{Error, Member, Permission, PrincipalId, Purpose, Rank, Token, TokenId};
use receipts::{Change, Digest};
use runtime::{Amendment, Claim, Snapshot};
use serde_json::{Value, json};

use crate::exchange::ACCESS_LIFETIME;
use crate::{OAuthError, People, refused};

/// How long a subject is remembered after it was last let in, give or take a day.
const MEMORY: SignedDuration = SignedDuration::from_hours(30 * 24);
/// By which the issuer's clock may be ahead of ours.
const LEEWAY: SignedDuration = SignedDuration::from_mins(1);
const JWT_BYTES_MAX: usize = 32 << 10;
const TOKENS_MAX: usize = 1000;

/// Every JWT begins with `{"` in base64, and none of our own tokens does.
pub fn is_jwt(token: &str) -> bool {
    token.starts_with("ey")
}

/// A JWT whose claims fit a workload. Its signature has not been looked at.
struct Applicant<'a> {
    workload: &'a Workload,
    attributes: BTreeMap<String, String>,
    /// Of the token that it becomes. No bearer token has it, as a header holds no line break.
    digest: Digest,
    claims: Value,
}

fn invalid(why: &str) -> OAuthError {
    refused("invalid_grant", why)
}

impl<'a> Applicant<'a> {
    /// The workload that names the most claims, of those that it fits.
    fn of(jwt: &str, snapshot: &'a Snapshot) -> Result<Self, OAuthError> {
        let claims = Some(jwt).filter(|jwt| jwt.len() <= JWT_BYTES_MAX).and_then(unverified_claims);
        let claims = Value::from(claims.ok_or_else(|| invalid("it is no JWT"))?);
        if claims.get("cnf").is_some() {
            return Err(invalid("it is bound to a key (`cnf`), and only bearer tokens are taken"));
        }
        let all = snapshot.catalog.workloads.iter().filter(|one| one.is_issuer_of(&claims));
        let mut fitting =
            Vec::from_iter(all.filter_map(|one| Some((one, one.judge(&claims).ok()?))));
        fitting.sort_by_key(|(one, _)| one.claims.len());
        let (workload, attributes) =
            fitting.pop().ok_or_else(|| invalid("no workload takes it"))?;
        if fitting.last().is_some_and(|(other, _)| other.claims.len() == workload.claims.len()) {
            return Err(invalid("two workloads take it, and neither names more claims"));
        }
        let digest = Digest::of(format!("{}\n{jwt}", workload.terms));
        Ok(Self { workload, attributes, digest, claims })
    }

    fn time(&self, claim: &str) -> Option<Timestamp> {
        Timestamp::from_second(self.claims[claim].as_f64()? as i64).ok()
    }

    fn subject(&self) -> String {
        self.attributes["subject"].clone()
    }

    fn member(&self) -> Member {
        let Self { workload, attributes, .. } = self;
        let likeness = Digest::of(json!([workload.terms, attributes]).to_string());
        Member {
            id: PrincipalId::for_workload(likeness),
            name: workload.name.clone(),
            attributes: attributes.clone(),
            rank: Rank::Member,
            roles: workload.roles.clone(),
            grants: workload.write.then(|| Permission::WriteTools.into()).into_iter().collect(),
        }
    }

    /// The token that stands for its subject.
    async fn warrant(&self, amendment: &mut Amendment<'_>) -> Result<TokenId, OAuthError> {
        let (member, before, until) =
            (self.member(), amendment.before.clone(), Moment::now() + MEMORY);
        // A revocation holds against every JWT that there was at the time.
        let revocation = amendment.last_revocation(&member.id).await?;
        if revocation.flatten().is_some_and(|at| self.time("iat") <= Some(at)) {
            return Err(invalid("its subject's access has been revoked since it was issued"));
        }
        let mut held = before.access.owned_by(&member.id);
        if let Some(known) = held.find(|one| one.token.purpose.subject().is_some()) {
            let is_due = |end: Moment| until.since(end) > SignedDuration::from_hours(24);
            if known.token.expires_at.is_some_and(is_due) {
                amendment.prolong(&known.token.id, until).await?;
            }
            return Ok(known.token.id.clone());
        }
        match revocation {
            Some(_) => amendment.put_member(&member).await.map(drop)?,
            None => amendment.add_member(&member).await?,
        }
        let purpose = Purpose::Workload { subject: self.subject() };
        let (_, token) =
            Token::mint(&model::WorkspaceId::home(), &member.id, Acl::everything(), purpose);
        let token = Token { expires_at: Some(until), ..token };
        amendment.add_token(&token).await?;
        Ok(token.id)
    }
}

impl People {
    /// Why a JWT is refused is told by the token endpoint.
    pub async fn claim_of_workload(&self, jwt: &str) -> Result<Claim, Error> {
        let known = Applicant::of(jwt, &self.home.snapshot()).map(|one| one.digest);
        let known = known.map(|digest| Claim::of_token(self.home.clone(), digest));
        if let Some(claim) = known.ok().filter(Claim::is_live) {
            return Ok(claim);
        }
        match self.admit_workload(jwt).await {
            Ok(digest) => Ok(Claim::of_token(self.home.clone(), digest)),
            Err(OAuthError::Refused(..)) => Err(Error::Unauthenticated),
            Err(OAuthError::Failed(error)) => Err(error),
        }
    }

    /// Gives the secret of a token for an hour.
    pub(crate) async fn exchange_jwt(&self, jwt: &str) -> Result<String, OAuthError> {
        let digest = self.admit_workload(jwt).await?;
        let amendment = self.home.amend("workloads").await?;
        let shown = amendment.before.access.identify(digest).cloned();
        let shown = shown.map_err(|_| invalid("it has expired or been revoked"))?;
        let (secret, token) =
            Token::mint(self.home.id(), &shown.id, Acl::everything(), Purpose::Access);
        let (parent, expires_at) =
            (shown.token.parent.clone(), Some(Moment::now() + ACCESS_LIFETIME));
        let token = Token { parent, expires_at, ..token };
        issue(amendment, &token, &shown.caller.name, shown.subject.clone()).await?;
        self.node.uses.note(&shown);
        Ok(secret)
    }

    /// Gives the digest of its token, which may have ended.
    async fn admit_workload(&self, jwt: &str) -> Result<Digest, OAuthError> {
        let snapshot = self.home.current().await?;
        let applicant = match Applicant::of(jwt, &snapshot) {
            Ok(applicant) => applicant,
            Err(refusal) => return Err(self.misfit(jwt, &snapshot).await?.unwrap_or(refusal)),
        };
        let Applicant { workload, digest, .. } = applicant;
        let is_known =
            async || self.home.ledger.token(&digest.to_string()).await.map(|one| one.is_some());
        if is_known().await? {
            return Ok(digest);
        }
        let (now, expiry) = (Timestamp::now(), applicant.time("exp"));
        if expiry.is_none_or(|end| end <= now) || applicant.time("nbf") > Some(now + LEEWAY) {
            return Err(invalid("it has expired, has no end, or is not valid yet"));
        }
        if !self.is_signed_for(workload, jwt).await? {
            return Err(invalid("its issuer has not signed it"));
        }

        let mut amendment = self.home.amend("workloads").await?;
        if !amendment.before.catalog.workloads.iter().any(|one| one.terms == workload.terms) {
            return Err(invalid("its workload has just been changed"));
        }
        if !is_known().await? {
            let (parent, id) =
                (Some(applicant.warrant(&mut amendment).await?), applicant.member().id);
            let (_, token) = Token::mint(self.home.id(), &id, Acl::everything(), Purpose::Access);
            let expires_at = expiry.map(Moment::at);
            let token = Token { parent, digest, expires_at, stated_expiry: expiry, ..token };
            issue(amendment, &token, &workload.name, Some(applicant.subject())).await?;
        }
        Ok(digest)
    }

    /// Which claim does not fit. Only one for whom the issuer has signed is told.
    async fn misfit(
        &self,
        jwt: &str,
        snapshot: &Arc<Snapshot>,
    ) -> Result<Option<OAuthError>, Error> {
        let claims = Value::from(unverified_claims(jwt).unwrap_or_default());
        let all = Vec::from_iter(
            snapshot.catalog.workloads.iter().filter(|one| one.is_issuer_of(&claims)),
        );
        let names: Option<Vec<_>> = all.iter().map(|one| one.judge(&claims).err()).collect();
        let (Some(first), Some(mut names)) = (all.first(), names) else { return Ok(None) };
        names.sort_unstable();
        names.dedup();
        let why = format!(
            "no workload takes it, as this claim is missing or differs: {}",
            names.join(", or ")
        );
        Ok(self.is_signed_for(first, jwt).await?.then(|| invalid(&why)))
    }
}

async fn issue(
    mut amendment: Amendment<'_>,
    token: &Token,
    name: &str,
    subject: Option<String>,
) -> Result<(), Error> {
    if amendment.before.access.owned_by(&token.principal).count() > TOKENS_MAX {
        let what = format!("this workload's subject has {TOKENS_MAX} tokens that are still good");
        return Err(Error::Limited { what, seconds: 60 });
    }
    amendment.add_token(token).await?;
    let detail = json!({ "id": token.id, "subject": subject, "expiresAt": token.expiry() });
    amendment.commit([Change::new("workload.signed_in", name, detail)]).await.map(drop)
}
