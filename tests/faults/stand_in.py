"""The stand-in's `docker run`: gives a plan's answers as the host asks for them, and then misbehaves."""

import os
import sys
import time

plan, container = sys.argv[1:]


def planned(name: str) -> bytes:
    with open(f"{plan}/{name}", "rb") as file:
        return file.read()


def finish() -> None:
    """As a sound container with --rm."""
    sys.stdin.buffer.read()
    os.remove(container)
    os._exit(0)


def read(count: int) -> bytes:
    data = sys.stdin.buffer.read(count)
    if len(data) < count:
        finish()
    return data


def send(data: bytes) -> None:
    sys.stdout.buffer.write(data)
    sys.stdout.buffer.flush()


for number, request in enumerate(b"SPG"):
    if not os.path.exists(f"{plan}/answer-{number}"):
        break
    if number == 0:
        read(int(read(8)))  # The supervisor's source.
    kind = None
    while kind != request:
        header = read(5)
        kind = header[0]
        read(int.from_bytes(header[1:], "big"))
    send(planned(f"answer-{number}"))

then = planned("then").decode()
if then == "finish":
    finish()
elif then == "exit":
    os.remove(container)
elif then == "lose-engine":
    os.write(2, b"error waiting for container: unexpected EOF\n")
    os._exit(125)
elif then == "die":
    os.kill(os.getpid(), 9)
elif then == "hang":
    time.sleep(60)
elif then == "desert":  # A process that it started keeps the streams open.
    if os.fork() == 0:
        time.sleep(60)
    os._exit(1)
elif then == "babble":  # Sound frames that say nothing.
    while True:
        send(b"o\0\0\0\0" * 1000)
        os.write(2, b"noise\n" * 1000)
        time.sleep(0.001)
else:
    sys.exit(f"no such step: {then}")
