"""Calls one hook of a package's build back end, as PEP 517 lays out. This process runs its code."""

import functools
import importlib
import json
import os
import sys

name, path, hook, arguments, result = json.loads(sys.argv[1])
sys.path[:0] = map(os.path.abspath, path)
module, _, attributes = name.partition(":")
backend = functools.reduce(getattr, filter(None, attributes.split(".")), importlib.import_module(module))
optional = hook == "get_requires_for_build_wheel"
value = [] if optional and not hasattr(backend, hook) else getattr(backend, hook)(*arguments)
with open(result, "w") as file:
    json.dump(value, file)
