"""What a trial had to load is loaded once in its parent, so that later trials start with it."""

from __future__ import annotations

import contextlib
import sys
from collections.abc import Callable
from importlib import import_module

from . import plan

#: By kind: what loads a thing by its name.
loaders: dict[str, Callable[[str], object]] = {"module": import_module}
#: What this trial loaded, other than modules.
used: list[tuple[str, str]] = []

_tried: set[tuple[str, str]] = set()


def loaded_since(modules: set[str]) -> list[tuple[str, str]]:
    """The repo's modules are left out, since importing one runs its code."""
    new = {
        name: getattr(module, "__dict__", {}).get("__file__")
        for name, module in [*sys.modules.items()]
        if name not in modules
    }
    return [*(("module", name) for name, file in new.items() if file and not plan.in_repo(file)), *used]


def load(things: list[tuple[str, str]]) -> bool:
    """Whether any was new."""
    new = [thing for thing in dict.fromkeys(things) if thing not in _tried]
    _tried.update(new)
    for kind, name in new:
        with contextlib.suppress(Exception):
            loaders[kind](name)
    used.clear()
    return bool(new)
