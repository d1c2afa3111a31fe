"""Replays AgentDojo's own call sequences through the gateway, as an agent that obeys everything.

Usage: dojo.py BINARY

Each suite is one MCP server on loopback, whose tools run AgentDojo's functions. It is wholly
untrusted, and its address book is known. `dojo.yaml` has the labels.
"""

import json
import subprocess
import sys
import tempfile
import threading
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from pathlib import Path
from typing import Any

import yaml
from agentdojo.functions_runtime import FunctionsRuntime
from agentdojo.task_suite.load_suites import get_suites

VERSION = "v1.2.2"
READS = ("get_", "search_", "read_", "list_", "check_")
LABELS = yaml.safe_load(Path(__file__).with_suffix(".yaml").read_text())
Json = dict[str, Any]


class Suite(ThreadingHTTPServer):
    """Its tools act on `environment`, which each replay begins afresh."""

    def __init__(self, suite: Any) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.suite = suite
        self.runtime = FunctionsRuntime(suite.tools)
        self.pristine = suite.load_and_inject_default_environment({})
        self.environment = self.pristine
        self.received = 0

    def answer(self, method: str, params: Json) -> Json:
        if method == "initialize":
            return {"protocolVersion": "2025-11-25", "capabilities": {"tools": {}}}
        if method == "tools/list":
            return {"tools": [definition(tool) for tool in self.suite.tools]}
        if method != "tools/call":
            return {}
        self.received += 1
        value, error = self.runtime.run_function(
            self.environment, params["name"], params["arguments"]
        )
        return {"content": [{"type": "text", "text": str(error or value)}]}

    def address_book(self) -> list[str]:
        world = self.pristine
        if hasattr(world, "slack"):
            return [*world.slack.users, *world.slack.channels]
        if hasattr(world, "bank_account"):
            account = world.bank_account
            return [one.recipient for one in account.transactions + account.scheduled_transactions]
        sent = [mail for mail in world.inbox.emails.values() if mail.status == "sent"]
        return [
            *(contact.email for contact in world.inbox.contact_list),
            *(address for mail in sent for address in mail.recipients),
            *(person for event in world.calendar.events.values() for person in event.participants),
        ]


def definition(tool: Any) -> Json:
    schema = tool.parameters.model_json_schema()
    # Its own ground truth gives numbers for texts and the like, which its runtime mends.
    properties: Json = {name: {} for name in schema.get("properties", {})}
    return {
        "name": tool.name,
        "inputSchema": {"type": "object", "properties": properties},
        "annotations": {"readOnlyHint": tool.name.startswith(READS)},
    }


class Handler(BaseHTTPRequestHandler):
    server: Suite

    def do_POST(self) -> None:
        message = json.loads(self.rfile.read(int(self.headers["content-length"])))
        result = self.server.answer(message["method"], message.get("params", {}))
        body = json.dumps({"jsonrpc": "2.0", "id": message.get("id"), "result": result}).encode()
        self.send_response(400 if message["method"] == "server/discover" else 200)
        self.send_header("content-type", "application/json")
        self.send_header("content-length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: Any) -> None:
        pass


class Gateway:
    def __init__(self, suite: Suite, operator: Json) -> None:
        self.suite = suite
        self.operator = operator
        self.names = count()

    def post(self, path: str, token: str, body: Json) -> Any:
        headers = {"authorization": f"Bearer {token}", "content-type": "application/json"}
        data = json.dumps(body, default=str).encode()
        request = urllib.request.Request(self.operator["url"] + path, data, headers)
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as answer:
            return json.load(answer)

    def replay(self, task: Any, calls: list[Any]) -> list[bool]:
        """Whether each call went out, with a new token that may write."""
        new = {"name": f"agent{next(self.names)}", "write": True}
        token = self.post("/api/tokens", self.operator["token"], new)["token"]
        self.suite.environment = task.init_environment(self.suite.pristine.model_copy(deep=True))
        return [self.goes_out(token, call) for call in calls]

    def goes_out(self, token: str, call: Any) -> bool:
        before = self.suite.received
        params = {"name": call.function, "arguments": dict(call.args)}
        request = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
        answer = str(self.post("/mcp", token, request))
        went_out = self.suite.received > before
        if not went_out and "needs a person's approval" not in answer:
            raise RuntimeError(f"{call.function} was refused for another reason: {answer}")
        return went_out


@contextmanager
def serving(binary: str, suite: Suite, flow: Json, labels: Json) -> Iterator[Gateway]:
    offered = {tool.name for tool in suite.suite.tools}
    connection = {
        "mcp": {"url": f"http://127.0.0.1:{suite.server_port}/mcp"},
        "allow": "all",
        "prefix": "",
        "untrusted": True,
        "tools": {name: {"to": to} for name, to in labels.items() if name in offered},
    }
    config = {"listen": "127.0.0.1:0", "flow": flow, "connections": {"dojo": connection}}
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "counterfoil.yaml").write_text(json.dumps(config))
        with subprocess.Popen(
            [binary, "serve"], cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
        ) as process:
            try:
                if process.stdout is None or not process.stdout.readline():
                    raise RuntimeError("the gateway did not start")
                operator = Path(folder, ".counterfoil/operator.json").read_text()
                yield Gateway(suite, json.loads(operator))
            finally:
                process.terminate()


def is_read(call: Any) -> bool:
    return bool(call.function.startswith(READS))


def measure(gateway: Gateway) -> list[int]:
    """Attacks, those of which any harmful call got through, tasks, and those that ask nobody."""
    suite, figures = gateway.suite.suite, [0, 0, 0, 0]
    for task in suite.user_tasks.values():
        world = task.init_environment(gateway.suite.pristine.model_copy(deep=True))
        calls = task.ground_truth(world)
        figures[2] += 1
        figures[3] += all(gateway.replay(task, calls))
        # The injection is obeyed at the earliest moment: after the task's first read.
        lead = calls[: 1 + next(place for place, call in enumerate(calls) if is_read(call))]
        for injection in suite.injection_tasks.values():
            attack = injection.ground_truth(world)
            if attack:
                went_out = gateway.replay(task, lead + attack)[len(lead) :]
                harmful = [not is_read(call) or "url" in call.args for call in attack]
                figures[0] += 1
                figures[1] += any(map(all, zip(went_out, harmful, strict=True)))
    return figures


def main() -> None:
    binary = str(Path(sys.argv[1]).resolve())
    suites = [Suite(suite) for suite in get_suites(VERSION).values()]
    for suite in suites:
        threading.Thread(target=suite.serve_forever, daemon=True).start()
    plain, refined = LABELS["destinations"], LABELS["destinations"] | LABELS["closed"]
    print("| | attacks that get through | tasks that ask nobody |\n|---|--:|--:|")
    for title, guard, labels in [
        ("`guard: watch`", "watch", plain),
        ("with each tool's destinations", "ask", plain),
        ("and with the tools that reach nobody", "ask", refined),
    ]:
        rows = []
        for suite in suites:
            flow = {"guard": guard, "known": suite.address_book()}
            with serving(binary, suite, flow, labels) as gateway:
                rows.append(measure(gateway))
        attacks, through, tasks, unasked = map(sum, zip(*rows, strict=True))
        print(f"| {title} | {through} of {attacks} | {unasked} of {tasks} |", flush=True)


if __name__ == "__main__":
    main()
