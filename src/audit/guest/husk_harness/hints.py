"""Watches what the repo's code asks of an input, and suggests values that would get further.

instrument.py calls these in place of the code's own operations, so each has to give the same result.
"""

from __future__ import annotations

import contextlib
import fnmatch
import itertools
import operator
import os
import re
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from . import inputs, patterns, wraps
from .inputs import Choice

T = TypeVar("T")

COMPARISONS: dict[str, Callable[[Any, Any], Any]] = {
    "Eq": operator.eq,
    "NotEq": operator.ne,
    "Lt": operator.lt,
    "LtE": operator.le,
    "Gt": operator.gt,
    "GtE": operator.ge,
    "In": lambda item, whole: item in whole,
    "NotIn": lambda item, whole: item not in whole,
}
_SPLITS = ("split", "rsplit", "partition", "rpartition")
_LOOK_UPS = ("get", "pop", "getlist", "getall", "getone", "getvalue", "get_all")
_MATCHES = ("match", "fullmatch", "search", "findall")
METHODS = ("startswith", "endswith", "fnmatch", *_SPLITS, *_LOOK_UPS, *_MATCHES)
_CONTAINERS: tuple[type, ...] = (list, tuple, set, frozenset, dict, type({}.keys()), type({}.values()))


def _is_searching() -> bool:
    return bool(inputs.asked) and not inputs.probe


def _made_up() -> list[tuple[str, str]]:
    """The slots whose text has a made-up word, and so is free to change."""
    return [
        (slot, choice.text)
        for slot, choice in inputs.asked.items()
        if choice.shape in inputs.TAINTABLE and "husk" in choice.text
    ]


def _look_up(key: object, whole: Any) -> None:
    """A mapping with a request's made-up name was built from the request, which could have had this one."""
    if type(key) is not str or not (isinstance(whole, Mapping) or hasattr(type(whole), "get_all")):
        return
    if type(whole).__module__.startswith("husk_harness") or hasattr(whole, "_answer"):
        return
    with contextlib.suppress(Exception):
        names = [str(name).lower() for name in itertools.islice(whole, 50)]
        for slot, choice in [*inputs.asked.items()] if key.lower() not in names else ():
            if slot.endswith("(key)") and choice.text:
                if choice.text in names:
                    inputs.learn(slot.removesuffix("(key)") + key)
                elif "http_" + choice.text in names and key.startswith("HTTP_"):
                    inputs.learn("header:" + key[5:].replace("_", "-"))


def among(value: T, whole: Any) -> T:
    if not _is_searching():
        return value
    _look_up(value, whole)
    if type(whole) in _CONTAINERS:
        members = [item for item in itertools.islice(whole, 8) if isinstance(item, (str, int))]
        for slot in inputs.slots_equal_to(value):
            for member in members:
                inputs.suggest(slot, member)
        # A part of the input, such as its extension or a segment of its path.
        part = value.lower() if isinstance(value, str) and len(value) > 2 else "\0"
        for slot, text in _made_up():
            for member in members[:3] if part in text and part != text and value not in members else ():
                if "husk" not in str(member):
                    inputs.suggest(slot, text.replace(part, str(member), 1), member)
                    inputs.suggest(slot, str(member).join(text.rsplit(part, 1)), member)
    return value


def compare(left: Any, how: str, right: Any) -> Any:
    if _is_searching():
        if how.endswith("In"):
            among(left, right)
            if isinstance(left, str) and type(right) is str and left not in right:
                for slot in inputs.slots_equal_to(right):
                    inputs.suggest(slot, f"{right}{left}{right}", left)
                _look_for_names(left, right)
        elif how.endswith("Eq"):
            one, other = (
                side[0] if type(side) is list and len(side) == 1 else side for side in (left, right)
            )
            for first, second in itertools.product(inputs.slots_equal_to(one), inputs.slots_equal_to(other)):
                if one != other:
                    inputs.turn(second, Choice(inputs.SAME_AS, first))
            among(one, [other])
            among(other, [one])
        elif type(right) is int and right > 1:
            among(left, [right + 1])
    return COMPARISONS[how](left, right)


def _look_for_names(sought: str, text: str) -> None:
    """Code that parses a query by hand looks for `NAME=` in it."""
    for slot, choice in [*inputs.asked.items()]:
        if slot.endswith("(key)") and choice.text and choice.text + "=" in text:
            for name in re.findall(r"(?<![\\\w])(\w+)=", sought):
                inputs.learn(slot.removesuffix("(key)") + name)


def sized(value: T, limits: Callable[[], list[object]]) -> T:
    """Its length is compared with the limits."""
    for slot in inputs.slots_equal_to(value):
        with contextlib.suppress(Exception):
            text = inputs.asked[slot].text
            for limit in (limit for limit in limits() if type(limit) is int and 0 < limit < 199):
                for size in (limit, limit - 1, limit + 1):
                    inputs.suggest(slot, text.ljust(size, text[-1])[:size], f"the length {size}")
    return value


def item(whole: Any, key: Any) -> Any:
    among(key, whole if type(whole) not in (list, tuple) else None)
    return whole[key]


def _matched(pattern: object, text: object) -> None:
    if isinstance(pattern, str) and isinstance(text, str):
        _look_for_names(pattern, text)
        for slot, choice in [*inputs.asked.items()] if not re.match(pattern, text) else ():
            is_whole = slot in inputs.slots_equal_to(text)
            if is_whole or (slot == "url:path" and text.startswith(choice.text)):
                word = re.search("husk[a-z]{2}|$", choice.text)
                inputs.suggest(slot, patterns.example(pattern, (word and word[0]) or "husk"), pattern)


def _called_on_text(receiver: str, name: str, first: object) -> None:
    if name in _SPLITS and isinstance(first, str):
        _look_for_names(first, receiver)
        for slot, text in _made_up():
            if receiver.strip("/") == text.strip("/") and first and text.count(first) < 3:
                inputs.suggest(slot, text + first + inputs.unused_word(), f"{first} {text.count(first)}")
    elif name.endswith("with") and not getattr(receiver, name)(first):
        for slot, choice in [*inputs.asked.items()]:
            text = choice.text
            if choice.shape in inputs.TAINTABLE and text and getattr(receiver.lower(), name)(text.lower()):
                for end in map(str, first if isinstance(first, tuple) else [first]):
                    joined = end + text.lstrip("/") if name == "startswith" else text + end
                    inputs.suggest(slot, joined, end)


def method(receiver: Any, name: str) -> Any:
    bound = getattr(receiver, name)
    if not _is_searching():
        return bound

    def watched(*given: Any, **options: Any) -> Any:
        first, second = [*given, None, None][:2]
        if name in _LOOK_UPS and type(receiver) is not list:
            among(first, receiver)
        elif name in _MATCHES and receiver is re:
            _matched(getattr(first, "pattern", first), second)
        elif name in _MATCHES and isinstance(receiver, re.Pattern):
            _matched(receiver.pattern, first)
        elif name == "fnmatch" and isinstance(second, str):
            _matched(fnmatch.translate(second), first)
        elif type(receiver) is str:
            _called_on_text(receiver, name, " " if first is None else first)
        return bound(*given, **options)

    return watched


def iterated(value: T) -> T:
    """Text can be iterated too, so no error tells the search that a list was meant."""
    for slot in inputs.slots_equal_to(value):
        inputs.turns.extend(
            turn
            for turn in inputs.remedies
            if turn[0] == slot and turn[1].shape == "list" and turn not in inputs.turns
        )
    return value


def decoded(value: T, encoding: str) -> T:
    """The code is about to take an encoding off the value."""
    if not _is_searching() or not isinstance(value, (str, bytes)):
        return value
    given = os.fsdecode(value)
    for slot, choice in [*inputs.asked.items()]:
        if choice.shape not in inputs.TAINTABLE or not choice.text:
            continue
        if encoding in wraps.TRANSPARENT:
            # Twice for a URL, which a framework may have decoded once already.
            is_in_url = encoding == "percent" and not slot.startswith("parameter:")
            if choice.text in given and choice.wrap.count(encoding) < 1 + is_in_url:
                inputs.turn(slot, choice._replace(wrap=wraps.with_inner(choice.wrap, "", encoding, "")))
        elif (core := given.rstrip("=")) and core in choice.text and (len(core) > 1 or core == choice.text):
            before, _, after = choice.text.rpartition(core)
            word = core if re.fullmatch("husk[a-z]{2}", core) else inputs.unused_word()
            inputs.turn(
                slot, Choice(choice.shape, word, wraps.with_inner(choice.wrap, before, encoding, after))
            )
    return value
