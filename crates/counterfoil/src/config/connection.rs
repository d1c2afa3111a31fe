//! One entry of `connections`.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::path::Path;

use client::yaml::Placed;
use documents::{Allow, Backend, ConnectionSpec, Document, Exposure, Recording, Rule, check_key};
use indexmap::IndexMap;
use mcp::Era;
use mcp::client::{Command, Target};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::de::value::SeqAccessDeserializer;
use serde::de::{Error, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};

use super::auth::{Auth, Connector};
use super::provider::Described;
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
    pub repositories: Option<Vec<Placed<String>>>,
    /// Whether its credential can be handed out.
    #[serde(default)]
    export: bool,
    /// Whether each member links their own account.
    #[serde(default)]
    pub personal: bool,
    /// The tools to publish. `all` takes what it offers at first.
    #[serde(default, deserialize_with = "allow")]
    #[schemars(schema_with = "all_or_names")]
    allow: Allow,
    /// Tools that are known only to read.
    read: Option<BTreeSet<String>>,
    /// Tools that write, whatever they say.
    write: Option<BTreeSet<String>>,
    expose: Option<Placed<BTreeSet<Exposure>>>,
    prefix: Option<Placed<String>>,
    tools: Option<BTreeMap<String, ToolOptions>>,
    #[serde(default)]
    sees_gateway_files: bool,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Server {
    command: Option<Vec<Template>>,
    env: Option<IndexMap<String, Template>>,
    directory: Option<Template>,
    url: Option<Template>,
    headers: Option<IndexMap<String, Template>>,
    era: Option<Era>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
struct ToolOptions {
    record: Option<Recording>,
    approval: bool,
}

fn all_or_names(generator: &mut SchemaGenerator) -> Schema {
    json_schema!({ "anyOf": [{ "const": "all" }, generator.subschema_for::<Vec<String>>()] })
}

fn allow<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Allow, D::Error> {
    struct AllOrNames;

    impl<'de> Visitor<'de> for AllOrNames {
        type Value = Allow;

        fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str("`all`, or a list of tool names")
        }

        fn visit_str<E: Error>(self, word: &str) -> Result<Allow, E> {
            let fault =
                || E::custom(format!("write `all`, or a list of tool names such as `[{word}]`"));
            word.eq_ignore_ascii_case("all").then_some(Allow::All).ok_or_else(fault)
        }

        fn visit_seq<A: SeqAccess<'de>>(self, names: A) -> Result<Allow, A::Error> {
            BTreeSet::deserialize(SeqAccessDeserializer::new(names)).map(Allow::Named)
        }
    }

    deserializer.deserialize_any(AllOrNames)
}

impl WrittenConnection {
    pub fn headers(&self) -> impl Iterator<Item = (&String, &Template)> {
        let of_server = self.mcp.iter().flat_map(|server| &server.value.headers);
        self.headers.iter().chain(of_server).flatten()
    }
}

impl Server {
    /// Its command before anything is filled in.
    fn spelling(&self) -> String {
        let Self { command, env, directory, .. } = self;
        let words = Vec::from_iter(command.iter().flatten().map(|word| &word.value));
        let env = Vec::from_iter(env.iter().flatten().map(|(name, value)| (name, &value.value)));
        format!("{words:?} {env:?} {:?}", directory.as_ref().map(|directory| &directory.value))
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
            WrittenConnection { personal: true, export: true, .. } => {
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
        if written.personal && destination.backend.url().is_none() {
            return Err(self.yaml.fault(key, "only what is reached by a URL can be `personal`"));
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
        let recorded = written
            .tools
            .iter()
            .flatten()
            .filter(|(_, options)| options.record == Some(Recording::Result));
        let connection = ConnectionSpec {
            allow: if written.allow == Allow::Approved {
                spec.allow.clone()
            } else {
                written.allow.clone()
            },
            read: written.read.clone().unwrap_or_default(),
            write: written.write.clone().unwrap_or_default(),
            record_results: recorded.map(|(name, _)| name.clone()).collect(),
            era: written.mcp.as_ref().and_then(|server| server.value.era),
            prefix: written.prefix.as_ref().map(|prefix| prefix.value.clone()),
            export: written.export,
            expose: written.expose.as_ref().map(|all| all.value.clone()).unwrap_or_default(),
            ..spec
        };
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
                let command = self.command(words, written, server, &config.settings.data)?;
                config.commands.insert(server.value.spelling(), command.clone());
                let destination = Backend::Mcp(Target::Stdio(command)).into();
                return Ok(Described {
                    spec: ConnectionSpec::default(),
                    destination,
                    offered: None,
                });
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

    fn command(
        &mut self,
        words: &[Template],
        written: &WrittenConnection,
        server: &Placed<Server>,
        data: &Path,
    ) -> anyhow::Result<Command> {
        let Server { env, directory, .. } = &server.value;
        let directory = directory
            .as_ref()
            .map_or(Ok(self.yaml.folder().into()), |directory| self.path(directory))?;
        let [program, arguments @ ..] = words else {
            return Err(self.yaml.fault(server, "`command` is empty; name a program"));
        };
        let mut args = Vec::new();
        for template in arguments {
            let argument = self.fill(template)?;
            if !written.sees_gateway_files && self.exposes_gateway(&argument, &directory, data) {
                return Err(self.yaml.fault(
                    template,
                    "this path takes in the gateway's own file or data folder, with its keys; \
                     name a narrower one, or add `sees_gateway_files: true` to the connection",
                ));
            }
            args.push(argument);
        }
        let env = env.iter().flatten().map(|(name, value)| Ok((name.clone(), self.fill(value)?)));
        Ok(Command {
            env: env.collect::<anyhow::Result<_>>()?,
            program: self.fill(program)?,
            args,
            directory,
        })
    }

    /// Whether `argument` is, or holds as an option's value or a volume, such a path.
    fn exposes_gateway(&self, argument: &str, directory: &Path, data: &Path) -> bool {
        let real = |path: &Path| {
            let existing = path
                .ancestors()
                .find_map(|part| Some((part.canonicalize().ok()?, path.strip_prefix(part).ok()?)));
            existing.map_or(path.into(), |(real, rest)| real.join(rest))
        };
        let (file, data) = (real(&self.yaml.location()), real(data));
        let pieces =
            argument.split(['=', ':', ',']).chain([argument]).filter(|piece| !piece.is_empty());
        pieces
            .map(|piece| match (piece.strip_prefix('~'), std::env::home_dir()) {
                (Some(rest), Some(home)) if rest.is_empty() || rest.starts_with('/') => {
                    home.join(rest.trim_start_matches('/'))
                }
                _ => directory.join(piece),
            })
            .map(|path| real(&path))
            .any(|path| {
                file.starts_with(&path) || data.starts_with(&path) || path.starts_with(&data)
            })
    }
}
