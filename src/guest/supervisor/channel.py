"""Frames to and from the host, over stdin and stdout. src/wire/frame.hpp describes them."""

from __future__ import annotations

import os
import select
import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

CHUNK = 1 << 16  # Each larger read would cost a memory mapping.
_BACKLOG = 4 * CHUNK
_HEADER = 5


class Failure(Exception):
    """The job can't be run. The arguments are a stage that the host knows, and details."""


class Fields:
    """A payload of `key=value` entries. A key may repeat."""

    def __init__(self, payload: bytes) -> None:
        self._values: dict[bytes, list[bytes]] = {}
        for entry in payload.split(b"\0")[:-1]:
            key, _, value = entry.partition(b"=")
            self._values.setdefault(key, []).append(value)

    def all(self, key: str) -> list[bytes]:
        return self._values.get(key.encode(), [])

    def __getitem__(self, key: str) -> bytes:
        return self.all(key)[0]


def encode(fields: dict[str, object]) -> bytes:
    """Leaves out the values that are None."""
    return b"".join(
        b"%s=%s\0"
        % (key.encode(), (value if isinstance(value, bytes) else str(value).encode()).replace(b"\0", b" "))
        for key, value in fields.items()
        if value is not None
    )


class Channel:
    """Never blocks on one direction, so the end of stdin is always seen.

    That end means that the caller has finished or died. Exiting as PID 1 kills all else in the container.
    """

    def __init__(self) -> None:
        os.set_blocking(0, False)
        os.set_blocking(1, False)
        self._inbox = bytearray()
        self._outbox = bytearray()
        self.patience: float | None = None  # How long to wait for a host that is silent, in seconds.
        self.handlers: dict[int, Callable[[int], object]] = {}  # Called in any wait, for what is readable.

    @property
    def congested(self) -> bool:
        return len(self._outbox) >= _BACKLOG

    def send(self, kind: int, payload: bytes = b"") -> None:
        self._outbox += bytes([kind]) + len(payload).to_bytes(4, "big")
        self._outbox += payload

    def take(self) -> tuple[int, bytes] | None:
        """The next frame, if all of it has arrived."""
        inbox = self._inbox
        end = _HEADER + int.from_bytes(inbox[1:_HEADER], "big")
        if len(inbox) < end:
            return None
        frame = inbox[0], bytes(memoryview(inbox)[_HEADER:end])
        del inbox[:end]
        return frame

    def wait(self, readable: list[int], writable: list[int], timeout: float | None) -> list[int]:
        """Moves frames both ways until something is ready, and returns the descriptors that are."""
        if self._outbox:
            self._write()
            if not self._outbox and timeout is not None:
                timeout = 0  # The caller may have been holding something back for lack of room.
        handlers = [] if self.congested else list(self.handlers)
        reads, writes, _ = select.select(
            [0, *readable, *handlers], [1, *writable] if self._outbox else writable, [], timeout
        )
        if 0 in reads:
            self._read()
        for fd in reads:
            if fd in self.handlers:  # One handler may remove another.
                self.handlers[fd](fd)
        return reads + writes

    def receive(self, lifeline: int | None = None) -> tuple[int, bytes] | None:
        """Waits for a frame. None if `lifeline` becomes readable first."""
        while (frame := self.take()) is None:
            if lifeline in self._wait_for_host([] if lifeline is None else [lifeline]):
                return None
        return frame

    def flush(self, leave: int = 0) -> None:
        self._write()
        while len(self._outbox) > leave:
            self._wait_for_host([])

    def _wait_for_host(self, readable: list[int]) -> list[int]:
        started = time.monotonic()
        ready = self.wait(readable, [], self.patience or 3600)
        if not ready and self.patience and time.monotonic() - started >= self.patience:
            os._exit(0)
        return ready

    def _read(self) -> None:
        try:
            data = os.read(0, CHUNK)
        except BlockingIOError:
            return
        if not data:
            os._exit(0)
        self._inbox += data

    def _write(self) -> None:
        try:
            del self._outbox[: os.write(1, self._outbox)]
        except BlockingIOError:
            pass
        except OSError:
            os._exit(0)
