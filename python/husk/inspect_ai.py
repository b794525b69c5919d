"""A sandbox for inspect_ai, with one Session for each sample. inspect_ai finds it by its name:

Task(..., sandbox="husk")
Task(..., sandbox=("husk", "data"))  # an image
Task(..., sandbox=SandboxEnvironmentSpec("husk", HuskConfig(image="data", memory="2g")))
"""

from __future__ import annotations

import errno
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Literal, overload

from inspect_ai.util import (
    ExecResult,
    OutputLimitExceededError,
    SandboxEnvironment,
    SandboxEnvironmentConfigType,
    SandboxEnvironmentLimits,
    SandboxTimeoutError,
    SandboxUserUnsupportedError,
    sandboxenv,
)
from pydantic import BaseModel

from ._session import Session
from .errors import InvalidInputError, SessionEndedError
from .options import Engine

# As in a shell.
NOT_STARTED = 126
SIGNALED = 128
SIGKILL = 9

# How the shell command ends with which inspect_ai starts a sample's setup script.
SETUP_LAUNCHER = 'exec env "PATH=$inspect_image_path" "$1"'
# As Linux reads it: an interpreter, and the rest of the line as one argument.
SHEBANG = re.compile(rb"\s*#![ \t]*([^ \t\n]+)[ \t]*([^\n]*?)[ \t]*$", re.MULTILINE)


class HuskConfig(BaseModel, frozen=True, extra="forbid"):
    """Each sample's container. The names are those of Session()."""

    image: str | None = None
    memory: int | str = "1g"
    cpus: float | None = None
    pids: int | None = None
    tmp_size: int | str | None = None
    engine: Engine | None = None
    runtime: str | None = None
    kubernetes_namespace: str | None = None
    lifetime: float | str = "24h"


@sandboxenv(name="husk")
class HuskSandbox(SandboxEnvironment):
    """It has one user, who isn't root, and no network."""

    def __init__(self, session: Session, config: HuskConfig) -> None:
        super().__init__()
        self.session = session
        self._lifetime = config.lifetime

    @classmethod
    def default_concurrency(cls) -> int:
        return 2 * (os.cpu_count() or 1)

    @classmethod
    def config_deserialize(cls, config: dict[str, Any]) -> HuskConfig:
        return HuskConfig(**config)

    @classmethod
    async def sample_init(
        cls, task_name: str, config: SandboxEnvironmentConfigType | None, metadata: dict[str, str]
    ) -> dict[str, SandboxEnvironment]:
        if config is None or isinstance(config, str):
            config = HuskConfig(image=config)
        if not isinstance(config, HuskConfig):
            raise TypeError(
                f"husk's config must be an image's name or a HuskConfig, not {type(config).__name__}"
            )
        # A model may think for any time between two calls.
        session = await Session.start_async(**config.model_dump(), idle_timeout=config.lifetime)
        return {"default": cls(session, config)}

    @classmethod
    async def sample_cleanup(
        cls,
        task_name: str,
        config: SandboxEnvironmentConfigType | None,
        environments: dict[str, SandboxEnvironment],
        interrupted: bool,
    ) -> None:
        for environment in environments.values():
            await environment.as_type(HuskSandbox).session.close_async()

    async def exec(
        self,
        cmd: list[str],
        input: str | bytes | None = None,
        cwd: str | None = None,
        env: dict[str, str] | None = None,
        user: str | None = None,
        timeout: int | None = None,
        timeout_retry: bool = True,
        concurrency: bool = True,
    ) -> ExecResult[str]:
        check_user(user)
        cmd = await self._with_interpreter(cmd)
        try:
            result = await self.session.exec_async(
                cmd,
                input=input,
                cwd=cwd,
                env=env,
                timeout=timeout or self._lifetime,
                max_output=SandboxEnvironmentLimits.MAX_EXEC_OUTPUT_SIZE,
            )
        except InvalidInputError as error:
            # A command that is too long, or has a NUL, is the model's failure.
            return ExecResult(False, NOT_STARTED, "", str(error))
        if result.outcome == "cancelled":
            raise SessionEndedError("the session was closed while the command ran", "close")
        if result.timed_out:
            output = result.stdout + result.stderr
            raise SandboxTimeoutError(f"Command timed out after {timeout} seconds", output, reason="command")
        if result.outcome == "output_limit":
            limit = SandboxEnvironmentLimits.MAX_EXEC_OUTPUT_SIZE_STR
            raise OutputLimitExceededError(limit, result.stdout + result.stderr)
        if result.exit_code == NOT_STARTED and result.stderr.rstrip().endswith(
            f"{cmd[0]}: Permission denied"
        ):
            raise PermissionError(errno.EACCES, "Permission denied", cmd[0])
        code = SIGNALED + (result.signal or SIGKILL) if result.exit_code is None else result.exit_code
        note = "\nKilled: out of memory\n" if result.outcome == "out_of_memory" else ""
        return ExecResult(result.succeeded, code, result.stdout, result.stderr + note)

    async def _with_interpreter(self, cmd: list[str]) -> list[str]:
        """No file in /tmp can be executed, so a setup script is handed to the interpreter that it names."""
        if len(cmd) != 5 or cmd[1] != "-c" or not cmd[2].endswith(SETUP_LAUNCHER):
            return cmd
        shell, _, launcher, name, script = cmd
        line = SHEBANG.match(await self.read_file(script, text=False))
        interpreter = [os.fsdecode(word) for word in line.groups() if word] if line else [shell]
        return [shell, "-c", launcher.removesuffix('"$1"') + '"$@"', name, *interpreter, script]

    async def write_file(self, file: str, contents: str | bytes, *, user: str | None = None) -> None:
        check_user(user)
        with as_tool_error(file):
            await self.session.write_file_async(file, contents)

    @overload
    async def read_file(self, file: str, text: Literal[True] = True, *, user: str | None = None) -> str: ...

    @overload
    async def read_file(self, file: str, text: Literal[False], *, user: str | None = None) -> bytes: ...

    async def read_file(self, file: str, text: bool = True, *, user: str | None = None) -> str | bytes:
        check_user(user)
        with as_tool_error(file):
            content = await self.session.read_file_async(
                file, limit=SandboxEnvironmentLimits.MAX_READ_FILE_SIZE
            )
        return content.decode() if text else content


def check_user(user: str | None) -> None:
    if user not in (None, "nobody", "65534"):
        raise SandboxUserUnsupportedError(f"husk runs everything as nobody, and can't switch to {user!r}")


@contextmanager
def as_tool_error(file: str) -> Iterator[None]:
    """inspect_ai tells the model of only some errors, by their `filename`. Any other ends the sample."""
    try:
        yield
    except OSError as error:
        if error.errno == errno.EFBIG:
            raise OutputLimitExceededError(SandboxEnvironmentLimits.MAX_READ_FILE_SIZE_STR, None) from None
        if isinstance(error, (FileNotFoundError, IsADirectoryError)):
            raise OSError(error.errno, os.strerror(error.errno or 0), file) from None
        raise PermissionError(error.errno, error.strerror, file) from None
