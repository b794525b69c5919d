import pickle
from datetime import timedelta

import pytest

import husk
from husk import detonate


def test_hello():
    result = detonate("print('hello')", timeout=10, memory="512m")
    assert (result.stdout, result.stderr, result.exit_code) == ("hello\n", "", 0)
    assert (result.outcome, result.timed_out, result.succeeded) == ("exited", False, True)
    assert 0 < result.duration < 10
    assert repr(result).startswith("Result(outcome='exited', exit_code=0, stdout='hello\\n', duration=")
    assert pickle.loads(pickle.dumps(result)) == result


def test_a_path_is_a_script_that_keeps_its_name_and_a_str_is_code(pool, tmp_path):
    script = tmp_path / "naïve.py"
    script.write_bytes(b"\xef\xbb\xbfimport sys\r\nprint(sys.argv)\r\n")
    assert detonate(script, args=["a b", "é"]).stdout == "['/tmp/work/naïve.py', 'a b', 'é']\n"
    assert "SyntaxError" in pool.detonate(str(script)).stderr


def test_output_is_text_with_the_exact_bytes_at_hand(pool):
    result = pool.detonate(
        "import sys; sys.stdout.buffer.write(sys.stdin.buffer.read())", input=b"\xff\0\r\n"
    )
    assert (result.stdout, result.stdout_bytes) == ("\ufffd\0\r\n", b"\xff\0\r\n")


def test_a_long_output_has_a_short_repr(pool):
    assert len(repr(pool.detonate("print('x' * 10**6)"))) < 400


@pytest.mark.parametrize("timeout", [0.3, "300ms", timedelta(milliseconds=300)])
def test_a_timeout_is_seconds_or_text_or_a_timedelta(pool, timeout):
    result = pool.detonate("import time; time.sleep(9)", timeout=timeout)
    assert (result.outcome, result.timed_out, result.exit_code) == ("timed_out", True, None)
    assert 0.3 <= result.duration < 5


def test_files_go_in_and_come_out(pool, tmp_path):
    (tmp_path / "c.txt").write_text("C")
    code = "open('all', 'w').write(''.join(open(name).read() for name in ('a', 'in/b', 'c.txt')))"
    files = {"a": "A", "in/b": b"B", "c.txt": tmp_path / "c.txt"}
    assert pool.detonate(code, files=files, collect_files=True).files["all"].content == b"ABC"
    copy = "import shutil; shutil.copy('c.txt', 'd.txt')"
    result = pool.detonate(copy, files=[tmp_path / "c.txt"], out_dir=tmp_path / "out")
    assert result.files == {"d.txt": husk.OutputFile("d.txt", 1, None)}
    assert (tmp_path / "out/d.txt").read_text() == "C"


@pytest.mark.parametrize("pooled", [False, True])
def test_callbacks_get_whole_characters_as_they_come(pool, pooled):
    code = "import os, time\nfor byte in 'é!'.encode(): os.write(1, bytes([byte])); time.sleep(0.05)\n"
    code += "os.write(2, b'x' * 10**7 + b'\\xc3')"
    out, err = [], []
    run = pool.detonate if pooled else detonate
    result = run(code, on_stdout=out.append, on_stderr=err.append, max_output="16m", keep_output=False)
    assert ("".join(out), result.stdout) == ("é!", "")
    assert "".join(err) == "x" * 10**7 + "\ufffd"


def test_a_test_and_a_report_come_back(pool):
    code = "def f(): return 1\ntry: open('/etc/x', 'w')\nexcept OSError: pass"
    result = pool.detonate(code, test="assert f() == 2", observe=True)
    assert result.test_finished is False
    assert "AssertionError" in result.test_failure
    assert [(e.category, e.target, e.blocked) for e in result.report.events] == [("fs_write", "/etc/x", True)]
    assert "network" in result.report.clear_of
    assert "fs_write" not in result.report.clear_of


def test_a_pool_counts_its_containers_and_refuses_jobs_once_closed():
    with husk.Pool(size=1, env={"A": "b"}, preload=["decimal"]) as pool:
        pool.wait_until_ready()
        assert (pool.counts().idle, pool.counts().started) == (1, 1)
        assert pool.detonate("import os; print(os.environ['A'])").stdout == "b\n"
    pool.close()
    assert repr(pool) == "<husk.Pool of 1, closed>"
    with pytest.raises(husk.InvalidInputError, match="closed"):
        pool.detonate("")
