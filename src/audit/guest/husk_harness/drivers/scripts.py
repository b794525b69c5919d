"""Runs a script, and answers its command line and its stdin."""

from __future__ import annotations

import builtins
import io
import os
import sys
from types import ModuleType
from typing import Any

from .. import importing, inputs, plan, recorder
from ..sources import Scope
from . import values


def _command_line(filename: str) -> list[str]:
    count = int(inputs.option("command-line arguments", "1", "2", "3", "0"))
    return [filename, *(values.value(f"argv:{number + 1}") for number in range(count))]


class _Arguments(list[str]):
    """A command line that becomes an input once it is looked at."""

    def _fill(self) -> list[str]:
        return _command_line(super().__getitem__(0)) if recorder.is_on() else [super().__getitem__(0)]

    def __getitem__(self, index: Any) -> Any:
        return super().__getitem__(0) if index == 0 else self._fill()[index]

    def __len__(self) -> int:
        return len(self._fill())

    def __iter__(self) -> Any:
        return iter(self._fill())


def answer_command_line(scope: Scope) -> None:
    sys.argv = _Arguments([os.path.join(plan.REPO, scope.path)])


def _words_for(parser: Any) -> list[str]:
    """A command line from an argparse parser's own list of what it takes."""
    words: list[str] = []
    subcommand: list[str] = []
    for action in parser._actions:
        slot, flag = f"argv:{action.dest}", action.option_strings[-1:]
        if action.nargs == 0:
            ends_early = type(action).__name__ in ("_HelpAction", "_VersionAction")
            words += flag * (not ends_early and inputs.option(slot, "off", "on") == "on")
        elif action.nargs == "A...":
            name = inputs.option(f"argv:subcommand of {parser.prog}", *action.choices)
            subcommand = [name, *_words_for(action.choices[name])]
        elif action.choices:
            words += [*flag, inputs.option(slot, *map(str, action.choices))]
        elif (text := values.value(slot, optional=not action.required)) is not values.MISSING:
            words += [*flag, text]
    return words + subcommand


def _answer_options(argparse: Any) -> None:
    parse = argparse.ArgumentParser.parse_known_args

    def parse_made_up(self: Any, args: Any = None, namespace: Any = None) -> Any:
        return parse(self, _words_for(self) if args is None and recorder.is_on() else args, namespace)

    argparse.ArgumentParser.parse_known_args = parse_made_up


class _Stdin(io.StringIO):
    """input() may ask for several lines. Code that reads to the end gets one."""

    _lines = 0

    def answer(self, _: object = "") -> str:
        if self._lines == 8 or not recorder.is_on():
            raise EOFError
        self._lines += 1
        return str(values.value(f"stdin:line {self._lines}"))

    def readline(self, _: Any = -1, /) -> str:  # type: ignore[override]
        return self.answer() + "\n" if recorder.is_on() and not self._lines else ""

    read = readline


def run(path: str) -> str:
    module = sys.modules["__main__"] = ModuleType("__main__")
    module.__file__ = os.path.join(plan.REPO, path)
    module.__package__ = importing.enter(path).rpartition(".")[0]
    exec(importing.compile_file(module.__file__), vars(module))
    return "None"


def install() -> None:
    sys.stdin = _Stdin()
    vars(builtins)["input"] = sys.stdin.answer
    importing.after_import("argparse", _answer_options)
