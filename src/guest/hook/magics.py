"""What a cell can hold besides Python: `!command`, the commonest of IPython's magics, and `pip install`."""

import builtins
import os
import re
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    import ast
    from collections.abc import Callable
    from typing import Any

_INSTALLER = (
    r"(?:\S*python[\d.]* -m |\{sys\.executable\} -m |uv |sudo )?(?:pip[\d.]*|conda|mamba)(?: -\S+)* install\b"
)
_LINE = re.compile(rf"(\s*)(\w[\w., ]*=\s*)?([!%].*|{_INSTALLER}.*)", re.S)
_HARMLESS = {
    "aimport",
    "autoreload",
    "colors",
    "config",
    "load_ext",
    "matplotlib",
    "precision",
    "reload_ext",
    "xmode",
}
_AROUND_PYTHON = ("time", "timeit", "capture")
_WITH_VALUE = ("-r", "-c", "-e", "-f", "-i", "--index-url", "--extra-index-url", "--find-links", "--channel")
_KNOWN = "!command, %cd, %env, %ls, %matplotlib, %pwd, %time, %%bash, %%sh, %%time and %%writefile"


class UsageError(Exception):
    __module__ = "builtins"


def parse(source: str, as_python: "Callable[[str], ast.Module]") -> "ast.Module":
    """Only a line at which Python stumbles is translated, so strings and `%` operators stay as they are."""
    vars(builtins)["_husk_magic"] = Magics
    lines = source.split("\n")
    first = next((number for number, line in enumerate(lines) if line.strip()[:1] not in "#"), 0)
    if lines[first].startswith("%%"):
        name, _, argument = lines[first][2:].strip().partition(" ")
        if name not in _AROUND_PYTHON:
            body = "\n".join(lines[first + 1 :])
            return as_python("\n" * first + f"_husk_magic.cell({name!r}, {argument.strip()!r}, {body!r})")
        lines[first] = ""
    while True:
        try:
            return as_python("\n".join(lines))
        except SyntaxError as error:
            number = (error.lineno or 0) - 1
            if not (0 <= number < len(lines) and _LINE.fullmatch(lines[number])):
                raise
        last = number
        while lines[number].endswith("\\") and (last := last + 1) < len(lines):
            lines[number], lines[last] = lines[number][:-1] + lines[last], ""
        lines[number] = _LINE.sub(_translate, lines[number], count=1)


def _translate(match: "re.Match[str]") -> str:
    indent, target, command = match[1], match[2] or "", match[3].rstrip()
    name, _, argument = command[1:].partition(" ")
    if re.match(_INSTALLER, command.lstrip("!% ")):
        return f"{indent}_husk_magic.install({command!r})"
    if command[0] == "!":
        return f"{indent}{target}_husk_magic.shell({command[1:]!r}, {bool(target)})"
    if name in _AROUND_PYTHON:
        return indent + target + re.sub(r"^(-[nr] ?\d+\s+|-[oq]\s+)*", "", argument.strip())
    return f"{indent}{target}_husk_magic.line({name!r}, {argument.strip()!r})"


def _expanded(command: str) -> str:
    """Fills in `{expression}` and `$name` from the cell. If one doesn't evaluate, all is the shell's."""
    frame: Any = sys._getframe()
    while frame.f_code.co_filename.startswith("hook."):
        frame = frame.f_back
    names = {**frame.f_globals, **frame.f_locals}

    def value(match: "re.Match[str]") -> str:
        if match[0] in ("{{", "}}", "$$"):
            return match[0][0]
        return str(eval(match[1] or match[2], names))

    try:
        return re.sub(r"\{\{|\}\}|\$\$|(?<!\$)\{([^{}]+)\}|\$([A-Za-z_]\w*)", value, command)
    except Exception:
        return command


def _run(command: str, **options: "Any") -> "Any":
    import shutil
    import subprocess

    sys.stdout.flush()
    return subprocess.run([shutil.which("bash") or "sh", "-c", command], check=False, **options)


def _in_image(package: str) -> bool:
    from importlib import metadata

    try:
        return bool(metadata.version(package))
    except (metadata.PackageNotFoundError, ValueError):
        return False


class Magics:
    @staticmethod
    def shell(command: str, captured: bool = False) -> "list[str] | None":
        if captured:
            return list(_run(_expanded(command), stdout=-1, stderr=-2, errors="replace").stdout.splitlines())
        if status := _run(_expanded(command)).returncode:
            print(f"[the command exited with {status}]", file=sys.stderr)
        return None

    @staticmethod
    def install(command: str) -> None:
        words = re.split(r"[#;&|]|\s\d?>", command.partition(" install")[2])[0].split()
        named = [word for before, word in zip(["", *words], words) if before not in _WITH_VALUE]
        packages = [re.split(r"[^\w.-]", word.strip("'\""))[0] for word in named if not word.startswith("-")]
        have = [package for package in packages if _in_image(package)]
        lack = [package for package in packages if package and package not in have]
        print(
            "Nothing was installed: the sandbox has no network, and its packages come from its image."
            + (f" It has {', '.join(have)}." if have else "")
            + (f" It lacks {', '.join(lack)}, which only its operator can add." if lack else ""),
            file=sys.stderr,
        )

    @staticmethod
    def line(name: str, argument: str) -> object:
        if name == "pwd":
            return os.getcwd()
        if name == "cd":
            os.chdir(os.path.expanduser(_expanded(argument).strip("'\"") or "~"))
        elif name == "env":
            variable, *value = re.split(r"\s*=\s*|\s+", _expanded(argument), maxsplit=1)
            if not value:
                return os.environ[variable] if variable else dict(os.environ)
            os.environ[variable] = value[0]
        elif name in ("cat", "cp", "ls", "mkdir", "mv", "rm"):
            Magics.shell(f"{name} {argument}")
        elif name not in _HARMLESS:
            raise UsageError(f"%{name} needs IPython. A cell here knows {_KNOWN}")
        return None

    @staticmethod
    def cell(name: str, argument: str, body: str) -> None:
        if name in ("bash", "sh"):
            if status := _run(body).returncode:
                raise UsageError(f"%%{name} exited with {status}")
        elif name in ("writefile", "file"):
            append = argument.startswith(("-a ", "--append "))
            path = _expanded(argument.partition(" ")[2] if append else argument).strip("'\" ")
            with open(path, "a" if append else "w", encoding="utf-8") as file:
                file.write(body if body.endswith("\n") else body + "\n")
        elif name in ("html", "markdown", "latex"):
            vars(builtins)["display"]({"text/" + name: body, "text/plain": body}, raw=True)
        else:
            raise UsageError(f"%%{name} needs IPython. A cell here knows {_KNOWN}")
