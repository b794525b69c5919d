"""A file's text and syntax tree, and edits that leave the rest of its bytes as they are."""

from __future__ import annotations

import ast
import difflib
import io
import itertools
import re
import tokenize
from collections.abc import Iterator

_SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Module)
_IMPORTS = (ast.Import, ast.ImportFrom)
Position = tuple[int, int]


class NoRule(Exception):
    """Why the code has no mechanical fix."""


def start(node: ast.AST) -> Position:
    return getattr(node, "lineno", 0), getattr(node, "col_offset", 0)


def end(node: ast.AST) -> Position:
    return getattr(node, "end_lineno", 0), getattr(node, "end_col_offset", 0)


def called_name(node: ast.AST) -> str:
    function = getattr(node, "func", None)
    return getattr(function, "attr", None) or getattr(function, "id", "")


def bound_names(node: ast.AST) -> list[str]:
    """Those that this node, apart from its children, gives a value."""
    if isinstance(node, ast.Name):
        return [] if isinstance(node.ctx, ast.Load) else [node.id]
    if isinstance(node, ast.arg):
        return [node.arg]
    if isinstance(node, (ast.Global, ast.Nonlocal)):
        return node.names
    if isinstance(node, _IMPORTS):
        return [alias.asname or alias.name.partition(".")[0] for alias in node.names]
    return [name] if not isinstance(node, ast.alias) and (name := getattr(node, "name", None)) else []


def _imports(node: ast.AST, module: str) -> bool:
    names = node.names if isinstance(node, ast.Import) else ()
    return any(alias.name.partition(".")[0] == module and not alias.asname for alias in names)


class Source:
    def __init__(self, path: str, content: bytes) -> None:
        self.path, self._content = path, content
        self._encoding = tokenize.detect_encoding(io.BytesIO(content).readline)[0]
        # Columns count bytes of UTF-8.
        self._utf8 = content.decode(self._encoding).encode()
        self._lines = self._utf8.splitlines(keepends=True)
        self._starts = [0, *itertools.accumulate(map(len, self._lines))]
        self._newline = "\r\n" if self._lines[0].endswith(b"\r\n") else "\n"
        self.tree = ast.parse(content)
        self._parents = {child: node for node in ast.walk(self.tree) for child in ast.iter_child_nodes(node)}
        self._made: dict[ast.expr, str] = {}
        #: By the range of bytes that each replaces.
        self.edits: dict[tuple[int, int], str] = {}

    def _offset(self, at: Position) -> int:
        return self._starts[at[0] - 1] + at[1]

    def between(self, first: Position, last: Position) -> str:
        return self._utf8[self._offset(first) : self._offset(last)].decode().replace("\r\n", "\n")

    def text(self, node: ast.expr) -> str:
        """On one line."""
        if node in self._made:
            return self._made[node]
        # Before Python 3.12, positions inside an f-string can't be trusted.
        if node not in self._parents or any(isinstance(above, ast.JoinedStr) for above in self.above(node)):
            return ast.unparse(node)
        return ast.unparse(node) if "\n" in (spelt := self.between(start(node), end(node))) else spelt

    def make(self, text: str) -> ast.expr:
        """An expression that isn't in the file yet."""
        node = ast.parse(text, mode="eval").body
        self._made[node] = text
        return node

    def lead(self, node: ast.AST) -> str:
        """What comes before the node on its line."""
        return self.between((start(node)[0], 0), start(node))

    def above(self, node: ast.AST) -> Iterator[ast.AST]:
        while node in self._parents:
            yield (node := self._parents[node])

    def statement(self, node: ast.AST) -> ast.stmt:
        return next(above for above in [node, *self.above(node)] if isinstance(above, ast.stmt))

    def scope(self, node: ast.AST) -> ast.AST:
        return next((above for above in self.above(node) if isinstance(above, _SCOPES)), self.tree)

    def neighbours(self, node: ast.AST) -> list[ast.AST]:
        """The nodes of the same function."""
        found = list(ast.iter_child_nodes(self.scope(node)))
        for other in found:
            found += () if isinstance(other, _SCOPES) else ast.iter_child_nodes(other)
        return found

    def unused_name(self, name: str, node: ast.AST) -> str:
        """One that the node's function doesn't have."""
        taken = {
            n for other in ast.walk(self.scope(node)) for n in [*bound_names(other), getattr(other, "id", "")]
        }
        return next(
            new for count in itertools.count(1) if (new := name + str(count) * (count > 1)) not in taken
        )

    def replace_between(self, first: Position, last: Position, text: str) -> None:
        self.edits[self._offset(first), self._offset(last)] = text

    def replace(self, node: ast.expr, text: str) -> None:
        self.replace_between(start(node), end(node), text)

    def add_argument(self, call: ast.Call, text: str) -> None:
        """After the positional ones, and any brackets around the last."""
        last = call.args[-1]
        rest = self.between(end(last), start(call.keywords[0]) if call.keywords else end(call))[:-1]
        brackets = re.match(r"((\s|#.*)*\))*", rest)
        at = self._offset(end(last)) + len(
            (brackets[0] if brackets else "").replace("\n", self._newline).encode()
        )
        lead = self.lead(last)
        self.edits[at, at] = (", " if lead.strip() or (brackets and brackets[0]) else ",\n" + lead) + text

    def _insert(self, line: int, text: str) -> None:
        # A NUL keeps each new line from matching an old one, so that several patches merge where they belong.
        at, text = self._starts[line - 1], text.replace("\n", "\0\n")
        if text not in (before := self.edits.get((at, at), "")):
            self.edits[at, at] = before + text

    def add_after(self, statement: ast.stmt, line: str) -> None:
        below = end(statement)[0] + 1
        if self.lead(statement).strip() or self.between(end(statement), (below, 0)).lstrip().startswith(";"):
            raise NoRule(f"the statement on line {statement.lineno} shares its line")
        self._insert(below, f"{self.lead(statement)}{line}\n")

    def _first_line(self, statement: ast.stmt) -> int:
        """With its decorators, and the comments on it unless they head the file."""
        first = line = min(node.lineno for node in [statement, *getattr(statement, "decorator_list", ())])
        while line > 1 and self._lines[line - 2].startswith(b"#"):
            line -= 1
        return line if line > 1 else first

    def _head(self) -> tuple[list[ast.stmt], ast.stmt]:
        """The imports that open the file, and what follows them."""
        body = self.tree.body[ast.get_docstring(self.tree) is not None :]
        imports = list(itertools.takewhile(lambda node: isinstance(node, _IMPORTS), body))
        return imports, body[len(imports)]

    def need_import(self, module: str, user: ast.AST) -> None:
        """Makes sure that the name means the module, for the node and for the file."""
        binders = [*self.neighbours(self.tree), *self.neighbours(user)]
        if any(module in bound_names(node) and not _imports(node, module) for node in binders):
            raise NoRule(f"the name {module} means something else here")
        imports, code = self._head()
        if any(_imports(node, module) for node in imports):
            return
        imports = [node for node in imports if getattr(node, "module", "") != "__future__"]
        earlier = list(
            itertools.takewhile(lambda n: isinstance(n, ast.Import) and n.names[0].name < module, imports)
        )
        line = (
            end(earlier[-1])[0] + 1 if earlier else imports[0].lineno if imports else self._first_line(code)
        )
        self._insert(line, f"import {module}\n" + "\n\n" * (not imports))

    def add_function(self, text: str, user: ast.AST) -> None:
        """Ahead of the file's first function or class, and of the node. `text` is indented with spaces."""
        holders = {user, *self.above(user)}
        first = next(node for node in self.tree.body if node in holders or hasattr(node, "decorator_list"))
        has_tabs = any(line.startswith(b"\t") for line in self._lines)
        self._insert(self._first_line(first), (text.replace("    ", "\t") if has_tabs else text) + "\n\n")

    def diff(self) -> bytes:
        text = self._utf8
        for (first, last), new in sorted(self.edits.items(), reverse=True):
            text = text[:first] + new.replace("\n", self._newline).encode() + text[last:]
        old = io.BytesIO(self._content)
        changed = io.BytesIO(text.decode().encode(self._encoding, "backslashreplace"))
        name = self.path.encode()
        lines = difflib.diff_bytes(difflib.unified_diff, list(old), list(changed), b"a/" + name, b"b/" + name)
        ended = (
            line if line.endswith(b"\n") else line + b"\n\\ No newline at end of file\n" for line in lines
        )
        return b"".join(ended).replace(b"\0", b"")
