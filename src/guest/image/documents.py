"""Runs on the host, and reads TOML and requirements with the libraries that pip brings. It opens no file."""

from __future__ import annotations

import importlib
import json
import sys
from collections.abc import Callable
from typing import Any

from image.find_pip import make_importable


def packaging(module: str) -> Any:
    make_importable()
    return importlib.import_module(f"pip._vendor.packaging.{module}")


def parse_toml(text: str) -> dict[str, Any]:
    make_importable()
    toml = importlib.import_module("tomllib" if sys.version_info >= (3, 11) else "pip._vendor.tomli")
    try:
        document: dict[str, Any] = toml.loads(text)
    except toml.TOMLDecodeError as error:
        sys.exit(f"it isn't valid TOML ({error})")
    return document


def table(document: dict[str, Any], *keys: str) -> dict[str, Any]:
    for key in keys:
        document = document.get(key, {})
    return document


def strings(value: object, what: str) -> list[str]:
    if not isinstance(value, list) or not all(isinstance(item, str) for item in value):
        sys.exit(f"its {what} isn't a list of strings")
    return value


def allows(specifier: str, version: str) -> bool:
    return bool(packaging("specifiers").SpecifierSet(specifier).contains(version, prereleases=True))


def answer(read: Callable[..., None]) -> None:
    """Calls `read` with the members of the JSON object on stdin."""
    try:
        read(**json.load(sys.stdin.buffer))
    except KeyError as error:
        sys.exit(f"it lacks the key {error}")
    except (AttributeError, TypeError):
        sys.exit("one of its values has the wrong type")
    except (RecursionError, MemoryError):
        sys.exit("it is nested too deeply")
    except ValueError as error:
        sys.exit(str(error).partition("\n")[0][:300])
