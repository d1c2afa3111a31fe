//! Service accounts and tokens.

use std::collections::BTreeMap;

use authority::{Acl, Entry};
use jiff::Timestamp;
use model::{Permission, Purpose, TokenId};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Needs;

operations! {
    /// List the tokens
    ListTokens -> Vec<TokenInfo>,
        GET "/api/tokens", AllOf(CreateTokens);
    /// Make a service account and its token
    CreateToken(body new: NewToken) -> Issued,
        POST "/api/tokens", AllOf(CreateTokens);
    /// Revoke a token by its name or id, and all that were made from it; anyone may end their own
    RevokeToken(path name: String) -> Vec<TokenId>,
        DELETE "/api/tokens/{name}", AnyToken;
    /// Answer for a service account, which then outlasts whoever made it
    AdoptToken(path name: String) -> TokenInfo,
        POST "/api/tokens/{name}/adopt", AllOf(CreateTokens);
    /// List the caller's own clients, browsers and terminals
    ListOwnTokens -> Vec<TokenInfo>,
        GET "/api/session", AnyToken;
    /// List a person's clients, browsers and terminals in all their workspaces, in person
    ListOwnClients -> Vec<OwnClient>,
        GET "/api/clients", AnyToken;
    /// End one of those, in person
    EndOwnClient(path id: TokenId) -> Vec<TokenId>,
        DELETE "/api/clients/{id}", AnyToken;
    /// Revoke the token of this request
    RevokeOwnToken -> Vec<TokenId>,
        DELETE "/api/session", AnyToken;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum Scope {
    #[serde(rename = "connect:read")]
    Read,
    #[serde(rename = "connect:credential")]
    Credential,
    #[serde(rename = "connect:write")]
    Write,
}

impl Scope {
    pub fn entries(self) -> impl Iterator<Item = Entry> {
        let entries: &[Permission] = match self {
            Self::Read => &[Permission::Inspect],
            Self::Credential => &[Permission::CallConnections, Permission::ExportCredentials],
            Self::Write => &[Permission::WriteConnections, Permission::Manage],
        };
        entries.iter().copied().map(Entry::from)
    }

    /// The one that meets these needs, if any does.
    pub fn meeting(needs: Needs) -> Option<Self> {
        let needed = needs.permission()?.entry();
        let is_enough = |given: Entry| match needs {
            Needs::PartOf(_) => given.overlaps(needed),
            _ => given.covers(needed),
        };
        let least_first = [Self::Read, Self::Credential, Self::Write];
        least_first.into_iter().find(|one| one.entries().any(is_enough))
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct NewToken {
    pub name: String,
    pub roles: Vec<String>,
    pub allow: Vec<Entry>,
    pub scopes: Vec<Scope>,
    pub attributes: BTreeMap<String, String>,
    pub write: bool,
    /// Whether it is listed the tools that search, in place of all.
    pub search: bool,
    /// Whether it is for a client of the person who makes it, and so ends with their sign-ins.
    pub personal: bool,
    #[schemars(with = "Option<String>")]
    pub expires_at: Option<Timestamp>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct TokenInfo {
    pub id: TokenId,
    pub name: String,
    #[serde(flatten)]
    pub purpose: Purpose,
    /// The token that it ends with.
    pub parent: Option<TokenId>,
    /// The name of whoever made it, unless that was its holder.
    pub maker: Option<String>,
    /// The name of the person who answers for it.
    pub keeper: Option<String>,
    /// Whether it can use a write tool.
    pub can_write: bool,
    pub roles: Vec<String>,
    pub grants: Acl,
    pub attributes: BTreeMap<String, String>,
    #[schemars(with = "String")]
    pub created_at: Timestamp,
    #[schemars(with = "Option<String>")]
    pub last_used_at: Option<Timestamp>,
    #[schemars(with = "Option<String>")]
    pub expires_at: Option<Timestamp>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct OwnClient {
    /// Its name.
    pub workspace: String,
    #[serde(flatten)]
    pub token: TokenInfo,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct Issued {
    /// Shown this once. Only its digest is stored.
    pub token: String,
    #[serde(flatten)]
    pub info: TokenInfo,
    pub reach: Reach,
}

/// What one caller gets, and what is kept from it that it might have expected.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Reach {
    pub tools: usize,
    pub hidden_writes: usize,
    pub unusable: usize,
    pub unreviewed: usize,
    /// The connections that are down or still starting.
    pub unready: Vec<String>,
}
