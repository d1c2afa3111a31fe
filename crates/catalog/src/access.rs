//! From a token to who holds it and what they may do.

use std::collections::BTreeMap;
use std::hash::{BuildHasher as _, BuildHasherDefault, DefaultHasher};
use std::sync::Arc;

use authority::{Acl, Authority, Entry};
use documents::Role;
use filtrera::Caller;
use model::{
    Error, Holders, Member, OPERATOR, OWNER_ROLE, Permission, PrincipalId, Purpose, Rank, Token,
    TokenId, USER_ROLE, no_such,
};
use receipts::{Actor, Digest};

/// What whoever may call every read tool holds besides.
pub const BESIDE_TOOLS: [Permission; 2] = [Permission::ReadResources, Permission::GetPrompts];

#[derive(PartialEq)]
pub struct Roles(pub BTreeMap<String, Acl>);

impl Roles {
    pub fn new(stored: impl Iterator<Item = (String, Role)>) -> Self {
        let user = [[Permission::Inspect, Permission::CallConnections], BESIDE_TOOLS].concat();
        let user = user.into_iter().map(Entry::from).collect();
        let built_in = [(OWNER_ROLE.into(), Acl::everything()), (USER_ROLE.into(), user)];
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
    /// The default, for a caller who is no member.
    pub id: PrincipalId,
    /// Whose instances of servers it uses: its own, or those of whoever set it up as a client.
    pub owner: PrincipalId,
    /// As code sees it.
    pub caller: Caller,
    pub token_id: Option<TokenId>,
    /// The token that this one was made from, however many steps back, or else itself.
    pub first_token: Option<TokenId>,
    /// The token that its work ends with. A client's consent stands for its hourly access tokens.
    pub warrant: Option<Arc<Token>>,
    pub authority: Authority,
}

impl Principal {
    /// The caller of a public ingress, or one whose access has ended.
    pub fn powerless(name: &str, token_id: Option<TokenId>) -> Self {
        Self {
            id: PrincipalId::default(),
            owner: name.into(),
            caller: Caller { name: name.into(), ..Caller::default() },
            token_id,
            first_token: None,
            warrant: None,
            authority: Authority::new(Acl::default()),
        }
    }

    /// With all that it holds by `authority`, and no token.
    pub fn of(member: &Member, authority: Authority) -> Self {
        let Member { id, name, attributes, .. } = member.clone();
        let caller = Caller { id: id.to_string(), name, attributes };
        Self {
            owner: id.clone(),
            id,
            caller,
            token_id: None,
            first_token: None,
            warrant: None,
            authority,
        }
    }

    /// Tells one principal from another, within this process.
    pub fn key(&self) -> u64 {
        BuildHasherDefault::<DefaultHasher>::default().hash_one(&self.id)
    }

    pub fn actor(&self, client: Option<String>) -> Actor {
        let token = self.token_id.as_deref().map(Into::into);
        Actor { principal: self.caller.name.clone(), token, client }
    }
}

/// The holder of one token.
#[derive(derive_more::Deref)]
pub struct Identity {
    #[deref(forward)]
    pub principal: Arc<Principal>,
    pub member: Arc<Member>,
    pub token: Arc<Token>,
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
        let is_installed = matches!(token.purpose, Purpose::Service { installed: true, .. });
        let installer = token.maker.as_ref().filter(|_| is_installed);
        let owner = installer.map_or(&member.id, |maker| &maker.id).clone();
        let holder = Principal::of(&member, authority);
        let principal = Arc::new(Principal { owner, token_id, first_token, warrant, ..holder });
        Some(Self { principal, member, token: token.clone() })
    }

    /// Whether what it makes outlasts this token. A program's ends with the program's own.
    pub fn can_found(&self) -> bool {
        let is_someone = self.member.id.is_person() || self.member.name == OPERATOR;
        is_someone
            && self.member.rank != Rank::Member
            && self.authority.allows(Permission::Everything.entry())
    }

    /// Whether it is that principal's own token, or that of their client.
    pub fn is_of(&self, principal: &PrincipalId) -> bool {
        let token = &self.token;
        token.principal == *principal
            || token.purpose.is_personal() && token.keeper.as_ref() == Some(principal)
    }

    /// Of what it founds or takes over. The operator never leaves.
    pub fn as_keeper(&self) -> Option<&PrincipalId> {
        Some(&self.member.id).filter(|id| id.is_person())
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
            let parent = token.parent.as_ref().map(|parent| by_id.get(parent).map(Arc::as_ref));
            let earlier = known.and_then(|known| known.by_digest.get(&token.digest)).cloned();
            let identity = match (parent, earlier.flatten()) {
                (Some(None), _) => None,
                (_, Some(same)) => Some(same),
                (parent, None) => {
                    Identity::new(token, parent.flatten(), holders, roles).map(Arc::new)
                }
            };
            by_id.extend(identity.iter().map(|identity| (&token.id, identity.clone())));
            access.identities.extend(identity.clone());
            access.by_digest.insert(token.digest, identity);
        }
        access
    }

    pub fn identify(&self, token: Digest) -> Result<&Arc<Identity>, Error> {
        let identity = self.by_digest.get(&token).ok_or(Error::Unauthenticated)?;
        let identity = identity.as_ref().ok_or(Error::NotMember)?;
        identity.token.is_live().then_some(identity).ok_or(Error::Unauthenticated)
    }

    pub fn live(&self) -> impl Iterator<Item = &Identity> {
        self.identities.iter().map(Arc::as_ref).filter(|identity| identity.token.is_live())
    }

    pub fn live_by_id(&self, id: &TokenId) -> Option<&Identity> {
        self.live().find(|identity| identity.token.id == *id)
    }
}
