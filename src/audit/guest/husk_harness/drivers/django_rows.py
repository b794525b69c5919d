"""Makes the row that a look-up asks for, where the trial chooses to."""

from __future__ import annotations

import contextlib
import datetime
import sys
import uuid
from collections.abc import Callable
from importlib import import_module
from typing import Any

from .. import inputs, plan, recorder
from ..sinks import sql

Wanted = dict[Any, dict[str, object]]

_BY_TYPE: tuple[tuple[str, Callable[[], object]], ...] = (
    ("Boolean", lambda: True),
    ("Integer", lambda: 1),
    ("Float", lambda: 1),
    ("Decimal", lambda: 1),
    ("DateTime", lambda: datetime.datetime(2024, 1, 2, tzinfo=datetime.timezone.utc)),
    ("Date", lambda: datetime.date(2024, 1, 2)),
    ("Time", datetime.time),
    ("Duration", datetime.timedelta),
    ("UUID", lambda: uuid.UUID(int=1)),
    ("JSON", dict),
    ("Binary", bytes),
    ("IPAddress", lambda: "127.0.0.1"),
)
_MATCHES = ("exact", "iexact", "contains", "icontains", "startswith", "endswith", "gte", "lte", "in")


def make(model: Any, wanted: Wanted, depth: int = 0) -> Any:
    """A saved row with the wanted values, by model and column, and plain ones for the rest."""
    own, values = wanted.pop(model, {}), {}
    for field in model._meta.concrete_fields:
        if field.attname in own:
            values[field.attname] = own[field.attname]
            if field.is_relation and not field.related_model._base_manager.filter(pk=own[field.attname]):
                make(
                    field.related_model,
                    {field.related_model: {field.target_field.attname: own[field.attname]}},
                )
        elif field.is_relation:
            if (field.related_model in wanted or not field.null) and depth < 4:
                values[field.name] = make(field.related_model, wanted, depth + 1)
        elif not (field.null or field.has_default() or field.get_internal_type().endswith("AutoField")):
            kind = field.get_internal_type()
            text = f"row{model._base_manager.count()}"[-(field.max_length or 9) :]
            plain = next((made() for name, made in _BY_TYPE if name in kind), text)
            values[field.attname] = field.flatchoices[0][0] if field.choices else plain
    return model._base_manager.create(**values)


def _benign(value: object) -> object:
    """A row never holds a probe, or a look-up that only admits known values would seem to admit it."""
    if (
        not inputs.probe
        or not isinstance(value, str)
        or (plan.CANARY not in value and inputs.probe[1] not in value)
    ):
        return value
    return inputs.asked[inputs.probe[0]].text


def _conditions(node: Any, wanted: Wanted) -> Wanted:
    for child in [] if node.negated else node.children:
        if hasattr(child, "children"):
            _conditions(child, wanted)
        elif getattr(child, "lookup_name", "") in _MATCHES and hasattr(child.lhs, "target"):
            value = next(iter(child.rhs), None) if child.lookup_name == "in" else child.rhs
            if not hasattr(value, "resolve_expression"):
                wanted.setdefault(child.lhs.target.model, {})[child.lhs.target.attname] = _benign(value)
    return wanted


def _made_row_for(rows: Any) -> bool:
    # A generic view looks up the repo's model with none of the repo's code on the stack.
    files = [
        getattr(sys.modules.get(rows.model.__module__), "__file__", ""),
        *(frame.f_code.co_filename for frame in recorder.frames()),
    ]
    if not recorder.is_on() or not any(map(plan.in_repo, files)):
        return False
    if not sql.wants_row(rows.model._meta.label):
        return False
    with recorder.paused(), contextlib.suppress(Exception), import_module("django.db.transaction").atomic():
        wanted = _conditions(rows.query.where, {})
        spelt = ", ".join(f"{name}={value!r}" for values in wanted.values() for name, value in values.items())
        make(rows.model, wanted)
        recorder.note(f"a look-up found nothing, so a row was made: {rows.model._meta.label}({spelt})")
        return True
    return False


def install() -> None:
    query_set = import_module("django.db.models").QuerySet
    fetch_all = query_set._fetch_all

    def fetch_or_make(self: Any) -> None:
        is_new = self._result_cache is None
        fetch_all(self)
        if is_new and not self._result_cache and _made_row_for(self):
            self._result_cache = None
            fetch_all(self)

    def asking_again(ask: Callable[[Any], int]) -> Callable[[Any], int]:
        def asked(self: Any) -> int:
            answer = ask(self)
            return ask(self) if not answer and _made_row_for(self) else answer

        return asked

    query_set._fetch_all = fetch_or_make
    query_set.exists, query_set.count = asking_again(query_set.exists), asking_again(query_set.count)
