"""Checks that the image has the shared libraries which new packages load, and adds the host's if it may."""

from __future__ import annotations

import concurrent.futures
import importlib.machinery
import mmap
import os
import re
import shutil
import subprocess
import sys

from image.nobody import as_nobody
from image.transfer import ask, files_in, tell

FROM_HOST = "/usr/local/lib/husk"
# glibc's two complaints, and musl's.
NOT_FOUND = re.compile(
    r"^\t(\S+) => not found$|([^\s/]+): (version `\S+') not found \("
    r"|Error loading shared library (\S+): No such",
    re.MULTILINE,
)


def cache_libraries() -> None:
    """Without the cache, the loader tries dozens of folders for each library."""
    if os.path.exists("/etc/ld.so.conf") and os.path.exists("/sbin/ldconfig"):
        subprocess.run(["/sbin/ldconfig", "-X"], check=True)


def is_shared_object(path: str) -> bool:
    if not re.search(r"\.so(\.[\d.]+)?$", path) or not os.path.isfile(path):
        return False
    with open(path, "rb") as file:
        return file.read(4) == b"\x7fELF"


def is_extension(path: str) -> bool:
    name, _, suffix = os.path.basename(path).partition(".")
    if f".{suffix}" not in importlib.machinery.EXTENSION_SUFFIXES:
        return False
    with open(path, "rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        return suffix != "so" or content.find(os.fsencode(f"PyInit_{name}")) >= 0


def unresolved(paths: list[str], shipped: set[str]) -> dict[str, set[str]]:
    """Asks the loader, as ldd does. A library that some package ships is taken to be loaded by it."""
    with open("/proc/self/maps") as maps:
        loader = re.findall(r"/\S*/ld-[^/\s]*$", maps.read(), re.MULTILINE)[0]
    command = [loader, "--list"] if "musl" in loader else [loader]

    def lacking(path: str) -> set[str]:
        said = as_nobody([*command, path], LD_TRACE_LOADED_OBJECTS="1").stdout
        return {" ".join(filter(None, found)) for found in NOT_FOUND.findall(said)} - shipped

    with concurrent.futures.ThreadPoolExecutor(4) as threads:
        return {path: names for path, names in zip(paths, threads.map(lacking, paths)) if names}


def copy_from_host(names: set[str]) -> None:
    present = subprocess.run(
        ["/sbin/ldconfig", "-p"], capture_output=True, text=True, check=True
    ).stdout.split()
    os.makedirs(FROM_HOST, exist_ok=True)
    for name, file in files_in(ask("libraries", " ".join(sorted(names))), "/opt/husk", "copying libraries"):
        if name not in present:
            with open(f"{FROM_HOST}/{name}", "wb") as copy:
                shutil.copyfileobj(file, copy)
    with open("/etc/ld.so.conf", "a") as settings:
        print(FROM_HOST, file=settings)
    cache_libraries()


def imports(path: str, library: str) -> bool:
    """Whether the package that a file is in can be imported."""
    top = os.path.relpath(path, library).partition("/")[0].partition(".")[0]
    if not path.startswith(library + "/") or not top.isidentifier():
        return True
    return as_nobody([sys.executable, "-I", "-c", f"import {top}"]).returncode == 0


def check_libraries(installed: dict[str, list[str]], library: str, from_host: bool) -> None:
    """`installed` has each new package's files.

    Some packages have modules for optional libraries, as numba has for TBB. So a package is broken if
    it can't be imported or none of its extension modules can load, and any other gap is only noted.
    """
    objects = {package: list(filter(is_shared_object, files)) for package, files in installed.items()}
    if not (paths := [path for files in objects.values() for path in files]):
        return
    tell("step", f"checking shared libraries: {len(paths)} files")
    shipped = {name for _, _, names in os.walk(library) for name in names if ".so" in name}
    missing = unresolved(paths, shipped)
    if missing and from_host:
        copy_from_host(set().union(*missing.values()))
        missing = unresolved(list(missing), shipped)
    broken = []
    for package, files in objects.items():
        if not (failing := [path for path in files if path in missing]):
            continue
        extensions = set(filter(is_extension, files))
        failing_extensions = sorted(extensions.intersection(failing))
        names = ", ".join(sorted(set().union(*(missing[path] for path in failing_extensions or failing))))
        none_loads = bool(extensions) and len(failing_extensions) == len(extensions)
        if none_loads or not imports((failing_extensions or failing)[0], library):
            broken.append(f"{package} needs {names}")
        elif failing_extensions:
            modules = [
                os.path.relpath(path, library).partition(".")[0].replace("/", ".")
                for path in failing_extensions
            ]
            some = ", ".join(modules[:3]) + (f" and {len(modules) - 3} more" if len(modules) > 3 else "")
            tell("note", f"{package} can be imported, but not {some}: the image lacks {names}")
    if broken:
        remedy = (
            "this machine lacks that too. Install it here and build again, "
            "or use {{base}} with a base that has it"
            if from_host
            else "use {{from_host}}, which copies the libraries that this machine has, "
            "or {{base}} with a base that has them"
        )
        sys.exit(f"{'; '.join(broken)[:700]}, which the image lacks: {remedy}")
