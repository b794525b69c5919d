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
from supervisor.arguments import LIBRARIES, WRITE_FLAGS, Arguments
from supervisor.channel import CALL, CHUNK, HINTS, Channel, Fields, encode
from supervisor.system import PR_SET_DUMPABLE, checked, filter_argument, libc, socket

_RECEIVE, _SEND, _ID_VALID, _SET_FLAGS = 0xC0502100, 0xC0182101, 0x80082102, 0x40082104
_REQUEST = struct.Struct(
    "QI4xi12x6Q"
)  # struct seccomp_notif: its id, the thread, the call and the arguments.
_RESPONSE = struct.Struct("Q8xQ")  # struct seccomp_notif_resp: the id, and the error and flags as one.
_BLANK = bytes(_REQUEST.size)
_NEW_LISTENER, _WAIT_KILLABLE = 8, 32
_CONTINUE = 1 << 32
_DENY = -errno.EPERM & 0xFFFFFFFF
_MAX_HINTS = 4 << 20
_PF_EXITING = 4
_TURN = 0.01  # How long calls may keep the supervisor from its other work.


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
    def __init__(self, channel: Channel) -> None:
        self._channel = channel
        self._calls: dict[int, tuple[str, str, str]] = {}
        self._sensitive: list[bytes] = []
        self._lookups: dict[
            int, tuple[int, bool]
        ] = {}  # Which argument is the path, and whether it is opened.
        self._recording = False
        self._hints = -1
        self._hints_left = 0
        self._main_pid = 0

    def adopt(self, request: Fields, control: int) -> None:
        """Takes the listener that a new interpreter sends."""
        for entry in request.all("call"):
            number, name, shape = entry.decode().split()
            self._calls[int(number)] = name, shape[0], shape[1:]
            if shape[0] in "or" and "h" not in shape:
                self._lookups[int(number)] = int(shape[1] == "d"), shape[0] == "o"
        self._sensitive = request.all("sensitive")
        end = socket.socket(fileno=control)
        _, rights, _, _ = end.recvmsg(1, socket.CMSG_SPACE(4), socket.MSG_CMSG_CLOEXEC)
        end.detach()
        for _, _, packed in rights:
            listener = int.from_bytes(packed, sys.byteorder)
            libc.ioctl(
                listener, ctypes.c_ulong(_SET_FLAGS), ctypes.c_ulong(1)
            )  # Since Linux 6.6: switch on the same CPU.
            self._channel.handlers[listener] = self._serve

    def begin(self, hints: int, main_pid: int) -> None:
        """Until now only husk's own code and the preloaded modules have run."""
        self._recording, self._hints, self._hints_left, self._main_pid = True, hints, _MAX_HINTS, main_pid
        caller.keep_memory_of(main_pid)
        os.set_blocking(hints, False)
        self._channel.handlers[hints] = self._pass_hints

    def end(self) -> None:
        while self._hints in self._channel.handlers and self._pass_hints(self._hints):
            pass
        self._channel.handlers.pop(self._hints, None)
        self._recording = False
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

    def _serve(self, listener: int) -> None:
        """Calls come in bursts, so this stays for the next one. It runs thousands of times for an import."""
        waiting = select.poll()
        waiting.register(listener, select.POLLIN)
        until = time.monotonic() + _TURN
        while time.monotonic() < until and (ready := waiting.poll(1)):
            if not ready[0][1] & select.POLLIN:  # Its processes have all ended.
                del self._channel.handlers[listener]
                os.close(listener)
                return
            try:
                call, thread, number, *values = _REQUEST.unpack(fcntl.ioctl(listener, _RECEIVE, _BLANK))
                harmless = number in self._lookups and self._is_import(thread, values, *self._lookups[number])
                answer = _CONTINUE if harmless else self._answer(listener, call, thread, number, values)
                fcntl.ioctl(listener, _SEND, _RESPONSE.pack(call, answer))
            except (FileNotFoundError, InterruptedError):  # The caller was killed or interrupted meanwhile.
                pass

    def _answer(self, listener: int, call: int, thread: int, number: int, values: list[int]) -> int:
        name, kind, letters = self._calls[number]
        first = values[0] & 0xFFFFFFFF
        if not self._recording or (name == "prctl" and first == PR_SET_DUMPABLE and values[1] == 1):
            return _DENY if kind == "D" else _CONTINUE
        if kind == "x":
            caller.keep_memory_of(None)
        arguments = Arguments(thread, kind, values, self._sensitive)
        try:
            arguments.read(letters)
            fields = arguments.fields if arguments.matters or not letters else None
        except caller.Hidden:
            fcntl.ioctl(listener, _ID_VALID, _RESPONSE.pack(call, 0))  # Fails if the call will never happen.
            fields = {**arguments.fields, "hidden": 1}
        if fields is not None:
            if self._hints in self._channel.handlers:  # While the caller waits, a closed channel shows.
                self._pass_hints(self._hints)
            self._channel.send(CALL, encode({"call": name, "thread": thread, "first": first, **fields}))
        return _DENY if kind in "DH" else _CONTINUE

    @staticmethod
    def _is_import(thread: int, values: list[int], at: int, opens: bool) -> bool:
        """Whether the call only looks at a library, or at a file that is open already."""
        if opens and values[at + 1] & WRITE_FLAGS:
            return False
        try:
            path, whole, _ = caller.read_up_to(thread, values[at], 256).partition(b"\0")
        except caller.Hidden:
            return False
        return bool(whole) and (
            not path or (path.startswith(LIBRARIES) and b"/." not in path and b"/ssl/" not in path)
        )
