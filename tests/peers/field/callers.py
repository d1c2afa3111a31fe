"""Small MCP clients that keep a result as it came. An SDK would drop what it does not know."""

import json
import subprocess
import threading
import urllib.request
from abc import ABC, abstractmethod
from collections.abc import Mapping
from itertools import count

from rig import Failure, Json, Rig, Words, expect, stop

REVISION = "2025-11-25"
PATIENCE = 300
LOOPBACK = urllib.request.build_opener(urllib.request.ProxyHandler({}))


class Caller(ABC):
    def __init__(self) -> None:
        self.ids = count(1)
        us = {"name": "field", "version": "1"}
        self.ask("initialize", {"protocolVersion": REVISION, "capabilities": {}, "clientInfo": us})
        self.exchange({"jsonrpc": "2.0", "method": "notifications/initialized"})

    @abstractmethod
    def exchange(self, message: Json) -> Json:
        """Gives the answer, which is empty for a notification."""

    def ask(self, method: str, params: Json) -> Json:
        message = {"jsonrpc": "2.0", "id": next(self.ids), "method": method, "params": params}
        answer = self.exchange(message)
        expect("result" in answer, f"{method} {params.get('name', '')}: {answer}")
        return dict(answer["result"])

    def tools(self) -> list[str]:
        return sorted(tool["name"] for tool in self.ask("tools/list", {})["tools"])

    def call(self, tool: str, arguments: Json) -> Json:
        result = self.ask("tools/call", {"name": tool, "arguments": arguments})
        expect(not result.get("isError"), f"{tool}: {result}")
        return result


def answers(message: Json, request: Json) -> bool:
    return "method" not in message and message.get("id") == request["id"]


class Stdio(Caller):
    def __init__(self, rig: Rig, command: Words, env: Mapping[str, str]) -> None:
        self.process = rig.start(command, env=env, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        watchdog = threading.Timer(PATIENCE, stop, [self.process])
        watchdog.start()
        rig.callback(watchdog.cancel)
        super().__init__()

    def exchange(self, message: Json) -> Json:
        assert self.process.stdin and self.process.stdout
        print(json.dumps(message), file=self.process.stdin, flush=True)
        if "id" not in message:
            return {}
        for line in self.process.stdout:
            if line.startswith("{") and answers(answer := json.loads(line), message):
                return dict(answer)
        raise Failure("called directly, the server ended without an answer")


class Http(Caller):
    def __init__(self, url: str, token: str) -> None:
        self.url = url
        self.headers = {
            "authorization": f"Bearer {token}",
            "content-type": "application/json",
            "accept": "application/json, text/event-stream",
            "mcp-protocol-version": REVISION,
        }
        super().__init__()

    def exchange(self, message: Json) -> Json:
        request = urllib.request.Request(self.url, json.dumps(message).encode(), self.headers)
        with LOOPBACK.open(request, timeout=PATIENCE) as response:
            if session := response.headers["mcp-session-id"]:
                self.headers["mcp-session-id"] = session
            if "id" not in message:
                return {}
            if response.headers.get_content_type() == "application/json":
                return dict(json.load(response))
            for line in response:
                if line.startswith(b"data: {") and answers(answer := json.loads(line[5:]), message):
                    return dict(answer)
        raise Failure("the gateway's stream ended without an answer")
