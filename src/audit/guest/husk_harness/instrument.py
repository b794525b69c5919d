"""Rewrites the repo's modules as they load, with the same behaviour and line numbers, to learn three things.

They are what the code asks of an input, what the flagged statements build, and the objects that each `def`
makes, nested ones too.
"""

from __future__ import annotations

import ast
import builtins
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any, TypeVar

from . import hints, plan, recorder, sources, wraps

T = TypeVar("T")

#: By path and name: what each definition made last, with its decorators and without.
decorated: dict[tuple[str, str], Any] = {}
bare: dict[tuple[str, str], Any] = {}


def keep(path: str, name: str, outermost: bool) -> Callable[[T], T]:
    def store(made: T) -> T:
        (decorated if outermost else bare)[path, name] = made
        return made

    return store


def _hook(name: str, at: ast.AST, *arguments: Any) -> ast.expr:
    function = ast.Attribute(ast.Name("__husk__", ast.Load()), name, ast.Load())
    values = [value if isinstance(value, ast.expr) else ast.Constant(value) for value in arguments]
    call = ast.Call(function, values, [])
    for node in (call, function, function.value, *values):
        if not hasattr(node, "lineno"):
            ast.copy_location(node, at)
    return call


def _is_call_of(name: str, node: ast.AST) -> bool:
    return (
        isinstance(node, ast.Call)
        and sources.called_name(node) == name
        and len(node.args) == 1
        and not isinstance(node.args[0], ast.Starred)
    )


def _is_plain(node: ast.expr) -> bool:
    return (
        _is_plain(node.value)
        if isinstance(node, ast.Attribute)
        else isinstance(node, (ast.Constant, ast.Name))
    )


class _Questions(ast.NodeTransformer):
    def visit_Compare(self, node: ast.Compare) -> ast.AST:
        self.generic_visit(node)
        sides = [node.left, *node.comparators]
        for side in sides:
            if isinstance(side, ast.Call) and _is_call_of("len", side):
                # In a lambda, since the code might not have evaluated a limit, and that may fail.
                limits = [other for other in sides if _is_plain(other)]
                later = ast.Lambda(
                    ast.arguments([], [], None, [], [], None, []),
                    ast.copy_location(ast.List(limits, ast.Load()), side),
                )
                side.args[0] = _hook("sized", side, side.args[0], later)
        how = type(node.ops[0]).__name__
        if len(node.ops) > 1 or how not in hints.COMPARISONS:
            return node
        return _hook("compare", node, node.left, how, node.comparators[0])

    def visit_Subscript(self, node: ast.Subscript) -> ast.AST:
        self.generic_visit(node)
        is_key = isinstance(node.slice, (ast.Name, ast.Call, ast.Subscript)) or isinstance(
            getattr(node.slice, "value", None), str
        )
        return (
            _hook("item", node, node.value, node.slice) if isinstance(node.ctx, ast.Load) and is_key else node
        )

    def visit_Call(self, node: ast.Call) -> ast.AST:
        self.generic_visit(node)
        name = sources.called_name(node)
        if (not node.args and name != "split") or any(isinstance(given, ast.Starred) for given in node.args):
            return node
        if (name, len(node.args)) in (("join", 1), ("map", 2)):
            node.args[-1] = _hook("iterated", node.args[-1], node.args[-1])
        elif name in wraps.DECODERS:
            at = -1 if name == "normalize" else 0
            node.args[at] = _hook("decoded", node, node.args[at], wraps.DECODERS[name])
        elif name in hints.METHODS and isinstance(node.func, ast.Attribute):
            node.func = _hook("method", node.func, node.func.value, name)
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

    def visit_Constant(self, node: ast.AST) -> ast.AST:
        return node

    # Annotations may be read as text, so they stay as they are.
    visit_arg = visit_Name = visit_Constant

    def visit_AnnAssign(self, node: ast.AnnAssign) -> ast.AST:
        node.value = node.value and self.visit(node.value)
        return node

    def visit_FunctionDef(self, node: ast.FunctionDef | ast.AsyncFunctionDef) -> ast.AST:
        node.body = [self.visit(statement) for statement in node.body]
        return node

    visit_AsyncFunctionDef = visit_FunctionDef


def _watch(node: ast.expr, statement: tuple[str, int]) -> ast.expr:
    """The expression, reporting its value and those of its calls' arguments."""
    site = sources.site_of(node)
    if isinstance(node, ast.Call):
        if isinstance(node.func, ast.Attribute) and (isinstance(node.func.value, ast.Call) or not node.args):
            node.func.value = _watch(node.func.value, statement)
        if sources.called_name(node) not in ("join", "format", "replace", "joinpath"):
            # A later list or dictionary has values to be bound.
            node.args = [
                part
                if index and isinstance(part, (ast.Tuple, ast.List, ast.Dict))
                else _watch(part, statement)
                for index, part in enumerate(node.args)
            ]
            for keyword in node.keywords:
                keyword.value = _watch(keyword.value, statement) if keyword.arg != "params" else keyword.value
    elif isinstance(node, ast.Await):
        node.value = _watch(node.value, statement)
    is_word = isinstance(node, ast.Constant) and " " not in str(node.value)
    return node if is_word or isinstance(node, ast.Starred) else _hook("made", node, node, statement, site)


def _watch_flagged(path: str, tree: ast.Module) -> None:
    for statement in {sources.flagged_statement(tree, *lines) for lines in plan.FLAGGED.get(path, ())} - {
        None
    }:
        assert statement
        for field in ("value", "iter", "test"):
            if isinstance(value := getattr(statement, field, None), ast.expr):
                setattr(statement, field, _watch(value, (path, statement.lineno)))
        for entered in getattr(statement, "items", ()):
            entered.context_expr = _watch(entered.context_expr, (path, statement.lineno))


def rewrite(source: bytes, filename: str) -> ast.Module:
    path = plan.relative(filename)
    tree = ast.parse(source, filename)
    _watch_flagged(path, tree)
    _Questions().visit(tree)
    for scope in sources.scopes_of(path, tree):
        if isinstance(scope.node, sources.DEFINITIONS):
            decorators = scope.node.decorator_list
            first, last = (decorators[0], decorators[-1]) if decorators else (scope.node, scope.node)
            decorators.insert(0, _hook("keep", first, path, scope.name, True))
            decorators.append(_hook("keep", last, path, scope.name, False))
    return tree


vars(builtins)["__husk__"] = SimpleNamespace(**vars(hints), keep=keep, made=recorder.made)
