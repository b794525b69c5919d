"""Chooses where to enter the code: at the function around the flagged line, then at its callers."""

from __future__ import annotations

import ast
import gc
import os
import runpy
import time
from collections import deque
from typing import Any

from . import importing, inputs, plan, recorder, search, sources
from .drivers import django_project, django_views, fastapi_app, flask_app, forms, functions, scripts, values
from .inputs import Choice
from .plan import Obstacle
from .scratch import Snapshot
from .sinks import commands, files, servers, sqlite
from .sources import Scope
from .trial import Run, Trials, fix_randomness, in_fork

_DEEPEST = 3
_MOST_ENTRIES = 12


def _computes(statement: ast.stmt) -> bool:
    parts = (part for expression in sources.own_expressions(statement) for part in ast.walk(expression))
    computes = any(isinstance(part, (ast.Call, ast.BinOp, ast.JoinedStr)) for part in parts)
    return isinstance(statement, ast.AugAssign) or (
        computes and not isinstance(statement, sources.DEFINITIONS)
    )


def _flagged_scope() -> Scope:
    try:
        tree = sources.scopes(plan.PATH)[0].node
    except (SyntaxError, ValueError) as error:
        raise Obstacle("syntax_error", recorder.describe_error(error)) from None
    except FileNotFoundError:
        raise Obstacle(
            "missing_file", "it is in a folder that isn't copied, such as a virtual environment"
        ) from None
    # A match of several statements may start with a `def`, and then ends with the call.
    statements = [
        found for line in (plan.LINE, plan.LAST_LINE) if (found := sources.statement_at(tree, line))
    ]
    for statement in filter(_computes, statements):
        recorder.flagged_lines = sources.own_lines(statement)
        return sources.scope_at(plan.PATH, statement.lineno)
    if statements:
        raise Obstacle("no_call", "the statement calls nothing and builds no text")
    raise Obstacle("stale_line", "no statement is on that line")


def _prepare(scope: Scope) -> None:
    importing.enter(scope.path)
    if django_project.is_used_by(scope.path):
        django_project.boot(scope.path)
    try:
        _load(scope)
    except Exception as error:
        if not django_project.is_missed_by(error):
            raise
        django_project.boot(scope.path)
        _load(scope)


def _load(scope: Scope) -> None:
    if plan.SETUP:
        try:
            inputs.supplied = runpy.run_path(plan.SETUP).get("inputs", {})
        except BaseException as error:
            if django_project.is_missed_by(error):
                raise
            raise Obstacle("setup_error", recorder.describe_error(error)) from None
    if scope.is_function:
        flask_app.load(scope)
        fastapi_app.route(scope)
        if django_project.booted:
            django_views.route(scope)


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


def _unexplored(controls: list[Run]) -> str:
    """Where the flagged function adds to the call's text, on a branch that no control takes."""
    lines = recorder.flagged_lines
    covered = frozenset().union(*(control.covered for control in controls))
    for statement in sources.splicing_before(sources.scope_at(plan.PATH, lines.start), lines):
        if not any(f"{plan.PATH}:{line}" in covered for line in sources.own_lines(statement)):
            return f"{plan.PATH}:{statement.lineno}"
    return ""


def _try_entry(scope: Scope, replay: list[dict[str, Any]] | None) -> bool:
    """Whether its callers can add nothing."""
    try:
        _prepare(scope)
    except Obstacle:
        raise
    except ModuleNotFoundError as error:
        # Its callers would miss the package too.
        plan.emit("wall", reason="import_error", detail=recorder.describe_error(error))
        return scope.path == plan.PATH
    except BaseException as error:
        raise Obstacle("import_error", recorder.describe_error(error)) from None
    trials = Trials(lambda: functions.drive(scope))
    if replay:
        chosen = [{slot: Choice(*pair) for slot, pair in control["choices"].items()} for control in replay]
        controls = [trials.run(choices) for choices in chosen]
        for control, choices in zip(controls, chosen):
            control.asked = {**choices, **control.asked}
    else:
        controls, furthest = search.find_controls(trials)
        if not controls and getattr(scope.node, "decorator_list", None):
            controls, bare = search.find_controls(trials, {"decorators": Choice("option", "skipped")})
            furthest = max(furthest, bare, key=lambda run: len(run.covered))
        if not controls:
            raise _why_not_reached(furthest)
    settled = False
    # A caller may well take only some of the branches.
    is_flagged = not replay and scope == sources.scope_at(plan.PATH, recorder.flagged_lines.start)
    entry = {
        "path": scope.path,
        "name": scope.name,
        "unexplored": _unexplored(controls) if is_flagged else "",
    }
    for control in controls:
        whole = _is_passed_whole(control)
        probed = search.probe(trials, {**entry, "whole": whole}, control, controls)
        is_fixed = all(sources.is_literal(call["text"], plan.PATH) for call in control.flagged)
        settled |= (probed and not whole) or is_fixed
    return settled


def _in_own_process(scope: Scope, snapshot: Snapshot, replay: list[dict[str, Any]] | None = None) -> bool:
    def work(channel: int) -> None:
        fix_randomness()
        try:
            plan.send(channel, {"settled": _try_entry(scope, replay)})
        except Obstacle as obstacle:
            plan.send(channel, {"reason": obstacle.reason, "detail": str(obstacle)})

    messages, in_time = in_fork(work, plan.DEADLINE + plan.TRIAL_SECONDS)
    snapshot.restore()
    answer = messages[0] if messages else {"reason": "crash" if in_time else "timeout", "detail": "on import"}
    if "reason" in answer:
        plan.emit("wall", **answer)
    return bool(answer.get("settled"))


def _search_outwards(flagged: Scope, snapshot: Snapshot) -> None:
    waiting, met = deque([(flagged, 0)]), {flagged}
    for _ in range(_MOST_ENTRIES):
        if not waiting or time.monotonic() > plan.DEADLINE:
            return
        scope, depth = waiting.popleft()
        if not _in_own_process(scope, snapshot) and depth < _DEEPEST:
            callers = [caller for caller in sources.callers(scope) if caller not in met]
            met.update(callers)
            waiting.extend((caller, depth + 1) for caller in callers)


def _replay(controls: list[dict[str, Any]], snapshot: Snapshot) -> None:
    for path, name in dict.fromkeys((control["path"], control["name"]) for control in controls):
        try:
            scope = next(scope for scope in sources.scopes(path) if scope.name == name)
        except (SyntaxError, ValueError) as error:
            raise Obstacle("syntax_error", recorder.describe_error(error)) from None
        except (StopIteration, FileNotFoundError):
            raise Obstacle("line_not_reached", f"{name or path} is gone") from None
        own = [control for control in controls if (control["path"], control["name"]) == (path, name)]
        _in_own_process(scope, snapshot, own)


def _apply_patch() -> None:
    for path, replacement in plan.PATCHED.items():
        if replacement:
            os.makedirs(os.path.dirname(os.path.join(plan.REPO, path)), exist_ok=True)
            os.replace(replacement, os.path.join(plan.REPO, path))
        else:
            os.remove(os.path.join(plan.REPO, path))


def explore() -> None:
    gc.disable()  # Importing makes little garbage, and a trial turns it on again.
    try:
        _apply_patch()
        for part in (importing, sqlite, servers, commands, files, flask_app, forms, scripts, values):
            part.install()
        if plan.REPLAY:
            _replay(plan.REPLAY, Snapshot())
        else:
            _search_outwards(_flagged_scope(), Snapshot())
    except Obstacle as obstacle:
        plan.emit("wall", reason=obstacle.reason, detail=str(obstacle))
    except Exception as error:
        plan.emit("wall", reason="crash", detail="in the harness: " + recorder.describe_error(error))
