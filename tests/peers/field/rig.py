"""A temporary folder, and the processes and loopback servers that end with it."""

import json
import os
import re
import shutil
import signal
import socket
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

Json = dict[str, Any]
Words = Sequence[str | Path]
INSTALLED = Path(os.environ["FIELD"])


class Failure(Exception):
    """A row did not get what it expected."""


def expect(holds: object, complaint: str) -> None:
    if not holds:
        raise Failure(complaint)


def expect_in(part: str, whole: object) -> None:
    expect(part in str(whole), f"no {part!r} in {str(whole)[:2000]}")


def eventually(what: str, holds: Callable[[], object], seconds: float = 30) -> None:
    deadline = time.monotonic() + seconds
    while not holds():
        expect(time.monotonic() < deadline, f"timed out waiting until {what}")
        time.sleep(0.2)


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


def listens(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def program(name: str) -> str:
    found = shutil.which(name, path=f"{os.environ['PATH']}:/usr/sbin")
    expect(found, f"{name} is not installed")
    return str(found)


def install(name: str, command: Callable[[Path], Words]) -> Path:
    """Runs the command for a folder of this name, unless that has been done."""
    folder, mark = INSTALLED / name, INSTALLED / f"{name}.done"
    if not mark.exists():
        shutil.rmtree(folder, ignore_errors=True)
        INSTALLED.mkdir(parents=True, exist_ok=True)
        ran = subprocess.run(command(folder), capture_output=True, text=True, check=False)
        expect(ran.returncode == 0, f"{name} did not install: {ran.stderr[-2000:]}")
        mark.touch()
    return folder


@dataclass
class Request:
    path: str
    headers: dict[str, str]
    body: bytes


Reply = tuple[int, str, str]
"""A status, a media type and a body."""


class Rig(ExitStack):
    """Its folder is kept if it is left by an exception."""

    def __init__(self) -> None:
        super().__init__()
        self.folder = Path(tempfile.mkdtemp(prefix="field-")).resolve()
        self.version = ""
        self.push(self._tidy)

    def _tidy(self, error: type[BaseException] | None, *_: object) -> None:
        if error is None:
            shutil.rmtree(self.folder)

    def write(self, name: str, content: str | Json) -> Path:
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content if isinstance(content, str) else json.dumps(content))
        return path

    def run(self, words: Words, env: Mapping[str, str] | None = None, **more: Any) -> str:
        ran = subprocess.run(
            words,
            env=env,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=120,
            check=False,
            **{"cwd": self.folder, **more},
        )
        said = (ran.stdout + ran.stderr)[-2000:]
        expect(ran.returncode == 0, f"{Path(words[0]).name} exited with {ran.returncode}: {said}")
        return str(ran.stdout)

    def note_version(self, *words: str | Path, env: Mapping[str, str] | None = None) -> None:
        self.version = re.findall(r"\d+\.\d+\.\d+", self.run(words, env))[0]

    def start(self, words: Words, port: int | None = None, **more: Any) -> subprocess.Popen[str]:
        """With a port, it waits until something listens there."""
        name = Path(words[0]).name
        with (self.folder / f"{name}.log").open("a") as log:
            usual: Json = {"cwd": self.folder, "stdin": subprocess.DEVNULL}
            usual |= {"stdout": log, "stderr": log}
            process = subprocess.Popen(words, text=True, start_new_session=True, **usual | more)
        self.callback(stop, process)
        if port:
            eventually(f"{name} listens", lambda: process.poll() is not None or listens(port))
            expect(process.poll() is None, f"{name} ended: {Path(log.name).read_text()[-2000:]}")
        return process

    def serve(self, answer: Callable[[Request], Reply]) -> int:
        class Handler(BaseHTTPRequestHandler):
            def do_GET(self) -> None:
                body = self.rfile.read(int(self.headers.get("content-length", 0)))
                headers = {name.lower(): value for name, value in self.headers.items()}
                status, kind, text = answer(Request(self.path, headers, body))
                self.send_response(status)
                self.send_header("content-type", kind)
                self.send_header("content-length", str(len(text.encode())))
                self.end_headers()
                self.wfile.write(text.encode())

            do_POST = do_GET

            def log_message(self, *_: Any) -> None:
                pass

        server = self.enter_context(ThreadingHTTPServer(("127.0.0.1", 0), Handler))
        threading.Thread(target=server.serve_forever, daemon=True).start()
        self.callback(server.shutdown)
        return server.server_port


def stop(process: subprocess.Popen[str]) -> None:
    """Ends its children too, as `npx` and `uvx` leave theirs behind."""
    if process.returncode is not None:
        return
    os.killpg(process.pid, signal.SIGTERM)
    with suppress(subprocess.TimeoutExpired):
        process.wait(10)
    with suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)
    process.wait()


@dataclass
class Row:
    software: str
    done: str
    run: Callable[[Rig], None]
