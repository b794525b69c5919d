"""Binds the values that are spliced into SQL, and gets them to the call."""

from __future__ import annotations

import ast
import re

from . import pieces, spelling, templates, variables
from .placeholders import UNBINDABLE, Binder, Driver
from .source import NoRule, Source, called_name
from .templates import Part
from .wrappers import Signature

_SINKS = re.compile(r"execute|raw|read_sql(_query)?|exec_driver_sql|execute_sql|fetch(row|val)?")


def is_sink(call: ast.Call) -> bool:
    return bool(_SINKS.fullmatch(called_name(call)) and call.args)


def _without_text(node: ast.expr) -> ast.expr:
    """What SQLAlchemy's text() is given."""
    return node.args[0] if isinstance(node, ast.Call) and called_name(node) == "text" and node.args else node


def _rewrite(source: Source, node: ast.expr, parts: list[Part]) -> None:
    """A pattern in a variable that serves nothing else is changed where it is."""
    pattern = templates.pattern_of(node)
    steps = variables.steps(source, pattern) if pattern else []
    if isinstance(pattern, ast.Name) and steps and not templates.holes_in(parts):
        is_local = not isinstance(source.scope(node), ast.Module)
        if is_local and not variables.other_uses(source, pattern):
            source.replace(node, pattern.id)
            node = steps[0].value
    source.replace(node, spelling.respell(source, node, parts))


def _bind_whole(source: Source, query: ast.expr, driver: Driver, given: list[ast.expr] | None) -> str:
    """Returns the call's further arguments."""
    step = next(iter(variables.steps(source, query)), None)
    built = _without_text(step.value) if step else query
    binder = Binder(source, driver, pieces.bind_piece, given)
    untouched = dict(source.edits)
    parts, values = binder.bind(built)
    if not binder.taken:
        raise NoRule(UNBINDABLE)
    arguments = ", ".join(values) if driver.style == "$1" else binder.container(values)
    if step and isinstance(query, ast.Name):
        shared = pieces.is_shared(source, query)
        moved = [*binder.taken, *(templates.holes_in(parts) if shared else ())]
        can_move = all(variables.can_move(source, value, step, query) for value in moved)
        if shared:
            if not can_move or built is not step.value or source.edits != untouched:
                raise NoRule(pieces.SHARED)
            # What else uses the text, such as an error page, keeps getting it with the values in place.
            source.replace(query, spelling.spell(source, parts))
            return arguments
        if not can_move:
            if given or any(query.id in variables.names_in(value) for value in moved):
                raise NoRule("the values may change between building the query and running it")
            name = source.unused_name(f"{query.id}_params", query)
            source.add_after(step.statement, f"{name} = {binder.container(values)}")
            arguments = "*" * (driver.style == "$1") + name
    _rewrite(source, built, parts)
    return arguments


def mend(source: Source, call: ast.Call, driver: Driver, signature: Signature) -> None:
    position = signature.position
    is_pandas, is_raw = called_name(call).startswith("read_sql"), called_name(call) == "raw"
    given = None if is_pandas else next(iter(call.args[position + 1 :]), None)
    listed = given.elts if isinstance(given, (ast.Tuple, ast.List)) and driver.style != "$1" else None
    query = _without_text(call.args[position])
    steps = variables.steps(source, query)
    is_listed = listed is not None and len(steps) < 2 and not any(isinstance(v, ast.Starred) for v in listed)
    by_keyword = any(keyword.arg in (None, *signature.keywords) for keyword in call.keywords)
    if isinstance(query, ast.Name) and not variables.is_set_only_by_steps(source, query):
        raise NoRule("the query isn't wholly built in the function that runs it")
    if (given and not is_listed) or by_keyword:
        raise NoRule("the call has parameters that aren't listed in it")
    if query is not call.args[position] or any(_without_text(step.value) is not step.value for step in steps):
        driver = driver._replace(style=":name")
    elif is_raw:
        # Django formats a raw query's text even if there are no values.
        driver, listed = driver._replace(style="%s"), listed or []
    elif driver.style == "?" and driver.dialect != "sqlite":
        raise NoRule("SQLite stood in for the server, whose placeholders differ: wrap the query in text()")
    if len(steps) > 1 and isinstance(query, ast.Name):
        arguments = pieces.bind_steps(source, query, driver, "params")
    else:
        arguments = _bind_whole(source, query, driver, listed)
    if given:
        source.replace(given, arguments)
    else:
        source.add_argument(call, "params=" * is_pandas + arguments)
