"""Gitea as a REST API, as a connection's OAuth provider, and as the provider of sign-in."""

import base64
import json
import os
import re
import secrets
import time
import urllib.request
from typing import Any

from browser import Browser
from callers import LOOPBACK, Caller
from gateway import Gateway
from rig import Json, Rig, Row, expect, expect_in, free_port, install

VERSION = "1.25.5"
EMAIL = "ann@example.com"
TOKEN_SECONDS = 5
SETTINGS = """
I_AM_BEING_UNSAFE_RUNNING_AS_ROOT = true
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {port}
ROOT_URL = http://127.0.0.1:{port}/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
[security]
INSTALL_LOCK = true
[oauth2]
ACCESS_TOKEN_EXPIRATION_TIME = {seconds}
INVALIDATE_REFRESH_TOKENS = true
[cron.update_checker]
ENABLED = false
[actions]
ENABLED = false
"""


class Gitea:
    """It has one user, `ann`."""

    def __init__(self, rig: Rig, token_seconds: int = 3600) -> None:
        create = ["micromamba", "create", "--yes", "--channel", "conda-forge", f"gitea={VERSION}"]
        gitea = install(f"gitea-{VERSION}", lambda to: [*create, "--prefix", to]) / "bin/gitea"
        port, folder = free_port(), str(rig.folder / "gitea")
        self.url, self.password = f"http://127.0.0.1:{port}", secrets.token_hex(12)
        rig.write("gitea/custom/conf/app.ini", SETTINGS.format(port=port, seconds=token_seconds))
        env = {"PATH": os.environ["PATH"], "HOME": folder, "GITEA_WORK_DIR": folder}
        rig.note_version(gitea, "--version", env=env)
        rig.run([gitea, "migrate"], env)
        user = ["--username=ann", f"--email={EMAIL}", f"--password={self.password}"]
        options = ["--must-change-password=false", "--access-token"]
        said = rig.run([gitea, "admin", "user", "create", *user, *options], env)
        self.token = re.findall("[0-9a-f]{40}", said)[0]
        rig.start([gitea, "web"], port, env=env)

    def ask(self, path: str, body: Json | None = None) -> Any:
        headers = {"authorization": f"Bearer {self.token}", "content-type": "application/json"}
        sent = json.dumps(body).encode() if body else None
        request = urllib.request.Request(f"{self.url}/api/v1/{path}", sent, headers)
        with LOOPBACK.open(request, timeout=30) as response:
            return json.load(response)

    def connection(self, auth: Json) -> Json:
        document, api = f"{self.url}/swagger.v1.json", f"{self.url}/api/v1"
        return {"openapi": document, "base_url": api, "auth": auth, "allow": "all"}

    def register(self, redirect: str) -> Json:
        application = {"name": "gateway", "redirect_uris": [redirect], "confidential_client": True}
        made = self.ask("user/applications/oauth2", application)
        return {key: made[key] for key in ("client_id", "client_secret")}

    def consent(self, browser: Browser) -> None:
        browser.submit("/user/login", user_name="ann", password=self.password)
        browser.submit("/login/oauth/grant", granted="true")


def data(agent: Caller, operation: str, **arguments: Any) -> Any:
    return json.loads(agent.call(f"forge_{operation}", arguments)["content"][0]["text"])["data"]


def rest(rig: Rig) -> None:
    gitea = Gitea(rig)
    gateway = Gateway(rig, {"connections": {"forge": gitea.connection({"bearer": gitea.token})}})
    gateway.expect_ready()
    agent, shop = gateway.agent(), {"owner": "ann", "repo": "shop"}
    with LOOPBACK.open(f"{gitea.url}/swagger.v1.json", timeout=30) as response:
        operations = sum(map(len, json.load(response)["paths"].values()))
    tools = sum(tool.startswith("forge_") for tool in agent.tools())
    expect(tools == operations, f"{tools} tools of {operations}: {gateway.run('signals')}")

    note = {**shop, "filepath": "docs/a note.txt"}
    file = {"base64": base64.b64encode(bytes(range(256))).decode(), "filename": "bytes.zip"}
    data(agent, "createCurrentUserRepo", name="shop", auto_init=True)
    data(agent, "repoCreateFile", **note, content=base64.b64encode(b"4711 crates").decode())
    expect_in("4711 crates", data(agent, "repoGetRawFile", **note))
    data(agent, "issueCreateIssue", **shop, title="Malmö")
    data(agent, "issueCreateIssueAttachment", **shop, index=1, attachment=file)
    ours = data(agent, "issueGetIssue", **shop, index=1)
    expect(ours == gitea.ask("repos/ann/shop/issues/1"), f"asked directly, it is not {ours}")
    with LOOPBACK.open(ours["assets"][0]["browser_download_url"], timeout=30) as response:
        expect(response.read() == bytes(range(256)), "the attachment has other bytes")
    gateway.run("receipts", "verify")


def oauth(rig: Rig) -> None:
    gitea, port = Gitea(rig, TOKEN_SECONDS), free_port()
    client = gitea.register(f"http://127.0.0.1:{port}/connect/oauth/callback")
    client["authorization_url"] = f"{gitea.url}/login/oauth/authorize"
    client["token_url"] = f"{gitea.url}/login/oauth/access_token"
    connections = {"forge": gitea.connection({"oauth": client})}
    gateway, browser = Gateway(rig, {"connections": connections}, port=port), Browser()
    browser.open(gateway.run("connect", "forge", "--no-wait", "--no-open").strip())
    if browser.url.startswith(gateway.url):
        browser.submit("")
    gitea.consent(browser)
    gateway.expect_ready()
    agent = gateway.agent()
    # Gitea takes a refresh token once, so the second renewal shows that the new one was kept.
    for pause in (0, TOKEN_SECONDS + 1, TOKEN_SECONDS + 1):
        time.sleep(pause)
        expect(data(agent, "userGetCurrent")["login"] == "ann", "the account is not Ann's")
    gateway.expect_receipts(["forge_userGetCurrent"] * 3)


def sign_in(rig: Rig) -> None:
    gitea, port = Gitea(rig), free_port()
    gitea.ask("orgs", {"username": "sales"})
    oidc = gitea.register(f"http://127.0.0.1:{port}/auth/oidc/callback")
    oidc |= {"issuer": gitea.url, "scopes": ["groups"], "groups": {"sales": ["seller"]}}
    config = {"roles": {"seller": ["mcp/tools/connection/forge:call"]}, "sign_in": {"oidc": oidc}}
    gateway, browser = Gateway(rig, config, port=port), Browser()
    browser.open(f"{gateway.url}/auth/sign-in")
    browser.submit("oidc")
    gitea.consent(browser)
    expect_in(gateway.url, browser.url)
    expect_in(EMAIL, browser.page)
    roles = {one["email"]: one["roles"] for one in gateway.json("workspace", "members")["members"]}
    expect(roles.get(EMAIL) == ["seller"], f"the roles are {roles}")


ROWS = [
    Row("Gitea, REST", "make each operation a tool; add a repository, file and upload", rest),
    Row("Gitea, OAuth", "connect an account, and call across two renewals of its token", oauth),
    Row("Gitea, OpenID", "sign in, and get a role from a group", sign_in),
]
