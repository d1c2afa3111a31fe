//! From a token to who holds it and what they may do.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::{BuildHasher as _, BuildHasherDefault, DefaultHasher, Hash};
use std::sync::Arc;

use authority::{Acl, Authority, Entry};
use filtrera::Caller;
use model::{
    Error, Holders, Member, OPERATOR, OWNER_ROLE, Permission, PrincipalId, Purpose, Rank,
    SharedMap, Token, TokenId, USER_ROLE, no_such,
};
use receipts::{Actor, Digest};

/// What whoever may call every read tool holds besides.
pub const BESIDE_TOOLS: [Permission; 2] = [Permission::ReadResources, Permission::GetPrompts];

#[derive(PartialEq)]
pub struct Roles(pub BTreeMap<String, Acl>);

impl Roles {
    pub fn new(stored: impl Iterator<Item = (String, Acl)>) -> Self {
        let user = [[Permission::Inspect, Permission::CallConnections], BESIDE_TOOLS].concat();
        let user = user.into_iter().map(Entry::from).collect();
        let built_in = [(OWNER_ROLE.into(), Acl::everything()), (USER_ROLE.into(), user)];
        Self(stored.chain(built_in).collect())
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
    /// The names of the others with whom its token would end.
    pub sponsors: BTreeSet<String>,
    /// The token that its work ends with. A client's consent stands for its hourly access tokens.
    pub warrant: Option<Arc<Token>>,
    /// Of a workload.
    pub subject: Option<String>,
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
            sponsors: BTreeSet::new(),
            warrant: None,
            subject: None,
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
            sponsors: BTreeSet::new(),
            warrant: None,
            subject: None,
            authority,
        }
    }

    /// The token under which the flow guard keeps what it has read. A browser's has no agent.
    pub fn reader(&self) -> Option<&TokenId> {
        self.warrant
            .as_ref()
            .filter(|token| token.purpose != Purpose::Browser)
            .map(|token| &token.id)
    }

    /// Whether it acts through a person's client or terminal, which reads their files without us.
    pub fn is_a_persons(&self) -> bool {
        self.warrant.as_ref().is_some_and(|token| token.purpose.is_a_persons())
    }

    /// Tells one principal from another, within this process.
    pub fn key(&self) -> u64 {
        BuildHasherDefault::<DefaultHasher>::default().hash_one(&self.id)
    }

    pub fn actor(&self, client: Option<String>) -> Actor {
        let token = self.token_id.as_deref().map(Into::into);
        Actor { principal: self.caller.name.clone(), token, client, subject: self.subject.clone() }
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
        let subject = warrant.purpose.subject().cloned();
        let (token_id, warrant) = (Some(token.id.clone()), Some(warrant.clone()));
        let (authority, first_token) = match parent {
            Some(parent) => (own.narrow(&parent.authority), parent.first_token.clone()),
            None => (own, token_id.clone()),
        };
        let is_installed = matches!(token.purpose, Purpose::Service { installed: true, .. });
        let installer = token.maker.as_ref().filter(|_| is_installed);
        let owner = installer.map_or(&member.id, |maker| &maker.id).clone();
        let keeper = token.keeper.as_ref().and_then(|id| holders.member(id)).map(|one| &one.name);
        let elders =
            parent.into_iter().flat_map(|one| one.sponsors.iter().chain([&one.caller.name]));
        let sponsors = elders.chain(keeper).cloned().collect();
        let holder = Principal { sponsors, ..Principal::of(&member, authority) };
        let principal =
            Arc::new(Principal { owner, token_id, first_token, warrant, subject, ..holder });
        Some(Self { principal, member, token: token.clone() })
    }

    /// Whether what it makes outlasts this token. A program's ends with the program's own.
    pub fn can_found(&self) -> bool {
        let is_someone = self.member.id.is_person() || self.member.name == OPERATOR;
        is_someone
            && self.member.rank.leads()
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

/// Small enough to copy for a change.
type Group = Vec<Arc<Identity>>;

#[derive(Clone, Default)]
pub struct Access {
    /// `None` for a token whose holder has left the workspace.
    by_digest: SharedMap<Digest, Option<Arc<Identity>>>,
    by_id: SharedMap<TokenId, Arc<Identity>>,
    by_name: SharedMap<String, Group>,
    by_owner: SharedMap<PrincipalId, Group>,
}

fn regroup<K: Clone + Eq + Hash>(
    groups: &mut SharedMap<K, Group>,
    key: &K,
    change: impl FnOnce(&mut Group),
) {
    if !groups.contains_key(key) {
        groups.insert_mut(key.clone(), Group::new());
    }
    if groups.get_mut(key).is_some_and(|group| {
        change(group);
        group.is_empty()
    }) {
        groups.remove_mut(key);
    }
}

fn live_among<'a>(
    all: impl IntoIterator<Item = &'a Arc<Identity>>,
) -> impl Iterator<Item = &'a Identity> {
    all.into_iter().map(Arc::as_ref).filter(|identity| identity.token.is_live())
}

impl Access {
    pub fn new(holders: &Holders, roles: &Roles) -> Self {
        let mut tokens = Vec::from_iter(holders.tokens.values());
        tokens.sort_by_key(|token| (token.issued, token.parent.is_some()));
        let mut access = Self::default();
        tokens.into_iter().for_each(|token| access.admit(token, holders, roles));
        access
    }

    /// After the token that it was made from.
    pub fn admit(&mut self, token: &Arc<Token>, holders: &Holders, roles: &Roles) {
        let identity = match token.parent.as_ref().map(|parent| self.by_id.get(parent)) {
            Some(None) => None,
            parent => Identity::new(token, parent.flatten().map(Arc::as_ref), holders, roles)
                .map(Arc::new),
        };
        if let Some(one) = &identity {
            self.by_id.insert_mut(token.id.clone(), one.clone());
            regroup(&mut self.by_name, &one.caller.name, |group| group.push(one.clone()));
            regroup(&mut self.by_owner, &one.owner, |group| group.push(one.clone()));
        }
        self.by_digest.insert_mut(token.digest, identity);
    }

    pub fn dismiss(&mut self, token: &Token) {
        self.by_digest.remove_mut(&token.digest);
        let Some(one) = self.by_id.get(&token.id).cloned() else { return };
        let leave = |group: &mut Group| group.retain(|other| !Arc::ptr_eq(other, &one));
        self.by_id.remove_mut(&token.id);
        regroup(&mut self.by_name, &one.caller.name, leave);
        regroup(&mut self.by_owner, &one.owner, leave);
    }

    pub fn identify(&self, token: Digest) -> Result<&Arc<Identity>, Error> {
        let identity = self.by_digest.get(&token).ok_or(Error::Unauthenticated)?;
        let identity = identity.as_ref().ok_or(Error::NotMember)?;
        identity.token.is_live().then_some(identity).ok_or(Error::Unauthenticated)
    }

    /// In no order.
    pub fn live(&self) -> impl Iterator<Item = &Identity> {
        live_among(self.by_id.values())
    }

    pub fn oldest_first(&self) -> impl Iterator<Item = &Identity> {
        let mut all = Vec::from_iter(self.live());
        all.sort_by_key(|identity| identity.token.issued);
        all.into_iter()
    }

    pub fn live_by_id(&self, id: &TokenId) -> Option<&Identity> {
        live_among(self.by_id.get(id)).next()
    }

    /// Those of the principal with this name, oldest first.
    pub fn named<'a>(&'a self, name: &str) -> impl Iterator<Item = &'a Identity> + use<'a> {
        live_among(self.by_name.get(name).into_iter().flatten())
    }

    /// Those that use this principal's instances.
    pub fn owned_by<'a>(
        &'a self,
        owner: &PrincipalId,
    ) -> impl Iterator<Item = &'a Identity> + use<'a> {
        live_among(self.by_owner.get(owner).into_iter().flatten())
    }
}
