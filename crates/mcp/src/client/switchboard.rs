//! Passing what a server says of its own accord to the one caller whom it concerns.
//!
//! Over stdio, and on a legacy server's shared stream, a question or a log line does not say which
//! request it belongs to. It is passed on only if there can be no doubt.

use std::sync::Arc;
use std::time::Duration;

use foldhash::HashMap;
use futures_util::FutureExt as _;
use futures_util::future::BoxFuture;
use parking_lot::Mutex;
use serde_json::value::RawValue;
use tokio::time::Instant;

use super::{Options, request_id};
use crate::Members;
use crate::jsonrpc::{self, Message, RpcError};
use crate::line::{LOG, Level, Line, PROGRESS, Pulse};

const ELICITED: &str = "notifications/elicitation/complete";
/// How long a server may go on working at a request that was given up.
const ABANDONED_FOR: Duration = Duration::from_secs(60);
/// How long after its answer a server may still log about a request.
const ECHOES_FOR: Duration = Duration::from_secs(2);

/// Whom a request is made for.
#[derive(Clone)]
pub struct Party {
    /// Tells one principal from another.
    pub who: u64,
    pub line: Option<Arc<Line>>,
    pub pulse: Pulse,
}

pub(super) struct Switchboard {
    pub options: Options,
    calls: Mutex<Calls>,
}

#[derive(Default)]
struct Calls {
    open: HashMap<u64, Party>,
    abandoned: Lingering,
    answered: Lingering,
}

/// The two principals whose requests ended last, and until when each may cause something. One of
/// the two is always somebody else, if anybody is.
#[derive(Default)]
struct Lingering([Option<(u64, Instant)>; 2]);

impl Lingering {
    fn note(&mut self, who: u64, until: Instant) {
        if self.0[0].is_some_and(|(last, _)| last != who) {
            self.0.swap(0, 1);
        }
        self.0[0] = Some((who, until));
    }

    fn has_other_than(&self, who: u64) -> bool {
        self.0.iter().flatten().any(|(other, until)| *other != who && *until > Instant::now())
    }
}

/// A request under way.
pub(super) struct Open<'a> {
    board: &'a Switchboard,
    id: u64,
    pub is_answered: bool,
}

impl Drop for Open<'_> {
    fn drop(&mut self) {
        let mut calls = self.board.calls.lock();
        match calls.open.remove(&self.id) {
            Some(party) if self.is_answered => {
                calls.answered.note(party.who, Instant::now() + ECHOES_FOR)
            }
            Some(party) => calls.abandoned.note(party.who, Instant::now() + ABANDONED_FOR),
            None => {}
        }
    }
}

impl Switchboard {
    pub fn new(options: &Options) -> Self {
        Self { options: options.clone(), calls: Mutex::default() }
    }

    pub fn open(&self, id: u64, party: Party) -> Open<'_> {
        self.calls.lock().open.insert(id, party);
        Open { board: self, id, is_answered: false }
    }

    /// `request` is the one that a message is known to belong to.
    fn line(&self, request: Option<u64>, is_log: bool) -> Option<Arc<Line>> {
        let calls = self.calls.lock();
        let party = match request {
            Some(id) => calls.open.get(&id)?,
            None => calls.open.values().next().filter(|only| {
                let may_echo = is_log && calls.answered.has_other_than(only.who);
                calls.open.len() == 1 && !calls.abandoned.has_other_than(only.who) && !may_echo
            })?,
        };
        party.line.clone()
    }

    /// Acts on a message that is not a response, and gives our answer if it needs one. `stream` is
    /// the request on whose own stream it came.
    pub fn hear(
        &self,
        message: &Message<'_>,
        stream: Option<u64>,
    ) -> Option<BoxFuture<'static, String>> {
        let masked =
            |params: &Option<&RawValue>| (self.options.mask)(params.map_or("{}", RawValue::get));
        match message {
            Message::Request { id, method, params } => {
                Some(self.answer((*id).to_owned(), method.clone(), masked(params), stream))
            }
            Message::Notification { method, params } => {
                self.pass_on(method, &masked(params), stream);
                None
            }
            Message::Response { .. } => None,
        }
    }

    fn answer(
        &self,
        id: Box<RawValue>,
        method: String,
        params: String,
        stream: Option<u64>,
    ) -> BoxFuture<'static, String> {
        let allowed = &self.options.abilities;
        let line = self.line(stream, false);
        let line =
            line.filter(|line| line.wishes.abilities.within(allowed).can_answer(&method, &params));
        let answer = async move {
            let answer = match line {
                _ if method == "ping" => Ok("{}".into()),
                Some(line) => line.ask(method, params).await,
                None => {
                    Err(RpcError::new(jsonrpc::METHOD_NOT_FOUND, "No caller can be asked this"))
                }
            };
            jsonrpc::response(&id, &answer)
        };
        answer.boxed()
    }

    fn pass_on(&self, method: &str, params: &str, stream: Option<u64>) -> Option<()> {
        let (members, Options { relist, subscriptions, .. }) =
            (Members::of(params)?, &self.options);
        match method {
            PROGRESS => {
                let request = request_id(members.raw("progressToken")?)?;
                self.calls.lock().open.get(&request)?.pulse.beat();
                self.line(Some(request), false)?.note(PROGRESS, params.into());
            }
            LOG => {
                let line = self.line(stream, true)?;
                let is_wanted = members.get::<Level>("level")? >= line.wishes.log_level?;
                is_wanted.then(|| line.note(LOG, params.into()));
            }
            ELICITED => {
                let line = self.line(stream, true).filter(|line| line.era == crate::Era::Legacy)?;
                line.note(ELICITED, params.into());
            }
            "notifications/resources/updated" => subscriptions.announce(members.get("uri")?),
            "notifications/subscriptions/acknowledged" => {
                let honoured = members.get::<Members>("notifications")?;
                subscriptions.held.send_replace(honoured.get("resourceSubscriptions")?);
            }
            _ if method.ends_with("/list_changed") => relist.notify_one(),
            _ => {}
        }
        Some(())
    }
}
