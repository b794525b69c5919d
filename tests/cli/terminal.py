"""Runs a command on a terminal, types a line at its prompt, and prints all that the terminal got."""

import os
import pty
import signal
import sys

signal.alarm(60)
prompt, answer, *command = sys.argv[1:]
pid, terminal = pty.fork()
if pid == 0:
    os.execv(command[0], command)
seen = b""
try:
    while more := os.read(terminal, 4096):
        seen += more
        if seen.endswith(prompt.encode()):
            os.write(terminal, answer.encode())
except OSError:
    pass
sys.stdout.buffer.write(seen)
sys.exit(os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))
