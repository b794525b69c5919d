"""PID 1 of the container. It does what the host's frames say, and exits when they end."""

from __future__ import annotations

import os

from supervisor import survey, system
from supervisor.channel import Channel, Failure, Fields, encode
from supervisor.constants import (
    DATA,
    DONE,
    FACTS,
    FAILURE,
    FILE,
    FOLDER,
    GO,
    INPUT_FILE,
    PREPARE,
    READY,
    SESSION,
    SURVEY,
)
from supervisor.interpreter import Interpreter, launch
from supervisor.job import Job
from supervisor.workspace import Collection, Workspace

TYPE_CHECKING = False
if TYPE_CHECKING:
    from bootstrap import Modules
    from supervisor.reuse import NewContainer
    from supervisor.template import Template
    from supervisor.watch import Watcher

# For the host to take the last frames before the engine is busy with the container's end.
_LINGER = 0.25


class Supervisor:
    def __init__(self, modules: Modules, channel: Channel) -> None:
        self._modules = modules
        self._channel = channel
        self._child_signals = system.protect_self()
        self._workspace: Workspace | None = None
        self._interpreter: Interpreter | None = None
        self._prepared = Fields(b"")
        self._reused: Fields | None = None  # How each job's interpreter is prepared, if there are many.
        self._template: Template | None = None
        self._watcher: Watcher | None = None
        self._observed = False
        self._when_new: NewContainer | None = None  # Only in a pool.

    @property
    def _template_pid(self) -> int:
        return self._template.pid if self._template else 0

    def serve(self) -> None:
        while True:
            ready = self._interpreter and self._interpreter.pid
            frame = self._channel.receive(self._interpreter.control if self._interpreter and ready else None)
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
            elif kind == INPUT_FILE:
                assert self._interpreter
                self._interpreter.add_to_stdin_file(payload)
            elif kind == GO:
                self._run(Fields(payload))
            elif kind == SESSION:
                self._serve_session(Fields(payload))

    def _survey(self, request: Fields) -> None:
        self._channel.patience = int(request["patience_us"]) / 1e6
        tried: dict[str, object] = {}
        if request.all("processes"):
            from supervisor import confinement

            tried = confinement.apply(request)
        self._channel.send(FACTS, encode({**survey.facts(request.all("path"), bool(tried)), **tried}))

    def _prepare(self, request: Fields) -> None:
        if request["pooled"] == b"1" and not self._when_new:
            from supervisor.reuse import NewContainer

            self._when_new, self._channel.patience = NewContainer(), None
        if self._interpreter:
            self._dismiss(self._interpreter)
        if request["reuse"] == b"1":
            self._reused = request
            self._end_template()
        self._start_interpreter(request)

    def _dismiss(self, interpreter: Interpreter) -> None:
        interpreter.await_ready(self._channel)
        os.kill(interpreter.pid, system.signal.SIGKILL)
        if interpreter.forked and self._template:
            self._template.take_ending()
        else:
            os.waitpid(interpreter.pid, 0)
        interpreter.close()

    def _end_template(self) -> None:
        if self._template:
            system.kill_everything()
            try:
                os.waitpid(self._template.pid, 0)
            except ChildProcessError:
                pass
            self._template.close()
            self._template = None

    def _start_interpreter(self, request: Fields) -> None:
        self._prepared, self._observed = request, request["observe"] == b"1"
        if self._observed and not self._watcher:
            from supervisor.watch import Watcher

            self._watcher = Watcher(self._channel, self._child_signals)
        self._workspace = self._workspace or Workspace()
        if request["template"] != b"1":
            self._interpreter = launch(
                request, self._modules, self._channel, self._template_pid, self._watcher
            )
            self._channel.send(READY, encode(self._interpreter.facts))
            return
        if not self._template:
            from supervisor.template import Template

            self._channel.flush()
            self._template = Template(launch(request, self._modules, self._channel, 0, self._watcher))
        # The next job can be on its way while the template forks.
        self._channel.send(READY, encode(self._template.facts))
        self._channel.flush()
        self._interpreter = self._template.fork()

    def _run(self, request: Fields) -> None:
        assert self._interpreter and self._workspace
        if not self._when_new:  # A pool's caller may be paused for any time.
            self._channel.patience = int(request["wall_us"]) / 1e6 + 10
        self._interpreter.await_ready(self._channel)
        job = Job(self._channel, self._interpreter, request, self._child_signals, self._template)
        job.run(self._watcher if self._observed else None)
        collection = Collection(self._workspace, request, self._channel)
        collection.send()
        self._channel.send(DONE, encode({"unlisted": collection.unlisted}))
        # Each write wakes every relay between here and the host, so after a quick wipe one write does.
        if not self._reused or collection.found_much:
            self._channel.flush()
        self._interpreter.close()
        self._interpreter = self._workspace = None
        if self._reused:
            self._renew(self._reused, job.stopped)
        else:
            self._channel.patience = _LINGER

    def _serve_session(self, request: Fields) -> None:
        from supervisor.children import Children
        from supervisor.session import Session

        def again() -> Interpreter:
            return launch(self._prepared, self._modules, self._channel, 0, watcher)

        assert self._interpreter
        watcher = self._watcher if self._observed else None
        children = Children(self._child_signals, self._watcher)
        Session(request, self._prepared, self._channel, children, again, watcher).serve(self._interpreter)

    def _renew(self, request: Fields, stopped: bool) -> None:
        """Readies a reused container for its next job, or tells the host to retire it."""
        assert self._when_new
        if stopped:  # Every process was killed with it.
            self._end_template()
        if self._template:
            self._template.check()
        touched = self._template and not self._template.alive
        if touched or not self._when_new.restore(own_sockets=2 if self._template else 0):
            raise Failure("reuse", "the last job left something behind")
        self._start_interpreter(request)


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
