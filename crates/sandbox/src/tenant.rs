//! One command in one home: making that ready for it, and telling it where things are.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use crate::carried::{self, Reader};
use crate::home::PACKAGES;
use crate::known::Server;
use crate::packages::CACHES;
use crate::paths::is_within;
use crate::plan::Plan;
use crate::{Bounds, Command, Grants, Home, Network, Surroundings};

/// For an earlier process in the same home to end.
const HANDOVER: Duration = Duration::from_secs(30);
const FETCH_QUEUE: Duration = Duration::from_mins(5);
/// Where uv installs Python, in a home.
const PYTHONS: &str = ".local/share/uv/python";

pub(crate) enum Purpose {
    /// With the variables of the server, which its mirror's settings may refer to.
    Fetch(BTreeMap<String, String>),
    /// With where its package has been fetched.
    Serve(Option<Arc<Home>>),
}

pub(crate) struct Tenant<'a> {
    pub command: &'a Command,
    pub grants: &'a Grants,
    pub among: &'a Surroundings,
    pub home: &'a Home,
    pub purpose: Purpose,
}

fn text(path: PathBuf) -> String {
    path.display().to_string()
}

impl Tenant<'_> {
    fn reader(&self) -> Reader {
        if let Purpose::Fetch(_) = self.purpose { Reader::Fetch } else { Reader::Server }
    }

    fn known(&self) -> Option<&'static Server> {
        self.command.known().filter(|_| self.reader() == Reader::Server)
    }

    fn store(&self) -> Option<&Home> {
        if let Purpose::Serve(store) = &self.purpose { store.as_deref() } else { None }
    }

    /// Gives the lock that is to be held while the command runs. This blocks.
    pub fn move_in(&self, bounds: Bounds) -> io::Result<File> {
        for folder in
            self.grants.write.iter().filter(|path| !path.exists() && path.extension().is_none())
        {
            fs::create_dir_all(folder).map_err(|error| {
                io::Error::new(error.kind(), format!("cannot make {}: {error}", folder.display()))
            })?;
        }
        let patience = if self.reader() == Reader::Fetch { FETCH_QUEUE } else { HANDOVER };
        let lock = self.home.occupy(patience)?;
        self.home.require_room(bounds.disk_bytes)?;
        self.furnish().map(|()| lock)
    }

    fn furnish(&self) -> io::Result<()> {
        if let Some(user_home) = &self.among.user_home {
            self.home.link_to(user_home, &self.grants.in_user_home)?;
        }
        for (path, text) in &self.grants.settings {
            self.home.put(path, &self.reader().copy_of(text))?;
        }
        match &self.purpose {
            // Or else npm looks for a project in the folders above.
            Purpose::Fetch(_) => self.home.put(Path::new("package.json"), "{}"),
            Purpose::Serve(Some(store)) => {
                store.hold_still().and_then(|_still| self.home.stock_from(store))
            }
            Purpose::Serve(None) => Ok(()),
        }
    }

    pub fn plan(&self, bounds: Bounds) -> Plan {
        let mut confinement =
            self.among.confinement(self.grants, &self.home.folder, &self.home.parts());
        let mut plan = Plan::of(self.command, self.environment(&confinement.network), bounds);
        if let Some((store, package)) = self.store().zip(self.command.package()) {
            plan.args = package.arguments_to_run();
            confinement.read.push(store.workshop().path().join(PYTHONS));
        }
        // What a server can write to `directory` is not to run with the mirror's credentials.
        if self.reader() == Reader::Fetch {
            plan.directory = self.home.path();
        }
        plan.args.extend(self.known().iter().flat_map(|known| known.args.clone()));
        confinement.blank_dotenv_above([&plan.directory, &self.home.folder]);
        plan.args
            .iter_mut()
            .chain(plan.env.values_mut())
            .for_each(|word| self.spell_out_tilde(word));
        // Clients' settings often pass the user's home on, which it could only fail to use.
        if plan.env.get("HOME").map(Path::new) == self.among.user_home.as_deref() {
            plan.env.insert("HOME".into(), text(self.home.path()));
        }
        Plan { confinement: Some(confinement), ..plan }
    }

    fn environment(&self, network: &Network) -> BTreeMap<String, String> {
        let (mut env, home) = (carried::inherited(), text(self.home.path()));
        env.extend(carried::variables(self.reader(), network));
        let mut set = |name: &str, value: String| {
            // npm takes its variables in either case.
            env.retain(|known, _| !known.eq_ignore_ascii_case(name));
            env.insert(name.into(), value);
        };
        set("HOME", home.clone());
        set("npm_config_update_notifier", "false".into());
        for (name, part) in CACHES {
            set(name, text(self.home.folder.join(PACKAGES).join(part)));
        }
        if let Some((store, package)) = self.store().zip(self.command.package()) {
            package.offline().inspect(|name| set(name, "true".into()));
            if !self.grants.in_user_home.contains(Path::new(PYTHONS)) {
                set("UV_PYTHON_INSTALL_DIR", text(store.workshop().path().join(PYTHONS)));
            }
        }
        if self
            .command
            .uv_project(self.grants)
            .is_some_and(|project| !project.join(".venv").exists())
        {
            set("UV_PROJECT_ENVIRONMENT", text(self.home.folder.join(PACKAGES).join("venv")));
        }
        if let Purpose::Fetch(of_server) = &self.purpose {
            let settings = String::from_iter(self.grants.settings.iter().map(|(_, text)| &**text));
            let referred =
                of_server.iter().filter(|(name, _)| settings.contains(&format!("${{{name}")));
            referred.for_each(|(name, value)| set(name, value.clone()));
        }
        for (name, value) in self.known().iter().flat_map(|known| &known.env) {
            set(name, value.replace("{home}", &home));
        }
        env
    }

    /// A command takes `~` for its own home. Where no link leads on from there, it is spelt out.
    fn spell_out_tilde(&self, word: &mut String) {
        let start =
            word.find("=~").filter(|_| word.starts_with('-')).map_or(0, |equals| equals + 1);
        let rest = Path::new(&word[start..]).strip_prefix("~");
        if let Some(user_home) = &self.among.user_home
            && rest.is_ok_and(|rest| !is_within(rest, &self.grants.in_user_home))
        {
            word.replace_range(start..=start, &user_home.to_string_lossy());
        }
    }
}
