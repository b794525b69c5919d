"""Hands the streams of `kubectl exec` to receive.py, and keeps them open for as long as that runs.

This has a container of its own, so that no script can see it, signal it or take its memory. As that
container's first process it only holds it open. The first argument is how long to wait for receive.py.
"""

import os
import signal
import socket
import sys
import time

_LINGER = 30  # The container's end would cut off output that is still on its way.


def connect(deadline: float) -> socket.socket:
    supervisor = socket.socket(socket.AF_UNIX)
    while supervisor.connect_ex("\0husk") != 0:
        if time.monotonic() > deadline:
            sys.exit("husk: the supervisor isn't listening")
        time.sleep(0.02)
    return supervisor


def main() -> None:
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    holds = os.getpid() == 1
    supervisor = connect(time.monotonic() + float(sys.argv[1]))
    streams = b"".join(fd.to_bytes(4, sys.byteorder) for fd in range(3))
    supervisor.sendmsg([b"!"], [] if holds else [(socket.SOL_SOCKET, socket.SCM_RIGHTS, streams)])
    supervisor.recv(1)
    if holds:
        time.sleep(_LINGER)


main()
