"""The container's command line: loads the supervisor's modules from stdin, and runs them.

Start-up time is part of every run, so the guest imports as little as it can.
"""

import sys

if sys.version_info < (3, 9):  # noqa: UP036
    sys.exit("husk-unusable: its Python is " + sys.version.split()[0] + ", and husk needs 3.9 or newer")

import marshal
import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from importlib.machinery import ModuleSpec
    from types import CodeType, ModuleType
else:
    ModuleSpec = type(sys.__spec__)


def read(count: int) -> bytes:
    data = b""
    while len(data) < count:
        more = os.read(0, count - len(data))
        if not more:
            os._exit(0)
        data += more
    return data


class Modules:
    """An importer. An image that husk built has their bytecode, in a file named for their digest."""

    def __init__(self) -> None:
        digest, *parts = read(int(read(8))).decode().split("\0")
        self.sources = dict(zip(parts[::2], parts[1::2]))
        try:
            with open("/opt/husk/guest-" + digest + "-" + str(sys.hexversion), "rb") as file:
                self.compiled = marshal.loads(file.read())
        except OSError:
            self.compiled = {}

    def code(self, name: str) -> "CodeType":
        return self.compiled.get(name) or compile(self.sources[name], name, "exec")

    def find_spec(self, name: str, *_: object) -> "ModuleSpec | None":
        if name.partition(".")[0] != "supervisor":
            return None
        return ModuleSpec(name, self, is_package=True)  # type: ignore[arg-type]

    def create_module(self, spec: "ModuleSpec") -> None:
        return None

    def exec_module(self, module: "ModuleType") -> None:
        if module.__name__ != "supervisor":
            exec(self.code(module.__name__), module.__dict__)


def boot() -> None:
    modules = Modules()
    sys.meta_path.insert(0, modules)
    try:
        from supervisor.main import main
    except ImportError as error:
        sys.exit("husk-unusable: its Python lacks a standard module (" + str(error) + ")")
    main(modules)


boot()
