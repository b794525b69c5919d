"""Builds a wheel from a source archive, as the script's user, in a container with no network and only /build.

The package's code runs in a child. This process is PID 1 and can't be traced, so it keeps the limits.
"""

from __future__ import annotations

import base64
import ctypes
import json
import os
import re
import select
import shutil
import signal
import subprocess
import sys
import sysconfig
import time
import venv
from typing import Any

from image.archive import unpack
from image.transfer import as_word, ask, files_in, tell
from image.wheels import Layout, install_all

ROOT = "/build"
OUTPUT_LIMIT = 64 << 20
PR_SET_DUMPABLE = 4
COMPILER = "a C compiler"
LACKS = {
    r"fatal error: '?([\w./+-]+\.h\w*)'?(?:: No such| file not found)": r"the header \1",
    r"(?:command|unable to execute) '[^']*(?:cc|clang|\+\+)'(?: failed)?: No such|Unknown compiler": COMPILER,
    r"No CMAKE_C\w*_COMPILER could be found|CMAKE_C\w*_COMPILER not set": COMPILER,
    r"can't find Rust compiler|Cargo, the Rust package manager|Rust not found": "a Rust compiler",
    r"\b([\w+-]+)(?: executable not found|: (?:command )?not found)": r"the program \1",
    r"No such file or directory: '([\w+-]*(?:config|make|cc|swig|cargo|git))'": r"the program \1",
    r"cannot find -l([\w.+-]+)": r"the library lib\1",
    r"Package '?([\w.+-]+)'?,? (?:was not found in|required by \S+ not found)": r"the library \1",
    r"Temporary failure in name resolution|Network is unreachable": "a network, which no build has",
}


class Failed(Exception):
    """The back end's failure, with the end of its output."""


class Build:
    def __init__(self, folder: str, seconds: float, caller: str) -> None:
        self.folder = folder
        self.limit = self.seconds_left = seconds
        self.caller = caller
        self.printed = 0
        try:
            with open(f"{folder}/pyproject.toml", "rb") as file:
                settings = file.read(1 << 20)
        except FileNotFoundError:
            settings = b""
        self.backend = json.loads(ask("backend", base64.b64encode(settings).decode()).readline())
        self.environment = f"{ROOT}/env"

    def install(self, requirements: list[str]) -> None:
        """Into an environment of their own, so that the base's packages make no difference."""
        venv.create(self.environment, clear=True, symlinks=True)
        wheels = ask("wheels", as_word(requirements))
        install_all(files_in(wheels, ROOT), Layout.of_environment(self.environment))

    def follow(self, child: subprocess.Popen[bytes], output: int) -> str:
        tail, deadline = b"", time.monotonic() + self.seconds_left
        while True:
            ended = child.poll() is not None
            ready = select.select([output], [], [], 0 if ended else 0.1)[0]
            piece = os.read(output, 1 << 16) if ready else b""
            tail = (tail + piece)[-(1 << 17) :]
            self.printed += len(piece)
            self.seconds_left = deadline - time.monotonic()
            if self.printed > OUTPUT_LIMIT:
                sys.exit(f"it printed more than {OUTPUT_LIMIT >> 20} MiB")
            if self.seconds_left < 0:
                sys.exit(f"it hadn't ended after {self.limit:g} s; {{{{build_timeout}}}} allows more")
            if ended and not piece:
                return tail.decode(errors="replace")

    def call(self, hook: str, *arguments: str) -> Any:
        result = f"{ROOT}/{hook}.json"
        order = json.dumps([self.backend["name"], self.backend["path"], hook, arguments, result])
        path = f"{self.environment}/bin:{os.environ.get('PATH', '')}"
        # The writing end stays open here too, so that a child which closes its own leaves nothing to spin on.
        output, written = os.pipe()
        child = subprocess.Popen(
            [f"{self.environment}/bin/python", "-I", "-c", self.caller, order],
            cwd=self.folder,
            env={**os.environ, "PATH": path, "HOME": ROOT, "TMPDIR": ROOT, "LANG": "C.UTF-8"},
            stdin=subprocess.DEVNULL,
            stdout=written,
            stderr=written,
        )
        said = self.follow(child, output)
        if child.returncode == -signal.SIGKILL or "No space left on device" in said:
            sys.exit("it ran out of memory, in which its files are kept too")
        if child.returncode != 0 or not os.path.isfile(result):
            raise Failed(said.strip() or f"its back end ended with code {child.returncode}, and no result")
        with open(result) as file:
            return json.loads(file.read(1 << 20))

    def run(self) -> str:
        self.install(self.backend["requires"])
        if more := self.call("get_requires_for_build_wheel"):
            self.install([*self.backend["requires"], *more])
        os.mkdir(f"{ROOT}/out")
        return f"{ROOT}/out/{self.call('build_wheel', f'{ROOT}/out')}"


def explain(said: str, folder: str) -> None:
    lacks = {found.expand(what): None for sign, what in LACKS.items() for found in re.finditer(sign, said)}
    # A build that stops at the first tool that it misses would stop at the compiler next.
    has_c = any(
        name.endswith((".c", ".cpp", ".cc", ".pyx")) for _, _, names in os.walk(folder) for name in names
    )
    if lacks and has_c and not any(map(shutil.which, ("cc", "gcc", "clang"))):
        lacks[COMPILER] = None
    if COMPILER in lacks and not os.path.exists(f"{sysconfig.get_path('include')}/Python.h"):
        lacks["the header Python.h"] = None
    for what in list(lacks)[:8]:
        tell("lacks", what[:100])
    tell("failed", " ".join(said.splitlines()[-4:])[-400:])


def main(seconds: str, caller: str) -> None:
    ctypes.CDLL(None).prctl(PR_SET_DUMPABLE, 0, 0, 0, 0)
    try:
        for name, file in files_in(sys.stdin.buffer, ROOT):
            folder = unpack(name, file, f"{ROOT}/source")
    except Exception as error:  # Each decompressor has errors of its own.
        sys.exit(f"its archive is refused: {error}")
    try:
        wheel = Build(folder, float(seconds), caller).run()
        if not os.path.isfile(wheel):
            raise Failed("its back end wrote no wheel")
        tell("wheel", os.path.basename(wheel))
        with open(wheel, "rb") as file:
            while piece := file.read(3 << 14):
                tell("data", base64.b64encode(piece).decode())
    except Failed as failure:
        explain(str(failure), folder)
    except (OSError, TypeError, ValueError) as error:
        sys.exit(str(error))
