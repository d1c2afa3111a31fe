//! People: their accounts, their browsers' sessions, and the OAuth server that lets their MCP
//! clients in.

mod accounts;
mod clients;
mod company;
mod consent;
mod devices;
mod exchange;
mod invitations;
mod sessions;

pub use clients::{Client, ClientMetadata};
pub use company::Oidc;
pub use consent::{Authorization, AuthorizeRequest, Choice};
pub use devices::{Device, DeviceCodes, Login, Poll};
pub use exchange::{TokenRequest, Tokens};
pub use invitations::NewInvitation;
pub use sessions::Person;

use crate::Error;

#[derive(Clone, PartialEq)]
pub struct SignIn {
    /// Whether there are accounts with a password.
    pub local: bool,
    pub oidc: Option<Oidc>,
    /// Whether a client may be known by the URL of its metadata, which the gateway must then reach.
    pub client_documents: bool,
}

impl SignIn {
    fn require_local(&self) -> Result<(), Error> {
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
