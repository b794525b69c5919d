"""Binds the values of SQL that is built in several statements, by collecting them in a list beside it."""

from __future__ import annotations

import ast
import re

from . import holes, spelling, templates, variables
from .placeholders import UNBINDABLE, Binder, Driver
from .source import NoRule, Source, called_name, end, start
from .variables import Step

_LOGS = re.compile(r"debug|info|warn(ing)?|error|exception|log")
SHARED = "the query's text is used for something else too"


def _only_looks(source: Source, use: ast.Name) -> bool:
    """It logs the text, or asks whether there is any."""
    at = source.statement(use)
    is_log = isinstance(at, ast.Expr) and _LOGS.fullmatch(called_name(at.value))
    return bool(is_log) or getattr(next(source.above(use)), "test", None) is use


def is_shared(source: Source, name: ast.Name) -> bool:
    return not all(_only_looks(source, use) for use in variables.other_uses(source, name))


def _added(parts: list[templates.Part], step: Step) -> list[templates.Part]:
    """What the step puts at the text's end."""
    parts = templates.tidy(parts)
    adds = isinstance(getattr(step.statement, "op", ast.Add()), ast.Add)
    if step.extends and isinstance(step.statement, (ast.Assign, ast.AnnAssign)):
        adds = not parts[0] and getattr(parts[1], "id", "") == step.target.id
        parts = parts[2:]
    if not adds or any(step.target.id in variables.names_in(hole) for hole in templates.holes_in(parts)):
        raise NoRule(f"line {step.statement.lineno} does more than add to the query's end")
    return parts


def _collect(source: Source, steps: list[Step], use: ast.Name, driver: Driver, listed: str) -> str:
    if driver.style not in ("?", "%s"):
        raise NoRule("a query that is built in steps has a rule only for ? and %s")
    binder, listed = Binder(source, driver, bind_piece), source.unused_name(listed, use)
    always_binds = False
    for step in steps:
        values = []
        for node in step.value.elts if isinstance(step.value, ast.List) else [step.value]:
            parts, own = binder.bind(node)
            values += own
            is_sure = any(not value.startswith("*") for value in own)
            always_binds |= is_sure and variables.always_precedes(source, step, use)
            doubles = any("%%" in str(text) for text in _added(parts, step)[::2]) and driver.style == "%s"
            if doubles and not always_binds:
                raise NoRule("the query has a %, which drivers read differently when there are no values")
            if own or doubles:
                source.replace(node, spelling.respell(source, node, parts))
        if not step.extends:
            source.add_after(step.statement, f"{listed} = [{', '.join(values)}]")
        elif len(values) == 1:
            method = "extend" if values[0].startswith("*") else "append"
            source.add_after(step.statement, f"{listed}.{method}({values[0].lstrip('*')})")
        elif values:
            source.add_after(step.statement, f"{listed} += [{', '.join(values)}]")
    if not binder.taken:
        raise NoRule(UNBINDABLE)
    return listed


def bind_steps(source: Source, name: ast.Name, driver: Driver, listed: str) -> str:
    """Returns the name of the list, which is `listed` if that is free."""
    if is_shared(source, name):
        raise NoRule(SHARED)
    return _collect(source, variables.steps(source, name), name, driver, listed)


def _appends(source: Source, name: ast.Name) -> list[Step]:
    """The steps of a list of texts that only grows, ahead of this use."""
    steps = variables.steps(source, name)
    if len(steps) != 1 or not isinstance(steps[0].value, ast.List):
        raise NoRule(UNBINDABLE)
    for use in variables.other_uses(source, name):
        at = source.statement(use)
        if (
            ast.unparse(at).startswith(f"{name.id}.append(")
            and isinstance(at, ast.Expr)
            and end(at) < start(name)
        ):
            assert isinstance(at.value, ast.Call)
            steps.append(Step(at, use, at.value.args[0], extends=True))
        elif not _only_looks(source, use):
            raise NoRule(SHARED)
    return sorted(steps, key=lambda step: start(step.statement))


def bind_piece(source: Source, hole: ast.expr, driver: Driver) -> str | None:
    """For a variable with SQL in it, or a list of such that is joined. Returns the name of its values."""
    is_joined = isinstance(hole, ast.Call) and re.fullmatch(r"'[\w ,]*'\.join\(\w+\)", ast.unparse(hole))
    name = hole.args[0] if isinstance(hole, ast.Call) and is_joined else hole
    if not isinstance(name, ast.Name) or not variables.is_set_only_by_steps(source, name):
        return None
    before = dict(source.edits)
    try:
        if is_joined:
            return _collect(source, _appends(source, name), name, driver, f"{name.id}_params")
        # One that builds on itself is the query, and no piece of it.
        is_own = any(
            name.id in variables.names_in(at) for at in getattr(source.statement(name), "targets", ())
        )
        if not is_own and holes.own_texts(source, name):
            return bind_steps(source, name, driver, f"{name.id}_params")
    except NoRule:
        source.edits = before
    return None
