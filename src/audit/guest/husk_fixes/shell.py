"""Quotes the values that are spliced into a shell's command."""

from __future__ import annotations

import ast
import re

from . import templates
from .source import NoRule, Source

_SINKS = re.compile(
    r"system|popen|Popen|run|call|check_call|check_output|get(status)?output|create_subprocess_shell"
)


def is_sink(call: ast.Call) -> bool:
    return bool(_SINKS.fullmatch(templates.called_name(call)))


def command_of(call: ast.Call) -> ast.expr | None:
    given = next(
        iter([*call.args, *(keyword.value for keyword in call.keywords if keyword.arg == "args")]), None
    )
    if isinstance(given, (ast.List, ast.Tuple)):
        flags = [
            index
            for index, word in enumerate(given.elts[:-1])
            if re.fullmatch("-[a-z]*c", str(getattr(word, "value", "")))
        ]
        return given.elts[flags[0] + 1] if flags else None
    return given


def _quote(source: Source, node: ast.expr, is_start: bool) -> bool:
    parts = templates.parts_of(node)
    pieces: list[str] = []
    pending = before = ""
    changed = False
    for part in parts:
        if isinstance(part, str):
            pending += part
            before += part
            continue
        # The quote that is open here is closed around the value.
        unclosed = re.sub(r"""\\.|'[^']*'|"(?:\\.|[^"\\])*\"""", "", before)
        quote = next((character for character in unclosed if character in "'\""), "")
        spelt = templates.as_text(source, part)
        if (before or not is_start) and not templates.is_prepared(source, part):
            pieces += [pending + quote, f"shlex.quote({spelt})"]
            pending, changed = quote, True
        else:
            pieces += [pending, spelt]
            pending = ""
        before += "x"
    if changed:
        texts = [*pieces, pending]
        # An empty pair of quotes beside a value says nothing.
        texts[:-1:2] = [re.sub(r"""(?<![^ =/])(''|"")$""", "", text) for text in texts[:-1:2]]
        texts[2::2] = [re.sub(r"""^(''|"")(?![^ ])""", "", text) for text in texts[2::2]]
        spelt_texts = [
            text if index % 2 else templates.literal(text) for index, text in enumerate(texts) if text
        ]
        source.replace(node, " + ".join(spelt_texts))
        source.need_import("shlex")
    return changed


def mend(source: Source, command: ast.expr | None) -> None:
    steps = source.assignments(command) if isinstance(command, ast.Name) else []
    values = [(step.value, not isinstance(step, ast.AugAssign)) for step in steps] or [(command, True)]
    if not [value for value, is_start in values if value and _quote(source, value, is_start)]:
        raise NoRule("no value is spliced into a command here, so there is nothing to quote")
