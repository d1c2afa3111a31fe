//! Serving each operation that `api` declares, at its route.

use std::sync::Arc;

use admin::{Handle, Requester};
use api::{Answer as _, Content, Needs, Visitor, Wire};
use axum::body::Body;
use axum::extract::{FromRequestParts as _, RawPathParams, Request, State};
use axum::response::{IntoResponse as _, Response};
use futures_util::future::BoxFuture;
use http::HeaderValue;
use http::header::{CACHE_CONTROL, IF_MATCH};
use model::Error;

use crate::Server;
use crate::connect::{self, ConnectRefusal};
use crate::erased::{Erased, erased};
use crate::problem::Problem;
use crate::table::Table;

pub fn routes() -> Table {
    let mut table = Table::default();
    api::approvals::each(&mut table);
    api::connections::each(&mut table);
    api::credentials::each(&mut table);
    api::development::each(&mut table);
    api::flow::each(&mut table);
    api::governing::each(&mut table);
    api::history::each(&mut table);
    api::jobs::each(&mut table);
    api::people::each(&mut table);
    api::resources::each(&mut table);
    api::status::each(&mut table);
    api::tokens::each(&mut table);
    api::tools::each(&mut table);
    api::workspaces::each(&mut table);
    table
}

impl<O: Handle> Visitor<O> for Table {
    fn visit(&mut self) {
        let execute: Execute = |requester, wire| {
            Box::pin(async move {
                let operation = O::read(wire).map_err(Error::Invalid)?;
                Ok(requester.execute(operation).await?.into_http())
            })
        };
        let has_body = O::PLACES.contains(&"body");
        let served = Served { needs: O::NEEDS, path: O::PATH, has_body, execute };
        self.add_operation::<O>(served.handler());
    }
}

type Execute = fn(Requester, Wire) -> BoxFuture<'static, Result<http::Response<Content>, Error>>;

/// An operation without its type, so that all the rest is compiled once.
#[derive(Clone, Copy)]
struct Served {
    needs: Needs,
    path: &'static str,
    has_body: bool,
    execute: Execute,
}

impl Served {
    fn handler(self) -> Erased {
        erased(async move |State(server): State<Arc<Server>>, request: Request| {
            self.answer(&server, request).await.unwrap_or_else(|refusal| *refusal)
        })
    }

    /// `/connect` has ways of its own to read a body, and to refuse.
    fn is_of_connect(self) -> bool {
        self.path.starts_with("/connect/")
    }

    async fn answer(self, server: &Server, request: Request) -> Result<Response, Box<Response>> {
        let (mut head, body) = request.into_parts();
        let refuse = |error| {
            Box::new(match self.is_of_connect() {
                true => ConnectRefusal::at(self.path, error).into_response(),
                false => Problem::from(error).into_response(),
            })
        };
        let requester = server.requester(&head).await.map_err(refuse)?;
        requester.admit(self.needs, head.uri.path()).await.map_err(refuse)?;
        let segments = RawPathParams::from_request_parts(&mut head, &()).await;
        let segments = segments.map_err(|why| refuse(Error::Invalid(why.body_text())))?;
        let wire = Wire {
            segments: segments.iter().map(|(_, value)| value.into()).collect(),
            query: head.uri.query().unwrap_or_default().into(),
            if_match: head.headers.get(IF_MATCH).map(|tag| tag.to_str().unwrap_or_default().into()),
            body: match self.has_body && self.is_of_connect() {
                true => {
                    connect::read_object(server, body).await.map_err(|why| why.into_response())?
                }
                false => server.read(body).await.map_err(Problem::into_response)?,
            },
        };
        (self.execute)(requester, wire).await.map(respond).map_err(refuse)
    }
}

pub fn respond(answer: http::Response<Content>) -> Response {
    let mut response = answer.map(|content| match content {
        Content::Whole(text) => Body::from(text),
        Content::Pages(pages) => Body::from_stream(pages),
    });
    response.headers_mut().insert(CACHE_CONTROL, HeaderValue::from_static("no-store"));
    response
}
