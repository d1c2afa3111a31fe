//! Sockets that the keeper makes for a command, and puts in the place of its own.
//!
//! Taking the command's own socket would keep its options, but containers forbid `pidfd_getfd`.

use std::collections::VecDeque;
use std::ffi::OsStr;
use std::net::{IpAddr, SocketAddr};
use std::os::fd::OwnedFd;
use std::os::linux::net::SocketAddrExt as _;
use std::os::unix::ffi::OsStrExt as _;
use std::os::unix::net as unix;
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{io, thread};

use libc::AT_FDCWD;
use parking_lot::Mutex;
use rustix::fs::OFlags;
use rustix::io::Errno;
use rustix::net::sockopt::{set_tcp_nodelay, socket_peercred};
use rustix::net::{AddressFamily, SocketFlags, SocketType, connect, socket_with};
use rustix::process::getpid;

use super::caller::Caller;
use super::family::is_descendant;
use super::files::Held;
use super::kernel::Verdict;
use super::{dns, ruleset};
use crate::Want;
use crate::keeper::Reporter;
use crate::keeper::gate::Gate;
use crate::known::TABLE;
use crate::paths::is_within;
use crate::plan::Confinement;

const OWN_KEPT: usize = 1024;

enum Address {
    Path(PathBuf),
    Abstract(Vec<u8>),
    Internet(SocketAddr),
    Other,
}

/// A Unix socket that the command listens on.
#[derive(PartialEq)]
enum Own {
    File((u64, u64)),
    Abstract(Vec<u8>),
}

pub struct Sockets {
    confinement: Arc<Confinement>,
    gate: Option<Arc<Gate>>,
    reporter: Arc<Reporter>,
    own: Mutex<VecDeque<Own>>,
}

impl Address {
    fn of(caller: &Caller) -> io::Result<Self> {
        let length = (caller.integer(2) as usize).min(size_of::<libc::sockaddr_storage>());
        Ok(Self::parse(&caller.bytes(1, length)?).unwrap_or(Self::Other))
    }

    fn parse(bytes: &[u8]) -> Option<Self> {
        let (family, rest) = bytes.split_first_chunk()?;
        let on = |host: IpAddr| Some((host, u16::from_be_bytes(*rest.first_chunk()?)).into());
        Some(match (u16::from_ne_bytes(*family).into(), rest) {
            (libc::AF_UNIX, [0, name @ ..]) => Self::Abstract(name.into()),
            (libc::AF_UNIX, [_, ..]) => {
                Self::Path(OsStr::from_bytes(rest.split(|byte| *byte == 0).next()?).into())
            }
            (libc::AF_INET, _) => Self::Internet(on((*rest.get(2..)?.first_chunk::<4>()?).into())?),
            (libc::AF_INET6, _) => {
                Self::Internet(on((*rest.get(6..)?.first_chunk::<16>()?).into())?)
            }
            _ => Self::Other,
        })
    }
}

impl Sockets {
    pub fn new(
        confinement: Arc<Confinement>,
        gate: Option<Arc<Gate>>,
        reporter: Arc<Reporter>,
    ) -> Self {
        Self { confinement, gate, reporter, own: Mutex::default() }
    }

    /// A new Unix socket is half of a pair, which can never be connected to anything else.
    pub fn open(&self, caller: &Caller) -> io::Result<Verdict> {
        caller.give(UnixStream::pair()?.0, OFlags::from_bits_retain(caller.integer(1) as u32))
    }

    /// A Unix socket listens from then on, since one that does cannot connect.
    pub fn bind(&self, caller: &Caller) -> io::Result<Verdict> {
        let (listener, own) = match Address::of(caller) {
            Ok(Address::Path(path)) => {
                let path = caller.locate(AT_FDCWD, &path);
                let listener = self.listen_at(&path)?;
                (listener, Own::File(Held::at(&path, OFlags::NOFOLLOW)?.identity()?))
            }
            Ok(Address::Abstract(name)) => {
                let address = unix::SocketAddr::from_abstract_name(&name)?;
                (UnixListener::bind_addr(&address)?, Own::Abstract(name))
            }
            Ok(Address::Internet(_)) if self.gate.is_some() => return Err(Errno::ACCESS.into()),
            _ => return Ok(Verdict::Proceed),
        };
        let mut all = self.own.lock();
        all.truncate(OWN_KEPT);
        all.push_front(own);
        caller.replace(caller.integer(0), listener)
    }

    /// Programs read a socket's path back, so it is bound by that very path, on a thread that
    /// Landlock holds to the command's folders.
    fn listen_at(&self, path: &Path) -> io::Result<UnixListener> {
        // That thread could not follow the way through the caller's folder in `/proc`.
        let folder = path.parent().filter(|folder| folder.starts_with("/proc"));
        let folder = folder.map(|folder| Held::at(folder, OFlags::DIRECTORY)).transpose()?;
        let within =
            folder.as_ref().zip(path.file_name()).map(|(folder, name)| folder.handle().join(name));
        let path = within.as_deref().unwrap_or(path);
        let listen = || {
            ruleset::confine_new_sockets_to(&self.confinement.write)?;
            UnixListener::bind(path)
        };
        let listened = thread::scope(|scope| {
            thread::Builder::new().spawn_scoped(scope, listen).map(|thread| thread.join())
        });
        listened?.unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    }

    /// Answers the call, and may then stay to be the other end.
    pub fn connect(&self, caller: &Caller) {
        let answer = |outcome| caller.listener.answer(caller.call.id, outcome);
        let hand = |socket: io::Result<UnixStream>| {
            answer(socket.and_then(|one| caller.replace(caller.integer(0), one)))
        };
        match (Address::of(caller), &self.gate) {
            (Ok(Address::Path(path)), _) => hand(self.to_file(&caller.locate(AT_FDCWD, &path))),
            (Ok(Address::Abstract(name)), _) => hand(self.to_abstract(name)),
            (_, None) => answer(Ok(Verdict::Proceed)),
            (Ok(Address::Internet(to)), Some(gate)) if to.port() == dns::PORT => {
                match UnixStream::pair() {
                    Ok((theirs, ours)) => {
                        hand(Ok(theirs));
                        dns::serve(&ours, gate);
                    }
                    Err(error) => answer(Err(error)),
                }
            }
            (Ok(Address::Internet(to)), Some(gate)) if gate.admits(to) => {
                answer(to_host(caller, to))
            }
            _ => answer(Err(Errno::ACCESS.into())),
        }
    }

    fn to_file(&self, path: &Path) -> io::Result<UnixStream> {
        let file = Held::at(path, OFlags::empty())?;
        let place = file.place().ok_or(Errno::ACCESS)?;
        if is_within(&place, &self.confinement.sockets) {
            return UnixStream::connect(file.handle());
        }
        if self.own.lock().contains(&Own::File(file.identity()?)) {
            return if_own(UnixStream::connect(file.handle())?);
        }
        // One in its own folder is left over from an earlier run, and programs clear those away.
        if place.starts_with(&self.confinement.own) {
            return Err(Errno::CONNREFUSED.into());
        }
        if !is_within(&place, &TABLE.ambient_sockets) {
            self.reporter.refuse(Want::Socket(place));
        }
        Err(Errno::ACCESS.into())
    }

    fn to_abstract(&self, name: Vec<u8>) -> io::Result<UnixStream> {
        let address = unix::SocketAddr::from_abstract_name(&name)?;
        if !self.own.lock().contains(&Own::Abstract(name)) {
            return Err(Errno::CONNREFUSED.into());
        }
        if_own(UnixStream::connect_addr(&address)?)
    }
}

/// A name or an inode that was the command's may have passed to somebody else. The peer is whoever
/// called `listen` last.
fn if_own(socket: UnixStream) -> io::Result<UnixStream> {
    let peer = socket_peercred(&socket)?.pid;
    let is_stranger = peer != getpid() && is_descendant(peer.as_raw_pid()) == Some(false);
    if is_stranger { Err(Errno::ACCESS.into()) } else { Ok(socket) }
}

fn to_host(caller: &Caller, to: SocketAddr) -> io::Result<Verdict> {
    let descriptor = caller.integer(0);
    let waits = !caller.flags_of(descriptor)?.contains(OFlags::NONBLOCK);
    let family = if to.is_ipv4() { AddressFamily::INET } else { AddressFamily::INET6 };
    let flags = if waits { SocketFlags::empty() } else { SocketFlags::NONBLOCK };
    let socket: OwnedFd = socket_with(family, SocketType::STREAM, flags, None)?;
    // The one option that programs commonly set before they connect.
    set_tcp_nodelay(&socket, true)?;
    let connected = connect(&socket, &to);
    if matches!(connected, Ok(()) | Err(Errno::INPROGRESS)) {
        caller.replace(descriptor, socket)?;
    }
    Ok(connected.map(|()| Verdict::Return(0))?)
}
