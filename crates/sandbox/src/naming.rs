//! The paths that a command's arguments and variables name, and what each is to it.

use std::path::{Path, PathBuf};

use crate::command::is_program;
use crate::{Command, expand};

const INTERPRETERS: [&str; 14] = [
    "node", "bun", "deno", "tsx", "npx", "python", "uvx", "ruby", "php", "perl", "java", "dotnet",
    "sh", "bash",
];
/// These work on a project, and take its folder by `--directory` or the like.
const BUILDERS: [&str; 10] =
    ["uv", "uvx", "poetry", "npm", "pnpm", "yarn", "bun", "cargo", "go", "dotnet"];
#[rustfmt::skip]
const CODE_OPTIONS: [&str; 15] = [
    "--find-links", "-m", "-cp", "-classpath", "--class-path", "-jar", "--require", "--import",
    "--loader", "--from", "--package", "--with", "--with-editable", "--with-requirements",
    "--manifest-path",
];
const PROJECT_OPTIONS: [&str; 6] =
    ["run", "--directory", "--project", "--prefix", "--cwd", "--dir"];
#[rustfmt::skip]
const SEARCH_PATHS: [&str; 17] = [
    "PATH", "PYTHONPATH", "PYTHONHOME", "VIRTUAL_ENV", "CONDA_PREFIX", "NODE_PATH", "NODE_OPTIONS",
    "CLASSPATH", "JAVA_HOME", "GEM_PATH", "RUBYLIB", "PERL5LIB", "GOROOT", "DOTNET_ROOT",
    "LD_LIBRARY_PATH", "PLAYWRIGHT_BROWSERS_PATH", "SSL_CERT_DIR",
];
const CODE_ENDINGS: [&str; 15] = [
    "js", "mjs", "cjs", "ts", "mts", "py", "rb", "php", "pl", "sh", "jar", "dll", "so", "go",
    "wasm",
];
const SETTING_ENDINGS: [&str; 11] =
    ["pem", "crt", "cer", "key", "p12", "toml", "yaml", "yml", "ini", "conf", "env"];
const SETTING_WORDS: [&str; 7] = ["env-file", "conf", "cert", "key", "cred", "token", "secret"];
const FILE_WORDS: [&str; 4] = ["file", "db", "database", "log"];
const FOLDER_WORDS: [&str; 5] = ["dir", "folder", "path", "root", "home"];

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Role {
    /// A script, or the folder of one. It comes with its project.
    Code,
    /// Of `python -m`, which finds it by listing the folder that it is in.
    Module,
    Program,
    /// Code is found there.
    SearchPath,
    /// A file that is only read.
    Setting,
    /// A file that is written, as are others beside it.
    Data,
    Folder,
}

pub(crate) struct Named {
    pub path: PathBuf,
    pub role: Role,
}

/// A word, and the option or variable that it is the value of.
struct Mention {
    label: String,
    text: String,
    /// The role of whatever it names, if that is known beforehand.
    role: Option<Role>,
    /// Whether a bare word in it can be a path. `NODE_ENV=test` does not mean `./test`.
    takes_bare_words: bool,
}

/// The parts of `text` that could be paths: all of it, an option's value, each of a list or a
/// volume, and the file of a URL such as `sqlite:///notes.db`.
pub fn paths_in(text: &str) -> Vec<&str> {
    if let Some((scheme, rest)) = text.split_once("://") {
        let file = rest.split('?').next().filter(|path| path.starts_with('/'));
        // These count the first slash as part of the scheme.
        let is_relative = says(scheme, &["sqlite", "duckdb"]);
        let other = file.filter(|_| is_relative).map(|path| &path[1..]);
        return file.into_iter().chain(other).collect();
    }
    let value = text.split_once('=').map_or(text, |(_, value)| value);
    let mut parts = Vec::from_iter([text, value].into_iter().chain(value.split(['=', ':', ','])));
    parts.retain(|part| !part.is_empty());
    parts.dedup();
    parts
}

fn says(label: &str, words: &[&str]) -> bool {
    let label = label.to_ascii_lowercase();
    words.iter().any(|word| label.contains(word))
}

fn ends_in(path: &Path, endings: &[&str]) -> bool {
    path.extension().is_some_and(|own| endings.iter().any(|one| own.eq_ignore_ascii_case(one)))
}

pub(crate) fn is_script(path: &Path) -> bool {
    ends_in(path, &CODE_ENDINGS)
}

/// Only its last part is missing, and it is not at the top, as the path of a URL would be.
fn is_new_folder(folder: &Path) -> bool {
    !folder.exists()
        && folder.parent().is_some_and(|above| above.is_dir() && above.parent().is_some())
}

fn is_among(program: &str, names: &[&str]) -> bool {
    let name = program.rsplit('/').next().unwrap_or_default();
    names.contains(&name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.'))
}

/// Of one program and its arguments. A shell's `-c` has a line of its own.
fn mentions_in(program: &str, args: &[String], mentions: &mut Vec<Mention>) {
    let mut awaits_script = is_among(program, &INTERPRETERS);
    let mut previous = "";
    for word in args {
        if previous == "-c" && is_among(program, &["sh", "bash", "zsh"]) {
            let words = shlex::split(&word.replace([';', '\n'], " ; ")).unwrap_or_default();
            for line in words.split(|word| ["&&", "||", ";", "|", "exec"].contains(&&**word)) {
                let Some((program, args)) = line.split_first() else { continue };
                mentions.push(Mention::of_argument("", program, Some(Role::Program)));
                mentions_in(program, args, mentions);
            }
            return;
        }
        let option = word.split_once('=').map_or(previous, |(option, _)| option);
        let is_option = word.starts_with('-');
        // Only an interpreter's `-m` names a module.
        let is_module = awaits_script && option == "-m";
        let is_extra_code = option != "-m" && CODE_OPTIONS.contains(&option);
        let is_the_script = awaits_script && !is_option;
        let is_project =
            is_among(program, &BUILDERS) && PROJECT_OPTIONS.contains(&option) || program == "cd";
        let role =
            (is_module || is_extra_code || is_the_script || is_project).then_some(Role::Code);
        if is_module {
            let package = word.split('.').next().unwrap_or_default();
            let both = format!("{package},{package}.py");
            mentions.push(Mention::of_argument(option, &both, Some(Role::Module)));
        }
        let label = Some(option).filter(|option| option.starts_with('-')).unwrap_or_default();
        mentions.push(Mention::of_argument(label, word, role));
        awaits_script &= is_option || is_extra_code;
        previous = word;
    }
}

impl Mention {
    fn of_argument(label: &str, text: &str, role: Option<Role>) -> Self {
        Self { label: label.into(), text: text.into(), role, takes_bare_words: true }
    }

    fn of_variable(name: &str, value: &str) -> Self {
        let role = SEARCH_PATHS.contains(&name).then_some(Role::SearchPath);
        let takes_bare_words = says(name, &FOLDER_WORDS) || says(name, &FILE_WORDS);
        let text = if name == "NODE_OPTIONS" { value.replace(' ', ",") } else { value.into() };
        Self { label: name.into(), text, role, takes_bare_words }
    }

    fn role_of(&self, written: &str, path: &Path) -> Option<Role> {
        let is_spelt_as_path =
            ["/", "./", "../", "~/"].iter().any(|start| written.starts_with(start))
                || [".", "..", "~"].contains(&written);
        let has_ending = path.extension().is_some();
        let is_setting = says(&self.label, &SETTING_WORDS) || ends_in(path, &SETTING_ENDINGS);
        if !is_spelt_as_path && !self.takes_bare_words {
            return None;
        }
        match path.metadata() {
            Ok(found) if !found.is_file() && !found.is_dir() => None,
            Ok(_) if self.role.is_some() => self.role,
            Ok(found) if found.is_dir() => Some(Role::Folder),
            Ok(_) if is_script(path) => Some(Role::Code),
            Ok(_) if is_program(path) && !has_ending => Some(Role::Program),
            Ok(_) if is_setting || !has_ending && !says(&self.label, &FILE_WORDS) => {
                Some(Role::Setting)
            }
            Ok(_) => Some(Role::Data),
            // What is not there yet must leave no doubt that it is a path, and one to be made.
            Err(_) if self.role.is_some() || is_setting || is_script(path) => None,
            Err(_) if written.contains([':', ',', '=']) => None,
            Err(_) if has_ending && is_spelt_as_path && is_new_folder(path.parent()?) => {
                Some(Role::Data)
            }
            Err(_) if !path.parent()?.is_dir() || path.parent()?.parent().is_none() => None,
            Err(_) if !is_spelt_as_path => {
                (has_ending && says(&self.label, &FILE_WORDS)).then_some(Role::Data)
            }
            Err(_) if has_ending => Some(Role::Data),
            Err(_) if says(&self.label, &FILE_WORDS) && !says(&self.label, &["dir", "profile"]) => {
                Some(Role::Data)
            }
            Err(_) => Some(Role::Folder),
        }
    }
}

impl Command {
    pub(crate) fn named(&self, home: Option<&Path>) -> Vec<Named> {
        let is_users_home = |name: &str, value: &str| {
            name == "HOME" && Some(&*expand(value, &self.directory, home)) == home
        };
        let variables = self
            .env
            .iter()
            .filter(|(name, value)| !is_users_home(name, value))
            .map(|(name, value)| Mention::of_variable(name, value));
        let mut mentions = Vec::from_iter(variables);
        mentions_in(&self.program, &self.args, &mut mentions);
        let mut named = Vec::new();
        for mention in &mentions {
            for written in paths_in(&mention.text) {
                let path = expand(written, &self.directory, home);
                named.extend(mention.role_of(written, &path).map(|role| Named { path, role }));
            }
        }
        // As in `npm start`, or `uv run server`.
        let has_script = named.iter().any(|one| matches!(one.role, Role::Code | Role::Module));
        if !has_script && is_among(&self.program, &BUILDERS) && self.package().is_none() {
            named.push(Named { path: self.directory.clone(), role: Role::Code });
        }
        named
    }
}
