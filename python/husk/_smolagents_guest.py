"""Runs inside the session of husk.smolagents, on any Python that an image may have."""

from __future__ import annotations

import pickle
import sys
from collections.abc import Callable
from typing import Any

ANSWER_FILE = "/tmp/husk-final-answer"


class FinalAnswer(BaseException):
    """No `except Exception` of the model's stops it."""


def receive_variables(cells: dict[str, Any]) -> None:
    cells.update(pickle.load(sys.stdin.buffer))


def end_on_final_answer(cells: dict[str, Any], serializer_source: str) -> None:
    scope: dict[str, Any] = {}
    exec(serializer_source, scope)
    dumps: Callable[[object], str] = scope["SafeSerializer"].dumps
    tool = cells["final_answer"]

    def final_answer(*args: object, **kwargs: object) -> None:
        answer = tool(*args, **kwargs)
        try:
            text = dumps(answer)
        except scope["SerializationError"]:
            text = dumps(str(answer))
        with open(ANSWER_FILE, "w", encoding="utf-8") as file:
            file.write(text)
        raise FinalAnswer

    cells["final_answer"] = final_answer
