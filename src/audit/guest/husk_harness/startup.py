"""Starts an application as it starts itself: from its entry module, up to the moment when it would serve."""

from __future__ import annotations

import ast
import contextlib
import functools
import itertools
import os
import re
import runpy
import socket
import sys
import threading
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, NoReturn

from . import importing, inputs, instrument, plan, recorder, sources
from .drivers import django_project, results, scripts
from .plan import Obstacle
from .sources import Scope

_MAKERS = ("Flask", "FastAPI", "Application", "App", "FlaskApp", "AsyncApp")
_BUILDS = re.compile(
    rb"(Flask|FastAPI|web\.Application|FlaskApp|AsyncApp|connexion\.App|serve_forever)\("
    rb"|aiohttp\.web import.*Application"
)
_FRAMEWORK = re.compile(rb"^\s*(from|import) .*\b(flask|aiohttp|connexion|http\.server)", re.M)
_SERVES = re.compile(rb"(?<!subprocess)\.run\(|run_app\(|serve\w*\(")

#: The applications, blueprints and servers that were made, in order.
made: list[Any] = []

_when_serving: list[Callable[[], NoReturn]] = []
_first_to_serve = threading.Lock()


class Start(NamedTuple):
    #: "django", "main" to run the file, "import" to import it and call its factories, or "plain".
    kind: str
    path: str = ""


def remember(kind: Any) -> None:
    initialise = kind.__init__

    @functools.wraps(initialise)
    def remembering(self: Any, *given: Any, **options: Any) -> None:
        initialise(self, *given, **options)
        made.append(self)

    kind.__init__ = remembering


def serve(*given: object, **_: object) -> None:
    """Takes the place of a server's loop. Findings run inside it, since what follows may end the process."""
    if _when_serving:
        for application in given[:1]:
            results.finish(application)
        _first_to_serve.acquire()
        _when_serving.pop()()


def _leading_to(path: str) -> list[str]:
    """The file, its packages and whatever imports those, where that could run with the file within reach."""
    found, waiting = {path}, [path]
    while waiting:
        current = waiting.pop()
        package = os.path.join(os.path.dirname(current.removesuffix("/__init__.py")), "__init__.py")
        new = {
            *sources.importers(current),
            *[package] * os.path.exists(os.path.join(plan.REPO, package)),
        } - found
        found |= new
        waiting += new
    return sources.nearest_first(sorted(found), path)


def _can_import(entry: str, path: str) -> bool:
    try:
        root = importing.root_of(entry)
    except (SyntaxError, ValueError):
        return False
    is_test = entry != path and re.search(r"(^|/)(tests?/|test_|conftest)", entry)
    return not is_test and os.path.join(plan.REPO, path).startswith(root + "/")


@functools.cache
def _builders() -> list[str]:
    return [path for path in sources.files() if _BUILDS.search(sources.read(path))]


@functools.cache
def _starts_for(builder: str) -> list[Start]:
    mains = (
        path
        for path in _leading_to(builder)
        if _SERVES.search(sources.read(path)) and _can_import(path, builder)
    )
    is_direct = {builder, *sources.importers(builder)}.__contains__
    return [
        *(Start("main", path) for path in itertools.islice(filter(is_direct, mains), 2)),
        Start("import", builder),
    ]


def starts(scope: Scope) -> Iterator[Start]:
    """The likeliest first. The last always works."""
    path = scope.path
    if django_project.is_used_by(path):
        managers = [other for other in sources.files() if os.path.basename(other) == "manage.py"]
        yield Start("django", [*sources.nearest_first(managers, path), path][0])
    elif scope.is_function and _builders():
        related = set(_leading_to(path))
        # Views may be found by name, as connexion finds them.
        by_name = _FRAMEWORK.search(sources.read(path))
        builders = sorted(sources.nearest_first(_builders(), path), key=lambda other: other not in related)
        builders = [
            other for other in builders if other in related or by_name or b"connexion" in sources.read(other)
        ]
        for builder in itertools.islice((other for other in builders if _can_import(other, path)), 1):
            yield from _starts_for(builder)
    yield Start("plain")


def _run_factory(factory: Callable[..., object], scope: Scope) -> None:
    """Its arguments come from a module that calls it, or else are a usual configuration's name."""
    attempts: list[Callable[[], object]] = [factory]
    for _, caller in itertools.islice(sources.calls_of(scope), 3):
        attempts.append(functools.partial(importing.load, caller.path))
    attempts += [functools.partial(factory, name) for name in ("testing", "development", "default", None)]
    known, errors = len(made), []
    for attempt in attempts:
        try:
            results.finish(attempt())
        except (Exception, SystemExit) as error:
            errors.append(error)
            del made[known:]
        if len(made) > known or not errors:
            return
    raise errors[0]


_factories_run: set[str] = set()


def _run_factories(path: str) -> None:
    if path in _factories_run or path not in _builders():
        return
    _factories_run.add(path)
    nodes = ast.walk(sources.scopes(path)[0].node)
    calls = (node for node in nodes if isinstance(node, ast.Call) and sources.called_name(node) in _MAKERS)
    for scope in dict.fromkeys(sources.scope_at(path, call.lineno) for call in calls):
        if (factory := instrument.decorated.get((path, scope.name))) is not None:
            _run_factory(factory, scope)


@functools.cache
def _run_setup() -> None:
    try:
        inputs.supplied = runpy.run_path(plan.SETUP).get("inputs", {}) if plan.SETUP else {}
    except BaseException as error:
        if django_project.is_missed_by(error):
            raise
        raise Obstacle("setup_error", recorder.describe_error(error)) from None


def start(how: Start, then: Callable[[], NoReturn]) -> NoReturn:
    """Throws whatever keeps the application from starting."""
    if how.kind != "plain":
        importing.enter(how.path)
        sys.argv = [os.path.join(plan.REPO, how.path)]
        if how.kind == "django":
            django_project.boot(how.path)
        _when_serving.append(then)
        _run_setup()
    # What the set-up file did to a module would be lost on a second copy of it.
    if how.kind == "main" and not importing.is_loaded(how.path):
        _factories_run.update(_builders())
        scripts.run(how.path)
    if how.kind == "main":
        raise RuntimeError("it ended without serving")
    if how.kind == "import":
        importing.load(how.path)
        _run_factories(how.path)
    _first_to_serve.acquire()
    _when_serving.clear()
    then()


def _load_as_imported(path: str) -> None:
    """A module in a circle of imports, or one that needs settings, may load only by way of another."""
    loaded, known = set(sys.modules), len(made)
    try:
        return importing.load(path)
    except (Exception, SystemExit) as error:
        if django_project.is_missed_by(error):
            raise
        first = error
    others = (other for other in _leading_to(path) if other != path and _can_import(other, path))
    for other in sorted(itertools.islice(others, 50), key=lambda other: len(sources.importers(other)))[:6]:
        for name in sys.modules.keys() - loaded:
            if plan.in_repo(getattr(sys.modules[name], "__dict__", {}).get("__file__") or ""):
                del sys.modules[name]
        del made[known:]
        with contextlib.suppress(Exception, SystemExit):
            importing.load(other)
            return importing.load(path)
    raise first


def _load(scope: Scope) -> None:
    _run_setup()
    if scope.is_function:
        _load_as_imported(scope.path)
        try:
            _run_factories(scope.path)
        except (Exception, SystemExit) as error:
            recorder.note(f"the application in {scope.path} didn't start: {recorder.describe_error(error)}")


def load(scope: Scope) -> None:
    """Imports the scope's module, unless it is a script, on top of whatever has been started."""
    importing.enter(scope.path)
    if not django_project.booted and django_project.is_used_by(scope.path):
        django_project.boot(scope.path)
    try:
        _load(scope)
    except Exception as error:
        if not django_project.is_missed_by(error):
            raise
        django_project.boot(scope.path)
        _load(scope)


def _adapt_socketserver(module: Any) -> None:
    remember(module.BaseServer)
    module.BaseServer.serve_forever = serve
    module.TCPServer.server_bind = module.TCPServer.server_activate = lambda _: None


def install() -> None:
    listen = socket.socket.listen

    def serve_or_listen(self: socket.socket, *given: int) -> None:
        serve()
        listen(self, *given)

    # Any other server gets here.
    setattr(socket.socket, "listen", serve_or_listen)  # noqa: B010
    importing.after_import("socketserver", _adapt_socketserver)
    importing.after_import("uvicorn", lambda module: setattr(module, "run", serve))
