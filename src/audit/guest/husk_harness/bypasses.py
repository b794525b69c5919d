"""Shapes of code that can give an input a way round its guard, for origins.py."""

from __future__ import annotations

import ast
import re

from . import sources
from .sources import Scope

_READ = re.compile(r"request\.(\w+)(?:\[|\.get\(|\.(getlist|getall)\()('[^']*')[^()\[\]]*[)\]]$")


def condition_of(statement: ast.stmt, reader: ast.Name, scope: Scope) -> ast.expr | None:
    """The test of an `if` that holds the statement and ends before the reader, unless any value passes."""
    for block in ast.walk(scope.node):
        if (
            isinstance(block, ast.If)
            and block.lineno <= statement.lineno <= sources.last_line(block) < reader.lineno
            and ast.unparse(block.test) not in (reader.id, f"{reader.id} is not None")
        ):
            return block.test
    return None


def _read_by(node: ast.AST) -> re.Match[str] | None:
    return _READ.search(ast.unparse(node)) if isinstance(node, (ast.Call, ast.Subscript)) else None


def reads_more_than_is_checked(node: ast.AST, scope: Scope) -> bool:
    """A probed name has one value. A real one may have several, of which another read sees only one."""
    read = _read_by(node)
    if not read or not (read[2] or read[1] == "values"):
        return False
    others = filter(None, map(_read_by, ast.walk(scope.node)))
    return any(other[3] == read[3] and other.groups() != read.groups() for other in others)
