"""Installs wheels by unpacking them, as the "Binary distribution format" specification lays out.

An image needs no pip for this, and none of a package's code runs.
"""

from __future__ import annotations

import csv
import glob
import importlib.metadata
import os
import pathlib
import re
import shutil
import site
import sys
import sysconfig
import time
import zipfile
import zlib
from collections.abc import Iterable
from typing import IO, NamedTuple

from image.transfer import canonical

SIZE_LIMIT = 16 << 30
# Bytecode records whole seconds, and an engine might round a fraction either way.
NOW = int(time.time())
LAUNCHER = """#!{python}
import sys
from {module} import {head}
if __name__ == "__main__":
    sys.exit({function}())
"""


class Layout(NamedTuple):
    """Where the parts of a wheel go."""

    python: str
    library: str
    scripts: str
    data: str
    include: str

    @classmethod
    def of_image(cls) -> Layout:
        library = os.path.realpath(site.getsitepackages()[0])
        return cls(sys.executable, library, *map(sysconfig.get_path, ("scripts", "data", "include")))

    @classmethod
    def of_environment(cls, folder: str) -> Layout:
        (library,) = glob.glob(f"{folder}/lib/python*/site-packages")
        return cls(f"{folder}/bin/python", library, f"{folder}/bin", folder, f"{folder}/include")


def uninstall(name: str, library: str) -> None:
    """Removes the version that a base image has, so that two don't mix."""
    for record in pathlib.Path(library).glob("*.dist-info/RECORD"):
        if canonical(record.parent.name.partition("-")[0]) != name:
            continue
        for row in list(csv.reader(record.read_text("utf-8").splitlines())):
            path = pathlib.Path(library, *row[:1]).resolve()
            if path.is_file():
                path.unlink()
            shutil.rmtree(path.parent / "__pycache__", ignore_errors=True)
            # An empty folder would still import, as a namespace package.
            for folder in path.parents:
                if (
                    pathlib.Path(library) not in folder.parents
                    or not folder.is_dir()
                    or any(folder.iterdir())
                ):
                    break
                folder.rmdir()


class Installation:
    """One wheel's."""

    def __init__(self, wheel: zipfile.ZipFile, name: str, layout: Layout) -> None:
        self.wheel = wheel
        self.python = layout.python
        self.library = layout.library
        self.scripts = layout.scripts
        self.places = {
            "purelib": layout.library,
            "platlib": layout.library,
            "scripts": layout.scripts,
            "data": layout.data,
            "headers": os.path.join(layout.include, name),
        }
        self.written: list[str] = []

    def create(self, folder: str, name: str, executable: bool) -> IO[bytes]:
        path = os.path.normpath(os.path.join(folder, name))
        if not path.startswith(folder + "/"):
            raise ValueError(f"its file {name!a} leads out of its folder")
        # The supervisor runs on this interpreter and its standard library.
        is_python = re.fullmatch(r"(python[\d.]*(\.zip|\._pth)?|pyvenv\.cfg)", os.path.basename(path))
        in_library = path.startswith(self.library + "/")
        if not in_library and (is_python or path.startswith(os.path.dirname(os.__file__) + "/")):
            raise ValueError(f"its file {name!a} would change Python itself")
        os.makedirs(os.path.dirname(path), exist_ok=True)
        # Two packages may ship the same file, and the later one wins. A link is replaced, not followed.
        if os.path.lexists(path):
            os.unlink(path)
        self.written.append(path)
        return open(
            path, "xb", opener=lambda file, flags: os.open(file, flags, 0o755 if executable else 0o644)
        )

    def unpack(self, entry: zipfile.ZipInfo) -> None:
        folder, name = self.library, entry.filename
        if data := re.fullmatch(r"[^/]+\.data/([^/]+)/(.+)", name):
            folder, name = self.places[data[1]], data[2]
        is_script = folder == self.scripts
        executable = is_script or bool(entry.external_attr >> 16 & 0o111)
        with self.wheel.open(entry) as source, self.create(folder, name, executable) as file:
            if is_script and source.peek(8).startswith(b"#!python"):  # type: ignore[attr-defined]
                source.readline()
                file.write(os.fsencode(f"#!{self.python}\n"))
            shutil.copyfileobj(source, file, 1 << 20)

    def add_launchers(self, info: pathlib.Path) -> None:
        for entry in importlib.metadata.PathDistribution(info).entry_points:
            if entry.group in ("console_scripts", "gui_scripts") and entry.attr:
                head = entry.attr.partition(".")[0]
                text = LAUNCHER.format(
                    python=self.python, module=entry.module, head=head, function=entry.attr
                )
                with self.create(self.scripts, entry.name, executable=True) as file:
                    file.write(text.encode())

    def run(self) -> None:
        infos = [name for name in self.wheel.namelist() if re.fullmatch(r"[^/]+\.dist-info/METADATA", name)]
        if len(infos) != 1:
            raise ValueError("it doesn't have exactly one .dist-info folder")
        for entry in self.wheel.infolist():
            if not entry.is_dir():
                self.unpack(entry)
        info = pathlib.Path(self.library, infos[0]).parent
        self.add_launchers(info)
        for path in self.written:
            os.utime(path, (NOW, NOW))
        with open(info / "RECORD", "w", encoding="utf-8", newline="") as record:
            csv.writer(record).writerows(
                (os.path.relpath(path, self.library), "", "") for path in self.written
            )


def install_all(wheels: Iterable[tuple[str, IO[bytes]]], layout: Layout) -> dict[str, list[str]]:
    """Returns each package's files."""
    installed = {}
    unpacked = 0
    for filename, file in wheels:
        name = canonical(filename.partition("-")[0])
        try:
            wheel = zipfile.ZipFile(file)
            unpacked += sum(entry.file_size for entry in wheel.infolist())
            if unpacked > SIZE_LIMIT:
                raise ValueError(f"the packages would unpack to more than {SIZE_LIMIT >> 30} GiB")
            uninstall(name, layout.library)
            installation = Installation(wheel, name, layout)
            installation.run()
        except (OSError, KeyError, ValueError, zipfile.BadZipFile, zlib.error) as error:
            sys.exit(f"can't install {filename}: {error}")
        installed[name] = installation.written
    return installed
