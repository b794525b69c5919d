"""Comes before bootstrap.py in a pod, whose own streams lead to the node's log: takes those of relay.py.

The first argument is how long to wait for them. No script has run yet, and none will find the socket.
"""

import _socket
import os
import sys


def take_streams() -> None:
    listener = _socket.socket(_socket.AF_UNIX)
    listener.bind("\0husk")
    listener.listen()
    listener.settimeout(float(sys.argv[1]))
    # Both of the relay's processes connect, and learn of this one's end when their connections close.
    for _ in range(2):
        try:
            peer = _socket.socket(fileno=listener._accept()[0])  # type: ignore[attr-defined]
        except OSError:
            sys.exit("husk: nobody connected")
        _, rights, _, _ = peer.recvmsg(1, _socket.CMSG_LEN(12))
        for number, fd in enumerate(memoryview(rights[0][2]).cast("i") if rights else ()):
            os.dup2(fd, number)
            os.close(fd)
        peer.detach()
    listener.close()


take_streams()
