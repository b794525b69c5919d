"""Follows a value forward through the source, to the statements that change it under any of its names."""

from __future__ import annotations

import ast
import functools
from collections.abc import Callable

from . import bindings, libraries, sources
from .bindings import Binding, Imported
from .sources import Scope

Callees = Callable[[ast.Call, Scope], list[Scope]]

_DISPLAYS = (ast.List, ast.Set, ast.Dict, ast.ListComp, ast.SetComp, ast.DictComp, ast.Tuple)
_MAKERS = ("list", "dict", "set", "sorted", "split", "splitlines", "copy", "loads", "StringIO", "BytesIO")
_MEMBERS = ("get", "pop", "setdefault", "values", "items", "copy")
_DEEPEST = 4


@functools.cache
def _parents(path: str) -> dict[ast.AST, ast.AST]:
    nodes = ast.walk(sources.tree_or_nothing(path))
    return {child: node for node in nodes for child in ast.iter_child_nodes(node)}


def depth_of(value: ast.AST) -> int:
    """How many levels of containers it is seen to make."""
    inner = max(map(depth_of, ast.iter_child_nodes(value)), default=0)
    if isinstance(value, ast.Call):
        name = sources.called_name(value)
        return 0 if name not in _MAKERS else _DEEPEST if name == "loads" else max(inner, 1)
    if isinstance(value, ast.Tuple):
        return inner and inner + 1
    is_text = isinstance(value, ast.JoinedStr) or isinstance(getattr(value, "op", None), ast.Mod)
    return 0 if is_text else inner + isinstance(value, _DISPLAYS)


def _paired_with(value: ast.AST, path: str) -> ast.AST | None:
    """Its own target in `a, b = x, y`."""
    values = _parents(path)[value]
    statement = _parents(path).get(values)
    if isinstance(values, ast.Tuple) and isinstance(statement, ast.Assign) and len(statement.targets) == 1:
        targets: list[ast.AST] = getattr(statement.targets[0], "elts", [])
        if len(targets) == len(values.elts):
            return next((target for target, given in zip(targets, values.elts) if given is value), None)
    return None


def _mentions(name: str, path: str) -> list[ast.expr]:
    return _by_name(path).get(name, [])


@functools.cache
def _by_name(path: str) -> dict[str, list[ast.expr]]:
    found: dict[str, list[ast.expr]] = {}
    for node in _parents(path):
        if isinstance(node, (ast.Name, ast.Attribute, ast.Subscript)):
            name = getattr(node, "id", "") or "." + getattr(node, "attr", bindings.setting_read_by(node))
            found.setdefault(name, []).append(node)
    return found


@functools.cache
def is_handed_on(module: str) -> bool:
    """Whether the module is used as a value, so that any variable may hold it."""
    return any(
        not isinstance(_parents(path)[node], ast.Attribute)
        and isinstance(target := bindings.target_of(node, sources.scope_at(path, node.lineno)), Imported)
        and (target.path, target.member) == (module, "")
        for path in sources.importers(module)
        for nodes in _by_name(path).values()
        for node in nodes
    )


class Changes:
    """A `depth` of 0 is a value that may be no container. It is followed only through variables and calls."""

    def __init__(self, callees: Callees) -> None:
        self._callees = callees
        self._seen: set[tuple[ast.AST, int]] = set()
        #: By the attribute that they set, or "" for those that add to the value.
        self.found: dict[str, list[Binding]] = {}
        #: Where a container goes to code that may keep or change it.
        self.lost: list[tuple[ast.AST, Scope]] = []

    def of_variable(self, name: str, scope: Scope, depth: int) -> None:
        owner = bindings.owner_of(name, scope)
        for node in _mentions(name, owner.path):
            if bindings.owner_of(name, sources.scope_at(owner.path, node.lineno)) == owner:
                self.follow(node, owner.path, depth)
        if depth and not owner.is_function:
            self._of_attribute(name, owner.path, depth)
            for path in sources.mentioning(name, owner.path):
                for alias in _parents(path):
                    if isinstance(alias, ast.alias) and alias.name == name:
                        for node in _mentions(alias.asname or name, path):
                            self.follow(node, path, depth)

    def _of_attribute(self, name: str, near: str, depth: int) -> None:
        for path in sources.mentioning(name, near):
            for node in _mentions("." + name, path):
                self.follow(node, path, depth)

    def _into(self, target: ast.AST, scope: Scope, depth: int) -> None:
        if isinstance(target, ast.Name):
            statement: ast.AST = target
            while not isinstance(statement, (ast.Module, *sources.DEFINITIONS)):
                statement = _parents(scope.path)[statement]
            if depth and isinstance(statement, ast.ClassDef):
                self._of_attribute(target.id, scope.path, depth)
            self.of_variable(target.id, scope, depth)
        elif isinstance(target, (ast.Tuple, ast.List, ast.Starred)):
            for part in getattr(target, "elts", None) or [getattr(target, "value", ast.Pass())]:
                self._into(part, scope, max(depth - 1, 0))
        elif depth and (name := getattr(target, "attr", bindings.setting_read_by(target))):
            self._of_attribute(name, scope.path, depth)
        elif depth and isinstance(target, ast.Subscript):
            self.lost.append((target, scope))

    def _add(self, node: ast.AST, scope: Scope, values: list[ast.AST], attribute: str = "") -> None:
        while not isinstance(node, ast.stmt):
            node = _parents(scope.path)[node]
        self.found.setdefault(attribute, []).append(Binding(scope, node, values, only_adds=True))

    def follow(self, node: ast.AST, path: str, depth: int) -> None:
        depth = min(depth, _DEEPEST)
        if (node, depth) in self._seen or not isinstance(node, (ast.expr, ast.keyword)):
            return
        self._seen.add((node, depth))
        parent, scope = _parents(path)[node], sources.scope_at(path, node.lineno)
        if isinstance(parent, ast.AugAssign) and node is parent.target:
            if depth:
                self._add(parent, scope, [parent.value])
        elif not isinstance(getattr(node, "ctx", ast.Load()), ast.Load):
            return
        elif paired := _paired_with(node, path):
            self._into(paired, scope, depth)
        elif isinstance(parent, (ast.Assign, ast.AnnAssign, ast.NamedExpr)):
            for target in parent.targets if isinstance(parent, ast.Assign) else [parent.target]:
                self._into(target, scope, depth)
            self.follow(parent, path, depth)
        elif isinstance(parent, (ast.For, ast.comprehension, ast.AugAssign)):
            if depth > 1:
                self._into(parent.target, scope, depth - (not isinstance(parent, ast.AugAssign)))
        elif isinstance(parent, (ast.Attribute, ast.Subscript)):
            if node is parent.value:
                self._of_part(parent, scope, depth)
        elif isinstance(parent, ast.Call):
            if node is not parent.func:
                self._of_argument(node, parent, scope, depth)
        elif isinstance(parent, (ast.IfExp, ast.BoolOp, ast.Await, ast.keyword)):
            self.follow(parent, path, depth)
        elif isinstance(parent, (ast.BinOp, ast.Starred)):
            if depth > 1:  # A copy shares only its members.
                self.follow(parent, path, depth)
        elif depth and isinstance(parent, (*_DISPLAYS, ast.GeneratorExp)):
            self.follow(parent, path, depth + 1)
        elif depth and isinstance(parent, ast.Return):
            for call, caller in sources.calls_of(scope):
                self.follow(call, caller.path, depth)
            self._of_attribute(scope.short_name, path, depth)  # It may be a property.
        elif depth and isinstance(parent, (ast.arguments, ast.Lambda, ast.Yield, ast.withitem)):
            self.lost.append((node, scope))

    def _of_part(self, part: ast.Attribute | ast.Subscript, scope: Scope, depth: int) -> None:
        call, name = _parents(scope.path)[part], getattr(part, "attr", "")
        if isinstance(part.ctx, ast.Store):
            statement = sources.statement_at(sources.tree_or_nothing(scope.path), part.lineno)
            given = [getattr(part, "slice", None), getattr(statement, "value", statement)]
            self._add(part, scope, [value for value in given if value], name)
        elif isinstance(call, ast.Call) and call.func is part:
            if name in bindings.ADDING:
                self._add(call, scope, [*call.args, *call.keywords])
            if name in _MEMBERS and depth > 1:
                self.follow(call, scope.path, depth - 1 + (name in _MEMBERS[3:]) + (name == "items"))
        elif name in bindings.ADDING:
            self.lost += [(part, scope)] * bool(depth)
        elif not name and depth > 1:
            self.follow(part, scope.path, depth - (not isinstance(getattr(part, "slice", None), ast.Slice)))

    def _of_argument(self, node: ast.AST, call: ast.Call, scope: Scope, depth: int) -> None:
        name, target = sources.called_name(call), bindings.target_of(call.func, scope)
        dotted = target.dotted if isinstance(target, Imported) else ""
        callees = self._callees(call, scope)
        if callees and all(callee.is_function for callee in callees):
            for callee in callees:
                for parameter in bindings.parameters(callee):
                    given = bindings.arguments_for(parameter.arg, callee, call)
                    if node in given or getattr(node, "value", None) in given:
                        self.of_variable(parameter.arg, callee, depth)
        elif not depth or libraries.READERS.fullmatch(name) or libraries.HARMLESS.fullmatch(dotted):
            return
        elif name in (*bindings.ADDING, "getattr"):
            is_copied = name in ("extend", "update") and depth == 1 and isinstance(node, ast.expr)
            self.lost += [(call, scope)] * (not is_copied or bool(dotted))
        elif libraries.PURE.fullmatch(dotted):
            if depth > 1:
                self.follow(call, scope.path, depth)
        else:
            self.lost.append((call, scope))
