//! An app that stands in for the installed one for as long as its developer keeps asking.

use api::development::{
    Develop, Development, KeepDeveloping, Performance, Rehearse, Rehearsed, Script, StopDeveloping,
};
use clock::Moment;
use documents::Document;
use mcp::{Era, ToolResult};
use model::{Error, Kind, Namespace, Resource, Via};
use runtime::{Call, CallError, Rehearsal};
use serde_json::value::RawValue;

use super::change::{Edit, LEASE};
use crate::{Answered, Cleared, Handle};

impl Cleared {
    /// The development app of this id, unless it is somebody else's.
    fn developed(&self, id: &str, session: &str) -> Result<Option<&Resource>, Error> {
        self.require(&Kind::App.entry(id, "write"))?;
        match self.catalog().resource(Kind::DevelopmentApp, id) {
            Some(other) if other.spec["session"] != session => Err(Error::Conflict(format!(
                "`{id}` is already being developed; that ends 30 s after its `app dev` does"
            ))),
            own => Ok(own),
        }
    }
}

impl Handle for Rehearse {
    async fn handle(self, caller: Cleared) -> Answered<Self> {
        let Self { app, script: Script { tool, arguments, replies } } = self;
        caller.require(&Kind::App.entry(&app, "write"))?;
        let found = caller.catalog().find(Namespace::Listed, &tool);
        let ingress = found.and_then(|found| found.path().ingress());
        if !ingress.is_some_and(|id| id.starts_with(&format!("apps/{app}/"))) {
            return Err(Error::NotFound(format!("`{app}` has no such tool")));
        }
        let rehearsal = Rehearsal::new(replies);
        let claim = caller.claim().rehearsing(&rehearsal);
        let result = match claim.call(Call::new(Via::Test, tool, arguments.get())).await {
            Ok(reply) => reply.into_mcp(Era::Legacy),
            Err(CallError::Hidden) if let Some(why) = found.and_then(|found| found.reason()) => {
                return Err(Error::Conflict(why.to_string()));
            }
            Err(refusal) => ToolResult::error(&refusal.to_string()).for_client(Era::Legacy, false),
        };
        let calls = rehearsal.finish().map_err(Error::Invalid)?;
        let calls =
            calls.into_iter().map(|(tool, arguments)| Rehearsed { tool, arguments }).collect();
        Ok(Performance { result: RawValue::from_string(result).unwrap_or_default(), calls })
    }
}

impl Handle for Develop {
    async fn handle(self, caller: Cleared) -> Answered<Self> {
        let Self { development: Development { session, app, settings } } = self;
        let document =
            Document::development_app(&app.checked().map_err(Error::Invalid)?, &session, settings);
        let change = caller.change(move |caller, node| {
            caller.developed(&document.id, &session)?;
            Ok(Edit::put(&document, false, caller.catalog(), node)?.into_iter().collect())
        });
        change.await
    }
}

impl Handle for KeepDeveloping {
    async fn handle(self, caller: Cleared) -> Answered<Self> {
        let Self { app, session } = self;
        let (mut amendment, caller) = caller.amend().await?;
        let resource = caller
            .developed(&app, &session)?
            .ok_or_else(|| Error::NotFound(format!("`{app}` is not being developed")))?;
        amendment.lease(&resource.uid, Moment::now() + LEASE).await?;
        amendment.commit([]).await.map(drop)
    }
}

impl Handle for StopDeveloping {
    async fn handle(self, caller: Cleared) -> Answered<Self> {
        let (amendment, caller) = caller.amend().await?;
        let developed = caller.developed(&self.app, &self.session)?;
        amendment.discard(&Vec::from_iter(developed.map(|resource| resource.uid.clone()))).await
    }
}
