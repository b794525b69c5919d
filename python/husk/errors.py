"""husk's own failures. Whatever a script does gives a result, and never one of these."""

from __future__ import annotations

from typing import TYPE_CHECKING, ClassVar

if TYPE_CHECKING:
    from .results import BatchSummary


class Error(Exception):
    """husk itself failed, or was called wrongly. The message names the cause and the remedy."""

    kind: ClassVar[str]
    """The name that JSON has for this class."""
    summary: BatchSummary | None = None
    """From run_batch(): the batch, with the verdicts that it did reach."""

    def __init__(self, message: str, subject: str = "") -> None:
        super().__init__(message)
        self.subject = subject
        """What it is about: an argument, the missing guards, or the containers that are left."""


class InvalidInputError(Error, ValueError):
    """A nonsense limit, a bad name, or a script or file that can't be read."""

    kind = "invalid_input"


class EngineUnavailableError(Error):
    """No client, no daemon or cluster, no permission to use it, or no room in the cluster."""

    kind = "engine_unavailable"


class ImageUnusableError(Error):
    """The image is missing, or has no Python that husk can use."""

    kind = "image_unusable"


class GuardMissingError(Error):
    """A guard wasn't in force, so the script wasn't run."""

    kind = "guard_missing"


class SandboxFailedError(Error):
    """The container broke down, and the script's result is unknown."""

    kind = "sandbox_failed"


class CleanupFailedError(Error):
    """The engine didn't remove the containers that `subject` names."""

    kind = "cleanup_failed"


class SessionEndedError(Error):
    """The session is over, by what `subject` names: "idle_timeout", "lifetime", "close" or "failure"."""

    kind = "session_ended"


BY_KIND = {error.kind: error for error in Error.__subclasses__()}
