"""Reads `+`, `%`, `format` and f-strings alike, as constant text with holes."""

from __future__ import annotations

import ast
import re
import string
from typing import Union

from . import variables
from .source import NoRule, Source, bound_names, called_name

Part = Union[str, ast.expr]


def text_of(node: ast.AST | None) -> str | None:
    return node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else None


def pattern_of(node: ast.AST) -> ast.expr | None:
    """What `%` or `format` fills in."""
    if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Mod):
        return node.left
    return getattr(getattr(node, "func", None), "value", None) if called_name(node) == "format" else None


def _constant(source: Source, node: ast.expr | None) -> str | None:
    """A literal's text, also through a variable of the function or the module that is set just once."""
    if not isinstance(node, ast.Name):
        return text_of(node)
    for nodes in (source.neighbours(node), ast.walk(source.tree)):
        if setters := [other for other in nodes if node.id in bound_names(other)]:
            setter = next(source.above(setters[0]))
            return text_of(setter.value) if len(setters) == 1 and isinstance(setter, ast.Assign) else None
    return None


def _field(source: Source, item: ast.expr, conversion: str | None, spec: str | None) -> ast.expr:
    if conversion not in (None, "s"):
        item = source.make(f"{'repr' if conversion == 'r' else 'ascii'}({source.text(item)})")
    return source.make(f"format({source.text(item)}, {spec!r})") if spec else item


def _percent(source: Source, text: str, values: ast.expr) -> list[Part]:
    items = iter(values.elts if isinstance(values, ast.Tuple) else [values])
    named = dict(zip(map(text_of, values.keys), values.values)) if isinstance(values, ast.Dict) else {}
    parts: list[Part] = []
    for index, piece in enumerate(re.split(r"(%(?:\(\w+\))?.)", text)):
        if index % 2 == 0 or piece == "%%":
            parts.append(piece[-1] if index % 2 else piece)
            continue
        item = named.get(piece[2:-2]) if "(" in piece else next(items, None)
        if item is None or isinstance(item, ast.Starred) or piece[-1] not in "sdi":
            raise NoRule(f"the format {piece} has no rule")
        is_whole = piece[-1] == "s" or called_name(item) == "int" or ast.unparse(item).isdigit()
        parts.append(item if is_whole else source.make(f"int({source.text(item)})"))
    return parts


def _format(source: Source, text: str, call: ast.Call) -> list[Part]:
    given: dict[object, ast.expr] = {str(index): item for index, item in enumerate(call.args)}
    given.update((keyword.arg, keyword.value) for keyword in call.keywords)
    parts: list[Part] = []
    count = 0
    for literal, field, spec, conversion in string.Formatter().parse(text):
        parts.append(literal)
        if field is not None:
            item = given.get(field or str(count))
            count += not field
            if item is None or isinstance(item, ast.Starred) or "{" in (spec or ""):
                raise NoRule(f"the field {{{field}}} has no rule")
            parts.append(_field(source, item, conversion, spec))
    return parts


def _flatten(source: Source, node: ast.expr) -> list[Part]:
    if isinstance(node, ast.JoinedStr):
        return [part for value in node.values for part in _flatten(source, value)]
    if isinstance(node, ast.FormattedValue):
        spec, *holes = parts_of(source, node.format_spec) if node.format_spec else [""]
        if holes:
            raise NoRule("a field with a computed format has no rule")
        return [_field(source, node.value, chr(node.conversion) if node.conversion > 0 else None, str(spec))]
    if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add):
        return [*_flatten(source, node.left), *_flatten(source, node.right)]
    if (text := _constant(source, pattern_of(node))) is None:
        return [node]
    assert isinstance(node, (ast.BinOp, ast.Call))
    parts = _format(source, text, node) if isinstance(node, ast.Call) else _percent(source, text, node.right)
    if any(parts.count(part) > 1 and not variables.is_repeatable(part) for part in holes_in(parts)):
        raise NoRule("a call's result fills several fields")
    return parts


def holes_in(parts: list[Part]) -> list[ast.expr]:
    return [part for part in parts if not isinstance(part, str)]


def tidy(parts: list[Part]) -> list[Part]:
    """Text and holes by turns, with text, perhaps empty, at both ends."""
    tidied: list[Part] = [""]
    for part in parts:
        if isinstance(part, str):
            tidied[-1] = f"{tidied[-1]}{part}"
        else:
            tidied += [part, ""]
    return tidied


def parts_of(source: Source, node: ast.expr) -> list[Part]:
    parts = _flatten(source, node)
    return tidy([str(part.value) if isinstance(part, ast.Constant) else part for part in parts])
