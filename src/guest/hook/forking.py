"""Turns a waiting interpreter into the template that a reused container forks its jobs from.

The template never holds any of a job's data: a fork gets its streams and its job from the supervisor.
"""

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

CONTROL = 3
PR_SET_DUMPABLE = 4
STREAMS = 6


def serve(native: "Any", announce: "Any") -> None:
    """Returns in each fork, and never in the template."""
    prctl, socket = native.function("prctl"), native.import_unseen("_socket")
    if prctl(PR_SET_DUMPABLE, 0) != 0:
        raise OSError("the template can't be made non-dumpable")
    control = socket.socket(socket.AF_UNIX, socket.SOCK_STREAM, 0, CONTROL)
    os.chdir("/")  # The working directory is made anew for each job.
    announce()
    while True:
        _, ((_, _, packed),), _, _ = control.recvmsg(1, socket.CMSG_SPACE(4 * STREAMS))
        streams = memoryview(packed).cast("i").tolist()
        # Two forks make the supervisor the job's parent, as it is without reuse.
        if (middle := os.fork()) == 0:
            if os.fork() == 0:
                break
            os._exit(0)
        for fd in streams:
            os.close(fd)
        os.waitpid(middle, 0)
        control.send(b"!")

    control.close()
    for number, fd in enumerate(streams):
        os.dup2(fd, number)
        os.close(fd)
    os.setsid()
    prctl(PR_SET_DUMPABLE, 1)
    os.chdir("/tmp/work")
    # `random` reseeds itself after a fork, and numpy doesn't.
    if "numpy.random" in sys.modules:
        sys.modules["numpy.random"].seed()
