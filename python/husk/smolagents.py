"""Runs the code of a smolagents CodeAgent in a Session.

with CodeAgent(tools=[], model=model, executor=HuskExecutor(image="data")) as agent:
    agent.run("What is the 20th prime?")
"""

from __future__ import annotations

import inspect
import json
import pickle
import re
from typing import TYPE_CHECKING, Any

from smolagents import serialization
from smolagents.local_python_executor import CodeOutput, InterpreterError, PythonExecutor
from smolagents.serialization import SafeSerializer
from smolagents.tools import Tool, get_tools_definition_code
from smolagents.utils import truncate_content

from . import _smolagents_guest as guest
from ._session import Session
from .errors import InvalidInputError
from .options import Duration, SessionOptions

if TYPE_CHECKING:
    from typing_extensions import Unpack

PNG_IN_BASE64 = "iVBORw0KGgo"
SET_UP_TIMEOUT = 120


class HuskExecutor(PythonExecutor):
    """For CodeAgent's `executor`. `timeout` is each step's, and the other options are those of a Session.

    Tools go into the sandbox as source, and so have no network and only the image's packages.
    """

    def __init__(self, *, timeout: Duration = 30, **options: Unpack[SessionOptions]) -> None:
        self.timeout = timeout
        self.session = Session(**options)
        self.state = {"_print_outputs": ""}
        """Where the agent looks for what a step printed before it failed."""
        self._options = options
        self._set_up: dict[str, tuple[str, bytes]] = {}

    def send_tools(self, tools: dict[str, Tool]) -> None:
        """Defines them in the session."""
        for name, tool in tools.items():
            if not isinstance(tool, Tool):
                raise InvalidInputError(
                    f"{name!r} is a managed agent, which can't run in the sandbox", "tools"
                )
        source, serializer = get_tools_definition_code(tools), inspect.getsource(serialization)
        names = [tool.name for tool in tools.values()]
        self._send("tools", in_guest("define_tools", source, names, serializer), b"")

    def send_variables(self, variables: dict[str, Any]) -> None:
        """Pickles them into the session. Nothing is ever unpickled on the host."""
        self._send("variables", in_guest("receive_variables"), pickle.dumps(variables, protocol=5))

    def __call__(self, code_action: str) -> CodeOutput:
        """Runs one step. Raises InterpreterError, which the model gets to read, where that fails."""
        self.state["_print_outputs"] = ""
        notes = self._renew()
        cell = self.session.run(code_action, timeout=self.timeout, merge_output=True)
        after = self.session.run(f"{guest.END_STEP}()", timeout=SET_UP_TIMEOUT)
        if lost := cell.state_lost or after.state_lost:
            self._send_again()
            notes += f"\n{lost} The variables and imports of earlier steps are lost."
        logs = self.state["_print_outputs"] = truncate_content(cell.stdout) + notes
        if after.value == repr(guest.ANSWER_FILE):
            return CodeOutput(read_answer(self.session.read_file(guest.ANSWER_FILE)), logs, True)
        if cell.succeeded:
            return CodeOutput(cell.value, logs, False)
        ending = "" if cell.outcome == "exited" else f"The code was stopped: {cell.outcome}.\n"
        detail = cell.exception.traceback if cell.exception else "The interpreter ended."
        raise InterpreterError(ending + truncate_content(detail))

    def cleanup(self) -> None:
        """Removes the container. CodeAgent calls this at the end of `with`."""
        self.session.close()

    def _renew(self) -> str:
        if not self.session.ended:
            return ""
        self.session.close()
        self.session = Session(**self._options)
        self._send_again()
        return "\nThe session had ended. The variables, imports and files of earlier steps are lost."

    def _send_again(self) -> None:
        for what, (code, data) in list(self._set_up.items()):
            self._send(what, code, data)

    def _send(self, what: str, code: str, data: bytes) -> None:
        self._renew()
        cell = self.session.run(code, input=data, timeout=SET_UP_TIMEOUT)
        if not cell.succeeded:
            why = f"{cell.exception.name}: {cell.exception.message}" if cell.exception else cell.outcome
            raise InvalidInputError(f"the agent's {what} can't be loaded in this image: {why!r}", what)
        self._set_up[what] = (code, data)


def in_guest(function: str, *arguments: object) -> str:
    """A line for a cell, which calls a function of the guest's on the cells' variables."""
    call = f"{inspect.getsource(guest)}\n{function}(cells, *{arguments!r})"
    return f"\nexec({call!r}, {{'cells': globals()}})\n"


def read_answer(data: bytes) -> object:
    def vetted(node: dict[str, Any]) -> dict[str, Any]:
        """Pillow hands some formats to other programs, and a dtype can ask for any amount of memory."""
        if node.get("__type__") == "PIL.Image" and not str(node.get("data")).startswith(PNG_IN_BASE64):
            raise InterpreterError("A picture in the final answer isn't a PNG.")
        if node.get("__type__") == "ndarray" and not re.fullmatch(
            r"bool|(u?int|float)\d+", str(node.get("dtype"))
        ):
            return {**node, "dtype": "object"}
        return node

    text = data.removeprefix(SafeSerializer.SAFE_PREFIX.encode())
    return SafeSerializer.from_json_safe(json.loads(text, object_hook=vetted))
