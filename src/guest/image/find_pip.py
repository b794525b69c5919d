"""Runs on the host, and finds a pip for its Python. An environment that uv made has none installed."""

from __future__ import annotations

import glob
import importlib.util
import os
import sys
import sysconfig


def make_importable() -> bool:
    """Falls back on the wheel that `python -m venv` would install, which can be imported as it is."""
    if importlib.util.find_spec("pip"):
        return True
    bundled = os.path.join(os.path.dirname(os.__file__), "ensurepip", "_bundled")
    for folder in filter(None, (sysconfig.get_config_var("WHEEL_PKG_DIR"), bundled)):
        if wheels := glob.glob(os.path.join(glob.escape(folder), "pip-*.whl")):
            sys.path.append(max(wheels))
            return True
    return False


def main() -> None:
    if make_importable():
        print("index", importlib.import_module("pip._internal.models.index").PyPI.simple_url)
