"""What the frameworks' routers have in common."""

from __future__ import annotations

import ast
import contextlib
import inspect
import re
from collections.abc import Collection
from typing import Any

from .. import inputs, instrument, patterns
from ..sources import Scope
from . import values

_METHODS = ("POST", "GET", "PUT", "DELETE", "PATCH")
_ACTIONS = ("list", "create", "retrieve", "update", "partial_update", "destroy")


class NoSuchUrl(Exception):
    """The router wouldn't pass this value to the view."""


def url_value(name: str, pattern: str) -> str:
    text = str(values.value(slot := f"url:{name}"))
    if not re.fullmatch(pattern, text):
        if not inputs.probe:
            inputs.suggest(slot, patterns.example(pattern, inputs.unused_word()), pattern)
        raise NoSuchUrl(f"the route's {name} doesn't match {pattern}")
    return text


def leads_to(view: Any, scope: Scope, depth: int = 0) -> bool:
    """Whether a routed callable is the scope's function, its class's view, or a wrapper of either."""
    view = getattr(view, "__func__", view)
    if view is instrument.bare.get((scope.path, scope.name)):
        return True
    owner = scope.outer and instrument.decorated.get((scope.path, scope.outer.name))
    routed_class = getattr(view, "view_class", None) or getattr(view, "cls", view)
    if isinstance(owner, type) and isinstance(routed_class, type) and issubclass(routed_class, owner):
        # A view set has a route for each group of actions.
        actions = getattr(view, "actions", None)
        is_action = scope.short_name in _ACTIONS or hasattr(getattr(owner, scope.short_name, None), "mapping")
        return not actions or not is_action or scope.short_name in actions.values()
    inner = [
        getattr(view, "__wrapped__", None),
        *(getattr(routed_class, name.lower(), None) for name in _METHODS),
    ]
    for cell in getattr(view, "__closure__", None) or ():
        with contextlib.suppress(ValueError):
            inner.append(cell.cell_contents)
    is_wrapper = depth < 4 and view is not None
    return is_wrapper and any(leads_to(part, scope, depth + 1) for part in inner if inspect.isfunction(part))


def taken_by(view: Any, scope: Scope) -> list[str]:
    """The methods that a Django view's class handles, or none if it has no class."""
    if actions := getattr(view, "actions", None):
        own = [method for method, action in actions.items() if action == scope.short_name]
        return [method.upper() for method in own or actions]
    routed_class = getattr(view, "view_class", None)
    return [name for name in _METHODS if hasattr(routed_class, name.lower())]


def methods(scope: Scope, allowed: Collection[str] = ()) -> list[str]:
    """The likeliest first."""
    if scope.outer and scope.outer.outer and scope.short_name.upper() in _METHODS:
        return [scope.short_name.upper()]
    mentioned = [str(node.value) for node in ast.walk(scope.node) if isinstance(node, ast.Constant)]
    return [name for name in _METHODS if name in (allowed or ["POST", "GET", *mentioned])] or ["GET"]
