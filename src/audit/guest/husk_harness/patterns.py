"""Makes a text that a regular expression matches."""

from __future__ import annotations

import importlib
import re
import sys
from typing import Any

_parser = importlib.import_module("re._parser" if sys.version_info >= (3, 11) else "sre_parse")
_compiler = importlib.import_module("re._compiler" if sys.version_info >= (3, 11) else "sre_compile")


def _spell(parsed: Any, word: str) -> str:
    text = ""
    for operation, given in parsed:
        kind = str(operation)
        if kind == "LITERAL":
            text += chr(given)
        elif kind in ("IN", "ANY", "NOT_LITERAL"):
            one = _compiler.compile(_parser.SubPattern(parsed.state, [(operation, given)]))
            text += next(
                (letter for letter in "a1A_-./ " + "".join(map(chr, range(33, 127))) if one.match(letter)), ""
            )
        elif kind.endswith("_REPEAT"):
            least, most, inner = given
            takes_word = _compiler.compile(_parser.SubPattern(parsed.state, [(operation, given)])).fullmatch(
                word
            )
            text += word if takes_word else _spell(inner, word) * min(max(least, 1), most, 200)
        elif kind == "SUBPATTERN":
            text += _spell(given[-1], word)
        elif kind == "BRANCH":
            text += _spell(given[1][0], word)
    return text


def example(pattern: str, word: str) -> str:
    """With the word wherever it fits. It may not match a look-around or a back-reference."""
    try:
        return _spell(_parser.parse(pattern), word)
    except (re.error, RuntimeError):
        return word
