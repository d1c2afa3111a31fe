//! Who belongs to a workspace, and with what.

use std::collections::BTreeMap;
use std::sync::Arc;

use authority::Acl;
use derive_more::Display;
use receipts::Actor;
use rpds::RedBlackTreeMapSync;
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

impl Member {
    pub fn holds_nothing(&self) -> bool {
        self.rank == Rank::Member && self.roles.is_empty() && self.grants.entries().is_empty()
    }
}

/// Its copies share what they have in common, so a change costs little however large it is.
pub type SharedMap<K, V> = rpds::HashTrieMap<K, V, archery::ArcTK, foldhash::fast::RandomState>;

#[derive(Clone, Default)]
pub struct Holders {
    members: RedBlackTreeMapSync<PrincipalId, Arc<Member>>,
    /// Those that are not revoked. Some may have expired.
    pub tokens: SharedMap<TokenId, Arc<Token>>,
}

#[derive(Default)]
pub struct HolderNews {
    /// The ids of members and tokens that are gone, unless they are given below.
    pub revised: Vec<String>,
    pub members: Vec<Member>,
    /// With all whose authority rests on something revised, oldest first.
    pub tokens: Vec<Token>,
}

impl Holders {
    pub fn member(&self, id: &PrincipalId) -> Option<&Arc<Member>> {
        self.members.get(id)
    }

    /// In the order of their ids.
    pub fn members(&self) -> impl Iterator<Item = &Arc<Member>> {
        self.members.values()
    }

    pub fn people(&self) -> impl Iterator<Item = &Arc<Member>> {
        let from_first =
            self.members.range(PrincipalId::before_people()..).map(|(_, member)| member);
        from_first.take_while(|member| member.id.is_person())
    }

    /// Gives the tokens that it has taken out, and those that it has put in.
    pub fn take_in(&mut self, news: HolderNews) -> [Vec<Arc<Token>>; 2] {
        let mut removed = Vec::new();
        for id in news.revised {
            self.members.remove_mut(&PrincipalId::from(&*id));
            let id = TokenId::from(id);
            removed.extend(self.tokens.get(&id).cloned());
            self.tokens.remove_mut(&id);
        }
        for member in news.members {
            self.members.insert_mut(member.id.clone(), member.into());
        }
        let added = Vec::from_iter(news.tokens.into_iter().map(Arc::new));
        for token in &added {
            removed.extend(self.tokens.get(&token.id).cloned());
            self.tokens.insert_mut(token.id.clone(), token.clone());
        }
        [removed, added]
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
    Actor::named(format!("system:{part}"))
}

impl Rank {
    pub fn name(self) -> &'static str {
        ["owner", "admin", "member"][self as usize]
    }

    /// Owners and admins hold every permission by their rank alone.
    pub fn leads(self) -> bool {
        self != Self::Member
    }
}
