"""Finds the code behind each confirmed call, and applies the rule of its class.

stdin has the class, and for each call its stack, dialect and driver's placeholder. stdout gets a unified
diff. With none, stderr says why.
"""

from __future__ import annotations

import ast
import functools
import json
import os
import sys
from collections.abc import Callable, Iterator
from typing import Any

from . import paths, shell, sql, variables, wrappers
from .placeholders import Driver
from .source import NoRule, Source, called_name, end
from .wrappers import Signature

_sources: list[Source] = []


@functools.cache
def _source(path: str) -> Source:
    with open(os.path.join("repo", path), "rb") as file:
        _sources.append(Source(path, file.read()))
    return _sources[-1]


def _statement(source: Source, line: int) -> ast.stmt:
    covering = [n for n in ast.walk(source.tree) if isinstance(n, ast.stmt) and n.lineno <= line <= end(n)[0]]
    return covering[-1]


def _calls(source: Source, statement: ast.stmt) -> list[ast.Call]:
    """Those in the statement, and those that take what it assigns."""

    def takes(call: ast.Call) -> bool:
        nodes = (node for given in call.args[:1] for node in ast.walk(given))
        return any(step.statement is statement for node in nodes for step in variables.steps(source, node))

    calls = (node for node in source.neighbours(statement) if isinstance(node, ast.Call))
    return [call for call in calls if source.statement(call) is statement or takes(call)]


def _attempts(kind: str, call: dict[str, Any]) -> Iterator[tuple[Source, Callable[[], None]]]:
    """For each of the call's places, from the sink outwards. A function that wraps the sink counts as one."""
    wrapper: dict[str, Signature] = {}  # The last place's function, if it is one.
    for place in call["places"]:
        source = _source(place["path"])
        statement = _statement(source, place["line"])
        if kind == "path_traversal":
            yield source, functools.partial(paths.mend, source, statement)
            continue
        rule = shell if kind == "command_injection" else sql
        sinks = [
            (at, wrapper.get(called_name(at), Signature()))
            for at in _calls(source, statement)
            if rule.is_sink(at) or called_name(at) in wrapper
        ]
        if rule is shell:
            yield from ((source, functools.partial(shell.mend, source, sink)) for sink, _ in sinks)
            wrapper = {place["function"]: Signature()}
            continue
        wrapper = {}
        driver = Driver(call["style"], call["dialect"])
        for sink, signature in sinks:
            if signature.position < len(sink.args):
                yield source, functools.partial(sql.mend, source, sink, driver, signature)
            if outer := wrappers.around(source, sink, signature):
                wrapper[place["function"]] = outer


def _mend(kind: str, call: dict[str, Any]) -> None:
    """Throws the first attempt's reason, if none works."""
    reasons = []
    for source, attempt in _attempts(kind, call):
        before = dict(source.edits)
        try:
            return attempt()
        except NoRule as reason:
            reasons.append(reason)
            source.edits = before
    raise reasons[0] if reasons else NoRule("the call is of a kind that has none")


def main() -> None:
    request = json.load(sys.stdin)
    for call in request["calls"]:
        try:
            _mend(request["class"], call)
        except NoRule as reason:
            print(reason, file=sys.stderr)
    sys.stdout.buffer.write(b"".join(source.diff() for source in _sources))
