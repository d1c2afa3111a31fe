"""Databases on loopback, each new and empty."""

import os
import shutil
import tempfile
from pathlib import Path

from rig import Json, Rig, eventually, free_port, install, program

REDIS = "8.8.0"
# PostgreSQL and PgBouncer refuse to run as root.
UNPRIVILEGED: Json = {"user": 65534, "cwd": "/"} if os.geteuid() == 0 else {}
ORDERS = """
    CREATE TABLE orders (id integer PRIMARY KEY, city text NOT NULL, total integer NOT NULL);
    INSERT INTO orders VALUES (1, 'Malmö', 4000), (2, 'Malmö', 711), (3, 'Kyoto', 5);
"""


def unprivileged_folder(rig: Rig) -> Path:
    folder = Path(rig.enter_context(tempfile.TemporaryDirectory(prefix="field-")))
    if UNPRIVILEGED:
        shutil.chown(folder, UNPRIVILEGED["user"])
    return folder


def postgres(rig: Rig) -> int:
    """Gives its port. The database `postgres` has the table `orders`."""
    debians = sorted(Path("/usr/lib/postgresql").glob("*/bin"))
    programs = debians[-1] if debians else Path(program("initdb")).parent
    data, port = unprivileged_folder(rig), free_port()
    options = ["-U", "postgres", "-A", "trust", "-E", "UTF8", "--locale=C", "--no-sync"]
    rig.run([programs / "initdb", "-D", data, *options], **UNPRIVILEGED)
    address = ["-h", "127.0.0.1", "-p", str(port)]
    rig.start([programs / "postgres", "-D", data, "-k", "", *address], port, **UNPRIVILEGED)
    eventually("it is ready", lambda: "ready" in (data / "postmaster.pid").read_text())
    sql(rig, port, "postgres", ORDERS)
    return port


def sql(rig: Rig, port: int, database: str, statements: str) -> str:
    return rig.run(["psql", "-XAtc", statements, postgres_url(port, database)]).strip()


def postgres_url(port: int, database: str = "postgres") -> str:
    return f"postgres://postgres@127.0.0.1:{port}/{database}"


def redis(rig: Rig) -> int:
    create = ["micromamba", "create", "--yes", "--channel", "conda-forge", f"redis-server={REDIS}"]
    folder = install(f"redis-{REDIS}", lambda folder: [*create, "--prefix", folder])
    port = free_port()
    options = ["--bind", "127.0.0.1", "--port", str(port), "--save", ""]
    rig.start([folder / "bin/redis-server", *options], port)
    return port
