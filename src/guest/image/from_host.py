"""Runs on the host, and packs the Python that runs it, with what it needs, as a root file system."""

from __future__ import annotations

import fnmatch
import os
import re
import shutil
import subprocess
import sys
import sysconfig

from image.rootfs import RootFs, beneath, merged

TOOLS = """
    sh bash [ awk base64 basename cat chmod cmp cp cut date dd df diff dirname du echo env expr false find
    grep gzip head id kill ln ls md5sum mkdir mkfifo mktemp mv nproc od printenv printf pwd readlink
    realpath rm rmdir sed seq sha256sum sleep sort stat tail tar tee test timeout touch tr true uname uniq
    wc which whoami xargs yes
"""
# What a manylinux wheel may expect of the system, less X11, OpenGL and GLib; then what glibc loads by name.
LIBRARIES = """
    libgcc_s.so.1 libstdc++.so.6 libatomic.so.1 libm.so.6 libmvec.so.1 libdl.so.2 librt.so.1 libpthread.so.0
    libutil.so.1 libnsl.so.1 libanl.so.1 libresolv.so.2 libz.so.1 libexpat.so.1
    libnss_files.so.2 libnss_dns.so.2
"""
# The user's additions, and the parts of the standard library that test it or need a display or a compiler.
LEFT_OUT = """
    site-packages dist-packages sitecustomize* usercustomize* *.pth .* *.opt-?.pyc config-3*
    build-details.json test tests _test* _ctypes_test* _xxtest* xx* idlelib tkinter _tkinter* turtle.*
    turtledemo ensurepip
"""
ETC = {
    "/etc/passwd": "root:x:0:0:root:/root:/bin/sh\n",
    "/etc/group": "root:x:0:\n",
    "/etc/nsswitch.conf": "passwd: files\ngroup: files\nhosts: files dns\nservices: files\n",
}
SYSTEM_PATH = "/usr/bin:/bin:/usr/sbin:/sbin"

# A Python from anywhere but /usr moves to /usr/local, so that no home folder shows in the image.
PREFIX = os.path.realpath(sys.base_prefix)
MOVED = not beneath("/usr", PREFIX) and PREFIX != "/usr/local"
NEW_PREFIX = "/usr/local" if MOVED else merged(os.path.join(PREFIX, "bin"))[: -len("/bin")]


def place(path: str) -> str:
    """Where a file of the host goes in the image."""
    real = os.path.join(os.path.realpath(os.path.dirname(path)), os.path.basename(path))
    return NEW_PREFIX + real[len(PREFIX) :] if MOVED and beneath(real, PREFIX) else merged(path)


def relocate(source: str, content: bytes) -> bytes:
    """Rewrites the prefix that was built into Python's files."""
    if not MOVED or not beneath(source, PREFIX):
        return content
    built_in = {PREFIX, sys.base_prefix}
    new = NEW_PREFIX.encode()
    for old in sorted(map(os.fsencode, built_in), key=len, reverse=True):
        if os.path.basename(source).startswith("_sysconfig"):
            content = content.replace(old, new)
        elif content.startswith(b"\x7fELF") and len(old) >= len(new):
            # Nothing may shift in a binary, and more slashes spell the same path.
            content = content.replace(old + b"/", new.ljust(len(old) + 1, b"/"))
            # The linker may have made the end of the bare prefix serve as another string, such as "3.9.18".
            content = content.replace(old + b"\0", os.path.basename(old).rjust(len(old), b"/") + b"\0")
    return content


def add_python(root: RootFs) -> None:
    # Bytecode holds its source's path, so that of a moved Python is compiled afresh in the image.
    patterns = LEFT_OUT.split() + ["__pycache__"] * MOVED
    left_out = re.compile("|".join(map(fnmatch.translate, patterns)))
    extensions = [folder for folder in sys.path if folder.endswith("lib-dynload")]
    for folder in [os.path.dirname(os.__file__), *extensions]:
        root.add_folder(place(folder))
        root.add_tree(place(folder), folder, lambda name: not left_out.match(name))
    program = f"{NEW_PREFIX}/bin/python3"
    root.add_copy(program, sys.executable)
    for name in (f"{program}.{sys.version_info.minor}", "/usr/bin/python3", "/usr/bin/python"):
        root.add_link(name, program)


def add_data(root: RootFs) -> None:
    searched = [*(sysconfig.get_config_var("TZPATH") or "").split(":"), "/usr/share/zoneinfo"]
    zones = next(filter(os.path.isdir, searched), None)
    if zones:
        # `localtime` is the host's own zone.
        root.add_tree("/usr/share/zoneinfo", zones, lambda name: name not in ("localtime", "posix", "right"))
        root.add_link(place(zones), "/usr/share/zoneinfo")
    else:
        print("note this machine has no time zones, so the image has none: install tzdata")
    for locale in ("/usr/lib/locale/C.utf8", "/usr/lib/locale/C.UTF-8"):
        root.add_tree(locale, locale, lambda _: True)
    for path in ("/etc/services", "/etc/protocols", "/etc/os-release"):
        root.add_copy(path, path)
    for path, text in ETC.items():
        root.add_text(path, text)


def add_tools(root: RootFs) -> None:
    for name in TOOLS.split():
        if tool := shutil.which(name, path=SYSTEM_PATH):
            root.add_copy(f"/usr/bin/{name}", tool)
    # Ubuntu's ldconfig is a script around the real one.
    for name in ("ldconfig.real", "ldconfig"):
        if tool := shutil.which(name, path=SYSTEM_PATH):
            root.add_copy("/usr/sbin/ldconfig", tool)


def is_elf(path: str) -> bool:
    with open(path, "rb") as file:
        return file.read(4) == b"\x7fELF"


def linked_libraries(binaries: list[str]) -> list[str]:
    """The paths of all that the dynamic loader would load for them, itself included."""
    environment = {name: value for name, value in os.environ.items() if name != "LD_PRELOAD"}
    listing = subprocess.run(["ldd", *binaries], capture_output=True, env=environment, check=False).stdout
    return sorted(set(re.findall(r"^\t(?:.* => )?(/.*) \(0x\w+\)$", os.fsdecode(listing), re.MULTILINE)))


def add_libraries(root: RootFs) -> None:
    needed = linked_libraries([path for path in root.copies.values() if is_elf(path)])
    folders = [os.path.dirname(path) for path in needed if os.path.basename(path).startswith("libc.")]
    if MOVED:
        folders.insert(0, f"{PREFIX}/lib")  # conda has a C++ library of its own, newer than the system's.
    extras = []
    for name in LIBRARIES.split():
        extras += [path for folder in folders if os.path.exists(path := f"{folder}/{name}")][:1]
    searched: dict[str, None] = {}
    for path in needed + extras + linked_libraries(extras):
        target = place(path)
        if beneath(target, os.path.expanduser("~").rstrip("/") or "/root"):
            target = f"/usr/local/lib/{os.path.basename(path)}"
        root.add_copy(target, path)
        searched[os.path.dirname(target)] = None
    system_first = sorted(searched, key=lambda folder: beneath(folder, "/usr/local"))
    root.add_text("/etc/ld.so.conf", "".join(f"{folder}\n" for folder in system_first))


def main(archive: str) -> None:
    if sys.platform != "linux":
        sys.exit("only a Python for Linux can run in a container: build with --from in place of --from-host")
    root = RootFs()
    try:
        add_python(root)
        add_data(root)
        add_tools(root)
        add_libraries(root)
        root.write(archive, relocate)
    except OSError as error:
        sys.exit(str(error))
    print("digest", root.digest())
