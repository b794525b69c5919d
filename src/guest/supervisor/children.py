"""Reaps a session's processes, and keeps the endings that someone has asked for."""

from __future__ import annotations

import os

from supervisor import system
from supervisor.channel import CHUNK

TYPE_CHECKING = False
if TYPE_CHECKING:
    from supervisor.watch import Watcher


class Children:
    def __init__(self, signals: int, watcher: Watcher | None) -> None:
        self.signals = signals  # Readable when there may be one to reap.
        self._wait4 = watcher.tracer.wait4 if watcher else lambda flags: os.wait4(-1, flags)
        self.awaited: dict[int, tuple[int, int] | None] = {}  # Once it has ended: its status and peak KiB.

    def attend(self, ready: list[int]) -> None:
        if self.signals in ready:
            os.read(self.signals, CHUNK)
            self.reap(os.WNOHANG)

    def reap(self, flags: int) -> None:
        """Without WNOHANG, waits until there is no child left."""
        try:
            while (ended := self._wait4(flags))[0]:
                if self.awaited.get(ended[0], ()) is None:
                    self.awaited[ended[0]] = ended[1], ended[2].ru_maxrss
        except ChildProcessError:
            pass

    def kill_all(self) -> None:
        system.kill_everything()
        self.reap(0)
