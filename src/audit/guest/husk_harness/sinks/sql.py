"""What all database drivers have in common."""

from __future__ import annotations

import contextlib
from collections.abc import Mapping

from .. import inputs, recorder


def _spell(value: object) -> str:
    if isinstance(value, bytes):
        value = value.decode(errors="replace")
    return recorder.steady("NULL" if value is None else str(value))[:1000]


def record(
    api: str, text: str, values: object, backend: str, style: str
) -> contextlib.AbstractContextManager[None]:
    """`backend` is the driver or the ORM's engine that the code asked for, and `style` is its placeholder."""
    given = {}
    if isinstance(values, Mapping):
        given = {str(name): value for name, value in values.items()}
    elif isinstance(values, (list, tuple)):
        given = {str(position): value for position, value in enumerate(values, 1)}
    return recorder.call(
        "sql_injection",
        api,
        text,
        bound={name: _spell(value) for name, value in given.items()},
        types={name: type(value).__name__ for name, value in given.items()},
        dialect=dialect_of(backend),
        stand_in_for="" if "sqlite" in backend else backend,
        style=style,
    )


def wants_row(table: str) -> bool:
    """Whether this trial makes a row for a look-up, before the flagged line, that finds nothing."""
    slot = f"row:{table}"
    is_late = recorder.has_reached() and slot not in inputs.chosen
    return not is_late and inputs.option(slot, "none", "made") == "made"


def dialect_of(backend: str) -> str:
    if "mysql" in backend.lower() or "maria" in backend:
        return "mysql"
    return "sqlite" if "sqlite" in backend else "postgresql"
