"""A file's text and syntax tree, and edits that leave the rest of its bytes as they are."""

from __future__ import annotations

import ast
import difflib
import io
import tokenize
from collections.abc import Iterator

_SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Module)
Position = tuple[int, int]


class NoRule(Exception):
    """Why the code has no mechanical fix."""


def _start(node: ast.stmt | ast.expr) -> Position:
    return node.lineno, node.col_offset


def end(node: ast.stmt | ast.expr) -> Position:
    return node.end_lineno or 0, node.end_col_offset or 0


def _targets(node: ast.Assign | ast.AnnAssign | ast.AugAssign) -> list[str]:
    return [
        getattr(target, "id", "")
        for target in (node.targets if isinstance(node, ast.Assign) else [node.target])
    ]


class Source:
    def __init__(self, path: str, content: bytes) -> None:
        self.path, self._content = path, content
        self._encoding = tokenize.detect_encoding(io.BytesIO(content).readline)[0]
        # Columns count bytes of UTF-8.
        self._lines = content.decode(self._encoding).encode().splitlines(keepends=True)
        self._newline = "\r\n" if self._lines[0].endswith(b"\r\n") else "\n"
        self._edits: dict[tuple[Position, Position], str] = {}
        self.tree = ast.parse(content)
        self._parents = {child: node for node in ast.walk(self.tree) for child in ast.iter_child_nodes(node)}

    def _offset(self, at: Position) -> int:
        return sum(map(len, self._lines[: at[0] - 1])) + at[1]

    def text(self, node: ast.expr) -> str:
        spelt = b"".join(self._lines)[self._offset(_start(node)) : self._offset(end(node))].decode()
        # Before Python 3.12, positions inside an f-string can't be trusted.
        inside = any(isinstance(above, ast.JoinedStr) for above in self.above(node))
        return ast.unparse(node) if inside or "\n" in spelt else spelt

    def above(self, node: ast.AST) -> Iterator[ast.AST]:
        while node in self._parents:
            yield (node := self._parents[node])

    def statement(self, node: ast.AST) -> ast.stmt:
        return next(above for above in [node, *self.above(node)] if isinstance(above, ast.stmt))

    def scope(self, node: ast.AST) -> ast.AST:
        return next(above for above in self.above(node) if isinstance(above, _SCOPES))

    def neighbours(self, node: ast.AST) -> list[ast.AST]:
        """The nodes of the same function."""
        scope = self.scope(node)
        return [other for other in ast.walk(scope) if other is not scope and self.scope(other) is scope]

    def assignments(self, name: ast.Name) -> list[ast.Assign | ast.AnnAssign | ast.AugAssign]:
        """Those that come before this use of the name, in order."""
        found = [
            node
            for node in self.neighbours(name)
            if isinstance(node, (ast.Assign, ast.AnnAssign, ast.AugAssign)) and node.value
            if end(node) < _start(name) and _targets(node) == [name.id]
        ]
        found.sort(key=_start)
        # One in a block that holds the use too hides all that came before it.
        blocks = [
            block
            for above in self.above(name)
            for _, block in ast.iter_fields(above)
            if isinstance(block, list)
        ]
        around = [block for block in blocks if any(node in block for node in self.above(name))]
        hiding = [
            node
            for node in found
            if not isinstance(node, ast.AugAssign) and any(node in block for block in around)
        ]
        return found[found.index(hiding[-1]) :] if hiding else found

    def uses(self, name: ast.Name) -> list[ast.Name]:
        """Those that may see the same value as this one."""
        steps = self.assignments(name)
        same = (node for node in self.neighbours(name) if isinstance(node, ast.Name) and node.id == name.id)
        loads = (node for node in same if isinstance(node.ctx, ast.Load))
        return [node for node in loads if any(step in steps for step in self.assignments(node))]

    def replace(self, node: ast.expr, text: str) -> None:
        self._edits[_start(node), end(node)] = text

    def append(self, node: ast.expr, text: str) -> None:
        self._edits[end(node), end(node)] = text

    def add_lines(self, statement: ast.stmt, lines: list[str], after: bool) -> None:
        indent = self._lines[statement.lineno - 1][: statement.col_offset].decode()
        if indent.strip():
            raise NoRule(f"the statement on line {statement.lineno} shares its line")
        text = "".join(indent + line + self._newline for line in lines)
        at = (end(statement)[0] + 1 if after else statement.lineno), 0
        if text not in (before := self._edits.get((at, at), "")):
            self._edits[at, at] = before + text

    def need_import(self, module: str) -> None:
        imports = [node for node in self.tree.body if isinstance(node, ast.Import)]
        if any(alias.name == module and not alias.asname for node in imports for alias in node.names):
            return
        body = self.tree.body[ast.get_docstring(self.tree) is not None :]
        first = next(node for node in body if getattr(node, "module", "") != "__future__")
        decorators = getattr(first, "decorator_list", None)
        at = (decorators[0] if decorators else first).lineno, 0
        gap = "" if isinstance(first, (ast.Import, ast.ImportFrom)) else self._newline * 2
        if (line := f"import {module}{self._newline}") not in (before := self._edits.get((at, at), "")):
            self._edits[at, at] = line + gap + before

    def diff(self) -> bytes:
        text = b"".join(self._lines)
        for (first, last), new in sorted(self._edits.items(), reverse=True):
            text = text[: self._offset(first)] + new.encode() + text[self._offset(last) :]
        old, changed = io.BytesIO(self._content), io.BytesIO(text.decode().encode(self._encoding))
        name = self.path.encode()
        lines = difflib.diff_bytes(difflib.unified_diff, list(old), list(changed), b"a/" + name, b"b/" + name)
        return b"".join(
            line if line.endswith(b"\n") else line + b"\n\\ No newline at end of file\n" for line in lines
        )
