"""Makes a request from an operation in an OpenAPI document, of version 2 or 3."""

from __future__ import annotations

import json
import re
from typing import Any

from .. import inputs, patterns
from . import values, wire

_BY_FORMAT = {
    "uuid": "00000000-0000-4000-8000-000000000001",
    "date": "2024-01-02",
    "date-time": "2024-01-02T00:00:00",
    "email": "husk@localhost.localdomain",
}
_PLACES = {"path": "url", "query": "query", "header": "header", "cookie": "cookie"}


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
        return inputs.option(slot, "true", "false") == "true"
    if slot.count(".") > 4:
        return None
    if kind == "array":
        return [_value(slot, schema.get("items", {}), document)]
    if kind == "object" or "properties" in schema:
        prefix = slot if slot.endswith(":") else slot + "."
        return {
            name: _value(prefix + name, part, document) for name, part in schema.get("properties", {}).items()
        }
    if schema.get("format") in _BY_FORMAT:
        inputs.supplied.setdefault(inputs.key_of(slot), _BY_FORMAT[schema["format"]])
    if "pattern" in schema and not re.search(schema["pattern"], word := inputs.unused_word()):
        inputs.supplied.setdefault(inputs.key_of(slot), patterns.example(schema["pattern"], word))
    return values.value(slot, "number" if kind in ("integer", "number") else "text")


def _json(schema: Any, document: Any) -> tuple[str, bytes]:
    whole = _resolved(schema, document)
    is_free = whole.get("type") == "object" and "properties" not in whole
    return "application/json", values.JSON_BODY if is_free else json.dumps(
        _value("json:", whole, document)
    ).encode()


def _form(fields: dict[str, Any], document: Any) -> tuple[str, bytes]:
    uploads = [
        name
        for name, schema in fields.items()
        if re.search("binary|octet-stream|'type': 'file'", str(schema))
    ]
    texts = {
        name: _value(f"form:{name}", schema, document)
        for name, schema in fields.items()
        if name not in uploads
    }
    return wire.multipart(texts, uploads) if uploads else wire.form(texts)


def _content(operation: Any, parameters: list[Any], document: Any) -> tuple[str, bytes] | None:
    for kind, content in operation.get("requestBody", {}).get("content", {}).items():
        schema = _resolved(content.get("schema", {}), document)
        if kind.endswith("json"):
            return kind, _json(schema, document)[1]
        if "properties" not in schema:
            return kind, str(values.value("body:text")).encode()
        return _form(schema["properties"], document)
    for parameter in parameters:
        if parameter["in"] == "body":
            return _json(parameter["schema"], document)
    fields = {parameter["name"]: parameter for parameter in parameters if parameter["in"] == "formData"}
    return _form(fields, document) if fields else None


def request(document: Any, path: str, method: str, any_body: bool = False) -> wire.Request:
    """With `any_body`, an operation that describes no body may still read one."""
    operation = document["paths"][path][method]
    parameters = [*document["paths"][path].get("parameters", ()), *operation.get("parameters", ())]
    given: dict[str, dict[str, Any]] = {place: {} for place in _PLACES}
    for parameter in parameters:
        if (place := parameter["in"]) in given:
            name = parameter["name"]
            given[place][name] = _value(
                f"{_PLACES[place]}:{name}", parameter.get("schema", parameter), document
            )
    made = wire.Request(
        method.upper(),
        re.sub(r"\{([^}]*)\}", lambda name: wire.in_url(str(given["path"].get(name[1], 1)), "?#"), path),
        wire.query(given["query"]),
        {"authorization": "Bearer husk", **{name: str(text) for name, text in given["header"].items()}},
        {name: str(text) for name, text in given["cookie"].items()},
    )
    content = _content(operation, parameters, document)
    made.content = content or (wire.any_body() if any_body and method != "get" else made.content)
    return made
