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
STARTERS = {"submit", "map", "apply_async", "map_async", "Process"}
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


def marks_unreachable(node: Any) -> bool:
    if isinstance(node, ast.Assert):
        return isinstance(node.test, ast.Constant)
    return isinstance(node, ast.Raise) or (isinstance(node, ast.Expr) and "fail" in names(node))


def past_docstring(node: Any) -> int:
    return int(isinstance(node.body[0], ast.Expr) and isinstance(node.body[0].value, ast.Constant))


def says_false(body: list[Any]) -> bool:
    return any(isinstance(node, ast.Constant) and node.value is False for node in walk(*body))


def called_name(node: Any) -> str:
    return getattr(node.func, "id", "") if isinstance(node, ast.Call) else ""


def is_checker(node: Any) -> bool:
    """As HumanEval's `check(candidate)`, which is given the function to try."""
    if node.name == "check" or isinstance(node, ast.ClassDef):
        return bool(node.name == "check")
    called = set(map(called_name, walk(*node.body)))
    return node.name.startswith(("check", "verify", "validate")) and any(
        one.arg in called for one in node.args.args
    )


class Definition:
    """A class, or a function that may be a test."""

    def __init__(self, node: Any, asserts: bool, unused: bool) -> None:
        self.name: str = node.name
        self.line: int = node.lineno
        self.asserts = asserts
        self.unused = unused  # Nothing else in the test names it.
        self.is_checker = is_checker(node)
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
        # What runs in an executor or another process can fail, and even run, unseen.
        self.concurrent = b"futures" in source or b"multiprocessing" in source
        starts = [node for node in nodes if isinstance(node, ast.Call) and names(node.func) & STARTERS]
        self._handed_on = names(*starts) if self.concurrent else set()
        self.checks = [
            node.name
            for node in tree.body
            if isinstance(node, FUNCTIONS) and self._asserts_itself(*node.body)
        ]
        self.asserts_outside_checks = self._asserts_itself(
            *(node for node in tree.body if not isinstance(node, FUNCTIONS))
        )
        self.has_only_examples = b">>>" in source and b"doctest" not in source and not self._asserts(tree)
        self._tests = {
            node.name for node in functions if node.name.startswith("test") or node.name == "check"
        }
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

    def _asserts_itself(self, *roots: Any) -> bool:
        return holds(list(roots), ast.Assert) or any(
            name.lower().startswith("assert") or name in ("fail", "raises") for name in names(*roots)
        )

    def _asserts(self, *roots: Any) -> bool:
        return self._asserts_itself(*roots) or not self._asserting.isdisjoint(names(*roots))

    def _judges(self, definition: Any) -> bool:
        """`if wrong: raise` and `sys.exit(wrong)` are assertions by other means."""
        return self._asserts(*definition.body) or any(
            (isinstance(node, ast.If) and (holds([node], ast.Raise) or "exit" in names(node)))
            or (isinstance(node, ast.Call) and "exit" in names(node.func) and names(*node.args))
            or (
                isinstance(node, ast.Return)
                and getattr(definition, "name", "") == "check"
                and holds([node], ast.Compare)
            )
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

    def _hiding_handlers(self, node: Any) -> list[Any]:
        """Those that are there to count or hide a failure, and not to see their `try` fail."""
        found = []
        for handler in node.handlers:
            caught = names(handler.type) or CATCH_ALL
            if self._asserts(*handler.body, *node.orelse) or holds(node.orelse, ast.Raise):
                continue
            notes_it = holds(handler.body, ast.Call, ast.AugAssign) or says_false(handler.body)
            if caught & CATCH_ALL or ("AssertionError" in caught and notes_it):
                found.append(handler)
        return found

    def _rewrite_try(self, node: Any, scope: Any) -> None:
        hiding = self._hiding_handlers(node)
        has_to_hold = self._judges(node) and not any(map(marks_unreachable, node.body))
        self._rewrite(node, scope, True)
        if node.handlers and not hiding:
            node.body = within("tolerance", node.body)
        for handler in hiding:
            if has_to_hold and not isinstance(handler.body[0], (ast.Pass, ast.Continue)):
                handler.body.insert(0, statement("_husk.caught()", handler))

    def _heed_result(self, node: Any) -> None:
        """Of a test whose caller drops what it returns, or only prints that."""
        for call in node.value.args if called_name(node.value) == "print" else [node.value]:
            if (name := called_name(call)) in self._tests:
                heeding = statement(f"_husk.returned({name!r}, 0)", call).value
                heeding.args[1] = ast.Call(
                    call.func,
                    call.args,
                    call.keywords,
                    **{key: getattr(call, key) for key in call._attributes},
                )
                call.func, call.args, call.keywords = heeding.func, heeding.args, []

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
        if hasattr(node, "handlers"):
            self._rewrite_try(node, scope)
        else:
            self._rewrite(node, scope, guarded)
        if isinstance(node, ast.Expr):
            self._heed_result(node)
        head = [node] if isinstance(node, ast.Expr) else getattr(node, "items", [])
        if any("raises" in name.lower() or name == "suppress" for name in names(*head) - self._tests):
            return within("tolerance", [node])
        return [node]

    def _define(self, node: Any, scope: Any) -> list[Any]:
        definition = Definition(node, self._judges(node), node.name not in self.mentioned)
        self._rewrite(node, node, False)
        is_class, is_method = isinstance(node, ast.ClassDef), isinstance(scope, ast.ClassDef)
        unused_check = definition.asserts and definition.unused and not node.name.startswith("_")
        on_top = isinstance(scope, ast.Module)
        if on_top and node.name in self.checks:
            node.body.insert(past_docstring(node), statement("_husk.checked = True", node.body[0]))
        handed_on = definition.asserts and node.name in self._handed_on
        if not (
            is_class
            or node.name.startswith("test")
            or (on_top and (unused_check or handed_on or node.name == "check"))
        ):
            return [node]
        self.definitions.append(definition)
        number = len(self.definitions) - 1
        if not is_class:
            first, start = node.body[0], past_docstring(node)
            node.body[start:] = within(f"running({number})", node.body[start:] or [statement("pass", first)])
        if is_class or not is_method:
            return [node, statement(f"_husk.defined({number}, {node.name})", node)]
        if any(
            getattr(later, "name", "") == node.name and later.lineno > node.lineno for later in scope.body
        ):
            node.name += f"_line_{node.lineno}"  # Or the later method would replace it.
        return [node]
