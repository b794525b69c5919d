"""Runs a package's code as the script's user, from a program that is root."""

from __future__ import annotations

import os
import subprocess
import sys

NOBODY = 65534
SECONDS = 600


def as_nobody(command: list[str], **variables: str) -> subprocess.CompletedProcess[str]:
    """The result has both outputs in `stdout`."""
    try:
        return subprocess.run(
            command,
            env={**os.environ, "HOME": "/tmp", "OPENBLAS_NUM_THREADS": "1", **variables},
            user=NOBODY,
            group=NOBODY,
            extra_groups=[],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
            timeout=SECONDS,
            check=False,
        )
    except subprocess.TimeoutExpired:
        sys.exit(f"`{command[-1]}` hadn't ended after {SECONDS} s")
