"""Runs the host's pip, with the user's settings, to fetch wheels for another Python and run none of them.

pip lacks options for two things. It judges markers by the interpreter that runs it, whatever
--python-version says. And despite --only-binary, it fetches and builds a URL that a wheel's metadata names.
So pip runs in this process, with both mended. As a second guard, it can start no program.
"""

from __future__ import annotations

import contextlib
import glob
import importlib
import io
import json
import os
import re
import shutil
import sys
import tempfile
from typing import Any

from image.find_pip import make_importable

STARTS_A_PROGRAM = {"subprocess.Popen", "os.exec", "os.posix_spawn", "os.spawn", "os.system"}


def forbid_programs() -> None:
    """Build back ends and version control all run as programs. pip does without the others that it tries."""
    keyring = shutil.which("keyring")

    def hook(event: str, args: tuple[Any, ...]) -> None:
        if event in STARTS_A_PROGRAM and (keyring is None or args[0] != keyring):
            raise PermissionError(f"husk doesn't let pip start {args[0]}")

    sys.addaudithook(hook)


def forbid_urls() -> None:
    requirement = importlib.import_module("pip._internal.req.req_install").InstallRequirement
    refusal = importlib.import_module("pip._internal.exceptions").InstallationError
    initialize = requirement.__init__

    def checked(self: Any, *args: Any, **kwargs: Any) -> None:
        initialize(self, *args, **kwargs)
        if self.link or self.req.url:
            parent = getattr(self.comes_from, "name", "a requirement")
            raise refusal(f"{parent} asks for {self.name} from a URL, and husk takes only an index's wheels")

    requirement.__init__ = checked


def use_markers(environment: dict[str, str]) -> None:
    markers: Any = importlib.import_module("pip._vendor.packaging.markers")
    probe = {**environment, "os_name": "husk"}
    markers.default_environment = probe.copy
    if not markers.Marker("os_name == 'husk'").evaluate():
        sys.exit("this version of pip can't be made to resolve for another Python: use an older one")
    markers.default_environment = environment.copy


def check_grammar(lines: list[str]) -> None:
    """Some versions of pip answer a misspelt marker with a traceback."""
    parser = importlib.import_module("pip._vendor.packaging.requirements")
    for line in lines:
        requirement = line.partition(" --hash")[0]
        try:
            parser.Requirement(requirement)
        except ValueError:
            sys.exit(f"{requirement[:200]!a} has a version or a marker that pip can't read")


class Transcript(io.StringIO):
    """Keeps what pip prints, and passes on the lines that show progress."""

    def write(self, text: str) -> int:
        for step in re.findall(
            r"^ *((?:Collecting|Downloading) [^\n]*?)(?: \(from .*)?$", text, re.MULTILINE
        ):
            print("step", step[0].lower() + step[1:], file=sys.__stdout__, flush=True)
        return super().write(text)


def explain(transcript: str, target: dict[str, Any]) -> str:
    retries = re.findall(r"connection broken by (.*)", transcript)
    if retries and "(from versions: none)" in transcript:
        return f"pip can't reach its index ({retries[-1][:600]}): check pip's settings, or use --wheels"
    missing = re.search(r"No matching distribution found for (.*)", transcript)
    if missing:
        return (
            f"found no wheel of {missing[1][:200]} for CPython {target['version']} on "
            f"{target['platforms'][0]}. husk never builds from source: check the name and pip's "
            "index settings, and choose a version that has a wheel"
        )
    _, _, complaint = transcript.partition("ERROR: ")
    complaint = complaint.partition("To fix this you could try")[0] or transcript[-800:]
    return " ".join(complaint.split())[:900]


def offline_options(folder: str) -> list[str]:
    # pip would also follow the links in any web page that the folder holds.
    only_wheels = tempfile.mkdtemp()
    for wheel in glob.glob(os.path.join(glob.escape(os.path.abspath(folder)), "*.whl")):
        os.symlink(wheel, os.path.join(only_wheels, os.path.basename(wheel)))
    os.environ["PIP_CONFIG_FILE"] = os.devnull
    return ["--isolated", "--no-index", f"--find-links={only_wheels}"]


def main(target_json: str, destination: str, offline_folder: str) -> None:
    target = json.loads(target_json)
    forbid_programs()
    make_importable()
    pip = importlib.import_module("pip._internal.cli.main")
    use_markers(target["markers"])
    forbid_urls()

    os.makedirs(destination)
    requirements = os.path.join(destination, "requirements.txt")
    lines = sys.stdin.readlines()
    check_grammar([line.strip() for line in lines])
    with open(requirements, "w") as file:
        file.writelines(lines)
    # Settings of the user's that would leave packages out, or hide why pip failed.
    os.environ.update(PIP_REQUIRE_VIRTUALENV="0", PIP_NO_DEPS="0", PIP_QUIET="0")
    args = [
        "download",
        "--only-binary=:all:",
        "--implementation=cp",
        f"--python-version={target['version']}",
        f"--abi={target['abi']}",
        *(f"--platform={platform}" for platform in target["platforms"]),
        f"--dest={destination}",
        f"--requirement={requirements}",
        "--no-input",
        "--no-color",
        "--progress-bar=off",
        "--disable-pip-version-check",
        *(offline_options(offline_folder) if offline_folder else []),
    ]
    transcript = Transcript()
    with contextlib.redirect_stdout(transcript), contextlib.redirect_stderr(transcript):
        status = pip.main(args)
    if status != 0:
        said = transcript.getvalue().replace(f"-r {requirements} (line ", "(requirement ")
        sys.exit(explain(said, target))
