"""Follows an expression back through the repo's source, to what its text is made of.

Constants and numbers are made of nothing. Whatever is neither those nor an input is foreign: a row, a file,
the environment, an unknown call, or what the walk can't follow.
"""

from __future__ import annotations

import ast
import re
from collections.abc import Iterable
from typing import NamedTuple

from . import aliases, bindings, bypasses, libraries, sources, wraps
from .bindings import Binding, Imported, Target, scope_of, target_of
from .sources import Scope


class Source(NamedTuple):
    #: "input", "decoded", "foreign", "untaken" for a statement that no control ran, or "way" for an input's
    #: way to the call that probes may not have taken.
    kind: str
    place: str
    #: The parameter's name, and the key that the input is read by.
    name: str = ""
    key: str = ""


Sources = frozenset[Source]
_NONE: Sources = frozenset()


def source_at(kind: str, node: ast.AST, scope: Scope, name: str = "", key: str = "") -> Sources:
    place = f"`{ast.unparse(node)[:80]}` at {scope.path}:{getattr(node, 'lineno', 0)}"
    return frozenset([Source(kind, place, name, key)])


def _inputs(found: Sources) -> set[tuple[str, str]]:
    return {(source.name, source.key) for source in found if source.kind == "input"}


def _key_in(nodes: list[ast.expr], otherwise: str) -> str:
    value = getattr(nodes[0], "value", None) if nodes else None
    return value if isinstance(value, str) else otherwise


def _is_enum(target: Target) -> bool:
    return isinstance(target, Scope) and any(
        "Enum" in ast.unparse(base) or "Choices" in ast.unparse(base)
        for base in getattr(target.node, "bases", ())
    )


def _class_around(scope: Scope) -> Scope:
    return _class_around(scope.outer) if scope.outer and scope.is_function else scope


class Walk:
    def __init__(self, entry: Scope, by_control: list[frozenset[str]]) -> None:
        self._entry, self._by_control = entry, by_control
        self._covered = frozenset[str]().union(*by_control)
        self._files = {place.rpartition(":")[0] for place in self._covered}
        self._known: dict[tuple[ast.AST, str], Sources] = {}
        self._calls: dict[Scope, list[tuple[ast.Call, Scope]]] = {}

    def of_all(self, nodes: Iterable[ast.AST], scope: Scope, key: str = "") -> Sources:
        return _NONE.union(*(self.of(node, scope, key) for node in nodes))

    def of(self, node: ast.AST, scope: Scope, key: str = "") -> Sources:
        if (node, key) not in self._known:
            self._known[node, key] = _NONE  # A loop adds nothing to itself.
            self._known[node, key] = self._walk(node, scope, key)
        return self._known[node, key]

    def _walk(self, node: ast.AST, scope: Scope, key: str) -> Sources:
        if setting := bindings.setting_read_by(node):
            return self._of_bindings(bindings.of_attribute(setting, scope.path, True), node, scope, key)
        if bypasses.reads_more_than_is_checked(node, scope):
            return source_at("way", node, scope)
        if isinstance(node, (ast.Name, ast.Attribute)):
            return self._of_name(node, scope, key)
        if isinstance(node, ast.Call):
            return self._of_call(node, scope, key)
        # What only chooses among texts adds none.
        if isinstance(node, ast.Subscript):
            return self.of(node.value, scope, _key_in([node.slice], key))
        if isinstance(node, ast.IfExp):
            one, other = self.of(node.body, scope, key), self.of(node.orelse, scope, key)
            # Lines that ran don't tell which arm did.
            return one | other | (source_at("way", node, scope) if _inputs(one) & _inputs(other) else _NONE)
        if isinstance(node, (ast.Compare, ast.UnaryOp, ast.comprehension, ast.arguments)):
            return _NONE
        if (
            isinstance(node, ast.BinOp)
            and isinstance(node.op, ast.Mult)
            and isinstance(node.left, (ast.Constant, ast.List))
        ):
            return self.of(node.left, scope)
        is_kept = isinstance(node, (ast.Await, ast.BoolOp, ast.NamedExpr))
        return self.of_all(ast.iter_child_nodes(node), scope, key if is_kept else "")

    def _of_library(self, dotted: str, node: ast.AST, scope: Scope, key: str) -> Sources | None:
        """None where the result is made of the arguments."""
        if libraries.PURE.fullmatch(dotted):
            return None
        if libraries.HARMLESS.fullmatch(dotted):
            return _NONE
        if libraries.INPUTS.fullmatch(dotted):
            return source_at("input", node, scope, key=key)
        if dotted.startswith("django.conf.settings."):
            found = bindings.of_attribute(dotted.split(".")[3], scope.path, True)
            return self._of_bindings(found, node, scope, key)
        return source_at("foreign", node, scope)

    def _of_name(self, node: ast.Name | ast.Attribute, scope: Scope, key: str) -> Sources:
        if getattr(node, "attr", "") in libraries.HARMLESS_ATTRIBUTES or ast.unparse(node).endswith(
            "request.method"
        ):
            return _NONE
        target = target_of(node, scope)
        if isinstance(target, Scope):
            return self._of_results(target, node, scope, key)
        if target and not target.path:
            return self._of_library(target.dotted, node, scope, key) or _NONE
        if target:
            module = sources.scopes(target.path)[0]
            found = bindings.of_variable(target.member, module)
            return self._of_global(target.member, module, found, node, scope, key)
        if isinstance(node, ast.Name):
            return self._of_variable(node, scope, key)
        base = target_of(node.value, scope)
        if _is_enum(base):
            return _NONE
        if isinstance(base, Scope) or getattr(node.value, "id", "") in ("self", "cls"):
            return self._of_member(
                node, base if isinstance(base, Scope) else _class_around(scope), scope, key
            )
        if node.attr in libraries.SERVER_PARTS and "request" in ast.unparse(node.value):
            return source_at("foreign", node, scope)
        changes = bindings.of_scope(scope).get("." + node.attr, [])
        if isinstance(node.value, ast.Name):
            elsewhere = aliases.Changes(self.callees)
            elsewhere.of_variable(node.value.id, scope, 0)
            changes = [*changes, *elsewhere.found.get(node.attr, ())]
        return self.of(node.value, scope, key) | _NONE.union(
            *(self._of_binding(at, scope, key) for at in changes)
        )

    def _of_member(self, node: ast.Attribute, owner: Scope, scope: Scope, key: str) -> Sources:
        """Any assignment of that name may change it, and only its own class or a base can define it."""
        found = bindings.of_attribute(node.attr, owner.path)
        family = {
            owner.short_name,
            *(ast.unparse(base).rpartition(".")[2] for base in getattr(owner.node, "bases", ())),
        }
        source = ast.unparse(owner.node)
        if re.search(r"\bsetattr\((self|cls)\b|\b(self|cls)\.__dict__|vars\(self\)", source):
            return source_at("foreign", node, scope)
        if any(_class_around(binding.scope).short_name in family for binding in found):
            outside = bindings.set_from_outside(node.attr, owner, True)
            return self._of_bindings([*found, *outside], node, scope, key)
        if node.attr in libraries.REQUEST_PARTS:
            return source_at("input", node, scope, key=key)
        # A data class's field is a parameter of its constructor.
        is_field = re.search(rf"^    {node.attr}: ", source, re.M)
        return (
            source_at("input", node, scope, key=node.attr) if is_field else source_at("foreign", node, scope)
        )

    def _of_variable(self, node: ast.Name, scope: Scope, key: str) -> Sources:
        owner = bindings.owner_of(node.id, scope)
        found = bindings.of_variable(node.id, owner)
        is_parameter = node.id in (parameter.arg for parameter in bindings.parameters(owner))
        if owner == scope:
            last = max(
                (at.statement.lineno for at in found if at.scope == scope and node.lineno in at.hides),
                default=0,
            )
            loops = (
                loop for loop in ast.walk(scope.node) if isinstance(loop, (ast.For, ast.AsyncFor, ast.While))
            )
            end = max(
                (sources.last_line(loop) for loop in loops if last < loop.lineno <= node.lineno), default=0
            )
            found = [
                at
                for at in found
                if at.scope != scope or last <= at.statement.lineno <= max(end, node.lineno)
            ]
            is_parameter &= not last
        given = self._of_parameter(node, owner, key) if is_parameter else _NONE
        skipping = self._of_skipping(node, given, found, scope, key)
        if is_parameter:
            changes = aliases.Changes(self.callees)
            changes.of_variable(node.id, owner, 0)
            return given.union(
                skipping,
                self._of_changes(changes, bindings.of_variable(node.id, owner), scope),
                *(self._of_binding(at, scope, key) for at in found),
            )
        if not owner.outer:
            return skipping | self._of_global(node.id, owner, found, node, scope, key)
        return skipping | self._of_bindings(found, node, scope, key)

    def _of_global(
        self, name: str, module: Scope, found: list[Binding], node: ast.AST, scope: Scope, key: str
    ) -> Sources:
        outside = bindings.set_from_outside(name, module, aliases.is_handed_on(module.path))
        return self._of_bindings([*found, *outside], node, scope, key)

    def _of_changes(self, changes: aliases.Changes, known: list[Binding], reader: Scope) -> Sources:
        statements = {binding.statement for binding in known}
        added = (at for at in changes.found.get("", ()) if at.statement not in statements)
        return _NONE.union(
            *(source_at("foreign", *place) for place in changes.lost),
            *(self._of_binding(at, reader, "") for at in added),
        )

    def _of_skipping(
        self, node: ast.Name, given: Sources, found: list[Binding], scope: Scope, key: str
    ) -> Sources:
        """An `if` that replaces an input with something made from it, and that no control went past."""
        for at in (at for at in found if at.scope == scope):
            own, place = self._of_binding(at, scope, key), f"{scope.path}:{at.statement.lineno}"
            test = isinstance(at.statement, ast.Assign) and bypasses.condition_of(at.statement, node, scope)
            if test and _inputs(given) & _inputs(own) and all(place in ran for ran in self._by_control):
                return source_at("way", test, scope)
            given |= own
        return _NONE

    def _of_bindings(self, found: list[Binding], node: ast.AST, scope: Scope, key: str) -> Sources:
        if all(binding.only_adds for binding in found):
            return source_at("foreign", node, scope)
        changes = aliases.Changes(self.callees)
        for binding in (binding for binding in found if not binding.only_adds):
            for value in binding.values:
                changes.follow(value, binding.scope.path, aliases.depth_of(value))
        # Those under the variable's own name were chosen by their place.
        own = bindings.of_scope(scope).get(getattr(node, "id", ""), [])
        return self._of_changes(changes, [*found, *own], scope).union(
            *(self._of_binding(binding, scope, key) for binding in found)
        )

    def _has_run(self, node: ast.stmt | ast.expr, scope: Scope) -> bool:
        lines = (
            sources.own_lines(node)
            if isinstance(node, ast.stmt)
            else range(node.lineno, sources.last_line(node) + 1)
        )
        return any(f"{scope.path}:{line}" in self._covered for line in lines)

    def _of_binding(self, binding: Binding, reader: Scope, key: str) -> Sources:
        if defined := isinstance(binding.statement, sources.DEFINITIONS) and scope_of(binding):
            return self._of_results(defined, binding.statement, reader, key)
        if isinstance(binding.statement, (ast.Import, ast.ImportFrom)):
            return source_at("foreign", binding.statement, binding.scope)
        if binding.is_by_any_name:
            return source_at("foreign", binding.statement, binding.scope)
        found = self.of_all(binding.values, binding.scope, key)
        if not found or not binding.scope.is_function or self._has_run(binding.statement, binding.scope):
            return found
        if binding.scope == reader:
            return frozenset([Source("untaken", f"{reader.path}:{binding.statement.lineno}")])
        return source_at(
            "foreign", binding.statement if binding.only_adds else binding.values[0], binding.scope
        )

    def _of_parameter(self, node: ast.Name, owner: Scope, key: str) -> Sources:
        name, entry = node.id, self._entry
        assert isinstance(owner.node, (ast.FunctionDef, ast.AsyncFunctionDef))
        is_driven = owner in (entry, entry.outer) or (
            owner.short_name == "__init__" and owner.outer == entry.outer
        )
        if is_driven and not re.search(
            rf"\b{name}\b[^=,]*(=|\[[^\]]*)\s*(\w+\.)?Depends\(", ast.unparse(owner.node.args)
        ):
            return source_at("input", node, owner, name, key)
        calls = [
            *self._calls.get(owner, ()),
            *(at for at in sources.calls_of(owner, self._files) if self._has_run(*at)),
        ]
        if not calls:
            return source_at("foreign", node, owner)
        return _NONE.union(
            *(self.of_all(bindings.arguments_for(name, owner, call), at, key) for call, at in calls)
        )

    def _of_results(self, function: Scope, node: ast.AST, scope: Scope, key: str) -> Sources:
        if not function.is_function:
            return _NONE if _is_enum(function) else source_at("foreign", node, scope)
        results = (
            part
            for part in ast.walk(function.node)
            if isinstance(part, (ast.Return, ast.Yield, ast.YieldFrom))
        )
        # A line with a test runs whether or not the rest of it does.
        tests = {part.lineno for part in ast.walk(function.node) if isinstance(part, ast.If)}
        found = _NONE
        for part in results:
            own = (
                self.of(part.value, sources.scope_at(function.path, part.lineno), key)
                if part.value
                else _NONE
            )
            is_untried = _inputs(own) and (part.lineno in tests or not self._has_run(part, function))
            found |= own | (source_at("way", part, function) if is_untried else _NONE)
        return found

    def callees(self, call: ast.Call, scope: Scope) -> list[Scope]:
        target, name = target_of(call.func, scope), sources.called_name(call)
        if isinstance(target, Scope):
            return [target]
        receiver = getattr(call.func, "value", None)
        is_own = getattr(receiver, "id", "") in ("self", "cls") or (
            receiver and isinstance(target_of(receiver, scope), Scope)
        )
        if (
            target
            or not receiver
            or (not is_own and (name in libraries.PURE_METHODS or libraries.REQUEST_METHODS.fullmatch(name)))
        ):
            return []
        return [found for binding in bindings.of_attribute(name, scope.path) if (found := scope_of(binding))]

    def _of_call(self, call: ast.Call, scope: Scope, key: str) -> Sources:
        name, given = sources.called_name(call), [*call.args, *call.keywords]
        if callees := self.callees(call, scope):
            for callee in callees:
                self._calls.setdefault(callee, []).append((call, scope))
            # A second call of a function has arguments that the first walk of its body didn't see.
            self._known = {
                at: found
                for at, found in self._known.items()
                if not (found and any(_holds(callee, at[0]) for callee in callees))
            }
            return _NONE.union(*(self._of_results(callee, call, scope, key) for callee in callees))
        if name in wraps.DECODERS:
            is_opaque = wraps.DECODERS[name] not in wraps.TRANSPARENT
            return self.of_all(given, scope) | (source_at("decoded", call, scope) if is_opaque else _NONE)
        if name in libraries.HARMLESS_ATTRIBUTES:
            return _NONE
        if name in ("parse_args", "parse_known_args"):
            return source_at("input", call, scope)
        if name == "get":
            key, given = _key_in(call.args, key), given[1:]
        target, receiver = target_of(call.func, scope), getattr(call.func, "value", None)
        if isinstance(target, Imported) and not target.path and getattr(receiver, "attr", "") != "config":
            found = self._of_library(target.dotted, call, scope, key)
            return (
                self.of_all(given, scope, key)
                if found is None
                else found | self.of_all(given if found else (), scope)
            )
        if name in libraries.ESCAPING:
            return self.of_all(given, scope)
        if name == "get" and getattr(receiver, "attr", "") == "config":
            return self._of_bindings(bindings.of_attribute(key, scope.path, True), call, scope, "")
        decodes = name == "decode" and not re.fullmatch(
            "(?i)utf.?8|ascii|latin.?1", _key_in(call.args, "ascii")
        )
        if (
            not receiver
            or decodes
            or not (name in libraries.PURE_METHODS or libraries.REQUEST_METHODS.fullmatch(name))
        ):
            return source_at("foreign", call, scope)
        # A body's length is no part of it.
        return self.of(receiver, scope, key) | self.of_all(() if name == "read" else given, scope)


def _holds(scope: Scope, node: ast.AST) -> bool:
    assert isinstance(scope.node, sources.DEFINITIONS)
    return scope.node.lineno <= getattr(node, "lineno", 0) <= sources.last_line(scope.node)
