"""These test the installed package, on a real engine: `./dev wheel` builds it and runs them."""

import os
import shlex
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest

import husk

CHECKOUT = Path(__file__).parents[2]
ENGINE = os.environ.get("HUSK_ENGINE") or "docker"
# Bounded, though husk should fail to end it.
WAITS = "import time; print('started', flush=True); time.sleep(60)"


def eventually(condition, seconds=20):
    end = time.monotonic() + seconds
    while not condition() and time.monotonic() < end:
        time.sleep(0.05)
    return condition()


def run_python(code, *args, **settings):
    return subprocess.run(
        [sys.executable, "-c", code, *args], capture_output=True, text=True, timeout=90, **settings
    )


class Containers:
    """Those that one test has started, since others may be using the engine."""

    def __init__(self, log):
        self.log = log

    def started(self):
        return set(self.log.read_text().split())

    def left(self):
        names = subprocess.check_output([ENGINE, "ps", "--all", "--format", "{{.Names}}"], text=True)
        assert self.started()
        return self.started() & set(names.split())


@pytest.fixture
def containers(tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("client")
    log = folder / "names"
    log.touch()
    (folder / ENGINE).write_text(
        f'#!/bin/sh\n[ "$1 $2" != "run --name" ] || echo "$3" >>{shlex.quote(str(log))}\n'
        f'exec {shlex.quote(shutil.which(ENGINE))} "$@"\n'
    )
    (folder / ENGINE).chmod(0o755)
    monkeypatch.setenv("PATH", f"{folder}:{os.environ['PATH']}")
    return Containers(log)


@pytest.fixture(scope="module")
def pool():
    with husk.Pool(reuse_containers=True) as made:
        yield made
