"""Quotes the values that are spliced into a shell's command."""

from __future__ import annotations

import ast
import re

from . import holes, spelling, templates, variables
from .source import NoRule, Source, called_name
from .templates import Part

_SINKS = re.compile(
    r"system|popen|Popen|run|call|check_call|check_output|get(status)?output|create_subprocess_shell"
)
_SEVERAL_WORDS = re.compile(
    r"(^|_)(arg(ument)?s|flags|opt(ion)?s|param(eter)?s|switches|extra|files|paths|packages|hosts)$", re.I
)
_EXPANDED = re.compile(r"(^|_)(glob|wildcard|cmd|command)$", re.I)


def is_sink(call: ast.Call) -> bool:
    return bool(_SINKS.fullmatch(called_name(call)))


def command_of(call: ast.Call) -> ast.expr | None:
    keywords = (keyword.value for keyword in call.keywords if keyword.arg in ("args", "cmd", "command"))
    return next(iter([*call.args, *keywords]), None)


def _open_quote(text: str) -> str:
    unclosed = re.sub(r"""\\.|'[^']*'|"(?:\\.|[^"\\])*\"""", "", text)
    return next((character for character in unclosed if character in "'\""), "")


def _quoted(source: Source, hole: ast.expr, is_bare: bool) -> ast.expr | None:
    """None for what has to reach the shell as it is."""
    if holes.is_prepared(source, hole) or holes.is_number(source, hole):
        return None
    spelt = holes.as_text(source, hole)
    if is_bare:
        texts, name = holes.own_texts(source, hole), holes.name_of(hole)
        if _EXPANDED.search(name) or any(re.search(r"[*?~$<>|&;'\"`]|\s.*\0|\0.*\s", text) for text in texts):
            return None
        if _SEVERAL_WORDS.search(name) or any(len(text.split()) != 1 for text in texts):
            return source.make(f"shlex.join(shlex.split({spelt}))")
    return source.make(f"shlex.quote({spelt})")


def _quote(source: Source, node: ast.expr, is_start: bool, own: str = "") -> bool:
    """`own` is the variable that the node is assigned to."""
    if isinstance(node, (ast.List, ast.Tuple)):
        words = [templates.text_of(word) or "" for word in node.elts[:-1]]
        flags = [index for index, word in enumerate(words) if re.fullmatch("-[a-z]*c", word)]
        return bool(flags) and _mend(source, node.elts[flags[0] + 1], True)
    if any(isinstance(hole, (ast.List, ast.ListComp)) for hole in templates.parts_of(source, node)):
        return False
    new: list[Part] = []
    before = ""
    changed = replaced = False
    for part in spelling.parts_by_line(source, node):
        if isinstance(part, str):
            new.append(part)
            before += part
            continue
        quote, is_program = _open_quote(before), is_start and not before
        is_own = isinstance(part, ast.Name) and part.id == own
        quoted = None if is_program or is_own else _quoted(source, part, not quote)
        if quoted:
            # The quote that is open here is closed around the value.
            new += [quote, quoted, quote]
            replaced = True
        else:
            new.append(part)
            if isinstance(part, ast.Name) and not (quote or is_own or variables.other_uses(source, part)):
                is_piece = any(re.search(r"\s", text) for text in holes.own_texts(source, part))
                changed |= is_piece and _mend(source, part, is_program)
        before += "x"
    if replaced:
        parts = templates.tidy(new)
        # An empty pair of quotes beside a value says nothing.
        parts[:-1:2] = [re.sub(r"""(?<![^ =/<>])(''|"")$""", "", str(text)) for text in parts[:-1:2]]
        parts[2::2] = [re.sub(r"""^(''|"")(?!\S)""", "", str(text)) for text in parts[2::2]]
        source.replace(node, spelling.respell(source, node, parts))
        source.need_import("shlex", node)
    return changed or replaced


def _mend(source: Source, command: ast.expr, is_start: bool) -> bool:
    steps = variables.steps(source, command)
    if not steps:
        return _quote(source, command, is_start)
    starts = (is_start and not isinstance(step.statement, ast.AugAssign) for step in steps)
    mended = [_quote(source, step.value, first, step.target.id) for step, first in zip(steps, starts)]
    return any(mended)


def mend(source: Source, call: ast.Call) -> None:
    command = command_of(call)
    if not command or not _mend(source, command, True):
        raise NoRule("no plain value is spliced into a command here, so there is nothing to quote")
