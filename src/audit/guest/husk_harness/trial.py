"""Runs an entry once, in a process of its own, and gathers what it did."""

from __future__ import annotations

import contextlib
import gc
import hashlib
import json
import os
import random
import re
import select
import signal
import sys
import tempfile
import time
import traceback
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from . import inputs, plan, recorder, warmth
from .inputs import Choice
from .scratch import Snapshot

_loads = json.loads


@dataclass
class Run:
    calls: list[dict[str, Any]] = field(default_factory=list)
    reached: bool = False
    dropped: bool = False
    effects: list[str] = field(default_factory=list)
    #: "returned", "raised", "timeout" or "crash".
    end: str = "crash"
    result: str = ""
    printed: str = ""
    raised_at: str = ""
    loaded: list[list[str]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    asked: dict[str, Choice] = field(default_factory=dict)
    covered: frozenset[str] = frozenset()
    questions: frozenset[str] = frozenset()
    turns: list[tuple[str, Choice]] = field(default_factory=list)
    remedies: list[tuple[str, Choice]] = field(default_factory=list)

    @property
    def flagged(self) -> list[dict[str, Any]]:
        return [call for call in self.calls if call["flagged"]]

    @property
    def carried(self) -> list[str]:
        """The slots whose value is in the flagged call's text."""
        texts = " ".join(call["text"] for call in (self.calls if plan.REPLAY else self.flagged))
        words = {slot: re.findall("husk[a-z]{2}", choice.text) for slot, choice in self.asked.items()}
        found = [slot for slot, own in words.items() if any(word in texts.lower() for word in own)]
        return [*found, *(slot for slot in inputs.slots_in(texts, self.asked) if slot not in found)]

    @property
    def went_well(self) -> bool:
        return self.end == "returned" and bool(self.flagged) and "failed" not in self.flagged[-1]

    def for_host(self) -> dict[str, object]:
        hints = [f"{slot}={choice.text}" for slot, choice in self.turns if choice.shape in inputs.TAINTABLE]
        own = {
            name: getattr(self, name) for name in ("calls", "effects", "dropped", "end", "result", "printed")
        }
        return {**own, "hints": hints}

    def take(self, message: dict[str, Any]) -> None:
        if "call" in message:
            self.calls.append(message["call"])
        elif "failed" in message:
            self.calls[-1]["failed"] = message["failed"]
        elif "effect" in message:
            self.effects = sorted({*self.effects, message["effect"]})
        elif "asked" in message:
            self.asked = {slot: Choice(*choice) for slot, choice in message["asked"].items()}
            self.turns = [(slot, Choice(*choice)) for slot, choice in message["turns"]]
            self.remedies = [(slot, Choice(*choice)) for slot, choice in message["remedies"]]
            self.covered, self.notes = frozenset(message["covered"]), message["notes"]
            self.questions = frozenset(message["questions"])
        else:
            vars(self).update(message)


def digest(text: str) -> str:
    """Short, and equal only for equal texts."""
    text = recorder.steady(text)
    if len(text) <= 200:
        return text
    return f"{text[:160]}... (SHA-256 {hashlib.sha256(text.encode(errors='replace')).hexdigest()[:16]})"


def fix_randomness() -> None:
    """So that the same code gives the same tokens and names in every run."""
    random.seed(0)
    vars(os)["urandom"] = vars(random)["_urandom"] = random.Random(0).randbytes


def _on_alarm(*_: object) -> None:
    recorder.tell_progress()
    recorder.tell(end="timeout")
    os.killpg(0, signal.SIGKILL)


def _in_child(drive: Callable[[], str], channel: int, seconds: float, traced: bool) -> None:
    fix_randomness()
    gc.enable()
    modules = set(sys.modules)
    signal.signal(signal.SIGALRM, _on_alarm)
    signal.setitimer(signal.ITIMER_REAL, seconds)
    recorder.start(channel, traced)
    try:
        ending = {"end": "returned", "result": digest(drive())}
    except BaseException as error:
        places = [
            at for at in traceback.walk_tb(error.__traceback__) if plan.in_repo(at[0].f_code.co_filename)
        ]
        where = "".join(f"{plan.relative(frame.f_code.co_filename)}:{line}" for frame, line in places[-1:])
        ending = {"end": "raised", "result": recorder.describe_error(error), "raised_at": where}
    sys.settrace(None)
    recorder.tell_progress()
    recorder.tell(**ending, loaded=warmth.loaded_since(modules))


def in_fork(work: Callable[[int], None], deadline: float) -> tuple[list[dict[str, Any]], bool]:
    """The messages that the work sent on its descriptor, and whether it ended in time."""
    ours, theirs = os.pipe()
    gc.freeze()  # A collection in the child would copy every page.
    child = os.fork()
    if child == 0:
        try:
            os.setpgid(0, 0)
            work(theirs)
            plan.send(theirs, {})
        finally:
            os._exit(0)
    os.close(theirs)
    received, in_time = bytearray(), True
    # What the work started may hold the pipe open, so an empty message marks the end.
    while not received.endswith(b"\n{}\n"):
        in_time = bool(select.select([ours], [], [], max(deadline - time.monotonic(), 0))[0])
        if not in_time or not (piece := os.read(ours, 1 << 16)):
            break
        received += piece
    os.close(ours)
    for kill in (os.killpg, os.kill):
        with contextlib.suppress(OSError):
            kill(child, signal.SIGKILL)
    with contextlib.suppress(ChildProcessError):
        os.waitpid(child, 0)
    messages = []
    for line in filter(None, received.split(b"\n")):
        with contextlib.suppress(ValueError):
            messages.append(_loads(line))
    return messages, in_time


class Trials:
    """Runs `drive`, which returns a description of the entry's result."""

    def __init__(self, drive: Callable[[], str]) -> None:
        self._drive = drive
        self._output = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
        self._snapshot = Snapshot()

    def run(
        self,
        chosen: dict[str, Choice],
        probe: tuple[str, str] | None = None,
        seconds: float = plan.TRIAL_SECONDS,
        traced: bool = False,
    ) -> Run:
        """Tracing is slow, so a probe's run has its lines only if it is `traced`."""

        def work(channel: int) -> None:
            inputs.chosen, inputs.probe = chosen, probe
            os.dup2(self._output.fileno(), 1)
            _in_child(self._drive, channel, seconds, traced or not probe)

        messages, in_time = in_fork(work, time.monotonic() + seconds + 0.5)
        run = Run(end="crash" if in_time else "timeout")
        for message in messages:
            run.take(message)
        self._output.seek(0)
        run.printed = digest(self._output.read(1 << 16).decode(errors="replace"))
        self._output.seek(0)
        self._output.truncate()
        self._snapshot.restore()
        # Loading opens files, so runs can be compared only if they all start warm.
        if not probe and warmth.load([(kind, name) for kind, name in run.loaded]):
            return self.run(chosen, probe, seconds)
        return run
