"""Measures the Python package beside no sandbox, and beside `husk batch`.

package.py ROUNDS [TASKS.jsonl...]
"""

import asyncio
import json
import random
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import husk

HELLO = "print('hi')"
AT_ONCE = 2


def seconds_for(work, *args):
    start = time.perf_counter()
    work(*args)
    return time.perf_counter() - start


def measure_latency(rounds):
    def unsandboxed():
        assert subprocess.run([sys.executable, "-c", HELLO], capture_output=True).stdout == b"hi\n"

    def pooled(pool):
        assert pool.detonate(HELLO).stdout == "hi\n"

    with husk.Pool(size=1) as warm, husk.Pool(size=1, reuse_containers=True) as reused:
        sides = {
            "subprocess.run": unsandboxed,
            "Pool.detonate": lambda: pooled(warm),
            "Pool.detonate, with reuse": lambda: pooled(reused),
        }
        times = {name: [] for name in sides}
        order = random.Random(1)
        for _ in range(2 * rounds + 1):
            for name in order.sample(list(sides), len(sides)):
                warm.wait_until_ready()
                reused.wait_until_ready()
                times[name].append(seconds_for(sides[name]))
    medians = {name: statistics.median(samples[1:]) for name, samples in times.items()}
    print("\n| From Python | Median | Of unsandboxed |\n| --- | --- | --- |")
    for name, median in medians.items():
        print(f"| {name} | {median * 1000:.1f} ms | {median / medians['subprocess.run']:.2f} |")


def program_of(task):
    if "canonical_solution" in task:
        return f"{task['prompt']}{task['canonical_solution']}\n{task['test']}\ncheck({task['entry_point']})\n"
    return "\n".join([task["code"], task["test_setup_code"], *task["test_list"]])


async def through_pool(programs, reuse):
    async with husk.Pool(size=AT_ONCE, reuse_containers=reuse) as pool:
        results = await asyncio.gather(*map(pool.detonate_async, programs))
    assert all(result.succeeded for result in results)


def measure_rates(name, programs, reuse):
    with tempfile.NamedTemporaryFile("w", suffix=".jsonl") as jobs:
        print(*(json.dumps({"code": program}) for program in programs), sep="\n", file=jobs, flush=True)
        command = [Path(sys.executable).with_name("husk"), "batch", jobs.name, f"--jobs={AT_ONCE}"]
        sides = {
            "batch": lambda: subprocess.run(command + ["--reuse"] * reuse, capture_output=True, check=True),
            "asyncio": lambda: asyncio.run(through_pool(programs, reuse)),
        }
        seconds = dict.fromkeys(sides, 0)
        for side in [*sides, *reversed(sides)]:
            seconds[side] += seconds_for(sides[side]) / 2
    batch, pool = (len(programs) / seconds[side] for side in sides)
    mode = "reuse" if reuse else "a container each"
    print(f"| {name}, {mode} | {batch:.1f} | {pool:.1f} | {pool / batch:.2f} |")


rounds, *task_files = sys.argv[1:]
measure_latency(int(rounds))
if task_files:
    print("\n| Jobs a second | husk batch | asyncio | Ratio |\n| --- | --- | --- | --- |")
for path in map(Path, task_files):
    programs = [program_of(json.loads(line)) for line in path.read_text().splitlines()]
    for count, reuse in ((1640, True), (60, False)):
        measure_rates(path.stem, [programs[index % len(programs)] for index in range(count)], reuse)
