"""Makes the arguments of a call from its signature."""

from __future__ import annotations

import contextlib
import datetime
import inspect
import re
import sys
from collections.abc import Callable, Mapping
from typing import Any

from .. import inputs, plan, recorder, sources
from ..sinks import servers, sqlite
from . import django_rows, values

_SHAPES = (
    (r"(Optional\[)?(int|float)\b", "number"),
    (r"(Optional\[)?(list|tuple|set|Sequence|Iterable)\b", "list"),
    (r"(Optional\[)?(dict|Mapping)\b", "mapping"),
    (r"(Optional\[)?bytes\b", "bytes"),
    (r"(Optional\[)?(pathlib\.)?(Posix)?Path\b", "path"),
    (r"(Optional\[)?str\b", "text"),
)
_CHECKED = (
    ("int|float|Decimal", 1),
    ("UUID", "00000000-0000-4000-8000-000000000001"),
    ("date|datetime", datetime.datetime(2024, 1, 2, tzinfo=datetime.timezone.utc)),
)
_DATABASE = re.compile(r"(^|_)(db|conn|con|cnx|connection|database|cur|cursor|session|engine|pool)$")

#: Makers of a framework's own objects, by the parameter's name.
by_name: dict[str, Callable[[], object]] = {}


def _is_imported(module: str) -> bool:
    """Anywhere in the repo but its tests."""
    line = re.compile(rf"^\s*(import|from) .*\b{module}\b".encode(), re.M)
    paths = sources.mentioning(module, plan.PATH)
    return any(line.search(sources.read(path)) for path in paths if "test" not in path)


def _database(name: str, annotation: str) -> Any:
    """A connection of the kind that the flagged file seems to use."""
    source = sources.read(plan.PATH).decode(errors="replace")
    wants_cursor = bool(re.search(r"cur(sor)?$", name + annotation, re.I))
    if "sqlalchemy" in source and not wants_cursor:
        engine = __import__("sqlalchemy").create_engine("sqlite://")
        if re.search("session|^db", name + annotation, re.I):
            return __import__("sqlalchemy.orm").orm.Session(engine)
        return engine if "engine" in name else engine.connect()
    driver = next((driver for driver in servers.DRIVERS if driver in source), None)
    if not driver and "sqlite" not in source and not _is_imported("sqlite3"):
        driver = next(filter(_is_imported, servers.DRIVERS), None)
    if re.search(rf"await \S*\b{name}\.fetch(row|val)?\(", source):
        driver = "asyncpg"
    elif not driver and "sqlite" not in source and re.search(r"%s[^\"'\n]*[\"']\s*,\s*[(\[]", source):
        driver = "psycopg2"
    connection = servers.connect(driver) if driver else sqlite.connect()
    return connection.cursor() if wants_cursor else connection


def _annotation(parameter: inspect.Parameter) -> str:
    given = parameter.annotation
    if given is parameter.empty:
        return ""
    return given.__name__ if type(given) is type else str(given).replace("typing.", "")


def _repo_class(parameter: inspect.Parameter, owner: Any) -> type | None:
    named = parameter.annotation
    if isinstance(named, str):
        named = getattr(sys.modules.get(getattr(owner, "__module__", "")), named, None)
    module = sys.modules.get(named.__module__) if isinstance(named, type) else None
    return named if plan.in_repo(getattr(module, "__file__", None) or "") else None


def _checks_types(owner: Any) -> bool:
    """pydantic and FastAPI hold an input to its annotation. Python doesn't."""
    if isinstance(owner, type):
        return any(base.__module__.startswith("pydantic") for base in owner.__mro__)
    routers = (
        made
        for made in getattr(owner, "__globals__", {}).values()
        if type(made).__module__.startswith("fastapi")
    )
    return any(
        getattr(route, "endpoint", None) is owner for made in routers for route in getattr(made, "routes", ())
    )


def _argument(parameter: inspect.Parameter, owner: Any, prefix: str) -> Any:
    name, default, annotation = parameter.name, parameter.default, _annotation(parameter)
    slot, has_default = prefix + name, default is not parameter.empty
    if name in by_name:
        return by_name[name]()
    if annotation == "bool" or isinstance(default, bool):
        first = default is not False
        return inputs.option(slot, str(first), str(not first)) == "True"
    if (kind := _repo_class(parameter, owner)) and prefix.count(".") < 3:
        if members := list(getattr(kind, "__members__", ())):
            return getattr(kind, inputs.option(slot, *members[:8]))
        return instance(kind, slot + ".")
    hint = annotation or (type(default).__name__ if has_default else "")
    shape = next((shape for pattern, shape in _SHAPES if re.match(pattern, hint, re.I)), None)
    if not shape and (_DATABASE.search(name) or re.search("Connection|Cursor|Session|Engine", annotation)):
        usable = inputs.option(f"{slot} is", "a connection", "text") == "a connection"
        if usable:
            return _database(name, annotation)
    if annotation and _checks_types(owner):
        if listed := re.search(r"Literal\[[\"']([^\"']*)", annotation):
            return listed[1]
        for kinds, checked in _CHECKED:
            if re.search(rf"\b({kinds})\b", annotation) and not re.search(r"\bstr\b", annotation):
                return [checked] if shape == "list" else checked
    if has_default and callable(default):
        return default
    found = values.value(slot, shape or "text", () if shape and annotation else values.ANY_SHAPE, has_default)
    if found is values.MISSING:
        return default
    inputs.suggest(slot, default)
    return found


def _keys_read(function: Any, mapping: str) -> list[str]:
    try:
        with recorder.paused():
            source = inspect.getsource(function)
    except (OSError, TypeError):
        return []
    return re.findall(rf"""\b{mapping}(?:\[|\.get\(|\.pop\()["'](\w+)["']""", source)


def call(function: Any, prefix: str = "parameter:", known: Mapping[str, object] | None = None) -> Any:
    """`known` has the arguments that aren't to be made up."""
    positional: list[object] = []
    named = dict(known or {})
    try:
        parameters = list(inspect.signature(function).parameters.values())
    except ValueError:
        parameters = []
    for parameter in parameters:
        if parameter.kind is parameter.VAR_POSITIONAL:
            if inputs.option(f"{prefix}{parameter.name} has", "one", "none") == "one":
                positional.append(values.value(prefix + parameter.name, "text", values.ANY_SHAPE))
        elif parameter.kind is parameter.VAR_KEYWORD:
            answers = values.Answers(f"{prefix}{parameter.name}.")
            if keys := _keys_read(function, parameter.name):
                named.update({key: answers[key] for key in keys if key not in named and key in answers})
            elif inputs.option(f"{prefix}{parameter.name} has", "none", "one") == "one":
                named.update(answers.items())
        elif parameter.kind is parameter.KEYWORD_ONLY:
            named.setdefault(parameter.name, _argument(parameter, function, prefix))
        elif parameter.name in named:
            positional.append(named.pop(parameter.name))
        else:
            positional.append(_argument(parameter, function, prefix))
    return function(*positional, **named)


def _stored_row(model: Any) -> Any:
    """Its text is what an earlier request may have stored."""
    row = model()
    with contextlib.suppress(Exception), recorder.paused():
        row = django_rows.make(model, {})
    for field in model._meta.concrete_fields:
        if field.get_internal_type() in ("CharField", "TextField") and not field.choices:
            setattr(row, field.attname, values.value(f"stored:{model.__name__}.{field.name}"))
    return row


def instance(kind: type, prefix: str = "parameter:self.") -> Any:
    if inspect.isabstract(kind):
        with contextlib.suppress(TypeError):
            kind = type(kind.__name__, (kind,), {})
            setattr(kind, "__abstractmethods__", frozenset())  # noqa: B010
    if getattr(kind.__init__, "__module__", "").startswith("django."):  # type: ignore[misc]
        return _stored_row(kind) if hasattr(kind, "_base_manager") else kind()
    return call(kind, prefix)
