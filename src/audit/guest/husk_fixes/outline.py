"""A file as a flat list of statements, for comparing two versions and for finding what feeds a call."""

from __future__ import annotations

import ast
import difflib
import functools
from collections.abc import Iterator
from dataclasses import dataclass

from .source import called_name

FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
DEFINITIONS = (*FUNCTIONS, ast.ClassDef)
_BLOCKS = ("body", "handlers", "cases", "orelse", "finalbody")
#: What these are called on is the way to the database, and no part of the call's text.
_ON_CONNECTION = ("execute", "executemany", "cursor", "raw", "fetch", "fetchrow", "fetchval", "commit")


@dataclass(eq=False)
class Item:
    """A statement without its blocks, or a decorator, a parameter or an imported name."""

    path: str
    kind: str
    node: ast.AST
    parts: list[ast.AST]
    outer: Item | None
    block: str = ""
    name: str = ""  #: What a definition, a parameter or an import binds.
    changed: bool = True  #: The other version lacks it.
    kept_before: int = 0

    @functools.cached_property
    def context(self) -> tuple[str, ...]:
        return (
            (*self.outer.context, f"{self.outer.kind} {self.outer.name} {self.block}") if self.outer else ()
        )

    @functools.cached_property
    def function(self) -> Item | None:
        return self.outer if not self.outer or isinstance(self.outer.node, FUNCTIONS) else self.outer.function

    @functools.cached_property
    def lines(self) -> range:
        placed = [part for part in self.walk() if hasattr(part, "lineno")]
        first = getattr(self.node if hasattr(self.node, "lineno") else placed[0], "lineno", 0)
        return range(first, max((getattr(part, "end_lineno", 0) for part in placed), default=first) + 1)

    def key(self) -> tuple[object, ...]:
        return self.context, self.kind, self.name, *map(ast.dump, self.parts)

    def walk(self) -> Iterator[ast.AST]:
        return (node for part in self.parts for node in ast.walk(part))

    @functools.cached_property
    def reads(self) -> set[str]:
        return {_name(node) for node in self.walk() if isinstance(getattr(node, "ctx", None), ast.Load)} - {
            ""
        }

    @functools.cached_property
    def writes(self) -> set[str]:
        """Variables and attributes that it sets, sets an item of, or calls a method of as a statement."""
        changed = [node for node in self.walk() if isinstance(getattr(node, "ctx", None), ast.Store)]
        if isinstance(self.node, ast.Expr) and called_name(self.node.value) in ("append", "extend", "insert"):
            changed.append(getattr(getattr(self.node.value, "func", None), "value", self.node))
        return {_name(node.value if isinstance(node, ast.Subscript) else node) for node in changed} - {""}


def _name(node: ast.AST) -> str:
    return node.id if isinstance(node, ast.Name) else node.attr if isinstance(node, ast.Attribute) else ""


def _parameters(function: Item, given: ast.arguments) -> Iterator[Item]:
    ordered = [*given.posonlyargs, *given.args]
    defaults = [*[None] * (len(ordered) - len(given.defaults)), *given.defaults, *given.kw_defaults]
    for one, default in zip([*ordered, *given.kwonlyargs], defaults):
        kind = "option" if default else "parameter"
        yield Item(function.path, kind, one, [one, default] if default else [one], function, name=one.arg)
    for one in filter(None, (given.vararg, given.kwarg)):
        yield Item(function.path, "option", one, [one], function, name=one.arg)


def items_of(path: str, node: ast.AST, outer: Item | None = None) -> Iterator[Item]:
    for block in _BLOCKS:
        for child in getattr(node, block, ()):
            if isinstance(child, (ast.Import, ast.ImportFrom)):
                source = ast.Constant("." * getattr(child, "level", 0) + (getattr(child, "module", "") or ""))
                for alias in child.names:
                    name = alias.asname or alias.name.partition(".")[0]
                    yield Item(path, "import", child, [source, alias], outer, block, name)
                continue
            is_remark = isinstance(child, ast.Expr) and isinstance(child.value, ast.Constant)
            if is_remark or isinstance(child, ast.Pass):
                continue
            parts: list[ast.AST] = [child]
            if any(hasattr(child, each) for each in _BLOCKS):
                skipped = (*_BLOCKS, "decorator_list", "args")
                held = [value for field, value in ast.iter_fields(child) if field not in skipped]
                flat = [part for value in held for part in (value if isinstance(value, list) else [value])]
                parts = [part for part in flat if isinstance(part, ast.AST)]
            name = child.name if isinstance(child, DEFINITIONS) else ""
            yield (item := Item(path, type(child).__name__, child, parts, outer, block, name))
            for decorator in getattr(child, "decorator_list", ()):
                yield Item(path, "decorator", decorator, [decorator], item)
            if isinstance(child, FUNCTIONS):
                yield from _parameters(item, child.args)
            yield from items_of(path, child, item)


def pair(old: list[Item], new: list[Item]) -> None:
    """Marks what both versions have."""
    keys = [[item.key() for item in items] for items in (old, new)]
    for first, second, size in difflib.SequenceMatcher(None, keys[0], keys[1], False).get_matching_blocks():
        for item in (*old[first : first + size], *new[second : second + size]):
            item.changed = False
    for items in (old, new):
        count = 0
        for item in items:
            item.kept_before = count
            count += not item.changed


def _feeding(node: ast.AST) -> Iterator[ast.AST]:
    """The parts of an expression that may end up in its value."""
    yield node
    for field, value in ast.iter_fields(node):
        if field in ("test", "ifs") or (field == "func" and called_name(node) in _ON_CONNECTION):
            continue
        for child in value if isinstance(value, list) else [value]:
            if isinstance(child, ast.AST):
                yield from _feeding(child)


def feeders(items: list[Item], calls: set[Item]) -> set[Item]:
    """These statements, and those that give them a value: through variables, attributes and results."""
    by_name: dict[str, list[Item]] = {}
    for item in items:
        for name in {item.function.name} if item.function and item.kind == "Return" else item.writes:
            by_name.setdefault(name, []).append(item)
    found, waiting = set(calls), list(calls)
    while waiting:
        user = waiting.pop()
        for node in (node for part in user.parts for node in _feeding(part)):
            for item in by_name.get(_name(node), ()):
                is_shared = isinstance(node, ast.Attribute) or item.kind == "Return" or not item.function
                if item not in found and (is_shared or item.function is user.function):
                    found.add(item)
                    waiting.append(item)
    return found
