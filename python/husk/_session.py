from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from . import _native
from ._calls import wait, wait_async
from ._holder import Holder
from .options import CellOptions, Code, Data, Path, SessionOptions, Size, with_variables
from .results import CellResult, FileEntry, Result

if TYPE_CHECKING:
    from typing_extensions import Self, Unpack


class Session(Holder[_native.Session]):
    """An interpreter that keeps its variables and files between cells, in a container of its own.

        with Session(image="data") as session:
            session.run("x = 6")
            session.run("x * 7").value  # "42"

    Making one waits for its container. The options are those of a container, and env, files, observe,
    idle_timeout (30 minutes) and lifetime (8 hours). Once it has ended, calls raise SessionEndedError.

    Calls from several threads or tasks take turns. It belongs to the process that made it.
    """

    def __init__(self, **options: Unpack[SessionOptions]) -> None:
        super().__init__(wait(lambda call: _native.start_session(call, with_variables(options))))

    @classmethod
    async def start_async(cls, **options: Unpack[SessionOptions]) -> Self:
        """As Session(), without holding up the event loop."""
        return cls._of(await wait_async(lambda call: _native.start_session(call, with_variables(options))))

    @classmethod
    def _of(cls, handle: _native.Session) -> Self:
        session = cls.__new__(cls)
        Holder.__init__(session, handle)
        return session

    def run(self, code: Code, **options: Unpack[CellOptions]) -> CellResult:
        """Runs a cell, as a notebook does. Whatever it does gives a result.

        Among the options are timeout (10 s), input, on_stdout, collect_files and out_dir. The timeout and
        Ctrl-C interrupt the cell, and the variables stay.
        """
        return wait(lambda call: self._handle.run(call, code, dict(options)), options)

    async def run_async(self, code: Code, **options: Unpack[CellOptions]) -> CellResult:
        """The same for asyncio. Cancelling the task interrupts the cell."""
        return await wait_async(lambda call: self._handle.run(call, code, dict(options)), options)

    def exec(
        self,
        argv: Sequence[str],
        *,
        cwd: Path | None = None,
        env: Mapping[str, str] | None = None,
        **options: Unpack[CellOptions],
    ) -> Result:
        """Runs a program beside the interpreter, with no shell: for that, give ["sh", "-c", command]."""
        return wait(lambda call: self._handle.exec(call, argv, cwd, env, dict(options)), options)

    async def exec_async(
        self,
        argv: Sequence[str],
        *,
        cwd: Path | None = None,
        env: Mapping[str, str] | None = None,
        **options: Unpack[CellOptions],
    ) -> Result:
        """The same for asyncio. Cancelling the task kills the program."""
        return await wait_async(lambda call: self._handle.exec(call, argv, cwd, env, dict(options)), options)

    def write_file(self, path: Path, content: Data) -> None:
        """Makes the folders on the way. Raises OSError.

        A path is relative to the working directory, or absolute in the container. No link is followed.
        """
        wait(lambda call: self._handle.write_file(call, path, content))

    async def write_file_async(self, path: Path, content: Data) -> None:
        """The same for asyncio."""
        await wait_async(lambda call: self._handle.write_file(call, path, content))

    def read_file(self, path: Path, *, limit: Size | None = None) -> bytes:
        """Raises OSError, with EFBIG for a file over the limit, which is the size of /tmp by default."""
        return wait(lambda call: self._handle.read_file(call, path, limit))

    async def read_file_async(self, path: Path, *, limit: Size | None = None) -> bytes:
        """The same for asyncio."""
        return await wait_async(lambda call: self._handle.read_file(call, path, limit))

    def list_files(self, folder: Path = ".") -> list[FileEntry]:
        """All that is beneath a folder, in the order of the paths. Raises OSError."""
        return wait(lambda call: self._handle.list_files(call, folder))

    async def list_files_async(self, folder: Path = ".") -> list[FileEntry]:
        """The same for asyncio."""
        return await wait_async(lambda call: self._handle.list_files(call, folder))

    @property
    def ended(self) -> bool:
        """Whether calls would raise SessionEndedError."""
        return self._handle.ended()

    def __repr__(self) -> str:
        return f"<husk.Session{', ended' if self.ended else ''}>"
