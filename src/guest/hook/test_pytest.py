"""Runs tests with the image's pytest. An image without it gets test_stand_in.py."""

from __future__ import annotations

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pathlib import Path
    from typing import Any

    from hook.test_functions import Classes
    from hook.test_suite import Suite

__tracebackhide__ = True
# Capturing by descriptor needs room in /tmp, and the cache would be left among the job's files.
FLAGS = ["-q", "--tb=short", "--capture=sys", "-p", "no:cacheprovider"]


class Pytest:
    def __init__(self, suite: Suite) -> None:
        self._suite = suite
        self.real: Any = None
        try:
            self.real = __import__("pytest")
        except ImportError:
            if suite.tree.requires_pytest:
                sys.modules["pytest"] = suite.trial.load("test_stand_in").make(self._main, self._refuse)
        else:
            self._real_main, self.real.main = self.real.main, self._main

    def _refuse(self, what: str) -> None:
        self._suite.trial.fail(
            f"the test needs pytest for {what}, and the image has none: "
            "make an image with `husk image build NAME --pip pytest`, and use that",
            b"unrunnable",
        )
        raise SystemExit(1)

    def _main(self, args: Any = None, plugins: Any = None) -> int:
        """Stands for `pytest.main`. The test is no file that pytest could import, so husk collects it."""
        self._suite.runner_called = True
        trial = self._suite.trial
        words = [os.fspath(word) for word in args or ()]
        paths = {os.path.abspath(word.partition("::")[0]) for word in words} - {trial.script, trial.path}
        if not self._suite.run_the_rest() or any(
            path.endswith(".py") and os.path.exists(path) for path in paths
        ):
            files = [name for _, _, names in os.walk(".") for name in names if name.endswith(".py")]
            if any(map(os.path.exists, paths)) or any("test" in name for name in files):
                self._start([word for word in words if word != trial.script], list(plugins or ()))
        return int(trial.failed)

    def run(self, functions: list[Any], classes: Classes) -> None:
        """Gives pytest a module with these tests, and the namespace's fixtures and hooks."""
        module = type(sys)("__main__")
        vars(module).update(self._suite.namespace)
        wanted: dict[object, list[str]] = {**{function: [] for function in functions}, **dict(classes)}
        for test in wanted:
            prefix, name = "Test" if isinstance(test, type) else "test", getattr(test, "__name__", "")
            name = name if name.startswith(prefix) else f"{prefix}_{name}"
            while vars(module).setdefault(name, test) is not test:
                name += "_"
        plugins: list[object] = [Collector(self.real, module, wanted)]
        if self.real and os.path.exists("/tmp/work/conftest.py"):
            plugins.append(__import__("conftest"))
        self._start(
            [self._suite.trial.path, "--noconftest", "--assert=plain", "-c", os.devnull, "--rootdir=/tmp"],
            plugins,
        )

    def _start(self, words: list[str], plugins: list[object]) -> None:
        if not self.real:
            self._refuse("its fixtures or files")
        code = self._real_main([*FLAGS, *words], [*plugins, Recorder(self._suite)])
        if code not in (0, self.real.ExitCode.NO_TESTS_COLLECTED):
            self._suite.trial.fail(f"pytest ended with code {int(code)}")


class Collector:
    """A plugin that has pytest collect a module which has already run."""

    def __init__(self, pytest: Any, module: object, wanted: dict[object, list[str]]) -> None:
        self._pytest, self._module, self._wanted = pytest, module, wanted

    def pytest_pycollect_makemodule(self, module_path: Path, parent: object) -> object:
        loaded: Any = type(self._pytest.Module)(
            "Module", (self._pytest.Module,), {"_getobj": lambda _: self._module}
        )
        return loaded.from_parent(parent, path=module_path)

    def pytest_pycollect_makeitem(self, collector: Any, name: str, obj: Any) -> list[object] | None:
        """An empty list leaves out what is the program's, or has run. None leaves the choice to pytest."""
        owner = collector.obj
        if owner is self._module:
            return None if any(obj is test for test in self._wanted) else []
        return None if name in self._wanted.get(owner, ()) else []

    def pytest_collection_modifyitems(self, items: list[Any]) -> None:
        """unittest's cases don't pass through the hook above."""
        items[:] = [
            item for item in items if not item.cls or item.originalname in self._wanted.get(item.cls, ())
        ]


class Recorder:
    """A plugin that tells the suite each outcome."""

    def __init__(self, suite: Suite) -> None:
        self._suite = suite
        self._finish = suite.trial.load("test_functions").finish

    def pytest_runtest_setup(self, item: Any) -> None:
        if item.get_closest_marker("xfail"):
            self._suite.tolerance.__enter__()
            item.addfinalizer(self._suite.tolerance.__exit__)

    def pytest_pyfunc_call(self, pyfuncitem: Any) -> bool:
        """pytest alone doesn't run a coroutine."""
        arguments = {name: pyfuncitem.funcargs[name] for name in pyfuncitem._fixtureinfo.argnames}
        self._finish(pyfuncitem.obj(**arguments))
        return True

    def pytest_runtest_logreport(self, report: Any) -> None:
        if report.failed:
            self._suite.trial.fail(
                f"{report.nodeid.partition('::')[2].partition('[')[0]} failed in its {report.when}"
            )
        elif report.when == "call" and (report.passed or hasattr(report, "wasxfail")):
            self._suite.passed += 1
        elif report.skipped:
            self._suite.skipped += 1
