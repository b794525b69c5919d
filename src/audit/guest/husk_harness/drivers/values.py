"""Turns choices into values, and has the mappings and objects that answer whatever is asked of them."""

from __future__ import annotations

import json
import pathlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from .. import inputs, recorder

#: Stands for a request's body until json.loads() gets it.
JSON_BODY = b'{"husk": "any key is answered"}'
MISSING: Any = object()
ANY_SHAPE = ("number", "mapping", "list", "object", "mappings", "bytes", "path")


def value(slot: str, shape: str = "text", others: Sequence[str] = (), optional: bool = False) -> Any:
    shape, text = inputs.ask(slot, shape, others, optional)
    makers: dict[str, Callable[[], object]] = {
        "text": lambda: text,
        "number": lambda: int(text) if text.lstrip("-").isdecimal() else text,
        "list": lambda: [text],
        "bytes": text.encode,
        "path": lambda: pathlib.Path(text),
        "mapping": lambda: Answers(slot + ".", ("number", "mapping", "list")),
        "mappings": lambda: [Answers(slot + ".", ("number", "mapping", "list"))],
        "object": lambda: Thing(slot),
        "absent": lambda: MISSING,
    }
    return makers[shape]()


class Answers(dict[str, Any]):
    """Has every key. With `real`, only the repo's code gets answers, and a framework gets what is in it."""

    def __init__(
        self, prefix: str, shapes: Sequence[str] = (), real: Mapping[str, Any] | None = None
    ) -> None:
        super().__init__(real or {})
        self._prefix, self._shapes, self._only_repo = prefix, shapes, real is not None

    def _answer(self, key: object, optional: bool) -> Any:
        if super().__contains__(key):
            return super().__getitem__(str(key))
        if self._only_repo and not recorder.asked_by_repo():
            return MISSING
        if key == inputs.asked.get(self._prefix + "(key)", inputs.ABSENT).text or self._is_probed_key(key):
            key = "(value)"
        return value(f"{self._prefix}{key}", "text", self._shapes, optional)

    def _is_probed_key(self, key: object) -> bool:
        return inputs.probe == (self._prefix + "(key)", key)

    def __getitem__(self, key: str) -> Any:
        if (found := self._answer(key, optional=False)) is MISSING:
            raise KeyError(key)
        return found

    def __contains__(self, key: object) -> bool:
        return self._answer(key, optional=True) is not MISSING

    def get(self, key: str, default: Any = None, type: Callable[[Any], Any] | None = None) -> Any:
        found = self._answer(key, optional=True)
        try:
            return default if found is MISSING else type(found) if type else found
        except ValueError:
            return default

    def pop(self, key: str, default: Any = None) -> Any:
        return super().pop(key, self.get(key, default))

    def getlist(self, key: str, default: Any = None, type: Callable[[Any], Any] | None = None) -> list[Any]:
        found = self.get(key, MISSING, type)
        return [] if found is MISSING else [found]

    def __iter__(self) -> Iterator[str]:
        """Code that takes any key gets one, which is an input too."""
        return super().__iter__() if self._only_repo else iter([value(self._prefix + "(key)")])

    def keys(self) -> Any:
        return dict.fromkeys(iter(self)).keys()

    def items(self) -> Any:
        return {key: self[key] for key in self}.items()

    def values(self) -> Any:
        return [self[key] for key in self]

    def __len__(self) -> int:
        return super().__len__() if self._only_repo else 1

    def copy(self, *_: object, **__: object) -> Any:
        return self

    to_dict = dict = copy


class Thing:
    """Has every public attribute."""

    def __init__(self, slot: str) -> None:
        self._slot = slot

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return value(f"{self._slot}.{name}", "text", ANY_SHAPE)


class Uploads(Answers):
    """Has a small file under every key, with an input as its name."""

    def __init__(self, upload: Callable[[str], object]) -> None:
        super().__init__("upload:", real={})
        self._upload = upload

    def _answer(self, key: object, optional: bool) -> Any:
        name = super()._answer(key, optional)
        return name if name is MISSING else self._upload(name)


def request_body() -> bytes:
    is_json = inputs.option("the request's body", "JSON", "text") == "JSON"
    return JSON_BODY if is_json else str(value("body:text")).encode()


def json_body() -> Answers:
    return Answers("json:", ("number", "mapping", "list"))


def install() -> None:
    loads = json.loads

    def answering_loads(text: Any, **options: Any) -> Any:
        for slot in inputs.slots_equal_to(text, probing_too=True) if str(text).startswith("husk") else ():
            return Answers(slot + ".", ("number", "mapping", "list"))
        return json_body() if text in (JSON_BODY, JSON_BODY.decode()) else loads(text, **options)

    vars(json)["loads"] = answering_loads
