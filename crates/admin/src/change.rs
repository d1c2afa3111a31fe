//! How resources change: work out the edits, look at the catalog that they would give, and take
//! them down the path of a change only if nothing else has changed meanwhile.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use api::resources::{Action, Changes, Step};
use authority::Entry;
use catalog::{Basis, Catalog};
use clock::Moment;
use documents::{ConnectionSpec, Document, ListedTool, Quota};
use jiff::{SignedDuration, Timestamp};
use model::{Error, Kind, Permission, Resource, Validity, new_id};
use policy::Policy;
use receipts::{Actor, Change, Digest};
use runtime::{Amendment, Author, Node, Snapshot, Workspace};
use serde::Serialize;
use serde_json::{Value, json};
use store::{SealedGrant, Transaction};

use super::lending::handed_out;
use super::renames::{Renames, carry_reviews};
use crate::Cleared;

/// With the pause between two looks at the leases, a silent developer's app is gone in 30 s.
pub const LEASE: SignedDuration = SignedDuration::from_secs(25);

pub struct Edit {
    pub action: Action,
    pub resource: Resource,
    /// A connection's tools, where they are known without asking a server.
    pub listing: Option<Vec<ListedTool>>,
    /// `Some(None)` clears a connection's OAuth tokens.
    pub grant: Option<Option<SealedGrant>>,
}

impl Edit {
    fn new(action: Action, resource: Resource) -> Self {
        Self { action, resource, listing: None, grant: None }
    }

    /// `None` if the store already says the same.
    pub fn put(
        document: &Document,
        from_file: bool,
        catalog: &Catalog,
        node: &Node,
    ) -> Result<Option<Self>, Error> {
        let is_connection = document.kind == Kind::Connection;
        let known = catalog.connections.get(&document.id).filter(|_| is_connection);
        let known =
            known.filter(|one| !one.has_fixed_tools()).and_then(|one| one.listing.as_deref());
        let listing = document.listing(known).filter(|listing| Some(&**listing) != known);
        let Some(stored) = catalog.resource(document.kind, &document.id) else {
            let uid = new_id(if is_connection { "conn" } else { "res" }).into();
            let resource = document.to_resource(uid, from_file, &node.vault);
            return Ok(Some(Self { listing, ..Self::new(Action::Created, resource) }));
        };
        if stored.from_file != from_file {
            return Err(owned_elsewhere(stored));
        }
        // Tokens, and what was learnt of a credential, belong to the secret that they came with.
        let keeps_credential = document.has_credential_of(stored, &node.vault)?;
        let mut resource = document.to_resource(stored.uid.clone(), from_file, &node.vault);
        resource.validity = stored.validity.clone().filter(|_| keeps_credential);
        let is_same = document.has_secret_of(stored, &node.vault)?
            && stored.spec == resource.spec
            && listing.is_none();
        let grant = (is_connection && !keeps_credential).then_some(None);
        Ok((!is_same).then_some(Self { action: Action::Updated, resource, listing, grant }))
    }

    /// In place of what the API stored under that id, whether or not it differs.
    pub fn replace(document: &Document, catalog: &Catalog, node: &Node) -> Self {
        let (action, uid) = match catalog.resource(document.kind, &document.id) {
            Some(stored) => (Action::Updated, stored.uid.clone()),
            None => (Action::Created, new_id("res").into()),
        };
        Self::new(action, document.to_resource(uid, false, &node.vault))
    }

    /// Changes its spec, and leaves its secret.
    pub fn amend(resource: &Resource, spec: &impl Serialize) -> Self {
        Self::new(Action::Updated, Resource { spec: json!(spec), ..resource.clone() })
    }

    /// Marks a connection's credential as new, with these tokens if it has any.
    pub fn renewed(mut self, grant: Option<&connectors::oauth::Grant>, node: &Node) -> Self {
        let id = new_id("grant");
        self.grant =
            Some(grant.map(|grant| SealedGrant { sealed: node.vault.seal(&id, grant), id }));
        self.resource.validity =
            Some(Validity { is_valid: true, at: Timestamp::now(), cause: None });
        self
    }

    /// For a change to what is sealed beside a credential, which leaves that as it was.
    pub fn keeping_credential_of(mut self, stored: &Resource) -> Self {
        (self.grant, self.resource.validity) = (None, stored.validity.clone());
        self
    }

    pub fn delete(resource: &Resource) -> Self {
        Self::new(Action::Deleted, resource.clone())
    }

    pub fn step(&self) -> Step {
        Step { action: self.action, resource: self.resource.uri() }
    }

    fn receipt(&self) -> Change {
        const DETAIL_BYTES_MAX: usize = 4096;
        let (resource, spec) = (&self.resource, self.resource.spec.to_string());
        let is_code = resource.spec.get("app").or(resource.spec.get("code")).is_some();
        let (name, detail) = match self.action {
            Action::Deleted => ("resource.deleted", Value::Null),
            // Policy goes into the receipt as it is. Code is long, and is known by its digest.
            _ if is_code || spec.len() > DETAIL_BYTES_MAX => {
                ("resource.put", json!({ "digest": Digest::of(spec) }))
            }
            _ => ("resource.put", resource.spec.clone()),
        };
        Change::new(name, &resource.uri(), detail)
    }

    /// What the ids of its components begin with, if it is a component or an app.
    fn code(&self) -> Option<String> {
        let Resource { kind, id, .. } = &self.resource;
        let is_app = [Kind::App, Kind::DevelopmentApp].iter().any(|app| app.path() == kind);
        is_app
            .then(|| format!("apps/{id}/"))
            .or((kind == Kind::Component.path()).then(|| id.clone()))
    }

    async fn write(&self, transaction: &mut Amendment<'_>, keeps_rules: bool) -> Result<(), Error> {
        let resource = &self.resource;
        match (self.action, self.code().filter(|_| keeps_rules)) {
            (Action::Deleted, _) => transaction.delete_resource(&resource.uid).await?,
            (_, Some(prefix)) => transaction.put_code(resource, &prefix).await?,
            (_, None) => transaction.put_resource(resource).await?,
        }
        if let Some(tools) = &self.listing {
            transaction.put_listing(&resource.uid, &ListedTool::stored(tools)).await?;
        }
        if let Some(grant) = &self.grant {
            transaction.set_grant(&resource.uid, grant.as_ref()).await?;
        }
        if self.action != Action::Deleted && resource.kind == Kind::DevelopmentApp.path() {
            transaction.lease(&resource.uid, Moment::now() + LEASE).await?;
        }
        // What went by the name of one that is gone does not pass to a later one of that name.
        if resource.kind == Kind::Role.path() && self.action != Action::Updated {
            transaction.unassign_role(&resource.id).await?;
        }
        if resource.kind == Kind::Workload.path() {
            self.dismiss_subjects(transaction).await?;
        }
        if resource.kind == Kind::Quota.path() {
            self.recount(transaction).await?;
        }
        Ok(())
    }

    /// Whoever a workload's earlier terms let in must show a JWT that fits the new ones.
    async fn dismiss_subjects(&self, transaction: &mut Amendment<'_>) -> Result<(), Error> {
        let (Resource { id, spec, .. }, before) = (&self.resource, transaction.before.clone());
        let old = before.catalog.resource(Kind::Workload, id);
        if self.action == Action::Deleted || old.is_some_and(|old| old.spec != *spec) {
            for held in before.access.named(id).filter(|one| one.token.purpose.subject().is_some())
            {
                transaction.revoke_token(&held.token.id).await?;
            }
        }
        Ok(())
    }

    /// What a quota has counted stands only while it counts the same thing.
    async fn recount(&self, transaction: &mut Amendment<'_>) -> Result<(), Error> {
        let (id, new): (_, Quota) = (&self.resource.id, self.resource.spec()?);
        let old = transaction.before.catalog.applications.programs.quotas.get(id).cloned();
        match old.filter(|old| self.action == Action::Updated && old.counts_like(&new)) {
            None => transaction.reset_meters(id).await?,
            Some(old) if old.period() != new.period() => {
                let [old, new] = [&*old, &new].map(|quota| quota.period().unwrap_or_default());
                transaction.retime_meters(id, old, new).await?;
            }
            Some(_) => {}
        }
        Ok(())
    }
}

pub fn owned_elsewhere(Resource { kind, id, from_file, .. }: &Resource) -> Error {
    Error::Conflict(match from_file {
        true => format!("`{kind}/{id}` comes from counterfoil.yaml; change it there"),
        false => format!(
            "`{kind}/{id}` was made through the API; remove it with `counterfoil remove \
             {kind}/{id}` first"
        ),
    })
}

/// The policy and catalog as they would be after `edits`, once each allowlist has had its effect.
/// Fails if a component that they bring does not compile.
pub fn preview(edits: &[Edit], before: &Policy, basis: Basis) -> Result<Policy, Error> {
    let catalog = &before.catalog;
    let touched = HashSet::<_>::from_iter(edits.iter().map(|edit| &edit.resource.uid));
    let written =
        || edits.iter().filter(|edit| edit.action != Action::Deleted).map(|edit| &edit.resource);
    let untouched = catalog.resources.iter().filter(|resource| !touched.contains(&resource.uid));
    let resources = Vec::from_iter(untouched.chain(written()).cloned());
    let mut listings = HashMap::new();
    for resource in written().filter(|resource| resource.kind == Kind::Connection.path()) {
        let known = catalog.connections.get(&resource.id).and_then(|one| one.listing.as_deref());
        if let Some(mut tools) = known.map(<[_]>::to_vec) {
            resource.spec::<ConnectionSpec>()?.pin(&mut tools);
            listings.insert(resource.uid.clone(), tools.into());
        }
    }
    for edit in edits {
        listings
            .extend(edit.listing.clone().map(|tools| (edit.resource.uid.clone(), tools.into())));
    }
    let policy = Policy::build(resources, listings, Some(before), basis)?;
    let after = &policy.catalog;
    // A file's apps and its graph stand or fall together.
    let is_from_file = edits.iter().any(|edit| edit.resource.from_file);
    let of_the_file = after.resources.iter().filter(|one| is_from_file && one.from_file);
    let brought = Vec::from_iter(written().chain(of_the_file));
    let is_brought = |kind: Kind, id: &str| {
        let app = id.strip_prefix("apps/").and_then(|rest| rest.split('/').next());
        brought.iter().any(|resource| match app {
            Some(app) => resource.spec.get("app").is_some() && resource.id == app,
            None => resource.kind == kind.path() && resource.id == id,
        })
    };
    after.applications.components.all_compile(|id| is_brought(Kind::Component, id))?;
    // A rule that a change to its tools breaks denies. One that is itself changed must be sound.
    let mut faults = policy.faults.iter().filter(|fault| fault.flaw.is_error());
    match faults.find(|fault| is_brought(fault.kind, &fault.id) && !before.faults.contains(fault)) {
        Some(fault) => {
            Err(Error::Invalid(format!("{}/{}: {}", fault.kind.path(), fault.id, fault.cause)))
        }
        None => Ok(policy),
    }
}

/// Edits, with what follows from them.
pub struct Proposal {
    edits: Vec<Edit>,
    /// The permissions that roles and code are given.
    lent: Vec<Entry>,
    renames: Renames,
    /// Whether the rules are known to stay as they are.
    keeps_rules: bool,
}

impl Proposal {
    /// Gives the policy as it would be, too. Fails if that would be unsound.
    pub fn vetted(
        mut edits: Vec<Edit>,
        before: &Policy,
        basis: Basis,
    ) -> Result<(Self, Policy), Error> {
        let mut after = preview(&edits, before, basis)?;
        if carry_reviews(&mut edits, &before.catalog, &after.catalog) {
            after = preview(&edits, before, basis)?;
        }
        let (old, new) = (&before.catalog, &after.catalog);
        let renames = Renames::between(old, new);
        renames.require_followed(old, new)?;
        let keeps_rules = old.applications.programs.rules == new.applications.programs.rules;
        Ok((Self { edits, lent: handed_out(old, new), renames, keeps_rules }, after))
    }
}

type Planned<T> = Result<(Proposal, T), Error>;

/// `plan` runs before the lock is taken, as compiling under it would hold up every receipt.
/// `proceeds` is asked under the lock. Gives what `plan` gave, and whether it was committed.
pub async fn change<T: Send + 'static>(
    workspace: &Arc<Workspace>,
    author: impl Fn(&Arc<Snapshot>) -> Result<Author, Error>,
    plan: impl Fn(&Arc<Snapshot>, &Workspace) -> Planned<T> + Send + Sync + 'static,
    proceeds: impl Fn(&mut Transaction) -> bool,
) -> Result<(Vec<Step>, T, bool), Error> {
    let plan = Arc::new(plan);
    loop {
        let before = workspace.current().await?;
        let plan = plan.clone();
        let reshaped = before.reshaped;
        let (proposal, planned) =
            workspace.compile(move |workspace| plan(&before, workspace)).await?;
        let mut amendment = workspace.amend_as(&author).await?;
        if amendment.before.reshaped != reshaped {
            continue;
        }
        let Proposal { edits, lent, renames, keeps_rules } = proposal;
        let is_wanted = proceeds(&mut amendment);
        if is_wanted {
            amendment.lend(lent);
            renames.carry_meters(&mut amendment).await?;
            for edit in &edits {
                edit.write(&mut amendment, keeps_rules).await?;
            }
            amendment.commit(Vec::from_iter(edits.iter().map(Edit::receipt))).await?;
        }
        return Ok((edits.iter().map(Edit::step).collect(), planned, is_wanted));
    }
}

/// The gateway's own edits, which bring no code and rename nothing. So nothing that is wrong
/// with the rest of the catalog holds them up.
pub async fn keep_up(
    workspace: &Arc<Workspace>,
    actor: Actor,
    plan: impl Fn(&Snapshot, &Node) -> Result<Vec<Edit>, Error> + Send + Sync + 'static,
) -> Result<Vec<Step>, Error> {
    let plan = move |before: &Arc<Snapshot>, workspace: &Workspace| {
        let (lent, renames, keeps_rules) = Default::default();
        Ok((Proposal { edits: plan(before, &workspace.node)?, lent, renames, keeps_rules }, ()))
    };
    Ok(change(workspace, |_| Ok(Author::gateway(actor.clone())), plan, |_| true).await?.0)
}

impl Cleared {
    /// Commits the edits that `plan` gives, if they compile and hand out nothing that we lack.
    pub(crate) async fn change(
        &self,
        plan: impl Fn(&Self, &Node) -> Result<Vec<Edit>, Error> + Send + Sync + 'static,
    ) -> Result<Changes, Error> {
        let asking = self.clone();
        let checked = move |snapshot: &Arc<Snapshot>, workspace: &Workspace| {
            let before = &snapshot.policy;
            let (proposal, after) = Proposal::vetted(
                plan(&asking.as_of(snapshot)?, &workspace.node)?,
                before,
                workspace.basis(),
            )?;
            let known = before.signals();
            let raised = after.signals().into_iter().filter(|signal| !known.contains(signal));
            Ok((proposal, Vec::from_iter(raised)))
        };
        let author = |now: &Arc<Snapshot>| Ok(self.as_of(now)?.author());
        let (steps, mut signals, _) = change(&self.workspace, author, checked, |_| true).await?;
        signals.retain(|_| self.may(Permission::ReadSignals));
        Ok(Changes { steps, signals })
    }
}
