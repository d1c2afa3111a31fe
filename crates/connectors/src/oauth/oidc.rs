//! Asking an OpenID provider who somebody is.

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine as _};
use outbound::{Credential, Endpoint, Guard, Request};
use serde_json::{Map, Value};
use url::Url;

use super::discovery::Server;
use super::{Client, Grant, Registration};
use crate::{Error, Result, items, read_json};

pub struct OpenId {
    pub client: Client,
    issuer: String,
    userinfo: Option<Url>,
}

/// The operator names the provider, which may well be on a private network.
pub fn unguarded(_: &Url) -> Guard {
    Guard::Open
}

impl OpenId {
    pub async fn discover(issuer: &Url, registration: Registration) -> Result<Self> {
        // Okta's description as an OAuth server has no user-info endpoint, where the groups are.
        let mut places = Server::places(issuer);
        places.reverse();
        let server = Server::of(issuer, places, &unguarded).await?;
        let mut scopes = ["openid", "email"].map(String::from).to_vec();
        scopes.extend(registration.scopes.clone().into_iter().flatten());

        let (issuer, userinfo) = (server.issuer.clone(), server.userinfo_endpoint.clone());
        let parameters = server.parameters(scopes, &registration);
        Ok(Self { client: server.client(registration, parameters, None), issuer, userinfo })
    }

    /// Those of the ID token and of the user-info endpoint together.
    pub async fn claims(&self, grant: &Grant) -> Result<Map<String, Value>> {
        let mut claims = grant.id_token.as_ref().map(|token| self.read(token)).transpose()?;
        let Some(url) = &self.userinfo else { return claims.ok_or(Error::Dead) };
        let token = [Credential::Bearer(grant.access_token.clone())];
        let response =
            Endpoint::new(url.clone(), &token, Guard::Open)?.send(Request::default()).await?;
        let (status, body) = (response.status(), read_json(response).await?);
        let is_same_person =
            claims.as_ref().is_none_or(|known| known.get("sub") == body.get("sub"));
        match (status.as_u16(), body) {
            (200, Value::Object(more)) if is_same_person => {
                claims.get_or_insert_default().extend(more)
            }
            (401 | 403, _) => return Err(Error::Dead),
            _ => return Err(Error::Provider(format!("its user-info endpoint answered {status}"))),
        }
        Ok(claims.unwrap_or_default())
    }

    /// It came straight from the token endpoint, whose TLS vouches for it in place of its
    /// signature (OpenID Connect Core, 3.1.3.7).
    fn read(&self, token: &str) -> Result<Map<String, Value>> {
        let payload =
            token.split('.').nth(1).and_then(|part| BASE64_URL_SAFE_NO_PAD.decode(part).ok());
        let claims: Value =
            payload.and_then(|json| serde_json::from_slice(&json).ok()).unwrap_or_default();
        let mut audiences = items(&claims["aud"]).chain([&claims["aud"]]);
        let is_ours =
            claims["iss"] == self.issuer && audiences.any(|audience| *audience == self.client.id);
        if is_ours && claims["exp"].as_i64() <= Some(jiff::Timestamp::now().as_second()) {
            return Err(Error::Dead);
        }
        let foreign = || Error::Provider("its ID token is for someone else".into());
        claims.as_object().filter(|_| is_ours).cloned().ok_or_else(foreign)
    }
}
