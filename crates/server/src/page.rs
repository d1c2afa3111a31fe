//! A page for a person's browser. None runs a script, or loads anything.

use std::sync::LazyLock;

use askama::Template;
use axum::response::{Html, IntoResponse, Response};
use base64::prelude::{BASE64_STANDARD, Engine as _};
use http::StatusCode;
use http::header::{
    CACHE_CONTROL, CONTENT_SECURITY_POLICY, REFERRER_POLICY, X_CONTENT_TYPE_OPTIONS,
};
use sha2::{Digest as _, Sha256};

use crate::problem::Problem;

const STYLE: &str = concat!(
    include_str!("../styles/base.css"),
    include_str!("../styles/frame.css"),
    include_str!("../styles/parts.css"),
);

static POLICY: LazyLock<String> = LazyLock::new(|| {
    let style = BASE64_STANDARD.encode(Sha256::digest(STYLE));
    format!(
        "default-src 'none'; style-src 'sha256-{style}'; img-src data:; base-uri 'self'; \
         frame-ancestors 'none'"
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
    let mut rest = message.trim_end_matches('.').chars();
    let first = rest.next().into_iter().flat_map(char::to_uppercase);
    Prose(first.chain(rest).chain(['.']).collect())
}

#[derive(Template)]
#[template(path = "apology.html")]
pub struct Apology {
    pub cause: String,
}

/// An error, shown as a page.
pub struct Trouble(pub Problem);

impl<E: Into<Problem>> From<E> for Trouble {
    fn from(error: E) -> Self {
        Self(error.into())
    }
}

impl IntoResponse for Trouble {
    fn into_response(self) -> Response {
        show(self.0.status, Apology { cause: self.0.message })
    }
}
