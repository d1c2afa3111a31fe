//! Reading and writing apps, components, ingresses, roles and registry values.

use std::collections::HashSet;
use std::sync::Arc;

use model::Permission;
use model::Signal;
use model::no_such;
use model::resources::{Document, Installed, Kind, spec_of};
use receipts::Digest;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::change::{Edit, Proposal, Step, owned_elsewhere};
use crate::catalog::{Catalog, Registry};
use crate::gateway::Node;
use crate::workspace::Snapshot;
use crate::{Error, Session};

const PAGE_MAX: usize = 1000;

#[derive(Clone, Debug, Default, Deserialize)]
pub struct Paging {
    pub limit: Option<usize>,
    /// The last id of the page before.
    pub after: Option<String>,
}

/// What must be there for a write to go ahead.
#[derive(Clone, Debug, PartialEq)]
pub enum Precondition {
    Nothing,
    Anything,
    Tag(String),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Written {
    pub steps: Vec<Step>,
    /// Those that the change has raised.
    pub signals: Vec<Signal>,
}

impl Catalog {
    fn ids(&self, kind: Kind) -> Box<dyn Iterator<Item = &String> + '_> {
        let programs = &self.applications.programs;
        match kind {
            Kind::App => Box::new(programs.apps.keys()),
            Kind::Component => Box::new(programs.components.keys()),
            Kind::Ingress => Box::new(programs.ingresses.keys()),
            Kind::JobDefinition => Box::new(programs.jobs.keys()),
            Kind::Quota => Box::new(programs.quotas.keys()),
            Kind::Rule => Box::new(programs.rules.keys()),
            Kind::Role => Box::new(self.roles.0.keys()),
            Kind::Registry => Box::new(self.applications.registry.values.keys()),
            _ => Box::new(std::iter::empty()),
        }
    }

    /// As a read shows it: the spec, with its id and tag, and what has become of it.
    fn document(&self, kind: Kind, id: &str) -> Option<Value> {
        let (programs, stored) = (&self.applications.programs, self.resource(kind, id));
        let mut document = match kind {
            Kind::App => json!(programs.apps.get(id)?.app),
            Kind::Component => json!(programs.components.get(id)?),
            Kind::Ingress => json!(programs.ingresses.get(id)?.spec),
            Kind::JobDefinition => json!(programs.jobs.get(id)?),
            Kind::Quota => json!(programs.quotas.get(id)?),
            Kind::Rule => json!(programs.rules.get(id)?),
            Kind::Role => stored.map(|role| role.spec.clone()).or(self
                .roles
                .0
                .get(id)
                .map(|acl| json!({ "acl": acl })))?,
            Kind::Registry => return Some(self.applications.registry.values.get(id)?.shown(id)),
            _ => return None,
        };
        document["eTag"] = Digest::of(document.to_string()).short(32).into();
        document["id"] = id.into();
        match kind {
            Kind::App => {
                document["active"] = programs.apps[id].is_active.into();
                document["development"] = self.resource(Kind::DevelopmentApp, id).is_some().into();
            }
            Kind::Ingress if let Ok(Some(name)) = programs.ingresses[id].spec.tool_name(id) => {
                document["tool"] =
                    json!({ "name": name, "state": self.applications.ingresses.states[id] });
            }
            _ => {}
        }
        document["source"] =
            stored.map_or("other", |stored| if stored.from_file { "file" } else { "api" }).into();
        Some(document)
    }

    fn check_precondition(
        &self,
        kind: Kind,
        id: &str,
        precondition: &Precondition,
    ) -> Result<(), Error> {
        let resource = format!("`{}/{id}`", kind.path());
        match (precondition, self.resource(kind, id)) {
            (_, Some(stored)) if stored.from_file => Err(owned_elsewhere(stored)),
            (Precondition::Nothing, Some(_)) => Err(Error::Conflict(format!(
                "{resource} exists; send its eTag, or `*`, as If-Match to replace it"
            ))),
            (Precondition::Tag(tag), _)
                if self.document(kind, id).is_none_or(|now| now["eTag"] != *tag) =>
            {
                Err(Error::Outdated(format!("{resource} has changed since it was read")))
            }
            _ => Ok(()),
        }
    }

    /// What an app or the gateway itself provides cannot be changed piece by piece.
    fn refuse_provided(&self, kind: Kind, id: &str) -> Result<(), Error> {
        let is_provided = !matches!(kind, Kind::App | Kind::Registry)
            && self.resource(kind, id).is_none()
            && self.document(kind, id).is_some();
        let message = || {
            format!(
                "`{}/{id}` belongs to an app or is built in, and is read-only here",
                kind.path()
            )
        };
        if is_provided { Err(Error::Conflict(message())) } else { Ok(()) }
    }
}

impl Session {
    pub(super) fn readable_ids(&self, kind: Kind) -> impl Iterator<Item = &String> {
        self.snapshot
            .catalog
            .ids(kind)
            .filter(move |id| self.identity.authority.allows(&kind.entry(id, "read")))
    }

    pub fn documents(&self, kind: Kind, Paging { limit, after }: Paging) -> Vec<Value> {
        let ids =
            self.readable_ids(kind).filter(|id| after.as_ref().is_none_or(|after| *id > after));
        ids.take(limit.unwrap_or(PAGE_MAX))
            .filter_map(|id| self.snapshot.catalog.document(kind, id))
            .collect()
    }

    pub fn document(&self, kind: Kind, id: &str) -> Result<Value, Error> {
        self.require_entry(&kind.entry(id, "read"))?;
        self.snapshot.catalog.document(kind, id).ok_or_else(|| self.not_found(kind, id))
    }

    fn not_found(&self, kind: Kind, id: &str) -> Error {
        let known = self.readable_ids(kind).map(String::as_str);
        Error::NotFound(format!("among {} {}", kind.path(), no_such("resource", id, known)))
    }

    /// Writes all of the documents or none. Gives them as they then are.
    pub async fn put_documents(
        &self,
        specs: Vec<(Kind, String, Value)>,
        precondition: Precondition,
    ) -> Result<(Written, Vec<Value>), Error> {
        let (mut documents, mut seen) = (Vec::new(), HashSet::new());
        for (kind, id, spec) in specs {
            self.require_entry(&kind.entry(&id, "write"))?;
            self.snapshot.catalog.refuse_provided(kind, &id)?;
            let invalid =
                |fault: String| Error::Invalid(format!("{}/{id:.200}: {fault}", kind.path()));
            if !seen.insert((kind, id.clone())) {
                return Err(invalid("it is given twice".into()));
            }
            documents.push(Document::parse(kind, &id, spec).map_err(invalid)?);
        }
        let names =
            Vec::from_iter(documents.iter().map(|document| (document.kind, document.id.clone())));
        let written = self.change(move |session, node| {
            let catalog = &session.snapshot.catalog;
            let edits = documents.iter().cloned().map(|mut document| {
                session.require_entry(&document.kind.entry(&document.id, "write"))?;
                catalog.check_precondition(document.kind, &document.id, &precondition)?;
                if document.kind == Kind::Registry
                    && catalog.applications.programs.is_secret(&document.id) == Some(true)
                {
                    document.spec = Registry::secret_mark();
                }
                Edit::put(&document, false, catalog, node)
            });
            edits.filter_map(Result::transpose).collect()
        });
        let written = written.await?;
        let catalog = &self.workspace.snapshot().catalog;
        Ok((written, names.iter().filter_map(|(kind, id)| catalog.document(*kind, id)).collect()))
    }

    pub async fn delete_document(
        &self,
        kind: Kind,
        id: String,
        precondition: Precondition,
    ) -> Result<Written, Error> {
        self.change(move |session, _| {
            let catalog = &session.snapshot.catalog;
            session.require_entry(&kind.entry(&id, "write"))?;
            catalog.refuse_provided(kind, &id)?;
            let stored = catalog.resource(kind, &id).ok_or_else(|| session.not_found(kind, &id))?;
            catalog
                .check_precondition(kind, &id, &precondition)
                .map(|()| vec![Edit::delete(stored)])
        })
        .await
    }

    pub async fn activate_app(&self, id: String, is_active: bool) -> Result<Written, Error> {
        self.change(move |session, node| {
            let catalog = &session.snapshot.catalog;
            session.require_entry(&Kind::App.entry(&id, "write"))?;
            let Installed { app, .. } = spec_of(
                catalog
                    .resource(Kind::App, &id)
                    .ok_or_else(|| session.not_found(Kind::App, &id))?,
            )?;
            Ok(Edit::put(&Document::app(app, is_active), false, catalog, node)?
                .into_iter()
                .collect())
        })
        .await
    }

    /// Commits the edits that `plan` gives, if they compile and hand out nothing that we lack.
    pub(crate) async fn change(
        &self,
        plan: impl Fn(&Self, &Node) -> Result<Vec<Edit>, Error> + Send + Sync + 'static,
    ) -> Result<Written, Error> {
        let asking = self.clone();
        let checked = move |snapshot: &Arc<Snapshot>, node: &Node| {
            let before = &snapshot.catalog;
            let (proposal, after) =
                Proposal::vetted(plan(&asking.as_of(snapshot)?, node)?, before, node)?;
            let raised =
                after.signals.into_iter().filter(|signal| !before.signals.contains(signal));
            Ok((proposal, Vec::from_iter(raised)))
        };
        let author = |now: &Arc<Snapshot>| Ok(self.as_of(now)?.author());
        let (steps, signals, _) = self.workspace.change(author, checked, |_| true).await?;
        Ok(Written {
            steps,
            signals: signals.into_iter().filter(|_| self.may(Permission::ReadSignals)).collect(),
        })
    }
}
