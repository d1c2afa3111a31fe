//! A connection's `auth`, the section `connectors`, and `nango`.

use client::yaml::{Placed, Yaml};
use connectors::oauth::{ClientAuth, Registration};
use connectors::{Manifest, nango};
use documents::{Document, OAuth};
use indexmap::IndexMap;
use outbound::Credential;
use schemars::JsonSchema;
use serde::Deserialize;
use url::Url;

use super::{Loader, Template};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "snake_case")]
pub enum Auth {
    Bearer(Template),
    Basic {
        username: Template,
        password: Option<Template>,
    },
    Header {
        name: String,
        value: Template,
    },
    Query {
        name: String,
        value: Template,
    },
    /// Sent as the connector or the OpenAPI document says.
    Key(Template),
    Oauth(Box<WrittenOAuth>),
    None,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct WrittenOAuth {
    client_id: Option<Template>,
    client_secret: Option<Template>,
    scopes: Option<Vec<String>>,
    token_url: Option<Template>,
    authorization_url: Option<Template>,
    client_auth: Option<ClientAuth>,
    /// Such as `audience`.
    #[serde(default)]
    parameters: std::collections::BTreeMap<String, String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct WrittenConnector {
    file: Option<Template>,
    client_id: Option<Template>,
    client_secret: Option<Template>,
    scopes: Option<Vec<String>>,
    /// For Outlook: the tenant of an app that is not open to all.
    tenant: Option<Template>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct WrittenNango {
    url: Template,
    public_url: Option<Template>,
    secret_key: Template,
    webhook_key: Template,
}

/// A connector as the file has it.
#[derive(Clone)]
pub struct Connector {
    pub manifest: Manifest,
    pub is_built_in: bool,
    pub registration: Option<Registration>,
}

impl Connector {
    pub fn document(&self) -> Document {
        let own = (!self.is_built_in).then(|| self.manifest.clone());
        Document::connector(&self.manifest.id, own, self.registration.as_ref())
    }
}

impl Loader<'_> {
    pub(super) fn secret(&mut self, template: &Template) -> anyhow::Result<String> {
        let is_shouted =
            |name: &str| name.len() > 2 && name.chars().all(|c| c.is_ascii_uppercase() || c == '_');
        if let Some(name) = template.value.strip_prefix('$').filter(|name| is_shouted(name)) {
            let fault = format!("a variable is written with braces: `${{{name}}}`");
            return Err(self.yaml.fault(template, fault));
        }
        self.checked(template, |value| !value.trim().is_empty(), "this is empty")
    }

    pub(super) fn credential(
        &mut self,
        template: &Template,
        make: impl FnOnce(String) -> Credential,
    ) -> anyhow::Result<Credential> {
        let credential = make(self.secret(template)?);
        credential.header().map_err(|fault| self.yaml.fault(template, fault))?;
        Ok(credential)
    }

    pub(super) fn registration(
        &mut self,
        id: Option<&Template>,
        secret: Option<&Template>,
        scopes: &Option<Vec<String>>,
    ) -> anyhow::Result<Registration> {
        if let (None, Some(secret)) = (id, secret) {
            return Err(self.yaml.fault(secret, "a `client_secret` goes with a `client_id`"));
        }
        Ok(Registration {
            client_id: id.map(|id| self.secret(id)).transpose()?,
            client_secret: secret.map(|secret| self.secret(secret)).transpose()?,
            scopes: scopes.clone(),
            ..Registration::default()
        })
    }

    /// A fixed credential, or else a way to get tokens.
    pub(super) fn auth(
        &mut self,
        auth: &Placed<Auth>,
        connector: &Connector,
        base_url: Option<&Url>,
    ) -> anyhow::Result<(Option<Credential>, Option<OAuth>)> {
        let credential = match &auth.value {
            Auth::None => return Ok((None, None)),
            Auth::Bearer(token) => self.credential(token, Credential::Bearer),
            Auth::Key(key) => self.credential(key, |key| connector.manifest.auth.key(key)),
            Auth::Header { name, value } => self.credential(value, |value| Credential::Header {
                name: name.clone(),
                value,
                is_secret: true,
            }),
            Auth::Query { name, value } => {
                self.credential(value, |value| Credential::Query { name: name.clone(), value })
            }
            Auth::Basic { username, password } => {
                let password = password.as_ref().map_or(Ok(String::new()), |one| self.fill(one))?;
                self.credential(username, |username| Credential::Basic { username, password })
            }
            Auth::Oauth(written) => {
                return Ok((None, Some(self.oauth(auth, written, connector, base_url)?)));
            }
        };
        Ok((Some(credential?), None))
    }

    /// Each key takes the place of what the connector says, and leaves the rest.
    fn oauth(
        &mut self,
        place: &Placed<Auth>,
        written: &WrittenOAuth,
        connector: &Connector,
        base_url: Option<&Url>,
    ) -> anyhow::Result<OAuth> {
        let WrittenOAuth { client_id, client_secret, scopes, client_auth, parameters, .. } =
            written;
        let is_set = |name: &&String| {
            Registration::RESERVED.contains(&name.as_str()) || *name == "scope" && scopes.is_some()
        };
        if let Some(name) = parameters.keys().find(is_set) {
            let fault = format!("`{name}` is sent already, and cannot be among `parameters`");
            return Err(self.yaml.fault(place, fault));
        }
        let own = Registration {
            client_auth: *client_auth,
            parameters: parameters.clone(),
            ..self.registration(client_id.as_ref(), client_secret.as_ref(), scopes)?
        };
        let registration = own.over(connector.registration.clone().unwrap_or_default());
        let registration = Some(registration).filter(|one| *one != Registration::default());
        let auth = self.endpoints(written, &connector.manifest.auth)?;
        let fault = "`oauth` needs a `client_id` here, and a `token_url` unless its connector has \
            one";
        OAuth::of(&auth, registration, base_url).ok_or_else(|| self.yaml.fault(place, fault))
    }

    /// `known`, with the URLs that are written in place of its own.
    fn endpoints(
        &mut self,
        written: &WrittenOAuth,
        known: &connectors::Auth,
    ) -> anyhow::Result<connectors::Auth> {
        use connectors::Auth::Oauth;
        let mut text = |url: &Option<Template>| {
            url.as_ref().map(|url| self.url(url).map(String::from)).transpose()
        };
        let (sign_in, token) = (text(&written.authorization_url)?, text(&written.token_url)?);
        let mut auth = known.clone();
        match (&mut auth, token, &written.authorization_url) {
            (_, None, None) => {}
            (Oauth { authorization_url, token_url, authorization_params, .. }, token, _) => {
                // With a `token_url` alone it is the client-credentials grant.
                authorization_params
                    .retain(|_, _| sign_in.is_some() || authorization_url.is_none());
                *authorization_url = sign_in;
                *token_url = token.unwrap_or(token_url.clone());
            }
            (_, Some(token), _) => {
                auth = Oauth {
                    authorization_url: sign_in,
                    token_url: token,
                    refuses_pkce: false,
                    scopes: Vec::new(),
                    scope_separator: None,
                    authorization_params: Default::default(),
                    client_auth: ClientAuth::default(),
                }
            }
            (_, None, Some(url)) => {
                let fault = "an `authorization_url` needs a `token_url` here";
                return Err(self.yaml.fault(url, fault));
            }
        }
        Ok(auth)
    }

    pub(super) fn connector(
        &self,
        name: &Placed<String>,
        own: &[Connector],
    ) -> anyhow::Result<Connector> {
        let known = own.iter().find(|one| one.manifest.answers_to(&name.value)).cloned();
        let built_in = || {
            let manifest =
                connectors::built_in().iter().find(|one| one.answers_to(&name.value))?.clone();
            Some(Connector { manifest, is_built_in: true, registration: None })
        };
        known.or_else(built_in).ok_or_else(|| {
            let all = own.iter().map(|one| &one.manifest).chain(connectors::built_in());
            let hint = filtrera::did_you_mean(&name.value, all.map(|one| &*one.id));
            let hint = hint.unwrap_or("`counterfoil connect catalog` lists them".into());
            self.yaml.fault(name, format!("there is no such connector; {hint}"))
        })
    }

    pub(super) fn connectors(
        &mut self,
        written: &IndexMap<Placed<String>, WrittenConnector>,
    ) -> anyhow::Result<Vec<Connector>> {
        let read = |(id, written): (&Placed<String>, &WrittenConnector)| {
            let WrittenConnector { file, client_id, client_secret, scopes, tenant } = written;
            let registration = Registration {
                tenant: tenant.as_ref().map(|tenant| self.secret(tenant)).transpose()?,
                ..self.registration(client_id.as_ref(), client_secret.as_ref(), scopes)?
            };
            let connector = match file {
                Some(file) => self.own_connector(id, file)?,
                None => self.connector(id, &[])?,
            };
            let fault = match &connector.manifest.auth {
                _ if registration == Registration::default() => return Ok(connector),
                connectors::Auth::Oauth { .. } if client_id.is_none() => {
                    "`scopes` and `tenant` go with a `client_id`"
                }
                auth if tenant.is_some() && !auth.has_tenants() => {
                    "only Microsoft's connectors take a `tenant`"
                }
                connectors::Auth::Oauth { .. } | connectors::Auth::McpOauth => {
                    return Ok(Connector { registration: Some(registration), ..connector });
                }
                _ => "this connector does not sign in by OAuth, so it takes no client or scopes",
            };
            Err(self.yaml.fault(id, fault))
        };
        written.iter().map(read).collect()
    }

    fn own_connector(&mut self, id: &Placed<String>, file: &Template) -> anyhow::Result<Connector> {
        let yaml = Yaml::read(&self.path(file)?, self.inputs)?;
        let manifest: Manifest = yaml.parse()?;
        manifest.check().map_err(|(word, fault)| yaml.fault_about(word, &fault))?;
        if manifest.id != id.value || ["mcp", "openapi"].contains(&&*manifest.id) {
            let fault = "a connector goes under its file's `id`, which is not `mcp` or `openapi`";
            return Err(self.yaml.fault(id, fault));
        }
        Ok(Connector { manifest, is_built_in: false, registration: None })
    }

    pub(super) fn nango(&mut self, written: &WrittenNango) -> anyhow::Result<nango::Settings> {
        Ok(nango::Settings {
            url: self.url(&written.url)?,
            public_url: written.public_url.as_ref().map(|url| self.url(url)).transpose()?,
            secret_key: self.secret(&written.secret_key)?,
            webhook_key: self.secret(&written.webhook_key)?,
        })
    }
}
