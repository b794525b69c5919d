"""Finds an entry's controls."""

from __future__ import annotations

import re
import time
from collections import deque
from collections.abc import Callable

from . import inputs, plan
from .inputs import Choice
from .trial import Run, Trials

_MOST_TRIALS = 250
#: Once there is a control. A branch that this misses, and that adds to the text, is reported as a gap.
_MOST_TRIALS_IN_VAIN = 50
_MOST_CONTROLS = 16
#: Up to so many, a control that adds no line or input is kept too: a patch has to keep its result.
_MOST_ALIKE = 6
#: An error after the flagged call is seldom about the inputs' shapes.
_MOST_REMEDIES_AFTER_SINK = 10


def _ran_out(deadline: float) -> bool:
    return time.monotonic() > deadline


def _progress(run: Run) -> tuple[bool, bool, int]:
    return run.reached, run.reached and run.end == "returned", sum("!" not in at for at in run.covered)


def _passed_sink(run: Run) -> bool:
    if plan.CLASS == "deserialization" and run.carried:
        return True  # No made-up value loads.
    return bool(run.flagged) and "failed" not in run.flagged[-1] and inputs.ABSENT not in run.asked.values()


def _is_ideal(run: Run) -> bool:
    return run.went_well and _passed_sink(run)


def _inputs_in_call(run: Run) -> int:
    return max(len(re.findall("husk[a-z]{2}", call["text"])) for call in run.flagged)


def _nearest_line(run: Run) -> int:
    """The last that it ran in the flagged file, up to the flagged one."""
    places = (place.rpartition(":") for place in run.covered if "!" not in place)
    return max(
        (int(line) for path, _, line in places if path == plan.PATH and int(line) <= plan.LINE), default=0
    )


def _ways_in(run: Run) -> frozenset[str]:
    return frozenset(f"{slot} {run.asked[slot].wrap}" for slot in run.carried)


def find_controls(
    trials: Trials, try_now: Callable[[Run], None], first: dict[str, Choice] | None = None
) -> tuple[list[Run], Run]:
    """Benign runs that reach the flagged call, each by another way, and the run that got furthest.

    A run that covers something new is varied, one slot at a time: first by what the code compared the slot
    with, then, until some run goes well, by the shape of its value. `try_now` gets the first run with an
    input in the call's text, which may settle the finding and so end the search.
    """
    turns: deque[dict[str, Choice]] = deque([first or {}])
    remedies: deque[dict[str, Choice]] = deque()
    tried: set[frozenset[tuple[str, Choice]]] = set()
    seen: set[str] = set()
    controls: dict[object, Run] = {}
    runs: list[Run] = []
    deadline = (time.monotonic() + plan.DEADLINE) / 2
    patience, last_gain, nearest = _MOST_REMEDIES_AFTER_SINK, 0, 0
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
            way = run.covered, run.went_well, _is_ideal(run), found_nothing, _ways_in(run)
            if run.carried and not any(other.carried for other in controls.values()):
                try_now(run)
            if not any(
                run.covered <= other.covered and _ways_in(run) <= _ways_in(other)
                for other in controls.values()
            ):
                last_gain = len(runs)
            controls[way] = max(controls.get(way, run), run, key=_inputs_in_call)
        if controls and len(runs) - last_gain > _MOST_TRIALS_IN_VAIN:
            break
        if len(runs) == _MOST_TRIALS or _ran_out(deadline) or sum(run.end == "timeout" for run in runs) == 2:
            break
        # A value from a list or a row, or one of another format, can bring new hints with no new lines.
        features = (
            run.covered
            | run.questions
            | run.asked.keys()
            | {f"{slot}={choice}" for slot, choice in run.turns if "husk" not in choice.text}
        )
        if features - seen or len(runs) == 1:
            seen |= features
            # Code often wants all of its names before it goes on.
            names = {slot: choice for slot, choice in run.turns if choice == inputs.LEARNT}
            varied = [{**run.asked, **names}, *({**run.asked, slot: choice} for slot, choice in run.turns)]
            if _nearest_line(run) > nearest:
                nearest = _nearest_line(run)
                turns.extendleft(reversed(varied))
            else:
                turns.extend(varied)
            numbers = {
                slot: Choice("text", "1") for slot, choice in run.asked.items() if choice.shape == "text"
            }
            variants = [{**run.asked, slot: choice} for slot, choice in run.remedies]
            remedies.extendleft(reversed([*variants, {**run.asked, **numbers}]))
    furthest = max(runs, key=_progress)
    return _most_telling(list(controls.values())), furthest


def _most_telling(controls: list[Run]) -> list[Run]:
    """Those that went well come first. One that failed is kept only for a line or an input that they lack."""
    kept: list[Run] = []
    spare: list[Run] = []
    known: set[str] = set()
    for run in sorted(controls, key=lambda run: (not run.went_well, not _is_ideal(run), -len(run.carried))):
        own = {place for place in run.covered if "!" not in place} | _ways_in(run)
        alike = [other for other in kept + spare if other.covered == run.covered]
        if own - known or all(_inputs_in_call(run) > _inputs_in_call(other) for other in kept):
            kept.append(run)
            known |= own
        elif run.went_well and not any(
            other.result == run.result
            or (_is_ideal(other) and not _is_ideal(run))
            or _ways_in(other) > _ways_in(run)
            for other in alike
        ):
            spare.append(run)
    if len(kept) > _MOST_CONTROLS and any(map(_ways_in, kept[_MOST_CONTROLS:])):
        plan.emit("gap", reason="line_not_reached", detail="there are more ways to the call than husk probes")
    return [*kept, *spare[: max(_MOST_ALIKE - len(kept), 0)]][:_MOST_CONTROLS]
