from __future__ import annotations

from typing import TYPE_CHECKING

from . import _native
from ._calls import wait, wait_async
from ._holder import Holder
from ._jobs import Job, native_job
from ._session import Session
from .errors import SandboxFailedError
from .options import Code, JudgeOptions, PoolOptions, RunOptions, SessionOptions, with_variables
from .results import PoolCounts, Result, Verdict

if TYPE_CHECKING:
    from typing_extensions import Unpack


class Pool(Holder[_native.Pool]):
    """Keeps `size` containers started, each with its interpreter waiting, so that a job starts at once.

        with Pool(size=2, preload=["decimal"]) as pool:
            pool.detonate("print(6 * 7)").stdout  # "42\\n"

    Each container serves one job, unless `reuse_containers` is set: that is only for jobs that may know of
    each other. The options are those of a container, and preload, env and observe.

    Any number of threads and tasks may call it. It belongs to the process that made it.
    """

    def __init__(self, size: int = 2, **options: Unpack[PoolOptions]) -> None:
        super().__init__(_native.Pool({"size": size, **with_variables(options)}))
        self._size = size

    def detonate(self, code: Code, **options: Unpack[RunOptions]) -> Result:
        """As husk.detonate(). Waiting for a container doesn't count against the timeout."""
        return wait(lambda call: self._handle.detonate(call, code, dict(options)), options)

    async def detonate_async(self, code: Code, **options: Unpack[RunOptions]) -> Result:
        """The same for asyncio, with no thread of its own. Cancelling the task ends the run."""
        return await wait_async(lambda call: self._handle.detonate(call, code, dict(options)), options)

    def judge(self, job: Job, **options: Unpack[JudgeOptions]) -> Verdict:
        """Runs one job of the kind that run_batch() takes, with its test or its cases."""
        verdict: Verdict = wait(lambda call: self._handle.judge(call, native_job(job, "job"), dict(options)))
        if verdict.result.outcome == "cancelled":
            raise SandboxFailedError("the pool was closed while the job ran, so there is no verdict")
        return verdict

    def session(self, **options: Unpack[SessionOptions]) -> Session:
        """A Session in one of the idle containers, which the pool replaces. It is independent of the pool."""
        return Session._of(wait(lambda call: self._handle.session(call, dict(options))))

    async def session_async(self, **options: Unpack[SessionOptions]) -> Session:
        """The same for asyncio."""
        return Session._of(await wait_async(lambda call: self._handle.session(call, dict(options))))

    def wait_until_ready(self) -> None:
        """Waits until every container is ready and idle. Raises the Error that keeps one from starting."""
        wait(self._handle.wait_until_ready, cancellable=False)

    async def wait_until_ready_async(self) -> None:
        """The same for asyncio."""
        await wait_async(self._handle.wait_until_ready, cancellable=False)

    def counts(self) -> PoolCounts:
        """The containers and the waiting jobs at this moment."""
        return self._handle.counts()

    def __repr__(self) -> str:
        return f"<husk.Pool of {self._size}{', closed' if self._closed else ''}>"
