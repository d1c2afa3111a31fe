//! From a token to who holds it and what they may do.

use std::collections::BTreeMap;
use std::hash::{BuildHasher as _, BuildHasherDefault, DefaultHasher};
use std::sync::Arc;

use authority::{Acl, Authority, Entry};
use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine as _};
use filtrera::Caller;
use jiff::Timestamp;
use model::Permission;
use model::no_such;
use model::resources::Role;
use receipts::{Actor, Digest};
use store::{DEFAULT_WORKSPACE, Holders, Member, Purpose, Rank, Token};

use crate::Error;

/// The owner that `serve` writes a token for.
pub const OPERATOR: &str = "operator";
pub const OWNER_ROLE: &str = "system:owner";
pub const USER_ROLE: &str = "system:user";

/// What whoever may call every read tool holds besides.
pub const BESIDE_TOOLS: [Permission; 2] = [Permission::ReadResources, Permission::GetPrompts];

#[derive(PartialEq)]
pub struct Roles(pub BTreeMap<String, Acl>);

impl Roles {
    pub fn new(stored: impl Iterator<Item = (String, Role)>) -> Self {
        let user = [Permission::Inspect, Permission::CallConnections]
            .into_iter()
            .chain(BESIDE_TOOLS)
            .map(Entry::from);
        let built_in =
            [(OWNER_ROLE.into(), Acl::everything()), (USER_ROLE.into(), Acl::from_iter(user))];
        Self(stored.map(|(name, role)| (name, role.acl)).chain(built_in).collect())
    }

    pub fn require_known(&self, roles: &[String]) -> Result<(), Error> {
        let Some(unknown) = roles.iter().find(|role| !self.0.contains_key(*role)) else {
            return Ok(());
        };
        Err(Error::Invalid(no_such("role", unknown, self.0.keys().map(String::as_str))))
    }

    /// A role that does not exist gives nothing.
    pub fn of_names(&self, roles: &[String]) -> Acl {
        roles.iter().filter_map(|role| self.0.get(role)).flat_map(Acl::entries).cloned().collect()
    }

    /// By roles and grants, whatever the rank.
    pub fn assigned_to(&self, member: &Member) -> Acl {
        let by_roles = member.roles.iter().filter_map(|role| self.0.get(role));
        by_roles.chain([&member.grants]).flat_map(Acl::entries).cloned().collect()
    }

    pub fn held_by(&self, member: &Member) -> Acl {
        if member.rank == Rank::Member { self.assigned_to(member) } else { Acl::everything() }
    }
}

/// Whoever began a call. It travels with the call, whatever authority a component runs under.
pub struct Principal {
    pub caller: Caller,
    pub token_id: Option<String>,
    /// The token that this one was made from, however many steps back, or else itself.
    pub first_token: Option<String>,
    /// The token that its work ends with. A client's consent stands for its hourly access tokens.
    pub warrant: Option<Arc<Token>>,
    pub authority: Authority,
}

impl Principal {
    /// The caller of a public ingress, or one whose access has ended.
    pub fn powerless(name: &str, token_id: Option<String>) -> Self {
        Self {
            caller: Caller { name: name.into(), ..Caller::default() },
            token_id,
            first_token: None,
            warrant: None,
            authority: Authority::new(Acl::default()),
        }
    }

    /// Tells one principal from another, within this process.
    pub fn key(&self) -> u64 {
        BuildHasherDefault::<DefaultHasher>::default().hash_one(&self.caller.id)
    }

    pub fn actor(&self, client: Option<String>) -> Actor {
        Actor { principal: self.caller.name.clone(), token: self.token_id.clone(), client }
    }
}

/// The gateway, acting on its own account.
pub fn system(part: &str) -> Actor {
    Actor { principal: format!("system:{part}"), token: None, client: None }
}

/// The holder of one token.
pub struct Identity {
    pub principal: Arc<Principal>,
    pub member: Arc<Member>,
    pub token: Arc<Token>,
}

impl std::ops::Deref for Identity {
    type Target = Principal;

    fn deref(&self) -> &Principal {
        &self.principal
    }
}

/// The holder of `token` in this workspace and what it holds there, with no higher rank and no more
/// than the token's keeper has. `None` if either has left.
pub fn standing(
    token: &Token,
    holders: &Holders,
    roles: &Roles,
) -> Option<(Arc<Member>, Authority)> {
    let mut member = holders.member(&token.principal)?.clone();
    let mut held = Authority::new(roles.held_by(&member));
    if let Some(keeper) = &token.keeper {
        let keeper = holders.member(keeper)?;
        if keeper.rank == Rank::Member {
            held = held.narrow(&Authority::new(roles.held_by(keeper)));
        }
        if member.rank < keeper.rank {
            Arc::make_mut(&mut member).rank = keeper.rank;
        }
    }
    Some((member, held))
}

impl Identity {
    /// `None` if its holder or its keeper has left.
    fn new(
        token: &Arc<Token>,
        parent: Option<&Self>,
        holders: &Holders,
        roles: &Roles,
    ) -> Option<Self> {
        let (member, held) = standing(token, holders, roles)?;
        let own = held.narrow(&Authority::new(token.acl.clone()));
        let warrant =
            parent.filter(|_| token.purpose == Purpose::Access).map_or(token, |one| &one.token);
        let (token_id, warrant) = (Some(token.id.clone()), Some(warrant.clone()));
        let (authority, first_token) = match parent {
            Some(parent) => (own.narrow(&parent.authority), parent.first_token.clone()),
            None => (own, token_id.clone()),
        };
        let Member { id, name, attributes, .. } = &*member;
        let caller = Caller { id: id.clone(), name: name.clone(), attributes: attributes.clone() };
        let principal = Arc::new(Principal { caller, token_id, first_token, warrant, authority });
        Some(Self { principal, member, token: token.clone() })
    }
}

#[derive(Default)]
pub struct Access {
    /// `None` for a token whose holder has left the workspace.
    by_digest: foldhash::HashMap<Digest, Option<Arc<Identity>>>,
    /// Oldest first.
    identities: Vec<Arc<Identity>>,
}

impl Access {
    /// Takes from `known` all who are in it, so nothing of theirs may have changed since.
    pub fn new(holders: &Holders, roles: &Roles, known: Option<&Self>) -> Self {
        let (mut access, mut by_id) = (Self::default(), foldhash::HashMap::<_, Arc<_>>::default());
        // They come oldest first, so each finds its parent already there.
        for token in &holders.tokens {
            let parent = token.parent.as_deref().map(|parent| by_id.get(parent).map(Arc::as_ref));
            let earlier = known.and_then(|known| known.by_digest.get(&token.digest)).cloned();
            let identity = match (parent, earlier.flatten()) {
                (Some(None), _) => None,
                (_, Some(same)) => Some(same),
                (parent, None) => {
                    Identity::new(token, parent.flatten(), holders, roles).map(Arc::new)
                }
            };
            by_id.extend(identity.iter().map(|identity| (&*token.id, identity.clone())));
            access.identities.extend(identity.clone());
            access.by_digest.insert(token.digest, identity);
        }
        access
    }

    pub fn identify(&self, token: Digest) -> Result<&Arc<Identity>, Error> {
        let identity = self.by_digest.get(&token).ok_or(Error::Unauthenticated)?;
        let identity = identity.as_ref().ok_or(Error::NotMember)?;
        identity.token.is_live(Timestamp::now()).then_some(identity).ok_or(Error::Unauthenticated)
    }

    pub fn live(&self) -> impl Iterator<Item = &Arc<Identity>> {
        let now = Timestamp::now();
        self.identities.iter().filter(move |identity| identity.token.is_live(now))
    }
}

/// 256 random bits, which need no slow hash.
pub fn random_secret() -> String {
    BASE64_URL_SAFE_NO_PAD.encode(rand::random::<[u8; 32]>())
}

/// A token names its workspace, so that it is found without asking any other.
pub fn workspace_of(token: &str) -> &str {
    let named = token.strip_prefix("cf").and_then(|rest| rest.split_once('.'));
    named.map_or(DEFAULT_WORKSPACE, |(_, workspace)| workspace)
}

pub fn secret_in(prefix: &str, workspace: &str) -> String {
    match workspace {
        DEFAULT_WORKSPACE => format!("{prefix}_{}", random_secret()),
        _ => format!("{prefix}_{}.{workspace}", random_secret()),
    }
}

/// Of the access tokens that MCP clients get by OAuth.
pub const ACCESS_PREFIX: &str = "cfm";

/// What a token is looked up by at `path`. An MCP client's is stored under the path of its
/// endpoint, so anywhere else it is unknown.
pub fn digest_at(path: &str, token: &str) -> Digest {
    if token.starts_with(ACCESS_PREFIX) {
        Digest::of(format!("{path}\n{token}"))
    } else {
        Digest::of(token)
    }
}

/// A browser's session has a token in each workspace that it visits. No bearer token has this
/// digest, as a header holds no line break.
pub fn browser_digest(workspace: &str, session: &str) -> Digest {
    Digest::of(format!("browser\n{workspace}\n{session}"))
}

/// Whether this is the id of a person, and not of a service account.
pub fn is_person(principal: &str) -> bool {
    principal.starts_with("usr_")
}

/// A new token's secret, and its row.
pub fn mint(workspace: &str, principal: &str, acl: Acl, purpose: Purpose) -> (String, Token) {
    let secret = secret_in("cf", workspace);
    let token = Token {
        id: store::new_id("tok"),
        principal: principal.into(),
        parent: None,
        maker: None,
        keeper: None,
        digest: Digest::of(&secret),
        acl,
        purpose,
        created_at: Timestamp::now(),
        expires_at: None,
    };
    (secret, token)
}
