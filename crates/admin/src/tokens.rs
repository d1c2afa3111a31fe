//! Service accounts and their tokens.

use api::tokens::{
    AdoptToken, CreateToken, Issued, ListOwnTokens, ListTokens, NewToken, RevokeOwnToken,
    RevokeToken, TokenInfo,
};
use authority::{Acl, Entry};
use catalog::{BESIDE_TOOLS, Identity};
use clock::Moment;
use identity::end_session;
use jiff::Timestamp;
use model::{
    Error, Maker, Member, OPERATOR, OWNER_ROLE, Permission, PrincipalId, Purpose, Rank, Token,
    TokenId, no_such,
};
use receipts::{Change, Digest};
use runtime::{Amendment, Gateway, Session, Snapshot};
use serde_json::json;
use store::TokenRow;

use crate::status::reach_of;
use crate::{Administration, Answered, Cleared, Handle};

const NAME_MAX: usize = 128;

fn grants_of(new: &NewToken, maker: &Session) -> Acl {
    let names_none = new.roles.is_empty() && new.allow.is_empty() && new.scopes.is_empty();
    let implied = [(names_none, Permission::CallTools), (new.write, Permission::WriteTools)];
    let implied =
        implied.into_iter().filter(|(holds, _)| *holds).map(|(_, permission)| permission.into());
    let scoped = new.scopes.iter().flat_map(|scope| scope.entries());
    let beside = BESIDE_TOOLS.into_iter().filter(|one| names_none && maker.may(*one));
    implied.chain(beside.map(Entry::from)).chain(scoped).chain(new.allow.iter().cloned()).collect()
}

fn check_new(new: &NewToken) -> Result<(), String> {
    let is_plain = |c: char| c.is_alphanumeric() || "-_.@".contains(c);
    if !(1..=NAME_MAX).contains(&new.name.len())
        || !new.name.chars().all(is_plain)
        || new.name.chars().all(|c| c == '.')
    {
        return Err(format!(
            "a token's name is up to {NAME_MAX} letters, digits, `-`, `_`, `.` and `@`"
        ));
    }
    if new.name == OPERATOR || new.name.starts_with("tok_") {
        return Err(format!(
            "the name `{OPERATOR}`, and names that begin with `tok_`, are reserved"
        ));
    }
    if new.attributes.keys().any(|key| ["", "id", "name", "attributes"].contains(&&**key)) {
        return Err("an attribute needs a name other than `id`, `name` and `attributes`".into());
    }
    new.allow.iter().try_for_each(model::check_entry)?;
    if new.expires_at.is_some_and(|expiry| expiry <= Timestamp::now()) {
        return Err("the token would already have expired".into());
    }
    Ok(())
}

pub(crate) fn info_of(
    Identity { member, token, principal }: &Identity,
    snapshot: &Snapshot,
) -> TokenInfo {
    let Member { name, roles, grants, attributes, rank, .. } = Member::clone(member);
    let by_rank = rank.leads().then(|| OWNER_ROLE.into());
    let roles = roles.into_iter().chain(by_rank).collect();
    let (created_at, expires_at) = (token.created_at, token.expiry());
    let can_write = principal.authority.concerns(Permission::WriteTools.entry());
    let (id, purpose, parent) = (token.id.clone(), token.purpose.clone(), token.parent.clone());
    let keeper = token.keeper.as_ref().and_then(|keeper| snapshot.member(keeper));
    TokenInfo {
        maker: token.maker.as_ref().map(|maker| maker.name.clone()),
        keeper: keeper.map(|keeper| keeper.name.clone()),
        id,
        parent,
        name,
        purpose,
        can_write,
        roles,
        grants,
        attributes,
        created_at,
        last_used_at: None,
        expires_at,
    }
}

/// A browser is signed out of every workspace at once, so the admin of one must not do that to
/// those who lead them all.
pub fn may_sign_out(caller: &Session, person: &str, gateway: &Gateway) -> bool {
    let organization = gateway.default.snapshot();
    let mut leaders = organization.holders.people().filter(|one| one.rank.leads());
    let own = organization.member(&caller.identity.member.id);
    caller.workspace.is_default()
        || own.is_some_and(|own| own.rank.leads())
        || leaders.all(|one| one.name != person)
}

impl Cleared {
    /// A client's consent stands for its access tokens.
    fn listed_tokens(&self) -> impl Iterator<Item = &Identity> {
        self.snapshot.access.oldest_first().filter(|one| one.token.purpose != Purpose::Access)
    }

    async fn with_uses(&self, tokens: Vec<&Identity>) -> Result<Vec<TokenInfo>, Error> {
        let uses = self.workspace.node.uses.last_in(&self.workspace.ledger).await?;
        let info = |one: &Identity| TokenInfo {
            last_used_at: uses.get(&one.token.id).copied(),
            ..info_of(one, &self.snapshot)
        };
        Ok(tokens.into_iter().map(info).collect())
    }

    fn own_tokens(&self) -> impl Iterator<Item = &Identity> {
        self.listed_tokens().filter(|one| one.is_of(&self.identity.member.id))
    }

    /// Any token may end itself, and a person any that is listed as their own.
    fn is_own(&self, id: &str) -> bool {
        let own = &self.identity.token;
        *own.id == *id
            || own.purpose.is_in_person()
                && self.snapshot.access.live_by_id(&id.into()).is_some_and(|one| {
                    one.token.purpose != Purpose::Access && one.is_of(&own.principal)
                })
    }

    fn require_to_revoke(&self, id: &str) -> Result<(), Error> {
        if self.is_own(id) { Ok(()) } else { self.require(Permission::CreateTokens.entry()) }
    }

    /// The live tokens with this id, or of a holder with this name.
    pub(super) fn holders(&self, name: &str) -> Result<Vec<&Identity>, Error> {
        let access = &self.snapshot.access;
        let found = Vec::from_iter(access.named(name).chain(access.live_by_id(&name.into())));
        if found.is_empty() {
            let known = access.live().map(|held| &*held.caller.name);
            return Err(Error::NotFound(no_such("token", name, known)));
        }
        Ok(found)
    }

    /// Takes over those of a person's service accounts that are `wanted`, by name or id.
    pub(crate) async fn take_over_from(
        &self,
        amendment: &mut Amendment<'_>,
        accounts: &[TokenRow],
        wanted: &[String],
    ) -> Result<Vec<Change>, Error> {
        let mut receipts = Vec::new();
        for name in wanted {
            let is_meant = |one: &&TokenRow| one.name == *name || *one.id == **name;
            let named = Vec::from_iter(accounts.iter().filter(is_meant));
            if named.is_empty() {
                let missing =
                    no_such("service account", name, accounts.iter().map(|one| &*one.name));
                return Err(Error::NotFound(format!("among theirs {missing}")));
            }
            for TokenRow { id, name, purpose, .. } in named {
                receipts.push(self.take_over(amendment, id, name, purpose).await?);
            }
        }
        Ok(receipts)
    }

    async fn take_over(
        &self,
        amendment: &mut Amendment<'_>,
        id: &TokenId,
        name: &str,
        purpose: &Purpose,
    ) -> Result<Change, Error> {
        if !self.identity.can_found() {
            let who = "an owner or admin in person, or the operator";
            return Err(Error::Forbidden(format!("taking over a service account needs {who}")));
        }
        if purpose.is_personal() {
            return Err(Error::Conflict(format!(
                "`{name}` is a person's own client, and ends with them"
            )));
        }
        amendment.hand_over(id, self.identity.as_keeper()).await?;
        Ok(Change::new("token.adopted", name, json!({ "id": id })))
    }
}

impl Handle for CreateToken {
    async fn handle(self, caller: Cleared) -> Answered<Self> {
        let Self { new } = self;
        check_new(&new).map_err(Error::Invalid)?;
        let (mut amendment, caller) = caller.amend().await?;
        let (maker, roles) = (&caller.identity, &caller.catalog().roles);
        roles.require_known(&new.roles)?;
        let member = Member {
            id: PrincipalId::for_service(),
            rank: Rank::Member,
            grants: grants_of(&new, &caller),
            name: new.name,
            attributes: new.attributes,
            roles: new.roles,
        };

        if caller.store().account(&member.name.to_lowercase()).await?.is_some() {
            return Err(Error::Conflict(format!("`{}` is a person", member.name)));
        }
        if amendment.is_name_in_use(&member.name).await? {
            let name = &member.name;
            return Err(Error::Conflict(format!(
                "`{name}` already has a token; `counterfoil token revoke {name}` frees the name"
            )));
        }

        // A token that names no role keeps to its grants, whatever rank its holder is given later.
        let acl = if member.roles.is_empty() { member.grants.clone() } else { Acl::everything() };
        let keeper = maker.as_keeper().filter(|_| maker.can_found());
        let personal = new.personal && keeper.is_some();
        let purpose = Purpose::Service { searches: new.search, personal, installed: new.personal };
        let (secret, mut token) = Token::mint(caller.workspace.id(), &member.id, acl, purpose);
        token.maker = Some(Maker { id: maker.member.id.clone(), name: maker.member.name.clone() });
        token.keeper = keeper.cloned();
        (token.expires_at, token.stated_expiry) = (new.expires_at.map(Moment::at), new.expires_at);
        if !maker.can_found() {
            token.parent = Some(maker.token.id.clone());
            token.keeper = maker.token.keeper.clone();
            token.end_no_later_than(&maker.token);
        }
        amendment.add_member(&member).await?;
        caller.add_heir(&mut amendment, &token).await?;
        let Member { name, roles, grants, attributes, .. } = &member;
        let detail = json!({
            "id": token.id,
            "roles": roles,
            "grants": grants,
            "attributes": attributes,
            "expiresAt": token.expiry(),
        });
        let snapshot = amendment.commit([Change::new("token.created", name, detail)]).await?;
        let identity = snapshot.access.identify(token.digest)?;
        let reach = reach_of(&identity.authority, &snapshot);
        Ok(Issued { token: secret, info: info_of(identity, &snapshot), reach })
    }
}

impl Handle for ListTokens {
    async fn handle(self, caller: Cleared) -> Answered<Self> {
        caller.with_uses(caller.listed_tokens().collect()).await
    }
}

impl Handle for ListOwnTokens {
    async fn handle(self, caller: Cleared) -> Answered<Self> {
        caller.with_uses(caller.own_tokens().collect()).await
    }
}

impl Handle for RevokeOwnToken {
    async fn handle(self, caller: Cleared) -> Answered<Self> {
        end_session(&caller).await
    }
}

impl Handle for RevokeToken {
    async fn handle(self, caller: Cleared) -> Answered<Self> {
        let name = &*self.name;
        caller.require_to_revoke(name)?;
        let (mut amendment, caller) = caller.amend().await?;
        caller.require_to_revoke(name)?;
        let (own, snapshot) = (&caller.identity, &caller.snapshot);
        let person = snapshot.holders.people().find(|one| one.name == name);
        let holders = match person {
            Some(person) => caller.listed_tokens().filter(|one| one.is_of(&person.id)).collect(),
            None => Vec::new(),
        };
        let holders = if holders.is_empty() { caller.holders(name)? } else { holders };
        let mut revoked = Vec::new();
        for holder in holders {
            let is_own = caller.is_own(&holder.token.id);
            let held = snapshot.catalog.roles.held_by(&holder.member);
            if let Some(entry) = own.authority.lacks(held.entries()).filter(|_| !is_own) {
                return Err(Error::Forbidden(format!(
                    "only a holder of `{entry}` can revoke this token"
                )));
            }
            if holder.token.purpose == Purpose::Browser
                && !may_sign_out(&caller, &holder.member.name, caller.gateway())
            {
                let why = "only one of the organization's owners and admins can sign another out";
                return Err(Error::Forbidden(why.into()));
            }
            // Signing a browser out, or one's own terminal, is not for one workspace alone.
            let id = match holder.token.purpose {
                Purpose::Browser => amendment.first_of_session(&holder.token.id).await?,
                Purpose::Terminal if is_own => amendment.first_of_session(&holder.token.id).await?,
                _ => holder.token.id.clone(),
            };
            revoked.extend(amendment.revoke_token(&id).await?);
        }
        amendment.commit([Change::new("token.revoked", name, json!({ "ids": revoked }))]).await?;
        Ok(revoked)
    }
}

impl Handle for AdoptToken {
    async fn handle(self, caller: Cleared) -> Answered<Self> {
        let name = &*self.name;
        let (mut amendment, caller) = caller.amend().await?;
        let holders = caller.holders(name)?;
        let account =
            holders.iter().find(|one| one.token.purpose.is_service() && one.token.maker.is_some());
        let account = account.ok_or_else(|| {
            Error::Invalid(format!("`{name}` is no service account that somebody has made"))
        })?;
        let Token { id, digest, purpose, .. } = &*account.token;
        let receipt = caller.take_over(&mut amendment, id, &account.member.name, purpose).await?;
        let snapshot = amendment.commit([receipt]).await?;
        Ok(info_of(snapshot.access.identify(*digest)?, &snapshot))
    }
}

impl Administration {
    /// A token of the owner `operator`: `earlier` if that still works, or else a new one.
    pub async fn operator_token(&self, earlier: Option<String>) -> Result<String, Error> {
        let token = self.working_or_new(earlier).await?;
        *self.gateway.node.operator.lock() = Some(Digest::of(&token));
        Ok(token)
    }

    async fn working_or_new(&self, earlier: Option<String>) -> Result<String, Error> {
        let mut amendment = self.gateway.default.amend("gateway").await?;
        let snapshot = amendment.before.clone();
        let works = |token: &String| snapshot.access.identify(Digest::of(token)).is_ok();
        if let Some(token) = earlier.filter(works) {
            return Ok(token);
        }
        let id = match snapshot.holders.members().find(|member| member.name == OPERATOR) {
            Some(operator) => operator.id.clone(),
            None => {
                let (id, name) = (PrincipalId::for_service(), OPERATOR.into());
                let (attributes, roles, grants) = Default::default();
                let operator = Member { id, name, attributes, rank: Rank::Owner, roles, grants };
                amendment.add_member(&operator).await?;
                operator.id
            }
        };
        let purpose = Purpose::Service { searches: false, personal: false, installed: false };
        let (secret, token) =
            Token::mint(self.gateway.default.id(), &id, Acl::everything(), purpose);
        amendment.add_token(&token).await?;
        let receipt = Change::new("token.created", OPERATOR, json!({ "id": token.id }));
        amendment.commit([receipt]).await.map(|_| secret)
    }
}
