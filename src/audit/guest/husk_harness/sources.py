"""What the repo's source says without being run: its functions, the flagged statement, and callers."""

from __future__ import annotations

import ast
import functools
import os
import sys
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Union

from . import plan

Definition = Union[ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef]
DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)


@dataclass(frozen=True)
class Scope:
    """A module, a class or a function. Its name, unlike its line, outlasts a patch."""

    path: str
    name: str
    node: ast.Module | Definition
    outer: Scope | None

    @property
    def is_function(self) -> bool:
        return isinstance(self.node, (ast.FunctionDef, ast.AsyncFunctionDef))

    @property
    def short_name(self) -> str:
        return getattr(self.node, "name", "")

    def runnable(self) -> Scope:
        """A class's body runs as part of what holds it."""
        return self.outer.runnable() if self.outer and not self.is_function else self


@functools.cache
def files(suffix: str = ".py") -> list[str]:
    found = (
        plan.relative(os.path.join(folder, name))
        for folder, _, names in os.walk(plan.REPO)
        for name in names
        if name.endswith(suffix) and "node_modules" not in folder
    )
    return sorted(found)


@functools.cache
def read(path: str) -> bytes:
    with open(os.path.join(plan.REPO, path), "rb") as file:
        return file.read()


def nearest_first(paths: list[str], to: str) -> list[str]:
    def distance(path: str) -> tuple[bool, int, int]:
        return "test" in path, -len(os.path.commonpath([path, to])), path.count("/")

    return sorted(paths, key=distance)


def mentioning(word: str, near: str) -> list[str]:
    return nearest_first([path for path in files() if word.encode() in read(path)], near)


def scopes_of(path: str, tree: ast.Module) -> list[Scope]:
    """Outer scopes come before inner ones."""
    found = [Scope(path, "", tree, None)]
    repeats: Counter[str] = Counter()

    def visit(node: ast.AST, outer: Scope) -> None:
        for child in ast.iter_child_nodes(node):
            if isinstance(child, DEFINITIONS):
                name = f"{outer.name}.{child.name}".lstrip(".")
                repeats[name] += 1
                found.append(Scope(path, name + f"#{repeats[name]}" * (repeats[name] > 1), child, outer))
                visit(child, found[-1])
            elif not isinstance(child, ast.expr):
                visit(child, outer)

    visit(tree, found[0])
    return found


@functools.cache
def scopes(path: str) -> list[Scope]:
    """Throws SyntaxError or ValueError."""
    return scopes_of(path, ast.parse(read(path), path))


def is_literal(text: str, path: str) -> bool:
    return any(
        isinstance(node, ast.Constant) and node.value == text for node in ast.walk(scopes(path)[0].node)
    )


def last_line(node: ast.stmt | ast.expr) -> int:
    return node.end_lineno or node.lineno


def scope_at(path: str, line: int) -> Scope:
    module, *inner = scopes(path)
    for scope in reversed(inner):
        assert isinstance(scope.node, DEFINITIONS)
        if scope.node.body[0].lineno <= line <= last_line(scope.node):
            return scope.runnable()
    return module


def own_expressions(node: ast.AST) -> Iterator[ast.expr]:
    """Those of a statement, without the statements in its blocks."""
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.expr):
            yield child
        elif isinstance(child, ast.withitem):
            yield from own_expressions(child)


def own_lines(statement: ast.stmt) -> range:
    if not hasattr(statement, "body") and not hasattr(statement, "cases"):
        return range(statement.lineno, last_line(statement) + 1)
    return range(statement.lineno, max(map(last_line, own_expressions(statement)), default=0) + 1)


def statement_at(tree: ast.AST, line: int) -> ast.stmt | None:
    found = [node for node in ast.walk(tree) if isinstance(node, ast.stmt) and line in own_lines(node)]
    return found[-1] if found else None


def _names(node: ast.AST) -> set[str]:
    return {part.id for part in ast.walk(node) if isinstance(part, ast.Name)}


def _splices(node: ast.AST) -> bool:
    if isinstance(node, ast.BinOp):
        sides = node.left, node.right
        is_text = [isinstance(side, ast.Constant) and isinstance(side.value, str) for side in sides]
        return isinstance(node.op, (ast.Add, ast.Mod)) and sum(is_text) == 1
    return isinstance(node, ast.FormattedValue) or getattr(node, "attr", "") == "format"


def splicing_before(scope: Scope, lines: range) -> Iterator[ast.stmt]:
    """The earlier statements that splice a value into text which variables take to these lines."""
    statements = [node for node in ast.walk(scope.node) if isinstance(node, ast.stmt)]
    wanted: set[str] = set()
    for statement in sorted(statements, key=lambda node: -node.lineno):
        parts = [part for expression in own_expressions(statement) for part in ast.walk(expression)]
        if statement.lineno in lines:
            # Later arguments are values to be bound.
            texts = [part.args[0] for part in parts if isinstance(part, ast.Call) and part.args]
            wanted = wanted.union(*map(_names, texts))
        elif statement.lineno < lines.start and not hasattr(statement, "body"):
            written = [
                part if isinstance(part, ast.Name) else part.value
                for part in parts
                if (isinstance(part, ast.Name) and isinstance(part.ctx, ast.Store))
                or (isinstance(part, ast.Attribute) and part.attr in ("append", "extend", "insert"))
            ]
            if any(_names(target) & wanted for target in written):
                wanted |= _names(statement)
                if any(map(_splices, parts)):
                    yield statement


def called_name(call: ast.Call) -> str:
    return getattr(call.func, "attr", None) or getattr(call.func, "id", "")


def calling(name: str, near: str) -> Iterator[Scope]:
    """The scopes that call something of that name, or hand it to a call."""
    for path in mentioning(name, near):
        try:
            tree = scopes(path)[0].node
        except (SyntaxError, ValueError):
            continue
        for node in ast.walk(tree):
            if isinstance(node, ast.Call):
                given = (getattr(part, "id", "") for part in [*node.args, *(k.value for k in node.keywords)])
                # subprocess.run() is no call of the repo's run().
                is_library = getattr(getattr(node.func, "value", None), "id", "") in sys.modules
                if (called_name(node) == name and not is_library) or name in given:
                    yield scope_at(path, node.lineno)


def callers(scope: Scope) -> list[Scope]:
    """By name, so some are wrong: running them shows which."""
    if scope.outer is None:
        return []
    name = scope.outer.short_name if scope.short_name in ("__init__", "__call__") else scope.short_name
    found = [scope.outer.runnable()] if scope.outer.is_function else []
    return list(dict.fromkeys([*found, *calling(name, scope.path)]))
