//! Finding out who sent a request.

use admin::Requester;
use http::header::{AUTHORIZATION, USER_AGENT};
use http::request::Parts;
use model::{Error, Via};
use runtime::Claim;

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
    if tokens.any(|(_, value)| value.starts_with("cf")) {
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
    pub(crate) async fn claim(&self, request: &Parts) -> Result<Claim, Error> {
        self.gateway.claim(request.uri.path(), token(request).ok_or(Error::Unauthenticated)?).await
    }

    pub(crate) async fn requester(&self, request: &Parts) -> Result<Requester, Error> {
        let session = self.claim(request).await?.enter(Via::Api).await?;
        let origin = self.gate.origin(&request.headers);
        Ok(Requester { administration: self.administration.clone(), session, origin })
    }
}
