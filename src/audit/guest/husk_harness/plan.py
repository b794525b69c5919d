"""What the host asks for, on stdin, and the channel for the answer."""

from __future__ import annotations

import json
import os
import sys
import time
from typing import Any

_plan = json.load(sys.stdin)

REPO: str = os.path.abspath(_plan["repo"])
PATH: str = _plan["path"]
LINE: int = _plan["line"]
LAST_LINE: int = _plan["last_line"]
CLASS: str = _plan["class"]
#: A number that is in every probe, and nowhere else.
CANARY: str = _plan["canary"]
#: "{}" stands for the control's value, and "{folder}" for the name of its path's folder.
PROBES: list[str] = _plan["probes"]
SETUP: str | None = _plan["setup"] and os.path.abspath(_plan["setup"])
#: Files of the repo, each with the file that replaces it, or None to remove it.
PATCHED: dict[str, str | None] = _plan["patched"]
#: Controls of an earlier run, to be repeated in place of a search.
REPLAY: list[dict[str, Any]] | None = _plan["replay"]
DEADLINE: float = time.monotonic() + _plan["seconds"]
TRIAL_SECONDS: float = _plan["seconds"] / 8

# The trace takes over stdout, so that nothing which the repo prints is mistaken for it.
_trace = os.dup(1)
os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
os.dup2(1, 2)
_dumps = json.dumps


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
