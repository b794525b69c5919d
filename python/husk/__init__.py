"""Runs untrusted Python in a hardened container, and says exactly what happened.

    from husk import detonate
    detonate("print(6 * 7)", timeout=5).stdout  # "42\\n"

A Pool answers in milliseconds, a Session keeps its variables, run_batch() judges many programs, and
build_image() makes the image that they all run in.
"""

from . import _native
from ._batch import run_batch
from ._images import build_image, find_image, image_exists, list_images, remove_image
from ._pool import Pool
from ._run import detonate, prove
from ._session import Session
from .errors import (
    CleanupFailedError,
    EngineUnavailableError,
    Error,
    GuardMissingError,
    ImageUnusableError,
    InvalidInputError,
    SandboxFailedError,
    SessionEndedError,
)
from .results import (
    BatchSummary,
    CaseResult,
    CellException,
    CellResult,
    Claim,
    Event,
    FileEntry,
    Image,
    JobResult,
    OutputFile,
    PoolCounts,
    Proof,
    Report,
    Result,
    SkippedFile,
    Verdict,
)

__version__ = _native.version
__all__ = [
    "BatchSummary",
    "CaseResult",
    "CellException",
    "CellResult",
    "Claim",
    "CleanupFailedError",
    "EngineUnavailableError",
    "Error",
    "Event",
    "FileEntry",
    "GuardMissingError",
    "Image",
    "ImageUnusableError",
    "InvalidInputError",
    "JobResult",
    "OutputFile",
    "Pool",
    "PoolCounts",
    "Proof",
    "Report",
    "Result",
    "SandboxFailedError",
    "Session",
    "SessionEndedError",
    "SkippedFile",
    "Verdict",
    "build_image",
    "detonate",
    "find_image",
    "image_exists",
    "list_images",
    "prove",
    "remove_image",
    "run_batch",
]
