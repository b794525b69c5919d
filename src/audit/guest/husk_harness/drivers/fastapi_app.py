"""Sends a FastAPI endpoint a request made from its OpenAPI schema, so that its validation and route apply."""

from __future__ import annotations

import contextlib
import functools
import sys
from collections.abc import Callable
from typing import Any

from .. import instrument, sources
from ..sources import Scope
from . import openapi, results, routes


@functools.cache
def route(scope: Scope) -> Any:
    """An application that has the scope's route and no other, if the scope is an endpoint."""
    endpoint = instrument.bare.get((scope.path, scope.name))
    for made in [*getattr(endpoint, "__globals__", {}).values()] if "fastapi" in sys.modules else ():
        for found in getattr(made, "routes", ()) if type(made).__module__.startswith("fastapi") else ():
            if getattr(found, "methods", None) and routes.leads_to(found.endpoint, scope):
                app = sys.modules["fastapi"].FastAPI()
                app.state = getattr(made, "state", app.state)
                with contextlib.suppress(Exception):
                    app.add_api_route(found.path, found.endpoint, methods=[min(found.methods)])
                    app.openapi()
                    return app
    return None


def view(scope: Scope) -> Callable[[], str] | None:
    """What sends a request through the scope's route, if it has one."""
    if not (app := route(scope)):
        return None

    def send() -> str:
        [(path, operations)] = app.openapi()["paths"].items()
        reads_more = b"Request" in sources.read(scope.path)
        request = openapi.request(app.openapi(), path, min(operations), reads_more)
        return str(results.finish((request.with_any_names() if reads_more else request).to_asgi(app)))

    return send
