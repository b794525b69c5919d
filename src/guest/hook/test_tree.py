"""Reads a test's syntax tree, and adds the calls that tell test_suite.py what is defined, runs and fails.

No line moves, and no frame is added. The `ast` module would take longer to import than most jobs to run.
"""

from __future__ import annotations

import _ast as ast

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
DEFINITIONS = (*FUNCTIONS, ast.ClassDef)
CATCH_ALL = {"Exception", "BaseException"}


def walk(*roots: Any) -> list[Any]:
    nodes = [root for root in roots if root]
    for node in nodes:
        for field in node._fields:
            value = getattr(node, field, None)
            nodes += [
                part for part in (value if isinstance(value, list) else [value]) if isinstance(part, ast.AST)
            ]
    return nodes


def names(*roots: Any) -> set[str]:
    """The variables and attributes that are read."""
    read = [node for node in walk(*roots) if isinstance(getattr(node, "ctx", None), ast.Load)]
    return {getattr(node, "id", "") or getattr(node, "attr", "") for node in read} - {""}


def holds(roots: list[Any], *kinds: type) -> bool:
    return any(isinstance(node, kinds) for node in walk(*roots))


def parse(source: str | bytes, path: str) -> Any:
    return compile(source, path, "exec", ast.PyCF_ONLY_AST, dont_inherit=True, optimize=0)


def statement(source: str, place: Any) -> Any:
    made = parse(source, "").body[0]
    for node in walk(made):
        for name in node._attributes:
            setattr(node, name, getattr(place, name))
    return made


def within(manager: str, body: list[Any]) -> list[Any]:
    block = statement(f"with _husk.{manager}: pass", body[0])
    block.body = body
    return [block]


class Definition:
    """A class, or a function that may be a test."""

    def __init__(self, node: Any, asserts: bool, unused: bool) -> None:
        self.name: str = node.name
        self.line: int = node.lineno
        self.asserts = asserts
        self.unused = unused  # Nothing else in the test names it.
        self.decorated = bool(node.decorator_list)
        self.ran = False


class Tree:
    def __init__(self, source: bytes, path: str) -> None:
        tree = parse(source, path)
        nodes = walk(tree)
        self.mentioned = names(tree)
        self._asserting: set[str] = set()  # The test's functions that assert, themselves or through another.
        functions = [node for node in nodes if isinstance(node, FUNCTIONS)]
        while found := {node.name for node in functions if self._judges(node)} - self._asserting:
            self._asserting |= found
        self.loose_asserts = self._asserts(*(node for node in tree.body if not isinstance(node, DEFINITIONS)))
        self.exit_lines = {
            line
            for node in nodes
            if isinstance(node, (ast.Call, ast.Raise)) and self._exits(node)
            for line in range(node.lineno, (node.end_lineno or node.lineno) + 1)
        }
        # The line of the last statement that an earlier exit would leave unjudged.
        self.last_check = max((node.lineno for node in tree.body if self._is_check(node)), default=0)
        self.requires_pytest = False
        self.definitions: list[Definition] = []
        self._rewrite(tree, tree, False)
        self.code = compile(tree, path, "exec", dont_inherit=True, optimize=0)

    def _asserts(self, *roots: Any) -> bool:
        return holds(list(roots), ast.Assert) or any(
            name.lower().startswith("assert") or name in ("fail", "raises") or name in self._asserting
            for name in names(*roots)
        )

    def _judges(self, definition: Any) -> bool:
        """`if wrong: raise` and `sys.exit(wrong)` are assertions by other means."""
        return self._asserts(*definition.body) or any(
            (isinstance(node, ast.If) and (holds([node], ast.Raise) or "exit" in names(node)))
            or (isinstance(node, ast.Call) and "exit" in names(node.func) and names(*node.args))
            for node in walk(*definition.body)
        )

    def _exits(self, node: Any) -> bool:
        called = node.func if isinstance(node, ast.Call) else node.exc
        return bool(names(called) & {"exit", "quit", "SystemExit", "main"})

    def _is_check(self, node: Any) -> bool:
        """`assert False` and `raise` after an exit are only the other way to end."""
        if isinstance(node, ast.Assert):
            return not isinstance(node.test, ast.Constant)
        return not isinstance(node, ast.Raise) and self._asserts(node)

    def _expects_failure(self, node: Any) -> bool:
        """Whether a `try` is there to see its body fail, and not to count or hide the failure."""
        for handler in node.handlers:
            caught = names(handler.type) or CATCH_ALL
            if self._asserts(*handler.body, *node.orelse) or holds(node.orelse, ast.Raise):
                continue
            if caught & CATCH_ALL or (
                "AssertionError" in caught and holds(handler.body, ast.Call, ast.AugAssign)
            ):
                return False
        return bool(node.handlers)

    def _rewrite(self, parent: Any, scope: Any, guarded: bool) -> None:
        for field in ("body", "orelse", "finalbody", "handlers", "cases"):
            block = getattr(parent, field, None)
            if isinstance(block, list):
                setattr(parent, field, [new for node in block for new in self._replace(node, scope, guarded)])

    def _replace(self, node: Any, scope: Any, guarded: bool) -> list[Any]:
        if isinstance(node, DEFINITIONS):
            return self._define(node, scope)
        if isinstance(node, (ast.Import, ast.ImportFrom)) and not guarded:
            modules = (
                [node.module] if isinstance(node, ast.ImportFrom) else [name.name for name in node.names]
            )
            self.requires_pytest |= "pytest" in modules
        if isinstance(node, ast.Assert):
            # `assert False` marks a place that mustn't be reached, even if its own `try` would catch it.
            always = guarded and isinstance(node.test, ast.Constant)
            either = statement(f"0 or _husk.assert_failed({always})", node.test).value
            either.values[0], node.test = node.test, either
        is_try = hasattr(node, "handlers")
        expected = is_try and self._expects_failure(node)
        self._rewrite(node, scope, guarded or is_try)
        if expected:
            node.body = within("tolerance", node.body)
        head = [node] if isinstance(node, ast.Expr) else getattr(node, "items", [])
        if any("raises" in name.lower() or name == "suppress" for name in names(*head)):
            return within("tolerance", [node])
        return [node]

    def _define(self, node: Any, scope: Any) -> list[Any]:
        definition = Definition(node, self._judges(node), node.name not in self.mentioned)
        self._rewrite(node, node, False)
        is_class, is_method = isinstance(node, ast.ClassDef), isinstance(scope, ast.ClassDef)
        unused_check = definition.asserts and definition.unused and not node.name.startswith("_")
        on_top = isinstance(scope, ast.Module)
        if not (
            is_class or node.name.startswith("test") or (on_top and (unused_check or node.name == "check"))
        ):
            return [node]
        self.definitions.append(definition)
        number = len(self.definitions) - 1
        if not is_class:
            first = node.body[0]
            start = int(isinstance(first, ast.Expr) and isinstance(first.value, ast.Constant))  # A docstring.
            node.body[start:] = within(f"running({number})", node.body[start:] or [statement("pass", first)])
        if is_class or not is_method:
            return [node, statement(f"_husk.defined({number}, {node.name})", node)]
        if any(
            getattr(later, "name", "") == node.name and later.lineno > node.lineno for later in scope.body
        ):
            node.name += f"_line_{node.lineno}"  # Or the later method would replace it.
        return [node]
