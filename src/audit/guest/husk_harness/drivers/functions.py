"""Drives a scope: a function, a method, a view or a script."""

from __future__ import annotations

import builtins
import contextlib
import inspect
import io
import os
import sys
from collections.abc import Callable
from types import ModuleType
from typing import Any

from .. import importing, inputs, instrument, plan, recorder
from ..sources import Scope
from . import arguments, django_project, django_views, flask_app, results, values


def _definition(scope: Scope) -> Any:
    """What the `def` or `class` made. A nested one exists once the function around it has run."""
    key = scope.path, scope.name
    if key not in instrument.decorated and scope.outer and scope.outer.runnable().is_function:
        results.finish(arguments.call(_callable(scope.outer.runnable()), "parameter:outer."))
    if key not in instrument.decorated:
        raise LookupError(f"the definition of {scope.name} never ran")
    if "decorators" in inputs.chosen and inputs.option("decorators", "skipped") and scope.is_function:
        recorder.note(f"the decorators of {scope.name} were left out, since no benign call got past them")
        made = instrument.decorated[key]
        return (
            type(made)(instrument.bare[key])
            if type(made) in (staticmethod, classmethod)
            else instrument.bare[key]
        )
    return instrument.decorated[key]


def _callable(scope: Scope) -> Callable[..., Any]:
    made: Callable[..., Any] = _definition(scope)
    if not scope.outer or scope.outer.is_function or not scope.outer.outer:
        return made
    owner = _definition(scope.outer)
    if scope.short_name in ("__init__", "__post_init__", "__new__"):
        return lambda: arguments.instance(owner, "parameter:")
    receiver = None if type(made) in (staticmethod, classmethod) else arguments.instance(owner)
    if django_project.booted and hasattr(owner, "as_view"):
        vars(receiver).update(request=django_views.request(), kwargs=values.Answers("url:"), args=())
    if not inspect.isfunction(made) and receiver is not None and not hasattr(made, "__func__"):
        made = instrument.bare[scope.path, scope.name]  # A property.
    bound: Callable[..., Any] = made.__get__(receiver, owner)
    return bound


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


def _answer_options(argparse: Any) -> None:
    """Makes a command line from the parser's own list of what it takes."""
    parse = argparse.ArgumentParser.parse_known_args

    def parse_made_up(self: Any, args: Any = None, namespace: Any = None) -> Any:
        if args is None and recorder.is_on():
            args = []
            for action in self._actions:
                slot = f"argv:{action.dest}"
                if action.nargs != 0 and action.choices:
                    args += [*action.option_strings[-1:], inputs.option(slot, *map(str, action.choices))]
                elif (
                    action.nargs != 0
                    and (text := values.value(slot, optional=not action.required)) is not values.MISSING
                ):
                    args += [*action.option_strings[-1:], text]
        return parse(self, args, namespace)

    argparse.ArgumentParser.parse_known_args = parse_made_up


def _run_script(scope: Scope) -> str:
    module = sys.modules["__main__"] = ModuleType("__main__")
    module.__file__ = os.path.join(plan.REPO, scope.path)
    module.__package__ = importing.enter(scope.path).rpartition(".")[0]
    exec(importing.compile_file(module.__file__), vars(module))
    return "None"


def drive(scope: Scope) -> str:
    """Returns a description of the result."""
    sys.argv = _Arguments([os.path.join(plan.REPO, scope.path)])
    if django_project.booted:
        arguments.by_name.update(request=django_views.request, req=django_views.request)
    try:
        if not scope.is_function:
            return _run_script(scope)
        with contextlib.ExitStack() as request:
            if "decorators" not in inputs.chosen:
                _definition(scope)
                view = flask_app.view(scope) or (django_project.booted and django_views.view(scope))
                if view:
                    return view()
            flask_app.enter_request(request)
            return results.describe(arguments.call(_callable(scope)))
    except SystemExit as leaving:
        if leaving.code:
            raise
        return "None"


def install() -> None:
    answered = 0

    def answer(_: object = "") -> str:
        nonlocal answered
        answered += 1
        if answered > 8 or not recorder.is_on():
            raise EOFError
        return str(values.value(f"stdin:line {answered}"))

    vars(builtins)["input"] = answer
    sys.stdin = io.StringIO()
    values.install()
    importing.after_import("argparse", _answer_options)
