"""The last step of every build. Runs as root, with no network, in the container that becomes the image."""

from __future__ import annotations

import compileall
import glob
import importlib.metadata
import marshal
import os
import platform
import re
import shutil
import site
import stat
import sys
import warnings
import zlib

from image.libraries import cache_libraries, check_libraries
from image.nobody import NOBODY, as_nobody
from image.transfer import ask, files_in, tell
from image.wheels import Layout, install_all

SCRATCH = "/opt/husk"  # Not /tmp, which is memory.
FONTS = "/usr/local/share/fonts/husk"
FONT_CACHE = "/opt/husk/matplotlib"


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


def add_localhost() -> None:
    """For Podman, whose own /etc/hosts is turned off. Docker mounts one over this."""
    with open("/etc/hosts", "w") as file:
        file.write("127.0.0.1 localhost\n::1 localhost\n")


def add_python_alias() -> None:
    alias = os.path.join(os.path.dirname(sys.executable), "python")
    if not os.path.lexists(alias):
        os.symlink(os.path.basename(sys.executable), alias)


def code_folders() -> list[str]:
    folders = sorted(
        {os.path.realpath(path) for path in sys.path + site.getsitepackages() if os.path.isdir(path)}
    )
    return [path for path in folders if not any(path.startswith(other + "/") for other in folders)]


def compile_code(folders: list[str]) -> None:
    """compileall's own workers can be new interpreters, which would run packages' .pth files as root."""
    sources = []
    for place, inner, names in (found for folder in folders for found in os.walk(folder)):
        # A package's own tests can be half of its code, and scripts don't import them.
        inner[:] = [name for name in inner if name != "tests"]
        sources += [f"{place}/{name}" for name in names if name.endswith(".py")]
    count = min(len(os.sched_getaffinity(0)), 8)
    workers = []
    for share in range(count):
        if worker := os.fork():
            workers.append(worker)
            continue
        warnings.simplefilter("ignore")
        for number in range(share, len(sources), count):
            if number % (count * 100) == 0:
                tell("step", f"compiling bytecode: {number} of {len(sources)} files")
            # Packages ship files that don't compile, such as templates. Those fail on import, as anywhere.
            compileall.compile_file(sources[number], quiet=2)
        os._exit(0)
    if any(os.waitpid(worker, 0)[1] for worker in workers):
        sys.exit("compiling bytecode crashed, or ran out of memory")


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


def add_fonts() -> None:
    for name, file in files_in(ask("fonts"), SCRATCH, "adding fonts"):
        content = file.read()
        # Programs look for a font by its file's name, which two fonts can share.
        folder = f"{FONTS}/{zlib.crc32(content):08x}"
        os.makedirs(folder, exist_ok=True)
        with open(f"{folder}/{name}", "wb") as font:
            font.write(content)


def cache_fonts() -> None:
    """Saves each run from searching the fonts. This is a package's code, so it runs as the script's user."""
    if not any(os.path.isfile(f"{folder}/matplotlib/font_manager.py") for folder in site.getsitepackages()):
        return
    tell("step", "building matplotlib's font cache")
    finished = as_nobody(
        [sys.executable, "-I", "-c", "import matplotlib.font_manager"], MPLCONFIGDIR="/tmp/fonts"
    )
    if finished.returncode != 0:
        sys.exit(f"matplotlib can't be imported: {finished.stdout[-500:]}")
    shutil.rmtree(FONT_CACHE, ignore_errors=True)
    os.mkdir(FONT_CACHE)
    for cache in glob.glob("/tmp/fonts/fontlist-*.json"):
        if stat.S_ISREG(os.lstat(cache).st_mode):
            shutil.copyfile(cache, os.path.join(FONT_CACHE, os.path.basename(cache)))


def size_of(folder: str, device: int) -> int:
    """Leaves out what the engine has mounted."""
    total = 0
    for entry in os.scandir(folder):
        facts = entry.stat(follow_symlinks=False)
        if not stat.S_ISDIR(facts.st_mode):
            total += facts.st_size
        elif facts.st_dev == device:
            total += size_of(entry.path, device)
    return total


def report() -> None:
    print("size", size_of("/", os.stat("/").st_dev))
    print("python", platform.python_version())
    for distribution in importlib.metadata.distributions(path=site.getsitepackages()):
        if distribution.metadata and "Name" in distribution.metadata:
            print("package", distribution.metadata["Name"], distribution.version)


def compile_guest(digest: str, *modules: str) -> None:
    """For bootstrap.py, which compiles the supervisor itself where the digest isn't its own."""
    compiled = {name: compile(source, name, "exec") for name, source in zip(modules[::2], modules[1::2])}
    with open(f"/opt/husk/guest-{digest}-{sys.hexversion}", "wb") as file:
        marshal.dump(compiled, file)


def main(inputs: str, source: str, *guest: str) -> None:
    os.umask(0o022)
    os.makedirs("/opt/husk", exist_ok=True)
    set_account("/etc/passwd", f"nobody:x:{NOBODY}:{NOBODY}:nobody:/tmp/home:/bin/sh")
    set_account("/etc/group", f"nobody:x:{NOBODY}:")
    add_localhost()
    add_python_alias()
    layout = Layout.of_image()
    installed = install_all(files_in(ask("wheels"), SCRATCH, "installing"), layout)
    add_fonts()
    cache_libraries()
    compile_code(code_folders())
    for folder in [*code_folders(), os.path.realpath(sys.executable)]:
        open_to_all(folder)
    check_libraries(installed, layout.library, from_host=source == "host")
    cache_fonts()
    compile_guest(*guest)
    with open("/opt/husk/inputs", "w") as file:
        file.write(inputs)
    open_to_all("/opt/husk")
    report()
