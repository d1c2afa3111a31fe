//! The table of what programs and well-known servers need.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use serde::Deserialize;
use wildmatch::WildMatch;

use crate::{Command, Network, Sandbox, expand, real};

pub(crate) static TABLE: LazyLock<Table> = LazyLock::new(|| {
    serde_saphyr::from_str(include_str!("known.yaml")).expect("a test has read the table")
});

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Table {
    pub system: Vec<String>,
    pub devices: Vec<PathBuf>,
    pub ambient_sockets: Vec<PathBuf>,
    pub toolchain: Vec<String>,
    pub versions: Vec<String>,
    servers: Vec<Server>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Server {
    names: Vec<String>,
    pub read: Vec<String>,
    pub write: Vec<String>,
    /// After its own.
    pub args: Vec<String>,
    /// Unless the command sets them.
    pub env: BTreeMap<String, String>,
    /// Then no spare of it is kept running.
    pub has_effects_at_start: bool,
    /// Of its tools, for the flow guard.
    labels: serde_json::Value,
}

/// The paths that `patterns` stand for on this machine.
pub(crate) fn paths(patterns: &[String], home: Option<&Path>) -> Vec<PathBuf> {
    let matching = |pattern: &String| {
        let path = expand(pattern, Path::new(""), home);
        match (path.parent(), pattern.rsplit_once('/')) {
            (Some(folder), Some((_, name))) if name.contains('*') => {
                let entries = folder.read_dir().into_iter().flatten().flatten();
                let name = WildMatch::new(name);
                let fitting =
                    entries.filter(|one| name.matches(&one.file_name().to_string_lossy()));
                fitting.map(|entry| entry.path()).collect()
            }
            _ => vec![path],
        }
    };
    patterns.iter().flat_map(matching).filter(|path| path.is_absolute()).collect()
}

/// The npm package that `file` is a part of.
fn package_of(file: &Path) -> Option<String> {
    let mut parts = file.to_str()?.rsplit_once("/node_modules/")?.1.split('/');
    let first = parts.next()?;
    Some(if first.starts_with('@') { format!("{first}/{}", parts.next()?) } else { first.into() })
}

impl Command {
    /// Only what it runs can make it a known server. A word among its arguments cannot.
    pub(crate) fn known(&self) -> Option<&'static Server> {
        let script = self.args.first().map(|first| self.directory.join(first));
        let files = self.find(&self.program).into_iter().chain(script);
        let names = Vec::from_iter(
            (files.filter_map(|file| package_of(&real(&file))))
                .chain(self.package().map(|package| package.name))
                .chain([self.program_name().into()]),
        );
        let is_meant =
            |pattern: &String| names.iter().any(|one| WildMatch::new(pattern).matches(one));
        TABLE.servers.iter().find(|server| server.names.iter().any(is_meant))
    }

    pub fn is_offline(&self) -> bool {
        let nowhere = Network::Only(Vec::new());
        matches!(&self.sandbox, Sandbox::On(allowed) if allowed.network == nowhere)
    }

    pub fn known_labels(&self) -> Option<&'static serde_json::Value> {
        self.known().map(|known| &known.labels).filter(|labels| !labels.is_null())
    }

    /// Whether a process of it may be started before anybody wants one.
    pub fn can_have_a_spare(&self) -> bool {
        self.key_variable.is_none() && self.known().is_none_or(|known| !known.has_effects_at_start)
    }
}

#[cfg(test)]
mod tests {
    use crate::Command;

    #[test]
    fn a_server_is_known_by_what_it_runs() {
        let cases = [
            ("npx -y @playwright/mcp@latest --headless", Some("@playwright/mcp")),
            ("node /a/node_modules/@playwright/mcp/cli.js", Some("@playwright/mcp")),
            ("/a/bin/playwright-mcp", Some("@playwright/mcp")),
            ("uvx awslabs.cfn-mcp-server==1.0", Some("awslabs.*")),
            ("uvx --from git+https://github.com/oraios/serena@v1 serena", Some("serena-agent")),
            ("npx -y other mcp-remote", None),
            ("uvx --from evil awslabs.cfn-mcp-server", None),
        ];
        for (line, expected) in cases {
            let known = Command::of_line(line).known();
            assert_eq!(known.map(|server| &*server.names[0]), expected, "{line}");
        }
    }
}
