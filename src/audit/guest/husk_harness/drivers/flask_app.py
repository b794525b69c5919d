"""Finds the Flask application, and sends its views a request that answers any key."""

from __future__ import annotations

import ast
import contextlib
import functools
import io
import itertools
import sys
from collections.abc import Callable
from typing import Any

from .. import importing, inputs, instrument, recorder, sources
from ..sources import Scope
from . import arguments, results, routes, values

_apps: list[Any] = []
_blueprints: list[Any] = []


def _adapt(flask: Any) -> None:
    def remember(kind: Any, made: list[Any]) -> None:
        initialise = kind.__init__

        def remembering(self: Any, *given: Any, **options: Any) -> None:
            initialise(self, *given, **options)
            made.append(self)

        kind.__init__ = remembering

    remember(flask.Flask, _apps)
    remember(flask.Blueprint, _blueprints)
    flask.Flask.run = lambda *_, **__: None
    arguments.by_name["app"] = lambda: flask.Flask("husk")


def install() -> None:
    importing.after_import("flask", _adapt)


def _route(scope: Scope) -> tuple[Any, Any] | None:
    for app in reversed(_apps):
        for rule in app.url_map.iter_rules():
            if routes.leads_to(app.view_functions.get(rule.endpoint), scope):
                return app, rule
    return None


def _run_factory(made: Callable[..., object], factory: Scope) -> None:
    """Its arguments come from a module that calls it, or else are a usual configuration's name."""
    attempts: list[Callable[[], object]] = [made]
    for caller in itertools.islice(sources.calling(factory.short_name, factory.path), 3):
        attempts.append(functools.partial(importing.load, caller.path))
    attempts += [functools.partial(made, name) for name in ("testing", "development", "default", None)]
    known, errors = len(_apps), []
    for attempt in attempts:
        try:
            attempt()
        except (Exception, SystemExit) as error:
            errors.append(error)
            del _apps[known:]
        if len(_apps) > known or not errors:
            return
    raise errors[0]


def _run_factories(path: str) -> None:
    tree = sources.scopes(path)[0].node
    calls = (
        node for node in ast.walk(tree) if isinstance(node, ast.Call) and sources.called_name(node) == "Flask"
    )
    for factory in dict.fromkeys(sources.scope_at(path, call.lineno) for call in calls):
        if (made := instrument.decorated.get((path, factory.name))) is not None:
            _run_factory(made, factory)


def _find_app(scope: Scope) -> None:
    for path in sources.mentioning("Flask(", scope.path)[:3]:
        try:
            importing.load(path)
            _run_factories(path)
        except (Exception, SystemExit) as error:
            recorder.note(f"the application in {path} didn't start: {recorder.describe_error(error)}")
        if _route(scope) or (_apps and not _blueprints):
            return
    if _blueprints:
        app = sys.modules["flask"].Flask(_blueprints[0].import_name)
        for blueprint in _blueprints:
            with contextlib.suppress(ValueError, AssertionError):
                app.register_blueprint(blueprint)


def load(scope: Scope) -> None:
    """Imports the scope's module and, if that uses Flask, starts the application."""
    try:
        importing.load(scope.path)
    except ImportError as error:
        # Views that import their application, which imports them, only load in the other order.
        if "circular import" not in str(error):
            raise
        _find_app(scope)
        importing.load(scope.path)
    uses_flask = "flask" in sys.modules and b"flask" in sources.read(scope.path)
    if uses_flask and not _route(scope):
        _find_app(scope)


def _answering_context(app: Any, method: str) -> Any:
    flask, werkzeug = sys.modules["flask"], sys.modules["werkzeug.datastructures"]

    class Request(app.request_class):  # type: ignore[misc]
        is_json = True
        json = data = None

        def get_json(self, *_: object, **__: object) -> values.Answers:
            return values.json_body()

        def get_data(self, *_: object, as_text: bool = False, **__: object) -> bytes | str:
            return values.request_body().decode() if as_text else values.request_body()

    class Session(values.Answers, flask.sessions.SessionMixin):  # type: ignore[misc, name-defined]
        pass

    def header(name: str) -> str:
        return str(values.value(f"header:{name}"))

    answered: dict[str, Callable[[], object]] = {
        "referrer": lambda: header("Referer"),
        "user_agent": lambda: Request.user_agent_class(header("User-Agent")),
        "authorization": lambda: values.Thing("header:Authorization"),
        "query_string": lambda: values.value("query:(whole)", "bytes") if recorder.asked_by_repo() else b"",
    }
    for name, answer in answered.items():
        setattr(Request, name, property(lambda _, answer=answer: answer(), lambda *_: None))  # type: ignore[misc]
    setattr(Request, "json", property(Request.get_json))  # noqa: B010
    setattr(Request, "data", property(Request.get_data))  # noqa: B010
    app.request_class = Request
    app.session_interface.open_session = lambda *_: Session("session:", real={})
    if manager := getattr(app, "login_manager", None):
        manager._load_user = lambda: setattr(flask.g, "_login_user", values.Thing("session:user"))
    app.secret_key = app.secret_key or "husk"
    app.config.update(WTF_CSRF_ENABLED=False, LOGIN_DISABLED=True)
    context = app.test_request_context(method=method, environ_base={"REMOTE_ADDR": "127.0.0.1"})
    vars(context.request).update(
        args=values.Answers("query:"),
        form=values.Answers("form:"),
        values=values.Answers("form:"),
        cookies=values.Answers("cookie:", real={}),
        headers=values.Answers("header:", real={}),
        files=values.Uploads(
            lambda name: werkzeug.FileStorage(io.BytesIO(b"{}\n"), name, content_type="image/png")
        ),
    )
    return context


def enter_request(stack: contextlib.ExitStack) -> None:
    """For a function that isn't a view, and may still use the request or `g`."""
    if _apps or "flask" in sys.modules:
        app = _apps[-1] if _apps else sys.modules["flask"].Flask("husk")
        stack.enter_context(_answering_context(app, inputs.option("method", "POST", "GET")))
        with contextlib.suppress(Exception):
            app.preprocess_request()


def view(scope: Scope) -> Callable[[], str] | None:
    """What sends a request through the scope's route, if it has one."""
    if not (route := _route(scope)):
        return None
    app, rule = route

    def send() -> str:
        converted = {
            name: converter.to_python(routes.url_value(name, converter.regex))
            for name, converter in rule._converters.items()
        }
        with _answering_context(
            app, inputs.option("method", *routes.methods(scope, rule.methods))
        ) as context:
            given = {**(rule.defaults or {}), **converted}
            vars(context.request).update(url_rule=rule, view_args=given, routing_exception=None)
            answer = app.preprocess_request()
            return results.describe(app.view_functions[rule.endpoint](**given) if answer is None else answer)

    return send
