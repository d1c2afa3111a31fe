//! Which addresses may be connected to.

use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::sync::Arc;
use std::task::{Context, Poll};

use futures_util::future::BoxFuture;
use hyper_util::client::legacy::connect::dns::Name;
use ipnet::{IpNet, Ipv4Net, Ipv6Net};
use url::{Host, Url};

const fn v4([a, b, c, d]: [u8; 4], bits: u8) -> Ipv4Net {
    Ipv4Net::new_assert(Ipv4Addr::new(a, b, c, d), bits)
}

const fn v6(first: u16, second: u16, bits: u8) -> Ipv6Net {
    Ipv6Net::new_assert(Ipv6Addr::new(first, second, 0, 0, 0, 0, 0, 0), bits)
}

/// IANA's special-purpose blocks, and the address on which Azure serves its own machines.
const NOT_PUBLIC_V4: [Ipv4Net; 15] = [
    v4([0, 0, 0, 0], 8),
    v4([10, 0, 0, 0], 8),
    v4([100, 64, 0, 0], 10),
    v4([127, 0, 0, 0], 8),
    v4([168, 63, 129, 16], 32),
    v4([169, 254, 0, 0], 16),
    v4([172, 16, 0, 0], 12),
    v4([192, 0, 0, 0], 24),
    v4([192, 0, 2, 0], 24),
    v4([192, 88, 99, 0], 24),
    v4([192, 168, 0, 0], 16),
    v4([198, 18, 0, 0], 15),
    v4([198, 51, 100, 0], 24),
    v4([203, 0, 113, 0], 24),
    v4([224, 0, 0, 0], 3),
];
const GLOBAL_V6: Ipv6Net = v6(0x2000, 0, 3);
/// Among them Teredo and 6to4, which tunnel to an IPv4 address of the sender's choosing.
const NOT_PUBLIC_V6: [Ipv6Net; 3] = [v6(0x2001, 0, 23), v6(0x2001, 0xdb8, 32), v6(0x2002, 0, 16)];
const NAT64: Ipv6Net = v6(0x64, 0xff9b, 96);

fn is_public(address: IpAddr) -> bool {
    match address {
        IpAddr::V4(address) => !NOT_PUBLIC_V4.iter().any(|net| net.contains(&address)),
        IpAddr::V6(address) if NAT64.contains(&address) => {
            is_public(Ipv4Addr::from_bits(address.to_bits() as u32).into())
        }
        IpAddr::V6(address) => {
            GLOBAL_V6.contains(&address) && !NOT_PUBLIC_V6.iter().any(|net| net.contains(&address))
        }
    }
}

#[derive(Clone, Debug)]
pub enum Guard {
    /// For an address that the operator named.
    Open,
    /// Public addresses, and these networks.
    Public(Arc<[IpNet]>),
}

const REFUSAL: &str = "it is not a public address, nor among `allowed_networks`";

impl Guard {
    pub fn admits(&self, address: IpAddr) -> bool {
        let Self::Public(allowed) = self else { return true };
        let address = address.to_canonical();
        is_public(address) || allowed.iter().any(|net| net.contains(&address))
    }

    /// Says beforehand what connecting would. A name that does not resolve now is let be.
    pub async fn check(&self, url: &Url) -> Result<(), String> {
        let Some(name) = url.domain() else { return self.check_literal(url) };
        let found = Vec::from_iter(tokio::net::lookup_host((name, 0)).await.into_iter().flatten());
        let is_refused = !found.is_empty() && !found.iter().any(|one| self.admits(one.ip()));
        if is_refused { Err(format!("{name} is refused: {REFUSAL}")) } else { Ok(()) }
    }

    /// The addresses of `name` that it admits, of which there is at least one.
    pub(crate) async fn resolve(&self, name: &str, port: u16) -> io::Result<Vec<SocketAddr>> {
        let found = tokio::net::lookup_host((name, port)).await?;
        let admitted = Vec::from_iter(found.filter(|found| self.admits(found.ip())));
        if admitted.is_empty() { Err(io::Error::other(REFUSAL)) } else { Ok(admitted) }
    }

    /// An address that is written out never reaches the resolver.
    pub(crate) fn check_literal(&self, url: &Url) -> Result<(), String> {
        let address = match url.host() {
            Some(Host::Ipv4(address)) => IpAddr::from(address),
            Some(Host::Ipv6(address)) => address.into(),
            _ => return Ok(()),
        };
        self.admits(address).then_some(()).ok_or_else(|| format!("{address} is refused: {REFUSAL}"))
    }
}

/// As the resolver, the guard judges the very addresses that are then dialled, so a name cannot
/// pass with one address and connect with another.
impl tower_service::Service<Name> for Guard {
    type Response = std::vec::IntoIter<SocketAddr>;
    type Error = io::Error;
    type Future = BoxFuture<'static, io::Result<Self::Response>>;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, name: Name) -> Self::Future {
        let guard = self.clone();
        Box::pin(async move { Ok(guard.resolve(name.as_str(), 0).await?.into_iter()) })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_public_addresses_and_allowed_networks_pass() {
        let guard = Guard::Public(["10.1.0.0/16".parse().unwrap()].into());
        let refused = "127.0.0.1 0.0.0.0 10.2.0.1 172.31.0.1 192.168.1.1 169.254.1.1 100.64.0.1 \
                       255.255.255.255 224.0.0.1 ::1 :: fe80::1 fd00::1 ff02::1 ::ffff:127.0.0.1 \
                       ::127.0.0.1 64:ff9b::10.0.0.1 2002:7f00:1:: 2001::1";
        let admitted = "8.8.8.8 172.32.0.1 10.1.2.3 ::ffff:10.1.2.3 64:ff9b::8.8.8.8 2606:4700::1";
        for (addresses, passes) in [(refused, false), (admitted, true)] {
            for address in addresses.split_whitespace() {
                assert_eq!(guard.admits(address.parse().unwrap()), passes, "{address}");
            }
        }
        for host in ["2130706433", "0x7f.1", "[::ffff:7f00:1]"] {
            assert!(guard.check_literal(&format!("http://{host}").parse().unwrap()).is_err());
        }
    }
}
