"""Starts the script's interpreter, which waits in hook/sitecustomize.py until its job has arrived."""

from __future__ import annotations

import marshal
import os
import sys

from supervisor import paths, system
from supervisor.channel import CHUNK, Channel, Failure, Fields
from supervisor.constants import TEMPLATE_IN_FILTER
from supervisor.system import socket
from supervisor.workspace import WORK

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import NoReturn

    from bootstrap import Modules
    from supervisor.watch import Watcher

Ending = tuple[int, float, int]  # A process's status, CPU time, and peak memory in KiB.

_CONTROL = 3
LAST_WORDS = 64  # A signal that no library uses.
_FROM_IMAGE = (b"PATH", b"LD_LIBRARY_PATH")


class Interpreter:
    """A process that waits for a job, and the supervisor's ends of its streams."""

    def __init__(self, forked: bool = False) -> None:
        self.forked = forked  # Its parent is the template.
        with system.AsScript():  # So that the script can open /dev/stdout.
            (their_in, self.stdin), (self.stdout, their_out), (self.stderr, their_err) = (
                os.pipe() for _ in range(3)
            )
            self._stdin_file = system.memory_file(b"stdin")
        their_file = paths.at(os.open, b"/proc/self/fd/%d" % self._stdin_file, os.O_RDONLY)
        self.control, their_control = (end.detach() for end in socket.socketpair())
        self.test_report, their_report = os.pipe()
        # To become descriptors 0 to 5.
        self.theirs = [their_file, their_out, their_err, their_control, their_report, their_in]
        for fd in (self.stdin, self.stdout, self.stderr, self.test_report):
            os.set_blocking(fd, False)
        self.pid = 0  # Until it is ready.
        self.cpu_before_job = 0.0
        self.facts: dict[str, object] = {}  # For the host.
        self.early_output = {self.stdout: b"", self.stderr: b""}

    def add_to_stdin_file(self, data: bytes) -> None:
        system.write_all(self._stdin_file, data)

    def tell(self, message: dict[str, object], channel: Channel) -> None:
        """An observed interpreter reads only once the channel's handlers have answered its calls."""
        data = marshal.dumps(message)
        rest = memoryview(len(data).to_bytes(4, "big") + data)
        end = socket.socket(socket.AF_UNIX, socket.SOCK_STREAM, 0, self.control)
        try:
            while rest:
                try:
                    rest = rest[end.send(rest, socket.MSG_DONTWAIT) :]
                except BlockingIOError:
                    channel.wait([], [self.control], None)
        except OSError:
            raise self.failure() from None
        finally:
            end.detach()

    def await_ready(self, channel: Channel) -> None:
        """No code of the job's has run yet, so the answer can be believed."""
        streams = list(self.early_output)
        answer = b""
        while not self.pid:
            ready = channel.wait([self.control, *streams], [], None)
            for fd in set(streams) & set(ready):
                data = os.read(fd, CHUNK)
                self.early_output[fd] = (self.early_output[fd] + data)[-CHUNK:]
                if not data:
                    streams.remove(fd)
            if self.control in ready:
                try:
                    more = os.read(self.control, CHUNK)
                except ConnectionError:
                    more = b""
                if not more:
                    raise self.failure()
                answer += more
            if answer.endswith(b"\n"):
                pid, cpu, renames, preloaded = answer[:-1].split(b" ", 3)
                self.pid, self.cpu_before_job = int(pid), int(cpu) / 1e9
                self.facts = {"preloaded": preloaded, "renames": renames}

    def failure(self) -> Failure:
        said = self.early_output[self.stderr]
        try:
            said += os.read(self.stderr, CHUNK)
        except BlockingIOError:
            pass
        return Failure("interpreter", said[-4096:])

    def close_theirs(self) -> None:
        while self.theirs:
            os.close(self.theirs.pop())

    def close_stdin(self) -> None:
        if self.stdin >= 0:
            os.close(self.stdin)
            self.stdin = -1

    def close(self) -> None:
        self.close_stdin()
        for fd in (self.stdout, self.stderr, self.control, self.test_report, self._stdin_file):
            os.close(fd)


def environment(request: Fields) -> dict[bytes, bytes]:
    env = {name: os.environb[name] for name in _FROM_IMAGE if name in os.environb}
    env.update(entry.partition(b"=")[::2] for entry in request.all("env"))
    return env


def launch(
    request: Fields, modules: Modules, channel: Channel, template_pid: int, watcher: Watcher | None
) -> Interpreter:
    """`template_pid` is 0 unless the container has a template already."""
    env = environment(request)
    python_path = env.get(b"PYTHONPATH")
    hook_folder = b"/tmp/.husk-" + os.urandom(8).hex().encode()  # A session's cell may have taken any other.
    hook_file = hook_folder + b"/sitecustomize.pyc"
    env[b"PYTHONPATH"] = hook_folder + (b":" + python_path if python_path else b"")

    os.mkdir(hook_folder)
    with open(hook_file, "wb") as file:
        magic = sys.modules["_frozen_importlib_external"].MAGIC_NUMBER
        file.write(magic + bytes(12) + marshal.dumps(modules.code("hook.sitecustomize")))

    interpreter = Interpreter()
    if (pid := os.fork()) == 0:
        _become_script(interpreter.theirs, request, env, template_pid)
    interpreter.close_theirs()
    if watcher and request.all("call"):
        watcher.adopt(request, interpreter.control)
    extras = [name for name in modules.sources if name.startswith("hook.") and name != "hook.sitecustomize"]
    interpreter.tell(
        {
            "python_path": python_path,
            "preload": [name.decode() for name in request.all("preload")],
            "observe": request["observe"] == b"1",
            "pooled": request["pooled"] == b"1",
            "template": request["template"] == b"1",
            "last_words": LAST_WORDS,
            "extras": {name: modules.compiled.get(name) or modules.sources[name] for name in extras},
        },
        channel,
    )
    __import__("resource")  # Or `wait4` would, at the end of the job, with the caller waiting.
    interpreter.await_ready(channel)
    interpreter.pid = pid  # What a session has left in HOME may have run, and have answered.
    os.unlink(hook_file)
    os.rmdir(hook_folder)
    return interpreter


def _become_script(
    descriptors: list[int], request: Fields, env: dict[bytes, bytes], template_pid: int
) -> NoReturn:
    """The guards that the script gets. They come before `exec`, and any failure ends the process."""
    try:
        for number, fd in enumerate(descriptors):
            os.dup2(fd, number)
        os.setsid()
        system.prctl(system.PR_SET_DUMPABLE, 1)
        with open("/proc/self/oom_score_adj", "wb") as file:
            file.write(b"1000")  # The kernel kills the script before its supervisor.
        system.become_script_user()
        os.chdir(WORK)
        protected = os.getpid() if request["template"] == b"1" else template_pid or 1
        program = bytes.fromhex(request["filter"].decode())
        program = program.replace(TEMPLATE_IN_FILTER.to_bytes(4, "little"), protected.to_bytes(4, "little"))
        if request.all("call"):
            from supervisor.watch import install_and_hand_over

            install_and_hand_over(program, _CONTROL)
        else:
            system.install_filter(program)
        os.execve(sys.executable, [os.fsencode(sys.executable), WORK + b"/" + request["script"]], env)
    except BaseException as error:
        os.write(2, repr(error).encode())
    os._exit(1)
