"""Rewrites the repo's modules as they load, with the same behaviour and line numbers, to learn three things.

They are what an input is compared with, what the flagged statement builds, and the objects that each `def`
makes, nested ones too.
"""

from __future__ import annotations

import ast
import builtins
import itertools
import operator
import sys
from collections.abc import Callable
from typing import Any, TypeVar

from . import inputs, plan, recorder, sources

T = TypeVar("T")

#: By path and name: what each definition made last, with its decorators and without.
decorated: dict[tuple[str, str], Any] = {}
bare: dict[tuple[str, str], Any] = {}

_COMPARISONS: dict[str, Callable[[Any, Any], Any]] = {
    "Eq": operator.eq,
    "NotEq": operator.ne,
    "Lt": operator.lt,
    "LtE": operator.le,
    "Gt": operator.gt,
    "GtE": operator.ge,
    "In": lambda item, whole: item in whole,
    "NotIn": lambda item, whole: item not in whole,
}
_SPLITS = ("split", "rsplit", "partition", "rpartition")
_CONTAINERS: tuple[type, ...] = (list, tuple, set, frozenset, dict, type({}.keys()), type({}.values()))


def keep(path: str, name: str, outermost: bool) -> Callable[[T], T]:
    def store(made: T) -> T:
        (decorated if outermost else bare)[path, name] = made
        return made

    return store


def among(value: T, whole: Any) -> T:
    if type(whole) in _CONTAINERS:
        members = [item for item in itertools.islice(whole, 8) if isinstance(item, (str, int))]
        for slot in inputs.slots_equal_to(value):
            for member in members:
                inputs.suggest(slot, member)
        if isinstance(value, str) and not inputs.probe:
            # An extension that is looked up among the allowed ones.
            for slot, choice in inputs.asked.items():
                if choice.text.endswith(".txt") and value in ("txt", ".txt") and members:
                    inputs.suggest(slot, choice.text.removesuffix(value) + str(members[0]))
    return value


def compare(left: Any, how: str, right: Any) -> Any:
    if inputs.asked:
        if how.endswith("In"):
            among(left, right)
            if isinstance(left, str) and type(right) is str and left not in right:
                for slot in inputs.slots_equal_to(right):
                    inputs.suggest(slot, f"{right}{left}{right}")
        elif how.endswith("Eq"):
            among(left, [right])
            among(right, [left])
        elif type(right) is int and right > 1:
            among(left, [right + 1])
    return _COMPARISONS[how](left, right)


def item(whole: Any, key: Any) -> Any:
    if inputs.asked and type(whole) is dict:
        among(key, whole)
    return whole[key]


def method(receiver: Any, name: str) -> Any:
    bound = getattr(receiver, name)
    if not inputs.asked or type(receiver) not in (dict, str):
        return bound

    def watched(first: Any, *rest: Any) -> Any:
        if name == "get":
            among(first, receiver)
        for slot in inputs.slots_equal_to(receiver) if name in _SPLITS and isinstance(first, str) else ():
            if first not in receiver:
                inputs.suggest(slot, f"{receiver}{first}{receiver}")
        for slot in inputs.slots_equal_to(receiver) if name.endswith("with") and not bound(first) else ():
            for end in first if isinstance(first, tuple) else [first]:
                inputs.suggest(slot, f"{end}{receiver}" if name == "startswith" else f"{receiver}{end}")
        return bound(first, *rest)

    return watched


def iterated(value: T) -> T:
    """Text can be iterated too, so no error tells the search that a list was meant."""
    for slot in inputs.slots_equal_to(value):
        inputs.turns.extend(
            turn
            for turn in inputs.remedies
            if turn[0] == slot and turn[1].shape == "list" and turn not in inputs.turns
        )
    return value


def made(value: T) -> T:
    recorder.made(value)
    return value


def _hook(name: str, at: ast.AST, *arguments: ast.expr | str | bool) -> ast.expr:
    function = ast.Attribute(ast.Name("__husk__", ast.Load()), name, ast.Load())
    values = [value if isinstance(value, ast.expr) else ast.Constant(value) for value in arguments]
    call = ast.Call(function, values, [])
    for node in (call, function, function.value, *values):
        if not hasattr(node, "lineno"):
            ast.copy_location(node, at)
    return call


class _Comparisons(ast.NodeTransformer):
    def visit_Compare(self, node: ast.Compare) -> ast.AST:
        self.generic_visit(node)
        how = type(node.ops[0]).__name__
        if len(node.ops) > 1 or how not in _COMPARISONS:
            return node
        return _hook("compare", node, node.left, how, node.comparators[0])

    def visit_Subscript(self, node: ast.Subscript) -> ast.AST:
        self.generic_visit(node)
        if isinstance(node.ctx, ast.Load) and isinstance(node.slice, (ast.Name, ast.Call, ast.Subscript)):
            return _hook("item", node, node.value, node.slice)
        return node

    def visit_Call(self, node: ast.Call) -> ast.AST:
        self.generic_visit(node)
        takes_items = (sources.called_name(node), len(node.args)) in (("join", 1), ("map", 2))
        if takes_items and not isinstance(node.args[-1], ast.Starred):
            node.args[-1] = _hook("iterated", node.args[-1], node.args[-1])
        watched = sources.called_name(node) in ("get", "startswith", "endswith", *_SPLITS)
        if watched and isinstance(node.func, ast.Attribute) and node.args and not node.keywords:
            node.func = _hook("method", node.func, node.func.value, node.func.attr)
        return node

    def visit_For(self, node: ast.For | ast.comprehension) -> ast.AST:
        self.generic_visit(node)
        node.iter = _hook("iterated", node.iter, node.iter)
        return node

    visit_comprehension = visit_For

    def visit_Match(self, node: Any) -> ast.AST:
        values = [part for case in node.cases for part in ast.walk(case.pattern)]
        constants: list[ast.expr] = [part for part in values if isinstance(part, ast.Constant)]
        self.generic_visit(node)
        node.subject = _hook("among", node.subject, node.subject, ast.Tuple(constants, ast.Load()))
        return node  # type: ignore[no-any-return]

    # Annotations may be read as text, so they stay as they are.

    def visit_arg(self, node: ast.arg) -> ast.AST:
        return node

    def visit_AnnAssign(self, node: ast.AnnAssign) -> ast.AST:
        node.value = node.value and self.visit(node.value)
        return node

    def visit_FunctionDef(self, node: ast.FunctionDef | ast.AsyncFunctionDef) -> ast.AST:
        node.body = [self.visit(statement) for statement in node.body]
        return node

    visit_AsyncFunctionDef = visit_FunctionDef


def _watch(node: ast.expr) -> ast.expr:
    """The expression, reporting its value and those of its calls' arguments."""
    if isinstance(node, ast.Call):
        if isinstance(node.func, ast.Attribute) and isinstance(node.func.value, ast.Call):
            node.func.value = _watch(node.func.value)
        if sources.called_name(node) not in ("join", "format", "replace", "joinpath"):
            # A later list or dictionary has values to be bound.
            node.args[1:] = [
                part if isinstance(part, (ast.Tuple, ast.List, ast.Dict)) else _watch(part)
                for part in node.args[1:]
            ]
            node.args[:1] = map(_watch, node.args[:1])
            for keyword in node.keywords:
                keyword.value = _watch(keyword.value) if keyword.arg != "params" else keyword.value
    elif isinstance(node, ast.Await):
        node.value = _watch(node.value)
    is_word = isinstance(node, ast.Constant) and " " not in str(node.value)
    return node if is_word or isinstance(node, ast.Starred) else _hook("made", node, node)


def _watch_flagged(tree: ast.Module) -> None:
    statement = sources.statement_at(tree, recorder.flagged_lines.start)
    for field in ("value", "iter", "test"):
        if isinstance(value := getattr(statement, field, None), ast.expr):
            setattr(statement, field, _watch(value))
    for entered in getattr(statement, "items", ()):
        entered.context_expr = _watch(entered.context_expr)


def rewrite(source: bytes, filename: str) -> ast.Module:
    path = plan.relative(filename)
    tree = ast.parse(source, filename)
    if path == plan.PATH and recorder.flagged_lines:
        _watch_flagged(tree)
    for scope in sources.scopes_of(path, tree):
        if isinstance(scope.node, sources.DEFINITIONS):
            decorators = scope.node.decorator_list
            first, last = (decorators[0], decorators[-1]) if decorators else (scope.node, scope.node)
            decorators.insert(0, _hook("keep", first, path, scope.name, True))
            decorators.append(_hook("keep", last, path, scope.name, False))
    _Comparisons().visit(tree)
    return tree


vars(builtins)["__husk__"] = sys.modules[__name__]
