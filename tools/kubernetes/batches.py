"""batches.py HUSK HUMANEVAL: the longer checks on the cluster that with.sh has started. It kills a node."""

from __future__ import annotations

import gzip
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import costs

HUSK, TASKS = sys.argv[1:]
ROUNDS, REPEATS = int(os.environ.get("ROUNDS", "5")), 10
Job = dict[str, str]
Line = dict[str, Any]


def require(holds: bool, what: str) -> None:
    print("held  " if holds else "FAILED", what, flush=True)
    if not holds:
        sys.exit(1)


def kubectl(*args: str) -> str:
    return subprocess.run(["kubectl", *args], check=True, capture_output=True, text=True).stdout


def nodes_of_pods() -> dict[str, str]:
    pods = json.loads(kubectl("get", "pods", "--output=json"))["items"]
    return {pod["metadata"]["name"]: pod["spec"].get("nodeName", "") for pod in pods}


def solutions() -> list[Job]:
    with (gzip.open if TASKS.endswith(".gz") else open)(TASKS, "rt") as lines:
        return [
            {
                "code": task["prompt"] + task["canonical_solution"],
                "test": f"{task['test']}\ncheck({task['entry_point']})\n",
            }
            for task in map(json.loads, lines)
        ]


def batch(jobs: list[Job], *flags: str) -> Iterator[Line]:
    with tempfile.NamedTemporaryFile("w") as file:
        file.writelines(json.dumps(job) + "\n" for job in jobs)
        file.flush()
        command = [HUSK, "batch", file.name, "--reuse", *flags]
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as husk:
            yield from ({**json.loads(line), "caller": husk.pid} for line in husk.stdout or ())


def on_nodes(jobs: list[Job], halfway: Callable[[], object]) -> tuple[list[Line], Counter[str]]:
    """Each job says which pod it is in. It takes a moment, so that all pods are up long before the end."""
    prefix = "print(__import__('os').uname().nodename); __import__('time').sleep(0.2)\n"
    lines, nodes = [], {}
    for line in batch([{**job, "code": prefix + job["code"]} for job in jobs], "--jobs=4"):
        lines.append(line)
        if len(lines) == len(jobs) // 2:
            nodes = nodes_of_pods()
            halfway()
    return lines, Counter(
        nodes.get(line.get("stdout", "").partition("\n")[0], "later pods") for line in lines
    )


def rate(jobs: list[Job], engine: str) -> float:
    """In jobs a second, once the containers are up: the first fifth isn't counted, and nor is the end."""
    times = []
    for line in batch(jobs * REPEATS, "--jobs=2", "--engine", engine):
        if not line["passed"]:
            require(False, f"on {engine}: {line}")
        times.append(time.monotonic())
    skipped = len(times) // 5
    return (len(times) - 1 - skipped) / (times[-1] - times[skipped])


def compare_rates(jobs: list[Job]) -> None:
    rates: dict[str, list[float]] = {"docker": [], "kubernetes": []}
    for turn in range(ROUNDS):
        for engine in sorted(rates, reverse=turn % 2 == 1):
            rates[engine].append(rate(jobs, engine))
    for engine, each in rates.items():
        print(
            f"{engine}: {statistics.median(each):.0f} jobs a second, from {min(each):.0f} to {max(each):.0f}"
        )
    ratios = [ours / theirs for ours, theirs in zip(rates["kubernetes"], rates["docker"])]
    print(f"kubernetes / docker: {statistics.median(ratios):.2f}", flush=True)


def show_costs(jobs: list[Job]) -> None:
    first, last = len(jobs), (REPEATS - 1) * len(jobs)
    (before, _), (after, memory) = (
        costs.usage(line["caller"])
        for number, line in enumerate(batch(jobs * REPEATS, "--jobs=2"))
        if number in (first, last)
    )
    print(costs.report(after - before, last - first, memory), flush=True)


def kill_node() -> None:
    cluster = Path(__file__).with_name("cluster.sh")
    subprocess.run([cluster, os.environ["HUSK_TEST_CLUSTER"], "kill", "node2"], check=True)


def main() -> None:
    proof = subprocess.run([HUSK, "prove"], capture_output=True, text=True)
    require(proof.returncode == 0, "husk prove" if proof.returncode == 0 else proof.stdout + proof.stderr)

    jobs = solutions()
    lines, nodes = on_nodes(jobs, lambda: None)
    passed = sum(line["passed"] is True for line in lines)
    require(
        passed == len(jobs) and {"node1", "node2"} <= set(nodes), f"{passed} of {len(jobs)}: {dict(nodes)}"
    )

    compare_rates(jobs)
    show_costs(jobs)

    # Every third program is wrong, since a lost job mustn't turn into a pass either.
    mixed = [{**job, "code": "pass"} if number % 3 == 0 else job for number, job in enumerate(jobs)]
    lines, nodes = on_nodes(mixed, kill_node)
    same = [line["passed"] for line in lines] == [number % 3 != 0 for number in range(len(jobs))]
    ends = {line["outcome"] for line in lines}
    require(
        same and ends == {"exited"} and "node2" in nodes,
        f"the same verdicts with node2 killed: {dict(nodes)}",
    )
    require(not nodes_of_pods(), "no pod is left")


if __name__ == "__main__":
    main()
