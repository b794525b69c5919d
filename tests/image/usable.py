"""Checks, from inside and as the script's user, what every image that husk builds must offer."""

import ctypes
import datetime
import grp
import importlib.util
import locale
import os
import pwd
import site
import socket
import sqlite3
import ssl
import subprocess
import zoneinfo

assert pwd.getpwuid(os.getuid())[::5] == ("nobody", "/tmp/home")
assert grp.getgrgid(os.getgid()).gr_name == "nobody"
assert locale.setlocale(locale.LC_ALL, "C.UTF-8")
assert datetime.datetime(2020, 7, 1, tzinfo=zoneinfo.ZoneInfo("Europe/Paris")).tzname() == "CEST"
assert socket.gethostbyname("localhost") == "127.0.0.1"
assert sqlite3.connect(":memory:").execute("select 1 + 1").fetchone() == (2,)
assert ssl.create_default_context().check_hostname
for library in ("libgcc_s.so.1", "libstdc++.so.6", "libpthread.so.0", "libz.so.1"):
    ctypes.CDLL(library)
tools = "sleep 0 && true && ls / >/dev/null && env python -c 'print(6 * 7)' | cat"
assert subprocess.check_output(tools, shell=True) == b"42\n"

for top in [os.path.dirname(os.__file__), *filter(os.path.isdir, site.getsitepackages())]:
    for folder, inner, names in os.walk(top):
        inner[:] = [name for name in inner if name != "tests"]
        assert os.access(folder, os.R_OK | os.X_OK), folder
        for source in (os.path.join(folder, name) for name in names if name.endswith(".py")):
            with open(importlib.util.cache_from_source(source), "rb") as bytecode:
                stamp = int.from_bytes(bytecode.read(12)[8:], "little")
            assert stamp == int(os.stat(source).st_mtime), source
print("usable")
