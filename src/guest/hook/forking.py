"""Turns a waiting interpreter into the template that a reused container forks its jobs from.

The template never holds any of a job's data: a fork gets its streams and its job from the supervisor. All
that the template learns of a job is how it ended, which it passes on.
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
    """Returns in each fork, and never in the template. `announce` is the last step before the first fork."""
    prctl, socket = native.function("prctl"), native.import_unseen("_socket")
    waitid = native.function("waitid")  # What `os.waitid` returns would stay for the next fork to read.
    # `os.wait4` would import a module. These are an int, and a struct rusage.
    wait4, status, usage = native.function("wait4"), (native.Word * 1)(), (native.Word * 18)()
    if prctl(PR_SET_DUMPABLE, 0) != 0:
        raise OSError("the template can't be made non-dumpable")
    control = socket.socket(socket.AF_UNIX, socket.SOCK_STREAM, 0, CONTROL)
    room = socket.CMSG_SPACE(4 * STREAMS)
    os.chdir("/")  # The working directory is made anew for each job.
    announce()
    while True:
        _, ((_, _, packed),), _, _ = control.recvmsg(1, room)
        streams = memoryview(packed).cast("i").tolist()
        if (job := os.fork()) == 0:
            break
        for fd in streams:
            os.close(fd)
        # A template that the job has killed dies here. In wait4() it could take the job's status with it.
        waitid(os.P_PID, job, None, os.WEXITED | os.WNOWAIT)
        if wait4(job, status, 0, usage) != job:
            os._exit(1)
        os.writev(CONTROL, (status, usage))
        status[0], usage[:] = 0, (0,) * len(usage)  # The next fork could read them.

    control.detach()
    for number, fd in enumerate(streams):
        os.dup2(fd, number)
        os.close(fd)
    os.setsid()
    prctl(PR_SET_DUMPABLE, 1)
    os.chdir("/tmp/work")
    # `random` reseeds itself after a fork, and numpy doesn't.
    if "numpy.random" in sys.modules:
        sys.modules["numpy.random"].seed()
