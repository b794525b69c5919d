"""Parses Python files into flat trees for scan/tree.cpp. Nothing that is parsed is run.

Stdin and stdout hold blocks, each after its length as 32 little-endian bits. A file is one block in, and six
out: why it was refused, its text as UTF-8 if that differs, the lines with an ignore comment, NUL-separated
labels, strings likewise, and its nodes in preorder. A node is 16 bytes: its kind and role as indexes of
labels, its depth, its text as an index of strings, its line and its last line.
"""

from __future__ import annotations

import ast
import gc
import io
import re
import struct
import sys
import tokenize
import warnings
from typing import Any

MAX_DEPTH = 1000
pack_node = struct.Struct("<BBHIII").pack
IGNORE = re.compile(r"#\s*husk:\s*ignore\b")
UNUSED = {
    "ctx",
    "type_comment",
    "op",
    "ops",
    "annotation",
    "returns",
    "type_ignores",
    "type_params",
    "names",
    "kwd_attrs",
}
PLACELESS = {"Module", "comprehension", "withitem", "match_case"}
TEXT_FIELDS = {
    "keyword": "arg",
    "FunctionDef": "name",
    "AsyncFunctionDef": "name",
    "ClassDef": "name",
}
CAPTURES = {"ExceptHandler": "name", "MatchAs": "name", "MatchStar": "name", "MatchMapping": "rest"}
SPECIAL = {
    "arguments",
    "Import",
    "ImportFrom",
    "Subscript",
    "BinOp",
    "AugAssign",
    "Global",
    "Nonlocal",
    "Dict",
    *CAPTURES,
}


class Strings(dict[str, int]):
    def __missing__(self, text: str) -> int:
        self[text] = index = len(self)
        return index


class UsedFields(dict[type[ast.AST], list[str]]):
    def __missing__(self, kind: type[ast.AST]) -> list[str]:
        self[kind] = fields = [field for field in kind._fields if field not in UNUSED]
        return fields


USED_FIELDS = UsedFields()


class Tree:
    def __init__(self) -> None:
        self.labels = Strings()
        self.strings = Strings()
        self.nodes: list[bytes] = []

    def add(self, kind: str, role: str, text: str, depth: int, node: Any) -> None:
        labels = self.labels
        first, last = (0, 0) if kind in PLACELESS else (node.lineno, node.end_lineno)
        self.nodes.append(pack_node(labels[kind], labels[role], depth, self.strings[text], first, last))

    def visit(self, node: Any, role: str, depth: int) -> None:
        if depth >= MAX_DEPTH:
            raise RecursionError
        kind = type(node).__name__
        # Most nodes are of the first three kinds, and a third are names, which are spared the call to `add`.
        if kind == "Name":
            labels, line = self.labels, node.lineno
            code = labels[kind if type(node.ctx) is ast.Load else "Store"]
            self.nodes.append(pack_node(code, labels[role], depth, self.strings[node.id], line, line))
        elif kind == "Attribute":
            self.add(kind if type(node.ctx) is ast.Load else "SetAttribute", role, node.attr, depth, node)
            self.visit(node.value, "value", depth + 1)
        elif kind == "Constant":
            self.constant(node, role, depth)
        elif kind in SPECIAL:
            self.special(node, kind, role, depth)
        else:
            text = (getattr(node, TEXT_FIELDS[kind]) or "") if kind in TEXT_FIELDS else ""
            self.add(kind, role, text, depth, node)
            self.fields(node, depth + 1)

    def fields(self, node: ast.AST, depth: int) -> None:
        for field in USED_FIELDS[type(node)]:
            held = getattr(node, field)
            if type(held) is list:
                for child in held:
                    self.visit(child, field, depth)
            elif isinstance(held, ast.AST):
                self.visit(held, field, depth)

    def special(self, node: ast.AST, kind: str, role: str, depth: int) -> None:
        if isinstance(node, ast.arguments):
            self.parameters(node, depth)
            return
        if isinstance(node, (ast.Import, ast.ImportFrom)):
            self.imports(node, role, depth)
            return
        if isinstance(node, ast.Subscript) and not isinstance(node.ctx, ast.Load):
            kind = "SetItem"
        text = type(node.op).__name__ if isinstance(node, (ast.BinOp, ast.AugAssign)) else ""
        self.add(kind, role, text, depth, node)
        if isinstance(node, (ast.Global, ast.Nonlocal)):
            for name in node.names:
                self.add("Word", "", name, depth + 1, node)
        elif kind in CAPTURES and getattr(node, CAPTURES[kind]):
            self.add("Store", "", getattr(node, CAPTURES[kind]), depth + 1, node)
        elif isinstance(node, ast.Dict):
            for key, value in zip(node.keys, node.values):
                if key:
                    self.visit(key, "key", depth + 1)
                self.visit(value, "value" if key else "spread", depth + 1)
            return
        self.fields(node, depth + 1)

    def constant(self, node: ast.Constant, role: str, depth: int) -> None:
        value = node.value.decode("latin-1") if isinstance(node.value, bytes) else node.value
        if isinstance(value, str):
            # Only a name, or the start of a statement, is of any use to the analysis.
            text = value
            if not value.isidentifier():
                text = (" " * value[:1].isspace() + value.lstrip())[:160].replace("\0", " ")
            self.add("String", role, text, depth, node)
        else:
            named = value is None or isinstance(value, bool)
            self.add("Scalar", role, str(value) if named else "", depth, node)

    def parameters(self, node: ast.arguments, depth: int) -> None:
        ordered = [(arg, "positional_only") for arg in node.posonlyargs]
        ordered += [(arg, "positional") for arg in node.args]
        defaults: list[ast.expr | None] = [None] * (len(ordered) - len(node.defaults))
        defaults += [*node.defaults, *node.kw_defaults, None, None]
        ordered += [(arg, "keyword_only") for arg in node.kwonlyargs]
        ordered += [(arg, "variadic") for arg in (node.vararg, node.kwarg) if arg]
        for (arg, role), default in zip(ordered, defaults):
            self.add("Parameter", role, arg.arg, depth, arg)
            if default:
                self.visit(default, "default", depth + 1)

    def imports(self, node: ast.Import | ast.ImportFrom, role: str, depth: int) -> None:
        source = "." * node.level + (node.module or "") if isinstance(node, ast.ImportFrom) else ""
        self.add("Import", role, source, depth, node)
        for alias in node.names:
            original = alias.name if alias.asname else alias.name.partition(".")[0]
            self.add("Alias", "", alias.asname or original, depth + 1, node)
            self.add("Word", "value", original, depth + 2, node)


def pack(numbers: list[int]) -> bytes:
    return struct.pack(f"<{len(numbers)}I", *numbers)


def ignored_lines(text: str) -> list[int]:
    if not IGNORE.search(text):
        return []
    tokens = tokenize.generate_tokens(io.StringIO(text).readline)
    return [each.start[0] for each in tokens if each.type == tokenize.COMMENT and IGNORE.search(each.string)]


def parse(source: bytes) -> list[bytes]:
    if b"\0" in source:
        raise UnicodeError("it has NUL bytes, as UTF-16 does")
    lines = source.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    try:
        text = lines.decode(tokenize.detect_encoding(io.BytesIO(lines).readline)[0])
    except (SyntaxError, LookupError) as error:
        raise UnicodeError(str(error)) from error
    tree = Tree()
    tree.visit(ast.parse(text), "", 0)
    clean = text.encode(errors="replace")
    tables = ["\0".join(table).encode(errors="replace") for table in (tree.labels, tree.strings)]
    return [b"", b"" if clean == source else clean, pack(ignored_lines(text)), *tables, b"".join(tree.nodes)]


def explain(error: Exception) -> str:
    if isinstance(error, UnicodeError):
        return f"it can't be decoded ({error}): save it as UTF-8, or give it a coding line"
    if isinstance(error, (RecursionError, MemoryError)) or re.search("too many (nested|levels)", str(error)):
        return "it is nested too deeply to parse: split its deepest expression or block"
    problem = f"line {error.lineno}: {error.msg}" if isinstance(error, SyntaxError) else str(error)
    version = f"{sys.version_info.major}.{sys.version_info.minor}"
    return (
        f"it isn't valid Python {version} ({problem}): "
        "port it if it is Python 2, or --exclude it. If its syntax is newer, run `husk image build newer "
        "--from python:3-slim` (or `--from-host --python PATH`) and add `--image newer`"
    )


def main() -> None:
    warnings.simplefilter("ignore")
    sys.setrecursionlimit(4 * MAX_DEPTH)
    gc.disable()  # Trees have no cycles, and the collector's passes over them are slow.
    # Once glibc has freed so large a block, it keeps that much between files, which saves page faults.
    bytes(16 << 20)
    while header := sys.stdin.buffer.read(4):
        try:
            blocks = parse(sys.stdin.buffer.read(int.from_bytes(header, "little")))
        except (SyntaxError, ValueError, RecursionError, MemoryError, tokenize.TokenError) as error:
            blocks = [explain(error).encode(errors="replace"), b"", b"", b"", b"", b""]
        # A file at a time, so that the host can tell which one ended the interpreter.
        sys.stdout.buffer.write(b"".join(pack([len(block)]) + block for block in blocks))
        sys.stdout.buffer.flush()


if __name__ == "__main__":
    main()
