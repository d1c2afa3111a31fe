"""The gateway under trial, driven by its command line."""

import json
import os
from collections.abc import Mapping
from typing import Any

from callers import Http
from rig import Json, Rig, eventually, expect, free_port

BINARY = os.environ["COUNTERFOIL"]


class Gateway:
    def __init__(
        self, rig: Rig, config: Json, env: Mapping[str, str] | None = None, port: int = 0
    ) -> None:
        self.rig, port = rig, port or free_port()
        self.url = f"http://127.0.0.1:{port}"
        # Those variables could point a command at somebody's real gateway.
        self.env = {
            name: value for name, value in os.environ.items() if not name.startswith("COUNTERFOIL")
        }
        rig.write("counterfoil.yaml", {"listen": f"127.0.0.1:{port}", **config})
        rig.start([BINARY, "serve"], port, env={**self.env, **(env or {})})
        eventually("it serves", (rig.folder / ".counterfoil/operator.json").exists)

    def run(self, *words: str) -> str:
        return self.rig.run([BINARY, *words], self.env)

    def json(self, *words: str) -> Any:
        return json.loads(self.run(*words, "--json"))

    def expect_ready(self) -> None:
        def healths() -> set[str]:
            return {one["health"] for one in self.json("status")["connections"]}

        eventually("its servers have started", lambda: "starting" not in healths(), 300)
        expect(healths() == {"ready"}, f"a connection is not ready: {self.run('signals')}")

    def token(self, name: str, *options: str) -> str:
        return self.run("token", "create", name, *options).strip()

    def agent(self, name: str = "agent", *options: str) -> Http:
        return Http(f"{self.url}/mcp", self.token(name, "--write", *options))

    def expect_receipts(self, tools: list[str], caller: str | None = None) -> None:
        """The chain verifies, and has a good call for each of these tools and no other call."""
        only = ["--caller", caller] if caller else []
        receipts = self.json("receipts", "list", "--limit", "1000", *only)
        found = sorted((receipt["tool"], receipt["outcome"]) for receipt in receipts)
        expect(found == sorted((tool, "ok") for tool in tools), f"the receipts are {found}")
        self.run("receipts", "verify")
