"""A session: cells, programs and calls on files, one at a time, until the host ends it or a limit does."""

from __future__ import annotations

import os
import time

from supervisor import cgroup, live_files
from supervisor.channel import Channel, Fields, encode
from supervisor.children import Children
from supervisor.constants import CELL, CODE, DONE, EXEC, EXIT, INPUT_FILE, LIST, READ, RESTARTING, WRITE
from supervisor.cpu_limit import used_by_others
from supervisor.interpreter import Interpreter, environment
from supervisor.kernel import Kernel
from supervisor.program import Program
from supervisor.rest import Rest
from supervisor.system import memory_file, write_all
from supervisor.turn import Turn
from supervisor.workspace import WORK

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import NoReturn

    from supervisor.watch import Watcher

_COARSE_CLOCK = 5  # The one that files get their times from.


class Session:
    def __init__(
        self,
        request: Fields,
        prepared: Fields,
        channel: Channel,
        children: Children,
        launch: Callable[[], Interpreter],
        watcher: Watcher | None,
    ) -> None:
        self._channel = channel
        self._children = children
        self._launch = launch
        self._watcher = watcher
        self._filter = request["filter"]
        self._env = environment(prepared)
        self._idle_limit = channel.patience = int(request["idle_us"]) / 1e6
        self._end = time.monotonic() + int(request["lifetime_us"]) / 1e6
        self._rest = Rest(children)
        self._spare = live_files.SpareRoom()
        self._kernel: Kernel
        self._oom_kills = cgroup.oom_kills() or 0  # When the last cell ended.
        self._uploads = {CODE: -1, INPUT_FILE: -1}
        self._listing = b""
        self._listed_in = 0

    def serve(self, interpreter: Interpreter) -> NoReturn:
        self._send_listing()
        self._kernel = Kernel(interpreter, self._channel, self._children, self._watcher)
        while True:
            kind, payload = self._receive()
            if kind in self._uploads:
                if self._uploads[kind] < 0:
                    self._uploads[kind] = memory_file(b"cell")
                write_all(self._uploads[kind], payload)
            elif kind == CELL:
                self._run_cell(Fields(payload))
            elif kind == EXEC:
                self._run_program(Fields(payload))
            elif kind == READ:
                live_files.send_file(Fields(payload), self._channel)
            elif kind == WRITE:
                live_files.take_file(Fields(payload), self._channel)
                self._listing, self._listed_in = b"?", time.clock_gettime_ns(_COARSE_CLOCK)
            elif kind == LIST:
                live_files.send_folder(Fields(payload), self._channel)

    def _receive(self) -> tuple[int, bytes]:
        end = min(time.monotonic() + self._idle_limit, self._end)
        while (now := time.monotonic()) < end:
            if now >= self._rest.due:
                self._rest.check()
            if frame := self._channel.take():
                return frame
            wait = max(0, min(end, self._rest.due) - now)
            self._children.attend(self._channel.wait([self._children.signals], [], wait))
        os._exit(0)

    def _take_upload(self, kind: int) -> int:
        fd, self._uploads[kind] = self._uploads[kind], -1
        if fd < 0:
            return memory_file(b"cell")
        os.lseek(fd, 0, os.SEEK_SET)
        return fd

    def _run_cell(self, request: Fields) -> None:
        before: dict[str, object] = {}
        if not self._kernel.alive:
            starved = (cgroup.oom_kills() or 0) > self._oom_kills
            before["lost_before"] = "cpu" if self._rest.killed else "memory" if starved else "ended"
            self._restart()
        self._take_turn(self._kernel, request, [self._take_upload(CODE)], before)
        self._oom_kills = cgroup.oom_kills() or 0
        if self._kernel.failed_in_cell:
            self._restart()

    def _run_program(self, request: Fields) -> None:
        with open(self._take_upload(CODE), "rb") as words:
            program = Program(words.read().split(b"\0"), self._env, self._filter, self._children)
        self._take_turn(program, request, [], {})
        program.close()

    def _take_turn(
        self, runner: Kernel | Program, request: Fields, files: list[int], said: dict[str, object]
    ) -> None:
        # A change within the tick in which a file was listed would leave its times as they were.
        while time.clock_gettime_ns(_COARSE_CLOCK) == self._listed_in:
            time.sleep(0.0005)
        self._rest.end()
        used, oom_kills = used_by_others(), cgroup.oom_kills()
        files = [self._take_upload(INPUT_FILE), *files]
        runner.start(request, files)
        for fd in files:
            os.close(fd)
        ending = Turn(runner, request, self._channel, self._children).run(self._end)
        now_used = used_by_others()
        self._rest.begin(now_used)
        ending["cpu_us"] = max(0, int((now_used - used) * 1e6))
        ending["oom_kills"] = None if oom_kills is None else (cgroup.oom_kills() or 0) - oom_kills
        self._channel.send(EXIT, encode({**ending, **said}))
        self._send_listing()

    def _send_listing(self) -> None:
        """The host keeps the last one, and works out what has changed."""
        listing = live_files.list_scratch()
        changed = listing != self._listing
        if changed:
            self._listing, self._listed_in = listing, time.clock_gettime_ns(_COARSE_CLOCK)
            live_files.send_listing(listing, self._channel)
        self._channel.send(DONE, encode({"listed": int(changed)}))

    def _restart(self) -> None:
        """An interpreter is started with nothing else alive, as a job's is."""
        self._channel.send(RESTARTING)
        self._children.kill_all()
        self._kernel.close()
        self._rest.killed = False
        self._channel.flush()
        with self._spare:
            live_files.restore_folder(WORK)
            interpreter = self._launch()
        self._kernel = Kernel(interpreter, self._channel, self._children, self._watcher)
