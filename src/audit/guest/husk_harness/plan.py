"""What the host asks for, on stdin, and the channel for the answer."""

from __future__ import annotations

import json
import os
import select
import time
from collections.abc import Iterator
from typing import Any

# The host's two streams are moved, so that nothing which the repo reads or prints is mistaken for them.
_requests, _trace = os.dup(0), os.dup(1)
for _stream in range(3):
    os.dup2(os.open(os.devnull, os.O_RDWR), _stream)
_dumps, _loads = json.dumps, json.loads
_unread: dict[int, bytes] = {}


def receive(descriptor: int, seconds: float | None = None) -> Any:
    """The next line that isn't empty, or None if the stream or the time ends first."""
    while b"\n" not in (held := _unread.get(descriptor, b"").lstrip()):
        is_ready = select.select([descriptor], [], [], seconds and max(seconds, 0))[0]
        if not is_ready or not (piece := os.read(descriptor, 1 << 20)):
            _unread.pop(descriptor, None)
            return None
        _unread[descriptor] = held + piece
    line, _, _unread[descriptor] = held.partition(b"\n")
    return _loads(line)


_plan = receive(_requests)

REPO: str = os.path.abspath(_plan["repo"])
#: By path, the first and last line of every finding that may be asked about.
FLAGGED: dict[str, list[list[int]]] = _plan["flagged"]
SETUP: str | None = _plan["setup"] and os.path.abspath(_plan["setup"])
#: Files of the repo, each with the file that replaces it, or None to remove it.
PATCHED: dict[str, str | None] = _plan["patched"]
#: Controls of an earlier run, to be repeated in place of a search.
REPLAY: list[dict[str, Any]] | None = _plan["replay"]
#: Whether a patch will be compared with the controls.
FIXING: bool = _plan["fixing"]
TRIAL_SECONDS: float = _plan["seconds"] / 8

# The finding under way, as take() sets it.
finding: dict[str, Any] = {}
PATH = CLASS = ""
LINE = LAST_LINE = 0
#: A number that is in every probe, and nowhere else.
CANARY = ""
#: "{}" stands for the control's value, and "{folder}" for the name of its path's folder.
PROBES: list[str] = []
#: Pieces of syntax, each after where it goes: "start", "inside" or "end".
MARKS: list[list[str]] = []
DEADLINE = 0.0


def take(request: dict[str, Any]) -> None:
    names = ("path", "class", "line", "last_line", "canary", "probes", "marks", "deadline")
    globals().update({name.upper(): request[name] for name in names}, finding=request)


def findings() -> Iterator[None]:
    while request := receive(_requests):
        take({**request, "deadline": time.monotonic() + _plan["seconds"]})
        yield


def is_answered() -> bool:
    """During a finding, the host sends nothing but the word that it needs no more."""
    return bool(select.select([_requests], [], [], 0)[0])


def send(descriptor: int, message: dict[str, Any]) -> None:
    # The first newline ends whatever a killed process left unfinished.
    text = "\n" + _dumps(message, ensure_ascii=False, default=str) + "\n"
    data = memoryview(text.encode(errors="replace"))
    while data:
        data = data[os.write(descriptor, data) :]


def emit(event: str, **facts: object) -> None:
    send(_trace, {"event": event, **facts})


def in_repo(filename: str) -> bool:
    return filename.startswith(REPO + "/")


def relative(filename: str) -> str:
    return filename[len(REPO) + 1 :]


class Obstacle(Exception):
    """The flagged code can't be run. The reason is one that the host knows."""

    def __init__(self, reason: str, detail: str) -> None:
        super().__init__(detail)
        self.reason = reason
