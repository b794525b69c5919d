"""Ctrl-C, cancelled tasks, threads, the interpreter's exit and multiprocessing."""

import asyncio
import os
import signal
import subprocess
import sys
import threading
import time

import pytest
from conftest import WAITS, eventually, run_python

import husk


def test_other_threads_run_while_one_waits(pool):
    ticks = []
    waiting = threading.Thread(target=pool.detonate, args=["import time; time.sleep(0.5)"])
    waiting.start()
    while waiting.is_alive():
        ticks.append(time.sleep(0.005))
    assert len(ticks) > 10


@pytest.mark.parametrize(
    "call",
    [
        "husk.detonate(CODE, timeout=60, on_stdout=show)",
        "husk.Pool(1).detonate(CODE, timeout=60, on_stdout=show)",
        "asyncio.run(husk.Pool(1).detonate_async(CODE, timeout=60, on_stdout=show))",
        "husk.Session().run(CODE, timeout=60, on_stdout=show)",
        "husk.run_batch([{'code': ''}, {'code': CODE}], timeout=60, workers=1, on_result=show)",
    ],
)
def test_ctrl_c_ends_the_run_and_leaves_nothing(containers, call):
    program = f"""import asyncio, husk, signal
signal.signal(signal.SIGINT, signal.default_int_handler)
CODE = {WAITS!r}
def show(_): print(flush=True)
{call}"""
    with subprocess.Popen(
        [sys.executable, "-c", program], stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as child:
        child.stdout.readline()
        child.send_signal(signal.SIGINT)
        _, complaint = child.communicate(timeout=30)
    assert complaint.endswith(b"KeyboardInterrupt\n")
    assert not containers.left()


def test_a_callback_that_raises_ends_the_run_before_the_exception_comes(containers):
    start = time.monotonic()
    with pytest.raises(ZeroDivisionError):
        husk.detonate(WAITS, timeout=60, on_stdout=lambda _: 1 / 0)
    assert time.monotonic() - start < 30
    assert not containers.left()


def test_cancelling_ends_a_running_task_and_those_that_wait(containers):
    async def main():
        async with husk.Pool(size=1) as pool:
            started = asyncio.Event()
            running = pool.detonate_async(WAITS, timeout=60, on_stdout=lambda _: started.set())
            tasks = [asyncio.ensure_future(running)]
            await started.wait()
            first = containers.started()
            tasks += [asyncio.ensure_future(pool.detonate_async(WAITS, timeout=60)) for _ in range(3)]
            await asyncio.sleep(0)
            assert pool.counts().waiting == 3
            for task in tasks:
                task.cancel()
            await asyncio.wait(tasks, timeout=20)
            assert all(task.cancelled() for task in tasks)
            assert (await pool.detonate_async("print(1)")).stdout == "1\n"
            assert not first & containers.left()

    asyncio.run(main())
    assert not containers.left()


def test_many_tasks_take_no_thread_or_descriptor_each_and_never_block_the_loop(pool):
    def held():
        return len(os.listdir("/proc/self/task")) + len(os.listdir("/proc/self/fd"))

    async def main():
        await pool.wait_until_ready_async()
        before = held()
        blockers = [asyncio.ensure_future(pool.detonate_async(WAITS, timeout=60)) for _ in range(2)]
        pieces = []
        all_jobs = asyncio.gather(
            *(pool.detonate_async(f"print({n})", on_stdout=pieces.append) for n in range(400))
        )
        await asyncio.sleep(0.1)
        assert pool.counts().waiting == 400
        assert held() < before + 10
        for blocker in blockers:
            blocker.cancel()
        assert [result.stdout for result in await all_jobs] == [f"{n}\n" for n in range(400)]
        assert "".join(pieces).count("\n") == 400

    asyncio.run(main())


def test_a_pool_that_is_dropped_removes_its_containers(containers):
    husk.Pool(size=1).wait_until_ready()
    assert eventually(lambda: not containers.left())


def test_the_exit_ends_pools_sessions_daemon_threads_and_forgotten_tasks(containers):
    finished = run_python(f"""import asyncio, husk, threading
pool = husk.Pool(size=2)
started = threading.Semaphore(0)
options = {{"timeout": 60, "on_stdout": lambda text: "started" in text and started.release()}}
def for_ever(run):
    while True: run({WAITS!r}, **options)
for run in (husk.detonate, pool.detonate, husk.Session().run):
    threading.Thread(target=for_ever, args=[run], daemon=True).start()
loop = asyncio.new_event_loop()
threading.Thread(target=loop.run_forever, daemon=True).start()
task = asyncio.run_coroutine_threadsafe(pool.detonate_async({WAITS!r}, **options), loop)
for _ in range(4): started.acquire()
""")
    assert (finished.returncode, finished.stderr) == (0, "")
    assert not containers.left()


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_multiprocessing_beside_an_open_pool_leaves_nothing(containers, tmp_path, method):
    (tmp_path / "program.py").write_text("""import husk, multiprocessing, sys
def work(number):
    global unclosed
    unclosed = husk.Pool(size=1)
    return unclosed.detonate(f"print({number})")
if __name__ == "__main__":
    with husk.Pool(size=1) as pool:
        with multiprocessing.get_context(sys.argv[1]).Pool(2) as workers:
            print([result.stdout for result in workers.map(work, [1, 2])])
        print(pool.detonate("print(3)").stdout, end="")
""")
    printed = subprocess.check_output(
        [sys.executable, tmp_path / "program.py", method], text=True, timeout=60
    )
    assert printed == "['1\\n', '2\\n']\n3\n"
    assert eventually(lambda: not containers.left())


def test_a_forks_child_is_refused_the_pool_and_exits_without_closing_it():
    finished = run_python("""import husk, os, sys
with husk.Pool(size=1, reuse_containers=True) as pool:
    pool.wait_until_ready()
    if os.fork() == 0:
        try: pool.detonate("")
        except husk.InvalidInputError as error: print(error)
        sys.exit(0)
    print(os.wait()[1], pool.detonate("").succeeded, pool.counts().started)
""")
    assert (
        finished.stdout == "a Pool belongs to the process that made it: make one in each process\n0 True 1\n"
    )


CHATTY = "import time\nfor n in range(300): print(n, flush=True); time.sleep(0.003)"


def test_a_callback_can_use_and_close_its_own_session():
    finished = run_python(f"""import husk, time
session, pieces = husk.Session(), []
def look(text):
    pieces.append(text)
    if len(pieces) == 1: print(session.list_files())
cell = session.run({CHATTY!r}, timeout=60, on_stdout=look)
print(cell.succeeded, "".join(pieces) == cell.stdout)
def close(_):
    if not session.ended: time.sleep(1); session.close()
print(session.run({CHATTY!r} + "\\ntime.sleep(60)", timeout=60, on_stdout=close).outcome)
""")
    assert finished.stdout == "[]\nTrue True\ncancelled\n", finished.stderr


def test_a_blocking_call_on_the_loop_gets_its_turn_after_a_task_that_streams():
    finished = run_python(f"""import asyncio, husk
async def main():
    with husk.Session() as session:
        pieces = []
        task = asyncio.ensure_future(session.run_async({CHATTY!r}, timeout=60, on_stdout=pieces.append))
        await asyncio.sleep(0)
        print(session.run("n").value, (await task).stdout == "".join(pieces))
asyncio.run(main())
""")
    assert finished.stdout == "299 True\n", finished.stderr
