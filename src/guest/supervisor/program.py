"""A program that a session runs beside its interpreter."""

from __future__ import annotations

import os

from supervisor import system
from supervisor.channel import Fields
from supervisor.children import Children
from supervisor.constants import ERR, OUT
from supervisor.errands import as_script
from supervisor.system import signal

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import NoReturn

_NOT_STARTED, _NOT_FOUND = 126, 127


class Program:
    messages = -1

    def __init__(
        self, argv: list[bytes], env: dict[bytes, bytes], seccomp_filter: bytes, children: Children
    ) -> None:
        self._argv = argv
        self._env = env
        self._filter = bytes.fromhex(seccomp_filter.decode())
        self._children = children
        self._pid = 0
        self.outputs: dict[int, int] = {}

    @property
    def done(self) -> bool:
        return bool(self._children.awaited[self._pid])

    def start(self, request: Fields, files: list[int]) -> None:
        """The one file is its stdin."""
        (out, their_out), (err, their_err), (started, starting) = _scripts_pipe(), _scripts_pipe(), os.pipe()
        self.outputs = {out: OUT, err: ERR}
        for fd in self.outputs:
            os.set_blocking(fd, False)
        streams = [files[0], their_out, their_out if request["merge"] == b"1" else their_err]
        try:
            self._pid = os.fork()
        except OSError as error:
            os.write(streams[2], _complaint(self._argv[0], error))
            self._children.awaited[0] = _NOT_STARTED << 8, 0
        else:
            if not self._pid:
                self._become_program(request, streams, starting)
            self._children.awaited[self._pid] = None
        for fd in (their_out, their_err, starting):
            os.close(fd)
        if self._pid:
            # Its entry in /proc opens at `exec`, which a neighbour can hold up by stopping it.
            system.wait_until_readable(started, 1)
            _put_first_for_oom_kill(self._pid)
        os.close(started)

    def _become_program(self, request: Fields, streams: list[int], starting: int) -> NoReturn:
        """The session's other processes are alive, so this stays closed to them until `exec`."""
        what = self._argv[0]
        try:
            for number, fd in enumerate(streams):
                os.dup2(fd, number)
            _put_first_for_oom_kill(os.getpid())  # Only root can do that now, and only now.
            os.dup2(starting, 3, inheritable=False)
            os.closerange(4, system.hard_limit(system.RLIMIT_NOFILE))
            os.setsid()
            for ignored in (signal.SIGPIPE, signal.SIGXFSZ):
                signal.signal(ignored, signal.SIG_DFL)
            system.install_filter(self._filter)
            system.become_script_user()
            what = request["directory"]
            os.chdir(what)
            what = self._argv[0]
            added = dict(entry.partition(b"=")[::2] for entry in request.all("env"))
            os.execvpe(what, self._argv, {**self._env, **added})
        except OSError as error:
            os.write(2, _complaint(what, error))
            os._exit(_NOT_FOUND if isinstance(error, FileNotFoundError) else _NOT_STARTED)
        finally:
            os._exit(_NOT_STARTED)

    def hear(self) -> None:
        """It has no messages."""

    def stop(self, earlier_tries: int) -> None:
        system.signal_group(self._pid, signal.SIGKILL)

    def finish(self) -> dict[str, object]:
        status, peak_kib = self._children.awaited.pop(self._pid) or (0, 0)
        return {"status": status, "peak_kib": peak_kib}

    def close(self) -> None:
        for fd in self.outputs:
            os.close(fd)


def _put_first_for_oom_kill(pid: int) -> None:
    try:
        with open(b"/proc/%d/oom_score_adj" % pid, "wb", 0) as file:
            file.write(b"1000")
    except OSError:
        pass


def _scripts_pipe() -> list[int]:
    """So that the program can open /dev/stdout. Making it can take a fork, which can fail."""
    try:
        return as_script(lambda: (b"", list(os.pipe())))[1]
    except OSError:
        return list(os.pipe())


def _complaint(what: bytes, error: OSError) -> bytes:
    return b"husk: %s: %s\n" % (what[:1024], os.strerror(error.errno or 0).encode())
