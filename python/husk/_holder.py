"""What holds containers is closed at the end of `with`, when it is dropped, and at the interpreter's exit."""

from __future__ import annotations

import atexit
import os
import time
from typing import TYPE_CHECKING, Any, Generic, NoReturn, Protocol, TypeVar
from weakref import WeakSet

from . import _calls, _native
from .errors import InvalidInputError

if TYPE_CHECKING:
    from typing_extensions import Self


class Closable(Protocol):
    def close(self, call: _native.Call[None], /) -> None: ...


Handle = TypeVar("Handle", bound=Closable)


class Holder(Generic[Handle]):
    _owner: int | None = None
    _closed = False

    def __init__(self, handle: Handle) -> None:
        self._unchecked = handle
        self._owner = os.getpid()
        _open.add(self)

    @property
    def _handle(self) -> Handle:
        if self._owner != os.getpid():
            self.__reduce__()
        return self._unchecked

    def __reduce__(self) -> NoReturn:
        name = type(self).__name__
        raise InvalidInputError(f"a {name} belongs to the process that made it: make one in each process")

    def _start_closing(self, call: _native.Call[None]) -> None:
        self._handle.close(call)
        self._closed = True

    def close(self) -> None:
        """Ends what is under way as "cancelled", and removes the containers. A fork's child leaves them."""
        if self._owner == os.getpid():
            _calls.wait(self._start_closing)

    async def close_async(self) -> None:
        """As close()."""
        if self._owner == os.getpid():
            await _calls.wait_async(self._start_closing)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close_async()

    def _close_in_background(self) -> None:
        if not self._closed and self._owner == os.getpid():
            call: _native.Call[None] = _native.Call(_native.Mailbox())
            self._start_closing(call)
            _calls.abandon(call)

    def __del__(self) -> None:
        # Once nothing is left to wait for the background, the handle's own destructor closes it.
        if not self._closed and not _calls.exiting.is_set():
            self._close_in_background()


_open: WeakSet[Holder[Any]] = WeakSet()


@atexit.register
def _close_all() -> None:
    _calls.exiting.set()
    for holder in list(_open):
        holder._close_in_background()
    while _calls.cancel_all():
        time.sleep(0.005)
