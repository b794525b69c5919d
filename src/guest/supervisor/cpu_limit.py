"""Keeps a job's limit on CPU time, for all of its processes: also those that nobody waits for."""

from __future__ import annotations

import os
import time

from supervisor import cgroup, paths, survey

_SHORTEST_WAIT = 0.005


def used_by_others() -> float:
    """The CPU time of all but the supervisor."""
    if (used := cgroup.cpu_time()) is not None:
        return used - time.process_time()
    ticks = 0
    for name in filter(bytes.isdigit, paths.listdir(b"/proc")):
        counts = (survey.read(b"/proc/%s/stat" % name) or b"").rpartition(b") ")[2].split()
        ticks += sum(map(int, counts[13 if name == b"1" else 11 : 15]))
    return ticks / os.sysconf("SC_CLK_TCK")


class CpuLimit:
    def __init__(self, limit: float, cpus: float) -> None:
        self._limit = limit
        self._fastest = max(cpus, 1)
        self._before = used_by_others()
        self.used = 0.0
        self.due = time.monotonic() + limit / self._fastest

    def passed(self) -> bool:
        self.used = max(self.used, used_by_others() - self._before)
        self.due = time.monotonic() + max(_SHORTEST_WAIT, (self._limit - self.used) / self._fastest)
        return self.used > self._limit + 1e-5
