"""Functions that hand a query and its values on to a sink, so that their callers can be mended."""

from __future__ import annotations

import ast
from typing import NamedTuple

from . import variables
from .source import Source, called_name

_LOGS = ("print", "log", "debug", "info", "warning", "error", "exception")
_KEEP_THE_VERB = ("strip", "lstrip", "lower", "upper")


class Signature(NamedTuple):
    """Where a call takes the query. Its values come next."""

    position: int = 0
    #: The keywords that give the values.
    keywords: tuple[str, ...] = ("params", "parameters", "vars", "args")


def _positional(source: Source, function: ast.FunctionDef | ast.AsyncFunctionDef) -> list[str]:
    """The parameters that a caller gives."""
    is_static = any(getattr(each, "id", "") == "staticmethod" for each in function.decorator_list)
    is_bound = isinstance(next(source.above(function)), ast.ClassDef) and not is_static
    return [each.arg for each in [*function.args.posonlyargs, *function.args.args][is_bound:]]


def _gives(source: Source, node: ast.expr, parameter: str) -> bool:
    sources = [step.value for step in variables.steps(source, node)]
    return any(parameter in variables.names_in(each) for each in [node, *sources])


def _is_harmless(source: Source, use: ast.Name, values: str) -> bool:
    """Whether it does as well with placeholders in the text. A cache's key, for one, doesn't."""
    user = next(source.above(use))
    if isinstance(user, ast.Call) and use in user.args:
        after = user.args[user.args.index(use) + 1 :]
        if after and _gives(source, after[0], values):
            return True
    statement = source.statement(use)
    if isinstance(statement, ast.Expr) and called_name(statement.value) in _LOGS:
        return True
    for above in source.above(use):
        if isinstance(above, ast.Attribute) and above.attr not in _KEEP_THE_VERB:
            return above.attr == "startswith"
        if not isinstance(above, ast.Attribute) and called_name(above) not in _KEEP_THE_VERB:
            break
    return False


def around(source: Source, sink: ast.Call, inner: Signature) -> Signature | None:
    """That of the function around `sink`, if it is a wrapper."""
    function = source.scope(sink)
    given = sink.args[inner.position : inner.position + 2]
    if not isinstance(function, (ast.FunctionDef, ast.AsyncFunctionDef)) or len(given) < 2:
        return None
    names, query = _positional(source, function), getattr(given[0], "id", "")
    if query not in names[:-1]:
        return None
    values = names[names.index(query) + 1]
    uses = (node for node in ast.walk(function) if isinstance(node, ast.Name) and node.id == query)
    if all(_is_harmless(source, use, values) for use in uses if isinstance(use.ctx, ast.Load)):
        return Signature(names.index(query), (values,))
    return None
