"""Finds an entry's controls, and probes them."""

from __future__ import annotations

import itertools
import os
import re
import time
from collections import deque

from . import inputs, plan
from .inputs import Choice
from .trial import Run, Trials

_MOST_TRIALS = 150
_MOST_CONTROLS = 8
#: An error after the flagged call is seldom about the inputs' shapes.
_MOST_REMEDIES_AFTER_SINK = 10


def _ran_out(deadline: float) -> bool:
    return time.monotonic() > deadline


def _progress(run: Run) -> tuple[bool, bool, int]:
    return run.reached, run.reached and run.end == "returned", sum("!" not in at for at in run.covered)


def _passed_sink(run: Run) -> bool:
    return bool(run.flagged) and "failed" not in run.flagged[-1] and inputs.ABSENT not in run.asked.values()


def _is_ideal(run: Run) -> bool:
    return run.went_well and _passed_sink(run)


def _inputs_in_call(run: Run) -> int:
    return max(len(re.findall("husk[a-z]{2}", call["text"])) for call in run.flagged)


def find_controls(trials: Trials, first: dict[str, Choice] | None = None) -> tuple[list[Run], Run]:
    """Benign runs that reach the flagged call, each by another way, and the run that got furthest.

    A run that covers something new is varied, one slot at a time: first by what the code compared the slot
    with, then, until some run goes well, by the shape of its value.
    """
    turns: deque[dict[str, Choice]] = deque([first or {}])
    remedies: deque[dict[str, Choice]] = deque()
    tried: set[frozenset[tuple[str, Choice]]] = set()
    seen: set[str] = set()
    controls: dict[object, Run] = {}
    runs: list[Run] = []
    deadline = (time.monotonic() + plan.DEADLINE) / 2
    patience = _MOST_REMEDIES_AFTER_SINK
    while turns or (remedies and patience > 0 and not any(map(_is_ideal, runs))):
        patience -= not turns and any(map(_passed_sink, runs))
        chosen = (turns or remedies).popleft()
        if (key := frozenset(chosen.items())) in tried:
            continue
        tried.add(key)
        runs.append(run := trials.run(chosen))
        tried.add(frozenset(run.asked.items()))
        if run.flagged:
            found_nothing = run.result in ("None", "[]", "False", "")
            way = run.covered, run.went_well, _is_ideal(run), found_nothing
            controls[way] = max(controls.get(way, run), run, key=_inputs_in_call)
        if len(runs) == _MOST_TRIALS or _ran_out(deadline) or sum(run.end == "timeout" for run in runs) == 2:
            break
        # A value from a list or a row, or one of another format, can bring new hints with no new lines.
        features = run.covered | {
            f"{slot}={choice}" for slot, choice in run.turns if "husk" not in choice.text
        }
        features |= {
            f"{slot}={choice.text[6:]}" for slot, choice in run.turns if choice.text.startswith("husk")
        }
        if features - seen or len(runs) == 1:
            seen |= features
            turns.extend({**run.asked, slot: choice} for slot, choice in run.turns)
            numbers = {
                slot: Choice("text", "1") for slot, choice in run.asked.items() if choice.shape == "text"
            }
            variants = [{**run.asked, slot: choice} for slot, choice in run.remedies]
            remedies.extendleft(reversed([*variants, {**run.asked, **numbers}]))
    furthest = max(runs, key=_progress)
    return _most_telling(list(controls.values())), furthest


def _most_telling(controls: list[Run]) -> list[Run]:
    """Those that went well come first. One that failed is kept only for a line or input that they lack."""
    kept: list[Run] = []
    lines: set[str] = set()
    for run in sorted(controls, key=lambda run: (not run.went_well, not _is_ideal(run))):
        own = {place for place in run.covered if "!" not in place}
        repeats = any(other.covered == run.covered and _is_ideal(other) for other in kept)
        carries_more = all(_inputs_in_call(run) > _inputs_in_call(other) for other in kept)
        if (run.went_well and (_is_ideal(run) or not repeats)) or own - lines or carries_more:
            kept.append(run)
            lines |= own
    return kept[:_MOST_CONTROLS]


def probe(trials: Trials, entry: dict[str, object], control: Run, controls: list[Run]) -> bool:
    """Whether the inputs matter to the flagged call: some probe got there, or was stopped on its way."""
    # Whatever kept the control waiting after the flagged call would keep each probe waiting too.
    seconds = plan.TRIAL_SECONDS / (10 if control.end == "timeout" else 1)
    again = trials.run(control.asked) if control.end != "timeout" else control
    plan.emit(
        "control",
        entry=entry,
        choices=control.asked,
        notes=control.notes,
        covered=[place for place in control.covered if "!" not in place],
        run=control.for_host(),
        again=again.for_host(),
    )
    mattered = False
    paths = [
        call.get("resolved", "") for call in control.calls if inputs.is_made_from(control.asked, call["text"])
    ]
    folder = os.path.basename(os.path.dirname("".join(paths[-1:])))
    # An input that no control could be found with may still get a probe through.
    slots = [
        slot
        for slot, choice in control.asked.items()
        if choice.shape in inputs.TAINTABLE
        or all(other.asked.get(slot, inputs.ABSENT) == inputs.ABSENT for other in controls)
    ]
    # The likeliest probe goes into every slot first, since the host may stop at one that gets through.
    for form, slot in itertools.product(plan.PROBES, slots):
        if _ran_out(plan.DEADLINE):
            return mattered
        text = form.replace("{folder}", folder).replace("{}", control.asked[slot].text or "husk")
        run = trials.run(control.asked, (slot, text), seconds)
        plan.emit("probe", slot=slot, form=form, text=text, run=run.for_host())
        mattered |= not run.flagged or plan.CANARY in str(run.flagged)
    plan.emit("probed")
    return mattered
