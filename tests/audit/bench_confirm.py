"""Times `husk confirm` on a Flask project of 1,200 files that it writes, with 40 findings, half of them safe.

Usage: python3 tests/audit/bench_confirm.py [HUSK...], with the image husk-test-web. Several are run in turn.
"""

import collections
import json
import pathlib
import statistics
import subprocess
import sys
import tempfile
import time

VIEWS = """\
from flask import Blueprint, request
from shop.store import connect
from . import rules

blueprint = Blueprint("part{0}", __name__, url_prefix="/part{0}")

@blueprint.get("/search")
def search():
    name = rules.tidy(request.args.get("name", ""))
    return str(connect().execute({1}).fetchall())
"""
CALLS = ("f\"SELECT 1 WHERE 'tea' = '{name}'\"", "\"SELECT 1 WHERE 'tea' = ?\", [name]")
RULES = """\
def tidy(name):
    return name.strip()

def describe(item):
    if item["kind"] in ("tea", "cup") and item.get("price", 0) > 10:
        return ", ".join(f"{key}={value}" for key, value in item.items())
    return item["name"]
"""
FACTORY = """\
import importlib
from flask import Flask

def create_app():
    app = Flask(__name__)
    for number in range(400):
        app.register_blueprint(importlib.import_module(f"shop.part{number}.views").blueprint)
    return app
"""


def write_project(repo):
    files = {
        "shop/__init__.py": FACTORY,
        "shop/store.py": "import sqlite3\n\ndef connect():\n    return sqlite3.connect(':memory:')\n",
    }
    for number in range(400):
        files[f"shop/part{number}/__init__.py"] = ""
        files[f"shop/part{number}/rules.py"] = RULES
        files[f"shop/part{number}/views.py"] = VIEWS.format(number, CALLS[number % 2])
    for name, text in files.items():
        (repo / name).parent.mkdir(parents=True, exist_ok=True)
        (repo / name).write_text(text)


with tempfile.TemporaryDirectory() as folder:
    write_project(pathlib.Path(folder))
    places = [{"path": f"shop/part{n}/views.py", "line": 10, "class": "sql_injection"} for n in range(40)]
    for husk in sys.argv[1:] or [str(pathlib.Path(__file__).parents[2] / "build/husk")]:
        command = [husk, "confirm", "--repo", folder, "--findings", "-", "--image", "husk-test-web", "--json"]
        start = time.monotonic()
        done = subprocess.run(
            command, input=json.dumps({"findings": places}).encode(), stdout=subprocess.PIPE
        )
        took = time.monotonic() - start
        findings = json.loads(done.stdout)["findings"]
        times = [finding["duration_s"] for finding in findings]
        print(
            f"{husk}: {took:.1f} s in all. A finding: median {statistics.median(times):.2f} s,",
            f"mean {statistics.mean(times):.2f} s, longest {max(times):.2f} s.",
            dict(collections.Counter(finding["verdict"] for finding in findings)),
        )
