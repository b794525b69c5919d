"""Takes findings from the host, and keeps one started application for as many of them as it serves."""

from __future__ import annotations

import contextlib
import gc
import os
import signal
import socket
import time
from collections import deque
from typing import Any, NoReturn

from . import entries, importing, plan, recorder, sources, startup
from .drivers import aiohttp_app, connexion_app, flask_app, forms, scripts, values
from .plan import Obstacle
from .scratch import Snapshot
from .sinks import code, commands, files, loaders, servers, sqlite
from .sources import Scope
from .startup import Start
from .trial import fix_randomness, in_fork

_DEEPEST = 3
_MOST_ENTRIES = 12


def _processes() -> set[int]:
    return {int(name) for name in os.listdir("/proc") if name.isdecimal()}


def _end(processes: set[int]) -> None:
    for process in processes:
        with contextlib.suppress(OSError):
            os.kill(process, signal.SIGKILL)


def _scope_named(path: str, name: str) -> Scope:
    try:
        return next(scope for scope in sources.scopes(path) if scope.name == name)
    except (SyntaxError, ValueError) as error:
        raise Obstacle("syntax_error", recorder.describe_error(error)) from None
    except (StopIteration, FileNotFoundError):
        raise Obstacle("line_not_reached", f"{name or path} is gone") from None


def _serve(channel: socket.socket) -> NoReturn:
    """In the started application: forks for each entry, and puts the files back after it."""
    try:
        snapshot = Snapshot()
        plan.send(channel.fileno(), {})
        while order := plan.receive(channel.fileno()):
            plan.take(order["finding"])
            recorder.neighbours = {line: range(*lines) for line, lines in order["statements"]}
            recorder.flagged_lines = recorder.neighbours.get(plan.LINE, range(0))

            def work(answer: int, order: dict[str, Any] = order) -> None:
                fix_randomness()
                recorder.notes += order["notes"]
                try:
                    plan.send(
                        answer, {"settled": entries.explore(_scope_named(*order["scope"]), order["replay"])}
                    )
                except Obstacle as obstacle:
                    plan.send(answer, {"reason": obstacle.reason, "detail": str(obstacle)})
                except Exception as error:
                    plan.send(
                        answer,
                        {"reason": "crash", "detail": "in the harness: " + recorder.describe_error(error)},
                    )

            messages, in_time = in_fork(work, plan.DEADLINE + plan.TRIAL_SECONDS)
            snapshot.restore()
            failure = {"reason": "crash" if in_time else "timeout", "detail": "on import"}
            plan.send(channel.fileno(), messages[0] if messages else failure)
    finally:
        os._exit(0)


class _Application:
    """A process that has run one start-up. Only one lives at a time, since the start-up may write files."""

    def __init__(self) -> None:
        self._untouched, self._others = Snapshot(), _processes()
        self._start: Start | None = None
        self._process = 0
        self._channel = socket.socket(socket.AF_UNIX)
        self._failures: dict[Start, str] = {}

    def sweep(self) -> None:
        """Ends whatever a finding left running."""
        _end(_processes() - self._others - {self._process})

    def _stop(self) -> None:
        process, self._process, self._start = self._process, 0, None
        if process:
            self.sweep()
            os.waitpid(process, 0)
            self._channel.close()
            self._untouched.restore()

    def _begin(self, start: Start) -> None:
        self._stop()
        self._channel, theirs = socket.socketpair()
        gc.freeze()
        self._process = os.fork()
        if self._process == 0:
            try:
                fix_randomness()
                startup.start(start, lambda: _serve(theirs))
            except BaseException as error:
                plan.send(theirs.fileno(), {"detail": recorder.describe_error(error)})
            finally:
                os._exit(0)
        theirs.close()
        # Half of what is left, so that another way to start can still be tried.
        patience = (
            (plan.DEADLINE - time.monotonic()) / 2
            if start.kind == "main"
            else plan.DEADLINE - time.monotonic()
        )
        answer = plan.receive(self._channel.fileno(), None if start.kind == "plain" else patience)
        if answer == {}:
            self._start = start
        else:
            self._failures[start] = answer["detail"] if answer else "it hung or crashed"

    def explore(self, scope: Scope, replay: list[dict[str, Any]] | None = None) -> dict[str, Any]:
        """The reason why there is no control, or else whether the scope's callers can add nothing."""
        notes = []
        for start in startup.starts(scope):
            if start != self._start and start not in self._failures:
                self._begin(start)
            if start == self._start:
                break
            if start.kind == "import":
                notes.append(f"the application in {start.path} didn't start: {self._failures[start]}")
        statements = [[line, [lines.start, lines.stop]] for line, lines in recorder.neighbours.items()]
        order = {"finding": plan.finding, "statements": statements, "scope": [scope.path, scope.name]}
        plan.send(self._channel.fileno(), {**order, "replay": replay, "notes": notes})
        answer = plan.receive(
            self._channel.fileno(), plan.DEADLINE + plan.TRIAL_SECONDS + 1 - time.monotonic()
        )
        if answer is None:
            self._stop()
            raise Obstacle("crash", "the process that had started the application ended or hung")
        if "reason" in answer:
            plan.emit("wall", **answer)
        return dict(answer)


def _flagged_scope() -> Scope:
    try:
        tree = sources.scopes(plan.PATH)[0].node
    except (SyntaxError, ValueError) as error:
        raise Obstacle("syntax_error", recorder.describe_error(error)) from None
    except FileNotFoundError:
        raise Obstacle(
            "missing_file", "it is in a folder that isn't copied, such as a virtual environment"
        ) from None
    if not (statement := sources.flagged_statement(tree, plan.LINE, plan.LAST_LINE)):
        if sources.statement_at(tree, plan.LINE) or sources.statement_at(tree, plan.LAST_LINE):
            raise Obstacle("no_call", "the statement calls nothing and builds no text")
        raise Obstacle("stale_line", "no statement is on that line")
    others = {line: sources.flagged_statement(tree, line, line) for line in plan.finding["neighbours"]}
    recorder.neighbours = {
        line: sources.own_lines(at) for line, at in {**others, plan.LINE: statement}.items() if at
    }
    plan.emit("statement", lines=[line for line, other in others.items() if other is statement])
    return sources.scope_at(plan.PATH, statement.lineno)


def _search_outwards(flagged: Scope, application: _Application) -> None:
    waiting, met = deque([(flagged, 0)]), {flagged}
    answers: dict[Scope, dict[str, Any]] = {}
    while (
        waiting
        and len(answers) < _MOST_ENTRIES
        and time.monotonic() < plan.DEADLINE
        and not plan.is_answered()
    ):
        scope, depth = waiting.popleft()
        answers[scope] = application.explore(scope)
        if not answers[scope].get("settled") and depth < _DEEPEST:
            callers = [caller for caller in sources.callers(scope) if caller not in met]
            met.update(callers)
            waiting.extend((caller, depth + 1) for caller in callers)
    # One caller can confirm a function that couldn't be called alone, but it takes all of them to clear it.
    for caller in sources.callers(flagged) if "reason" in answers.get(flagged, ()) else ():
        if caller != flagged and "settled" not in answers.get(caller, ()):
            detail = f"the call ran, but not by way of its caller {caller.name or caller.path}"
            plan.emit("gap", reason="line_not_reached", detail=detail)


def _replay(controls: list[dict[str, Any]], application: _Application) -> None:
    for path, name in dict.fromkeys((control["path"], control["name"]) for control in controls):
        own = [control for control in controls if (control["path"], control["name"]) == (path, name)]
        application.explore(_scope_named(path, name), own)


def _apply_patch() -> None:
    for path, replacement in plan.PATCHED.items():
        if replacement:
            os.makedirs(os.path.dirname(os.path.join(plan.REPO, path)), exist_ok=True)
            os.replace(replacement, os.path.join(plan.REPO, path))
        else:
            os.remove(os.path.join(plan.REPO, path))


def main() -> None:
    gc.disable()  # Importing makes little garbage, and a trial turns it on again.
    _apply_patch()
    sinks = (sqlite, servers, commands, files, code, loaders)
    for part in (importing, startup, *sinks, flask_app, aiohttp_app, connexion_app, forms, scripts, values):
        part.install()
    application = _Application()
    for _ in plan.findings():
        try:
            if plan.REPLAY:
                _replay(plan.REPLAY, application)
            else:
                _search_outwards(_flagged_scope(), application)
        except Obstacle as obstacle:
            plan.emit("wall", reason=obstacle.reason, detail=str(obstacle))
        except Exception as error:
            plan.emit("wall", reason="crash", detail="in the harness: " + recorder.describe_error(error))
        application.sweep()
        plan.emit("done")
    os._exit(0)
