"""The supervisor's side of hook/kernel.py, the interpreter that runs a session's cells.

From its first cell on it is hostile. Nothing here waits for it, and all that is read of its messages is the
NUL that ends a cell. If it says that too early, it is left to rest.py.
"""

from __future__ import annotations

import os

from supervisor.channel import CHUNK, Channel, Fields
from supervisor.children import Children
from supervisor.constants import ERR, INTERRUPTS, OUT, SHOWN
from supervisor.interpreter import Interpreter
from supervisor.system import rights_to, signal, signal_group, socket

TYPE_CHECKING = False
if TYPE_CHECKING:
    from supervisor.watch import Watcher


class Kernel:
    def __init__(
        self, interpreter: Interpreter, channel: Channel, children: Children, watcher: Watcher | None
    ) -> None:
        self._interpreter = interpreter
        self._channel = channel
        self._children = children
        self._watcher = watcher
        self._socket = socket.socket(fileno=interpreter.control)
        self.messages = interpreter.test_report
        self.outputs = {interpreter.stdout: OUT, interpreter.stderr: ERR}
        self._cell_ended = self._killed = self.failed_in_cell = False
        children.awaited[interpreter.pid] = None
        interpreter.tell({"kernel": True}, channel)
        while self.messages not in channel.wait([self.messages], [], None):
            pass
        if not os.read(self.messages, 1):
            raise interpreter.failure()
        if watcher:
            watcher.begin(interpreter.control, interpreter.pid)

    @property
    def alive(self) -> bool:
        self._children.reap(os.WNOHANG)
        return not self._ending

    @property
    def _ending(self) -> tuple[int, int] | None:
        return self._children.awaited[self._interpreter.pid]

    @property
    def done(self) -> bool:
        return self._cell_ended or bool(self._ending)

    def start(self, request: Fields, files: list[int]) -> None:
        """The files are the cell's stdin and its code."""
        self._cell_ended = False
        try:
            self._socket.sendmsg(
                [request["merge"] + request["room"]], [rights_to(files)], socket.MSG_DONTWAIT
            )
        except OSError:  # It no longer listens.
            self._children.kill_all()

    def hear(self) -> bool:
        try:
            data = os.read(self.messages, CHUNK) if self.messages >= 0 else b""
        except BlockingIOError:
            return False
        said, end, _ = data.partition(b"\0")
        if said:
            self._channel.send(SHOWN, said)
        self._cell_ended |= bool(end)
        if not data:
            self.messages = -1
        return len(data) == CHUNK

    def stop(self, earlier_tries: int) -> None:
        if earlier_tries < INTERRUPTS:
            signal_group(self._interpreter.pid, signal.SIGINT)
        else:
            self._killed = True
            self._children.kill_all()

    def finish(self) -> dict[str, object]:
        self.failed_in_cell = not self.alive
        if self.failed_in_cell:
            self._children.kill_all()
            while self.hear():
                pass
        if self._watcher:
            self._watcher.catch_up()
        status, peak_kib = self._ending or (0, 0)
        fate = "killed" if self._killed else "ended" if self.failed_in_cell else "kept"
        return {"status": status, "peak_kib": peak_kib, "interpreter": fate}

    def close(self) -> None:
        """Once it is dead."""
        if self._watcher:
            self._watcher.end(wiped=False)
        del self._children.awaited[self._interpreter.pid]
        self._socket.detach()
        self._interpreter.close()
