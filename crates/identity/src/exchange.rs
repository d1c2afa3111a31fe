//! The token endpoint: a code or a refresh token for the next pair of tokens. And revocation.

use std::sync::Arc;

use authority::Acl;
use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine as _};
use clock::Moment;
use jiff::SignedDuration;
use model::{
    ACCESS_PREFIX, Error, McpEndpoint, Purpose, Token, TokenId, digest_at, secret_in, workspace_of,
};
use receipts::{Change, Digest};
use runtime::Amendment;
use serde::{Deserialize, Serialize};
use serde_json::json;
use sha2::{Digest as _, Sha256};
use store::Voucher;
use url::Url;

use super::consent::{Proof, Terms, audience};
use super::{OAuthError, refused};
use crate::People;

pub const TOKEN_EXCHANGE: &str = "urn:ietf:params:oauth:grant-type:token-exchange";
const JWT_BEARER: &str = "urn:ietf:params:oauth:grant-type:jwt-bearer";
pub(super) const ACCESS_LIFETIME: SignedDuration = SignedDuration::from_hours(1);
/// Clients refresh from several processes at once, so for this long a repeat is no sign of theft.
const GRACE: SignedDuration = SignedDuration::from_mins(2);

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct TokenRequest {
    pub client_id: String,
    pub client_secret: Option<String>,
    grant_type: String,
    code: String,
    code_verifier: String,
    redirect_uri: String,
    refresh_token: String,
    resource: Option<String>,
    scope: Option<String>,
    /// A workload's JWT.
    #[serde(alias = "assertion")]
    subject_token: String,
    /// The one to revoke.
    token: String,
}

#[derive(Serialize, Deserialize)]
pub struct Tokens {
    access_token: String,
    token_type: String,
    expires_in: i64,
    #[serde(skip_serializing_if = "Option::is_none")]
    refresh_token: Option<String>,
    scope: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    issued_token_type: Option<String>,
}

impl Tokens {
    fn bearing(access_token: String, life: SignedDuration) -> Self {
        Self {
            access_token,
            token_type: "Bearer".into(),
            expires_in: life.as_secs(),
            refresh_token: None,
            scope: "mcp".into(),
            issued_token_type: None,
        }
    }
}

fn invalid_grant() -> OAuthError {
    refused("invalid_grant", "it is unknown, expired, revoked, or not for this request")
}

impl TokenRequest {
    /// The code or refresh token, and the proof that its terms must hold.
    fn voucher(&self) -> Result<(&str, Option<Proof>), OAuthError> {
        let challenge = BASE64_URL_SAFE_NO_PAD.encode(Sha256::digest(&self.code_verifier));
        match &*self.grant_type {
            "authorization_code" => Ok((&self.code, Some((self.redirect_uri.clone(), challenge)))),
            "refresh_token" => Ok((&self.refresh_token, None)),
            _ => Err(refused("unsupported_grant_type", "use a code or a refresh token")),
        }
    }
}

async fn end_consent(mut amendment: Amendment<'_>, id: &TokenId, why: &str) -> Result<(), Error> {
    let detail = json!({ "ids": amendment.revoke_token(id).await?, "why": why });
    amendment.commit([Change::new("token.revoked", id, detail)]).await.map(drop)
}

impl People {
    pub async fn exchange(
        self: &Arc<Self>,
        request: TokenRequest,
        origin: &Url,
    ) -> Result<Tokens, OAuthError> {
        if [TOKEN_EXCHANGE, JWT_BEARER].contains(&&*request.grant_type) {
            let asked = request.resource.as_ref().map(|one| audience(one, origin)).transpose()?;
            if asked.as_deref().and_then(McpEndpoint::team_at).is_some() {
                return Err(refused("invalid_target", "a workload is narrowed by its roles alone"));
            }
            if request.scope.is_some_and(|scope| !["", "mcp"].contains(&&*scope)) {
                return Err(refused(
                    "invalid_scope",
                    "a workload has its roles, and no narrower scope",
                ));
            }
            let secret = self.exchange_jwt(request.subject_token.trim()).await?;
            let issued_token_type = Some("urn:ietf:params:oauth:token-type:access_token".into());
            return Ok(Tokens { issued_token_type, ..Tokens::bearing(secret, ACCESS_LIFETIME) });
        }
        self.authenticate(&request.client_id, request.client_secret.as_deref())?;
        let (secret, proof) = request.voucher()?;
        let workspace =
            self.gateway.workspace(&workspace_of(secret)).await?.ok_or_else(invalid_grant)?;
        // A stranger's guess is turned away before it can hold the workspace's lock.
        let digest = Digest::of(secret);
        let voucher = workspace.ledger.voucher(digest).await?.ok_or_else(invalid_grant)?;
        let terms = Terms::deserialize(&voucher.terms).map_err(|_| invalid_grant())?;
        if terms.client != Digest::of(&request.client_id) || terms.proof != proof {
            return Err(invalid_grant());
        }
        let asked = request.resource.as_ref().map(|one| audience(one, origin)).transpose()?;
        if asked.is_some_and(|asked| asked != terms.audience) {
            return Err(refused("invalid_target", "access was given to another resource"));
        }

        let holders = workspace.current().await?.holders.clone();
        let consent = holders.tokens.get(&voucher.consent);
        if !self.is_in_good_standing(consent.ok_or_else(invalid_grant)?.principal.clone()).await? {
            return Err(invalid_grant());
        }

        let mut amendment = workspace.amend("oauth").await?;
        let snapshot = amendment.before.clone();
        let consent = snapshot.access.live_by_id(&voucher.consent);
        let (consent, now) = (&consent.ok_or_else(invalid_grant)?.token, Moment::now());
        match workspace.ledger.voucher(digest).await?.ok_or_else(invalid_grant)?.used {
            None => {}
            Some((at, successor)) if proof.is_none() && now < at + GRACE => {
                let successor = self.node.vault.open(&digest.to_string(), &successor);
                return Ok(successor.map_err(Error::from)?);
            }
            Some(_) => {
                end_consent(amendment, &consent.id, "a used code or token came back").await?;
                return Err(invalid_grant());
            }
        }

        let ends = consent.expires_at.unwrap_or(Moment::NEVER);
        let expires_at = ends.min(now + ACCESS_LIFETIME);
        let refresh_token = secret_in("cfr", workspace.id());
        let tokens = Tokens {
            refresh_token: Some(refresh_token.clone()),
            ..Tokens::bearing(secret_in(ACCESS_PREFIX, workspace.id()), expires_at.since(now))
        };
        let access = Token {
            parent: Some(consent.id.clone()),
            digest: digest_at(&terms.audience, &tokens.access_token),
            expires_at: Some(expires_at),
            ..Token::mint(workspace.id(), &consent.principal, Acl::everything(), Purpose::Access).1
        };
        amendment.add_token(&access).await?;
        let next =
            Voucher { terms: json!(Terms { proof: None, ..terms }), expires_at: ends, ..voucher };
        amendment.add_voucher(Digest::of(&refresh_token), &next).await?;
        amendment.use_voucher(digest, &self.node.vault.seal(&digest.to_string(), &tokens)).await?;
        let change = Change::new("token.created", &consent.id, json!({ "id": access.id }));
        amendment.commit([change]).await?;
        Ok(tokens)
    }

    /// RFC 7009. Either kind of token ends the whole consent, and an unknown one is no error.
    pub async fn revoke(&self, request: TokenRequest) -> Result<(), OAuthError> {
        self.authenticate(&request.client_id, request.client_secret.as_deref())?;
        let Some(workspace) = self.gateway.workspace(&workspace_of(&request.token)).await? else {
            return Ok(());
        };
        let snapshot = workspace.current().await?;
        let of_teams = snapshot.catalog.subsets.keys().map(|team| format!("/mcp/{team}"));
        let mut paths = McpEndpoint::ALL.into_iter().map(|one| one.path().into()).chain(of_teams);
        let of_access_token = paths.find_map(|path| {
            let holder = snapshot.access.identify(digest_at(&path, &request.token)).ok()?;
            holder.token.parent.clone().filter(|_| request.token.starts_with(ACCESS_PREFIX))
        });
        let voucher = workspace.ledger.voucher(Digest::of(&request.token)).await?;
        let consent = of_access_token.or(voucher.map(|voucher| voucher.consent));
        if let Some(consent) =
            consent.filter(|id| snapshot.holders.tokens.get(id).is_some_and(|one| one.is_live()))
        {
            end_consent(workspace.amend("oauth").await?, &consent, "its client asked").await?;
        }
        Ok(())
    }
}
