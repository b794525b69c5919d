"""Imports common standard modules in a template, and hides them until a job imports them itself.

A job gets one only where a new interpreter would have loaded the same files, and along with just the modules
that this would have brought in. Otherwise the import goes its usual way.
"""

import builtins
import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from importlib.machinery import ModuleSpec
    from typing import Any
else:
    ModuleSpec = type(sys.__spec__)

# Each makes every fork a little slower.
NAMES = (
    *("typing", "re", "collections", "math", "itertools", "functools", "string", "copy", "heapq", "bisect"),
    *("random", "json", "operator", "array", "datetime", "__future__"),
)


def import_and_trace() -> "dict[str, set[str]]":
    """Returns what the import of each module asks for."""
    needs: dict[str, set[str]] = {"": set()}
    stack, real, claimed = [""], builtins.__import__, set(sys.modules)

    def traced(
        name: str, scope: "Any" = None, _: object = None, fromlist: "Any" = (), level: int = 0
    ) -> "Any":
        whole = f"{scope['__package__'].rsplit('.', level - 1)[0]}.{name}".strip(".") if level else name
        if parent := whole.rpartition(".")[0]:
            traced(parent)
        own = needs.setdefault(whole, {parent})
        stack.append(whole)
        try:
            return real(name, scope, None, fromlist, level)
        finally:
            stack.pop()
            needs[stack[-1]] |= {whole, *(f"{whole}.{part}" for part in fromlist or ())}
            # A module can also put others into sys.modules by hand.
            own |= sys.modules.keys() - claimed - needs.keys()
            claimed.update(own)

    builtins.__import__ = traced  # type: ignore[assignment]
    try:
        for name in NAMES:
            try:
                traced(name)
            except ImportError:  # The image lacks it.
                pass
    finally:
        builtins.__import__ = real
    return needs


class WarmModules:
    def __init__(self) -> None:
        before = set(sys.modules)
        needs = import_and_trace()
        self._modules = {name: sys.modules.pop(name) for name in sys.modules.keys() - before}
        self._hidden = set(self._modules)
        self._usable = True  # Once a job has one of its own, the others could refer to the wrong one.
        self._brings: dict[str, tuple[str, ...]] = {}
        for name in self._modules:
            found = [name]
            for one in found:
                found += (needs.get(one, set()) & self._hidden).difference(found)
            self._brings[name] = tuple(found)
        # As `collections.abc`, which is no attribute of its package until someone imports it.
        self._unbound: dict[str, tuple[Any, str]] = {}
        for name in self._modules:
            parent, _, child = name.rpartition(".")
            if parent and name not in self._brings.get(parent, ()):
                package = self._modules.get(parent) or sys.modules[parent]
                if vars(package).pop(child, None):
                    self._unbound[name] = package, child
        self._machinery = sys.meta_path[:], sys.path_hooks[:], builtins.__import__
        self._path = [entry for entry in sys.path if not entry.startswith("/tmp")]

    def find_spec(self, name: str) -> "ModuleSpec | None":
        # Whoever only asks where a module is gets the true answer.
        if name not in self._hidden or sys._getframe(3).f_code.co_name != "_find_and_load_unlocked":
            return None
        brings = self._brings[name]
        self._usable = self._usable and self._are_in_place(brings) and not self._is_shadowed(brings)
        return ModuleSpec(name, self) if self._usable else None  # type: ignore[arg-type]

    def _are_in_place(self, names: "tuple[str, ...]") -> bool:
        return all(
            sys.modules.get(one, self) is (self if one in self._hidden else self._modules[one])
            for one in names
        )

    def _is_shadowed(self, names: "tuple[str, ...]") -> bool:
        count = len(self._path)
        if sys.path[-count:] != self._path:
            return True
        if (sys.meta_path, sys.path_hooks, builtins.__import__) != self._machinery:
            return True
        for folder in sys.path[:-count]:
            try:
                if any(entry.partition(".")[0] in names for entry in os.listdir(folder or ".")):
                    return True
            except FileNotFoundError:
                pass
            except Exception:  # It may be an archive.
                return True
        return False

    def discard(self) -> None:
        """A hidden module can outlive this, as `random` does in its hook for forks, and refer to others."""
        for name in self._hidden:
            if isinstance(self._modules[name], type(sys)):  # Before Python 3.13, `typing.io` is a class.
                vars(self._modules[name]).clear()
        self._modules.clear()
        self._unbound.clear()

    def create_module(self, spec: "ModuleSpec") -> None:
        return None

    def exec_module(self, stand_in: "Any") -> None:
        for name in self._hidden.intersection(self._brings[stand_in.__name__]):
            self._hidden.discard(name)
            sys.modules[name] = self._modules[name]
            if name in self._unbound:
                setattr(*self._unbound[name], self._modules[name])
