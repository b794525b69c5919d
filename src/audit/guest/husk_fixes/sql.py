"""Binds the values that are spliced into SQL."""

from __future__ import annotations

import ast
import re

from . import templates
from .source import NoRule, Source, end
from .templates import Part

_SINKS = re.compile(r"execute|raw|read_sql(_query)?|exec_driver_sql|execute_sql|fetch(row|val)?")
#: A quoted text, a hole, or a placeholder that is there already.
_PIECE = re.compile(r"""'(?:[^']|'')*'|"[^"]*"|\0|\?|%s|%\(|\$\d|(?<![:\w]):[a-z]""")
#: Where a bare hole is a value. Elsewhere it is a name or a keyword, which can't be bound.
_BEFORE_VALUE = re.compile(
    r"([=<>]|\b(LIMIT|OFFSET|LIKE|BETWEEN(\s+\S+\s+AND)?)|\bVALUES\s*\((.*,)?)\s*$", re.I | re.S
)
_UNBINDABLE = (
    "what is spliced in is a name, escaped text or a piece of SQL: check it against a list, or bind it"
)


def _interleave(text: str, holes: list[ast.expr]) -> list[Part]:
    first, *rest = text.split("\0")
    return [first, *(part for hole, piece in zip(holes, rest) for part in (hole, piece))]


class _Binder:
    def __init__(self, source: Source, style: str, given: list[ast.expr] | None = None) -> None:
        """`given` has the values that the call binds already."""
        self._source, self._style, self._given = source, style, list(given or ())
        self._doubles_percent = style == "%s" and given is None
        self.count = 0

    def _placeholder(self) -> str:
        self.count += 1
        return {"$1": f"${self.count}", ":name": f":value{self.count}"}.get(self._style, self._style)

    def _constant(self, text: str) -> str:
        return text.replace("%", "%%") if self._doubles_percent else text

    def _value(self, inner: list[Part]) -> str:
        parts = [part for part in inner if part != ""]
        if len(parts) == 1 and not isinstance(parts[0], str):
            return self._source.text(parts[0])
        if self._style == "%s" and not self._doubles_percent:
            parts = [part.replace("%%", "%") if isinstance(part, str) else part for part in parts]
        return templates.spell(
            self._source, [p.replace("''", "'") if isinstance(p, str) else p for p in parts]
        )

    def bind(self, node: ast.expr) -> tuple[str, list[str]]:
        """The expression with placeholders, and the values for them."""
        parts = templates.parts_of(node)
        holes = [part for part in parts if not isinstance(part, str)]
        # One character for each hole, so that a pattern can find the quoted texts.
        text = "".join(part if isinstance(part, str) else "\0" for part in parts)
        new: list[Part] = []
        values = []
        position = 0
        for found in _PIECE.finditer(text):
            piece, before = found[0], text[: found.start()]
            own = holes[before.count("\0") :][: piece.count("\0")]
            new.append(self._constant(text[position : found.start()]))
            position = found.end()
            is_value = piece[0] == "'" or _BEFORE_VALUE.search(before)
            if piece[0] not in "'\"\0":
                if piece != self._style or not self._given:
                    raise NoRule("the query has placeholders whose values aren't listed in the call")
                new.append(piece)
                values.append(self._source.text(self._given.pop(0)))
            elif own and is_value and not any(templates.is_prepared(self._source, hole) for hole in own):
                new.append(self._placeholder() + " " * text[position : position + 1].isalnum())
                values.append(self._value(_interleave(piece[1:-1] or piece, own)))
            else:
                new += _interleave(self._constant(piece), own)
        new.append(self._constant(text[position:]))
        return templates.spell(self._source, new), values

    def arguments(self, values: list[str]) -> str:
        if self._style == "$1":
            return ", ".join(values)
        if self._style == ":name":
            return "{" + ", ".join(f'"value{n + 1}": {value}' for n, value in enumerate(values)) + "}"
        return f"({', '.join(values)}{',' * (len(values) == 1)})"


def is_sink(call: ast.Call) -> bool:
    return bool(_SINKS.fullmatch(templates.called_name(call)) and call.args)


def _without_text(node: ast.expr) -> ast.expr:
    """What SQLAlchemy's text() is given."""
    return node.args[0] if isinstance(node, ast.Call) and templates.called_name(node) == "text" else node


def _bind_piecewise(source: Source, name: ast.Name, style: str) -> str:
    """For a query that is built in steps, collects the values in a list beside it, and returns its name."""
    if style not in ("?", "%s"):
        raise NoRule("a query that is built in steps has a rule only for ? and %s")
    binder, listed = _Binder(source, style), f"{name.id}_values"
    for step in source.assignments(name):
        assert step.value
        repeats = any(getattr(node, "id", "") == name.id for node in ast.walk(step.value))
        extends = repeats or isinstance(step, ast.AugAssign)
        spelt, values = binder.bind(step.value)
        if values or "%%" in spelt:
            source.replace(step.value, spelt)
        if values or not extends:
            source.add_lines(step, [f"{listed} {'+' * extends}= [{', '.join(values)}]"], after=True)
    if not binder.count:
        raise NoRule(_UNBINDABLE)
    return listed


def mend(source: Source, call: ast.Call, style: str) -> None:
    is_pandas = templates.called_name(call).startswith("read_sql")
    given = next(iter(call.args[1 + is_pandas :]), None)
    query = _without_text(call.args[0])
    steps = source.assignments(query) if isinstance(query, ast.Name) else []
    is_listed = isinstance(given, (ast.Tuple, ast.List)) and len(steps) < 2
    if (given and not is_listed) or any(keyword.arg != "con" for keyword in call.keywords):
        raise NoRule("the call has parameters that aren't listed in it")
    whole = steps[0].value if len(steps) == 1 and steps[0].value else query
    built = _without_text(whole)
    if built is not whole or query is not call.args[0]:
        style = ":name"
    if len(steps) > 1 and isinstance(query, ast.Name):
        arguments = _bind_piecewise(source, query, style)
    else:
        binder = _Binder(source, style, getattr(given, "elts", None))
        spelt, values = binder.bind(built)
        if not binder.count:
            raise NoRule(_UNBINDABLE)
        # What else uses the text, such as a log or an error page, keeps getting it with the values in place.
        shared = isinstance(query, ast.Name) and built is whole and len(source.uses(query)) > 1
        source.replace(query if shared else built, spelt)
        arguments = binder.arguments(values)
    if given:
        source.replace(given, arguments)
    else:
        last = max([*call.args, *(keyword.value for keyword in call.keywords)], key=end)
        source.append(last, ", " + "params=" * is_pandas + arguments)
