"""Scores a model's HumanEval samples with husk's Python package, and prints pass@k.

    python3 score_humaneval.py HumanEval.jsonl.gz [samples.jsonl] [--jobs N] [--timeout TIME] [--image NAME]

A sample is a line such as {"task_id": "HumanEval/0", "completion": "    return True\\n"}. Without samples,
the problems' own solutions are scored.
"""

from __future__ import annotations

import argparse
import gzip
import json
import math
import sys
from collections import defaultdict
from collections.abc import Iterator

import husk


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
    parser.add_argument("--jobs", type=int, default=2, help="how many run at once")
    parser.add_argument("--timeout", default="10s")
    parser.add_argument("--image")
    args = parser.parse_args()

    verdicts: dict[str, list[bool]] = defaultdict(list)
    try:
        husk.run_batch(
            make_jobs(args.problems, args.samples),
            workers=args.jobs,
            timeout=args.timeout,
            image=args.image,
            reuse_containers=True,  # One model's samples may know of each other.
            on_result=lambda job: verdicts[str(job.id).rpartition("#")[0]].append(job.passed),
            keep_results=False,
        )
    except husk.Error as error:
        sys.exit(f"no score: {error}")
    if not verdicts:
        sys.exit("no score: there is no sample")

    problems = list(verdicts.values())
    print(f"{sum(map(sum, problems))} of {sum(map(len, problems))} samples passed")
    for k in (1, 10, 100):
        if k <= min(map(len, problems)):
            print(f"pass@{k}: {sum(pass_at(k, problem) for problem in problems) / len(problems):.4f}")


if __name__ == "__main__":
    main()
