"""What can be seen of the container from inside. The host judges it."""

from __future__ import annotations

import os
import sys

from supervisor import paths, system, writable


def read(path: bytes) -> bytes | None:
    try:
        with paths.reader(path) as file:
            return file.read()
    except OSError:
        return None


def facts(files: list[bytes], confined: bool) -> dict[str, object]:
    """The contents of those files that exist, and what no file shows."""
    contents = {path.decode(): read(path) for path in files}
    return {
        **contents,
        "pid": os.getpid(),
        "uid": os.getuid(),
        "machine": os.uname().machine if sys.maxsize > 1 << 32 else "a 32-bit Python",
        "release": os.uname().release,
        "gvisor": int(system.in_gvisor()),
        "no_new_privs": system.prctl(system.PR_GET_NO_NEW_PRIVS),
        "dumpable": system.prctl(system.PR_GET_DUMPABLE),
        "core_limit": system.hard_limit(system.RLIMIT_CORE),
        "process_limit": system.hard_limit(system.RLIMIT_NPROC),
        "file_limit": system.hard_limit(system.RLIMIT_NOFILE),
        "proxies": " ".join(
            name for name, value in os.environ.items() if value and name.lower().endswith("_proxy")
        ),
        "writable": writable.mounts(contents["/proc/self/mountinfo"] or b"", confined),
    }
