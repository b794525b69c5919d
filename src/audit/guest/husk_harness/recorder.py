"""What one trial does: the lines that run and the calls that reach a sink. Each is sent as it happens."""

from __future__ import annotations

import contextlib
import os
import re
import sys
import threading
from collections.abc import Iterator
from types import FrameType
from typing import Any

from . import inputs, plan

_MOST_CALLS = 300
_LONGEST_TEXT = 1 << 16
_HARNESS = os.path.dirname(os.path.abspath(__file__))
_CHANGING = re.compile(r"\d\d:\d\d:\d\d(\.\d+)?|\b1\d{9}(\.\d+)?\b|(?<= at )0x[0-9a-f]+")
_PLACEHOLDER = re.compile(r"%s|%\(\w+\)s|(?<!\w):\w+")

#: The flagged statement's lines.
flagged_lines = range(0)
#: What the harness did to get this far, for the evidence.
notes: list[str] = []
covered: set[str] = set()

_channel: int | None = None
_made: list[list[str]] = []
_counts = {True: 0, False: 0}
_paused = threading.local()


def note(text: str) -> None:
    if text not in notes:
        notes.append(text)


def effect(deed: str) -> None:
    """Something that lasts, and that neither the calls nor the result show. A patch has to keep it."""
    if is_on():
        tell(effect=deed)


def steady(text: str) -> str:
    """Without clock times and addresses, which differ between runs of the same code."""
    return _CHANGING.sub("0", text)


def tell(**message: object) -> None:
    if _channel is not None:
        plan.send(_channel, message)


def _on_line(frame: FrameType, event: str, _: object) -> Any:
    if event in ("line", "exception"):
        path = plan.relative(frame.f_code.co_filename)
        # Getting further within a line is progress too.
        place = f"{path}:{frame.f_lineno}" + (f"!{frame.f_lasti}" if event == "exception" else "")
        if place not in covered:
            covered.add(place)
            if path == plan.PATH and frame.f_lineno in flagged_lines:
                tell(reached=True)
    return _on_line


def _on_call(frame: FrameType, *_: object) -> Any:
    return _on_line if plan.in_repo(frame.f_code.co_filename) else None


def tell_progress() -> None:
    tell(asked=inputs.asked, turns=inputs.turns, remedies=inputs.remedies, covered=list(covered), notes=notes)


def start(channel: int) -> None:
    global _channel
    _channel = channel
    # Only the search needs the lines, and tracing is slow.
    if not inputs.probe:
        threading.settrace(_on_call)
        sys.settrace(_on_call)


def has_reached() -> bool:
    return any(f"{plan.PATH}:{line}" in covered for line in flagged_lines)


def is_on() -> bool:
    return _channel is not None and not getattr(_paused, "on", False)


@contextlib.contextmanager
def paused() -> Iterator[None]:
    """For the harness's own use of a sink."""
    before = getattr(_paused, "on", False)
    _paused.on = True
    try:
        yield
    finally:
        _paused.on = before


def frames() -> Iterator[FrameType]:
    """Those that aren't the harness's, innermost first."""
    frame: FrameType | None = sys._getframe(1)
    while frame:
        if not frame.f_code.co_filename.startswith(_HARNESS):
            yield frame
        frame = frame.f_back


def asked_by_repo() -> bool:
    return any(plan.in_repo(frame.f_code.co_filename) for frame, _ in zip(frames(), range(1)))


def _words(text: str) -> list[str]:
    return re.findall(r"\w+", _PLACEHOLDER.sub(" ", text))


def made(value: object) -> None:
    """The flagged statement built this, and a sink may get it later: a lazy query, or text in a variable."""
    if not is_on() or len(_made) > _MOST_CALLS:
        return
    if type(value) in (list, tuple, dict):
        assert isinstance(value, (list, tuple, dict))
        for item in value.values() if isinstance(value, dict) else value:
            if isinstance(item, str):
                made(item)
    elif isinstance(value, (str, os.PathLike)) and (words := _words(str(value))):
        _made.append(words)


def _was_made(text: str) -> bool:
    words = _words(text)
    given = [_words(value) for value in [*inputs.texts(), *(inputs.probe or ())]]
    for piece in _made:
        rest = iter(words)
        # A bare input is in many calls that have nothing to do with the flagged one.
        if piece == words or (piece not in given and len(piece) > 1 and all(word in rest for word in piece)):
            return True
    return False


@contextlib.contextmanager
def call(kind: str, api: str, text: str, **facts: object) -> Iterator[None]:
    """Records a call of a sink, and whether the block that carries it out fails."""
    if kind != plan.CLASS or not is_on():
        yield
        return
    stack = [
        {"path": plan.relative(code.co_filename), "line": frame.f_lineno or 0, "function": code.co_name}
        for frame in frames()
        if plan.in_repo((code := frame.f_code).co_filename)
    ][:30][::-1]
    on_line = [place["path"] == plan.PATH and place["line"] in flagged_lines for place in stack]
    direct, given = any(on_line[-1:]), f"{text} {facts.get('bound', '')}"
    # A function that the statement calls may have calls of its own, as one that opens the database does.
    handed_on = any(on_line) and any(
        word in given for word in [plan.CANARY, *inputs.texts()] if len(word) > 3
    )
    flagged = direct or handed_on or _was_made(text)
    wanted = flagged or plan.CANARY in text
    _counts[wanted] += 1
    if _counts[wanted] > _MOST_CALLS or len(text) > _LONGEST_TEXT:
        if wanted:
            tell(dropped=True)
        yield
        return
    if flagged and _counts[True] == 1:
        tell_progress()  # In case the trial never ends.
    tell(
        call={"api": api, "text": steady(text), "stack": stack, "direct": direct, "flagged": flagged, **facts}
    )
    try:
        yield
    except Exception as error:
        tell(failed=describe_error(error))
        raise


def describe_error(error: BaseException) -> str:
    return steady(f"{type(error).__name__}: {error}")[:500]
