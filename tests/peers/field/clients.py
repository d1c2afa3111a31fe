"""Agents that people use, each reading a file through the gateway at a stand-in model's word."""

import os
import secrets
from collections.abc import Callable
from functools import partial
from pathlib import Path

from gateway import BINARY, Gateway
from model import Model
from rig import Json, Rig, Row, expect, expect_in, install

PROMPT = "Read the note."
TOOL = "files_read_text_file"
PUBLISHED = Path(__file__).parents[1] / "node_modules/@modelcontextprotocol"
# No model's API would take these names as they stand.
AWKWARD: Json = {
    "openapi": "3.0.3",
    "info": {"title": "Awkward", "version": "1"},
    "paths": {
        "/orders": {
            "get": {
                "operationId": "orders/list all that are " + "very-" * 10 + "late",
                "parameters": [
                    {"name": name, "in": "query", "schema": {"type": "string"}}
                    for name in ["page[size]", "$filter", "long" * 20]
                ],
                "responses": {"200": {"description": "The orders"}},
            }
        }
    },
}


class Desk:
    """A gateway, a model and a new home, and the variables that lead a client to those only."""

    def __init__(self, rig: Rig, package: str, version: str) -> None:
        self.rig, self.package, self.version = rig, package, version
        self.note = secrets.token_hex(8)
        self.model = Model(TOOL, {"path": str(rig.write("notes/note.txt", self.note))})
        self.api = f"http://127.0.0.1:{rig.serve(self.model.answer)}"
        nowhere = f"http://127.0.0.1:{rig.serve(lambda _: (403, 'text/plain', ''))}"
        rig.write("awkward.json", AWKWARD)
        files = ["node", f"{PUBLISHED}/server-filesystem/dist/index.js", "./notes"]
        everything = ["node", f"{PUBLISHED}/server-everything/dist/index.js"]
        connections = {
            "files": {"mcp": {"command": files}, "allow": "all"},
            "everything": {"mcp": {"command": everything}, "allow": "all"},
            "awkward": {"openapi": "awkward.json", "base_url": nowhere, "allow": "all"},
        }
        self.gateway = Gateway(rig, {"connections": connections})
        self.gateway.expect_ready()
        self.url = f"{self.gateway.url}/mcp"
        self.home = rig.folder / "home"
        self.home.mkdir()
        self.env = {
            "PATH": os.environ["PATH"],
            "HOME": str(self.home),
            "DO_NOT_TRACK": "1",
            # Whatever a client would send in spite of its settings stays on this machine.
            "HTTPS_PROXY": nowhere,
            "HTTP_PROXY": nowhere,
            "NO_PROXY": "127.0.0.1",
        }

    def token(self) -> str:
        return self.gateway.token("agent", "--write")

    def add_bridge(self, client: str) -> None:
        self.rig.run([BINARY, "mcp", "install", client, "--write"], self.env)

    def from_npm(self, name: str) -> Path:
        release = f"{self.package}@{self.version}"
        command = ["npm", "install", "--no-audit", "--no-fund", release, "--prefix"]
        folder = install(f"{name}-{self.version}", lambda folder: [*command, folder])
        return folder / "node_modules/.bin" / name

    def run(self, *words: str | Path, **env: str) -> str:
        return self.rig.run(words, self.env | env, cwd=self.home)


def claude(desk: Desk, *options: str | Path) -> str:
    return desk.run(
        desk.from_npm("claude"),
        *("--print", PROMPT, "--allowedTools", f"mcp__counterfoil__{TOOL}", *options),
        ANTHROPIC_BASE_URL=desk.api,
        ANTHROPIC_API_KEY="stand-in",
        CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC="1",
        DISABLE_TELEMETRY="1",
        DISABLE_AUTOUPDATER="1",
        # Otherwise the model is shown no schema until it searches for one.
        ENABLE_TOOL_SEARCH="false",
    )


def claude_by_http(desk: Desk) -> str:
    headers = {"Authorization": f"Bearer {desk.token()}"}
    servers = {"counterfoil": {"type": "http", "url": desk.url, "headers": headers}}
    return claude(desk, "--mcp-config", desk.rig.write("mcp.json", {"mcpServers": servers}))


def claude_by_bridge(desk: Desk) -> str:
    desk.add_bridge("claude-code")
    return claude(desk)


def codex(desk: Desk, *more: str, **env: str) -> str:
    (desk.home / ".codex").mkdir(exist_ok=True)
    settings = [
        "model=stand-in",
        "model_provider=field",
        f'model_providers.field={{name="field", base_url="{desk.api}/v1"}}',
        "check_for_update_on_startup=false",
        "analytics.enabled=false",
        "features.plugins=false",
        # Otherwise it does not wait for the listing before it asks the model.
        "mcp_servers.counterfoil.required=true",
        *more,
    ]
    options = [f"--config={setting}" for setting in settings]
    return desk.run(
        desk.from_npm("codex"), "exec", "--skip-git-repo-check", *options, PROMPT, **env
    )


def codex_by_http(desk: Desk) -> str:
    return codex(
        desk,
        f"mcp_servers.counterfoil.url={desk.url}",
        "mcp_servers.counterfoil.bearer_token_env_var=GATEWAY_TOKEN",
        GATEWAY_TOKEN=desk.token(),
    )


def codex_by_bridge(desk: Desk) -> str:
    desk.add_bridge("codex")
    return codex(desk)


def gemini(desk: Desk) -> str:
    headers = {"Authorization": f"Bearer {desk.token()}"}
    settings = {
        "mcpServers": {"counterfoil": {"httpUrl": desk.url, "headers": headers, "trust": True}},
        "security": {"auth": {"selectedType": "gemini-api-key"}},
        "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
        "privacy": {"usageStatisticsEnabled": False},
        "telemetry": {"enabled": False},
    }
    desk.rig.write("home/.gemini/settings.json", settings)
    return desk.run(
        desk.from_npm("gemini"),
        *("--skip-trust", "--model", "gemini-2.5-flash", "--prompt", PROMPT),
        GOOGLE_GEMINI_BASE_URL=desk.api,
        GEMINI_API_KEY="stand-in",
    )


def framework(extras: str, desk: Desk) -> str:
    release = f"{desk.package}{extras}=={desk.version}"
    folder = install(
        f"{desk.package}-{desk.version}",
        lambda folder: ["uv", "pip", "install", "--python=python3", release, "--target", folder],
    )
    return desk.run(
        *("python3", Path(__file__).with_name("frameworks.py"), desk.package, desk.url, PROMPT),
        PYTHONPATH=str(folder),
        GATEWAY_TOKEN=desk.token(),
        OPENAI_BASE_URL=f"{desk.api}/v1",
        OPENAI_API_KEY="stand-in",
    )


def converse(package: str, version: str, client: Callable[[Desk], str], rig: Rig) -> None:
    rig.version = version
    desk = Desk(rig, package, version)
    try:
        said = client(desk)
    finally:
        expect(not desk.model.refused, f"a model's API would refuse {desk.model.refused}")
    offered = [tool.name for tool in desk.model.offered]
    expect(any("awkward" in name for name in offered), f"the awkward tool is not in {offered}")
    expect_in(desk.note, said)
    desk.gateway.expect_receipts([TOOL])


HTTP, BRIDGE = "call a tool over HTTP", "call a tool after `mcp install`"
CLAUDE, CODEX = ("@anthropic-ai/claude-code", "2.1.358"), ("@openai/codex", "0.177.4")
CLIENTS: list[tuple[str, str, str, Callable[[Desk], str]]] = [
    (*CLAUDE, HTTP, claude_by_http),
    (*CLAUDE, BRIDGE, claude_by_bridge),
    (*CODEX, HTTP, codex_by_http),
    (*CODEX, BRIDGE, codex_by_bridge),
    ("@google/gemini-cli", "0.72.0", HTTP, gemini),
    ("openai-agents", "0.30.0", HTTP, partial(framework, "")),
    ("pydantic-ai-slim", "2.85.0", HTTP, partial(framework, "[mcp,openai]")),
]
ROWS = [
    Row(package, done, partial(converse, package, version, client))
    for package, version, done, client in CLIENTS
]
