"""Drives a scope: a function, a method, a view or a script."""

from __future__ import annotations

import contextlib
import inspect
from collections.abc import Callable
from typing import Any

from .. import inputs, instrument, recorder
from ..sinks import code
from ..sources import Scope
from . import (
    aiohttp_app,
    arguments,
    connexion_app,
    django_project,
    django_views,
    fastapi_app,
    flask_app,
    http_server,
    results,
    scripts,
    values,
    wire,
)


def _definition(scope: Scope) -> Any:
    """What the `def` or `class` made. A nested one exists once the function around it has run."""
    key = scope.path, scope.name
    if key not in instrument.decorated and scope.outer and scope.outer.runnable().is_function:
        results.finish(arguments.call(_callable(scope.outer.runnable()), "parameter:outer."))
    if key not in instrument.decorated:
        raise LookupError(f"the definition of {scope.name} never ran")
    if "decorators" in inputs.chosen and inputs.option("decorators", "skipped") and scope.is_function:
        recorder.note(
            f"the decorators of {scope.name} were left out, and its route, since no benign call got past them"
        )
        made = instrument.decorated[key]
        return (
            type(made)(instrument.bare[key])
            if type(made) in (staticmethod, classmethod)
            else instrument.bare[key]
        )
    return instrument.decorated[key]


def _callable(scope: Scope) -> Callable[..., Any]:
    made: Callable[..., Any] = _definition(scope)
    if not scope.outer or scope.outer.is_function or not scope.outer.outer:
        return made
    owner = _definition(scope.outer)
    if scope.short_name in ("__init__", "__post_init__", "__new__"):
        return lambda: arguments.instance(owner, "parameter:")
    receiver = None if type(made) in (staticmethod, classmethod) else arguments.instance(owner)
    if django_project.booted and hasattr(owner, "as_view"):
        vars(receiver).update(request=django_views.request(), kwargs=values.Answers("url:"), args=())
    if not inspect.isfunction(made) and receiver is not None and not hasattr(made, "__func__"):
        made = instrument.bare[scope.path, scope.name]  # A property.
    bound: Callable[..., Any] = made.__get__(receiver, owner)
    return bound


def prepare(scope: Scope) -> None:
    """Finds the scope's route once, for all trials."""
    code.listen()
    for driver in (
        (connexion_app, flask_app, fastapi_app, django_views, aiohttp_app) if scope.is_function else ()
    ):
        driver.route(scope)


def has_a_way_around(scope: Scope) -> bool:
    """Whether calling the bare function would leave something out that may have stopped every benign call."""
    return bool(
        getattr(scope.node, "decorator_list", None) or (scope.is_function and connexion_app.route(scope))
    )


def drive(scope: Scope) -> str:
    """Returns a description of the result."""
    scripts.answer_command_line(scope)
    arguments.by_name.update(
        environ=lambda: wire.any_request("POST", "GET").as_environ(), start_response=lambda: lambda *_: None
    )
    if django_project.booted:
        arguments.by_name.update(request=django_views.request, req=django_views.request)
    try:
        if not scope.is_function:
            return scripts.run(scope.path)
        with contextlib.ExitStack() as request:
            if "decorators" not in inputs.chosen:
                _definition(scope)
                for driver in (connexion_app, flask_app, fastapi_app, django_views, aiohttp_app, http_server):
                    if view := driver.view(scope):
                        return str(view())
            flask_app.enter_request(request)
            return results.describe(arguments.call(_callable(scope)))
    except SystemExit as leaving:
        if leaving.code:
            raise
        return "None"
