"""The last step of every build. Runs as root, with no network, in the container that becomes the image."""

from __future__ import annotations

import compileall
import importlib.metadata
import os
import platform
import re
import site
import stat
import subprocess
import sys

NOBODY = 65534


def set_account(database: str, entry: str) -> None:
    """Makes `entry` the only line with its name or its id."""
    lines = []
    if os.path.exists(database):
        with open(database, "rb") as file:
            lines = file.read().splitlines()
    others = [line for line in lines if not re.match(rb"nobody:|[^:]*:[^:]*:%d:" % NOBODY, line)]
    with open(database, "wb") as file:
        file.write(b"\n".join([*others, entry.encode(), b""]))
    os.chmod(database, 0o644)


def add_python_alias() -> None:
    alias = os.path.join(os.path.dirname(sys.executable), "python")
    if not os.path.lexists(alias):
        os.symlink(os.path.basename(sys.executable), alias)


def cache_libraries() -> None:
    """Without the cache, the loader tries dozens of folders for each library."""
    if os.path.exists("/etc/ld.so.conf") and os.path.exists("/sbin/ldconfig"):
        subprocess.run(["/sbin/ldconfig", "-X"], check=True)


def code_folders() -> list[str]:
    folders = sorted({os.path.realpath(path) for path in sys.path + site.getsitepackages() if os.path.isdir(path)})
    return [path for path in folders if not any(path.startswith(other + "/") for other in folders)]


def compile_code(folder: str) -> None:
    # Packages ship files that don't compile, such as templates. Those fail on import, as they do anywhere.
    compileall.compile_dir(folder, quiet=2, workers=min(len(os.sched_getaffinity(0)), 4))


def grant(path: str, wanted: int) -> None:
    mode = os.lstat(path).st_mode
    if not stat.S_ISLNK(mode) and mode & wanted != wanted:
        os.chmod(path, stat.S_IMODE(mode) | wanted)


def open_to_all(top: str) -> None:
    """Lets the script's user reach `top`, and read all beneath it."""
    above = top
    while above != "/":
        grant(above, 0o555 if above == top else 0o111)
        above = os.path.dirname(above)
    for folder, _, files in os.walk(top):
        grant(folder, 0o555)
        for name in files:
            grant(os.path.join(folder, name), 0o444)


def report() -> None:
    print("python", platform.python_version())
    for distribution in importlib.metadata.distributions(path=site.getsitepackages()):
        if distribution.metadata and "Name" in distribution.metadata:
            print("package", distribution.metadata["Name"], distribution.version)


def main(inputs: str) -> None:
    os.umask(0o022)
    os.makedirs("/opt/husk", exist_ok=True)
    set_account("/etc/passwd", f"nobody:x:{NOBODY}:{NOBODY}:nobody:/tmp/home:/bin/sh")
    set_account("/etc/group", f"nobody:x:{NOBODY}:")
    add_python_alias()
    cache_libraries()
    print("step compiling bytecode", flush=True)
    for folder in code_folders():
        compile_code(folder)
        open_to_all(folder)
    open_to_all(os.path.realpath(sys.executable))
    with open("/opt/husk/inputs", "w") as file:
        file.write(inputs)
    open_to_all("/opt/husk")
    report()
