//! Working out one command's grants.

use std::path::{Path, PathBuf};

use super::{Grants, Surroundings};
use crate::known::{self, TABLE};
use crate::naming::{Named, Role, is_script};
use crate::paths::{holds, is_within, real, resolve};
use crate::toolchain::{around_programs, modules_above, project_of};
use crate::{Allowance, Command, Withheld, carried};

/// These hold the things of many programs, so one file in them does not stand for the rest.
const COMMON_IN_HOME: [&str; 8] =
    [".config", ".cache", ".local", ".local/share", ".local/state", ".ssh", ".gnupg", "Library"];

/// Nothing is written there for being named, even under root.
const OF_THE_SYSTEM: [&str; 10] =
    ["/bin", "/sbin", "/lib", "/lib64", "/usr", "/etc", "/boot", "/dev", "/proc", "/sys"];

pub struct Granting<'a> {
    command: &'a Command,
    home: Option<&'a Path>,
    real_home: Option<PathBuf>,
    /// A link in one of these may have been put there by a server.
    writable: &'a [PathBuf],
    gateway_files: Vec<PathBuf>,
    sees_gateway_files: bool,
    pub grants: Grants,
}

impl<'a> Granting<'a> {
    /// `None` for a command that has no sandbox.
    pub fn new(
        among: &'a Surroundings,
        command: &'a Command,
        writable: &'a [PathBuf],
    ) -> Option<Self> {
        let Allowance { network, sees_gateway_files, .. } = command.allowance()?.clone();
        let gateway_files = Vec::from_iter(among.gateway_files.iter().map(|file| real(file)));
        // The gateway's variables, and copies of its file, are likely to be in these.
        let name = among.configuration.file_name().unwrap_or_default().display();
        let beside = [".env*", ".git", &format!("*{name}*")];
        let beside = beside.map(|name| format!("{}/{name}", among.folder().display()));
        let (hidden, private) = match sees_gateway_files {
            true => Default::default(),
            false => (gateway_files.clone(), known::paths(&beside, None)),
        };
        Some(Self {
            command,
            home: among.user_home.as_deref(),
            real_home: among.user_home.as_deref().map(real),
            writable,
            gateway_files,
            sees_gateway_files,
            grants: Grants { network, hidden, private, ..Grants::default() },
        })
    }

    fn resolve(&self, path: &Path) -> Option<PathBuf> {
        resolve(path, |link| !link.parent().is_some_and(|folder| is_within(folder, self.writable)))
    }

    /// Gives the path that is then to be granted.
    fn admit(&mut self, path: &Path) -> Option<PathBuf> {
        let found = self.resolve(path).filter(|found| !is_within(found, &self.grants.hidden));
        let homes = self.home.into_iter().chain(self.real_home.as_deref());
        let in_home = homes.filter_map(|home| path.strip_prefix(home).ok()).next();
        let is_plain =
            |rest: &&Path| rest.file_name().is_some() && !rest.iter().any(|one| one == "..");
        let linked = found.as_ref().and(in_home).filter(is_plain);
        self.grants.in_user_home.extend(linked.map(Into::into));
        found
    }

    fn is_too_wide(&self, folder: &Path) -> bool {
        folder.parent().is_none() || holds(folder, &self.real_home)
    }

    pub fn add_stated_and_named(&mut self) {
        let (command, home) = (self.command, self.home);
        let Allowance { mut read, mut write, sockets, .. } =
            command.allowance().cloned().unwrap_or_default();
        if let Some(known) = command.known() {
            read.extend(known::paths(&known.read, home).into_iter().filter(|path| path.exists()));
            write.extend(known::paths(&known.write, home));
        }
        for path in read {
            let found = self.admit_or_withhold(&path);
            self.grants.read.extend(found);
        }
        for path in write {
            let found = self.admit_or_withhold(&path);
            self.grants.stated.extend(found.clone());
            self.grants.write.extend(found);
        }
        for path in sockets {
            let found = self.admit_or_withhold(&path);
            self.grants.sockets.extend(found);
        }
        command.named(home).into_iter().for_each(|named| self.add_named(named));
        let Grants { withheld, stated, write, code, .. } = &mut self.grants;
        let split = write.iter().filter(|path| path.is_dir() && holds(path, &*code));
        withheld.extend(split.cloned().map(Withheld::BesideCode));
        withheld.retain(|one| !is_within(&real(one.path()), &*stated));
    }

    fn admit_or_withhold(&mut self, path: &Path) -> Option<PathBuf> {
        let found = self.admit(path);
        self.grants.withheld.extend(found.is_none().then(|| Withheld::Whole(path.into())));
        found
    }

    fn add_named(&mut self, Named { path, role }: Named) {
        match role {
            Role::Program => self.add_program(path),
            Role::Code => self.add_script(&path),
            Role::Module => {
                self.add_script(&path);
                self.grants.listed.extend(path.parent().and_then(|folder| self.resolve(folder)));
            }
            Role::SearchPath => self.add_search_path(&path),
            Role::Setting => self.add_file(&path, false),
            Role::Folder => {
                if !self.add_folder(&path) {
                    self.grants.withheld.insert(Withheld::Whole(path));
                }
            }
            Role::Data => {
                let folder = path.parent().unwrap_or(&path);
                let is_common = |home: &PathBuf| {
                    COMMON_IN_HOME.iter().any(|one| home.join(one) == real(folder))
                };
                if self.real_home.as_ref().is_some_and(is_common) || !self.add_folder(folder) {
                    self.add_file(&path, true);
                    self.grants.withheld.insert(Withheld::BesideData(path));
                }
            }
        }
    }

    fn add_search_path(&mut self, path: &Path) {
        let Some(found) = self.resolve(path).filter(|found| !self.is_too_wide(found)) else {
            return;
        };
        self.grants.code.insert(found.clone());
        if !is_within(&found, OF_THE_SYSTEM) {
            let found = self.admit(path);
            self.grants.read.extend(found);
        }
    }

    fn add_file(&mut self, path: &Path, is_written: bool) {
        let Some(found) = self.admit_or_withhold(path).filter(|found| found.is_file()) else {
            return;
        };
        match is_written && !is_within(&found, OF_THE_SYSTEM) {
            true => self.grants.write.insert(found),
            false => self.grants.read.insert(found),
        };
    }

    /// Says whether it is granted.
    fn add_folder(&mut self, path: &Path) -> bool {
        let Some(found) = self.resolve(path) else { return false };
        let is_granted = match holds(&found, &self.gateway_files) {
            true => self.sees_gateway_files,
            false => !self.is_too_wide(&found),
        };
        let Some(found) = is_granted.then(|| self.admit(path)).flatten() else { return false };
        // Whoever may change the configuration may as well change a script.
        self.grants.stated.extend(holds(&found, &self.gateway_files).then(|| found.clone()));
        // An application's own data is often in one of these.
        let is_for_data = is_within(&found, ["/usr/src", "/usr/local/var", "/dev/shm"]);
        match is_within(&found, OF_THE_SYSTEM) && !is_for_data {
            true => self.grants.read.insert(found),
            false => self.grants.write.insert(found),
        };
        true
    }

    fn add_script(&mut self, path: &Path) {
        let Some(script) = self.resolve(path).filter(|found| !self.is_too_wide(found)) else {
            self.grants.withheld.insert(Withheld::Whole(path.into()));
            return;
        };
        let project = project_of(&script, self.real_home.as_deref());
        self.add_project(project);
        let environment = project.join(".venv/bin/python");
        environment.exists().then(|| self.add_program(environment));

        let beside = script.parent().into_iter().flat_map(Path::read_dir).flatten().flatten();
        let beside =
            beside.map(|entry| entry.path()).filter(|one| script.is_file() && is_script(one));
        let modules = Some(project.join("node_modules")).filter(|modules| modules.exists());
        let whole = project.ends_with("node_modules").then(|| project.into());
        self.grants.code.extend(beside.chain(modules).chain(whole).chain([script.clone()]));
    }

    fn add_program(&mut self, program: PathBuf) {
        let hops = self.command.hops_from(program);
        for (hop, is_last) in hops.iter().zip((1..).map(|count| count == hops.len())) {
            let Some(folder) = hop.parent().and_then(|folder| self.resolve(folder)) else { return };
            let is_installed = folder.ends_with("bin") || folder.ends_with("shims");
            if is_installed {
                self.add_installation(&folder);
            }
            let is_in_project = !is_installed || folder.iter().any(|part| part == "node_modules");
            if hop.is_symlink() {
                // What it leads to comes next.
            } else if !is_last && is_in_project {
                self.add_script(hop);
            } else {
                self.grants.code.insert(real(hop));
                self.add_to_toolchain([hop.clone()]);
            }
            // A server may have chosen where it leads.
            if is_within(&folder, self.writable) {
                return;
            }
        }
    }

    fn add_installation(&mut self, programs: &Path) {
        let around = around_programs(programs, self.real_home.as_deref());
        self.grants.code.extend(around.iter().filter(|one| one.exists()).cloned());
        self.add_to_toolchain(around);
        // A virtual environment runs the code of its project from where that lies.
        let project = programs.ancestors().nth(2).filter(|one| one.join("pyproject.toml").exists());
        if let Some(project) = project.filter(|_| programs.with_file_name("pyvenv.cfg").exists()) {
            self.add_project(project);
        }
    }

    fn add_project(&mut self, project: &Path) {
        // Installed packages count as toolchain.
        if !project.ends_with("node_modules") && !self.is_too_wide(project) {
            let found = self.admit_or_withhold(project);
            self.grants.read.extend(found);
        }
        self.add_to_toolchain(modules_above(project));
    }

    fn add_to_toolchain(&mut self, paths: impl IntoIterator<Item = PathBuf>) {
        for path in paths.into_iter().filter(|path| path.exists()) {
            if self.resolve(&path).is_some_and(|found| !self.is_too_wide(&found)) {
                let found = self.admit(&path);
                self.grants.toolchain.extend(found);
            }
        }
    }

    pub fn add_toolchain(&mut self) {
        let (command, home) = (self.command, self.home);
        self.add_to_toolchain(known::paths(&TABLE.system, home));
        self.add_to_toolchain(known::paths(&TABLE.toolchain, home));
        let above = command.directory.ancestors();
        let versions = above.flat_map(|folder| TABLE.versions.iter().map(|name| folder.join(name)));
        self.add_to_toolchain(versions.filter(|file| !file.is_symlink()));
        self.grants.settings = carried::settings(command, home, |file| {
            let file = self.resolve(file).filter(|file| !is_within(file, self.writable))?;
            std::fs::read_to_string(file).ok()
        });
        self.add_to_toolchain(carried::files(&self.grants.settings, home));
        for folder in command.search_path() {
            self.add_to_toolchain(around_programs(&folder, home));
        }
        command.find(&command.program).into_iter().for_each(|program| self.add_program(program));
        if ["npx", "npm"].contains(&command.program_name()) {
            self.add_to_toolchain(modules_above(&command.directory));
        }
    }
}
