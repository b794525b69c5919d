"""Scores a model's HumanEval samples with `husk batch`, and prints pass@k.

    python3 score_humaneval.py HumanEval.jsonl.gz [samples.jsonl] [-- FLAGS OF husk batch]

A sample is a line such as {"task_id": "HumanEval/0", "completion": "    return True\\n"}. Without samples,
the problems' own solutions are scored. HUSK names the program, if `husk` isn't on PATH.
"""

from __future__ import annotations

import argparse
import gzip
import json
import math
import os
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator


def read_lines(path: str) -> Iterator[dict[str, str]]:
    with (gzip.open if path.endswith(".gz") else open)(path, "rt", encoding="utf-8-sig") as lines:
        yield from (json.loads(line) for line in lines if line.strip())


def make_jobs(problems_path: str, samples_path: str | None) -> Iterator[dict[str, str]]:
    problems = {problem["task_id"]: problem for problem in read_lines(problems_path)}
    for number, sample in enumerate(read_lines(samples_path or problems_path), 1):
        problem = problems.get(sample["task_id"])
        if problem is None:
            sys.exit(f"sample {number} is for {sample['task_id']!r}, which isn't in {problems_path}")
        yield {
            "id": f"{problem['task_id']}#{number}",
            "code": problem["prompt"] + sample["completion" if samples_path else "canonical_solution"],
            # Kept apart from the code, so that a sample which exits early fails.
            "test": f"{problem['test']}\ncheck({problem['entry_point']})\n",
        }


def pass_at(k: int, verdicts: list[bool]) -> float:
    """The chance that k of a problem's samples, drawn at random, hold one that passed."""
    return 1 - math.comb(verdicts.count(False), k) / math.comb(len(verdicts), k)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("problems")
    parser.add_argument("samples", nargs="?")
    dashes = [*sys.argv, "--"].index("--")
    args = parser.parse_args(sys.argv[1:dashes])

    verdicts = defaultdict(list)
    with tempfile.TemporaryFile("w+") as jobs:
        jobs.writelines(json.dumps(job) + "\n" for job in make_jobs(args.problems, args.samples))
        jobs.seek(0)
        # One model's samples may know of each other, so they can share containers.
        command = [os.environ.get("HUSK", "husk"), "batch", "-", "--reuse", *sys.argv[dashes + 1 :]]
        with subprocess.Popen(command, stdin=jobs, stdout=subprocess.PIPE) as husk:
            for result in map(json.loads, husk.stdout or ()):
                verdicts[result["id"].rpartition("#")[0]].append(result["passed"])
    if husk.returncode not in (0, 1) or not verdicts:
        sys.exit("no score: husk didn't print a verdict for every sample")

    problems = list(verdicts.values())
    print(f"{sum(map(sum, problems))} of {sum(map(len, problems))} samples passed")
    for k in (1, 10, 100):
        if k <= min(map(len, problems)):
            print(f"pass@{k}: {sum(pass_at(k, problem) for problem in problems) / len(problems):.4f}")


if __name__ == "__main__":
    main()
