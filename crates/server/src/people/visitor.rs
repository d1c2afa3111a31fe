//! The browser at the other end: its cookies, who is signed in there, and where to send it.

use std::convert::Infallible;
use std::sync::Arc;

use axum::body::Body;
use axum::extract::FromRequestParts;
use axum::response::{AppendHeaders, IntoResponse, Redirect, Response};
use http::header::{AsHeaderName, COOKIE, SET_COOKIE};
use http::request::Parts;
use http::{HeaderMap, HeaderName, Uri};
use identity::{People, Person};
use model::Error;
use serde::de::DeserializeOwned;
use url::{Url, form_urlencoded};

use crate::Server;
use crate::problem::Problem;

pub const SESSION: &str = "counterfoil_session";
pub const SIGN_IN: &str = "auth/sign-in";

#[derive(Clone)]
pub struct Visitor {
    pub server: Arc<Server>,
    /// Where it reaches the gateway.
    pub origin: Url,
    pub uri: Uri,
    pub headers: HeaderMap,
}

impl FromRequestParts<Arc<Server>> for Visitor {
    type Rejection = Infallible;

    async fn from_request_parts(
        head: &mut Parts,
        server: &Arc<Server>,
    ) -> Result<Self, Infallible> {
        let origin = server.gate.origin(&head.headers);
        let uri = head.uri.clone();
        let headers = head.headers.clone();
        Ok(Self { server: server.clone(), origin, uri, headers })
    }
}

impl Visitor {
    /// Empty if it sent none that is text.
    pub fn header(&self, name: impl AsHeaderName) -> &str {
        self.headers.get(name).and_then(|value| value.to_str().ok()).unwrap_or_default()
    }

    pub fn people(&self) -> &Arc<People> {
        &self.server.administration.people
    }

    pub async fn form<T: DeserializeOwned>(&self, body: Body) -> Result<T, Problem> {
        serde_urlencoded::from_bytes(&self.server.read(body).await?).map_err(Problem::invalid)
    }

    /// Has `work` take the form that is posted to a link which works once.
    pub async fn at_a_link<
        T: DeserializeOwned,
        F: Future<Output: IntoResponse> + Send + 'static,
    >(
        self,
        body: Body,
        work: impl FnOnce(Self, T) -> F,
    ) -> Result<Response, Problem> {
        let sent = self.server.read(body).await?;
        let work =
            work(self.clone(), serde_urlencoded::from_bytes(&sent).map_err(Problem::invalid)?);
        Ok(self.answer_alike(&sent, async move { work.await.into_response() }).await)
    }

    /// Empty if it has none of this name.
    pub fn cookie(&self, name: &str) -> String {
        let lines = self.headers.get_all(COOKIE).iter().flat_map(|line| line.to_str());
        let pairs = lines.flat_map(|line| line.split(';'));
        let mut cookies =
            pairs.filter_map(|pair| form_urlencoded::parse(pair.trim().as_bytes()).next());
        cookies.find(|(key, _)| key == name).map(|(_, value)| value.into()).unwrap_or_default()
    }

    pub fn set_cookie(&self, name: &str, value: &str) -> AppendHeaders<[(HeaderName, String); 1]> {
        let value = String::from_iter(form_urlencoded::byte_serialize(value.as_bytes()));
        let secure = if self.origin.scheme() == "https" { "; Secure" } else { "" };
        let path = self.origin.path();
        let cookie = format!("{name}={value}; HttpOnly; SameSite=Lax{secure}; Path={path}");
        AppendHeaders([(SET_COOKIE, cookie)])
    }

    /// The secret of its session.
    pub fn session(&self) -> String {
        self.cookie(SESSION)
    }

    pub async fn person(&self) -> Result<Option<Person>, Error> {
        self.people().person(&self.session()).await
    }

    /// A place on the gateway, whatever `path` holds.
    pub fn at(&self, path: &str) -> Url {
        self.origin.join(&format!("./{path}")).unwrap_or(self.origin.clone())
    }

    pub fn redirect(&self, path: &str) -> Response {
        Redirect::to(self.at(path).as_str()).into_response()
    }

    /// The path and query that it asked for, from the gateway's root.
    pub fn here(&self) -> &str {
        self.uri.path_and_query().map_or("", |asked| asked.as_str().trim_start_matches('/'))
    }

    /// And brings it back here afterwards.
    pub fn ask_to_sign_in(&self) -> Response {
        let query = serde_urlencoded::to_string([("next", self.here())]).unwrap_or_default();
        self.redirect(&format!("{SIGN_IN}?{query}"))
    }

    /// Gives it a session, and sends it on to `next` or else to the console.
    pub fn admit(&self, session: &str, next: &str) -> Response {
        let next = if next.is_empty() { "console" } else { next };
        (self.set_cookie(SESSION, session), self.redirect(next)).into_response()
    }
}

pub fn check_form(person: &Person, form_token: &str) -> Result<(), Error> {
    let forged = || {
        Error::Forbidden(
            "this form is not from your session, so nothing was done; look it over, \
            and send it again"
                .into(),
        )
    };
    (person.form_token == form_token).then_some(()).ok_or_else(forged)
}
