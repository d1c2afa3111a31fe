//! Finding out which era a server speaks, and opening the conversation.

use std::sync::Arc;
use std::time::Duration;

use http::StatusCode;
use serde::Deserialize;
use serde_json::Value;

use super::{Client, Error, Http, Options, Outgoing, Transport, Way, is_turned_away, sse, stdio};
use crate::jsonrpc::{self, HEADER_MISMATCH, MISSING_CAPABILITY, UNSUPPORTED_VERSION};
use crate::revision::is_legacy;
use crate::{Era, Excerpt, IDENTITY, LEGACY_VERSIONS, MODERN_VERSION, quote};

/// Some legacy stdio servers ignore a method that they do not know.
const PROBE_SILENCE: Duration = Duration::from_secs(2);

/// What a server says of itself, in either era.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Introduction {
    capabilities: Value,
    instructions: Value,
}

impl Introduction {
    pub(super) fn has(&self, capability: &str) -> bool {
        self.capabilities[capability].is_object()
    }

    pub(super) fn announces_changes(&self) -> bool {
        ["tools", "prompts", "resources"]
            .iter()
            .any(|list| self.capabilities[list]["listChanged"] == true)
            || self.capabilities["resources"]["subscribe"] == true
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Discovered {
    supported_versions: Vec<String>,
    #[serde(flatten)]
    introduction: Introduction,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Initialized {
    pub(super) protocol_version: String,
    #[serde(flatten)]
    pub(super) introduction: Introduction,
}

impl Initialized {
    pub(super) fn request(options: &Options) -> Outgoing {
        let (version, abilities) =
            (quote(LEGACY_VERSIONS[0]), serde_json::json!(options.abilities).to_string());
        let params = [
            ("protocolVersion", &*version),
            ("capabilities", &abilities),
            ("clientInfo", IDENTITY),
        ];
        Outgoing::plain(Era::Legacy, "initialize", &params)
    }

    pub(super) fn parse(result: &Excerpt) -> Result<Self, Error> {
        match serde_json::from_str::<Self>(result.get()) {
            Ok(reply) if is_legacy(&reply.protocol_version) => Ok(reply),
            Ok(Self { protocol_version, .. }) => Err(Error::BadReply(format!(
                "it speaks the unknown revision {protocol_version:.32}"
            ))),
            Err(error) => Err(Error::BadReply(format!("its handshake is malformed: {error}"))),
        }
    }

    pub(super) fn notification() -> String {
        jsonrpc::notification("notifications/initialized", "{}")
    }
}

impl Client {
    pub fn instructions(&self) -> &str {
        self.introduction.instructions.as_str().unwrap_or_default()
    }

    pub async fn connect(way: Way<'_>, options: Options) -> Result<Self, Error> {
        let mut transport = Transport::open(way, &options).await?;
        let modern = match options.era {
            Some(Era::Modern) => Some(transport.discover().await?),
            Some(Era::Legacy) => None,
            None => transport.probe().await?,
        };
        if matches!(&transport, Transport::Stdio(stdio) if !stdio.is_open()) {
            // The probe itself can bring a legacy server down.
            transport = Transport::open(way, &options).await?;
        }
        let (era, introduction) = match modern {
            Some(introduction) => (Era::Modern, introduction),
            None => match transport.initialize().await {
                // A slow starter that answered the probe after we gave up is now set on modern.
                Err(error)
                    if error.code() == Some(UNSUPPORTED_VERSION) && options.era.is_none() =>
                {
                    (Era::Modern, transport.discover().await?)
                }
                Err(refusal) => {
                    transport = Transport::of_2024(way, &options, refusal).await?;
                    (Era::Legacy, transport.initialize().await?)
                }
                Ok(introduction) => (Era::Legacy, introduction),
            },
        };
        Ok(Self { transport, era, introduction })
    }
}

impl Transport {
    async fn open(way: Way<'_>, options: &Options) -> Result<Self, Error> {
        Ok(match way {
            Way::Command(launch, listener) => {
                let started = launch.start(listener.clone()).await;
                let unsent = |error| Error::Unsent(format!("cannot start its keeper: {error}"));
                Self::Stdio(stdio::over(started.map_err(unsent)?, options))
            }
            Way::Url(url, credentials) => {
                Self::Http(Arc::new(Http::new(url.clone(), credentials, options)?))
            }
        })
    }

    /// A URL that refuses a POST may be that of a stream. If it is not, the refusal stands.
    async fn of_2024(way: Way<'_>, options: &Options, refusal: Error) -> Result<Self, Error> {
        match (way, refusal.status()) {
            (Way::Url(url, credentials), Some(status))
                if status.is_client_error() && !is_turned_away(status) =>
            {
                sse::open(url, credentials, options).await?.map(Self::Sse).ok_or(refusal)
            }
            _ => Err(refusal),
        }
    }

    /// `None` means legacy. Servers refuse an unknown method in too many ways to list, so only the
    /// failures that say nothing about the era are errors.
    async fn probe(&self) -> Result<Option<Introduction>, Error> {
        let is_stdio = matches!(self, Self::Stdio(_));
        let error = tokio::select! {
            discovered = self.discover() => match discovered {
                Ok(introduction) => return Ok(Some(introduction)),
                Err(error) => error,
            },
            () = tokio::time::sleep(PROBE_SILENCE), if is_stdio => return Ok(None),
        };
        let offered = |data: &Value| {
            data["supported"].as_array().is_some_and(|all| all.contains(&MODERN_VERSION.into()))
        };
        if matches!(&error, Error::Rpc { error, .. } if error.data.as_deref().is_some_and(offered))
        {
            return self.discover().await.map(Some);
        }
        let is_no_verdict = match error.status() {
            // That is how the Java SDK refuses an unknown method.
            Some(StatusCode::INTERNAL_SERVER_ERROR) => false,
            Some(status) => status.is_server_error() || is_turned_away(status),
            None => !is_stdio && matches!(error, Error::Unsent(_) | Error::Disconnected(_)),
        };
        let is_modern = matches!(error.code(), Some(HEADER_MISMATCH | MISSING_CAPABILITY));
        if is_no_verdict || is_modern { Err(error) } else { Ok(None) }
    }

    async fn discover(&self) -> Result<Introduction, Error> {
        let result = self.request(Outgoing::plain(Era::Modern, "server/discover", &[])).await?;
        serde_json::from_str::<Discovered>(result.get())
            .ok()
            .filter(|reply| {
                reply.supported_versions.iter().any(|version| version == MODERN_VERSION)
            })
            .map(|reply| reply.introduction)
            .ok_or_else(|| Error::BadReply(format!("it does not offer revision {MODERN_VERSION}")))
    }

    async fn initialize(&self) -> Result<Introduction, Error> {
        match self {
            Self::Http(http) => http.initialize().await,
            Self::Stdio(duplex) | Self::Sse(duplex) => {
                let request = Initialized::request(&self.board().options);
                let reply = Initialized::parse(&duplex.request(request).await?)?;
                duplex.send(Initialized::notification()).await?;
                Ok(reply.introduction)
            }
        }
    }
}
