//! Deciding which addresses a command with a list of hosts may reach.

use std::collections::VecDeque;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, TcpListener, ToSocketAddrs as _};
use std::sync::Arc;
use std::{io, thread};

use parking_lot::Mutex;

use super::{Reporter, proxy};
use crate::network::is_name;
use crate::{Peer, Want};

const ADDRESSES_KEPT: usize = 4096;

pub struct Gate {
    peers: Vec<Peer>,
    /// What the allowed names have been found to stand for, the latest last.
    found: Mutex<VecDeque<(String, IpAddr)>>,
    pub proxy: SocketAddr,
    reporter: Arc<Reporter>,
}

impl Gate {
    pub fn open(peers: Vec<Peer>, reporter: Arc<Reporter>) -> io::Result<Arc<Self>> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
        let gate = Self { peers, found: Mutex::default(), proxy: listener.local_addr()?, reporter };
        let gate = Arc::new(gate);
        let serving = gate.clone();
        thread::spawn(move || proxy::serve(&listener, &serving));
        Ok(gate)
    }

    /// These only help a program to find the way. Nothing else is open to one that ignores them.
    pub fn variables(&self) -> [(&'static str, String); 4] {
        let proxy = format!("http://{}", self.proxy);
        [
            ("HTTPS_PROXY", proxy.clone()),
            ("https_proxy", proxy),
            // There is no UDP, so names are asked for over TCP, and only as they are written.
            ("RES_OPTIONS", "use-vc ndots:0".into()),
            ("LOCALDOMAIN", ".".into()),
        ]
    }

    /// `None` if the name is refused, in which case nobody is asked about it.
    pub fn resolve(&self, name: &str) -> Option<Vec<IpAddr>> {
        let name = name.trim_end_matches('.').to_ascii_lowercase();
        if self.peers.iter().any(|peer| peer.is_called(&name)) {
            return Some(self.look_up(&name));
        }
        if is_name(&name) {
            self.reporter.refuse(Want::Host(name));
        }
        None
    }

    fn look_up(&self, name: &str) -> Vec<IpAddr> {
        let addresses = (name, 0).to_socket_addrs().into_iter().flatten();
        let mut addresses = Vec::from_iter(addresses.map(|address| address.ip().to_canonical()));
        // Browsers take it for both, whatever `/etc/hosts` says.
        if name == "localhost" && !addresses.contains(&Ipv6Addr::LOCALHOST.into()) {
            addresses.push(Ipv6Addr::LOCALHOST.into());
        }
        let mut found = self.found.lock();
        found.retain(|(known, address)| known != name || !addresses.contains(address));
        found.extend(addresses.iter().map(|address| (name.to_owned(), *address)));
        let surplus = found.len().saturating_sub(ADDRESSES_KEPT);
        found.drain(..surplus);
        addresses
    }

    fn names_of(&self, address: IpAddr) -> Vec<String> {
        let found = self.found.lock();
        found.iter().filter(|(_, one)| *one == address).map(|(name, _)| name.clone()).collect()
    }

    pub fn admits(&self, to: SocketAddr) -> bool {
        let (address, port) = (to.ip().to_canonical(), to.port());
        let peers = || self.peers.iter().filter(|peer| peer.takes(port));
        let is_listed = || {
            let names = self.names_of(address);
            peers().any(|peer| peer.is_at(address) || names.iter().any(|one| peer.is_called(one)))
        };
        // A name in `/etc/hosts` is found without asking us.
        let is_named =
            || peers().filter_map(Peer::name).any(|one| self.look_up(one).contains(&address));
        if SocketAddr::new(address, port) == self.proxy || is_listed() || is_named() {
            return true;
        }
        let host = match self.names_of(address).pop() {
            Some(name) => format!("{name}:{port}"),
            None => SocketAddr::new(address, port).to_string(),
        };
        self.reporter.refuse(Want::Host(host));
        false
    }
}
