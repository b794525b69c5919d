"""Checks that a path stays in the folder that it is built on."""

from __future__ import annotations

import ast

from . import templates
from .source import NoRule, Source


def _folder_of_text(source: Source, path: ast.expr) -> str | None:
    """What comes before the last slash ahead of the first value."""
    parts = templates.parts_of(path)
    values = [
        index
        for index, part in enumerate(parts)
        if not isinstance(part, str) and not templates.is_fixed(part) and (index > 1 or parts[0])
    ]
    if not values:
        return None
    *head, last = parts[: values[0]]
    folder, slash, _ = str(last).rpartition("/")
    return templates.spell(source, [*head, folder or slash * (not head)]) if slash or head else None


def _folder(source: Source, path: ast.expr) -> str | None:
    """An expression for the folder that the path is built on."""
    pieces: list[ast.expr] = []
    if isinstance(path, ast.Call) and templates.called_name(path) in ("join", "Path", "joinpath"):
        receiver = getattr(path.func, "value", None)
        if isinstance(receiver, ast.Constant):
            return None
        pieces = [*([receiver] if receiver and templates.called_name(path) == "joinpath" else []), *path.args]
    while isinstance(path, ast.BinOp) and isinstance(path.op, ast.Div):
        pieces[:1] = [path.left, path.right]
        path = path.left
    if len(pieces) < 2:
        return _folder_of_text(source, pieces[0] if pieces else path)
    fixed = 1
    while fixed < len(pieces) - 1 and (
        isinstance(pieces[fixed], ast.Constant) or templates.is_fixed(pieces[fixed])
    ):
        fixed += 1
    return ", ".join(map(source.text, pieces[:fixed]))


def _check(source: Source, path: str, folder: str, statement: ast.stmt, after: bool) -> None:
    path, folder = (f"pathlib.Path({text}).resolve()" for text in (path, folder))
    test = f"{path}.is_relative_to({folder})"
    source.add_lines(
        statement, [f"if not {test}:", '    raise ValueError("the path leads out of its folder")'], after
    )
    source.need_import("pathlib")


def _mend_use(source: Source, node: ast.AST, depth: int = 0) -> bool:
    """Guards the outermost built paths in the node, and those in the variables that it names."""
    if isinstance(node, ast.Name) and depth < 3:
        mended = False
        for step in source.assignments(node):
            if step.value and not isinstance(step, ast.AugAssign):
                folder = _folder(source, step.value)
                if folder:
                    _check(source, node.id, folder, step, after=True)
                mended |= bool(folder) or _mend_use(source, step.value, depth + 1)
        return mended
    if isinstance(node, ast.expr) and (folder := _folder(source, node)):
        _check(source, source.text(node), folder, source.statement(node), after=False)
        return True
    inner = (child for child in ast.iter_child_nodes(node) if isinstance(child, (ast.expr, ast.withitem)))
    if isinstance(node, ast.Call):
        two_paths = templates.called_name(node) in ("rename", "replace", "copy", "copy2", "copyfile", "move")
        is_method = isinstance(node.func, ast.Attribute) and templates.called_name(node).startswith("write_")
        inner = (child for child in [node.func, *node.args[: 0 if is_method else 1 + two_paths]])
    return any([_mend_use(source, child, depth) for child in inner])  # noqa: C419


def mend(source: Source, statement: ast.stmt) -> None:
    if not _mend_use(source, statement):
        raise NoRule("the path isn't built on a folder here, so there is none to keep it in")
