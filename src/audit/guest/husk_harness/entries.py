"""Explores one entry: a function or script that may lead to the flagged line."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from . import gaps, lists, plan, recorder, search, startup
from .drivers import functions
from .inputs import Choice
from .plan import Obstacle
from .probing import Enough, Prober
from .sources import Scope
from .trial import Run, Trials


def _why_not_reached(furthest: Run) -> Obstacle:
    if furthest.end in ("timeout", "crash"):
        return Obstacle(furthest.end, "with benign inputs, before the flagged call")
    ending = f"raised {furthest.result} at {furthest.raised_at}" if furthest.raised_at else ""
    ending = ending or f"{furthest.end} {furthest.result}"
    if furthest.result.startswith(("ModuleNotFoundError", "ImportError")):
        return Obstacle("import_error", furthest.result)
    if furthest.reached and furthest.end == "returned":
        return Obstacle("no_sink", "the line ran, and nothing that it made got to a sink of this class")
    lacks_data = any(word in furthest.result for word in ("DoesNotExist", "NoneType", "KeyError", "no such"))
    return Obstacle("needs_data" if lacks_data else "line_not_reached", f"the furthest run {ending}")


def _is_passed_whole(control: Run) -> bool:
    given = {choice.text for slot, choice in control.asked.items() if slot.startswith("parameter:")}
    return any(call["text"] in given for call in control.flagged)


def _controls(
    scope: Scope, trials: Trials, try_now: Callable[[Run], None], replay: list[dict[str, Any]] | None
) -> list[Run]:
    if replay:
        chosen = [{slot: Choice(*parts) for slot, parts in control["choices"].items()} for control in replay]
        controls = [trials.run(choices) for choices in chosen]
        for control, choices in zip(controls, chosen):
            control.asked = {**choices, **control.asked}
        return controls
    controls, furthest = search.find_controls(trials, try_now)
    if not controls and functions.has_a_way_around(scope):
        controls, bare = search.find_controls(trials, try_now, {"decorators": Choice("option", "skipped")})
        furthest = max(furthest, bare, key=lambda run: len(run.covered))
    if not controls:
        raise _why_not_reached(furthest)
    return controls


def _probe(scope: Scope, trials: Trials, control: Run, controls: list[Run]) -> Prober:
    again = trials.run(control.asked) if plan.FIXING and control.end != "timeout" else control
    plan.emit(
        "control",
        entry={"path": scope.path, "name": scope.name, "whole": _is_passed_whole(control)},
        choices=control.asked,
        notes=control.notes,
        covered=[place for place in control.covered if "!" not in place],
        run=control.for_host(),
        again=again.for_host(),
    )
    prober = Prober(trials, control)
    prober.probe(controls)
    return prober


def explore(scope: Scope, replay: list[dict[str, Any]] | None) -> bool:
    """Whether its callers can add nothing. Throws Obstacle."""
    try:
        startup.load(scope)
        functions.prepare(scope)
    except Obstacle:
        raise
    except ModuleNotFoundError as error:
        # Its callers would miss the package too.
        plan.emit("wall", reason="import_error", detail=recorder.describe_error(error))
        return scope.path == plan.PATH
    except BaseException as error:
        raise Obstacle("import_error", recorder.describe_error(error)) from None
    trials = Trials(lambda: functions.drive(scope))
    probers: list[Prober] = []

    def try_now(control: Run) -> None:
        # A patch needs every control anyway, and the best of them first.
        if not plan.FIXING:
            probers.append(_probe(scope, trials, control, [control]))

    try:
        controls = _controls(scope, trials, try_now, replay)
        early = [prober.control.asked for prober in probers]
        probers += (
            _probe(scope, trials, control, controls) for control in controls if control.asked not in early
        )
    except Enough:
        return True
    try:
        if not replay:
            gaps.check(scope, controls, {slot for prober in probers for slot in prober.moved})
        unexplained = (
            slot
            for prober in probers
            for slot, refused in prober.fixed.items()
            if not lists.is_listed(prober.control.asked[slot].text or "husk", scope, prober.control, refused)
        )
        for slot in sorted(unexplained):
            detail = f"{slot} gets into the call's text, and what refuses other values is no list in the code"
            raise Obstacle("weak_guard", detail)
    except Obstacle as gap:
        plan.emit("gap", reason=gap.reason, detail=str(gap))
        return False
    return not all(map(_is_passed_whole, controls))
