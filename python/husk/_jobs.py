"""A job is a dict with the keys of a line of `husk batch`, and the library reads it as it reads that line."""

from __future__ import annotations

import json
import os
from collections.abc import Mapping
from typing import Any

from . import _native
from .errors import InvalidInputError

Job = Mapping[str, Any]


def native_job(job: object, name: str) -> _native.Job:
    """`name` is the argument's, for an error."""
    if not isinstance(job, Mapping):
        raise TypeError(f'`{name}` must be a dict such as {{"code": "print(1)"}}, not {type(job).__name__}')
    fields = _with_text(job)
    script = None
    if isinstance(fields.get("script"), os.PathLike) and "code" not in fields:
        fields["code"] = fields.pop("script")
    if isinstance(fields.get("code"), os.PathLike):
        script, fields["code"] = fields["code"], ""
    try:
        text = json.dumps(fields)
        _check_arguments(fields.get("cases"))
        return _native.Job(text, script)
    except TypeError as error:
        raise TypeError(f"`{name}`: {error}") from None
    except ValueError as error:
        raise InvalidInputError(f"`{name}`: {error}", name) from None


def _check_arguments(cases: object) -> None:
    """json.dumps() changes some values without a word, and a right program could then fail."""
    for index, case in enumerate(cases if isinstance(cases, list) else ()):
        arguments = case.get("arguments") if isinstance(case, dict) else None
        values = list(arguments) if isinstance(arguments, tuple) else [arguments]
        while values:
            value = values.pop()
            if isinstance(value, list):
                values += value
            elif isinstance(value, dict) and all(isinstance(key, str) for key in value):
                values += value.values()
            elif isinstance(value, (tuple, dict)):
                change = "a tuple as a list" if isinstance(value, tuple) else "a dict's keys as str"
                raise TypeError(
                    f"the arguments of cases[{index}] go in as JSON, so the function would get {change}: "
                    "give them that way, and call a function that converts them if it matters"
                )


def _with_text(value: Any, key: object = None) -> Any:
    """Spells a job's or a case's bytes as its JSON does. Those in a call's values aren't JSON, and stay."""
    if isinstance(value, bytes) and key in ("stdin", "expect_stdout", "content"):
        return value.decode(errors="surrogateescape")
    if isinstance(value, Mapping) and key in (None, "files"):
        return {name: _with_text(item, "content" if key else name) for name, item in value.items()}
    if isinstance(value, (list, tuple)) and key in ("cases", "files"):
        return [_with_text(item) for item in value]
    return value
