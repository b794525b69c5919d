"""Keeps a session from using the CPU for long between its cells.

What merely waits, such as a server, is left alone. Once the processes have used their allowance they are
stopped until the next cell. A process can arrange to be continued, by a timer, and then all are killed.
"""

from __future__ import annotations

import time

from supervisor import system
from supervisor.children import Children
from supervisor.cpu_limit import used_by_others

_INTERVAL = 0.5
_ALLOWANCE = 1.0
_WHILE_STOPPED = 0.3  # Stopping takes a moment, and gVisor counts in ticks.


class Rest:
    def __init__(self, children: Children) -> None:
        self._children = children
        self._stopped = False
        self.killed = False
        self.begin(used_by_others())

    def begin(self, used: float) -> None:
        self._limit = used + _ALLOWANCE
        self.due = time.monotonic() + _INTERVAL

    def check(self) -> None:
        self.due = time.monotonic() + _INTERVAL
        if used_by_others() <= self._limit:
            return
        if self._stopped:
            self.killed = True
            self._children.kill_all()
        else:
            system.signal_everything(system.signal.SIGSTOP)
            self._stopped = True
        self._limit = used_by_others() + _WHILE_STOPPED

    def end(self) -> None:
        if self._stopped:
            system.signal_everything(system.signal.SIGCONT)
            self._stopped = False
