//! From documents to tools, and who may use which.
//!
//! A tool holds a description of its source. Nothing here starts a process or sends a request, so a
//! catalog can be built just to see what a change would do.

mod access;
mod applications;
mod components;
mod connection;
mod decision;
mod finder;
mod flows;
mod ingresses;
mod links;
mod names;
mod needs;
mod patterns;
mod reading;
mod registry;
mod relay;
mod select;
pub mod sources;
mod sql;
mod stray_entries;
mod suspensions;
mod tool;
mod views;

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, OnceLock};

pub use access::{Access, BESIDE_TOOLS, Identity, Principal, Roles, standing};
pub use applications::Applications;
use budget::{Budget, Party, Share};
pub use components::Components;
pub use connection::{Connection, Standing};
pub use decision::{Denial, NO_TOOL, NOT_A_NAME};
use documents::{ListedTool, Oversight, Suspension, UpstreamSpec, Workload};
pub use finder::Finder;
pub use links::LinkedAccount;
use model::secrets::Secrets;
use model::signals::Severity::Warning;
use model::{Error, Kind, Limits, Namespace, Resource, ResourceId, Signal};
pub use names::public_name;
pub use needs::CodeNeeds;
pub use patterns::Subset;
pub use registry::Registry;
pub use relay::Relay;
pub use select::no_connection;
pub use tool::{Found, Names, Reason, Requirement, Tool, digest_of};
use vault::Vault;
pub use views::PORTAL_APP_URI;

use crate::sources::{BuiltIn, BuiltInAction};

pub type Connections = BTreeMap<String, Arc<Connection>>;

/// What a catalog is built with.
#[derive(Clone, Copy)]
pub struct Basis<'a> {
    pub vault: &'a Vault,
    pub limits: &'a Limits,
    pub workspace: &'a str,
    /// For compiled programs and patterns.
    pub memory: &'a Budget,
    /// Whether the workspace may have connections that are not known here.
    pub is_partial: bool,
}

impl Basis<'_> {
    /// Each connection has a share, and so has the workspace's code.
    fn memory_for(&self, part: &str) -> Share {
        self.memory.open(Party::caller(self.workspace, part))
    }
}

pub struct Catalog {
    pub resources: Vec<Resource>,
    pub roles: Roles,
    pub workloads: Vec<Workload>,
    /// Of the teams' endpoints, by name.
    pub subsets: BTreeMap<String, Subset>,
    pub suspensions: Vec<Suspension>,
    pub connections: Connections,
    /// Members' own accounts at personal connections, by their ids.
    pub links: HashMap<String, Arc<LinkedAccount>>,
    pub applications: Arc<Applications>,
    /// In the order of the listing.
    pub published: Vec<Arc<Tool>>,
    /// The listing of a caller who searches.
    pub for_search: Vec<Arc<Tool>>,
    finder: OnceLock<Finder>,
    pub signals: Vec<Signal>,
    /// Only the workspace of the file has any.
    pub oversight: Arc<Oversight>,
    /// Whether any tool or node is untrusted.
    pub can_expose: bool,
    /// Of every connection and setting.
    pub secrets: Secrets,
    by_name: foldhash::HashMap<String, Found>,
    by_alias: foldhash::HashMap<String, Found>,
}

impl Catalog {
    /// Takes from `earlier` whatever has not changed, the listings that are not given included.
    pub fn build(
        resources: Vec<Resource>,
        mut listings: HashMap<ResourceId, Arc<[ListedTool]>>,
        earlier: Option<&Self>,
        basis: Basis,
    ) -> Result<Self, Error> {
        let mut connections = BTreeMap::new();
        for resource in Kind::Connection.among(&resources) {
            let known = earlier.and_then(|earlier| earlier.connections.get(&resource.id));
            let same =
                known.filter(|one| one.resource.uid == resource.uid && !one.has_fixed_tools());
            let listing = listings.remove(&resource.uid).or_else(|| same?.listing.clone());
            let connection = Connection::build(resource, listing, known, basis)?;
            connections.insert(resource.id.clone(), connection);
        }
        let known = earlier.map(|earlier| &earlier.applications);
        let applications = Applications::build(&resources, &connections, known, basis)?;
        let known = earlier.map(|earlier| &earlier.links);
        let links = LinkedAccount::among(&resources, &connections, known, basis.vault)?;
        let shared = connections.values().map(|connection| &connection.upstream);
        let upstreams = shared.chain(links.values().map(|link| &link.upstream));
        let secrets =
            upstreams.flat_map(|one| &one.secrets).chain(&applications.registry.secrets.values);
        let workloads = Kind::Workload.among(&resources).map(|one| Workload::of(one, basis.vault));
        let mut catalog = Self {
            workloads: workloads.collect::<Result<_, _>>()?,
            roles: Roles::new(std::iter::empty()),
            subsets: BTreeMap::new(),
            suspensions: Kind::Suspension
                .specs(&resources)?
                .into_iter()
                .map(|(_, one)| one)
                .collect(),
            secrets: secrets.cloned().collect(),
            signals: [&applications.ingresses.signals[..], &applications.signals].concat(),
            oversight: Kind::Flow.specs(&resources)?.pop().map(|(_, one)| one).unwrap_or_default(),
            can_expose: false,
            published: Vec::new(),
            for_search: Vec::new(),
            finder: OnceLock::new(),
            by_name: Default::default(),
            by_alias: Default::default(),
            resources,
            connections,
            links,
            applications,
        };

        catalog.can_expose = catalog.has_anything_untrusted();
        catalog.name_tools();
        catalog.name_tools_for_apps();
        catalog.resolve_patterns()?;
        catalog.signals.extend(catalog.stray_roles());
        catalog.signals.extend(catalog.suspension_signals());
        Ok(catalog)
    }

    fn name_tools(&mut self) {
        let of_connections = self.connections.values().flat_map(|connection| &connection.tools);
        let built_in = BuiltIn::tools().filter(|(action, _)| match action {
            BuiltInAction::QueryGraph | BuiltInAction::Sql | BuiltInAction::SqlTables => {
                self.applications.graph.is_some()
            }
            BuiltInAction::ApprovalStatus => {
                self.applications.programs.can_ask() || self.can_expose
            }
            _ => true,
        });
        let bypassed = self.bypassed_by_sql();
        let built_in = Vec::from_iter(built_in.map(|(action, found)| match action {
            BuiltInAction::Sql | BuiltInAction::SqlTables if !bypassed.is_empty() => {
                found.names().clone().withhold(Reason::Ungoverned)
            }
            _ => found.clone(),
        }));
        self.signals.extend(bypassed);
        let of_ingresses = self.applications.ingresses.tools.iter();
        let offered = Vec::from_iter(of_ingresses.chain(of_connections).chain(&built_in));
        let published = offered.iter().filter_map(|found| found.published());
        let rivals = names::rivals(published.map(|tool| (&*tool.name, tool.path.as_str())));
        for (name, paths) in &rivals {
            self.signals.push(Signal::new(
                &format!("tools/{name}"),
                (Warning, "TOOL_NAME_COLLISION"),
                "These tools would all be called {toolName}, so all are hidden: {paths}. Give a \
                 connection another `prefix`.",
                [("toolName", (*name).into()), ("paths", paths.clone().into())],
            ));
        }
        self.signals.extend(self.connections.values().flat_map(|c| c.signals.iter().cloned()));

        for found in offered {
            let found = match found {
                Found::Published(tool) if rivals.contains_key(&*tool.name) => {
                    tool.names.clone().withhold(Reason::Colliding)
                }
                other => other.clone(),
            };
            if let Some(tool) = found.published() {
                // The guard comes with any connector, and adds no tool to everybody's list.
                let is_listed = !BuiltIn::is_for_search(tool)
                    && (!tool.is_signpost() || self.applications.programs.can_ask());
                self.published.extend(is_listed.then(|| tool.clone()));
                let helps_search = BuiltIn::is_for_search(tool) || is_listed && tool.is_signpost();
                self.for_search.extend(helps_search.then(|| tool.clone()));
            }
            for (names, namespace) in
                [(&mut self.by_name, Namespace::Listed), (&mut self.by_alias, Namespace::Aliases)]
            {
                // A withheld tool takes no name from a published one.
                let name = found.names().name_in(namespace);
                if found.published().is_some() || !names.contains_key(name) {
                    names.insert(name.into(), found.clone());
                }
            }
        }
    }

    /// A server's MCP App calls its tools by the server's own names, so those that are free work
    /// too.
    fn name_tools_for_apps(&mut self) {
        let with_apps = self.connections.values().filter(|one| one.apps().next().is_some());
        let own = Vec::from_iter(with_apps.flat_map(|one| one.listed()));
        let rivals =
            names::rivals(own.iter().map(|(tool, found)| (&tool.name, found.path().as_str())));
        for (tool, found) in own.iter().filter(|(tool, _)| !rivals.contains_key(&tool.name)) {
            let named = self.by_name.get(found.name()).filter(|named| named.path() == found.path());
            if let Some(named) = named.cloned() {
                self.by_name.entry(tool.name.clone()).or_insert(named);
            }
        }
    }

    pub fn find(&self, namespace: Namespace, name: &str) -> Option<&Found> {
        let of_connection = || self.connections.get(name.split('/').next()?);
        match namespace {
            Namespace::Listed => self.by_name.get(name),
            Namespace::Aliases => self.by_alias.get(name),
            Namespace::References => of_connection()?.tool_at(name),
            Namespace::Endpoints => self.applications.ingresses.endpoints.get(name),
            Namespace::Jobs => self.applications.ingresses.jobs.get(name),
            Namespace::Relays => {
                let Connection { relays, probe, .. } = &**of_connection()?;
                relays.iter().chain(probe).find(|found| found.name() == name)
            }
            Namespace::Empty => None,
        }
    }

    /// Of every connection and linked account, each with what is stored of it.
    pub fn upstreams(&self) -> impl Iterator<Item = (&Resource, &Arc<UpstreamSpec>)> {
        let shared = self.connections.values().map(|one| (&one.resource, &one.upstream));
        shared.chain(self.links.values().map(|one| (&one.resource, &one.upstream)))
    }

    /// All that can be called on any route, but for the tools that only search.
    pub fn every_tool(&self) -> impl Iterator<Item = &Found> {
        let own = &self.applications.ingresses;
        let built_in = BuiltIn::tools().map(|(_, found)| found);
        let built_in =
            built_in.filter(|found| found.published().is_some_and(|tool| !tool.is_signpost()));
        let of_connections = self.connections.values().flat_map(|connection| &connection.tools);
        let relays = self.connections.values().flat_map(|connection| &connection.relays);
        let of_ingresses = own.tools.iter().chain(own.endpoints.values()).chain(own.jobs.values());
        of_ingresses.chain(relays).chain(of_connections).chain(built_in)
    }

    pub fn is_personal(&self, tool: &Tool) -> bool {
        tool.path.connection().is_some_and(|key| self.connections[key].spec.personal.is_some())
    }

    /// Of `published`. It is built when it is first searched.
    pub fn finder(&self) -> &Finder {
        self.finder.get_or_init(|| Finder::new(self.published.iter().map(|tool| tool.entry())))
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.by_name.keys().map(String::as_str)
    }

    pub fn resource(&self, kind: Kind, id: &str) -> Option<&Resource> {
        kind.among(&self.resources).find(|resource| resource.id == id)
    }
}
