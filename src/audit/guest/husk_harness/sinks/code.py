"""Records the text that is compiled as Python or as a template, and what that text would call."""

from __future__ import annotations

import ast
import contextlib
import os
import re
import sys
from collections.abc import Callable, Iterator
from typing import Any

from .. import importing, plan, recorder


def _parts(source: str | ast.AST) -> list[str]:
    try:
        tree = source if isinstance(source, ast.AST) else ast.parse(source.lstrip(" \t"))
    except (SyntaxError, ValueError, RecursionError):
        return []
    nodes = list(ast.walk(tree))
    called = (node.func for node in nodes if isinstance(node, ast.Call))
    return [*(type(node).__name__ for node in nodes), *(f"{getattr(at, 'id', '')}()" for at in called)]


def _on_event(event: str, given: tuple[Any, ...]) -> None:
    """eval(), exec() and compile() all get here, under any name and from any library."""
    if event != "compile" or not recorder.is_on() or given[0] is None:
        return
    frames = recorder.frames()
    caller = next(frames).f_code
    # Parsing alone runs nothing, and a module's or a template's own file is no input.
    is_literal = caller.co_name == "parse" and next(frames).f_code.co_name == "literal_eval"
    if (
        not is_literal
        and re.search(
            r"importlib|/(ast|dataclasses|typing|collections/__init__)\.py|/(jinja2|werkzeug|sqlalchemy)/",
            caller.co_filename,
        )
        and not plan.in_repo(caller.co_filename)
    ):
        return
    if sys._getframe(1).f_code.co_name == "compile_file":
        return
    with recorder.paused():
        source = given[0] if isinstance(given[0], ast.AST) else os.fsdecode(given[0])
        text = ast.unparse(source) if isinstance(source, ast.AST) else source
        parts = ["a literal"] if is_literal else _parts(source)
    with recorder.call("code_injection", "ast.literal_eval" if is_literal else "compile", text, parts=parts):
        pass


def listen() -> None:
    """Only in a process that serves this class, since a hook slows all else down and can't be removed."""
    if plan.CLASS == "code_injection":
        sys.addaudithook(_on_event)


@contextlib.contextmanager
def _template(
    api: str, source: object, tags: Callable[[], list[str]], restricted: bool = False
) -> Iterator[None]:
    parts: list[str] = []
    with contextlib.suppress(Exception):
        parts = ["Template", *(f"{word}()" for tag in tags() for word in re.findall(r"\w+|\S", tag))]
    with recorder.call("code_injection", api, str(source), parts=parts, restricted=restricted):
        yield


def _adapt_jinja(module: Any) -> None:
    from_string = module.Environment.from_string

    def recorded(self: Any, source: Any, *given: Any, **options: Any) -> Any:
        def tags() -> list[str]:
            kinds = ("name", "operator", "variable_begin", "block_begin")
            return [text for _, kind, text in self.lex(source) if kind in kinds]

        with _template("jinja2 from_string", source, tags, self.sandboxed):
            return from_string(self, source, *given, **options)

    module.Environment.from_string = recorded


def _adapt_django(module: Any) -> None:
    initialise = module.Template.__init__

    def recorded(self: Any, template_string: Any, origin: Any = None, *given: Any, **options: Any) -> None:
        def tags() -> list[str]:
            tokens = module.Lexer(str(template_string)).tokenize()
            return [token.contents for token in tokens if token.token_type.name in ("VAR", "BLOCK")]

        with contextlib.nullcontext() if origin else _template("django Template", template_string, tags):
            initialise(self, template_string, origin, *given, **options)

    module.Template.__init__ = recorded


def install() -> None:
    importing.after_import("jinja2.environment", _adapt_jinja)
    importing.after_import("django.template.base", _adapt_django)
