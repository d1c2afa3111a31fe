//! A connection that is reached over HTTP: by a connector, an OpenAPI document or an MCP URL.

use client::yaml::Placed;
use connectors::github::Repository;
use connectors::{Auth, Manifest, Surface};
use documents::{Backend, ConnectionSpec, Destination, OAuth};
use mcp::tool::Definition;
use model::secrets::{holds_secret, looks_secret};
use outbound::Credential;
use url::Url;

use super::auth::Connector;
use super::connection::WrittenConnection;
use super::{Loader, Template};

/// A connection apart from its policy.
pub struct Described {
    pub spec: ConnectionSpec,
    pub destination: Destination,
    /// Its tools, if they are known without asking a server.
    pub offered: Option<Vec<Definition>>,
}

fn bare(surface: Surface, auth: Auth) -> Connector {
    let manifest = Manifest::bare("this API", surface, auth);
    Connector { manifest, is_built_in: true, registration: None }
}

impl Loader<'_> {
    fn origin(&mut self, template: &Template) -> anyhow::Result<Url> {
        let url = self.url(template)?;
        if !url.username().is_empty() || url.password().is_some() {
            let fault = "put the user and password in `auth: { basic: { username, password } }`";
            return Err(self.yaml.fault(template, fault));
        }
        Ok(url)
    }

    /// `url` is where it is if the file gives no `base_url`.
    fn reach(
        &mut self,
        key: &Placed<String>,
        written: &WrittenConnection,
        connector: &Connector,
        url: Option<Url>,
        mut spec: ConnectionSpec,
    ) -> anyhow::Result<Described> {
        let url = written.base_url.as_ref().map(|url| self.origin(url)).transpose()?.or(url);
        let base_url = url.as_ref().or(connector.manifest.base_url.as_ref());
        let (credential, oauth) = match &written.auth {
            Some(auth) => self.auth(auth, connector, base_url)?,
            None if written.mcp.is_some()
                || written.headers().next().is_some()
                || connector.manifest.auth == Auth::None =>
            {
                (None, None)
            }
            None => {
                let oauth =
                    OAuth::of(&connector.manifest.auth, connector.registration.clone(), base_url);
                let fault = "this needs a credential, such as `auth: { key: \"${API_KEY}\" }`, or \
                             else `auth: none`";
                if oauth.is_none() && !written.is_personal() {
                    return Err(self.yaml.fault(key, fault));
                }
                (None, oauth)
            }
        };
        if written.is_personal()
            && credential.is_some()
            && connector.manifest.surface != Surface::ProviderMcp
        {
            let fault = "each member brings their own credential, so leave this one out";
            return Err(self.yaml.fault(key, fault));
        }
        let mut backend = Backend::of(&connector.manifest, url, credential)
            .map_err(|fault| self.yaml.fault(key, format!("{fault}; give `base_url`")))?;
        if let Backend::Mcp(mcp::client::Target::Http { credentials, .. })
        | Backend::Api { credentials, .. } = &mut backend
        {
            for (name, value) in written.headers() {
                let header = self.credential(value, |value| {
                    let is_secret = looks_secret(name) || holds_secret(&value);
                    Credential::Header { name: name.clone(), value, is_secret }
                });
                credentials.insert(0, header?);
            }
        }
        let certificates = written.tls.as_ref().map(|tls| self.certificates(tls)).transpose()?;
        let destination =
            Destination { backend, oauth, certificates: certificates.unwrap_or_default() };
        spec.personal = written
            .is_personal()
            .then(|| destination.auth().unwrap_or(connector.manifest.auth.clone()));
        Ok(Described { spec, destination, offered: None })
    }

    pub(super) fn remote_server(
        &mut self,
        key: &Placed<String>,
        written: &WrittenConnection,
        url: &Template,
    ) -> anyhow::Result<Described> {
        let url = Some(self.origin(url)?);
        let server = bare(Surface::ProviderMcp, Auth::McpOauth);
        self.reach(key, written, &server, url, ConnectionSpec::default())
    }

    pub(super) fn by_connector(
        &mut self,
        key: &Placed<String>,
        written: &WrittenConnection,
        connector: &Connector,
    ) -> anyhow::Result<Described> {
        let mut spec = ConnectionSpec::of(&connector.manifest, connector.is_built_in);
        spec.name = (key.value == connector.manifest.id).then(|| "default".into());
        let repository = |name: &Placed<String>| match name.value.split('/').count() {
            _ if !connector.manifest.repository_policy => {
                Err(self.yaml.fault(name, "only GitHub's REST connectors take `repositories`"))
            }
            2 => Ok(Repository { id: None, full_name: name.value.clone() }),
            _ => Err(self.yaml.fault(name, "write a repository as `owner/name`")),
        };
        if let Some(names) = &written.repositories {
            spec.repositories = Some(names.iter().map(repository).collect::<Result<_, _>>()?);
        }
        self.reach(key, written, connector, None, spec)
    }

    pub(super) fn by_document(
        &mut self,
        key: &Placed<String>,
        written: &WrittenConnection,
        source: &Template,
    ) -> anyhow::Result<Described> {
        let mut spec =
            ConnectionSpec { provider: Some("openapi".into()), ..ConnectionSpec::default() };
        let named = self.fill(source)?;
        if named.contains("://") || named.contains(client::Inputs::UNSET) {
            // What is fetched can change, so it does not get to say where a credential goes.
            let mut described =
                self.reach(key, written, &bare(Surface::TypedProxy, Auth::None), None, spec)?;
            if let Backend::Api { document, .. } = &mut described.destination.backend {
                *document = Some(self.origin(source)?);
            }
            return Ok(described);
        }
        let path = self.path(source)?;
        let document = self.inputs.read_openapi(&path, self.yaml.folder());
        let document = document
            .map_err(|cause| self.yaml.fault(source, format!("cannot import this: {cause:#}")))?;
        let base_url = written.base_url.as_ref().map(|url| self.origin(url)).transpose()?;
        let import = document.import(base_url.as_ref());
        let server = import.server.and_then(|url| Url::parse(&url).ok());
        let server = server.filter(|url| connectors::check_base_url(url).is_ok());
        spec.skipped = import.skipped;
        let described =
            self.reach(key, written, &bare(Surface::TypedProxy, import.auth), server, spec)?;
        Ok(Described { offered: Some(import.definitions), ..described })
    }
}
