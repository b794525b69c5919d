"""Records the commands that `os` and `subprocess` start."""

from __future__ import annotations

import os
import re
import shutil
import subprocess
from collections.abc import Callable, Iterable
from typing import Any

from .. import inputs, recorder

_NOTHING = ["/bin/sh", "-c", ":"]
_SHELL_WORD = re.compile(
    "case|cd|command|echo|eval|exec|exit|export|for|if|kill|printf|pwd|read|set|source|test|time|trap|type"
    "|ulimit|umask|unset|until|while"
)


def _missing_program(argv: list[str]) -> str:
    """Also a shell's first, so that a command behaves alike with a shell and without."""
    program = "".join(argv[:1])
    if os.path.basename(program) in ("sh", "bash") and argv[1:2] == ["-c"]:
        first = re.match(r"\s*([\w/][\w./-]*)(\s|$)", "".join(argv[2:3]))
        program = first[1] if first and not _SHELL_WORD.fullmatch(first[1]) else program
    return "" if shutil.which(program) else program


def _record(api: str, words: Iterable[Any], carry_out: Callable[[bool], Any]) -> Any:
    argv = [os.fsdecode(word) for word in words]
    is_shell = argv[:2] == _NOTHING[:2] and len(argv) > 2
    text = argv[2] if is_shell else " ".join(argv)
    with recorder.call("command_injection", api, text, argv=[*map(recorder.steady, argv)]), recorder.paused():
        if missing := _missing_program(argv):
            recorder.note(f"the image has no {missing}, so a program that does nothing stood in for it")
        return carry_out(not missing)


def _wrap_popen() -> None:
    start: Any = subprocess.Popen.__init__

    def recorded(self: object, args: Any, *rest: Any, **options: Any) -> None:
        words = [args] if isinstance(args, (str, bytes, os.PathLike)) else list(args)
        shell = options.get("shell") or any(rest[7:8])

        def carry_out(really: bool) -> None:
            if really:
                start(self, words, *rest, **options)
            else:
                replaced = {"shell": False, "executable": None, "cwd": None}
                start(self, _NOTHING, *rest[:1], **{**options, **replaced})

        _record("subprocess.Popen", [*_NOTHING[:2], *words] if shell else words, carry_out)

    setattr(subprocess.Popen, "__init__", recorded)  # noqa: B010


def _wrap_os() -> None:
    system, execv, execve = os.system, os.execv, os.execve

    def recorded_system(command: Any) -> Any:
        return _record("os.system", [*_NOTHING[:2], command], lambda really: system(command) if really else 0)

    def recorded_exec(path: Any, argv: Any, env: Any = None) -> None:
        def carry_out(really: bool) -> None:
            if not really:
                execv(_NOTHING[0], _NOTHING)
            execve(path, argv, os.environ if env is None else env)

        _record("os.exec", [path, *argv[1:]], carry_out)

    def recorded_spawn(spawn: Any) -> Any:
        def recorded(path: Any, argv: Any, env: Any, **options: Any) -> Any:
            return _record(
                "os.posix_spawn",
                [path, *argv[1:]],
                lambda really: spawn(*((path, argv) if really else (_NOTHING[0], _NOTHING)), env, **options),
            )

        return recorded

    # os.popen, os.spawn* and the other os.exec* are written on top of these.
    vars(os).update(
        system=recorded_system,
        execv=recorded_exec,
        execve=recorded_exec,
        posix_spawn=recorded_spawn(os.posix_spawn),
        posix_spawnp=recorded_spawn(os.posix_spawnp),
    )


def _wrap_which() -> None:
    which = shutil.which

    def which_or_stand_in(name: Any, *rest: Any, **options: Any) -> Any:
        found = which(name, *rest, **options)
        if found or not recorder.is_on() or not recorder.asked_by_repo() or inputs.slots_in(str(name)):
            return found
        is_probe = inputs.probe and inputs.probe[1] == name
        there = not is_probe and inputs.option(f"the program {name}", "missing", "there") == "there"
        return f"/usr/bin/{name}" if there else None

    vars(shutil)["which"] = which_or_stand_in


def install() -> None:
    _wrap_which()
    _wrap_popen()
    _wrap_os()
