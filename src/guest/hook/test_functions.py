"""Runs pytest-style functions and classes without pytest."""

from __future__ import annotations

import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from hook.test_suite import Suite
    from hook.test_tree import Definition

    Classes = list[tuple[type, list[str]]]

__unittest = __tracebackhide__ = True  # Keeps these frames out of both runners' tracebacks.
PYTESTS_FIXTURES = {
    *("cache", "capfd", "capfdbinary", "caplog", "capsys", "capsysbinary", "monkeypatch", "pytestconfig"),
    *("recwarn", "request", "subtests", "tmp_path", "tmp_path_factory", "tmpdir", "tmpdir_factory"),
}


def required(function: Any) -> list[str]:
    """The parameters that a call has to fill."""
    code = getattr(function, "__code__", None)
    if not code:
        return []
    end = code.co_argcount - len(function.__defaults__ or ())
    return list(code.co_varnames[hasattr(function, "__self__") : end])


def cases(*owners: Any) -> list[dict[str, object]]:
    """The arguments of each call, from the marks that test_stand_in.py leaves."""
    calls: list[dict[str, object]] = [{}]
    for owner in owners:
        for rows in getattr(owner, "_husk_rows", ()):
            calls = [{**call, **row} for call in calls for row in rows]
    return calls


def finish(outcome: Any) -> None:
    """Takes what a test returned. A coroutine or a generator has yet to run."""
    kind = type(outcome).__name__
    if kind == "async_generator":
        finish(drain(outcome))
    elif kind == "coroutine":
        finish(__import__("asyncio").run(outcome))
    elif kind == "generator":
        for step in outcome:
            function, *arguments = step if isinstance(step, tuple) and step else (step,)
            if callable(function):
                finish(function(*arguments))
    elif outcome is False:
        raise AssertionError("the test returned False")


async def drain(steps: Any) -> None:
    async for _ in steps:
        pass


class Functions:
    def __init__(self, suite: Suite) -> None:
        self._suite = suite
        self._has_conftest = os.path.exists("/tmp/work/conftest.py")

    def is_due(self, function: Any, definition: Definition | None) -> bool:
        """One that only the test could call is left out, and is owed if it is clearly a test."""
        if not definition:
            return True
        if definition.ran:
            return False
        if not definition.name.startswith("test"):
            is_due = not required(function) and definition.asserts
            if not is_due and definition.is_checker and definition.asserts:
                self._suite.owed.append((definition.name, function))
            return is_due
        return definition.asserts or definition.decorated or not required(function)

    def needs_fixtures(self, functions: list[Any], classes: Classes) -> bool:
        methods = [getattr(kind, name) for kind, names in classes for name in names]
        wanted = {
            name
            for test in functions + methods
            for name in required(test)
            if name not in [*cases(test), {}][0]
        }
        return self._has_conftest or bool(wanted & PYTESTS_FIXTURES)

    def run(self, functions: list[Any], classes: Classes) -> None:
        module = self._suite.trial.module
        with Step(self._suite), Hooks(module, "module", module):
            for function in functions:
                for arguments in cases(function):
                    with Step(self._suite), Hooks(module, "function", function):
                        self._call(function, arguments)
            for kind, names in classes:
                with Step(self._suite), Hooks(kind, "class", kind):
                    for name in names:
                        self._run_method(kind, name)

    def _run_method(self, kind: type, name: str) -> None:
        for arguments in cases(kind, getattr(kind, name)):
            with Step(self._suite):
                instance = kind()
                method = getattr(instance, name)
                with Hooks(instance, "method", method):
                    self._call(method, arguments)

    def _call(self, test: Any, arguments: dict[str, object]) -> None:
        name = getattr(test, "__name__", "a test")
        if set(required(test)) - arguments.keys():
            self._suite.owed.append((name, test))
            return
        finish(self._suite.returned(name, test(**arguments)))
        self._suite.passed += 1


class Step:
    """Records and shows what its block raises, so that the next test still runs."""

    def __init__(self, suite: Suite) -> None:
        self._suite = suite

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> bool:
        if error is not None and not self._suite.is_own_exit(error):
            self._suite.raised(error)
            self._suite.trial.show(error)
        return True


class Hooks:
    """Calls `setup_LEVEL` and `teardown_LEVEL`, or their like from nose and unittest, round its block."""

    def __init__(self, owner: object, level: str, subject: object) -> None:
        self._owner, self._level, self._subject = owner, level, subject

    def __enter__(self) -> None:
        self._call("setUp")

    def __exit__(self, *_: object) -> None:
        self._call("tearDown")

    def _call(self, verb: str) -> None:
        others = [verb.lower(), verb] if self._level == "method" else [verb + self._level.title()]
        for name in (f"{verb.lower()}_{self._level}", *others):
            if callable(hook := getattr(self._owner, name, None)):
                hook(*[self._subject] * bool(required(hook)))
                return
