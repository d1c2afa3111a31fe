//! One request for a page of the console, by someone who is signed in.

use std::sync::Arc;

use admin::{Answered, Handle, Requester};
use api::Operation;
use axum::body::Body;
use axum::extract::{FromRequestParts, Path};
use axum::response::{IntoResponse, Response};
use bytes::Bytes;
use http::request::Parts;
use identity::{Person, Proof};
use model::{Error, PrincipalId, Via, WorkspaceId};
use runtime::Session;
use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::Server;
use crate::page::Trouble;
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

/// Of a query or a form, in their order.
#[derive(Clone, Default)]
pub struct Fields(pub Arc<[(String, String)]>);

impl Fields {
    fn parse(encoded: &[u8]) -> Self {
        Self(url::form_urlencoded::parse(encoded).into_owned().collect())
    }

    pub fn all(&self, name: &str) -> Vec<String> {
        self.0.iter().filter(|(key, _)| key == name).map(|(_, value)| value.clone()).collect()
    }

    /// Empty if it is absent.
    pub fn get(&self, name: &str) -> &str {
        self.0.iter().rfind(|(key, _)| key == name).map_or("", |(_, value)| value)
    }

    /// Trimmed, and `None` if nothing is left.
    pub fn given(&self, name: &str) -> Option<String> {
        Some(self.get(name).trim()).filter(|value| !value.is_empty()).map(String::from)
    }

    pub fn parsed<T: DeserializeOwned>(&self, name: &str) -> Result<Option<T>, Problem> {
        let parsed = self.given(name).map(|text| serde_json::from_value(text.into()));
        parsed.transpose().map_err(|why| Problem::invalid(format!("{name}: {why}")))
    }

    /// A list that was typed with one item on each line.
    pub fn lines(&self, name: &str) -> Vec<String> {
        let trimmed = self.get(name).lines().map(str::trim);
        trimmed.filter(|line| !line.is_empty()).map(Into::into).collect()
    }

    /// With the password that is in the field `name`.
    pub fn proof(&self, name: &str) -> Proof {
        Proof { password: self.get(name).into(), code: self.get("code").into() }
    }

    pub fn has(&self, name: &str, value: &str) -> bool {
        self.0.iter().any(|(key, given)| key == name && given == value)
    }

    /// As a query, with `name` set to `value`, or left out if that is empty.
    pub fn with(&self, name: &str, value: impl ToString) -> String {
        let mut pairs = self.without(name).0.to_vec();
        pairs.push((name.into(), value.to_string()));
        pairs.retain(|(_, value)| !value.is_empty());
        serde_urlencoded::to_string(pairs).unwrap_or_default()
    }

    pub fn without(&self, name: &str) -> Self {
        Self(self.0.iter().filter(|(key, _)| key != name).cloned().collect())
    }
}

impl FromRequestParts<Arc<Server>> for Visit {
    type Rejection = Response;

    async fn from_request_parts(head: &mut Parts, server: &Arc<Server>) -> Result<Self, Response> {
        let Ok(visitor) = Visitor::from_request_parts(head, server).await;
        let Path(path) =
            Path::from_request_parts(head, server).await.map_err(IntoResponse::into_response)?;
        let visitor = Arc::new(visitor);
        Self::begin(visitor.clone(), path).await.map_err(|error| match error {
            Error::Unauthenticated => visitor.ask_to_sign_in(),
            Error::NotMember => {
                Trouble::from(Error::NotFound("you have no such workspace".into())).into_response()
            }
            error => Trouble::from(error).into_response(),
        })
    }
}

impl Visit {
    async fn begin(visitor: Arc<Visitor>, path: Segments) -> Result<Self, Error> {
        let people = visitor.people();
        let person = visitor.person().await?.ok_or(Error::Unauthenticated)?;
        let id = match &*path.workspace {
            "default" => WorkspaceId::home(),
            id => id.into(),
        };
        let address = |id: &WorkspaceId| visitor.at(&id.console_path()).path().to_owned();
        let workspaces = people.workspaces_of(&person).await?.into_iter();
        let requester = Requester {
            administration: visitor.server.administration.clone(),
            session: people.enter(&person, &visitor.session(), &id).await?,
            origin: visitor.origin.clone(),
        };
        let session = &requester.session;
        visitor.server.seat(&session.claim(), &session.identity, Via::Api).await?;

        Ok(Self {
            requester,
            workspaces: workspaces.map(|row| (row.name, address(&row.id))).collect(),
            base: address(&id),
            query: Fields::parse(visitor.uri.query().unwrap_or_default().as_bytes()),
            form: Fields::default(),
            person: person.into(),
            path,
            visitor,
        })
    }

    /// Gives it as it was sent.
    pub async fn read_form(&mut self, body: Body) -> Result<Bytes, Problem> {
        let sent = self.visitor.server.read(body).await?;
        let form = Fields::parse(&sent);
        check_form(&self.person, form.get("form_token"))?;
        self.form = form;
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
        self.requester.has_use_for(O::NEEDS)
    }

    pub fn proof(&self) -> askama::filters::Safe<String> {
        crate::people::proof(&self.person)
    }
}
