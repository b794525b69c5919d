"""Reads `+`, `%`, `format` and f-strings alike, as constant text with holes."""

from __future__ import annotations

import ast
import json
import re
import string
from typing import Union

from .source import NoRule, Source

Part = Union[str, ast.expr]


def called_name(node: ast.AST) -> str:
    function = getattr(node, "func", None)
    return getattr(function, "attr", None) or getattr(function, "id", "")


def _is_text(node: ast.AST) -> bool:
    return isinstance(node, ast.Constant) and isinstance(node.value, str)


def _text(node: ast.AST) -> str:
    return str(getattr(node, "value", ""))


def _percent(text: str, values: ast.expr) -> list[Part]:
    items = iter(values.elts if isinstance(values, ast.Tuple) else [values])
    named = (
        {_text(key): item for key, item in zip(values.keys, values.values) if key}
        if isinstance(values, ast.Dict)
        else {}
    )
    parts: list[Part] = []
    for index, piece in enumerate(re.split(r"(%(?:\(\w+\))?.)", text)):
        if index % 2 == 0 or piece == "%%":
            parts.append(piece[-1] if index % 2 else piece)
        elif piece[-1] in "sdi" and (item := named.get(piece[2:-2]) if "(" in piece else next(items, None)):
            parts.append(item)
        else:
            raise NoRule(f"the format {piece} has no rule")
    return parts


def _format(text: str, call: ast.Call) -> list[Part]:
    given: dict[object, ast.expr] = {str(index): item for index, item in enumerate(call.args)}
    given.update((keyword.arg, keyword.value) for keyword in call.keywords)
    parts: list[Part] = []
    for count, (literal, field, spec, conversion) in enumerate(string.Formatter().parse(text)):
        parts.append(literal)
        if field is not None:
            item = given.get(field or str(count))
            if item is None or isinstance(item, ast.Starred) or spec or conversion:
                raise NoRule(f"the field {{{field}}} has no rule")
            parts.append(item)
    return parts


def _flatten(node: ast.expr) -> list[Part]:
    if _is_text(node):
        return [_text(node)]
    if isinstance(node, ast.JoinedStr):
        return [part for value in node.values for part in _flatten(value)]
    if isinstance(node, ast.FormattedValue):
        if node.format_spec or node.conversion not in (-1, ord("s")):
            raise NoRule("a formatted field has no rule")
        return [node.value]
    if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add):
        return [*_flatten(node.left), *_flatten(node.right)]
    if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Mod) and _is_text(node.left):
        return _percent(_text(node.left), node.right)
    receiver = getattr(getattr(node, "func", None), "value", node)
    if isinstance(node, ast.Call) and called_name(node) == "format" and _is_text(receiver):
        return _format(_text(receiver), node)
    return [node]


def parts_of(node: ast.expr) -> list[Part]:
    """Text and holes by turns, with text, perhaps empty, at both ends."""
    parts: list[Part] = [""]
    for part in _flatten(node):
        if isinstance(part, (ast.Constant, str)):
            parts[-1] = f"{parts[-1]}{part if isinstance(part, str) else _text(part)}"
        else:
            parts += [part, ""]
    return parts


def is_fixed(hole: ast.expr) -> bool:
    """A constant, by the convention of its name."""
    return str(getattr(hole, "id", None) or getattr(hole, "attr", "")).isupper()


def _escapes(node: ast.AST) -> bool:
    name = called_name(node)
    first = next(iter(getattr(node, "args", ())), None) if name in ("replace", "sub") else None
    joins_texts = name == "join" and "path" not in ast.unparse(getattr(node, "func", node))
    return joins_texts or bool(re.search("escape|quote", name) or (first and _text(first) in ("'", '"')))


def is_prepared(source: Source, hole: ast.expr) -> bool:
    """Escaped already, or a piece of syntax. Treating it as a plain value would change what it means."""
    values = (
        [hole, *(node.value for node in source.assignments(hole) if node.value)]
        if isinstance(hole, ast.Name)
        else [hole]
    )
    return is_fixed(hole) or any(_escapes(part) for value in values for part in ast.walk(value))


def literal(text: str) -> str:
    if "\n" in text and "\\" not in text and '"' not in text:
        return f'"""{text}"""'
    return repr(text) if '"' in text else json.dumps(text, ensure_ascii=False)


def as_text(source: Source, hole: ast.expr) -> str:
    """An expression for the hole's text. What `+` joins is text already."""
    parent = next(source.above(hole))
    joined = isinstance(parent, ast.BinOp) and isinstance(parent.op, ast.Add)
    simple = isinstance(hole, (ast.Name, ast.Attribute, ast.Call, ast.Subscript))
    is_text = joined or _escapes(hole)
    return source.text(hole) if is_text and simple else f"str({source.text(hole)})"


def spell(source: Source, parts: list[Part]) -> str:
    merged: list[Part] = []
    for part in parts:
        if merged and isinstance(part, str) and isinstance(merged[-1], str):
            merged[-1] += part
        else:
            merged.append(part)
    pieces = [
        literal(part) if isinstance(part, str) else as_text(source, part) for part in merged if part != ""
    ]
    return " + ".join(pieces) or '""'
