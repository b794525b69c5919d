from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING

from . import _native
from ._calls import wait
from ._jobs import Job, native_job
from .errors import Error, InvalidInputError
from .options import BatchOptions, Path, with_variables
from .results import BatchSummary, JobResult

if TYPE_CHECKING:
    from typing_extensions import Unpack


def run_batch(
    jobs: Iterable[Job] | Path,
    *,
    keep_results: bool = True,
    raise_errors: bool = True,
    **options: Unpack[BatchOptions],
) -> BatchSummary:
    """Runs and judges many jobs, on a pool of its own.

        cases = [{"call": "add", "arguments": [2, 3], "expect": 5}]
        run_batch([{"code": "def add(a, b): return a + b", "cases": cases}]).results[0].passed  # True

    `jobs` are dicts with the keys of `husk batch`, where "code" may be a pathlib.Path; or a JSON Lines file.
    Among the options are workers, reuse_containers, results_file, resume, on_result, and detonate()'s limits.

    A job with an error has no verdict, and mustn't count as failed. So the last such error is raised once the
    batch has ended, with the batch as its `summary`, unless `raise_errors` is False.
    `keep_results=False` leaves `BatchSummary.results` empty, for jobs with much output.
    """
    results: list[JobResult] = []
    callback = options.get("on_result")

    def on_result(result: JobResult) -> None:
        if keep_results:
            results.append(result)
        if callback:
            callback(result)

    given = {"workers": min(os.cpu_count() or 1, 16), **with_variables(options)}
    given["on_result"] = callback or on_result
    callbacks = {**given, "on_result": on_result}
    summary: BatchSummary
    if isinstance(jobs, (str, os.PathLike)):
        summary = wait(lambda call: _native.run_batch_file(call, jobs, given), callbacks)
    elif isinstance(jobs, Iterable) and not isinstance(jobs, Mapping):
        made = [native_job(job, f"jobs[{index}]") for index, job in enumerate(jobs)]
        if not made:
            # As from a generator that has been used up, which would otherwise count as all passed.
            raise InvalidInputError("`jobs` is empty: give at least one", "jobs")
        summary = wait(lambda call: _native.run_batch(call, made, given), callbacks)
    else:
        raise TypeError(f"`jobs` must be a list of dicts, or a path, not {type(jobs).__name__}")

    last: Error | None = summary.last_error
    summary = replace(summary, results=results)
    if raise_errors and last:
        error = type(last)(
            f"{summary.errors + summary.unfinished} of {summary.total} jobs have no verdict: {last}",
            last.subject,
        )
        error.summary = summary
        raise error
    return summary
