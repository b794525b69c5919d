"""Checks that a path stays in the folder that it is built on.

The check is a call around the path, so the path is still worked out once, and only where it was before.
"""

from __future__ import annotations

import ast
import re

from . import holes, spelling, templates, variables
from .source import NoRule, Source, called_name, end, start

_NAME = "_within"
_CHECK = f'''\
def {_NAME}(folder, path):
    """Return the path, unless it leads out of the folder."""
    folder = os.path.realpath(folder)
    if os.path.commonpath([folder, os.path.realpath(path)]) != folder:
        raise ValueError("the path leads out of its folder")
    return path
'''
_USES_A_FILE = re.compile(r"open|read_\w+|get(size|.time)|stat|listdir|exists|is_?(file|dir)")
_WITHIN_A_STATEMENT = (ast.expr, ast.withitem, ast.keyword, ast.comprehension)
_TWO_PATHS = ("rename", "replace", "copy", "copy2", "copyfile", "copytree", "move")


def _folder_in_text(source: Source, path: ast.expr, is_start: bool) -> str | None:
    """What comes before the last slash ahead of the first value. One that starts a path is its folder."""
    parts = templates.parts_of(source, path)
    values = [
        index
        for index, part in enumerate(parts)
        if not isinstance(part, str) and not holes.is_fixed(part) and (index > 1 or parts[0] or not is_start)
    ]
    if not values:
        return None
    *head, last = parts[: values[0]]
    folder, slash, _ = str(last).rpartition("/")
    if len(head) == 2 and not (head[0] or folder) and not isinstance(head[1], str):
        return holes.as_text(source, head[1], unannotated=True)
    return spelling.spell(source, [*head, folder if head else folder or slash or "."])


def _folder(source: Source, path: ast.expr) -> str | None:
    """An expression for the folder that the path is built on."""
    pieces: list[ast.expr] = []
    while isinstance(path, ast.BinOp) and isinstance(path.op, ast.Div):
        pieces[:1] = [path.left, path.right]
        path = path.left
    if isinstance(path, ast.Call) and called_name(path) in ("join", "Path", "joinpath"):
        receiver = getattr(path.func, "value", None)
        if isinstance(receiver, ast.Constant):
            return None
        pieces[:1] = [*([receiver] if receiver and called_name(path) == "joinpath" else []), *path.args] or [
            path
        ]
    if len(pieces) < 2:
        return _folder_in_text(source, pieces[0] if pieces else path, True)
    rest = pieces[1:]
    while rest and holes.is_fixed(rest[0]):
        del rest[0]
    if not rest:
        return None
    fixed = [source.text(piece) for piece in pieces[: -len(rest)]]
    if (inner := _folder_in_text(source, rest[0], False)) not in (None, '"."'):
        fixed.append(str(inner))
    return fixed[0] if len(fixed) == 1 else f"os.path.join({', '.join(fixed)})"


def _guard(source: Source, path: ast.expr, folder: str) -> None:
    if folder.startswith("*") or not variables.is_repeatable(source.make(folder)):
        raise NoRule("the folder comes from a call: put it in a variable first")
    if any(isinstance(above, ast.JoinedStr) for above in source.above(path)):
        raise NoRule("the path is built inside an f-string: put it in a variable first")
    source.need_import("os", source.tree)
    # An earlier patch may have added it.
    if not any(getattr(node, "name", "") == _NAME for node in source.tree.body):
        source.add_function(_CHECK, path)
    (line, column), (last_line, last_column) = start(path), end(path)
    checked = f"{_NAME}({folder}, {source.between(start(path), end(path))})"
    wider = (line, column - 1), (last_line, last_column + 1)
    # The call's brackets serve for those of `(folder / name).open()`.
    is_receiver = isinstance(next(source.above(path)), ast.Attribute) and isinstance(path, ast.BinOp)
    if is_receiver and re.fullmatch(r"\(.*\)", source.between(*wider), re.S):
        source.replace_between(*wider, checked)
    else:
        source.replace(path, checked)


def _uses_a_file(node: ast.AST) -> bool:
    """Apart from the statements under it."""
    inner = (child for child in ast.iter_child_nodes(node) if isinstance(child, _WITHIN_A_STATEMENT))
    return bool(_USES_A_FILE.fullmatch(called_name(node))) or any(map(_uses_a_file, inner))


def _mend_use(source: Source, node: ast.AST, depth: int = 0) -> bool:
    """Guards the outermost built paths in the node, and those in the variables that it names."""
    inner = [child for child in ast.iter_child_nodes(node) if isinstance(child, _WITHIN_A_STATEMENT)]
    if isinstance(node, ast.Name) and depth < 3:
        steps = variables.steps(source, node)
        inner = [step.value for step in steps if not isinstance(step.statement, ast.AugAssign)]
        depth += 1
    elif _uses_a_file(node) and not _USES_A_FILE.fullmatch(called_name(node)):
        # What is made of a file's content or size isn't its path.
        inner = list(filter(_uses_a_file, inner))
    elif isinstance(node, ast.expr) and (folder := _folder(source, node)):
        _guard(source, node, folder)
        return True
    elif isinstance(node, ast.Call):
        writes = isinstance(node.func, ast.Attribute) and called_name(node).startswith("write")
        inner = [node.func, *node.args[: 0 if writes else 1 + (called_name(node) in _TWO_PATHS)]]
    return any([_mend_use(source, child, depth) for child in inner])  # noqa: C419


def mend(source: Source, statement: ast.stmt) -> None:
    if not _mend_use(source, statement):
        raise NoRule("the path isn't built on a folder here, so there is none to keep it in")
