//! Finding out who sent a request.

use admin::Requester;
use budget::tab;
use catalog::Principal;
use http::header::{AUTHORIZATION, USER_AGENT};
use http::request::Parts;
use model::{Error, OPERATOR, Via};
use receipts::DenialReason;
use runtime::{Call, Claim};

use crate::Server;

const CLIENT_CHARS_MAX: usize = 128;
const TOKEN_HEADER: &str = "x-receipt-connect-token";

/// Without a session, a client that does not name itself is known only by its `User-Agent`.
pub fn client_name(given: Option<&str>, head: &Parts) -> Option<String> {
    let name = given.or_else(|| head.headers.get(USER_AGENT)?.to_str().ok())?;
    Some(name.chars().filter(|c| !c.is_control()).take(CLIENT_CHARS_MAX).collect())
}

pub fn token(request: &Parts) -> Option<&str> {
    // URLs end up in logs, so a token that was put in one is not honoured in a header either.
    let query = url::form_urlencoded::parse(request.uri.query().unwrap_or_default().as_bytes());
    let mut tokens = query.filter(|(name, _)| matches!(&**name, "token" | "access_token"));
    if tokens.any(|(_, value)| value.starts_with("cf") || identity::is_jwt(&value)) {
        return None;
    }
    let bearer =
        request.headers.get(AUTHORIZATION).and_then(|value| value.to_str().ok()?.split_once(' '));
    match bearer.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer")) {
        Some((_, token)) => Some(token.trim()),
        None => request.headers.get(TOKEN_HEADER)?.to_str().ok(),
    }
}

impl Server {
    /// From here on the request, and its connection, count as its holder's.
    pub(crate) async fn claim(&self, request: &Parts, via: Via) -> Result<Claim, Error> {
        let token = token(request).ok_or(Error::Unauthenticated)?;
        let claim = match identity::is_jwt(token) {
            true => Box::pin(self.administration.people.claim_of_workload(token)).await?,
            false => self.gateway.claim(request.uri.path(), token).await?,
        };
        let Ok(principal) = claim.principal(&claim.workspace.snapshot()) else { return Ok(claim) };
        self.seat(&claim, &principal, via).await.map(|()| claim)
    }

    pub(crate) async fn seat(
        &self,
        claim: &Claim,
        principal: &Principal,
        via: Via,
    ) -> Result<(), Error> {
        self.gateway.node.uses.note(principal);
        if self.guests.seat(claim.workspace.party_of(principal))
            || principal.caller.name == OPERATOR
        {
            tab::give_way().await;
            return Ok(());
        }
        let what = "this caller has their share of connections open (limits.connections)";
        claim.refuse(Call::of_no_tool(via), DenialReason::Busy, what).await?;
        Err(Error::Limited { what: what.into(), seconds: 1 })
    }

    pub(crate) async fn requester(&self, request: &Parts) -> Result<Requester, Error> {
        let session = self.claim(request, Via::Api).await?.enter(Via::Api).await?;
        let origin = self.gate.origin(&request.headers);
        Ok(Requester {
            administration: self.administration.clone(),
            session,
            origin,
            unchanged_since: None,
        })
    }
}
