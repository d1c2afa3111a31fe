//! Receipt Connect: workspaces, connections and their credentials.
//!
//! A session becomes a [`Clearance`] by passing a scope and a check. Each operation is a method of
//! the clearance that it needs, so none can be reached without that.

mod calls;
mod connections;
mod credentials;
mod linking;
mod nango;
mod offers;
mod personal;
mod workspaces;

use std::sync::Arc;

use model::Permission;
use store::Rank;

pub use calls::{CallRequest, Selector};
pub use connections::{Actions, Selection};
pub use credentials::{AwsImport, ExportRequest, GithubImport};
pub use linking::{Answers, Callback, Form, Holder, Next};
pub use offers::SessionRequest;
pub use personal::PersonalAccount;
pub use workspaces::{Membership, Naming};

use crate::admin::Scope;
use crate::catalog::{Catalog, Connection};
use crate::{Error, Gateway, Session};

pub trait Clearance: Sized {
    const SCOPE: Scope;
    /// Whether the caller must be an owner or admin of the token's workspace.
    const NEEDS_RANK: bool;

    fn of(gateway: Arc<Gateway>, session: Session) -> Result<Self, Error>;
}

macro_rules! clearances {
    ($($(#[$doc:meta])* $name:ident: $scope:ident, $permission:ident, $needs_rank:literal;)*) => {$(
        $(#[$doc])*
        pub struct $name(Cleared);

        impl Clearance for $name {
            const SCOPE: Scope = Scope::$scope;
            const NEEDS_RANK: bool = $needs_rank;

            fn of(gateway: Arc<Gateway>, session: Session) -> Result<Self, Error> {
                let permission = Permission::$permission;
                let cleared = Cleared { gateway, session, permission, needs_rank: $needs_rank };
                cleared.holds_for(&cleared.session)?;
                Ok(Self(cleared))
            }
        }
    )*};
}

clearances! {
    Inspector: Read, Inspect, false;
    /// Each tool still needs its own permission.
    Executor: Credential, CallTools, false;
    /// Each credential still needs its own permission.
    Exporter: Credential, ExportCredentials, false;
    /// An operation on a workspace asks for its own rank there.
    Contributor: Write, Manage, false;
    Manager: Write, Manage, true;
}

#[derive(Clone)]
struct Cleared {
    gateway: Arc<Gateway>,
    session: Session,
    permission: Permission,
    needs_rank: bool,
}

impl Cleared {
    /// Asked again of the session as it stands when a change is made.
    fn holds_for(&self, session: &Session) -> Result<(), Error> {
        let identity = &session.identity;
        let entry = self.permission.entry();
        // A permission for some one tool or credential is enough to go on and ask for that.
        let is_general = matches!(self.permission, Permission::Inspect | Permission::Manage);
        let authority = &identity.authority;
        if !(authority.allows(entry) || !is_general && authority.concerns(entry)) {
            return Err(Error::OutOfScope);
        }
        let has_rank = !self.needs_rank || identity.member.rank != Rank::Member;
        has_rank.then_some(()).ok_or(Error::NotMember)
    }

    fn catalog(&self) -> &Catalog {
        &self.session.snapshot.catalog
    }
}

/// As a connection is named: trimmed, in lower case, and with `-` for spaces.
pub fn normal_name(name: Option<&str>) -> String {
    let name = Vec::from_iter(name.unwrap_or_default().split_whitespace()).join("-").to_lowercase();
    if name.is_empty() { "default".into() } else { name }
}

impl Catalog {
    fn named(&self, provider: &str, name: &str) -> Option<&Arc<Connection>> {
        self.connections.values().find(|one| one.is_of(provider) && one.name() == name)
    }

    /// By id, by key, or by `provider:name`.
    fn select(&self, selector: &str) -> Result<&Arc<Connection>, Error> {
        self.select_if(selector, |_| true)
    }

    /// One that is not visible gets the same answer as one that does not exist.
    fn select_if(
        &self,
        selector: &str,
        is_visible: impl Fn(&Connection) -> bool,
    ) -> Result<&Arc<Connection>, Error> {
        let (provider, name) = selector.split_once(':').unzip();
        let (provider, name) = (provider.unwrap_or(selector).trim(), normal_name(name));
        let by_id = || self.connections.values().find(|one| one.resource.uid == selector);
        let found = self.connections.get(selector).or_else(by_id).or(self.named(provider, &name));
        found.filter(|one| is_visible(one)).ok_or_else(|| no_connection(provider, &name))
    }
}

fn no_connection(provider: &str, name: &str) -> Error {
    let known = connectors::built_in().iter().find(|known| known.answers_to(provider));
    let label = known.map_or(provider, |known| &known.label);
    let named = if name == "default" { String::new() } else { format!(" named {name:.64}") };
    Error::NotFound(format!(
        "No active {label:.64} connection{named}. `counterfoil connect status` lists the \
         connections, and `counterfoil connect` adds one."
    ))
}
