//! Who belongs to a workspace, and with what.

use std::collections::BTreeMap;
use std::sync::Arc;

use authority::Acl;
use derive_more::Display;
use receipts::Actor;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{PrincipalId, Token, TokenId, WorkspaceId};

/// The owner that `serve` writes a token for.
pub const OPERATOR: &str = "operator";

pub const OWNER_ROLE: &str = "system:owner";
pub const USER_ROLE: &str = "system:user";

/// The highest first.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Display, Serialize, Deserialize, JsonSchema,
)]
#[display("{}", self.name())]
#[serde(rename_all = "snake_case")]
pub enum Rank {
    Owner,
    Admin,
    Member,
}

/// A principal, as a member of one workspace.
#[derive(Clone, Debug)]
pub struct Member {
    pub id: PrincipalId,
    pub name: String,
    pub attributes: BTreeMap<String, String>,
    pub rank: Rank,
    pub roles: Vec<String>,
    pub grants: Acl,
}

#[derive(Default)]
pub struct Holders {
    /// In the order of their ids.
    pub members: Vec<Arc<Member>>,
    /// Those that are neither revoked nor expired, oldest first.
    pub tokens: Vec<Arc<Token>>,
}

impl Holders {
    pub fn member(&self, id: &PrincipalId) -> Option<&Arc<Member>> {
        self.members.binary_search_by_key(&id, |one| &one.id).ok().map(|at| &self.members[at])
    }

    /// These, and those who have come `later`.
    pub fn with(&self, later: Self) -> Self {
        let joined = later.members.into_iter().filter(|one| self.member(&one.id).is_none());
        let mut members = Vec::from_iter(self.members.iter().cloned().chain(joined));
        members.sort_by(|a, b| a.id.cmp(&b.id));

        let live = self.tokens.iter().filter(|token| token.is_live()).cloned();
        Self { members, tokens: live.chain(later.tokens).collect() }
    }

    pub fn people(&self) -> impl Iterator<Item = &Arc<Member>> {
        self.members.iter().filter(|member| member.id.is_person())
    }
}

/// A service account that ends with a person, unless somebody takes it over.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct KeptAccount {
    /// Of its token.
    pub id: TokenId,
    pub name: String,
    pub workspace_id: WorkspaceId,
    /// A client of the person's own, which nobody can take over.
    pub personal: bool,
}

/// The gateway, acting on its own account.
pub fn system(part: &str) -> Actor {
    Actor { principal: format!("system:{part}"), token: None, client: None }
}

impl Rank {
    pub fn name(self) -> &'static str {
        ["owner", "admin", "member"][self as usize]
    }
}
