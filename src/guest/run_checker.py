"""Runs a job's checker.py. Python would exit with 1 at an uncaught exception, which reads as a rejection."""

import _thread
import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import NoReturn

CRASHED = 70
STARTS = ("subprocess.Popen", "os.system", "os.posix_spawn", "os.fork")


def crash(error: BaseException) -> "NoReturn":
    try:
        sys.__excepthook__(type(error), error, error.__traceback__)
        sys.stderr.flush()
    finally:
        os._exit(CRASHED)


def crash_with_thread(ending: "_thread._ExceptHookArgs") -> None:
    if ending.exc_value and not isinstance(ending.exc_value, SystemExit):
        crash(ending.exc_value)


class Reading:
    """Notes whether the checker can have seen the program's answer."""

    seen = False

    def __call__(self, event: str, details: "tuple[object, ...]") -> None:
        if event in STARTS or (event == "open" and "actual" in str(details[0])):
            self.seen = True


def run() -> None:
    vars(_thread)["_excepthook"] = crash_with_thread  # `threading` takes it from there when it is imported.
    if "threading" in sys.modules:
        vars(sys.modules["threading"])["excepthook"] = crash_with_thread
    path = sys.argv[0] = os.path.abspath("checker.py")
    module = sys.modules["__main__"] = type(sys)("__main__")
    module.__file__ = path
    try:
        with open(path, "rb") as file:
            code = compile(file.read(), path, "exec")
        sys.addaudithook(reading := Reading())
        exec(code, vars(module))
        # A `check()` that nothing calls would accept every answer.
        defined = [part.co_name for part in code.co_consts if isinstance(part, type(code))]
        if defined and not reading.seen and "threading" not in sys.modules:
            raise RuntimeError(f"it defines {defined[0]}, and ended without opening the file 'actual'")
    except SystemExit:
        raise
    except BaseException as error:
        crash(error)


run()
