"""The most used names of pytest, for an image without it. Any other use ends the job with no verdict."""

from __future__ import annotations

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

NUMBERS = (int, float, complex)


class Failed(BaseException):
    """As in pytest, `except Exception` doesn't catch it."""


def fail(reason: str = "", pytrace: bool = True) -> None:
    raise Failed(reason)


class Raises:
    def __init__(self, expected: Any, pattern: Any) -> None:
        self._expected, self._pattern = expected, pattern

    def __enter__(self) -> Raises:
        return self

    def __exit__(self, kind: Any, error: Any, traceback: object) -> bool:
        if kind is None:
            fail(f"DID NOT RAISE {self._expected}")
        if not issubclass(kind, self._expected):
            return False
        self.type, self.typename, self.value, self.tb = kind, kind.__name__, error, traceback
        return self._pattern is None or self.match(self._pattern)

    def match(self, pattern: Any) -> bool:
        text = "\n".join([str(self.value), *getattr(self.value, "__notes__", ())])
        if not __import__("re").search(pattern, text):
            raise AssertionError(f"{pattern!r} isn't found in {text!r}")
        return True

    def errisinstance(self, kind: Any) -> bool:
        return isinstance(self.value, kind)


def raises(expected: Any, *call: Any, **options: Any) -> Raises:
    context = Raises(expected, None if call else options.get("match"))
    if call:
        with context:
            call[0](*call[1:], **options)
    return context


class Approx:
    __array_ufunc__ = None  # numpy leaves the comparison to this class.

    def __init__(self, expected: Any, rel: Any = None, abs: Any = None, nan_ok: bool = False) -> None:
        self._expected, self._nan_ok = expected, nan_ok
        self._relative = rel if rel is not None else 1e-6 if abs is None else 0
        self._absolute = 1e-12 if abs is None else abs

    def __repr__(self) -> str:
        return f"approx({self._expected!r})"

    def __eq__(self, actual: Any) -> bool:
        expected = self._expected
        if isinstance(expected, dict):
            same_keys = hasattr(actual, "keys") and set(actual.keys()) == set(expected)
            return same_keys and all(self._near(actual[key], value) for key, value in expected.items())
        if hasattr(expected, "__len__") and not isinstance(expected, (str, bytes)):
            return (
                hasattr(actual, "__len__")
                and len(actual) == len(expected)
                and all(map(self._near, actual, expected))
            )
        return self._near(actual, expected)

    def _near(self, actual: Any, expected: Any) -> bool:
        if isinstance(expected, bool):
            return actual is expected
        if actual == expected:
            return True
        if not all(isinstance(value, NUMBERS) or hasattr(value, "__float__") for value in (actual, expected)):
            return False
        actual, expected = complex(actual), complex(expected)
        if expected != expected:
            return self._nan_ok and actual != actual
        allowed = max(float(self._relative) * abs(expected), float(self._absolute))
        return bool(abs(actual - expected) <= allowed < float("inf"))


def parametrize(argnames: Any, argvalues: Any, ids: object = None) -> Callable[[Any], Any]:
    names = argnames.replace(",", " ").split() if isinstance(argnames, str) else argnames
    single = isinstance(argnames, str) and len(names) == 1
    rows = [dict(zip(names, [values] if single else values)) for values in argvalues]

    def mark(test: Any) -> Any:
        test._husk_rows = [*getattr(test, "_husk_rows", ()), rows]
        return test

    return mark


def make(main: object, refuse: Callable[[str], None]) -> object:
    def module(name: str, **members: object) -> object:
        def missing(member: str) -> None:
            if not member.startswith("_"):
                refuse(f"{name}.{member}")
            raise AttributeError(member)

        made = type(sys)(name)
        vars(made).update(members, __getattr__=missing)
        return made

    mark = module("pytest.mark", parametrize=parametrize, asyncio=lambda test: test)
    return module("pytest", main=main, fail=fail, raises=raises, approx=Approx, mark=mark)
