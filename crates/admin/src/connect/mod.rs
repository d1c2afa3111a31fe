//! Connections that are made through the API, and the credentials of all.

mod calls;
mod connections;
mod credentials;
mod linking;
mod nango;
mod offers;
mod personal;
mod showing;
mod trying;

pub use linking::{CredentialHolder, LinkForm, Next};
