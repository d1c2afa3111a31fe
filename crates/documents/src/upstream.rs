//! All that decides how a server or an API is reached. While it stays the same, so does a session.

use std::borrow::Cow;
use std::collections::BTreeSet;

use connectors::Manifest;
use mcp::Era;
use model::{Resource, ResourceId, Validity};
use vault::Vault;

use crate::destination::OWN_KEY;
use crate::{Backend, ConnectionSpec, Destination, Exposure, OAuth};

#[derive(PartialEq)]
pub struct UpstreamSpec {
    /// Of its connection.
    pub key: String,
    /// Of what holds its credential: the connection, or a member's link.
    pub id: ResourceId,
    pub destination: Destination,
    pub manifest: Option<Cow<'static, Manifest>>,
    pub site: Option<String>,
    pub era: Option<Era>,
    pub expose: BTreeSet<Exposure>,
    pub is_shared: bool,
    /// For one member's process of a command: a variable, and the key that they have put in it.
    pub own_key: Option<(String, String)>,
    /// Those in `destination`, and that key.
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
        let mut destination: Destination = holder.secret(vault)?;
        let mut secrets = destination.secrets();
        // Such a link holds only the key, so that it goes with the command as the file now has it.
        let mut own_key = None;
        if let (Backend::Bundle(held), Some(_)) = (&destination.backend, &linked_at) {
            let key = held[OWN_KEY].as_str().map(String::from);
            destination = connection.secret(vault)?;
            own_key =
                destination.command().and_then(|command| command.key_variable.clone()).zip(key);
            secrets.extend(destination.secrets());
        }
        // A personal connection's own credential is for listing tools, which only a server needs.
        let needs_own = spec.personal.is_none() || matches!(destination.backend, Backend::Mcp(_));
        let awaits_sign_in =
            needs_own && destination.oauth.as_ref().is_some_and(OAuth::needs_a_person);
        Ok(Self {
            key: connection.id.clone(),
            id: holder.uid.clone(),
            secrets,
            destination,
            is_shared: spec.shared,
            own_key,
            manifest: spec.connector(),
            site: spec.site.clone(),
            era: spec.era,
            expose: spec.expose.clone(),
            is_from_file: connection.from_file,
            linked_at,
            is_dead: holder.validity.as_ref().map_or(awaits_sign_in, |validity| !validity.is_valid),
            validity: holder.validity.clone(),
        })
    }

    /// When and how its credential was found dead.
    pub fn death(&self) -> Option<String> {
        let Validity { at, cause, .. } = self.validity.as_ref().filter(|one| !one.is_valid)?;
        Some(format!("{} at {at:.0}", cause.as_deref().unwrap_or("it was refused")))
    }

    pub fn label(&self) -> &str {
        self.manifest.as_ref().map_or(&self.key, |manifest| &manifest.label)
    }

    /// How it gets a new credential.
    pub fn mending(&self) -> String {
        match &self.linked_at {
            Some(page) => format!("Link it again at {page}"),
            None => format!("Run `counterfoil connect {}`", self.key),
        }
    }

    pub fn reconnect_advice(&self) -> String {
        format!(
            "Your {} connection is no longer valid. {}, then retry",
            self.label(),
            self.mending()
        )
    }
}
