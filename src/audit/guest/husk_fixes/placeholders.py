"""Turns the values in a template of SQL into placeholders."""

from __future__ import annotations

import ast
import re
from collections.abc import Callable
from typing import NamedTuple

from . import holes, spelling, templates, variables
from .source import NoRule, Source, called_name
from .templates import Part

#: A comment, a quoted text, a quote that isn't closed, a hole, or a placeholder that is there already.
_PIECE = re.compile(r"""--.*|/\*[\s\S]*?\*/|'(?:[^']|'')*'|"[^"]*"|['"\0?]|%s|%\(|\$\d|(?<![:\w]):[a-z]""")
#: Where a bare hole is a value. Elsewhere it is a name or a keyword, which can't be bound.
_BEFORE_VALUE = re.compile(
    r"([=<>]|\b(I?LIKE|BETWEEN(\s+\S+\s+AND)?)|\bVALUES\s*\((([^()]|\([^()]*\))*,)?)\s*\Z", re.I
)
_BEFORE_COUNT = re.compile(r"\b(LIMIT(\s+\S+\s*,)?|OFFSET)\s*\Z", re.I)
#: A number that is bound as text is converted only where it meets a column.
_BEFORE_SUM = re.compile(
    r"(\)|[-+*/]\s*[\w.]+|\bHAVING\b[\s\S]*)\s*([=<>!]+|BETWEEN(\s+\S+\s+AND)?)\s*\Z", re.I
)
_BEFORE_LIST = re.compile(r"\bIN\s*\(\s*\Z", re.I)
#: Where a quoted text is a name, or a literal of some type.
_BEFORE_SYNTAX = re.compile(
    r"\b([ENXB]|(INTERVAL|DATE|TIME|TIMESTAMP|FROM|JOIN|INTO|UPDATE|TABLE|AS|DEFAULT)\s*)\Z", re.I
)
#: Parameters of such names are often not text, and not every driver binds a UUID, a date or a path.
_OTHER_TYPES = re.compile(r"(^|_)(u?u?id|pk|date|day|time|at|path|price|amount)$", re.I)
UNBINDABLE = (
    "what is spliced in is a name, escaped text or a piece of SQL: check it against a list, or bind it"
)


class Driver(NamedTuple):
    style: str  #: "?", "%s", "$1" or ":name".
    dialect: str


def _interleave(text: str, own: list[ast.expr]) -> list[Part]:
    first, *rest = text.split("\0")
    return [first, *(part for hole, piece in zip(own, rest) for part in (hole, piece))]


def _joined_items(source: Source, joined: ast.expr) -> ast.Name | None:
    """The sequence whose items are joined with commas, each as it is or in quotes."""
    separator = templates.text_of(getattr(getattr(joined, "func", None), "value", None)) or ""
    if not isinstance(joined, ast.Call) or called_name(joined) != "join" or separator.strip("' ") != ",":
        return None
    items = joined.args[0]
    if isinstance(items, ast.Call) and called_name(items) == "map" and ast.unparse(items.args[0]) == "str":
        items = items.args[1]
    elif isinstance(items, (ast.GeneratorExp, ast.ListComp)):
        loop, *inner = items.generators
        name = ast.unparse(loop.target)
        item = [ast.unparse(hole) for hole in templates.holes_in(templates.parts_of(source, items.elt))]
        texts = "".join(holes.own_texts(source, items.elt))
        if inner or loop.ifs or item not in ([name], [f"str({name})"]) or texts not in ("", "'\0'"):
            return None
        items = loop.iter
    return items if isinstance(items, ast.Name) else None


class Binder:
    def __init__(
        self,
        source: Source,
        driver: Driver,
        bind_piece: Callable[[Source, ast.expr, Driver], str | None],
        given: list[ast.expr] | None = None,
    ) -> None:
        """`given` has the values that the call binds already, if the driver formats its text already."""
        self._bind_piece = bind_piece if given is None else None
        self._source, self._driver, self._given = source, driver, list(given or ())
        self._doubles_percent = driver.style == "%s" and given is None
        #: The expressions that left the text.
        self.taken: list[ast.expr] = []
        self._names: list[str] = []

    def _placeholder(self, hole: ast.expr) -> str:
        name = re.sub(r"\W", "_", holes.name_of(hole), flags=re.A) or "value"
        self._names.append(name + f"_{len(self._names) + 1}" * (name in self._names))
        style = self._driver.style
        return {"$1": f"${len(self._names)}", ":name": f":{self._names[-1]}"}.get(style, style)

    def _constant(self, text: str) -> str:
        return text.replace("%", "%%") if self._doubles_percent else text

    def _quoted(self, piece: str, own: list[ast.expr], before: str) -> str | None:
        dialect, text = self._driver.dialect, piece[1:-1].replace("''", "'")
        is_name = piece[0] == '"' and (dialect == "postgresql" or not _BEFORE_VALUE.search(before))
        if is_name or _BEFORE_SYNTAX.search(before) or (dialect == "mysql" and "\\" in text):
            return None
        if any("'" in own_text for hole in own for own_text in holes.own_texts(self._source, hole)):
            return None
        if text == "\0":
            return holes.as_text(self._source, own[0], not _OTHER_TYPES.search(holes.name_of(own[0])))
        if self._driver.style == "%s" and not self._doubles_percent:
            text = text.replace("%%", "%")
        return spelling.spell(self._source, _interleave(text, own))

    def _bare(self, hole: ast.expr, before: str, after: str) -> str | None:
        # It may have its quotes, or be a word such as NULL.
        texts = holes.own_texts(self._source, hole)
        if re.match(r"[.\0\d]", after) or not all(re.fullmatch(r"-?[\d.]+|None", text) for text in texts):
            return None
        inner = (
            hole.args[0] if isinstance(hole, ast.Call) and called_name(hole) == "str" and hole.args else hole
        )
        spelt = self._source.text(inner)
        if _BEFORE_COUNT.search(before):
            return spelt if called_name(inner) == "int" else f"int({spelt})"
        is_number = holes.is_number(self._source, inner)
        needs_number = self._driver.dialect == "sqlite" and bool(_BEFORE_SUM.search(before))
        needs_number = needs_number or (self._driver.style == "$1" and holes.is_text(self._source, inner))
        return spelt if _BEFORE_VALUE.search(before) and (is_number or not needs_number) else None

    def _listed(self, hole: ast.expr) -> tuple[ast.expr, str] | None:
        """For the whole of an IN's list: the hole with a placeholder for each item, and the items."""
        source, style = self._source, self._driver.style
        steps = variables.steps(source, hole)
        joined = steps[0].value if len(steps) == 1 else hole
        if style not in ("?", "%s") or not (items := _joined_items(source, joined)):
            return None
        marks = f'", ".join(["{style}"] * len({items.id}))'
        if isinstance(hole, ast.Name):
            if variables.other_uses(source, hole) or not variables.can_move(source, items, steps[0], hole):
                return None
            source.replace(joined, marks)
        self.taken.append(items)
        return hole if steps else source.make(marks), f"*{items.id}"

    def bind(self, node: ast.expr) -> tuple[list[Part], list[str]]:
        """The template with placeholders, and the values for them."""
        parts = spelling.parts_by_line(self._source, node)
        # One character for each hole, so that a pattern can find the quoted texts.
        text = "".join(part if isinstance(part, str) else "\0" for part in parts)
        new: list[Part] = []
        values = []
        position = 0
        for found in _PIECE.finditer(text):
            piece, before, after = found[0], text[: found.start()], text[found.end() :]
            own = templates.holes_in(parts)[before.count("\0") :][: piece.count("\0")]
            new.append(self._constant(text[position : found.start()]))
            position = found.end()
            if piece in ("'", '"'):
                raise NoRule("a quote is opened in one step and closed in another")
            if piece[0] not in "'\"\0-/":
                if piece != self._driver.style or not self._given:
                    raise NoRule("the query has placeholders whose values aren't listed in the call")
                new.append(piece)
                values.append(self._source.text(self._given.pop(0)))
                continue
            is_list = (
                piece in ("\0", "'\0'") and _BEFORE_LIST.search(before) and after.lstrip().startswith(")")
            )
            if is_list and (listed := self._listed(own[0])):
                new.append(listed[0])
                values.append(listed[1])
                continue
            # A piece may turn out to have no values, and then not every driver reads %% as %.
            is_piece = piece == "\0" and not (self._doubles_percent and "%" in text)
            if (
                is_piece
                and self._bind_piece
                and (value := self._bind_piece(self._source, own[0], self._driver))
            ):
                new.append(own[0])
                values.append(f"*{value}")
                self.taken += own
                continue
            value = None
            if (
                own
                and piece[0] not in "-/"
                and not any(holes.is_prepared(self._source, hole) for hole in own)
            ):
                value = (
                    self._bare(own[0], before, after) if piece == "\0" else self._quoted(piece, own, before)
                )
            if value:
                new.append(
                    " " * before[-1:].isalnum() + self._placeholder(own[0]) + " " * after[:1].isalnum()
                )
                values.append(value)
                self.taken += own
            else:
                new += _interleave(self._constant(piece), own)
        return [*new, self._constant(text[position:])], values

    def container(self, values: list[str]) -> str:
        """An expression for the values, as the driver takes them."""
        if self._driver.style == ":name":
            return "{" + ", ".join(f'"{name}": {value}' for name, value in zip(self._names, values)) + "}"
        if len(values) == 1 and values[0].startswith("*"):
            return f"tuple({values[0][1:]})"
        return f"({', '.join(values)}{',' * (len(values) == 1)})"
