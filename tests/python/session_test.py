import asyncio
import errno
import os
import pickle
from pathlib import PurePosixPath

import pytest
from conftest import WAITS

import husk

# One pixel.
PNG = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAAAAAA6fptVAAAACklEQVR4nGNgAAAAAgABSK+kcQAAAABJRU5ErkJggg=="


@pytest.fixture(scope="module")
def session():
    with husk.Session(files={"first.txt": "1"}) as made:
        yield made


def test_cells_keep_their_variables_through_an_exception_and_a_timeout(session):
    assert session.run("x = 6").value is None
    failed = session.run("{}['key']")
    assert (failed.exit_code, failed.exception.name, failed.exception.message) == (1, "KeyError", "'key'")
    assert "KeyError" in repr(failed)
    assert session.run("while True: pass", timeout=0.2).timed_out
    cell = session.run("x * 7")
    assert (cell.value, cell.state_kept) == ("42", True)
    assert pickle.loads(pickle.dumps(cell)) == cell


def test_files_and_programs(session):
    session.write_file(PurePosixPath("in/\udcff.bin"), b"\xff\0")
    assert session.list_files("in") == [husk.FileEntry("\udcff.bin", "file", 2)]
    assert session.read_file("in/\udcff.bin") == b"\xff\0"
    result = session.exec(["sh", "-c", "cat - ../first.txt; echo $A"], cwd="in", env={"A": "2"}, input="0")
    assert (result.stdout, result.exit_code) == ("012\n", 0)
    with pytest.raises(FileNotFoundError, match="absent"):
        session.read_file("absent")
    with pytest.raises(OSError) as raised:
        session.read_file("in/\udcff.bin", limit=1)
    assert raised.value.errno == errno.EFBIG
    with pytest.raises(TypeError, match="`argv` must be a list of str, not str"):
        session.exec("ls -l")


def test_jupyter_gets_each_picture_and_none_of_the_cells_markup(session):
    cell = session.run(f"""
class Shown:
    def __init__(self, forms): self.forms = forms
    def _repr_mimebundle_(self, **_): return self.forms
    def __repr__(self): return '<script>'
for _ in range(2): display(Shown({{'image/png': {PNG!r}}}))
display(Shown({{'text/html': '<script>', 'image/svg+xml': '<svg>', 'application/javascript': '1'}}))
display(Shown({{'image/jpeg': '"><script>'}}))
print('<script>')
Shown({{}})""")
    bundle = cell._repr_mimebundle_()
    assert set(bundle) == {"text/plain", "text/html", "image/png"}
    assert bundle["image/png"] == PNG
    assert bundle["text/html"].count(f'<img src="data:image/png;base64,{PNG}">') == 2
    assert "<s" not in bundle["text/html"]
    assert "&lt;script&gt;" in bundle["text/html"]


def test_tasks_take_turns_on_one_thread_and_each_can_be_cancelled(session):
    async def main():
        await session.run_async("seen = []")
        before = len(os.listdir("/proc/self/task"))
        started = asyncio.Event()
        running = asyncio.ensure_future(
            session.run_async(WAITS, timeout=60, on_stdout=lambda _: started.set())
        )
        waiting = [asyncio.ensure_future(session.run_async(f"seen.append({n})")) for n in range(20)]
        await started.wait()
        assert len(os.listdir("/proc/self/task")) <= before + 2
        waiting[0].cancel()
        await asyncio.wait(waiting[:1], timeout=10)
        assert (waiting[0].cancelled(), running.done()) == (True, False)
        running.cancel()
        await asyncio.wait([running, *waiting], timeout=20)
        assert running.cancelled()
        assert (await session.run_async("seen")).value == str(list(range(1, 20)))

    asyncio.run(main())


def test_a_pools_session_outlives_the_pool_and_then_says_why_it_ended(containers):
    async def main():
        async with husk.Pool(size=1) as pool:
            await pool.wait_until_ready_async()
            session = await pool.session_async()
        async with session:
            assert (await session.run_async("6 * 7")).value == "42"
        return session

    session = asyncio.run(main())
    assert (session.ended, repr(session), containers.left()) == (True, "<husk.Session, ended>", set())
    with pytest.raises(husk.SessionEndedError) as raised:
        session.run("1")
    assert raised.value.subject == "close"


def test_a_wrong_limit_and_a_missing_image_raise_where_the_session_is_made():
    with pytest.raises(husk.InvalidInputError, match="`idle_timeout`"):
        husk.Session(idle_timeout=0)
    with pytest.raises(husk.ImageUnusableError, match=r"husk\.build_image"):
        husk.Session(image="husk-test-absent")


def test_a_start_that_is_cancelled_leaves_nothing(containers):
    async def main():
        start = asyncio.ensure_future(husk.Session.start_async())
        while not containers.started():
            await asyncio.sleep(0.01)
        start.cancel()
        await asyncio.wait([start])

    asyncio.run(main())
    assert not containers.left()
