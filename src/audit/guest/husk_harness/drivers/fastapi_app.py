"""Sends a FastAPI endpoint a request made from its OpenAPI schema, so that its validation and route apply."""

from __future__ import annotations

import contextlib
import functools
import json
import sys
from collections.abc import Callable
from typing import Any
from urllib.parse import quote, urlencode

from .. import inputs, instrument
from ..sources import Scope
from . import results, routes, values

_BY_FORMAT = {
    "uuid": "00000000-0000-4000-8000-000000000001",
    "date": "2024-01-02",
    "date-time": "2024-01-02T00:00:00",
    "email": "husk@localhost.localdomain",
}
_PLACES = {"path": "url", "query": "query", "header": "header", "cookie": "cookie"}


@functools.cache
def route(scope: Scope) -> Any:
    """An application that has the scope's route and no other, if the scope is an endpoint."""
    endpoint = instrument.bare.get((scope.path, scope.name))
    for made in [*getattr(endpoint, "__globals__", {}).values()] if "fastapi" in sys.modules else ():
        for found in getattr(made, "routes", ()) if type(made).__module__.startswith("fastapi") else ():
            if getattr(found, "methods", None) and routes.leads_to(found.endpoint, scope):
                app = sys.modules["fastapi"].FastAPI()
                app.state = getattr(made, "state", app.state)
                with contextlib.suppress(Exception):
                    app.add_api_route(found.path, found.endpoint, methods=[min(found.methods)])
                    app.openapi()
                    return app
    return None


def _resolved(schema: Any, document: Any) -> Any:
    if "$ref" in schema:
        return _resolved(document["components"]["schemas"][schema["$ref"].rpartition("/")[2]], document)
    kinds = schema.get("anyOf") or schema.get("allOf") or schema.get("oneOf")
    return _resolved(kinds[0], document) if kinds else schema


def _value(slot: str, schema: Any, document: Any) -> Any:
    schema = _resolved(schema, document)
    kind = schema.get("type")
    if "enum" in schema or "const" in schema:
        listed = {str(member): member for member in schema.get("enum") or [schema["const"]]}
        return listed[inputs.option(slot, *listed)]
    if kind == "boolean":
        return inputs.option(slot, "true", "false")
    if slot.count(".") > 4:
        return None
    if kind == "array":
        return [_value(slot, schema.get("items", {}), document)]
    if kind == "object":
        prefix = slot if slot.endswith(":") else slot + "."
        return {
            name: _value(prefix + name, part, document) for name, part in schema.get("properties", {}).items()
        }
    if schema.get("format") in _BY_FORMAT:
        inputs.supplied.setdefault(inputs.key_of(slot), _BY_FORMAT[schema["format"]])
    return values.value(slot, "number" if kind in ("integer", "number") else "text")


def _body(operation: Any, document: Any) -> tuple[str, bytes]:
    """With its content type."""
    for kind, content in operation.get("requestBody", {}).get("content", {}).items():
        if kind.endswith("json"):
            whole = _resolved(content["schema"], document)
            is_free = whole.get("type") == "object" and "properties" not in whole
            return kind, values.JSON_BODY if is_free else json.dumps(
                _value("json:", whole, document)
            ).encode()
        parts = ""
        for name, schema in _resolved(content["schema"], document)["properties"].items():
            parts += f'--husk\r\nContent-Disposition: form-data; name="{name}"'
            if "binary" in str(schema) or "octet-stream" in str(schema):
                parts += f'; filename="{values.value(f"upload:{name}")}"\r\n\r\n{{}}\n\r\n'
            else:
                parts += f"\r\n\r\n{_value(f'form:{name}', schema, document)}\r\n"
        return "multipart/form-data; boundary=husk", f"{parts}--husk--\r\n".encode()
    return "application/json", values.JSON_BODY


async def _send(app: Any) -> str:
    document = app.openapi()
    [(path, operations)] = document["paths"].items()
    [(method, operation)] = operations.items()
    given: dict[str, dict[str, Any]] = {place: {} for place in _PLACES}
    for parameter in operation.get("parameters", ()):
        place, name = parameter["in"], parameter["name"]
        given[place][name] = _value(f"{_PLACES[place]}:{name}", parameter["schema"], document)
    content_type, body = _body(operation, document)
    cookies = "; ".join(f"{name}={text}" for name, text in given["cookie"].items())
    headers = {
        "content-type": content_type,
        "cookie": cookies,
        "authorization": "Bearer husk",
        **given["header"],
    }
    path = path.format(**given["path"])
    request = {
        "type": "http",
        "asgi": {"version": "3.0", "spec_version": "2.4"},
        "method": method.upper(),
        "path": path,
        "raw_path": quote(path).encode(),
        "query_string": urlencode(given["query"], doseq=True).encode(),
        "headers": [(name.lower().encode(), str(text).encode()) for name, text in headers.items()],
        "client": ("127.0.0.1", 1),
    }
    answer = "HTTP "

    async def receive() -> dict[str, object]:
        return {"type": "http.request", "body": body}

    async def take(message: dict[str, Any]) -> None:
        nonlocal answer
        answer += (
            f"{message['status']} " if "status" in message else message.get("body", b"").decode("latin-1")
        )

    await app(request, receive, take)
    return answer


def view(scope: Scope) -> Callable[[], str] | None:
    """What sends a request through the scope's route, if it has one."""
    app = route(scope)
    return app and (lambda: str(results.finish(_send(app))))
