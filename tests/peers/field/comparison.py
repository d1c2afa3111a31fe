"""Makes the same calls of a server twice: directly, and through the gateway's sandbox."""

import json
import os
import re
import shutil
import sqlite3
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import services
from callers import Caller, Stdio
from gateway import Gateway
from rig import INSTALLED, Json, Rig, expect, expect_in, program, stop

PAGE = "<title>Shop</title><h1>Orders</h1><p>Malmö has 4711 crates on their way to us.</p>"
NO_LOOKUPS = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
QUIET = {
    "DO_NOT_TRACK": "1",
    "FASTMCP_CHECK_FOR_UPDATES": "off",
    "CHROME_DEVTOOLS_MCP_NO_UPDATE_CHECKS": "1",
    "ORT_DISABLE_TELEMETRY": "1",
}


@dataclass
class Server:
    """In `command` and `calls`, `$NAME` stands for what `Scene` has of that name."""

    package: str
    version: str
    done: str
    command: list[str]
    calls: Sequence[tuple[str, Json]]
    shows: str
    """What the last result has only if the work was done."""
    varies: str = ""
    """A pattern for what must differ between two runs."""
    env: dict[str, str] = field(default_factory=dict)
    direct: list[str] = field(default_factory=list)
    """Arguments that make the direct run do what the gateway sees to by itself."""
    withheld: set[str] = field(default_factory=set)
    sandbox: Json | None = None


class Scene:
    """New files and databases. The files' paths are the same each time, as results name them."""

    def __init__(self, rig: Rig, server: Server, web: int) -> None:
        self.rig, self.data = rig, rig.folder / "data"
        shutil.rmtree(self.data, ignore_errors=True)
        rig.write("data/orders.csv", "city,total\nMalmö,4000\nMalmö,711\nKyoto,5\n")
        rig.write("browser.json", {"browser": {"launchOptions": {"args": [NO_LOOKUPS]}}})
        with closing(sqlite3.connect(self.data / "shop.db")) as shop:
            shop.executescript(services.ORDERS)
        rig.run(["git", "init", "--quiet", "--initial-branch=main", self.data])
        makers: dict[str, Callable[[], str]] = {
            "$PACKAGE": lambda: f"{server.package}@{server.version}",
            "$DATA": lambda: str(self.data),
            "$WEB": lambda: f"http://127.0.0.1:{web}/",
            "$CHROMIUM": lambda: program("chromium"),
            "$POSTGRES": lambda: services.postgres_url(services.postgres(rig)),
            "$REDIS": lambda: f"redis://127.0.0.1:{services.redis(rig)}",
        }
        used = json.dumps([server.command, server.calls])
        self.values = {name: make() for name, make in makers.items() if name in used}

    def fill(self, template: Any) -> Any:
        text = re.sub(r"\$[A-Z]+", lambda name: self.values[name[0]], json.dumps(template))
        return json.loads(text)


def apart_from_home(rig: Rig) -> dict[str, str]:
    """Outside the sandbox a server would write to the user's home. It keeps only their mirrors."""
    mirrors = {"npm_config_userconfig": ".npmrc", "UV_CONFIG_FILE": ".config/uv/uv.toml"}
    files = {name: Path.home() / file for name, file in mirrors.items()}
    home = rig.folder / "home"
    home.mkdir()
    return {
        **{name: str(file) for name, file in files.items() if file.exists()},
        **{name: value for name, value in os.environ.items() if not name.startswith("XDG_")},
        "HOME": str(home),
        # That server would keep its graph in the cached package, from one run to the next.
        "MEMORY_FILE_PATH": str(home / "memory.jsonl"),
        "npm_config_cache": str(INSTALLED / "cache/npm"),
        "UV_CACHE_DIR": str(INSTALLED / "cache/uv"),
    }


def work(caller: Caller, server: Server, scene: Scene, prefix: str) -> list[str]:
    results = [caller.call(prefix + tool, given) for tool, given in scene.fill(server.calls)]
    texts = [json.dumps(result, ensure_ascii=False, sort_keys=True) for result in results]
    expect_in(server.shows, texts[-1])
    return [re.sub(server.varies, "…", text) for text in texts] if server.varies else texts


def compare(server: Server, rig: Rig) -> None:
    rig.version = server.version
    web = rig.serve(lambda _: (200, "text/html; charset=utf-8", PAGE))
    env = QUIET | server.env

    scene = Scene(rig, server, web)
    direct = Stdio(rig, scene.fill(server.command) + server.direct, apart_from_home(rig) | env)
    tools = direct.tools()
    expected = work(direct, server, scene, "")
    stop(direct.process)

    scene = Scene(rig, server, web)
    connection: Json = {"mcp": {"command": scene.fill(server.command), "env": env}, "allow": "all"}
    if server.sandbox:
        connection["sandbox"] = server.sandbox
    gateway = Gateway(rig, {"connections": {"up": connection}, "limits": {"call": "2m"}})
    gateway.expect_ready()
    agent = gateway.agent()
    missing = set(tools) - {tool.removeprefix("up_") for tool in agent.tools()}
    expect(missing == server.withheld, f"the tools that are not listed are {missing}")
    for theirs, ours in zip(expected, work(agent, server, scene, "up_"), strict=True):
        expect(ours == theirs, f"the results differ:\ndirect:  {theirs}\ngateway: {ours}")
    gateway.expect_receipts([f"up_{tool}" for tool, _ in server.calls])
