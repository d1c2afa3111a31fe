//! Being a server: reading a client's POST, of either era.

use std::collections::BTreeSet;

use bytestring::ByteString;
use http::{HeaderMap, StatusCode};
use serde::{Deserialize, Serialize};
use serde_json::json;
use serde_json::value::RawValue;

use crate::client::List;
use crate::jsonrpc::{self, Message, RpcError};
use crate::line::{Abilities, Answer, Level, Resumption, Wishes};
use crate::revision::{CAPABILITIES_KEY, CLIENT_KEY, LOG_LEVEL_KEY, VERSION_KEY, is_legacy};
use crate::{Era, LEGACY_VERSIONS, MODERN_VERSION, Members, Meta, headers};

const TOOL_NAME_MAX: usize = 128;
pub const URI_BYTES_MAX: usize = 8192;
/// For one client.
pub const SUBSCRIPTIONS_MAX: usize = 100;

type Params<'a> = Members<'a, str>;

/// What an endpoint serves.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Offer {
    Tools,
    Everything,
}

pub enum Incoming<'a> {
    Request(Box<Request<'a>>),
    /// To the question of this id.
    Answer(&'a RawValue, Answer),
    /// The request of this id.
    Cancelled(&'a RawValue),
    Other,
}

/// A request that passed its era's checks.
pub struct Request<'a> {
    pub id: &'a RawValue,
    pub era: Era,
    /// The name that the client gives itself in this request.
    pub client: Option<String>,
    pub wishes: Wishes,
    pub method: Method,
}

pub enum Method {
    Initialize {
        version: &'static str,
    },
    Discover,
    Ping,
    ListTools,
    List(List),
    /// What an upstream or a component is to do.
    Work {
        work: Work,
        meta: Meta,
        resumption: Resumption,
    },
    SetLevel(Level),
    Subscribe(String),
    Unsubscribe(String),
    Listen(Filter),
}

/// `arguments` and `params` are JSON objects.
pub enum Work {
    CallTool { name: String, arguments: ByteString },
    GetPrompt { name: String, arguments: ByteString },
    ReadResource { uri: String },
    Complete { params: serde_json::Value },
}

/// The changes that a client wants to hear of.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Filter {
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub tools_list_changed: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub prompts_list_changed: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub resources_list_changed: bool,
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub resource_subscriptions: BTreeSet<String>,
}

/// An HTTP status and a JSON-RPC error to send with it.
pub struct Refusal {
    pub status: StatusCode,
    pub body: String,
}

impl Refusal {
    pub fn new(status: StatusCode, id: Option<&RawValue>, error: &RpcError) -> Self {
        Self { status, body: jsonrpc::failure(id, error) }
    }
}

pub(crate) fn read<'a>(
    headers: &HeaderMap,
    body: &'a ByteString,
    offer: Offer,
) -> Result<Incoming<'a>, Refusal> {
    let members =
        |params: Option<&'a RawValue>| params.map_or(Some(Members::default()), Members::within);
    let message = Message::of(body);
    Ok(match message.map_err(|error| Refusal::new(StatusCode::BAD_REQUEST, None, &error))? {
        Message::Request { id, method, params } => Incoming::Request(Box::new(request(
            headers,
            body,
            id,
            &method,
            members(params),
            offer,
        )?)),
        Message::Response { id: Some(id), outcome } => {
            Incoming::Answer(id, outcome.map(|result| result.get().into()))
        }
        Message::Notification { method, params } if method == "notifications/cancelled" => {
            let id = members(params).and_then(|params| params.get("requestId"));
            id.map_or(Incoming::Other, Incoming::Cancelled)
        }
        _ => Incoming::Other,
    })
}

fn request<'a>(
    headers: &HeaderMap,
    body: &ByteString,
    id: &'a RawValue,
    method: &str,
    params: Option<Params<'a>>,
    offer: Offer,
) -> Result<Request<'a>, Refusal> {
    let refuse = |status, error| Refusal::new(status, Some(id), &error);
    let meta: Members = params.as_ref().and_then(|params| params.get("_meta")).unwrap_or_default();
    let header_version = headers.get(headers::VERSION).map(|value| value.to_str().unwrap_or(""));
    let is_modern = meta.raw(VERSION_KEY).is_some()
        || (method != "initialize" && header_version.is_some_and(|version| !is_legacy(version)));
    let era = if is_modern { Era::Modern } else { Era::Legacy };
    if is_modern {
        check_envelope(headers, method, params.as_ref(), &meta)
            .map_err(|error| refuse(StatusCode::BAD_REQUEST, error))?;
    }

    let unknown = || {
        // To a legacy client a 404 would mean that its session is lost.
        let status = if is_modern { StatusCode::NOT_FOUND } else { StatusCode::OK };
        refuse(status, RpcError::method_not_found())
    };
    let (is_object, params) = (params.is_some(), params.unwrap_or_default());
    let known = Method::of(method, era, offer, body, &params, &meta).ok_or_else(unknown)?;
    let method = known
        .filter(|_| is_object)
        .ok_or_else(|| refuse(StatusCode::OK, RpcError::invalid_params()))?;

    let (client, abilities) = match method {
        Method::Initialize { .. } => {
            (params.get::<Members>("clientInfo"), params.get("capabilities"))
        }
        _ => (meta.get::<Members>(CLIENT_KEY), meta.get::<Abilities>(CAPABILITIES_KEY)),
    };
    let wishes = Wishes {
        abilities: abilities.unwrap_or_default(),
        progress_token: meta.present("progressToken").map(|json| json.get().into()),
        log_level: meta.get(LOG_LEVEL_KEY),
    };
    Ok(Request { id, era, client: client.and_then(|client| client.get("name")), wishes, method })
}

impl Method {
    /// `None` for an unknown method, and `Some(None)` for parameters that do not fit it.
    fn of(
        method: &str,
        era: Era,
        offer: Offer,
        body: &ByteString,
        params: &Params<'_>,
        meta: &Members<'_>,
    ) -> Option<Option<Self>> {
        // A listing is one page, since some clients never ask for a second.
        let listing = |method| params.present("cursor").is_none().then_some(method);
        let uri = || params.get::<String>("uri").filter(|uri| uri.len() <= URI_BYTES_MAX);
        let work = |work: Option<Work>| {
            let responses = params.present("inputResponses");
            let work = work.filter(|_| responses.is_none_or(|json| json.starts_with('{')))?;
            let state = params.get("requestState");
            let resumption = Resumption { responses: responses.map(Into::into), state };
            Some(Self::Work { work, meta: Meta::onward(meta), resumption })
        };
        Some(match (method, era) {
            ("initialize", Era::Legacy) => initialize(params),
            ("ping", Era::Legacy) => Some(Self::Ping),
            ("server/discover", Era::Modern) => Some(Self::Discover),
            ("tools/list", _) => listing(Self::ListTools),
            ("tools/call", _) => work(
                named(params, body).map(|(name, arguments)| Work::CallTool { name, arguments }),
            ),
            _ if offer == Offer::Tools => return None,
            ("prompts/get", _) => work(
                named(params, body).map(|(name, arguments)| Work::GetPrompt { name, arguments }),
            ),
            ("resources/read", _) => work(uri().map(|uri| Work::ReadResource { uri })),
            ("completion/complete", _) => {
                let params = serde_json::from_str(&params.edited(&[("_meta", None)])).ok();
                work(params.map(|params| Work::Complete { params }))
            }
            ("logging/setLevel", Era::Legacy) => params.get("level").map(Self::SetLevel),
            ("resources/subscribe", Era::Legacy) => uri().map(Self::Subscribe),
            ("resources/unsubscribe", Era::Legacy) => uri().map(Self::Unsubscribe),
            ("subscriptions/listen", Era::Modern) => {
                let is_small = |all: &Filter| all.resource_subscriptions.len() <= SUBSCRIPTIONS_MAX;
                params.get("notifications").filter(is_small).map(Self::Listen)
            }
            _ => listing(Self::List(List::ALL.into_iter().find(|list| list.method() == method)?)),
        })
    }
}

/// The protocol version in a request's `_meta`, which only the modern era puts there.
pub fn modern_version(params: &Members<'_>) -> Option<String> {
    params.get::<Members>("_meta")?.get(VERSION_KEY)
}

fn check_envelope(
    headers: &HeaderMap,
    method: &str,
    params: Option<&Params<'_>>,
    meta: &Members<'_>,
) -> Result<(), RpcError> {
    let missing = |key| RpcError::new(jsonrpc::INVALID_PARAMS, format!("_meta lacks {key}"));
    let version = meta.text(VERSION_KEY).ok_or_else(|| missing(VERSION_KEY))?;
    meta.get::<Members>(CAPABILITIES_KEY).ok_or_else(|| missing(CAPABILITIES_KEY))?;

    headers::expect(headers, &headers::VERSION, &version)?;
    headers::expect(headers, &headers::METHOD, method)?;
    if let Some(name) = headers::named_by(method).and_then(|key| params?.text(key)) {
        headers::expect(headers, &headers::NAME, &name)?;
    }

    if version != MODERN_VERSION {
        let data = json!({ "supported": [MODERN_VERSION], "requested": version });
        let error = RpcError::new(jsonrpc::UNSUPPORTED_VERSION, "Unsupported protocol version");
        return Err(RpcError { data: Some(data.into()), ..error });
    }
    Ok(())
}

fn initialize(params: &Params<'_>) -> Option<Method> {
    let requested: String = params.get("protocolVersion")?;
    let is_malformed = |key| params.present(key).is_some_and(|json| !json.starts_with('{'));
    if is_malformed("capabilities") || is_malformed("clientInfo") {
        return None;
    }
    let version = LEGACY_VERSIONS.into_iter().find(|version| *version == requested);
    Some(Method::Initialize { version: version.unwrap_or(LEGACY_VERSIONS[0]) })
}

/// The name and the arguments that a message means to call a tool with, whatever is wrong with it.
pub fn attempted_call(body: &[u8]) -> Option<(Option<String>, &str)> {
    const CALLS: [&str; 4] = ["tools/call", "prompts/get", "resources/read", "completion/complete"];
    let (method, params) = match Message::parse(body) {
        Ok(Message::Request { method, params, .. } | Message::Notification { method, params }) => {
            (method, params)
        }
        Ok(Message::Response { .. }) => return None,
        Err(_) => {
            let is_named = |method: &str| memchr::memmem::find(body, method.as_bytes()).is_some();
            return CALLS.into_iter().any(is_named).then_some((None, "{}"));
        }
    };
    let params = params.and_then(Members::within).unwrap_or_default();
    let name = params.get("name").filter(|_| method == "tools/call");
    CALLS.contains(&&*method).then_some((name, params.present("arguments").unwrap_or("{}")))
}

/// The name and the arguments of a tool or a prompt.
fn named(params: &Params<'_>, body: &ByteString) -> Option<(String, ByteString)> {
    let name: String = params.get("name")?;
    let is_name =
        (1..=TOOL_NAME_MAX).contains(&name.len()) && name.chars().all(crate::tool::is_name_char);
    let arguments = params.present("arguments").map(|json| body.slice_ref(json));
    let arguments = arguments.unwrap_or(ByteString::from_static("{}"));
    (is_name && arguments.starts_with('{')).then_some((name, arguments))
}
