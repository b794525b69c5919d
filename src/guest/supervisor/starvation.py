"""Measures how long the host has kept a job waiting.

The kernel says for how long each thread was running or ready to run. Along the longest path through the
job's threads, that is the time for which the job wanted a CPU. What the whole container got is taken off, so
a thread that waits for the job's own other threads, or for its own quota, earns nothing.
"""

from __future__ import annotations

import time

from supervisor import cgroup, paths, survey

_INTERVAL = 0.05
_FROZEN = 0.25  # The container's own quota can hold the supervisor back for 0.1 s.


def _wanted(thread: bytes) -> float:
    return sum(map(int, (survey.read(thread + b"/schedstat") or b"").split()[:2])) / 1e9


def _threads(own: tuple[int, int]) -> list[bytes]:
    found = []
    for name in paths.listdir(b"/proc"):
        if name.isdigit() and int(name) not in own:
            folder = b"/proc/%s/task/" % name
            try:
                found += [folder + thread for thread in paths.listdir(folder)]
            except OSError:
                pass
    return found


def _is_asleep(thread: bytes) -> bool:
    return (survey.read(thread + b"/stat") or b"").rpartition(b") ")[2][:1] != b"R"


class Starvation:
    def __init__(self, main_pid: int, template_pid: int, cpus: float) -> None:
        main = b"/proc/%d/task/%d" % (main_pid, main_pid)
        self._own = 1, template_pid
        self._share = min(cpus, 1.0)
        self._offsets = {main: -_wanted(main)}  # From each thread's own count to the job's.
        self._supervisor_before = _wanted(b"/proc/1")
        self._used_before = cgroup.cpu_time()
        self._started = time.monotonic()
        self._job_wanted = self._got = self._blocked = 0.0
        self.due = self._started + _INTERVAL
        self.held = 0.0  # For how long the caller, or a frozen container, kept it from going on.
        self.seconds: float | None = None

    def note_blocked(self, seconds: float) -> None:
        """The host took none of its output for so long."""
        self._blocked += seconds

    def sample(self) -> float:
        """Returns the time."""
        now, cpu_before = time.monotonic(), time.process_time()
        self._follow_threads()
        used = cgroup.cpu_time()
        measured = used is not None and self._used_before is not None
        got = ((used or 0) - (self._used_before or 0)) / self._share
        late = now - self.due
        self.held += max(0, max(self._blocked, late if late > _FROZEN else 0) - (got - self._got))
        self._got, self._blocked = got, 0.0
        # The job waits for the supervisor too, to take its output and to answer watched calls.
        wanted = (self._job_wanted, _wanted(b"/proc/1") - self._supervisor_before) if measured else ()
        waited = sum(max(0, seconds - got) for seconds in wanted)
        if self._supervisor_before or self.held:  # gVisor doesn't say how long a thread has waited.
            self.seconds = max(0, min(waited + self.held, now - self._started - got))
        self.due = now + max(_INTERVAL, min(50 * (time.process_time() - cpu_before), _FROZEN))
        return now

    def _follow_threads(self) -> None:
        # The count of a thread that is ready lags until it next runs, so only a sleeper is brought level.
        seen = {thread: (_is_asleep(thread), _wanted(thread)) for thread in _threads(self._own)}
        self._offsets = {thread: self._offsets.get(thread, self._job_wanted) for thread in seen}
        for thread, (_, wanted) in seen.items():
            self._job_wanted = max(self._job_wanted, self._offsets[thread] + wanted)
        for thread, (asleep, wanted) in seen.items():
            if asleep:
                self._offsets[thread] = self._job_wanted - wanted
