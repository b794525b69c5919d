"""What the repo's source says without being run: its functions, the flagged statement, and callers."""

from __future__ import annotations

import ast
import functools
import os
import re
import sys
from collections import Counter
from collections.abc import Container, Iterator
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


@functools.cache
def _holding(word: str) -> list[str]:
    return [path for path in files() if word.encode() in read(path)]


def mentioning(word: str, near: str) -> list[str]:
    return nearest_first(_holding(word), near)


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


def tree_or_nothing(path: str) -> ast.AST:
    try:
        return scopes(path)[0].node
    except (SyntaxError, ValueError, OSError):
        return ast.Pass()


def site_of(node: ast.expr) -> tuple[int, ...]:
    return node.lineno, node.col_offset, last_line(node), node.end_col_offset or 0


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


def _computes(statement: ast.stmt) -> bool:
    parts = (part for expression in own_expressions(statement) for part in ast.walk(expression))
    computes = any(isinstance(part, (ast.Call, ast.BinOp, ast.JoinedStr)) for part in parts)
    return isinstance(statement, ast.AugAssign) or (computes and not isinstance(statement, DEFINITIONS))


def flagged_statement(tree: ast.AST, line: int, last: int) -> ast.stmt | None:
    """A match of several statements may start with a `def`, and then ends with the call."""
    found = (statement_at(tree, at) for at in (line, last))
    return next((statement for statement in found if statement and _computes(statement)), None)


@functools.cache
def _importing() -> dict[bytes, set[str]]:
    """By each word in an import statement, the files that have it there."""
    found: dict[bytes, set[str]] = {}
    for path in files():
        for statement in re.findall(rb"^[ \t]*(?:from\s+\S+\s+)?import\s+(?:\([^)]*\)|.*)", read(path), re.M):
            for word in re.findall(rb"\w+", statement):
                found.setdefault(word, set()).add(path)
    return found


def importers(path: str) -> list[str]:
    """By the module's last name, so some may mean another."""
    name = os.path.basename(path.removesuffix(".py").removesuffix("/__init__"))
    return sorted(_importing().get(name.encode(), set()) - {path})


def called_name(call: ast.Call) -> str:
    return getattr(call.func, "attr", None) or getattr(call.func, "id", "")


def calls_of(scope: Scope, among: Container[str] | None = None) -> Iterator[tuple[ast.Call, Scope]]:
    """Calls of it, and calls that are handed it. They are found by name, so some are wrong."""
    is_special = scope.outer and scope.short_name in ("__init__", "__call__")
    name = scope.outer.short_name if scope.outer and is_special else scope.short_name
    for path in (path for path in mentioning(name, scope.path) if among is None or path in among):
        for node in ast.walk(tree_or_nothing(path)):
            if isinstance(node, ast.Call):
                given = (getattr(part, "id", "") for part in [*node.args, *(k.value for k in node.keywords)])
                # subprocess.run() is no call of the repo's run().
                module = sys.modules.get(getattr(getattr(node.func, "value", None), "id", ""))
                is_library = module and not plan.in_repo(getattr(module, "__file__", None) or "")
                if (called_name(node) == name and not is_library) or name in given:
                    yield node, scope_at(path, node.lineno)


def callers(scope: Scope) -> list[Scope]:
    """Running them shows which are right."""
    if scope.outer is None:
        return []
    found = [scope.outer.runnable()] if scope.outer.is_function else []
    return list(dict.fromkeys([*found, *(caller for _, caller in calls_of(scope))]))
