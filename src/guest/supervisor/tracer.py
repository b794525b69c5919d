"""Keeps signals from making watched calls fail.

Until the supervisor has picked up a notification, any signal ends the wait for it. If the signal's handler
lacks SA_RESTART, as all of Python's do, even `stat` then fails with EINTR. So a process that installs such a
handler is traced. A signal that interrupts one of its watched calls is held back, the call starts over, and
the signal is delivered as if it had come just after the call began: a call that doesn't block completes, and
one that does is interrupted.
"""

from __future__ import annotations

import ctypes
import os
import resource
import time

from supervisor import caller, paths, survey
from supervisor.calls import TURN, Call
from supervisor.system import libc, signal

TYPE_CHECKING = False
if TYPE_CHECKING:
    Words = ctypes.Array[ctypes.c_long]

_CONT, _DETACH, _SYSCALL = 7, 17, 24
_GET_EVENT, _GET_SIGINFO, _SET_SIGINFO, _GET_REGISTERS, _SET_REGISTERS = range(0x4201, 0x4206)
_SEIZE, _INTERRUPT, _LISTEN, _GET_MASK, _SET_MASK = 0x4206, 0x4207, 0x4208, 0x420A, 0x420B
_GET_SYSCALL_INFO, _SYSCALL_ENTRY = 0x420E, 1
_OPTIONS = 0x1F  # Mark stops at system calls; follow fork, vfork and clone; stop at exec.
_EVENT_EXEC, _EVENT_STOP = 4, 128
_AT_SYSCALL = signal.SIGTRAP | 0x80
_SA_RESTART = 0x10000000
_ERESTARTSYS, _ERESTARTNOINTR = -512, -513
_ON_X86 = os.uname().machine == "x86_64"
_RAX, _RDX, _RSI, _ORIG_RAX, _X86_WRITE = 10, 12, 13, 15, 1
_X8, _PC, _SVC = 8, 32, b"\1\0\0\xd4"
_USUAL_HANDLERS = 1 << signal.SIGINT - 1 | 3 << 31 | 1 << 63  # KeyboardInterrupt, libc's two, and husk's.
# Mostly unwatched. A `sendto` would block with no notification to say so, and a `clone` pass on its mask.
_NEVER_HELD = ("sendto", "clone")


def _ptrace(request: int, thread: int, address: int = 0, data: int | Words = 0) -> bool:
    """Fails where the thread has been killed meanwhile."""
    argument = ctypes.c_long(data) if isinstance(data, int) else data
    return bool(libc.ptrace(request, thread, ctypes.c_long(address), argument) >= 0)


def _words(count: int, *values: int) -> Words:
    return (ctypes.c_long * count)(*values)


def _move_registers(request: int, thread: int, registers: Words) -> Words:
    _ptrace(request, thread, 1, _words(2, ctypes.addressof(registers), ctypes.sizeof(registers)))
    return registers


def _status(thread: int, name: bytes) -> bytes:
    status = survey.read(b"/proc/%d/status" % thread) or b""
    return status.partition(b"\n%s:\t" % name)[2].partition(b"\n")[0]


def _handled_signals(thread: int) -> int:
    return int(_status(thread, b"SigCgt") or b"0", 16)


class Tracer:
    def __init__(self) -> None:
        self._restartable: set[int] = set()
        self._tracing = False
        self.held: dict[int, tuple[int, Words, Words]] = {}  # A thread's signal, its details, and the mask.
        self._released: dict[int, tuple[int, Words]] = {}  # Sent again, and about to arrive.
        self._writes: dict[int, Words] = {}  # A thread's registers at the end of a write that goes on.

    def adopt(self, calls: list[Call]) -> None:
        self._restartable |= {call.number for call in calls if call.name not in _NEVER_HELD}

    def begin(self, main_pid: int) -> None:
        """A preloaded module may have installed a handler."""
        self._tracing = False
        if _handled_signals(main_pid) & ~_USUAL_HANDLERS:
            self._attach(main_pid)

    def note_handler(self, thread: int, sigaction: int) -> None:
        try:
            handler, flags = memoryview(caller.read(thread, sigaction, 16)).cast("Q")
        except caller.Hidden:
            return
        if handler > 1 and not flags & _SA_RESTART:  # 0 is the default action, and 1 ignores.
            self._attach(thread)

    @staticmethod
    def interrupt(thread: int) -> None:
        """For a thread in `held`, once its call is under way. If that blocks, the signal has to end it."""
        _ptrace(_INTERRUPT, thread)

    def wait4(self, flags: int) -> tuple[int, int, resource.struct_rusage]:
        """As `os.wait4(-1, flags)`, apart from what only a tracer is told of, which is seen to on the way."""
        if not self._tracing:
            return os.wait4(-1, flags)
        until = time.monotonic() + TURN
        while news := os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOWAIT | flags):
            thread = news.si_pid
            if news.si_code == os.CLD_TRAPPED:
                self._take_stop(thread)
                if flags & os.WNOHANG and time.monotonic() > until:
                    os.kill(os.getpid(), signal.SIGCHLD)  # To be called again, after a look at the deadline.
                    break
                continue
            for states in (self.held, self._released, self._writes):
                states.pop(thread, None)
            is_child = _status(thread, b"PPid") == b"1" and _status(thread, b"Tgid") == b"%d" % thread
            ended = os.wait4(thread, 0)  # Any other goes on to its own parent.
            if is_child:
                return ended
        return 0, 0, resource.struct_rusage((0,) * 16)

    def _attach(self, thread: int) -> None:
        """Does nothing to a process that is traced already, or where the host forbids tracing."""
        seized = _ptrace(_SEIZE, thread, 0, _OPTIONS)
        self._tracing |= seized
        while seized:  # A thread that isn't traced yet can start another.
            try:
                threads = paths.listdir(b"/proc/%d/task" % thread)
            except OSError:
                return
            seized = sum(_ptrace(_SEIZE, int(other), 0, _OPTIONS) for other in threads) > 0

    def _take_stop(self, thread: int) -> None:
        try:
            stop = os.waitid(os.P_PID, thread, os.WSTOPPED | os.WNOHANG)
        except ChildProcessError:
            return
        if not stop:
            return
        event, number = divmod(stop.si_status, 256)
        if event == _EVENT_STOP and number != signal.SIGTRAP:
            _ptrace(_LISTEN, thread)  # It stays stopped until SIGCONT.
        elif event == _EVENT_EXEC:
            self._at_exec(thread)
        elif event:
            self._resume(thread)
        elif number == _AT_SYSCALL:
            self._at_syscall(thread)
        else:
            self._at_signal(thread, number)

    def _resume(self, thread: int, number: int = 0) -> None:
        _ptrace(_SYSCALL if thread in self.held or thread in self._writes else _CONT, thread, 0, number)

    def _at_exec(self, thread: int) -> None:
        """The handlers are gone, and so are the other threads. This one now has the first one's id."""
        former = _words(1)
        _ptrace(_GET_EVENT, thread, 0, former)
        held = self.held.pop(former[0], None)
        for states in (self.held, self._released, self._writes):
            states.pop(thread, None)
        if held:
            self.held[thread] = held
            self._resume(thread)
        else:
            _ptrace(_DETACH, thread)

    def _at_signal(self, thread: int, number: int) -> None:
        if thread in self._released:
            if number == self._released[thread][0]:
                _ptrace(_SET_SIGINFO, thread, 0, self._released.pop(thread)[1])
        elif thread not in self.held and number != signal.SIGSTOP:
            if thread in self._writes:  # This came before the rest of the write began.
                _move_registers(_SET_REGISTERS, thread, self._writes.pop(thread))
            registers = _move_registers(_GET_REGISTERS, thread, _words(27 if _ON_X86 else 34))
            if self._interrupted_call(thread, registers) in self._restartable:
                self._hold(thread, number)
                number = 0
            elif _ON_X86:
                self._continue_write(thread, number, registers)
        self._resume(thread, number)

    @staticmethod
    def _interrupted_call(thread: int, registers: Words) -> int | None:
        if _ON_X86:
            return registers[_ORIG_RAX] if registers[_RAX] == _ERESTARTSYS else None
        try:  # On arm64 the kernel has already stepped back to the call.
            return registers[_X8] if caller.read(thread, registers[_PC], 4) == _SVC else None
        except caller.Hidden:
            return None

    def _hold(self, thread: int, number: int) -> None:
        details, mask = _words(16), _words(1)
        _ptrace(_GET_SIGINFO, thread, 0, details)
        _ptrace(_GET_MASK, thread, 8, mask)
        _ptrace(_SET_MASK, thread, 8, _words(1, -1))
        self.held[thread] = number, details, mask

    def _continue_write(self, thread: int, number: int, registers: Words) -> None:
        """A traced process is also woken by the signals that it ignores, such as SIGCHLD. That would cut a
        write to a pipe short, and an unbuffered `print` would lose the rest."""
        done = registers[_RAX]
        cut_short = registers[_ORIG_RAX] == _X86_WRITE and 0 < done < registers[_RDX]
        from_the_write = number in (signal.SIGPIPE, signal.SIGXFSZ)
        if cut_short and not from_the_write and not _handled_signals(thread) >> number - 1 & 1:
            self._writes[thread] = _words(len(registers), *registers)
            registers[_RSI] += done
            registers[_RDX] -= done
            registers[_RAX] = _ERESTARTNOINTR
            _move_registers(_SET_REGISTERS, thread, registers)

    def _at_syscall(self, thread: int) -> None:
        info, number = _words(1), 0
        _ptrace(_GET_SYSCALL_INFO, thread, 8, info)
        if info[0] & 0xFF == _SYSCALL_ENTRY:
            pass
        elif thread in self.held:
            number, details, mask = self.held.pop(thread)
            self._released[thread] = number, details
            _ptrace(_SET_MASK, thread, 8, mask)
            _ptrace(_INTERRUPT, thread)  # A new mask alone doesn't make it look at what is pending.
        elif thread in self._writes:
            registers = self._writes.pop(thread)
            registers[_RAX] += max(0, _move_registers(_GET_REGISTERS, thread, _words(len(registers)))[_RAX])
            _move_registers(_SET_REGISTERS, thread, registers)
        self._resume(thread, number)
