//! A page for a person's browser. None loads anything, and each works without its script.

use std::sync::LazyLock;

use askama::Template;
use askama::filters::Safe;
use axum::Extension;
use axum::response::{Html, IntoResponse, Response};
use base64::prelude::{BASE64_STANDARD, Engine as _};
use http::StatusCode;
use http::header::{
    CACHE_CONTROL, CONTENT_SECURITY_POLICY, REFERRER_POLICY, X_CONTENT_TYPE_OPTIONS,
};
use sha2::{Digest as _, Sha256};
use url::Url;

use crate::people::{Visitor, proof};
use crate::problem::Problem;

const STYLE: &str = concat!(
    include_str!("../styles/base.css"),
    include_str!("../styles/frame.css"),
    include_str!("../styles/parts.css"),
    include_str!("../styles/lists.css"),
);

const SCRIPT: &str = include_str!("page.js");

static POLICY: LazyLock<String> = LazyLock::new(|| {
    let [style, script] = [STYLE, SCRIPT].map(|text| BASE64_STANDARD.encode(Sha256::digest(text)));
    format!(
        "default-src 'none'; style-src 'sha256-{style}'; script-src 'sha256-{script}'; \
         img-src data:; media-src data:; base-uri 'self'; frame-ancestors 'none'"
    )
});

#[derive(Template)]
#[template(path = "page.html")]
pub struct Page<'a> {
    pub title: &'a str,
    /// What its links are relative to. A page without one stands alone, as a card.
    pub base: Option<&'a str>,
    /// HTML.
    pub content: String,
}

impl Page<'_> {
    pub fn respond(self, status: StatusCode) -> Response {
        let headers = [
            (CONTENT_SECURITY_POLICY, &**POLICY),
            // Addresses here hold secrets, so they are told to no other site.
            (REFERRER_POLICY, "same-origin"),
            (CACHE_CONTROL, "no-store"),
            (X_CONTENT_TYPE_OPTIONS, "nosniff"),
        ];
        (status, headers, Html(self.to_string())).into_response()
    }
}

pub fn show(status: StatusCode, content: impl Template) -> Response {
    Page { title: "", base: None, content: content.to_string() }.respond(status)
}

/// A message, in which what stands between backticks is code.
#[derive(Template)]
#[template(path = "prose.html")]
pub struct Prose(pub String);

impl askama::filters::HtmlSafe for Prose {}

pub fn prose(message: impl ToString) -> Prose {
    Prose(message.to_string())
}

/// An error's message as a sentence.
pub fn sentence(message: &str) -> Prose {
    // A name, such as an address or an argument's, keeps its case.
    let opening = message.split(' ').next().unwrap_or_default();
    let is_word = opening.chars().all(|c| c.is_alphabetic() || "',".contains(c));
    let mut rest = message.trim_end_matches('.').chars();
    let first = is_word.then(|| rest.next()).flatten().into_iter().flat_map(char::to_uppercase);
    Prose(first.chain(rest).chain(['.']).collect())
}

#[derive(Template)]
#[template(path = "apology.html")]
pub struct Apology {
    cause: String,
    /// Where to go on to.
    console: String,
    /// Where its form posts, and with what, for one who is signed in and sees no other.
    sign_out: Option<(Url, Safe<String>)>,
}

impl Apology {
    pub fn in_the_console(cause: String) -> Self {
        Self { cause, console: ".".into(), sign_out: None }
    }
}

/// An error, shown as a page by [`apologise`].
pub struct Trouble(pub Problem);

#[derive(Clone)]
struct Cause(String);

impl<E: Into<Problem>> From<E> for Trouble {
    fn from(error: E) -> Self {
        Self(error.into())
    }
}

impl IntoResponse for Trouble {
    fn into_response(self) -> Response {
        (self.0.status, Extension(Cause(self.0.message))).into_response()
    }
}

/// Gives each [`Trouble`] its page, with a way on from there.
pub async fn apologise(visitor: Visitor, mut response: Response) -> Response {
    let Some(Cause(cause)) = response.extensions_mut().remove() else { return response };
    let person = visitor.person().await.ok().flatten();
    let sign_out = person.map(|person| (visitor.at("auth/sign-out"), proof(&person)));
    show(response.status(), Apology { cause, console: visitor.at("console").into(), sign_out })
}
