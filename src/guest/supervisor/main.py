"""PID 1 of the container. It does what the host's frames say, and exits when they end."""

from __future__ import annotations

import os

from supervisor import survey, system
from supervisor.channel import (
    DATA,
    DONE,
    FACTS,
    FAILURE,
    FILE,
    FOLDER,
    GO,
    PREPARE,
    READY,
    SURVEY,
    Channel,
    Failure,
    Fields,
    encode,
)
from supervisor.interpreter import Interpreter, launch
from supervisor.job import Job
from supervisor.workspace import Collection, Workspace

TYPE_CHECKING = False
if TYPE_CHECKING:
    from bootstrap import Modules


class Supervisor:
    def __init__(self, modules: Modules, channel: Channel) -> None:
        self._modules = modules
        self._channel = channel
        self._child_signals = system.protect_self()
        self._workspace: Workspace | None = None
        self._interpreter: Interpreter | None = None

    def serve(self) -> None:
        while True:
            frame = self._channel.receive(self._interpreter.control if self._interpreter else None)
            if frame is None:
                assert self._interpreter
                raise self._interpreter.failure()
            kind, payload = frame
            if kind == SURVEY:
                self._survey(Fields(payload))
            elif kind == PREPARE:
                self._prepare(Fields(payload))
            elif kind in (FOLDER, FILE, DATA):
                assert self._workspace
                self._workspace.add(kind, payload)
            elif kind == GO:
                self._run(Fields(payload))
                return

    def _survey(self, request: Fields) -> None:
        self._channel.patience = int(request["patience_ms"]) / 1000 or None
        self._channel.send(FACTS, encode(survey.facts(request.all("path"))))

    def _prepare(self, request: Fields) -> None:
        self._workspace = self._workspace or Workspace()
        if self._interpreter:
            os.kill(self._interpreter.pid, system.signal.SIGKILL)
            os.waitpid(self._interpreter.pid, 0)
            self._interpreter.close()
        self._interpreter = launch(request, self._modules, self._channel)
        self._channel.send(READY, encode({"preloaded": self._interpreter.preloaded}))

    def _run(self, request: Fields) -> None:
        assert self._interpreter and self._workspace
        self._channel.patience = int(request["deadline_ms"]) / 1000 + 10
        Job(self._channel, self._interpreter, self._child_signals).run(request)
        collection = Collection(self._workspace, request, self._channel)
        collection.send()
        self._channel.send(DONE, encode({"unlisted": collection.unlisted}))


def main(modules: Modules) -> None:
    channel = Channel()
    try:
        Supervisor(modules, channel).serve()
    except Failure as failure:
        channel.send(FAILURE, encode({"stage": failure.args[0], "detail": failure.args[1]}))
    except Exception as error:
        channel.send(FAILURE, encode({"stage": "supervisor", "detail": ascii(error)}))
    system.kill_everything()
    channel.flush()
    os._exit(0)
