//! The link at which a person gives a connection its credential, or signs in to the provider.
//!
//! A link acts for whoever asked for it, so it stops working when they could no longer ask.

use std::sync::Arc;

use api::Operation as _;
use api::connections::{BeginConnecting, LinkAnswers};
use catalog::{Catalog, Connection};
use connectors::oauth::{self, Client, Grant};
use connectors::{Auth, Surface};
use documents::{Backend, ConnectionSpec, Destination, Document, OAuth, key_for};
use identity::Callback;
use jiff::{SignedDuration, Timestamp};
use mcp::tool::Definition;
use model::signals::Finding;
use model::{Error, ResourceId, WorkspaceId, browser_digest, random_secret};
use outbound::Credential;
use receipts::Digest;
use runtime::{Claim, Node, Ticket};
use serde::{Deserialize, Serialize};
use url::Url;

use super::offers::Blueprint;
use super::personal::{TO_LINK, not_yours};
use crate::change::Edit;
use crate::{Administration, Cleared, Requester};

#[derive(Clone, Serialize, Deserialize)]
pub(super) enum Pending {
    New(Box<Blueprint>),
    /// The `uid` of a connection that the file describes.
    Renewal(ResourceId),
    /// The `uid` of a personal connection, at which the link's maker is to have an account.
    Personal(ResourceId),
}

#[derive(Serialize, Deserialize)]
struct LinkTicket {
    workspace: WorkspaceId,
    token: Digest,
    pending: Pending,
    /// Once the person has been sent to the provider: the client, and its PKCE verifier.
    flow: Option<(Client, String)>,
}

impl Ticket for LinkTicket {
    const PURPOSE: &str = "connect";
    const LIFETIME: SignedDuration = SignedDuration::from_mins(30);
}

/// What the page at a link shows and asks.
#[derive(Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct LinkForm {
    pub label: String,
    pub key: String,
    pub workspace: String,
    pub asked_by: String,
    /// Where the credential will be sent.
    pub origin: Option<String>,
    pub holder: CredentialHolder,
    pub can_sign_in: bool,
    pub takes_token: bool,
    /// What the two halves of the credential are called, if it has two.
    pub pair: Option<(String, String)>,
}

/// Whose calls a credential is for.
#[derive(Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CredentialHolder {
    #[default]
    Workspace,
    /// Of a personal connection, whose own credential only lists its tools.
    Nobody,
    Member,
}

pub enum Next {
    Connected {
        key: String,
        finding: Finding,
        /// The page of the console that shows it.
        page: String,
    },
    SignIn(Url),
}

/// A connection with its credential, about to be stored.
pub(super) struct Arrival {
    spec: ConnectionSpec,
    destination: Destination,
    offered: Option<Vec<Definition>>,
    grant: Option<Grant>,
    replaces: Replaces,
}

/// Which connection of its name an arrival may take the place of.
enum Replaces {
    Any,
    /// The one with this `uid`, or none: what there was when its link was asked for.
    Only(Option<ResourceId>),
}

impl Arrival {
    pub fn new(spec: ConnectionSpec, destination: Destination) -> Self {
        Self { spec, destination, offered: None, grant: None, replaces: Replaces::Any }
    }

    pub fn key(&self) -> Result<String, Error> {
        let [provider, name] =
            [&self.spec.provider, &self.spec.name].map(|part| part.as_deref().unwrap_or_default());
        key_for(provider, name).map_err(Error::Invalid)
    }

    /// A connection that is made again keeps its id and its policy.
    pub fn edit(&self, catalog: &Catalog, node: &Node) -> Result<Edit, Error> {
        let (key, mut spec) = (self.key()?, self.spec.clone());
        let existing = catalog.connections.get(&key);
        let found = existing.map(|one| &one.resource.uid);
        if matches!(&self.replaces, Replaces::Only(uid) if uid.as_ref() != found) {
            return Err(Error::Conflict(format!(
                "a connection called `{key}` has been made or deleted since this one was begun; \
                begin again, with a name of its own"
            )));
        }
        if let Some(ConnectionSpec { provider, name, imported, allow, repositories, .. }) =
            existing.map(|existing| existing.spec.clone())
        {
            if (&provider, &name, &imported) != (&spec.provider, &spec.name, &spec.imported) {
                return Err(Error::Conflict(format!("another connection is called `{key}`")));
            }
            (spec.allow, spec.repositories) = (allow, repositories);
        }
        let document = Document::connection(&key, &spec, &self.destination, self.offered.clone());
        let unchanged = existing.map(|existing| Edit::amend(&existing.resource, &spec));
        let edit = Edit::put(&document, false, catalog, node)?.or(unchanged);
        Ok(edit.expect("only what exists can be unchanged").renewed(self.grant.as_ref(), node))
    }
}

pub(super) fn gone() -> Error {
    Error::NotFound("this link has been used or has expired; ask for a new one".into())
}

impl Cleared {
    pub(super) async fn receive(&self, arrival: Arrival) -> Result<Arc<Connection>, Error> {
        let key = arrival.key()?;
        self.change(move |caller, node| Ok(vec![arrival.edit(caller.catalog(), node)?])).await?;
        self.workspace.settle().await;
        self.workspace.snapshot().catalog.select(&key).cloned()
    }

    pub(super) async fn issue_link(
        &self,
        secret: &str,
        pending: Pending,
        flow: Option<(Client, String)>,
    ) -> Result<Timestamp, Error> {
        let (workspace, token) = (self.workspace.id().clone(), self.identity.token.digest);
        self.workspace.node.issue(secret, &LinkTicket { workspace, token, pending, flow }).await
    }

    /// Where `pending` leads, and how it would sign in.
    async fn destination(
        &self,
        pending: &Pending,
        credential: Option<Credential>,
    ) -> Result<Destination, Error> {
        let plan = match pending {
            Pending::Renewal(uid) => {
                return Ok(self.catalog().select(uid)?.upstream.destination.clone());
            }
            Pending::Personal(uid) => {
                return Ok(self.catalog().select(uid)?.upstream.destination.personal(credential));
            }
            Pending::New(plan) => plan,
        };
        let Blueprint { manifest, base_url, .. } = &**plan;
        // The operator's OAuth client gets tokens for the connector's own origin alone.
        let is_at_home = base_url.is_none() || *base_url == manifest.base_url;
        let mut offers = self.administration().offers().await?.into_iter();
        let offer = offers.find(|offer| is_at_home && offer.manifest == *manifest);
        let oauth = OAuth::of(
            &manifest.auth,
            offer.and_then(|offer| offer.registration),
            manifest.base_url.as_ref(),
        );
        let oauth = oauth.filter(|_| credential.is_none());
        let mut backend =
            Backend::of(manifest, base_url.clone(), credential).map_err(Error::Invalid)?;
        if let Backend::Api { document, .. } = &mut backend {
            document.clone_from(&plan.document);
        }
        Ok(Destination { oauth, ..backend.into() })
    }

    /// How a pasted credential is sent, if one is taken.
    fn auth(&self, pending: &Pending) -> Result<Option<Auth>, Error> {
        Ok(match pending {
            Pending::Renewal(_) => None,
            Pending::Personal(uid) => self.catalog().select(uid)?.spec.personal.clone(),
            Pending::New(plan) => {
                Some(plan.manifest.auth.clone()).filter(|_| plan.needs_credential())
            }
        })
    }

    async fn wanted_scopes(&self, pending: &Pending) -> Vec<String> {
        let uid = match pending {
            Pending::New(plan) => plan.replaces.as_ref(),
            Pending::Renewal(uid) | Pending::Personal(uid) => Some(uid),
        };
        let Some(connection) = uid.and_then(|uid| self.catalog().select(uid).ok()) else {
            return Vec::new();
        };
        let own = self
            .catalog()
            .link(connection.key(), &self.identity.id)
            .filter(|_| matches!(pending, Pending::Personal(_)));
        let spec = own.map_or(&connection.upstream, |link| &link.upstream);
        self.snapshot.upstream(spec).wanted_scopes().await
    }

    pub(super) fn is_from_file(&self, pending: &Pending) -> bool {
        match pending {
            Pending::New(_) => false,
            Pending::Renewal(uid) | Pending::Personal(uid) => {
                self.catalog().select(uid).is_ok_and(|connection| connection.resource.from_file)
            }
        }
    }

    pub(super) fn connected(&self, key: &str, page: &str, finding: Finding) -> Next {
        let page = self.workspace.node.console(self.workspace.id(), page);
        Next::Connected { key: key.into(), page, finding }
    }

    async fn complete(
        &self,
        pending: Pending,
        destination: Destination,
        grant: Option<Grant>,
        tried: Finding,
    ) -> Result<Next, Error> {
        let key = match pending {
            Pending::Personal(uid) => return self.link(uid, destination, grant, tried).await,
            Pending::New(plan) => {
                let Blueprint { spec, offered, replaces, .. } = *plan;
                let replaces = Replaces::Only(replaces);
                let arrival = Arrival { spec, destination, offered, grant, replaces };
                self.receive(arrival).await?.key().to_owned()
            }
            Pending::Renewal(uid) => {
                let key = self.catalog().select(&uid)?.key().to_owned();
                let change = self.change(move |caller, node| {
                    let connection = caller.catalog().select(&uid)?;
                    if connection.upstream.destination != destination {
                        return Err(gone());
                    }
                    let edit = Edit::amend(&connection.resource, &connection.spec);
                    Ok(vec![edit.renewed(grant.as_ref(), node)])
                });
                change.await?;
                self.workspace.settle().await;
                key
            }
        };
        Ok(self.connected(&key, &format!("connections/{key}"), self.standing_of(&key, tried)?))
    }
}

impl Administration {
    /// `browser` is the secret of the session that the link was opened in, if there is one.
    async fn follow(
        self: &Arc<Self>,
        secret: &str,
        browser: &str,
    ) -> Result<(Cleared, LinkTicket), Error> {
        let link: LinkTicket = self.gateway.node.ticket(secret).await?.ok_or_else(gone)?;
        let workspace = self.gateway.workspace(&link.workspace).await?.ok_or_else(gone)?;
        let session = Claim::of_token(workspace, link.token).confirm().await;
        let is_personal = matches!(link.pending, Pending::Personal(_));
        let needs = if is_personal { TO_LINK } else { BeginConnecting::NEEDS };
        let cleared = session.and_then(|session| {
            let origin = self.gateway.node.url.clone();
            Requester { administration: self.clone(), session, origin, unchanged_since: None }
                .cleared_for(needs)
        });
        // Or else one member could have another give them their account.
        let is_astray = is_personal && link.token != browser_digest(&link.workspace, browser);
        match cleared {
            Ok(_) if is_astray => Err(not_yours()),
            Ok(cleared) => Ok((cleared, link)),
            Err(error @ Error::Store(_)) => Err(error),
            Err(_) => Err(gone()),
        }
    }

    async fn spend(&self, secret: &str) -> Result<(), Error> {
        self.gateway.node.spend::<LinkTicket>(secret).await?.then_some(()).ok_or_else(gone)
    }

    pub async fn link_form(
        self: &Arc<Self>,
        secret: &str,
        browser: &str,
    ) -> Result<LinkForm, Error> {
        let (cleared, link) = self.follow(secret, browser).await?;
        let destination = cleared.destination(&link.pending, None).await?;
        let workspace = self.gateway.node.store.workspace(&link.workspace, None).await?;
        let auth = cleared.auth(&link.pending)?;
        let pair = match auth {
            Some(Auth::Basic) => Some(("User name", "Password or API token")),
            Some(Auth::Aws) => Some(("Access key id", "Secret access key")),
            _ => None,
        };
        let mut form = LinkForm {
            takes_token: auth.is_some() && pair.is_none(),
            pair: pair.map(|(first, second)| (first.into(), second.into())),
            workspace: workspace.ok_or_else(gone)?.name,
            asked_by: cleared.identity.caller.name.clone(),
            origin: destination.backend.url().map(|url| url.origin().ascii_serialization()),
            can_sign_in: destination.oauth.as_ref().is_some_and(OAuth::needs_a_person),
            ..LinkForm::default()
        };
        let is_personal = match &link.pending {
            Pending::Renewal(uid) | Pending::Personal(uid) => {
                let connection = cleared.catalog().select(uid)?;
                (form.label, form.key) =
                    (connection.upstream.label().into(), connection.key().into());
                connection.spec.personal.is_some()
            }
            Pending::New(plan) => {
                form.can_sign_in &= plan.needs_credential();
                form.label = plan.manifest.label.clone();
                form.key = Arrival::new(plan.spec.clone(), destination).key()?;
                plan.spec.personal.is_some()
            }
        };
        form.holder = match link.pending {
            Pending::Personal(_) => CredentialHolder::Member,
            _ if is_personal => CredentialHolder::Nobody,
            _ => CredentialHolder::Workspace,
        };
        Ok(form)
    }

    /// `callback` is where the provider is to send the person back to.
    pub async fn submit_link(
        self: &Arc<Self>,
        secret: &str,
        browser: &str,
        answers: LinkAnswers,
        callback: &Url,
    ) -> Result<Next, Error> {
        let (cleared, link) = self.follow(secret, browser).await?;
        let LinkTicket { pending, flow: None, .. } = link else { return Err(gone()) };
        let auth = cleared.auth(&pending)?;
        let [token, username, password] =
            [answers.token, answers.username, answers.password].map(|text| text.trim().to_owned());
        if matches!(pending, Pending::Renewal(_))
            && [&token, &username, &password].iter().any(|one| !one.is_empty())
        {
            let fault = "this connection's credential is in counterfoil.yaml; change it there";
            return Err(Error::Conflict(fault.into()));
        }
        let credential = auth.as_ref().and_then(|auth| match auth {
            // Many providers take a password as well as what their document or connector names.
            _ if !username.is_empty() && *auth != Auth::None => {
                Some(Credential::Basic { username, password })
            }
            Auth::Basic | Auth::Aws => None,
            _ => (!token.is_empty()).then(|| auth.key(token)),
        });
        credential.as_ref().map(Credential::header).transpose().map_err(Error::Invalid)?;
        let is_personal = matches!(pending, Pending::Personal(_));
        let needs_one = credential.is_none()
            && auth.as_ref().is_some_and(|auth| is_personal || *auth != Auth::None);
        let mut destination = cleared.destination(&pending, credential).await?;
        let missing = || Error::Invalid("the credential is missing".into());
        if needs_one && destination.oauth.is_none() {
            return Err(missing());
        }
        let guards = |url: &Url| {
            destination.safeguards(url, cleared.is_from_file(&pending), &self.site().guard)
        };
        let client = match (&destination.oauth, destination.backend.url()) {
            _ if matches!(&pending, Pending::New(plan) if !plan.needs_credential()) => None,
            (Some(OAuth::Client(client)), _) => Some((**client).clone()),
            (Some(OAuth::Discover(known)), Some(url)) => {
                let wanted = known.clone().unwrap_or_default();
                let more = cleared.wanted_scopes(&pending).await;
                self.site().in_time(oauth::discover(url, wanted, &more, callback, &guards)).await?
            }
            _ => None,
        };
        let state = random_secret();
        if let Some(client) = client.clone()
            && let Some((url, verifier)) = client.authorize(callback, &state)
        {
            self.spend(secret).await?;
            cleared.issue_link(&state, pending, Some((client, verifier))).await?;
            return Ok(Next::SignIn(url));
        }
        if needs_one && is_personal {
            return Err(missing());
        }
        if client.is_none()
            && let Pending::New(plan) = &pending
            && plan.manifest.surface == Surface::ProviderMcp
        {
            // The server asked for no token.
            destination.oauth = None;
        }
        let tried = match answers.untried {
            true => Finding::Untried,
            false => cleared.try_out(&pending, &destination).await?,
        };
        self.spend(secret).await?;
        cleared.complete(pending, destination, None, tried).await
    }

    pub async fn finish_sign_in(
        self: &Arc<Self>,
        answer: Callback,
        browser: &str,
        callback: &Url,
    ) -> Result<Next, Error> {
        let (cleared, link) = self.follow(&answer.state, browser).await?;
        let (client, verifier) = link.flow.ok_or_else(gone)?;
        self.spend(&answer.state).await?;
        let code = answer.code_for(&client)?;
        let destination = cleared.destination(&link.pending, None).await?;
        let is_from_file = cleared.is_from_file(&link.pending);
        let resource = client.resource.as_ref().and_then(|resource| Url::parse(resource).ok());
        // The file may have pointed the connection elsewhere while the person was signing in.
        let is_still_meant = match (&destination.oauth, destination.backend.url()) {
            (Some(OAuth::Client(known)), _) => **known == client,
            (Some(OAuth::Discover(_)), Some(url)) => {
                resource.is_some_and(|resource| resource.origin() == url.origin())
            }
            _ => false,
        };
        is_still_meant.then_some(()).ok_or_else(gone)?;
        let guards = |url: &Url| destination.safeguards(url, is_from_file, &self.site().guard);
        let grant = self.site().in_time(client.redeem(code, verifier, callback, &guards)).await?;
        cleared.complete(link.pending, destination, Some(grant), Finding::Works).await
    }
}
