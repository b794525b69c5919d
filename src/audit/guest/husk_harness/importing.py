"""Imports the repo's modules, instrumented, and adapts libraries as soon as they load."""

from __future__ import annotations

import ast
import importlib
import importlib.util
import os
import sys
from collections.abc import Callable, Sequence
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import CodeType, ModuleType
from typing import Any

from . import instrument, plan, sources

_adapters: dict[str, Callable[[Any], None]] = {}


def compile_file(filename: str) -> CodeType:
    tree = instrument.rewrite(sources.read(plan.relative(filename)), filename)
    return compile(tree, filename, "exec", dont_inherit=True)


class _RepoLoader(SourceFileLoader):
    def get_code(self, fullname: str) -> CodeType:
        return compile_file(self.path)


class _AdaptingLoader(SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        super().exec_module(module)
        _adapters[self.name](module)


class _Finder(PathFinder):
    @classmethod
    def find_spec(
        cls, fullname: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        spec = super().find_spec(fullname, path, target)
        if spec and spec.origin and type(spec.loader) is SourceFileLoader:
            origin = os.path.abspath(spec.origin)
            if plan.in_repo(origin) and "/migrations/" not in origin:
                spec.loader = _RepoLoader(fullname, origin)
            elif fullname in _adapters:
                spec.loader = _AdaptingLoader(fullname, origin)
        return spec


def install() -> None:
    sys.meta_path.insert(sys.meta_path.index(PathFinder), _Finder)
    sys.path[0] = plan.REPO
    sys.path.append(os.path.join(plan.REPO, "src"))


def after_import(name: str, adapt: Callable[[Any], None]) -> None:
    _adapters[name] = adapt


def root_of(path: str) -> str:
    """The folder that the file is imported from."""
    folder = os.path.dirname(os.path.join(plan.REPO, path))
    imports = (node for node in ast.walk(sources.scopes(path)[0].node) if isinstance(node, ast.ImportFrom))
    root = folder
    for _ in range(max((node.level for node in imports), default=0)):
        root = os.path.dirname(root)
    while plan.in_repo(folder + "/"):
        if os.path.exists(os.path.join(folder, "__init__.py")):
            root = min(root, os.path.dirname(folder), key=len)
        folder = os.path.dirname(folder)
    return root


def enter(path: str) -> str:
    """Sets the search path and working directory as for running the file, and returns its module's name."""
    root = root_of(path)
    sys.path.insert(0, root)
    folder = os.path.dirname(os.path.join(plan.REPO, path))
    while plan.in_repo(folder):
        sys.path.append(folder)
        folder = os.path.dirname(folder)
    if not plan.in_repo(os.getcwd() + "/"):
        os.chdir(max(root, plan.REPO, key=len))
    stem = os.path.splitext(os.path.relpath(os.path.join(plan.REPO, path), root))[0]
    return stem.removesuffix("/__init__").replace("/", ".")


def is_loaded(path: str) -> bool:
    filename = os.path.join(plan.REPO, path)
    return any(
        getattr(module, "__dict__", {}).get("__file__") == filename for module in [*sys.modules.values()]
    )


def load(path: str) -> None:
    if is_loaded(path):
        return
    filename = os.path.join(plan.REPO, path)
    name = enter(path)
    try:
        spec = importlib.util.find_spec(name)
    except (ModuleNotFoundError, ValueError) as error:
        if not name.startswith(getattr(error, "name", None) or ""):
            raise
        spec = None
    if spec and spec.origin == filename:
        importlib.import_module(name)
        return
    # Another module has the name, or it is none that `import` takes.
    name = "husk_target_" + name.replace(".", "_")
    spec = importlib.util.spec_from_file_location(name, filename, loader=_RepoLoader(name, filename))
    assert spec and spec.loader
    sys.modules[name] = importlib.util.module_from_spec(spec)
    try:
        spec.loader.exec_module(sys.modules[name])
    except BaseException:
        del sys.modules[name]
        raise
