"""What the supervisor needs of the kernel and that `os` doesn't offer."""

from __future__ import annotations

import ctypes
import os
import select
import sys

from supervisor.constants import SCRIPT_ID

TYPE_CHECKING = False
if TYPE_CHECKING:
    import signal as signal
    import socket as socket
else:  # The public modules import enum and more.
    import _signal as signal
    import _socket as socket

PR_SET_DUMPABLE, PR_GET_DUMPABLE, PR_SET_SECCOMP, PR_GET_NO_NEW_PRIVS = 4, 3, 22, 39
RLIMIT_CORE, RLIMIT_NPROC, RLIMIT_NOFILE = 4, 6, 7
_MFD_CLOEXEC, _F_SETPIPE_SZ = 1, 1031

libc = ctypes.CDLL(None, use_errno=True)

# gVisor lets a process into its peers' /proc entries, so there the supervisor is root and the script isn't.
IS_ROOT = os.getuid() == 0
SCRIPT_USER = SCRIPT_ID if IS_ROOT else os.getuid()  # A pod has one of its own.


def checked(result: int, call: str) -> int:
    if result < 0:
        raise OSError(ctypes.get_errno(), f"{call}: {os.strerror(ctypes.get_errno())}")
    return result


def prctl(option: int, first: int = 0, second: int = 0) -> int:
    return checked(libc.prctl(option, *map(ctypes.c_ulong, (first, second, 0, 0))), "prctl")


def memory_file(name: bytes) -> int:
    """A Python that was built for an old C library, as conda's is, has no `os.memfd_create`."""
    return checked(libc.memfd_create(name, _MFD_CLOEXEC), "memfd_create")


def write_all(fd: int, data: bytes) -> None:
    while data:
        data = data[os.write(fd, data) :]


def rights_to(fds: list[int]) -> tuple[int, int, bytes]:
    """For `sendmsg`."""
    return socket.SOL_SOCKET, socket.SCM_RIGHTS, b"".join(fd.to_bytes(4, sys.byteorder) for fd in fds)


def wait_until_readable(fd: int, timeout: float) -> None:
    select.select([fd], [], [], timeout)


def widen_pipe(fd: int) -> None:
    """So that its writer and its reader work side by side. Where that is refused, they take turns."""
    libc.fcntl(fd, _F_SETPIPE_SZ, 1 << 18)


def hard_limit(resource: int) -> int:
    limits = (ctypes.c_ulong * 2)()
    checked(libc.getrlimit(resource, limits), "getrlimit")
    return int(limits[1])


def filter_argument(program: bytes) -> tuple[ctypes.Array[ctypes.c_ulong], object]:
    """A struct sock_fprog, and the buffer that it points to, which has to be kept as long."""
    instructions = ctypes.create_string_buffer(program, len(program))
    return (ctypes.c_ulong * 2)(len(program) // 8, ctypes.addressof(instructions)), instructions


def install_filter(program: bytes) -> None:
    sock_fprog, _instructions = filter_argument(program)
    prctl(PR_SET_SECCOMP, 2, ctypes.addressof(sock_fprog))


def in_gvisor() -> bool:
    """gVisor shows anyone a made-up kernel log. Engines deny Linux's own, and it doesn't start like this."""
    log = ctypes.create_string_buffer(4096)
    return libc.klogctl(3, log, len(log)) > 0 and log.value.partition(b"\n")[0].endswith(
        b"] Starting gVisor..."
    )


class AsScript:
    """Within this block, files are made and read as the script's user. No script may be running."""

    def __enter__(self) -> None:
        if IS_ROOT:
            os.setegid(SCRIPT_ID)
            os.seteuid(SCRIPT_ID)

    def __exit__(self, *_: object) -> None:
        if IS_ROOT:
            os.seteuid(0)
            os.setegid(0)
            prctl(PR_SET_DUMPABLE, 0)


def become_script_user() -> None:
    """For good."""
    if IS_ROOT:
        os.setgroups([])
        os.setgid(SCRIPT_ID)
        os.setuid(SCRIPT_ID)


def wipe_environment() -> None:
    """Blanks what /proc/1/environ shows, which under gVisor anyone may read. `os.environ` is a copy."""
    entries = ctypes.POINTER(ctypes.c_void_p).in_dll(libc, "environ")
    index = 0
    while entry := entries[index]:
        ctypes.memset(entry, 0, len(ctypes.string_at(entry)))
        index += 1


def protect_self() -> int:
    """Puts the supervisor out of the script's reach, and returns a descriptor that wakes on SIGCHLD."""
    prctl(PR_SET_DUMPABLE, 0)  # Closes /proc/1/fd, /proc/1/mem and ptrace.
    if IS_ROOT:
        wipe_environment()
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # PID 1 gets only the signals that it has handlers for.
    readable, writable = os.pipe2(os.O_NONBLOCK | os.O_CLOEXEC)
    signal.signal(signal.SIGCHLD, lambda *_: None)
    signal.set_wakeup_fd(writable, warn_on_full_buffer=False)
    return readable


def signal_group(leader: int, number: int) -> None:
    try:
        os.kill(-leader, number)
    except ProcessLookupError:
        pass


def signal_everything(number: int) -> None:
    # From any other process, -1 would reach beyond the container.
    if os.getpid() == 1:
        signal_group(1, number)


def kill_everything() -> None:
    signal_everything(signal.SIGKILL)
