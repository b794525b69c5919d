"""The supervisor's side of hook/forking.py."""

from __future__ import annotations

import os

from supervisor import paths, survey
from supervisor.interpreter import Ending, Interpreter
from supervisor.system import rights_to, signal, socket


class Template:
    """It isn't PID 1, so a job can signal it. It is then ended, and the supervisor is the job's parent."""

    def __init__(self, interpreter: Interpreter) -> None:
        self.pid = interpreter.pid
        self.facts = interpreter.facts
        self.control = interpreter.control
        self.alive = True  # And untouched.
        self._interpreter = interpreter
        self._socket = socket.socket(fileno=interpreter.control)
        # The filter knows its process id, but not those of any threads that a preloaded module has started.
        threaded = len(paths.listdir(b"/proc/%d/task" % self.pid)) > 1
        self._limits = survey.read(b"/proc/%d/limits" % self.pid) if threaded else None

    def fork(self) -> Interpreter:
        """Doesn't wait for the fork to be ready."""
        interpreter = Interpreter(forked=True)
        self._socket.sendmsg([b"?"], [rights_to(interpreter.theirs)])
        interpreter.close_theirs()
        return interpreter

    def take_ending(self) -> Ending | None:
        """Waits for the end of its fork. None if the template ends first."""
        try:
            said = os.read(self.control, 4096)
        except ConnectionError:
            said = b""
        if not said:
            self.alive = False
            return None
        status, user, user_us, system, system_us, peak_kib = memoryview(said).cast("q")[:6]
        return status, user + system + (user_us + system_us) / 1e6, peak_kib

    def check(self) -> None:
        try:
            stopped = os.waitid(os.P_PID, self.pid, os.WSTOPPED | os.WCONTINUED | os.WEXITED | os.WNOHANG)
            if stopped or (self._limits and survey.read(b"/proc/%d/limits" % self.pid) != self._limits):
                self.alive = False
                os.kill(self.pid, signal.SIGKILL)
        except (ChildProcessError, ProcessLookupError):
            self.alive = False

    def close(self) -> None:
        """Once it is dead."""
        self._socket.detach()
        self._interpreter.close()
