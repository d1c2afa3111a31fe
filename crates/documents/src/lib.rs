//! The documents that a workspace is made of, whether a file or a request brought them.
//!
//! Does no I/O. What it takes from the crates that do is their data types.

mod app;
mod connection;
mod destination;
mod endpoint;
mod http;
mod ingress;
mod job;
mod link;
mod lock;
mod programs;
mod quota;
mod role;
mod rule;
mod shown;
mod spelling;
mod suspension;
mod upstream;
mod view;
mod wording;
mod workload;

pub use app::{App, Component, Manifest, is_compiled};
pub use connection::{
    APP_MEDIA_TYPE, Allow, ConnectionSpec, Exposure, ListedTool, check_key, check_unreserved,
    key_for, normal_name,
};
use connectors::Surface;
use connectors::oauth::Registration;
pub use destination::{Backend, Connector, Destination, OAuth, bundle};
pub use endpoint::TeamEndpoint;
pub use http::{BodyMode, Endpoint, Segment};
pub use ingress::{
    DESCRIPTION_MAX, Execution, Id, Ingress, Recording, TITLE_MAX, Transport, ingress_tool_name,
};
pub use job::JobDefinition;
pub use link::LinkSpec;
pub use lock::{Lock, Pins, says_nothing};
use mcp::tool::Definition;
use model::{Error, Kind, Limits, Resource, ResourceId};
pub use programs::{Declared, Programs};
pub use quota::{Per, Quota, Then};
use receipts::Digest;
pub use role::{Role, RoleName};
pub use rule::{Condition, Rule};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
pub use shown::{IngressState, Provenance, RegistryEntry};
pub use suspension::{Suspended, Suspension};
pub use upstream::UpstreamSpec;
use vault::Vault;
pub use view::{PORTAL_URL_KEY, View};
pub use wording::Wording;
pub use workload::{Attribute, Workload, WorkloadSpec};

/// An app as it is stored.
#[derive(Serialize, Deserialize)]
pub struct Installed {
    pub app: App,
    pub is_active: bool,
}

/// What the file says for the calls of every workspace.
#[derive(Default, PartialEq, Serialize, Deserialize)]
pub struct Oversight {
    pub flow: flow::Settings,
    pub records_results: bool,
}

/// A resource as someone wants it to be.
#[derive(Clone, PartialEq)]
pub struct Document {
    pub kind: Kind,
    pub id: String,
    pub spec: Value,
    /// The part that is stored encrypted.
    pub secret: Option<Value>,
    /// The operations of a connection's OpenAPI document.
    offered: Option<Vec<Definition>>,
    /// A connection's part of the lock file.
    pins: Option<Pins>,
}

/// A document without its secret, to be tried and not stored.
#[derive(Clone, Serialize, Deserialize)]
pub struct Outline {
    pub kind: String,
    pub id: String,
    pub spec: Value,
    offered: Option<Vec<Definition>>,
    pins: Option<Pins>,
}

impl Outline {
    /// `None` for a kind that has no say in a call.
    pub fn with_secret(self, secret: Option<Value>) -> Option<Document> {
        let Self { kind, id, spec, offered, pins } = self;
        let others = [Kind::Connection, Kind::Endpoint, Kind::Flow, Kind::Graph];
        let kind = Kind::PUBLIC.into_iter().chain(others).find(|one| one.path() == kind)?;
        let has_one = matches!(kind, Kind::Connection | Kind::Graph | Kind::Registry);
        (secret.is_some() == has_one).then_some(Document { kind, id, spec, secret, offered, pins })
    }
}

impl Document {
    fn new(kind: Kind, id: impl ToString, spec: impl Serialize) -> Self {
        Self {
            kind,
            id: id.to_string(),
            spec: json!(spec),
            secret: None,
            offered: None,
            pins: None,
        }
    }

    fn sealing(self, secret: impl Serialize) -> Self {
        Self { secret: Some(json!(secret)), ..self }
    }

    pub fn app(app: App, is_active: bool) -> Self {
        Self::new(Kind::App, app.manifest.id.clone(), Installed { app, is_active })
    }

    pub fn role(name: &RoleName, role: &Role) -> Self {
        Self::new(Kind::Role, name, role)
    }

    pub fn connection(
        key: &str,
        connection: &ConnectionSpec,
        destination: &Destination,
        offered: Option<Vec<Definition>>,
    ) -> Self {
        Self { offered, ..Self::new(Kind::Connection, key, connection).sealing(destination) }
    }

    pub fn link(spec: &LinkSpec, destination: &Destination) -> Self {
        Self::new(Kind::Link, spec.id(), spec).sealing(destination)
    }

    pub fn rule(id: &str, rule: &Rule) -> Result<Self, String> {
        rule.check().map(|()| Self::new(Kind::Rule, id, rule))
    }

    pub fn quota(id: &str, quota: &Quota) -> Result<Self, String> {
        quota.check().map(|()| Self::new(Kind::Quota, id, quota))
    }

    pub fn registry(key: &str, value: impl Serialize) -> Self {
        Self::new(Kind::Registry, key, Value::Null).sealing(value)
    }

    pub fn connector(
        id: &str,
        manifest: Option<connectors::Manifest>,
        client: Option<&Registration>,
    ) -> Self {
        Self::new(Kind::Connector, id, Connector { manifest }).sealing(client)
    }

    /// What is to be stored of a connection's tools, given what is.
    pub fn listing(&self, stored: Option<&[ListedTool]>) -> Option<Vec<ListedTool>> {
        if self.offered.is_none() && self.pins.is_none() {
            return None;
        }
        let spec = ConnectionSpec::deserialize(&self.spec).ok()?;
        let merged = self.offered.as_ref().map(|offered| spec.merge(stored, offered));
        let Some(pins) = &self.pins else { return merged };
        let mut tools = pins.impose(merged.or(stored.map(<[_]>::to_vec)));
        spec.pin(&mut tools);
        Some(tools)
    }

    /// With no store and no server, the tools that its lock leaves out are known by name alone.
    pub fn listing_on_paper(&self) -> Option<Vec<ListedTool>> {
        let mut tools = self.listing(None)?;
        let left_out =
            self.pins.iter().flat_map(|pins| &pins.left_out).filter(|_| self.offered.is_none());
        tools.extend(left_out.map(|name| ListedTool::new(name, None)));
        Some(tools)
    }

    /// Whether it is a connection whose tools are reviewed here, and not by a connector's makers.
    pub fn is_lockable(&self) -> bool {
        let spec =
            ConnectionSpec::deserialize(&self.spec).ok().filter(|_| self.kind == Kind::Connection);
        spec.is_some_and(|spec| {
            spec.connector().is_none_or(|one| one.surface == Surface::ProviderMcp)
        })
    }

    pub fn lock(&mut self, pins: Pins) {
        self.spec["lock"] = json!(Digest::of(pins.sorted().to_string()));
        self.pins = Some(pins);
    }

    pub fn outline(&self) -> Outline {
        let Self { kind, id, spec, offered, pins, .. } = self.clone();
        Outline { kind: kind.path().into(), id, spec, offered, pins }
    }

    pub fn endpoint(name: &str, endpoint: &TeamEndpoint) -> Self {
        Self::new(Kind::Endpoint, name, endpoint)
    }

    pub fn suspension(suspension: &Suspension) -> Self {
        Self::new(Kind::Suspension, suspension.what.id(), suspension)
    }

    /// Its keys are kept apart from its terms, so that new ones end nobody's access.
    pub fn workload(name: &str, spec: &WorkloadSpec, keys: Option<Value>) -> Self {
        Self::new(Kind::Workload, name, spec).sealing(keys)
    }

    pub fn oversight(oversight: &Oversight) -> Self {
        Self::new(Kind::Flow, "default", oversight)
    }

    pub fn graph(mapping: &graph::Mapping, location: &graph::Location) -> Self {
        Self::new(Kind::Graph, "default", mapping).sealing(location)
    }

    /// `session` tells one developer's app from another's.
    pub fn development_app(app: &App, session: &str, settings: impl Serialize) -> Self {
        Self::new(Kind::DevelopmentApp, &app.manifest.id, json!({ "app": app, "session": session }))
            .sealing(settings)
    }

    /// Reads what a request or a manifest says. The id and the spec are both checked.
    pub fn parse(kind: Kind, id: &str, mut spec: Value) -> Result<Self, String> {
        fn read<T: DeserializeOwned>(spec: Value) -> Result<T, String> {
            serde_json::from_value(spec).map_err(|error| error.to_string())
        }
        // What a read adds may come back with a write.
        if let Some(members) = spec.as_object_mut() {
            members.retain(|key, _| {
                let is_added = ["id", "eTag", "active", "development", "source"].contains(&&**key);
                !(is_added || kind == Kind::Ingress && key == "tool")
            });
        }
        if kind == Kind::Role {
            let role: Role = read(spec)?;
            if role.has_patterns() {
                // It would come to hold tools that its author never had.
                return Err("only a role in counterfoil.yaml has `tools` or `read`".into());
            }
            role.acl.entries().iter().try_for_each(model::check_entry)?;
            return Ok(Self::role(&id.to_owned().try_into()?, &role));
        }
        let id = Id::try_from(id.to_owned())?;
        match kind {
            Kind::Component | Kind::Ingress | Kind::JobDefinition | Kind::Rule
                if id.split('/').next() == Some("apps") =>
            {
                Err("ids that begin with `apps` are reserved for apps".into())
            }
            Kind::Rule if id.starts_with("ingresses/") || id.starts_with("connections/") => {
                Err("ids that begin with `ingresses` or `connections` are reserved".into())
            }
            Kind::Rule => Self::rule(&id, &read(spec)?),
            Kind::Quota => Self::quota(&id, &read(spec)?),
            Kind::JobDefinition => {
                let job: JobDefinition = read(spec)?;
                job.check().map(|()| Self::new(kind, id, job))
            }
            Kind::Component => Ok(Self::new(kind, id, read::<Component>(spec)?)),
            Kind::Ingress => {
                let ingress: Ingress = read(spec)?;
                ingress.tool_name(&id).map(|_| Self::new(kind, id, ingress))
            }
            Kind::Registry if id.split('/').next() == Some("signals") => {
                Err("signals are raised by the gateway alone".into())
            }
            Kind::Registry => match spec.get_mut("value") {
                Some(value) => Ok(Self::registry(&id, value.take())),
                None => Err("a registry entry needs a `value`".into()),
            },
            Kind::App => {
                if let Some(yaml) = spec["manifest"].as_str() {
                    spec["manifest"] =
                        serde_saphyr::from_str(yaml).map_err(|error| error.to_string())?;
                }
                let app = read::<App>(spec)?.checked()?;
                if app.manifest.id != id {
                    return Err(format!("the manifest's id is `{}`, not `{id}`", app.manifest.id));
                }
                Ok(Self::app(app, true))
            }
            _ => Err(format!("{} are not written this way", kind.path())),
        }
    }

    /// As it is stored under `uid`.
    pub fn to_resource(&self, uid: ResourceId, from_file: bool, vault: &Vault) -> Resource {
        let sealed = self.secret.as_ref().map(|secret| vault.seal(&uid, secret));
        let (kind, id, spec) = (self.kind.path().into(), self.id.clone(), self.spec.clone());
        let (validity, created_at, updated_at) = Default::default();
        Resource { kind, id, uid, from_file, spec, sealed, validity, created_at, updated_at }
    }

    /// Whether the two differ in their secrets alone.
    pub fn is_rotation_of(&self, earlier: &Self) -> bool {
        self.secret != earlier.secret
            && *self == Self { secret: self.secret.clone(), ..earlier.clone() }
    }

    pub fn has_secret_of(&self, stored: &Resource, vault: &Vault) -> Result<bool, Error> {
        let secret = stored.sealed.as_ref().map(|_| stored.secret::<Value>(vault)).transpose()?;
        Ok(secret == self.secret)
    }

    /// Likewise, but for a connection's certificates, which are renewed as a matter of routine.
    pub fn has_credential_of(&self, stored: &Resource, vault: &Vault) -> Result<bool, Error> {
        let secret = stored.sealed.as_ref().map(|_| stored.secret::<Value>(vault)).transpose()?;
        let [old, new] = [secret, self.secret.clone()].map(|mut secret| {
            secret.as_mut().and_then(Value::as_object_mut).map(|all| all.remove("certificates"));
            secret
        });
        Ok(old == new)
    }
}

pub fn graph_limits(limits: &Limits) -> graph::Limits {
    let connections = limits.query_connections.get().into();
    let memory = limits.memory.0 as usize;
    graph::Limits { time: limits.query, rows: limits.query_rows, connections, memory }
}
