"""What one trial does: the lines that run and the calls that reach a sink. Each is sent as it happens."""

from __future__ import annotations

import contextlib
import os
import re
import socket
import sys
import threading
import traceback
from collections.abc import Iterator
from types import FrameType
from typing import Any, NamedTuple, TypeVar

from . import inputs, plan

T = TypeVar("T")

_MOST_CALLS = 300
_LONGEST_TEXT = 1 << 16
_HARNESS = os.path.dirname(os.path.abspath(__file__))
_CHANGING = re.compile(r"\d\d:\d\d:\d\d(\.\d+)?|\b1\d{9}(\.\d+)?\b|(?<= at )0x[0-9a-f]+")
_REQUEST_CODE = re.compile(
    r"/(werkzeug/((sansio|wrappers)/request|utils|local|_internal)|django/(http/request|utils/functional)|rest_framework/request)\.py"
)
_PLACEHOLDER = re.compile(r"%s|%\(\w+\)s|(?<!\w):\w+")

#: The flagged statement's lines.
flagged_lines = range(0)
#: By a finding's line, its statement's lines: this finding's, and those of the others in its function.
neighbours: dict[int, range] = {}
#: What the harness did to get this far, for the evidence.
notes: list[str] = []
covered: set[str] = set()

_channel: int | None = None


class _Piece(NamedTuple):
    statement: int
    site: tuple[int, ...]
    words: list[str]


_made: list[_Piece] = []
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
    tell(
        asked=inputs.asked,
        turns=inputs.turns,
        remedies=inputs.remedies,
        covered=list(covered),
        notes=notes,
        questions=list(inputs.questions),
    )


def start(channel: int, traced: bool) -> None:
    global _channel
    _channel = channel
    if traced:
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
    """Itself, or through a property of a request."""
    for frame in frames():
        if plan.in_repo(name := frame.f_code.co_filename) or not _REQUEST_CODE.search(name):
            return plan.in_repo(name)
    return False


def _words(text: str) -> list[str]:
    return re.findall(r"\w+", _PLACEHOLDER.sub(" ", text))


def made(value: T, statement: tuple[str, int], site: tuple[int, ...]) -> T:
    """A flagged statement built this, and a sink may get it later: a lazy query, or text in a variable."""
    path, line = statement
    if not is_on() or path != plan.PATH or all(lines.start != line for lines in neighbours.values()):
        return value
    held: Any = value
    for item in held.values() if type(held) is dict else held if type(held) in (list, tuple) else [held]:
        text = item.decode("latin-1") if type(item) is bytes else item
        piece = _Piece(line, site, _words(str(text)) if isinstance(text, (str, os.PathLike)) else [])
        if piece.words and piece not in _made:
            # The latest are kept, since a call comes soon after its text is made.
            _made[:] = [*_made[-_MOST_CALLS:], piece]
    return value


def _is_within(piece: _Piece, words: list[str]) -> bool:
    rest = iter(words)
    return all(word in rest for word in piece.words)


def _makers_of(words: list[str]) -> set[int]:
    """The first lines of the statements that built the text."""
    given = [_words(value) for value in [*inputs.texts(), *(inputs.probe or ())]]
    # A bare input is in many calls that have nothing to do with the flagged one.
    telling = (
        piece
        for piece in _made
        if piece.words == words or (piece.words not in given and len(piece.words) > 1)
    )
    return {piece.statement for piece in telling if _is_within(piece, words)}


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
    words = _words(text)
    makers = _makers_of(words)
    flagged = direct or handed_on or flagged_lines.start in makers
    wanted = flagged or plan.CANARY in text
    _counts[wanted] += 1
    if _counts[wanted] > _MOST_CALLS or len(text) > _LONGEST_TEXT:
        if wanted:
            tell(dropped=True)
        yield
        return
    if flagged and _counts[True] == 1:
        tell_progress()  # In case the trial never ends.
    line = next((place["line"] for place in stack[-1:] if place["path"] == plan.PATH), 0)
    facts["lines"] = [at for at, lines in neighbours.items() if line in lines or lines.start in makers]
    facts["sites"] = list(
        {piece.site for piece in _made if piece.statement == flagged_lines.start and _is_within(piece, words)}
    )
    tell(
        call={"api": api, "text": steady(text), "stack": stack, "direct": direct, "flagged": flagged, **facts}
    )
    try:
        yield
    except Exception as error:
        tell(failed=describe_error(error))
        raise


def describe_error(error: BaseException) -> str:
    """With the cause in fixed words, where the host has a next step for it."""
    files = [frame.f_code.co_filename for frame, _ in traceback.walk_tb(error.__traceback__)]
    cause = ""
    if isinstance(error, KeyError) and files[-1:] == [os.getenv.__code__.co_filename]:
        cause = " (the environment has no such variable)"
    elif any(
        isinstance(one, (ConnectionError, socket.gaierror)) or "Network is unreachable" in str(one)
        for one in (error, error.__cause__, error.__context__)
    ):
        cause = " (a connection failed)"
    return steady(f"{type(error).__name__}: {error}")[:500] + cause
