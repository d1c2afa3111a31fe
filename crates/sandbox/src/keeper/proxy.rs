//! A way through the gate for programs that cannot ask it for names, but take `HTTPS_PROXY`.

use std::io::{self, BufRead as _, BufReader, Read as _, Write as _};
use std::net::{Shutdown, SocketAddr, TcpListener, TcpStream};
use std::sync::Arc;
use std::thread;
use std::time::Duration;

use super::gate::Gate;

const TUNNELS_MAX: usize = 128;
const HEAD_BYTES_MAX: u64 = 16 << 10;
const PATIENCE: Duration = Duration::from_secs(30);

pub fn serve(listener: &TcpListener, gate: &Arc<Gate>) {
    let tunnels = Arc::new(());
    for client in listener.incoming().flatten() {
        if Arc::strong_count(&tunnels) <= TUNNELS_MAX {
            let (gate, seat) = (gate.clone(), tunnels.clone());
            let _ = thread::Builder::new().spawn(move || drop((tunnel(&client, &gate), seat)));
        }
    }
}

/// The addresses that a `CONNECT` asks for, as far as its name is allowed.
fn addresses_in(head: &[u8], gate: &Gate) -> Option<Vec<SocketAddr>> {
    let mut headers = [httparse::EMPTY_HEADER; 32];
    let mut request = httparse::Request::new(&mut headers);
    request.parse(head).ok()?;
    let target = request.path.filter(|_| request.method == Some("CONNECT"))?;
    if let Ok(address) = target.parse() {
        return Some(vec![address]);
    }
    let (name, port) = target.rsplit_once(':')?;
    let port = port.parse().ok()?;
    Some(gate.resolve(name)?.into_iter().map(|address| SocketAddr::new(address, port)).collect())
}

fn tunnel(mut client: &TcpStream, gate: &Gate) -> io::Result<()> {
    let (mut from_client, mut head) = (BufReader::new(client), Vec::new());
    client.set_read_timeout(Some(PATIENCE))?;
    let mut limited = (&mut from_client).take(HEAD_BYTES_MAX);
    while limited.read_until(b'\n', &mut head)? > "\r\n".len() {}
    client.set_read_timeout(None)?;

    let mut addresses = addresses_in(&head, gate).unwrap_or_default();
    addresses.retain(|address| *address != gate.proxy && gate.admits(*address));
    if addresses.is_empty() {
        return client.write_all(b"HTTP/1.1 403 Forbidden\r\ncontent-length: 0\r\n\r\n");
    }
    let Some(server) =
        addresses.iter().find_map(|to| TcpStream::connect_timeout(to, PATIENCE).ok())
    else {
        return client.write_all(b"HTTP/1.1 502 Bad Gateway\r\ncontent-length: 0\r\n\r\n");
    };
    client.write_all(b"HTTP/1.1 200 OK\r\n\r\n")?;
    client.set_nodelay(true)?;
    server.set_nodelay(true)?;
    thread::scope(|scope| {
        scope.spawn(|| pour(from_client, &server));
        pour(&server, client);
    });
    Ok(())
}

fn pour(mut from: impl io::Read, mut to: &TcpStream) {
    let _ = io::copy(&mut from, &mut to);
    let _ = to.shutdown(Shutdown::Write);
}
