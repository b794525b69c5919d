"""Relays a running job's stdin, stdout and stderr."""

from __future__ import annotations

import os
import time

from supervisor import system
from supervisor.channel import CHUNK, Channel, encode
from supervisor.constants import CREDIT, ERR, OUT
from supervisor.interpreter import Interpreter

# After a run of small reads the pipes are left to fill, or each unbuffered print would cost a frame, on the
# script's own CPU share. Input ends the run, since a dialogue mustn't wait.
_SMALL_READ = 4096
_RUN = 8
_REST = 0.002
_FIRST_REST = 0.01
_LARGEST_PIPE = 1 << 20
_CREDIT_STEP = 1 << 18  # Well below the host's window. Each frame wakes every relay on the way.


class Outputs:
    def __init__(self, channel: Channel, kinds: dict[int, int], live: bool) -> None:
        """`kinds` has each pipe's type of frame. Unless someone waits for `live` output, a short job's goes
        along with its end."""
        self._channel = channel
        self._outputs = kinds
        self._small_reads = 0
        self.rest_until = 0.0 if live else time.monotonic() + _FIRST_REST

    def readable(self, now: float) -> list[int]:
        return [] if now < self.rest_until or self._channel.congested else list(self._outputs)

    def relay(self, ready: list[int]) -> None:
        for fd in self._outputs.keys() & ready:
            self._small_reads = self._small_reads + 1 if self._read(fd) < _SMALL_READ else 0
            if self._small_reads >= _RUN:
                self.rest_until = time.monotonic() + _REST

    def drain(self) -> None:
        """Takes what the pipes hold. A session's processes may go on filling them."""
        for fd in list(self._outputs):
            left = _LARGEST_PIPE
            while left > 0 and (count := self._read(fd)):
                left -= max(count, _SMALL_READ)

    def _read(self, fd: int) -> int:
        try:
            data = os.read(fd, CHUNK)
        except BlockingIOError:
            return 0
        if data:
            self._channel.send(self._outputs[fd], data)
        else:
            del self._outputs[fd]
        return len(data)


class Streams(Outputs):
    def __init__(self, channel: Channel, interpreter: Interpreter, live: bool) -> None:
        super().__init__(channel, {interpreter.stdout: OUT, interpreter.stderr: ERR}, live)
        self._interpreter = interpreter
        self._stdin = bytearray()
        self._stdin_ended = False
        self._credit = 0
        self._widened = False
        for fd, data in interpreter.early_output.items():
            if data:
                channel.send(self._outputs[fd], data)

    def add_input(self, data: bytes) -> None:
        if len(data) >= _SMALL_READ and not self._widened:
            self._widened = True
            for fd in (0, self._interpreter.stdin):
                system.widen_pipe(fd)
        self._stdin += data
        self._stdin_ended = not data
        self._small_reads, self.rest_until = 0, 0.0

    def writable(self) -> list[int]:
        return [self._interpreter.stdin] if self._stdin and self._interpreter.stdin >= 0 else []

    def feed(self) -> None:
        """The host sends no more than a window ahead of the credit, which bounds the buffer."""
        if self.writable():
            try:
                count = os.write(self._interpreter.stdin, self._stdin)
                del self._stdin[:count]
                self._credit += count
                if self._credit >= _CREDIT_STEP and not self._stdin_ended:
                    self._channel.send(CREDIT, encode({"bytes": self._credit}))
                    self._credit = 0
            except BlockingIOError:
                pass
            except BrokenPipeError:
                self._interpreter.close_stdin()
        if self._stdin_ended and not self._stdin:
            self._interpreter.close_stdin()
