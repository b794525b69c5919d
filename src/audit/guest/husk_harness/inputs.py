"""Answers a trial's every question: a parameter's value, a request's key, whether a row exists.

Each question is a slot, such as "form:name". A trial is its choices for them, so it can be run again.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple

from . import wraps


class Choice(NamedTuple):
    shape: str
    text: str = ""
    #: The encodings that are put on the text, as wraps.py writes them.
    wrap: str = ""


#: The shapes whose text an attacker could choose.
TAINTABLE = ("text", "number", "list", "bytes", "path", "file")
ABSENT = Choice("absent")
#: A name that the request is to have, with the value that it would get anyway.
LEARNT = Choice("learnt")
#: The shape of a slot that has to equal another, and so gets its probes. The text is that slot.
SAME_AS = "same as"

_BY_NAME = (
    (r"(^|_)(id|pk|uid|limit|offset|count|page|size|age|year|port|amount|price|qty|quantity|n|num)$", "1"),
    (r"(^|_)(ip|addr)$", "127.0.0.1"),
    (r"(^|_)(host|hostname|domain)$", "localhost"),
    (r"e?mail$", "husk@localhost.localdomain"),
)
_FORMATS = (
    "1",
    "{}.txt",
    "{}@localhost.localdomain",
    "127.0.0.1",
    "http://localhost/{}",
    "2024-01-02",
    "{}_Passw0rd_12",
    "00000000-0000-4000-8000-000000000001",
)

#: From the user's set-up file: benign values by name.
supplied: dict[str, object] = {}
chosen: dict[str, Choice] = {}
#: The slot that is probed in this trial, and its text.
probe: tuple[str, str] | None = None

asked: dict[str, Choice] = {}
#: Choices that may take another branch, and those that may get past an error.
turns: list[tuple[str, Choice]] = []
remedies: list[tuple[str, Choice]] = []
#: What the code asked of each slot. A run that asks something new has got further, even on the same line.
questions: set[str] = set()


def key_of(slot: str) -> str:
    return re.split(r"[:.]", slot)[-1]


def unused_word() -> str:
    taken = " ".join(choice.text for choice in [*chosen.values(), *asked.values()])
    words = (f"husk{a}{b}" for a in "abcdefghijklmnopqrstuvwxyz" for b in "abcdefghijklmnopqrstuvwxyz")
    return next((word for word in words if word not in taken), "husk")


def ask(
    slot: str, shape: str = "text", others: Sequence[str] = (), optional: bool = False, form: str = "{}"
) -> Choice:
    """A value of `shape` unless the search chose one of the others. The text is the probe's, in its slot."""
    if slot not in asked:
        word, key = unused_word(), key_of(slot)
        text = next((text for name, text in _BY_NAME if re.search(name, key.lower())), form.format(word))
        text = str(supplied.get(key, "1" if shape == "number" else text))
        asked[slot] = Choice(shape, text) if chosen.get(slot, LEARNT) == LEARNT else chosen[slot]
        wrap = asked[slot].wrap
        if optional:
            turns.append((slot, ABSENT))
        remedies.extend((slot, Choice(other, "1" if other == "number" else text, wrap)) for other in others)
        if shape in TAINTABLE and shape != "number":
            forms = _FORMATS[:1] if slot.endswith(("(key)", "(value)")) else _FORMATS
            remedies.extend((slot, Choice(shape, other.format(word), wrap)) for other in forms)
    choice = asked[slot]
    if choice.shape == SAME_AS:
        return ask(choice.text, shape)
    if probe and probe[0] == slot:
        choice = Choice(choice.shape if choice != ABSENT else "text", probe[1], choice.wrap)
    return Choice(choice.shape, wraps.put_on(choice.wrap, choice.text)) if choice.wrap else choice


def option(slot: str, first: str, *others: str) -> str:
    """A choice that no attacker's text goes into."""
    if slot not in asked:
        asked[slot] = chosen.get(slot, Choice("option", first))
        turns.extend((slot, Choice("option", other)) for other in others)
    return asked[slot].text


def texts() -> list[str]:
    return [choice.text for choice in asked.values() if choice.shape in TAINTABLE and choice.text]


def is_made_from(choices: dict[str, Choice], text: str) -> bool:
    return any(choice.shape in TAINTABLE and choice.text in text for choice in choices.values())


def slots_in(text: str, choices: dict[str, Choice] | None = None) -> list[str]:
    """The slots whose benign value is a word of the text."""
    return [
        slot
        for slot, choice in (asked if choices is None else choices).items()
        if choice.shape in TAINTABLE
        and choice.text
        and re.search(rf"(?<![A-Za-z0-9.]){re.escape(choice.text)}(?![A-Za-z0-9])", text)
    ]


def turn(slot: str, choice: Choice, question: object = None) -> None:
    if (slot, choice) not in turns and len(turns) < 200:
        turns.insert(0, (slot, choice))
        questions.add(f"{slot} {re.sub('husk..', '', str(question or choice))}")


def suggest(slot: str, value: object, question: object = None) -> None:
    """The code compared the slot with this value, which may therefore lead further."""
    if isinstance(value, (str, int)) and len(text := str(value)) < 200:
        shape, _, wrap = asked[slot]
        if "husk" in text and text in texts():
            return  # Each slot keeps a word of its own, by which it is known in a call.
        if shape in TAINTABLE and (shape != "number" or isinstance(value, int)):
            turn(
                slot,
                Choice("number" if type(value) is int and shape == "text" else shape, text, wrap),
                question,
            )


def learn(slot: str) -> None:
    """The code looked for a name that the request didn't have."""
    if slot not in asked and "husk" not in slot:
        turn(slot, LEARNT)


def learnt(prefix: str) -> list[str]:
    names = (slot[len(prefix) :] for slot in chosen if slot.startswith(prefix))
    return [name for name in names if re.fullmatch(r"[\w\[\]-]+", name)]


def slots_equal_to(value: object, probing_too: bool = False) -> list[str]:
    if (probe and not probing_too) or type(value) not in (str, int, bytes):
        return []
    text = (value.decode("latin-1") if isinstance(value, bytes) else str(value)).lower()
    return [
        slot for slot, choice in asked.items() if choice.shape in TAINTABLE and choice.text.lower() == text
    ]
