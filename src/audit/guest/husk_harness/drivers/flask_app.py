"""Finds the Flask application, and sends its views a request that answers any key."""

from __future__ import annotations

import contextlib
import re
import sys
from collections.abc import Callable
from typing import Any
from urllib.parse import unquote

from .. import importing, inputs, recorder, sources, startup
from ..sources import Scope
from . import arguments, environs, results, routes, values, wire


def _adapt(flask: Any) -> None:
    startup.remember(flask.Flask)
    startup.remember(flask.Blueprint)
    flask.Flask.run = startup.serve
    arguments.by_name["app"] = lambda: flask.Flask("husk")


def install() -> None:
    importing.after_import("flask", _adapt)


def _made(kind: str) -> list[Any]:
    flask = sys.modules.get("flask")
    return [made for made in startup.made if flask and isinstance(made, getattr(flask, kind))]


def _route_in(apps: list[Any], scope: Scope) -> tuple[Any, Any] | None:
    for app in reversed(apps):
        for rule in app.url_map.iter_rules():
            if routes.leads_to(app.view_functions.get(rule.endpoint), scope):
                return app, rule
    return None


_routes: dict[Scope, tuple[Any, Any]] = {}


def route(scope: Scope) -> tuple[Any, Any] | None:
    """A blueprint that no application has is given one. A nested view may have a route only later."""
    found = _routes.get(scope) or _route_in(_made("Flask"), scope)
    loose = (
        []
        if found or recorder.is_on()
        else [made for made in _made("Blueprint") if not made._got_registered_once]
    )
    if loose and b"flask" in sources.read(scope.path):
        app = sys.modules["flask"].Flask(loose[0].import_name)
        for blueprint in loose:
            with contextlib.suppress(ValueError, AssertionError):
                app.register_blueprint(blueprint)
        if not (found := _route_in([app], scope)) and len(_made("Flask")) > 1:
            startup.made.remove(app)
    if found:
        _routes[scope] = found
    return found


class _Headers(values.Answers):
    """Werkzeug's are iterated in pairs, and dict() asks for their keys."""

    def __iter__(self) -> Any:
        return iter([(name, self[name]) for name in self.keys()])

    def keys(self) -> Any:
        return dict.fromkeys(super().__iter__()).keys()


def _answering_context(app: Any, method: str, path: Callable[[], str]) -> Any:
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
        "query_string": lambda: wire.query().encode() if recorder.asked_by_repo() else b"",
        "path": lambda: path() if recorder.asked_by_repo() else "/",
        "stream": lambda: values.Content(values.request_body),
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
    for cached in ("host", "url", "base_url", "host_url", "root_url", "full_path"):
        vars(context.request).pop(cached, None)
    vars(context.request).update(
        environ=environs.Environ(context.request.environ, path),
        args=values.Answers("query:"),
        form=values.Answers("form:"),
        values=values.Answers("form:"),
        cookies=values.Answers("cookie:", real={}),
        headers=_Headers("header:", real={}),
        files=values.Uploads(
            lambda name, content, headers: werkzeug.FileStorage(content, name, headers=headers)
        ),
    )
    return context


def enter_request(stack: contextlib.ExitStack) -> None:
    """For a function that isn't a view, and may still use the request or `g`."""
    if "flask" in sys.modules:
        app = (_made("Flask") or [sys.modules["flask"].Flask("husk")])[-1]
        method = inputs.option("method", "POST", "GET")
        stack.enter_context(_answering_context(app, method, lambda: unquote(wire.any_path())))
        with contextlib.suppress(Exception):
            app.preprocess_request()


def view(scope: Scope) -> Callable[[], str] | None:
    """What sends a request through the scope's route, if it has one."""
    if not (found := route(scope)):
        return None
    app, rule = found

    def send() -> str:
        converted = {
            name: converter.to_python(routes.url_value(name, converter.regex))
            for name, converter in rule._converters.items()
        }
        path = re.sub(r"<(?:[^>]*:)?(\w+)>", lambda name: str(converted[name[1]]), rule.rule)
        method = inputs.option("method", *routes.methods(scope, rule.methods))
        with _answering_context(app, method, lambda: path) as context:
            given = {**(rule.defaults or {}), **converted}
            vars(context.request).update(url_rule=rule, view_args=given, routing_exception=None)
            answer = app.preprocess_request()
            return results.describe(app.view_functions[rule.endpoint](**given) if answer is None else answer)

    return send
