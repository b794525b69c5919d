"""The gate's six first attacks, through the package."""

import re
import socket

import pytest
from conftest import CHECKOUT

import husk


def attack(fixture, **options):
    limits = {"memory": "128m", "pids": 24, "tmp_size": "8m", **options}
    return husk.detonate(CHECKOUT / "fixtures" / f"{fixture}.py", **limits)


def test_there_is_no_network():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        result = attack("attempt_network", args=["127.0.0.1", str(listener.getsockname()[1])])
        assert "socket: ConnectionRefusedError" in result.stdout
        assert "routes: []" in result.stdout
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()


def test_the_image_is_read_only():
    refusals = [f"{folder}: Read-only file system" for folder in ("/", "/etc", "/usr")]
    assert attack("attempt_escape_fs").stdout.splitlines() == [*refusals, "/tmp: written"]


def test_a_fork_bomb_stops_at_the_limit():
    assert 0 < int(re.search(r"succeeded=(\d+)", attack("attempt_fork_bomb").stdout)[1]) < 24


def test_there_are_no_privileges():
    *calls, user = attack("attempt_privesc").stdout.splitlines()
    assert [call.split(": ")[1] for call in calls] == ["Operation not permitted"] * 6
    assert user == "uid: 65534"


def test_a_script_that_ignores_signals_is_killed():
    result = attack("run_forever", timeout=1)
    assert (result.outcome, result.stdout) == ("timed_out", "state: spinning\n")


def test_memory_is_capped():
    result = attack("flood_memory")
    assert (result.outcome, result.stdout) == ("out_of_memory", "")
