"""Runs a control again with probes in its inputs.

Each probe first takes the place of an input's whole value. Where that changes the call or is refused, a guard
may only dislike its shape. So harmless edits find the places in the value that are free to change. Those get
the probes too, and then the marks: single pieces of syntax, in a value that is no longer than the control's.
"""

from __future__ import annotations

import itertools
import os
import re
import time
from collections.abc import Iterator
from typing import NamedTuple

from . import inputs, plan, wraps
from .trial import Run, Trials

_SEPARATORS = " /.:,-_@=?#"


class Enough(Exception):
    """The host has its answer, or the time is up."""


class _Place(NamedTuple):
    """A part of a value, between what has to stay."""

    before: str
    core: str
    after: str

    def holding(self, text: str) -> str:
        return self.before + text + self.after

    def marked(self, mark: str) -> str:
        """A single letter stays, since it may be all that a guard looks at."""
        return self.holding(self.core[:1] + mark + self.core[1 + len(mark) :])


def _other_than(letter: str) -> str:
    """One of the same kind."""
    if letter.isdecimal():
        return str((int(letter) + 1) % 10)
    other = "j" if letter in "qQ" else "q"
    return other.upper() if letter.isupper() else other


def _places_in(text: str) -> list[_Place]:
    words = sorted(
        re.finditer("husk[a-z]{2}|[A-Za-z0-9]+?(?=husk|[^A-Za-z0-9]|$)", text),
        key=lambda word: "husk" not in word[0],
    )
    return [_Place(text[: word.start()], word[0], text[word.end() :]) for word in words[:4]]


def _places_beside(text: str) -> Iterator[_Place]:
    yield _Place(text, "husk", "")
    yield _Place("", "husk", text)
    yield _Place('{"husk": "', "husk", '"}')
    for separator in _SEPARATORS:
        yield _Place(text + separator, "husk", "")
        yield _Place("", "husk", separator + text)


class Prober:
    def __init__(self, trials: Trials, control: Run) -> None:
        self._trials, self.control = trials, control
        # Whatever kept the control waiting after the flagged call would keep each probe waiting too.
        self._seconds = plan.TRIAL_SECONDS / (10 if control.end == "timeout" else 1)
        self._stacks = [call["stack"] for call in control.flagged]
        self._benign = self._texts(control)
        paths = [
            call.get("resolved", "")
            for call in control.calls
            if inputs.is_made_from(control.asked, call["text"])
        ]
        self._folder = os.path.basename(os.path.dirname("".join(paths[-1:])))
        #: The slots that the call's text was seen to depend on.
        self.moved = set(control.carried)
        #: The slots in the text that take no other value, each with the runs that refused one.
        self.fixed: dict[str, list[Run]] = {}
        self._edits: list[str] = []
        self._suspects = set(self.moved)

    def _texts(self, run: Run) -> str:
        calls = (
            call for call in run.calls if plan.REPLAY or call["flagged"] or call["stack"] in self._stacks
        )
        return "\n".join(call["text"] for call in calls)

    def _run(self, slot: str, text: str, traced: bool = False) -> Run:
        if time.monotonic() > plan.DEADLINE or plan.is_answered():
            raise Enough
        run = self._trials.run(self.control.asked, (slot, text), self._seconds, traced)
        if (texts := self._texts(run)) != self._benign and not run.result.startswith("Unsendable"):
            self._suspects.add(slot)
            self.moved.update([slot] if texts else [])
        return run

    def _try(self, event: str, slot: str, form: str, text: str, place: int) -> str:
        run = self._run(slot, text)
        if not run.result.startswith("Unsendable"):
            typed = wraps.put_on(self.control.asked[slot].wrap, text)
            plan.emit(event, slot=slot, form=form, text=typed, place=place, run=run.for_host())
        return self._texts(run)

    def _probe(self, slot: str, form: str, place: _Place, number: int) -> None:
        text = place.holding(form.replace("{folder}", self._folder).replace("{}", place.core))
        self._try("probe", slot, form, text, number)

    def _shows(self, slot: str, text: str, letter: str) -> bool:
        """Whether a value with one more of the letter has that in the call's text too."""
        self._edits.append(text)
        return self._texts(self._run(slot, text)).lower().count(letter) > self._benign.lower().count(letter)

    def _is_free(self, slot: str, place: _Place) -> bool:
        letter = _other_than(place.core[:2][-1])
        return self._shows(slot, place.marked(letter), letter.lower())

    def _free_places(self, slot: str, text: str) -> list[_Place]:
        self._edits = []
        if free := [place for place in _places_in(text) if self._is_free(slot, place)]:
            return free
        if len(text) == 1 and self._shows(slot, _other_than(text), _other_than(text).lower()):
            return [_Place("", "", "")]
        if slot not in self.control.carried:
            return []
        free = list(
            itertools.islice((place for place in _places_beside(text) if self._is_free(slot, place)), 2)
        )
        if not free and not plan.REPLAY:
            # Whatever picks among numbers, all is well if something else refuses a word.
            edits = [text[:-1] + "q"] if text.isdecimal() else self._edits[:6]
            runs = (self._run(slot, edit, traced=True) for edit in edits)
            self.fixed[slot] = [run for run in runs if not run.result.startswith("Unsendable")]
        return free

    def _mark(self, slot: str, place: _Place, number: int, only_inside: bool = False) -> bool:
        """Whether every mark inside the value arrived, as it was or escaped."""
        whole, arrived = place.holding(place.core), True
        for where, mark in plan.MARKS:
            marked = {
                "start": place.holding(mark + (place.core[len(mark) :] or "x")),
                "inside": place.marked(mark),
                "end": (whole[:-1] or whole) + mark,
            }[where]
            if where == "inside" or not only_inside:
                texts = self._try("mark", slot, mark, marked, number)
                arrived &= where != "inside" or texts.count(mark) > self._benign.count(mark)
        return arrived

    def _look_closer(self, slot: str) -> None:
        text = self.control.asked[slot].text or "husk"
        free = self._free_places(slot, text)
        numbered = [
            (number * bool(place.before or place.after), place) for number, place in enumerate(free, 1)
        ]
        for (number, place), form in itertools.product(numbered, plan.PROBES):
            if number:
                self._probe(slot, form, place, number)
        arrived = [self._mark(slot, place, number) for number, place in numbered]
        # A guard may look only at the start of a value.
        ends = (
            _Place(text[:-size], text[-size:], "") for size in (1, 2) if len(text) > 1 and not all(arrived)
        )
        for place in itertools.islice((place for place in ends if self._is_free(slot, place)), 1):
            self._mark(slot, place, 0, only_inside=True)

    def probe(self, controls: list[Run]) -> None:
        """Throws Enough."""
        asked = self.control.asked
        # An input that no control could be found with may still get a probe through.
        slots = [
            slot
            for slot, choice in asked.items()
            if choice.shape in inputs.TAINTABLE
            or all(other.asked.get(slot, inputs.ABSENT) == inputs.ABSENT for other in controls)
        ]
        # A slot that changes nothing with these, which add to its value and replace it, gets no more. Should
        # the text depend on it after all, the walk through the source finds that gap.
        first_two = plan.PROBES[0], next(form for form in plan.PROBES[1:] if not form.startswith("{}"))
        # The host may stop at a probe that gets through, so the likeliest come first.
        for group in (
            [slot for slot in slots if (slot in self.control.carried) == first] for first in (True, False)
        ):
            for form, slot in itertools.product(plan.PROBES, group):
                if form in first_two or slot in self._suspects or plan.REPLAY:
                    self._probe(slot, form, _Place("", asked[slot].text or "husk", ""), 0)
            for slot in [slot for slot in group if slot in self._suspects]:
                self._look_closer(slot)
        plan.emit("probed")
