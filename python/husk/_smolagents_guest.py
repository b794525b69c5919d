"""Runs inside the session of husk.smolagents, on any Python that an image may have."""

from __future__ import annotations

import pickle
import sys
from collections.abc import Callable
from types import ModuleType
from typing import Any

ANSWER_FILE = "/tmp/husk-final-answer"
END_STEP = "_husk_end_step"
# What smolagents calls a model's variable that was named as the tool is.
RENAMED = "final_answer_variable"


class FinalAnswer(BaseException):
    """No `except Exception` of the model's stops it."""


def receive_variables(cells: dict[str, Any]) -> None:
    cells.update(pickle.load(sys.stdin.buffer))


def define_tools(cells: dict[str, Any], source: str, names: list[str], serializer_source: str) -> None:
    """In a scope of their own, so that their imports and the cells' variables don't replace each other."""
    scope: dict[str, Any] = {"__name__": "tools"}
    exec(source, scope)
    for name, value in scope.items():
        if isinstance(value, ModuleType):
            cells.setdefault(name, value)
    cells.update({name: scope[name] for name in names})
    if "final_answer" in names:
        end_on_final_answer(cells, serializer_source)


def lenient_dumps(serializer_source: str) -> Callable[[object], str]:
    """smolagents' own, but a part that it refuses doesn't turn the whole answer into text."""
    scope: dict[str, Any] = {}
    exec(serializer_source, scope)
    serializer = scope["SafeSerializer"]
    strict = serializer.to_json_safe

    def to_json_safe(value: Any) -> object:
        try:
            return strict(value)
        except scope["SerializationError"]:
            if type(value).__module__ == "numpy" and type(value).__name__ in ("bool", "bool_"):
                return bool(value)
            return strict(next((kind for kind in (dict, list, tuple) if isinstance(value, kind)), str)(value))

    serializer.to_json_safe = to_json_safe
    dumps: Callable[[object], str] = serializer.dumps
    return dumps


def end_on_final_answer(cells: dict[str, Any], serializer_source: str) -> None:
    dumps = lenient_dumps(serializer_source)
    tool = cells["final_answer"]
    answers: list[str] = []

    def final_answer(*args: object, **kwargs: object) -> None:
        meant = (cells.get(RENAMED, arg) if arg is final_answer else arg for arg in args)
        answer = tool(*meant, **kwargs)
        try:
            answers.append(dumps(answer))
        except Exception:
            answers.append(dumps(str(answer)))
        raise FinalAnswer

    def end_step() -> str | None:
        """Where the step's answer is, if any. The first counts, since a bare `except:` can give another."""
        if cells.get("final_answer") is not final_answer:
            cells[RENAMED] = cells.get("final_answer")
            cells["final_answer"] = final_answer
        if not answers:
            return None
        first = answers[0]
        answers.clear()
        with open(ANSWER_FILE, "w", encoding="utf-8") as file:
            file.write(first)
        return ANSWER_FILE

    cells.update({"final_answer": final_answer, END_STEP: end_step})
