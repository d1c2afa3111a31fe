//! Sessions, which the legacy era needs for questions, cancellation and subscriptions.
//!
//! An id says all that `initialize` did, so any node serves it, also after a restart. It proves
//! nothing: what is kept for a session is kept under the principal who presents it.

use std::sync::Arc;

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine as _};
use budget::{Share, tab};
use foldhash::HashMap;
use http::HeaderValue;
use mcp::Era;
use mcp::incoming::{Filter, SUBSCRIPTIONS_MAX};
use mcp::jsonrpc::{INVALID_PARAMS, RpcError};
use mcp::line::{Abilities, Answer, Level, Wishes};
use parking_lot::Mutex;
use runtime::Session;
use serde::{Deserialize, Serialize};
use tokio::sync::{oneshot, watch};
use tokio_util::sync::CancellationToken;

const ID_BYTES_MAX: usize = 1024;
/// Past these, whoever has most that are idle loses their log levels and subscriptions.
const KEPT_MAX: usize = 10_000;

/// A random part, what the client can answer, its name, and its revision.
#[derive(Serialize, Deserialize)]
struct Id(String, Abilities, Option<String>, #[serde(default)] String);

#[derive(Default)]
pub struct Sessions(Mutex<HashMap<(u64, HeaderValue), Arc<Legacy>>>);

pub struct Legacy {
    pub client: Option<String>,
    pub version: String,
    abilities: Abilities,
    pub filter: watch::Sender<Filter>,
    pub ended: CancellationToken,
    state: Mutex<State>,
    /// For its subscriptions.
    memory: Mutex<Share>,
}

/// Ids are JSON.
#[derive(Default)]
struct State {
    level: Option<Level>,
    calls: HashMap<String, CancellationToken>,
    questions: HashMap<String, oneshot::Sender<Answer>>,
    /// Ends the stream of notifications, of which there is one.
    stream: CancellationToken,
}

impl Sessions {
    /// `None` if it is no id of ours, or has been ended.
    pub fn find(&self, principal: u64, id: &HeaderValue) -> Option<Arc<Legacy>> {
        let mut all = self.0.lock();
        if let Some(known) = all.get(&(principal, id.clone())) {
            return (!known.ended.is_cancelled()).then(|| known.clone());
        }
        if all.len() >= KEPT_MAX {
            let is_idle = |session: &Arc<Legacy>| Arc::strong_count(session) == 1;
            let mut counts = HashMap::<u64, usize>::default();
            for ((owner, _), _) in all.iter().filter(|(_, session)| is_idle(session)) {
                *counts.entry(*owner).or_default() += 1;
            }
            let most = counts.values().copied().max().unwrap_or_default();
            all.retain(|(owner, _), session| !is_idle(session) || counts[owner] <= most / 2);
        }
        // A copy, as a header keeps the whole buffer of its request alive.
        let copy =
            HeaderValue::from_bytes(id.as_bytes()).ok().filter(|id| id.len() <= ID_BYTES_MAX)?;
        let Id(_, abilities, client, version) =
            serde_json::from_slice(&BASE64_URL_SAFE_NO_PAD.decode(id).ok()?).ok()?;
        let filter = watch::Sender::new(Filter {
            tools_list_changed: true,
            prompts_list_changed: true,
            resources_list_changed: true,
            ..Filter::default()
        });
        let (ended, state) = Default::default();
        let memory = tab::open().into();
        let legacy = Arc::new(Legacy { client, version, abilities, filter, ended, state, memory });
        Some(all.entry((principal, copy)).or_insert(legacy).clone())
    }
}

impl Legacy {
    pub fn new_id(version: &str, abilities: Abilities, client: Option<String>) -> String {
        let encoded = |id: Id| BASE64_URL_SAFE_NO_PAD.encode(serde_json::json!(id).to_string());
        let (random, client) = (model::random_secret(), client.map(|name| format!("{name:.64}")));
        let whole = encoded(Id(random.clone(), abilities, client, version.into()));
        if whole.len() <= ID_BYTES_MAX {
            whole
        } else {
            encoded(Id(random, Abilities::default(), None, version.into()))
        }
    }

    pub fn wishes(&self, progress_token: Option<String>) -> Wishes {
        let log_level = self.state.lock().level.or(Some(Level::Debug));
        Wishes { abilities: self.abilities.clone(), progress_token, log_level }
    }

    pub fn set_level(&self, level: Level) {
        self.state.lock().level = Some(level);
    }

    pub fn begin(&self, id: &str, hung_up: CancellationToken) {
        self.state.lock().calls.insert(id.into(), hung_up);
    }

    pub fn finish(&self, id: &str, questions: &[String]) {
        let mut state = self.state.lock();
        state.calls.remove(id);
        questions.iter().for_each(|question| drop(state.questions.remove(question)));
    }

    pub fn cancel(&self, id: &str) {
        self.state.lock().calls.get(id).inspect(|call| call.cancel());
    }

    /// Gives the id under which the answer is expected.
    pub fn expect(&self, answer: oneshot::Sender<Answer>) -> String {
        let id = mcp::quote(&model::random_secret());
        self.state.lock().questions.insert(id.clone(), answer);
        id
    }

    pub fn answer(&self, id: &str, answer: Answer) {
        let _ = self.state.lock().questions.remove(id).map(|asker| asker.send(answer));
    }

    pub async fn subscribe(&self, session: &Session, uri: String) -> Result<(), RpcError> {
        if self.filter.borrow().resource_subscriptions.len() >= SUBSCRIPTIONS_MAX {
            let said = format!("A session follows at most {SUBSCRIPTIONS_MAX} resources");
            return Err(RpcError::new(INVALID_PARAMS, said));
        }
        if !session.can_follow(&uri) && session.description(&uri).is_none() {
            return Err(mcp::answers::unknown_resource(Era::Legacy, &uri));
        }
        let is_new = !self.filter.borrow().resource_subscriptions.contains(&uri);
        if is_new && !self.memory.lock().grow(weight(&uri)) {
            let said = "This caller has its share of limits.node_memory already";
            return Err(RpcError::new(INVALID_PARAMS, said));
        }
        self.filter.send_modify(|filter| _ = filter.resource_subscriptions.insert(uri.clone()));
        session.settle(&uri).await;
        Ok(())
    }

    pub fn unsubscribe(&self, uri: &str) {
        if self.filter.send_if_modified(|filter| filter.resource_subscriptions.remove(uri)) {
            self.memory.lock().shrink(weight(uri));
        }
    }

    /// Ends the earlier stream, and gives what ends this one.
    pub fn replace_stream(&self) -> CancellationToken {
        let new = self.ended.child_token();
        std::mem::replace(&mut self.state.lock().stream, new.clone()).cancel();
        new
    }

    pub fn end(&self) {
        self.ended.cancel();
        self.state.lock().calls.values().for_each(CancellationToken::cancel);
    }
}

/// A subscription is noted at several places on its way to the server.
fn weight(uri: &str) -> usize {
    4 * (uri.len() + size_of::<String>())
}
