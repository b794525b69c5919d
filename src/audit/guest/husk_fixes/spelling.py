"""Writes a template as Python, with the quotes and the lines of the expression that it replaces."""

from __future__ import annotations

import ast
import contextlib
import re

from . import holes, templates
from .source import NoRule, Source, end, start
from .templates import Part

#: Stands in a template's text where its source goes on in the next line. To a pattern it is white space.
BREAK = "\x1e"
#: A string's literal, and the end of the line if nothing but a `+` is left on it.
_LITERAL = re.compile(r"""(('''|\"""|'|")(?:\\.|(?!\2).)*\2)([ \t+\\]*(#[^\n]*)?\n)?""", re.S)
_SIMPLE = (ast.Name, ast.Attribute, ast.Call, ast.Subscript)


def parts_by_line(source: Source, node: ast.expr) -> list[Part]:
    """The template, with its breaks."""
    parts = templates.parts_of(source, node)
    if any(set(part) & {BREAK, "\0"} for part in parts if isinstance(part, str)):
        raise NoRule("the text has control characters")
    marked = _LITERAL.sub(
        lambda found: f"{found[1]} {BREAK!r}{found[3]}" if found[3] else found[0],
        source.between(start(node), end(node)),
    )
    with contextlib.suppress(SyntaxError, NoRule):
        again = templates.parts_of(source, source.make(f"({marked})"))
        if [str(text).replace(BREAK, "") for text in again[::2]] == parts[::2]:
            parts[::2] = again[::2]
    return parts


def _escaped(text: str, quote: str) -> str:
    kept = "\n\t" if len(quote) == 3 else ""
    spelt = "".join(char if char in kept else repr(char)[1:-1] for char in text)
    return re.sub(f"{quote[0]}(?={quote[1:]}|{quote[0]}*\\Z)", "\\\\" + quote[0], spelt)


def _quote_for(parts: list[Part], wanted: str) -> str:
    text = "".join(part for part in parts if isinstance(part, str))
    other = "'" if wanted == '"' else '"'
    return other if len(wanted) == 1 and wanted in text and other not in text else wanted


def _joined(source: Source, parts: list[Part], quote: str) -> str:
    pieces = []
    for part in filter(None, parts):
        if isinstance(part, str):
            own = _quote_for([part], quote)
            pieces.append(own + _escaped(part, own) + own)
        else:
            spelt = holes.as_text(source, part)
            pieces.append(spelt if isinstance(part, _SIMPLE) or spelt != source.text(part) else f"({spelt})")
    return " + ".join(pieces) or quote * 2


def _field(hole: ast.expr) -> str:
    return re.sub(r"^format\((.*), '([\w.,]+)'\)$", r"\1:\2", ast.unparse(hole))


def _formatted(source: Source, parts: list[Part], quote: str) -> str | None:
    """None if a hole can't be in an f-string before Python 3.12."""
    fields = {hole: _field(hole) for hole in templates.holes_in(parts)}
    if not fields:
        return _joined(source, parts, quote)
    if any(re.search(r'["\\#]|^\{|lambda|:=', field) for field in fields.values()):
        return None
    quote = '"' * len(quote) if "'" in "".join(fields.values()) else _quote_for(parts, quote)
    spelt = (
        re.sub("[{}]", r"\g<0>\g<0>", _escaped(part, quote))
        if isinstance(part, str)
        else f"{{{fields[part]}}}"
        for part in parts
    )
    return f"f{quote}{''.join(spelt)}{quote}"


def _lines(parts: list[Part]) -> list[list[Part]]:
    lines: list[list[Part]] = [[]]
    for part in parts:
        first, *rest = part.split(BREAK) if isinstance(part, str) else [part]
        lines[-1].append(first)
        lines += [[text] for text in rest]
    return [templates.tidy(line) for line in lines if any(line)] or [[""]]


def _has_plus(source: Source, parts: list[Part]) -> bool:
    """A hole that `+` joined stays so, to fail as before where it isn't text."""
    return any(holes.is_added(source, hole) for hole in templates.holes_in(parts))


def spell(source: Source, parts: list[Part]) -> str:
    """On one line."""
    line = templates.tidy([part for line in _lines(parts) for part in line])
    return (not _has_plus(source, line) and _formatted(source, line, '"')) or _joined(source, line, '"')


def respell(source: Source, node: ast.expr, parts: list[Part]) -> str:
    """To stand where the node is."""
    old = source.between(start(node), end(node))
    literals = list(_LITERAL.finditer(old))
    quote = max((found[2] for found in literals), key=len, default='"')
    lines = _lines(parts)
    adds = isinstance(getattr(node, "op", None), ast.Add) and not re.search(r"\bf['\"]", old)
    formatted = [_formatted(source, line, quote) for line in lines]
    joins = None in formatted or (adds and bool(templates.holes_in(parts))) or _has_plus(source, parts)
    spelt = [_joined(source, line, quote) if joins else str(text) for line, text in zip(lines, formatted)]
    ends = [found for found in literals if found[3]]
    if len(spelt) == 1:
        return spelt[0]
    indent = re.split(r"\S", old[ends[0].end() :])[0]
    comments = [f"  {found[4]}" if found[4] else "" for found in ends]
    text = "".join(f"{line}{comment}\n{indent}{'+ ' * joins}" for line, comment in zip(spelt[:-1], comments))
    before = source.between(start(source.statement(node)), start(node))
    return text + spelt[-1] if before.count("(") > before.count(")") else f"({text}{spelt[-1]})"
