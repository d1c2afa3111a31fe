//! Service accounts and their tokens.

use std::collections::BTreeMap;

use authority::{Acl, Entry};
use jiff::Timestamp;
use receipts::{Change, Digest};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;
use store::{Member, Purpose, Rank};

use super::Reach;
use crate::access::{BESIDE_TOOLS, Identity, OPERATOR, mint, system};
use crate::error::no_such;
use crate::{Error, Gateway, Session};

const PERMISSION: &str = "tokens:create";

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
        let entries: &[&str] = match self {
            Self::Read => &["connect:inspect"],
            Self::Credential => &["mcp/tools/connection:call", "credentials:export"],
            Self::Write => &["mcp/tools/connection:write", "connect:manage"],
        };
        entries.iter().copied().map(Entry::of)
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct NewToken {
    pub name: String,
    pub roles: Vec<String>,
    #[schemars(with = "Vec<String>")]
    pub allow: Vec<Entry>,
    pub scopes: Vec<Scope>,
    pub attributes: BTreeMap<String, String>,
    pub write: bool,
    /// Whether it is listed the tools that search, in place of all.
    pub search: bool,
    #[schemars(with = "Option<String>")]
    pub expires_at: Option<Timestamp>,
}

impl NewToken {
    fn grants(&self, maker: &Session) -> Acl {
        let names_none = self.roles.is_empty() && self.allow.is_empty() && self.scopes.is_empty();
        let implied = [(names_none, "mcp/tools:call"), (self.write, "mcp/tools:write")];
        let implied =
            implied.into_iter().filter(|(holds, _)| *holds).map(|(_, entry)| Entry::of(entry));
        let scoped = self.scopes.iter().flat_map(|scope| scope.entries());
        let beside = BESIDE_TOOLS.into_iter().filter(|entry| names_none && maker.may(entry));
        implied
            .chain(beside.map(Entry::of))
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
    /// Whether it can use a write tool.
    pub can_write: bool,
    pub roles: Vec<String>,
    pub grants: Acl,
    pub attributes: BTreeMap<String, String>,
    pub created_at: Timestamp,
    pub expires_at: Option<Timestamp>,
}

impl From<&Identity> for TokenInfo {
    fn from(Identity { member, token, principal }: &Identity) -> Self {
        let Member { name, roles, grants, attributes, rank, .. } = Member::clone(member);
        let by_rank = (rank != Rank::Member).then(|| crate::access::OWNER_ROLE.into());
        let roles = roles.into_iter().chain(by_rank).collect();
        let (created_at, expires_at) = (token.created_at, token.expires_at);
        let can_write = principal.authority.concerns(&Entry::of("mcp/tools:write"));
        let (id, purpose, parent) = (token.id.clone(), token.purpose.clone(), token.parent.clone());
        Self {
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

impl Session {
    pub async fn create_token(&self, new: NewToken) -> Result<Issued, Error> {
        self.require(PERMISSION)?;
        new.check().map_err(Error::Invalid)?;
        let (mut transaction, session) = self.edit().await?;
        session.require(PERMISSION)?;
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
        session.require_to_hold(roles.held_by(&member).entries())?;
        // Attributes open rows, so they too are handed out only by one who has them.
        let is_owner = maker.authority.allows(&Entry::of("*:*"));
        if !is_owner
            && member
                .attributes
                .iter()
                .any(|(key, value)| maker.member.attributes.get(key) != Some(value))
        {
            return Err(Error::Forbidden(
                "only an owner can give an attribute that it lacks".into(),
            ));
        }
        if self.workspace.node.store.account(&member.name.to_lowercase()).await?.is_some() {
            return Err(Error::Conflict(format!("`{}` is a person", member.name)));
        }
        if transaction.is_name_in_use(&member.name, Timestamp::now()).await? {
            let name = &member.name;
            return Err(Error::Conflict(format!(
                "`{name}` already has a token; `counterfoil token revoke {name}` frees the name"
            )));
        }

        // A token that names no role keeps to its grants, whatever rank its holder is given later.
        let acl = if member.roles.is_empty() { member.grants.clone() } else { Acl::everything() };
        let (secret, mut token) =
            mint(self.workspace.id(), &member.id, acl, Purpose::Service { searches: new.search });
        token.expires_at = new.expires_at;
        // An owner or admin founds an account that stands alone. Others' come from their own token.
        if maker.member.rank == Rank::Member || !is_owner {
            token.parent = Some(maker.token.id.clone());
            token.expires_at = new.expires_at.into_iter().chain(maker.token.expires_at).min();
        }
        transaction.add_member(&member).await?;
        transaction.add_token(&token).await?;
        let Member { name, roles, grants, attributes, .. } = &member;
        let detail = json!({
            "id": token.id,
            "roles": roles,
            "grants": grants,
            "attributes": attributes,
            "expiresAt": token.expires_at,
        });
        transaction.record(&session.actor(), Change::new("token.created", name, detail)).await?;

        let snapshot = self.workspace.commit(transaction).await?;
        let identity = snapshot.access.identify(token.digest)?;
        Ok(Issued {
            token: secret,
            info: (&**identity).into(),
            reach: Reach::of(&identity.authority, &snapshot.catalog),
        })
    }

    pub fn tokens(&self) -> Result<Vec<TokenInfo>, Error> {
        self.require(PERMISSION)?;
        Ok(self.listed_tokens().map(Into::into).collect())
    }

    /// The caller's own: their clients, browsers and terminals.
    pub fn own_tokens(&self) -> Vec<TokenInfo> {
        let own = self.listed_tokens().filter(|one| one.member.id == self.identity.member.id);
        own.map(Into::into).collect()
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
        if is_own { Ok(()) } else { self.require(PERMISSION) }
    }

    pub async fn revoke_own_token(&self) -> Result<Vec<String>, Error> {
        self.revoke_token(&self.identity.token.id).await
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
        let (mut transaction, session) = self.edit().await?;
        session.require_to_revoke(name)?;
        let mut revoked = Vec::new();
        for holder in session.holders(name)? {
            let held = session.snapshot.catalog.roles.held_by(&holder.member);
            let is_self = holder.token.id == session.identity.token.id;
            if let Some(entry) =
                session.identity.authority.lacks(held.entries()).filter(|_| !is_self)
            {
                return Err(Error::Forbidden(format!(
                    "only a holder of `{entry}` can revoke this token"
                )));
            }
            revoked.extend(transaction.revoke_token(&holder.token.id, Timestamp::now()).await?);
        }
        transaction
            .record(&session.actor(), Change::new("token.revoked", name, json!({ "ids": revoked })))
            .await?;
        self.workspace.commit(transaction).await?;
        Ok(revoked)
    }
}

impl Gateway {
    /// A token of the owner `operator`: `earlier` if that still works, or else a new one.
    pub async fn operator_token(&self, earlier: Option<String>) -> Result<String, Error> {
        let (mut transaction, snapshot) = self.default.edit().await?;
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
                transaction.add_member(&operator).await?;
                operator.id
            }
        };
        let (secret, token) =
            mint(self.default.id(), &id, Acl::everything(), Purpose::Service { searches: false });
        transaction.add_token(&token).await?;
        let actor = system("gateway");
        transaction
            .record(&actor, Change::new("token.created", OPERATOR, json!({ "id": token.id })))
            .await?;
        self.default.commit(transaction).await?;
        Ok(secret)
    }
}
