"""Watches over a released job: relays its streams, reaps its processes, and says how it ended."""

from __future__ import annotations

import os
import time

from supervisor import paths, survey, system, test_report
from supervisor.channel import CHUNK, CREDIT, ERR, EXIT, OUT, STDIN, STOP, Channel, Fields, encode
from supervisor.interpreter import Interpreter

TYPE_CHECKING = False
if TYPE_CHECKING:
    from supervisor.watch import Watcher

# After a small read the pipes are left to fill, or each unbuffered print would cost a frame, on the
# script's own CPU share.
_SMALL_READ = 4096
_REST = 0.002


class Job:
    def __init__(
        self, channel: Channel, interpreter: Interpreter, child_signals: int, template_pid: int
    ) -> None:
        self._template_pid = template_pid
        self._channel = channel
        self._interpreter = interpreter
        self._child_signals = child_signals
        self._outputs = {interpreter.stdout: OUT, interpreter.stderr: ERR}
        self._stdin = bytearray()
        self._stdin_ended = False
        self._rest_until = 0.0
        self._stopped = False
        self._status: int | None = None
        self._cpu = -interpreter.cpu_before_job
        self._peak_kib = 0
        self._watcher: Watcher | None = None

    def run(self, request: Fields, watcher: Watcher | None) -> None:
        started = time.monotonic()
        secret = test_report.new_secret() if request["test"] == b"1" else b""
        self._interpreter.tell({"args": request.all("arg"), "test": secret})
        if watcher:
            self._watcher = watcher
            watcher.begin(self._interpreter.control, self._interpreter.pid)
        for fd, data in self._interpreter.early_output.items():
            if data:
                self._channel.send(self._outputs[fd], data)
        deadline = started + int(request["deadline_ms"]) / 1000
        while self._status is None:
            self._step(deadline)
        elapsed = time.monotonic() - started
        if not self._only_template_left():
            system.kill_everything()
            self._reap(0)
        for fd in list(self._outputs):
            while self._relay(fd):
                pass
        if watcher:
            watcher.end()
        ending = {
            "status": self._status,
            "stopped": int(self._stopped),
            "elapsed_us": int(elapsed * 1e6),
            "cpu_us": max(0, int(self._cpu * 1e6)),
            "peak_kib": self._peak_kib,
            "oom_kills": survey.oom_kills(),
            **test_report.read(self._interpreter.test_report, secret),
        }
        self._channel.send(EXIT, encode(dict(ending)))

    def _only_template_left(self) -> bool:
        """A process that keeps forking and exiting can't dodge the listing: nothing is reaped meanwhile, so
        its first ancestor is there throughout, alive or as a zombie."""
        if not self._template_pid:
            return False
        return {int(name) for name in paths.listdir(b"/proc") if name.isdigit()} == {1, self._template_pid}

    def _step(self, deadline: float) -> None:
        while frame := self._channel.take():
            if frame[0] == STDIN:
                self._stdin += frame[1]
                self._stdin_ended = not frame[1]
            elif frame[0] == STOP:
                deadline = 0
        now = time.monotonic()
        if now >= deadline:
            self._stop()
            return
        self._feed_stdin()
        resting = now < self._rest_until
        ready = self._channel.wait(
            [self._child_signals, *([] if resting or self._channel.congested else self._outputs)],
            [self._interpreter.stdin] if self._stdin and self._interpreter.stdin >= 0 else [],
            (self._rest_until if resting else deadline) - now,
        )
        for fd in self._outputs.keys() & ready:
            if 0 < self._relay(fd) < _SMALL_READ:
                self._rest_until = time.monotonic() + _REST
        if self._child_signals in ready:
            os.read(self._child_signals, CHUNK)
            self._reap(os.WNOHANG)

    def _stop(self) -> None:
        self._reap(os.WNOHANG)
        if self._status is None:
            self._stopped = True
            system.kill_everything()
            self._reap(0)

    def _feed_stdin(self) -> None:
        """The host sends no more than a window ahead of the credit, which bounds the buffer."""
        if self._stdin and self._interpreter.stdin >= 0:
            try:
                count = os.write(self._interpreter.stdin, self._stdin)
                del self._stdin[:count]
                if not self._stdin_ended:
                    self._channel.send(CREDIT, encode({"bytes": count}))
            except BlockingIOError:
                pass
            except BrokenPipeError:
                self._interpreter.close_stdin()
        if self._stdin_ended and not self._stdin:
            self._interpreter.close_stdin()

    def _relay(self, fd: int) -> int:
        try:
            data = os.read(fd, CHUNK)
        except BlockingIOError:
            return 0
        if data:
            self._channel.send(self._outputs[fd], data)
        else:
            del self._outputs[fd]
        return len(data)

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
            if pid == self._template_pid:
                continue
            self._cpu += usage.ru_utime + usage.ru_stime
            self._peak_kib = max(self._peak_kib, usage.ru_maxrss)
            if pid == self._interpreter.pid and self._status is None:
                self._status = status
