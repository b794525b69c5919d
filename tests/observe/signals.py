"""Does everyday things under a hail of signals, and prints what went wrong."""

import asyncio
import mmap
import os
import signal
import socket
import sqlite3
import subprocess
import sys
import threading
import time

ROUNDS = 300


class Alarm(Exception):
    pass


def hail(interval=0.0005):
    signal.signal(signal.SIGALRM, lambda *_: None)
    signal.setitimer(signal.ITIMER_REAL, interval, interval)


def use_files(name, rounds=ROUNDS):
    for _ in range(rounds):
        os.mkdir(name)
        with open(f"{name}/a", "w+b", buffering=0) as file:
            file.write(b"a")
            os.fchmod(file.fileno(), 0o600)
        os.rename(f"{name}/a", f"{name}/b")
        assert os.path.exists(f"{name}/b") and os.access(f"{name}/b", os.R_OK)
        assert os.listdir(name) == [entry.name for entry in os.scandir(name)] == ["b"]
        os.unlink(f"{name}/b")
        os.rmdir(name)


def files():
    hail()
    use_files("files")


def libraries():
    hail()
    for name in ("bz2", "csv", "decimal", "email.parser", "hashlib", "lzma", "xml.dom.minidom"):
        __import__(name)
    database = sqlite3.connect("db", isolation_level=None)
    database.execute("create table t (n)")
    for n in range(ROUNDS):
        database.execute("insert into t values (?)", (n,))
        mmap.mmap(-1, 4096, mmap.MAP_PRIVATE, mmap.PROT_EXEC).close()


def sockets():
    hail()
    in_pod = os.environ["ENGINE"] == "kubernetes"
    family, address = (socket.AF_UNIX, "") if in_pod else (socket.AF_INET, ("127.0.0.1", 0))
    for _ in range(ROUNDS):
        with socket.socket(family) as server, socket.socket(family) as client:
            server.bind(address)
            server.listen()
            client.connect(server.getsockname())
            client.getpeername()
            server.accept()[0].close()


def failing_exec():
    hail()
    for _ in range(ROUNDS * 3):
        try:
            os.execv("/absent", ["absent"])
        except FileNotFoundError:
            pass


def children_that_end():
    signal.signal(signal.SIGCHLD, lambda *_: None)
    parent, child = os.getpid(), os.fork()
    while not child:
        time.sleep(0.0005)
        os.kill(parent, signal.SIGCHLD)
    try:
        use_files("children")
    finally:
        os.kill(child, signal.SIGKILL)


def forked():
    signal.signal(signal.SIGALRM, lambda *_: None)
    if os.fork() == 0:
        signal.setitimer(signal.ITIMER_REAL, 0.0005, 0.0005)
        use_files("forked")
        os._exit(0)
    assert os.wait()[1] == 0


def executed():
    subprocess.run([sys.executable, "-I", __file__, "files"], check=True)


def earlier_thread():
    start, done = threading.Event(), []
    thread = threading.Thread(target=lambda: (start.wait(), use_files("thread"), done.append(1)))
    thread.start()
    signal.signal(signal.SIGUSR1, lambda *_: None)
    signal.pthread_kill(thread.ident, signal.SIGUSR1)
    start.set()
    while thread.is_alive():
        signal.pthread_kill(thread.ident, signal.SIGUSR1)
        time.sleep(0.0005)
    assert done


def event_loop():
    async def main():
        seen = asyncio.Event()
        asyncio.get_running_loop().add_signal_handler(signal.SIGALRM, seen.set)
        signal.siginterrupt(signal.SIGALRM, True)
        signal.setitimer(signal.ITIMER_REAL, 0.0005, 0.0005)
        for _ in range(ROUNDS):
            use_files("loop", 1)
            await asyncio.sleep(0)
        await seen.wait()
        signal.setitimer(signal.ITIMER_REAL, 0)
        assert await (await asyncio.create_subprocess_exec("sh", "-c", "exit 3")).wait() == 3

    asyncio.run(main())


def ring(*_):
    raise Alarm


def is_interrupted(action, after=0.05):
    signal.signal(signal.SIGALRM, ring)
    try:
        signal.setitimer(signal.ITIMER_REAL, after)
        action()
    except Alarm:
        return True
    return False


def blocking_calls():
    os.mkfifo("fifo")
    idle, full = socket.socket(socket.AF_UNIX), socket.socket(socket.AF_UNIX)
    for name, server in (("idle", idle), ("full", full)):
        server.bind(name)
        server.listen(0)
    first = socket.socket(socket.AF_UNIX)
    first.connect("full")
    pipe, pair = os.pipe(), socket.socketpair()
    threading.Thread(target=time.sleep, args=(60,), daemon=True).start()  # It mustn't be given the signal.
    for action in (
        lambda: os.read(pipe[0], 1),
        idle.accept,
        lambda: socket.socket(socket.AF_UNIX).connect("full"),
        lambda: time.sleep(60),
        lambda: os.open("fifo", os.O_RDONLY),
        lambda: pair[0].sendall(bytes(1 << 22)),
        lambda: pair[0].sendmsg([b"a"]),
    ):
        assert is_interrupted(action)


def handler_that_raises():
    def keep_opening():
        for _ in range(20_000):
            open("/etc/passwd").close()

    assert all(is_interrupted(keep_opening, 0.001) for _ in range(50))


def ignored_signal():
    signal.signal(signal.SIGTERM, ring)
    parent = os.getpid()
    readable, writable = os.pipe()
    if os.fork() == 0:
        os.close(writable)
        while os.read(readable, 1 << 16):
            time.sleep(0.005)
            os.kill(parent, signal.SIGCHLD)
        os._exit(0)
    assert os.write(writable, bytes(1 << 20)) == 1 << 20
    os.close(writable)
    os.wait()


def stopping_and_ending():
    signal.signal(signal.SIGUSR1, ring)
    if (child := os.fork()) == 0:
        os.kill(os.getpid(), signal.SIGSTOP)
        os.kill(os.getpid(), signal.SIGTERM)
    assert os.WIFSTOPPED(os.waitpid(child, os.WUNTRACED)[1])
    time.sleep(0.05)
    assert os.waitpid(child, os.WNOHANG) == (0, 0)
    os.kill(child, signal.SIGCONT)
    assert os.waitpid(child, 0)[1] == signal.SIGTERM


CHECKS = [files, libraries, sockets, failing_exec, children_that_end, forked, executed, earlier_thread]
CHECKS += [event_loop, blocking_calls, handler_that_raises, ignored_signal, stopping_and_ending]

if sys.argv[1:]:
    globals()[sys.argv[1]]()
    os._exit(0)
for check in CHECKS:
    if (pid := os.fork()) == 0:  # Each starts with no handler.
        try:
            check()
        except Exception as error:
            print(check.__name__, repr(error), flush=True)
        os._exit(0)
    if status := os.waitpid(pid, 0)[1]:
        print(check.__name__, "ended with", status, flush=True)
print("done")
