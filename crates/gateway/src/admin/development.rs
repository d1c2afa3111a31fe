//! An app that stands in for the installed one for as long as its developer keeps asking.

use std::collections::HashMap;
use std::sync::Arc;

use jiff::Timestamp;
use mcp::{Era, ToolResult};
use model::resources::{App, Document, Kind};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use serde_json::{Map, Value};
use store::Resource;

use super::Written;
use super::change::{Edit, LEASE};
use crate::dispatch::{Rehearsal, Rehearsed};
use crate::{Call, CallError, Claim, Error, Route, Session};

#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Development {
    /// Chosen by the developer's process, and the same in all its requests.
    pub session: String,
    pub app: App,
    pub settings: Map<String, Value>,
}

/// One test of an app.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Script {
    pub tool: String,
    pub arguments: Box<RawValue>,
    /// By the name that the code calls.
    pub replies: HashMap<String, Box<RawValue>>,
}

#[derive(Serialize)]
pub struct Performance {
    /// As of `tools/call`.
    result: Box<RawValue>,
    calls: Vec<Rehearsed>,
}

impl Session {
    /// Calls one of an app's tools. What that calls in turn is decided as ever, but never sent.
    pub async fn rehearse(
        &self,
        app: &str,
        Script { tool, arguments, replies }: Script,
    ) -> Result<Performance, Error> {
        self.require_entry(&Kind::App.entry(app, "write"))?;
        let found = self.snapshot.catalog.find(Route::Rehearsal, &tool);
        if !found.is_some_and(|found| {
            found.path().ingress().is_some_and(|id| id.starts_with(&format!("apps/{app}/")))
        }) {
            return Err(Error::NotFound(format!("`{app}` has no such tool")));
        }
        let rehearsal = Arc::new(Rehearsal { replies, calls: Default::default() });
        let claim = Claim { rehearsal: Some(rehearsal.clone()), ..self.claim() };
        let result = match claim
            .call(Call::new(Route::Rehearsal, tool, arguments.get().into()))
            .await
        {
            Ok(reply) => reply.into_mcp(Era::Legacy),
            Err(CallError::Hidden) if let Some(why) = found.and_then(|found| found.reason()) => {
                return Err(Error::Conflict(why.to_string()));
            }
            Err(refusal) => ToolResult::error(&refusal.to_string()).for_client(Era::Legacy, false),
        };
        let calls = rehearsal.finish().map_err(Error::Invalid)?;
        Ok(Performance { result: RawValue::from_string(result).unwrap_or_default(), calls })
    }

    /// The development app of this id, unless it is somebody else's.
    fn developed(&self, id: &str, session: &str) -> Result<Option<&Resource>, Error> {
        self.require_entry(&Kind::App.entry(id, "write"))?;
        match self.snapshot.catalog.resource(Kind::DevelopmentApp, id) {
            Some(other) if other.spec["session"] != session => Err(Error::Conflict(format!(
                "`{id}` is already being developed; that ends 30 s after its `app dev` does"
            ))),
            own => Ok(own),
        }
    }

    pub async fn develop(
        &self,
        Development { session: name, app, settings }: Development,
    ) -> Result<Written, Error> {
        let document =
            Document::development_app(&app.checked().map_err(Error::Invalid)?, &name, settings);
        self.change(move |session, node| {
            session.developed(&document.id, &name)?;
            Ok(Edit::put(&document, false, &session.snapshot.catalog, node)?.into_iter().collect())
        })
        .await
    }

    pub async fn keep_developing(&self, id: &str, name: &str) -> Result<(), Error> {
        let (mut amendment, session) = self.amend().await?;
        let resource = session
            .developed(id, name)?
            .ok_or_else(|| Error::NotFound(format!("`{id}` is not being developed")))?;
        amendment.lease(&resource.uid, Timestamp::now() + LEASE).await?;
        amendment.commit([]).await.map(drop)
    }

    /// Brings back what was installed, which asks no more permission than letting the lease lapse.
    pub async fn stop_developing(&self, id: &str, name: &str) -> Result<(), Error> {
        let uid = self.developed(id, name)?.map(|resource| resource.uid.clone());
        self.workspace.delete(self.actor(), uid.into_iter().collect()).await
    }
}
