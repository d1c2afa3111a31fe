//! Service accounts and their tokens.

use std::collections::BTreeMap;

use authority::{Acl, Entry};
use jiff::Timestamp;
use model::Permission;
use model::no_such;
use receipts::{Change, Digest};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;
use store::{Maker, Member, Purpose, Rank, Token, TokenRow};

use super::Reach;
use crate::access::{BESIDE_TOOLS, Identity, OPERATOR, is_person, mint};
use crate::amendment::Amendment;
use crate::workspace::Snapshot;
use crate::{Error, Gateway, Session};

const NAME_MAX: usize = 128;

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

impl NewToken {
    fn grants(&self, maker: &Session) -> Acl {
        let names_none = self.roles.is_empty() && self.allow.is_empty() && self.scopes.is_empty();
        let implied = [(names_none, Permission::CallTools), (self.write, Permission::WriteTools)];
        let implied = implied
            .into_iter()
            .filter(|(holds, _)| *holds)
            .map(|(_, permission)| permission.into());
        let scoped = self.scopes.iter().flat_map(|scope| scope.entries());
        let beside = BESIDE_TOOLS.into_iter().filter(|one| names_none && maker.may(*one));
        implied
            .chain(beside.map(Entry::from))
            .chain(scoped)
            .chain(self.allow.iter().cloned())
            .collect()
    }

    fn check(&self) -> Result<(), String> {
        let is_plain = |c: char| c.is_alphanumeric() || "-_.@".contains(c);
        if !(1..=NAME_MAX).contains(&self.name.len())
            || !self.name.chars().all(is_plain)
            || self.name.chars().all(|c| c == '.')
        {
            return Err(format!(
                "a token's name is up to {NAME_MAX} letters, digits, `-`, `_`, `.` and `@`"
            ));
        }
        if self.name == OPERATOR || self.name.starts_with("tok_") {
            return Err(format!(
                "the name `{OPERATOR}`, and names that begin with `tok_`, are reserved"
            ));
        }
        if self.attributes.keys().any(|key| ["", "id", "name", "attributes"].contains(&&**key)) {
            return Err("an attribute needs a name other than `id`, `name` and `attributes`".into());
        }
        self.allow.iter().try_for_each(model::check_entry)?;
        if self.expires_at.is_some_and(|expiry| expiry <= Timestamp::now()) {
            return Err("the token would already have expired".into());
        }
        Ok(())
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct TokenInfo {
    pub id: String,
    pub name: String,
    #[serde(flatten)]
    pub purpose: Purpose,
    /// The token that it ends with.
    pub parent: Option<String>,
    /// The name of whoever made it, unless that was its holder.
    pub maker: Option<String>,
    /// The name of the person who answers for it.
    pub keeper: Option<String>,
    /// Whether it can use a write tool.
    pub can_write: bool,
    pub roles: Vec<String>,
    pub grants: Acl,
    pub attributes: BTreeMap<String, String>,
    pub created_at: Timestamp,
    pub expires_at: Option<Timestamp>,
}

impl TokenInfo {
    fn of(Identity { member, token, principal }: &Identity, snapshot: &Snapshot) -> Self {
        let Member { name, roles, grants, attributes, rank, .. } = Member::clone(member);
        let by_rank = (rank != Rank::Member).then(|| crate::access::OWNER_ROLE.into());
        let roles = roles.into_iter().chain(by_rank).collect();
        let (created_at, expires_at) = (token.created_at, token.expires_at);
        let can_write = principal.authority.concerns(Permission::WriteTools.entry());
        let (id, purpose, parent) = (token.id.clone(), token.purpose.clone(), token.parent.clone());
        let keeper = token.keeper.as_ref().and_then(|keeper| snapshot.member(keeper));
        Self {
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
            expires_at,
        }
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Issued {
    /// Shown this once. Only its digest is stored.
    pub token: String,
    #[serde(flatten)]
    pub info: TokenInfo,
    pub reach: Reach,
}

/// A service account that ends with a person, unless somebody takes it over.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct KeptAccount {
    /// Of its token.
    pub id: String,
    pub name: String,
    pub workspace_id: String,
    /// A client of the person's own, which nobody can take over.
    pub personal: bool,
}

impl From<TokenRow> for KeptAccount {
    fn from(TokenRow { id, name, workspace, purpose, .. }: TokenRow) -> Self {
        Self { id, name, workspace_id: workspace, personal: purpose.is_personal() }
    }
}

impl Identity {
    /// Whether what it makes outlasts this token. A program's ends with the program's own.
    fn can_found(&self) -> bool {
        let is_someone = is_person(&self.member.id) || self.member.name == OPERATOR;
        is_someone
            && self.member.rank != Rank::Member
            && self.authority.allows(Permission::Everything.entry())
    }

    /// Whether it is that principal's own token, or that of their client.
    fn is_of(&self, principal: &str) -> bool {
        let token = &self.token;
        token.principal == principal
            || token.purpose.is_personal() && token.keeper.as_deref() == Some(principal)
    }

    /// Of what it founds or takes over. The operator never leaves.
    fn as_keeper(&self) -> Option<&str> {
        Some(&*self.member.id).filter(|id| is_person(id))
    }
}

impl Session {
    pub async fn create_token(&self, new: NewToken) -> Result<Issued, Error> {
        self.require(Permission::CreateTokens)?;
        new.check().map_err(Error::Invalid)?;
        let (mut amendment, session) = self.amend().await?;
        session.require(Permission::CreateTokens)?;
        let (maker, roles) = (&session.identity, &session.snapshot.catalog.roles);
        roles.require_known(&new.roles)?;
        let member = Member {
            id: store::new_id("svc"),
            rank: Rank::Member,
            grants: new.grants(&session),
            name: new.name,
            attributes: new.attributes,
            roles: new.roles,
        };

        if self.workspace.node.store.account(&member.name.to_lowercase()).await?.is_some() {
            return Err(Error::Conflict(format!("`{}` is a person", member.name)));
        }
        if amendment.is_name_in_use(&member.name, Timestamp::now()).await? {
            let name = &member.name;
            return Err(Error::Conflict(format!(
                "`{name}` already has a token; `counterfoil token revoke {name}` frees the name"
            )));
        }

        // A token that names no role keeps to its grants, whatever rank its holder is given later.
        let acl = if member.roles.is_empty() { member.grants.clone() } else { Acl::everything() };
        let keeper = maker.as_keeper().filter(|_| maker.can_found());
        let purpose =
            Purpose::Service { searches: new.search, personal: new.personal && keeper.is_some() };
        let (secret, mut token) = mint(self.workspace.id(), &member.id, acl, purpose);
        token.maker = Some(Maker { id: maker.member.id.clone(), name: maker.member.name.clone() });
        token.keeper = keeper.map(Into::into);
        token.expires_at = new.expires_at;
        if !maker.can_found() {
            token.parent = Some(maker.token.id.clone());
            token.keeper = maker.token.keeper.clone();
            token.expires_at = new.expires_at.into_iter().chain(maker.token.expires_at).min();
        }
        amendment.add_member(&member).await?;
        amendment.add_token(&token).await?;
        let Member { name, roles, grants, attributes, .. } = &member;
        let detail = json!({
            "id": token.id,
            "roles": roles,
            "grants": grants,
            "attributes": attributes,
            "expiresAt": token.expires_at,
        });
        let snapshot = amendment.commit([Change::new("token.created", name, detail)]).await?;
        let identity = snapshot.access.identify(token.digest)?;
        Ok(Issued {
            token: secret,
            info: TokenInfo::of(identity, &snapshot),
            reach: Reach::of(&identity.authority, &snapshot.catalog),
        })
    }

    pub fn tokens(&self) -> Result<Vec<TokenInfo>, Error> {
        self.require(Permission::CreateTokens)?;
        Ok(self.listed_tokens().map(|one| TokenInfo::of(one, &self.snapshot)).collect())
    }

    /// The caller's own: their clients, browsers and terminals.
    pub fn own_tokens(&self) -> Vec<TokenInfo> {
        let own = self.listed_tokens().filter(|one| one.is_of(&self.identity.member.id));
        own.map(|one| TokenInfo::of(one, &self.snapshot)).collect()
    }

    /// A client's consent stands for its access tokens.
    fn listed_tokens(&self) -> impl Iterator<Item = &Identity> {
        self.snapshot
            .access
            .live()
            .map(|one| &**one)
            .filter(|one| one.token.purpose != Purpose::Access)
    }

    /// Any token may end itself, and a person any of their own.
    fn require_to_revoke(&self, id: &str) -> Result<(), Error> {
        let own = &self.identity.token;
        let is_own = own.id == id
            || own.purpose.is_in_person() && self.own_tokens().iter().any(|one| one.id == id);
        if is_own { Ok(()) } else { self.require(Permission::CreateTokens) }
    }

    pub async fn revoke_own_token(&self) -> Result<Vec<String>, Error> {
        let (mut amendment, session) = self.amend().await?;
        let id = &session.identity.token.id;
        let revoked = amendment.revoke_token(id).await?;
        amendment.commit([Change::new("token.revoked", id, json!({ "ids": revoked }))]).await?;
        Ok(revoked)
    }

    /// The live tokens with this id, or of a holder with this name.
    pub(super) fn holders(&self, name: &str) -> Result<Vec<&Identity>, Error> {
        let live = || self.snapshot.access.live().map(|identity| &**identity);
        let found =
            Vec::from_iter(live().filter(|held| held.caller.name == name || held.token.id == name));
        if found.is_empty() {
            return Err(Error::NotFound(no_such(
                "token",
                name,
                live().map(|held| &*held.caller.name),
            )));
        }
        Ok(found)
    }

    /// Gives the ids of the tokens revoked, among them those made from the named one.
    pub async fn revoke_token(&self, name: &str) -> Result<Vec<String>, Error> {
        self.require_to_revoke(name)?;
        let (mut amendment, session) = self.amend().await?;
        session.require_to_revoke(name)?;
        let (own, snapshot) = (&session.identity, &session.snapshot);
        let person =
            snapshot.holders.members.iter().find(|one| one.name == name && is_person(&one.id));
        let holders = match person {
            Some(person) => snapshot
                .access
                .live()
                .map(|one| &**one)
                .filter(|one| one.is_of(&person.id))
                .collect(),
            None => Vec::new(),
        };
        let holders = if holders.is_empty() { session.holders(name)? } else { holders };
        let mut revoked = Vec::new();
        for holder in holders {
            let is_own = holder.token.id == own.token.id
                || own.token.purpose.is_in_person() && holder.is_of(&own.member.id);
            let held = snapshot.catalog.roles.held_by(&holder.member);
            if let Some(entry) = own.authority.lacks(held.entries()).filter(|_| !is_own) {
                return Err(Error::Forbidden(format!(
                    "only a holder of `{entry}` can revoke this token"
                )));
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

    /// Makes the caller answer for a service account, which then outlasts whoever made it.
    pub async fn adopt_token(&self, name: &str) -> Result<TokenInfo, Error> {
        self.require(Permission::CreateTokens)?;
        let (mut amendment, session) = self.amend().await?;
        let holders = session.holders(name)?;
        let account =
            holders.iter().find(|one| one.token.purpose.is_service() && one.token.maker.is_some());
        let account = account.ok_or_else(|| {
            Error::Invalid(format!("`{name}` is no service account that somebody has made"))
        })?;
        let Token { id, digest, purpose, .. } = &*account.token;
        let receipt = session.take_over(&mut amendment, id, &account.member.name, purpose).await?;
        let snapshot = amendment.commit([receipt]).await?;
        Ok(TokenInfo::of(snapshot.access.identify(*digest)?, &snapshot))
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
            let named =
                Vec::from_iter(accounts.iter().filter(|one| one.name == *name || one.id == *name));
            if named.is_empty() {
                let known = accounts.iter().map(|one| &*one.name);
                return Err(Error::NotFound(format!(
                    "among theirs {}",
                    no_such("service account", name, known)
                )));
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
        id: &str,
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

impl Gateway {
    /// A token of the owner `operator`: `earlier` if that still works, or else a new one.
    pub async fn operator_token(&self, earlier: Option<String>) -> Result<String, Error> {
        let mut amendment = self.default.amend("gateway").await?;
        let snapshot = amendment.before.clone();
        if let Some(token) =
            earlier.filter(|token| snapshot.access.identify(Digest::of(token)).is_ok())
        {
            return Ok(token);
        }
        let id = match snapshot.holders.members.iter().find(|member| member.name == OPERATOR) {
            Some(operator) => operator.id.clone(),
            None => {
                let (id, name) = (store::new_id("svc"), OPERATOR.into());
                let (attributes, roles, grants) = Default::default();
                let operator = Member { id, name, attributes, rank: Rank::Owner, roles, grants };
                amendment.add_member(&operator).await?;
                operator.id
            }
        };
        let (secret, token) = mint(
            self.default.id(),
            &id,
            Acl::everything(),
            Purpose::Service { searches: false, personal: false },
        );
        amendment.add_token(&token).await?;
        amendment
            .commit([Change::new("token.created", OPERATOR, json!({ "id": token.id }))])
            .await?;
        Ok(secret)
    }
}
