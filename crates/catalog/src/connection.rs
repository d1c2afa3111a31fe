//! A connection's tools: which are published, and why the others are not.

use std::sync::{Arc, OnceLock};

use authority::escape_segment;
use budget::Share;
use connectors::{Operation, Surface};
use documents::{
    Allow, Backend, ConnectionSpec, Exposure, ListedTool, UpstreamSpec, Wording, check_unreserved,
};
use filtrera::Signature;
use flow::{EVERY_TOOL, Outlet, REPOSITORY, Sheet};
use mcp::tool::{Definition, Drift};
use model::signals::Severity::{Error as Failure, Information, Warning};
use model::{Error, Resource, Signal, ToolPath};
use parking_lot::Mutex;

use super::Relay;
use super::names::{alias, public_name};
use super::tool::{Found, Names, Reason, Tool};
use crate::flows::labels_of;
use crate::sources::{CALL, McpTool, RestTool, Source};
use crate::{Basis, digest_of};

pub struct Connection {
    /// Of its tools' patterns.
    memory: Mutex<Share>,
    pub resource: Resource,
    pub spec: ConnectionSpec,
    /// What is stored of its server's tools. `None` until the first complete listing.
    pub listing: Option<Arc<[ListedTool]>>,
    /// One for each tool of `listing`, in its order.
    pub tools: Vec<Found>,
    /// Each one's place in `tools`, once a component has asked for one.
    places: OnceLock<foldhash::HashMap<String, usize>>,
    /// For the resources and prompts that it exposes.
    pub relays: Vec<Found>,
    labels: Sheet,
    /// Tells the flow guard whether a repository is private, whatever `allow` names.
    pub probe: Option<Found>,
    pub signals: Vec<Signal>,
    pub upstream: Arc<UpstreamSpec>,
}

/// Where a tool stands with its reviewers.
pub enum Standing<'a> {
    Gone,
    NotAllowed,
    Unreviewed,
    Reviewed { pinned: &'a Definition, drift: Drift },
}

impl Standing<'_> {
    pub fn of<'a>(tool: &'a ListedTool, allow: &Allow) -> Standing<'a> {
        match (&tool.offered, &tool.pinned) {
            (None, _) => Standing::Gone,
            _ if !allow.admits(tool) => Standing::NotAllowed,
            (Some(_), None) => Standing::Unreviewed,
            (Some(offered), Some(pinned)) => {
                Standing::Reviewed { pinned, drift: Drift::between(pinned, offered) }
            }
        }
    }
}

impl Connection {
    pub fn build(
        resource: &Resource,
        listing: Option<Arc<[ListedTool]>>,
        earlier: Option<&Arc<Self>>,
        basis: Basis,
    ) -> Result<Arc<Self>, Error> {
        let is_same = |e: &&Arc<Self>| {
            let is_shared =
                e.listing.as_ref().zip(listing.as_ref()).is_some_and(|(a, b)| Arc::ptr_eq(a, b));
            e.resource == *resource && (e.has_fixed_tools() || is_shared || e.listing == listing)
        };
        if let Some(same) = earlier.filter(is_same) {
            return Ok(same.clone());
        }
        let spec: ConnectionSpec = resource.spec()?;
        let upstream = UpstreamSpec::new(resource, &spec, resource, None, basis.vault)?;
        // What runs goes on for as long as it is described by the very same value.
        let upstream = match earlier.map(|earlier| &earlier.upstream) {
            Some(same) if **same == upstream => same.clone(),
            _ => Arc::new(upstream),
        };
        let exposed =
            Relay::ALL.into_iter().filter(|relay| spec.expose.contains(&relay.exposure()));
        let labels = labels_of(&spec, &upstream);
        let relays =
            exposed.map(|relay| relay.publish(&upstream, &labels, spec.screen_for(EVERY_TOOL)));
        let relays = relays.collect::<Result<_, _>>();
        let mut connection = Self {
            relays: relays.map_err(Error::Invalid)?,
            resource: resource.clone(),
            spec,
            listing,
            tools: Vec::new(),
            labels,
            probe: None,
            places: Default::default(),
            signals: Vec::new(),
            upstream,
            memory: basis.memory_for(&resource.uid).into(),
        };
        if connection.has_fixed_tools() {
            connection.listing = Some(connection.fixed_tools().map_err(Error::Invalid)?.into());
        }
        let (tools, signals): (_, Vec<_>) =
            connection.stored_tools().map(|tool| connection.offer(tool)).unzip();
        let others = connection.missing().chain(connection.skipped()).chain(connection.reworded());
        connection.signals = signals.into_iter().flatten().chain(others).collect();
        connection.tools = tools;
        connection.probe = connection.find_probe();
        Ok(Arc::new(connection))
    }

    pub fn key(&self) -> &str {
        &self.resource.id
    }

    /// By `key/tool`.
    pub fn tool_at(&self, id: &str) -> Option<&Found> {
        let places = self.places.get_or_init(|| {
            let ids = self.tools.iter().map(|found| found.path().reference());
            ids.zip(0..).filter_map(|(id, place)| Some((id?.into(), place))).collect()
        });
        places.get(id).map(|&place| &self.tools[place])
    }

    pub fn provider(&self) -> &str {
        self.spec.provider.as_deref().unwrap_or("mcp")
    }

    pub fn name(&self) -> &str {
        self.spec.name.as_deref().unwrap_or(self.key())
    }

    pub fn is_of(&self, provider: &str) -> bool {
        let manifest = self.upstream.manifest.as_ref();
        self.provider().eq_ignore_ascii_case(provider)
            || manifest.is_some_and(|one| one.answers_to(provider))
    }

    pub(crate) fn is_labelled(&self) -> bool {
        self.labels.nature_of_relay("uri").is_labelled
    }

    pub fn is_imported(&self) -> bool {
        self.spec.imported.is_some()
    }

    /// The tools that its server lists now.
    pub fn offered(&self) -> impl Iterator<Item = &Definition> {
        self.stored_tools().filter_map(|tool| tool.offered.as_ref())
    }

    /// Whether it is there for its credential alone.
    pub fn is_for_commands(&self) -> bool {
        let manifest = self.upstream.manifest.as_ref();
        self.is_imported() || manifest.is_some_and(|one| one.surface == Surface::CommandAuth)
    }

    /// Whether a manifest says what its tools are, and not a server or a document.
    pub fn has_fixed_tools(&self) -> bool {
        self.upstream.manifest.as_ref().is_some_and(|one| one.surface != Surface::ProviderMcp)
    }

    /// A manifest is its own review.
    fn fixed_tools(&self) -> Result<Vec<ListedTool>, String> {
        let manifest = self.upstream.manifest.as_ref().filter(|_| !self.is_for_commands());
        let definitions = manifest.map(|manifest| manifest.definitions()).transpose()?;
        let tools = definitions.into_iter().flatten().map(|definition| ListedTool {
            pinned: Some(definition.clone()),
            original: true,
            ..ListedTool::new(definition.name(), Some(definition.clone()))
        });
        Ok(tools.collect())
    }

    pub fn stored(&self) -> &[ListedTool] {
        self.listing.as_deref().unwrap_or_default()
    }

    fn stored_tools(&self) -> impl Iterator<Item = &ListedTool> + Clone {
        self.stored().iter().filter(|one| one.is_tool())
    }

    pub fn pinned(&self, wording: Wording) -> Option<&Definition> {
        self.stored().iter().rfind(|one| one.name == wording.name())?.pinned.as_ref()
    }

    /// Each stored tool, with what has become of it.
    pub fn listed(&self) -> impl Iterator<Item = (&ListedTool, &Found)> {
        self.stored_tools().zip(&self.tools)
    }

    /// The URIs of the MCP Apps that its reviewed tools have attached, if those can be read.
    pub fn apps(&self) -> impl Iterator<Item = &str> {
        let tools =
            self.stored().iter().filter(|_| self.spec.expose.contains(&Exposure::Resources));
        tools.filter_map(|tool| {
            let meta = &tool.pinned.as_ref()?.json()["_meta"];
            meta["ui"]["resourceUri"].as_str().or(meta["ui/resourceUri"].as_str())
        })
    }

    /// For a tool whose server has not listed it yet.
    pub fn unknown_signature(key: &str, tool: &str) -> Signature {
        Signature { id: format!("{key}/{}", escape_segment(tool)), is_write: false, schemas: None }
    }

    /// One of its tools as it was reviewed, for a component to call.
    pub fn signature(&self, name: &str) -> Result<Signature, String> {
        let unknown = Self::unknown_signature(self.key(), name);
        if self.listing.is_none() {
            return Ok(unknown);
        }
        let known = || self.stored_tools().map(|tool| &*tool.name);
        let named = self.listed().find(|(tool, _)| tool.name == name);
        let (tool, found) = named.ok_or_else(|| model::no_such("tool", name, known()))?;
        let withheld =
            || format!("this tool is withheld: {}", found.reason().unwrap_or(&Reason::Unreviewed));
        let pinned =
            tool.pinned.as_ref().filter(|_| self.spec.allow.admits(tool)).ok_or_else(withheld)?;
        let pinned = &self.as_screened(pinned);
        let mut input = pinned.json()["inputSchema"].clone();
        let output = &pinned.json()["outputSchema"];
        if let Some(input) = input.as_object_mut() {
            input.insert("type".into(), "object".into());
        }
        let is_rest = !matches!(self.upstream.destination.backend, Backend::Mcp(_));
        // Clients are told that an API may answer anything. A component is told what to expect.
        let output = if is_rest { &output["properties"]["data"]["anyOf"][0] } else { output };
        let schemas = Some((input, output.clone()));
        Ok(Signature { is_write: self.spec.is_write(pinned), schemas, ..unknown })
    }

    /// Of the tool that its server calls `tool`.
    pub fn names_of(&self, tool: &str) -> Names {
        let (key, prefix) = (self.key(), self.spec.prefix(self.key()));
        let name = public_name(&prefix, tool);
        Names {
            uncut: Some(prefix + tool).filter(|whole| *whole != name),
            name,
            alias: alias(&self.resource.uid, self.provider(), self.name(), tool),
            path: ToolPath::of_connection(key, tool),
        }
    }

    fn offer(&self, tool: &ListedTool) -> (Found, Option<Signal>) {
        let (key, names) = (self.key(), self.names_of(&tool.name));
        let signal = |class, template: &str, detail: &str| {
            let subject = format!("connections/{key}/tools/{}", escape_segment(&tool.name));
            let properties = [("connection", key), ("tool", &tool.name), ("detail", detail)];
            let properties = properties.map(|(name, text)| (name, text.into()));
            Some(Signal::new(&subject, class, template, properties))
        };
        let to_review = |code, what: &str| {
            let template = "{tool} {detail}; see `counterfoil tools review {connection}`.";
            signal((Warning, code), template, what)
        };
        let (pinned, new_parameters) = match Standing::of(tool, &self.spec.allow) {
            Standing::NotAllowed => return (names.withhold(Reason::NotAllowed), None),
            // The credential of a personal connection only lists its tools.
            _ if self.upstream.is_dead && self.spec.personal.is_none() => {
                return (names.withhold(Reason::Invalid), None);
            }
            Standing::Gone => {
                let gone =
                    signal((Warning, "TOOL_REMOVED"), "{connection} no longer offers {tool}.", "");
                let gone = gone.filter(|_| self.spec.allow.admits(tool));
                return (names.withhold(Reason::Gone), gone);
            }
            Standing::Unreviewed => {
                let new = to_review("TOOL_UNREVIEWED", "is new, and withheld until it is reviewed");
                return (names.withhold(Reason::Unreviewed), new);
            }
            Standing::Reviewed { drift: Drift::Breaking, .. } => {
                let what = "has changed, and is withheld until it is reviewed";
                return (names.withhold(Reason::Changed), to_review("TOOL_CHANGED", what));
            }
            Standing::Reviewed { pinned, drift: Drift::None } => (pinned, None),
            Standing::Reviewed { pinned, drift: Drift::Harmless { new_parameters } } => {
                (pinned, Some(new_parameters))
            }
        };
        let has_drifted = new_parameters.is_some();
        let (nature, stray) = self.labels.nature_of(pinned.json(), self.spec.is_write(pinned));
        let published = match self.publish(&names, pinned, new_parameters.unwrap_or_default()) {
            Ok(published) => Tool { nature, ..published },
            Err(why) => {
                let unusable =
                    signal((Failure, "TOOL_UNUSABLE"), "{tool} is withheld: {detail}.", &why);
                return (names.withhold(Reason::Unusable(why)), unusable);
            }
        };
        let repairs = published.listing.repairs.join("; ");
        let signal = if let Some(stray) = stray {
            let template = "{tool} has no argument `{detail}`, so it counts as reaching anybody.";
            signal((Warning, "LABEL_UNUSABLE"), template, &stray)
        } else if has_drifted {
            to_review("TOOL_DRIFTED", "has changed a little, and is served as it was reviewed")
        } else if repairs.is_empty() {
            None
        } else {
            let template = "{tool} is listed with repairs: {detail}.";
            signal((Information, "TOOL_REPAIRED"), template, &repairs)
        };
        (Found::Published(Arc::new(published)), signal)
    }

    fn publish(
        &self,
        names: &Names,
        pinned: &Definition,
        unreviewed: Vec<String>,
    ) -> Result<Tool, String> {
        check_unreserved(&names.name)?;
        if !self.memory.lock().grow(pinned.patterns_bytes()) {
            return Err(
                "its patterns take more than this connection's share of limits.node_memory".into(),
            );
        }
        let schema = OnceLock::new();
        let source = match self.upstream.destination.backend {
            Backend::Mcp(_) => Source::Mcp(McpTool::new(&self.upstream, CALL, pinned, unreviewed)?),
            Backend::Api { .. } | Backend::Nango(_) | Backend::Bundle(_) => {
                Source::Rest(RestTool::new(self, pinned, &schema)?.into())
            }
        };
        let tool = names.publish(&self.as_screened(pinned), self.spec.is_write(pinned), source)?;
        let screen = self.spec.screen_for(pinned.name());
        Ok(Tool {
            records_result: self.spec.records_result_of(pinned.name()),
            digest: if screen.is_some() { digest_of(pinned) } else { tool.digest },
            screen,
            schema,
            ..tool
        })
    }

    /// With an output schema that is true of what callers are given.
    fn as_screened(&self, pinned: &Definition) -> Definition {
        let mut definition = pinned.clone();
        if let Some(screen) = self.spec.screen_for(pinned.name()) {
            definition.edit_output(|schema| screen.loosen(schema));
        }
        definition
    }

    fn find_probe(&self) -> Option<Found> {
        let mut routes = self.tools.iter().filter_map(|found| found.published()?.nature.route());
        routes.find(|route| route.to.iter().any(Outlet::is_repository))?;
        let route = format!("/repos/{REPOSITORY}");
        let is_of_repository = |definition: &&Definition| match Operation::of(definition) {
            Ok(Operation::Fixed(fixed)) => fixed.method == "GET" && fixed.path.ends_with(&route),
            _ => false,
        };
        let definition = self.offered().find(is_of_repository)?;
        let names = Names::plain(
            format!("{}/repository", self.key()),
            self.names_of(definition.name()).path,
        );
        let tool = Tool { screen: None, ..self.publish(&names, definition, Vec::new()).ok()? };
        matches!(tool.source, Source::Rest(_)).then(|| Found::Published(tool.into()))
    }

    fn reworded(&self) -> impl Iterator<Item = Signal> {
        let waits = |one: &&ListedTool| {
            !one.is_tool() && one.offered.is_some() && one.offered != one.pinned
        };
        self.stored().iter().filter(waits).map(|one| {
            let what = one.name.trim_start_matches(':');
            Signal::new(
                &format!("connections/{}/{what}", self.key()),
                (Warning, "WORDING_UNREVIEWED"),
                "The {what} of {connection} are new or have changed, and are relayed only as they \
                 were reviewed; see `counterfoil tools review {connection}`.",
                [("what", what.into()), ("connection", self.key().into())],
            )
        })
    }

    fn skipped(&self) -> impl Iterator<Item = Signal> {
        self.spec.skipped.iter().map(|(name, why)| {
            Signal::new(
                &format!("connections/{}/operations/{}", self.key(), escape_segment(name)),
                (Information, "OPERATION_SKIPPED"),
                "{operation} is no tool: {detail}.",
                [("operation", name.clone().into()), ("detail", why.clone().into())],
            )
        })
    }

    /// A name in the configuration that the server has never offered is probably a slip.
    fn missing(&self) -> impl Iterator<Item = Signal> {
        let offered = || self.stored_tools().map(|tool| &*tool.name);
        let is_missing =
            move |name: &&String| self.listing.is_some() && offered().all(|known| known != *name);
        self.spec.named_tools().into_iter().filter(is_missing).map(move |name| {
            let subject = format!("connections/{}/tools/{}", self.key(), escape_segment(name));
            let detail = model::no_such("tool", name, offered());
            let properties = [("connection", self.key().into()), ("detail", detail.into())];
            Signal::new(&subject, (Warning, "TOOL_MISSING"), "In {connection} {detail}", properties)
        })
    }
}
