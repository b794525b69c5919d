"""Finds the code behind each confirmed call, and applies the rule of its class.

stdin has the class, and for each call its stack and its driver's placeholder. stdout gets a unified diff.
With none, stderr says why.
"""

from __future__ import annotations

import ast
import functools
import json
import os
import sys
from typing import Any

from . import paths, shell, sql, templates
from .source import NoRule, Source, end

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
    """Those in the statement, then those that take what it assigns."""
    calls = [node for node in source.neighbours(statement) if isinstance(node, ast.Call)]
    own = [call for call in calls if source.statement(call) is statement]
    names = ((call, node) for call in calls for given in call.args[:1] for node in ast.walk(given))
    return own + [
        call for call, node in names if isinstance(node, ast.Name) and statement in source.assignments(node)
    ]


def _mend_at(kind: str, source: Source, statement: ast.stmt, style: str, callee: str) -> None:
    calls = _calls(source, statement)
    if kind == "path_traversal":
        paths.mend(source, statement)
    elif kind == "command_injection":
        sinks = [call for call in calls if shell.is_sink(call) or templates.called_name(call) == callee]
        shell.mend(source, shell.command_of(sinks[0]) if sinks else None)
    elif sinks := [call for call in calls if sql.is_sink(call)]:
        sql.mend(source, sinks[0], "%s" if templates.called_name(sinks[0]) == "raw" else style)
    else:
        raise NoRule("the query isn't built in the function that runs it")


def _mend(kind: str, call: dict[str, Any]) -> None:
    """Tries each of the call's places, from the sink outwards. Throws the first one's reason."""
    reasons = []
    callee = ""
    for place in call["places"]:
        source = _source(place["path"])
        try:
            return _mend_at(kind, source, _statement(source, place["line"]), call["style"], callee)
        except NoRule as reason:
            reasons.append(reason)
        callee = place["function"]
    raise reasons[0]


def main() -> None:
    request = json.load(sys.stdin)
    for call in request["calls"]:
        try:
            _mend(request["class"], call)
        except NoRule as reason:
            print(reason, file=sys.stderr)
    sys.stdout.buffer.write(b"".join(source.diff() for source in _sources))
