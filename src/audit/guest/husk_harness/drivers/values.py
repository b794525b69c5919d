"""Turns choices into values, and has the mappings and objects that answer whatever is asked of them."""

from __future__ import annotations

import io
import json
import os
import pathlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from .. import inputs, recorder

#: Stands for a request's body until json.loads() gets it.
JSON_BODY = b'{"husk": "any key is answered"}'
MISSING: Any = object()
ANY_SHAPE = ("number", "mapping", "list", "object", "mappings", "bytes", "path", "file")


def value(slot: str, shape: str = "text", others: Sequence[str] = (), optional: bool = False) -> Any:
    shape, text, _ = inputs.ask(slot, shape, others, optional)
    makers: dict[str, Callable[[], object]] = {
        "text": lambda: text,
        "number": lambda: int(text) if text.lstrip("-").isdecimal() else text,
        "list": lambda: [text],
        "bytes": lambda: os.fsencode(text),
        "file": lambda: io.BytesIO(os.fsencode(text)),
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
        if self._only_repo and not recorder.asked_by_repo():
            return super().__iter__()
        names = [
            name
            for name in inputs.learnt(self._prefix)
            if inputs.chosen[self._prefix + name] != inputs.ABSENT
        ]
        return iter([*super().__iter__(), *names, value(self._prefix + "(key)")])

    def __repr__(self) -> str:
        return repr(dict(self.items()))

    def keys(self) -> Any:
        return dict.fromkeys(iter(self)).keys()

    def items(self) -> Any:
        return {key: self[key] for key in self.keys()}.items()

    def lists(self) -> Any:
        return {key: [self[key]] for key in self}.items()

    def values(self) -> Any:
        return [item for _, item in self.items()]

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


class Content(io.BytesIO):
    """A stream whose bytes become an input once it is read."""

    def __init__(self, content: Callable[[], bytes]) -> None:
        self._unread = [content]

    def __getattribute__(self, name: str) -> Any:
        if name.startswith(("read", "getv")) and self._unread:
            super().__init__(self._unread.pop()())
        return super().__getattribute__(name)

    def __iter__(self) -> Any:
        return iter(self.readlines())


class Uploads(Answers):
    """Has a file under every key. Its name, its content and its headers are inputs."""

    def __init__(self, upload: Callable[[str, Content, Answers], object]) -> None:
        super().__init__("upload:", real={})
        self._upload = upload

    def _answer(self, key: object, optional: bool) -> Any:
        if (name := super()._answer(key, optional)) is MISSING:
            return name
        content = Content(lambda: os.fsencode(value(f"upload:{key}.content")))
        return self._upload(name, content, Answers(f"upload:{key}."))


def request_body(kind: str = "") -> bytes:
    is_json = (kind or inputs.option("the request's body", "JSON", "text")) == "JSON"
    return JSON_BODY if is_json else os.fsencode(str(value("body:text")))


def json_body() -> Answers:
    return Answers("json:", ("number", "mapping", "list"))


def install() -> None:
    loads, dumps = json.loads, json.dumps

    def answering_loads(text: Any, **options: Any) -> Any:
        for slot in inputs.slots_equal_to(text, probing_too=True):
            if inputs.asked[slot].text.startswith("husk"):
                return Answers(slot + ".", ("number", "mapping", "list"))
        return json_body() if text in (JSON_BODY, JSON_BODY.decode()) else loads(text, **options)

    def filling_dumps(given: Any = None, **options: Any) -> str:
        return dumps(
            options.pop("obj", dict(given.items()) if isinstance(given, Answers) else given), **options
        )

    vars(json).update(loads=answering_loads, dumps=filling_dumps)
