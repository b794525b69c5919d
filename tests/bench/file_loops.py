"""Prints the microseconds that one turn of each loop over files takes, in the quickest of many short runs."""

import os
import time

FILES, RUNS = 100, 100


def read(n):
    with open(f"old{n % FILES}") as file:
        file.read()


def exists(n):
    os.path.exists(f"old{n % FILES}")


def create(n):
    with open(f"new{n}", "w") as file:
        file.write("x")
    os.unlink(f"new{n}")


def timed(turn, first):
    started = time.perf_counter()
    for n in range(first, first + FILES):
        turn(n)
    return (time.perf_counter() - started) / FILES * 1e6


for n in range(FILES):
    with open(f"old{n}", "w") as file:
        file.write("x" * 100)
for turn in (read, exists, create):
    print(turn.__name__, f"{min(timed(turn, run * FILES) for run in range(RUNS)):.2f}")
