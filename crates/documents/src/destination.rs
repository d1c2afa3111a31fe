//! Where a connection leads, and with what credential. All of this is stored sealed.

use connectors::nango::Reference;
use connectors::oauth::{Client, Registration};
use connectors::{Auth, Manifest, Surface};
use mcp::client::Target;
use model::secrets;
use outbound::{Certificates, Credential, Guard, Safeguards};
use sandbox::Command;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use url::Url;

/// Where a bundle has its one key.
pub(crate) const OWN_KEY: &str = "apiKey";

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Destination {
    pub backend: Backend,
    pub oauth: Option<OAuth>,
    #[serde(default, skip_serializing_if = "Certificates::is_empty")]
    pub certificates: Certificates,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Backend {
    Mcp(Target),
    Api {
        base_url: Url,
        credentials: Vec<Credential>,
        /// Where its OpenAPI document is fetched from.
        document: Option<Url>,
    },
    Nango(Reference),
    /// Nothing is called. This is handed to a command-line tool.
    Bundle(Value),
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum OAuth {
    Client(Box<Client>),
    /// The MCP server is asked. Unless a client is named, one is registered there.
    Discover(Option<Registration>),
}

/// A connector that the file adds, or gives an OAuth client. The client is stored sealed.
#[derive(Serialize, Deserialize)]
pub struct Connector {
    pub manifest: Option<Manifest>,
}

impl From<Backend> for Destination {
    fn from(backend: Backend) -> Self {
        Self { backend, oauth: None, certificates: Certificates::default() }
    }
}

impl OAuth {
    /// How a connector signs in, if it can with what is at hand.
    pub fn of(
        auth: &Auth,
        registration: Option<Registration>,
        base_url: Option<&Url>,
    ) -> Option<Self> {
        match auth {
            connectors::Auth::McpOauth => Some(Self::Discover(registration)),
            auth => {
                Client::of(auth, registration?, base_url).map(|client| Self::Client(client.into()))
            }
        }
    }

    pub fn needs_a_person(&self) -> bool {
        !matches!(self, Self::Client(client) if client.authorization_url.is_none())
    }
}

impl Backend {
    /// A connector's, at `base_url` if that is not its own.
    pub fn of(
        manifest: &Manifest,
        base_url: Option<Url>,
        credential: Option<Credential>,
    ) -> Result<Self, String> {
        if manifest.surface == Surface::CommandAuth {
            let bundle = credential.map(|one| bundle(manifest, &one));
            return Ok(Self::Bundle(bundle.unwrap_or_default()));
        }
        let base_url = base_url.or(manifest.base_url.clone()).ok_or_else(|| {
            format!("{} has no one address, so it needs a base URL", manifest.label)
        })?;
        let credentials = manifest.fixed_headers().chain(credential).collect();
        Ok(match manifest.surface {
            Surface::ProviderMcp => Self::Mcp(Target::Http { url: base_url, credentials }),
            _ if base_url.query().is_some() => return Err("a base URL has no query".into()),
            _ => Self::Api { base_url, credentials, document: None },
        })
    }

    pub fn url(&self) -> Option<&Url> {
        match self {
            Self::Mcp(Target::Http { url, .. }) | Self::Api { base_url: url, .. } => Some(url),
            _ => None,
        }
    }

    pub fn credentials(&self) -> &[Credential] {
        match self {
            Self::Mcp(Target::Http { credentials, .. }) | Self::Api { credentials, .. } => {
                credentials
            }
            _ => &[],
        }
    }
}

/// A credential as a command-line tool is given it.
pub fn bundle(manifest: &Manifest, credential: &Credential) -> Value {
    match credential {
        Credential::Basic { username, password } if manifest.auth == connectors::Auth::Aws => {
            json!({ "Version": 1, "AccessKeyId": username, "SecretAccessKey": password })
        }
        Credential::Basic { username, password } => {
            json!({ "type": "BASIC", "username": username, "password": password })
        }
        key => json!({ "type": "API_KEY", "apiKey": key.secrets().last() }),
    }
}

impl Destination {
    pub fn command(&self) -> Option<&Command> {
        if let Backend::Mcp(Target::Stdio(command)) = &self.backend { Some(command) } else { None }
    }

    /// Whether it is a server at a URL that is shown nothing.
    pub fn is_anonymous(&self) -> bool {
        matches!(self.backend, Backend::Mcp(Target::Http { .. }))
            && self.oauth.is_none()
            && self.secrets().is_empty()
    }

    pub fn client(&self) -> Option<&Client> {
        if let Some(OAuth::Client(client)) = &self.oauth { Some(client) } else { None }
    }

    /// The same place as one member reaches it: with their credential, and none of its own.
    pub fn personal(&self, credential: Option<Credential>) -> Self {
        let oauth = self.oauth.clone().filter(|one| credential.is_none() && one.needs_a_person());
        let plain = self.backend.credentials().iter().filter(|one| one.secrets().is_empty());
        let key = credential.as_ref().and_then(|one| one.secrets().pop());
        let credentials = plain.cloned().chain(credential).collect();
        let backend = match self.backend.clone() {
            Backend::Mcp(Target::Http { url, .. }) => {
                Backend::Mcp(Target::Http { url, credentials })
            }
            Backend::Api { base_url, .. } => Backend::Api { base_url, credentials, document: None },
            _ => Backend::Bundle(json!({ OWN_KEY: key })),
        };
        Self { backend, oauth, certificates: self.certificates.clone() }
    }

    /// How a key would be sent that took the place of its own. A scheme such as `Token ` is kept,
    /// and so is the name of a cookie.
    pub fn auth(&self) -> Option<Auth> {
        let own = self.backend.credentials().iter().rfind(|one| !one.secrets().is_empty())?;
        let key =
            |header, query, prefix: &str| Auth::ApiKey { header, query, prefix: prefix.into() };
        Some(match own.clone() {
            Credential::Basic { .. } => Auth::Basic,
            Credential::Bearer(_) => key(None, None, ""),
            Credential::Header { name, value, .. } if name.eq_ignore_ascii_case("cookie") => {
                key(Some(name), None, value.find('=').map_or("", |end| &value[..=end]))
            }
            Credential::Header { name, value, .. } => {
                let scheme = value.split_once(' ').map(|(scheme, _)| scheme);
                let scheme = scheme.filter(|word| word.chars().all(char::is_alphabetic));
                key(Some(name), None, &scheme.map(|word| format!("{word} ")).unwrap_or_default())
            }
            Credential::Query { name, .. } => key(None, Some(name), ""),
        })
    }

    fn urls(&self) -> impl Iterator<Item = &Url> {
        let document = match &self.backend {
            Backend::Api { document, .. } => document.as_ref(),
            _ => None,
        };
        let token_url = self.client().map(|client| &client.token_url);
        self.backend.url().into_iter().chain(document).chain(token_url)
    }

    /// Only the file can name a private host. One that a server names in its turn is guarded.
    pub fn safeguards(&self, url: &Url, is_from_file: bool, otherwise: &Guard) -> Safeguards {
        let is_named = is_from_file && self.urls().any(|named| named.host() == url.host());
        let mut certificates = self.certificates.clone();
        let is_its_own = self.backend.url().is_some_and(|own| own.origin() == url.origin());
        certificates.pinned.take_if(|_| !is_its_own);
        certificates.identity.take_if(|_| !is_named);
        let guard = if is_named { Guard::Open } else { otherwise.clone() };
        Safeguards { guard, certificates, tokens: None }
    }

    pub fn secrets(&self) -> Vec<String> {
        let mut found =
            Vec::from_iter(self.backend.credentials().iter().flat_map(Credential::secrets));
        found.extend(self.urls().flat_map(|url| secrets::within(url.as_str())));
        found.extend(self.client().and_then(|client| client.secret.clone()));
        match &self.backend {
            Backend::Mcp(Target::Stdio(command)) => {
                let variables = command.env.iter();
                let options =
                    command.args.array_windows().filter(|[name, _]| name.starts_with('-'));
                let named = variables.chain(options.map(|[name, value]| (name, value)));
                let named = named.filter(|(name, _)| secrets::looks_secret(name));
                found.extend(named.map(|(_, value)| value.clone()));
                let texts = command.env.values().chain(&command.args);
                found.extend(texts.flat_map(|text| secrets::within(text)));
            }
            Backend::Bundle(bundle) => {
                let named = ["SecretAccessKey", "SessionToken", "apiKey", "password"];
                found.extend(named.iter().filter_map(|name| Some(bundle[name].as_str()?.into())));
            }
            _ => {}
        }
        found
    }
}
