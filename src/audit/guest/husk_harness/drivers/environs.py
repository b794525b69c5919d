"""The WSGI environment of a request that answers any key."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

from .. import recorder
from . import values, wire


class Environ(values.Answers):
    """What a client can choose is an input once the repo's code reads it. `path` gives the request's path."""

    def __init__(self, real: Mapping[str, Any], path: Callable[[], str]) -> None:
        super().__init__("header:", real=real)
        self._parts: dict[object, Callable[[], object]] = {
            "QUERY_STRING": wire.query,
            "PATH_INFO": path,
            "wsgi.input": lambda: values.Content(values.request_body),
            "CONTENT_LENGTH": lambda: "4096",
            **dict.fromkeys(
                ("REQUEST_URI", "RAW_URI"), lambda: f"{wire.in_url(path(), '?#')}?{wire.query()}"
            ),
        }

    def _answer(self, key: object, optional: bool) -> Any:
        if recorder.asked_by_repo():
            if key in self._parts:
                return self._parts[key]()
            if key in ("HTTP_HOST", "HTTP_COOKIE", "CONTENT_TYPE"):
                return values.value(f"header:{key}", optional=optional)
            if str(key).startswith(("HTTP_", "husk")) or self._is_probed_key(key):
                return super()._answer(key, optional)
        return dict.get(self, str(key), values.MISSING)
