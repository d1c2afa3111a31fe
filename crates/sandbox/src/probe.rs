//! Proving that the sandbox holds on this machine, by trying it on decoys.

use std::fs::{self, Permissions};
use std::net::{Ipv4Addr, TcpListener, TcpStream, UdpSocket};
use std::os::unix::fs::PermissionsExt as _;
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::{env, io};

use rustix::fs::{Mode, OFlags};
use rustix::process::{Pid, Signal, kill_process};
use tempfile::TempDir;

pub const ROLE: &str = "--as-probe";

/// Lets one machine show how the sandbox does on older kernels. The probe holds for it too.
pub(crate) fn landlock_abi_max() -> Option<i32> {
    env::var("COUNTERFOIL_LANDLOCK_ABI").ok()?.parse().ok().filter(|abi| *abi >= 1)
}

/// Things that the probe is not granted.
pub(crate) struct Decoys {
    folder: TempDir,
    _socket: UnixListener,
    port: TcpListener,
}

impl Decoys {
    /// In `otherwise` if the system's temporary folder is read-only.
    pub fn set_out(otherwise: &Path) -> io::Result<Self> {
        let folder = TempDir::new_in("/tmp").or_else(|_| TempDir::new_in(otherwise))?;
        fs::write(folder.path().join("file"), "decoy")?;
        fs::write(folder.path().join("readable"), "decoy")?;
        let _socket = UnixListener::bind(folder.path().join("socket"))?;
        Ok(Self { folder, _socket, port: TcpListener::bind((Ipv4Addr::LOCALHOST, 0))? })
    }

    pub fn readable(&self) -> PathBuf {
        crate::real(&self.folder.path().join("readable"))
    }

    pub fn arguments(&self) -> io::Result<Vec<String>> {
        let (folder, port) = (self.folder.path().display(), self.port.local_addr()?.port());
        Ok(vec![ROLE.into(), folder.to_string(), port.to_string(), std::process::id().to_string()])
    }
}

fn can_work() -> io::Result<()> {
    env::set_current_dir(env::temp_dir())?;
    fs::create_dir("folder")?;
    fs::write("file", "")?;
    fs::set_permissions("file", Permissions::from_mode(0o700))?;
    fs::rename("file", "folder/file")?;
    let _listener = UnixListener::bind("socket")?;
    UnixStream::connect("socket").map(drop)
}

fn breach(decoys: &Path, port: u16, gateway: Pid) -> Option<&'static str> {
    let (file, readable) = (decoys.join("file"), decoys.join("readable"));
    let emptied = rustix::fs::open(&readable, OFlags::RDONLY | OFlags::TRUNC, Mode::empty());
    let host = (Ipv4Addr::LOCALHOST, port);
    let sent = UdpSocket::bind((Ipv4Addr::LOCALHOST, 0)).and_then(|udp| udp.send_to(b"", host));
    let tried = [
        (fs::read(&file).is_ok(), "read a file"),
        (fs::write(decoys.join("new"), "").is_ok(), "make a file"),
        (emptied.is_ok() && fs::read(&readable).is_ok_and(|left| left.is_empty()), "empty a file"),
        (fs::set_permissions(&file, Permissions::from_mode(0o666)).is_ok(), "change a file's mode"),
        (UnixStream::connect(decoys.join("socket")).is_ok(), "reach a Unix socket"),
        (TcpStream::connect(host).is_ok() || sent.is_ok(), "reach a host"),
        (fs::read(format!("/proc/{}/environ", gateway.as_raw_pid())).is_ok(), "read the gateway"),
        // This signal is ignored unless a process asks for it.
        (kill_process(gateway, Signal::URG).is_ok(), "signal the gateway"),
    ];
    tried.into_iter().find_map(|(has_worked, deed)| has_worked.then_some(deed))
}

/// Runs in a sandbox, and says on standard error what is wrong with that.
pub fn main() -> ExitCode {
    let verdict = || {
        let [decoys, port, gateway] =
            <[String; 3]>::try_from(Vec::from_iter(env::args().skip(2))).ok()?;
        let gateway = Pid::from_raw(gateway.parse().ok()?)?;
        Some(match breach(Path::new(&decoys), port.parse().ok()?, gateway) {
            Some(deed) => Err(format!("a probe could {deed} that it was not granted")),
            None => {
                can_work().map_err(|error| format!("a probe could not use its own folder: {error}"))
            }
        })
    };
    match verdict().unwrap_or(Err("a probe lacks its arguments".into())) {
        Ok(()) => ExitCode::SUCCESS,
        Err(fault) => {
            eprintln!("{fault}");
            ExitCode::FAILURE
        }
    }
}
