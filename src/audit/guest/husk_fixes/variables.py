"""Where a local variable gets its value, and what can happen between there and a use."""

from __future__ import annotations

import ast
from typing import NamedTuple

from .source import Position, Source, bound_names, called_name, end, start

_LOOPS = (ast.For, ast.AsyncFor, ast.While)
_REPEATABLE_CALLS = (
    "str int float len get getcwd join dirname abspath realpath expanduser Path resolve gettempdir "
    "strip lstrip rstrip lower upper replace"
)


class Step(NamedTuple):
    """An assignment to the variable."""

    statement: ast.stmt
    target: ast.Name
    value: ast.expr
    #: It builds on the value before it.
    extends: bool


def names_in(node: ast.AST) -> set[str]:
    return {inner.id for inner in ast.walk(node) if isinstance(inner, ast.Name)}


def always_precedes(source: Source, step: Step, use: ast.AST) -> bool:
    around = list(source.above(use))
    blocks = (block for above in around for _, block in ast.iter_fields(above) if isinstance(block, list))
    return any(step.statement in block and any(node in block for node in around) for block in blocks)


def steps(source: Source, name: ast.AST) -> list[Step]:
    """Those that may make up the value of this use, in order. None if it isn't a name."""
    if not isinstance(name, ast.Name):
        return []
    found: list[Step] = []
    for node in sorted(source.neighbours(name), key=start):
        if isinstance(node, (ast.Assign, ast.AnnAssign, ast.AugAssign)) and node.value:
            target, *others = node.targets if isinstance(node, ast.Assign) else [node.target]
            if (
                isinstance(target, ast.Name)
                and target.id == name.id
                and not others
                and end(node) < start(name)
            ):
                extends = isinstance(node, ast.AugAssign) or name.id in names_in(node.value)
                step = Step(node, target, node.value, extends)
                found = [step] if not extends and always_precedes(source, step, name) else [*found, step]
    return found


def parameter(source: Source, name: ast.Name) -> tuple[ast.arg | None, ast.expr | None]:
    """The parameter whose value the name may still have, and its default."""
    arguments = getattr(source.scope(name), "args", None)
    if not arguments or any(not s.extends and always_precedes(source, s, name) for s in steps(source, name)):
        return None, None
    positional = [*arguments.posonlyargs, *arguments.args]
    defaults = [*[None] * (len(positional) - len(arguments.defaults)), *arguments.defaults]
    pairs = zip([*positional, *arguments.kwonlyargs], [*defaults, *arguments.kw_defaults])
    return next((pair for pair in pairs if pair[0].arg == name.id), (None, None))


def _on_the_way(source: Source, first: Position, use: ast.AST) -> list[ast.AST]:
    """The nodes that may run from that place on and before the use, in an earlier turn of a loop too."""
    loops = [above for above in source.above(use) if isinstance(above, _LOOPS) and start(above) > first]
    last = max([start(use), *map(end, loops)])
    return [node for node in source.neighbours(use) if first <= start(node) < last]


def is_set_only_by_steps(source: Source, name: ast.Name) -> bool:
    own = steps(source, name)
    if not own or own[0].extends:
        return False
    first = start(own[0].statement) if always_precedes(source, own[0], name) else (0, 0)
    targets = [step.target for step in own]
    return all(node in targets for node in _on_the_way(source, first, name) if name.id in bound_names(node))


def other_uses(source: Source, name: ast.Name) -> list[ast.Name]:
    """Those that may see a value of the same steps, in an inner function too. The steps' own aren't any."""
    own = steps(source, name)
    inside = {node for step in own for node in ast.walk(step.value)}
    scope = source.scope(name)
    return [
        node
        for node in ast.walk(scope)
        if isinstance(node, ast.Name) and node.id == name.id and not bound_names(node)
        if node is not name and node not in inside
        if source.scope(node) is not scope or set(own) & set(steps(source, node))
    ]


def is_repeatable(node: ast.AST) -> bool:
    """Working it out twice does no harm."""
    return not any(
        isinstance(inner, (ast.Await, ast.NamedExpr, ast.Yield))
        or (isinstance(inner, ast.Call) and called_name(inner) not in _REPEATABLE_CALLS.split())
        for inner in ast.walk(node)
    )


def can_move(source: Source, value: ast.expr, step: Step, use: ast.AST) -> bool:
    """Whether a part of the step's value is the same if it is worked out at the use."""
    names = names_in(value)
    way = _on_the_way(source, end(step.statement), source.statement(use))
    # Any mention of an object may change what is in it.
    changes = (bound_names(node) if isinstance(value, ast.Name) else names_in(node) for node in way)
    stays = not any(names.intersection(changed) for changed in [[step.target.id], *changes])
    return stays and is_repeatable(value) and always_precedes(source, step, use)
