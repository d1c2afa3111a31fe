//! All that decides how a server or an API is reached. While it stays the same, so does a session.

use std::borrow::Cow;
use std::collections::BTreeSet;

use connectors::Manifest;
use mcp::Era;
use model::{Resource, ResourceId, Validity};
use vault::Vault;

use crate::{Backend, ConnectionSpec, Destination, Exposure, OAuth};

#[derive(PartialEq)]
pub struct UpstreamSpec {
    /// Of its connection.
    pub key: String,
    /// Of what holds its credential: the connection, or a member's link.
    pub id: ResourceId,
    pub destination: Destination,
    pub manifest: Option<Cow<'static, Manifest>>,
    pub era: Option<Era>,
    pub expose: BTreeSet<Exposure>,
    /// Those in `destination`.
    pub secrets: Vec<String>,
    pub is_from_file: bool,
    /// Where its member links it again, if it is one member's own account.
    pub linked_at: Option<String>,
    /// Whether it is known to have no credential that works.
    pub is_dead: bool,
    /// A new one may come with new tokens.
    validity: Option<Validity>,
}

impl UpstreamSpec {
    /// `holder` is the connection itself, or a member's link to it.
    pub fn new(
        connection: &Resource,
        spec: &ConnectionSpec,
        holder: &Resource,
        linked_at: Option<String>,
        vault: &Vault,
    ) -> Result<Self, model::Error> {
        let destination: Destination = holder.secret(vault)?;
        // A personal connection's own credential is for listing tools, which only a server needs.
        let needs_own = spec.personal.is_none() || matches!(destination.backend, Backend::Mcp(_));
        let awaits_sign_in =
            needs_own && destination.oauth.as_ref().is_some_and(OAuth::needs_a_person);
        Ok(Self {
            key: connection.id.clone(),
            id: holder.uid.clone(),
            secrets: destination.secrets(),
            destination,
            manifest: spec.connector(),
            era: spec.era,
            expose: spec.expose.clone(),
            is_from_file: connection.from_file,
            linked_at,
            is_dead: holder.validity.map_or(awaits_sign_in, |validity| !validity.is_valid),
            validity: holder.validity,
        })
    }

    pub fn label(&self) -> &str {
        self.manifest.as_ref().map_or(&self.key, |manifest| &manifest.label)
    }

    pub fn reconnect_advice(&self) -> String {
        let mending = match &self.linked_at {
            Some(page) => format!("Link it again at {page}"),
            None => format!("Run `counterfoil connect {}`", self.key),
        };
        format!("Your {} connection is no longer valid. {mending}, then retry", self.label())
    }
}
