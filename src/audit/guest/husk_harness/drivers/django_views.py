"""Sends a Django view a request that answers any key, from a user who is logged in."""

from __future__ import annotations

import contextlib
import functools
import re
import sys
from collections.abc import Callable, Iterator
from importlib import import_module
from typing import Any
from urllib.parse import unquote

from .. import inputs, recorder
from ..sources import Scope
from . import django_project, environs, results, routes, values, wire


class _Messages(list[object]):
    def add(self, *_: object, **__: object) -> None:
        pass


@functools.cache
def request(*methods: str, path: str = "") -> Any:
    made = import_module("django.test").RequestFactory().post("/")
    upload = import_module("django.core.files.uploadedfile").InMemoryUploadedFile

    def get_path() -> str:
        return path or (unquote(wire.any_path()) if recorder.asked_by_repo() else "/")

    environ = environs.Environ(made.META, get_path)
    vars(made).update(
        GET=values.Answers("query:"),
        _post=values.Answers("form:"),
        _files=values.Uploads(lambda name, content, _: upload(content, None, name, "image/png", 6, None)),
        COOKIES=values.Answers("cookie:", real={}),
        META=environ,
        environ=environ,
        _stream=values.Content(values.request_body),
        headers=values.Answers("header:", real={}),
        session=values.Answers("session:", real={}),
        user=django_project.user,
        _messages=_Messages(),
        _dont_enforce_csrf_checks=True,
        _force_auth_user=django_project.user,
    )
    # These become choices only if the code looks at them.
    lazy = {
        "body": property(lambda _: values.request_body()),
        **dict.fromkeys(("path", "path_info"), property(lambda _: get_path())),
        "content_type": property(lambda _: environ.get("CONTENT_TYPE", "")),
        "method": property(lambda _: inputs.option("method", *(methods or ("POST", "GET")))),
    }
    made.__class__ = type("Request", (type(made),), lazy)
    if rest_framework := sys.modules.get("rest_framework.request"):
        rest_framework.Request.data = property(lambda _: values.json_body())
        # Or the answer to its own `?format=` would be a format that doesn't exist.
        import_module("rest_framework.settings").api_settings.URL_FORMAT_OVERRIDE = None
    return made


def _groups(pattern: str) -> Iterator[tuple[str, str]]:
    """A regular expression's outermost capturing groups: the name, if any, and the content."""
    depth = start = 0
    for token in re.finditer(r"\\.|\[\^?\]?(?:\\.|[^\]])*\]|[()]", pattern):
        depth += {"(": 1, ")": -1}.get(token[0], 0)
        if token[0] == "(" and depth == 1:
            start = token.end()
        elif token[0] == ")" and depth == 0:
            content = pattern[start : token.start()]
            if named := re.match(r"\?P<(\w+)>(.*)", content, re.S):
                yield named[1], named[2]
            elif content.startswith("?"):
                yield from _groups(content)
            else:
                yield "", content


def _find(resolver: Any, scope: Scope) -> list[Any]:
    """The patterns that lead to the scope, outermost first."""
    for entry in resolver.url_patterns:
        if hasattr(entry, "url_patterns"):
            if inner := _find(entry, scope):
                return [entry, *inner]
        elif routes.leads_to(entry.callback, scope):
            return [entry]
    return []


@functools.cache
def route(scope: Scope) -> list[Any]:
    with contextlib.suppress(Exception):
        return _find(import_module("django.urls").get_resolver(), scope) if django_project.booted else []
    return []


def view(scope: Scope) -> Callable[[], str] | None:
    """What sends a request through the scope's URL pattern, if it has one."""
    if not (patterns := route(scope)):
        return None

    def send() -> str:
        positional: list[str] = []
        texts: list[str] = []
        named = dict(patterns[-1].default_args)
        for entry in patterns:
            for name, content in _groups(entry.pattern.regex.pattern):
                text = routes.url_value(name or str(len(positional) + 1), content)
                texts.append(text)
                converter = entry.pattern.converters.get(name)
                if name:
                    named[name] = converter.to_python(text) if converter else text
                else:
                    positional.append(text)
        spelt, given = "".join(str(entry.pattern).strip("^$") for entry in patterns), iter(texts)
        path = "/" + re.sub(r"\((?:[^()]|\([^()]*\))*\)|<[^>]*>", lambda _: next(given, ""), spelt)
        callback = patterns[-1].callback
        methods = routes.methods(scope, routes.taken_by(callback, scope))
        return results.describe(callback(request(*methods, path=path), *positional, **named))

    return send
