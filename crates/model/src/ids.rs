//! The ids of what the gateway makes. Each kind is a type, so none is taken for another.

use derive_more::{Deref, Display, From, FromStr};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub const DEFAULT_ORGANIZATION: &str = "org_default";
/// `ws_` and the MD5 of its organization's id.
pub const DEFAULT_WORKSPACE: &str = "ws_2b99350e0db97ad0cbcb55c20ee8bafa";

/// Such as `tok_3f2a…`: unique, and no secret.
pub fn new_id(prefix: &str) -> String {
    format!("{prefix}_{}", hex::encode(rand::random::<[u8; 10]>()))
}

macro_rules! ids {
    ($($(#[$doc:meta])* $name:ident,)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[derive(Deref, Display, From, FromStr, Serialize, Deserialize, JsonSchema)]
        #[deref(forward)]
        #[from(String, &str)]
        #[serde(transparent)]
        pub struct $name(String);
    )*};
}

ids! {
    WorkspaceId,
    /// Of a person or a service account. The default is nobody's.
    PrincipalId,
    TokenId,
    /// Unlike a resource's name, it never passes to another.
    ResourceId,
    ApprovalId,
    JobId,
}

impl WorkspaceId {
    /// Of the workspace that the file describes, whose members are the organization's.
    pub fn home() -> Self {
        DEFAULT_WORKSPACE.into()
    }

    pub fn is_default(&self) -> bool {
        self.0 == DEFAULT_WORKSPACE
    }

    /// Where its pages are, from the gateway's root.
    pub fn console_path(&self) -> String {
        format!("console/{}/", if self.is_default() { "default" } else { self })
    }
}

impl PrincipalId {
    pub fn for_person() -> Self {
        Self(new_id("usr"))
    }

    /// The same for all who are alike in this.
    pub fn for_workload(likeness: receipts::Digest) -> Self {
        Self(format!("wkl_{}", likeness.short(32)))
    }

    pub fn for_service() -> Self {
        Self(new_id("svc"))
    }

    /// People's ids follow this one, with no others between them.
    pub(crate) fn before_people() -> Self {
        Self("usr_".into())
    }

    pub fn is_person(&self) -> bool {
        self.0.starts_with("usr_")
    }
}
