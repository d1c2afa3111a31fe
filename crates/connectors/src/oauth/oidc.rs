//! Asking an OpenID provider who somebody is.

use outbound::{Credential, Endpoint, Guard, Request, Safeguards};
use serde_json::Value;
use url::Url;

use super::discovery::Server;
use super::{Claims, Client, Grant, KeySet, Registration, unverified_claims};
use crate::{Error, Result, items, read_json};

pub struct OpenId {
    pub client: Client,
    issuer: String,
    userinfo: Option<Url>,
    keys: Option<Url>,
}

/// The operator names the provider, which may well be on a private network.
pub fn unguarded(_: &Url) -> Safeguards {
    Guard::Open.into()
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
        let keys = server.jwks_uri.clone();
        let parameters = server.parameters(scopes, &registration);
        Ok(Self { client: server.client(registration, parameters, None), issuer, userinfo, keys })
    }

    /// Those of the ID token and of the user-info endpoint together.
    pub async fn claims(&self, grant: &Grant) -> Result<Claims> {
        let mut claims = match &grant.id_token {
            Some(token) => Some(self.read(token).await?),
            None => None,
        };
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

    async fn read(&self, token: &str) -> Result<Claims> {
        let claims = Value::from(unverified_claims(token).unwrap_or_default());
        let is_for_us =
            items(&claims["aud"]).chain([&claims["aud"]]).any(|one| *one == self.client.id);
        let is_ours = claims["iss"] == self.issuer && is_for_us;
        // Before the signature, as the key of an old one may be gone.
        if is_ours && claims["exp"].as_i64() <= Some(jiff::Timestamp::now().as_second()) {
            return Err(Error::Dead);
        }
        // OpenID Connect Core, 10.1: a provider may sign with the client's secret.
        let by_secret = self.client.secret.as_deref().map(KeySet::of_secret).unwrap_or_default();
        let is_signed = match &self.keys {
            _ if by_secret.has_signed(token) => true,
            Some(url) => KeySet::fetch(url).await?.has_signed(token),
            None => false,
        };
        match claims {
            _ if !is_signed => Err(Error::Provider("its ID token is not signed by it".into())),
            Value::Object(claims) if is_ours => Ok(claims),
            _ => Err(Error::Provider("its ID token is for someone else".into())),
        }
    }
}
