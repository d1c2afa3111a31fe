//! From a command to a plan for its keeper: probe, fetch, move in.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use tokio::sync::OnceCell;
use tokio::task::spawn_blocking;

use crate::paths::is_within;
use crate::plan::Plan;
use crate::probe::Decoys;
use crate::tenant::{Purpose, Tenant};
use crate::{
    Allowance, Bounds, Command, Home, Homes, Launch, Network, Sandbox, Surroundings, carried,
};

/// What a sandbox does not close on this system.
pub const STAYS_OPEN: &[&str] = &[
    "with `network: all`, every port of this machine and its networks",
    "whether a file exists, its size and times, and the names of files as they change",
    #[cfg(target_os = "linux")]
    "the arguments of other processes",
    #[cfg(target_os = "macos")]
    "memory, which is not measured",
];

/// Where git and package managers find the credentials for a private repository, in a home.
const SIGN_INS: [&str; 5] = [".ssh", ".netrc", ".gitconfig", ".git-credentials", ".config/gh"];

pub struct Machine {
    /// This very program, which must call [`crate::take_over`].
    binary: PathBuf,
    bounds: Bounds,
    pub homes: Homes,
    proof: OnceCell<()>,
}

async fn off_thread<T: Send + 'static>(
    work: impl FnOnce() -> io::Result<T> + Send + 'static,
) -> io::Result<T> {
    spawn_blocking(work).await?
}

impl Machine {
    /// `homes` is a folder that no command is granted.
    pub fn new(homes: PathBuf, bounds: Bounds) -> Self {
        // This stays the running program when its file is replaced by another version.
        let own = Path::new("/proc/self/exe");
        let binary =
            if own.exists() { own.into() } else { std::env::current_exe().unwrap_or_default() };
        Self { binary, bounds, homes: Homes::new(homes), proof: OnceCell::new() }
    }

    /// Whatever the sandbox needs of this system has been seen to work once this succeeds.
    async fn prove(&self, among: &Arc<Surroundings>) -> io::Result<()> {
        let probe = async || {
            let home = Arc::new(self.homes.spare()?);
            let decoys = Decoys::set_out(&home.folder)?;
            let allowance = Allowance {
                read: vec![decoys.readable(), std::env::current_exe()?],
                network: Network::Only(Vec::new()),
                ..Allowance::default()
            };
            let (directory, sandbox) = ("/".into(), Sandbox::On(allowance));
            let command = Command { directory, sandbox, ..Command::default() };
            let mut launch =
                self.move_in(command, among, home.clone(), Purpose::Serve(None)).await?;
            (launch.plan.program, launch.plan.args) = (self.binary.clone(), decoys.arguments()?);
            launch.run().await.map_err(|why| {
                io::Error::other(format!(
                    "it is not run, as its sandbox cannot be enforced here. To run it with none, \
                     write `sandbox: off` in its connection. The cause: {why}"
                ))
            })
        };
        self.proof.get_or_try_init(probe).await.map(drop)
    }

    async fn move_in(
        &self,
        command: Command,
        among: &Arc<Surroundings>,
        home: Arc<Home>,
        purpose: Purpose,
    ) -> io::Result<Launch> {
        let (binary, bounds, among) = (self.binary.clone(), self.bounds, among.clone());
        off_thread(move || {
            let grants = among.grants_of(&command).unwrap_or_default();
            let tenant =
                Tenant { command: &command, grants: &grants, among: &among, home: &home, purpose };
            let lock = Some(tenant.move_in(bounds)?);
            Ok(Launch { binary, plan: tenant.plan(bounds), lock })
        })
        .await
    }

    /// Where the package of `command` is fetched, if it has one to fetch.
    fn store_of(
        &self,
        command: &Command,
        among: &Surroundings,
    ) -> io::Result<Option<(Command, Arc<Home>)>> {
        let package = command.package().filter(|package| !package.is_installed(command));
        let Some(package) = package.filter(|_| command.allowance().is_some()) else {
            return Ok(None);
        };
        let mut env = command.env.clone();
        env.retain(|name, _| carried::concerns_fetching(name));
        // It has the whole network, so of what the server is granted it gets only ways to sign in.
        let mut read = command.allowance().map(|stated| stated.read.clone()).unwrap_or_default();
        let sign_ins = among.user_home.iter().flat_map(|home| SIGN_INS.map(|one| home.join(one)));
        read.retain(|path| is_within(path, sign_ins.clone()));
        let fetch = Command {
            program: command.program.clone(),
            args: package.arguments_to_fetch(&command.directory),
            env,
            directory: command.directory.clone(),
            sandbox: Sandbox::On(Allowance { read, ..Allowance::default() }),
            key_variable: None,
        };
        let digest = blake3::hash(&serde_json::to_vec(&fetch)?).to_hex();
        Ok(Some((fetch, self.homes.for_package(&digest[..16])?.into())))
    }

    /// Fetches the package of `command`, or a newer one if it names no version. What was fetched
    /// earlier will do if that fails.
    pub async fn fetch(&self, command: &Command, among: &Arc<Surroundings>) -> io::Result<()> {
        let Some((fetch, store)) = self.store_of(command, among)? else { return Ok(()) };
        let is_there = store.stamp().is_some();
        if is_there && command.package().is_some_and(|package| package.is_pinned()) {
            return Ok(());
        }
        self.prove(among).await?;
        let purpose = Purpose::Fetch(command.env.clone());
        let mut launch = self.move_in(fetch, among, store.workshop().into(), purpose).await?;
        if is_there {
            let at_once = ["npm_config_fetch_retries", "UV_HTTP_RETRIES"];
            at_once.iter().for_each(|name| launch.set_variable(name, "0"));
        }

        match launch.run().await {
            Ok(()) => off_thread(move || store.take_delivery()).await,
            Err(_) if is_there => Ok(()),
            Err(why) => Err(io::Error::other(format!("its package cannot be fetched: {why}"))),
        }
    }

    pub fn unconfined(&self, command: &Command) -> Launch {
        let plan = Plan::of(command, carried::inherited(), self.bounds);
        Launch { binary: self.binary.clone(), plan, lock: None }
    }

    pub async fn prepare(
        &self,
        command: &Command,
        among: &Arc<Surroundings>,
        home: Arc<Home>,
    ) -> io::Result<Launch> {
        self.prove(among).await?;
        let store = self.store_of(command, among)?.map(|(_, store)| store);
        if store.as_ref().is_some_and(|store| store.stamp().is_none()) {
            self.fetch(command, among).await?;
        }
        self.move_in(command.clone(), among, home, Purpose::Serve(store)).await
    }
}
