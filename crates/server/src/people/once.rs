//! A form takes effect once, however often it is sent.
//!
//! The store knows that it was taken, so no node does it again. Its answer may hold a new secret or
//! a tool's result, so that is kept only in the memory of the node that gave it.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use askama::filters::Safe;
use axum::body::{Body, to_bytes};
use axum::response::{IntoResponse, Response};
use budget::tab;
use bytes::Bytes;
use futures_util::FutureExt as _;
use futures_util::future::{BoxFuture, Shared};
use identity::Person;
use jiff::SignedDuration;
use model::{Error, random_secret};
use parking_lot::Mutex;
use receipts::Digest;
use runtime::Ticket;
use serde::{Deserialize, Serialize};

use super::Visitor;
use crate::page::Trouble;

/// Tells two forms apart that were filled in alike.
const FORM_ID: &str = "form_id";
const KEPT_FOR: Duration = Duration::from_secs(600);
const KEPT_MAX: usize = 256;
const KEPT_BYTES_MAX: usize = 16 << 20;

type Answer = Shared<BoxFuture<'static, Option<http::Response<Bytes>>>>;

#[derive(Serialize, Deserialize)]
struct Taken;

impl Ticket for Taken {
    const PURPOSE: &str = "form";
    const LIFETIME: SignedDuration = Person::LIFETIME;
}

/// The oldest first.
#[derive(Default)]
pub struct Submissions(Mutex<VecDeque<(Digest, Instant, Answer)>>);

impl Submissions {
    fn answer(&self, key: Digest, begin: impl FnOnce() -> Answer) -> Answer {
        let (mut kept, mut bytes) = (self.0.lock(), 0);
        let fitting = kept.iter().rev().take(KEPT_MAX).take_while(|(_, sent, answer)| {
            bytes += answer.peek().and_then(Option::as_ref).map_or(0, |one| one.body().len());
            bytes <= KEPT_BYTES_MAX && sent.elapsed() < KEPT_FOR
        });
        let surplus = kept.len() - fitting.count();
        kept.drain(..surplus);
        if let Some((.., answer)) = kept.iter().find(|(known, ..)| *known == key) {
            return answer.clone();
        }
        let answer = begin();
        kept.push_back((key, Instant::now(), answer.clone()));
        answer
    }
}

fn hidden(name: &str, value: &str) -> String {
    format!(r#"<input type="hidden" name="{name}" value="{value}">"#)
}

/// The field that makes a form one of its kind.
pub fn form_id() -> Safe<String> {
    Safe(hidden(FORM_ID, &random_secret()))
}

/// With the one that ties it to this session.
pub fn proof(person: &Person) -> Safe<String> {
    Safe(hidden("form_token", &person.form_token) + &form_id().0)
}

impl Visitor {
    fn key_of(&self, form: &[u8]) -> Option<Digest> {
        url::form_urlencoded::parse(form).find(|(name, _)| name == FORM_ID)?;
        let whole = [self.session().as_bytes(), self.here().as_bytes(), form].join(&b'\n');
        // It may hold a password.
        Some(self.server.gateway.node.vault.digest(&Digest::of(whole).to_string()))
    }

    /// Does `work` for `form`, unless that has been sent before. For one who is signed in.
    pub async fn once(
        &self,
        form: &[u8],
        work: impl Future<Output = Response> + Send + 'static,
    ) -> Response {
        let (key, node) = (self.key_of(form), self.server.gateway.node.clone());
        let first = async move {
            let Some(key) = key else { return work.await };
            match node.issue(&key.to_string(), &Taken).await {
                Ok(_) => work.await,
                Err(Error::Conflict(_)) => sent_before(),
                Err(error) => Trouble::from(error).into_response(),
            }
        };
        self.answer_alike(form, first).await
    }

    /// Gives `form` the answer that it has had, if any. That is enough at a link which works once,
    /// and lets no stranger write to the store.
    pub async fn answer_alike(
        &self,
        form: &[u8],
        work: impl Future<Output = Response> + Send + 'static,
    ) -> Response {
        let Some(key) = self.key_of(form) else { return work.await };
        let first = async move {
            let (head, body) = work.await.into_parts();
            Some(http::Response::from_parts(head, to_bytes(body, usize::MAX).await.ok()?))
        };
        // A second click ends the first one's request, which must not end its work.
        let begin =
            || tokio::spawn(tab::for_the_same(first)).map(|done| done.ok()?).boxed().shared();
        let answer = self.server.submissions.answer(key, begin).await;
        answer.map_or_else(sent_before, |answer| answer.map(Body::from))
    }
}

fn sent_before() -> Response {
    let cause = "this form has been sent before, so it was not acted on again";
    Trouble::from(Error::Conflict(cause.into())).into_response()
}
