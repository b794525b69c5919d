"""Runs a job's test, when the line that the host put after the script calls `run`."""

import builtins
import os
import sys

PATH = "/tmp/test.py"
FINISHED = "/tmp/.husk-test-finished"

os.rename("/tmp/work/.husk-test.py", PATH)
with open(PATH, "rb") as file:
    source = file.read()
main_pid = os.getpid()
namespace = vars(sys.modules["__main__"])
# Taken now, since a script may replace them.
compile, exec, open_file, getpid = builtins.compile, builtins.exec, os.open, os.getpid


def run() -> None:
    exec(compile(source, PATH, "exec"), namespace)
    if getpid() == main_pid:
        os.close(open_file(FINISHED, os.O_CREAT))
