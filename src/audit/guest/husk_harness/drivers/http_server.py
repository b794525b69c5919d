"""Sends a request to a handler of the standard library's `http.server`."""

from __future__ import annotations

import io
import sys
from collections.abc import Callable

from .. import instrument, startup
from ..sources import Scope
from . import wire


class _Connection(io.BytesIO):
    """As much of a socket as a handler uses. It holds the response."""

    def __init__(self, request: bytes) -> None:
        self._request = request

    def makefile(self, mode: str, *_: object) -> io.BytesIO:
        return io.BytesIO(self._request) if "r" in mode else self

    def sendall(self, data: bytes) -> None:
        self.write(data)

    def close(self, *_: object) -> None:
        pass

    settimeout = setsockopt = close


def view(scope: Scope) -> Callable[[], str] | None:
    """What sends a request to the scope's class, if that is a handler."""
    http = sys.modules.get("http.server")
    handler = scope.outer and instrument.decorated.get((scope.path, scope.outer.name))
    if not http or not isinstance(handler, type) or not issubclass(handler, http.BaseHTTPRequestHandler):
        return None
    names = [scope.short_name] if scope.short_name.startswith("do_") else dir(handler)
    methods = [name[3:] for name in names if name.startswith("do_")]

    def send() -> str:
        connection = _Connection(wire.any_request(*methods or ["GET"]).as_bytes())
        servers = [made for made in startup.made if hasattr(made, "RequestHandlerClass")]
        server = servers[-1] if servers else http.HTTPServer(("127.0.0.1", 0), handler)
        # The server's own may be a subclass, or have arguments bound to it.
        own = getattr(server.RequestHandlerClass, "func", server.RequestHandlerClass)
        handle = (
            server.RequestHandlerClass if not isinstance(own, type) or issubclass(own, handler) else handler
        )
        handle(connection, ("127.0.0.1", 1), server)
        return wire.describe(connection.getvalue())

    return send
