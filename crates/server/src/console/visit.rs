//! One request for a page of the console, by someone who is signed in.

use std::sync::Arc;

use admin::{Answered, Handle, Requester};
use api::Operation;
use axum::body::Body;
use axum::extract::{FromRequestParts, MatchedPath, Path};
use axum::response::{IntoResponse, Response};
use bytes::Bytes;
use http::StatusCode;
use http::request::Parts;
use identity::Person;
use model::{Error, Kind, PrincipalId, Rank, Via, WorkspaceId};
use runtime::Session;
use serde::Deserialize;

use super::fields::Fields;
use super::frame::SignedOut;
use crate::Server;
use crate::page::{Trouble, show};
use crate::people::{Visitor, check_form};
use crate::problem::Problem;

#[derive(Clone)]
pub struct Visit {
    pub visitor: Arc<Visitor>,
    pub person: Arc<Person>,
    pub requester: Requester,
    /// The person's own, each with the address of its console.
    pub workspaces: Arc<[(String, String)]>,
    /// The address of this workspace's console.
    pub base: String,
    /// The pattern that its address has matched.
    pub route: String,
    pub path: Segments,
    pub query: Fields,
    pub form: Fields,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub struct Segments {
    workspace: String,
    pub id: String,
    pub principal: PrincipalId,
}

/// Why a request is no visit.
pub struct Barred {
    visitor: Arc<Visitor>,
    error: Error,
}

impl Barred {
    /// A form is not lost with the session that it was filled in under.
    pub async fn keeping(self, body: Body) -> Response {
        if !matches!(self.error, Error::Unauthenticated) {
            return self.into_response();
        }
        match self.visitor.server.read(body).await {
            Ok(sent) => show(
                StatusCode::FORBIDDEN,
                SignedOut { visitor: &self.visitor, form: Fields::parse(&sent) },
            ),
            Err(problem) => Trouble(problem).into_response(),
        }
    }
}

impl IntoResponse for Barred {
    fn into_response(self) -> Response {
        match self.error {
            Error::Unauthenticated => self.visitor.ask_to_sign_in(),
            Error::NotMember => {
                Trouble::from(Error::NotFound("you have no such workspace".into())).into_response()
            }
            error => Trouble::from(error).into_response(),
        }
    }
}

impl FromRequestParts<Arc<Server>> for Visit {
    type Rejection = Barred;

    async fn from_request_parts(head: &mut Parts, server: &Arc<Server>) -> Result<Self, Barred> {
        let Ok(visitor) = Visitor::from_request_parts(head, server).await;
        let visitor = Arc::new(visitor);
        let begun = async {
            let path = Path::from_request_parts(head, server).await;
            let Path(path) = path.map_err(|why| Error::Invalid(why.body_text()))?;
            let route = head.extensions.get().map_or("", MatchedPath::as_str);
            Self::begin(visitor.clone(), route.into(), path).await
        };
        begun.await.map_err(|error| Barred { visitor, error })
    }
}

impl Visit {
    async fn begin(visitor: Arc<Visitor>, route: String, path: Segments) -> Result<Self, Error> {
        let people = visitor.people();
        let person = visitor.person().await?.ok_or(Error::Unauthenticated)?;
        let id = match &*path.workspace {
            "default" => WorkspaceId::home(),
            id => id.into(),
        };
        let address = |id: &WorkspaceId| visitor.at(&id.console_path()).path().to_owned();
        let workspaces = people.workspaces_of(&person.id).await?;
        workspaces.iter().find(|row| row.id == id).ok_or(Error::NotMember)?;
        let requester = Requester {
            administration: visitor.server.administration.clone(),
            session: people.enter(&person, &visitor.session(), &id).await?,
            origin: visitor.origin.clone(),
            unchanged_since: None,
        };
        let session = &requester.session;
        visitor.server.seat(&session.claim(), &session.identity, Via::Api).await?;

        Ok(Self {
            requester,
            workspaces: workspaces.into_iter().map(|row| (row.name, address(&row.id))).collect(),
            base: address(&id),
            query: Fields::parse(visitor.uri.query().unwrap_or_default().as_bytes()),
            form: Fields::default(),
            person: person.into(),
            route,
            path,
            visitor,
        })
    }

    /// Gives it as it was sent.
    pub async fn read_form(&mut self, body: Body) -> Result<Bytes, Problem> {
        let sent = self.visitor.server.read(body).await?;
        self.form = Fields::parse(&sent);
        check_form(&self.person, self.form.get("form_token"))?;
        Ok(sent)
    }

    pub async fn ask<O: Handle>(&self, operation: O) -> Answered<O> {
        self.requester.execute(operation).await
    }

    pub fn session(&self) -> &Session {
        &self.requester.session
    }

    pub fn workspace(&self) -> WorkspaceId {
        self.session().workspace.id().clone()
    }

    /// Whether it is worth offering them `O`.
    pub fn may<O: Operation>(&self) -> bool {
        self.requester.require_use_for(O::NEEDS).is_ok()
    }

    /// Whether they hold `permission` on the thing with this `id` below `path`.
    pub fn holds(&self, path: &str, id: &str, permission: &str) -> bool {
        self.session().require(&Kind::entry_below(path, id, permission)).is_ok()
    }

    pub fn rank(&self) -> Rank {
        self.session().identity.member.rank
    }

    /// The address of this page, with `query` in place of its own.
    pub fn here_with(&self, query: &Fields) -> String {
        format!("{}?{query}", self.visitor.at(&self.visitor.uri.path()[1..]).path())
    }

    pub fn proof(&self) -> askama::filters::Safe<String> {
        crate::people::proof(&self.person)
    }
}
