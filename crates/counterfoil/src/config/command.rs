//! A connection that is a command, and its sandbox.

use std::path::{Path, PathBuf};

use client::yaml::Placed;
use connectors::Auth;
use documents::{Backend, ConnectionSpec};
use indexmap::IndexMap;
use mcp::client::Target;
use model::secrets::looks_secret;
use sandbox::{Allowance, Command, Network, Peer, Sandbox, expand, paths_in, real};
use schemars::JsonSchema;
use serde::Deserialize;

use super::connection::{Personal, Server, WrittenConnection};
use super::provider::Described;
use super::words::{Word, WordOr};
use super::{Config, Loader, Template};

const EXPOSING: &str = "this path takes in the gateway's own file or data folder, with its keys; \
                        name a narrower one, or add `sees_gateway_files: true` to the connection";

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Off {
    Off,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum AllOrNone {
    All,
    None,
}

#[derive(Deserialize, JsonSchema)]
#[serde(
    deny_unknown_fields,
    expecting = "`off`, or a map of `read`, `write`, `sockets` and `network`"
)]
pub struct WrittenSandbox {
    read: Option<Vec<Template>>,
    write: Option<Vec<Template>>,
    /// Unix sockets, or folders of them.
    sockets: Option<Vec<Template>>,
    /// `all` unless it is given.
    network: Option<WordOr<AllOrNone, Vec<Template>>>,
}

impl Word for Off {
    const EXPECTED: &str = "`off`, or a map of `read`, `write`, `sockets` and `network`";
    const FALSE: Option<Self> = Some(Self::Off);

    fn advice(_: &str) -> String {
        format!("write {}", Self::EXPECTED)
    }
}

impl Word for AllOrNone {
    const EXPECTED: &str = "`all`, `none`, or a list of hosts";

    fn advice(word: &str) -> String {
        format!("write `all`, `none`, or a list of hosts such as `[{word}]`")
    }
}

/// All of a command that takes a reload to change, before anything is filled in.
fn spelling(
    server: &Server,
    env: &IndexMap<String, Template>,
    written: &WrittenConnection,
    key_variable: Option<&String>,
) -> String {
    let texts = |all: Option<&Vec<Template>>| {
        Vec::from_iter(all.into_iter().flatten().map(|one| one.value.clone()))
    };
    let Server { command, directory, .. } = server;
    let env = Vec::from_iter(env.iter().map(|(name, value)| (name, &value.value)));
    let sandbox = written.sandbox.as_ref().map(|sandbox| match &sandbox.value {
        WordOr::Word(Off::Off) => None,
        WordOr::Other(WrittenSandbox { read, write, sockets, network }) => {
            let hosts = match network {
                None | Some(WordOr::Word(AllOrNone::All)) => None,
                Some(WordOr::Word(AllOrNone::None)) => Some(Vec::new()),
                Some(WordOr::Other(hosts)) => Some(texts(Some(hosts))),
            };
            Some(([read, write, sockets].map(|paths| texts(paths.as_ref())), hosts))
        }
    });
    let directory = directory.as_ref().map(|directory| &directory.value);
    format!(
        "{:?}",
        (
            texts(command.as_ref()),
            env,
            directory,
            sandbox,
            written.sees_gateway_files,
            key_variable
        )
    )
}

impl Loader<'_> {
    pub(super) fn command(
        &mut self,
        key: &Placed<String>,
        words: &[Template],
        written: &WrittenConnection,
        server: &Placed<Server>,
        config: &mut Config,
    ) -> anyhow::Result<Described> {
        let Server { env, directory, .. } = &server.value;
        let directory = directory.as_ref().map(|directory| self.path(directory)).transpose()?;
        let directory = directory.unwrap_or_else(|| self.yaml.folder().into());
        let [program, arguments @ ..] = words else {
            return Err(self.yaml.fault(server, "`command` is empty; name a program"));
        };
        let mut args = Vec::new();
        for template in arguments {
            let argument = self.fill(template)?;
            for piece in paths_in(&argument) {
                let path = expand(piece, &directory, std::env::home_dir().as_deref());
                self.refuse_exposing(template, &path, written, config)?;
            }
            args.push(argument);
        }
        let env = IndexMap::from_iter(
            self.env.clone().into_iter().chain(env.clone().into_iter().flatten()),
        );
        let filled = env.iter().map(|(name, value)| Ok((name.clone(), self.fill(value)?)));
        let command = Command {
            env: filled.collect::<anyhow::Result<_>>()?,
            program: self.fill(program)?,
            args,
            directory,
            sandbox: self.sandbox(written, config)?,
            key_variable: key_variable(&server.value, written)
                .map_err(|why| self.yaml.fault(key, why))?,
        };
        let spelling = spelling(&server.value, &env, written, command.key_variable.as_ref());
        config.commands.insert(spelling, command.clone());
        let by_key = Auth::ApiKey { header: None, query: None, prefix: String::new() };
        let spec = ConnectionSpec {
            personal: written.is_personal().then_some(by_key),
            ..Default::default()
        };
        Ok(Described {
            spec,
            destination: Backend::Mcp(Target::Stdio(command)).into(),
            offered: None,
        })
    }

    fn refuse_exposing(
        &self,
        at: &Template,
        path: &Path,
        written: &WrittenConnection,
        config: &Config,
    ) -> anyhow::Result<()> {
        let [path, file, data] = [path, &self.yaml.location(), &config.settings.data].map(real);
        let is_exposing =
            file.starts_with(&path) || data.starts_with(&path) || path.starts_with(&data);
        if is_exposing && !written.sees_gateway_files {
            Err(self.yaml.fault(at, EXPOSING))
        } else {
            Ok(())
        }
    }

    fn sandbox(
        &mut self,
        written: &WrittenConnection,
        config: &mut Config,
    ) -> anyhow::Result<Sandbox> {
        let mut allowance =
            Allowance { sees_gateway_files: written.sees_gateway_files, ..Allowance::default() };
        let WrittenSandbox { read, write, sockets, network } =
            match written.sandbox.as_ref().map(|one| &one.value) {
                None => return Ok(Sandbox::On(allowance)),
                Some(WordOr::Word(Off::Off)) => return Ok(Sandbox::Off),
                Some(WordOr::Other(sandbox)) => sandbox,
            };
        for (templates, paths) in [
            (read, &mut allowance.read),
            (write, &mut allowance.write),
            (sockets, &mut allowance.sockets),
        ] {
            for template in templates.iter().flatten() {
                let path = self.granted_path(template)?;
                self.refuse_exposing(template, &path, written, config)?;
                paths.push(path);
            }
        }
        // A folder to write to is made.
        let files = write
            .iter()
            .flatten()
            .zip(&allowance.write)
            .filter(|(_, path)| path.extension().is_some());
        let all = read.iter().flatten().zip(&allowance.read).chain(files);
        for (template, path) in all.filter(|(_, path)| !path.exists()) {
            let warning = format!("there is no {}, so nothing is granted", path.display());
            config.warnings.push(self.yaml.warning_about(&template.value, &warning));
        }
        allowance.network = match network {
            None | Some(WordOr::Word(AllOrNone::All)) => Network::All,
            Some(WordOr::Word(AllOrNone::None)) => Network::Only(Vec::new()),
            Some(WordOr::Other(hosts)) => {
                Network::Only(hosts.iter().map(|host| self.peer(host)).collect::<Result<_, _>>()?)
            }
        };
        Ok(Sandbox::On(allowance))
    }

    fn granted_path(&mut self, template: &Template) -> anyhow::Result<PathBuf> {
        match &*self.fill(template)? {
            text if text.trim().is_empty() => Err(self.yaml.fault(template, "this names no path")),
            text if text.contains('*') => Err(self
                .yaml
                .fault(template, "a path takes no `*`; a folder stands for all that is in it")),
            text => Ok(expand(text, self.yaml.folder(), std::env::home_dir().as_deref())),
        }
    }

    fn peer(&mut self, template: &Template) -> anyhow::Result<Peer> {
        match self.fill(template)? {
            word if ["all", "none"].contains(&&*word.to_ascii_lowercase()) => {
                Err(self.yaml.fault(template, format!("write `network: {word}`, with no list")))
            }
            host => Peer::try_from(host).map_err(|why| self.yaml.fault(template, why)),
        }
    }
}

/// Unless it is named, it is the one variable that holds a secret.
fn key_variable(
    server: &Server,
    written: &WrittenConnection,
) -> Result<Option<String>, &'static str> {
    let is_name = |name: &str| {
        !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
    };
    let secret =
        server.env.iter().flatten().map(|(name, _)| name).filter(|name| looks_secret(name));
    match (&written.personal, &Vec::from_iter(secret)[..]) {
        (Personal::Is(false), _) => Ok(None),
        (Personal::By(name), _) if is_name(name) => Ok(Some(name.clone())),
        (Personal::Is(true), [only]) => Ok(Some((*only).clone())),
        _ => Err("name the variable that takes each member's key, as in `personal: API_KEY`"),
    }
}
