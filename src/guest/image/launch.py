"""Runs a program of several modules that arrives as arguments: NAME SOURCE [NAME SOURCE]... -- ARGS...

A module comes after those that it imports, and the last one has the main(). A program answers with lines of
the form "KEY VALUE" on stdout, and fails through sys.exit() with a sentence for the user. There,
{{name}} stands for one of ImageOptions, which each front end has its own word for.
"""

import sys
import types

if sys.version_info[:2] < tuple((3, 9)) or sys.implementation.name != "cpython":  # noqa: C409
    sys.exit(
        f"this is {sys.implementation.name} {sys.version.split()[0]}, and husk needs CPython 3.9 or newer"
    )

end = sys.argv.index("--")
sys.modules["image"] = types.ModuleType("image")
for name, source in zip(sys.argv[1:end:2], sys.argv[2:end:2]):
    module = sys.modules[f"image.{name}"] = types.ModuleType(f"image.{name}")
    exec(compile(source, f"<husk>/image/{name}.py", "exec"), vars(module))
module.main(*sys.argv[end + 1 :])
