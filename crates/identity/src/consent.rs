//! A person lets a client use their tools.

use authority::Entry;
use clock::Moment;
use jiff::SignedDuration;
use model::{
    Error, McpEndpoint, Member, Permission, PrincipalId, Purpose, Token, WorkspaceId, secret_in,
};
use receipts::{Change, Digest};
use runtime::Author;
use serde::{Deserialize, Serialize};
use serde_json::json;
use store::{Voucher, WorkspaceRow};
use url::Url;

use super::{OAuthClient, OAuthError, Person, refused};
use crate::People;

const CONSENT_LIFETIME: SignedDuration = SignedDuration::from_hours(90 * 24);
const CODE_LIFETIME: SignedDuration = SignedDuration::from_mins(2);
/// What MCP offers, and what a component may read on its caller's authority.
const REACH: [Permission; 8] = [
    Permission::ReadResources,
    Permission::GetPrompts,
    Permission::CallTools,
    Permission::ScheduleJobs,
    Permission::QueryGraph,
    Permission::ReadFields,
    Permission::ReadAllRows,
    Permission::ReadRegistry,
];

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct AuthorizeRequest {
    client_id: String,
    redirect_uri: String,
    response_type: String,
    state: Option<String>,
    code_challenge: String,
    code_challenge_method: String,
    resource: Option<String>,
}

/// A request from a known client, with a redirect URI of its own.
pub struct Authorization {
    pub client: OAuthClient,
    pub redirect: Url,
    request: AuthorizeRequest,
    origin: Url,
}

#[derive(Deserialize)]
pub struct Choice {
    /// Absent if the person refuses.
    workspace: Option<WorkspaceId>,
    #[serde(default)]
    write: bool,
}

/// What a code or a refresh token is good for.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Terms {
    pub client: Digest,
    /// The path of the one endpoint at which its access tokens work.
    pub audience: String,
    pub proof: Option<Proof>,
}

/// A code's redirect URI and PKCE challenge.
pub(super) type Proof = (String, String);

pub(super) fn audience(resource: &str, origin: &Url) -> Result<String, OAuthError> {
    let bare = |url: Url| url.as_str().trim_end_matches('/').to_owned();
    let asked = Url::parse(resource).ok().map(bare);
    // Some clients name the gateway as a whole, and mean its main endpoint.
    let places = McpEndpoint::ALL.into_iter().map(|one| (&one.path()[1..], one.path()));
    let mut places = places.chain([("", McpEndpoint::Plain.path())]);
    let found = places.find(|(place, _)| origin.join(place).ok().map(bare) == asked);
    let of_a_team = || {
        let path = asked.as_deref()?.strip_prefix(&bare(origin.clone()))?;
        McpEndpoint::team_at(path).map(|_| path)
    };
    let found = found.map(|(_, path)| path).or_else(of_a_team).map(String::from);
    found.ok_or_else(|| {
        refused("invalid_target", "the resource is not an MCP endpoint of this gateway")
    })
}

impl Authorization {
    fn terms(&self) -> Result<Terms, OAuthError> {
        let AuthorizeRequest { client_id, redirect_uri, code_challenge, resource, .. } =
            &self.request;
        if self.request.response_type != "code" {
            return Err(refused("unsupported_response_type", "only `code` is offered"));
        }
        if self.request.code_challenge_method != "S256" || code_challenge.len() != 43 {
            return Err(refused("invalid_request", "PKCE with S256 is required"));
        }
        let audience = resource.as_ref().map(|resource| audience(resource, &self.origin));
        Ok(Terms {
            client: Digest::of(client_id),
            audience: audience.unwrap_or(Ok(McpEndpoint::Plain.path().into()))?,
            proof: Some((redirect_uri.clone(), code_challenge.clone())),
        })
    }

    fn answer(&self, members: &[(&str, &str)]) -> Url {
        let (mut url, issuer) = (self.redirect.clone(), self.origin.as_str().trim_end_matches('/'));
        let state = self.request.state.as_ref().map(|state| ("state", state));
        url.query_pairs_mut().extend_pairs(members).extend_pairs(state).append_pair("iss", issuer);
        url
    }

    /// Where to send the person back to, if the request cannot be granted whatever they say.
    /// Anyone can register a web address, so nobody is sent to one without having pressed a button.
    pub fn objection(&self) -> Result<Option<Url>, OAuthError> {
        match self.terms() {
            Err(OAuthError::Refused(code, why)) if self.redirect.scheme() != "https" => {
                Ok(Some(self.answer(&[("error", code), ("error_description", &why)])))
            }
            terms => terms.map(|_| None),
        }
    }
}

impl People {
    /// A failure here is shown to the person, as there is nowhere safe to redirect to.
    pub async fn authorization(
        &self,
        request: AuthorizeRequest,
        origin: Url,
    ) -> Result<Authorization, OAuthError> {
        let client = self.client(&request.client_id).await?;
        match Url::parse(&request.redirect_uri) {
            Ok(redirect) if client.redirects_to(&request.redirect_uri) => {
                Ok(Authorization { client, redirect, request, origin })
            }
            _ => Err(refused("invalid_request", "the client did not register this redirect URI")),
        }
    }

    /// Without the default one, if they hold nothing there and have another.
    pub async fn workspaces_of(&self, member: &PrincipalId) -> Result<Vec<WorkspaceRow>, Error> {
        let mut all = self.node.store.workspaces_of(member).await?;
        let home = self.home.current().await?;
        if all.len() > 1 && home.member(member).is_some_and(Member::holds_nothing) {
            all.retain(|row| !row.id.is_default());
        }
        Ok(all)
    }

    /// Gives where to send the person back to.
    pub async fn decide(
        &self,
        person: &Person,
        asked: &Authorization,
        choice: Choice,
    ) -> Result<Url, OAuthError> {
        let Some(id) = choice.workspace else {
            return Ok(asked.answer(&[("error", "access_denied")]));
        };
        let workspace = self.gateway.workspace(&id).await?.ok_or(Error::NotMember)?;
        let name = &asked.client.name;
        let mut amendment =
            workspace.amend_as(|now| Author::person(&person.id, Some(name.clone()), now)).await?;

        let writes = choice.write.then_some([Permission::WriteTools, Permission::WriteJobs]);
        let acl = REACH.into_iter().chain(writes.into_iter().flatten()).map(Entry::from);
        let purpose = Purpose::Consent { client: asked.client.name.clone() };
        let (_, mut consent) = Token::mint(&id, &person.id, acl.collect(), purpose);
        consent.expires_at = Some(Moment::now() + CONSENT_LIFETIME);
        amendment.add_token(&consent).await?;
        let (code, expires_at) = (secret_in("cfr", &id), Moment::now() + CODE_LIFETIME);
        let terms = json!(asked.terms()?);
        let voucher = Voucher { consent: consent.id.clone(), terms, expires_at, used: None };
        amendment.add_voucher(Digest::of(&code), &voucher).await?;

        let redirect = asked.redirect.host_str();
        let detail = json!({ "id": consent.id, "write": choice.write, "redirect": redirect });
        amendment.commit([Change::new("client.authorized", name, detail)]).await?;
        Ok(asked.answer(&[("code", &code)]))
    }
}
