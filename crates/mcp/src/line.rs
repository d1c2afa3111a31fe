//! The way back to whoever made a request, for what a server says before it answers.

use std::collections::VecDeque;
use std::sync::{Arc, OnceLock};

use budget::{Share, tab};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tokio::sync::{Notify, oneshot};
use tokio::time::Instant;

use crate::Era;
use crate::jsonrpc::{INTERNAL_ERROR, RpcError};

pub const PROGRESS: &str = "notifications/progress";
pub const LOG: &str = "notifications/message";
pub const ELICITATION: &str = "elicitation/create";
/// A caller who reads too slowly loses the notes past these, and never holds a server up.
const WAITING_MAX: usize = 512;
const NOTE_BYTES_MAX: usize = 64 << 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    Debug,
    Info,
    Notice,
    Warning,
    Error,
    Critical,
    Alert,
    Emergency,
}

/// The capabilities of a client that can be relayed.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Abilities {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub elicitation: Option<Box<Value>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sampling: Option<Box<Value>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub roots: Option<Box<Value>>,
    #[serde(skip_serializing_if = "Option::is_none", skip_deserializing)]
    pub extensions: Option<Box<Value>>,
}

impl Abilities {
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    /// Those of a caller that a server with these `allowed` ones is told of.
    pub(crate) fn within(&self, allowed: &Self) -> Self {
        let both = |own: &Option<_>, allowed: &Option<_>| allowed.as_ref().and(own.clone());
        Self {
            elicitation: both(&self.elicitation, &allowed.elicitation),
            sampling: both(&self.sampling, &allowed.sampling),
            roots: both(&self.roots, &allowed.roots),
            extensions: allowed.extensions.clone(),
        }
    }

    pub(crate) fn can_answer(&self, method: &str, params: &str) -> bool {
        match (method, &self.elicitation) {
            (ELICITATION, Some(modes)) => {
                let mode = crate::Members::of(params).and_then(|all| all.get::<String>("mode"));
                match mode.as_deref().unwrap_or("form") {
                    // Naming no mode means forms.
                    "form" => modes["form"].is_object() || modes["url"].is_null(),
                    other => modes[other].is_object(),
                }
            }
            ("sampling/createMessage", _) => self.sampling.is_some(),
            ("roots/list", _) => self.roots.is_some(),
            _ => false,
        }
    }
}

/// What a caller wants to hear of, and can answer.
#[derive(Clone, Default)]
pub struct Wishes {
    pub abilities: Abilities,
    /// As JSON.
    pub progress_token: Option<String>,
    pub log_level: Option<Level>,
}

/// The JSON of a result, or an error.
pub type Answer = Result<String, RpcError>;

pub enum Event {
    Note { method: &'static str, params: String },
    Question(Question),
}

impl Event {
    fn bytes(&self) -> usize {
        let (Self::Note { params, .. } | Self::Question(Question { params, .. })) = self;
        params.len()
    }
}

pub struct Question {
    pub method: String,
    pub params: String,
    pub answer: oneshot::Sender<Answer>,
}

pub struct Line {
    pub(crate) era: Era,
    pub(crate) wishes: Wishes,
    activity: Mutex<Activity>,
    news: Notify,
    /// What its server says passes this first. It gives `None` for what must not pass.
    screen: OnceLock<Sieve>,
}

/// When a server last reported progress on a request, whether or not its caller listens.
#[derive(Clone, Default)]
pub struct Pulse(Arc<Mutex<Option<Instant>>>);

impl Pulse {
    pub(crate) fn beat(&self) {
        *self.0.lock() = Some(Instant::now());
    }

    pub fn last(&self) -> Option<Instant> {
        *self.0.lock()
    }
}

pub type Sieve = Box<dyn Fn(&str) -> Option<String> + Send + Sync>;

struct Activity {
    last: Instant,
    open_questions: usize,
    /// `None` once nobody listens. Unlike a channel, it takes no memory while it is empty.
    waiting: Option<VecDeque<Event>>,
    /// For those.
    memory: Share,
}

/// The caller's end of a line.
pub struct Listener(Arc<Line>);

impl Listener {
    pub fn try_next(&self) -> Option<Event> {
        let Activity { waiting, memory, .. } = &mut *self.0.activity.lock();
        waiting.as_mut()?.pop_front().inspect(|event| memory.shrink(event.bytes()))
    }

    pub async fn next(&self) -> Event {
        loop {
            match self.try_next() {
                Some(event) => return event,
                None => self.0.news.notified().await,
            }
        }
    }
}

impl Drop for Listener {
    fn drop(&mut self) {
        let Activity { waiting, memory, .. } = &mut *self.0.activity.lock();
        *waiting = None;
        memory.resize(0);
    }
}

impl Line {
    /// `None` for a caller who wishes for nothing but the answer.
    pub fn open(era: Era, wishes: &Wishes) -> Option<(Arc<Self>, Listener)> {
        let Wishes { abilities, progress_token, log_level } = wishes;
        (progress_token.is_some() || log_level.is_some() || !abilities.is_empty()).then(|| {
            let (waiting, memory) = (Some(VecDeque::new()), tab::open());
            let activity =
                Activity { last: Instant::now(), open_questions: 0, waiting, memory }.into();
            let line = Arc::new(Self {
                era,
                wishes: wishes.clone(),
                activity,
                news: Notify::new(),
                screen: OnceLock::new(),
            });
            (line.clone(), Listener(line))
        })
    }

    /// When there was last a question that a person may be pondering.
    pub fn last_active(&self) -> Instant {
        let activity = self.activity.lock();
        if activity.open_questions > 0 { Instant::now() } else { activity.last }
    }

    pub fn screen_with(&self, screen: Sieve) {
        let _ = self.screen.set(screen);
    }

    pub fn can_open_links(&self) -> bool {
        self.wishes.abilities.can_answer(ELICITATION, r#"{"mode":"url"}"#)
    }

    /// Progress must grow from note to note, and the server's own is still to come.
    pub fn tell_of_waiting(&self, message: &str) {
        let waited = self.activity.lock().last.elapsed().as_secs_f64();
        let params = serde_json::json!({ "progress": waited * 1e-9, "message": message });
        self.send(Event::Note { method: PROGRESS, params: params.to_string() });
    }

    fn send(&self, mut event: Event) {
        if let Some(screen) = self.screen.get() {
            let (Event::Note { params, .. } | Event::Question(Question { params, .. })) =
                &mut event;
            let Some(screened) = screen(params) else { return };
            *params = screened;
        }
        let Activity { waiting, memory, .. } = &mut *self.activity.lock();
        if let Some(waiting) = waiting.as_mut().filter(|all| all.len() < WAITING_MAX)
            && memory.grow(event.bytes())
        {
            waiting.push_back(event);
            self.news.notify_one();
        }
    }

    pub(crate) fn note(&self, method: &'static str, params: String) {
        if params.len() <= NOTE_BYTES_MAX {
            self.send(Event::Note { method, params });
        }
    }

    pub async fn ask(&self, method: String, params: String) -> Answer {
        let (answer, answered) = oneshot::channel();
        self.send(Event::Question(Question { method, params, answer }));
        self.activity.lock().open_questions += 1;
        let answer = answered.await;
        let mut activity = self.activity.lock();
        (activity.last, activity.open_questions) = (Instant::now(), activity.open_questions - 1);
        answer.unwrap_or_else(|_| Err(RpcError::new(INTERNAL_ERROR, "The caller gave no answer")))
    }
}

/// What a modern request adds when it is made again with the input that was asked for.
#[derive(Clone, Default)]
pub struct Resumption {
    /// A JSON object.
    pub responses: Option<String>,
    pub state: Option<String>,
}

/// A modern result that asks for input. `requests` is a JSON object.
pub fn input_required(requests: Option<&str>, state: &str) -> String {
    let requests = requests.map(|json| format!(r#","inputRequests":{json}"#)).unwrap_or_default();
    format!(r#"{{"resultType":"input_required","requestState":{}{requests}}}"#, crate::quote(state))
}
