//! An issuer's public keys, and the JWTs that they have signed.

use http::Method;
use jsonwebtoken::jwk::{Jwk, PublicKeyUse};
use jsonwebtoken::{AlgorithmFamily, DecodingKey, Validation, decode, decode_header};
use serde::Deserialize;
use serde_json::{Map, Value};
use url::Url;

use super::discovery::{Server, first_of};
use super::unguarded;
use crate::{Error, Result, check_base_url, items, json_request, read_json, send};

pub type Claims = Map<String, Value>;

/// Each key with its id, if it has one.
#[derive(Default)]
pub struct KeySet(Vec<(Option<String>, DecodingKey)>);

/// For choosing whose keys to try. Anybody can have written them.
pub fn unverified_claims(token: &str) -> Option<Claims> {
    jsonwebtoken::dangerous::insecure_decode_claims(token).ok()
}

impl KeySet {
    /// Of a JWK set. A shared secret that is published proves nothing, so it is left out.
    pub fn of(set: &Value) -> Result<Self, String> {
        let usable = items(&set["keys"]).flat_map(Jwk::deserialize).filter_map(|jwk| {
            let key = DecodingKey::from_jwk(&jwk).ok()?;
            let signs = jwk.common.public_key_use.is_none_or(|one| one == PublicKeyUse::Signature);
            (signs && key.family() != AlgorithmFamily::Hmac).then_some((jwk.common.key_id, key))
        });
        let keys = Some(Vec::from_iter(usable)).filter(|keys| !keys.is_empty());
        keys.map(Self).ok_or_else(|| "it is no JWK set with a public key for signatures".into())
    }

    pub(super) fn of_secret(secret: &str) -> Self {
        Self(
            DecodingKey::from_secret(secret.as_bytes())
                .into_iter()
                .map(|key| (None, key))
                .collect(),
        )
    }

    pub async fn fetch(url: &Url) -> Result<Self> {
        check_base_url(url).map_err(Error::Provider)?;
        let mut request = json_request(Method::GET, &Value::Null);
        // Kubernetes answers only in `application/jwk-set+json`.
        request.headers.clear();
        let response = send(url, unguarded(url), request).await?;
        let (status, set) = (response.status(), read_json(response).await?);
        Self::of(&set).map_err(|why| Error::Provider(format!("its keys gave {status}: {why}")))
    }

    /// An issuer of workloads' tokens describes little else.
    pub async fn discover(issuer: &Url) -> Result<Self> {
        #[derive(Deserialize)]
        struct Description {
            issuer: Url,
            jwks_uri: Url,
        }
        let mut places = Server::places(issuer);
        places.reverse();
        let is_own = |found: &Description| {
            found.issuer.as_str().trim_end_matches('/') == issuer.as_str().trim_end_matches('/')
        };
        let found = first_of(issuer, &places, &unguarded).await?.filter(is_own);
        let missing = || Error::Provider("the issuer does not say where its keys are".into());
        Self::fetch(&found.ok_or_else(missing)?.jwks_uri).await
    }

    /// Whether one of its keys has signed `token`. What the claims say is for the caller to judge.
    pub fn has_signed(&self, token: &str) -> bool {
        let Some(header) = decode_header(token).ok().filter(|header| header.crit.is_none()) else {
            return false;
        };
        let mut checks = Validation::new(header.alg);
        (checks.validate_exp, checks.validate_aud) = (false, false);
        checks.required_spec_claims.clear();
        let named = |id: &Option<String>| id.is_none() || header.kid.is_none() || *id == header.kid;
        let mut keys =
            self.0.iter().filter(|(id, key)| named(id) && key.family() == header.alg.family());
        keys.any(|(_, key)| decode::<Value>(token, key, &checks).is_ok())
    }
}
