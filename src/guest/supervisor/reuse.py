"""Readies a container for a further job, or finds that it must be retired."""

from __future__ import annotations

import os
import select
import stat
import sys

from supervisor import cgroup, paths, survey
from supervisor.channel import Channel, Failure
from supervisor.interpreter import Interpreter
from supervisor.system import AsScript, signal, socket

_SCRATCH = (b"/tmp", b"/dev/shm")
_FORK_PATIENCE = 10


class Template:
    """The interpreter in hook/forking.py. It isn't PID 1, so a job can signal it."""

    def __init__(self, interpreter: Interpreter) -> None:
        self.pid = interpreter.pid
        self._control = socket.socket(fileno=interpreter.control)
        # The filter knows its process id, but not those of any threads that a preloaded module has started.
        self._limits = survey.read(b"/proc/%d/limits" % self.pid)

    def untouched(self) -> bool:
        if survey.read(b"/proc/%d/limits" % self.pid) != self._limits:
            return False
        try:
            return os.waitpid(self.pid, os.WNOHANG | os.WUNTRACED | os.WCONTINUED)[0] == 0
        except ChildProcessError:
            return False

    def end(self) -> None:
        os.kill(self.pid, signal.SIGKILL)
        os.waitpid(self.pid, 0)
        self._control.close()

    def fork(self, channel: Channel) -> Interpreter:
        interpreter = Interpreter()
        streams = b"".join(fd.to_bytes(4, sys.byteorder) for fd in interpreter.theirs)
        self._control.sendmsg([b"?"], [(socket.SOL_SOCKET, socket.SCM_RIGHTS, streams)])
        interpreter.close_theirs()
        if not select.select([self._control], [], [], _FORK_PATIENCE)[0] or not self._control.recv(1):
            raise Failure("supervisor", "the template didn't fork")
        interpreter.await_ready(channel)
        return interpreter


def space() -> list[tuple[int, int]]:
    """Also counts a deleted file that is kept alive, which no listing shows."""
    return [(usage.f_bfree, usage.f_ffree) for usage in map(os.fstatvfs, map(paths.held, _SCRATCH))]


def _empty(top: bytes) -> None:
    """Moves subfolders up in place of descending, so that no depth is too much for it."""
    folders = [top]
    for folder in folders:
        for name in paths.listdir(folder):
            path = folder + b"/" + name
            if not stat.S_ISDIR(paths.at(os.lstat, path).st_mode):
                paths.at(os.unlink, path)
                continue
            paths.at(os.chmod, path, 0o700)
            if folder == top:
                folders.append(path)
            else:
                folders.append(top + b"/" + os.urandom(12).hex().encode())
                os.rename(path, folders[-1])
        if folder != top:
            paths.at(os.rmdir, folder)


def sockets() -> int:
    return int((survey.read(b"/proc/net/sockstat") or b"sockets: used 0").split()[2])


def _network_is_unused(own_sockets: int) -> bool:
    """A closed connection holds its port for a minute, and a socket in flight holds its name and memory."""
    devices = (survey.read(b"/proc/net/dev") or b"").split()
    return (b"lo:" not in devices or devices[devices.index(b"lo:") + 1] == b"0") and sockets() <= own_sockets


def wipe(space_when_new: object, own_sockets: int) -> bool:
    """Whether the container is as it was when new, and the job kept within its processes."""
    with AsScript():
        for top in _SCRATCH:
            _empty(top)
    return (
        not any(map(paths.listdir, _SCRATCH))
        and space() == space_when_new
        and not cgroup.forks_refused()
        and _network_is_unused(own_sockets)
    )
