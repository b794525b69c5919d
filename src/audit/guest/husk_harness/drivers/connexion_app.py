"""Sends a connexion handler a request made from its operation, so that the specification's checks apply."""

from __future__ import annotations

import contextlib
import functools
import os
from collections.abc import Callable, Iterator
from typing import Any

from .. import importing, recorder, startup
from ..sources import Scope
from . import openapi, results

_specifications: list[Any] = []


def _operations(document: Any) -> Iterator[tuple[str, str, Any]]:
    for path, methods in document.get("paths", {}).items():
        yield from ((path, method, found) for method, found in methods.items() if isinstance(found, dict))


def _adapt_specification(module: Any) -> None:
    initialise = module.Specification.__init__

    def without_security(self: Any, document: Any, *given: Any, **options: Any) -> None:
        """The caller is taken to be logged in, as for the other frameworks."""
        for holder in (document, *(operation for _, _, operation in _operations(document))):
            holder.pop("security", None)
        initialise(self, document, *given, **options)
        _specifications.append(self)

    module.Specification.__init__ = without_security


def _adapt_application(module: Any) -> None:
    startup.remember(module.AbstractApp)
    module.AbstractApp.run = startup.serve


def install() -> None:
    importing.after_import("connexion.spec", _adapt_specification)
    importing.after_import("connexion.apps.abstract", _adapt_application)


@functools.cache
def route(scope: Scope) -> tuple[Any, Any, str, str] | None:
    """The application, the specification, the path and the method."""
    apps = [made for made in startup.made if hasattr(made, "add_api")]
    own = os.path.splitext(scope.path)[0].removesuffix("/__init__").replace("/", ".") + "." + scope.name
    for specification in _specifications if apps else ():
        for path, method, operation in _operations(specification):
            holder = (text for key, text in operation.items() if key.endswith("-router-controller"))
            name = ".".join([*holder, operation.get("operationId", "?")]).replace(":", ".")
            if f".{own}".endswith(f".{name}"):
                # Version 3 would resolve every operation again at each trial's first request.
                with contextlib.suppress(Exception):
                    layers = apps[-1].middleware
                    layers.app, layers.middleware_stack = layers._build_middleware_stack()
                return apps[-1], specification, path, method
    return None


def view(scope: Scope) -> Callable[[], str] | None:
    """What sends a request to the scope's operation, if it has one."""
    if not (found := route(scope)):
        return None
    app, specification, path, method = found

    def send() -> str:
        recorder.note("the specification's security schemes were left out")
        request = openapi.request(specification, path, method).with_any_names()
        request.path = specification.base_path + request.path
        return (
            str(results.finish(request.to_asgi(app)))
            if hasattr(app, "middleware")
            else request.to_wsgi(app.app)
        )

    return send
