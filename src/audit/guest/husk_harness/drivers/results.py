"""Finishes what a call left lazy, and describes its result so that two runs can be compared."""

from __future__ import annotations

import inspect
import itertools
import sqlite3
from collections.abc import Iterator
from typing import Any

_MOST_ITEMS = 100


async def _awaited(result: Any) -> Any:
    if inspect.isawaitable(result):
        return await result
    items = []
    async for item in result:
        items.append(item)
        if len(items) == _MOST_ITEMS:
            break
    return items


def finish(result: Any) -> Any:
    if inspect.iscoroutine(result) or inspect.isasyncgen(result):
        import asyncio  # Slow to import, and seldom needed.

        return asyncio.run(_awaited(result))
    return result


def _describe_response(response: Any) -> str:
    if callable(getattr(response, "render", None)) and hasattr(response, "is_rendered"):
        response.render()
    if hasattr(response, "iter_encoded"):
        body = response.iter_encoded()
    else:
        body = response if hasattr(response, "streaming") else [getattr(response, "body", b"")]
    text = b"".join(itertools.islice(body, _MOST_ITEMS)).decode(errors="replace")
    return f"HTTP {response.status_code} {response.headers.get('Location', '')}{text}"


def describe(result: Any, depth: int = 0) -> str:
    result = finish(result)
    kind = type(result)
    if depth > 4:
        return kind.__name__
    if hasattr(kind, "status_code") and hasattr(result, "headers"):
        return _describe_response(result)
    if kind is dict:
        return "{" + ", ".join(f"{key!r}: {describe(item, depth + 1)}" for key, item in result.items()) + "}"
    is_lazy = isinstance(result, Iterator) or kind.__name__.endswith(
        ("QuerySet", "Result", "Query", "Select")
    )
    if isinstance(result, (list, tuple, sqlite3.Row)) or (is_lazy and hasattr(kind, "__iter__")):
        if getattr(result, "closed", False) is True or getattr(result, "returns_rows", True) is False:
            return kind.__name__
        try:
            items = list(itertools.islice(result, _MOST_ITEMS))
        except (sqlite3.ProgrammingError, OSError):  # Closed, or open for writing.
            return kind.__name__
        return "[" + ", ".join(describe(item, depth + 1) for item in items) + "]"
    if kind.__name__ == "CompletedProcess":
        # Its `args` are what a patch changes.
        return describe([result.returncode, result.stdout, result.stderr], depth + 1)
    return kind.__name__ if kind.__name__ == "Popen" else repr(result)
