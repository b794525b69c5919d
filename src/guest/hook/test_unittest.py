"""Sees the outcome of each unittest case and doctest, whatever runs it and whoever reads its result."""

from __future__ import annotations

import sys
import unittest

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from hook.test_suite import Suite

__unittest = True  # Keeps these frames out of unittest's tracebacks.


def before(owner: type, name: str, action: Callable[..., object]) -> None:
    original = getattr(owner, name)

    def method(self: object, *arguments: object) -> object:
        action(self, *arguments)
        return original(self, *arguments)

    setattr(owner, name, method)


def flatten(tests: Any) -> list[Any]:
    return (
        [case for part in tests for case in flatten(part)]
        if isinstance(tests, unittest.TestSuite)
        else [tests]
    )


class Unittest:
    def __init__(self, suite: Suite) -> None:
        self._suite = suite
        self._finish = suite.trial.load("test_functions").finish
        for name in ("addError", "addFailure", "addSubTest"):
            before(unittest.TestResult, name, self._failed)
        for name in ("addSuccess", "addExpectedFailure"):
            before(unittest.TestResult, name, self._passed)
        before(unittest.TestResult, "addSkip", self._skipped)
        before(unittest.TestResult, "addUnexpectedSuccess", self._passed_unexpectedly)
        before(unittest.TextTestRunner, "run", lambda *_: setattr(suite, "runner_called", True))
        self._adapt_cases()
        self._adapt_main()
        if b"doctest" in suite.trial.source:
            self._watch_doctests()

    def run(self, classes: list[tuple[type, list[str]]]) -> None:
        unittest.TextTestRunner().run(
            unittest.TestSuite(kind(name) for kind, names in classes for name in sorted(names))
        )

    def _ran(self, case: object) -> None:
        self._suite.methods_run.add((getattr(case, "_testMethodName", ""), type(case)))

    def _passed(self, result: object, case: object, *_: object) -> None:
        self._ran(case)
        self._suite.passed += 1

    def _skipped(self, result: object, case: object, reason: str) -> None:
        self._ran(case)
        self._suite.skipped += 1
        if error := sys.exc_info()[1]:
            self._suite.raised(error)

    def _failed(self, result: object, case: object, *details: Any) -> None:
        if details[-1]:  # A subtest that passed has none.
            self._ran(case)
            self._suite.trial.fail(self._suite.trial.explain(details[-1][1]))

    def _passed_unexpectedly(self, result: object, case: Any) -> None:
        self._ran(case)
        self._suite.trial.fail(f"{case.id().rpartition('.')[2]} passed, and is marked as an expected failure")

    def _adapt_cases(self) -> None:
        cases: Any = unittest.TestCase
        run = cases.run

        def run_case(case: Any, *arguments: object, **options: object) -> object:
            owners = (case, getattr(case, case._testMethodName, None))
            if not any(getattr(owner, "__unittest_expecting_failure__", False) for owner in owners):
                return run(case, *arguments, **options)
            with self._suite.tolerance:
                return run(case, *arguments, **options)

        cases.run = run_case
        # unittest would pass a coroutine or a generator without running it.
        cases._callTestMethod = lambda case, method: self._finish(method())

    def _adapt_main(self) -> None:
        program: Any = unittest.TestProgram
        parse = program.parseArgs
        # The job's arguments are the program's, and not names of tests.
        program.parseArgs = lambda main, argv: parse(main, argv[:1] if argv is sys.argv else argv)
        before(program, "runTests", self._prepare_main)

    def _prepare_main(self, main: Any) -> None:
        self._suite.runner_called = True
        # What follows the call has to run too, unless the test is waiting for the exit.
        main.exit = main.exit and "SystemExit" in self._suite.tree.mentioned
        cases = flatten(main.test)
        own = [case for case in cases if type(case).__module__ != self._suite.trial.name]
        if 0 < len(own) < len(cases):
            main.test = unittest.TestSuite(own)

    def _watch_doctests(self) -> None:
        runner = __import__("doctest").DocTestRunner
        run = runner.run

        def run_examples(doctests: object, test: Any, *arguments: object, **options: object) -> object:
            outcome = run(doctests, test, *arguments, **options)
            self._suite.passed += outcome.attempted - outcome.failed
            if outcome.failed:
                self._suite.trial.fail(f"a doctest of {test.name.rpartition('.')[2]} failed")
            return outcome

        runner.run = run_examples
        self._suite.runner_called |= "testmod" in self._suite.tree.mentioned
