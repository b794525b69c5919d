"""A request as it is sent, for the servers that parse their own.

Nobody can say beforehand which names the code will look for. So each part of the request has one made-up
name, and where the code looks for another beside it, the search adds that one.
"""

from __future__ import annotations

import io
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import quote, unquote

from .. import inputs
from . import values


class Unsendable(Exception):
    """No request can hold the value, so the code never had a say."""


def in_url(text: str, special: str = "&#+=") -> str:
    """Only what a URL can't hold is escaped, since the code may never decode it."""
    return re.sub(
        rf"[^!-~]|[{special}]", lambda found: quote(found[0], safe="", errors="surrogateescape"), text
    )


def named(prefix: str) -> dict[str, str]:
    found = {name: values.value(prefix + name) for name in inputs.learnt(prefix)}
    if (name := values.value(prefix + "(key)", optional=prefix == "query:")) is not values.MISSING:
        found[name] = values.value(prefix + "(value)")
    return {name: str(text) for name, text in found.items() if text is not values.MISSING}


def query(given: Mapping[str, Any] | None = None) -> str:
    pairs = named("query:") if given is None else given
    listed = ((name, one) for name, many in pairs.items() for one in (many if type(many) is list else [many]))
    return "&".join(f"{in_url(name)}={in_url(str(one), '&#+')}" for name, one in listed)


def any_path() -> str:
    return "/" + in_url(inputs.ask("url:path", form="/{}").text, "?#").removeprefix("/")


def form(fields: Mapping[str, Any]) -> tuple[str, bytes]:
    return "application/x-www-form-urlencoded", query(fields).encode()


def multipart(fields: Mapping[str, object], uploads: list[str]) -> tuple[str, bytes]:
    parts = [f'name="{name}"\r\n\r\n{text}' for name, text in fields.items()]
    for name in uploads:
        filename = re.sub(r'["\\]', r"\\\g<0>", values.value(f"upload:{name}"))
        parts.append(f'name="{name}"; filename="{filename}"\r\n\r\n{values.value(f"upload:{name}.content")}')
    body = "".join(f"--husk\r\nContent-Disposition: form-data; {part}\r\n" for part in parts) + "--husk--\r\n"
    return "multipart/form-data; boundary=husk", body.encode(errors="surrogateescape")


def any_body() -> tuple[str, bytes]:
    """With its content type."""
    kind = inputs.option("the request's body", "a form", "JSON", "text", "files")
    if kind == "a form":
        return form(named("form:"))
    if kind == "files":
        name = values.value("upload:(key)")
        return multipart({}, inputs.learnt("upload:") or [name])
    return "application/json" if kind == "JSON" else "text/plain", values.request_body(kind)


@dataclass
class Request:
    method: str
    path: str
    query: str = ""
    headers: dict[str, str] = field(default_factory=dict)
    cookies: dict[str, str] = field(default_factory=dict)
    content: tuple[str, bytes] = ("text/plain", b"")

    def with_any_names(self) -> Request:
        self.query = "&".join(filter(None, [self.query, query()]))
        self.headers, self.cookies = (
            {**named("header:"), **self.headers},
            {**named("cookie:"), **self.cookies},
        )
        return self

    def _headers(self) -> list[tuple[str, str]]:
        def quoted(text: str) -> str:
            escaped = re.sub(r'[";\\,\n]', lambda found: f"\\{ord(found[0]):03o}", text)
            return f'"{escaped}"' if escaped != text or " " in text else text

        cookies = "; ".join(f"{name}={quoted(text)}" for name, text in self.cookies.items())
        own = {"host": "localhost", "content-type": self.content[0], "cookie": cookies}
        given = {name.lower(): text for name, text in self.headers.items()}
        headers = {**own, **given, "content-length": str(len(self.content[1]))}
        for name, text in headers.items():
            if not re.fullmatch(r"[\w!#$%&'*+.^`|~-]+", name) or re.search("[\r\n\0]", text):
                raise Unsendable("no header can hold that")
        return [(name, text) for name, text in headers.items() if text]

    def as_bytes(self) -> bytes:
        lines = [f"{self.method} {self.path}{'?' * bool(self.query)}{self.query} HTTP/1.0"]
        lines += (f"{name}: {text}" for name, text in self._headers())
        return "\r\n".join([*lines, "", ""]).encode(errors="surrogateescape") + self.content[1]

    def as_environ(self) -> dict[str, Any]:
        headers = {name.upper().replace("-", "_"): text for name, text in self._headers()}
        return {
            **{
                name if name.startswith("CONTENT_") else f"HTTP_{name}": text
                for name, text in headers.items()
            },
            "REQUEST_METHOD": self.method,
            "SCRIPT_NAME": "",
            "PATH_INFO": unquote(self.path, "latin-1"),
            "QUERY_STRING": self.query,
            "SERVER_NAME": "localhost",
            "SERVER_PORT": "80",
            "SERVER_PROTOCOL": "HTTP/1.0",
            "REMOTE_ADDR": "127.0.0.1",
            "wsgi.url_scheme": "http",
            "wsgi.input": io.BytesIO(self.content[1]),
            "wsgi.errors": io.StringIO(),
        }

    def to_wsgi(self, app: Any) -> str:
        statuses = []
        body = b"".join(app(self.as_environ(), lambda status, *_: statuses.append(status)))
        return f"HTTP {statuses[-1]} {body.decode('latin-1')}"

    async def to_asgi(self, app: Any) -> str:
        request = {
            "type": "http",
            "asgi": {"version": "3.0", "spec_version": "2.4"},
            "http_version": "1.1",
            "scheme": "http",
            "method": self.method,
            "root_path": "",
            "path": unquote(self.path),
            "raw_path": self.path.encode(),
            "query_string": self.query.encode(),
            "headers": [(name.encode(), text.encode()) for name, text in self._headers()],
            "client": ("127.0.0.1", 1),
            "server": ("localhost", 80),
        }
        answer = "HTTP "

        async def receive() -> dict[str, object]:
            return {"type": "http.request", "body": self.content[1]}

        async def take(message: dict[str, Any]) -> None:
            nonlocal answer
            answer += (
                f"{message['status']} " if "status" in message else message.get("body", b"").decode("latin-1")
            )

        await app(request, receive, take)
        return answer


def any_request(*methods: str, path: str = "") -> Request:
    method = inputs.option("method", *methods)
    request = Request(method, path or any_path()).with_any_names()
    if method not in ("GET", "HEAD"):
        request.content = any_body()
    return request


def describe(response: bytes) -> str:
    """Without its headers, which have the date."""
    head, _, body = response.decode("latin-1").partition("\r\n\r\n")
    return f"HTTP {''.join(head.split(' ', 2)[1:2])} {body}"
