import json
import re
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from conftest import CHECKOUT

import husk

ADD = "def add(a, b): return a + b"
CASES = [
    {"id": "right", "call": "add", "arguments": [2, 3], "expect": 5},
    {"call": "add", "arguments": (2, 2), "expect": 5},
]


def test_a_batch_judges_jobs_and_their_cases_in_order(tmp_path):
    script = tmp_path / "named.py"
    script.write_text("import sys; print(sys.argv[0])")
    echo = "import sys; sys.stdout.buffer.write(sys.stdin.buffer.read() + open('f', 'rb').read())"
    jobs = [
        {"id": 7, "code": ADD, "cases": CASES},
        {"id": "path", "code": script, "expect_stdout": "/tmp/work/named.py"},
        {"code": echo, "files": {"f": b"\xfe"}, "cases": [{"stdin": b"\xff", "expect_stdout": b"\xff\xfe"}]},
        {"code": "'\ud800'"},
    ]
    seen = []
    summary = husk.run_batch(iter(jobs), reuse_containers=True, on_result=seen.append)
    assert [(job.id, job.passed) for job in summary.results] == [
        (7, False),
        ("path", True),
        (3, True),
        (4, False),
    ]
    assert [(case.id, case.passed) for case in summary.results[0].cases] == [("right", True), (2, False)]
    assert (summary.total, summary.passed, summary.failed, summary.all_passed) == (4, 2, 2, False)
    assert seen == summary.results


def test_a_batch_resumes_and_reads_a_file(tmp_path):
    jobs = [{"id": number, "code": ADD, "cases": CASES[:1]} for number in range(3)]
    options = {
        "results_file": tmp_path / "results.jsonl",
        "resume": True,
        "workers": 1,
        "reuse_containers": True,
    }
    assert husk.run_batch(jobs[:2], **options).passed == 2
    assert json.loads(options["results_file"].read_text().splitlines()[1])["id"] == 1
    (tmp_path / "jobs.jsonl").write_text("".join(json.dumps(job) + "\n" for job in jobs))
    summary = husk.run_batch(tmp_path / "jobs.jsonl", **options)
    assert (summary.passed, summary.resumed, [job.id for job in summary.results]) == (3, 2, [2])


def test_jobs_with_no_verdict_are_raised_and_never_just_failed():
    with pytest.raises(
        husk.ImageUnusableError, match=r"1 of 1 jobs have no verdict.*husk\.build_image"
    ) as raised:
        husk.run_batch([{"code": ""}], image="husk-test-absent")
    assert (raised.value.summary.errors, raised.value.summary.failed) == (1, 0)
    summary = husk.run_batch([{"code": ""}], image="husk-test-absent", raise_errors=False)
    assert isinstance(summary.results[0].error, husk.ImageUnusableError)


@pytest.mark.parametrize(
    ("job", "error", "message"),
    [
        ("print(1)", TypeError, "`jobs[1]` must be a dict"),
        ({"code": "", "expected_output": "1"}, ValueError, "`jobs[1]`: husk doesn't read 'expected_output'"),
        ({"source": "print(1)"}, ValueError, "`jobs[1]`: husk doesn't read 'source'"),
        ({"code": "", "cases": []}, ValueError, '`jobs[1]`: "cases" is empty'),
        ({"script": "a.py"}, ValueError, '`jobs[1]`: "script" names a file on the host'),
        (
            {"code": "", "cases": [{"call": "f", "expect": b"a"}]},
            TypeError,
            "`jobs[1]`: Object of type bytes",
        ),
        (
            {"code": "", "cases": [{"call": "f", "arguments": ([{1: 2}],), "expect": 2}]},
            TypeError,
            "`jobs[1]`: the arguments of cases[0] go in as JSON, so the function would get a dict's keys",
        ),
        (
            {"code": "", "cases": [*CASES, {"call": "f", "arguments": {"at": [(1, 2)]}, "expect": 2}]},
            TypeError,
            "cases[2] go in as JSON, so the function would get a tuple as a list",
        ),
    ],
)
def test_a_wrong_job_is_refused_before_any_runs(job, error, message):
    with pytest.raises(error, match=re.escape(message)):
        husk.run_batch([{"code": ""}, job], on_result=pytest.fail)


def test_a_verdict_is_true_only_if_the_job_passed(pool):
    assert pool.judge({"code": ADD, "cases": CASES[:1]})
    verdict = pool.judge({"code": ADD, "cases": CASES})
    assert not verdict
    assert "'2'" in verdict.reason or "case 2" in verdict.reason
    assert (
        "process_spawn" in pool.judge({"code": "import os; os.system('')"}, fail_on=["process_spawn"]).reason
    )


def test_a_job_whose_pool_is_closed_under_it_has_no_verdict():
    pool = husk.Pool(1)
    with ThreadPoolExecutor() as threads:
        verdict = threads.submit(pool.judge, {"code": "import time; time.sleep(60)"}, timeout=90)
        while not pool.counts().lent and not verdict.done():
            time.sleep(0.01)
        pool.close()
        with pytest.raises(husk.SandboxFailedError, match="no verdict"):
            verdict.result()


def test_the_humaneval_example_scores_samples_and_fails_one_that_exits_early(tmp_path):
    test = "def check(f):\n    assert f(4) == 8\n"
    problem = {"task_id": "Own/0", "prompt": "def double(x):\n", "entry_point": "double", "test": test}
    bodies = (" return 2 * x", " return x", " raise SystemExit(0)", " return x")
    (tmp_path / "problems").write_text(json.dumps(problem))
    (tmp_path / "samples").write_text(
        "\n".join(json.dumps({"task_id": "Own/0", "completion": b}) for b in bodies)
    )
    command = [sys.executable, CHECKOUT / "examples/score_humaneval.py", "problems", "samples", "--jobs=1"]
    assert (
        subprocess.check_output(command, cwd=tmp_path, text=True) == "1 of 4 samples passed\npass@1: 0.2500\n"
    )
