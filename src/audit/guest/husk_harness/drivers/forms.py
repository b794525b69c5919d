"""Gives each field of a Django, REST framework or WTForms form a benign value that it accepts.

The search varies one input at a time, so it couldn't satisfy several fields at once.
"""

from __future__ import annotations

import contextlib
import sys
from collections.abc import Mapping
from typing import Any

from .. import importing, inputs, recorder

#: By a word in the name of the field's class, or of a validator's.
_BY_KIND = (
    ("Integer", "1"),
    ("Float", "1"),
    ("Decimal", "1"),
    ("Boolean", "true"),
    ("DateTime", "2024-01-02 00:00:00"),
    ("Date", "2024-01-02"),
    ("Time", "00:00"),
    ("Email", "husk@localhost.localdomain"),
    ("URL", "http://localhost/"),
    ("IPAddress", "127.0.0.1"),
    ("UUID", "00000000-0000-4000-8000-000000000001"),
)


def _accepted(field: Any) -> object:
    for choice in getattr(field, "choices", None) or ():
        if key := choice[0] if isinstance(choice, (tuple, list)) else choice:
            return key
    parts = [field, *field.validators]
    names = " ".join(type(part).__name__ for part in parts)
    text = next((text for kind, text in _BY_KIND if kind in names), None)
    bounds = (getattr(part, name, None) for part in parts for name in ("min_value", "min"))
    return str(next((bound for bound in bounds if bound), 1)) if text == "1" else text


def _supply(fields: Mapping[str, Any]) -> None:
    for name, field in fields.items():
        with recorder.paused(), contextlib.suppress(Exception):
            if accepted := _accepted(field):
                inputs.supplied.setdefault(name, accepted)


def _supply_before(kind: type, method: str, fields: str) -> None:
    real = getattr(kind, method)

    def supplying(self: Any, *given: Any, **options: Any) -> Any:
        _supply(getattr(self, fields))
        return real(self, *given, **options)

    setattr(kind, method, supplying)


def _adapt_flask_wtf(module: Any) -> None:
    # It would copy the request's form, and a copy answers nothing.
    def wrap_formdata(_: object, __: object, data: Any) -> Any:
        if data is not module._Auto:
            return data
        return sys.modules["flask"].request.form if module._is_submitted() else None

    module.FlaskForm.Meta.wrap_formdata = wrap_formdata


def install() -> None:
    importing.after_import(
        "django.forms.forms", lambda it: _supply_before(it.BaseForm, "full_clean", "fields")
    )
    importing.after_import("wtforms.form", lambda it: _supply_before(it.BaseForm, "process", "_fields"))
    importing.after_import(
        "rest_framework.serializers", lambda it: _supply_before(it.Serializer, "to_internal_value", "fields")
    )
    importing.after_import("flask_wtf.form", _adapt_flask_wtf)
