//! A running gateway, reached over HTTP.

use std::time::Duration;

use anyhow::{Context as _, anyhow, bail};
use api::status::Readiness;
use api::{Operation, Wire};
use bytesize::ByteSize;
use http::header::IF_MATCH;
use http::{HeaderMap, Method, StatusCode};
use mcp::jsonrpc::{self, Message};
use outbound::{Credential, Endpoint, Guard, Request, Response};
use serde::Deserialize as _;
use serde::de::DeserializeOwned;
use serde_json::Value;
use tokio::time::timeout;
use url::Url;

use crate::{Operator, Place, SavedLogin};

pub const URL_VARIABLE: &str = "COUNTERFOIL_URL";
pub const TOKEN_VARIABLE: &str = "COUNTERFOIL_TOKEN";
pub const REPLY_MAX: ByteSize = ByteSize::gib(1);
/// For the gateway to begin an answer, over and above its own limit on a call.
const GRACE: Duration = Duration::from_secs(5);
const PATIENCE: Duration = Duration::from_secs(60);

/// An empty variable counts as unset.
pub fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().map(|value| value.trim().to_owned()).filter(|value| !value.is_empty())
}

/// Where a token comes from that the environment does not give.
pub enum Saved {
    Operator(Operator),
    Login(Box<SavedLogin>),
}

impl Saved {
    /// If the environment names a gateway, only what was saved for that one.
    pub fn find(place: &Place) -> Option<Self> {
        let origin = |url: &str| Url::parse(url).ok().map(|url| url.origin());
        let fits =
            |url: &str| variable(URL_VARIABLE).is_none_or(|named| origin(&named) == origin(url));
        let login = || SavedLogin::load().filter(|session| fits(session.gateway_url.as_str()));
        let operator = place.folder().operator().filter(|operator| fits(&operator.url));
        operator.map(Self::Operator).or_else(|| login().map(|session| Self::Login(session.into())))
    }

    fn into_operator(self, place: &Place, follows_choice: bool) -> Operator {
        let (url, token, chosen) = match self {
            Self::Operator(own) => (own.url, own.token, place.folder().workspace_token()),
            Self::Login(own) => (own.gateway_url.into(), own.login.token, own.chosen),
        };
        Operator { url, token: chosen.filter(|_| follows_choice).unwrap_or(token) }
    }

    /// Keeps the token of another workspace than its own, or forgets it.
    pub fn choose_workspace(self, place: &Place, token: Option<&str>) -> anyhow::Result<()> {
        match self {
            Self::Operator(_) => place.folder().choose_workspace(token),
            Self::Login(session) => SavedLogin { chosen: token.map(Into::into), ..*session }.save(),
        }
    }
}

#[derive(Clone)]
pub struct Remote {
    pub url: Url,
    endpoint: Endpoint,
}

impl Remote {
    /// Takes the gateway's URL with or without `/mcp`.
    pub fn new(url: &str, token: &str) -> anyhow::Result<Self> {
        let base = url.trim_end_matches('/');
        let url: Url = format!("{}/", base.strip_suffix("/mcp").unwrap_or(base))
            .parse()
            .with_context(|| format!("`{url}` is not a URL"))?;
        let credentials = [Credential::Bearer(token.into())];
        Ok(Self { endpoint: Endpoint::new(url.clone(), &credentials, Guard::Open)?, url })
    }

    /// By the environment, by `operator.json` or by what `login` saved. A saved token goes to its
    /// own URL only.
    pub fn find(place: &Place) -> anyhow::Result<Self> {
        Self::find_with(place, true)
    }

    /// Whatever `workspace use` has chosen.
    pub fn find_at_home(place: &Place) -> anyhow::Result<Self> {
        Self::find_with(place, false)
    }

    /// For what only a person may do, so what `login` saved comes before `operator.json`.
    pub fn find_in_person(place: &Place) -> anyhow::Result<Self> {
        let usual = Self::find(place)?;
        let is_meant = |session: &SavedLogin| {
            variable(TOKEN_VARIABLE).is_none() && session.gateway_url.origin() == usual.url.origin()
        };
        let Some(session) = SavedLogin::load().filter(is_meant) else { return Ok(usual) };
        let Operator { url, token } = Saved::Login(session.into()).into_operator(place, true);
        Self::new(&url, &token)
    }

    fn find_with(place: &Place, follows_choice: bool) -> anyhow::Result<Self> {
        let folder = place.folder();
        let data = folder.0.display();
        let saved = Saved::find(place).map(|saved| saved.into_operator(place, follows_choice));

        match (variable(URL_VARIABLE), variable(TOKEN_VARIABLE), saved) {
            (Some(url), Some(token), _) => Self::new(&url, &token),
            (Some(url), None, Some(saved)) => Self::new(&url, &saved.token),
            (Some(_), None, None) => bail!(
                "{URL_VARIABLE} is set, so {TOKEN_VARIABLE} must be set too, or run \
                 `counterfoil login`"
            ),
            // Whatever listens on its port by now must not be sent the token.
            (None, _, Some(_)) if folder.has_stopped() => {
                bail!("the gateway of {data} is not running; start it with `counterfoil serve`")
            }
            (None, token, Some(operator)) => {
                Self::new(&operator.url, &token.unwrap_or(operator.token))
            }
            (None, _, None) => bail!(
                "no gateway has run in {data}; start one with `counterfoil serve`, point at its \
                 file with --config, sign in with `counterfoil login URL`, or set {URL_VARIABLE} \
                 and {TOKEN_VARIABLE}"
            ),
        }
    }

    pub async fn send_mcp(
        &self,
        method: Method,
        headers: HeaderMap,
        body: String,
    ) -> Result<Response, outbound::Error> {
        let headers = mcp::headers::for_post().into_iter().chain(headers);
        let mut request =
            Request { method, path: Some("mcp".into()), body: body.into(), ..Request::default() };
        request.headers.extend(headers);
        self.endpoint.send(request).await
    }

    /// How long a call may take there.
    pub async fn call_patience(&self) -> anyhow::Result<Duration> {
        let response = self.open(Method::GET, "/readyz", Wire::default()).await?;
        let readiness: Readiness = serde_json::from_slice(&body_of(response).await?)
            .with_context(|| format!("{} does not answer like a Counterfoil gateway", self.url))?;
        Ok(Duration::from_secs(readiness.call_seconds) + GRACE)
    }

    /// The result of an MCP request, as the text that it came as.
    pub async fn mcp(&self, method: &str, params: &str) -> anyhow::Result<String> {
        let patience = self.call_patience().await?;
        let request = jsonrpc::request(1, method, params);
        let sent = timeout(patience, self.send_mcp(Method::POST, HeaderMap::new(), request)).await;
        let response = sent.context("the gateway did not answer in time")??;
        let (status, body) = (response.status(), body_of(response).await?);
        match Message::parse(&body) {
            Ok(Message::Response { outcome, .. }) => Ok(outcome?.get().into()),
            _ => Err(refusal(status, &body)),
        }
    }

    async fn open(&self, method: Method, path: &str, wire: Wire) -> anyhow::Result<Response> {
        let mut headers = mcp::headers::for_post();
        if let Some(tag) = &wire.if_match {
            headers.insert(IF_MATCH, tag.parse()?);
        }
        let request = Request { method, path: Some(wire.target(path)), headers, body: wire.body };
        let sent = timeout(PATIENCE, self.endpoint.send(request)).await;
        match sent.context("the gateway did not answer in time")? {
            Err(outbound::Error::Unsent(cause)) => {
                bail!("{cause}; is `counterfoil serve` running?")
            }
            sent => Ok(sent?),
        }
    }

    /// Fails with the gateway's own message unless the status is a success.
    async fn send(&self, method: Method, path: &str, wire: Wire) -> anyhow::Result<Response> {
        let response = self.open(method, path, wire).await?;
        if response.status().is_success() {
            return Ok(response);
        }
        Err(refusal(response.status(), &body_of(response).await?))
    }

    pub async fn ask<O: Operation<Answer: DeserializeOwned>>(
        &self,
        operation: O,
    ) -> anyhow::Result<O::Answer> {
        read(self.ask_for_stream(operation).await?).await
    }

    /// For an answer that is empty, or is printed as it comes.
    pub async fn ask_for_text<O: Operation>(&self, operation: O) -> anyhow::Result<String> {
        Ok(String::from_utf8(body_of(self.ask_for_stream(operation).await?).await?)?)
    }

    pub async fn ask_for_stream<O: Operation>(&self, operation: O) -> anyhow::Result<Response> {
        self.send(O::METHOD, O::PATH, operation.write()).await
    }

    /// For a route that is no operation. `path` begins with `/`.
    pub async fn visit<T: DeserializeOwned>(
        &self,
        method: Method,
        path: &str,
        body: String,
    ) -> anyhow::Result<T> {
        let wire = Wire { body: body.into(), ..Wire::default() };
        read(self.send(method, path, wire).await?).await
    }
}

async fn body_of(response: Response) -> anyhow::Result<Vec<u8>> {
    Ok(response.into_body().whole(REPLY_MAX).await?.into())
}

async fn read<T: DeserializeOwned>(response: Response) -> anyhow::Result<T> {
    serde_json::from_slice(&body_of(response).await?)
        .context("the gateway's answer cannot be read; is it of another version?")
}

/// What the gateway answered in place of a success.
#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub struct GatewayRefusal {
    pub status: StatusCode,
    message: String,
}

impl GatewayRefusal {
    pub fn status_of(error: &anyhow::Error) -> Option<StatusCode> {
        error.downcast_ref::<Self>().map(|refusal| refusal.status)
    }
}

pub fn refusal(status: StatusCode, body: &[u8]) -> anyhow::Error {
    let body: Value = serde_json::from_slice(body).unwrap_or_default();
    if let Ok(diagnostics) = filtrera::Diagnostics::deserialize(&body["error"]["details"]) {
        return diagnostics.into();
    }
    let said = [&body["error"]["message"], &body["detail"], &body["error"]]
        .into_iter()
        .find_map(Value::as_str);
    let message = match (status, said) {
        (StatusCode::UNAUTHORIZED, _) => {
            "the gateway refuses the token: it is unknown, expired or revoked, or lacks the scope"
        }
        (_, Some("workspace_membership_required")) => {
            "this needs a member of the workspace, and perhaps an owner or admin"
        }
        (_, Some("rate_limited")) => "too many sign-ins are waiting; try again in a while",
        (_, Some(message)) => message,
        (_, None) => &format!("the gateway answered {status}"),
    };
    anyhow!(GatewayRefusal { status, message: message.into() })
}
