"""Where the repo's source gives a name its value, and what an imported name stands for."""

from __future__ import annotations

import ast
import functools
import os
import sys
from collections.abc import Iterator
from typing import NamedTuple, Union

from . import plan, sources
from .sources import Scope

ADDING = (
    *("append", "appendleft", "extend", "insert", "add", "update", "setdefault", "write", "put"),
    *("writelines", "__setitem__", "__iadd__", "__ior__", "symmetric_difference_update"),
)


class Binding(NamedTuple):
    scope: Scope
    statement: ast.stmt
    #: What goes into the name. An import's is its alias, and a definition's is itself.
    values: list[ast.AST]
    #: The lines that can't see an earlier value, since this one has replaced it.
    hides: range = range(0)
    #: It adds to an object that was made elsewhere.
    only_adds: bool = False
    #: It sets an attribute whose name only a run decides.
    is_by_any_name: bool = False


class Imported(NamedTuple):
    dotted: str
    #: The module's file, if it is the repo's, and the name in it, if the import takes one.
    path: str = ""
    member: str = ""


Target = Union[Imported, Scope, None]


def setting_read_by(node: ast.AST) -> str:
    """The KEY of `app.config["KEY"]`."""
    if isinstance(node, ast.Subscript) and getattr(node.value, "attr", "") == "config":
        return str(getattr(node.slice, "value", ""))
    return ""


def _written(target: ast.AST) -> Iterator[tuple[str, list[ast.AST]]]:
    """Each name that changes, with the keys that go into it. An attribute or a setting starts with a dot."""
    if isinstance(target, ast.Name):
        yield target.id, []
    elif isinstance(target, ast.Attribute) or setting_read_by(target):
        yield "." + getattr(target, "attr", setting_read_by(target)), []
    elif isinstance(target, ast.Subscript):
        if isinstance(target.slice, ast.Constant) and str(target.slice.value).isupper():
            yield "[" + str(target.slice.value), []  # The settings may have another name here.
        yield from ((name, [*keys, target.slice]) for name, keys in _written(target.value))
    elif isinstance(target, ast.Call):
        yield from _written(getattr(target.func, "value", ast.Pass()))
    else:
        for part in ast.iter_child_nodes(target):
            yield from _written(part)


def _assignments(statement: ast.stmt) -> Iterator[tuple[ast.AST, list[ast.AST]]]:
    if isinstance(statement, ast.Assign):
        for target in statement.targets:
            if isinstance(target, ast.Tuple) and isinstance(statement.value, ast.Tuple):
                for one, value in zip(target.elts, statement.value.elts):
                    yield one, [value]
            else:
                yield target, [statement.value]
    elif isinstance(statement, (ast.AugAssign, ast.AnnAssign)) and statement.value:
        yield statement.target, [statement.value]
    elif isinstance(statement, (ast.For, ast.AsyncFor)):
        yield statement.target, [statement.iter]
    for entered in getattr(statement, "items", ()):
        if entered.optional_vars:
            yield entered.optional_vars, [entered.context_expr]
    for node in (part for whole in sources.own_expressions(statement) for part in ast.walk(whole)):
        if isinstance(node, ast.NamedExpr):
            yield node.target, [node.value]
        elif isinstance(node, ast.comprehension):
            yield node.target, [node.iter]
        elif isinstance(node, ast.Call) and getattr(node.func, "attr", "") in ADDING:
            yield node, [*node.args, *node.keywords]


def _statements(node: ast.AST) -> Iterator[tuple[ast.stmt, int]]:
    """Those of one scope, each with the last line of its block."""
    for _, block in ast.iter_fields(node):
        for child in block if isinstance(block, list) else ():
            if isinstance(child, ast.stmt):
                yield child, sources.last_line(block[-1])
            if isinstance(child, ast.AST) and not isinstance(child, (ast.expr, *sources.DEFINITIONS)):
                yield from _statements(child)


@functools.cache
def of_scope(scope: Scope) -> dict[str, list[Binding]]:
    found: dict[str, list[Binding]] = {}
    for statement, end in _statements(scope.node):
        for target, values in _assignments(statement):
            replaces = isinstance(statement, ast.Assign) and target in statement.targets
            hides = range(sources.last_line(statement) + 1, end + 1)
            hides = hides if replaces and isinstance(target, ast.Name) else range(0)
            only_adds = isinstance(target, (ast.Call, ast.Subscript)) and not setting_read_by(target)
            for name, keys in _written(target):
                found.setdefault(name, []).append(Binding(scope, statement, values + keys, hides, only_adds))
        if isinstance(statement, (ast.Import, ast.ImportFrom)):
            for alias in statement.names:
                name = alias.asname or alias.name.partition(".")[0]
                found.setdefault(name, []).append(Binding(scope, statement, [alias]))
        elif isinstance(statement, sources.DEFINITIONS):
            found.setdefault(statement.name, []).append(Binding(scope, statement, [statement]))
    return found


def parameters(scope: Scope) -> list[ast.arg]:
    given = getattr(scope.node, "args", None)
    listed = [*given.posonlyargs, *given.args, given.vararg, *given.kwonlyargs, given.kwarg] if given else []
    return [parameter for parameter in listed if parameter]


def arguments_for(name: str, function: Scope, call: ast.Call) -> list[ast.AST]:
    """All of them, where it isn't plain which one the parameter gets."""
    assert isinstance(function.node, (ast.FunctionDef, ast.AsyncFunctionDef))
    names = [parameter.arg for parameter in function.node.args.posonlyargs + function.node.args.args]
    names = [other for other in names if other not in ("self", "cls")]
    if name not in names or any(isinstance(given, ast.Starred) for given in call.args):
        return [*call.args, *call.keywords]
    named = [keyword.value for keyword in call.keywords if keyword.arg in (name, None)]
    return [*(call.args[names.index(name) :][:1] or named or function.node.args.defaults)]


def owner_of(name: str, scope: Scope) -> Scope:
    """The scope whose variable the name is. Adding to a list doesn't make its name local."""
    if not scope.outer or name in (parameter.arg for parameter in parameters(scope)):
        return scope
    if name in _own_names(scope):
        return scope
    outer = scope.outer
    return owner_of(name, outer if outer.is_function else outer.runnable())


@functools.cache
def _own_names(scope: Scope) -> set[str]:
    own: set[str] = set()
    declared: set[str] = set()
    for statement, _ in _statements(scope.node):
        if isinstance(statement, (ast.Global, ast.Nonlocal)):
            declared.update(statement.names)
        parts = (part for whole in sources.own_expressions(statement) for part in ast.walk(whole))
        own.update(
            part.id for part in parts if isinstance(part, ast.Name) and isinstance(part.ctx, ast.Store)
        )
    defined = (
        name
        for name, found in of_scope(scope).items()
        if isinstance(found[0].values[-1:] and found[0].values[-1], (ast.alias, ast.stmt))
    )
    return own.union(defined) - declared


def _scopes_in(paths: list[str]) -> Iterator[Scope]:
    for path in paths:
        try:
            yield from sources.scopes(path)
        except (SyntaxError, ValueError):
            continue


def of_variable(name: str, owner: Scope) -> list[Binding]:
    """Its own scope's, those of functions that change it and, for a module's, those of other modules."""
    found = [
        binding
        for scope in sources.scopes(owner.path)
        for binding in of_scope(scope).get(name, ())
        if owner_of(name, scope) == owner
    ]
    if owner.outer or all(
        isinstance(binding.statement, (ast.Import, ast.ImportFrom, *sources.DEFINITIONS)) for binding in found
    ):
        return found
    users = [path for path in sources.importers(owner.path) if name.encode() in sources.read(path)]
    for scope in _scopes_in(users):
        found += of_scope(scope).get("." + name, ())
        imports = of_scope(owner_of(name, scope)).get(name, ())
        if any(isinstance(binding.statement, ast.ImportFrom) for binding in imports):
            changes = of_scope(scope).get(name, ())
            found += (binding for binding in changes if not isinstance(binding.statement, ast.ImportFrom))
    return found


def of_attribute(name: str, near: str, with_modules: bool = False) -> list[Binding]:
    """By its name alone, in the file and those that import it, or else anywhere."""
    mentioning = sources.mentioning(name, near)
    related = {near, *sources.importers(near)}
    found: list[Binding] = []
    for paths in ([path for path in mentioning if path in related or with_modules], mentioning):
        for scope in _scopes_in(paths) if not found else ():
            found += of_scope(scope).get("[" + name, ()) if with_modules else ()
            found += of_scope(scope).get("." + name, ())
            if isinstance(scope.node, ast.ClassDef) or (with_modules and not scope.outer):
                found += of_scope(scope).get(name, ())
    return found


def _attribute_set_by(node: ast.AST) -> tuple[ast.AST, ast.AST | None] | None:
    """The object and the name, where the node sets an attribute, or gets a namespace in which it can."""
    if isinstance(node, ast.Attribute):
        if isinstance(node.ctx, ast.Store):
            return node.value, ast.Constant(node.attr)
        return (node.value, None) if node.attr == "__dict__" else None
    if not isinstance(node, ast.Call):
        return None
    name, given = sources.called_name(node), [*node.args, None, None]
    if name == "__setattr__" and len(node.args) == 2:
        return getattr(node.func, "value", node), given[0]
    if name == "globals" or (name in ("setattr", "__setattr__", "vars") and node.args):
        return given[0] or node, given[1]
    return None


@functools.cache
def _attributes_set_in(path: str) -> list[tuple[ast.AST, object, Binding]]:
    """The object, the attribute's name or None for any, and the statement."""
    found: list[tuple[ast.AST, object, Binding]] = []
    for scope in _scopes_in([path]):
        for statement, _ in _statements(scope.node):
            parts = [part for whole in sources.own_expressions(statement) for part in ast.walk(whole)]
            changes = any(
                isinstance(getattr(part, "ctx", None), ast.Store)
                or getattr(part, "attr", getattr(part, "id", "")) in (*ADDING, "setattr", "__setattr__")
                for part in parts
            )
            for part in parts if changes else ():
                if not (pair := _attribute_set_by(part)):
                    continue
                name = pair[1].value if isinstance(pair[1], ast.Constant) else None
                values = getattr(part, "args", [])[-1:] or [getattr(statement, "value", statement)]
                found.append((pair[0], name, Binding(scope, statement, values, range(0), True, name is None)))
    return found


def _may_be(receiver: ast.AST, scope: Scope, owner: Scope, is_handed_on: bool) -> bool:
    text, target = ast.unparse(receiver), target_of(receiver, scope)
    if text == "globals()":
        return not owner.outer and scope.path == owner.path
    if "sys.modules" in text or "import_module" in text:
        return not owner.outer and ("__name__" not in text or scope.path == owner.path)
    if isinstance(target, Imported) and not target.member:
        return not owner.outer and target.path == owner.path
    if text in ("self", "cls", "super()"):
        while scope.outer and scope.is_function:
            scope = scope.outer
        target = scope
    if isinstance(target, Scope):
        return bool(owner.outer) and (target == owner or _inherits(target, owner) or _inherits(owner, target))
    return is_handed_on


def _inherits(heir: Scope, base: Scope) -> bool:
    names = (ast.unparse(named).rpartition(".")[2] for named in getattr(heir.node, "bases", ()))
    return base.short_name in names


def set_from_outside(name: str, owner: Scope, is_handed_on: bool) -> list[Binding]:
    """Whatever in the repo may set that attribute of the module, or of the class and its objects."""
    words = (name, "setattr", "__dict__", "vars(", "globals(")
    paths = dict.fromkeys(path for word in words for path in sources.mentioning(word, owner.path))
    return [
        binding
        for path in paths
        for receiver, named, binding in _attributes_set_in(path)
        if named in (name, None) and _may_be(receiver, binding.scope, owner, is_handed_on)
    ]


def _file_of(dotted: str, level: int, importer: str) -> str:
    if module := not level and sys.modules.get(dotted):
        filename = getattr(module, "__file__", None) or ""
        return plan.relative(filename) if plan.in_repo(filename) else ""
    stem = (
        os.path.normpath(os.path.join(importer, *[".."] * level, *dotted.split(".")))
        if level
        else dotted.replace(".", "/")
    )
    endings = (f"/{stem}.py", f"/{stem}/__init__.py")
    found = [path for path in sources.files() if f"/{path}".endswith(endings)]
    return "".join(sources.nearest_first(found, importer)[:1])


def imported_by(binding: Binding) -> Imported | None:
    statement, path = binding.statement, binding.scope.path
    if not isinstance(statement, (ast.Import, ast.ImportFrom)):
        return None
    [alias] = binding.values
    assert isinstance(alias, ast.alias)
    if isinstance(statement, ast.Import):
        dotted = alias.name if alias.asname else alias.name.partition(".")[0]
        return Imported(dotted, _file_of(dotted, 0, path))
    dotted = f"{statement.module or ''}.{alias.name}".lstrip(".")
    if module := _file_of(dotted, statement.level, path):
        return Imported(dotted, module)
    return Imported(dotted, _file_of(statement.module or "", statement.level, path), alias.name)


def scope_of(binding: Binding) -> Scope | None:
    return next(
        (scope for scope in sources.scopes(binding.scope.path) if scope.node is binding.statement), None
    )


def target_of(node: ast.AST, scope: Scope, depth: int = 0) -> Target:
    """The module, library name, function or class that a dotted name stands for, unless it is a variable."""
    if isinstance(node, ast.Attribute):
        base = target_of(node.value, scope)
        if not isinstance(base, Imported) or (base.path and base.member):
            return None
        return _followed(Imported(f"{base.dotted}.{node.attr}", base.path, node.attr), depth)
    if not isinstance(node, ast.Name):
        return None
    owner = owner_of(node.id, scope)
    found = of_scope(owner).get(node.id)
    if not found:
        return None if owner.outer or of_variable(node.id, owner) else Imported(f"builtins.{node.id}")
    imported = imported_by(found[0])
    return _followed(imported, depth) if imported else scope_of(found[-1])


def _followed(imported: Imported, depth: int) -> Target:
    if not imported.path or not imported.member or depth > 8:
        return imported
    found = target_of(ast.Name(imported.member), sources.scopes(imported.path)[0], depth + 1)
    return imported if not found or found == Imported(f"builtins.{imported.member}") else found
