"""with_socket.py HOST:PORT PROGRAM ARGS...: becomes the program, passing a listening socket as systemd does.

A socket stays in the network namespace that it was made in, so the program can move to another.
"""

import os
import socket
import sys

host, _, port = sys.argv[1].rpartition(":")
descriptor = socket.create_server((host, int(port))).detach()
os.dup2(descriptor, 3)
os.set_inheritable(3, True)
os.execvpe(sys.argv[2], sys.argv[2:], {**os.environ, "LISTEN_FDS": "1", "LISTEN_PID": str(os.getpid())})
