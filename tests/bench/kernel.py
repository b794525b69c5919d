"""Starts a local ipykernel, and prints the seconds to its first cell's answer, and a later cell's median."""

import statistics
import time

from jupyter_client.manager import start_new_kernel


def seconds_for_cell(client):
    started = time.perf_counter()
    reply = client.execute_interactive("6 * 7", output_hook=lambda message: None)
    assert reply["content"]["status"] == "ok"
    return time.perf_counter() - started


started = time.perf_counter()
manager, client = start_new_kernel()
seconds_for_cell(client)
print(time.perf_counter() - started, statistics.median(seconds_for_cell(client) for _ in range(200)))
client.stop_channels()
manager.shutdown_kernel(now=True)
