"""What the source tells about the value in a template's hole."""

from __future__ import annotations

import ast
import re

from . import templates, variables
from .source import Source, called_name

_MAKES_TEXT = re.compile(r"str|repr|format|input|join|[lr]?strip|lower|upper|title|decode|replace|quote")
_REQUEST_TEXT = re.compile(r"(self\.)?request\.(args|form|values|cookies|headers|GET|POST|COOKIES)(\.get)?")


def origins(source: Source, hole: ast.expr) -> list[ast.expr]:
    """The expressions that may give the value. A name is among them if something unknown may set it."""
    if isinstance(hole, ast.IfExp):
        return [*origins(source, hole.body), *origins(source, hole.orelse)]
    if isinstance(hole, ast.BoolOp):
        return [origin for value in hole.values for origin in origins(source, value)]
    if not isinstance(hole, ast.Name):
        return [hole]
    found = [origin for step in variables.steps(source, hole) for origin in origins(source, step.value)]
    if variables.is_set_only_by_steps(source, hole):
        return found
    default = variables.parameter(source, hole)[1]
    return [hole, *found, *([default] if default else [])]


def own_texts(source: Source, hole: ast.expr) -> list[str]:
    """The constant text that the code itself may put in the value, with a NUL for each further hole."""
    read = (templates.parts_of(source, origin) for origin in origins(source, hole))
    texts = ("".join(part if isinstance(part, str) else "\0" for part in parts) for parts in read)
    return [text for text in texts if text != "\0"]


def name_of(hole: ast.expr) -> str:
    """The last word that says what it is: a variable, an attribute or a key."""
    key = hole.args[0] if isinstance(hole, ast.Call) and hole.args else getattr(hole, "slice", None)
    return str(getattr(hole, "id", None) or getattr(hole, "attr", None) or templates.text_of(key) or "")


def is_fixed(hole: ast.expr) -> bool:
    """A constant, by its spelling or the convention of its name."""
    return isinstance(hole, ast.Constant) or (
        isinstance(hole, (ast.Name, ast.Attribute)) and name_of(hole).isupper()
    )


def is_number(source: Source, hole: ast.expr) -> bool:
    return all(called_name(origin) in ("int", "float", "len") for origin in origins(source, hole))


def _escapes(node: ast.AST) -> bool:
    name = called_name(node)
    first = next(iter(getattr(node, "args", ())), None) if name in ("replace", "sub") else None
    joins_texts = name == "join" and "path" not in ast.unparse(getattr(node, "func", node))
    return (
        joins_texts
        or bool(re.search("escape|(?<!un)quote|^repr$", name))
        or templates.text_of(first) in ("'", '"')
    )


def is_prepared(source: Source, hole: ast.expr) -> bool:
    """Escaped, formatted as a number, or a piece of syntax. As a plain value it would mean something else."""
    found = origins(source, hole)
    if re.fullmatch(r"format\(.*[dfx]'\)", ast.unparse(hole)):
        return True
    return all(map(is_fixed, found)) or any(_escapes(part) for origin in found for part in ast.walk(origin))


def _is_text(source: Source, origin: ast.expr, unannotated: bool) -> bool:
    if isinstance(origin, ast.Name):
        declared = variables.parameter(source, origin)[0]
        if declared and declared.annotation:
            return ast.unparse(declared.annotation) == "str"
        return bool(declared and unannotated)
    if isinstance(origin, ast.Subscript):
        return bool(_REQUEST_TEXT.fullmatch(ast.unparse(origin.value)))
    if isinstance(origin, ast.Call) and _REQUEST_TEXT.fullmatch(ast.unparse(origin.func)):
        return len(origin.args) == 2 and not origin.keywords and is_text(source, origin.args[1])
    if isinstance(origin, ast.BinOp):
        return any(templates.text_of(side) is not None for side in (origin.left, origin.right))
    is_literal = isinstance(origin, ast.JoinedStr) or templates.text_of(origin) is not None
    return is_literal or bool(_MAKES_TEXT.fullmatch(called_name(origin)))


def is_added(source: Source, hole: ast.expr) -> bool:
    parent = next(source.above(hole), None)
    return isinstance(parent, ast.BinOp) and isinstance(parent.op, ast.Add)


def is_text(source: Source, hole: ast.expr, unannotated: bool = False) -> bool:
    """Whether it is a `str`, as all that `+` joins is. `unannotated` is the answer for such a parameter."""
    if is_added(source, hole):
        return True
    return all(_is_text(source, origin, unannotated) for origin in origins(source, hole))


def as_text(source: Source, hole: ast.expr, unannotated: bool = False) -> str:
    """An expression for the text that the template makes of it."""
    return source.text(hole) if is_text(source, hole, unannotated) else f"str({source.text(hole)})"
