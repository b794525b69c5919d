"""Sees one cell or program of a session through: relays its output, and keeps its time."""

from __future__ import annotations

import os
import time

from supervisor.channel import Channel, Fields
from supervisor.children import Children
from supervisor.constants import STOP
from supervisor.streams import Outputs

TYPE_CHECKING = False
if TYPE_CHECKING:
    from supervisor.kernel import Kernel
    from supervisor.program import Program

_BETWEEN_STOPS = 1.0


class Turn:
    def __init__(
        self, runner: Kernel | Program, request: Fields, channel: Channel, children: Children
    ) -> None:
        self._runner = runner
        self._channel = channel
        self._children = children
        self._outputs = Outputs(channel, dict(runner.outputs), request["live"] == b"1")
        self._started = time.monotonic()
        self._deadline = self._started + int(request["timeout_us"]) / 1e6
        self._stops = 0

    def run(self, session_end: float) -> dict[str, object]:
        runner = self._runner
        while not runner.done:
            while frame := self._channel.take():
                if frame[0] == STOP and not self._stops:
                    self._deadline = 0
            now = time.monotonic()
            if now >= session_end:
                os._exit(0)
            if now < self._deadline:
                self._wait(min(self._deadline, session_end), now)
                continue
            # The host may have been slow to take its output, so it can have ended unnoticed.
            self._children.reap(os.WNOHANG)
            runner.hear()
            if not runner.done:
                runner.stop(self._stops)
                self._stops, self._deadline = self._stops + 1, now + _BETWEEN_STOPS
        elapsed = time.monotonic() - self._started
        ending = runner.finish()
        self._outputs.drain()
        return {**ending, "stopped": int(self._stops > 0), "elapsed_us": int(elapsed * 1e6)}

    def _wait(self, until: float, now: float) -> None:
        outputs, messages = self._outputs, self._runner.messages
        if now < outputs.rest_until:
            until = min(until, outputs.rest_until)
        readable = [self._children.signals, *outputs.readable(now)]
        if messages >= 0 and not self._channel.congested:
            readable.append(messages)
        ready = self._channel.wait(readable, [], until - now)
        outputs.relay(ready)
        self._children.attend(ready)
        if messages in ready:
            self._runner.hear()
