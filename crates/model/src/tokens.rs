//! Tokens: what each descends from, and what its secret is looked up by.

use authority::Acl;
use base64::prelude::*;
use clock::Moment;
use jiff::Timestamp;
use receipts::Digest;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{DEFAULT_WORKSPACE, PrincipalId, TokenId, WorkspaceId, new_id};

/// What a token was made for.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "purpose", rename_all = "snake_case")]
pub enum Purpose {
    Service {
        /// Whether it is listed the tools that search, in place of all.
        searches: bool,
        /// Whether it is its keeper's own client, which nobody else can take over.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        personal: bool,
        /// Whether it is one of its maker's clients, which all use the maker's instances.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        installed: bool,
    },
    /// Stands for a person's leave to an MCP client. Nobody is told its secret.
    Consent {
        client: String,
    },
    /// Stands for one subject of a workload, likewise.
    Workload {
        subject: String,
    },
    /// Made from a consent or a workload's token, for a short while.
    Access,
    Browser,
    Terminal,
}

impl Purpose {
    pub fn is_service(&self) -> bool {
        matches!(self, Self::Service { .. })
    }

    pub fn subject(&self) -> Option<&String> {
        if let Self::Workload { subject } = self { Some(subject) } else { None }
    }

    pub fn is_personal(&self) -> bool {
        matches!(self, Self::Service { personal: true, .. })
    }

    /// Whether it is a person's client or terminal, which can read their files without us.
    pub fn is_a_persons(&self) -> bool {
        match *self {
            Self::Service { personal, installed, .. } => personal || installed,
            Self::Workload { .. } => false,
            Self::Consent { .. } | Self::Access | Self::Browser | Self::Terminal => true,
        }
    }

    /// Whether a person is behind each request, and not a program that they have let in.
    pub fn is_in_person(&self) -> bool {
        matches!(self, Self::Browser | Self::Terminal)
    }
}

#[derive(Clone, Debug)]
pub struct Token {
    pub id: TokenId,
    /// The revision of its workspace that brought it, once it is stored.
    pub issued: i64,
    pub principal: PrincipalId,
    /// It is revoked with this one. Read from the store, it is set only within one workspace.
    pub parent: Option<TokenId>,
    /// Unless its holder made it.
    pub maker: Option<Maker>,
    /// The id of the person who answers for it, or for the token that it descends from. It can do
    /// no more than they can, and ends when they leave.
    pub keeper: Option<PrincipalId>,
    pub digest: Digest,
    pub acl: Acl,
    pub purpose: Purpose,
    pub created_at: Timestamp,
    pub expires_at: Option<Moment>,
    /// The time that its maker named, by a clock that may have been better than ours. It ends by
    /// whichever comes first.
    pub stated_expiry: Option<Timestamp>,
}

#[derive(Clone, Debug)]
pub struct Maker {
    pub id: PrincipalId,
    pub name: String,
}

impl Token {
    /// A new token's secret, and its row.
    pub fn mint(
        workspace: &WorkspaceId,
        principal: &PrincipalId,
        acl: Acl,
        purpose: Purpose,
    ) -> (String, Self) {
        let secret = secret_in("cf", workspace);
        let token = Self {
            id: new_id("tok").into(),
            issued: 0,
            principal: principal.clone(),
            parent: None,
            maker: None,
            keeper: None,
            digest: Digest::of(&secret),
            acl,
            purpose,
            created_at: Timestamp::now(),
            expires_at: None,
            stated_expiry: None,
        };
        (secret, token)
    }

    pub fn is_live(&self) -> bool {
        !self.expires_at.is_some_and(Moment::has_passed)
            && self.stated_expiry.is_none_or(|time| Timestamp::now() < time)
    }

    /// By the machine's clock.
    pub fn expiry(&self) -> Option<Timestamp> {
        self.expires_at.map(Moment::on_the_wall).into_iter().chain(self.stated_expiry).min()
    }

    pub fn end_no_later_than(&mut self, other: &Self) {
        self.expires_at = self.expires_at.into_iter().chain(other.expires_at).min();
        self.stated_expiry = self.stated_expiry.into_iter().chain(other.stated_expiry).min();
    }
}

/// 256 random bits, which need no slow hash.
pub fn random_secret() -> String {
    BASE64_URL_SAFE_NO_PAD.encode(rand::random::<[u8; 32]>())
}

/// A token names its workspace, so that it is found without asking any other.
pub fn workspace_of(token: &str) -> WorkspaceId {
    let named = token.strip_prefix("cf").and_then(|rest| rest.split_once('.'));
    named.map_or(DEFAULT_WORKSPACE, |(_, workspace)| workspace).into()
}

pub fn secret_in(prefix: &str, workspace: &WorkspaceId) -> String {
    match workspace.is_default() {
        true => format!("{prefix}_{}", random_secret()),
        false => format!("{prefix}_{}.{workspace}", random_secret()),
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
pub fn browser_digest(workspace: &WorkspaceId, session: &str) -> Digest {
    Digest::of(format!("browser\n{workspace}\n{session}"))
}
