"""Answers the seccomp notifications of an observed script, and passes on what its audit hook says.

A denied call is answered with EPERM. If the supervisor dies, the kernel fails it too.
"""

from __future__ import annotations

import _thread
import ctypes
import errno
import fcntl
import os
import select
import struct
import sys
import time

from supervisor import caller, survey
from supervisor.arguments import Arguments
from supervisor.calls import TURN, Call, NotablePaths
from supervisor.channel import CHUNK, Channel, Fields, encode
from supervisor.constants import CALL, HINTS
from supervisor.screen import Screen
from supervisor.system import PR_SET_DUMPABLE, checked, filter_argument, libc, socket
from supervisor.tracer import Tracer

_RECEIVE, _SEND, _ID_VALID, _SET_FLAGS = 0xC0502100, 0xC0182101, 0x80082102, 0x40082104
_HEAD = struct.Struct("QI4xi12x")  # Of struct seccomp_notif: its id, the thread and the call.
_VALUES = struct.Struct("32x6Q")  # The arguments, which follow.
_RESPONSE = struct.Struct("Q8xQ")  # struct seccomp_notif_resp: the id, and the error and flags as one.
_BLANK = bytes(_VALUES.size)
_NEW_LISTENER, _WAIT_KILLABLE = 8, 32
_CONTINUE = 1 << 32
_DENY = -errno.EPERM & 0xFFFFFFFF
_MAX_HINTS = 4 << 20
_PF_EXITING = 4


def install_and_hand_over(program: bytes, control: int) -> None:
    """In the script's process, before `exec`. Sending is itself a watched call, which nobody could answer
    yet, so a thread that the filter doesn't cover does it."""
    listener: list[int] = []
    installed, sent = _thread.allocate_lock(), _thread.allocate_lock()

    def send() -> None:
        installed.acquire()
        try:
            rights = (socket.SOL_SOCKET, socket.SCM_RIGHTS, listener[0].to_bytes(4, sys.byteorder))
            socket.socket(fileno=os.dup(control)).sendmsg([b"!"], [rights])
        except BaseException:
            os._exit(1)
        sent.release()

    installed.acquire()
    sent.acquire()
    _thread.start_new_thread(send, ())
    number = 317 if os.uname().machine == "x86_64" else 277
    argument, _instructions = filter_argument(program)
    # Since Linux 5.19 a call that has been picked up needn't be interrupted by a signal.
    fd = libc.syscall(number, 1, _NEW_LISTENER | _WAIT_KILLABLE, argument)
    listener.append(fd if fd >= 0 else checked(libc.syscall(number, 1, _NEW_LISTENER, argument), "seccomp"))
    installed.release()
    sent.acquire()


class Watcher:
    def __init__(self, channel: Channel, child_signals: int) -> None:
        """`child_signals` is readable when `tracer.wait4` has something to do."""
        self.tracer = Tracer()
        self._channel = channel
        self._child_signals = child_signals
        self._calls: dict[int, Call] = {}
        self._screen = Screen()
        self._recording = False
        self._hints = -1
        self._hints_left = 0
        self._main_pid = 0

    def adopt(self, request: Fields, control: int) -> None:
        """Takes the listener that a new interpreter sends."""
        calls = [Call(description) for description in request.all("call")]
        self._calls.update({call.number: call for call in calls})
        notable = NotablePaths(request)  # A template's jobs and another interpreter's may differ in HOME.
        self._screen.adopt(calls)
        self.tracer.adopt(calls)
        end = socket.socket(fileno=control)
        _, rights, _, _ = end.recvmsg(1, socket.CMSG_SPACE(4), socket.MSG_CMSG_CLOEXEC)
        end.detach()
        for _, _, packed in rights:
            listener = int.from_bytes(packed, sys.byteorder)
            libc.ioctl(
                listener, ctypes.c_ulong(_SET_FLAGS), ctypes.c_ulong(1)
            )  # Since Linux 6.6: switch on the same CPU.
            self._channel.handlers[listener] = lambda fd: self._serve(fd, notable)

    def begin(self, hints: int, main_pid: int) -> None:
        """Until now only husk's own code and the preloaded modules have run."""
        self._recording, self._hints, self._hints_left, self._main_pid = True, hints, _MAX_HINTS, main_pid
        caller.keep_memory_of(main_pid)
        if self._calls:
            self._screen.begin(main_pid)
            self.tracer.begin(main_pid)
        os.set_blocking(hints, False)
        self._channel.handlers[hints] = self._pass_hints

    def catch_up(self) -> None:
        """Passes on the hints so far, and starts their count again."""
        while (
            self._hints in self._channel.handlers and self._hints_left > 0 and self._pass_hints(self._hints)
        ):
            pass
        self._hints_left = _MAX_HINTS

    def end(self, wiped: bool = True) -> None:
        """A session's scratch space isn't wiped."""
        self.catch_up()
        self._channel.handlers.pop(self._hints, None)
        self._recording = False
        if wiped:
            self._screen.end()
        caller.keep_memory_of(None)

    def _pass_hints(self, fd: int) -> bool:
        """An empty frame says that some are lost."""
        try:
            data = os.read(fd, CHUNK)
        except BlockingIOError:
            return False
        except ConnectionError:
            data = b""
        if data and self._hints_left > 0:
            self._channel.send(HINTS, data)
            self._hints_left -= len(data)
            if self._hints_left <= 0:
                self._channel.send(HINTS)
        elif not data:
            del self._channel.handlers[fd]
            status = survey.read(b"/proc/%d/stat" % self._main_pid)
            if self._calls and status and not int(status.rpartition(b")")[2].split()[6]) & _PF_EXITING:
                self._channel.send(HINTS)
        return bool(data)

    def _serve(self, listener: int, notable: NotablePaths) -> None:
        """Calls come in bursts, so this stays for the next one. It runs thousands of times for an import."""
        self._screen.use(notable)
        waiting = select.poll()
        waiting.register(listener, select.POLLIN)
        waiting.register(self._child_signals, select.POLLIN)
        a_call = listener, select.POLLIN
        request, response = bytearray(_BLANK), bytearray(_RESPONSE.size)  # `ioctl` is slower with bytes.
        ioctl, screen, layouts, held = fcntl.ioctl, self._screen, self._screen.layouts, self.tracer.held
        until = time.monotonic() + TURN
        while ready := waiting.poll(1):
            if ready[0] != a_call:
                if ready[0][0] == listener:  # Its processes have all ended.
                    del self._channel.handlers[listener]
                    os.close(listener)
                return
            try:
                request[:] = _BLANK
                ioctl(listener, _RECEIVE, request)
                key, thread, number = _HEAD.unpack_from(request)
                values = _VALUES.unpack(request)
                passes = number in layouts and screen.passes(thread, layouts[number], values)
                answer = _CONTINUE if passes else self._answer(listener, key, thread, number, values)
                _RESPONSE.pack_into(response, 0, key, answer)
                ioctl(listener, _SEND, response)
                if thread in held:
                    self.tracer.interrupt(thread)
            except (FileNotFoundError, InterruptedError):  # The caller was killed or interrupted meanwhile.
                pass
            if len(ready) > 1 or time.monotonic() > until:
                return

    def _answer(self, listener: int, key: int, thread: int, number: int, values: tuple[int, ...]) -> int:
        call = self._calls[number]
        first = values[0] & 0xFFFFFFFF
        self._screen.note(call)
        if not self._recording or (call.name == "prctl" and first == PR_SET_DUMPABLE and values[1] == 1):
            return _DENY if call.kind == "denied" else _CONTINUE
        if call.kind == "handler":
            self.tracer.note_handler(thread, values[1])
        if call.kind in ("handler", "chdir"):
            return _CONTINUE
        if call.kind == "exec" and os.access(b"/proc/%d/task/%d" % (self._main_pid, thread), os.F_OK):
            caller.keep_memory_of(None)
        arguments = Arguments(thread, call, values, self._screen.notable)
        try:
            arguments.read()
            fields = arguments.fields if arguments.matters or not call.arguments else None
        except caller.Hidden:
            fcntl.ioctl(listener, _ID_VALID, _RESPONSE.pack(key, 0))  # Fails if the call will never happen.
            fields = {**arguments.fields, "hidden": 1}
        if fields is not None:
            if self._hints in self._channel.handlers:  # While the caller waits, a closed channel shows.
                self._pass_hints(self._hints)
            self._channel.send(CALL, encode({"call": call.name, "thread": thread, "first": first, **fields}))
        return _DENY if call.denied else _CONTINUE
