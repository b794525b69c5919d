"""What the calls return: frozen dataclasses, which can be pickled. Times are in seconds, and sizes in bytes.

All that a script wrote is the script's. Don't trust it.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from . import _notebook
from .errors import Error

Outcome = Literal[
    "exited", "signaled", "timed_out", "output_limit", "out_of_memory", "cancelled", "not_started"
]
Category = Literal["network", "fs_write", "fs_read", "process_spawn", "privilege", "opaque_escape_hatch"]


@dataclass(frozen=True)
class OutputFile:
    """A regular file that the script made or changed."""

    path: str
    size: int
    content: bytes | None = field(repr=False)
    """With `collect_files`, unless it went to `out_dir`."""


@dataclass(frozen=True)
class SkippedFile:
    """A file that didn't go in, or didn't come out."""

    path: str
    reason: str


@dataclass(frozen=True)
class Event:
    """One kind of attempt of an observed script's."""

    category: Category
    action: str
    target: str
    blocked: bool | None
    source: Literal["kernel", "python"]
    """A script can neither forge nor silence the kernel's. Python's are advisory, as are `line` and `url`."""
    count: int
    argv: list[str]
    line: int | None
    url: str


@dataclass(frozen=True)
class Report:
    """What a script tried."""

    events: list[Event]
    complete: bool
    reasons: list[str]
    """Why events may be missing."""
    clear_of: list[Category]
    """For a gate: the categories that have no event, and can't be missing one."""


@dataclass(frozen=True, repr=False)
class Result:
    """How a run ended. A figure that couldn't be measured is None."""

    outcome: Outcome
    exit_code: int | None
    """Only with the outcome "exited"."""
    signal: int | None
    """Only with the outcome "signaled"."""
    succeeded: bool
    """It exited with 0."""
    timed_out: bool

    stdout_bytes: bytes
    stderr_bytes: bytes

    duration: float
    """From the script's release to its end."""
    cpu_time: float | None
    peak_memory: int | None
    starved: float | None
    """Of the duration, how long the host kept the script waiting."""
    out_of_cpu_time: bool
    """It timed out by `cpu_time`."""
    thrashing: bool
    """It timed out with its memory full."""

    test_finished: bool | None
    """With `test`: whether that reached its end and passed. Code that is written to cheat can fake this."""
    test_failure: str
    test_unrunnable: bool
    """The image lacks what the test needs, so the script wasn't judged."""

    files: dict[str, OutputFile]
    """By path."""
    lost_files: bool
    """Files that `collect_files` or `out_dir` asked for didn't arrive."""
    skipped_files: list[SkippedFile]
    unlisted_skipped_files: int
    left_out: list[SkippedFile]
    """In a folder that `files` named, and not sent in."""

    report: Report | None
    """With `observe`."""

    @cached_property
    def stdout(self) -> str:
        """`stdout_bytes` as UTF-8, with U+FFFD for what isn't."""
        return self.stdout_bytes.decode(errors="replace")

    @cached_property
    def stderr(self) -> str:
        """`stderr_bytes` as UTF-8, with U+FFFD for what isn't."""
        return self.stderr_bytes.decode(errors="replace")

    def _highlights(self) -> dict[str, object]:
        return {
            "outcome": self.outcome,
            "exit_code": self.exit_code,
            "signal": self.signal,
            "test_finished": self.test_finished,
            "stdout": shortened(self.stdout),
            "stderr": shortened(self.stderr),
            "files": list(self.files)[:8] or None,
            "duration": round(self.duration, 3),
        }

    def __repr__(self) -> str:
        shown = (f"{name}={value!r}" for name, value in self._highlights().items() if value is not None)
        return f"{type(self).__name__}({', '.join(shown)})"


def shortened(text: str | None) -> str | None:
    """Keeps more of the end, where a traceback has its point."""
    return f"{text[:60]}...{text[-120:]}" if text and len(text) > 200 else text or None


@dataclass(frozen=True)
class CellException:
    """What a cell raised."""

    name: str
    message: str
    traceback: str
    """As Python prints it, with the cells' source. The result's stderr doesn't have it."""


@dataclass(frozen=True, repr=False)
class CellResult(Result):
    """How a cell ended: with the exit code 0 if it ran to its end, and 1 if it raised. Jupyter shows it."""

    value: str | None
    """The repr of the last expression, unless that is None."""
    displays: list[dict[str, str]]
    """The forms of each thing that it showed, by MIME type. A picture is base64."""
    exception: CellException | None
    removed_files: list[str]
    state_kept: bool
    """False if variables and imports were lost, in this cell or since the last."""
    state_lost: str
    """Then why."""

    def _highlights(self) -> dict[str, object]:
        return {
            "value": shortened(self.value),
            "exception": self.exception and shortened(f"{self.exception.name}: {self.exception.message}"),
            **super()._highlights(),
            "displays": len(self.displays) or None,
            "state_lost": self.state_lost or None,
        }

    def _repr_mimebundle_(self, include: object = None, exclude: object = None) -> dict[str, str]:
        return _notebook.bundle(self)


@dataclass(frozen=True)
class FileEntry:
    """Something in a session's folder."""

    path: str
    """Relative to the folder that was listed."""
    kind: Literal["file", "folder", "link", "other"]
    size: int


@dataclass(frozen=True)
class CaseResult:
    """One case of a job. For one that wasn't run, `passed` and the figures are None."""

    id: str | int | float
    passed: bool | None
    outcome: Outcome | None
    reason: str
    duration: float | None
    cpu_time: float | None
    peak_memory: int | None


@dataclass(frozen=True)
class Verdict:
    """Whether a job passed, which is also its truth value."""

    passed: bool
    reason: str
    """Why it didn't pass."""
    result: Result
    """With cases: that of the first that failed, or else of the last, with the times of all added up."""
    cases: list[CaseResult]

    def __bool__(self) -> bool:
        return self.passed


@dataclass(frozen=True)
class JobResult:
    """One job of a batch. It has either a result, or an error and so no verdict."""

    id: str | int | float
    line: int
    """The job's position or line, from 1."""
    passed: bool
    reason: str
    """Why a job with a result didn't pass."""
    result: Result | None
    error: Error | None
    cases: list[CaseResult]

    def __bool__(self) -> bool:
        return self.passed


@dataclass(frozen=True)
class BatchSummary:
    """The counts of a batch's jobs, with those that were resumed."""

    total: int
    passed: int
    failed: int
    errors: int
    """Jobs with no verdict."""
    unfinished: int
    resumed: int
    all_passed: bool
    outcomes: dict[Outcome, int]
    last_error: Error | None
    results: list[JobResult] = field(default_factory=list, repr=False)
    """In the order of the jobs. Resumed ones aren't among them: those are in the results file."""


@dataclass(frozen=True)
class PoolCounts:
    """A pool's containers and waiting jobs at one moment, and its starts so far."""

    starting: int
    idle: int
    lent: int
    waiting: int
    started: int
    failed_starts: int


@dataclass(frozen=True)
class Claim:
    """One of husk's claims, and what its attack showed."""

    id: str
    statement: str
    held: bool | None
    """None if it couldn't be checked."""
    evidence: str
    remedy: str


@dataclass(frozen=True, repr=False)
class Proof:
    """Whether every claim was checked and held, which is also its truth value."""

    held: bool
    claims: list[Claim]
    standing_limits: list[str]
    """What husk doesn't protect against, however the proof comes out."""

    def __bool__(self) -> bool:
        return self.held

    def __repr__(self) -> str:
        others = [claim for claim in self.claims if not claim.held]
        return f"Proof(held={self.held}, claims={len(self.claims)}, not_held={others})"


@dataclass(frozen=True)
class Image:
    """An image that husk built."""

    name: str
    id: str
    source: str
    """The name of the base, or "host"."""
    python_version: str
    packages: dict[str, str]
    """Versions by name."""
    size: int
