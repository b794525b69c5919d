"""Tells an allow list from a guard that data made, by what decided between a control and refused runs."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from . import bindings, plan, sources
from .origins import Sources, Walk, source_at
from .sources import Scope
from .trial import Run

_TESTS = ("any", "all", "len", "int", "float", "bool", "abs", "isinstance")
_EXITS = ("abort", "exit", "error")


class _Decision(Walk):
    """What a test's outcome depends on, which takes in what only chooses and what gives a number."""

    def _walk(self, node: ast.AST, scope: Scope, key: str) -> Sources:
        if isinstance(node, (ast.UnaryOp, ast.IfExp, ast.comprehension)):
            return self.of_all(ast.iter_child_nodes(node), scope)
        if isinstance(node, ast.Compare):
            return self._of_sides([node.left, *node.comparators], node, scope)
        if isinstance(node, ast.Subscript) and not bindings.setting_read_by(node):
            return self._of_sides([node.value, node.slice], node, scope)
        if not isinstance(node, ast.Call):
            return super()._walk(node, scope, key)
        name, given = sources.called_name(node), [*node.args, *node.keywords]
        if name in _TESTS:
            return self.of_all(given, scope)
        found = super()._walk(node, scope, key)
        if name in ("parse_args", "parse_known_args"):
            for part in ast.walk(sources.tree_or_nothing(scope.path)):
                if isinstance(part, ast.keyword) and part.arg == "choices":
                    found |= self.of(part.value, sources.scope_at(scope.path, part.lineno))
        if name == "hexdigest":
            found |= source_at("foreign", node, scope)
        if isinstance(node.func, ast.Attribute) and node.args and not self.callees(node, scope):
            found |= self._of_sides([node.func.value, node.args[0]], node, scope)
        return found | self.of_all(given, scope)

    def _of_sides(self, sides: list[ast.expr], node: ast.AST, scope: Scope) -> Sources:
        """One input is no list for another."""
        found = [made for side in sides if (made := self.of(side, scope))]
        own = source_at("foreign", node, scope) if len(found) > 1 else frozenset()
        return own.union(*found)


def _ran(statement: ast.stmt, path: str, run: Run) -> bool:
    lines = (statement.lineno, *sources.own_lines(statement))
    return any(f"{path}:{line}" in run.covered for line in lines)


def _tests(walk: Walk, control: Run, refused: Run) -> Iterator[tuple[ast.expr, Scope]]:
    """Those that may have gone another way for the refused value."""
    raised = {place.rpartition("!")[0] for place in refused.covered - control.covered if "!" in place}
    raisers = {sources.scope_at(path, int(line)) for path, _, line in (at.rpartition(":") for at in raised)}
    for path in {place.rpartition(":")[0] for place in refused.covered}:
        for statement in ast.walk(sources.tree_or_nothing(path)):
            if not isinstance(statement, ast.stmt) or not _ran(statement, path, refused):
                continue
            scope, own = sources.scope_at(path, statement.lineno), list(sources.own_expressions(statement))
            blocks = [getattr(statement, field, []) for field in ("body", "orelse")]
            blocks += (case.body for case in getattr(statement, "cases", ()))
            is_new = not _ran(statement, path, control)
            if not isinstance(statement, (ast.With, ast.AsyncWith, *sources.DEFINITIONS)) and any(
                is_new or _ran(block[0], path, control) != _ran(block[0], path, refused)
                for block in blocks
                if block
            ):
                yield from ((test, scope) for test in own)
            parts = [part for whole in own for part in ast.walk(whole)]
            # A statement that only passes an exception on, or is there to raise one, decided nothing.
            passes_on = isinstance(statement, ast.Raise) or any(
                sources.called_name(call) in _EXITS
                or raisers.intersection(walk.callees(call, scope))
                or (isinstance(call.func, ast.Name) and not bindings.target_of(call.func, scope))
                for call in parts
                if isinstance(call, ast.Call)
            )
            if not passes_on and any(f"{path}:{line}" in raised for line in sources.own_lines(statement)):
                keyed = [part for part in parts if isinstance(part, ast.Subscript)]
                suspects = keyed if keyed and refused.result.startswith("KeyError") else own
                yield from ((test, scope) for test in suspects if not hasattr(test, "id"))
            for test in (test for part in [statement, *parts] for test in _choosers(part)):
                if any(source.kind == "input" for source in walk.of(test, scope)):
                    yield test, scope


def _choosers(node: ast.AST) -> list[ast.expr]:
    """The tests within a line, which coverage doesn't show."""
    if isinstance(node, ast.Call) and sources.called_name(node) == "get" and node.args:
        return [] if isinstance(node.args[0], ast.Constant) else [node]
    if isinstance(node, ast.If) and node.body[0].lineno in sources.own_lines(node):
        return [node.test]
    if isinstance(node, (ast.Expr, ast.Assign, ast.Return)) and isinstance(node.value, ast.BoolOp):
        return node.value.values[:-1]
    return [node.test] if isinstance(node, ast.IfExp) else getattr(node, "ifs", [])


def _is_in_the_code(text: str, control: Run) -> bool:
    paths = {plan.PATH, *(place.rpartition(":")[0] for place in control.covered)}
    paths.update(sources.mentioning(text, plan.PATH)[:5])
    nodes = (node for path in paths for node in ast.walk(sources.tree_or_nothing(path)))
    return any(isinstance(node, ast.Constant) and text.lower() == str(node.value).lower() for node in nodes)


def is_listed(text: str, entry: Scope, control: Run, refused: list[Run]) -> bool:
    """Whether the value is a number or a constant, and only constants kept the others out."""
    if not text.isdecimal() and not _is_in_the_code(text, control):
        return False
    if any(run.end in ("timeout", "crash") for run in refused):
        return False
    walk = _Decision(entry, [run.covered for run in (control, *refused)])
    try:
        for run in {run.covered: run for run in refused}.values():
            kinds = {source.kind for test in _tests(walk, control, run) for source in walk.of(*test)}
            # A route's converter or a schema refuses a value before the entry starts.
            body = entry.node.body if entry.is_function else []
            is_by_framework = body and not any(_ran(statement, entry.path, run) for statement in body)
            if kinds != {"input"} and (kinds or not is_by_framework):
                return False
    except (RecursionError, SyntaxError, ValueError, OSError):
        return False
    return True
