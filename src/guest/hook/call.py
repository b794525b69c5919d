"""Calls one of a program's functions. The arguments are JSON on stdin, and the value goes to stdout as JSON.

Nothing here is trusted, and nothing here knows the answer: a program that changes this code, or writes to
stdout in its place, has only found another way to return a value.
"""

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from hook.test import Trial

VALUE = 1002  # The real stdout. The program's own goes to stderr.

# Taken now, since a program may replace them.
write, close, getpid = os.write, os.close, os.getpid


class Unfit(Exception):
    """The reason for the case's failure."""


class Syntax:
    """What the scanner asks of a JSONDecoder. Its hooks, of which there are more with time, are None."""

    strict, parse_int, parse_float, parse_constant = True, int, float, float

    def __getattr__(self, name: str) -> None:
        return None


def with_long_integers(convert: "Callable[[], Any]") -> "Any":
    limit = getattr(sys, "get_int_max_str_digits", int)()
    if not limit:
        return convert()
    sys.set_int_max_str_digits(0)
    try:
        return convert()
    finally:
        sys.set_int_max_str_digits(limit)


def refuse(value: object) -> None:
    raise Unfit(f"the return value has an object of type {type(value).__name__}, which JSON can't hold")


def encode(json: "Any", value: object) -> bytes:
    encoder = json.make_encoder({}, refuse, json.encode_basestring_ascii, None, ":", ",", False, False, True)
    try:
        return "".join(with_long_integers(lambda: encoder(value, 0))).encode()
    except (TypeError, ValueError, RecursionError) as error:
        raise Unfit(f"JSON can't hold the return value: {error}") from None


def find(namespace: "dict[str, Any]", path: str) -> "Any":
    first, *rest = path.split(".")
    if first not in namespace:
        owners = [name for name, kind in namespace.items() if isinstance(kind, type) and first in vars(kind)]
        raise Unfit(f"the program defines no {first}" + (f", only {owners[0]}.{first}" if owners else ""))
    found = namespace[first]
    for name in rest:
        if not hasattr(found, name):
            raise Unfit(f"the program defines no {path}")
        if isinstance(found, type) and needs_instance(found, name):
            found = found()
        found = getattr(found, name)
    return found


def needs_instance(kind: type, name: str) -> bool:
    member = next((vars(base)[name] for base in kind.__mro__ if name in vars(base)), None)
    return not isinstance(member, (staticmethod, classmethod, type))


def run(trial: "Trial", path: str) -> None:
    json = __import__("_json")  # `json` itself would import `re`, which takes longer than most calls.
    with open(0, "rb", closefd=False) as stdin:
        text = stdin.read().decode().lstrip("\ufeff \t\r\n")
    arguments = with_long_integers(lambda: json.make_scanner(Syntax())(text, 0)[0])
    os.dup2(1, VALUE, inheritable=False)
    os.dup2(2, 1)
    pid = getpid()
    try:
        function = find(trial.run_program(), path)
        value = function(**arguments) if isinstance(arguments, dict) else function(*arguments)
        if getpid() == pid:
            data = memoryview(encode(json, value))
            while data:
                data = data[write(VALUE, data) :]
            close(VALUE)
    except Unfit as reason:
        trial.fail(str(reason))
    except Exception as error:
        # Unlike a test's, this message can't hold the answer. Only one case's stderr is kept.
        if getpid() == pid and (message := str(error)):
            trial.fail(f"{trial.explain(error)}: {message}")
        raise
