"""What a company puts between the gateway and its servers: a proxy, a balancer and a pooler."""

import secrets
import select
import socket
import subprocess
import threading
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from socketserver import StreamRequestHandler, ThreadingTCPServer

import services
from gateway import Gateway
from rig import Json, Rig, Row, expect, expect_in, free_port, program

PEERS = Path(__file__).parents[1]
# The domain is reserved, so only the proxy can know where this is.
HOST = "erp.example.test"
HAPROXY = """
global
  log stdout format raw local0
  maxconn 200
defaults
  mode http
  log global
  timeout connect 5s
  timeout client 1m
  timeout server 1m
listen servers
  bind 127.0.0.1:{port} ssl crt server.pem alpn h2,http/1.1
  capture request header mcp-session-id len 64
  log-format "%HV %s %[capture.req.hdr(0)]"
  balance roundrobin
  cookie node insert indirect
  server a 127.0.0.1:{a} cookie a
  server b 127.0.0.1:{b} cookie b
"""
# An `Upstream` with no domain takes every request, so none can leave this machine.
TINYPROXY = """
Listen 127.0.0.1
Port {port}
BasicAuth ann {password}
Upstream http 127.0.0.1:{upstream}
"""
PGBOUNCER = """
[databases]
* = host=127.0.0.1 port={server} user=postgres
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = {port}
unix_socket_dir =
auth_type = any
pool_mode = transaction
default_pool_size = 2
server_round_robin = 1
"""


def everything(rig: Rig) -> int:
    """A server that refuses the sessions of its twin."""
    script = PEERS / "node_modules/@modelcontextprotocol/server-everything/dist/index.js"
    command = ["node", "--import", str(PEERS / "loopback.js"), str(script), "streamableHttp"]
    output = rig.start(command, stdout=subprocess.PIPE).stdout
    assert output
    return next(int(line.split()[1]) for line in output if line.startswith("port "))


def balanced_servers(rig: Rig) -> int:
    key = ["-newkey", "rsa:2048", "-nodes", "-keyout", "server.pem.key", "-out", "server.pem"]
    names = ["-subj", f"/CN={HOST}", "-addext", f"subjectAltName=DNS:{HOST},IP:127.0.0.1"]
    rig.run(["openssl", "req", "-x509", *key, *names])
    port = free_port()
    settings = HAPROXY.format(port=port, a=everything(rig), b=everything(rig))
    rig.start([program("haproxy"), "-db", "-f", rig.write("haproxy.cfg", settings)], port)
    return port


def add_up(rig: Rig, url: str, env: dict[str, str]) -> None:
    erp = {"mcp": {"url": url}, "tls": {"ca": "server.pem"}, "allow": ["get-sum"]}
    gateway = Gateway(rig, {"connections": {"erp": erp}}, env)
    gateway.expect_ready()
    for agent in [gateway.agent(name) for name in ("ann", "bob", "cyd", "dan")]:
        for number in range(5):
            expect_in(f"is {4711 + number}", agent.call("erp_get-sum", {"a": 4711, "b": number}))
    gateway.expect_receipts(["erp_get-sum"] * 20)


def haproxy(rig: Rig) -> None:
    rig.note_version(program("haproxy"), "-v")
    add_up(rig, f"https://127.0.0.1:{balanced_servers(rig)}/mcp", {})
    log = (rig.folder / "haproxy.log").read_text().splitlines()
    requests = [line.split() for line in log if line.startswith("HTTP/")]
    expect({version for version, *_ in requests} == {"HTTP/2.0"}, f"not all by HTTP/2: {log}")
    servers = defaultdict(set)
    for _, server, session in requests:
        if session != "-":
            servers[session].add(server)
    expect(all(len(used) == 1 for used in servers.values()), f"a session moved: {servers}")
    expect(len(servers) >= 4, f"callers share a session: {servers}")
    expect(set().union(*servers.values()) == {"a", "b"}, f"one server had all: {servers}")


def far_end(rig: Rig, port: int, asked: list[str]) -> int:
    """Stands in for the network beyond the proxy: every tunnel leads to this port."""

    class Tunnel(StreamRequestHandler):
        def handle(self) -> None:
            asked.append(self.rfile.readline().decode())
            while self.rfile.readline().strip():
                pass
            self.wfile.write(b"HTTP/1.0 200 Connected\r\n\r\n")
            with socket.create_connection(("127.0.0.1", port)) as far:
                other = {far: self.connection, self.connection: far}
                while chunk := (ready := select.select(list(other), [], [])[0][0]).recv(65536):
                    other[ready].sendall(chunk)

    server = rig.enter_context(ThreadingTCPServer(("127.0.0.1", 0), Tunnel))
    server.daemon_threads = True
    threading.Thread(target=server.serve_forever, daemon=True).start()
    rig.callback(server.shutdown)
    return server.server_address[1]


def tinyproxy(rig: Rig) -> None:
    rig.note_version(program("tinyproxy"), "-v")
    asked: list[str] = []
    port, password = free_port(), secrets.token_hex(8)
    upstream = far_end(rig, balanced_servers(rig), asked)
    settings = TINYPROXY.format(port=port, password=password, upstream=upstream)
    rig.start([program("tinyproxy"), "-d", "-c", rig.write("tinyproxy.conf", settings)], port)
    proxy = f"http://ann:{password}@127.0.0.1:{port}"
    env = {"HTTPS_PROXY": proxy, "https_proxy": proxy, "NO_PROXY": "", "no_proxy": ""}
    add_up(rig, f"https://{HOST}/mcp", env)
    expect({line.split()[1] for line in asked} == {f"{HOST}:443"}, f"the tunnels were {asked}")


def pgbouncer(rig: Rig) -> None:
    rig.note_version(program("pgbouncer"), "--version")
    server, port = services.postgres(rig), free_port()
    services.sql(rig, server, "postgres", "CREATE DATABASE store")
    settings = rig.write("pgbouncer.ini", PGBOUNCER.format(server=server, port=port))
    user = ["-u", "nobody"] if services.UNPRIVILEGED else []
    rig.start([program("pgbouncer"), *user, settings], port)
    fields = {"id": {"type": "number"}, "city": {"type": "text"}, "total": {"type": "number"}}
    order = {"table": "orders", "key": "id", "fields": fields}
    graph = {"database": services.postgres_url(port), "nodes": {"order": order}}
    gateway = Gateway(rig, {"database": services.postgres_url(port, "store"), "graph": graph})
    agent = gateway.agent("agent", "--allow", "*:*")

    def ask(number: int) -> None:
        key, total = [(1, "4000"), (2, "711")][number % 2]
        query: Json = {"edge": "orders", "filter": f"id == {key}", "node": {"fields": ["total"]}}
        expect_in(total, agent.call("system_graph_query", {"queries": [query]}))

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(ask, range(100)))
    gateway.expect_receipts(["system_graph_query"] * 100)
    stored = int(services.sql(rig, server, "store", "SELECT max(last_seq) FROM receipts"))
    expect(stored >= 200, f"PostgreSQL has {stored} records of 100 calls")


ROWS = [
    Row("tinyproxy", "reach a server by HTTPS, through a tunnel that needs a password", tinyproxy),
    Row("HAProxy", "keep four callers' sessions on two servers by cookie, over HTTP/2", haproxy),
    Row("PgBouncer", "query the graph and store 100 receipts, in transaction mode", pgbouncer),
]
