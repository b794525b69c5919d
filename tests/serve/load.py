"""Loads a server of its own from 1,000 connections, and kills clients at random.  load.py HUSK SECONDS

Every request that isn't abandoned has to get its own right answer or 429, and memory has to stay flat.
"""

import asyncio
import collections
import json
import os
import random
import re
import socket
import struct
import subprocess
import sys
import time
from pathlib import Path

from started import server

CLIENTS, PROCESSES = 1000, 10


def request_for(token, mark):
    """With a test of whether an answer is this request's own."""
    code = f"print(input() + {mark!r})"
    path, job, is_own = random.choice(
        [
            ("/v1/run", {"id": mark}, lambda a: (a["id"], a["stdout"]) == (mark, f"<{mark}\n")),
            ("/v1/detonate", {}, lambda a: a["stdout"] == f"<{mark}\n"),
            ("/run_code", {"language": "python"}, lambda a: a["run_result"]["stdout"] == f"<{mark}\n"),
        ]
    )
    body = json.dumps({"code": code, "stdin": "<\n" + "x" * random.randrange(20_000), **job})
    head = f"POST {path} HTTP/1.1\r\nAuthorization: Bearer {token}\r\nContent-Length: {len(body)}\r\n\r\n"
    return (head + body).encode(), is_own


async def client(port, token, end):
    writer = None
    while time.time() < end:
        if writer is None:
            reader, writer = await asyncio.open_connection("127.0.0.1", port)
        request, is_own = request_for(token, os.urandom(8).hex())
        if random.random() < 0.05:
            writer.write(request[: random.choice([random.randrange(len(request)), None])])
            await asyncio.sleep(random.random())
            reset = struct.pack("ii", random.randrange(2), 0)
            writer.get_extra_info("socket").setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, reset)
            writer.transport.abort()
            writer = None
            os.write(1, b"abandoned\n")
            continue
        writer.write(request)
        head = (await asyncio.wait_for(reader.readuntil(b"\r\n\r\n"), 120)).decode()
        answer = json.loads(await reader.readexactly(int(re.search(r"Content-Length: (\d+)", head)[1])))
        if head.startswith("HTTP/1.1 429") and "Retry-After: 1\r\n" in head:
            os.write(1, b"429\n")
            await asyncio.sleep(1 + random.random())
        else:
            assert head.startswith("HTTP/1.1 200") and is_own(answer), head + str(answer)
            os.write(1, b"right\n")


async def clients(port, token, end):
    await asyncio.gather(*(client(int(port), token, float(end)) for _ in range(CLIENTS // PROCESSES)))


def resident_mib(pid):
    return int(re.search(r"VmRSS:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) / 1024


def sockets(pid):
    return len(os.listdir(f"/proc/{pid}/fd"))


def main(husk, seconds):
    with server(husk, "--reuse", "--jobs=2", "--max-queue=256") as served:
        at_rest, end, tally = sockets(served.pid), time.time() + seconds, Path(served.folder, "tally")

        def start():
            with tally.open("a") as lines:
                command = [sys.executable, __file__, "--clients", str(served.port), served.token, str(end)]
                return subprocess.Popen(command, stdout=lines)

        processes, memory, most_open, killed = [start() for _ in range(PROCESSES)], [], 0, 0
        while time.time() < end - 1:
            time.sleep(1)
            memory.append(resident_mib(served.pid))
            most_open = max(most_open, sockets(served.pid) - at_rest)
            if len(memory) % 4 == 0 and time.time() < end - 2:
                victim = processes.pop(random.randrange(PROCESSES))
                victim.kill()
                assert victim.wait() == -9, "a client had failed"
                processes.append(start())
                killed += 1
        assert [process.wait() for process in processes] == [0] * PROCESSES, "a client failed"
        time.sleep(3)
        left_open = sockets(served.pid) - at_rest
        counts = collections.Counter(tally.read_text().split())

    half = len(memory) // 2
    early, late = max(memory[:half]), max(memory[half:])
    print(f"{dict(counts)}, {killed} processes killed, up to {most_open} connections, {left_open} left open")
    print(f"the server's memory: up to {early:.1f} MiB in the first half, and {late:.1f} MiB in the second")
    assert counts["right"] and counts["429"] and most_open > 0.95 * CLIENTS
    assert left_open <= 0 and late < 1.15 * early


if sys.argv[1] == "--clients":
    asyncio.run(clients(*sys.argv[2:]))
else:
    main(sys.argv[1], float(sys.argv[2]))
