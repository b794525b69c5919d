"""Checks that probes tried all that the flagged call's text is made of."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator

from . import plan, recorder, sources
from .origins import Source, Walk
from .plan import Obstacle
from .sources import Scope
from .trial import Run

_SINKS = {
    "sql_injection": r"execute\w*|AsIs",
    "command_injection": "system|[Pp]open|check_call|check_output|getoutput",
    "path_traversal": "open",
    "code_injection": "eval|exec",
    "deserialization": "loads?",
}


def _parts(statement: ast.stmt) -> list[ast.AST]:
    return [part for whole in sources.own_expressions(statement) for part in ast.walk(whole)]


def _given_to_sinks(statement: ast.stmt) -> Iterator[ast.expr]:
    calls = (part for part in _parts(statement) if isinstance(part, ast.Call))
    return (
        call.args[0]
        for call in calls
        if call.args and re.fullmatch(_SINKS[plan.CLASS], sources.called_name(call))
    )


def _text_expressions(controls: list[Run]) -> list[ast.AST]:
    """Those whose value was seen in the call's text, and those that its function gives to the sink."""
    tree = sources.scopes(plan.PATH)[0].node
    statement = sources.statement_at(tree, recorder.flagged_lines.start)
    assert statement
    calls = [call for control in controls for call in control.flagged]
    seen = {tuple(site) for call in calls for site in call["sites"]}
    found: list[ast.AST] = [
        part for part in _parts(statement) if isinstance(part, ast.expr) and sources.site_of(part) in seen
    ]
    if all(call["api"] == "ast.literal_eval" for call in calls) and any(_given_to_sinks(statement)):
        raise Obstacle("line_not_reached", "ast.literal_eval ran, but not the call that gets its result")
    scope = sources.scope_at(plan.PATH, statement.lineno)
    for line in {at["line"] for call in calls for at in call["stack"][-1:] if at["path"] == plan.PATH}:
        if (sink := sources.statement_at(tree, line)) and sources.scope_at(plan.PATH, line) == scope:
            found += _given_to_sinks(sink)
    firsts = (
        given
        for part in _parts(statement)
        if isinstance(part, ast.Call)
        for given in [*part.args, *part.keywords][:1]
    )
    return [
        *(
            found
            or [given for given in firsts if not getattr(given, "args", None)]
            or sources.own_expressions(statement)
        )
    ]


def _plain(name: str) -> str:
    return re.sub("[^a-z0-9]", "", name.lower())


def _was_varied(source: Source, asked: set[str], moved: set[str]) -> bool:
    for word in filter(None, (source.key, source.name)):
        if named := {slot for slot in asked if _plain(word) in map(_plain, re.split("[:.]", slot))}:
            return bool(named & moved)
        if word == source.key and source.name in ("", "request", "req", "environ"):
            return False
    return bool(moved)


def check(entry: Scope, controls: list[Run], moved: set[str]) -> None:
    """`moved` has the slots that changed the text. Throws Obstacle for a gap."""
    scope = sources.scope_at(plan.PATH, recorder.flagged_lines.start)
    walk = Walk(entry, [frozenset(control.covered) for control in controls])
    try:
        found = sorted(walk.of_all(_text_expressions(controls), scope))
    except (RecursionError, SyntaxError, ValueError):
        raise Obstacle(
            "unvaried_input", "the call's text comes from code that husk couldn't follow"
        ) from None
    asked = {slot for control in controls for slot in control.asked}
    is_decoded = any(
        control.asked[slot].wrap for control in controls for slot in moved & control.asked.keys()
    )
    for source in found:
        if source.kind == "untaken":
            raise Obstacle(
                "line_not_reached", f"the call ran, but never with the text that {source.place} adds"
            )
        if source.kind == "way":
            raise Obstacle("weak_guard", f"an input may get round its guard by way of {source.place}")
        if source.kind == "foreign" or (source.kind == "decoded" and not is_decoded):
            raise Obstacle(
                "unvaried_input", f"the call's text comes from {source.place}, which husk didn't vary"
            )
        if source.kind == "input" and not _was_varied(source, asked, moved):
            raise Obstacle(
                "unvaried_input", f"the call's text comes from {source.place}, and no probe changed that"
            )
