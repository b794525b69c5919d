"""Runs the host's pip, with the user's settings, to fetch packages for another Python and run none of them.

pip lacks options for three things. It judges markers by the interpreter that runs it, whatever
--python-version says. It fetches and builds a URL that a wheel's metadata names. And it can't so much as
download a source archive without unpacking and running it. So pip runs in this process, with these mended,
and has husk build each archive in a container. As a second guard, it can start no program.
"""

from __future__ import annotations

import contextlib
import importlib
import io
import json
import os
import re
import shutil
import sys
import tempfile
import zipfile
from typing import Any

from image.documents import allows, packaging
from image.find_pip import make_importable
from image.transfer import as_word, ask, canonical, tell

STARTS_A_PROGRAM = {"subprocess.Popen", "os.exec", "os.posix_spawn", "os.spawn", "os.system"}
ARCHIVES = (".whl", ".tar.gz", ".tgz", ".tar.bz2", ".tar.xz", ".zip")
UNSUITED = "this version of pip can't be made to resolve safely for another Python: use an older one"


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
            raise refusal(
                f"{parent} asks for {self.name} from a URL, and husk takes packages only from an index"
            )

    requirement.__init__ = checked


def replace(owner: object, name: str, new: object) -> Any:
    """Returns the old one."""
    old = getattr(owner, name, None) or sys.exit(UNSUITED)
    setattr(owner, name, new)
    return old


def stand_in(name: str, version: str) -> str:
    """For an archive that didn't build. pip goes on with no dependencies of it, and so finds the next."""
    path = os.path.join(tempfile.mkdtemp(), "stand-in.whl")
    info = f"{name.replace('-', '_')}-{version}.dist-info"
    with zipfile.ZipFile(path, "w") as wheel:
        wheel.writestr(f"{info}/METADATA", f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n")
        wheel.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\n")
    return path


def build_elsewhere() -> None:
    """pip still chooses an archive, downloads it and checks its hash. The built wheel gives the metadata."""
    prepare = importlib.import_module("pip._internal.operations.prepare")
    metadata = importlib.import_module("pip._internal.metadata")
    finder = importlib.import_module("pip._internal.index.package_finder")
    versions: dict[str, str] = {}

    def candidates(self: Any, found: list[Any]) -> list[Any]:
        """Where any wheel will do, no archive is offered, also while pip backtracks."""
        fitting: list[Any] = all_candidates(self, found)
        if any(one.link.is_wheel and not one.link.is_yanked for one in fitting):
            return [one for one in fitting if one.link.is_wheel]
        versions.update({one.link.filename: str(one.version) for one in fitting})
        return fitting

    def distribution(requirement: Any, *args: Any, **kwargs: Any) -> Any:
        if requirement.link.is_wheel:
            return of_wheel(requirement, *args, **kwargs)
        name, filename = canonical(requirement.name), requirement.link.filename
        order = {
            "name": name,
            "version": versions[filename],
            "file": filename,
            "path": requirement.local_file_path,
        }
        wheel = json.loads(ask("build", as_word(order)).readline())
        built = metadata.FilesystemWheel(wheel or stand_in(name, versions[filename]))
        requirement.get_dist = lambda: metadata.get_wheel_distribution(built, name)
        return requirement.get_dist()

    all_candidates = replace(finder.CandidateEvaluator, "get_applicable_candidates", candidates)
    of_wheel = replace(prepare, "_get_prepared_distribution", distribution)
    replace(prepare, "unpack_file", lambda *_: None)
    # Where the index serves an archive's metadata, pip 23.3 and newer unpack it from another module.
    for name in ("untar_file", "unzip_file"):
        replace(importlib.import_module("pip._internal.utils.unpacking"), name, lambda *_, **__: None)
    replace(
        importlib.import_module("pip._internal.cli.cmdoptions"), "check_dist_restriction", lambda *_: None
    )


def use_markers(environment: dict[str, str]) -> None:
    markers = packaging("markers")
    probe = {**environment, "os_name": "husk"}
    markers.default_environment = probe.copy
    if not markers.Marker("os_name == 'husk'").evaluate():
        sys.exit(UNSUITED)
    markers.default_environment = environment.copy


def check_grammar(lines: list[str]) -> None:
    """Some versions of pip answer a misspelt marker with a traceback."""
    parser = packaging("requirements")
    for line in lines:
        requirement = line.partition(" --hash")[0]
        try:
            parser.Requirement(requirement)
        except ValueError:
            sys.exit(f"{requirement[:200]!a} has a version or a marker that pip can't read")


class Transcript(io.StringIO):
    """Keeps what pip prints, and passes on the lines that show progress."""

    count = 0

    def write(self, text: str) -> int:
        for verb, what in re.findall(
            r"^ *(Collecting|Downloading) ([^\n]*?)(?: \(from .*)?$", text, re.MULTILINE
        ):
            self.count += verb == "Collecting"
            tell("step", f"getting packages: {self.count} so far, {what.rpartition('/')[2]}")
        return super().write(text)


def explain(transcript: str, target: dict[str, Any]) -> str:
    retries = re.findall(r"connection broken by (.*)", transcript)
    if retries and "(from versions: none)" in transcript:
        return f"pip can't reach its index ({retries[-1][:600]}): check pip's settings, or use {{{{wheels}}}}"
    missing = re.search(r"No matching distribution found for (.*)", transcript)
    if missing:
        return (
            f"found no wheel or source archive of {missing[1][:200]} for CPython {target['version']} on "
            f"{target['platforms'][0]}: check the name, the version and pip's index settings"
        )
    if "Traceback (most recent call last)" in transcript:
        return f"pip crashed ({transcript.strip().splitlines()[-1][:600]})"
    _, _, complaint = transcript.partition("ERROR: ")
    complaint = complaint.partition("To fix this you could try")[0] or transcript[-800:]
    return " ".join(complaint.split())[:900]


def offline_options(folder: str) -> list[str]:
    # pip would also follow the links in any web page that the folder holds.
    only_packages = tempfile.mkdtemp()
    for name in os.listdir(folder):
        if name.endswith(ARCHIVES):
            os.symlink(os.path.abspath(os.path.join(folder, name)), os.path.join(only_packages, name))
    os.environ["PIP_CONFIG_FILE"] = os.devnull
    return ["--isolated", "--no-index", f"--find-links={only_packages}"]


def check_python(wanted: list[list[str]], version: str) -> None:
    for specifier, where in wanted:
        try:
            if allows(specifier, version):
                continue
        except ValueError:
            sys.exit(f"{where} has a requires-python that pip can't read")
        sys.exit(
            f"{where} asks for Python {specifier[:100]}, and the base has {version}: choose another with "
            "{{base}}, or with {{from_host}} and {{python}}"
        )


def written(path: str, lines: list[str]) -> str:
    with open(path, "w") as file:
        file.writelines(f"{line}\n" for line in lines)
    return path


def main(destination: str, offline_folder: str) -> None:
    order = json.loads(sys.stdin.buffer.readline())
    target = order["target"]
    forbid_programs()
    make_importable()
    check_python(order["pythons"], target["version"])
    if not order["requirements"]:
        return
    pip = importlib.import_module("pip._internal.cli.main")
    use_markers(target["markers"])
    forbid_urls()
    build_elsewhere()

    check_grammar(order["requirements"] + order["constraints"])
    lists = tempfile.mkdtemp()
    # A file's own options would lift the user's ban on building, and --isolated would hide it.
    ban = ["--only-binary=:all:"] * (os.environ.get("PIP_ONLY_BINARY") == ":all:")
    requirements = written(f"{lists}/requirements", order["requirements"] + order["options"] + ban)
    # Settings of the user's that would leave packages out, or hide why pip failed.
    os.environ.update(PIP_REQUIRE_VIRTUALENV="0", PIP_NO_DEPS="0", PIP_QUIET="0")
    args = [
        "download",
        "--no-binary=:none:",
        "--implementation=cp",
        f"--python-version={target['version']}",
        f"--abi={target['abi']}",
        *(f"--platform={platform}" for platform in target["platforms"]),
        f"--dest={destination}",
        f"--requirement={requirements}",
        f"--constraint={written(f'{lists}/constraints', order['constraints'])}",
        "--no-input",
        "--no-color",
        "--progress-bar=off",
        "--disable-pip-version-check",
        *["--no-deps"] * order["exact"],
        *(offline_options(offline_folder) if offline_folder else []),
    ]
    transcript = Transcript()
    with contextlib.redirect_stdout(transcript), contextlib.redirect_stderr(transcript):
        status = pip.main(args)
    if status != 0:
        said = transcript.getvalue().replace(f"-r {requirements} (line ", "(requirement ")
        sys.exit(explain(said, target))
