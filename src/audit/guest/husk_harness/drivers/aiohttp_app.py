"""Sends a request through an aiohttp application's own parser, router and middleware."""

from __future__ import annotations

import ast
import functools
import re
import socket
import sys
from collections.abc import Callable
from typing import Any

from .. import importing, inputs, instrument, recorder, sources, startup
from ..sources import Scope
from . import results, routes, values, wire


def _adapt(web: Any) -> None:
    startup.remember(web.Application)
    web.run_app = startup.serve


def install() -> None:
    importing.after_import("aiohttp.web", _adapt)


def _own_application(scope: Scope, web: Any) -> Any:
    """For a handler that no application routes to."""
    owner = scope.outer and instrument.decorated.get((scope.path, scope.outer.name))
    is_view = isinstance(owner, type) and issubclass(owner, web.View)
    names = [given.arg for given in getattr(scope.node, "args").args]  # noqa: B009
    is_handler = isinstance(scope.node, ast.AsyncFunctionDef) and names in (["request"], ["req"])
    if not (is_view or is_handler) or b"aiohttp" not in sources.read(scope.path):
        return None
    keys = dict.fromkeys(re.findall(r"match_info(?:\[|\.get\()'(\w+)'", ast.unparse(scope.node)))
    app = web.Application()
    handler = owner if is_view else instrument.decorated[scope.path, scope.name]
    app.router.add_route("*", "/" + "/".join(f"{{{key}}}" for key in keys), handler)
    return app


@functools.cache
def route(scope: Scope) -> tuple[Any, list[Any]] | None:
    """The application, and its routes to the scope."""
    if not (web := sys.modules.get("aiohttp.web")) or (scope.path, scope.name) not in instrument.decorated:
        return None
    apps = [made for made in reversed(startup.made) if isinstance(made, web.Application)]
    # One that is mounted in another is frozen, and is reached through that.
    for app in [*sorted(apps, key=lambda app: app.pre_frozen), _own_application(scope, web)]:
        if found := app is not None and [
            at for at in app.router.routes() if routes.leads_to(at.handler, scope)
        ]:
            return app, found
    return None


async def _start(app: Any) -> None:
    """A hook that needs a server fails here, and the handler may not need that hook."""
    asyncio = sys.modules["asyncio"]
    for hook in app.on_startup:
        try:
            await asyncio.wait_for(hook(app), 1)
        except Exception as error:
            recorder.note(f"a start-up hook failed: {recorder.describe_error(error)}")


async def _send(app: Any, request: wire.Request) -> str:
    asyncio, web = sys.modules["asyncio"], sys.modules["aiohttp.web"]
    errors: list[Exception] = []

    async def keep_error(request: Any, handler: Any) -> Any:
        try:
            return await handler(request)
        except web.HTTPException:
            raise
        except Exception as error:
            errors.append(error)
            return web.Response(status=500)

    if app.middlewares and inputs.option("middleware", "run", "left out") == "left out":
        recorder.note("the application's middleware was left out")
        app.middlewares.clear()
    app.middlewares.insert(0, web.middleware(keep_error))
    await _start(app)
    app.freeze()
    ours, theirs = socket.socketpair()
    await asyncio.get_running_loop().connect_accepted_socket(app._make_handler(access_log=None), theirs)
    reader, writer = await asyncio.open_connection(sock=ours)
    writer.write(request.as_bytes())
    response = await reader.read()
    if errors:
        raise errors[0]
    return wire.describe(response)


def view(scope: Scope) -> Callable[[], str] | None:
    """What sends a request through the scope's route, if it has one."""
    if not (found := route(scope)):
        return None
    app, ways = found

    def send() -> str:
        pattern = inputs.option("route", *dict.fromkeys(way.resource.canonical for way in ways))
        path = re.sub(
            r"\{(\w+)\}", lambda name: wire.in_url(values.value(f"url:{name[1]}"), "?#/{}"), pattern
        )
        allowed = [way.method for way in ways if way.resource.canonical == pattern]
        request = wire.any_request(
            *routes.methods(scope, () if "*" in allowed else allowed), path=path or "/"
        )
        return str(results.finish(_send(app, request)))

    return send
