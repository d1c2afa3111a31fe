//! Reading and writing apps, components, ingresses, roles and registry values.

use std::collections::HashSet;

use api::resources::{
    Action, ActivateApp, ApplyDocuments, Changes, DeactivateApp, Declaration, DeleteDocument,
    Paging, Precondition, PutDocument, ReadDocuments,
};
use api::{NoContent, Tagged};
use catalog::{Catalog, Registry};
use documents::{Document, Installed};
use model::{Error, Kind, no_such};
use serde_json::Value;

use super::change::{Edit, owned_elsewhere};
use crate::{Answered, Cleared, Handle};

const PAGE_MAX: usize = 1000;

fn check_precondition(
    catalog: &Catalog,
    kind: Kind,
    id: &str,
    precondition: &Precondition,
) -> Result<(), Error> {
    let resource = format!("`{}/{id}`", kind.path());
    match (precondition, catalog.resource(kind, id)) {
        (_, Some(stored)) if stored.from_file => Err(owned_elsewhere(stored)),
        (Precondition::Nothing, Some(_)) => Err(Error::Conflict(format!(
            "{resource} exists; send its eTag, or `*`, as If-Match to replace it"
        ))),
        (Precondition::Tag(tag), _)
            if catalog.document(kind, id).is_none_or(|now| now["eTag"] != *tag) =>
        {
            Err(Error::Outdated(format!("{resource} has changed since it was read")))
        }
        _ => Ok(()),
    }
}

/// What an app or the gateway itself provides cannot be changed piece by piece.
fn refuse_provided(catalog: &Catalog, kind: Kind, id: &str) -> Result<(), Error> {
    let is_provided = !matches!(kind, Kind::App | Kind::Registry)
        && catalog.resource(kind, id).is_none()
        && catalog.document(kind, id).is_some();
    let message = || {
        format!("`{}/{id}` belongs to an app or is built in, and is read-only here", kind.path())
    };
    if is_provided { Err(Error::Conflict(message())) } else { Ok(()) }
}

impl Cleared {
    pub(crate) fn not_found(&self, kind: Kind, id: &str) -> Error {
        let known = self.catalog().readable_ids(kind, self.authority()).map(String::as_str);
        Error::NotFound(format!("among {} {}", kind.path(), no_such("resource", id, known)))
    }

    /// Writes all of the documents or none.
    pub(crate) async fn put_documents(
        &self,
        specs: Vec<(Kind, String, Value)>,
        precondition: Precondition,
    ) -> Result<Changes, Error> {
        let (mut documents, mut seen) = (Vec::new(), HashSet::new());
        for (kind, id, spec) in specs {
            self.require(&kind.entry(&id, "write"))?;
            refuse_provided(self.catalog(), kind, &id)?;
            let invalid =
                |fault: String| Error::Invalid(format!("{}/{id:.200}: {fault}", kind.path()));
            if !seen.insert((kind, id.clone())) {
                return Err(invalid("it is given twice".into()));
            }
            documents.push(Document::parse(kind, &id, spec).map_err(invalid)?);
        }
        self.change(move |caller, node| {
            let catalog = caller.catalog();
            let edits = documents.iter().cloned().map(|mut document| {
                caller.require(&document.kind.entry(&document.id, "write"))?;
                check_precondition(catalog, document.kind, &document.id, &precondition)?;
                if document.kind == Kind::Registry
                    && catalog.applications.programs.is_secret(&document.id) == Some(true)
                {
                    document.spec = Registry::secret_mark();
                }
                Edit::put(&document, false, catalog, node)
            });
            edits.filter_map(Result::transpose).collect()
        })
        .await
    }

    pub(crate) async fn delete_document(
        &self,
        kind: Kind,
        id: String,
        precondition: Precondition,
    ) -> Result<NoContent, Error> {
        let change = self.change(move |caller, _| {
            let catalog = caller.catalog();
            caller.require(&kind.entry(&id, "write"))?;
            refuse_provided(catalog, kind, &id)?;
            let stored = catalog.resource(kind, &id).ok_or_else(|| caller.not_found(kind, &id))?;
            check_precondition(catalog, kind, &id, &precondition)?;
            Ok(vec![Edit::delete(stored)])
        });
        change.await.map(|_| NoContent)
    }

    async fn activate_app(&self, id: String, is_active: bool) -> Result<Changes, Error> {
        self.change(move |caller, node| {
            let catalog = caller.catalog();
            caller.require(&Kind::App.entry(&id, "write"))?;
            let stored = catalog.resource(Kind::App, &id);
            let Installed { app, .. } =
                stored.ok_or_else(|| caller.not_found(Kind::App, &id))?.spec()?;
            Ok(Vec::from_iter(Edit::put(&Document::app(app, is_active), false, catalog, node)?))
        })
        .await
    }
}

impl Handle for ReadDocuments {
    async fn handle(self, caller: Cleared) -> Answered<Self> {
        let Self { uri, paging: Paging { limit, after } } = self;
        let (catalog, authority) = (caller.catalog(), caller.authority());
        let json = match Kind::split(&uri).map_err(Error::NotFound)? {
            (kind, "") => {
                let is_later = |id: &&String| after.as_ref().is_none_or(|after| *id > after);
                let ids = catalog.readable_ids(kind, authority).filter(is_later);
                let page = ids.take(limit.unwrap_or(PAGE_MAX));
                page.filter_map(|id| catalog.document(kind, id)).collect()
            }
            (kind, id) => {
                caller.require(&kind.entry(id, "read"))?;
                catalog.document(kind, id).ok_or_else(|| caller.not_found(kind, id))?
            }
        };
        Ok(Tagged { json, is_new: false })
    }
}

impl Handle for PutDocument {
    async fn handle(self, caller: Cleared) -> Answered<Self> {
        let (kind, id) = Kind::split(&self.uri).map_err(Error::NotFound)?;
        let expected = self.expected.unwrap_or(Precondition::Nothing);
        let Changes { steps, .. } =
            caller.put_documents(vec![(kind, id.into(), self.spec.0)], expected).await?;
        Ok(Tagged {
            json: caller.workspace.snapshot().catalog.document(kind, id).unwrap_or_default(),
            is_new: steps.iter().any(|step| step.action == Action::Created),
        })
    }
}

impl Handle for DeleteDocument {
    async fn handle(self, caller: Cleared) -> Answered<Self> {
        let (kind, id) = Kind::split(&self.uri).map_err(Error::NotFound)?;
        let expected = self.expected.unwrap_or(Precondition::Anything);
        caller.delete_document(kind, id.into(), expected).await
    }
}

impl Handle for ApplyDocuments {
    async fn handle(self, caller: Cleared) -> Answered<Self> {
        let specs = self.documents.into_iter().map(|Declaration { uri, spec }| {
            Kind::split(&uri).map(|(kind, id)| (kind, id.into(), spec))
        });
        let specs = specs.collect::<Result<_, _>>().map_err(Error::Invalid)?;
        caller.put_documents(specs, Precondition::Anything).await
    }
}

impl Handle for ActivateApp {
    async fn handle(self, caller: Cleared) -> Answered<Self> {
        caller.activate_app(self.id, true).await
    }
}

impl Handle for DeactivateApp {
    async fn handle(self, caller: Cleared) -> Answered<Self> {
        caller.activate_app(self.id, false).await
    }
}
