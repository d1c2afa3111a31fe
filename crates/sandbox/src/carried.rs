//! The user's settings that a command still needs in a home of its own: mirrors, certificate
//! authorities, and who git says that it is.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use regex::regex;

use crate::{Command, Network, expand};

/// All that any command inherits. The gateway's own keys and other servers' secrets stay out.
const INHERITED: [&str; 6] = ["HOME", "LOGNAME", "PATH", "SHELL", "TERM", "USER"];
#[rustfmt::skip]
const NAMING_FILES: [&str; 10] = [
    "SSL_CERT_FILE", "SSL_CERT_DIR", "NODE_EXTRA_CA_CERTS", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE",
    "GIT_SSL_CAINFO", "AWS_CA_BUNDLE", "PIP_CERT", "NPM_CONFIG_CAFILE", "PLAYWRIGHT_BROWSERS_PATH",
];
#[rustfmt::skip]
const NAMING_MIRRORS: [&str; 11] = [
    "NPM_CONFIG_REGISTRY", "COREPACK_NPM_REGISTRY", "PIP_INDEX_URL", "PIP_EXTRA_INDEX_URL",
    "UV_INDEX", "UV_INDEX_URL", "UV_DEFAULT_INDEX", "UV_EXTRA_INDEX_URL", "UV_NATIVE_TLS",
    "UV_SYSTEM_CERTS", "UV_PYTHON_INSTALL_MIRROR",
];
const NAMING_PROXIES: [&str; 5] =
    ["HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY", "NODE_USE_ENV_PROXY"];
const SETTINGS: [&str; 4] =
    [".npmrc", ".config/pip/pip.conf", ".pip/pip.conf", ".config/uv/uv.toml"];
/// Git reads this beneath `.gitconfig`, which is left to the command.
const GIT_SETTINGS: &str = ".config/git/config";

/// Who is to have what is carried over.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Reader {
    /// A package manager, which may have to sign in to a mirror.
    Fetch,
    Server,
}

impl Reader {
    pub fn copy_of(self, text: &str) -> String {
        let credential = regex!(
            r"(?imx) ^ [^=\n]* (?:_auth|password|token|\bkey\b) [^=\n]* = .* $
                | (?<scheme>://) [^/\s]* @"
        );
        match self {
            Self::Fetch => text.into(),
            Self::Server => credential.replace_all(text, "$scheme").into(),
        }
    }
}

fn own_variables() -> impl Iterator<Item = (String, String)> {
    let all = std::env::vars_os();
    all.filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)))
}

fn is_among(name: &str, names: &[&str]) -> bool {
    names.iter().any(|one| one.eq_ignore_ascii_case(name))
}

/// Whether a package manager goes by this variable.
pub(crate) fn concerns_fetching(name: &str) -> bool {
    let name = name.to_ascii_uppercase();
    ["NPM_", "UV_", "PIP_"].iter().any(|prefix| name.starts_with(prefix))
        || name.ends_with("_PROXY")
        || name == "PATH"
        || is_among(&name, &NAMING_FILES)
}

pub(crate) fn inherited() -> BTreeMap<String, String> {
    own_variables().filter(|(name, _)| INHERITED.contains(&&**name)).collect()
}

/// With a list of hosts it could not reach a proxy, and is better off not knowing of one.
pub(crate) fn variables(
    reader: Reader,
    network: &Network,
) -> impl Iterator<Item = (String, String)> + use<> {
    let proxies: &[_] = if *network == Network::All { &NAMING_PROXIES } else { &[] };
    let is_carried = move |name: &str| match reader {
        Reader::Fetch if concerns_fetching(name) => true,
        _ => [proxies, &NAMING_FILES, &NAMING_MIRRORS].iter().any(|all| is_among(name, all)),
    };
    let carried = own_variables().filter(move |(name, _)| is_carried(name));
    carried.map(move |(name, value)| (name, reader.copy_of(&value)))
}

/// The `[user]` and `[safe]` sections. Others may hold credentials, or name programs that do.
fn git_identity(settings: &str) -> String {
    let (mut kept, mut is_kept) = (String::new(), false);
    for line in settings.lines().map(|line| line.trim_start_matches('\u{feff}').trim()) {
        if line.starts_with('[') {
            is_kept = is_among(line, &["[user]", "[safe]"]);
        }
        kept.extend(is_kept.then_some([line, "\n"]).into_iter().flatten());
    }
    kept
}

/// Each by its path in a home, with its credentials still in it.
pub(crate) fn settings(
    command: &Command,
    home: Option<&Path>,
    read: impl Fn(&Path) -> Option<String>,
) -> Vec<(PathBuf, String)> {
    let joined = |files: &mut dyn Iterator<Item = PathBuf>| {
        Vec::from_iter(files.filter_map(|file| read(&file))).join("\n")
    };
    let of_managers = SETTINGS.map(|name| {
        // The `.npmrc` of its directory is not for it to open, and npm lets that one win.
        let folders = home.into_iter().chain((name == ".npmrc").then_some(&*command.directory));
        (name, joined(&mut folders.map(|folder| folder.join(name))))
    });
    let of_git = joined(
        &mut home
            .into_iter()
            .flat_map(|home| [GIT_SETTINGS, ".gitconfig"].map(|name| home.join(name))),
    );
    let all = of_managers.into_iter().chain([(GIT_SETTINGS, git_identity(&of_git))]);
    all.map(|(path, text)| (path.into(), text)).collect()
}

/// The certificates and browsers that the variables and the settings name.
pub(crate) fn files(settings: &[(PathBuf, String)], home: Option<&Path>) -> Vec<PathBuf> {
    let authority = regex!(r#"(?m)^\s*(?:cafile|cert)\s*=\s*"?([^"\r\n]+\.(?:pem|crt|cer))"#);
    let variables = own_variables().filter(|(name, _)| is_among(name, &NAMING_FILES));
    let mut written = Vec::from_iter(variables.map(|(_, value)| value));
    for (_, text) in settings {
        written.extend(authority.captures_iter(text).map(|found| found[1].to_owned()));
    }
    written
        .iter()
        .map(|one| expand(one, Path::new(""), home))
        .filter(|one| one.is_absolute())
        .collect()
}

#[cfg(test)]
mod tests {
    use super::Reader;

    #[test]
    fn a_server_learns_of_a_mirror_but_not_how_to_sign_in_there() {
        let text = "registry=https://ann:p@ss@npm.test/a\r\n//npm.test/:_authToken=s\n\
                    @a:registry=b\n_password = s\nurl = \"https://s@pypi.test/simple\"";
        let expected =
            "registry=https://npm.test/a\r\n\n@a:registry=b\n\nurl = \"https://pypi.test/simple\"";
        assert_eq!(Reader::Server.copy_of(text), expected);
    }
}
