"""Reads what hook/test.py said of a job's test. Only a line that opens with the job's secret counts."""

from __future__ import annotations

import os

from supervisor.channel import CHUNK


def new_secret() -> bytes:
    return os.urandom(16).hex().encode()


def read(pipe: int, secret: bytes) -> dict[str, bytes]:
    """Fields for the exit frame. A thread or a child can fail after the test's end, so a failure wins."""
    try:
        lines = os.read(pipe, CHUNK).split(b"\n") if secret else []
    except BlockingIOError:
        return {}
    said = [line[len(secret) :].partition(b" ") for line in lines if line.startswith(secret)]
    if not said:
        return {}
    state, _, failure = min(said, key=lambda words: words[0] == b"passed")
    return {"test_state": state, "test_failure": failure}
