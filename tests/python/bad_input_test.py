import pickle
import re
from pathlib import Path

import pytest
from conftest import ENGINE

import husk
import husk.options


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"code": None}, "`code` must be Python's source as a str, or a pathlib.Path, not NoneType"),
        ({"timeout": None}, "`timeout` must be seconds"),
        ({"timeout": True}, "`timeout` must be seconds"),
        ({"memory": 0.5}, '`memory` must be a str such as "512m"'),
        ({"pids": 8.0}, "`pids` must be an int, not float"),
        ({"cpus": "1"}, "`cpus` must be a number, not str"),
        ({"observe": "no"}, "`observe` must be True or False, not str"),
        ({"args": "abc"}, "`args` must be a list of str, not str"),
        ({"args": ["a", 1]}, "`args[1]` must be a str or bytes, not int"),
        ({"env": {"A": 1}}, "`env['A']` must be a str or bytes, not int"),
        ({"env": ["A=1"]}, "`env` must be a dict, not list"),
        ({"files": Path("a")}, "`files` must be a list of paths, or a dict"),
        ({"input": 7}, "`input` must be a str or bytes, not int"),
        ({"on_stdout": []}, "`on_stdout` must be a function, not list"),
        ({"on_stdout": husk.Pool.close_async}, "`on_stdout` must be a plain function"),
        ({"network": True}, "detonate() got an unexpected keyword argument 'network'; it takes timeout, "),
    ],
)
def test_a_wrong_type_is_named(options, message):
    with pytest.raises(TypeError, match=re.escape(message)):
        husk.detonate(**{"code": "", **options})


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("timeout", 0),
        ("timeout", float("nan")),
        ("timeout", 10**400),
        ("timeout", "soon"),
        ("memory", 512),
        ("memory", "512"),
        ("memory", -1),
        ("pids", 2**40),
        ("tmp_size", "1g"),
        ("engine", "lxc"),
        ("input", "\ud800"),
        ("out_dir", "a\0b"),
        ("env", {"A=": ""}),
    ],
    ids=lambda value: ascii(value)[:12],
)
def test_a_wrong_value_is_named(name, value):
    with pytest.raises(ValueError, match=f"`{name}`") as raised:
        husk.detonate("", **{name: value})
    assert (type(raised.value), raised.value.subject) == (husk.InvalidInputError, name)


def test_pools_and_batches_name_their_arguments(pool):
    with pytest.raises(husk.InvalidInputError, match="`size`"):
        husk.Pool(size=0)
    with pytest.raises(husk.InvalidInputError, match="can't change a pool's memory"):
        pool.detonate("", memory="1g")
    with pytest.raises(husk.InvalidInputError, match="`jobs` is empty"):
        husk.run_batch(iter([]))
    with pytest.raises(husk.InvalidInputError, match="`workers` is 0"):
        husk.run_batch([{"code": ""}], workers=0)
    with pytest.raises(husk.InvalidInputError, match="`resume=True` needs `results_file`"):
        husk.run_batch([{"code": ""}], resume=True)


def test_with_no_image_the_remedy_is_in_python():
    with pytest.raises(
        husk.ImageUnusableError, match=r"husk\.build_image\(\) \(add `from_host=True`"
    ) as raised:
        husk.detonate("", image="husk-test-absent")
    copy = pickle.loads(pickle.dumps(raised.value))
    assert (type(copy), str(copy)) == (husk.ImageUnusableError, str(raised.value))
    assert (copy.kind, copy.subject) == ("image_unusable", "image")


def test_the_variables_choose_as_for_the_command_and_an_argument_wins(monkeypatch):
    monkeypatch.setenv("HUSK_IMAGE", "husk-test-absent")
    with husk.Pool(size=1) as pool, pytest.raises(husk.ImageUnusableError, match="husk-test-absent"):
        pool.detonate("")
    with pytest.raises(husk.ImageUnusableError, match="husk-test-other"):
        husk.detonate("", image="husk-test-other")


def test_with_no_engine_the_remedy_is_in_python(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(husk.EngineUnavailableError, match=f"no `{ENGINE}` on PATH.* another with `engine`"):
        husk.detonate("")


@pytest.mark.parametrize(
    ("types", "call", "apart"),
    [
        ("RunOptions", lambda pool: husk.detonate("", _=0), ()),
        ("ProveOptions", lambda pool: husk.prove(_=0), ()),
        ("PoolOptions", lambda pool: husk.Pool(_=0), ("size",)),
        ("SessionOptions", lambda pool: husk.Session(_=0), ()),
        ("CellOptions", lambda pool: pool.session().run("", _=0), ()),
        ("JudgeOptions", lambda pool: pool.judge({"code": ""}, _=0), ()),
        ("BatchOptions", lambda pool: husk.run_batch([{"code": ""}], _=0), ()),
        ("ImageOptions", lambda pool: husk.build_image(_=0), ("name",)),
    ],
)
def test_the_types_declare_the_keywords_that_a_call_takes(pool, types, call, apart):
    with pytest.raises(TypeError) as raised:
        call(pool)
    taken = str(raised.value).partition("it takes ")[2].split(", ")
    assert set(taken) == {*getattr(husk.options, types).__annotations__, *apart}
