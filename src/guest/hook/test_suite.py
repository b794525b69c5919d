"""Judges a test that is more than plain asserts.

The test runs as it is written, and any failure counts, whatever its own runner or ending makes of it. Then
the tests that it defined and didn't run are run.
"""

from __future__ import annotations

import builtins
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from hook.test import Trial
    from hook.test_tree import Definition, Tree

FUNCTION = type(lambda: None)
SKIPS = ("SkipTest", "Skipped", "XFailed")
HOOKS = ("setup", "teardown", "load_tests", "pytest_")


def unwrap(function: Any) -> Any:
    while isinstance(function, FUNCTION) and hasattr(function, "__wrapped__"):
        function = function.__wrapped__
    return function


def is_fixture(value: object) -> bool:
    marked = isinstance(value, FUNCTION) and hasattr(value, "_pytestfixturefunction")
    return marked or type(value).__name__ == "FixtureFunctionDefinition"


def is_jobs(file: str) -> bool:
    return file.startswith("/tmp/work/")


def is_tests(file: str) -> bool:
    name = file.rpartition("/")[2]
    return is_jobs(file) and (name.startswith(("test", "conftest")) or name.endswith("_test.py"))


class Tolerance:
    """Open while the test expects a failure."""

    depth = 0

    def __enter__(self) -> None:
        self.depth += 1

    def __exit__(self, *_: object) -> None:
        self.depth -= 1


class Running:
    """Open while a test function runs, whoever called it."""

    def __init__(self, suite: Suite, definition: Definition, method: tuple[object, type]) -> None:
        self._suite, self._definition, self._method = suite, definition, method

    def __enter__(self) -> None:
        self._definition.ran = True
        self._suite.methods_run.add(self._method)

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if error is None or self._suite.is_own_exit(error):
            self._suite.passed += self._definition.asserts
        elif not self._suite.tolerance.depth:
            self._suite.raised(error)


class Suite:
    def __init__(self, trial: Trial) -> None:
        self.trial = trial
        self.tree: Tree = trial.load("test_tree").Tree(trial.source, trial.path)
        self.namespace = vars(trial.module)
        self.tolerance = Tolerance()
        self.passed = self.skipped = 0
        self.runner_called = False
        self.checked = False  # One of Tree.checks has been called.
        self.methods_run: set[tuple[object, type]] = (
            set()
        )  # A method's code or name, and its instance's class.
        self.owed: list[tuple[str, Any]] = []  # Tests that need arguments. Another test may yet call them.
        self._defined: list[tuple[Definition, Any]] = []
        self._taken: dict[int, object] = {}
        self._programs: dict[int, object] = {}
        self._unittest: Any = None
        self._pytest: Any = None
        # A thread's exception ends only that thread. `threading` takes this hook when it is imported.
        threads: Any = sys.modules.get("threading") or sys.modules["_thread"]
        name = "excepthook" if threads.__name__ == "threading" else "_excepthook"
        self._show_threads_error = getattr(threads, name)
        setattr(threads, name, self._thread_raised)

    # The instrumented test calls these five, and uses `tolerance` and `checked`.

    def defined(self, number: int, value: object) -> None:
        self._defined.append((self.tree.definitions[number], value))

    def running(self, number: int) -> Running:
        frame = sys._getframe(1)
        return Running(self, self.tree.definitions[number], (frame.f_code, type(frame.f_locals.get("self"))))

    def assert_failed(self, always_counts: bool) -> bool:
        frame = sys._getframe(1)
        if always_counts or not self.tolerance.depth:
            self.trial.fail("AssertionError at " + self.trial.place(frame.f_code, frame.f_lineno))
        return False

    def caught(self) -> None:
        error = sys.exc_info()[1]
        if error and not self.tolerance.depth and not self.is_own_exit(error):
            self.raised(error)

    def returned(self, name: str, outcome: object) -> object:
        if outcome is False and not self.tolerance.depth:
            self.trial.fail(f"{name} returned False")
        return outcome

    def raised(self, error: BaseException) -> None:
        """Takes what ended a test. Only the test may skip itself."""
        if type(error).__name__ in SKIPS and not self._came_from_program(error):
            self.skipped += 1
        elif type(error).__name__ not in ("GeneratorExit", "_ShouldStop") or self._raised_by_program(error):
            self.trial.fail(self.trial.explain(error))

    def is_own_exit(self, error: BaseException) -> bool:
        """Whether the test itself exited, with success."""
        if not isinstance(error, SystemExit) or error.code not in (None, 0) or self._came_from_program(error):
            return False
        lines = self._lines_in_test(error)
        return bool(lines) and lines[-1] in self.tree.exit_lines

    def _lines_in_test(self, error: BaseException) -> list[int]:
        entries = self.trial.frames(error)
        return [entry.tb_lineno for entry in entries if entry.tb_frame.f_code.co_filename == self.trial.path]

    def _came_from_program(self, error: BaseException) -> bool:
        files = [entry.tb_frame.f_code.co_filename for entry in self.trial.frames(error)]
        return any(
            file in (self.trial.script, "<string>") or (is_jobs(file) and not is_tests(file))
            for file in files
        )

    def _raised_by_program(self, error: BaseException) -> bool:
        return isinstance(error, GeneratorExit) and self._came_from_program(error)

    def _thread_raised(self, details: Any) -> None:
        if self._lines_in_test(details.exc_value) and not self.is_own_exit(details.exc_value):
            self.raised(details.exc_value)
        self._show_threads_error(details)

    def run(self) -> None:
        vars(builtins)["_husk"] = self
        self._programs = {id(value): value for value in self.namespace.values()}
        if b"unittest" in self.trial.source or b"doctest" in self.trial.source or "unittest" in sys.modules:
            self.unittest()
        if b"pytest" in self.trial.source:
            self.pytest()
        try:
            exec(self.tree.code, self.namespace)
        except SystemExit as ending:
            if not self.is_own_exit(ending):
                raise
            if (line := self._lines_in_test(ending)[0]) < self.tree.last_check:
                self.trial.fail(f"the test exits at line {line}, before line {self.tree.last_check} has run")
        while self.run_the_rest():  # A test may define further ones.
            pass
        self._require_evidence()

    def unittest(self) -> Any:
        self._unittest = self._unittest or self.trial.load("test_unittest").Unittest(self)
        return self._unittest

    def pytest(self) -> Any:
        self._pytest = self._pytest or self.trial.load("test_pytest").Pytest(self)
        return self._pytest

    def run_the_rest(self) -> bool:
        """False if there was nothing left to run."""
        found = self._new_tests()
        classes = [(value, self._methods_left(value, its)) for its, value in found if isinstance(value, type)]
        classes = [(kind, methods) for kind, methods in classes if methods]
        plain = self.trial.load("test_functions").Functions(self)
        real = self._pytest and self._pytest.real
        cases = [entry for entry in classes if self.is_case(entry[0]) and not real]
        if cases:
            self.unittest().run(cases)
        # Only now is it known which functions the cases have called.
        functions = [
            value for its, value in found if not isinstance(value, type) and plain.is_due(value, its)
        ]
        others = [entry for entry in classes if entry not in cases]
        if (functions or others) and (real or plain.needs_fixtures(functions, others)):
            self.pytest().run(functions, others)
        elif functions or others:
            plain.run(functions, others)
        return bool(functions or classes)

    def is_case(self, kind: type) -> bool:
        return issubclass(kind, getattr(sys.modules.get("unittest"), "TestCase", ()))

    def belongs_to_test(self, value: Any) -> bool:
        """Defined by the test, or imported by it from a file of the job's."""
        if id(value) in self._programs or value.__module__ == self.trial.name:
            return False
        return is_jobs(getattr(sys.modules.get(value.__module__), "__file__", None) or "")

    def _new_tests(self) -> list[tuple[Definition | None, Any]]:
        found: list[tuple[Definition | None, Any]] = list(self._defined)
        members = list(self.namespace.items())
        for name, value in members.copy():
            only_imported = name not in self.tree.mentioned and id(value) not in self._programs
            if only_imported and type(value) is type(sys) and is_tests(vars(value).get("__file__") or ""):
                members += vars(value).items() if value is not self.trial.module else ()
        for name, value in members:
            is_test = (
                isinstance(value, FUNCTION) and name.startswith("test") and name not in self.tree.mentioned
            )
            is_class = isinstance(value, type) and (name.startswith("Test") or self.is_case(value))
            if (is_test or is_class) and self.belongs_to_test(value):
                found.append((None, value))
        new = []
        for definition, value in found:
            is_hook = definition and definition.name.lower().startswith(HOOKS) and not isinstance(value, type)
            if id(value) not in self._taken and callable(value) and not is_fixture(value) and not is_hook:
                self._taken[id(value)] = value
                new.append((definition, value))
        return new

    def _methods_left(self, kind: type, definition: Definition | None) -> list[str]:
        heirs: list[type] = type.__subclasses__(kind)
        named = kind.__name__.startswith("Test") or self.is_case(kind)
        if not getattr(kind, "__test__", True) or getattr(kind, "__abstractmethods__", None):
            return []
        if heirs and not (named and self.namespace.get(kind.__name__) is kind):
            return []  # A mixin, or a base that the test has deleted.
        if not named and not any(its.asserts and value in kind.__mro__ for its, value in self._defined):
            return []
        members = {name: getattr(kind, name, None) for base in kind.__mro__[::-1] for name in vars(base)}
        tests = [name for name, member in members.items() if name.startswith("test") and callable(member)]
        tests = [name for name in tests if not is_fixture(members[name])] or ["runTest"] * (
            "runTest" in members
        )
        if definition and tests:
            definition.ran = True
        return [
            name
            for name in tests
            if not any(
                (key, owner) in self.methods_run
                for owner in (kind, *(heir for heir in heirs if name not in vars(heir)))
                for key in (name, getattr(unwrap(members[name]), "__code__", name))
            )
        ]

    def _require_evidence(self) -> None:
        run = {code for code, _ in self.methods_run}
        for name, test in self.owed:
            if getattr(unwrap(getattr(test, "__func__", test)), "__code__", None) not in run:
                self._never_ran(name)
        if self.tree.has_only_examples:
            self.trial.fail(
                "the test has doctest examples and never runs them: end it with doctest.testmod()"
            )
        if self.passed:
            return
        if self.skipped:
            self.trial.fail("every test was skipped")
        elif not self.tree.loose_asserts:
            for definition, value in self._defined:
                if definition.asserts and definition.unused and not definition.ran and not is_fixture(value):
                    self._never_ran(definition.name)
            if self.runner_called:
                self.trial.fail("the test's runner found no tests")
        tree = self.tree
        if tree.checks and not (self.checked or tree.asserts_outside_checks or tree.concurrent):
            self._never_ran(tree.checks[-1])

    def _never_ran(self, name: str) -> None:
        self.trial.fail(f"the test defines {name} and never runs it: end the test with a call of it")
