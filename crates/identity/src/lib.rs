//! People: their accounts, their browsers' sessions, and the OAuth server that lets their MCP
//! clients in. And workloads, which show what another issuer has signed.
//!
//! Knows nothing of tools.

mod accounts;
mod clients;
mod company;
mod consent;
mod devices;
mod exchange;
mod invitations;
mod issuers;
mod resets;
mod second_factor;
mod sessions;
mod workloads;

use std::sync::Arc;

pub use accounts::{Proof, normal_email};
pub use clients::{ClientMetadata, OAuthClient};
pub use company::{Callback, Oidc};
pub use consent::{Authorization, AuthorizeRequest, Choice};
pub use devices::{Device, Poll};
pub use exchange::{TOKEN_EXCHANGE, TokenRequest, Tokens};
pub use invitations::{draft_invitation, invitation_path};
use model::Error;
pub use resets::reset_path;
use runtime::{Gateway, Node, Workspace};
pub use second_factor::Enrolment;
pub use sessions::{Person, end_session, pass_path};
pub use workloads::is_jwt;

pub struct People {
    pub sign_in: SignIn,
    gateway: Arc<Gateway>,
    node: Arc<Node>,
    /// Its members are the organization's.
    home: Arc<Workspace>,
    issuers: issuers::Issuers,
    /// Each person is asked about under one of these.
    turns_at_provider: [tokio::sync::Mutex<()>; 32],
}

impl People {
    pub fn new(gateway: Arc<Gateway>, sign_in: SignIn) -> Arc<Self> {
        let (node, home) = (gateway.node.clone(), gateway.default.clone());
        let (issuers, turns_at_provider) = Default::default();
        Arc::new(Self { sign_in, gateway, node, home, issuers, turns_at_provider })
    }
}

#[derive(Clone, PartialEq)]
pub struct SignIn {
    /// Whether there are accounts with a password.
    pub local: bool,
    pub oidc: Option<Oidc>,
    /// Whether a client may be known by the URL of its metadata, which the gateway must then reach.
    pub client_documents: bool,
}

impl SignIn {
    pub fn require_local(&self) -> Result<(), Error> {
        let off = || Error::Forbidden("local accounts are turned off (sign_in.local)".into());
        self.local.then_some(()).ok_or_else(off)
    }
}

#[derive(Debug, thiserror::Error)]
pub enum OAuthError {
    /// With the code that the RFCs give it.
    #[error("{1}")]
    Refused(&'static str, String),
    #[error(transparent)]
    Failed(#[from] Error),
}

impl From<store::Error> for OAuthError {
    fn from(error: store::Error) -> Self {
        Self::Failed(error.into())
    }
}

fn refused(code: &'static str, why: &str) -> OAuthError {
    OAuthError::Refused(code, why.into())
}
