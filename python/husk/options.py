"""The keyword arguments of each call, with their defaults."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import timedelta
from typing import Literal, TypedDict, Union

from .results import BatchSummary, Category, JobResult

Duration = Union[float, str, timedelta]
"""Seconds, or a str such as "500ms"."""
Size = Union[int, str]
"""Bytes, or a str such as "512m"."""
Data = Union[str, bytes, bytearray, memoryview]
Path = Union[str, os.PathLike[str]]
Code = Union[str, bytes, os.PathLike[str]]
"""Python's source, or a pathlib.Path of a script. A str is never taken for a path."""
Files = Union[Sequence[Path], Mapping[str, Union[Data, os.PathLike[str]]]]
"""Files and folders to copy, or by name either a content or a pathlib.Path to copy."""
Engine = Literal["docker", "podman", "kubernetes"]


class ContainerOptions(TypedDict, total=False):
    """Where code runs. Nothing here can give it a network, a mount or a privilege."""

    memory: Size | None
    """256 MiB, with no swap. It includes /tmp."""
    cpus: float | None
    """1."""
    pids: int | None
    """64 processes and threads."""
    tmp_size: Size | None
    """A quarter of the memory. /tmp holds the working directory."""
    image: str | None
    """HUSK_IMAGE, or else "husk-python". It is never pulled: see build_image()."""
    engine: Engine | None
    """HUSK_ENGINE, or else "docker"."""
    runtime: str | None
    """HUSK_RUNTIME, or else the engine's. "runsc" is gVisor. In Kubernetes, a RuntimeClass."""
    kubernetes_namespace: str | None
    """HUSK_NAMESPACE, or else that of kubectl's context."""
    start_timeout: Duration
    """30 s for the engine to have a container ready."""


class _Setting(TypedDict, total=False):
    env: Mapping[str, str] | None
    """None of the caller's own variables go in."""
    observe: bool
    """Report what the code tries, in `Result.report`."""
    watch_files: bool
    """False spares observed code the cost of having its calls on files watched."""


class _Limits(TypedDict, total=False):
    timeout: Duration
    """10 s of wall time. Starting the container isn't counted."""
    input: Data | None
    """The code's stdin."""
    max_output: Size
    """8 MiB for each stream. Code that writes more is stopped."""
    merge_output: bool
    """stderr goes into stdout, in order."""
    collect_files: bool
    """Return the files that the code made or changed, in `Result.files`."""
    max_files: int
    """1,000."""
    max_files_size: Size | None
    """For all files together: `tmp_size`."""


class _Destinations(TypedDict, total=False):
    on_stdout: Callable[[str], object] | None
    """Gets text as it comes, on the caller's thread. An exception ends the run, and is raised."""
    on_stderr: Callable[[str], object] | None
    out_dir: Path | None
    """Write the files that the code made or changed beneath this folder."""
    overwrite: bool
    """Replace files that are there already."""


class _Job(_Limits, _Setting, total=False):
    cpu_time: Duration | None
    """For all the script's processes together. There is no limit by default."""
    args: Sequence[str]
    files: Files | None
    """For the working directory."""
    test: str | None
    """Asserts, test functions or unittest cases, run after the script: see `Result.test_finished`."""


class RunOptions(_Job, _Destinations, ContainerOptions, total=False):
    """For detonate(). In a pool, those of the container can only repeat the pool's."""

    input_fd: int | None
    """A descriptor to stream to stdin, after `input`."""
    keep_output: bool
    """False leaves the result's stdout and stderr empty."""


class ProveOptions(ContainerOptions, total=False):
    """For prove()."""

    timeout: Duration
    """10 s for each attack."""


class PoolOptions(_Setting, ContainerOptions, total=False):
    """For Pool(). `env` and `observe` are for every job."""

    reuse_containers: bool
    """A container serves many jobs. Only for jobs that may know of each other."""
    preload: Sequence[str]
    """Modules that each waiting interpreter imports ahead of its job."""


class SessionOptions(_Setting, ContainerOptions, total=False):
    """For Session(). With Pool.session(), those of the container can only repeat the pool's."""

    files: Files | None
    """In the working directory from the start."""
    idle_timeout: Duration
    """The session ends after 30 minutes with no call,"""
    lifetime: Duration
    """and 8 hours after its start."""


class CellOptions(_Limits, _Destinations, total=False):
    """For Session.run() and Session.exec(). At a limit, a cell is interrupted and a program is killed."""


class JudgeOptions(_Job, total=False):
    """For Pool.judge(): what the job starts from."""

    fail_on: Iterable[Category] | str | None
    """Observe the job, and pass it only if it tries nothing in these categories, or in "all"."""


class BatchOptions(JudgeOptions, PoolOptions, total=False):
    """For run_batch(): the containers, and what every job starts from."""

    workers: int
    """How many jobs run at once: the host's CPUs, up to 16."""
    shard: tuple[int, int]
    """(I, N) runs the jobs whose index leaves I when divided by N."""
    results_file: Path | None
    """JSON Lines, written as the batch goes. It must be new, unless `resume` is set."""
    resume: bool
    """Keep the verdicts in `results_file`, and run the other jobs."""
    junit_file: Path | None
    on_result: Callable[[JobResult], object] | None
    """Gets each job, in order, on the caller's thread. An exception ends the batch, and is raised."""
    on_progress: Callable[[BatchSummary], object] | None


class ImageOptions(TypedDict, total=False):
    """For build_image()."""

    pip: Sequence[str]
    """Packages to install, such as "pandas>=2"."""
    requirements: Sequence[Path]
    """Files that declare more: a requirements file, pyproject.toml, a lock, or a script with a header."""
    extras: Sequence[str]
    """The extras to take from the projects and locks among `requirements`."""
    groups: Sequence[str]
    """The same for dependency groups."""
    project: Path | None
    """The folder that those files' includes may not leave: each file's own."""
    allow_index: bool
    """Use the indexes that those files name."""
    wheels: Path | None
    """A folder to take the wheels and source archives from, with no network."""
    build_timeout: Duration
    """How long a package with no wheel may take to build: 15 minutes."""
    fonts: Sequence[Path]
    """Font files, or folders of them, for matplotlib to fall back on."""
    base: str | None
    """The image to start from, which is pulled if the engine lacks it."""
    from_host: bool
    """Start from a copy of this machine's Python instead, with no registry. Linux only."""
    python: Path | None
    """The interpreter that `from_host` copies: the `python3` on PATH."""
    rebuild: bool
    """Build even if the image was made from the same inputs."""
    replace: bool
    """False keeps an image that has the name already."""
    engine: Engine | None
    runtime: str | None
    on_progress: Callable[[str], object] | None
    """Gets a line for each step."""
    on_notice: Callable[[str], object] | None
    """Gets the lines that a user should always see, in place of `on_progress`."""


def with_variables(
    options: Mapping[str, object],
    names: Iterable[str] = ("image", "engine", "runtime", "kubernetes_namespace"),
) -> dict[str, object]:
    """Fills in what HUSK_IMAGE and its kin choose, as the command does."""
    unset = {name: "HUSK_" + name.rpartition("_")[2].upper() for name in names if options.get(name) is None}
    return {**options, **{name: os.environ.get(variable) or None for name, variable in unset.items()}}
