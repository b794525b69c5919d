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
    api: str, text: str, values: object, dialect: str, style: str
) -> contextlib.AbstractContextManager[None]:
    """`dialect` is how the real server reads the text, and `style` is the driver's placeholder."""
    bound = {}
    if isinstance(values, Mapping):
        bound = {str(name): _spell(value) for name, value in values.items()}
    elif isinstance(values, (list, tuple)):
        bound = {str(position): _spell(value) for position, value in enumerate(values, 1)}
    return recorder.call("sql_injection", api, text, bound=bound, dialect=dialect, style=style)


def wants_row(table: str) -> bool:
    """Whether this trial makes a row for a look-up, before the flagged line, that finds nothing."""
    slot = f"row:{table}"
    is_late = recorder.has_reached() and slot not in inputs.chosen
    return not is_late and inputs.option(slot, "none", "made") == "made"


def dialect_of(backend: str) -> str:
    if "mysql" in backend.lower() or "maria" in backend:
        return "mysql"
    return "sqlite" if "sqlite" in backend else "postgresql"
