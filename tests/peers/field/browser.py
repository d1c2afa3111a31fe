"""Follows links and sends forms, with cookies and without scripts."""

import urllib.parse
import urllib.request
from html.parser import HTMLParser
from urllib.error import HTTPError

from rig import Failure, expect


class Forms(HTMLParser):
    """The hidden fields of each form, by its action."""

    def __init__(self, page: str) -> None:
        super().__init__()
        self.found: dict[str, dict[str, str]] = {}
        self.fields: dict[str, str] = {}
        self.feed(page)

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        given = {name: value or "" for name, value in attrs}
        if tag == "form":
            self.fields = self.found[given.get("action", "")] = {}
        elif tag == "input" and given.get("type") == "hidden" and "name" in given:
            self.fields[given["name"]] = given.get("value", "")


class Browser:
    def __init__(self) -> None:
        handlers = [urllib.request.ProxyHandler({}), urllib.request.HTTPCookieProcessor()]
        self.opener = urllib.request.build_opener(*handlers)
        self.url = self.page = ""

    def open(self, target: str | urllib.request.Request) -> None:
        try:
            with self.opener.open(target, timeout=30) as response:
                self.url, self.page = response.url, response.read().decode()
        except HTTPError as error:
            raise Failure(f"{error.code} at {error.url}: {error.read()[-2000:]!r}") from error

    def submit(self, ending: str, **filled: str) -> None:
        """Sends the form whose action has this ending."""
        forms = Forms(self.page).found
        actions = [action for action in forms if action.endswith(ending)]
        expect(actions, f"{self.url} has no form for {ending!r}, only {list(forms)}")
        body = urllib.parse.urlencode(forms[actions[0]] | filled).encode()
        request = urllib.request.Request(urllib.parse.urljoin(self.url, actions[0]), body)
        request.add_unredirected_header("origin", urllib.parse.urljoin(self.url, "/").rstrip("/"))
        self.open(request)
