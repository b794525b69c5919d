"""Watches over a released job: keeps its time, reaps its processes, and says how it ended."""

from __future__ import annotations

import os
import time

from supervisor import cgroup, paths, system, test_report
from supervisor.channel import CHUNK, Channel, Fields, encode
from supervisor.constants import EXIT, INPUT, STOP
from supervisor.interpreter import LAST_WORDS, Ending, Interpreter
from supervisor.starvation import Starvation
from supervisor.streams import Streams
from supervisor.workspace import WORK

TYPE_CHECKING = False
if TYPE_CHECKING:
    from supervisor.cpu_limit import CpuLimit
    from supervisor.template import Template
    from supervisor.watch import Watcher

_LAST_WORDS_TIME, _LAST_WORDS_AGAIN = 0.5, 0.02


class Job:
    def __init__(
        self,
        channel: Channel,
        interpreter: Interpreter,
        request: Fields,
        child_signals: int,
        template: Template | None,
    ) -> None:
        self._template = template
        self._template_pid = template.pid if template else 0
        self._reporter = template if interpreter.forked else None  # Until it has said how the job ended.
        self._channel = channel
        self._interpreter = interpreter
        self._request = request
        self._child_signals = child_signals
        self._streams = Streams(channel, interpreter, request["live"] == b"1")
        cpus = int(request["millicpus"]) / 1000
        self._starvation = Starvation(interpreter.pid, self._template_pid, cpus)
        self._cpu_limit: CpuLimit | None = None
        if request.all("cpu_us"):
            from supervisor import cpu_limit

            self._cpu_limit = cpu_limit.CpuLimit(int(request["cpu_us"]) / 1e6, cpus)
        self._started = time.monotonic()
        self._wall_limit = int(request["wall_us"]) / 1e6
        self._fair_limit = int(request["fair_us"]) / 1e6 if request.all("fair_us") else None
        self._asked_to_stop = self._out_of_cpu_time = False
        self.stopped = False
        self._status: int | None = None
        self._cpu = -interpreter.cpu_before_job
        self._peak_kib = 0
        self._watcher: Watcher | None = None

    def run(self, watcher: Watcher | None) -> None:
        request, interpreter = self._request, self._interpreter
        secret = test_report.new_secret() if request["test"] == b"1" or request.all("function") else b""
        interpreter.tell(
            {
                "argv": [WORK + b"/" + request["script"], *request.all("arg")],
                "test": secret,
                "call": b"".join(request.all("function")).decode(),
                "stdin_follows": request["stdin_follows"] == b"1",
                "merge": request["merge"] == b"1",
                "buffer": request["buffer"] == b"1",
                "collect": request["collect"] == b"1",
            },
            self._channel,
        )
        if watcher:
            self._watcher = watcher
            watcher.begin(interpreter.control, interpreter.pid)
        ending = self._see_through()
        if not self._only_template_left():
            system.kill_everything()
            self._reap(0)
            self._hear_template()
        self._streams.drain()
        if self._cpu_limit:
            self._cpu_limit.passed()
            self._cpu = max(self._cpu, self._cpu_limit.used)
        if watcher:
            watcher.end()
        ending.update(
            status=system.signal.SIGKILL if self._status is None else self._status,
            cpu_us=max(0, int(self._cpu * 1e6)),
            peak_kib=self._peak_kib,
            oom_kills=cgroup.oom_kills(),
            **test_report.read(interpreter.test_report, secret),
        )
        self._channel.send(EXIT, encode(ending))

    def _see_through(self) -> dict[str, object]:
        """Until the main process has ended, or has to."""
        starvation = self._starvation
        while True:
            self._take_frames()
            now = time.monotonic()
            if now >= min(starvation.due, self._deadline()):
                now = starvation.sample()
            due = starvation.due
            if self._cpu_limit:
                self._out_of_cpu_time = now >= self._cpu_limit.due and self._cpu_limit.passed()
                due = min(due, self._cpu_limit.due)
            over = now >= self._deadline()
            self._wait(0 if over else min(due, self._deadline()))
            if over or self._status is not None:
                break
        # The figures that ended the job stand: later ones could show it just short of its limit.
        if not over and (now := time.monotonic()) >= self._deadline():
            now = starvation.sample()
        self.stopped = stopped = self._status is None
        ending: dict[str, object] = {
            "stopped": int(stopped),
            "elapsed_us": int((now - self._started) * 1e6),
            "starved_us": None if starvation.seconds is None else int(starvation.seconds * 1e6),
            "thrashing": int(stopped and cgroup.is_thrashing()),
        }
        if stopped and self._fair_limit and self._request["buffer"] == b"1" and not self._asked_to_stop:
            self._hear_last_words()
        return ending

    def _deadline(self) -> float:
        if self._asked_to_stop or self._out_of_cpu_time:
            return 0
        if self._fair_limit is None:
            return self._started + self._wall_limit
        starvation = self._starvation
        return self._started + min(
            self._fair_limit + (starvation.seconds or 0), self._wall_limit + starvation.held
        )

    def _take_frames(self) -> None:
        while frame := self._channel.take():
            if frame[0] == INPUT:
                self._streams.add_input(frame[1])
            elif frame[0] == STOP:
                self._asked_to_stop = True

    def _wait(self, until: float) -> None:
        streams, now = self._streams, time.monotonic()
        streams.feed()
        if now < streams.rest_until:
            until = min(until, streams.rest_until)
        congested = self._channel.congested
        endings = [self._child_signals, self._reporter.control] if self._reporter else [self._child_signals]
        ready = self._channel.wait(endings + streams.readable(now), streams.writable(), max(0, until - now))
        if congested:
            self._starvation.note_blocked(time.monotonic() - now)
        streams.relay(ready)
        if self._reporter and self._reporter.control in ready:
            self._hear_template()
        if self._child_signals in ready:
            os.read(self._child_signals, CHUNK)
            if self._template:
                self._template.check()
            self._reap(os.WNOHANG)

    def _hear_template(self) -> None:
        if self._reporter and (ending := self._reporter.take_ending()):
            self._count(self._interpreter.pid, ending)
        self._reporter = None

    def _hear_last_words(self) -> None:
        """See hook/last_words.py."""
        end, again = time.monotonic() + _LAST_WORDS_TIME, 0.0
        while self._status is None and (now := time.monotonic()) < end:
            if now >= again:
                try:
                    os.kill(self._interpreter.pid, LAST_WORDS)
                except ProcessLookupError:
                    pass
                again = now + _LAST_WORDS_AGAIN
            self._wait(again)

    def _only_template_left(self) -> bool:
        """A process that keeps forking and exiting can't dodge the listing: nothing is reaped meanwhile, so
        its first ancestor is there throughout, alive or as a zombie."""
        if not self._template or self._status is None:
            return False
        return {int(name) for name in paths.listdir(b"/proc") if name.isdigit()} == {1, self._template_pid}

    def _reap(self, flags: int) -> None:
        """Without WNOHANG, waits until there is no child left."""
        while True:
            try:
                pid, status, usage = (
                    self._watcher.tracer.wait4(flags) if self._watcher else os.wait4(-1, flags)
                )
            except ChildProcessError:
                return
            if pid == 0:
                return
            if pid != self._template_pid:
                self._count(pid, (status, usage.ru_utime + usage.ru_stime, usage.ru_maxrss))

    def _count(self, pid: int, ending: Ending) -> None:
        self._cpu += ending[1]
        self._peak_kib = max(self._peak_kib, ending[2])
        if pid == self._interpreter.pid and self._status is None:
            self._status = ending[0]
