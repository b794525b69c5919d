"""A cell's `display()`, and the forms that an object has by Jupyter's conventions.

Cells also get this module for `IPython.display`, which the image needn't have.
"""

import ast
import builtins
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

__all__ = ["HTML", "JSON", "SVG", "Image", "Latex", "Markdown", "Math", "clear_output", "display"]

_METHODS = {
    "text/html": "_repr_html_",
    "text/markdown": "_repr_markdown_",
    "text/latex": "_repr_latex_",
    "image/svg+xml": "_repr_svg_",
    "image/png": "_repr_png_",
    "image/jpeg": "_repr_jpeg_",
    "application/pdf": "_repr_pdf_",
    "application/json": "_repr_json_",
}
_PLAIN = (int, float, bool, str, bytes, list, tuple, dict, set)
_show: "Callable[[dict[str, str]], None]"
_plots: "Any"


def connect(show: "Callable[[dict[str, str]], None]", plots: "Any") -> None:
    global _show, _plots
    _show, _plots = show, plots
    vars(builtins)["display"] = display


def stand_in_for_ipython(tree: ast.Module) -> None:
    """Only for the cell's own imports: libraries that found an `IPython` would expect all of it."""
    module = sys.modules.setdefault(__name__, type(sys)(__name__))
    vars(module).update(globals(), itself=module)
    for node in ast.walk(tree):
        if isinstance(node, ast.ImportFrom) and node.module in ("IPython.display", "IPython.core.display"):
            node.module = __name__
        elif isinstance(node, ast.ImportFrom) and node.module == "IPython" and len(node.names) == 1:
            if (alias := node.names[0]).name == "display":
                node.module, alias.name, alias.asname = __name__, "itself", alias.asname or "display"
        elif isinstance(node, ast.alias) and node.name == "IPython.display" and node.asname:
            node.name = __name__


def __getattr__(name: str) -> object:
    if name.startswith("_"):
        raise AttributeError(name)
    return getattr(__import__("IPython.display").display, name)


def _as_text(mime: str, data: object) -> str:
    if mime.endswith("json") and not isinstance(data, str):
        import json

        return json.dumps(data, default=str)
    if isinstance(data, bytes) and not mime.startswith("text/") and not mime.endswith("xml"):
        return str(_plots.base64(data))
    return data.decode(errors="replace") if isinstance(data, bytes) else str(data)


def _ask(thing: object, method: str, **arguments: object) -> "Any":
    """Goes by the type, since a mock or a proxy has every attribute. A method that fails is passed over."""
    if not callable(getattr(type(thing), method, None)):
        return None
    try:
        answer = getattr(thing, method)(**arguments)
    except NotImplementedError:
        return None
    except Exception as error:
        print(f"{type(thing).__name__}.{method}() failed: {error!r}", file=sys.stderr)
        return None
    return answer[0] if isinstance(answer, tuple) and answer else answer


def rich_forms(thing: object) -> "dict[str, str]":
    if type(thing) in _PLAIN:
        return {}
    if (own := _plots.forms_of(thing)) is not None:
        return dict(own)
    bundle = _ask(thing, "_repr_mimebundle_", include=None, exclude=None)
    forms = dict(bundle) if isinstance(bundle, dict) else {}
    for mime, method in _METHODS.items():
        if mime not in forms:
            forms[mime] = _ask(thing, method)
    return {mime: _as_text(mime, data) for mime, data in forms.items() if data is not None}


def display(*things: "Any", raw: bool = False, **_: object) -> None:
    for thing in things:
        if raw:
            _show({mime: _as_text(mime, data) for mime, data in thing.items()})
        elif (forms := rich_forms(thing)) or not _plots.is_figure(thing):
            _show({"text/plain": repr(thing), **forms})


def clear_output(wait: bool = False) -> None:
    """What was shown has left already."""


class _Content:
    mime = ""

    def __init__(self, data: "Any" = None, url: object = None, filename: "Any" = None, **_: object) -> None:
        import os

        if filename is None and isinstance(data, (str, os.PathLike)) and os.path.isfile(data):
            filename = data
        if filename is not None:
            with open(filename, "rb") as file:
                data = file.read()
        if data is None:
            raise ValueError("give data or a file's name: the sandbox has no network to fetch a URL")
        self.data = data

    def _repr_mimebundle_(self, **_: object) -> "dict[str, object]":
        return {self.mime: self.data}

    def __repr__(self) -> str:
        return f"<{type(self).__name__}>"


class _Text(_Content):
    def __repr__(self) -> str:
        return _as_text("text/plain", self.data)


class HTML(_Content):
    mime = "text/html"


class SVG(_Content):
    mime = "image/svg+xml"


class JSON(_Text):
    mime = "application/json"

    def _repr_mimebundle_(self, **_: object) -> "dict[str, object]":
        return {self.mime: self.data.decode() if isinstance(self.data, bytes) else self.data}


class Markdown(_Text):
    mime = "text/markdown"


class Latex(_Text):
    mime = "text/latex"


class Math(_Text):
    def _repr_mimebundle_(self, **_: object) -> "dict[str, object]":
        return {"text/latex": f"$${repr(self).strip('$')}$$"}


class Image(_Content):
    def _repr_mimebundle_(self, **_: object) -> "dict[str, object]":
        if not isinstance(self.data, bytes):
            raise FileNotFoundError(self.data)
        kind = {b"\xff\xd8": "jpeg", b"GI": "gif", b"RI": "webp"}.get(self.data[:2], "png")
        return {"image/" + kind: self.data}
