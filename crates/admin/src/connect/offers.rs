//! What can be connected, and the start of connecting it.

use api::connections::{
    AuthMode, BeginConnecting, ConnectLink, ConnectorInfo, ConnectorList, ListConnectors,
    SessionRequest,
};
use catalog::Connection;
use connectors::oauth::Registration;
use connectors::openapi::FetchError;
use connectors::{Auth, Manifest, Surface, check_base_url};
use documents::{Backend, ConnectionSpec, Connector, key_for, normal_name};
use mcp::tool::Definition;
use model::{Error, Kind, ResourceId, random_secret};
use outbound::Endpoint;
use serde::{Deserialize, Serialize};
use url::{Position, Url};

use super::linking::Pending;
use crate::{Administration, Answered, Cleared, Handle};

/// A connection that lacks only its credential.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Blueprint {
    pub spec: ConnectionSpec,
    pub manifest: Manifest,
    pub base_url: Option<Url>,
    pub document: Option<Url>,
    pub offered: Option<Vec<Definition>>,
    /// The `uid` of the connection that it was begun as a new credential for.
    pub replaces: Option<ResourceId>,
}

impl Blueprint {
    /// A personal connection needs one of its own only to ask a server for its tools.
    pub fn needs_credential(&self) -> bool {
        self.spec.personal.is_none() || self.manifest.surface == Surface::ProviderMcp
    }

    /// Its document is fetched once it has a credential, which is a bearer token or a password.
    fn behind_its_token(self) -> Result<Self, Error> {
        if self.base_url.as_ref().map(Url::origin) != self.document.as_ref().map(Url::origin) {
            let advice = "the document needs a credential, which goes only to the API's own \
                origin; give a base URL there, or the document as a file";
            return Err(Error::Invalid(advice.into()));
        }
        let auth = Auth::ApiKey { header: None, query: None, prefix: String::new() };
        Ok(Self { manifest: Manifest::bare("this API", Surface::TypedProxy, auth), ..self })
    }

    fn make_personal(&mut self) -> Result<(), Error> {
        if self.manifest.surface == Surface::CommandAuth {
            return Err(Error::Invalid(
                "a credential for a command line cannot be personal".into(),
            ));
        }
        self.spec.personal = Some(self.manifest.auth.clone());
        Ok(())
    }
}

pub(super) struct Offer {
    pub manifest: Manifest,
    pub registration: Option<Registration>,
    pub is_built_in: bool,
}

impl Administration {
    /// The file's own connectors first, so that one of them can replace a built-in one.
    pub(super) async fn offers(&self) -> Result<Vec<Offer>, Error> {
        let catalog = self.gateway.default.current().await?.catalog.clone();
        let own = Kind::Connector.specs::<Connector>(&catalog.resources)?;
        let own = Vec::from_iter(own.into_iter().filter_map(|(_, connector)| connector.manifest));
        let built_in =
            connectors::built_in().iter().filter(|one| own.iter().all(|own| own.id != one.id));
        let all = own.iter().map(|one| (one, false)).chain(built_in.map(|one| (one, true)));
        all.map(|(manifest, is_built_in)| {
            let stored = catalog.resource(Kind::Connector, &manifest.id);
            let secret = stored.map(|stored| stored.secret(&self.gateway.node.vault));
            let registration = secret.transpose()?.flatten();
            Ok(Offer { manifest: manifest.clone(), registration, is_built_in })
        })
        .collect()
    }
}

/// A document at the API's own origin moves with it, or the old host would go on defining tools.
fn moved(document: &Url, from: &Url, to: &Url) -> Url {
    let at_the_new = to.join(&document[Position::BeforePath..]).ok();
    let at_the_new =
        at_the_new.filter(|new| document.origin() == from.origin() && new.origin() == to.origin());
    at_the_new.unwrap_or(document.clone())
}

/// An API whose document was given before, and which only needs a new credential.
fn as_before(connection: &Connection, request: &SessionRequest) -> Option<Blueprint> {
    let is_unchanged = request.openapi.is_none() && (request.base_url.is_none() || request.moves);
    let destination = &connection.upstream.destination;
    let Backend::Api { base_url, document, .. } = &destination.backend else { return None };
    let auth = destination.auth().unwrap_or_default();
    let to = request.base_url.as_ref().unwrap_or(base_url);
    (is_unchanged && connection.provider() == "openapi").then(|| Blueprint {
        spec: connection.spec.clone(),
        manifest: Manifest::bare(connection.key(), Surface::TypedProxy, auth),
        base_url: Some(to.clone()),
        document: document.as_ref().map(|url| moved(url, base_url, to)),
        offered: Some(connection.offered().cloned().collect()),
        replaces: Some(connection.resource.uid.clone()),
    })
}

fn mode_of(auth: &Auth) -> AuthMode {
    match auth {
        Auth::None => AuthMode::None,
        Auth::ApiKey { .. } => AuthMode::ApiKey,
        Auth::Basic => AuthMode::Basic,
        Auth::Oauth { .. } => AuthMode::Oauth,
        Auth::McpOauth => AuthMode::McpOauth,
        Auth::Aws => AuthMode::Aws,
    }
}

impl Handle for ListConnectors {
    async fn handle(self, caller: Cleared) -> Answered<Self> {
        let mut offers = caller.administration().offers().await?;
        let live = caller.site().integrations().await?;
        let unknown = live.iter().filter(|id| offers.iter().all(|offer| offer.manifest.id != **id));
        let bare = |id: &String| Offer {
            manifest: Manifest::bare(id, Surface::CompatibilityRead, Auth::None),
            registration: None,
            is_built_in: false,
        };
        offers.extend(Vec::from_iter(unknown.map(bare)));
        let connectors = offers.iter().map(|Offer { manifest, registration, .. }| {
            let needs_client =
                matches!(manifest.auth, Auth::Oauth { .. }) && registration.is_none();
            ConnectorInfo {
                id: manifest.id.clone(),
                label: manifest.label.clone(),
                aliases: manifest.aliases.clone(),
                auth_mode: mode_of(&manifest.auth),
                surface: manifest.surface,
                needs_url: manifest.base_url.is_none() && manifest.surface != Surface::CommandAuth,
                configured: !needs_client || live.contains(&manifest.id),
            }
        });
        Ok(ConnectorList { connectors: connectors.collect() }.into())
    }
}

impl Cleared {
    async fn plan(
        &self,
        provider: &str,
        offers: &[Offer],
        base_url: Option<Url>,
        openapi: Option<String>,
    ) -> Result<Blueprint, Error> {
        let plain = ConnectionSpec { provider: Some(provider.into()), ..Default::default() };
        let plan = |spec, manifest| Blueprint { spec, manifest, base_url, ..Blueprint::default() };
        let plan = match (provider, offers.iter().find(|offer| offer.manifest.id == provider)) {
            (_, Some(Offer { manifest, is_built_in, .. })) => {
                plan(ConnectionSpec::of(manifest, *is_built_in), manifest.clone())
            }
            ("mcp", _) => plan(plain, Manifest::bare("MCP", Surface::ProviderMcp, Auth::McpOauth)),
            ("openapi", _) => self.described(plan(plain, Manifest::default()), openapi).await?,
            _ => {
                let ids = Vec::from_iter(offers.iter().map(|offer| &*offer.manifest.id)).join(", ");
                return Err(Error::Invalid(format!(
                    "Unsupported connector. Use one of: {ids}, mcp, openapi, or any integration \
                     configured in Nango."
                )));
            }
        };
        self.require_reachable(&plan).await.map(|()| plan)
    }

    async fn require_reachable(&self, plan: &Blueprint) -> Result<(), Error> {
        let backend =
            Backend::of(&plan.manifest, plan.base_url.clone(), None).map_err(Error::Invalid)?;
        let Some(url) = backend.url() else { return Ok(()) };
        check_base_url(url).map_err(Error::Invalid)?;
        self.site().guard.check(url).await.map_err(Error::Invalid)
    }

    pub(super) async fn described(
        &self,
        mut plan: Blueprint,
        openapi: Option<String>,
    ) -> Result<Blueprint, Error> {
        let text = openapi
            .ok_or_else(|| Error::Invalid("`openapi` needs a document or its URL".into()))?;
        plan.document = Url::parse(&text).ok().filter(|url| url.scheme().starts_with("http"));
        let (site, base_url) = (self.site(), plan.base_url.clone());
        let import = match &plan.document {
            Some(url) => {
                let endpoint = Endpoint::new(url.clone(), &[], site.guard.clone());
                let endpoint = endpoint.map_err(|error| Error::Invalid(error.to_string()))?;
                site.fetch_document(endpoint, url, base_url).await
            }
            None => site.import_document(text, base_url).await.map_err(FetchError::Failed),
        };
        let import = match import {
            Ok(import) => import,
            Err(FetchError::Refused(status)) if matches!(status.as_u16(), 401 | 403) => {
                return plan.behind_its_token();
            }
            Err(cause) => {
                return Err(Error::Invalid(format!("the document cannot be read: {cause}")));
            }
        };
        let server = Url::options()
            .base_url(plan.document.as_ref())
            .parse(import.server.as_deref().unwrap_or("/"));
        plan.base_url = plan.base_url.or(server.ok());
        plan.manifest = Manifest::bare("this API", Surface::TypedProxy, import.auth);
        (plan.spec.skipped, plan.offered) = (import.skipped, Some(import.definitions));
        Ok(plan)
    }
}

impl Handle for BeginConnecting {
    async fn handle(self, caller: Cleared) -> Answered<Self> {
        let Self { request } = self;
        let catalog = caller.catalog();
        let (provider, name) = (request.provider.trim(), normal_name(request.name.as_deref()));
        let offers = caller.administration().offers().await?;
        let offer = offers.iter().find(|offer| offer.manifest.answers_to(provider));
        let id = offer.map_or(provider, |offer| &offer.manifest.id);
        let by_key = || {
            catalog.connections.get(provider).filter(|_| offer.is_none() && request.name.is_none())
        };
        let existing = catalog.named(id, &name).or_else(by_key);
        if existing.is_some_and(|one| one.is_imported()) {
            return Err(Error::Conflict(
                "an imported credential has this name; disconnect it first".into(),
            ));
        }

        let held = existing.map(|one| &one.upstream.destination.backend);
        if request.personal && existing.is_some_and(|one| one.spec.personal.is_none()) {
            let advice = "a shared connection has this name; choose another, or disconnect it";
            return Err(Error::Conflict(advice.into()));
        }
        let is_for_nango = match held {
            Some(backend) => matches!(backend, Backend::Nango(_)),
            None => {
                let is_rest =
                    offer.is_none_or(|offer| offer.manifest.surface != Surface::ProviderMcp);
                let is_plain = is_rest
                    && !request.personal
                    && request.base_url.is_none()
                    && request.site.is_none()
                    && request.openapi.is_none();
                is_plain && caller.site().integrations().await?.iter().any(|live| live == id)
            }
        };
        let (id, name) = existing.map_or((id, &*name), |one| (one.provider(), one.name()));
        key_for(id, name).map_err(Error::Invalid)?;
        let (link, expires_at) = if is_for_nango {
            caller.begin_at_nango(id, name, held, &request).await?
        } else {
            let pending = match existing.filter(|one| one.resource.from_file) {
                Some(connection) if connection.upstream.destination.is_anonymous() => {
                    return Err(Error::Conflict(format!(
                        "`{}` has no credential in counterfoil.yaml; to sign in to it, add \
                         `auth: {{ oauth: {{}} }}` there",
                        connection.key()
                    )));
                }
                Some(connection) => Pending::Renewal(connection.resource.uid.clone()),
                None if let Some(plan) = existing.and_then(|one| as_before(one, &request)) => {
                    caller.require_reachable(&plan).await?;
                    Pending::New(plan.into())
                }
                None => {
                    let known = held.and_then(|backend| backend.url().cloned());

                    let base_url = request.base_url.or(known.clone());
                    let mut plan = caller.plan(id, &offers, base_url, request.openapi).await?;
                    plan.spec.name = Some(name.into());
                    plan.spec.site =
                        request.site.or(existing.and_then(|one| one.spec.site.clone()));
                    plan.spec.check_site().map_err(Error::Invalid)?;
                    plan.replaces = existing.map(|one| one.resource.uid.clone());
                    // What was reviewed and allowed is that server's, and must not pass to another.
                    if known.is_some() && plan.base_url != known && !request.moves {
                        let advice = "a connection to another address has this name; choose \
                            another, or move that one, on its page or with `--move`";
                        return Err(Error::Conflict(advice.into()));
                    }
                    // A reconnection never turns members' own accounts into a shared one.
                    if request.personal || existing.is_some_and(|one| one.spec.personal.is_some()) {
                        plan.make_personal()?;
                    }
                    Pending::New(plan.into())
                }
            };
            let secret = random_secret();
            let until = caller.issue_link(&secret, pending, None).await?;
            let link = caller.origin().join(&format!("connect/link/{secret}"));
            (link.expect("the secret is plain"), Some(until))
        };
        Ok(ConnectLink { connect_link: link, expires_at, reconnect: existing.is_some() }.into())
    }
}
