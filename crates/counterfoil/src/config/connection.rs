//! One entry of `connections`.

use std::collections::{BTreeMap, BTreeSet};

use client::yaml::Placed;
use documents::{Allow, Backend, ConnectionSpec, Document, Exposure, Recording, Rule, check_key};
use flow::{EVERY_TOOL, Labelling, Labels, Outlet, Sheet};
use indexmap::IndexMap;
use mcp::Era;
use sandbox::Command;
use schemars::JsonSchema;
use screen::{Field, Mask, Screen};
use serde::Deserialize;

use super::auth::{Auth, Connector};
use super::command::{Off, WrittenSandbox};
use super::provider::Described;
use super::tls::ConnectionTls;
use super::words::{Word, WordOr};
use super::{Config, Loader, Template};

/// `counterfoil signals` lists them all.
const SKIPPED_SHOWN: usize = 20;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct WrittenConnection {
    /// An MCP server, by its command or its URL.
    pub mcp: Option<Placed<Server>>,
    /// The path or URL of an OpenAPI document.
    openapi: Option<Template>,
    /// `counterfoil connect catalog` lists them.
    pub connector: Option<Placed<String>>,
    pub base_url: Option<Template>,
    pub auth: Option<Placed<Auth>>,
    headers: Option<IndexMap<String, Template>>,
    pub(super) tls: Option<Placed<ConnectionTls>>,
    pub repositories: Option<Vec<Placed<String>>>,
    /// For Jira and Confluence: which of the account's sites, by its name, URL or id.
    site: Option<String>,
    /// Whether its credential can be handed out.
    #[serde(default)]
    export: bool,
    /// Whether each member links their own account. For a command, the variable for their key.
    #[serde(default)]
    pub personal: Personal,
    /// Whether all callers use one process or session.
    #[serde(default)]
    shared: bool,
    /// What a command may touch besides what it names, or `off`.
    pub(super) sandbox: Option<Placed<WordOr<Off, WrittenSandbox>>>,
    /// The tools to publish. `all` takes what it offers at first.
    allow: Option<WordOr<All, BTreeSet<String>>>,
    /// Tools that are known only to read.
    read: Option<BTreeSet<String>>,
    /// Tools that write, whatever they say.
    write: Option<BTreeSet<String>>,
    expose: Option<Placed<BTreeSet<Exposure>>>,
    prefix: Option<Placed<String>>,
    /// Whether outsiders write what it returns.
    untrusted: Option<bool>,
    /// Whether what it returns is ours. It is, unless this says otherwise.
    private: Option<bool>,
    /// Whether it cannot reach the network, so that links in its arguments lead nowhere.
    offline: Option<bool>,
    /// What is replaced in all that comes back.
    #[serde(default)]
    mask: Vec<Mask>,
    record: Option<Recording>,
    tools: Option<BTreeMap<String, ToolOptions>>,
    #[serde(default)]
    pub(super) sees_gateway_files: bool,
}

#[derive(Deserialize, JsonSchema)]
#[serde(
    untagged,
    expecting = "write `true`, or the name of the variable that takes a member's key"
)]
pub enum Personal {
    Is(bool),
    By(String),
}

impl Default for Personal {
    fn default() -> Self {
        Self::Is(false)
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum All {
    All,
}

impl Word for All {
    const EXPECTED: &str = "`all`, or a list of tool names";

    fn advice(word: &str) -> String {
        format!("write `all`, or a list of tool names such as `[{word}]`")
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Server {
    pub(super) command: Option<Vec<Template>>,
    pub(super) env: Option<IndexMap<String, Template>>,
    pub(super) directory: Option<Template>,
    url: Option<Template>,
    headers: Option<IndexMap<String, Template>>,
    era: Option<Era>,
}

#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
struct ToolOptions {
    record: Option<Recording>,
    approval: bool,
    /// Whether outsiders write what it returns.
    untrusted: Option<bool>,
    /// Whether what it returns is ours. It is, unless this says otherwise.
    private: Option<bool>,
    /// Whether it cannot reach the network, so that links in its arguments lead nowhere.
    offline: Option<bool>,
    /// What is replaced in all that comes back.
    mask: Vec<Mask>,
    /// The arguments that say whom it reaches. With none, it reaches nobody else.
    to: Option<Vec<Outlet>>,
    /// Whether everyone may be able to read what it sends.
    public: Option<bool>,
    /// The fields that are left out of its results.
    drop: Vec<Field>,
    /// The only ones that are not.
    keep: Option<Vec<Field>>,
}

impl ToolOptions {
    fn labels(&self) -> Labels {
        let Self { untrusted, private, offline, public, .. } = *self;
        Labels { untrusted, private, offline, public, to: self.to.clone(), files: None }
    }

    fn screen(&self) -> Screen {
        Screen { mask: self.mask.clone(), drop: self.drop.clone(), keep: self.keep.clone() }
    }
}

impl WrittenConnection {
    pub fn is_personal(&self) -> bool {
        !matches!(self.personal, Personal::Is(false))
    }

    /// What is said of each tool, and of them all.
    fn options(&self) -> BTreeMap<String, ToolOptions> {
        let Self { untrusted, private, offline, record, .. } = *self;
        let mask = self.mask.clone();
        let of_all =
            ToolOptions { untrusted, private, offline, record, mask, ..Default::default() };
        self.tools.clone().into_iter().flatten().chain([(EVERY_TOOL.into(), of_all)]).collect()
    }

    pub fn headers(&self) -> impl Iterator<Item = (&String, &Template)> {
        let of_server = self.mcp.iter().flat_map(|server| &server.value.headers);
        self.headers.iter().chain(of_server).flatten()
    }
}

impl Loader<'_> {
    /// The connection, and a rule for each of its tools that needs approval.
    pub(super) fn connection(
        &mut self,
        key: &Placed<String>,
        written: &WrittenConnection,
        connectors: &[Connector],
        config: &mut Config,
    ) -> anyhow::Result<Vec<Document>> {
        check_key(&key.value).map_err(|fault| self.yaml.fault(key, fault))?;
        let Described { spec, destination, offered } = match written {
            WrittenConnection { shared: true, .. } if written.is_personal() => {
                return Err(self.yaml.fault(key, "what is `personal` cannot be `shared`"));
            }
            WrittenConnection { shared: true, mcp: None, connector: None, .. } => {
                return Err(self
                    .yaml
                    .fault(key, "only an MCP server has instances to be `shared`"));
            }
            WrittenConnection { export: true, .. } if written.is_personal() => {
                return Err(self.yaml.fault(key, "members' own credentials are never exported"));
            }
            WrittenConnection { repositories: Some(_), connector: None, .. } => {
                return Err(self.yaml.fault(key, "`repositories` goes with `connector: github`"));
            }
            WrittenConnection {
                mcp: Some(server),
                openapi: None,
                connector: None,
                base_url: None,
                ..
            } => self.server(key, written, server, config)?,
            WrittenConnection { mcp: None, openapi: Some(source), connector: None, .. } => {
                self.by_document(key, written, source)?
            }
            WrittenConnection { mcp: None, openapi: None, connector: Some(name), .. } => {
                self.by_connector(key, written, &self.connector(name, connectors)?)?
            }
            _ => {
                let fault = "a connection takes one of `mcp`, `openapi` and `connector`; the last \
                             two may have a `base_url`";
                return Err(self.yaml.fault(key, fault));
            }
        };
        let is_https = destination.backend.url().is_some_and(|url| url.scheme() == "https");
        if let Some(tls) = written.tls.as_ref().filter(|_| !is_https) {
            return Err(self.yaml.fault(tls, "`tls` goes with a URL that begins with https://"));
        }
        if destination.command().is_none() {
            self.refuse_command_keys(key, written, destination.backend.url().is_some())?;
        }
        if let Some(expose) =
            written.expose.as_ref().filter(|_| !matches!(destination.backend, Backend::Mcp(_)))
        {
            return Err(self
                .yaml
                .fault(expose, "only an MCP server has more than tools to `expose`"));
        }
        for (name, why) in spec.skipped.iter().take(SKIPPED_SHOWN) {
            config.warnings.push(format!("warning: in `{}`, {name} is no tool: {why}", key.value));
        }
        if written.tools.as_ref().is_some_and(|tools| tools.contains_key(EVERY_TOOL)) {
            return Err(self.yaml.fault(key, "what holds for every tool stands beside `tools`"));
        }
        let options = written.options();
        let recorded = options.iter().filter(|(_, one)| one.record == Some(Recording::Result));
        let labels = options.iter().map(|(name, one)| (name.clone(), one.labels()));
        let screens = options.iter().map(|(name, one)| (name.clone(), one.screen()));
        let own = labels.filter(|(_, labels)| *labels != Labels::default()).collect();
        let connection = ConnectionSpec {
            allow: match &written.allow {
                None => spec.allow.clone(),
                Some(WordOr::Word(All::All)) => Allow::All,
                Some(WordOr::Other(names)) => Allow::Named(names.clone()),
            },
            shared: written.shared,
            site: written.site.clone(),
            labels: Sheet { own, ..destination.command().map(usual_labels).unwrap_or_default() },
            screens: screens.filter(|(_, screen)| !screen.is_empty()).collect(),
            read: written.read.clone().unwrap_or_default(),
            write: written.write.clone().unwrap_or_default(),
            record_results: recorded.map(|(name, _)| name.clone()).collect(),
            era: written.mcp.as_ref().and_then(|server| server.value.era),
            prefix: written.prefix.as_ref().map(|prefix| prefix.value.clone()),
            export: written.export,
            expose: written.expose.as_ref().map(|all| all.value.clone()).unwrap_or_default(),
            ..spec
        };
        connection.check_site().map_err(|fault| self.yaml.fault(key, fault))?;
        if let Some(both) = connection.read.intersection(&connection.write).next() {
            return Err(self.yaml.fault(key, format!("`{both}` is under both `read` and `write`")));
        }
        connection
            .check_prefix(&key.value)
            .map_err(|fault| self.yaml.fault(written.prefix.as_ref().unwrap_or(key), fault))?;
        let fixed = connection.connector().and_then(|manifest| manifest.definitions().ok());
        if let Some(known) = offered.as_ref().or(fixed.as_ref()).filter(|all| !all.is_empty()) {
            let known = || known.iter().map(|tool| tool.name());
            for name in connection.named_tools().into_iter().filter(|n| known().all(|k| k != *n)) {
                let hint = filtrera::did_you_mean(name, known()).map(|hint| format!("; {hint}"));
                let warning =
                    format!("`{}` has no such tool{}", key.value, hint.unwrap_or_default());
                config.warnings.push(self.yaml.warning_about(name, &warning));
            }
        }
        let guarded = written.tools.iter().flatten().filter(|(_, options)| options.approval);
        let rules = guarded.map(|(name, _)| {
            let tool = format!("{}/{}", key.value, authority::escape_segment(name));
            Document::rule(&format!("connections/{tool}"), &Rule::approving(tool))
        });
        let all = [Ok(Document::connection(&key.value, &connection, &destination, offered))];
        all.into_iter()
            .chain(rules)
            .map(|one| one.map_err(|why| self.yaml.fault(key, why)))
            .collect()
    }

    fn refuse_command_keys(
        &self,
        key: &Placed<String>,
        written: &WrittenConnection,
        has_url: bool,
    ) -> anyhow::Result<()> {
        match (&written.sandbox, &written.personal) {
            (Some(sandbox), _) => Err(self.yaml.fault(sandbox, "only a `command` has a `sandbox`")),
            (_, Personal::By(_)) => Err(self
                .yaml
                .fault(key, "only a `command` takes a key in a variable; write `personal: true`")),
            (_, Personal::Is(true)) if !has_url => Err(self
                .yaml
                .fault(key, "only a `command`, or what is reached by a URL, can be `personal`")),
            _ => Ok(()),
        }
    }

    fn server(
        &mut self,
        key: &Placed<String>,
        written: &WrittenConnection,
        server: &Placed<Server>,
        config: &mut Config,
    ) -> anyhow::Result<Described> {
        let is_plain = written.auth.is_none() && written.headers().next().is_none();
        let fault = match &server.value {
            Server { command: Some(words), url: None, .. } if is_plain => {
                return self.command(key, words, written, server, config);
            }
            Server { url: Some(url), command: None, env: None, directory: None, .. } => {
                return self.remote_server(key, written, url);
            }
            Server { command: Some(_), url: None, .. } => {
                "`auth` and `headers` go with a `url`; give a command its secrets in `env`"
            }
            Server { url: Some(_), command: None, .. } => {
                "`env` and `directory` go with a `command`; give a URL its secret in `auth`"
            }
            _ => return Err(self.yaml.fault(server, "`mcp` takes either a `command` or a `url`")),
        };
        Err(self.yaml.fault(key, fault))
    }
}

fn usual_labels(command: &Command) -> Sheet {
    let Some(labels) = command.known_labels() else { return Sheet::default() };
    let usual = Labelling::deserialize(labels).expect("a test has read the table");
    let given =
        command.args.iter().filter_map(|word| command.directory.join(word).canonicalize().ok());
    let has_files = usual.values().any(|labels| labels.files.is_some());
    let roots = given.filter(|path| has_files && path.is_dir()).collect();
    Sheet { usual, roots, ..Sheet::default() }
}
