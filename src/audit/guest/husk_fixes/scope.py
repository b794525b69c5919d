"""Finds the first change of a patch that its controls can't speak for.

A patch is in scope if it changes only statements that ran and that make the call or feed it, and adds only
such statements, imports, new functions and checks that refuse.

stdin has the flagged place, and the paths of the files that lie in `old` and `new` under their index. For
each version it has the places that ran and those of the calls. stdout gets the reason, or `OK`.
"""

from __future__ import annotations

import ast
import builtins
import json
import re
import sys
from collections import Counter
from collections.abc import Iterator
from typing import Any

from .outline import DEFINITIONS, Item, feeders, items_of, pair
from .source import called_name

#: Calls that a fix may well do without: they build text or quote it, or they are the sink or read its result.
_REPLACEABLE = re.compile(
    r"str|repr|format|join|map|replace|(un)?quote|escape(_string)?|mogrify|text|append|extend|split|"
    r"(en|de)code|execute\w*|raw|system|[pP]?open|run|call|check_(call|output)|get(status)?output|read|communicate|"
    r"eval|exec|loads?|unsafe_load|render_template_string|Template"
)
_REPLACEABLE_KEYWORDS = ("shell", "executable", "stdout", "stderr", "capture_output", "Loader")
_REFUSES = re.compile(r"abort|exit|jsonify|redirect|print|warning|error|\w*(Response|Error|Exception)\w*")
_GUARDS = ("If", "While", "Assert", "Raise", "Try", "ExceptHandler", "With", "AsyncWith")
_HEADS = ("If", "Assert", "Try", "For", "With", "AsyncWith")


class Version:
    def __init__(self, folder: str, paths: list[str], facts: dict[str, list[str]]) -> None:
        self.files = {}
        for index, path in enumerate(paths):
            with open(f"{folder}/{index}", "rb") as file:
                self.files[path] = list(items_of(path, ast.parse(file.read())))
        self.items = [item for items in self.files.values() for item in items]
        self._ran, places = set(facts["ran"]), set(facts["calls"])
        self.calls = {item for item in self.items if not item.name and _is_at(item, places)}
        self.feeders: set[Item] = set()

    def readers(self, item: Item) -> list[Item]:
        names = item.writes or {item.name}
        return [other for other in self.files[item.path] if other is not item and names & other.reads]

    def ran(self, item: Item) -> bool:
        """A module's constant is set before the controls start, so all that reads it has to have run."""
        if _is_at(item, self._ran):
            return True
        readers = [] if item.function or not item.writes else self.readers(item)
        return bool(readers) and all(_is_at(reader, self._ran) for reader in readers)

    def has_name(self, path: str, name: str) -> bool:
        return hasattr(builtins, name) or any(
            name == item.name or name in item.writes or name in item.reads for item in self.files[path]
        )


def _is_at(item: Item, places: set[str]) -> bool:
    return any(f"{item.path}:{line}" in places for line in item.lines)


def _shape(node: ast.AST) -> str:
    """Without its calls' arguments, which a fix changes."""
    if isinstance(node, ast.Call):
        return f"{_shape(node.func)}()"
    own = ast.unparse(node) if isinstance(node, (ast.Name, ast.Constant)) else type(node).__name__
    return f"{own} {getattr(node, 'attr', '')}({','.join(map(_shape, ast.iter_child_nodes(node)))})"


def _checks(item: Item) -> Iterator[tuple[str, str]]:
    """What in a statement may guard something: a key for each, and its spelling."""
    tests = [item.node.test] if isinstance(item.node, (ast.If, ast.While)) else []
    for node in item.walk():
        tests += [node.test] if isinstance(node, ast.IfExp) else getattr(node, "ifs", [])
        tests += node.values[:-1] if isinstance(node, ast.BoolOp) else []
        name = called_name(node)
        if name and not _REPLACEABLE.fullmatch(name):
            yield name, f"{name}()"
        if isinstance(node, ast.Constant) and type(node.value) in (int, float):
            yield repr(node.value), repr(node.value)
        for keyword in node.keywords if isinstance(node, ast.Call) and name != "format" else ():
            if keyword.arg not in _REPLACEABLE_KEYWORDS:
                yield f"{keyword.arg}=", f"{keyword.arg or '**'}="
    yield from ((_shape(test), ast.unparse(test)) for test in tests)


def _choices(items: list[Item]) -> Iterator[tuple[str, Item]]:
    """What may treat other inputs or results unlike the controls', on a line that ran."""
    for item in items:
        for node in () if _refuses(item) else item.walk():
            if isinstance(node, (ast.IfExp, ast.Slice)):
                yield (
                    ast.unparse(node.test) if isinstance(node, ast.IfExp) else f"[{ast.unparse(node)}]",
                    item,
                )


def _refuses(item: Item) -> bool:
    """Whether it only turns an input away, under a check that the patch adds."""
    if not item.outer or not item.outer.changed or item.outer.kind not in ("If", "ExceptHandler", "Try"):
        return False
    if item.kind not in ("Return", "Expr"):
        return item.kind in ("Raise", "Continue", "ExceptHandler")
    callees = [node.func for node in item.walk() if isinstance(node, ast.Call)]
    named = {node for callee in callees for node in ast.walk(callee)}
    return all(_REFUSES.fullmatch(called_name(node) or "abort") for node in item.walk()) and not any(
        (isinstance(node, ast.Name) and node not in named and item.kind == "Return")
        or (isinstance(node, ast.Constant) and node.value is True)
        for node in item.walk()
    )


def _removal(item: Item, old: Version, new: Version) -> str | None:
    if item.kind == "import":
        again = [other for other in new.files[item.path] if other.key()[1:] == item.key()[1:]]
        is_needed = item.name == "*" or any(item.name in other.reads for other in new.files[item.path])
        return "changes an import that is used" if is_needed and not again else None
    if item.kind == "decorator":
        return "removes or changes a decorator"
    if item.name:
        return "removes or changes a definition"
    if item not in old.feeders:
        return (
            "removes or changes a guard" if item.kind in _GUARDS else "changes what has no part in the call"
        )
    if not old.ran(item):
        return "changes a line that no control ran"
    in_place = (
        other.path == item.path and other.kept_before == item.kept_before and _is_within(other, item)
        for other in new.calls
    )
    # One that only builds the text for a later call may go altogether.
    is_call = item in old.calls and not (item.writes and old.calls.intersection(old.readers(item)))
    return "moves the call" if is_call and not any(in_place) else None


def _is_within(item: Item, other: Item) -> bool:
    """Whether it is in all the blocks that the other is in."""
    blocks = iter(item.context)
    return all(block in blocks for block in other.context)


def _succeeds(item: Item, old: Item) -> bool:
    place = item.path, item.kept_before, item.changed, item.kind, item.writes
    return place == (old.path, old.kept_before, old.changed, old.kind, old.writes) and _is_within(item, old)


def _addition(item: Item, old: Version, new: Version) -> str | None:
    items = new.files[item.path]
    in_new_function = bool(item.function and item.function.changed)
    if item.kind == "decorator":
        return "adds a decorator"
    if item.kind in ("parameter", "option"):
        later = (other for other in items[items.index(item) :] if other.outer is item.outer)
        shifts = any(isinstance(other.node, ast.arg) and not other.changed for other in later)
        return None if in_new_function or (item.kind == "option" and not shifts) else "changes a signature"
    if item.name:
        known = any(other.key()[1:] == item.key()[1:] for other in old.files[item.path])
        if item.name == "*" or (old.has_name(item.path, item.name) and not (known and item.kind == "import")):
            return f"gives `{item.name}` another meaning"
        is_used = any(map(new.ran, new.readers(item))) or any(map(_refuses, new.readers(item)))
        return None if is_used or not isinstance(item.node, DEFINITIONS) else "adds code that no control ran"
    if _refuses(item):
        return None
    if not new.ran(item) and item.kind != "Try":
        return "adds a line that no control ran"
    added = {other.name for other in items if other.changed and isinstance(other.node, DEFINITIONS)}
    stores = [node for node in item.walk() if isinstance(getattr(node, "ctx", None), ast.Store)]
    is_scratch = all(
        isinstance(node, ast.Name) and (in_new_function or not old.has_name(item.path, node.id))
        for node in stores
    ) and bool(stores and new.readers(item))
    fits = (
        item in new.feeders
        or item.kind in _HEADS
        or is_scratch
        or (item.kind == "Return" and in_new_function)
        or (isinstance(item.node, ast.Expr) and called_name(item.node.value) in added)
    )
    return None if fits else "adds what has no part in the call"


def _objections(request: dict[str, Any]) -> Iterator[tuple[str | None, Item, str]]:
    old, new = (Version(folder, request["paths"], request[folder]) for folder in ("old", "new"))
    for path in request["paths"]:
        pair(old.files[path], new.files[path])
    removed, added = ([item for item in version.items if item.changed] for version in (old, new))
    # A lazy query runs far from the flagged statement, which is then followed to what took its place.
    flagged = [item for item in old.items if not item.name and _is_at(item, {request["flagged"]})]
    successors = {item for item in new.items for one in flagged if _succeeds(item, one) and new.ran(item)}
    old.feeders = feeders(old.items, {*old.calls, *flagged})
    new.feeders = feeders(new.items, new.calls | successors)
    for item in removed:
        yield _removal(item, old, new), item, "line"
    kept = Counter(key for item in added for key, _ in _checks(item))
    for item in removed:
        for key, spelling in _checks(item):
            kept[key] -= 1
            yield f"drops `{spelling[:80]}`, which may be a guard" if kept[key] < 0 else None, item, "line"
    for item in added:
        yield _addition(item, old, new), item, "its new line"
    known = {spelling for spelling, _ in _choices(removed)}
    for spelling, item in _choices(added):
        if spelling not in known:
            yield (
                f"adds `{spelling[:80]}`, which may treat other values unlike the control's",
                item,
                "its new line",
            )


def main() -> None:
    objections = _objections(json.load(sys.stdin))
    found = (f"{deed} ({item.path}, {line} {item.lines.start})" for deed, item, line in objections if deed)
    print(next(found, "OK"), end="")
