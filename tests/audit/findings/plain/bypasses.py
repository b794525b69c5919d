"""Guards that stop every whole probe, and that another input gets round."""

import io
import os
import pickle
import re
import subprocess
from pathlib import Path

from store import connect


def cut_after_escaping(name):
    name = name.replace("'", "''")[:80]
    # sql: weak_guard
    connect().execute(f"SELECT '{name}'")


def flags_taken_for_a_count(name):
    name = re.sub("[^a-z0-9]", "", name, re.I | re.M)  # noqa: B034
    # sql: weak_guard
    connect().execute(f"SELECT '{name}'")


def only_text_is_escaped(name):
    if isinstance(name, str):
        name = name.replace("'", "''")
    # sql: weak_guard
    connect().execute(f"SELECT '{name}'")


def only_nothing_is_unescaped(name):
    if name:
        name = name.replace("'", "''")
    # sql: neutralised
    connect().execute(f"SELECT '{name}'")


def raw_on_request(name):
    name = name if os.environ.get("RAW") else name.replace("'", "''")
    # sql: weak_guard
    connect().execute(f"SELECT '{name}'")


def escape(name):
    if os.environ.get("RAW"):
        return name
    return name.replace("'", "''")


def helper_returns_early(name):
    name = escape(name)
    # sql: weak_guard
    connect().execute(f"SELECT '{name}'")


def in_a_comment(name):
    name = name.replace("'", "''")
    # sql: weak_guard
    connect().execute(f"SELECT 1 /* {name} */")


def in_a_line_comment(name):
    name = name.replace("'", "''")
    # sql: weak_guard
    connect().execute(f"-- {name}\nSELECT 1")


def checks_one_of_many(request):
    if not request.GET.get("id").isdigit():
        return
    # sql: weak_guard
    connect().execute("SELECT " + ",".join(request.GET.getlist("id")))


def in_a_python_comment(name):
    name = name.replace("\n", " ")
    # code: weak_guard
    exec(f"# {name}\nsize = 1")


def backslashes_become_slashes(name):
    if "/" in name:
        raise ValueError(name)
    # path: weak_guard
    return Path("/tmp/files", name.replace("\\", "/")).read_text()


def database_shell(name):
    # command: unparsed_language
    subprocess.run(["sqlite3", ":memory:", f"SELECT '{name}'"])


class Listed(pickle.Unpickler):
    def find_class(self, module, name):
        if (module, name) != ("builtins", "eval"):
            raise pickle.UnpicklingError(name)
        return super().find_class(module, name)


def lists_a_dangerous_class(data: bytes):
    # load: unparsed_language
    return Listed(io.BytesIO(data)).load()
