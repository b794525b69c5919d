"""Waits for the library on a descriptor, so that the GIL is free, and Ctrl-C and cancelling get through."""

from __future__ import annotations

import asyncio
import codecs
import os
import select
import threading
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from . import _native
from .errors import CleanupFailedError

Value = TypeVar("Value")
if TYPE_CHECKING:
    Start = Callable[[_native.Call[Value]], None]

# A signal that another thread took, and _thread.interrupt_main(), wake no poll().
SIGNAL_CHECK_MS = 100

exiting = threading.Event()
_watched: set[_native.Call[Any]] = set()
_abandoned: set[_native.Call[Any]] = set()
_streaming: dict[Waiter[Any], int] = {}
"""Those with a callback for output, and the thread of each."""


class Waiter(Generic[Value]):
    """One call with its callbacks. Whatever ends the wait early ends the call too."""

    def __init__(
        self, mailbox: _native.Mailbox, callbacks: Mapping[str, Any], stop: type[BaseException]
    ) -> None:
        """`stop` ends the caller quietly."""
        self._stop = stop
        self.call: _native.Call[Value] = _native.Call(mailbox)
        self._callbacks = callbacks
        self._decoders: dict[str, codecs.IncrementalDecoder] = {}
        self._told: deque[tuple[str, Any]] = deque()

    def __enter__(self) -> Waiter[Value]:
        self._stop_daemon_at_exit()
        _watched.add(self.call)
        if self._callbacks.get("on_stdout") or self._callbacks.get("on_stderr"):
            _streaming[self] = threading.get_ident()
        return self

    def __exit__(self, *_: object) -> None:
        if self.call.busy:
            self.call.cancel()
            abandon(self.call)
        _watched.discard(self.call)
        _streaming.pop(self, None)

    def collect(self) -> None:
        """Keeps what has come for the callbacks, so that the call can go on."""
        self._told.extend(self.call.poll())

    def goes_on(self) -> bool:
        """Runs the callbacks on what has come."""
        self.collect()
        while self._told:
            name, argument = self._told.popleft()
            if isinstance(argument, bytes):
                self._write(name, argument)
            else:
                self._callbacks[name](argument)
        return self.call.busy

    def winds_down(self) -> bool:
        """Whether a call that was cancelled has yet to end. A container that stays matters more than why."""
        if not self.call.busy:
            return False
        self.call.poll()
        if self.call.busy:
            return True
        try:
            self.call.result()
        except CleanupFailedError:
            raise
        except Exception:
            pass
        return False

    def result(self) -> Value:
        self._stop_daemon_at_exit()
        for name in self._decoders:
            self._write(name, b"", final=True)
        return self.call.result()

    def _stop_daemon_at_exit(self) -> None:
        """It would start containers that nobody removes."""
        if exiting.is_set() and threading.current_thread().daemon:
            raise self._stop

    def _write(self, name: str, piece: bytes, final: bool = False) -> None:
        if name not in self._decoders:
            self._decoders[name] = codecs.getincrementaldecoder("utf-8")("replace")
        if text := self._decoders[name].decode(piece, final):
            self._callbacks[name](text)


def wait(start: Start[Value], callbacks: Mapping[str, Any] = {}, *, cancellable: bool = True) -> Value:
    """After an exception, waits until a `cancellable` call has wound down, or until a second exception."""
    mailbox = _native.Mailbox()
    bell = select.poll()
    bell.register(mailbox, select.POLLIN)

    def wait_while(condition: Callable[[], bool]) -> None:
        while condition():
            if not bell.poll(SIGNAL_CHECK_MS):
                _release_held_up_calls()
            mailbox.take()

    with Waiter[Value](mailbox, callbacks, SystemExit) as waiter:
        try:
            start(waiter.call)
            wait_while(waiter.goes_on)
        except BaseException:
            waiter.call.cancel()
            if cancellable:
                wait_while(waiter.winds_down)
            raise
        return waiter.result()


def _release_held_up_calls() -> None:
    """A blocking call in a callback, or on an event loop, can be waiting behind one whose output only this
    thread takes. `max_output` bounds what piles up."""
    for waiter, thread in _streaming.copy().items():
        if thread == threading.get_ident():
            waiter.collect()


class Switchboard:
    """One descriptor for all the calls that an event loop waits for."""

    def __init__(self) -> None:
        self.mailbox = _native.Mailbox()
        self.bells: dict[int, asyncio.Event] = {}

    def ring(self) -> None:
        for key in self.mailbox.take():
            if key in self.bells:
                self.bells[key].set()


_switchboards: dict[asyncio.AbstractEventLoop, Switchboard] = {}


@contextmanager
def _switchboard() -> Iterator[Switchboard]:
    loop = asyncio.get_running_loop()
    if loop not in _switchboards:
        board = Switchboard()
        loop.add_reader(board.mailbox.fileno(), board.ring)
        _switchboards[loop] = board
    board = _switchboards[loop]
    try:
        yield board
    finally:
        if not board.bells and _switchboards.get(loop) is board:
            del _switchboards[loop]
            loop.remove_reader(board.mailbox.fileno())


async def wait_async(
    start: Start[Value], callbacks: Mapping[str, Any] = {}, *, cancellable: bool = True
) -> Value:
    """As wait()."""
    bell = asyncio.Event()

    async def wait_while(condition: Callable[[], bool]) -> None:
        while condition():
            await bell.wait()
            bell.clear()

    with _switchboard() as board, Waiter[Value](board.mailbox, callbacks, asyncio.CancelledError) as waiter:
        board.bells[waiter.call.key] = bell
        try:
            start(waiter.call)
            await wait_while(waiter.goes_on)
        except (Exception, asyncio.CancelledError):
            waiter.call.cancel()
            if cancellable:
                await wait_while(waiter.winds_down)
            raise
        finally:
            del board.bells[waiter.call.key]
        return waiter.result()


def abandon(call: _native.Call[Any]) -> None:
    """Leaves a call to end by itself. The interpreter's exit still waits for it."""
    _abandoned.add(call)
    # At each power of two, so that cancelling many stays linear.
    if len(_abandoned) & (len(_abandoned) - 1) == 0:
        _drop_ended(_abandoned)


def cancel_all() -> bool:
    """Whether any call has yet to end."""
    for calls in (_watched, _abandoned):
        for call in list(calls):
            call.cancel()
        _drop_ended(calls)
    return bool(_watched or _abandoned)


def _drop_ended(calls: set[_native.Call[Any]]) -> None:
    for call in list(calls):
        call.poll()
        if not call.busy:
            calls.discard(call)


def _forget_parents_calls() -> None:
    _watched.clear()
    _streaming.clear()
    _abandoned.clear()
    _switchboards.clear()


os.register_at_fork(after_in_child=_forget_parents_calls)
